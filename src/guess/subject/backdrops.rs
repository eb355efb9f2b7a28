//! Grounds, walls and skies: bare surfaces that are many times the size of all the rest.

use std::collections::HashMap;

use glam::DVec3;

use super::{area_vector, material_of};
use crate::world::hull::{Bounds, Corners, Hull, Placed};
use crate::world::{AlphaMode, Material, Model, Topology};

/// How many times the subject's size a backdrop is.
const MIN_GAIN: f64 = 7.0;
/// The same for an upright sheet or the outside of a shell, which may well be a sign or a crate with a small part.
const MIN_DOUBTFUL_GAIN: f64 = 20.0;
/// A sheet is no thicker than this share of its size.
const MAX_THICKNESS: f64 = 0.012;
/// A larger mesh is taken as one piece, because finding its pieces would take too long.
const MAX_SPLIT_CORNERS: usize = 60_000;
/// A box of six separate walls on a ground still has fewer.
const MAX_PIECES: usize = 12;
const SAMPLES: usize = 128;

/// The largest pieces of a model, down to a gap in their sizes.
pub struct Backdrop<'a> {
    pieces: Vec<Piece<'a>>,
    pub corners: Corners,
}

/// A part, or some of its triangles that hang together.
#[derive(Clone)]
struct Piece<'a> {
    of: &'a Placed,
    /// The first corner of each triangle, in order. `None` is the whole part.
    triangles: Option<Vec<usize>>,
    bounds: Bounds,
}

/// What may be a backdrop, with the most pieces first.
pub fn candidates(hull: &Hull) -> Vec<Backdrop<'_>> {
    let by_size = |a: &Piece, b: &Piece| a.bounds.diagonal().total_cmp(&b.bounds.diagonal());
    let mut rest: Vec<_> = hull.placed.iter().map(|of| Piece { of, triangles: None, bounds: of.bounds() }).collect();
    let (mut taken, mut found, mut splits) = (Vec::<Piece>::new(), Vec::new(), 0);
    while taken.len().max(splits) <= MAX_PIECES
        && let Some((largest, _)) = rest.iter().enumerate().max_by(|a, b| by_size(a.1, b.1))
    {
        let piece = rest.swap_remove(largest);
        if let Some(pieces) = piece.split() {
            rest.extend(pieces);
            splits += 1;
            continue;
        }
        if taken.last().is_some_and(|last| last.bounds.diagonal() >= MIN_GAIN * piece.bounds.diagonal()) {
            found.insert(0, Backdrop::of(&taken));
        }
        if piece.form(piece.bounds.centre()).is_none() {
            break;
        }
        taken.push(piece);
    }
    found
}

impl<'a> Backdrop<'a> {
    fn of(pieces: &[Piece<'a>]) -> Self {
        let mut corners = Corners::default();
        for Piece { of, triangles, .. } in pieces {
            match triangles {
                Some(triangles) => triangles.iter().for_each(|&first| corners.add(of.part, first..first + 3)),
                None => corners.add(of.part, Corners::WHOLE),
            }
        }
        Self { pieces: pieces.to_vec(), corners }
    }

    /// Whether each piece is a backdrop to a subject in this box. `rest` is the model without them.
    pub fn surrounds(&self, subject: Bounds, model: &Model, rest: &Hull, up: DVec3) -> bool {
        let centre = subject.centre();
        let surrounds = |piece: &Piece| {
            let own = model.parts[piece.of.part].material;
            let is_sky =
                |it: &Material| it.unlit || it.emissive.max_element() > 0.0 || it.alpha_mode != AlphaMode::Opaque;
            let gain = match piece.form(centre) {
                Some(Form::Sheet(normal)) if normal.dot(up).abs() < 0.9 => MIN_DOUBTFUL_GAIN,
                Some(Form::Sheet(_) | Form::Inside) => MIN_GAIN,
                // A solid of one material may have a void or a scrap in it.
                Some(Form::Outside) if rest.placed.iter().any(|it| model.parts[it.part].material != own) => {
                    if material_of(model, piece.of.part).is_some_and(is_sky) {
                        MIN_GAIN
                    } else {
                        MIN_DOUBTFUL_GAIN
                    }
                }
                _ => return false,
            };
            piece.bounds.diagonal() >= gain * subject.diagonal()
        };
        subject.diagonal() > 0.0 && self.pieces.iter().all(surrounds) && rest.placed.iter().any(is_solid)
    }
}

/// A leftover triangle with no area, a decal or a helper's square is no subject.
fn is_solid(of: &Placed) -> bool {
    let (bounds, least) = (of.bounds(), 1e-9 * of.bounds().diagonal().powi(2));
    let has_area = || of.some_primitives(SAMPLES).0.any(|first| area_vector(of.primitive(first)).length() > least);
    let is_sheet = || matches!(Piece { of, triangles: None, bounds }.form(bounds.centre()), Some(Form::Sheet(_)));
    of.blocks.mesh.topology != Topology::Triangles || has_area() && !is_sheet()
}

/// The shape of a bare surface, as seen from some point.
enum Form {
    /// With its normal.
    Sheet(DVec3),
    /// Every face is turned to the point, as in a dome or a room.
    Inside,
    /// Every face is turned away.
    Outside,
}

impl<'a> Piece<'a> {
    /// The connected pieces of a whole part.
    fn split(&self) -> Option<impl Iterator<Item = Self> + use<'a>> {
        let (of, mesh) = (self.of, &self.of.blocks.mesh);
        if self.triangles.is_some()
            || mesh.topology != Topology::Triangles
            || mesh.corner_count().max(mesh.positions.len()) > MAX_SPLIT_CORNERS
        {
            return None;
        }
        let (count, welded) = meshopt::generate_vertex_remap(&mesh.positions, None);
        let (mut sets, place) = (DisjointSets::new(count), |corner| welded[mesh.vertex(corner)] as usize);
        let firsts = || (0..mesh.corner_count() / 3).map(|triangle| 3 * triangle);
        firsts().for_each(|first| (1..3).for_each(|at| sets.join(place(first), place(first + at))));
        let (mut numbers, mut pieces) = (HashMap::new(), Vec::<(Vec<usize>, Bounds)>::new());
        let mut latest = (usize::MAX, 0);
        for first in firsts() {
            let root = sets.root(place(first));
            if root != latest.0 {
                latest = (root, *numbers.entry(root).or_insert(pieces.len()));
                pieces.resize(numbers.len(), (Vec::new(), Bounds::EMPTY));
            }
            let (triangles, bounds) = &mut pieces[latest.1];
            triangles.push(first);
            *bounds = of.primitive(first).into_iter().fold(*bounds, Bounds::with);
        }
        Some(pieces.into_iter().map(move |(triangles, bounds)| Self { of, triangles: Some(triangles), bounds }))
    }

