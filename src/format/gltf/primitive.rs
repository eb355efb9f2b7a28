//! A mesh primitive's vertices, with what skins and morphs them.

use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use glam::{DVec3, Vec2, Vec3, Vec4};

use super::buffers::{Data, Lazy};
use super::deform::{Influences, MorphTarget, Shape};
use super::draco::Decoded;
use super::schema::{Attributes, Primitive};
use crate::assets::Assets;
use crate::format::geometry;
use crate::world::{Mesh, Topology};

/// How much of a primitive is put to use.
pub struct Needs {
    pub uv_sets: usize,
    pub skin: bool,
    /// For each morph target, whether its weight is ever other than zero.
    pub targets: Vec<bool>,
}

/// Reads primitives. Threads can share it.
pub struct Reader<'a> {
    data: &'a Data<'a>,
    assets: &'a Assets,
    /// Many primitives may each use a few vertices of one long accessor, which is then read once.
    shared: Vec<Lazy<Vec<f32>>>,
}

impl<'a> Reader<'a> {
    pub fn new(data: &'a Data, assets: &'a Assets) -> Self {
        Self { data, assets, shared: Lazy::list(data.document.accessors.len()) }
    }

    /// `None` if there is nothing to draw.
    pub fn read(&self, primitive: &Primitive, needs: &Needs) -> Result<Option<Shape>> {
        let Some(&positions) = primitive.attributes.get("POSITION") else {
            self.assets.warn("a primitive has no positions and is left out");
            return Ok(None);
        };
        let draco = Decoded::of(self.data, primitive)?;
        let count = draco.as_ref().map_or(self.data.accessor(positions)?.count, Decoded::vertex_count);
        let (mode, stored) = match (&draco, primitive.mode.unwrap_or(TRIANGLES)) {
            (Some(_), POINTS) => (POINTS, None),
            (Some(draco), _) => draco.triangles()?.map_or((POINTS, None), |faces| (TRIANGLES, Some(faces))),
            (None, mode) => (mode, primitive.indices.map(|index| self.data.indices(index)).transpose()?),
        };
        if stored.as_ref().is_some_and(Vec::is_empty) || count == 0 {
            return Ok(None);
        }
        let mut indices = stored.unwrap_or_default();
        let used = compact(self.data, &mut indices, count)?;
        let vertices = Vertices { reader: self, draco, count, used };
        let mut mesh = vertices.mesh(&primitive.attributes, needs.uv_sets)?;
        mesh.indices = indices;
        if !join(self.data, mode, &mut mesh)? {
            return Ok(None);
        }
        geometry::drop_non_finite(&mut mesh, self.assets);
        if mesh.positions.is_empty() {
            return Ok(None);
        }
        let influences = if needs.skin { vertices.influences(&primitive.attributes)? } else { Vec::new() };
        let targets = (primitive.targets.iter().zip(&needs.targets).enumerate())
            .filter(|(_, (_, needed))| **needed)
            .map(|(index, (target, _))| vertices.target(index, target, mesh.uvs.len()))
            .collect::<Result<_>>()?;
        let origin = if influences.is_empty() { geometry::recentre(&mut mesh.positions) } else { DVec3::ZERO };
        Ok(Some(Shape { mesh: Arc::new(mesh), origin, influences, targets }))
    }
}

const POINTS: u32 = 0;
const LINES: u32 = 1;
const LINE_LOOP: u32 = 2;
const LINE_STRIP: u32 = 3;
const TRIANGLES: u32 = 4;
const TRIANGLE_STRIP: u32 = 5;
const TRIANGLE_FAN: u32 = 6;

