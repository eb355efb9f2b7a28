//! Tells whether an entry still holds, from its files' sizes and times. No file is read.

use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{self, Path, PathBuf};
use std::time::{Duration, SystemTime};

use blake3::Hasher;

use super::entry::{Entry, Spelled};
use crate::assets::find_in_any_case;
use crate::files::folder_of;

/// Records the state of `source`, of the `files` that it used, and of the entry's outputs in `out`.
///
/// A file that has changed since the work `began` may have been read before that, so the entry will not be trusted.
pub(super) fn seal(entry: &mut Entry, source: &Path, files: &[PathBuf], out: &Path, began: SystemTime) {
    let relative = |file: PathBuf| file.strip_prefix(folder_of(source)).map_or(file.clone(), Path::to_owned);
    let others = files.iter().flat_map(path::absolute).filter(|file| file != source);
    entry.cache.source = Spelled(source.to_owned());
    entry.cache.uses = others.map(relative).map(Spelled).collect();
    let (hash, last_change) = survey(entry, out);
    // A time in the future is another machine's clock, and says nothing.
    if !(began..=SystemTime::now()).contains(&last_change) {
        entry.cache.files = hash;
    }
}

/// Whether the entry's files are as they were when it was sealed.
pub(super) fn holds(entry: &Entry, out: &Path) -> bool {
    survey(entry, out).0 == entry.cache.files
}

/// Enough of a hash to tell versions apart.
pub(super) fn short(hasher: &Hasher) -> String {
    hasher.finalize().to_hex()[..16].into()
}

/// A hash of the states of an entry's files, and when a source last changed.
fn survey(entry: &Entry, out: &Path) -> (String, SystemTime) {
    let (mut hasher, mut last_change) = (Hasher::new(), (0, 0));
    let mut add = |state: Option<[i64; 5]>| _ = hasher.update(bytemuck::bytes_of(&state.unwrap_or([-1; 5])));
    let written = |file: &Metadata| (file.len().cast_signed(), file.mtime(), file.mtime_nsec());
    for file in entry.sources().map(|source| as_a_loader_finds(&source)) {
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

/// A texture that was missing can turn up in any letter case.
fn as_a_loader_finds(path: &Path) -> Option<Metadata> {
    let in_any_case = || {
        let folder = path.ancestors().find(|folder| folder.is_dir())?;
        fs::metadata(find_in_any_case(folder, path.strip_prefix(folder).ok()?)?).ok()
    };
    fs::metadata(path).ok().or_else(in_any_case)
}