    fn form(&self, seen_from: DVec3) -> Option<Form> {
        let firsts: Vec<_> = match &self.triangles {
            Some(all) => all.iter().copied().step_by(all.len().div_ceil(SAMPLES) | 1).collect(),
            None => self.of.some_primitives(SAMPLES).0.collect(),
        };
        let (side, size) = (self.of.transform.determinant().signum(), self.bounds.diagonal());
        let faces = || firsts.iter().map(|&first| self.of.primitive(first)).map(|it| (it, side * area_vector(it)));
        let largest = faces().map(|(_, area)| area).max_by(|a, b| a.length_squared().total_cmp(&b.length_squared()))?;
        // The largest face tells the two sides of a slab apart, so that they add up.
        let normal = faces().map(|(_, area)| area * area.dot(largest).signum()).sum::<DVec3>().try_normalize()?;
        let heights = || faces().flat_map(|(corners, _)| corners.map(|corner| corner.dot(normal)));
        let area: f64 = faces().map(|(_, area)| area.length()).sum();
        // A rod is thin too, but it is no wider than it is thick.
        let across = normal.cross(self.bounds.high - self.bounds.low).normalize_or_zero();
        let offsets = || faces().flat_map(|(corners, _)| corners.map(|corner| corner.dot(across)));
        let spread = |values: &mut dyn Iterator<Item = f64>| {
            let (least, most) = values.fold((f64::MAX, f64::MIN), |(least, most), it| (least.min(it), most.max(it)));
            most - least
        };
        if spread(&mut heights()) <= MAX_THICKNESS * size {
            return (MIN_GAIN * spread(&mut offsets()) > size).then_some(Form::Sheet(normal));
        }
        // A face that passes close by the point, as a dome's floor does, is turned either way.
        let turned = |sign: f64| {
            let is_turned = |([a, ..], area): &([DVec3; 3], DVec3)| {
                sign * (seen_from - *a).dot(*area) > -MAX_THICKNESS * size * area.length()
            };
            faces().filter(is_turned).map(|(_, area)| area.length()).sum::<f64>() > 0.98 * area
        };
        let reach =
            Bounds { low: self.bounds.low - MAX_THICKNESS * size, high: self.bounds.high + MAX_THICKNESS * size };
        match reach.holds(seen_from) {
            true if turned(1.0) => Some(Form::Inside),
            true if turned(-1.0) => Some(Form::Outside),
            _ => None,
        }
    }
}

/// Union-find, with path halving.
struct DisjointSets(Vec<usize>);

impl DisjointSets {
    fn new(count: usize) -> Self {
        Self((0..count).collect())
    }

    fn root(&mut self, mut item: usize) -> usize {
        while self.0[item] != item {
            self.0[item] = self.0[self.0[item]];
            item = self.0[item];
        }
        item
    }

    fn join(&mut self, one: usize, other: usize) {
        let (one, other) = (self.root(one), self.root(other));
        self.0[one.max(other)] = one.min(other);
    }
}
