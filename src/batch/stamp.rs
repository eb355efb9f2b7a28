//! Tells whether an entry still holds, from its files' sizes and times and from where its searches lead. No file is read.

use std::ffi::OsString;
use std::fs::{self, Metadata};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::MetadataExt;
use std::path::{self, Path, PathBuf};
use std::time::{Duration, SystemTime};

use blake3::Hasher;

use super::entry::{Entry, EscapedPath, PastSearch};
use crate::assets::{Record, Search};
use crate::files::folder_of;

/// Records the state of `source`, of the files that it used, and of the entry's outputs in `out`.
///
/// A file that has changed since the work `began` may have been read before that, so the entry will not be trusted.
pub(super) fn seal(entry: &mut Entry, source: &Path, record: Record, out: &Path, began: SystemTime) {
    let relative = |file: PathBuf| file.strip_prefix(folder_of(source)).map_or(file.clone(), Path::to_owned);
    let others = record.files.iter().flat_map(path::absolute).filter(|file| file != source);
    entry.cache.source = EscapedPath(source.to_owned());
    entry.cache.uses = others.map(relative).map(EscapedPath).collect();
    let past = |(search, found): (Search, Option<PathBuf>)| PastSearch {
        model: EscapedPath(relative(path::absolute(&search.model).unwrap_or(search.model))),
        root: EscapedPath(search.root),
        references: search.references.into_iter().map(|bytes| EscapedPath(OsString::from_vec(bytes).into())).collect(),
        reach: search.reach,
        found: found.map(EscapedPath),
    };
    entry.cache.searches = record.searches.into_iter().map(past).collect();
    let (hash, last_change) = file_states(entry, out);
    // A time in the future is another machine's clock, and says nothing.
    if !(began..=SystemTime::now()).contains(&last_change) {
        entry.cache.files = hash;
    }
}

/// Whether the entry's files are as they were when it was sealed.
pub(super) fn holds(entry: &Entry, out: &Path) -> bool {
    let finds_the_same = |past: &PastSearch| {
        let search = Search {
            model: folder_of(&entry.cache.source.0).join(&past.model.0),
            root: past.root.0.clone(),
            references: past.references.iter().map(|path| path.0.clone().into_os_string().into_vec()).collect(),
            reach: past.reach,
        };
        search.run().ok().map(|found| found.path).as_ref() == past.found.as_ref().map(|found| &found.0)
    };
    file_states(entry, out).0 == entry.cache.files && entry.cache.searches.iter().all(finds_the_same)
}

/// Enough of a hash to tell versions apart.
pub(super) fn short(hasher: &Hasher) -> String {
    hasher.finalize().to_hex()[..16].into()
}

/// A hash of the states of an entry's files, and when a source last changed.
fn file_states(entry: &Entry, out: &Path) -> (String, SystemTime) {
    let (mut hasher, mut last_change) = (Hasher::new(), (0, 0));
    let mut add = |state: Option<[i64; 5]>| _ = hasher.update(bytemuck::bytes_of(&state.unwrap_or([-1; 5])));
    let written = |file: &Metadata| (file.len().cast_signed(), file.mtime(), file.mtime_nsec());
    for file in entry.sources().map(|source| fs::metadata(source).ok()) {
        // Unpacking an archive or `cp -p` can keep a file's size and modification time, but never its change time.
        add(file.map(|file| {
            let ((length, seconds, nanoseconds), changed) = (written(&file), (file.ctime(), file.ctime_nsec()));
            last_change = last_change.max(changed);
            [length, seconds, nanoseconds, changed.0, changed.1]
        }));
    }
    for output in &entry.outputs {
        let file = fs::metadata(out.join(entry.path_of(output))).ok();
        add(file.as_ref().map(written).map(|(length, seconds, nanoseconds)| [length, seconds, nanoseconds, 0, 0]));
    }
    let since_epoch = Duration::new(last_change.0.unsigned_abs(), last_change.1 as u32);
    (short(&hasher), SystemTime::UNIX_EPOCH + since_epoch)
}
