//! Picks the properties that we draw out of an element's records.

use anyhow::Result;

use super::header::{Element, Kind};
use super::values::Values;
use crate::format::colors::Colors;

/// What a property is to us. Lists are `Corners` and `CornerUvs`.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Field {
    X,
    Y,
    Z,
    NormalX,
    NormalY,
    NormalZ,
    U,
    V,
    Red,
    Green,
    Blue,
    Alpha,
    SplatRed,
    SplatGreen,
    SplatBlue,
    SplatOpacity,
    From,
    To,
    Texture,
    Corners,
    CornerUvs,
    Unused,
}

impl Field {
    fn named(name: &str, is_list: bool) -> Self {
        match name.strip_prefix("diffuse_").unwrap_or(name) {
            "vertex_indices" | "vertex_index" if is_list => Self::Corners,
            "texcoord" if is_list => Self::CornerUvs,
            _ if is_list => Self::Unused,
            "x" => Self::X,
            "y" => Self::Y,
            "z" => Self::Z,
            "nx" | "normal_x" => Self::NormalX,
            "ny" | "normal_y" => Self::NormalY,
            "nz" | "normal_z" => Self::NormalZ,
            "u" | "s" | "texture_u" | "texture_s" => Self::U,
            "v" | "t" | "texture_v" | "texture_t" => Self::V,
            "red" | "r" => Self::Red,
            "green" | "g" => Self::Green,
            "blue" | "b" => Self::Blue,
            "alpha" => Self::Alpha,
            "f_dc_0" => Self::SplatRed,
            "f_dc_1" => Self::SplatGreen,
            "f_dc_2" => Self::SplatBlue,
            "opacity" => Self::SplatOpacity,
            "vertex1" => Self::From,
            "vertex2" => Self::To,
            "texnumber" => Self::Texture,
            _ => Self::Unused,
        }
    }
}

/// The latest record of one element.
pub(super) struct Record {
    /// Each property's field, type, and type of length if it is a list.
    layout: Vec<(Field, Kind, Option<Kind>)>,
    scalars: [f64; Field::Unused as usize + 1],
    /// What brings the colour channels to a scale of 1 or 255.
    color_scale: f64,
    pub corners: Vec<u32>,
    pub corner_uvs: Vec<f32>,
}

impl Record {
    pub fn of(element: &Element) -> Self {
        let layout = element
            .properties
            .iter()
            .map(|property| (Field::named(&property.name, property.length.is_some()), property.kind, property.length));
        let mut record = Self {
            layout: layout.collect(),
            scalars: Default::default(),
            color_scale: 1.0,
            corners: Vec::new(),
            corner_uvs: Vec::new(),
        };
        record.scalars[Field::Alpha as usize] = f64::INFINITY;
        if record.kind(Field::Red) == Some(Kind::U16) {
            record.color_scale = 255.0 / 65535.0;
        }
        record
    }

    fn kind(&self, field: Field) -> Option<Kind> {
        self.layout.iter().find(|(known, ..)| *known == field).map(|(_, kind, _)| *kind)
    }

    pub fn has(&self, fields: &[Field]) -> bool {
        fields.iter().all(|&field| self.kind(field).is_some())
    }

    /// Whether the records are laid out as [`Values::triangles`] needs.
    pub fn is_bare_face(&self) -> bool {
        matches!(self.layout[..], [(Field::Corners, Kind::I32 | Kind::U32, Some(Kind::U8 | Kind::I8))])
    }

    /// Somewhere to keep this element's colours, if it has any.
    pub fn colors(&self) -> Option<Colors> {
        let colors = if self.kind(Field::Red) == Some(Kind::U8) { Colors::of_bytes() } else { Colors::default() };
        self.has(&[Field::Red, Field::Green, Field::Blue]).then_some(colors)
    }

    #[inline]
    pub fn color(&self) -> [f64; 4] {
        self.get([Field::Red, Field::Green, Field::Blue, Field::Alpha]).map(|channel| channel * self.color_scale)
    }

    #[inline]
    pub fn get<const N: usize>(&self, fields: [Field; N]) -> [f64; N] {
        fields.map(|field| self.scalars[field as usize])
    }

    #[inline]
    pub fn read(&mut self, values: &mut impl Values) -> Result<()> {
        values.start_record()?;
        for (place, &(field, kind, length)) in self.layout.iter().enumerate() {
            let Some(length) = length else {
                self.scalars[field as usize] = values.value(kind)?;
                continue;
            };
            match field {
                Field::Corners => self.corners.clear(),
                Field::CornerUvs => self.corner_uvs.clear(),
                _ => {}
            }
            let length = if place == 0 { values.value(length)? } else { values.later_length(length)? };
            for _ in 0..length as usize {
                let value = values.value(kind)?;
                match field {
                    Field::Corners => self.corners.push(index(value)),
                    Field::CornerUvs => self.corner_uvs.push(value as f32),
                    _ => {}
                }
            }
        }
        Ok(())
    }
}

/// A negative index keeps its bits, so it is out of range and can be named; one too large stays out of range.
#[inline]
pub(super) fn index(value: f64) -> u32 {
    (value as i64).clamp(i32::MIN.into(), u32::MAX.into()) as u32
}
