//! Makes a point cloud read as a surface: discs large enough to meet, facing as their neighbours lie.

use std::collections::HashMap;

use glam::{IVec3, Mat3A, Vec3, Vec3A};

use crate::world::Mesh;

/// Fewer points than this are shown as dots.
const MIN_POINTS: usize = 64;
const MAX_SAMPLED: usize = 200_000;
/// The number of points in a cell that the cell's size aims for.
const CROWD: f32 = 6.0;
/// A disc's diameter, in distances between points, and its limit in diagonals of the cloud.
const OVERLAP: f32 = 2.4;
const LARGEST_DISC: f32 = 0.05;
/// Points farther from the middle than this many diagonals of the interquartile box do not count towards a disc's size.
const FENCE: f32 = 3.0;

/// The sums that give the covariance of some points, measured in cells from the corner of their own.
#[derive(Clone, Copy)]
struct Moments {
    count: f32,
    sum: Vec3A,
    squares: Mat3A,
}

impl Moments {
    const NONE: Self = Self { count: 0.0, sum: Vec3A::ZERO, squares: Mat3A::ZERO };

    /// Adds `other`, whose own corner is at `shift`.
    fn add(&mut self, other: &Self, shift: Vec3A) {
        let sum = other.sum + shift * other.count;
        self.squares += other.squares + outer(shift, sum) + outer(other.sum, shift);
        (self.count, self.sum) = (self.count + other.count, self.sum + sum);
    }

    /// The direction in which the points spread least, or zero if no one direction does.
    fn normal(&self) -> Vec3 {
        let spread = self.squares - outer(self.sum, self.sum / self.count) + Mat3A::IDENTITY * (1e-3 * self.count);
        let inverse = (spread / self.count).inverse();
        let power = inverse * inverse * inverse;
        let longest =
            [power.x_axis, power.y_axis, power.z_axis].into_iter().max_by(|a, b| a.length().total_cmp(&b.length()));
        let normal = longest.unwrap_or_default().normalize_or_zero();
        let is_clear = normal.dot(power * normal) > 0.7 * power.diagonal().element_sum();
        if is_clear { normal.into() } else { Vec3::ZERO }
    }
}

fn outer(column: Vec3A, row: Vec3A) -> Mat3A {
    Mat3A::from_cols(column * row.x, column * row.y, column * row.z)
}

/// The box around all but one point in every `one_in` on each side.
fn trimmed_box(points: &[Vec3A], one_in: usize) -> [Vec3A; 2] {
    let ends = [0, 1, 2].map(|axis| {
        let mut values: Vec<_> = points.iter().map(|point| point[axis]).collect();
        let (trimmed, last) = (values.len() / one_in, values.len().saturating_sub(1));
        values.resize(last + 1, 0.0);
        [trimmed, last - trimmed].map(|rank| *values.select_nth_unstable_by(rank, f32::total_cmp).1)
    });
    [0, 1].map(|side| ends.map(|ends| ends[side]).into())
}

/// Points gathered in the cells of a grid.
pub struct Cloud {
    side: f32,
    cells: HashMap<IVec3, Moments>,
    pub disc_diameter: f32,
}

impl Cloud {
    pub fn of(points: &[Vec3]) -> Option<Self> {
        let step = points.len().div_ceil(MAX_SAMPLED).max(1);
        let sampled: Vec<Vec3A> = points.iter().step_by(step).map(|&point| point.into()).collect();
        if points.len() < MIN_POINTS {
            return None;
        }
        let [low, high] = trimmed_box(&sampled, 4);
        let (centre, reach) = ((low + high) / 2.0, FENCE * low.distance(high));
        let is_inlier = |point: Vec3A| point.distance(centre) <= reach;
        let inliers: Vec<_> = sampled.iter().copied().filter(|&point| is_inlier(point)).collect();
        let ([low, high], count) = (trimmed_box(&inliers, 100), inliers.len() as f32);
        let diagonal = low.distance(high);
        let gathered = |side: f32| {
            let mut cells = HashMap::new();
            for place in sampled.iter().map(|&point| point / side) {
                let point = Moments { count: 1.0, ..Moments::NONE };
                cells.entry(place.floor().as_ivec3()).or_insert(Moments::NONE).add(&point, place - place.floor());
            }
            // On a surface, the points in a cell grow with the square of its side.
            let filled = cells.keys().filter(|cell| (cell.as_vec3a() * side).distance(centre) <= reach + 2.0 * side);
            let spacing = side * (filled.count() as f32 / count).sqrt();
            (
                Self {
                    side,
                    cells,
                    disc_diameter: (OVERLAP * spacing / (step as f32).sqrt()).min(LARGEST_DISC * diagonal),
                },
                spacing,
            )
        };
        diagonal.is_normal().then(|| gathered(gathered(diagonal * (CROWD / count).sqrt()).1 * CROWD.sqrt()).0)
    }

    /// A large cloud with its neighbours together. Shuffled, it misses the cache at every point and takes twice as long.
    pub fn ordered(&self, mesh: &Mesh) -> Option<Mesh> {
        const BLOCKS: IVec3 = IVec3::new(1, 32, 32 * 32);
        let corners = (mesh.corner_count() > MAX_SAMPLED).then_some(0..mesh.corner_count())?;
        // A counting sort, by blocks of cells. Their numbers repeat far apart, which does no harm.
        let block = |corner| ((mesh.corner(corner) / (4.0 * self.side)).as_ivec3() & 31).dot(BLOCKS) as usize;
        let (mut ends, mut order) = (vec![0; 32 * 32 * 32], vec![0; corners.len()]);
        corners.clone().for_each(|corner| ends[block(corner)] += 1);
        (1..ends.len()).for_each(|block| ends[block] += ends[block - 1]);
        for corner in corners.rev() {
            let end = &mut ends[block(corner)];
            *end -= 1;
            order[*end] = mesh.vertex(corner) as u32;
        }
        Some(mesh.picked(&order))
    }

    /// A normal for each point, of either sign. It is zero where the point has no neighbours.
    pub fn normals(&self, points: &[Vec3]) -> Vec<Vec3> {
        let around = |cell: IVec3| {
            let mut all = Moments::NONE;
            for shift in (0..27).map(|index| IVec3::new(index % 3, index / 3 % 3, index / 9) - 1) {
                if let Some(neighbour) = self.cells.get(&cell.wrapping_add(shift)) {
                    all.add(neighbour, shift.as_vec3a());
                }
            }
            if all.count < 4.0 { Vec3::ZERO } else { all.normal() }
        };
        let mut known = HashMap::new();
        let normal = |point: &Vec3| {
            *known.entry((point / self.side).floor().as_ivec3()).or_insert_with_key(|&cell| around(cell))
        };
        points.iter().map(normal).collect()
    }
}
