//! MTL material libraries, with the PBR extension that Blender writes.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::{Context, Result};
use glam::{Affine2, Vec2, Vec3, Vec4};

use crate::color::srgb_to_linear;
use crate::format::ModelSource;
use crate::format::look::{append, attach_map, flip_transform, is_default_name, roughness_of_exponent};
use crate::format::text::{Text, unmarked};
use crate::format::textures::TextureFiles;
use crate::world::{Map, Material, Model, Slot, Wrap};

/// The materials of all of a model's libraries. Only those that are used read their textures.
#[derive(Default)]
pub(super) struct Library {
    entries: Vec<Entry>,
    by_name: HashMap<Vec<u8>, usize>,
    made: HashMap<usize, Option<usize>>,
    textures: TextureFiles,
    is_incomplete: bool,
}

/// One `newmtl`, as written.
#[derive(Default)]
struct Entry {
    name: String,
    /// Of its library, from the model's.
    folder: String,
    /// Blender writes colours in linear light; other tools write them as the screen shows them.
    is_blender: bool,
    /// By keyword, in lower case.
    values: Vec<(Vec<u8>, Vec3)>,
    maps: BTreeMap<Slot, (String, Map)>,
}

impl Library {
    /// Reads what the `mtllib` lines name. A renamed model's library often has the model's new name.
    pub fn read(lines: &[String], is_needed: bool, source: &ModelSource) -> Result<Self> {
        let (mut library, mut seen) = (Self::default(), HashSet::new());
        for line in lines.iter().filter(|line| !line.is_empty() && seen.insert(line.as_str())) {
            // One name with spaces, or several names.
            let several = line.split_whitespace().all(|name| name.to_lowercase().ends_with(".mtl"));
            for name in if several { line.split_whitespace().collect() } else { vec![line.trim_matches('"')] } {
                if !library.read_file(name, source)? {
                    library.is_incomplete = true;
                    source
                        .assets
                        .warn(format!("the material library {name} is missing, so its materials are not used"));
                }
            }
        }
        if is_needed && library.entries.is_empty() {
            let name = source.path.with_extension("mtl");
            library.read_file(&name.file_name().unwrap_or_default().to_string_lossy(), source)?;
        }
        Ok(library)
    }

    fn read_file(&mut self, name: &str, source: &ModelSource) -> Result<bool> {
        let Some(path) = source.locate(name)? else { return Ok(false) };
        let folder = name.rfind(['/', '\\']).map_or("", |slash| &name[..=slash]);
        match source.assets.open(&path) {
            Ok(file) => self.parse(Text::new(unmarked(file), 0), folder).with_context(|| format!("in {name}"))?,
            Err(error) => {
                self.is_incomplete = true;
                source.assets.warn(format!("{error:#}; its materials are not used"));
            }
        }
        Ok(true)
    }

    fn parse(&mut self, mut text: Text, folder: &str) -> Result<()> {
        let mut is_blender = false;
        while text.next_line()? {
            let keyword = text.word().to_ascii_lowercase();
            if text.line() == 1 && keyword.is_empty() {
                is_blender = text.rest().starts_with(b"# Blender");
            } else if keyword == b"newmtl" {
                let name = text.rest();
                self.by_name.entry(name.to_vec()).or_insert(self.entries.len());
                let name = String::from_utf8_lossy(name).into_owned();
                self.entries.push(Entry { name, folder: folder.to_owned(), is_blender, ..Entry::default() });
            } else if let Some(entry) = self.entries.last_mut() {
                entry.statement(keyword, &mut text);
            }
        }
        Ok(())
    }

    /// The number in `model` of the material that `usemtl` named.
    pub fn material(&mut self, name: Option<&[u8]>, source: &ModelSource, model: &mut Model) -> Result<Option<usize>> {
        // Scanners write one textured material and never select it.
        let only = (name.is_none() && self.entries.len() == 1 && !self.entries[0].maps.is_empty()).then_some(0);
        let Some(index) = name.and_then(|name| self.by_name.get(name).copied()).or(only) else {
            let name = String::from_utf8_lossy(name.unwrap_or_default());
            if !self.is_incomplete && !is_default_name(&name) {
                source.assets.warn(format!("the material {name} is in no material library, so a neutral one is used"));
            }
            return Ok(None);
        };
        if !self.made.contains_key(&index) {
            let material = self.entries[index].material(&mut self.textures, source, model)?;
            self.made.insert(index, material.map(|material| append(&mut model.materials, material)));
        }
        Ok(self.made[&index])
    }
}

