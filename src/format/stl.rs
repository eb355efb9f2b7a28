//! STL, binary and text. Stored normals are ignored, as slicers ignore them.

use std::io::Read;
use std::os::unix::fs::FileExt;

use anyhow::{Result, ensure};
use glam::{DVec3, Vec3};

use super::ModelSource;
use super::colors::{UNCOLORED, from_srgb_bytes};
use super::geometry::{Positions, Triangulator, fan_triangles, recentre, reserve};
use super::look::{append, still_part};
use super::text::{BLOCK, Text, truncated, unmarked};
use crate::world::{Mesh, Model, Unstated};

const HEADER: usize = 84;
const FACET: usize = 50;

pub(super) fn load(source: &ModelSource) -> Result<Model> {
    let mut head = [0; 512];
    let head_length = source.file.read_at(&mut head, 0)?;
    let (head, length) = (&head[..head_length], source.file.metadata()?.len());
    let (mesh, origin) = if is_text(head, length) { read_text(source)? } else { read_binary(source, length)? };
    // The tools that write colours sign the header. Others may leave anything in those bytes.
    let color_use = head.iter().take(HEADER - 4).all(|&byte| byte <= b' ');
    Ok(Model {
        parts: still_part(mesh, None, origin, source.assets).into_iter().collect(),
        up: Some(DVec3::Z),
        unstated: Unstated { fillers: true, color_use, ..Unstated::default() },
        ..Model::default()
    })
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
    let (mut welder, mut attributes) = (Welder::for_corners(3 * count)?, Vec::new());
    let mut block = vec![[0; FACET]; count.min(BLOCK / FACET)];
    for done in (0..count).step_by(BLOCK / FACET) {
        let facets = &mut block[..(count - done).min(BLOCK / FACET)];
        (&source.file).read_exact(facets.as_flattened_mut())?;
        facets.iter().flat_map(corners).for_each(|corner| welder.push(corner));
        if facets.iter().any(|facet| attribute(facet) != 0) {
            attributes.resize(done, 0);
            attributes.extend(facets.iter().map(attribute));
        }
    }
    let (mut mesh, colors) = (welder.mesh, colors(&header, &attributes, count));
    if !colors.is_empty() {
        mesh = Mesh { colors, ..mesh.picked(&mesh.indices) };
    }
    mesh.positions.shrink_to_fit();
    let origin = recentre(&mut mesh.positions);
    Ok((mesh, origin))
}

/// Shares the vertices that facets repeat, which halves the memory and the work of drawing.
///
/// Neighbours are close together in a file, so a table of recent vertices, small enough for the cache, finds most.
struct Welder {
    mesh: Mesh,
    recent: Vec<u32>,
}

impl Welder {
    const BITS: u32 = 15;

    fn for_corners(count: usize) -> Result<Self> {
        let mut mesh = Mesh::default();
        reserve(&mut mesh.indices, count)?;
        reserve(&mut mesh.positions, count)?;
        Ok(Self { mesh, recent: vec![u32::MAX; 1 << Self::BITS] })
    }

    #[inline]
    fn push(&mut self, point: Vec3) {
        let index = &mut self.recent[(hash_of(point) >> (64 - Self::BITS)) as usize];
        if self.mesh.positions.get(*index as usize) != Some(&point) {
            *index = append(&mut self.mesh.positions, point) as u32;
        }
        self.mesh.indices.push(*index);
    }
}

/// A quick hash of a point, for tables that use its high bits.
#[inline]
fn hash_of(point: Vec3) -> u64 {
    // Adding zero makes -0 the same as 0.
    let bits = point.to_array().map(|number| u64::from((number + 0.0).to_bits()));
    bits.into_iter().fold(1, |sum: u64, bits| (sum.rotate_left(32) ^ bits).wrapping_mul(0x9e37_79b9_7f4a_7c15))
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
/// facet with a colour of its own. VisCAM and SolidView put blue there, and set the top bit. MeshLab writes the
/// order of Magics under a header of its own, and sets the top bit.
fn colors(header: &[u8], attributes: &[u16], count: usize) -> Vec<[u16; 4]> {
    const MESHLAB: &[u8] = b"COLOR=\x7f\x7f\x7f MATERIAL=";
    let stated = memchr::memmem::find(header, b"COLOR=").and_then(|at| header[at + 6..].first_chunk::<3>());
    let magics = stated.filter(|_| !header.starts_with(MESHLAB));
    let whole = magics.map_or(UNCOLORED, |&[red, green, blue]| from_srgb_bytes([red, green, blue, 255]));
    let is_marked = |attribute: &u16| attribute >> 15 == 1;
    // Autodesk writes the top bit alone, which in Magics means no colour.
    if magics.is_none() && attributes.iter().all(|&attribute| attribute <= 0x8000) {
        return Vec::new();
    }
    let color = |attribute: u16| {
        let [low, middle, high] = [0, 5, 10].map(|shift| (((attribute >> shift & 31) * 255 + 15) / 31) as u8);
        match stated {
            _ if attributes.is_empty() || is_marked(&attribute) == magics.is_some() => whole,
            Some(_) => from_srgb_bytes([low, middle, high, 255]),
            None => from_srgb_bytes([high, middle, low, 255]),
        }
    };
    (0..count).flat_map(|facet| [color(attributes.get(facet).copied().unwrap_or(0)); 3]).collect()
}

fn read_text(source: &ModelSource) -> Result<(Mesh, DVec3)> {
    let mut text = Text::new(unmarked(&source.file), 0);
    let (mut positions, mut outline, mut triangulator) = (Positions::default(), Vec::new(), Triangulator::default());
    // An open solid is the number of its first corner.
    let (mut in_facet, mut open_solid, mut is_stl) = (false, None, false);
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
                (open_solid, is_stl) = (is(b"solid").then_some(positions.len()), true);
                // A name may hold keywords, and a file may be all on one line.
                text.skip_to(b"facet normal");
            }
        }
    }
    if in_facet {
        return Err(truncated("the middle of a facet"));
    }
    ensure!(is_stl || positions.len() > 0, "it is text, but has no STL solid in it; check the file's type");
    let (positions, origin) = positions.finish();
    // Some writers leave the last line out, but a cut leaves a hole in the surface too.
    if let Some(first) = open_solid {
        ensure!(
            is_closed(&positions[first..]),
            "the file is truncated: it has no closing `endsolid`, and its surface is not closed; \
             export or download it again, or add that line if it is whole"
        );
        source.assets.warn("the file has no closing `endsolid`, but its surface is closed, so it is taken to be whole");
    }
    Ok((Mesh { positions, ..Mesh::default() }, origin))
}

/// Whether there are triangles, and every edge has a twin, so that their hashes cancel.
fn is_closed(corners: &[Vec3]) -> bool {
    let edges = corners.as_chunks().0.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]).filter(|[a, b]| a != b);
    !corners.is_empty() && edges.fold(0, |all, [a, b]| all ^ (hash_of(a) | 1).wrapping_mul(hash_of(b) | 1)) == 0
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
