//! Finds the file that a model refers to, anywhere under the asset root.

use std::cmp::Reverse;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::index::Index;
use super::names::{normalized, readings, split_extension};
use super::root::{Miss, Root, real_or_absolute, relative};
use crate::files::folder_of;

/// The extensions of picture files, in lower case. Of two that could stand in for a texture, the earlier is taken.
pub const PICTURE_EXTENSIONS: &[&str] =
    &["png", "jpg", "jpeg", "webp", "tga", "tif", "tiff", "dds", "ktx2", "bmp", "qoi", "exr", "hdr", "gif", "ico"];

/// Where packs keep textures, beside a model or a little above it. Such a name says nothing of whose they are.
const USUAL_FOLDERS: &[&str] =
    &["", "textures", "texture", "tex", "maps", "images", "sourceimages", "materials", "materials/textures"];
const MAX_USUAL_CLIMB: usize = 2;
/// Only so many of a reference's last folders are compared.
const MAX_TAIL: usize = 8;
/// Only so many of the best candidates are looked at on disk, beside those in the usual places.
const MAX_TRIED: usize = 32;

/// How far a search may depart from what the model wrote.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Reach {
    /// Only the path, in any spelling.
    Path,
    /// Also the path's last names, from the model's folder or one above it.
    Tail,
    /// Also its file name, anywhere.
    Name,
    /// Only pictures that have its stem and another extension.
    Stem,
}

/// One search, as data, so that a cache can make it again.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Search {
    pub model: PathBuf,
    /// From the model's folder.
    pub root: PathBuf,
    /// The file's paths as the model has them, the last being the most telling.
    pub references: Vec<Vec<u8>>,
    pub reach: Reach,
}

/// Every path in a search's result leads from the model's folder.
pub(crate) struct Found {
    pub path: PathBuf,
    /// Whether it is at one of the paths as written.
    pub is_as_written: bool,
    /// Whether it is somewhere that does not show it to be the file meant.
    pub is_doubtful: bool,
    /// Other files that are as likely.
    pub rivals: Vec<PathBuf>,
}

#[derive(Default)]
pub(crate) struct NotFound {
    /// Whether a relative path, or a link, leaves the root.
    pub leaves_root: bool,
    /// A file of that name which is another model's own.
    pub foreign: Option<PathBuf>,
    /// Whether the root was too large to search whole.
    pub is_partial: bool,
}

impl Search {
    pub fn new(model: &Path, root: &Path, references: &[&[u8]], reach: Reach) -> Self {
        let root = relative(&real_or_absolute(folder_of(model)), &real_or_absolute(root));
        let references = references.iter().map(|reference| reference.trim_ascii().to_vec()).collect();
        Self { model: model.to_owned(), root, references, reach }
    }

    pub fn run(&self) -> Result<Found, NotFound> {
        let given = folder_of(&self.model);
        let (folder, root) = (real_or_absolute(given), Root::new(&given.join(&self.root)).reached_through(given));
        let mut not_found = NotFound::default();
        for reference in self.references.iter().filter(|_| self.reach != Reach::Stem) {
            // Decoded before it is split, since a backslash can be half of a Shift-JIS or GBK character.
            let mut spellings: Vec<_> = readings(reference).into_iter().map(String::into_bytes).collect();
            spellings.insert(0, reference.clone());
            spellings.dedup();
            for mut path in spellings {
                path.iter_mut().filter(|byte| **byte == b'\\').for_each(|byte| *byte = b'/');
                match root.file(&folder, OsStr::from_bytes(&path).as_ref()) {
                    Ok(file) => {
                        return Ok(Found {
                            path: relative(&folder, &file),
                            is_as_written: true,
                            is_doubtful: false,
                            rivals: vec![],
                        });
                    }
                    Err(miss) => not_found.leaves_root |= miss == Miss::Outside && !path.starts_with(b"/"),
                }
            }
        }
        let parsed =
            |reference: &Vec<u8>| Vec::from_iter(readings(reference).iter().filter_map(|it| Reference::of(it)));
        let references: Vec<_> = self.references.iter().flat_map(parsed).collect();
        if self.reach == Reach::Path || references.is_empty() {
            return Err(not_found);
        }
        let stem = normalized(&self.model.file_stem().unwrap_or_default().to_string_lossy());
        LooseSearch { search: self, root, folder, stem, references }.run(not_found)
    }
}

