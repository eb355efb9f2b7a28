//! Pictures of all directions.

use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3, Vec3A, Vec4};

/// The direction at a point of the unit square, by the octahedral map. Its GLSL twin is in `surface.glsl`.
pub fn octahedral_decode(square: Vec2) -> Vec3A {
    let point = square * 2.0 - 1.0;
    let z = 1.0 - point.abs().element_sum();
    Vec3A::from((point - (-z).max(0.0) * point.signum()).extend(z)).normalize()
}

pub fn octahedral_encode(direction: Vec3A) -> Vec2 {
    let point = direction.truncate() / direction.abs().element_sum();
    (if direction.z < 0.0 { (1.0 - Vec2::new(point.y, point.x).abs()) * point.signum() } else { point }) * 0.5 + 0.5
}

/// Of the texel in a direction, in an octahedral picture with this many along a side.
pub fn solid_angle(direction: Vec3A, side: f32) -> f32 {
    direction.abs().element_sum().powi(3) * 4.0 / (side * side)
}

/// Rows of linear light, each with the luminance of its bright part.
#[derive(Clone, Debug)]
pub struct Grid {
    pub width: usize,
    pub texels: Vec<Vec4>,
}

impl Grid {
    /// Fills a grid from the places of its texels' centres, from 0 to 1.
    pub fn from_fn(width: usize, height: usize, light: impl Fn(Vec2) -> Vec4 + Sync) -> Self {
        use rayon::prelude::*;
        let size = Vec2::new(width as f32, height as f32);
        let place = |index| (Vec2::new((index % width) as f32, (index / width) as f32) + 0.5) / size;
        Self { width, texels: (0..width * height).into_par_iter().map(|index| light(place(index))).collect() }
    }

    pub fn height(&self) -> usize {
        self.texels.len() / self.width
    }

    fn sample(&self, place: Vec2) -> Vec4 {
        let last = Vec2::new(self.width as f32, self.height() as f32) - 1.0;
        let at = (place * (last + 1.0) - 0.5).clamp(Vec2::ZERO, last);
        let (low, high) = (at.as_uvec2(), (at + 1.0).min(last).as_uvec2());
        let share = at - low.as_vec2();
        let texel = |x: u32, y: u32| self.texels[y as usize * self.width + x as usize];
        let row = |y| texel(low.x, y).lerp(texel(high.x, y), share.x);
        row(low.y).lerp(row(high.y), share.y)
    }

    /// The light from a direction, if this is an equirectangular picture.
    pub fn in_panorama(&self, direction: Vec3A) -> Vec4 {
        self.sample(Vec2::new(direction.z.atan2(direction.x) / TAU + 0.5, direction.y.clamp(-1.0, 1.0).acos() / PI))
    }

    /// The light from a direction, if this is an octahedral picture.
    pub fn in_octahedron(&self, direction: Vec3A) -> Vec4 {
        self.sample(octahedral_encode(direction))
    }

    /// A square grid at half the size.
    pub fn halved(&self) -> Self {
        Self::from_fn(self.width / 2, self.width / 2, |place| self.sample(place))
    }

    /// Each texel of an octahedral picture: its direction, its solid angle and its light.
    pub fn patches(&self) -> impl Iterator<Item = (Vec3A, f32, Vec4)> {
        let side = self.width as f32;
        self.texels.iter().enumerate().map(move |(index, &light)| {
            let direction =
                octahedral_decode((Vec2::new((index % self.width) as f32, (index / self.width) as f32) + 0.5) / side);
            (direction, solid_angle(direction, side), light)
        })
    }
}

/// The direction at a point of an equirectangular picture.
pub fn panorama_direction(place: Vec2) -> Vec3 {
    let (around, (ring, y)) = (Vec2::from_angle((place.x - 0.5) * TAU), (place.y * PI).sin_cos());
    Vec3::new(around.x * ring, y, around.y * ring)
}

/// Point `index` of `count` that cover the unit square evenly (Hammersley).
pub fn hammersley(index: u32, count: u32) -> Vec2 {
    Vec2::new((index as f32 + 0.5) / count as f32, index.reverse_bits() as f32 / 2f32.powi(32))
}

/// The direction at height `z`, a share of a turn around.
pub fn on_ring(z: f32, turn: f32) -> Vec3A {
    (Vec2::from_angle(turn * TAU) * (1.0 - z * z).max(0.0).sqrt()).extend(z).into()
}
