//! Finds the parts of an environment that are bright enough to cast shadows.

use std::f32::consts::PI;

use glam::{Vec3A, Vec4};

use super::sphere::{Grid, octahedral_encode};

/// Each has a shadow map.
pub const MAX_SOURCES: usize = 8;
/// How many of them may be small lights.
const MAX_SPOTS: usize = 5;
/// Light is bright as far as it exceeds this many times the mean of the rest.
const THRESHOLD: f32 = 2.5;
/// Bright light that is less than this share of all casts no shadow.
const MIN_SHARE: f32 = 0.02;
/// A source is split while its light lies further than this from its middle, as a root mean square in radians.
const MAX_SPREAD: f32 = 0.26;

/// A patch of the environment, as a disc.
#[derive(Clone, Copy, Debug)]
pub struct Source {
    pub direction: Vec3A,
    /// The tangent of its angular radius.
    pub size: f32,
    /// Of the light of all sources.
    pub share: f32,
}

/// A texel of bright light.
#[derive(Clone, Copy, Debug)]
pub struct Patch {
    pub direction: Vec3A,
    pub luminance: f32,
    /// Its luminance times its solid angle.
    pub flux: f32,
}

/// Its GLSL twin is in `surface.glsl`.
pub fn luminance(light: Vec4) -> f32 {
    light.truncate().element_sum() / 3.0
}

/// Gives each texel of an octahedral picture the luminance of its bright part.
pub fn mark_bright(grid: &mut Grid) {
    let coarse: Vec<_> =
        grid.halved().patches().map(|(_, angle, light)| (angle / (4.0 * PI), luminance(light))).collect();
    let mean_below = |limit: f32| coarse.iter().map(|(share, light)| share * light.min(limit)).sum::<f32>();
    let mean = mean_below(f32::INFINITY);
    // A sun would raise the mean, and hide a window.
    let limit = THRESHOLD * mean_below(THRESHOLD * mean_below(THRESHOLD * mean));
    let limit = if mean - mean_below(limit) < MIN_SHARE * mean { f32::INFINITY } else { limit };
    grid.texels.iter_mut().for_each(|light| light.w = (luminance(*light) - limit).max(0.0));
}

/// Splits bright light into a few compact sources, the strongest and widest first.
pub fn cluster(patches: &[Patch]) -> Vec<Source> {
    let total: f32 = patches.iter().map(|patch| patch.flux).sum();
    let (mut rest, mut clusters) = (patches.to_vec(), Vec::new());
    while clusters.len() < MAX_SPOTS
        && let Some(spot) = take_spot(&mut rest, total)
    {
        clusters.push(Cluster::of(spot));
    }
    if rest.iter().map(|patch| patch.flux).sum::<f32>() > MIN_SHARE * total {
        clusters.push(Cluster::of(rest));
    }
    while clusters.len() < MAX_SOURCES {
        let wide = clusters.iter().enumerate().filter(|(_, it)| it.spread > MAX_SPREAD && it.flux > MIN_SHARE * total);
        let Some((worst, _)) = wide.max_by(|a, b| a.1.error().total_cmp(&b.1.error())) else { break };
        let halves = clusters.swap_remove(worst).halves();
        clusters.extend(halves);
    }
    let total: f32 = clusters.iter().map(|cluster| cluster.flux).sum();
    let source = |it: &Cluster| Source {
        direction: it.middle,
        // A disc's radius is this many times its spread.
        size: (2f32.sqrt() * it.spread).clamp(0.004, 0.6).tan(),
        share: it.flux / total,
    };
    clusters.iter().map(source).collect()
}

/// Takes out the brightest place, if it is a small light such as a sun. The glow around it would blur its shadow.
fn take_spot(patches: &mut Vec<Patch>, total: f32) -> Option<Vec<Patch>> {
    /// In radians. A spot has at least half of the light within three times this.
    const RADIUS: f32 = 0.07;
    let peak = patches.iter().max_by(|a, b| a.luminance.total_cmp(&b.luminance))?.direction;
    let is_within = |patch: &Patch, radius: f32| patch.direction.distance_squared(peak) < radius * radius;
    let [inner, outer] = [RADIUS, 3.0 * RADIUS]
        .map(|radius| patches.iter().filter(|it| is_within(it, radius)).map(|it| it.flux).sum::<f32>());
    (inner > MIN_SHARE * total && inner > 0.5 * outer)
        .then(|| patches.extract_if(.., |it| is_within(it, RADIUS)).collect())
}

