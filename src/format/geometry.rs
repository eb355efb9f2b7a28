//! Mesh clean-up that every loader shares.

use anyhow::{Result, anyhow, ensure};
use glam::{DVec3, Vec2, Vec3};

use crate::assets::Assets;
use crate::memory;
use crate::world::Mesh;

/// How many of the first points of a stream decide where it is.
const SAMPLE: usize = 1024;

/// Makes room for the corners or vertices that a header counts.
pub(super) fn reserve<T>(items: &mut Vec<T>, count: usize) -> Result<()> {
    memory::reserve(items, count).map_err(|_| anyhow!("its {count} vertices do not fit in memory; simplify the model"))
}

/// The triangles of a strip, all wound as the first, without those that only join two strips.
pub(super) fn strip_triangles(strip: &[u32]) -> impl Iterator<Item = u32> {
    let wound = strip.array_windows().enumerate().map(|(i, &[a, b, c])| if i % 2 == 0 { [a, b, c] } else { [a, c, b] });
    wound.filter(|[a, b, c]| a != b && b != c && a != c).flatten()
}

/// The triangles of a fan around its first corner.
pub(super) fn fan_triangles<T: Copy>(fan: &[T]) -> impl Iterator<Item = T> {
    fan.windows(2).skip(1).flat_map(|pair| [fan[0], pair[0], pair[1]])
}

/// The segments of a line through all the corners.
pub(super) fn strip_lines<T: Copy>(strip: &[T]) -> impl Iterator<Item = T> {
    strip.windows(2).flatten().copied()
}

/// Drops, with a warning, whatever touches a vertex that is NaN or infinite. The indices must be in range.
///
/// Vertices keep their numbers, so that data beside the mesh stays in step, unless nothing is left: then
/// the mesh is emptied.
pub(super) fn drop_non_finite(mesh: &mut Mesh, assets: &Assets) {
    let numbers: &[f32] = bytemuck::cast_slice(&mesh.positions);
    // Without an early exit this is vectorised.
    if numbers.iter().fold(true, |finite, number| finite & number.is_finite()) {
        return;
    }
    assets.warn("some vertices are NaN or infinite; whatever uses them is left out");
    if mesh.indices.is_empty() {
        mesh.indices = (0..mesh.positions.len() as u32).collect();
    }
    let whole = mesh.indices.chunks_exact(mesh.topology.corners());
    let finite = whole.filter(|corners| corners.iter().all(|&index| mesh.positions[index as usize].is_finite()));
    mesh.indices = finite.flatten().copied().collect();
    match mesh.indices.first().map(|&index| mesh.positions[index as usize]) {
        Some(inside) => mesh.positions.iter_mut().filter(|point| !point.is_finite()).for_each(|point| *point = inside),
        None => *mesh = Mesh { topology: mesh.topology, ..Mesh::default() },
    }
}

/// Moves points that are far from the origin, for their size, to around it. Returns where they were.
pub(super) fn recentre(positions: &mut [Vec3]) -> DVec3 {
    const SPREAD_SAMPLE: usize = 31;
    let sample = positions.iter().step_by(positions.len() / SPREAD_SAMPLE + 1).map(|point| point.as_dvec3());
    let origin = far_centre(sample.collect());
    if origin != DVec3::ZERO {
        positions.iter_mut().for_each(|point| *point -= origin.as_vec3());
    }
    origin
}

/// The median of points that are far from the origin for their spread, else zero. A few strays change neither.
fn far_centre(mut sample: Vec<DVec3>) -> DVec3 {
    const FAR: f64 = 100.0;
    sample.retain(|point| point.is_finite());
    if sample.is_empty() {
        return DVec3::ZERO;
    }
    let mut median = |measure: &dyn Fn(&DVec3) -> f64| {
        let middle = sample.len() / 2;
        measure(sample.select_nth_unstable_by(middle, |a, b| measure(a).total_cmp(&measure(b))).1)
    };
    let centre = DVec3::from_array([0, 1, 2].map(|axis| median(&|point| point[axis])));
    let spread = median(&|point| point.distance_squared(centre)).sqrt();
    if centre.length() > FAR * spread { centre } else { DVec3::ZERO }
}

/// Takes points in double precision and keeps them in single, around their own centre if that is far away.
#[derive(Default)]
pub(super) struct Positions {
    /// The first points, until there are enough to choose the origin.
    first: Vec<DVec3>,
    origin: DVec3,
    near: Vec<Vec3>,
}

impl Positions {
    pub fn with_capacity(count: usize) -> Result<Self> {
        let mut positions = Self::default();
        reserve(&mut positions.near, count)?;
        Ok(positions)
    }

    #[inline]
    pub fn push(&mut self, point: DVec3) {
        if self.near.is_empty() {
            self.first.push(point);
            if self.first.len() == SAMPLE {
                self.fix_origin();
            }
        } else {
            self.near.push((point - self.origin).as_vec3());
        }
    }

    pub fn len(&self) -> usize {
        self.first.len() + self.near.len()
    }

    /// The points, and the origin that they are measured from.
    pub fn finish(mut self) -> (Vec<Vec3>, DVec3) {
        if self.near.is_empty() {
            self.fix_origin();
        }
        (self.near, self.origin)
    }

    fn fix_origin(&mut self) {
        self.origin = far_centre(self.first.clone());
        self.near.extend(self.first.drain(..).map(|point| (point - self.origin).as_vec3()));
    }
}

/// Cuts polygons into triangles, and keeps its buffers from one to the next.
#[derive(Default)]
pub(super) struct Triangulator {
    earcut: earcut::Earcut<f64>,
    flat: Vec<Vec2>,
    triangles: Vec<u32>,
}

impl Triangulator {
    /// The triangles of a polygon that a fan would cover wrongly, as numbers of its corners.
    ///
    /// They are wound as the polygon is and are as many as the fan's; any to spare have no area.
    pub fn concave(&mut self, polygon: &[Vec3]) -> Result<Option<&[u32]>> {
        /// A tangled outline takes quadratic time.
        const MAX_CORNERS: usize = 50_000;
        let first = polygon[0];
        let fan = || polygon[1..].array_windows().map(|&[b, c]| (b - first).as_dvec3().cross((c - first).as_dvec3()));
        let normal: DVec3 = fan().sum();
        let needs_cutting = fan().any(|facing| facing.dot(normal) < 0.0);
        let Some(facing) = normal.try_normalize().filter(|_| needs_cutting) else { return Ok(None) };
        ensure!(
            polygon.len() <= MAX_CORNERS,
            "a concave face is past the limit of {MAX_CORNERS} corners; export the model as triangles"
        );
        let (across, up) = facing.as_vec3().any_orthonormal_pair();
        self.flat.clear();
        self.flat.extend(polygon.iter().map(|&point| Vec2::new(across.dot(point - first), up.dot(point - first))));
        self.earcut.earcut(self.flat.iter().map(|point| point.as_dvec2().to_array()), &[], &mut self.triangles);
        for triangle in self.triangles.as_chunks_mut::<3>().0 {
            let [a, b, c] = triangle.map(|corner| polygon[corner as usize].as_dvec3());
            if (b - a).cross(c - a).dot(normal) < 0.0 {
                triangle.swap(1, 2);
            }
        }
        self.triangles.resize(3 * (polygon.len() - 2), 0);
        Ok(Some(&self.triangles))
    }
}
