//! Finds the inputs of a batch. It reads folders, and never a file in them.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::{self, FileType};
use std::io::ErrorKind;
use std::os::unix::ffi::OsStrExt;
use std::path::{self, Component, Path, PathBuf};
use std::sync::Arc;

use anyhow::{Error, Result, ensure};

use super::filter::Filter;
use super::folder::{self, GALLERY, MANIFEST, STATE};
use crate::assets::{Miss, Root, outside_error, read_error};
use crate::files::folder_of;
use crate::format::unsupported;
use crate::input::Kind;

/// What the user asked for.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    /// Files and folders.
    pub paths: Vec<PathBuf>,
    pub filter: Filter,
    /// The folder that inputs may read from. The default is the folder that was given, or a named file's own.
    pub asset_root: Option<PathBuf>,
}

pub(super) struct Input {
    /// Below the common folder.
    pub name: PathBuf,
    pub asset_root: Arc<Path>,
    /// Whether the user named it, so that it fails if it turns out to be no input.
    pub named: bool,
    /// Why it cannot be tried.
    pub fault: Option<Error>,
}

pub(super) struct Scan {
    /// The inputs' common folder, as an absolute path.
    pub base: PathBuf,
    /// Sorted by the bytes of their names.
    pub inputs: Vec<Input>,
    /// The names of the other files in the folders.
    pub others: Vec<PathBuf>,
    /// Whether the output folder holds the inputs, or other files that they may read.
    pub in_place: bool,
    pub warnings: Vec<String>,
}

impl Scan {
    pub fn of(sources: &Sources, out: &Path) -> Result<Self> {
        let paths = sources.paths.iter().map(|path| absolute(path)).collect::<Result<Vec<_>>>()?;
        if let [only] = &sources.paths[..] {
            only.metadata().map_err(|error| read_error(only, &error))?;
        }
        let base = common_folder(paths.iter().map(|path| if path.is_dir() { path } else { folder_of(path) }));
        let (real_base, real_out) = (real(&base).unwrap_or(base.clone()), real(out).ok());
        let in_place = real_out.as_ref().is_some_and(|out| real_base.starts_with(out));
        let mut walk = Walk {
            filter: &sources.filter,
            asset_root: sources.asset_root.as_deref().map(real).transpose()?.map(Arc::from),
            shared: real_out.iter().filter(|_| in_place).cloned().collect(),
            out: real_out.filter(|_| !in_place),
            real_base,
            followed: HashSet::new(),
            scan: Self { base, inputs: Vec::new(), others: Vec::new(), in_place, warnings: Vec::new() },
        };
        let is_users =
            |out: &Path| out.read_dir().is_ok_and(|mut entries| entries.next().is_some()) && !out.join(STATE).exists();
        let root = walk.asset_root.as_deref().unwrap_or(&walk.real_base);
        let may_be_read = |out: &Path| out.starts_with(root) && is_users(out) && !out.join(MANIFEST).exists();
        walk.scan.in_place |= walk.out.as_deref().is_some_and(may_be_read);
        if walk.out.as_ref().is_some_and(|out| out.starts_with(&walk.real_base) && is_users(out)) {
            walk.scan
                .warnings
                .push(format!("{} is the output folder, so the files already in it are passed over", out.display()));
        }
        paths.iter().for_each(|path| walk.add_named(path, paths.len() == 1));
        Ok(walk.finish())
    }

    pub fn position(&self, name: &Path) -> Option<usize> {
        self.inputs.binary_search_by_key(&name.as_os_str(), |input| input.name.as_os_str()).ok()
    }
}

struct Walk<'a> {
    filter: &'a Filter,
    asset_root: Option<Arc<Path>>,
    real_base: PathBuf,
    /// The output folder, if it exists and holds nothing but outputs.
    out: Option<PathBuf>,
    /// The folders that hold both inputs and outputs.
    shared: Vec<PathBuf>,
    /// Where the links to folders that were followed lead.
    followed: HashSet<PathBuf>,
    scan: Scan,
}

