//! Faces whose corners number each attribute on its own, as most formats have them, and their way into meshes.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;

use anyhow::{Error, Result, anyhow};
use glam::{Vec2, Vec3};

use super::colors::UNCOLORED;
use super::geometry::{Triangulator, fan_triangles, strip_lines};
pub(super) use crate::world::normals::ABSENT;
use crate::world::normals::{self, Smoothing};
use crate::world::{Mesh, Topology};

/// What corners point into.
///
/// If no corner names an attribute that has one value for each position, the positions' numbers serve.
#[derive(Clone, Default)]
pub(super) struct Pools {
    pub positions: Vec<Vec3>,
    pub uvs: Vec<Vec2>,
    /// Further UV sets, numbered as `uvs` is.
    pub more_uvs: Vec<Vec<Vec2>>,
    pub normals: Vec<Vec3>,
    pub colors: Vec<[u16; 4]>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Corner {
    pub position: u32,
    pub uv: u32,
    pub normal: u32,
    pub color: u32,
}

impl Corner {
    pub fn at(position: u32) -> Self {
        Self { position, uv: ABSENT, normal: ABSENT, color: ABSENT }
    }
}

/// What a stretch of faces has in common.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Style {
    /// The loader's own number. Each gets a mesh.
    pub material: usize,
    pub smoothing: Smoothing,
}

/// The faces of one material.
pub(super) struct Piece {
    pub material: usize,
    pub mesh: Mesh,
    /// Each vertex's number among the pool's positions; empty if they are the same.
    pub sources: Vec<u32>,
}

/// Points, lines or polygons, in any number of styles.
#[derive(Default)]
pub(super) struct Faces {
    topology: Topology,
    positions: Vec<u32>,
    // These stop at the last corner that has one, so a bare mesh pays nothing for them.
    uvs: Vec<u32>,
    normals: Vec<u32>,
    colors: Vec<u32>,
    /// The corners of each fan that stands for a polygon, until the positions are known.
    fans: Vec<Range<usize>>,
    /// The corner at which each style starts.
    styles: Vec<(usize, Style)>,
}

