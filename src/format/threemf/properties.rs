//! Colours, textures and their layers, from the core specification and its materials extension.

use std::collections::HashMap;

use anyhow::{Result, ensure};
use glam::{Vec2, Vec3, Vec4};

use super::xml::Tag;
use crate::format::colors::{from_srgb_bytes, to_factor};
use crate::format::look::flip;
use crate::world::Wrap;

const MAX_LAYERS: usize = 8;
const MAX_PROPERTIES: usize = 12_000_000;

/// The resources of one document that triangles can name.
#[derive(Default)]
pub(super) struct Properties {
    groups: HashMap<u32, Group>,
    pub textures: HashMap<u32, Texture>,
    finishes: HashMap<u32, Vec<MetallicRoughness>>,
    /// The id of the resource whose children are being read.
    open: u32,
    count: usize,
}

pub(super) struct Texture {
    pub path: String,
    pub wrap: [Wrap; 2],
    /// Whether it ends at its edges along u, and along v.
    pub is_bounded: [bool; 2],
    pub nearest: bool,
}

/// Metalness and roughness, in hundredths.
pub(super) type MetallicRoughness = [u8; 2];

enum Group {
    Colors {
        swatches: Vec<Swatch>,
        finishes: Option<u32>,
        is_material: bool,
    },
    Uvs {
        texture: u32,
        uvs: Vec<Vec2>,
    },
    Mixtures {
        parts: Vec<Vec4>,
        colors: Vec<Vec4>,
    },
    /// Each layer's group and whether it multiplies, then each choice of an index in every layer.
    Layers {
        layers: Vec<(u32, bool)>,
        choices: Vec<Vec<u32>>,
    },
}

struct Swatch {
    name: Option<Box<str>>,
    color: Vec4,
    finishes: Option<u32>,
}

/// One coat on a triangle.
#[derive(Clone, Copy)]
pub(super) struct Layer {
    pub colors: [Vec4; 3],
    pub texture: Option<(u32, [Vec2; 3])>,
    pub finish: Option<MetallicRoughness>,
    /// What stands for its texture past edges that are not tiled. `None` is the object's own colour.
    pub border: Option<Vec4>,
}

/// `#RRGGBB` or `#RRGGBBAA`, in linear light.
pub(super) fn parse_color(text: &str) -> Option<Vec4> {
    let digits = text.trim().strip_prefix('#')?;
    let value = u32::from_str_radix(digits, 16).ok()?;
    let bytes = match digits.len() {
        6 => (value << 8 | 255).to_be_bytes(),
        8 => value.to_be_bytes(),
        _ => return None,
    };
    Some(to_factor(from_srgb_bytes(bytes)))
}

impl Properties {
    /// Takes in any tag outside the objects.
    pub fn read(&mut self, tag: &Tag) -> Result<()> {
        self.count += 1;
        ensure!(self.count <= MAX_PROPERTIES, "its properties are past the limit of {MAX_PROPERTIES}; simplify it");
        match tag.get("id") {
            Some(id) => self.read_resource(id, tag),
            None => self.read_child(tag),
        }
        Ok(())
    }

    fn read_resource(&mut self, id: u32, tag: &Tag) {
        self.open = id;
        let group = match tag.name() {
            name @ ("basematerials" | "colorgroup") => {
                let finishes = tag.get("displaypropertiesid");
                Group::Colors { swatches: Vec::new(), finishes, is_material: name == "basematerials" }
            }
            "texture2dgroup" => Group::Uvs { texture: tag.get("texid").unwrap_or(0), uvs: Vec::new() },
            "compositematerials" => {
                let color = |index| Some(self.layer(tag.get("matid")?, [index; 3])?.colors[0]);
                Group::Mixtures {
                    parts: tag.list("matindices").into_iter().map_while(color).collect(),
                    colors: Vec::new(),
                }
            }
            "multiproperties" => {
                let methods = tag.list::<String>("blendmethods");
                let multiplies = [false].into_iter().chain(methods.iter().map(|method| method == "multiply"));
                let layers = tag.list("pids").into_iter().zip(multiplies.chain(std::iter::repeat(false)));
                Group::Layers { layers: layers.take(MAX_LAYERS).collect(), choices: Vec::new() }
            }
            "texture2d" => {
                let styles = ["tilestyleu", "tilestylev"].map(|name| tag.text(name));
                let is_bounded = styles.each_ref().map(|style| style.as_deref() == Some("none"));
                let wrap = styles.each_ref().map(|style| match style.as_deref() {
                    Some("mirror") => Wrap::Mirror,
                    Some("clamp" | "none") => Wrap::Clamp,
                    _ => Wrap::Repeat,
                });
                let nearest = tag.text("filter").is_some_and(|filter| filter == "nearest");
                self.textures
                    .insert(id, Texture { path: tag.text("path").unwrap_or_default(), wrap, is_bounded, nearest });
                return;
            }
            _ => return,
        };
        self.groups.insert(id, group);
    }

