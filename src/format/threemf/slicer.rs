//! What PrusaSlicer, Bambu Studio and Orca keep beside the model: which volumes print, and in which filament.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use anyhow::{Result, ensure};
use glam::{Vec3, Vec4};

use super::package::Package;
use super::properties::parse_color;
use super::xml::Xml;
use crate::assets::{Assets, decode_text};

#[derive(Default)]
pub(super) struct Project {
    /// By the id of an object in the root document.
    pub objects: HashMap<u32, Settings>,
    /// From filament 1.
    pub filaments: Vec<Option<Vec4>>,
}

#[derive(Default)]
pub(super) struct Settings {
    pub filament: Option<u32>,
    /// PrusaSlicer's volumes, which are stretches of the object's triangles.
    pub stretches: Vec<Stretch>,
    /// Bambu Studio's and Orca's, which are the object's components, by the ids of their objects.
    pub components: Vec<(u32, Volume)>,
}

pub(super) type Stretch = (RangeInclusive<usize>, Volume);

#[derive(Clone, Copy, Default)]
pub(super) struct Volume {
    /// A modifier, a negative volume, or one that adds or blocks supports.
    pub is_hidden: bool,
    pub filament: Option<u32>,
}

impl Project {
    pub fn read(package: &mut Package, assets: &Assets) -> Result<Self> {
        let mut project = Self::default();
        for name in ["Metadata/Slic3r_PE_model.config", "Metadata/model_settings.config"] {
            if let Some(entry) = package.find(name) {
                package.xml(entry, |xml| project.read_objects(xml, assets))?;
            }
        }
        if let Some(entry) = package.find("Metadata/project_settings.config") {
            #[derive(Default, serde::Deserialize)]
            struct Bambu {
                filament_colour: Vec<String>,
            }
            let settings: Bambu = serde_json::from_slice(&package.bytes(entry)?).unwrap_or_default();
            project.filaments = settings.filament_colour.iter().map(|color| parse_color(color)).collect();
        } else if let Some(entry) = package.find("Metadata/Slic3r_PE.config") {
            project.filaments = prusa_filaments(&decode_text(&package.bytes(entry)?));
        }
        Ok(project)
    }

    fn read_objects(&mut self, xml: &mut Xml, assets: &Assets) -> Result<()> {
        let mut open = None;
        while let Some(tag) = xml.next()? {
            if tag.depth == 1 {
                open = tag.get("id").filter(|_| tag.name() == "object");
            }
            let Some(settings) = open.map(|id| self.objects.entry(id).or_default()) else { continue };
            let is_hidden = |kind: &str| {
                if kind.to_lowercase().starts_with("negative") {
                    assets.warn("its negative volumes are left out, and are not cut from the model");
                }
                !["normal_part", "ModelPart"].contains(&kind)
            };
            let volume = settings.stretches.last_mut().map(|it| &mut it.1);
            let volume = volume.or(settings.components.last_mut().map(|it| &mut it.1)).filter(|_| tag.depth == 3);
            let filament = || tag.get("value").filter(|number| *number > 0);
            match (tag.name(), tag.text("key").as_deref(), volume) {
                ("volume", ..) => {
                    settings.stretches.push((tag.required("firstid")?..=tag.required("lastid")?, Volume::default()));
                }
                ("part", ..) => {
                    let is_hidden = tag.text("subtype").is_some_and(|kind| is_hidden(&kind));
                    settings.components.push((tag.required("id")?, Volume { is_hidden, filament: None }));
                }
                (_, Some("extruder"), Some(volume)) => volume.filament = filament(),
                (_, Some("extruder"), None) => settings.filament = filament(),
                (_, Some("modifier"), Some(volume)) => volume.is_hidden |= tag.get("value") == Some(1),
                (_, Some("volume_type"), Some(volume)) => {
                    volume.is_hidden |= tag.text("value").is_some_and(|kind| is_hidden(&kind));
                }
                _ => {}
            }
        }
        Ok(())
    }
}

/// An extruder's own colour, where it has one, overrides its filament's.
fn prusa_filaments(settings: &str) -> Vec<Option<Vec4>> {
    let colors = |key: &str| -> Vec<_> {
        let list = settings.lines().find_map(|line| line.strip_prefix(key)).unwrap_or_default();
        list.split(';').map(|color| parse_color(color.trim().trim_matches('"'))).collect()
    };
    let (extruders, filaments) = (colors("; extruder_colour ="), colors("; filament_colour ="));
    let color = |index| [&extruders, &filaments].iter().find_map(|colors| colors.get(index).copied().flatten());
    (0..extruders.len().max(filaments.len())).map(color).collect()
}

/// Calls `patch` with each piece of a painted triangle and its filament, which is 0 where it is unpainted.
///
/// The code is a tree in hexadecimal, last digit first. A digit's low two bits count the sides that are halved, and
/// its high two give the corner to count from or, in a leaf, the filament. Children come last first.
pub(super) fn painted_patches(
    code: &str,
    triangle: [Vec3; 3],
    mut patch: impl FnMut([Vec3; 3], u32) -> Result<()>,
) -> Result<()> {
    /// Slicers stop halving at a tenth of a millimetre, long before this many pieces wait.
    const MOST_WAITING: usize = 256;
    let mut digits = code.chars().rev().map_while(|digit| digit.to_digit(16));
    let mut waiting = vec![triangle];
    while let Some(mut corners) = waiting.pop() {
        let digit = digits.next().unwrap_or(0);
        let (halved, mut high) = (digit & 3, digit >> 2);
        ensure!(waiting.len() < MOST_WAITING, "a triangle's paint is damaged; export the model again");
        if halved == 0 {
            let mut goes_on = high == 3;
            while goes_on && let Some(more) = digits.next() {
                (high, goes_on) = (high + more, more == 15);
            }
            patch(corners, high)?;
            continue;
        }
        corners.rotate_left(high as usize);
        let [a, b, c] = corners;
        let [ab, bc, ca] = [a.midpoint(b), b.midpoint(c), c.midpoint(a)];
        match halved {
            1 => waiting.extend([[a, b, bc], [bc, c, a]]),
            2 => waiting.extend([[a, ab, ca], [ab, b, ca], [b, c, ca]]),
            _ => waiting.extend([[a, ab, ca], [ab, b, bc], [bc, c, ca], [ab, bc, ca]]),
        }
    }
    Ok(())
}