impl Faces {
    pub fn new(topology: Topology) -> Self {
        Self { topology, ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.positions.is_empty()
    }

    /// Adds points, a line through the corners, or a polygon.
    #[inline]
    pub fn add(&mut self, corners: &[Corner], style: Style) {
        let start = self.plain(style).len();
        match (self.topology, corners.len()) {
            (Topology::Points, _) | (Topology::Triangles, 3) => corners.iter().for_each(|&corner| self.push(corner)),
            (Topology::Lines, _) => strip_lines(corners).for_each(|corner| self.push(corner)),
            (Topology::Triangles, ..3) => {}
            (Topology::Triangles, _) => {
                fan_triangles(corners).for_each(|corner| self.push(corner));
                self.fans.push(start..self.positions.len());
            }
        }
    }

    /// Where to append whole triangles that have positions alone.
    #[inline]
    pub fn plain(&mut self, style: Style) -> &mut Vec<u32> {
        if self.styles.last().is_none_or(|(_, last)| *last != style) {
            self.styles.push((self.positions.len(), style));
        }
        &mut self.positions
    }

    /// Replaces the loader's numbers, which may join some.
    pub fn renumber(&mut self, new: impl Fn(usize) -> usize) {
        self.styles.iter_mut().for_each(|(_, style)| style.material = new(style.material));
    }

    pub fn forget_colors(&mut self) {
        self.colors = Vec::new();
    }

    #[inline]
    fn push(&mut self, corner: Corner) {
        self.positions.push(corner.position);
        self.set_attributes(self.positions.len() - 1, corner);
    }

    #[inline]
    fn set_attributes(&mut self, at: usize, corner: Corner) {
        let Self { uvs, normals, colors, .. } = self;
        for (indices, index) in [(uvs, corner.uv), (normals, corner.normal), (colors, corner.color)] {
            if at < indices.len() {
                indices[at] = index;
            } else if index != ABSENT {
                indices.resize(at, ABSENT);
                indices.push(index);
            }
        }
    }

    #[inline]
    fn corner(&self, at: usize) -> Corner {
        let index = |indices: &[u32]| indices.get(at).copied().unwrap_or(ABSENT);
        let (uv, normal, color) = (index(&self.uvs), index(&self.normals), index(&self.colors));
        Corner { position: self.positions[at], uv, normal, color }
    }

    /// A mesh for each material, with only the vertices that it uses.
    pub fn into_meshes(mut self, mut pools: Cow<Pools>) -> Result<Vec<Piece>> {
        if self.is_empty() {
            return Ok(Vec::new());
        }
        let uses_every_position = self.check_positions(pools.positions.len())?;
        self.cut_concave_polygons(&pools.positions)?;
        let has_own_normals = self.normals.is_empty() && pools.normals.len() == pools.positions.len();
        if self.topology == Topology::Triangles && !has_own_normals {
            let runs = self.runs().map(|(corners, style)| (corners.len() / 3, style.smoothing)).collect::<Vec<_>>();
            let Pools { positions, normals, .. } = pools.to_mut();
            normals::complete(positions, &self.positions, &runs, normals, &mut self.normals);
        }
        let mut materials = BTreeMap::<_, Vec<_>>::new();
        for (corners, style) in self.runs().filter(|(corners, _)| !corners.is_empty()) {
            materials.entry(style.material).or_default().push(corners);
        }
        let is_plain = self.uvs.is_empty() && self.normals.is_empty() && self.colors.is_empty();
        if is_plain && uses_every_position && materials.len() == 1 {
            let material = materials.into_keys().next().unwrap_or_default();
            return Ok(vec![Piece { material, mesh: self.into_plain_mesh(pools.into_owned()), sources: Vec::new() }]);
        }
        let mut latest = vec![ABSENT; pools.positions.len()];
        Ok(materials.into_iter().map(|(material, runs)| self.weld(material, runs, &pools, &mut latest)).collect())
    }

    fn runs(&self) -> impl Iterator<Item = (Range<usize>, Style)> {
        let ends = self.styles.iter().skip(1).map(|(start, _)| *start).chain([self.positions.len()]);
        self.styles.iter().zip(ends).map(|(&(start, style), end)| (start..end, style))
    }

    /// Refuses an index out of range, and says whether every position is used.
    fn check_positions(&self, count: usize) -> Result<bool> {
        let mut used = vec![false; count];
        for &index in &self.positions {
            *used.get_mut(index as usize).ok_or_else(|| bad_vertex_index(index, count))? = true;
        }
        Ok(!used.contains(&false))
    }

    fn cut_concave_polygons(&mut self, positions: &[Vec3]) -> Result<()> {
        let (mut triangulator, mut points) = (Triangulator::default(), Vec::new());
        for fan in std::mem::take(&mut self.fans) {
            let outline = [fan.start, fan.start + 1].into_iter().chain(fan.clone().skip(2).step_by(3));
            points.clear();
            points.extend(outline.clone().map(|at| positions[self.positions[at] as usize]));
            if let Some(triangles) = triangulator.concave(&points)? {
                let corners: Vec<_> = outline.map(|at| self.corner(at)).collect();
                for (at, &number) in fan.zip(triangles) {
                    self.positions[at] = corners[number as usize].position;
                    self.set_attributes(at, corners[number as usize]);
                }
            }
        }
        Ok(())
    }

    fn into_plain_mesh(self, pools: Pools) -> Mesh {
        fn if_one_each<T>(values: Vec<T>, count: usize) -> Option<Vec<T>> {
            (values.len() == count).then_some(values)
        }
        let count = pools.positions.len();
        Mesh {
            topology: self.topology,
            positions: pools.positions,
            normals: if_one_each(pools.normals, count).unwrap_or_default(),
            uvs: if_one_each(pools.uvs, count).into_iter().collect(),
            colors: if_one_each(pools.colors, count).unwrap_or_default(),
            indices: self.positions,
            ..Mesh::default()
        }
    }

    /// Makes equal corners one vertex. `latest` is each position's newest vertex, and is left all absent again.
    fn weld(&self, material: usize, runs: Vec<Range<usize>>, pools: &Pools, latest: &mut [u32]) -> Piece {
        /// Looking no further back keeps the hub of a huge fan from taking quadratic time.
        const LOOK_BACK: usize = 8;
        // Each with the vertex before it at the same position.
        let mut vertices: Vec<(Corner, u32)> = Vec::new();
        let mut indices = Vec::with_capacity(runs.iter().map(Range::len).sum());
        for corner in runs.into_iter().flatten().map(|at| self.corner(at)) {
            let newest = &mut latest[corner.position as usize];
            let present = |vertex: u32| (vertex != ABSENT).then_some(vertex);
            let earlier = std::iter::successors(present(*newest), |&vertex| present(vertices[vertex as usize].1));
            let equal = earlier.take(LOOK_BACK).find(|&vertex| vertices[vertex as usize].0 == corner);
            indices.push(equal.unwrap_or_else(|| {
                vertices.push((corner, *newest));
                *newest = vertices.len() as u32 - 1;
                *newest
            }));
        }
        let corners = || vertices.iter().map(|(corner, _)| corner);
        corners().for_each(|corner| latest[corner.position as usize] = ABSENT);
        let index = |named: &[u32], pool: usize, own: fn(&Corner) -> u32| {
            let by_position = named.is_empty() && pool == pools.positions.len();
            corners().map(move |corner| if by_position { corner.position } else { own(corner) })
        };
        let uv_sets = std::iter::once(&pools.uvs).chain(&pools.more_uvs);
        let uvs = uv_sets.map(|set| gather(set, index(&self.uvs, set.len(), |corner| corner.uv), Vec2::ZERO));
        let normals = index(&self.normals, pools.normals.len(), |corner| corner.normal);
        let colors = index(&self.colors, pools.colors.len(), |corner| corner.color);
        let mesh = Mesh {
            topology: self.topology,
            positions: corners().map(|corner| pools.positions[corner.position as usize]).collect(),
            normals: gather(&pools.normals, normals, Vec3::ZERO),
            uvs: uvs.take_while(|set| !set.is_empty()).collect(),
            colors: gather(&pools.colors, colors, UNCOLORED),
            indices,
            ..Mesh::default()
        };
        Piece { material, mesh, sources: corners().map(|corner| corner.position).collect() }
    }
}

/// The values at these indices, or nothing if none of them is in the pool.
fn gather<T: Copy>(pool: &[T], indices: impl Iterator<Item = u32> + Clone, fallback: T) -> Vec<T> {
    if pool.is_empty() || indices.clone().all(|index| index as usize >= pool.len()) {
        return Vec::new();
    }
    indices.map(|index| pool.get(index as usize).copied().unwrap_or(fallback)).collect()
}

#[cold]
pub(super) fn bad_vertex_index(index: u32, count: usize) -> Error {
    let index = index.cast_signed();
    anyhow!("a face has the vertex index {index}, but there are only {count} vertices; export the model again")
}
