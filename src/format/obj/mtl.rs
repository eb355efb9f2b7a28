//! MTL material libraries, with the PBR extension that Blender writes.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use anyhow::{Context, Result};
use glam::{Affine2, Vec2, Vec3, Vec4};

use crate::color::srgb_to_linear;
use crate::files::folder_of;
use crate::format::ModelSource;
use crate::format::look::{append, attach_map, flip_transform, roughness_of_exponent, set_specular_level};
use crate::format::text::{Text, unmarked};
use crate::format::textures::TextureFiles;
use crate::guess::Guess;
use crate::world::{Map, Material, Model, Slot, Wrap};

/// What Blender writes as `Pc` for a whole coat.
const BLENDER_COAT: f32 = 4.0;
/// MTL has no word for it. This is Blender's default.
const SHEEN_ROUGHNESS: f32 = 0.5;
/// How exporters say that faces have no material.
const NO_MATERIAL: [&str; 5] = ["", "none", "(null)", "default", "initialShadingGroup"];

/// The materials of all of a model's libraries. Only those that are used read their textures.
#[derive(Default)]
pub(super) struct Library {
    entries: Vec<Entry>,
    by_name: HashMap<Vec<u8>, usize>,
    made: HashMap<usize, usize>,
    textures: TextureFiles,
    is_incomplete: bool,
    /// Whether the model has an `mtllib` line.
    is_named: bool,
}

/// One `newmtl`, as written.
#[derive(Default)]
struct Entry {
    name: String,
    /// Of its library, from the model's.
    folder: Vec<u8>,
    /// Blender writes colours in linear light; other tools write them as the screen shows them.
    is_blender: bool,
    /// By keyword, in lower case.
    values: Vec<(Vec<u8>, Vec3)>,
    maps: BTreeMap<Slot, (Vec<u8>, Map)>,
    ambient_map: Option<(Vec<u8>, Map)>,
}

impl Library {
    /// Reads what the `mtllib` lines name. A renamed model's library often has the model's new name.
    pub fn read(lines: &[Vec<u8>], is_needed: bool, source: &ModelSource) -> Result<Self> {
        let (mut library, mut seen, mut missing) =
            (Self { is_named: !lines.is_empty(), ..Self::default() }, HashSet::new(), Vec::new());
        for line in lines.iter().filter(|line| !line.is_empty() && seen.insert(line.as_slice())) {
            // One name with spaces, or several names.
            let words = || line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
            let several = words().all(|name| name.to_ascii_lowercase().ends_with(b".mtl"));
            for name in if several { words().collect() } else { vec![unquoted(line)] } {
                match source.locate_library(name)? {
                    Some(path) => library.read_file(&path, source)?,
                    None => missing.push(String::from_utf8_lossy(name)),
                }
            }
        }
        let own = source.path.with_extension("mtl");
        let own = own.file_name().unwrap_or_default();
        if is_needed
            && library.entries.is_empty()
            && let Some(path) = source.locate_library(own.as_encoded_bytes())?
        {
            let named = missing.first().map_or("the model names no library with its materials".into(), |name| {
                format!("the material library {name} is missing")
            });
            if source.guesser().makes(Guess::Library, format!("{named}, so {} is used", own.display())) {
                missing.clear();
                library.read_file(&path, source)?;
            }
        }
        for name in missing {
            library.is_incomplete = true;
            source.assets.warn(format!("the material library {name} is missing, so its materials are not used"));
        }
        Ok(library)
    }

    fn read_file(&mut self, path: &Path, source: &ModelSource) -> Result<()> {
        let folder = folder_of(path).strip_prefix(folder_of(source.path)).unwrap_or(Path::new(""));
        match source.assets.open(path) {
            Ok(file) => {
                let text = Text::new(unmarked(file), 0);
                self.parse(text, folder.join("").as_os_str().as_encoded_bytes())
                    .with_context(|| format!("in {}", path.display()))?;
            }
            Err(error) => {
                self.is_incomplete = true;
                source.assets.warn(format!("{error:#}; its materials are not used"));
            }
        }
        Ok(())
    }

