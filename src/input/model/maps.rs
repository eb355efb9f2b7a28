//! Decodes a model's maps at the size that a picture needs, and keeps them for the next one.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use glam::{DVec2, Vec3};
use rayon::prelude::*;

use super::density;
use crate::assets::Assets;
use crate::color::{is_linear, linear_to_srgb, recoded};
use crate::effect::shading::{MAX_MAPS, MAX_UV_SETS, ResolvedMaterial, is_used};
use crate::format::picture::{self, Content};
use crate::frame::Size;
use crate::guess::{self, Guesser, Texels};
use crate::memory;
use crate::plan::{Format, Texture};
use crate::sync::Mutex;
use crate::world::{AlphaMode, EncodedImage, Filter, Material, Model, Slot};

/// The fewest texels that a map keeps for each pixel that it covers.
const TEXELS_PER_PIXEL: f64 = 1.2;
/// Maps are not shrunk below this, nor kept above the other.
const MIN_SIDE: u32 = 64;
const MAX_SIDE: u32 = 8192;
/// The texels that all maps may have together, for each pixel of the picture. A close-up sees few of them.
const BUDGET_PER_PIXEL: f64 = 80.0;
/// The smallest budget holds five maps of 2048×2048, and the largest two of 8192×8192.
const MIN_BUDGET: u64 = 20 << 20;
const MAX_BUDGET: u64 = 128 << 20;
/// Making a map of this size leaves enough freed memory behind to matter.
const LARGE_MAP: Size = Size::square(2048);

/// How a picture's channels are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Reading {
    Color,
    Data,
    Opacity,
}

impl Reading {
    fn of(slot: Slot) -> Self {
        match slot {
            Slot::BaseColor
            | Slot::Emissive
            | Slot::SpecularColor
            | Slot::SheenColor
            | Slot::SpecularGlossiness
            | Slot::DiffuseTransmissionColor => Self::Color,
            Slot::Opacity => Self::Opacity,
            _ => Self::Data,
        }
    }
}

type Key = (usize, Reading);
/// How many times a picture was halved, and its texture unless it could not be read.
type Decoded = (u32, Option<Arc<Texture>>);

/// What a picture asks of a model's maps.
pub struct Demand<'a> {
    /// The instants whose poses count.
    pub times: &'a [f64],
    pub pixels_per_unit: f64,
    /// How many pixels the picture has.
    pub pixels: f64,
    /// Leaves out the maps that only change the colour.
    pub shape_only: bool,
    /// Leaves out all but those that may cut holes.
    pub holes_only: bool,
    /// In place of the file's own filters.
    pub filter: Option<Filter>,
}

#[derive(Default)]
pub struct Maps {
    decoded: Mutex<BTreeMap<Key, Decoded>>,
    /// Whether a map that was decoded finer than is needed is decoded again.
    exact: bool,
}

impl super::Loaded {
    /// Makes each plan's picture independent of the plans before it.
    pub(in crate::input) fn with_exact_maps(mut self) -> Self {
        self.maps.exact = true;
        self
    }
}

