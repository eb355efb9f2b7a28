//! One line of a manifest.

use std::ffi::OsString;
use std::iter;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::Cause;
use crate::assets::Reach;

/// What became of one input. Later releases only add fields.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    /// Below the inputs' common folder.
    pub input: String,
    pub status: Status,
    /// The first of `outputs`.
    pub output: Option<String>,
    pub error: Option<String>,
    pub warnings: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cause: Option<Cause>,
    /// Below the output folder.
    #[serde(default)]
    pub outputs: Vec<String>,
    /// Whether the names above are, because they are not UTF-8.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub percent_encoded: bool,
    #[serde(default)]
    pub(super) cache: Cache,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Ok,
    Cached,
    Failed,
    /// It was found in a folder, and is in a 3D format that is not read or has only animation or a skeleton.
    Skipped,
}

/// What tells a later run whether an entry still holds.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Cache {
    /// The input's absolute path.
    pub source: EscapedPath,
    /// The other files that it read, relative to its folder.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub uses: Vec<EscapedPath>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub searches: Vec<PastSearch>,
    /// Whether a driver drew it.
    pub is_drawn: bool,
    /// The fingerprint of the build, the options and any driver.
    pub recipe: String,
    /// A hash of the states of the files above and of the outputs.
    pub files: String,
}

/// A [`Search`](crate::assets::Search) and what it found. Its model is relative to the input's folder.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct PastSearch {
    pub model: EscapedPath,
    pub root: EscapedPath,
    pub references: Vec<EscapedPath>,
    pub reach: Reach,
    pub found: Option<EscapedPath>,
}

impl Entry {
    pub(super) fn made(name: &Path, outputs: &[PathBuf], warnings: Vec<String>) -> Self {
        let percent_encoded = name.to_str().is_none();
        let text = |path: &Path| if percent_encoded { escape(path) } else { path.display().to_string() };
        let outputs: Vec<_> = outputs.iter().map(|output| text(output)).collect();
        Self {
            input: text(name),
            status: Status::Ok,
            output: outputs.first().cloned(),
            error: None,
            warnings,
            cause: None,
            outputs,
            percent_encoded,
            cache: Cache::default(),
        }
    }

    pub(super) fn failed(name: &Path, cause: Cause, error: String) -> Self {
        Self { status: Status::Failed, error: Some(error), cause: Some(cause), ..Self::made(name, &[], Vec::new()) }
    }

    /// The path that `input`, `output` or one of `outputs` stands for.
    pub fn path_of(&self, name: &str) -> PathBuf {
        if self.percent_encoded { unescape(name) } else { name.into() }
    }

    pub(super) fn name(&self) -> PathBuf {
        self.path_of(&self.input)
    }

    /// The input, then the files that it uses.
    pub(super) fn sources(&self) -> impl Iterator<Item = PathBuf> {
        let Cache { source: EscapedPath(source), uses, .. } = &self.cache;
        iter::once(source.clone()).chain(uses.iter().map(|used| crate::files::folder_of(source).join(&used.0)))
    }
}

/// Any path as JSON: `%` and the bytes that are not UTF-8 are percent-encoded.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub(super) struct EscapedPath(pub PathBuf);

impl From<String> for EscapedPath {
    fn from(text: String) -> Self {
        Self(unescape(&text))
    }
}

impl From<EscapedPath> for String {
    fn from(path: EscapedPath) -> Self {
        escape(&path.0)
    }
}

fn escape(path: &Path) -> String {
    let mut text = String::new();
    for chunk in path.as_os_str().as_bytes().utf8_chunks() {
        text.push_str(&chunk.valid().replace('%', "%25"));
        text.extend(chunk.invalid().iter().copied().map(percent_encoding::percent_encode_byte));
    }
    text
}

fn unescape(text: &str) -> PathBuf {
    OsString::from_vec(percent_encoding::percent_decode_str(text).collect()).into()
}
