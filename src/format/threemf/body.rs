//! Turns an object's triangles and their properties into meshes, one for each look.

use std::borrow::Cow;
use std::collections::HashMap;
use std::mem::take;
use std::sync::Arc;

use anyhow::{Result, ensure};
use glam::{DVec3, Vec3, Vec4};

use super::document::Body;
use super::paint::{Paint, painted_patches};
use super::properties::{Layer, MetallicRoughness, Properties};
use super::slicer::Stretch;
use crate::assets::Assets;
use crate::format::faces::{ABSENT, Corner, Faces, Pools, Style, bad_vertex_index};
use crate::format::look::{append, cleaned};
use crate::world::{Material, Mesh};

/// How far each coat floats above the last, as a share of the object's size.
const COAT_GAP: f32 = 4e-4;
/// Paint and coats make many triangles of a few bytes, so the archive's limits do not bound them.
const MAX_PATCHES: usize = 4_000_000;

/// All that a mesh's material follows from.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Look {
    /// A slicer's filament; `None` takes that of whatever places the object.
    Filament(Option<u32>),
    Solid {
        name: String,
        color: [u16; 4],
        finish: Option<MetallicRoughness>,
    },
    /// Under the mesh's vertex colours.
    Coat {
        texture: Option<u32>,
        finish: Option<MetallicRoughness>,
        cover: Cover,
        /// What stands for the texture past edges that are not tiled.
        border: Option<[u16; 4]>,
    },
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Cover {
    Opaque,
    Blended,
    /// Cut out rather than blended, so that depth keeps it above a blended coat in any order of drawing.
    Topmost,
}

pub(super) struct Meshes {
    pub pieces: Vec<(Look, Arc<Mesh>)>,
    pub origin: DVec3,
}

pub(super) fn meshes(mut body: Body, properties: &Properties, volumes: &[Stretch], assets: &Assets) -> Result<Meshes> {
    let (positions, origin) = take(&mut body.positions).finish();
    let beams = take(&mut body.lattice).mesh(&positions)?;
    let mut painter = Painter { pools: Pools { positions, ..Pools::default() }, ..Painter::default() };
    let whole = body.property.map_or(Some(Look::Filament(None)), |(group, index)| solid(properties, group, index));
    match whole.clone().filter(|_| body.properties.is_empty() && body.paint.is_empty() && volumes.is_empty()) {
        Some(look) => {
            let style = painter.style(look);
            *painter.faces.plain(style) = body.indices;
        }
        None => painter.add_each(body, properties, volumes, assets)?,
    }
    let Painter { faces, pools, looks, .. } = painter;
    let pieces = faces.into_meshes(Cow::Owned(pools))?.into_iter().map(|it| (looks[it.material].clone(), it.mesh));
    let pieces = pieces.chain([(whole.unwrap_or(Look::Filament(None)), beams)]);
    let pieces = pieces.filter_map(|(look, mesh)| Some((look, Arc::new(cleaned(mesh, assets)?))));
    Ok(Meshes { pieces: pieces.collect(), origin })
}

/// The look of a property that is one colour and no more.
fn solid(properties: &Properties, group: u32, index: u32) -> Option<Look> {
    let mut coats = Vec::new();
    properties.resolve(group, [index; 3], &mut coats)?;
    let [Layer { colors: [color, ..], texture: None, finish, .. }] = coats[..] else { return None };
    let name = properties.name(group, index).unwrap_or("colour").to_owned();
    Some(Look::Solid { name, color: packed(color), finish })
}

fn packed(color: Vec4) -> [u16; 4] {
    (color * 65535.0).round().to_array().map(|channel| channel as u16)
}

#[derive(Default)]
struct Painter {
    pools: Pools,
    faces: Faces,
    looks: Vec<Look>,
    numbers: HashMap<Look, usize>,
    latest_look: usize,
    /// The corner that was last made at each position, whose attributes the next one usually repeats.
    latest: Vec<Corner>,
    gap: Option<f32>,
    patch_count: usize,
}

