//! Turns a material into the macros and uniforms of `shaders/shading/material.glsl`.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use glam::{Mat3, Vec2, Vec3, Vec4};

use crate::glsl::Defines;
use crate::plan::{Binding, Builder, Filter, Format, Image, Sampler, Texture, Uniform, Value};
use crate::world::{AlphaMode, Animated, Border, Material, Slot};

/// Of GL 3.3's 16 texture units, the rest hold the environment and the pictures behind a surface.
pub const MAX_MAPS: usize = 12;
pub const MAX_UV_SETS: usize = 4;
/// The share of light that each surface of clear glass keeps from its shadow.
pub(super) const GLASS_OPACITY: f32 = 0.2;
/// From this opacity on, a surface casts a full shadow.
pub(super) const SOLID_OPACITY: f32 = 0.9;

/// A material with its maps decoded. A map with no texture is left out.
#[derive(Clone, Debug)]
pub struct ResolvedMaterial {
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
    DiffuseTransmission,
    /// For paths that begin on glass.
    Glass,
}

pub(super) type Features = BTreeSet<Feature>;

impl Feature {
    /// The format of the attachment that stores it.
    pub fn format(self) -> Format {
        match self {
            Self::Specular | Self::Sheen | Self::Anisotropy | Self::DiffuseTransmission => Format::Rgba8,
            Self::Clearcoat | Self::Iridescence => Format::Rgba16,
            Self::Emissive | Self::Glass => Format::Rgba16f,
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
        Slot::Emissive => material.emissive != Vec3::ZERO,
        _ if material.unlit => false,
        Slot::MetallicRoughness | Slot::Roughness | Slot::Metallic => material.specular_glossiness.is_none(),
        Slot::Clearcoat | Slot::ClearcoatRoughness | Slot::ClearcoatNormal => material.clearcoat > 0.0,
        Slot::SheenColor | Slot::SheenRoughness => material.sheen_color != Vec3::ZERO,
        Slot::Transmission => material.transmission > 0.0,
        Slot::Thickness => material.transmission > 0.0 || material.diffuse_transmission > 0.0,
        Slot::DiffuseTransmission | Slot::DiffuseTransmissionColor => material.diffuse_transmission > 0.0,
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

/// A material as a draw takes it.
#[derive(Default)]
pub(super) struct Inputs {
    pub defines: Defines,
    pub uniforms: Vec<Uniform>,
    pub uv_sets: usize,
}

impl ResolvedMaterial {
    pub(super) fn features(&self) -> Features {
        let material = &self.material;
        let has_map = |slot| self.textures.contains_key(&slot);
        let has_specular_map = [Slot::Specular, Slot::SpecularColor, Slot::SpecularGlossiness].into_iter().any(has_map);
        let is_usual =
            material.animation.is_none() && specular(material).abs_diff_eq(Vec3::splat(0.04).extend(1.0), 1e-4);
        let features = [
            (Feature::Specular, has_specular_map || !is_usual),
            (Feature::Emissive, material.unlit || is_used(Slot::Emissive, material)),
            (Feature::Clearcoat, is_used(Slot::Clearcoat, material)),
            (Feature::Sheen, is_used(Slot::SheenColor, material)),
            (Feature::Iridescence, is_used(Slot::Iridescence, material)),
            (Feature::Anisotropy, is_used(Slot::Anisotropy, material)),
            (Feature::DiffuseTransmission, is_used(Slot::DiffuseTransmission, material)),
            (Feature::Glass, self.transmits()),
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

    pub(super) fn disperses(&self) -> bool {
        self.transmits() && self.material.thickness > 0.0 && self.material.dispersion > 0.0
    }

    /// As much of it as decides where it is fully clear, if it may be anywhere.
    pub fn cutout(&self) -> Option<Self> {
        let material = &self.material;
        if material.alpha_mode == AlphaMode::Opaque {
            return None;
        }
        let mut textures = self.textures.clone();
        textures.retain(|slot, texture| {
            matches!(slot, Slot::BaseColor | Slot::Opacity)
                && (material.border.is_some() || texture.levels[0].as_chunks::<4>().0.iter().any(|it| it[3] < u8::MAX))
        });
        let may_be_clear = !textures.is_empty() || material.base_color.w <= 0.0 || material.animation.is_some();
        may_be_clear.then(|| Self { material: material.clone(), textures })
    }

    /// As much of it as decides how much light it stops, unless that is all of it everywhere.
    pub(super) fn opacity(&self) -> Option<Self> {
        let (mut textures, has_alpha) = (self.textures.clone(), self.material.alpha_mode != AlphaMode::Opaque);
        textures.retain(|slot, _| {
            *slot == Slot::Transmission || has_alpha && matches!(slot, Slot::BaseColor | Slot::Opacity)
        });
        (has_alpha || self.transmits()).then(|| Self { material: self.material.clone(), textures })
    }

    /// Whether some of it may cast a full shadow.
    pub(super) fn may_be_solid(&self) -> bool {
        let Material { transmission, animation, .. } = &self.material;
        *transmission < 0.5 || animation.is_some() || self.textures.contains_key(&Slot::Transmission)
    }

    /// Whether it glows all over, as the bulb around a punctual light does. Such a light shines through it.
    pub(super) fn is_bulb(&self) -> bool {
        const MIN_GLOW: f32 = 0.5;
        self.material.emissive.max_element() >= MIN_GLOW && !self.textures.contains_key(&Slot::Emissive)
    }

    pub(super) fn is_translucent(&self) -> bool {
        self.material.alpha_mode == AlphaMode::Blend || self.transmits()
    }

    /// The factors that each instance of a draw can have of its own.
    pub fn instance_factors(&self) -> [[f32; 4]; 2] {
        let (color, metallic_roughness) = core_factors(&self.material);
        [color.into(), [metallic_roughness.x, metallic_roughness.y, 0.0, 0.0]]
    }

    /// Whether one draw can show both, given each one's [`Self::instance_factors`].
    pub fn differs_only_in_instance_factors(&self, other: &Self) -> bool {
        let Material { ref name, base_color, metallic, roughness, .. } = self.material;
        let textures = |of: &Self| of.textures.iter().map(|(slot, it)| (*slot, Arc::as_ptr(it))).collect::<Vec<_>>();
        let with_own_factors =
            Material { name: name.clone(), base_color, metallic, roughness, ..other.material.clone() };
        self.material.animation.is_none()
            && self.material == with_own_factors
            && textures(self) == textures(other)
            // These two choose a program.
            && self.refracts() == other.refracts()
            && (base_color.w <= 0.0) == (other.material.base_color.w <= 0.0)
    }

    pub(super) fn needs_tangents(&self) -> bool {
        [Slot::Normal, Slot::ClearcoatNormal].iter().any(|slot| self.textures.contains_key(slot))
            || is_used(Slot::Anisotropy, &self.material)
    }

    /// `scale` is the length here of one of the file's units.
    pub(super) fn inputs(&self, builder: &mut Builder, features: &Features, scale: f64) -> Inputs {
        let mut defines = feature_defines(features);
        let (material, mut lookups) = (&self.material, Vec::<(Slot, &Arc<Texture>)>::new());
        for (slot, texture) in &self.textures {
            let known = lookups.iter().position(|it| material.reads_alike(it.0, *slot) && Arc::ptr_eq(it.1, texture));
            let number = known.unwrap_or(lookups.len());
            lookups.extend(known.is_none().then_some((*slot, texture)));
            let slots =
                if *slot == Slot::MetallicRoughness { &[Slot::Metallic, Slot::Roughness][..] } else { &[*slot] };
            for name in slots.iter().filter(|&name| name == slot || !self.textures.contains_key(name)) {
                defines = defines.value(&format!("{}_MAP", macro_name(name)), number);
            }
        }
        let sets: Vec<_> = lookups.iter().map(|(slot, _)| material.maps[slot].uv_set.to_string()).collect();
        let reads: String = (0..lookups.len()).map(|number| format!("READ({number}) ")).collect();
        defines = defines.value("MAPS", lookups.len()).value("MAP_SETS", sets.join(", ")).value("READ_MAPS", reads);

        let (peak, slots) = (material.clone(), lookups.iter().map(|(slot, _)| *slot).collect::<Vec<_>>());
        let values_at = move |time| {
            let now = peak.animation.as_ref().map(|animation| animation.0.at(time));
            let mut values = factors(&peak, now.as_deref().unwrap_or(&peak), scale);
            let transforms = slots.iter().flat_map(|&slot| Value::from(Mat3::from(peak.map_transform(slot, time))).0);
            values.push(("u_map_transforms", Value(transforms.collect())));
            Arc::new(values)
        };
        let values = match material.animation {
            Some(_) => Animated::timed(values_at).remembered(size_of::<Material>()),
            None => Animated::Fixed(values_at(0.0)),
        };
        let uniform = |(at, &(name, _)): (usize, &(&'static str, _))| {
            Uniform::new(name, values.clone().map(move |all| all[at].1.clone()))
        };
        let mut uniforms: Vec<_> = values.at(0.0).iter().enumerate().map(uniform).collect();
        if let Some(Border { axes, color }) = material.border {
            defines = defines.flag("BORDER", true);
            uniforms
                .extend([Uniform::new("u_border", color), Uniform::new("u_bounded", Vec2::from(axes.map(f32::from)))]);
        }
        for (number, (slot, texture)) in lookups.iter().enumerate() {
            let map = &material.maps[slot];
            let [magnify, minify] =
                [map.nearest, map.minifies_nearest].map(|it| if it { Filter::Nearest } else { Filter::Linear });
            // Supersampling hides the step between mip levels, so one is read rather than two.
            let mipmaps = (!map.minifies_nearest).then_some(Filter::Nearest);
            let sampler = Sampler { magnify, minify, mipmaps, wrap: map.wrap, ..Sampler::default() };
            let binding = Binding::new(Image::Texture(builder.add_texture(Arc::clone(texture))), sampler);
            uniforms.push(Uniform::new(format!("u_maps[{number}]"), binding));
        }
        let uv_sets = lookups.iter().map(|(slot, _)| material.maps[slot].uv_set + 1).max().unwrap_or(0);
        Inputs { defines, uniforms, uv_sets }
    }
}

/// The dielectric's reflectance head-on, and its strength.
fn specular(material: &Material) -> Vec4 {
    let Material { ior, specular, specular_color, specular_glossiness, .. } = *material;
    let f0 = ((ior - 1.0) / (ior + 1.0)).powi(2);
    // An index of 1 is no boundary at all, so it has no grazing reflection either.
    let own = (specular_color * f0).extend(specular * (f0 * 200.0).min(1.0));
    specular_glossiness.map_or(own, |given| given.with_w(1.0))
}

/// The base colour, and the metalness and roughness.
pub(super) fn core_factors(m: &Material) -> (Vec4, Vec2) {
    let (metallic, roughness) = m.specular_glossiness.map_or((m.metallic, m.roughness), |given| (0.0, 1.0 - given.w));
    (m.base_color.clamp(Vec4::ZERO, Vec4::ONE), Vec2::new(metallic, roughness).clamp(Vec2::ZERO, Vec2::ONE))
}

/// Beer's law, for each unit of length. `scale` is the length here of one of the file's units.
pub(super) fn absorption(m: &Material, scale: f64) -> Vec3 {
    let distance = ((f64::from(m.attenuation_distance) * scale) as f32).max(1e-12);
    m.attenuation_color.map(|share| -share.clamp(1e-6, 1.0).ln() / distance)
}

/// The uniforms of the layers that `peak` uses, with the values that `m` has at one instant.
fn factors(peak: &Material, m: &Material, scale: f64) -> Vec<(&'static str, Value)> {
    let share = |factor: f32| factor.clamp(0.0, 1.0);
    let (base_color, metallic_roughness) = core_factors(m);
    let (cutoff, min_alpha) = match m.alpha_mode {
        AlphaMode::Opaque => (-1.0, 1.0),
        AlphaMode::Mask { cutoff } => (cutoff, 1.0),
        AlphaMode::Blend => (0.0, 0.0),
    };
    let core = [
        ("base_color_factor", Value::from(base_color)),
        ("metallic_roughness_factors", metallic_roughness.into()),
        ("u_normal_scale", m.normal_scale.into()),
        ("u_occlusion_strength", share(m.occlusion_strength).into()),
        ("u_cutoff", cutoff.into()),
        ("u_min_alpha", Value::from(min_alpha)),
        ("u_specular", specular(m).max(Vec4::ZERO).into()),
        ("u_lit", (!peak.unlit).into()),
    ];
    // A uniform that is not given is zero, which switches its layer off.
    let [thinnest, thickest] = m.iridescence_thickness.map(|nanometres| nanometres / 1000.0);
    let coat = Vec3::new(share(m.clearcoat), share(m.clearcoat_roughness), m.clearcoat_normal_scale);
    let film = Vec4::new(share(m.iridescence), m.iridescence_ior.max(1.0), thinnest, thickest);
    let scattered = m.diffuse_transmission_color.extend(m.diffuse_transmission).map(share);
    let layers = [
        (Slot::Emissive, "u_emissive", Value::from(m.emissive.max(Vec3::ZERO))),
        (Slot::Clearcoat, "u_coat", coat.into()),
        (Slot::SheenColor, "u_sheen", m.sheen_color.extend(m.sheen_roughness).map(share).into()),
        (Slot::Iridescence, "u_film", film.into()),
        (Slot::Anisotropy, "u_anisotropy", Vec2::from_angle(m.anisotropy_rotation).extend(share(m.anisotropy)).into()),
        (Slot::DiffuseTransmission, "u_diffuse_transmission", scattered.into()),
        (Slot::Transmission, "u_transmission", share(m.transmission).into()),
        (Slot::Transmission, "u_ior", m.ior.max(1.0).into()),
        (Slot::Transmission, "u_dispersion", m.dispersion.max(0.0).into()),
        (Slot::Thickness, "u_thickness", m.thickness.max(0.0).into()),
        (Slot::Thickness, "u_absorption", absorption(m, scale).into()),
    ];
    let used = layers.into_iter().filter(|(slot, ..)| is_used(*slot, peak));
    core.into_iter().chain(used.map(|(_, name, value)| (name, value))).collect()
}