impl Maps {
    /// Each of the model's materials, with maps that are fine enough. A map that cannot be read costs a warning.
    pub fn resolved_materials(
        &self,
        model: &Model,
        demand: Demand,
        guesser: Guesser,
        assets: &Assets,
    ) -> Result<Vec<ResolvedMaterial>> {
        let Demand { times, pixels_per_unit, pixels, shape_only, holes_only, filter } = demand;
        let mut spans = density::spans(model, times);
        spans.retain(|&(material, slot), _| {
            let material = &model.materials[material];
            !model.images[material.maps[&slot].image].is_missing()
                && is_drawn(slot, material, assets)
                && (may_cut_holes(slot, material, model)
                    || !holes_only && (!shape_only || matches!(slot, Slot::Normal | Slot::Bump)))
        });
        let key = |&(material, slot): &(usize, Slot)| (model.materials[material].maps[&slot].image, Reading::of(slot));
        let mut needs = BTreeMap::<Key, DVec2>::new();
        for (map @ (material, slot), span) in &spans {
            let (need, own) = (needs.entry(key(map)).or_default(), &model.materials[*material].maps[slot]);
            // Shrinking would mix the texels that a nearest filter keeps apart.
            let is_whole = filter.map_or(own.nearest || own.minifies_nearest, |filter| filter == Filter::Nearest);
            *need = need.max(if is_whole { DVec2::INFINITY } else { *span * pixels_per_unit * TEXELS_PER_PIXEL });
        }
        let mut decoded = self.decoded.lock();
        let mut jobs = sized(model, &needs, ((pixels * BUDGET_PER_PIXEL) as u64).clamp(MIN_BUDGET, MAX_BUDGET));
        let will_do = |known: u32, wanted: u32| known == wanted || known < wanted && !self.exact;
        jobs.retain(|(key, halvings, _)| decoded.get(key).is_none_or(|(known, _)| !will_do(*known, *halvings)));
        let results: Vec<_> =
            jobs.par_iter().map(|&((image, reading), _, size)| decode(&model.images[image], reading, size)).collect();
        for ((key, halvings, _), result) in jobs.into_iter().zip(results) {
            let name = &model.images[key.0].name;
            let texture = match result {
                Ok(texture) => Some(Arc::new(texture)),
                // The picture must not depend on how much memory happens to be free.
                Err(error) if picture::is_out_of_memory(&error) => {
                    return Err(error.context(format!("cannot read the texture {name}")));
                }
                Err(error) => {
                    assets.warn(format!("cannot read the texture {name}: {error:#}; its material is drawn without it"));
                    None
                }
            };
            decoded.insert(key, (halvings, texture));
        }

        let texture_of = |map: (usize, Slot)| decoded.get(&key(spans.get_key_value(&map)?.0))?.1.as_ref();
        let texels_of = |material, slot| {
            texture_of((material, slot)).map(|it| Texels { size: it.size, rgba: it.levels[0].as_chunks().0 })
        };
        let mut materials = model.materials.clone();
        for material in &mut materials {
            for (slot, map) in material.maps.clone() {
                let is_unreadable = matches!(decoded.get(&(map.image, Reading::of(slot))), Some((_, None)));
                if is_unreadable || model.images[map.image].is_missing() {
                    do_without(slot, material);
                }
            }
        }
        guess::interpret_maps(model, &mut materials, texels_of, guesser);

        let bare = |material: Material| ResolvedMaterial { material, textures: BTreeMap::new() };
        let mut resolved: Vec<_> = materials.into_iter().map(bare).collect();
        for &map @ (material, read_as) in spans.keys() {
            let (target, slot) = (&mut resolved[material], if read_as == Slot::Bump { Slot::Normal } else { read_as });
            if target.material.maps.get(&slot) != Some(&model.materials[material].maps[&read_as]) {
                continue;
            }
            let slots: Vec<_> = target.textures.keys().copied().chain([slot]).collect();
            let is_alike = |a, b| Reading::of(a) == Reading::of(b) && target.material.reads_alike(a, b);
            let is_new = |&at: &usize| !slots[..at].iter().any(|&known| is_alike(known, slots[at]));
            if (0..slots.len()).filter(is_new).count() > MAX_MAPS {
                assets.warn(format!(
                    "the material {:?} has over {MAX_MAPS} maps; the last are left out",
                    target.material.name
                ));
            } else if let Some(texture) = texture_of(map) {
                target.textures.insert(slot, texture.clone());
            }
        }
        if let Some(filter) = filter {
            for map in resolved.iter_mut().flat_map(|target| target.material.maps.values_mut()) {
                [map.nearest, map.minifies_nearest] = [filter == Filter::Nearest; 2];
            }
        }
        Ok(resolved)
    }
}

