//! A soft shadow on an invisible floor.

use glam::{DMat4, DVec2, DVec3};

use super::Scene;
use super::deferred::{GBuffer, Resolution};
use super::draws::{DrawFactory, MeshPass, vertex_shader, view_uniforms};
use crate::frame::Size;
use crate::glsl::{Defines, Shader, Stage, embedded};
use crate::plan::*;
use crate::world::{Camera, Lens, Shape, Wrap};

const UNDERSIDE: Size = Size::square(256);
const SHADOW: Size = Size::square(192);

/// Where the floor is.
#[derive(Clone, Copy, Debug)]
pub struct Ground {
    /// The point under the middle of the subject.
    pub centre: DVec3,
    pub up: DVec3,
    /// How far the shadow may reach.
    pub radius: f64,
}

/// Finds the shadow from the subject as seen from below, and lays it on `light`.
pub(super) fn add(builder: &mut Builder, scene: &Scene, ground: Ground, gbuffer: &GBuffer, light: AttachmentId) {
    let Ground { centre, up, radius } = ground;
    let resolution = |size| Resolution { size: Some(size), scale: 1 };
    let lens = Lens::Orthographic { height: 2.0 * radius, near: 0.9 * radius, far: 3.0 * radius };
    let below = Camera::looking_at(centre - up * radius, centre, up.any_orthonormal_vector(), lens);

    let underside = resolution(UNDERSIDE).per_pixel(builder, "the underside", Format::Depth32f);
    let blank = Texture {
        label: "nothing".into(),
        size: Size::square(1),
        format: Format::R8,
        dimension: Default::default(),
        levels: vec![vec![0]],
    };
    let unread = Binding::new(Image::Texture(builder.add_texture(blank)), Sampler::default());
    let mut factory = DrawFactory::new(&scene.subject, MeshPass::Peel, Default::default(), 1);
    let draw = |batch| Draw { state: State::SOLID, ..factory.draw(builder, batch).with("u_nearer", unread) };
    let draws = scene.subject.batches.iter().map(draw).collect();
    let pass =
        resolution(UNDERSIDE).pass(scene, "the underside", Target { color: Vec::new(), depth: Some(underside) }, draws);
    builder.add_pass(Pass { camera: Some(below.into()), ..pass });

    let shade = resolution(SHADOW).per_pixel(builder, "the ground's shadow", Format::R8);
    let shader = Shader::built_in(Stage::Fragment, Defines::default(), embedded!("shading/ground_shadow.frag"));
    let draw = (builder.full_screen("the ground's shadow", shader))
        .with("u_underside", Binding::new(Image::Current(underside), Sampler::new(Filter::Nearest, Wrap::Clamp)))
        .with("u_heights", DVec2::new(-0.05, 1.0));
    builder.add_pass(Pass::covering("the ground's shadow", shade, draw));

    let source = embedded!("shading/view.glsl", "shading/ground.frag");
    let fragment = Shader::built_in(Stage::Fragment, Defines::default(), source);
    let program = builder.add_program(Program::new(
        "the ground",
        vertex_shader(Defines::default().value("UV_SETS", 0)),
        fragment,
    ));
    let placement =
        below.view.inverse() * DMat4::from_translation(DVec3::NEG_Z * radius) * DMat4::from_scale(DVec3::splat(radius));
    // The square faces down, and the shadow shows only from above.
    let state = State { depth_write: false, blend: Some(Blend::OVER), cull: Cull::Front, ..State::SOLID };
    let mut draw = Draw::new(program, builder.shape(Shape::Plane), state)
        .with("u_view_to_ground", scene.camera.clone().map(move |camera| (camera.view * placement).inverse()))
        .with("u_shadow", Binding::new(Image::Current(shade), Sampler::new(Filter::Linear, Wrap::Clamp)));
    draw.transform = placement.into();
    draw.uniforms.extend(view_uniforms());
    let pass = gbuffer.resolution.masked_pass(scene, "the ground", [light, gbuffer.depth], vec![draw]);
    builder.add_pass(Pass { color: Load::Keep, ..pass });
}
