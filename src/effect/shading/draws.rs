//! Makes the draws of a subject's batches, sharing programs among them.

use std::collections::HashMap;

use super::lighting::LightInputs;
use super::material::{Features, GLASS_OPACITY, Inputs, SOLID_OPACITY};
use super::{Batch, Subject};
use crate::effect::Tonemap;
use crate::glsl::{Defines, Listing, Shader, Stage, embedded};
use crate::plan::{Blend, Builder, Builtin, Cull, Draw, Program, ProgramId, State, Uniform};
use crate::world::{AlphaMode, Topology};

/// What a draw does with the surface that it finds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum MeshPass {
    GBuffer,
    /// Leaves only its depth.
    Peel,
    /// Leaves it in a shadow map.
    Shadow(Casters),
    /// Lights it at once, under this tone curve.
    Forward(ForwardTarget, Tonemap),
}

/// The surfaces that a shadow map takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Casters {
    Solid,
    /// The others, whose opacities add up.
    SeeThrough,
    /// Both, as if they were solid.
    All,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum ForwardTarget {
    /// A layer of depth peeling, over a picture that may be known to be opaque.
    Peeled { over_opaque: bool },
    /// A scene's target, which holds sRGB values unless `linear`.
    Pass { linear: bool },
}

impl MeshPass {
    fn source(self, reads_material: bool, light: &LightInputs) -> Listing {
        let material = embedded!("color.glsl", "shading/surface.glsl", "shading/view.glsl", "shading/material.glsl");
        match self {
            Self::GBuffer => material.then(embedded!("shading/gbuffer.frag")),
            Self::Peel if reads_material => material.then(embedded!("shading/peel.glsl", "shading/peel.frag")),
            Self::Peel => embedded!("shading/peel.glsl", "shading/peel.frag"),
            Self::Shadow(_) if reads_material => material.then(embedded!("shading/shadow_caster.frag")),
            Self::Shadow(_) => embedded!("shading/shadow_caster.frag"),
            Self::Forward(..) => {
                material.then(light.library()).then(embedded!("shading/peel.glsl", "shading/forward.frag"))
            }
        }
    }
}

/// The uniforms of `view.glsl`.
pub(super) fn view_uniforms() -> [Uniform; 3] {
    [
        Uniform::new("u_projection", Builtin::Projection),
        Uniform::new("u_inverse_projection", Builtin::InverseProjection),
        Uniform::new("u_resolution", Builtin::Resolution),
    ]
}

fn vertex_shader(defines: Defines) -> Shader {
    Shader::built_in(Stage::Vertex, defines, embedded!("color.glsl", "shading/mesh.vert"))
}

pub(super) struct DrawFactory<'a> {
    subject: &'a Subject,
    pass: MeshPass,
    /// The features that every draw has, whether or not its material does.
    features: Features,
    /// The least width of lines and points, in samples.
    line_width: u32,
    light: LightInputs,
    inputs: HashMap<usize, Inputs>,
    programs: HashMap<[Defines; 2], ProgramId>,
}

impl<'a> DrawFactory<'a> {
    pub fn new(subject: &'a Subject, pass: MeshPass, features: Features, line_width: u32) -> Self {
        let (light, inputs, programs) = Default::default();
        Self { subject, pass, features, line_width, light, inputs, programs }
    }

    /// For a pass that shades.
    pub fn lit_by(self, light: LightInputs) -> Self {
        Self { light, ..self }
    }

