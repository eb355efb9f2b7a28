//! What a model loader is given.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::fs::File;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};

use super::Selection;
use crate::assets::{Assets, Found, NotFound, Reach, Search};
use crate::files::folder_of;
use crate::guess::{Guess, Guesser};

/// An open model file, and the only way to the files that it refers to.
pub struct ModelSource<'a> {
    pub path: &'a Path,
    pub file: File,
    pub selection: &'a Selection,
    pub assets: &'a Assets,
}

/// A file that a model refers to.
#[derive(Clone, Copy)]
pub(super) struct Sought<'a> {
    /// For messages.
    pub kind: &'a str,
    /// Its paths, as the model spells them.
    pub references: &'a [&'a [u8]],
}

impl Sought<'_> {
    fn last(&self) -> &[u8] {
        self.references.last().copied().unwrap_or_default()
    }

    pub fn name(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(self.last())
    }
}

impl ModelSource<'_> {
    /// The rest of the model file.
    pub fn bytes(&self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        (&self.file).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    /// Finds a file at its path from the model, in any spelling.
    pub(super) fn locate(&self, reference: &[u8]) -> Option<PathBuf> {
        let found = self.search(Sought { kind: "file", references: &[reference] }, Reach::Path).ok()?;
        Some(self.path_of(&found.path))
    }

    /// Finds the file `name` in the folder of one that was found before.
    pub(super) fn beside(&self, file: &Path, name: &[u8]) -> Option<PathBuf> {
        let path = file.strip_prefix(folder_of(self.path)).ok()?.with_file_name(OsStr::from_bytes(name));
        self.locate(path.as_os_str().as_bytes())
    }

    /// Finds a glTF buffer. Another file of its name would hold other geometry, so the name alone is not enough.
    pub(super) fn locate_buffer(&self, reference: &[u8]) -> Result<PathBuf> {
        let sought = Sought { kind: "file", references: &[reference] };
        let found = self.search(sought, Reach::Tail);
        let explain = |not_found| anyhow!(self.absence(sought, &not_found, "put it beside the model"));
        Ok(self.accept(sought, &found.map_err(explain)?))
    }

    /// Finds a material library, by its name as the model spells it.
    pub(super) fn locate_library(&self, reference: &[u8]) -> Result<Option<PathBuf>> {
        let sought = Sought { kind: "material library", references: &[reference] };
        let own = self.path.with_extension("mtl");
        let has_own = || self.locate(own.file_name().unwrap_or_default().as_bytes()).is_some();
        Ok(match self.search(sought, Reach::Name) {
            // A library beside the model that has its name is likelier than one from afar.
            Ok(found) if found.is_doubtful && folder_of(&found.path) != Path::new(".") && has_own() => None,
            Ok(found) => Some(self.accept(sought, &found)),
            Err(not_found) => {
                if not_found.leaves_root || str::from_utf8(reference).is_err() {
                    self.assets.warn(self.absence(sought, &not_found, "it is not read"));
                }
                None
            }
        })
    }

    /// Looks under the asset root. With the guess turned off, it tries only the paths as written.
    pub(super) fn search(&self, sought: Sought, reach: Reach) -> Result<Found, NotFound> {
        let reach = if self.guesser().may(Guess::Textures) { reach } else { Reach::Path };
        self.assets.search(self.search_for(sought, reach))
    }

    fn search_for(&self, sought: Sought, reach: Reach) -> Search {
        let root = self.selection.asset_root.as_deref().unwrap_or(folder_of(self.path));
        Search::new(self.path, root, sought.references, reach)
    }

    /// Where a path from the model's folder leads.
    pub(super) fn path_of(&self, path: &Path) -> PathBuf {
        folder_of(self.path).join(path)
    }

    /// The path of what a search found. A doubtful match is reported.
    pub(super) fn accept(&self, sought: Sought, found: &Found) -> PathBuf {
        let path = self.path_of(&found.path);
        // Packs often hold copies of one texture, and then it does not matter which is taken.
        let differs = |rival: &&PathBuf| self.assets.bytes(&self.path_of(rival)).ok() != self.assets.bytes(&path).ok();
        let rival = found.rivals.iter().find(differs).map(|rival| format!(", though {} fits too", rival.display()));
        if found.is_doubtful || rival.is_some() {
            let (kind, name, used, rival) =
                (sought.kind, sought.name(), found.path.display(), rival.unwrap_or_default());
            self.guesser().makes(Guess::Textures, format!("{used} is used in place of the {kind} {name}{rival}"));
        }
        path
    }

    /// Says that a search found nothing, what follows from that, and what would help.
    pub(super) fn absence(&self, sought: Sought, not_found: &NotFound, outcome: &str) -> String {
        let state = if not_found.leaves_root { "is missing or outside the asset root" } else { "is missing" };
        let mut text = format!("the {} {} {state}", sought.kind, sought.name());
        if str::from_utf8(sought.last()).is_err() {
            text += ", and its name is not UTF-8";
        }
        if let Some(foreign) = &not_found.foreign {
            text += &format!(", and {} is another model's", foreign.display());
        }
        text += &format!("; {outcome}");
        if not_found.is_partial {
            text += "; the asset root is too large to search whole, so pass a smaller one as --asset-root";
        } else if not_found.leaves_root || self.search_for(sought, Reach::Path).root == Path::new("") {
            text += "; to look further, pass --asset-root with a folder that holds both it and the model";
        }
        text
    }

    pub(super) fn guesser(&self) -> Guesser<'_> {
        Guesser::new(&self.selection.no_guess, self.assets)
    }
}