/// A reference in normalized names.
struct Reference {
    /// Those after its last `..`.
    folders: Vec<String>,
    stem: String,
    extension: String,
    /// Whether it goes straight down from the model, so that its folders are the pack's and not the author's machine's.
    is_local: bool,
}

impl Reference {
    fn of(text: &str) -> Option<Self> {
        let text = normalized(text);
        let mut names = text.rsplit(['/', '\\']).filter(|name| !matches!(*name, "" | "."));
        let (stem, extension) = split_extension(names.next()?);
        let folders = names.take_while(|name| *name != ".." && !name.ends_with(':')).take(MAX_TAIL);
        let mut folders: Vec<_> = folders.map(str::to_owned).collect();
        folders.reverse();
        let is_local = !text.starts_with(['/', '\\']) && !text.starts_with("..") && !text.contains(':');
        Some(Self { folders, stem: stem.into(), extension: extension.into(), is_local })
    }

    /// Whether its last folder's name tells it from other files of its name.
    fn has_telling_folder(&self) -> bool {
        self.folders.last().is_some_and(|folder| is_telling(folder))
    }
}

fn is_telling(folder: &str) -> bool {
    !USUAL_FOLDERS.contains(&folder) && split_extension(folder).1 != "fbm"
}

/// A file that has the name, and how well its place fits.
struct Candidate {
    path: PathBuf,
    /// Its extension's place in the order of preference.
    extension: usize,
    /// How many of its last folders are the reference's.
    tail: usize,
    /// Whether one of those has a telling name.
    is_named: bool,
    /// How many folders lead up from the model before the way turns down to it, and how many then lead down.
    climb: usize,
    descent: usize,
    /// Whether every folder on the way down is a usual one, the model's or the reference's.
    is_direct: bool,
}

impl Candidate {
    fn is_usual(&self) -> bool {
        self.is_direct && self.climb <= MAX_USUAL_CLIMB
    }

    /// The best is least. A tail such as `textures/` counts only near the model, since every model may have one.
    fn rank(&self) -> impl Ord + use<> {
        let tail = if self.is_named || self.is_usual() { self.tail } else { 0 };
        (Reverse(tail), !self.is_usual(), self.climb, Reverse(self.tail), self.descent, self.extension)
    }

    fn rivals(&self, best: &Self) -> bool {
        let is_as_near = self.climb == best.climb && self.tail >= best.tail && self.is_direct >= best.is_direct;
        // The tiles of a UDIM set share a folder, and are no rivals.
        self.path.parent() != best.path.parent() && (is_as_near || self.climb < best.climb && self.is_usual())
    }
}

/// A search whose paths as written have failed.
struct LooseSearch<'a> {
    search: &'a Search,
    root: Root,
    /// The model's real folder, and its normalized stem.
    folder: PathBuf,
    stem: String,
    references: Vec<Reference>,
}