impl Painter {
    /// Adds the triangles one by one, each with its own look.
    fn add_each(&mut self, body: Body, properties: &Properties, volumes: &[Stretch], assets: &Assets) -> Result<()> {
        let count = self.pools.positions.len();
        if let Some(&index) = body.indices.iter().find(|&&index| index as usize >= count) {
            return Err(bad_vertex_index(index, count));
        }
        let own_color = match body.property.and_then(|(group, index)| solid(properties, group, index)) {
            Some(Look::Solid { color, .. }) => color,
            _ => packed(Material::NEUTRAL.extend(1.0)),
        };
        let (mut paint, mut volumes, mut coats) = (body.paint.iter().peekable(), volumes.iter().peekable(), Vec::new());
        for (number, &triangle) in body.indices.as_chunks().0.iter().enumerate() {
            let painted = paint.next_if(|paint| paint.triangle == number);
            while volumes.next_if(|(stretch, _)| *stretch.end() < number).is_some() {}
            let volume = volumes.peek().filter(|it| it.0.contains(&number)).map(|it| it.1).unwrap_or_default();
            let named = body.properties.get(number).copied().filter(|named| named[0] != ABSENT);
            match (painted, named.or(body.property.map(|(group, index)| [group, index, index, index]))) {
                _ if volume.is_hidden => {}
                (Some(paint), _) => self.add_painted(triangle, paint, volume.filament)?,
                (_, Some([group, indices @ ..])) if properties.resolve(group, indices, &mut coats).is_some() => {
                    self.add_coats(triangle, &coats, own_color)?;
                }
                (_, unknown) => {
                    if unknown.is_some() {
                        assets.warn("some triangles name a colour that the file does not have, and are drawn without");
                    }
                    self.add(triangle.map(Corner::at), Look::Filament(volume.filament));
                }
            }
        }
        Ok(())
    }

    fn style(&mut self, look: Look) -> Style {
        if self.looks.get(self.latest_look) != Some(&look) {
            self.latest_look =
                *self.numbers.entry(look).or_insert_with_key(|look| append(&mut self.looks, look.clone()));
        }
        Style { material: self.latest_look, ..Style::default() }
    }

    fn add(&mut self, corners: [Corner; 3], look: Look) {
        let style = self.style(look);
        self.faces.add(&corners, style);
    }

    fn points(&self, triangle: [u32; 3]) -> [Vec3; 3] {
        triangle.map(|index| self.pools.positions[index as usize])
    }

    fn new_patch(&mut self, points: [Vec3; 3]) -> Result<[u32; 3]> {
        self.patch_count += 1;
        ensure!(self.patch_count <= MAX_PATCHES, "its paint is past the limit of {MAX_PATCHES} patches; simplify it");
        Ok(points.map(|point| append(&mut self.pools.positions, point) as u32))
    }

    fn add_painted(&mut self, triangle: [u32; 3], paint: &Paint, unpainted: Option<u32>) -> Result<()> {
        let whole = self.points(triangle);
        painted_patches(paint, whole, |points, filament| {
            let patch = if paint.code.len() <= 2 && points == whole { triangle } else { self.new_patch(points)? };
            self.add(patch.map(Corner::at), Look::Filament(if filament == 0 { unpainted } else { Some(filament) }));
            Ok(())
        })
    }

    fn add_coats(&mut self, mut triangle: [u32; 3], coats: &[Layer], own_color: [u16; 4]) -> Result<()> {
        for (level, coat) in coats.iter().enumerate() {
            if level > 0 {
                let [a, b, c] = self.points(triangle);
                let lift = (b - a).cross(c - a).normalize_or_zero() * self.gap();
                triangle = self.new_patch([a + lift, b + lift, c + lift])?;
            }
            let cover = match level {
                0 if coat.colors.iter().all(|color| color.w >= 1.0) => Cover::Opaque,
                2.. if level + 1 == coats.len() => Cover::Topmost,
                _ => Cover::Blended,
            };
            let corners = [0, 1, 2].map(|corner| self.corner(triangle[corner], coat, corner));
            let border = coat.texture.map(|_| coat.border.map_or(own_color, packed));
            self.add(corners, Look::Coat { texture: coat.texture.map(|it| it.0), finish: coat.finish, cover, border });
        }
        Ok(())
    }

    fn gap(&mut self) -> f32 {
        *self.gap.get_or_insert_with(|| {
            let points = || self.pools.positions.iter().copied().filter(|point| point.is_finite());
            COAT_GAP * points().fold(Vec3::MIN, Vec3::max).distance(points().fold(Vec3::MAX, Vec3::min))
        })
    }

    fn corner(&mut self, position: u32, coat: &Layer, corner: usize) -> Corner {
        fn reuse<T: PartialEq>(pool: &mut Vec<T>, latest: u32, value: T) -> u32 {
            if pool.get(latest as usize) == Some(&value) { latest } else { append(pool, value) as u32 }
        }
        self.latest.resize(self.pools.positions.len(), Corner::at(0));
        let latest = &mut self.latest[position as usize];
        let color = reuse(&mut self.pools.colors, latest.color, packed(coat.colors[corner]));
        let uv = coat.texture.map_or(ABSENT, |(_, uvs)| reuse(&mut self.pools.uvs, latest.uv, uvs[corner]));
        *latest = Corner { color, uv, ..Corner::at(position) };
        *latest
    }
}