impl Walk<'_> {
    fn add_named(&mut self, path: &Path, is_alone: bool) {
        let name = path.strip_prefix(&self.scan.base).unwrap_or(path).to_owned();
        let real_path = real(path);
        if real_path.as_ref().is_ok_and(|path| self.is_in_out(path)) || self.filter.excludes(&name) {
            return;
        }
        // A shell's `*` and `find` name strangers' links along with everything else.
        let reach = self.asset_root.clone().unwrap_or_else(|| self.real_base.as_path().into());
        let real_path = real_path.and_then(|real_path| {
            ensure!(is_alone || !path.is_symlink() || real_path.starts_with(&reach), outside_error(&name));
            Ok(real_path)
        });
        match real_path {
            Ok(real_path) if real_path.is_dir() => self.add_tree(name, real_path),
            _ if !self.filter.includes(&name) => {}
            real_path => {
                let asset_root = self.asset_root.clone().unwrap_or_else(|| folder_of(path).into());
                let fault = real_path.err().or_else(|| unsupported(&name));
                self.scan.inputs.push(Input { name, asset_root, named: true, fault });
            }
        }
    }

    fn add_tree(&mut self, name: PathBuf, top: PathBuf) {
        let asset_root = self.asset_root.clone().unwrap_or_else(|| top.as_path().into());
        let root = Root::new(&asset_root).reached_through(&self.scan.base);
        let mut waiting = vec![(name, top.clone())];
        while let Some((folder_name, folder)) = waiting.pop() {
            let entries = match list(&folder) {
                Ok(entries) => entries,
                Err(error) => {
                    let name = if folder_name == Path::new("") { ".".into() } else { folder_name };
                    self.add_found(name, &asset_root, Some(read_error(&folder, &error)));
                    continue;
                }
            };
            if entries.iter().any(|(name, _)| name == Path::new(STATE)) && !self.enters_outputs(&folder, &top) {
                continue;
            }
            for (file_name, kind) in entries {
                let name = folder_name.join(&file_name);
                if is_litter(file_name.as_os_str()) || self.filter.excludes(&name) {
                    continue;
                }
                let path = folder.join(&file_name);
                let target = if kind.is_symlink() { root.follow(&path) } else { Ok(path) };
                let is_input = Kind::by_extension(&name).is_some() || unsupported(&name).is_some();
                match target {
                    Ok(target) if self.is_in_out(&target) => {}
                    Ok(target) if kind.is_dir() => waiting.push((name, target)),
                    Ok(target) if kind.is_symlink() && target.is_dir() => {
                        waiting.extend(self.follows(&target, &top).then_some((name, target)));
                    }
                    Err(Miss::Outside) if !is_input => {
                        self.scan.warnings.push(format!(
                            "the link {} is not followed: {}",
                            name.display(),
                            outside_error(&name)
                        ));
                    }
                    _ if !self.filter.includes(&name) => {}
                    _ if !is_input => self.scan.others.push(name),
                    target => {
                        let fault = unsupported(&name).or_else(|| match target.err()? {
                            Miss::Outside => Some(outside_error(&name)),
                            Miss::Absent => Some(read_error(&name, &ErrorKind::NotFound.into())),
                        });
                        self.add_found(name, &asset_root, fault);
                    }
                }
            }
        }
    }

    fn add_found(&mut self, name: PathBuf, asset_root: &Arc<Path>, fault: Option<Error>) {
        self.scan.inputs.push(Input { name, asset_root: asset_root.clone(), named: false, fault });
    }

    fn is_in_out(&self, real_path: &Path) -> bool {
        self.out.as_ref().is_some_and(|out| real_path.starts_with(out))
    }

    /// Whether to look for inputs in a folder that some run has written to.
    fn enters_outputs(&mut self, folder: &Path, top: &Path) -> bool {
        if folder::is_shared(folder) {
            self.shared.push(folder.to_owned());
        } else if folder != top {
            self.scan.warnings.push(format!("{} is an output folder, so it is passed over", folder.display()));
            return false;
        }
        true
    }

    /// A link to a folder is followed once, and only to files that the walk would not reach anyway.
    fn follows(&mut self, target: &Path, top: &Path) -> bool {
        if target.starts_with(top) || top.starts_with(target) {
            return false;
        }
        !target.ancestors().any(|folder| self.followed.contains(folder)) && self.followed.insert(target.to_owned())
    }

    fn finish(mut self) -> Scan {
        let inputs = &mut self.scan.inputs;
        // Read last, so that the lists cover whatever another run wrote during the walk.
        self.shared.dedup();
        for folder in &self.shared {
            let written = folder::written_in(folder);
            let is_output = |path: PathBuf| path.strip_prefix(folder).is_ok_and(|name| written.contains(name));
            inputs.retain(|input| !is_output(self.real_base.join(&input.name)));
            let is_ours =
                |path: PathBuf| path == folder.join(MANIFEST) || path == folder.join(GALLERY) || is_output(path);
            self.scan.others.retain(|name| !is_ours(self.real_base.join(name)));
        }
        // Of the ways that one file was reached, the widest folder counts.
        let reach = |input: &Input| (input.named, input.asset_root.as_os_str().len());
        inputs.sort_unstable_by(|a, b| (a.name.as_os_str(), reach(a)).cmp(&(b.name.as_os_str(), reach(b))));
        inputs.dedup_by(|later, first| later.name.as_os_str() == first.name.as_os_str());
        self.scan.others.sort_unstable();
        self.scan.others.dedup();
        self.scan
    }
}

/// In order, so that every shard follows the same links.
fn list(folder: &Path) -> std::io::Result<Vec<(PathBuf, FileType)>> {
    let described = |entry: fs::DirEntry| Ok((PathBuf::from(entry.file_name()), entry.file_type()?));
    let mut entries = fs::read_dir(folder)?.map(|entry| described(entry?)).collect::<std::io::Result<Vec<_>>>()?;
    entries.sort_unstable_by(|a, b| a.0.as_os_str().cmp(b.0.as_os_str()));
    Ok(entries)
}

/// Git's and our own folders, and the `._name` files that macOS leaves beside real ones.
fn is_litter(name: &OsStr) -> bool {
    name == ".git" || name == STATE || name.as_bytes().starts_with(b"._")
}

fn real(path: &Path) -> Result<PathBuf> {
    path.canonicalize().map_err(|error| read_error(path, &error))
}

/// An absolute path with no `..`, which keeps the names of links where it can.
fn absolute(path: &Path) -> Result<PathBuf> {
    let mut plain = PathBuf::new();
    for component in path::absolute(path).map_err(|error| read_error(path, &error))?.components() {
        if component == Component::ParentDir {
            plain = plain.canonicalize().unwrap_or(plain);
            plain.pop();
        } else {
            plain.push(component);
        }
    }
    Ok(plain)
}

fn common_folder<'a>(folders: impl Iterator<Item = &'a Path>) -> PathBuf {
    let shared = |common: &'a Path, folder: &'a Path| {
        common.ancestors().find(|ancestor| folder.starts_with(ancestor)).unwrap_or(common)
    };
    folders.reduce(shared).unwrap_or(Path::new("/")).to_owned()
}