/// Takes out a map that is missing or unreadable. Its factor was only there to let it through, and on its own would
/// make the whole surface white, chrome or glowing.
fn do_without(slot: Slot, material: &mut Material) {
    material.maps.remove(&slot);
    if slot == Slot::BaseColor && material.base_color.truncate() == Vec3::ONE {
        material.base_color = Material::NEUTRAL.extend(material.base_color.w);
    }
    if slot == Slot::Emissive {
        material.emissive = Vec3::ZERO;
    }
    if matches!(slot, Slot::Metallic | Slot::MetallicRoughness) {
        material.metallic = 0.0;
    }
    if matches!(slot, Slot::Roughness | Slot::MetallicRoughness) && material.roughness == 1.0 {
        material.roughness = Material::plastic(material.base_color).roughness;
    }
}

fn is_drawn(slot: Slot, material: &Material, assets: &Assets) -> bool {
    let has_set = material.maps[&slot].uv_set < MAX_UV_SETS;
    if !has_set {
        assets.warn(format!(
            "the material {:?} reads a UV set past the first {MAX_UV_SETS}; that map is left out",
            material.name
        ));
    }
    has_set && is_used(slot, material)
}

pub(super) fn may_cut_holes(slot: Slot, material: &Material, model: &Model) -> bool {
    let may_have_holes = material.alpha_mode != AlphaMode::Opaque || model.unstated.mixing;
    matches!(slot, Slot::BaseColor | Slot::Opacity) && may_have_holes
}

/// How many times to halve each picture, and the size that leaves. The largest come first, to keep all cores busy.
fn sized(model: &Model, needs: &BTreeMap<Key, DVec2>, budget: u64) -> Vec<(Key, u32, Size)> {
    let halved = |size: Size, times: u32| Size::new(size.width.div_ceil(1 << times), size.height.div_ceil(1 << times));
    let job = |(&key, need): (&Key, &DVec2)| {
        // A picture with no size fails again when it is decoded, and is reported then.
        let own = picture::size_of_map(&model.images[key.0]).unwrap_or(Size::square(1));
        let is_enough = |size: Size| {
            f64::from(size.width) >= need.x && f64::from(size.height) >= need.y && size.longest_side() >= MIN_SIDE
        };
        let halves = |&times: &u32| is_enough(halved(own, times + 1)) || halved(own, times).longest_side() > MAX_SIDE;
        (key, (0..16).take_while(halves).count() as u32, own)
    };
    let mut jobs: Vec<_> = needs.iter().map(job).collect();
    jobs.sort_by_key(|&((image, _), ..)| std::cmp::Reverse(model.images[image].bytes.len()));
    // Only the largest are halved to meet the budget, so that a small palette beside them stays exact.
    let capped = |cap: u64| {
        jobs.iter().map(move |&(key, times, own)| {
            let times = (times..16).find(|&times| halved(own, times).pixels() <= cap).unwrap_or(16);
            (key, times, halved(own, times))
        })
    };
    let fits = |&cap: &u64| capped(cap).map(|(.., size)| size.pixels()).sum::<u64>() <= budget;
    capped((0..=MAX_BUDGET.ilog2()).rev().map(|bits| 1 << bits).find(fits).unwrap_or(1)).collect()
}

fn decode(image: &EncodedImage, reading: Reading, bounds: Size) -> Result<Texture> {
    let is_color = reading == Reading::Color;
    let content = if is_color { Content::ColorMap } else { Content::Data };
    let picture = picture::decode_map(image, content, bounds)?;
    let (size, has_alpha) = (Size::of(&picture), picture.color().has_alpha());
    let picture =
        if is_color && is_linear(&picture) { recoded(picture.into_rgba32f(), linear_to_srgb) } else { picture };
    let mut texels = picture.into_rgba8();
    if reading == Reading::Opacity && !has_alpha {
        texels.pixels_mut().for_each(|texel| texel[3] = texel[1]);
    }
    let levels = picture::mip_chain(texels, content);
    if size.pixels() >= LARGE_MAP.pixels() {
        memory::trim();
    }
    let format = if is_color { Format::Srgb8 } else { Format::Rgba8 };
    Ok(Texture { label: image.name.clone(), size, format, dimension: Default::default(), levels })
}
