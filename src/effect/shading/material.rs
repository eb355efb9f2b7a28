//! Turns a material into the macros and uniforms of `shaders/shading/material.glsl`.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use glam::{Mat3, Vec2, Vec3, Vec4};

use crate::glsl::Defines;
use crate::plan::{Binding, Builder, Filter, Format, Image, Sampler, Texture, Uniform, Value};
use crate::world::{AlphaMode, Map, Material, Slot};

/// Of GL 3.3's 16 texture units, the rest hold the environment and the pictures behind a surface.
pub const MOST_MAPS: usize = 12;
pub const MOST_UV_SETS: usize = 4;

/// A material with its maps decoded. A map with no texture is left out.
#[derive(Clone, Debug)]
pub struct Finish {
    pub material: Material,
    pub textures: BTreeMap<Slot, Arc<Texture>>,
}

/// What only some materials have, and so only some shaders pay for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Feature {
    Specular,
    Emissive,
    Clearcoat,
    Sheen,
    Iridescence,
    Anisotropy,
}

pub(super) type Features = BTreeSet<Feature>;

impl Feature {
    /// The format of the attachment that stores it.
    pub fn format(self) -> Format {
        match self {
            Self::Specular | Self::Sheen | Self::Anisotropy => Format::Rgba8,
            Self::Clearcoat | Self::Iridescence => Format::Rgba16,
            Self::Emissive => Format::Rgba16f,
        }
    }
}

/// Defines each feature as the number of its attachment.
pub(super) fn feature_defines(features: &Features) -> Defines {
    let define = |defines: Defines, (feature, number)| defines.value(&macro_name(feature), number);
    features.iter().zip(1..).fold(Defines::default(), define)
}

/// `BaseColor` as `BASE_COLOR`.
fn macro_name(variant: impl std::fmt::Debug) -> String {
    let letters = |(index, letter): (usize, char)| {
        (index > 0 && letter.is_uppercase()).then_some('_').into_iter().chain([letter.to_ascii_uppercase()])
    };
    format!("{variant:?}").char_indices().flat_map(letters).collect()
}

/// Whether a map can change the look of its material.
pub fn is_used(slot: Slot, material: &Material) -> bool {
    match slot {
        Slot::BaseColor | Slot::Opacity => true,
        _ if material.unlit => false,
        Slot::MetallicRoughness | Slot::Roughness | Slot::Metallic => material.specular_glossiness.is_none(),
        Slot::Emissive => material.emissive != Vec3::ZERO,
        Slot::Clearcoat | Slot::ClearcoatRoughness | Slot::ClearcoatNormal => material.clearcoat > 0.0,
        Slot::SheenColor | Slot::SheenRoughness => material.sheen_color != Vec3::ZERO,
        Slot::Transmission | Slot::Thickness => material.transmission > 0.0,
        Slot::Iridescence | Slot::IridescenceThickness => material.iridescence > 0.0,
        Slot::Anisotropy => material.anisotropy > 0.0,
        Slot::Normal
        | Slot::Bump
        | Slot::Occlusion
        | Slot::Specular
        | Slot::SpecularColor
        | Slot::SpecularGlossiness => true,
    }
}

/// A finish as a draw takes it.
pub(super) struct Inputs {
    pub defines: Defines,
    pub uniforms: Vec<Uniform>,
    pub uv_sets: usize,
}

impl Finish {
    pub(super) fn features(&self) -> Features {
        let material = &self.material;
        let has_map = |slot| self.textures.contains_key(&slot);
        let has_specular_map = [Slot::Specular, Slot::SpecularColor, Slot::SpecularGlossiness].into_iter().any(has_map);
        let features = [
            (Feature::Specular, has_specular_map || !self.specular().abs_diff_eq(Vec3::splat(0.04).extend(1.0), 1e-4)),
            (Feature::Emissive, material.unlit || is_used(Slot::Emissive, material)),
            (Feature::Clearcoat, is_used(Slot::Clearcoat, material)),
            (Feature::Sheen, is_used(Slot::SheenColor, material)),
            (Feature::Iridescence, is_used(Slot::Iridescence, material)),
            (Feature::Anisotropy, is_used(Slot::Anisotropy, material)),
        ];
        features.into_iter().filter_map(|(feature, is_on)| is_on.then_some(feature)).collect()
    }

    pub(super) fn transmits(&self) -> bool {
        is_used(Slot::Transmission, &self.material)
    }

    /// Whether what is behind it looks bent or blurred.
    pub(super) fn refracts(&self) -> bool {
        self.transmits() && (self.material.thickness > 0.0 || self.material.roughness > 0.05)
    }

    pub(super) fn is_see_through(&self) -> bool {
        self.material.alpha_mode == AlphaMode::Blend || self.transmits()
    }

    pub(super) fn needs_tangents(&self) -> bool {
        [Slot::Normal, Slot::ClearcoatNormal].iter().any(|slot| self.textures.contains_key(slot))
            || is_used(Slot::Anisotropy, &self.material)
    }

    /// The dielectric's reflectance head-on, and its strength.
    fn specular(&self) -> Vec4 {
        let Material { ior, specular, specular_color, specular_glossiness, .. } = self.material;
        let f0 = ((ior - 1.0) / (ior + 1.0)).powi(2);
        // An index of 1 is no boundary at all, so it has no grazing reflection either.
        let own = (specular_color * f0).extend(specular * (f0 * 200.0).min(1.0));
        specular_glossiness.map_or(own, |given| given.with_w(1.0))
    }

