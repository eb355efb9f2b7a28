//! A subject's triangles in bounding volume hierarchies: one for all that holds still, and one for each other mesh.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use glam::{Affine3A, BVec3A, DMat4, Vec2, Vec3A};
use obvhs::BvhBuildParams;
use obvhs::aabb::Aabb;
use obvhs::bvh2::Bvh2;
use obvhs::bvh2::builder::build_bvh2;
use obvhs::ray::{Ray, RayHit};
use obvhs::rt_triangle::RtTriangle;
use rayon::prelude::*;

use super::super::{Scene, Sphere};
use crate::plan::{Builder, MeshId};
use crate::world::{Animated, Mesh, Topology};

/// Copies of a mesh join the still triangles, where rays find them soonest, until they add this many.
const MAX_COPIED_TRIANGLES: usize = 200_000;

/// A mesh at a place, with its material.
pub struct Part {
    mesh: (MeshId, Animated<Arc<Mesh>>),
    /// To the space in which the subject's sphere is the unit one.
    transform: Animated<DMat4>,
    pub material: usize,
    /// Its own base colour, metalness and roughness, in place of the material's.
    pub factors: Option<[[f32; 4]; 2]>,
}

/// Builds each instant's [`Pose`], and what they share only once.
pub struct Geometry {
    /// Those that share the still tree come first.
    pub parts: Vec<Part>,
    still_count: usize,
    still_tree: OnceLock<Arc<Tree>>,
    rigid_trees: OnceLock<HashMap<MeshId, Arc<Tree>>>,
}

/// The parts at one instant.
pub struct Pose {
    /// For each part.
    pub meshes: Vec<(Arc<Mesh>, Affine3A)>,
    placed: Vec<PlacedTree>,
    top: Bvh2,
}

struct Tree {
    bvh: Bvh2,
    /// In the order of its leaves.
    triangles: Vec<RtTriangle>,
    /// Each triangle's part, counted from the tree's first, and its number in that part.
    sources: Vec<[u32; 2]>,
}

struct PlacedTree {
    tree: Arc<Tree>,
    first_part: usize,
    /// `None` for the still tree.
    to_tree: Option<Affine3A>,
}

/// A point of a part's surface.
#[derive(Clone, Copy)]
pub struct Point {
    pub part: usize,
    pub triangle: usize,
    /// The weights of the triangle's second and third corners.
    pub weights: Vec2,
}

pub fn unit_space(sphere: Sphere) -> DMat4 {
    DMat4::from_scale(glam::DVec3::splat(sphere.radius.max(1e-30).recip())) * DMat4::from_translation(-sphere.centre)
}

impl Geometry {
    pub fn new(builder: &Builder, scene: &Scene) -> Self {
        let to_unit = unit_space(scene.sphere);
        let (mut still, mut others, mut seen, mut copied) =
            (Vec::new(), Vec::new(), std::collections::HashSet::new(), 0);
        for batch in scene.subject.batches.iter().filter(|batch| batch.key.topology == Topology::Triangles) {
            for instance in batch.instances.iter() {
                let (mesh, is_copy) = (builder.mesh(instance.mesh).clone(), !seen.insert(instance.mesh));
                let is_still = mesh.is_fixed() && instance.transform.is_fixed();
                copied += if is_still && is_copy { mesh.at(0.0).corner_count() / 3 } else { 0 };
                let list =
                    if is_still && (!is_copy || copied <= MAX_COPIED_TRIANGLES) { &mut still } else { &mut others };
                list.push(Part {
                    mesh: (instance.mesh, mesh),
                    transform: instance.transform.clone().map(move |transform| to_unit * transform),
                    material: batch.key.material,
                    factors: batch.key.has_instance_factors.then_some(instance.factors),
                });
            }
        }
        let still_count = still.len();
        still.append(&mut others);
        Self { parts: still, still_count, still_tree: OnceLock::new(), rigid_trees: OnceLock::new() }
    }

    pub fn pose(&self, time: f64) -> Pose {
        let posed = |part: &Part| (part.mesh.1.at(time), Affine3A::from_mat4(part.transform.at(time).as_mat4()));
        let meshes: Vec<_> = self.parts.iter().map(posed).collect();
        let trees_of = |are_fixed: bool| {
            let loose = self.parts.iter().zip(&meshes).skip(self.still_count);
            let wanted = loose.filter(|(part, _)| part.mesh.1.is_fixed() == are_fixed);
            let distinct: HashMap<_, _> = wanted.map(|(part, (mesh, _))| (part.mesh.0, mesh.clone())).collect();
            let tree = |(id, mesh)| (id, Arc::new(Tree::of(&[(mesh, Affine3A::IDENTITY)])));
            distinct.into_par_iter().map(tree).collect::<HashMap<_, _>>()
        };
        let (rigid, deformed) = (self.rigid_trees.get_or_init(|| trees_of(true)), trees_of(false));
        let tree = self.still_tree.get_or_init(|| Arc::new(Tree::of(&meshes[..self.still_count]))).clone();
        let mut placed = vec![(PlacedTree { tree, first_part: 0, to_tree: None }, Affine3A::IDENTITY)];
        for (first_part, (part, (_, transform))) in self.parts.iter().zip(&meshes).enumerate().skip(self.still_count) {
            let tree = rigid.get(&part.mesh.0).unwrap_or_else(|| &deformed[&part.mesh.0]).clone();
            // A part is hidden by a scale of zero.
            let to_tree = Some(transform.inverse()).filter(Affine3A::is_finite);
            placed.extend(to_tree.map(|_| (PlacedTree { tree, first_part, to_tree }, *transform)));
        }
        placed.retain(|(it, _)| !it.tree.triangles.is_empty());
        let boxes: Vec<_> = placed.iter().map(|(it, transform)| moved(it.tree.bvh.nodes[0].aabb, transform)).collect();
        Pose { meshes, top: build(&boxes), placed: placed.into_iter().map(|(it, _)| it).collect() }
    }
}

