//! One model part of a package, as it is written.

use std::collections::BTreeMap;
use std::rc::Rc;

use anyhow::{Context, Result, ensure};
use glam::{DAffine3, DMat4, DVec3};

use super::beams::Lattice;
use super::paint::Paint;
use super::properties::Properties;
use super::xml::{Tag, Xml};
use crate::assets::Assets;
use crate::format::budget::Budget;
use crate::format::faces::ABSENT;
use crate::format::geometry::Positions;

#[derive(Default)]
pub(super) struct Document {
    pub millimetres: f64,
    pub objects: BTreeMap<u32, Object>,
    pub properties: Properties,
    pub build: Vec<Placement>,
}

#[derive(Default)]
pub(super) struct Object {
    pub body: Body,
    pub components: Rc<Vec<Placement>>,
    /// Of the type that is not for printing.
    pub is_other: bool,
    sliced: Option<Resolution>,
}

/// What an object with a slice stack says of its mesh.
#[derive(PartialEq)]
enum Resolution {
    Full,
    Low,
    Unstated,
}

/// A build item or a component.
pub(super) struct Placement {
    /// The part that holds the object, if it is another.
    pub path: Option<String>,
    pub object: u32,
    pub transform: DMat4,
}

/// An object's own geometry.
#[derive(Default)]
pub(super) struct Body {
    pub positions: Positions,
    pub indices: Vec<u32>,
    /// The property group and the index in it, for triangles that name none.
    pub property: Option<(u32, u32)>,
    /// Each triangle's group and its corners' indices in it, up to the last triangle that has any.
    pub properties: Vec<[u32; 4]>,
    /// The triangles that were painted in a slicer, in order.
    pub paint: Vec<Paint>,
    pub lattice: Lattice,
}

impl Document {
    pub fn read(xml: &mut Xml, assets: &Assets) -> Result<Self> {
        let mut document = Self { millimetres: 1.0, ..Self::default() };
        // The object that is open, with its id and its depth.
        let mut open: Option<(u32, usize, Object)> = None;
        let mut budget = Budget::default();
        while let Some(tag) = xml.next()? {
            if matches!(tag.name(), "object" | "component" | "booleanshape" | "item") {
                budget.visit()?;
            }
            if let Some((id, _, object)) = open.take_if(|(_, depth, _)| tag.depth <= *depth) {
                document.objects.insert(id, object);
            }
            match (tag.name(), &mut open) {
                ("vertex", Some((.., Object { body, .. }))) => {
                    body.positions.push(DVec3::new(
                        coordinate(&tag, "x")?,
                        coordinate(&tag, "y")?,
                        coordinate(&tag, "z")?,
                    ));
                    let parse = |text: &[u8]| fast_float2::parse_partial(text).ok();
                    xml.take_plain([b"<vertex x=\"", b"\" y=\"", b"\" z=\""], parse, |at| {
                        body.positions.push(at.into())
                    })?;
                }
                ("triangle", Some((.., Object { body, .. }))) => {
                    body.triangle(&tag)?;
                    let parts: [&[u8]; 3] = [b"<triangle v1=\"", b"\" v2=\"", b"\" v3=\""];
                    xml.take_plain(parts, leading_index, |corners| body.indices.extend(corners))?;
                }
                (_, Some((.., object))) => object.child(&tag, assets)?,
                ("object", None) => open = Some((tag.required("id")?, tag.depth, Object::new(&tag))),
                ("model", None) => document.millimetres = millimetres(tag.text("unit").as_deref()),
                ("item", None) => document.build.push(Placement::read(&tag)?),
                (_, None) => document.properties.read(&tag)?,
            }
        }
        document.objects.extend(open.map(|(id, _, object)| (id, object)));
        Ok(document)
    }
}

fn millimetres(unit: Option<&str>) -> f64 {
    match unit {
        Some("micron") => 0.001,
        Some("centimeter") => 10.0,
        Some("inch") => 25.4,
        Some("foot") => 304.8,
        Some("meter") => 1000.0,
        _ => 1.0,
    }
}

/// Some exporters write their locale's decimal comma.
fn number(text: &str) -> Option<f64> {
    text.trim().replace(',', ".").parse().ok()
}

