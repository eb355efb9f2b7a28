//! FBX, binary and text, through `ufbx`.

mod camera;
mod material;
mod mesh;
mod morph;
mod pose;
mod takes;
mod texture;
mod visibility;

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Error, Result, anyhow};
use glam::{DMat4, DVec3, DVec4};
use ufbx::{CoordinateAxis, ErrorType, WarningType};

use self::material::Library;
use self::pose::Playback;
use super::ModelSource;
use super::budget::Budget;
use super::text::truncated;
use super::unsupported::refuse_rig;
use crate::world::{Mesh, Model, Node, Part, PlacedCamera, Unstated};

/// For `ufbx`'s working memory, and again for the scene that it returns.
const MAX_MEMORY: usize = 700 << 20;
const DEEPEST: u32 = 1_000;

pub(super) fn load(source: &ModelSource) -> Result<Model> {
    let scene = parse(source)?;
    if scene.meshes.is_empty() && scene.nurbs_surfaces.is_empty() {
        refuse_rig(!scene.anim_curves.is_empty(), !scene.bones.is_empty())?;
    }
    let [right, up, front] =
        [scene.settings.axes.right, scene.settings.axes.up, scene.settings.axes.front].map(direction);
    let mirror = match (right, up, front) {
        (Some(right), Some(up), Some(front)) if right.cross(up) == -front => DMat4::from_scale(1.0 - 2.0 * front.abs()),
        _ => DMat4::IDENTITY,
    };
    let playback = Playback::new(&scene, &source.selection.clip, mirror)?;
    let nodes = outline(&scene, &playback.ever_shown);
    // A file of hidden things is still worth a picture, which the guessing stage decides.
    let is_all_hidden = !scene.nodes.iter().any(|node| has_surface(node) && playback.ever_shown[id(node)]);
    let is_wanted = |node: &ufbx::Node| (playback.ever_shown[id(node)] || is_all_hidden) && visibility::is_finest(node);
    let wanted: Vec<_> = scene.nodes.iter().map(|node| is_wanted(node)).collect();
    let mut build = Build {
        playback,
        library: Library::new(&scene, source),
        shapes: HashMap::new(),
        budget: Budget::default(),
        model: Model {
            up,
            front: front.map(|front| mirror.transform_vector3(front)),
            nodes,
            unstated: Unstated { smoothing: true, fillers: true, tints: false, mixing: true, color_use: false },
            ..Model::default()
        },
        source,
    };
    for node in &scene.nodes {
        if let Some(mesh) = node.mesh.as_ref().filter(|_| wanted[id(node)]) {
            build.add_mesh(node, mesh.element.element_id, mesh)?;
        }
        if let Some(camera) = &node.camera {
            let (name, lens) = (node.element.name.to_string(), camera::lens(&scene, node, camera));
            let transform = build.playback.transform(node, |node| matrix(&node.node_to_world));
            build.model.cameras.push(PlacedCamera { name, lens, transform });
        }
    }
    for surface in &scene.nurbs_surfaces {
        let options = ufbx::TessellateSurfaceOpts {
            temp_allocator: limited(),
            result_allocator: limited(),
            ..Default::default()
        };
        let Ok(mesh) = ufbx::tessellate_nurbs_surface(surface, options) else {
            source.assets.warn("some NURBS surfaces are not valid, and are left out");
            continue;
        };
        for node in surface.element.instances.into_iter().filter(|node| wanted[id(node)]) {
            build.add_mesh(node, surface.element.element_id, &mesh)?;
        }
    }
    let Build { mut model, playback, .. } = build;
    model.duration = playback.duration;
    Ok(model)
}

/// A node's index among the scene's and the model's. `ufbx` sorts them by depth, so parents come first.
fn id(node: &ufbx::Node) -> usize {
    node.element.typed_id as usize
}

fn is_blender(scene: &ufbx::Scene) -> bool {
    matches!(scene.metadata.exporter, ufbx::Exporter::BlenderBinary | ufbx::Exporter::BlenderAscii)
}

fn has_surface(node: &ufbx::Node) -> bool {
    node.mesh.as_ref().is_some_and(|mesh| mesh.num_faces > 0) || node.attrib_type == ufbx::ElementType::NurbsSurface
}

/// A model's hidden node hides all that is under it, so one that holds a shown surface is not hidden.
fn outline(scene: &ufbx::Scene, shown: &[bool]) -> Vec<Node> {
    let node = |node: &ufbx::Node| Node {
        name: node.element.name.to_string(),
        parent: node.parent.as_deref().map(id),
        is_hidden: !shown[id(node)],
    };
    let mut nodes: Vec<_> = scene.nodes.iter().map(|it| node(it)).collect();
    let mut is_needed: Vec<_> = scene.nodes.iter().map(|node| has_surface(node) && shown[id(node)]).collect();
    for (index, node) in nodes.iter_mut().enumerate().rev() {
        node.is_hidden &= !is_needed[index];
        if let Some(parent) = node.parent {
            is_needed[parent] |= is_needed[index];
        }
    }
    nodes
}

fn limited() -> ufbx::AllocatorOpts {
    ufbx::AllocatorOpts { memory_limit: MAX_MEMORY, ..Default::default() }
}