impl Tree {
    fn of(parts: &[(Arc<Mesh>, Affine3A)]) -> Self {
        let (mut triangles, mut sources) = (Vec::new(), Vec::new());
        for ((mesh, transform), part) in parts.iter().zip(0..) {
            for number in 0..mesh.corner_count() / 3 {
                let [a, b, c] = corners(mesh, transform, number);
                let triangle = RtTriangle::new(a, b, c);
                if triangle.ng != Vec3A::ZERO && triangle.ng.is_finite() {
                    triangles.push(triangle);
                    sources.push([part, number as u32]);
                }
            }
        }
        let bvh = build(&triangles);
        let order = || bvh.primitive_indices.iter().map(|&index| index as usize);
        Self {
            triangles: order().map(|at| triangles[at]).collect(),
            sources: order().map(|at| sources[at]).collect(),
            bvh,
        }
    }
}

impl Pose {
    /// The nearest point along a ray for which `stops` holds, and its distance. With `any`, the first that is found.
    #[inline]
    pub fn intersect(&self, ray: Ray, any: bool, mut stops: impl FnMut(Point) -> bool) -> Option<(Point, f32)> {
        let mut found = None;
        let mut in_tree = |ray: &Ray, placed: &PlacedTree| {
            let ray = placed.to_tree.map_or(*ray, |to_tree| {
                Ray::new(to_tree.transform_point3a(ray.origin), to_tree.matrix3 * ray.direction, ray.tmin, ray.tmax)
            });
            traverse(&placed.tree.bvh, ray, any, |ray, index| {
                let triangle = &placed.tree.triangles[index];
                let distance = triangle.intersect(ray);
                if distance < ray.tmax {
                    let [part, number] = placed.tree.sources[index].map(|it| it as usize);
                    let point = Point {
                        part: placed.first_part + part,
                        triangle: number,
                        weights: triangle.compute_barycentric(ray),
                    };
                    if stops(point) {
                        found = Some((point, distance));
                        return distance;
                    }
                }
                f32::INFINITY
            })
        };
        match &self.placed[..] {
            [] => f32::INFINITY,
            [only] => in_tree(&ray, only),
            all => traverse(&self.top, ray, any, |ray, index| {
                in_tree(ray, &all[self.top.primitive_indices[index] as usize])
            }),
        };
        found
    }

    pub fn corners(&self, part: usize, triangle: usize) -> [Vec3A; 3] {
        corners(&self.meshes[part].0, &self.meshes[part].1, triangle)
    }
}

/// The least distance that `distance_to` gives for a leaf's item. With `any`, the first that is within the ray.
#[inline]
fn traverse(bvh: &Bvh2, ray: Ray, any: bool, distance_to: impl FnMut(&Ray, usize) -> f32) -> f32 {
    if any {
        return if bvh.ray_traverse_miss(ray, distance_to) { f32::INFINITY } else { 0.0 };
    }
    let mut hit = RayHit::none();
    bvh.ray_traverse(ray, &mut hit, distance_to);
    hit.t
}

fn build<T: obvhs::Boundable>(items: &[T]) -> Bvh2 {
    if items.is_empty() {
        Bvh2::default()
    } else {
        build_bvh2(items, BvhBuildParams::fast_build(), &mut Duration::default())
    }
}

fn corners(mesh: &Mesh, transform: &Affine3A, triangle: usize) -> [Vec3A; 3] {
    [0, 1, 2].map(|corner| transform.transform_point3a(mesh.corner(3 * triangle + corner).into()))
}

fn moved(bounds: Aabb, transform: &Affine3A) -> Aabb {
    let corner =
        |bits: u8| Vec3A::select(BVec3A::new(bits & 1 > 0, bits & 2 > 0, bits & 4 > 0), bounds.max, bounds.min);
    Aabb::from_points(&[0, 1, 2, 3, 4, 5, 6, 7].map(|bits| transform.transform_point3a(corner(bits))))
}
