//! Blurs an environment as each roughness reflects it (Karis 2013).

use std::f32::consts::PI;
use std::iter::successors;

use glam::{Mat3A, Vec2, Vec3A, Vec4};
use rayon::prelude::*;

use super::sources::luminance;
use super::sphere::{Grid, hammersley, octahedral_decode, on_ring};
use super::{LEVELS, MIN_SIDE};

/// From this roughness on, lobes are wide enough to sum every patch of a small picture, which leaves no noise.
const SUMMED_FROM: f32 = 0.3;
/// Those patches are summed from a picture of this side.
const FINE_SIDE: usize = 256;

/// A square of values, `side` steps across. So texels lie on its edges and its axes, where the octahedron folds.
pub fn tile(side: usize, value: impl Fn(Vec2) -> Vec4 + Sync) -> Vec<Vec4> {
    let place = |index| Vec2::new((index % (side + 1)) as f32, (index / (side + 1)) as f32) / side as f32;
    (0..(side + 1).pow(2)).into_par_iter().map(|index| value(place(index))).collect()
}

/// The tile of each roughness and then that of the irradiance, from an octahedral picture.
pub fn tiles(source: Grid, first_side: usize) -> Vec<Vec<Vec4>> {
    let pyramid: Vec<_> = successors(Some(source), |grid| (grid.width > MIN_SIDE).then(|| grid.halved())).collect();
    let of_directions =
        |side, light: &(dyn Fn(Vec3A) -> Vec4 + Sync)| tile(side, |place| light(octahedral_decode(place)));
    let patches = Patches::of(pyramid.iter().find(|grid| grid.width <= FINE_SIDE).unwrap_or(&pyramid[0]));
    let level = |level: usize| {
        let (side, roughness) = ((first_side >> level).max(MIN_SIDE), level as f32 / (LEVELS - 1) as f32);
        let alpha = roughness.min(1.0).powi(2);
        if roughness >= SUMMED_FROM {
            return of_directions(side, &|direction| patches.sum(direction, |cosine| lobe(cosine, alpha)));
        }
        let taps = taps(alpha, side, &pyramid);
        of_directions(side, &|direction| {
            let (across, along) = direction.any_orthonormal_pair();
            let frame = Mat3A::from_cols(across, along, direction);
            taps.iter().map(|(light, weight, grid)| grid.in_octahedron(frame * *light) * *weight).sum()
        })
    };
    let mut tiles: Vec<_> = (0..LEVELS).map(level).collect();
    tiles.push(of_directions(MIN_SIDE, &|direction| patches.sum(direction, |cosine| cosine)));
    tiles
}

/// GGX's distribution and visibility times the cosine, but for their scale, for a view along the normal.
#[inline]
fn lobe(cosine: Vec4, alpha: f32) -> Vec4 {
    let spread = (cosine + 1.0) * (0.5 * (alpha * alpha - 1.0)) + 1.0;
    let masking = cosine + (cosine * cosine * (1.0 - alpha * alpha) + alpha * alpha).sqrt();
    cosine / (spread * spread * masking)
}

/// Directions about +Z that sample a narrow lobe, each with its weight and a picture as blurred as they are apart.
fn taps(alpha: f32, side: usize, pyramid: &[Grid]) -> Vec<(Vec3A, f32, &Grid)> {
    let no_finer_than =
        |side: f32| pyramid.iter().find(|grid| grid.width as f32 <= side).unwrap_or(&pyramid[pyramid.len() - 1]);
    if alpha == 0.0 {
        return vec![(Vec3A::Z, 1.0, no_finer_than(side as f32))];
    }
    let count = if alpha < 0.03 { 32 } else { 128 };
    let tap = |point: Vec2| {
        let squared = (1.0 - point.x) / (1.0 + (alpha * alpha - 1.0) * point.x);
        let light = Vec3A::NEG_Z.reflect(on_ring(squared.sqrt(), point.y));
        let density = alpha * alpha / (4.0 * PI * (squared * (alpha * alpha - 1.0) + 1.0).powi(2));
        (light, light.z, no_finer_than((4.0 * PI * density * count as f32).sqrt().min(2.0 * side as f32)))
    };
    let mut taps: Vec<_> = (0..count).map(|index| tap(hammersley(index, count))).filter(|tap| tap.1 > 0.0).collect();
    let total: f32 = taps.iter().map(|tap| tap.1).sum();
    taps.iter_mut().for_each(|tap| tap.1 /= total);
    taps
}

/// The patches of a picture in fours: the axes of their directions, and their light and 1 times their solid angles.
struct Patches(Vec<([Vec4; 3], [Vec4; 5])>);

#[derive(Clone, Copy, Default)]
struct Sum {
    direction: Vec3A,
    light: Vec4,
    angle: f32,
}

impl Patches {
    fn of(grid: &Grid) -> Self {
        // Ambient light lies at each patch's middle. Bright light keeps its own place, or a sun would be degrees off.
        let (mut ambient, mut bright) = (vec![Sum::default(); MIN_SIDE.pow(2)], vec![Sum::default(); MIN_SIDE.pow(2)]);
        for (index, (direction, angle, light)) in grid.patches().enumerate() {
            let [x, y] = [index % grid.width, index / grid.width].map(|at| at * MIN_SIDE / grid.width);
            let own = (light * (light.w / luminance(light).max(1e-30))).with_w(light.w);
            for (sum, light, weight, angle_share) in
                [(&mut ambient, light - own, 1.0, 1.0), (&mut bright, own, light.w, 0.0)]
            {
                let sum = &mut sum[y * MIN_SIDE + x];
                sum.direction += direction * angle * weight;
                sum.light += light * angle;
                sum.angle += angle * angle_share;
            }
        }
        ambient.extend(bright.into_iter().filter(|sum| sum.light.w > 0.0));
        ambient.resize(ambient.len().next_multiple_of(4), Sum::default());
        let four = |four: &[Sum; 4]| {
            let axes = [0, 1, 2].map(|axis| Vec4::from(four.map(|sum| sum.direction.normalize_or_zero()[axis])));
            let channel = |at| Vec4::from(four.map(|sum| *sum.light.to_array().get(at).unwrap_or(&sum.angle)));
            (axes, std::array::from_fn(channel))
        };
        Self(ambient.as_chunks().0.iter().map(four).collect())
    }

    fn sum(&self, direction: Vec3A, weight_at: impl Fn(Vec4) -> Vec4) -> Vec4 {
        let mut sums = [Vec4::ZERO; 5];
        for ([x, y, z], channels) in &self.0 {
            let cosine = (x * direction.x + y * direction.y + z * direction.z).max(Vec4::ZERO);
            let weight = weight_at(cosine);
            sums.iter_mut().zip(channels).for_each(|(sum, channel)| *sum += weight * channel);
        }
        let [red, green, blue, bright, total] = sums.map(Vec4::element_sum);
        Vec4::new(red, green, blue, bright) / total
    }
}