impl LooseSearch<'_> {
    fn run(&self, mut not_found: NotFound) -> Result<Found, NotFound> {
        let mut candidates = Vec::new();
        self.likely_folders().iter().for_each(|folder| self.gather(&Index::of_folder(folder), &mut candidates));
        let is_told_apart = self.references.iter().any(Reference::has_telling_folder);
        let is_settled = |it: &Candidate| if is_told_apart { it.is_named } else { it.is_usual() };
        if self.search.reach != Reach::Tail && !candidates.iter().any(is_settled) {
            let index = Index::of_tree(&self.root.real);
            self.gather(&index, &mut candidates);
            not_found.is_partial = index.is_partial;
        }
        candidates.sort_unstable_by(|a, b| a.rank().cmp(&b.rank()).then_with(|| a.path.cmp(&b.path)));
        candidates.dedup_by(|a, b| a.path == b.path);
        candidates.extract_if(MAX_TRIED.min(candidates.len()).., |it| !it.is_usual()).for_each(drop);
        candidates.retain(|candidate| self.root.file(&self.folder, &candidate.path).is_ok());
        let (foreign, own): (Vec<_>, Vec<_>) = candidates.into_iter().partition(|it| self.is_foreign(it));
        let Some(best) = own.first() else {
            return Err(NotFound { foreign: foreign.into_iter().next().map(|it| it.path), ..not_found });
        };
        let is_contradicted = self.references.last().is_some_and(|it| it.is_local && it.has_telling_folder());
        let fits = if best.is_named { best.is_direct || best.climb == 0 } else { best.is_usual() && !is_contradicted };
        let rivals = own.iter().filter(|other| other.rivals(best)).map(|other| other.path.clone()).collect();
        Ok(Found {
            path: best.path.clone(),
            is_as_written: false,
            is_doubtful: !fits || self.search.reach == Reach::Stem,
            rivals,
        })
    }

    /// The real folders that can be tried without walking the root.
    fn likely_folders(&self) -> Vec<PathBuf> {
        let tails = self.references.iter().flat_map(|it| (0..it.folders.len()).map(|at| it.folders[at..].join("/")));
        let mut tails: Vec<_> = tails.collect();
        tails.sort_unstable();
        tails.dedup();
        let own = [format!("{}.fbm", self.stem), format!("textures/{}", self.stem)];
        let usual = USUAL_FOLDERS.iter().copied().chain(own.iter().map(String::as_str));
        let mut folders = Vec::from_iter(self.root.folder(&self.folder, Path::new("")));
        for (climb, above) in self.folder.ancestors().take_while(|it| it.starts_with(&self.root.real)).enumerate() {
            let usual = usual.clone().filter(|_| self.search.reach != Reach::Tail && climb <= MAX_USUAL_CLIMB);
            let paths = tails.iter().map(String::as_str).chain(usual);
            folders.extend(paths.filter_map(|path| self.root.folder(above, path.as_ref()).ok()));
        }
        folders.sort_unstable();
        folders.dedup();
        folders
    }

    fn gather(&self, index: &Index, candidates: &mut Vec<Candidate>) {
        for reference in &self.references {
            for (folder, name, extension) in index.with_stem(&reference.stem) {
                let preference = match self.search.reach {
                    Reach::Stem if extension == reference.extension => None,
                    Reach::Stem => PICTURE_EXTENSIONS.iter().position(|known| *known == extension),
                    _ => (extension == reference.extension).then_some(0),
                };
                candidates.extend(preference.map(|preference| self.candidate(folder, name, preference)));
            }
        }
    }

    fn candidate(&self, folder: &Path, name: &OsStr, extension: usize) -> Candidate {
        let way = relative(&self.folder, folder);
        let climb = way.iter().take_while(|name| *name == "..").count();
        let descent = way.iter().count() - climb;
        let below_root = folder.strip_prefix(folder_of(&self.root.real)).unwrap_or(folder);
        // From the file upwards.
        let names: Vec<_> = below_root.iter().rev().map(|name| normalized(&name.to_string_lossy())).collect();
        let shared = |it: &Reference| it.folders.iter().rev().zip(&names).take_while(|(a, b)| a == b).count();
        let tail = self.references.iter().map(shared).max().unwrap_or(0);
        let is_expected = |name: &String| {
            USUAL_FOLDERS.contains(&name.as_str()) || name.strip_suffix(".fbm").unwrap_or(name) == self.stem
        };
        Candidate {
            path: way.join(name),
            extension,
            tail,
            is_named: names[..tail].iter().any(|name| is_telling(name)),
            climb,
            descent,
            is_direct: names.iter().take(descent).skip(tail).all(is_expected),
        }
    }

    /// Whether it is in a neighbouring folder that has this model's very layout, as each of a set of scans does.
    fn is_foreign(&self, candidate: &Candidate) -> bool {
        let Candidate { ref path, climb, descent, is_direct, .. } = *candidate;
        !is_direct && climb > 0 && descent > 0 && {
            let inner = self.folder.iter().skip(self.folder.iter().count() + 1 - climb);
            let twin: PathBuf = path.iter().take(climb + 1).chain(inner).chain(self.search.model.file_name()).collect();
            self.root.file(&self.folder, &twin).is_ok()
        }
    }
}
