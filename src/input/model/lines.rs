//! The lines of `--edges` and `--wireframe`.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use glam::{DMat4, DVec4, Vec3};

use super::batches::material_number;
use super::edges::{Edges, ends};
use super::{Loaded, ModelOptions};
use crate::color::srgb_to_linear;
use crate::effect::lines::{LineStyle, Lines, mesh_of};
use crate::effect::shading::{ResolvedMaterial, Scene};
use crate::plan::{Builder, Instance};
use crate::world::{Animated, Lens, Mesh, Part, Slot, Topology};

const DARK_INK: Vec3 = Vec3::splat(0.01);
const PALE_INK: Vec3 = Vec3::splat(0.45);
/// Dark lines would be lost on a part whose brightest channel is under this, about `#404040`.
const DARK_PART: f32 = 0.05;

/// The parts whose lines have one colour.
#[derive(Default)]
struct Group {
    instances: Vec<Instance>,
    curved: Vec<(Part, Arc<Edges>)>,
}

impl Loaded {
    /// The lines that the options ask for on the model's `scene`, if any.
    pub(in crate::input) fn lines(&self, builder: &mut Builder, scene: &Scene, options: &ModelOptions) -> Vec<Lines> {
        let Some(style) = options.line_style() else { return Vec::new() };
        let (mut meshes, mut groups) = (HashMap::new(), BTreeMap::<bool, Group>::new());
        for part in &self.model.parts {
            let mesh = part.mesh.at(0.0);
            let resolved = &scene.subject.materials[material_number(&self.model, part, &mesh)];
            if mesh.topology != Topology::Triangles || mesh.corner_count() == 0 || resolved.material.is_invisible() {
                continue;
            }
            // The card that a leaf is cut from has a border, but it is not the leaf's.
            let has_borders =
                style == LineStyle::Wireframe || resolved.cutout().is_none_or(|it| it.textures.is_empty());
            let (id, edges, tint) = meshes.entry((part.mesh.address(), has_borders)).or_insert_with(|| {
                let edges = Edges::of(&mesh);
                let lines = standing_lines(&part.mesh, &edges, style, has_borders);
                let tint = if options.clay { Vec3::ONE } else { mean_color(&mesh) };
                let is_curved = style == LineStyle::Edges && !edges.smooth.is_empty();
                (builder.add_mesh(lines), is_curved.then(|| Arc::new(edges)), tint)
            });
            let group = groups.entry((mean_base_color(resolved) * *tint).max_element() < DARK_PART).or_default();
            group.instances.push(Instance::new(*id, part.transform.clone()));
            group.curved.extend(edges.clone().map(|edges| (part.clone(), edges)));
        }
        let mut all = Vec::new();
        for (is_dark, Group { mut instances, curved }) in groups {
            let ink = if is_dark { PALE_INK } else { DARK_INK };
            instances.sort_by_key(|instance| instance.mesh);
            all.push(Lines { instances: instances.into(), transform: scene.subject.transform.clone(), ink, style });
            if !curved.is_empty() {
                let instance = Instance::new(builder.add_mesh(outlines(curved, scene)), DMat4::IDENTITY.into());
                all.push(Lines { instances: vec![instance].into(), transform: DMat4::IDENTITY.into(), ink, style });
            }
        }
        all
    }
}

/// Those that do not depend on the view.
fn standing_lines(
    mesh: &Animated<Arc<Mesh>>,
    edges: &Edges,
    style: LineStyle,
    has_borders: bool,
) -> Animated<Arc<Mesh>> {
    let mut corners = edges.creases.clone();
    corners.extend(edges.borders.iter().filter(|_| has_borders));
    if style == LineStyle::Wireframe {
        corners.extend(edges.smooth.iter().map(|hinge| hinge.corner));
    }
    mesh.clone().map(move |mesh| mesh_of(corners.iter().map(|&corner| ends(&mesh, corner))))
}

/// Where curved parts turn away from the camera, in the scene's space.
fn outlines(parts: Vec<(Part, Arc<Edges>)>, scene: &Scene) -> Animated<Arc<Mesh>> {
    let view = scene.camera.clone().zip(scene.subject.transform.clone());
    let is_still = view.is_fixed() && parts.iter().all(|(part, _)| part.is_still());
    let at = move |time| {
        let (camera, placement) = view.at(time);
        let eye = if matches!(camera.lens, Lens::Perspective { .. }) { DVec4::W } else { DVec4::Z };
        mesh_of(parts.iter().flat_map(|(part, edges)| {
            let to_scene = placement * part.transform.at(time);
            // A part that is hidden by a scale of zero has no inverse.
            let to_mesh = (camera.view * to_scene).try_inverse();
            let lines = to_mesh.map(|to_mesh| edges.outline(&part.mesh.at(time), to_mesh * eye)).unwrap_or_default();
            lines.into_iter().map(move |line| line.map(|end| to_scene.transform_point3(end.as_dvec3()).as_vec3()))
        }))
    };
    if is_still { at(0.0).into() } else { Animated::timed(at) }
}

fn mean_base_color(resolved: &ResolvedMaterial) -> Vec3 {
    let smallest_level = resolved.textures.get(&Slot::BaseColor).and_then(|texture| texture.levels.last());
    let texel = |level: &Vec<u8>| Vec3::from([0, 1, 2].map(|at| srgb_to_linear(f32::from(level[at]) / 255.0)));
    resolved.material.base_color.truncate() * smallest_level.map_or(Vec3::ONE, texel)
}

fn mean_color(mesh: &Mesh) -> Vec3 {
    const SAMPLES: usize = 256;
    let some = mesh.colors.iter().step_by(mesh.colors.len().div_ceil(SAMPLES).max(1));
    let colors = some.map(|&[red, green, blue, _]| Vec3::from([red, green, blue].map(f32::from)) / f32::from(u16::MAX));
    if mesh.colors.is_empty() { Vec3::ONE } else { colors.clone().sum::<Vec3>() / colors.len() as f32 }
}
