//! From a `.gltf` or `.glb` file to its document and its binary chunk.

use std::ops::Range;
use std::os::unix::fs::FileExt;

use anyhow::{Result, bail, ensure};
use serde::Deserialize;
use serde_json::Value;

use super::schema::{Asset, Document};
use crate::assets::{Assets, decode_text};
use crate::format::ModelSource;

const VERSION_ONE: &str = "it is glTF 1.0, and only glTF 2.0 is read; convert it, for instance with gltf-pipeline";

/// The document, and where in the file its binary chunk is. Content decides the kind, not the name.
pub fn open(source: &ModelSource) -> Result<(Document, Option<Range<u64>>)> {
    let length = source.file.metadata()?.len();
    let word = |at: u64| {
        let mut word = [0; 4];
        source.file.read_exact_at(&mut word, at).ok().map(|()| word)
    };
    if word(0) != Some(*b"glTF") {
        return Ok((parse(&source.bytes()?, source.assets)?, None));
    }
    let number = |at| word(at).map(|word| u64::from(u32::from_le_bytes(word)));
    let chunk = |at: u64| {
        let end = at + 8 + number(at).unwrap_or(0);
        let needed = end.max(number(8).unwrap_or(0));
        ensure!(end <= length, "it is truncated, at {length} of {needed} bytes; save or download it again");
        Ok(at + 8..end)
    };
    match number(4) {
        Some(1) => bail!(VERSION_ONE),
        Some(2) | None => {}
        Some(version) => bail!("it is GLB version {version}, and only version 2 is read; export it as glTF 2.0"),
    }
    let json = chunk(12)?;
    ensure!(word(16) == Some(*b"JSON"), "its first chunk is not JSON; export it again");
    let mut text = vec![0; (json.end - json.start) as usize];
    source.file.read_exact_at(&mut text, json.start)?;
    let binary = (word(json.end + 4) == Some(*b"BIN\0")).then(|| chunk(json.end)).transpose()?;
    Ok((parse(&text, source.assets)?, binary))
}

fn parse(bytes: &[u8], assets: &Assets) -> Result<Document> {
    let text = decode_text(bytes);
    // Some exporters pad the chunk with zeros in place of spaces.
    let text = text.trim_end_matches(['\0', ' ']);
    // Each object takes a few hundred bytes of memory, however short its text.
    let objects = memchr::memchr_iter(b'{', text.as_bytes()).count();
    ensure!(objects <= (text.len() / 12).max(1 << 20), "its {objects} nearly empty JSON objects are past the limit");
    let document = match serde_json::from_str::<Document>(text) {
        Ok(document) => document,
        Err(error) if error.is_eof() => bail!("it is truncated ({error}); save or download it again"),
        Err(error) => {
            let (text, non_finite) = without_non_finite(text);
            let Ok(mut value) = serde_json::from_str::<Value>(&text) else {
                bail!("it is neither GLB nor valid JSON ({error}); export it again");
            };
            let fault = non_finite.map(|word| format!("it holds the number {word}, which JSON does not allow"));
            check_version(&Asset::deserialize(&value["asset"]).unwrap_or_default())?;
            tidy(&mut value);
            let Ok(document) = Document::deserialize(value) else {
                bail!("{}; export it again", fault.unwrap_or_else(|| format!("it is not valid glTF 2.0 ({error})")));
            };
            if let Some(fault) = fault {
                assets.warn(format!("{fault}; each such value counts as left out"));
            }
            document
        }
    };
    check_version(&document.asset)?;
    Ok(document)
}

/// The text with `null` for each infinity or NaN, as C and Python print them, and the first of those.
fn without_non_finite(text: &str) -> (String, Option<&str>) {
    let (mut mended, mut first) = (String::with_capacity(text.len()), None);
    let (mut is_quoted, mut is_escaped) = (false, false);
    let ends_token = |letter: char| {
        is_quoted ^= letter == '"' && !is_escaped;
        is_escaped = letter == '\\' && !is_escaped;
        !is_quoted && ",:[]{}".contains(letter)
    };
    for piece in text.split_inclusive(ends_token) {
        let token = piece.trim_end_matches([',', ']', '}']);
        // Microsoft's C library prints `-nan(ind)`.
        if token.trim().trim_end_matches("(ind)").parse::<f64>().is_ok_and(|number| !number.is_finite()) {
            first.get_or_insert(token.trim());
            mended.extend(["null", &piece[token.len()..]]);
        } else {
            mended.push_str(piece);
        }
    }
    (mended, first)
}

fn check_version(asset: &Asset) -> Result<()> {
    let version = asset.version.as_str().map_or_else(|| asset.version.to_string(), str::to_owned);
    ensure!(!version.starts_with(['0', '1']), VERSION_ONE);
    let needed = asset.min_version.as_deref().filter(|least| *least > "2.0");
    if let Some(needed) = needed.or((!asset.version.is_null() && !version.starts_with('2')).then_some(&version)) {
        bail!("it needs glTF {needed}, and only glTF 2.0 is read; export it as glTF 2.0");
    }
    Ok(())
}

/// The format lets an index be written as `1.0`, and exporters write `null` for what they leave out.
fn tidy(value: &mut Value) {
    match value {
        Value::Number(number) => {
            if let Some(whole) = number.as_f64().filter(|float| (*float as u32 as f64) == *float) {
                *value = (whole as u32).into();
            }
        }
        Value::Array(items) => items.iter_mut().for_each(tidy),
        Value::Object(members) => {
            members.retain(|_, member| !member.is_null());
            members.values_mut().for_each(tidy);
        }
        _ => {}
    }
}