    fn parse(&mut self, mut text: Text, folder: &[u8]) -> Result<()> {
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
        // Beside a diffuse colour, an ambient map may as well hold occlusion, metalness or reflections.
        for entry in self.entries.iter_mut().filter(|entry| entry.value("kd").is_none()) {
            if let Some(map) = entry.ambient_map.take() {
                entry.maps.entry(Slot::BaseColor).or_insert(map);
            }
        }
        Ok(())
    }

    /// The number in `model` of the material that `usemtl` named.
    pub fn material(&mut self, name: Option<&[u8]>, source: &ModelSource, model: &mut Model) -> Result<Option<usize>> {
        // Scanners write one textured material and never select it.
        let only = || {
            let [entry] = &self.entries[..] else { return None };
            let report = format!("some faces name no material, so they have the library's only one, {}", entry.name);
            (!entry.maps.is_empty() && source.guesser().makes(Guess::Library, report)).then_some(0)
        };
        let Some(index) = name.map_or_else(only, |name| self.by_name.get(name).copied()) else {
            let is_none = |name: &[u8]| NO_MATERIAL.iter().any(|none| name.eq_ignore_ascii_case(none.as_bytes()));
            if let Some(name) = name.filter(|name| !self.is_incomplete && !is_none(name)).map(String::from_utf8_lossy) {
                source.assets.warn(if self.is_named || !self.entries.is_empty() {
                    format!("the material {name} is in no material library, so a neutral one is used")
                } else {
                    "the model has no `mtllib` line, so its materials are not used".into()
                });
            }
            return Ok(None);
        };
        if !self.made.contains_key(&index) {
            let material = self.entries[index].material(&mut self.textures, source, model)?;
            self.made.insert(index, append(&mut model.materials, material));
        }
        Ok(Some(self.made[&index]))
    }
}

