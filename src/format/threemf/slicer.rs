//! What PrusaSlicer, Bambu Studio and Orca keep beside the model: which volumes print, where, and in which filament.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use anyhow::Result;

use super::filaments::{self, Filaments};
use super::package::Package;
use super::plates::{Footprint, Plate};
use super::xml::{Tag, Xml};
use crate::assets::Assets;

#[derive(Default)]
pub(super) struct Project {
    /// By the id of an object in the root document.
    pub objects: HashMap<u32, Settings>,
    pub filaments: Filaments,
    /// Bambu Studio and Orca list their plates.
    pub plates: Vec<Plate>,
    /// PrusaSlicer has only the shape of its first bed, and the others follow from it.
    pub bed: Option<Footprint>,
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
        let json = |text: &str| serde_json::from_str(text).unwrap_or_default();
        if let Some(settings) = package.text("Metadata/project_settings.config")? {
            project.filaments = filaments::of_bambu(&json(&settings));
        } else if let Some(settings) = package.text("Metadata/Slic3r_PE.config")? {
            let value = |key: &str| {
                let value = |line| str::strip_prefix(line, "; ")?.strip_prefix(key)?.strip_prefix(" =");
                settings.lines().find_map(value).unwrap_or_default()
            };
            let mixes = package.text("Metadata/Prusa_Slicer_full_spectrum.json")?.unwrap_or_default();
            project.filaments = filaments::of_prusa(value("extruder_colour"), value("filament_colour"), &json(&mixes));
            project.bed = Footprint::of_bed(value("bed_shape"));
        }
        Ok(project)
    }

    fn read_objects(&mut self, xml: &mut Xml, assets: &Assets) -> Result<()> {
        let mut open = None;
        while let Some(tag) = xml.next()? {
            if tag.depth == 1 {
                open = tag.get("id").filter(|_| tag.name() == "object");
            }
            let Some(settings) = open.map(|id| self.objects.entry(id).or_default()) else {
                self.read_plate(&tag);
                continue;
            };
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

    fn read_plate(&mut self, tag: &Tag) {
        match (tag.name(), tag.text("key").as_deref(), self.plates.last_mut()) {
            ("plate", ..) => self.plates.push(Plate::default()),
            (_, Some("plater_name"), Some(plate)) => plate.name = tag.text("value").unwrap_or_default(),
            (_, Some("object_id"), Some(plate)) => plate.items.extend(tag.get("value").map(|object| (object, 0))),
            (_, Some("instance_id"), Some(Plate { items, .. })) => {
                items.last_mut().into_iter().for_each(|item| item.1 = tag.get("value").unwrap_or(0));
            }
            _ => {}
        }
    }
}
