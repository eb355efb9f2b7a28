//! Anti-aliased lines of an even width on a model's surfaces, hidden where those hide them.

use std::sync::Arc;

use glam::{DMat4, Vec3};

use super::Relief;
use crate::color::linear_to_srgb;
use crate::glsl::{Defines, Listing, Shader, Stage, embedded};
use crate::plan::*;
use crate::world::{Animated, Camera, Mesh};

/// The width of an edge in a picture of this side, in pixels. It grows with the square root of a larger side.
const EDGE_WIDTH: (f64, f64) = (256.0, 1.2);
/// A wireframe has many more lines, so they are this much thinner.
const WIRE_SHARE: f64 = 0.6;
/// Wires shorter than this many widths fade, or a dense mesh would be solid ink.
const WIRE_FADE_WIDTHS: f64 = 5.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LineStyle {
    Edges,
    Wireframe,
}

/// Lines of one colour.
pub struct Lines {
    /// Each of a mesh from [`mesh_of`].
    pub instances: Arc<Vec<Instance>>,
    pub transform: Animated<DMat4>,
    /// In linear light.
    pub ink: Vec3,
    pub style: LineStyle,
}

/// Lines as `lines.vert` takes them.
pub fn mesh_of(lines: impl Iterator<Item = [Vec3; 2]>) -> Arc<Mesh> {
    // One line of no length, since a mesh that starts empty could not be given vertices later.
    let vertices = lines.chain([[Vec3::ZERO; 2]]).flat_map(|[start, end]| [(start, end); 3]);
    let (positions, normals) = vertices.unzip();
    Arc::new(Mesh { positions, normals, ..Mesh::default() })
}

/// Draws over the `light` of a model, whose depths are `occluders`.
pub fn add(builder: &mut Builder, lines: &[Lines], camera: &Animated<Camera>, light: AttachmentId, occluders: Relief) {
    let library = Listing::from(Defines::default().flag("OCCLUDERS", true)).then(occluders.source());
    let mut draws = draws(builder, lines, library, light, builder.size_of(light).longest_side());
    let reach = edge_width(builder.size().longest_side()).ceil() as u32 + 2;
    draws.iter_mut().for_each(|draw| draw.uniforms.extend(occluders.uniforms(reach)));
    builder.add_pass(Pass { color: Load::Keep, camera: Some(camera.clone()), draws, ..Pass::new("lines", light) });
}

/// Draws for a pass into `target` that has the model's camera and depth, and a viewport with this longest side.
pub fn forward_draws(builder: &mut Builder, lines: &[Lines], target: AttachmentId, side: u32) -> Vec<Draw> {
    let draws = draws(builder, lines, Defines::default().into(), target, side);
    draws.into_iter().map(|draw| Draw { is_sorted: true, ..draw }).collect()
}

fn edge_width(side: u32) -> f64 {
    EDGE_WIDTH.1 * (f64::from(side) / EDGE_WIDTH.0).max(1.0).sqrt()
}

fn draws(builder: &mut Builder, lines: &[Lines], library: Listing, target: AttachmentId, side: u32) -> Vec<Draw> {
    if lines.is_empty() {
        return Vec::new();
    }
    let source = library.then(embedded!("shading/view.glsl", "effect/sample_depth.glsl", "effect/lines.frag"));
    let vertex = Shader::built_in(Stage::Vertex, Defines::default(), embedded!("effect/lines.vert"));
    let program = Program::new("lines", vertex, Shader::built_in(Stage::Fragment, Defines::default(), source));
    let program = builder.add_program(program);
    let Attachment { extent, format, .. } = *builder.attachment(target);
    let half_edge = edge_width(side / extent.scale()) * f64::from(extent.scale()) / 2.0;
    let state = State { depth_test: Compare::LessEqual, blend: Some(Blend::OVER), ..State::OVERLAY };
    let draw = |lines: &Lines| {
        let (half_width, cap, fade_widths) = match lines.style {
            LineStyle::Edges => (half_edge, half_edge, 0.0),
            LineStyle::Wireframe => (half_edge * WIRE_SHARE, 0.0, WIRE_FADE_WIDTHS),
        };
        // As an animated state it outlasts any culling that is asked of the model's faces.
        let draw = Draw::instanced(program, lines.instances.clone(), state);
        Draw { transform: lines.transform.clone(), animated_state: Some(state.into()), ..draw }
            .with_attribute("a_end", Attribute::Normal)
            .with("u_projection", Builtin::Projection)
            .with("u_resolution", Builtin::Resolution)
            .with("u_half_width", half_width)
            .with("u_cap", cap)
            .with("u_fade_length", 2.0 * half_width * fade_widths)
            .with("u_ink", if format.is_linear() { lines.ink } else { lines.ink.map(linear_to_srgb) })
    };
    lines.iter().map(draw).collect()
}
