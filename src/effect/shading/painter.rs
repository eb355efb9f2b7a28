//! Makes the draws of a subject's pieces, sharing meshes and programs among them.

use std::collections::HashMap;

use super::material::{Features, Inputs};
use super::{Lighting, Piece, Subject};
use crate::effect::Tonemap;
use crate::glsl::{Defines, Listing, Shader, Stage, embedded};
use crate::plan::{Builder, Builtin, Cull, Draw, Program, ProgramId, State, Uniform};
use crate::world::{AlphaMode, Topology};

/// What a draw does with the surface that it finds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Job {
    Store,
    /// Leaves only its depth.
    Peel,
    Translucent {
        over_opaque: bool,
        tonemap: Tonemap,
    },
    Direct {
        linear: bool,
    },
}

impl Job {
    fn source(self, reads_material: bool) -> Listing {
        let material = embedded!("color.glsl", "shading/surface.glsl", "shading/view.glsl", "shading/material.glsl");
        let lit = |material: Listing| material.then(shading_library());
        match self {
            Self::Store => material.then(embedded!("shading/store.frag")),
            Self::Peel if reads_material => material.then(embedded!("shading/peel.frag")),
            Self::Peel => embedded!("shading/peel.frag"),
            Self::Translucent { .. } => lit(material).then(embedded!("shading/translucent.frag")),
            Self::Direct { .. } => lit(material).then(embedded!("shading/direct.frag")),
        }
    }
}

pub(super) fn shading_library() -> Listing {
    embedded!("effect/tonemap.glsl", "shading/environment.glsl", "shading/brdf.glsl", "shading/shade.glsl")
}

/// The uniforms of `view.glsl`.
pub(super) fn view_uniforms() -> [Uniform; 3] {
    [
        Uniform::new("u_projection", Builtin::Projection),
        Uniform::new("u_inverse_projection", Builtin::InverseProjection),
        Uniform::new("u_resolution", Builtin::Resolution),
    ]
}

pub(super) fn vertex_shader(defines: Defines) -> Shader {
    Shader::built_in(Stage::Vertex, defines, embedded!("color.glsl", "shading/mesh.vert"))
}

pub(super) struct Painter<'a> {
    subject: &'a Subject,
    job: Job,
    /// The features that every draw has, whether or not its material does.
    features: Features,
    /// The least width of lines and points, in samples.
    stroke: u32,
    inputs: HashMap<usize, Inputs>,
    programs: HashMap<[Defines; 2], ProgramId>,
}

impl<'a> Painter<'a> {
    pub fn new(subject: &'a Subject, job: Job, features: Features, stroke: u32) -> Self {
        Self { subject, job, features, stroke, inputs: HashMap::new(), programs: HashMap::new() }
    }

    pub fn draw(&mut self, builder: &mut Builder, piece: &Piece) -> Draw {
        let (subject, job) = (self.subject, self.job);
        let (finish, mesh) = (&subject.finishes[piece.finish], &piece.posed);
        let inputs = self.inputs.entry(piece.finish).or_insert_with(|| match job {
            Job::Store => finish.inputs(builder, &self.features, subject.scale),
            Job::Peel => {
                finish.holes().map_or_else(Inputs::default, |holes| holes.inputs(builder, &Features::new(), 1.0))
            }
            _ => finish.inputs(builder, &finish.features(), subject.scale),
        });
        let (is_shaded, is_points) = (job != Job::Peel, mesh.topology == Topology::Points);
        let reads_material = !inputs.uniforms.is_empty();
        let has_colors = reads_material && !mesh.colors.is_empty();
        let of_mesh = |defines: Defines| {
            defines
                .flag("NORMALS", is_shaded && !mesh.normals.is_empty())
                .flag("TANGENTS", is_shaded && !mesh.tangents.is_empty() && finish.needs_tangents())
                .flag("COLORS", has_colors)
                .flag("SRGB_GRADIENTS", has_colors && finish.material.srgb_gradients)
                .flag("POINTS", is_points)
                .flag("LINES", mesh.topology == Topology::Lines)
                .value("UV_SETS", inputs.uv_sets)
        };
        let cull = if finish.material.double_sided && !piece.hides_backs { Cull::None } else { Cull::Back };
        let fragment = of_mesh(inputs.defines.clone());
        let backs_yield = piece.is_doubled && cull == Cull::None && mesh.topology == Topology::Triangles;
        let has_holes = is_points || finish.material.alpha_mode != AlphaMode::Opaque;
        let lit = |defines| Lighting::defines(defines, subject).flag("TRANSMISSION", finish.transmits());
        let fragment = match job {
            Job::Store => fragment.flag("CUTOUT", has_holes).flag("BACKS_YIELD", backs_yield),
            Job::Peel => fragment.flag("CUTOUT", reads_material),
            Job::Translucent { over_opaque, tonemap } => (lit(tonemap.define(fragment)).flag("OPAQUE", over_opaque))
                .flag("REFRACTS", finish.refracts())
                .flag("DISPERSION", finish.disperses()),
            Job::Direct { linear } => (lit(Tonemap::Neutral.define(fragment)).flag("LINEAR_OUTPUT", linear))
                .flag("CUTOUT", has_holes)
                .flag("BACKS_YIELD", backs_yield),
        };
        let program =
            *self.programs.entry([of_mesh(Defines::default()), fragment]).or_insert_with_key(|[vertex, fragment]| {
                let fragment = Shader::built_in(Stage::Fragment, fragment.clone(), job.source(reads_material));
                builder.add_program(Program::new("a model's material", vertex_shader(vertex.clone()), fragment))
            });

        let mut draw = Draw::new(program, builder.add_mesh(piece.mesh.clone()), State { cull, ..State::SOLID });
        draw.transform = piece.transform.clone();
        draw.instances = if mesh.topology == Topology::Lines && self.stroke > 1 { 2 * self.stroke } else { 1 };
        draw.uniforms.extend(inputs.uniforms.iter().cloned().chain(view_uniforms()));
        draw = draw.with("u_model_view", Builtin::ModelView).with("u_normal_matrix", Builtin::NormalMatrix);
        match mesh.topology {
            Topology::Triangles => draw,
            _ => draw.with("u_stroke", self.stroke).with("u_point_diameter", piece.point_diameter),
        }
    }
}
