//! STL, binary and text. Triangles stay unwelded and their stored normals are ignored, as slicers ignore them.

use std::io::Read;
use std::os::unix::fs::FileExt;

use anyhow::{Result, ensure};
use glam::{DVec3, Vec3};

use super::ModelSource;
use super::geometry::{Positions, Triangulator, fan_triangles, recentre, reserve};
use super::look::{UNCOLORED, add_part, from_srgb_bytes};
use super::text::{BLOCK, Text, truncated, unmarked};
use crate::world::{Mesh, Model};

const HEADER: usize = 84;
const FACET: usize = 50;

pub(super) fn load(source: &ModelSource) -> Result<Model> {
    let mut head = [0; 512];
    let head_length = source.file.read_at(&mut head, 0)?;
    let (head, length) = (&head[..head_length], source.file.metadata()?.len());
    let (mesh, origin) = if is_text(head, length) { read_text(source)? } else { read_binary(source, length)? };
    let mut model = Model { up: Some(DVec3::Z), ..Model::default() };
    add_part(&mut model, mesh, None, origin, source.assets);
    Ok(model)
}

fn stated_count(head: &[u8]) -> Option<u64> {
    Some(u32::from_le_bytes(*head.get(HEADER - 4..)?.first_chunk()?).into())
}

/// Many binary files open with "solid" too, so the word decides nothing.
fn is_text(head: &[u8], length: u64) -> bool {
    let fits_binary = stated_count(head).is_some_and(|count| length == HEADER as u64 + count * FACET as u64);
    let has_word = |word: &[u8]| head.windows(word.len()).any(|window| window.eq_ignore_ascii_case(word));
    let has_mark = encoding_rs::Encoding::for_bom(head).is_some();
    !fits_binary && (has_mark || !head.contains(&0) || has_word(b"outer loop"))
}

fn read_binary(source: &ModelSource, length: u64) -> Result<(Mesh, DVec3)> {
    let mut header = [0; HEADER];
    (&source.file).read_exact(&mut header).map_err(|_| truncated("its header"))?;
    let count = facet_count(&header, length - HEADER as u64, source)?;
    let (mut positions, mut attributes) = (Vec::<Vec3>::new(), Vec::new());
    reserve(&mut positions, 3 * count)?;
    let mut block = vec![[0; FACET]; count.min(BLOCK / FACET)];
    while positions.len() < 3 * count {
        let done = positions.len() / 3;
        let facets = &mut block[..(count - done).min(BLOCK / FACET)];
        (&source.file).read_exact(facets.as_flattened_mut())?;
        positions.extend(facets.iter().flat_map(corners));
        if facets.iter().any(|facet| attribute(facet) != 0) {
            attributes.resize(done, 0);
            attributes.extend(facets.iter().map(attribute));
        }
    }
    let origin = recentre(&mut positions);
    Ok((Mesh { colors: colors(&header, &attributes, count), positions, ..Mesh::default() }, origin))
}

fn facet_count(header: &[u8], body: u64, source: &ModelSource) -> Result<usize> {
    let (stated, held) = (stated_count(header).unwrap_or_default(), body / FACET as u64);
    ensure!(
        stated <= held,
        "the file is truncated: its header counts {stated} triangles, but it holds {held}; export or download it again"
    );
    // Exporters that stream leave the count at zero, or stale.
    if stated == 0 || body.is_multiple_of(FACET as u64) {
        return Ok(held as usize);
    }
    if stated < held {
        source.assets.warn(format!("{} bytes after the last triangle are ignored", body - stated * FACET as u64));
    }
    Ok(stated as usize)
}

fn corners(facet: &[u8; FACET]) -> [Vec3; 3] {
    let numbers = facet[12..].as_chunks().0;
    bytemuck::cast::<[f32; 9], _>(std::array::from_fn(|index| f32::from_le_bytes(numbers[index])))
}

fn attribute(facet: &[u8; FACET]) -> u16 {
    u16::from_le_bytes([facet[48], facet[49]])
}

/// Vertex colours from the facets' five bits a channel. `attributes` may stop early, where only zeros follow.
///
/// Materialise Magics puts the part's colour in the header and red in the low bits, and clears the top bit of a
/// facet with a colour of its own. VisCAM and SolidView put blue there, and set the top bit.
fn colors(header: &[u8], attributes: &[u16], count: usize) -> Vec<[u16; 4]> {
    let magics = memchr::memmem::find(header, b"COLOR=").and_then(|at| header[at + 6..].first_chunk::<3>());
    let whole = magics.map_or(UNCOLORED, |&[red, green, blue]| from_srgb_bytes([red, green, blue, 255]));
    let is_marked = |attribute: &u16| attribute >> 15 == 1;
    if magics.is_none() && !attributes.iter().any(is_marked) {
        return Vec::new();
    }
    let color = |attribute: u16| {
        let [low, middle, high] = [0, 5, 10].map(|shift| (((attribute >> shift & 31) * 255 + 15) / 31) as u8);
        match (magics, is_marked(&attribute)) {
            (Some(_), false) if !attributes.is_empty() => from_srgb_bytes([low, middle, high, 255]),
            (None, true) => from_srgb_bytes([high, middle, low, 255]),
            _ => whole,
        }
    };
    (0..count).flat_map(|facet| [color(attributes.get(facet).copied().unwrap_or(0)); 3]).collect()
}

fn read_text(source: &ModelSource) -> Result<(Mesh, DVec3)> {
    let mut text = Text::new(unmarked(&source.file), 0);
    let (mut positions, mut outline, mut triangulator) = (Positions::default(), Vec::new(), Triangulator::default());
    let (mut in_facet, mut in_solid, mut is_stl) = (false, false, false);
    while text.next_line()? {
        while text.has_more() {
            let word = text.word();
            let is = |keyword: &[u8]| word.eq_ignore_ascii_case(keyword);
            if is(b"vertex") && in_facet {
                outline.push(text.point()?);
            } else if is(b"endloop") || is(b"endfacet") {
                add_facet(&outline, &mut triangulator, &mut positions)?;
                outline.clear();
                in_facet = false;
            } else if is(b"facet") || is(b"loop") {
                in_facet = true;
            } else if is(b"solid") || is(b"endsolid") || is(b"end") {
                (in_solid, is_stl) = (is(b"solid"), true);
                // A name may hold keywords, and a file may be all on one line.
                text.skip_to(b"facet normal");
            }
        }
    }
    if in_facet {
        return Err(truncated("the middle of a facet"));
    }
    ensure!(is_stl || positions.len() > 0, "it is text, but has no STL solid in it; check the file's type");
    if in_solid {
        source.assets.warn("the file has no closing `endsolid`, so it may be truncated");
    }
    let (positions, origin) = positions.finish();
    Ok((Mesh { positions, ..Mesh::default() }, origin))
}

/// Some exporters write polygons.
fn add_facet(outline: &[DVec3], triangulator: &mut Triangulator, positions: &mut Positions) -> Result<()> {
    let near = || outline.iter().map(|point| (point - outline[0]).as_vec3()).collect::<Vec<_>>();
    match if outline.len() > 3 { triangulator.concave(&near())? } else { None } {
        Some(corners) => corners.iter().for_each(|&corner| positions.push(outline[corner as usize])),
        None => fan_triangles(outline).for_each(|point| positions.push(point)),
    }
    Ok(())
}
