//! Settles what a map means by looking at its texels.

use glam::{Vec2, Vec3};

use super::{Guess, Guesser, listed};
use crate::frame::Size;
use crate::world::{AlphaMode, Map, Material, Model, Slot};

const CUTOFF: u8 = 128;

/// A decoded picture, top row first.
#[derive(Clone, Copy)]
pub struct Texels<'a> {
    pub size: Size,
    pub rgba: &'a [[u8; 4]],
}

/// The model's `materials` as they are drawn. `texels_of` gives one of a material's maps, if it was decoded.
///
/// A bump map that holds normals becomes the normal map, and no other is left.
pub fn interpret_maps<'a>(
    model: &Model,
    materials: &mut [Material],
    texels_of: impl Fn(usize, Slot) -> Option<Texels<'a>>,
    guesser: Guesser,
) {
    let mut parts = vec![Vec::new(); materials.len()];
    model.parts.iter().filter_map(|part| Some((part.material?, part))).for_each(|(at, part)| parts[at].push(part));
    let (mut bumps, mut cutouts) = (Vec::new(), Vec::new());
    for (number, material) in materials.iter_mut().enumerate() {
        if let Some(map) = material.maps.remove(&Slot::Bump)
            && !material.maps.contains_key(&Slot::Normal)
            && guesser.may(Guess::Bump)
            && texels_of(number, Slot::Bump).is_some_and(holds_normals)
        {
            bumps.push(&*model.images[map.image].name);
            material.maps.insert(Slot::Normal, map);
        }
        if model.unstated.mixing
            && material.alpha_mode == AlphaMode::Opaque
            && guesser.may(Guess::Cutout)
            && let Some(texels) = texels_of(number, Slot::BaseColor)
            && let Some(map) = material.maps.get(&Slot::BaseColor)
            && let Some(alpha_mode) = cuts_out(texels, map, &parts[number])
        {
            cutouts.push(&*model.images[map.image].name);
            material.alpha_mode = alpha_mode;
        }
    }
    if !bumps.is_empty() {
        guesser.makes(Guess::Bump, format!("bump maps that hold normals are used as normal maps: {}", listed(bumps)));
    }
    if !cutouts.is_empty() {
        guesser.makes(Guess::Cutout, format!("the alpha of these colour maps cuts holes: {}", listed(cutouts)));
    }
}

/// Normals in tangent space are about a unit long and lean around +Z. Heights are grey.
fn holds_normals(texels: Texels) -> bool {
    let some = texels.rgba.iter().step_by(texels.rgba.len().div_ceil(1024) | 1);
    let vectors = some.map(|&[x, y, z, _]| Vec3::new(x.into(), y.into(), z.into()) / 127.5 - 1.0);
    let mean = vectors.clone().sum::<Vec3>() / vectors.len() as f32;
    mean.z > 0.4 && mean.truncate().length() < 0.5 * mean.z
}

/// How alpha is drawn, if the parts show both clear and solid texels.
///
/// An atlas may be clear only between its islands, and an alpha that holds gloss is seldom fully clear. One that marks
/// paint is, but nobody models and paints faces that are not to be seen.
fn cuts_out(texels: Texels, map: &Map, parts: &[&crate::world::Part]) -> Option<AlphaMode> {
    const CLEAR: u8 = 25;
    const TRIANGLES: usize = 2048;
    const SAMPLES: usize = 16_384;
    if !texels.rgba.iter().any(|texel| texel[3] < CLEAR) {
        return None;
    }
    let mut triangles = Vec::new();
    for (number, part) in parts.iter().step_by(parts.len().div_ceil(TRIANGLES).max(1)).enumerate() {
        let mesh = part.mesh.at(0.0);
        let Some(uvs) = mesh.uvs.get(map.uv_set).filter(|uvs| !uvs.is_empty()) else { continue };
        let some = mesh.some_triangles(TRIANGLES / parts.len(), number).0;
        triangles.extend(some.map(|vertices| vertices.map(|vertex| map.transform.transform_point2(uvs[vertex]))));
    }
    let Size { width, height } = texels.size;
    let texel_at = |(sample, &[a, b, c]): (usize, &[Vec2; 3])| {
        // Roberts's R2 sequence, folded into the triangle.
        let square = (Vec2::new(0.754_877_7, 0.569_840_3) * sample as f32 + 0.3).fract_gl();
        let weights = if square.element_sum() > 1.0 { 1.0 - square } else { square };
        let place = (a + (b - a) * weights.x + (c - a) * weights.y).fract_gl() * Vec2::new(width as f32, height as f32);
        texels.rgba[((place.y as u32).min(height - 1) * width + (place.x as u32).min(width - 1)) as usize]
    };
    let samples: Vec<_> = triangles.iter().cycle().take(SAMPLES).enumerate().map(texel_at).collect();
    let clear = samples.iter().filter(|texel| texel[3] < CLEAR).count();
    let solid = samples.iter().filter(|texel| texel[3] >= CUTOFF).count();
    let of_triangle = |number| samples.iter().skip(number).step_by(triangles.len());
    let unseen: Vec<_> = (0..triangles.len()).filter(|&it| of_triangle(it).all(|texel| texel[3] < CLEAR)).collect();
    let is_painted = |&&number: &&usize| {
        let sums = || of_triangle(number).map(|texel| texel[..3].iter().map(|&level| u16::from(level)).sum::<u16>());
        sums().max() > sums().min().map(|least| least + 12)
    };
    // A few clear samples are only the rims of islands.
    let cuts = clear.min(solid) > SAMPLES / 500 && unseen.iter().filter(is_painted).count() * 20 < triangles.len();
    // A threshold would wipe out a glow, or wires that are finer than a pixel.
    let is_soft = SAMPLES - clear - solid > solid / 2;
    cuts.then_some(if is_soft { AlphaMode::Blend } else { AlphaMode::Mask { cutoff: f32::from(CUTOFF) / 255.0 } })
}
