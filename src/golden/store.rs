//! Where goldens are kept, and which of the files there no case uses.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use image::DynamicImage;

use super::pairs::pictures_in;
use super::record::driver_of;
use crate::files::extension_of;
use crate::format::picture::EXTENSIONS;
use crate::sink::{Format, encode_decoded};

/// Where one case's goldens are.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Goldens {
    /// A folder that holds `frame_0000.png` and so on, as a render to that folder would leave it.
    Frames(#[serde(with = "crate::json::paths")] PathBuf, Format),
    /// One picture, for a case with one frame.
    File(#[serde(with = "crate::json::paths")] PathBuf),
}

impl Goldens {
    /// The formats that goldens are written in.
    pub const FORMATS: [Format; 3] = [Format::Png, Format::Webp, Format::Exr];

    /// A file if `path` is named like a picture, or else a folder of `format` files.
    pub fn at(path: &Path, format: Format) -> Self {
        let is_folder = path.as_os_str().as_encoded_bytes().ends_with(b"/") || path.is_dir();
        let is_file = !is_folder && EXTENSIONS.contains(&extension_of(path).as_str());
        if is_file { Self::File(path.to_owned()) } else { Self::Frames(path.to_owned(), format) }
    }

    pub fn place(&self) -> &Path {
        let (Self::Frames(place, _) | Self::File(place)) = self;
        place
    }

    /// The golden that all drivers share.
    pub fn path(&self, frame: u32) -> PathBuf {
        match self {
            Self::Frames(folder, format) => folder.join(format!("frame_{frame:04}.{format}")),
            Self::File(path) => path.clone(),
        }
    }

    /// What results call a frame of the case with this name, which may be empty.
    pub fn picture_name(&self, case: &str, frame: u32) -> PathBuf {
        Path::new(case).join(self.path(frame).file_name().unwrap_or_default())
    }
}

/// Whether anything is at `path`, or might be: a dangling link and a closed folder are errors to report.
pub(super) fn is_present(path: &Path) -> bool {
    !path.symlink_metadata().is_err_and(|error| error.kind() == std::io::ErrorKind::NotFound)
}

/// A picture as the file of a golden at `path`.
pub(super) fn encode(image: &DynamicImage, path: &Path) -> Result<Vec<u8>> {
    let format = extension_of(path).parse().ok().filter(|format| Goldens::FORMATS.contains(format));
    let format =
        format.with_context(|| format!("cannot write {}; a golden must be png, webp or exr", path.display()))?;
    encode_decoded(image, format)
}

/// The golden that stands in for `shared` on one family of drivers: `frame_0000@softpipe.png`.
pub(super) fn for_driver(shared: &Path, family: &str) -> PathBuf {
    let mut name = shared.file_stem().unwrap_or_default().to_owned();
    name.push(format!("@{family}"));
    shared.with_file_name(name).with_added_extension(shared.extension().unwrap_or_default())
}

/// The shared golden that a driver's own stands in for. A shared one gives itself.
fn shared_by(golden: &Path) -> PathBuf {
    match golden.file_stem().and_then(|stem| stem.to_str()?.rsplit_once('@')) {
        Some((stem, _)) => golden.with_file_name(stem).with_added_extension(golden.extension().unwrap_or_default()),
        None => golden.to_owned(),
    }
}

/// The pictures down to `depth` below `folder` that are not in `used`, nor any driver's version of one that is.
pub fn find_orphans(folder: &Path, depth: usize, used: impl IntoIterator<Item = PathBuf>) -> Result<Vec<PathBuf>> {
    let Ok(root) = folder.canonicalize() else { return Ok(Vec::new()) };
    // Two spellings of a folder must not make an orphan.
    let real = |path: &Path| Some(crate::files::folder_of(path).canonicalize().ok()?.join(path.file_name()?));
    let used: HashSet<_> =
        used.into_iter().flat_map(|path| [real(&path), path.canonicalize().ok()]).flatten().collect();
    let is_used = |path: PathBuf| real(&path).is_some_and(|path| used.contains(&path));
    let pictures = pictures_in(folder, depth, None)?.into_iter();
    let orphans = pictures.filter(|name| !is_used(root.join(name)) && !is_used(shared_by(&root.join(name))));
    Ok(orphans.map(|name| folder.join(name)).collect())
}

/// Removes an orphan of `folder`, and the folders that this empties. Returns whether it did.
///
/// A picture that `check` cannot have written is someone's own file, and stays. So does one behind a link.
pub fn remove_orphan(folder: &Path, orphan: &Path) -> Result<bool> {
    let shared = shared_by(orphan);
    let number = shared.file_stem().and_then(|stem| stem.to_str()?.strip_prefix("frame_"));
    let is_ours = number.is_some_and(|number| number.parse::<u32>().is_ok())
        || (orphan.is_file() && fs::read(orphan).is_ok_and(|bytes| driver_of(&bytes).is_some()));
    let mut parents = orphan.ancestors().skip(1).take_while(|parent| *parent != folder);
    if !is_ours || parents.clone().any(Path::is_symlink) {
        return Ok(false);
    }
    fs::remove_file(orphan)
        .map_err(|error| anyhow!("cannot remove {}: {error}; check its folder's permissions", orphan.display()))?;
    _ = parents.try_for_each(fs::remove_dir);
    Ok(true)
}
