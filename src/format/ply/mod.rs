//! Stanford PLY: meshes, triangle strips, edges, point clouds and Gaussian splats.

mod header;
mod record;
mod values;

use std::borrow::Cow;

use anyhow::{Result, ensure};
use glam::{DVec2, DVec3, Vec2, Vec4};

use self::header::{Element, Encoding, Header};
use self::record::{Field, Record};
use self::values::{Binary, Values};
use super::ModelSource;
use super::colors::{Colors, is_uniform};
use super::faces::{ABSENT, Corner, Faces, Piece, Pools, Style};
use super::geometry::{Positions, reserve, strip_triangles};
use super::look::{append, flip, still_part};
use super::text::{Text, unmarked};
use super::textures::TextureFiles;
use crate::world::{Map, Material, Mesh, Model, Slot, Topology, Unstated};

pub(super) fn load(source: &ModelSource) -> Result<Model> {
    let mut reader = unmarked(&source.file);
    let header = Header::read(&mut reader, source.file.metadata()?.len())?;
    let ply = match header.encoding {
        Encoding::Text => Ply::read(&header, Text::new(reader, header.line_count)),
        Encoding::LittleEndian => Ply::read(&header, Binary::<false>::new(reader)),
        Encoding::BigEndian => Ply::read(&header, Binary::<true>::new(reader)),
    };
    ply?.into_model(&header.textures, source)
}

#[derive(Default)]
struct Ply {
    vertices: Pools,
    origin: DVec3,
    polygons: Painted,
    edges: Painted,
    is_splat: bool,
}

/// Faces or edges, with the attributes that they have in place of their vertices'.
#[derive(Default)]
struct Painted {
    faces: Faces,
    colors: Vec<[u16; 4]>,
    uvs: Vec<Vec2>,
}

impl Ply {
    fn read(header: &Header, mut values: impl Values) -> Result<Self> {
        let mut ply = Self::default();
        // Whatever follows the last element that we draw need not be read.
        let is_drawn = |element: &Element| ["vertex", "face", "tristrips", "edge"].contains(&element.name.as_str());
        let needed = header.elements.iter().rposition(is_drawn).map_or(0, |last| last + 1);
        let has_data = |element: &&Element| element.count > 0 && (is_drawn(element) || !element.properties.is_empty());
        for element in header.elements[..needed].iter().filter(has_data) {
            let (mut record, count, values) = (Record::of(element), element.count, &mut values);
            match element.name.as_str() {
                "vertex" => ply.read_vertices(record, count, values)?,
                "face" | "tristrips" => ply.polygons.read(record, element, values)?,
                "edge" if record.has(&[Field::From, Field::To]) || record.has(&[Field::Corners]) => {
                    ply.edges.faces = Faces::new(Topology::Lines);
                    ply.edges.read(record, element, values)?;
                }
                _ => (0..count).try_for_each(|_| record.read(values))?,
            }
        }
        Ok(ply)
    }

    fn read_vertices(&mut self, mut record: Record, count: usize, values: &mut impl Values) -> Result<()> {
        const NORMAL: [Field; 3] = [Field::NormalX, Field::NormalY, Field::NormalZ];
        const SPLAT: [Field; 4] = [Field::SplatRed, Field::SplatGreen, Field::SplatBlue, Field::SplatOpacity];
        ensure!(record.has(&[Field::X, Field::Y]), "its vertices have no x and y; export it again, uncompressed");
        self.is_splat = record.has(&SPLAT);
        let (has_normals, has_uvs) = (record.has(&NORMAL) && !self.is_splat, record.has(&[Field::U, Field::V]));
        let mut colors = if self.is_splat { Some(Colors::of_bytes()) } else { record.colors() };
        let (mut positions, mut pools) = (Positions::with_capacity(count)?, Pools::default());
        for _ in 0..count {
            record.read(values)?;
            if let Some(colors) = &mut colors {
                let color = if self.is_splat { splat_color(record.get(SPLAT)) } else { Some(record.color()) };
                let Some(color) = color else { continue };
                colors.push(color);
            }
            positions.push(record.get([Field::X, Field::Y, Field::Z]).into());
            if has_normals {
                pools.normals.push(DVec3::from(record.get(NORMAL)).as_vec3());
            }
            if has_uvs {
                pools.uvs.push(flip(DVec2::from(record.get([Field::U, Field::V])).as_vec2()));
            }
        }
        (pools.positions, self.origin) = positions.finish();
        self.vertices = Pools { colors: colors.unwrap_or_default().finish(), ..pools };
        Ok(())
    }

