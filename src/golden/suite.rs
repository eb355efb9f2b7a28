//! Suite files: named cases, each a list of options that the caller gives meaning to.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Deserialize;
use toml::{Table, Value};

use crate::assets::Assets;
use crate::diagnostic::{Location, Place, SourceFile, TomlDocument};

const MAX_BYTES: usize = 16 << 20;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Syntax {
    golden: Option<String>,
    #[serde(default)]
    defaults: Table,
    #[serde(default)]
    cases: BTreeMap<String, Table>,
}

/// One key of a case, or of the defaults.
#[derive(Clone, Debug)]
pub struct Setting {
    /// The key, with `-` for `_`: the name of an option.
    pub option: String,
    pub value: serde_json::Value,
    pub location: Location,
}

#[derive(Clone, Debug)]
pub struct SuiteCase {
    /// A relative path with `/` between its parts, and no `..`.
    pub name: String,
    pub location: Location,
    pub settings: Vec<Setting>,
}

#[derive(Clone, Debug)]
pub struct Suite {
    /// What the file's paths are relative to.
    folder: PathBuf,
    /// The folder that holds a folder of goldens for each case.
    pub golden: PathBuf,
    pub defaults: Vec<Setting>,
    /// In the order of their names.
    pub cases: Vec<SuiteCase>,
}

impl Suite {
    pub fn load(path: &Path) -> Result<Self> {
        let assets = Assets::default();
        let length = assets.open(path)?.metadata()?.len();
        anyhow::ensure!(
            length <= MAX_BYTES as u64,
            "{} is over the 16 MiB that a suite may hold; split it",
            path.display()
        );
        let file = SourceFile::new(path.display().to_string(), &assets.text(path)?);
        let (syntax, document) = TomlDocument::parse::<Syntax>(&file)?;
        let root = document.root();
        root.require(!syntax.cases.is_empty(), "the suite has no cases; add one, such as [cases.cube]")?;
        let mut names = HashSet::new();
        let cases = syntax.cases.into_iter().map(|(name, table)| {
            let place = root.key("cases").key(&name);
            place.require(
                is_folder_name(&name),
                "a case's name is also its folder's; start no part of it with `.`, and leave out \\ : * ? \" < > |",
            )?;
            place.require(
                names.insert(name.to_lowercase()),
                "another case's name differs from this only in letter case, so some systems would mix them up; rename one",
            )?;
            Ok(SuiteCase { name, location: place.location(), settings: settings(table, place)? })
        });
        let cases = cases.collect::<Result<_>>()?;
        let shared = "each case needs goldens of its own; move `golden` above the tables, or into a case";
        root.key("defaults").key("golden").require(!syntax.defaults.contains_key("golden"), shared)?;
        let defaults = settings(syntax.defaults, root.key("defaults"))?;
        let folder = path.parent().unwrap_or(Path::new("")).to_owned();
        let suite = Self { folder, golden: PathBuf::new(), defaults, cases };
        Ok(Self { golden: suite.resolve(syntax.golden.as_deref().unwrap_or("goldens")), ..suite })
    }

    /// A path that the file gives, with either kind of slash.
    pub fn resolve(&self, path: &str) -> PathBuf {
        let path = self.folder.join(path.replace('\\', "/"));
        if path.as_os_str().is_empty() { ".".into() } else { path }
    }
}

fn is_folder_name(name: &str) -> bool {
    let forbidden = |c: char| c.is_control() || "\\:*?\"<>|".contains(c);
    name.split('/').all(|part| !part.is_empty() && !part.starts_with('.') && !part.contains(forbidden))
}

fn settings(table: Table, place: Place) -> Result<Vec<Setting>> {
    let mut options = HashSet::new();
    let setting = |(key, value): (String, Value)| {
        let (option, place) = (key.replace('_', "-"), place.key(&key));
        place
            .require(options.insert(option.clone()), format!("`{key}` is given twice, in two spellings; remove one"))?;
        Ok(Setting { option, value: to_json(value), location: place.location() })
    };
    table.into_iter().map(setting).collect()
}

fn to_json(value: Value) -> serde_json::Value {
    match value {
        Value::String(text) => text.into(),
        Value::Integer(number) => number.into(),
        Value::Float(number) if number.is_finite() => number.into(),
        Value::Boolean(flag) => flag.into(),
        Value::Array(items) => items.into_iter().map(to_json).collect(),
        Value::Table(table) => table.into_iter().map(|(key, value)| (key, to_json(value))).collect(),
        Value::Float(_) | Value::Datetime(_) => value.to_string().into(),
    }
}
