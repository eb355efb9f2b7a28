//! A scene's storage buffers.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use super::track::{Form, Numbers};
use crate::diagnostic::Place;
use crate::plan::{Buffer, Scalar};

const MAX_BYTES: usize = 1 << 30;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BufferSpec {
    /// In bytes. By default it is that of `data`.
    size: Option<u32>,
    /// The 32-bit numbers that it starts with, with any padding that the shader's layout needs. Zeros follow.
    data: Option<Numbers>,
    /// What kind of number `data` holds.
    #[serde(default, rename = "type")]
    number: NumberName,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum NumberName {
    #[default]
    Float,
    Int,
    Uint,
}

impl BufferSpec {
    pub fn lower(&self, at: Place) -> Result<Buffer> {
        let scalar = match self.number {
            NumberName::Float => Scalar::Float,
            NumberName::Int => Scalar::Int,
            NumberName::Uint => Scalar::Uint,
        };
        let numbers = self.data.as_ref().map_or(&[][..], |data| data.as_form(Form::Written));
        at.key("data")
            .require(numbers.iter().all(|&it| scalar.holds(it)), "this type holds only whole numbers in its range")?;
        let data: Vec<_> = numbers.iter().flat_map(|&number| scalar.bits(number).to_ne_bytes()).collect();
        let size = self.size.map_or(data.len(), |size| size as usize);
        let range = format!("give a buffer `data`, or a `size` of up to {MAX_BYTES} bytes");
        at.key("size").require((1..=MAX_BYTES).contains(&size), range)?;
        at.key("size").require(size >= data.len(), format!("its data takes {} bytes; leave `size` out", data.len()))?;
        Ok(Buffer { data, size })
    }
}
