//! The macros and include folders that a user's shaders are compiled with.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use serde::{Deserialize, Serialize};

use super::token::{in_word, is_word};
use crate::json::text_module;

/// What a C compiler takes as `-D` and `-I`.
#[derive(Clone, Debug, Default, PartialEq, Args, Serialize, Deserialize)]
#[serde(default)]
#[command(next_help_heading = "Shaders")]
pub struct CompilerFlags {
    /// Define a macro in your shaders; without a value it is 1 (repeatable)
    #[arg(id = "define", short = 'D', long, alias = "defines", value_name = "NAME[=VALUE]", value_parser = parse_define)]
    #[serde(rename = "define", with = "defines")]
    pub defines: Vec<(String, String)>,
    /// A folder in which #include looks too (repeatable)
    #[arg(id = "include_dir", short = 'I', long = "include-dir", value_name = "FOLDER")]
    #[serde(rename = "include_dir", with = "crate::json::paths")]
    pub include_folders: Vec<PathBuf>,
}

text_module!(defines, Vec<(String, String)>, parse_define, |(name, value)| format!("{name}={value}"));

/// Reads `NAME`, `NAME=VALUE` or `NAME(PARAMETERS)=VALUE`.
pub(crate) fn parse_define(text: &str) -> Result<(String, String)> {
    let (head, value) = text.split_once('=').unwrap_or((text, "1"));
    let name = head.trim().split('(').next().unwrap_or_default();
    ensure!(
        is_word(name) && name.chars().all(in_word),
        "`{name}` cannot name a macro; use letters, digits and _, as in STEPS=8"
    );
    Ok((head.trim().to_owned(), value.to_owned()))
}
