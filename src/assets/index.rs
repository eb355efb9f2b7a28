//! The names in a folder or a whole tree, kept so that many models do not each list it again.

use std::collections::{HashMap, VecDeque};
use std::ffi::OsString;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use super::names::{keys, split_extension};
use crate::sync::Mutex;

/// The folder that `thumbs` keeps among its outputs, and the file that it has if inputs are there too.
pub(crate) const THUMBS_STATE: &str = ".rtt-thumbs";
pub(crate) const THUMBS_WRITTEN: &str = ".rtt-thumbs/written";

/// A walk goes no further past either of these, since a model may lie in a home folder.
const MAX_ENTRIES: usize = 400_000;
const MAX_TIME: Duration = Duration::from_secs(5);
/// An index is believed for this long for each entry, so that keeping it fresh takes a small share of the time.
const TRUST_PER_ENTRY: Duration = Duration::from_micros(50);

pub(super) struct Index {
    /// Each with its state when it was listed. The top is first.
    folders: Vec<(PathBuf, Option<State>)>,
    /// By normalized stem.
    entries: HashMap<String, Vec<Entry>>,
    count: usize,
    checked: Mutex<Instant>,
    /// Whether the walk stopped at a limit.
    pub is_partial: bool,
}

struct Entry {
    folder: usize,
    name: OsString,
    /// Folded.
    extension: String,
}

/// A folder's inode and change time.
type State = (u64, Duration);
/// The most recently used comes first.
type Kept = Mutex<VecDeque<Arc<Index>>>;

impl Index {
    /// Everything directly in a folder.
    pub fn of_folder(folder: &Path) -> Arc<Self> {
        static KEPT: Kept = Mutex::new(VecDeque::new());
        Self::kept(&KEPT, 64, folder, false)
    }

    /// The files below a folder, the shallowest first. Links to folders are not followed.
    pub fn of_tree(top: &Path) -> Arc<Self> {
        static KEPT: Kept = Mutex::new(VecDeque::new());
        Self::kept(&KEPT, 8, top, true)
    }

    /// The folder, name and normalized extension of each entry with this normalized stem.
    pub fn with_stem(&self, stem: &str) -> impl Iterator<Item = (&Path, &OsString, &str)> {
        let entries = self.entries.get(stem).into_iter().flatten();
        entries.map(|entry| (self.folders[entry.folder].0.as_path(), &entry.name, entry.extension.as_str()))
    }

    fn kept(kept: &Kept, capacity: usize, top: &Path, is_deep: bool) -> Arc<Self> {
        // Held throughout, so that threads wait for one walk and do not each make their own.
        let mut kept = kept.lock();
        let known = kept.iter().position(|index| index.folders[0].0 == top).and_then(|at| kept.remove(at));
        let index = known.filter(|index| index.is_current()).unwrap_or_else(|| Arc::new(Self::walk(top, is_deep)));
        kept.push_front(index.clone());
        kept.truncate(capacity);
        index
    }

    fn is_current(&self) -> bool {
        let mut checked = self.checked.lock();
        if checked.elapsed() < TRUST_PER_ENTRY * self.count as u32 {
            return true;
        }
        let is_same = self.folders.iter().all(|(folder, state)| state.is_some() && *state == state_of(folder));
        *checked = Instant::now();
        is_same
    }

    fn walk(top: &Path, is_deep: bool) -> Self {
        let (began, mut waiting) = (Instant::now(), VecDeque::from([top.to_owned()]));
        let (mut folders, mut entries, mut count) = (Vec::new(), HashMap::<_, Vec<_>>::new(), 0);
        while let Some(folder) = waiting.pop_front() {
            let state = state_of(&folder);
            let listing = fs::read_dir(&folder).into_iter().flatten().flatten();
            let mut names: Vec<_> =
                listing.map(|entry| (entry.file_name(), entry.file_type().is_ok_and(|kind| kind.is_dir()))).collect();
            if folder != top
                && names.iter().any(|(name, _)| name == THUMBS_STATE)
                && fs::symlink_metadata(folder.join(THUMBS_WRITTEN)).is_err()
            {
                continue;
            }
            names.sort_unstable();
            count += names.len();
            for (name, is_folder) in names {
                if is_deep && is_folder {
                    waiting.extend((name != ".git" && name != THUMBS_STATE).then(|| folder.join(name)));
                    continue;
                }
                for key in keys(name.as_bytes()) {
                    let (stem, extension) = split_extension(&key);
                    let entry = Entry { folder: folders.len(), name: name.clone(), extension: extension.into() };
                    entries.entry(stem.to_owned()).or_default().push(entry);
                }
            }
            folders.push((folder, state));
            if count > MAX_ENTRIES || began.elapsed() > MAX_TIME {
                break;
            }
        }
        Self { folders, entries, count, checked: Mutex::new(Instant::now()), is_partial: !waiting.is_empty() }
    }
}

/// `None` for a folder that changed so lately that another change could get the same time.
fn state_of(folder: &Path) -> Option<State> {
    const CLOCK_TICK: Duration = Duration::from_millis(20);
    let metadata = fs::symlink_metadata(folder).ok()?;
    let changed = Duration::new(metadata.ctime().unsigned_abs(), metadata.ctime_nsec() as u32);
    (SystemTime::UNIX_EPOCH.elapsed().ok()?.abs_diff(changed) > CLOCK_TICK).then_some((metadata.ino(), changed))
}