/// The file is given as bytes, and `ufbx` is not asked to open any other.
fn parse(source: &ModelSource) -> Result<ufbx::SceneRoot> {
    let options = |ignore_geometry| ufbx::LoadOpts {
        ignore_geometry,
        temp_allocator: limited(),
        result_allocator: limited(),
        file_format: ufbx::FileFormat::Fbx,
        node_depth_limit: DEEPEST,
        use_blender_pbr_material: true,
        skip_mesh_parts: true,
        // A corner may have no UV, normal or colour. One with no position is refused all the same.
        index_error_handling: ufbx::IndexErrorHandling::NoIndex,
        target_camera_axes: ufbx::CoordinateAxes::right_handed_y_up(),
        ..Default::default()
    };
    let bytes = source.bytes()?;
    let is_sound_but_for_meshes = || ufbx::load_memory(&bytes, options(true)).is_ok();
    let scene = ufbx::load_memory(&bytes, options(false)).map_err(|error| explain(&error, is_sound_but_for_meshes))?;
    if scene.metadata.ascii && stops_inside_a_section(&bytes) {
        return Err(truncated("the middle of a section"));
    }
    if scene.metadata.has_warning[WarningType::TruncatedArray as usize] {
        source.assets.warn("some of its meshes lack part of their data");
    }
    Ok(scene)
}

/// `ufbx` takes the end of a text file to close whatever is open. Names may hold braces, so both signs are needed.
fn stops_inside_a_section(text: &[u8]) -> bool {
    let [opened, closed] = [b'{', b'}'].map(|brace| memchr::memchr_iter(brace, text).count());
    opened > closed && !text.trim_ascii_end().ends_with(b"\n}")
}

fn explain(error: &ufbx::Error, is_sound_but_for_meshes: impl Fn() -> bool) -> Error {
    let cause = match error.type_ {
        ErrorType::TruncatedFile | ErrorType::EmptyFile | ErrorType::Io => "the file is truncated".into(),
        ErrorType::UnrecognizedFileFormat => "it is not an FBX file".into(),
        ErrorType::NodeDepthLimit => format!("its nodes nest past the limit of {DEEPEST}"),
        ErrorType::MemoryLimit | ErrorType::OutOfMemory => {
            format!("it expands past the limit of {} MB", MAX_MEMORY >> 20)
        }
        ErrorType::UnsupportedVersion => "its FBX version is not supported".into(),
        _ if is_sound_but_for_meshes() => "a mesh has a vertex index out of range, or damaged data".into(),
        _ => format!("it is truncated or damaged ({})", error.description),
    };
    anyhow!("{cause}; export or download it again")
}

fn direction(axis: CoordinateAxis) -> Option<DVec3> {
    [DVec3::X, DVec3::NEG_X, DVec3::Y, DVec3::NEG_Y, DVec3::Z, DVec3::NEG_Z].get(axis as usize).copied()
}

fn vector(vector: ufbx::Vec3) -> DVec3 {
    DVec3::new(vector.x, vector.y, vector.z)
}

fn matrix(m: &ufbx::Matrix) -> DMat4 {
    let [x, y, z] =
        [[m.m00, m.m10, m.m20, 0.0], [m.m01, m.m11, m.m21, 0.0], [m.m02, m.m12, m.m22, 0.0]].map(DVec4::from);
    DMat4::from_cols(x, y, z, DVec4::new(m.m03, m.m13, m.m23, 1.0))
}

/// The faces of one material of a mesh, ready to be placed.
#[derive(Clone)]
struct Shape {
    mesh: Arc<Mesh>,
    material: Option<usize>,
    origin: DVec3,
    /// Each vertex's number in the file's mesh; empty if they are the same.
    sources: Arc<[u32]>,
}

impl Shape {
    /// A vertex's number in the file's mesh.
    fn source(&self, vertex: usize) -> usize {
        self.sources.get(vertex).map_or(vertex, |&number| number as usize)
    }
}

struct Build<'a> {
    source: &'a ModelSource<'a>,
    playback: Playback,
    library: Library<'a>,
    /// By the ids of the geometry and of its materials, which instances may vary.
    shapes: HashMap<(u32, Vec<u32>), Vec<Shape>>,
    budget: Budget,
    model: Model,
}

impl Build<'_> {
    fn add_mesh(&mut self, node: &ufbx::Node, geometry: u32, mesh: &ufbx::Mesh) -> Result<()> {
        let key = (geometry, node.materials.iter().map(|material| material.element.element_id).collect());
        if !self.shapes.contains_key(&key) {
            let shapes = self.shapes_of(node, mesh)?;
            self.shapes.insert(key.clone(), shapes);
        }
        for shape in &self.shapes[&key] {
            self.budget.draw(&shape.mesh)?;
            let (mesh, transform) = self.playback.pose(node, shape);
            if transform.at(0.0).is_finite() {
                let skin = self.playback.skin(node, shape);
                self.model.parts.push(Part { mesh, material: shape.material, transform, node: Some(id(node)), skin });
            } else {
                self.source.assets.warn(format!("{} is left out, as its place is NaN or infinite", node.element.name));
            }
        }
        Ok(())
    }

    fn shapes_of(&mut self, node: &ufbx::Node, mesh: &ufbx::Mesh) -> Result<Vec<Shape>> {
        let uv_sets: Vec<_> = node.materials.iter().map(|material| material::uv_sets(material)).collect();
        let (pieces, origin) = mesh::pieces(mesh, &uv_sets, self.source.assets)?;
        let mut shapes = Vec::new();
        for piece in pieces {
            let material = node.materials.get(piece.material);
            let material = material.map(|it| self.library.material(it, &mut self.model)).transpose()?;
            self.budget.hold(&piece.mesh)?;
            shapes.push(Shape { mesh: Arc::new(piece.mesh), material, origin, sources: piece.sources.into() });
        }
        Ok(shapes)
    }
}