/// Turns any mode into a list of whole points, lines or triangles. Says whether there are any.
fn join(data: &Data, mode: u32, mesh: &mut Mesh) -> Result<bool> {
    mesh.topology = match mode {
        POINTS => Topology::Points,
        LINES | LINE_LOOP | LINE_STRIP => Topology::Lines,
        TRIANGLES | TRIANGLE_STRIP | TRIANGLE_FAN => Topology::Triangles,
        _ => bail!("{mode} is not a primitive mode; export it again"),
    };
    let corners = mesh.topology.corners();
    if matches!(mode, POINTS | LINES | TRIANGLES) && mesh.corner_count().is_multiple_of(corners) {
        return Ok(true);
    }
    data.allowance.spend(mesh.corner_count(), corners * size_of::<u32>())?;
    let mut run = std::mem::take(&mut mesh.indices);
    if run.is_empty() {
        run.extend(0..mesh.positions.len() as u32);
    }
    if mode == LINE_LOOP && run.len() > 2 {
        run.push(run[0]);
    }
    mesh.indices = match mode {
        LINE_LOOP | LINE_STRIP => geometry::strip_lines(&run).collect(),
        TRIANGLE_STRIP => geometry::strip_triangles(&run).collect(),
        TRIANGLE_FAN => geometry::fan_triangles(&run).collect(),
        _ => {
            run.truncate(run.len() / corners * corners);
            run
        }
    };
    Ok(!mesh.indices.is_empty())
}

/// Checks indices. If they leave vertices out, renumbers them and returns the old numbers of the rest.
fn compact(data: &Data, indices: &mut [u32], count: usize) -> Result<Option<Vec<u32>>> {
    let Some(most) = indices.iter().copied().max() else { return Ok(None) };
    ensure!((most as usize) < count, "the index {most} is out of range for {count} vertices; export it again");
    if count <= indices.len() {
        let mut seen = vec![false; count];
        indices.iter().for_each(|&index| seen[index as usize] = true);
        if !seen.contains(&false) {
            return Ok(None);
        }
    }
    let least = indices.iter().copied().min().unwrap_or(0);
    let span = (most - least) as usize + 1;
    ensure!(
        span as u64 <= data.allowance.left() / 4,
        "its count of {count} vertices is past the limit; export it again"
    );
    // One more than each vertex's new number, so that the table starts as untouched zero pages.
    let (mut renumbered, mut used) = (vec![0u32; span], Vec::new());
    for index in indices {
        let number = &mut renumbered[(*index - least) as usize];
        if *number == 0 {
            used.push(*index);
            *number = used.len() as u32;
        }
        *index = *number - 1;
    }
    Ok(Some(used))
}

/// The attributes of one primitive, wherever they are stored.
struct Vertices<'a> {
    reader: &'a Reader<'a>,
    draco: Option<Decoded<'a>>,
    count: usize,
    used: Option<Vec<u32>>,
}