fn coordinate(tag: &Tag, axis: &str) -> Result<f64> {
    tag.get(axis).or_else(|| number(&tag.text(axis)?)).with_context(|| tag.bad(axis))
}

/// The number that the text opens with, and its length.
#[inline]
fn leading_index(text: &[u8]) -> Option<(u32, usize)> {
    let digits = text.iter().take(9).take_while(|byte| byte.is_ascii_digit());
    let (value, length) =
        digits.fold((0, 0), |(value, length), digit| (value * 10 + u32::from(digit - b'0'), length + 1));
    (length > 0).then_some((value, length))
}

impl Object {
    fn new(tag: &Tag) -> Self {
        let property = tag.get("pid").map(|group| (group, tag.get("pindex").unwrap_or(0)));
        let is_other = tag.text("type").is_some_and(|kind| kind == "other");
        let sliced = tag.text("slicestackid").map(|_| match tag.text("meshresolution").as_deref() {
            Some("lowres") => Resolution::Low,
            Some(_) => Resolution::Full,
            None => Resolution::Unstated,
        });
        Self { body: Body { property, ..Body::default() }, is_other, sliced, ..Self::default() }
    }

    /// Whether its shape is in its slices, and not in its mesh. Some writers give a bare box without saying so.
    pub fn is_stand_in(&self) -> bool {
        self.sliced == Some(Resolution::Low)
            || self.sliced == Some(Resolution::Unstated) && self.body.positions.len() == 8
    }

    fn child(&mut self, tag: &Tag, assets: &Assets) -> Result<()> {
        let unapplied = match tag.name() {
            "booleanshape" => "boolean operations",
            "displacementmesh" => "displacement maps",
            "levelset" => "implicit shapes",
            "beamlattice" if tag.text("clippingmode").is_some_and(|mode| mode != "none") => "lattice clipping meshes",
            _ => "",
        };
        if !unapplied.is_empty() {
            assets.warn(format!("its {unapplied} are not applied"));
        }
        match (tag.name(), Rc::get_mut(&mut self.components)) {
            ("component" | "booleanshape", Some(components)) => components.push(Placement::read(tag)?),
            _ => self.body.lattice.read(tag)?,
        }
        Ok(())
    }
}

impl Placement {
    fn read(tag: &Tag) -> Result<Self> {
        let mut transform = DAffine3::IDENTITY;
        if let Some(text) = tag.text("transform").filter(|text| !text.trim().is_empty()) {
            let numbers: Vec<_> = text.split_whitespace().filter_map(number).filter(|it| it.is_finite()).collect();
            ensure!(numbers.len() == 12, tag.bad("transform"));
            transform = DAffine3::from_cols_slice(&numbers);
        }
        Ok(Self { path: tag.text("path"), object: tag.required("objectid")?, transform: transform.into() })
    }
}

impl Body {
    fn triangle(&mut self, tag: &Tag) -> Result<()> {
        const NAMES: [&str; 7] = ["v1", "v2", "v3", "pid", "p1", "p2", "p3"];
        let (triangle, mut values) = (self.indices.len() / 3, [ABSENT; 7]);
        for (name, attribute) in tag.attributes() {
            if let Some(place) = NAMES.iter().position(|known| *known == name) {
                values[place] = attribute.value.trim().parse().unwrap_or(ABSENT);
            } else if matches!(name, "paint_color" | "mmu_segmentation") && !attribute.value.is_empty() {
                self.paint.push(Paint { triangle, code: attribute.value.into(), is_prusa: name != "paint_color" });
            }
        }
        let [v1, v2, v3, group, p1, p2, p3] = values;
        for (name, index) in NAMES.iter().zip([v1, v2, v3]) {
            ensure!(index != ABSENT, tag.bad(name));
        }
        self.indices.extend([v1, v2, v3]);
        let group = if group == ABSENT { self.property.map_or(ABSENT, |(group, _)| group) } else { group };
        if group != ABSENT && p1 != ABSENT {
            self.properties.resize(triangle, [ABSENT; 4]);
            self.properties.push(if p2 == ABSENT || p3 == ABSENT { [group, p1, p1, p1] } else { [group, p1, p2, p3] });
        }
        Ok(())
    }
}
