//! What the user asks for from a model file.

use std::convert::Infallible;
use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use anyhow::{Context, Result, ensure};
use clap::Args;
use serde::{Deserialize, Serialize};

use crate::guess::Guess;
use crate::json::as_text;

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
#[derive(Clone, Debug, Default, PartialEq, Args, Serialize, Deserialize)]
#[serde(default)]
pub struct Selection {
    /// The clip that plays; all plays every clip at once, and none is the rest pose [default: the first]
    #[arg(
        id = "animation",
        long = "animation",
        value_name = "NAME|INDEX|all|none",
        default_value = "",
        hide_default_value = true
    )]
    #[serde(rename = "animation")]
    pub clip: Clip,
    /// One of the file's material variants
    #[arg(long, value_name = "NAME|INDEX")]
    pub variant: Option<String>,
    /// One of a glTF file's scenes, or of a slicer project's plates
    #[arg(long, value_name = "NAME|INDEX")]
    pub scene: Option<String>,
    /// The folder that the model may read textures and buffers from [default: its own]
    #[arg(long, value_name = "FOLDER")]
    #[serde(with = "crate::json::paths")]
    pub asset_root: Option<PathBuf>,
    /// Turn off guesses about the file, by the names that their warnings give
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub no_guess: Vec<Guess>,
}

as_text!(Clip);

impl fmt::Display for Clip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::First => "",
            Self::None => "none",
            Self::All => "all",
            Self::Named(name) => name,
        })
    }
}

impl FromStr for Clip {
    type Err = Infallible;

    fn from_str(text: &str) -> Result<Self, Infallible> {
        let is_meant = |clip: &Self| clip.to_string().eq_ignore_ascii_case(text);
        Ok([Self::First, Self::None, Self::All].into_iter().find(is_meant).unwrap_or_else(|| Self::Named(text.into())))
    }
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
