//! UDIM sets: one picture for each unit square of texture coordinates, drawn as one picture of them all.

use std::collections::BTreeMap;
use std::os::unix::ffi::OsStrExt;

use glam::{Affine2, UVec2, Vec2};

use super::ModelSource;
use super::look::flip;
use crate::assets::{TileName, names_tile_set};
use crate::guess::Guess;
use crate::world::{EncodedImage, Map, Model, Tile, Wrap};

/// The columns and rows that UDIM numbers from 1001 to 1999 can name.
const GRID: UVec2 = UVec2::new(10, 100);
/// How far past its tile's edge a triangle may go and still be on that tile alone.
const MARGIN: f32 = 0.01;

/// Gives each image that stands for a set the tiles that the model uses, and points its maps at them.
pub(super) fn gather(model: &mut Model, source: &ModelSource) {
    for number in 0..model.images.len() {
        let tiles = tiles_of(model, number, source);
        let Some((least, most)) = bounds(tiles.keys().copied()) else { continue };
        let placed =
            |([column, row], bytes): ([u32; 2], _)| Tile { column: column - least.x, row: most.y - row, bytes };
        model.images[number].tiles = tiles.into_iter().map(placed).collect();
        let to_grid = Affine2::from_scale((most - least + 1).as_vec2().recip())
            * Affine2::from_translation(Vec2::new(-(least.x as f32), most.y as f32));
        let maps = model.materials.iter_mut().flat_map(|material| material.maps.values_mut());
        for map in maps.filter(|map| map.image == number) {
            (map.transform, map.wrap) = (to_grid * map.transform, [Wrap::Clamp; 2]);
        }
    }
}

fn bounds(places: impl Iterator<Item = [u32; 2]>) -> Option<(UVec2, UVec2)> {
    places.map(UVec2::from).map(|place| (place, place)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
}

/// The files of an image's set, by column and row from the bottom left. A plain picture has none.
fn tiles_of(model: &Model, number: usize, source: &ModelSource) -> BTreeMap<[u32; 2], Vec<u8>> {
    let EncodedImage { name, file, .. } = &model.images[number];
    let (is_stated, mut tiles) = (names_tile_set(name), BTreeMap::new());
    let Some((file, own)) = file.as_ref().and_then(|file| Some((file, file.file_name()?.as_bytes()))) else {
        return tiles;
    };
    let is_first = |tile: &TileName| tile.sibling(0, 0) == own && source.guesser().may(Guess::Textures);
    let Some(tile) = TileName::of(own).filter(|tile| is_stated || is_first(tile)) else { return tiles };
    let used = used_tiles(model, number);
    let paths: Vec<_> = used.iter().map(|&[column, row]| source.beside(file, &tile.sibling(column, row))).collect();
    if !is_stated {
        // A picture that repeats also leaves the unit square, and may be the first of a numbered series.
        let others = || used.iter().zip(&paths).filter(|(place, _)| **place != [0, 0]);
        let present = others().filter(|(_, path)| path.is_some()).count();
        let report = format!("the texture {name} is read as the first tile of a UDIM set, since the UVs reach others");
        if present == 0 || 2 * present < others().count() || !source.guesser().makes(Guess::Textures, report) {
            return tiles;
        }
    }
    let mut missing = Vec::new();
    for ([column, row], path) in used.into_iter().zip(paths) {
        match path.map(|path| source.assets.bytes(&path)) {
            Some(Ok(bytes)) => _ = tiles.insert([column, row], bytes),
            Some(Err(error)) => source.assets.warn(format!("{error:#}; that tile is drawn plain")),
            None => missing.push(tile.sibling(column, row)),
        }
    }
    if let Some(first) = missing.first().map(|name| String::from_utf8_lossy(name)) {
        let more = if missing.len() > 1 { format!(" and {} more", missing.len() - 1) } else { String::new() };
        source.assets.warn(format!("the UDIM set {name} lacks {first}{more}, which the model's UVs reach"));
    }
    tiles
}

/// The tiles under the triangles that read an image.
fn used_tiles(model: &Model, image: usize) -> Vec<[u32; 2]> {
    // A bit for each column.
    let mut rows = [0_u16; GRID.y as usize];
    for part in &model.parts {
        let maps = part.material.iter().flat_map(|&material| model.materials[material].maps.values());
        for Map { uv_set, transform, .. } in maps.filter(|map| map.image == image) {
            let mesh = part.mesh.at(0.0);
            let Some(uvs) = mesh.uvs.get(*uv_set).filter(|uvs| !uvs.is_empty()) else { continue };
            for corners in mesh.some_triangles(usize::MAX, 0).0 {
                let [a, b, c] = corners.map(|corner| flip(transform.transform_point2(uvs[corner])));
                let centre = (a + b + c) / 3.0;
                let ends = [(a.min(b).min(c) + MARGIN).min(centre), (a.max(b).max(c) - MARGIN).max(centre)];
                let [least, most] = ends.map(|end| end.as_uvec2().min(GRID - 1));
                let columns = (least.x..=most.x).fold(0, |bits, column| bits | 1 << column);
                (least.y..=most.y).for_each(|row| rows[row as usize] |= columns);
            }
        }
    }
    let places = (0..GRID.y).flat_map(|row| (0..GRID.x).map(move |column| [column, row]));
    places.filter(|&[column, row]| rows[row as usize] >> column & 1 == 1).collect()
}
