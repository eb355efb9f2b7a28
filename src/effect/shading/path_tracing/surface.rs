//! Looks up what a ray needs of a material at a point: its colours, its core factors and its opacity.

use std::sync::Arc;

use glam::{Vec2, Vec3A, Vec4};

use super::super::ResolvedMaterial;
use super::super::material::{GLASS_OPACITY, absorption, core_factors};
use super::geometry::{Part, Point};
use crate::color::byte_levels;
use crate::plan::{Format, Texture};
use crate::world::{AlphaMode, Map, Material, Mesh, Slot, Wrap};

/// A material at one instant.
pub struct Look {
    base_color: Vec4,
    metallic_roughness: Vec2,
    alpha_mode: AlphaMode,
    transmission: f32,
    pub emissive: Vec3A,
    pub is_unlit: bool,
    pub is_bulb: bool,
    /// What thick glass absorbs in a unit of length, and its index of refraction. Zero for anything else.
    pub glass: Vec4,
    maps: Maps,
}

#[derive(Default)]
struct Maps {
    base_color: Option<Lookup>,
    opacity: Option<Lookup>,
    metallic: Option<Lookup>,
    roughness: Option<Lookup>,
    emissive: Option<Lookup>,
    transmission: Option<Lookup>,
}

struct Lookup(Map, Arc<Texture>);

/// A point of a part, with all that is needed to read it.
pub struct Surface<'a> {
    pub look: &'a Look,
    part: &'a Part,
    mesh: &'a Mesh,
    vertices: [usize; 3],
    weights: [f32; 3],
}

impl Look {
    /// `scale` is the length in view space of one of the file's units.
    pub fn at(resolved: &ResolvedMaterial, time: f64, scale: f64) -> Self {
        let peak = &resolved.material;
        let animated = peak.animation.as_ref().map(|animation| animation.0.at(time));
        let now: &Material = animated.as_deref().unwrap_or(peak);
        let lookup = |slot| {
            let texture = resolved.textures.get(&slot)?.clone();
            Some(Lookup(Map { transform: peak.map_transform(slot, time), ..peak.maps[&slot].clone() }, texture))
        };
        let ((base_color, metallic_roughness), is_thick) = (core_factors(now), now.thickness > 0.0);
        Self {
            base_color,
            metallic_roughness,
            alpha_mode: now.alpha_mode,
            transmission: if resolved.transmits() { now.transmission.clamp(0.0, 1.0) } else { 0.0 },
            emissive: now.emissive.max(Default::default()).into(),
            is_unlit: peak.unlit,
            is_bulb: resolved.is_bulb(),
            glass: if resolved.transmits() && is_thick {
                absorption(now, scale).extend(now.ior.max(1.0))
            } else {
                Vec4::ZERO
            },
            maps: Maps {
                base_color: lookup(Slot::BaseColor),
                opacity: lookup(Slot::Opacity),
                metallic: lookup(Slot::Metallic).or_else(|| lookup(Slot::MetallicRoughness)),
                roughness: lookup(Slot::Roughness).or_else(|| lookup(Slot::MetallicRoughness)),
                emissive: lookup(Slot::Emissive),
                transmission: lookup(Slot::Transmission),
            },
        }
    }

    /// Whether paths aim at it.
    pub fn emits(&self) -> bool {
        self.emissive != Vec3A::ZERO && !self.is_unlit
    }

    /// Whether it stops every ray, wherever that meets it.
    pub fn is_solid(&self) -> bool {
        self.alpha_mode == AlphaMode::Opaque && self.transmission == 0.0
    }
}

impl<'a> Surface<'a> {
    pub fn new(look: &'a Look, part: &'a Part, mesh: &'a Mesh, point: Point) -> Self {
        let (vertices, Vec2 { x, y }) =
            ([0, 1, 2].map(|corner| mesh.vertex(3 * point.triangle + corner)), point.weights);
        Self { look, part, mesh, vertices, weights: [1.0 - x - y, x, y] }
    }

    /// In the mesh's space, and zero if it has none.
    pub fn normal(&self) -> Vec3A {
        self.interpolated(&self.mesh.normals, Vec3A::from).unwrap_or_default()
    }

    pub fn base_color(&self) -> Vec4 {
        let painted = self.interpolated(&self.mesh.colors, |color| Vec4::from(color.map(f32::from)) / 65535.0);
        let factor = self.part.factors.map_or(self.look.base_color, |factors| factors[0].into());
        factor * painted.unwrap_or(Vec4::ONE) * self.texel(&self.look.maps.base_color)
    }

    /// Its metalness, roughness and transmission.
    pub fn factors(&self) -> Vec3A {
        let maps = &self.look.maps;
        let own = self.part.factors.map_or(self.look.metallic_roughness, |factors| Vec2::from_slice(&factors[1]));
        Vec3A::new(own.x * self.texel(&maps.metallic).z, own.y * self.texel(&maps.roughness).y, self.transmission())
    }

    pub fn emissive(&self) -> Vec3A {
        self.look.emissive * Vec3A::from_vec4(self.texel(&self.look.maps.emissive))
    }

    /// The share of rays that it stops.
    pub fn coverage(&self) -> f32 {
        let alpha = || self.base_color().w * self.texel(&self.look.maps.opacity).w;
        match self.look.alpha_mode {
            AlphaMode::Opaque => 1.0,
            AlphaMode::Mask { cutoff } => f32::from(alpha() >= cutoff),
            AlphaMode::Blend => alpha(),
        }
    }

    /// The share of light that it keeps from its shadow.
    pub fn opacity(&self) -> f32 {
        self.coverage() * (1.0 - (1.0 - GLASS_OPACITY) * self.transmission())
    }

    fn transmission(&self) -> f32 {
        self.look.transmission * self.texel(&self.look.maps.transmission).x
    }

    fn interpolated<T: Copy, V>(&self, values: &[T], vector: impl Fn(T) -> V) -> Option<V>
    where
        V: std::ops::Mul<f32, Output = V> + std::iter::Sum,
    {
        let weighted = self.vertices.iter().zip(self.weights).map(|(&vertex, weight)| vector(values[vertex]) * weight);
        (!values.is_empty()).then(|| weighted.sum())
    }

    /// The nearest texel in linear light, or ones where there is no map.
    #[inline]
    fn texel(&self, lookup: &Option<Lookup>) -> Vec4 {
        let Some(Lookup(map, texture)) = lookup else { return Vec4::ONE };
        let uv = self.mesh.uvs.get(map.uv_set).and_then(|uvs| self.interpolated(uvs, |uv| uv)).unwrap_or_default();
        let (uv, size) = (map.transform.transform_point2(uv), [texture.size.width, texture.size.height]);
        let [x, y] = [0, 1].map(|axis| {
            let share = match map.wrap[axis] {
                Wrap::Repeat => uv[axis].rem_euclid(1.0),
                Wrap::Mirror => 1.0 - (uv[axis].rem_euclid(2.0) - 1.0).abs(),
                Wrap::Clamp => uv[axis],
            };
            ((share * size[axis] as f32) as u32).min(size[axis] - 1) as usize
        });
        let bytes = texture.levels[0].as_chunks::<4>().0[y * size[0] as usize + x];
        let data = Vec4::from(bytes.map(f32::from)) / 255.0;
        match texture.format {
            Format::Srgb8 => Vec4::from(bytes.map(|byte| byte_levels()[usize::from(byte)])).with_w(data.w),
            _ => data,
        }
    }
}
