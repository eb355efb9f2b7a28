//! Shadertoy's JSON, as its API, its site and its account export write it.

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::selection::choose;

#[derive(Deserialize)]
pub struct Shader {
    #[serde(default)]
    info: Info,
    #[serde(rename = "renderpass")]
    pub passes: Vec<Pass>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Info {
    #[serde(deserialize_with = "as_text")]
    id: String,
    #[serde(deserialize_with = "as_text")]
    name: String,
}

#[derive(Deserialize)]
pub struct Pass {
    /// `image`, `buffer`, `common`, `sound` or `cubemap`.
    #[serde(rename = "type")]
    pub kind: String,
    #[serde(default, deserialize_with = "as_text")]
    pub name: String,
    pub code: String,
    #[serde(default)]
    pub inputs: Vec<Input>,
    #[serde(default)]
    pub outputs: Vec<Output>,
}

/// The API has `ctype` and `src` where the site has `type` and `filepath`. Some tools write both.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Input {
    #[serde(deserialize_with = "as_text")]
    pub id: String,
    pub channel: usize,
    pub sampler: Sampler,
    ctype: Option<String>,
    r#type: Option<String>,
    src: Option<String>,
    filepath: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Sampler {
    pub filter: String,
    pub wrap: String,
    #[serde(deserialize_with = "as_text")]
    pub vflip: String,
    #[serde(deserialize_with = "as_text")]
    pub srgb: String,
}

#[derive(Deserialize)]
pub struct Output {
    #[serde(deserialize_with = "as_text")]
    pub id: String,
}

impl Input {
    pub fn kind(&self) -> &str {
        self.ctype.as_ref().or(self.r#type.as_ref()).map_or("untyped", String::as_str)
    }

    /// Its path on the site, such as `/media/a/0c7b….png`.
    pub fn file(&self) -> &str {
        self.src.as_ref().or(self.filepath.as_ref()).map_or("", String::as_str)
    }
}

/// Ids are numbers in one shape and strings in another, and so are booleans.
fn as_text<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    Ok(match Value::deserialize(deserializer)? {
        Value::String(text) => text,
        Value::Null => String::new(),
        other => other.to_string(),
    })
}

/// The one shader in `json`, or the one with the `wanted` id, name or index.
pub fn parse(json: &str, wanted: Option<&str>) -> Result<Shader> {
    let mut root: Value = serde_json::from_str(json).context("it is not valid JSON; export it again")?;
    if let Some(Value::String(message)) = root.get("Error") {
        bail!("it holds no shader, only Shadertoy's error {message:?}; export it again");
    }
    let listed = match root.get_mut("shaders").map(Value::take).unwrap_or(root) {
        Value::Array(listed) => listed,
        only => vec![only],
    };
    let read = |mut entry: Value| serde_json::from_value(entry.get_mut("Shader").map(Value::take).unwrap_or(entry));
    let mut shaders: Vec<Shader> =
        listed.into_iter().map(read).collect::<Result<_, _>>().context("it is not a Shadertoy export")?;
    ensure!(!shaders.is_empty(), "it holds no shader; export it again");
    let infos = || shaders.iter().map(|shader| &shader.info);
    let index = match wanted {
        Some(wanted) => match infos().position(|info| info.id == wanted) {
            Some(index) => index,
            None => choose("shader", wanted, infos().map(|info| info.name.as_str()))?,
        },
        None if shaders.len() == 1 => 0,
        None => {
            let row =
                |(index, Info { id, name }): (usize, &Info)| format!("\n  {index}  {}  {name:?}", id.escape_debug());
            let rows: String = infos().enumerate().map(row).collect();
            bail!("it holds {} shaders; pick one with --shader and its number, id or name:{rows}", shaders.len());
        }
    };
    Ok(shaders.swap_remove(index))
}