    fn read_child(&mut self, tag: &Tag) {
        match (tag.name(), self.groups.get_mut(&self.open)) {
            ("base" | "color", Some(Group::Colors { swatches, finishes, is_material })) => {
                let text = tag.text(if *is_material { "displaycolor" } else { "color" });
                let color = text.as_deref().and_then(parse_color).unwrap_or(Vec3::splat(0.5).extend(1.0));
                let name = is_material.then(|| tag.text("name").unwrap_or_default().into());
                swatches.push(Swatch { name, color, finishes: tag.get("displaypropertiesid").or(*finishes) });
            }
            ("tex2coord", Some(Group::Uvs { uvs, .. })) => {
                uvs.push(flip(Vec2::from_array(["u", "v"].map(|name| tag.get(name).unwrap_or(0.0)))));
            }
            ("composite", Some(Group::Mixtures { parts, colors })) => {
                let mut shares = tag.list::<f32>("values");
                if shares.iter().take(parts.len()).all(|share| *share == 0.0) {
                    shares = vec![1.0; parts.len().min(MAX_LAYERS)];
                }
                let sum: Vec4 = parts.iter().zip(shares).map(|(color, share)| color.with_w(1.0) * share).sum();
                colors.push(if sum.w > 0.0 && sum.is_finite() { sum / sum.w } else { Vec4::ONE });
            }
            ("multi", Some(Group::Layers { choices, .. })) => choices.push(tag.list("pindices")),
            (name @ ("pbmetallic" | "pbspecular"), _) => {
                let hundredths = |name, default: f32| (tag.get(name).unwrap_or(default).clamp(0.0, 1.0) * 100.0) as u8;
                let roughness = if name == "pbspecular" {
                    100 - hundredths("glossiness", 0.0)
                } else {
                    hundredths("roughness", 1.0)
                };
                let finish = [hundredths("metallicness", 0.0), roughness];
                self.finishes.entry(self.open).or_default().push(finish);
            }
            _ => {}
        }
    }

    fn is_material(&self, group: u32) -> bool {
        matches!(self.groups.get(&group), Some(Group::Colors { is_material: true, .. } | Group::Mixtures { .. }))
    }

    /// The name of a base material.
    pub fn name(&self, group: u32, index: u32) -> Option<&str> {
        let Group::Colors { swatches, .. } = self.groups.get(&group)? else { return None };
        swatches.get(index as usize)?.name.as_deref()
    }

    /// Puts a triangle's coats in `coats`, lowest first, merging those that one draw can show.
    /// `None` if the group or an index does not exist.
    pub fn resolve(&self, group: u32, indices: [u32; 3], coats: &mut Vec<Layer>) -> Option<()> {
        coats.clear();
        let Group::Layers { layers, choices } = self.groups.get(&group)? else {
            coats.push(self.lowest_layer(group, indices)?);
            return Some(());
        };
        let [a, b, c] = indices.map(|index| choices.get(index as usize));
        let corners = [a?, b?, c?];
        for (level, &(group, multiplies)) in layers.iter().enumerate() {
            let indices = corners.map(|choice| choice.get(level).copied().unwrap_or(0));
            let Some(under) = coats.last_mut() else {
                coats.push(self.lowest_layer(group, indices)?);
                continue;
            };
            let over = self.layer(group, indices)?;
            // Colour is laid on a base material, never multiplied with it.
            if level == 1 && multiplies && self.is_material(layers[0].0) {
                *under = Layer { colors: over.colors.map(|color| color.with_w(1.0)), finish: under.finish, ..over };
                continue;
            }
            let texture_count = under.texture.iter().chain(&over.texture).count();
            if texture_count > usize::from(multiplies) {
                coats.push(Layer { border: Some(Vec4::ZERO), ..over });
                continue;
            }
            if over.texture.is_some() {
                (under.texture, under.border) = (over.texture, Some(Vec4::ONE));
            }
            for (under, over) in under.colors.iter_mut().zip(over.colors) {
                *under = if multiplies { *under * over.with_w(1.0) } else { under.lerp(over.with_w(1.0), over.w) };
            }
        }
        coats.first().map(drop)
    }

    /// Only a base material is ever seen through; a colour's alpha is for mixing it with the layer below.
    fn lowest_layer(&self, group: u32, indices: [u32; 3]) -> Option<Layer> {
        let mut layer = self.layer(group, indices)?;
        if self.name(group, indices[0]).is_none() {
            layer.colors = layer.colors.map(|color| color.with_w(1.0));
        }
        Some(layer)
    }

    fn layer(&self, group: u32, indices: [u32; 3]) -> Option<Layer> {
        fn pick<T>(values: &[T], [a, b, c]: [u32; 3]) -> Option<[&T; 3]> {
            Some([values.get(a as usize)?, values.get(b as usize)?, values.get(c as usize)?])
        }
        let white = Layer { colors: [Vec4::ONE; 3], texture: None, finish: None, border: None };
        Some(match self.groups.get(&group)? {
            Group::Colors { swatches, .. } => {
                let swatches = pick(swatches, indices)?;
                let finishes = swatches[0].finishes.and_then(|id| self.finishes.get(&id));
                let finish = finishes.and_then(|all| all.get(indices[0] as usize).or(all.first())).copied();
                Layer { colors: swatches.map(|swatch| swatch.color), finish, ..white }
            }
            Group::Uvs { texture, uvs } => {
                Layer { texture: Some((*texture, pick(uvs, indices)?.map(|uv| *uv))), ..white }
            }
            Group::Mixtures { colors, .. } => Layer { colors: pick(colors, indices)?.map(|color| *color), ..white },
            Group::Layers { .. } => return None,
        })
    }
}