    fn into_model(self, textures: &[String], source: &ModelSource) -> Result<Model> {
        let meshes = if self.polygons.faces.is_empty() && self.edges.faces.is_empty() {
            let Pools { positions, normals, colors, .. } = self.vertices;
            let mesh = Mesh { topology: Topology::Points, positions, normals, colors, ..Mesh::default() };
            vec![Piece { material: 0, mesh, sources: Vec::new() }]
        } else {
            let mut meshes = self.edges.into_meshes(Cow::Borrowed(&self.vertices))?;
            meshes.extend(self.polygons.into_meshes(Cow::Owned(self.vertices))?);
            meshes
        };
        // Splats are trained in camera coordinates, where +Y is down.
        let up = self.is_splat.then_some(DVec3::NEG_Y);
        let unstated = Unstated { smoothing: true, fillers: true, tints: true, mixing: true, color_use: false };
        let mut model = Model { up, unstated, ..Model::default() };
        let mut files = TextureFiles::default();
        // MeshLab's `<this>` stands for it.
        let stem = source.path.file_stem().unwrap_or_default().to_string_lossy();
        for Piece { material: texture, mesh, .. } in meshes {
            let name = textures.get(texture).filter(|_| !mesh.uvs.is_empty()).map(|name| name.replace("<this>", &stem));
            let image = name.map(|name| files.image(&[name.as_bytes()], source, &mut model.images)).transpose()?;
            let material = image.map(|image| {
                let maps = [(Slot::BaseColor, Map::of(image))].into();
                append(&mut model.materials, Material { maps, roughness: 0.8, ..Material::plastic(Vec4::ONE) })
            });
            model.parts.extend(still_part(mesh, material, self.origin, source.assets));
        }
        Ok(model)
    }
}

/// A splat's colour from all sides, out of 255, unless it is too faint to stand for a point.
fn splat_color([red, green, blue, logit]: [f64; 4]) -> Option<[f64; 4]> {
    const FIRST_HARMONIC: f64 = 0.282_094_791_773_878_14;
    let [red, green, blue] = [red, green, blue].map(|weight| ((0.5 + FIRST_HARMONIC * weight) * 255.0).round());
    (logit > -3.0).then_some([red, green, blue, 255.0])
}

impl Painted {
    fn read(&mut self, mut record: Record, element: &Element, values: &mut impl Values) -> Result<()> {
        let has_ends = record.has(&[Field::From, Field::To]) && element.name == "edge";
        ensure!(has_ends || record.has(&[Field::Corners]), "its faces have no vertex_indices; export it again");
        let (is_strip, is_bare) = (element.name == "tristrips", element.name == "face" && record.is_bare_face());
        let (mut colors, mut corners, mut left) = (record.colors(), Vec::new(), element.count);
        // A header may count more faces than the file has, so room that cannot be had is no error yet.
        reserve(self.faces.plain(Style::default()), 3 * left).ok();
        while left > 0 {
            record.read(values)?;
            left -= 1;
            if has_ends {
                record.corners = record.get([Field::From, Field::To]).map(record::index).into();
            }
            let style = Style { material: record.get([Field::Texture])[0] as usize, ..Style::default() };
            let color = colors.as_mut().map_or(ABSENT, |colors| {
                colors.push(record.color());
                (self.colors.len() + colors.len() - 1) as u32
            });
            corners.clear();
            let corner = |position| Corner { color, ..Corner::at(position) };
            if is_strip {
                // An index of -1 starts a new strip.
                corners.extend(record.corners.split(|&index| index == ABSENT).flat_map(strip_triangles).map(corner));
                corners.chunks(3).for_each(|triangle| self.faces.add(triangle, style));
                continue;
            }
            corners.extend(record.corners.iter().copied().map(corner));
            for (corner, &uv) in corners.iter_mut().zip(record.corner_uvs.as_chunks().0) {
                corner.uv = append(&mut self.uvs, flip(Vec2::from_array(uv))) as u32;
            }
            self.faces.add(&corners, style);
            if is_bare {
                left -= values.triangles(left, self.faces.plain(style));
            }
        }
        self.colors.extend(colors.unwrap_or_default().finish());
        Ok(())
    }

    fn into_meshes(mut self, mut pools: Cow<Pools>) -> Result<Vec<Piece>> {
        if !self.uvs.is_empty() {
            pools.to_mut().uvs = self.uvs;
        }
        // Where both have colours, an exporter has usually filled one of them in with a default.
        if !self.colors.is_empty()
            && (pools.colors.is_empty() || !is_uniform(&self.colors) || is_uniform(&pools.colors))
        {
            pools.to_mut().colors = self.colors;
        } else {
            self.faces.forget_colors();
        }
        self.faces.into_meshes(pools)
    }
}