    /// `scale` is the length here of one of the file's units.
    pub(super) fn inputs(&self, builder: &mut Builder, features: &Features, scale: f64) -> Inputs {
        let mut defines = feature_defines(features);
        let mut lookups: Vec<(&Map, &Arc<Texture>)> = Vec::new();
        for (slot, texture) in &self.textures {
            let map = &self.material.maps[slot];
            let known = lookups.iter().position(|known| known.0 == map && Arc::ptr_eq(known.1, texture));
            let number = known.unwrap_or(lookups.len());
            lookups.extend(known.is_none().then_some((map, texture)));
            let slots =
                if *slot == Slot::MetallicRoughness { &[Slot::Metallic, Slot::Roughness][..] } else { &[*slot] };
            for name in slots.iter().filter(|&name| name == slot || !self.textures.contains_key(name)) {
                defines = defines.value(&format!("{}_MAP", macro_name(name)), number);
            }
        }
        let sets: Vec<_> = lookups.iter().map(|(map, _)| map.uv_set.to_string()).collect();
        let reads: String = (0..lookups.len()).map(|number| format!("READ({number}) ")).collect();
        defines = defines.value("MAPS", lookups.len()).value("MAP_SETS", sets.join(", ")).value("READ_MAPS", reads);

        let mut uniforms = self.factors(scale);
        let transforms = lookups.iter().flat_map(|(map, _)| Value::from(Mat3::from(map.transform)).0);
        uniforms.push(Uniform::new("u_map_transforms", Value(transforms.collect())));
        for (number, &(map, texture)) in lookups.iter().enumerate() {
            let magnify = if map.nearest { Filter::Nearest } else { Filter::Linear };
            // Supersampling hides the step between mip levels, so one is read rather than two.
            let sampler = Sampler { magnify, minify: Filter::Linear, mipmaps: Some(Filter::Nearest), wrap: map.wrap };
            let binding = Binding::new(Image::Texture(builder.add_texture(texture.clone())), sampler);
            uniforms.push(Uniform::new(format!("u_maps[{number}]"), binding));
        }
        Inputs { defines, uniforms, uv_sets: lookups.iter().map(|(map, _)| map.uv_set + 1).max().unwrap_or(0) }
    }

    fn factors(&self, scale: f64) -> Vec<Uniform> {
        let (m, share) = (&self.material, |factor: f32| factor.clamp(0.0, 1.0));
        let (metallic, roughness) =
            m.specular_glossiness.map_or((m.metallic, m.roughness), |given| (0.0, 1.0 - given.w));
        let (cutoff, least_alpha) = match m.alpha_mode {
            AlphaMode::Opaque => (-1.0, 1.0),
            AlphaMode::Mask { cutoff } => (cutoff, 1.0),
            AlphaMode::Blend => (0.0, 0.0),
        };
        let mut uniforms = vec![
            Uniform::new("u_base_color", m.base_color.map(share)),
            Uniform::new("u_metallic", share(metallic)),
            Uniform::new("u_roughness", share(roughness)),
            Uniform::new("u_normal_scale", m.normal_scale),
            Uniform::new("u_occlusion_strength", share(m.occlusion_strength)),
            Uniform::new("u_cutoff", cutoff),
            Uniform::new("u_least_alpha", least_alpha),
            Uniform::new("u_specular", self.specular().max(Vec4::ZERO)),
            Uniform::new("u_emissive", if m.unlit { Vec4::ZERO } else { m.emissive.max(Vec3::ZERO).extend(1.0) }),
        ];
        // A uniform that is not given is zero, which switches its layer off.
        let [thinnest, thickest] = m.iridescence_thickness.map(|nanometres| nanometres / 1000.0);
        let layers = [
            (
                Slot::Clearcoat,
                "u_coat",
                Value::from(Vec3::new(share(m.clearcoat), share(m.clearcoat_roughness), m.clearcoat_normal_scale)),
            ),
            (Slot::SheenColor, "u_sheen", m.sheen_color.extend(m.sheen_roughness).map(share).into()),
            (
                Slot::Iridescence,
                "u_film",
                Vec4::new(share(m.iridescence), m.iridescence_ior.max(1.0), thinnest, thickest).into(),
            ),
            (
                Slot::Anisotropy,
                "u_anisotropy",
                Vec2::from_angle(m.anisotropy_rotation).extend(share(m.anisotropy)).into(),
            ),
            (Slot::Transmission, "u_transmission", share(m.transmission).into()),
            (Slot::Transmission, "u_ior", m.ior.max(1.0).into()),
            (Slot::Transmission, "u_thickness", m.thickness.max(0.0).into()),
            (Slot::Transmission, "u_absorption", self.absorption(scale).into()),
        ];
        let used = layers.into_iter().filter(|(slot, ..)| is_used(*slot, m));
        uniforms.extend(used.map(|(_, name, value)| Uniform::new(name, value)));
        uniforms
    }

    /// Beer's law, for each unit of length.
    fn absorption(&self, scale: f64) -> Vec3 {
        let distance = ((f64::from(self.material.attenuation_distance) * scale) as f32).max(1e-12);
        self.material.attenuation_color.map(|share| -share.clamp(1e-6, 1.0).ln() / distance)
    }
}
