//! Movement and sharpness: did many edges change by less than the structure rule can see?
//!
//! A driver flips a pixel here and there along an edge. A moved object flips a large share of them, and a
//! change of filtering or anti-aliasing makes them all softer, or all harder.

use std::ops::Range;

use fearless_simd::{Level, dispatch};

use super::tile::{LEVEL, Plane, Row, SIDE, Tile, largest, row_of};
use super::{Pair, Reading};
use crate::golden::{Measure, Region, Rule};

const MOVEMENT_LIMIT: f64 = 5.5;
const SHARPNESS_LIMIT: f64 = 2.5;
/// Neighbours that differ by more than this have an edge between them. A pixel that changes less has not moved.
const STEP: i16 = 10 * LEVEL;
/// A pixel that changes by no more than this is neither softer nor harder.
pub(super) const FAINT: i16 = 8 * LEVEL;
/// OpenGL leaves lines and points half a pixel of freedom, so their pixels count for less.
const THIN_WEIGHT: f64 = 0.25;
/// Added to the number of edges, so that a few pixels are never a large share.
const SPARE_EDGES: f64 = 400.0;
/// One tile's share is noisier than the whole picture's, and counts for less.
const TILE_WEIGHT: f64 = 1.0 / 3.0;

/// One tile's pixels, by what happened to them.
#[derive(Clone, Copy)]
pub(super) struct Counts {
    region: Region,
    edges: f64,
    moved: f64,
    /// Those that became harder, less those that became softer.
    hardened: f64,
}

pub(super) fn measure(tiles: &[Counts], own_limit: impl Fn(Rule) -> Option<f64>) -> [Reading; 2] {
    [
        share(tiles, Rule::Movement, own_limit(Rule::Movement).unwrap_or(MOVEMENT_LIMIT), |tile| tile.moved),
        share(tiles, Rule::Sharpness, own_limit(Rule::Sharpness).unwrap_or(SHARPNESS_LIMIT), |tile| tile.hardened),
    ]
}

/// A count as a percentage of the edges, in the whole picture or the worst tile.
fn share(tiles: &[Counts], rule: Rule, limit: f64, count: fn(&Counts) -> f64) -> Reading {
    let percent = |count: f64, edges: f64| 100.0 * count.abs() / (edges + SPARE_EDGES);
    let whole = percent(tiles.iter().map(count).sum(), tiles.iter().map(|tile| tile.edges).sum());
    let shares = tiles.iter().map(|tile| (percent(count(tile), tile.edges), tile.region));
    let mut shares: Vec<_> = shares.filter(|(share, _)| *share > 0.0).collect();
    shares.sort_by(|a, b| b.0.total_cmp(&a.0));
    let (worst, region) = shares.first().copied().unzip();
    let worst = worst.unwrap_or(0.0);
    let places = shares.iter().take_while(|(share, _)| *share >= limit.min(worst / 2.0)).map(|(_, region)| *region);
    (Measure::new(rule, whole.max(worst * TILE_WEIGHT), limit, region), places.collect())
}

/// The counts of every tile, changed or not.
pub(super) fn count_all(pair: &Pair) -> Vec<Counts> {
    let simd = Level::new();
    pair.map_bands(0..pair.height(), |rows, tile| dispatch!(simd, _ => count_band(pair, rows, tile))).concat()
}

#[inline(always)]
fn count_band(pair: &Pair, rows: Range<usize>, tile: &mut Tile) -> Vec<Counts> {
    let mut band = Vec::new();
    for columns in pair.tiles(rows.clone()) {
        tile.load(pair, Region::spanning(columns, rows.clone()));
        band.push(count(tile));
    }
    band
}

#[inline(always)]
pub(super) fn count(tile: &Tile) -> Counts {
    let mut counts = Counts { region: tile.region, edges: 0.0, moved: 0.0, hardened: 0.0 };
    for y in tile.rows() {
        counts.edges += count_edges(tile, y);
        if largest(&tile.distance[y]) > FAINT {
            count_changes(tile, y, &mut counts);
        }
    }
    counts
}

#[inline(always)]
fn total(row: &Row) -> f64 {
    f64::from(row.iter().sum::<i16>())
}

/// The edges to the right of and below a row's pixels, as the mean of both pictures.
#[inline(always)]
fn count_edges(tile: &Tile, y: usize) -> f64 {
    let mut edges = [0; SIDE];
    for (right, down) in [(1, 0), (0, 1)] {
        let mut steps = [[0; SIDE]; 2];
        for (expected, actual) in tile.channels() {
            for (plane, steps) in [expected, actual].into_iter().zip(&mut steps) {
                let (here, next) = (plane.row(y, 0, 0), plane.row(y, right, down));
                *steps = row_of(|x| steps[x].max((here[x] - next[x]).abs()));
            }
        }
        edges = row_of(|x| edges[x] + (i16::from(steps[0][x] > STEP) + i16::from(steps[1][x] > STEP)) * tile.inside[x]);
    }
    total(&edges) / 2.0
}

#[inline(always)]
fn count_changes(tile: &Tile, y: usize, counts: &mut Counts) {
    let distance = &tile.distance[y];
    let (mut contrast, mut hardening): (Row, Row) = ([0; SIDE], [0; SIDE]);
    for (expected, actual) in tile.channels() {
        let (a, (a_low, a_high)) = (expected.row(y, 0, 0), expected.range(y));
        let (b, (b_low, b_high)) = (actual.row(y, 0, 0), actual.range(y));
        contrast = row_of(|x| contrast[x].max(a_high[x] - a_low[x]).max(b_high[x] - b_low[x]));
        // A soft edge's pixel lies near the middle of the colours around it, and a hard one's at either end.
        hardening = row_of(|x| {
            let (low, high) = (a_low[x].min(b_low[x]), a_high[x].max(b_high[x]));
            let middle = low + (high - low) / 2;
            let outwards = (b[x] - middle).abs() - (a[x] - middle).abs();
            if outwards.abs() > hardening[x].abs() { outwards } else { hardening[x] }
        });
    }
    counts.hardened += total(&row_of(|x| {
        hardening[x].signum() * i16::from(hardening[x].abs() > FAINT.max(contrast[x] / 6)) * tile.inside[x]
    }));
    let moved = row_of(|x| i16::from(distance[x] > STEP.max(contrast[x] / 3)));
    if largest(&moved) > 0 {
        let mut ridge = [0; SIDE];
        for (expected, actual) in tile.channels() {
            raise_to_ridges(expected, y, &mut ridge);
            raise_to_ridges(actual, y, &mut ridge);
        }
        let thin = total(&row_of(|x| moved[x] * i16::from(ridge[x] > distance[x] / 2)));
        counts.moved += total(&moved) - thin * (1.0 - THIN_WEIGHT);
    }
}

/// How far the pixels at and beside each one stand out from both their sides, as a line's or a point's do.
#[inline(always)]
fn raise_to_ridges(plane: &Plane, y: usize, ridge: &mut Row) {
    for (right, down) in [(0, 0), (-1, 0), (1, 0), (0, -1), (0, 1)] {
        let centre = plane.row(y, right, down);
        for (across, along) in [(1, 0), (0, 1), (2, 0), (0, 2)] {
            let (before, after) =
                (plane.row(y, right - across, down - along), plane.row(y, right + across, down + along));
            *ridge =
                row_of(|x| ridge[x].max(centre[x] - before[x].max(after[x])).max(before[x].min(after[x]) - centre[x]));
        }
    }
}