    pub fn draw(&mut self, builder: &mut Builder, batch: &Batch) -> Draw {
        let (subject, pass) = (self.subject, self.pass);
        let (resolved, key) = (subject.material_of(batch), batch.key);
        let inputs = self.inputs.entry(key.material).or_insert_with(|| match pass {
            MeshPass::GBuffer => resolved.inputs(builder, &self.features, subject.scale),
            MeshPass::Peel => {
                resolved.cutout().map_or_else(Inputs::default, |cutout| cutout.inputs(builder, &Features::new(), 1.0))
            }
            MeshPass::Shadow(_) => resolved
                .opacity()
                .map_or_else(Inputs::default, |opacity| opacity.inputs(builder, &Features::new(), 1.0)),
            MeshPass::Forward(..) => resolved.inputs(builder, &resolved.features(), subject.scale),
        });
        let (is_shaded, is_points) =
            (matches!(pass, MeshPass::GBuffer | MeshPass::Forward(..)), key.topology == Topology::Points);
        let reads_material = !inputs.uniforms.is_empty();
        let has_colors = reads_material && key.has_colors;
        let of_mesh = |defines: Defines| {
            defines
                .flag("NORMALS", is_shaded && key.has_normals)
                .flag("TANGENTS", is_shaded && key.has_tangents && resolved.needs_tangents())
                .flag("COLORS", has_colors)
                .flag("INSTANCE_FACTORS", reads_material && key.has_instance_factors)
                .flag("SRGB_GRADIENTS", has_colors && resolved.material.srgb_gradients)
                .flag("POINTS", is_points)
                .flag("LINES", key.topology == Topology::Lines)
                .value("UV_SETS", inputs.uv_sets)
        };
        let cull = if resolved.material.double_sided && !key.hides_backs { Cull::None } else { Cull::Back };
        // A one-sided surface blocks light from behind too. A solid's back lies in the shadow of its front.
        let cull = if matches!(pass, MeshPass::Shadow(_)) && !key.hides_backs { Cull::None } else { cull };
        let fragment = of_mesh(inputs.defines.clone());
        let offsets_back_faces = key.is_doubled && cull == Cull::None && key.topology == Topology::Triangles;
        let has_cutout = is_points || resolved.material.alpha_mode != AlphaMode::Opaque;
        let fragment = match pass {
            MeshPass::GBuffer => fragment.flag("CUTOUT", has_cutout).flag("BACK_FACE_OFFSET", offsets_back_faces),
            MeshPass::Peel => fragment.flag("CUTOUT", reads_material),
            MeshPass::Shadow(casters) => (fragment.flag("CUTOUT", reads_material))
                .flag("SEE_THROUGH", casters == Casters::SeeThrough)
                .value("GLASS_OPACITY", GLASS_OPACITY)
                .value("SOLID", if casters == Casters::All { GLASS_OPACITY / 2.0 } else { SOLID_OPACITY }),
            MeshPass::Forward(target, tonemap) => {
                let lit = (tonemap.define(fragment))
                    .flag("CUTOUT", has_cutout)
                    .flag("TRANSMISSION", resolved.transmits())
                    .flag("CLEAR_GLASS", !resolved.may_be_solid())
                    .flag("REFRACTS", resolved.refracts())
                    .flag("DISPERSION", resolved.disperses());
                match target {
                    ForwardTarget::Peeled { over_opaque } => lit.flag("PEELED", true).flag("OPAQUE", over_opaque),
                    ForwardTarget::Pass { linear } => {
                        lit.flag("LINEAR_OUTPUT", linear).flag("BACK_FACE_OFFSET", offsets_back_faces)
                    }
                }
            }
        };
        let program =
            *self.programs.entry([of_mesh(Defines::default()), fragment]).or_insert_with_key(|[vertex, fragment]| {
                let fragment =
                    Shader::built_in(Stage::Fragment, fragment.clone(), pass.source(reads_material, &self.light));
                builder.add_program(Program::new("a model's material", vertex_shader(vertex.clone()), fragment))
            });

        let is_summed = pass == MeshPass::Shadow(Casters::SeeThrough);
        let state = if is_summed { State { blend: Some(Blend::ADD), ..State::OVERLAY } } else { State::SOLID };
        let mut draw = Draw::instanced(program, batch.instances.clone(), State { cull, ..state });
        draw.transform = subject.transform.clone();
        draw.copies = if key.topology == Topology::Lines && self.line_width > 1 { 2 * self.line_width } else { 1 };
        draw.uniforms.extend(inputs.uniforms.iter().chain(&self.light.uniforms).cloned().chain(view_uniforms()));
        match key.topology {
            Topology::Triangles => draw,
            _ => {
                draw.with("u_line_width", self.line_width).with("u_point_diameter", f32::from_bits(key.point_diameter))
            }
        }
    }
}