/// `count` directions that each stand for as much bright light, with its share of that light for a steradian there.
pub fn spread_directions(patches: &[Patch], count: u32) -> Vec<Vec4> {
    // In Z-order, evenly spaced entries are spread evenly over each source.
    let mut ordered: Vec<_> = patches.iter().collect();
    ordered.sort_by_cached_key(|patch| {
        let place = (octahedral_encode(patch.direction) * 1023.0).as_uvec2();
        (0..10).map(|bit| ((place.x >> bit & 1) | (place.y >> bit & 1) << 1) << (2 * bit)).sum::<u32>()
    });
    let (drawn, total) = drawn_by_weight(ordered.iter().map(|&patch| (patch, patch.flux.into())), count);
    let mut directions: Vec<_> = drawn.iter().map(|it| it.direction.extend(it.luminance / total as f32)).collect();
    directions.resize(count as usize, Vec4::ZERO);
    directions
}

/// `count` of the items, each as often as its weight asks, and the sum of the weights.
pub fn drawn_by_weight<T: Copy>(items: impl Iterator<Item = (T, f64)> + Clone, count: u32) -> (Vec<T>, f64) {
    let items = items.filter(|(_, weight)| *weight > 0.0 && weight.is_finite());
    let (total, mut sum, mut drawn) = (items.clone().map(|(_, weight)| weight).sum::<f64>(), 0.0, Vec::new());
    for (item, weight) in items {
        sum += weight;
        drawn.resize((sum / total * f64::from(count)).round() as usize, item);
    }
    (drawn, total)
}

struct Cluster {
    patches: Vec<Patch>,
    flux: f32,
    middle: Vec3A,
    spread: f32,
}

impl Cluster {
    fn of(patches: Vec<Patch>) -> Self {
        let (flux, middle) = (patches.iter().map(|patch| patch.flux).sum::<f32>(), middle_of(patches.iter()));
        let squares: f32 = patches.iter().map(|patch| patch.flux * patch.direction.distance_squared(middle)).sum();
        Self { patches, flux, middle, spread: (squares / flux).sqrt() }
    }

    fn error(&self) -> f32 {
        self.flux * self.spread * self.spread
    }

    /// By a few rounds of k-means, from its two ends.
    fn halves(self) -> [Self; 2] {
        const ROUNDS: usize = 4;
        let farthest = |from: Vec3A| {
            let error = |patch: &Patch| patch.flux * patch.direction.distance_squared(from);
            self.patches.iter().max_by(|a, b| error(a).total_cmp(&error(b))).map_or(from, |patch| patch.direction)
        };
        let end = farthest(self.middle);
        let mut across = end - farthest(end);
        let is_near = |patch: &Patch, across: Vec3A| patch.direction.dot(across) > 0.0;
        for _ in 0..ROUNDS {
            let side = |wanted| middle_of(self.patches.iter().filter(|patch| is_near(patch, across) == wanted));
            across = side(true) - side(false);
        }
        <[_; 2]>::from(self.patches.into_iter().partition(|patch| is_near(patch, across))).map(Self::of)
    }
}

fn middle_of<'a>(patches: impl Iterator<Item = &'a Patch>) -> Vec3A {
    patches.map(|patch| patch.direction * patch.flux).sum::<Vec3A>().normalize_or(Vec3A::Y)
}

#[cfg(test)]
mod tests {
    use super::super::sphere::octahedral_decode;
    use super::*;

    #[test]
    fn discs_in_a_dim_sky_are_found_with_their_sizes_and_shares() {
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..20 {
            let first = Vec3A::from([(); 3].map(|()| random.f32() - 0.5)).normalize();
            let discs = [(first, 0.1f32, 300.0), (first.any_orthonormal_vector(), 0.2, 25.0)];
            let light = |place| {
                let inside = discs.iter().find(|disc| octahedral_decode(place).dot(disc.0) > disc.1.cos());
                Vec4::splat(inside.map_or(0.1, |disc| disc.2))
            };
            let mut grid = Grid::from_fn(128, 128, light);
            mark_bright(&mut grid);
            let patch = |(direction, angle, light): (_, f32, Vec4)| Patch {
                direction,
                luminance: light.w,
                flux: light.w * angle,
            };
            let sources = cluster(&grid.patches().map(patch).filter(|patch| patch.flux > 0.0).collect::<Vec<_>>());
            assert_eq!(sources.len(), 2);
            for ((direction, radius, _), share) in discs.into_iter().zip([0.75, 0.25]) {
                let found = sources.iter().find(|source| source.direction.dot(direction) > 0.999).unwrap();
                assert!((found.size / radius - 1.0).abs() < 0.15 && (found.share - share).abs() < 0.05, "{found:?}");
            }
        }
    }
}
