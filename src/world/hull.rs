//! Finds a model's farthest vertex in any direction without visiting them all.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::Arc;

use glam::{DMat4, DVec3, Vec3A};

use super::{Mesh, Model, Part};

/// The most poses of an animation that are fitted, and the most work that they may take together.
const MAX_POSES: usize = 48;
const MAX_POSED_CORNERS: usize = 12_000_000;
const COST_OF_A_PART: usize = 30;

/// An axis-aligned box.
#[derive(Clone, Copy, Debug)]
pub struct Bounds {
    pub low: DVec3,
    pub high: DVec3,
}

impl Bounds {
    pub const EMPTY: Self = Self { low: DVec3::INFINITY, high: DVec3::NEG_INFINITY };

    pub fn with(self, point: DVec3) -> Self {
        Self { low: self.low.min(point), high: self.high.max(point) }
    }

    pub fn centre(self) -> DVec3 {
        (self.low + self.high) / 2.0
    }

    pub fn diagonal(self) -> f64 {
        self.low.distance(self.high)
    }

    pub fn holds(self, point: DVec3) -> bool {
        point.cmpge(self.low).all() && point.cmple(self.high).all()
    }
}

/// A run of a mesh's corners, and the box around them.
#[derive(Clone)]
pub struct Block {
    pub corners: Range<usize>,
    low: Vec3A,
    high: Vec3A,
}

impl Block {
    fn of(mesh: &Mesh, corners: Range<usize>) -> Self {
        let grow = |(low, high): (Vec3A, Vec3A), point: Vec3A| (low.min(point), high.max(point));
        let empty = (Vec3A::INFINITY, Vec3A::NEG_INFINITY);
        let (low, high) = match mesh.indices.is_empty() {
            true => mesh.positions[corners.clone()].iter().map(|&point| point.into()).fold(empty, grow),
            false => {
                mesh.indices[corners.clone()].iter().map(|&at| mesh.positions[at as usize].into()).fold(empty, grow)
            }
        };
        Self { corners, low, high }
    }

    /// No corner is farther along `direction` than this.
    fn reach(&self, direction: Vec3A) -> f32 {
        (self.low * direction).max(self.high * direction).element_sum()
    }

    pub fn placed(&self, transform: DMat4) -> Bounds {
        let (low, high) = (self.low.as_dvec3(), self.high.as_dvec3());
        let centre = transform.transform_point3((low + high) / 2.0);
        let half = transform.abs().transform_vector3((high - low) / 2.0);
        Bounds { low: centre - half, high: centre + half }
    }
}

/// A mesh in blocks.
#[derive(Clone)]
pub struct Blocks {
    pub mesh: Arc<Mesh>,
    pub blocks: Vec<Block>,
    pub whole: Block,
}

impl Blocks {
    fn of(mesh: Arc<Mesh>) -> Self {
        let (count, each) = (mesh.corner_count(), mesh.topology.corners());
        let step = (count / each / 256).clamp(1, 64) * each;
        let blocks = (0..count).step_by(step).map(|start| Block::of(&mesh, start..count.min(start + step))).collect();
        Self::new(mesh, blocks)
    }

    /// `runs` are in order, and do not overlap.
    fn without(&self, runs: &[Range<usize>]) -> Self {
        let mut blocks = Vec::new();
        for block in &self.blocks {
            let Range { mut start, end } = block.corners;
            for run in runs[runs.partition_point(|run| run.end <= start)..].iter().take_while(|run| run.start < end) {
                blocks.extend((start < run.start).then(|| Block::of(&self.mesh, start..run.start)));
                start = run.end;
            }
            match start {
                _ if start == block.corners.start => blocks.push(block.clone()),
                _ => blocks.extend((start < end).then(|| Block::of(&self.mesh, start..end))),
            }
        }
        Self::new(self.mesh.clone(), blocks)
    }

    fn new(mesh: Arc<Mesh>, blocks: Vec<Block>) -> Self {
        let join = |whole: Block, block: &Block| Block {
            low: whole.low.min(block.low),
            high: whole.high.max(block.high),
            ..whole
        };
        Self { whole: blocks.iter().fold(Block::of(&mesh, 0..0), join), mesh, blocks }
    }

    /// The farthest corner along `direction`, if it is past `least`.
    fn farthest(&self, direction: Vec3A, mut least: f32) -> Option<Vec3A> {
        if self.whole.reach(direction) <= least {
            return None;
        }
        // Starting with the block that promises most rules out nearly all the others.
        let promises = self.blocks.iter().map(|block| (block.reach(direction), block));
        let (_, first) = promises.reduce(|best, next| if next.0 > best.0 { next } else { best })?;
        let mut found = None;
        for block in [first].into_iter().chain(&self.blocks) {
            if block.reach(direction) > least {
                for point in block.corners.clone().map(|at| Vec3A::from(self.mesh.corner(at))) {
                    if point.dot(direction) > least {
                        (least, found) = (point.dot(direction), Some(point));
                    }
                }
            }
        }
        found
    }
}