impl Entry {
    fn statement(&mut self, keyword: Vec<u8>, text: &mut Text) {
        let slot = match keyword.as_slice() {
            b"map_kd" => Slot::BaseColor,
            b"map_ka" => {
                let (file, map, _) = map_statement(text.rest());
                self.ambient_map = (!file.is_empty()).then_some((file, map));
                return;
            }
            b"map_d" => Slot::Opacity,
            b"map_ke" => Slot::Emissive,
            b"map_pr" => Slot::Roughness,
            b"map_pm" => Slot::Metallic,
            b"map_ns" if self.is_blender => Slot::Roughness,
            b"map_refl" | b"refl" if self.is_blender => Slot::Metallic,
            b"map_bump" if self.is_blender => Slot::Normal,
            b"norm" | b"map_kn" => Slot::Normal,
            b"bump" | b"map_bump" => Slot::Bump,
            _ => {
                if let Some(first) = text.try_number().filter(|number| number.is_finite()) {
                    let [green, blue] = [(); 2].map(|()| text.try_number().unwrap_or(first) as f32);
                    self.values.push((keyword, Vec3::new(first as f32, green, blue).max(Vec3::ZERO)));
                }
                return;
            }
        };
        let (file, map, strength) = map_statement(text.rest());
        if file.is_empty() {
            return;
        }
        if matches!(slot, Slot::Normal | Slot::Bump) {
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
        let opacity = self.number("d").or(self.number("tr").map(|clear| 1.0 - clear)).unwrap_or(1.0);
        // Blender leaves its colour behind when a texture replaces it.
        let has_map = self.maps.contains_key(&Slot::BaseColor);
        let color = self.color("kd").filter(|_| !(has_map && self.is_blender));
        let color = color.unwrap_or(if has_map { Vec3::ONE } else { Material::NEUTRAL });
        let mut material = Material {
            name: self.name.clone(),
            emissive: self.color("ke").unwrap_or_default(),
            clearcoat: self.number("pc").unwrap_or(0.0).min(1.0),
            clearcoat_roughness: self.number("pcr").unwrap_or(0.0).min(1.0),
            sheen_color: Vec3::splat(self.number("ps").unwrap_or(0.0).min(1.0)),
            sheen_roughness: SHEEN_ROUGHNESS,
            anisotropy: self.number("aniso").unwrap_or(0.0).min(1.0),
            anisotropy_rotation: self.number("anisor").unwrap_or(0.0) * std::f32::consts::TAU,
            normal_scale: self.number("-bm").unwrap_or(1.0),
            ..Material::plastic(color.extend(opacity).clamp(Vec4::ZERO, Vec4::ONE))
        };
        let (model, exponent) = (self.number("illum").unwrap_or(2.0), self.number("ns"));
        if self.is_blender {
            // It writes metalness as the ambient colour, under the illumination models that reflect.
            material.metallic = self.number("ka").filter(|_| model == 3.0 || model == 6.0).unwrap_or(0.0);
            material.roughness = exponent.map_or(0.5, |exponent| (1.0 - (exponent / 1000.0).sqrt()).max(0.0));
            set_specular_level(&mut material, self.number("ks").unwrap_or(0.5));
            // Other tools write a white filter on opaque materials.
            material.transmission = self.number("tf").unwrap_or(0.0).min(1.0);
            if material.transmission > 0.0 {
                material.ior = self.number("ni").unwrap_or(material.ior);
            }
            material.clearcoat = (self.number("pc").unwrap_or(0.0) / BLENDER_COAT).min(1.0);
        } else {
            let is_matt = self.value("ks") == Some(Vec3::ZERO) || model < 2.0;
            material.roughness = if is_matt { 0.8 } else { exponent.map_or(0.5, roughness_of_exponent) };
        }
        material.roughness = self.number("pr").unwrap_or(material.roughness).min(1.0);
        material.metallic = self.number("pm").unwrap_or(material.metallic).min(1.0);
        material
    }

    fn material(&self, textures: &mut TextureFiles, source: &ModelSource, model: &mut Model) -> Result<Material> {
        let mut material = self.factors();
        for (&slot, (file, map)) in &self.maps {
            let image = textures.image(&[&[&self.folder[..], file].concat(), file], source, &mut model.images)?;
            attach_map(&mut material, slot, Map { image, ..map.clone() }, &model.images);
        }
        // An absent or black `Ke` would switch its map off.
        if material.maps.contains_key(&Slot::Emissive) && material.emissive == Vec3::ZERO {
            material.emissive = Vec3::ONE;
        }
        Ok(material)
    }
}

fn unquoted(name: &[u8]) -> &[u8] {
    name.strip_prefix(b"\"").and_then(|name| name.strip_suffix(b"\"")).unwrap_or(name)
}

/// The file, placement and bump strength in a map's arguments. The name comes last and may hold spaces.
fn map_statement(mut rest: &[u8]) -> (Vec<u8>, Map, f32) {
    fn split(text: &[u8]) -> (&[u8], &[u8]) {
        let (word, rest) = text.split_at(text.iter().position(u8::is_ascii_whitespace).unwrap_or(text.len()));
        (word, rest.trim_ascii_start())
    }
    let (mut offset, mut scale, mut wrap, mut strength) = (Vec2::ZERO, Vec2::ONE, Wrap::Repeat, 1.0);
    loop {
        let (option, after) = split(rest);
        match option {
            b"-clamp" | b"-blendu" | b"-blendv" | b"-cc" | b"-imfchan" | b"-type" | b"-colorspace" => {
                if option == b"-clamp" && split(after).0 == b"on" {
                    wrap = Wrap::Clamp;
                }
                rest = split(after).1;
            }
            b"-o" | b"-s" | b"-t" | b"-mm" | b"-bm" | b"-boost" | b"-texres" => {
                let mut numbers = Vec::new();
                rest = after;
                while let Some(number) = fast_float2::parse(split(rest).0).ok().filter(|it: &f32| it.is_finite()) {
                    numbers.push(number);
                    rest = split(rest).1;
                }
                let number = |index: usize, default| numbers.get(index).copied().unwrap_or(default);
                match option {
                    b"-o" => offset = Vec2::new(number(0, 0.0), number(1, 0.0)),
                    b"-s" => scale = Vec2::new(number(0, 1.0), number(1, 1.0)),
                    b"-bm" => strength = number(0, 1.0),
                    _ => {}
                }
            }
            _ => break,
        }
    }
    let transform = flip_transform(Affine2::from_scale_angle_translation(scale, 0.0, offset));
    let file = unquoted(&rest[..memchr::memmem::find(rest, b" -bm ").unwrap_or(rest.len())]);
    (file.to_owned(), Map { transform, wrap: [wrap; 2], ..Map::of(0) }, strength)
}