impl Vertices<'_> {
    fn mesh(&self, attributes: &Attributes, uv_sets: usize) -> Result<Mesh> {
        let mut normals: Vec<Vec3> = self.vectors(attributes, "NORMAL", true)?;
        // Some exporters write zeros for normals that they do not have.
        if normals.iter().all(|normal| *normal == Vec3::ZERO) {
            normals = Vec::new();
        }
        // Tangents mean nothing without the normals that they were made for.
        let tangents = if normals.is_empty() { Vec::new() } else { self.tangents(attributes)? };
        let mut uvs = self.uvs(attributes, uv_sets, true)?;
        while uvs.pop_if(|set| set.is_empty()).is_some() {}
        let positions = self.vectors(attributes, "POSITION", true)?;
        let levels = |color: Vec4| (color * 65535.0 + 0.5).to_array().map(|level| level as u16);
        let colors = self.colors(attributes, true)?.into_iter().map(levels).collect();
        Ok(Mesh { positions, normals, tangents, uvs, colors, ..Mesh::default() })
    }

    fn uvs(&self, attributes: &Attributes, sets: usize, own: bool) -> Result<Vec<Vec<Vec2>>> {
        (0..sets).map(|set| self.vectors(attributes, &format!("TEXCOORD_{set}"), own)).collect()
    }

    fn tangents(&self, attributes: &Attributes) -> Result<Vec<Vec4>> {
        // Without their handedness they are better derived again.
        if self.width_of(attributes, "TANGENT")? != 4 {
            return Ok(Vec::new());
        }
        let numbers = self.floats(attributes, "TANGENT", 4, true)?;
        Ok(numbers.chunks_exact(4).map(Vec4::from_slice).collect())
    }

    /// With no alpha, the primitive's `own` colours are opaque, and a target's leave alpha as it is.
    fn colors(&self, attributes: &Attributes, own: bool) -> Result<Vec<Vec4>> {
        let width = self.width_of(attributes, "COLOR_0")?.clamp(3, 4);
        let color = |color: &[f32]| Vec3::from_slice(color).extend(color.get(3).copied().unwrap_or(own.into()));
        Ok(self.floats(attributes, "COLOR_0", width, own)?.chunks_exact(width).map(color).collect())
    }

    fn influences(&self, attributes: &Attributes) -> Result<Vec<Influences>> {
        let names = (0..).map(|set| (format!("JOINTS_{set}"), format!("WEIGHTS_{set}")));
        let present =
            names.take_while(|(joints, weights)| [joints, weights].iter().all(|n| attributes.contains_key(*n)));
        let read = |(joints, weights): (String, String)| {
            let joints = self.floats(attributes, &joints, 4, true)?;
            let joints = joints.as_chunks().0.iter().map(|four| four.map(|joint| joint as u16)).collect();
            Ok(Influences { joints, weights: self.vectors(attributes, &weights, true)? })
        };
        present.map(read).collect()
    }

    fn target(&self, index: usize, attributes: &Attributes, uv_sets: usize) -> Result<MorphTarget> {
        let read = |name| self.vectors(attributes, name, false);
        Ok(MorphTarget {
            index,
            positions: read("POSITION")?,
            normals: read("NORMAL")?,
            tangents: read("TANGENT")?,
            uvs: self.uvs(attributes, uv_sets, false)?,
            colors: self.colors(attributes, false)?,
        })
    }

    fn width_of(&self, attributes: &Attributes, name: &str) -> Result<usize> {
        attributes.get(name).map_or(Ok(0), |&index| self.reader.data.accessor(index)?.width())
    }

    /// `T` is a run of floats with their alignment, so nothing is copied.
    fn vectors<T: bytemuck::Pod>(&self, attributes: &Attributes, name: &str, own: bool) -> Result<Vec<T>> {
        let numbers = self.floats(attributes, name, size_of::<T>() / size_of::<f32>(), own)?;
        Ok(bytemuck::try_cast_vec(numbers).unwrap_or_else(|(_, numbers)| bytemuck::pod_collect_to_vec(&numbers)))
    }

    /// Empty if the attribute is absent. Only the primitive's `own` attributes, not a target's, can be in Draco.
    fn floats(&self, attributes: &Attributes, name: &str, width: usize, own: bool) -> Result<Vec<f32>> {
        let Some(&index) = attributes.get(name) else { return Ok(Vec::new()) };
        let data = self.reader.data;
        let accessor = data.accessor(index)?;
        let fraction = name.starts_with("COLOR") || name.starts_with("WEIGHTS");
        let read = || {
            if let Some(draco) = self.draco.as_ref().filter(|_| own)
                && let Some(numbers) = draco.floats(name, width, accessor.normalizer(fraction))?
            {
                return Ok(self.pick(&numbers, width)?.unwrap_or(numbers));
            }
            if self.used.is_none() {
                let mut numbers = data.floats(index, width, fraction)?;
                self.pick(&numbers, width)?;
                numbers.truncate(self.count * width);
                return Ok(numbers);
            }
            let numbers = self.reader.shared[index].get(|| data.floats(index, width, fraction))?;
            anyhow::Ok(self.pick(numbers, width)?.unwrap_or_default())
        };
        read().with_context(|| name.to_owned())
    }

    /// The numbers of the vertices in use, unless that is all of them.
    fn pick(&self, numbers: &[f32], width: usize) -> Result<Option<Vec<f32>>> {
        let found = numbers.len() / width;
        ensure!(found >= self.count, "it has {found} elements for {} vertices; export it again", self.count);
        let Some(used) = &self.used else { return Ok(None) };
        self.reader.data.allowance.spend(used.len(), width * size_of::<f32>())?;
        let mut picked = Vec::with_capacity(used.len() * width);
        used.iter().for_each(|&vertex| picked.extend_from_slice(&numbers[vertex as usize * width..][..width]));
        Ok(Some(picked))
    }
}