/// One pose of one part.
#[derive(Clone)]
pub struct Placed {
    /// Index into [`Model::parts`].
    pub part: usize,
    pub blocks: Arc<Blocks>,
    pub transform: DMat4,
}

impl Placed {
    pub fn bounds(&self) -> Bounds {
        self.blocks.whole.placed(self.transform)
    }

    /// The corners of the point, line or triangle that starts at this corner. The last is repeated to make three.
    pub fn primitive(&self, first: usize) -> [DVec3; 3] {
        let (mesh, last) = (&self.blocks.mesh, self.blocks.mesh.topology.corners() - 1);
        [0, 1, 2].map(|at| self.transform.transform_point3(mesh.corner(first + at.min(last)).as_dvec3()))
    }

    /// The first corners of about `count` primitives from all over it, and how many primitives each stands for.
    pub fn some_primitives(&self, count: usize) -> (impl Iterator<Item = usize>, f64) {
        let (blocks, each) = (&self.blocks.blocks, self.blocks.mesh.topology.corners());
        let total = blocks.iter().map(|block| block.corners.len() / each).sum::<usize>();
        // An odd step does not fall in with the pairs that quads are made of.
        let step = total.div_ceil(count.max(1)) | 1;
        let mut skipped = step.min(total) / 2;
        let firsts = blocks.iter().flat_map(move |block| {
            let (start, length) = (skipped, block.corners.len() / each);
            skipped = start + length.saturating_sub(start).next_multiple_of(step) - length;
            (start..length).step_by(step).map(move |number| block.corners.start + number * each)
        });
        (firsts, step.min(total) as f64)
    }
}

/// Runs of corners, by the number of their part.
#[derive(Clone, Debug, Default)]
pub struct Corners(BTreeMap<usize, Vec<Range<usize>>>);

impl Corners {
    pub const WHOLE: Range<usize> = 0..usize::MAX;

    pub fn add(&mut self, part: usize, corners: Range<usize>) {
        let runs = self.0.entry(part).or_default();
        match runs.last_mut() {
            Some(last) if last.end == corners.start => last.end = corners.end,
            _ => runs.push(corners),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// Every vertex of some poses of a model.
#[derive(Clone)]
pub struct Hull {
    pub placed: Vec<Placed>,
}

impl Hull {
    /// The pose at `time`, or without one, those of the whole animation.
    pub fn of(model: &Model, time: Option<f64>) -> Self {
        let is_moving = |part: &&Part| !part.is_still();
        let cost =
            |part: &Part| COST_OF_A_PART + if part.mesh.is_fixed() { 0 } else { part.mesh.at(0.0).corner_count() };
        let times = time.map_or_else(
            || {
                let cost: usize = model.parts.iter().filter(is_moving).map(cost).sum();
                let steps = (MAX_POSED_CORNERS / cost.max(1)).clamp(2, MAX_POSES);
                // The last instant is just short of where the animation starts again.
                (0..=steps).map(|step| model.duration * (step as f64 / steps as f64).min(1.0 - 1e-6)).collect()
            },
            |time| vec![time],
        );
        let (mut known, mut placed) = (HashMap::new(), Vec::with_capacity(model.parts.len()));
        for (index, time) in times.into_iter().enumerate() {
            for (number, part) in model.parts.iter().enumerate().filter(|(_, part)| index == 0 || is_moving(part)) {
                let (mesh, transform) = (part.mesh.at(time), part.transform.at(time));
                if transform.is_finite() && mesh.corner_count() > 0 {
                    let blocks = known.entry(Arc::as_ptr(&mesh)).or_insert_with(|| Arc::new(Blocks::of(mesh)));
                    placed.push(Placed { part: number, blocks: blocks.clone(), transform });
                }
            }
        }
        Self { placed }
    }

    pub fn without(&self, corners: &Corners) -> Self {
        let rest = |placed: &Placed| {
            let Some(mut runs) = corners.0.get(&placed.part).cloned() else { return Some(placed.clone()) };
            runs.sort_unstable_by_key(|run| run.start);
            let blocks = placed.blocks.without(&runs);
            (!blocks.blocks.is_empty()).then(|| Placed { blocks: Arc::new(blocks), ..*placed })
        };
        Self { placed: self.placed.iter().filter_map(rest).collect() }
    }

    pub fn farthest(&self, direction: DVec3) -> DVec3 {
        let (mut reach, mut best) = (f64::NEG_INFINITY, DVec3::ZERO);
        for Placed { blocks, transform, .. } in &self.placed {
            let (local, offset) =
                (transform.transpose().transform_vector3(direction), transform.w_axis.truncate().dot(direction));
            let length = local.length().max(1e-300);
            if let Some(point) = blocks.farthest((local / length).as_vec3a(), ((reach - offset) / length) as f32) {
                best = transform.transform_point3(point.as_dvec3());
                reach = best.dot(direction);
            }
        }
        best
    }

    pub fn bounds(&self) -> Bounds {
        let side = |sign: f64| DVec3::from(std::array::from_fn(|axis| self.farthest(DVec3::AXES[axis] * sign)[axis]));
        Bounds { low: side(-1.0), high: side(1.0) }
    }
}