impl Entry {
    fn statement(&mut self, keyword: Vec<u8>, text: &mut Text) {
        let slot = match keyword.as_slice() {
            b"map_kd" => Slot::BaseColor,
            b"map_d" => Slot::Opacity,
            b"map_ke" => Slot::Emissive,
            b"map_pr" => Slot::Roughness,
            b"map_pm" => Slot::Metallic,
            b"norm" | b"map_kn" | b"bump" | b"map_bump" => Slot::Normal,
            _ => {
                if let Some(first) = text.try_number().filter(|number| number.is_finite()) {
                    let [green, blue] = [(); 2].map(|()| text.try_number().unwrap_or(first) as f32);
                    self.values.push((keyword, Vec3::new(first as f32, green, blue).max(Vec3::ZERO)));
                }
                return;
            }
        };
        let (file, map, strength) = map_statement(&String::from_utf8_lossy(text.rest()));
        // `bump` means heights, but exporters put normal maps there too, and only the name tells.
        let names_normals = ["norm", "nrm", "_ddn", "_n."].iter().any(|sign| file.to_lowercase().contains(sign));
        if file.is_empty() || keyword.ends_with(b"bump") && !self.is_blender && !names_normals {
            return;
        }
        if slot == Slot::Normal {
            self.values.push((b"-bm".to_vec(), Vec3::splat(strength)));
        }
        self.maps.insert(slot, (file, map));
    }

    fn value(&self, keyword: &str) -> Option<Vec3> {
        self.values.iter().rev().find(|(known, _)| known == keyword.as_bytes()).map(|(_, value)| *value)
    }

    fn number(&self, keyword: &str) -> Option<f32> {
        self.value(keyword).map(|value| value.x)
    }

    fn color(&self, keyword: &str) -> Option<Vec3> {
        self.value(keyword).map(|color| if self.is_blender { color } else { color.min(Vec3::ONE).map(srgb_to_linear) })
    }

    /// The material without its maps.
    fn factors(&self) -> Material {
        // Exporters disagree on which way these two run, and nobody means a part to be invisible.
        let opacity = self.number("d").or(self.number("tr").map(|clear| 1.0 - clear)).filter(|opacity| *opacity > 0.0);
        let color = self.color("kd").unwrap_or(Vec3::splat(0.6)).extend(opacity.unwrap_or(1.0)).min(Vec4::ONE);
        let from_exponent = |exponent: f32| match self.is_blender {
            true => (1.0 - (exponent / 1000.0).sqrt()).max(0.1),
            false => roughness_of_exponent(exponent),
        };
        let is_matt = self.value("ks") == Some(Vec3::ZERO) || self.number("illum").is_some_and(|model| model < 2.0);
        let roughness = if is_matt { Some(0.8) } else { self.number("ns").map(from_exponent) };
        Material {
            name: self.name.clone(),
            roughness: self.number("pr").or(roughness).unwrap_or(0.5).min(1.0),
            metallic: self.number("pm").unwrap_or(0.0).min(1.0),
            emissive: self.color("ke").unwrap_or_default(),
            clearcoat: self.number("pc").unwrap_or(0.0).min(1.0),
            clearcoat_roughness: self.number("pcr").unwrap_or(0.0).min(1.0),
            normal_scale: self.number("-bm").unwrap_or(1.0).min(2.0),
            ..Material::plastic(color)
        }
    }

    /// `None` if its whole look was a texture that is missing.
    fn material(
        &self,
        textures: &mut TextureFiles,
        source: &ModelSource,
        model: &mut Model,
    ) -> Result<Option<Material>> {
        let mut material = self.factors();
        for (&slot, (file, map)) in &self.maps {
            let image = textures.image(&[&format!("{}{file}", self.folder), file], source, model)?;
            if !attach_map(&mut material, slot, image.map(|image| Map { image, ..map.clone() })) {
                return Ok(None);
            }
        }
        Ok(Some(material))
    }
}

/// The file, placement and bump strength in a map's arguments. The name comes last and may hold spaces.
fn map_statement(mut rest: &str) -> (String, Map, f32) {
    fn split(text: &str) -> (&str, &str) {
        text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
    }
    let (mut offset, mut scale, mut wrap, mut strength) = (Vec2::ZERO, Vec2::ONE, Wrap::Repeat, 1.0);
    loop {
        let (option, after) = split(rest);
        match option {
            "-clamp" | "-blendu" | "-blendv" | "-cc" | "-imfchan" | "-type" | "-colorspace" => {
                if (option, split(after).0) == ("-clamp", "on") {
                    wrap = Wrap::Clamp;
                }
                rest = split(after).1;
            }
            "-o" | "-s" | "-t" | "-mm" | "-bm" | "-boost" | "-texres" => {
                let mut numbers = Vec::new();
                rest = after;
                while let Some(number) = split(rest).0.parse::<f32>().ok().filter(|number| number.is_finite()) {
                    numbers.push(number);
                    rest = split(rest).1;
                }
                let number = |index: usize, default| numbers.get(index).copied().unwrap_or(default);
                match option {
                    "-o" => offset = Vec2::new(number(0, 0.0), number(1, 0.0)),
                    "-s" => scale = Vec2::new(number(0, 1.0), number(1, 1.0)),
                    "-bm" => strength = number(0, 1.0),
                    _ => {}
                }
            }
            _ => break,
        }
    }
    let transform = flip_transform(Affine2::from_scale_angle_translation(scale, 0.0, offset));
    let file = rest.split(" -bm ").next().unwrap_or(rest).trim_matches('"');
    (file.to_owned(), Map { transform, wrap: [wrap; 2], ..Map::of(0) }, strength)
}
