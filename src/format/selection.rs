//! What the user asks for from a model file.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use crate::guess::Guess;

/// Which animation of a model plays.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Clip {
    /// The first, if there is one.
    #[default]
    First,
    /// The rest pose.
    None,
    /// Every clip at once. Where several drive one thing, the first does.
    All,
    /// A name, the last part of one, or an index from 0.
    Named(String),
}

/// What to take from a model file, and where it may read.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Selection {
    pub clip: Clip,
    /// A material variant, by name or index.
    pub variant: Option<String>,
    /// One of a glTF file's scenes or a slicer project's plates, by name or index.
    pub scene: Option<String>,
    /// The folder that the model may read from. The default is the model's own.
    pub asset_root: Option<PathBuf>,
    /// The guesses that are turned off.
    pub no_guess: BTreeSet<Guess>,
}

/// The index of what the user asked for: by name, by number, or by the last part of a name such as `Rig|Walk`.
pub(crate) fn choose<'a>(kind: &str, wanted: &str, names: impl Iterator<Item = &'a str>) -> Result<usize> {
    let names: Vec<_> = names.collect();
    let listed = |indices: &mut dyn Iterator<Item = usize>| {
        indices.map(|index| format!("{index} {:?}", names[index])).collect::<Vec<_>>().join(", ")
    };
    let whole = (names.iter().position(|name| *name == wanted))
        .or_else(|| wanted.parse().ok().filter(|index| *index < names.len()))
        .or_else(|| names.iter().position(|name| name.eq_ignore_ascii_case(wanted)));
    let ends_so = |&index: &usize| {
        let name = names[index];
        name.match_indices(['|', ':', '/']).any(|(at, _)| name[at + 1..].trim().eq_ignore_ascii_case(wanted))
    };
    let found: Vec<_> = whole.map_or_else(|| (0..names.len()).filter(ends_so).collect(), |index| vec![index]);
    ensure!(
        found.len() < 2,
        "it has more than one {kind} that ends in {wanted:?}; choose from {}",
        listed(&mut found.iter().copied())
    );
    found.first().copied().with_context(|| {
        let choices = if names.is_empty() { "none".into() } else { listed(&mut (0..names.len())) };
        format!("it has no {kind} {wanted:?}; it has {choices}")
    })
}
