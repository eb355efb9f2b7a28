//! What the `uri` of a buffer or an image stands for. Nothing here reaches a network.

use anyhow::{Context, Result};
use base64::Engine;
use base64::alphabet::STANDARD;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use percent_encoding::percent_decode_str;

use crate::format::ModelSource;

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_padding_mode(DecodePaddingMode::Indifferent)
        .with_decode_allow_trailing_bits(true),
);

pub enum Resource {
    Embedded(Vec<u8>),
    File(Reference),
    Remote,
}

/// A path from the model. What percent-encoding stood for need not be UTF-8.
pub struct Reference(Vec<u8>);

impl Reference {
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }
}

pub fn resolve(source: &ModelSource, uri: &str) -> Result<Resource> {
    let (scheme, rest) = uri.split_once(':').unwrap_or(("", uri));
    if scheme.eq_ignore_ascii_case("data") {
        let (header, payload) = rest.split_once(',').context("its data URI has no comma")?;
        return Ok(Resource::Embedded(if header.ends_with("base64") {
            BASE64.decode(payload).context("its data URI is not valid base64")?
        } else {
            percent_decode_str(payload).collect()
        }));
    }
    let path = match rest.strip_prefix("//") {
        Some(path) if scheme.eq_ignore_ascii_case("file") => path,
        Some(_) => return Ok(Resource::Remote),
        None => uri,
    };
    let decoded = Vec::from_iter(percent_decode_str(path));
    let path = path.as_bytes();
    // Exporters that forget to encode leave a name such as `50%25.png` to mean just that.
    let literal = decoded != path && source.locate(&decoded).is_none() && source.locate(path).is_some();
    Ok(Resource::File(Reference(if literal { path.to_owned() } else { decoded })))
}
