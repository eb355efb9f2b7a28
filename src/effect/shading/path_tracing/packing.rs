//! Whole numbers of 24 bits, which floats hold exactly. Their GLSL twins are in `surface.glsl`.

use glam::{Vec2, Vec3A};

use super::super::environment::{octahedral_decode, octahedral_encode};

const NORMAL_STEPS: f32 = 4094.0;

pub fn pack_direction(direction: Vec3A) -> f32 {
    let steps = (octahedral_encode(direction) * NORMAL_STEPS + 0.5).as_ivec2();
    (steps.x << 12 | steps.y) as f32
}

pub fn unpack_direction(number: f32) -> Vec3A {
    let bits = number as i32;
    octahedral_decode(Vec2::new((bits >> 12) as f32, (bits & 4095) as f32) / NORMAL_STEPS)
}

pub fn pack_shares(shares: Vec3A) -> f32 {
    let bytes = (shares.clamp(Vec3A::ZERO, Vec3A::ONE) * 255.0 + 0.5).as_ivec3();
    (bytes.x << 16 | bytes.y << 8 | bytes.z) as f32
}

/// Square roots keep dark colours apart in eight bits.
pub fn pack_color(color: Vec3A) -> f32 {
    pack_shares(color.max(Vec3A::ZERO).map(f32::sqrt))
}
