//! The shadow on an invisible floor.

use glam::{DMat3, DMat4, DVec3};

use super::deferred::{GBuffer, Resolution, screen_draw};
use super::draws::{Casters, DrawFactory, MeshPass};
use super::lighting::LightInputs;
use super::occlusion::Layers;
use super::shadow_maps::ShadowMaps;
use super::transport::Transport;
use super::{Scene, USUAL_SCALE, simplify};
use crate::frame::Size;
use crate::glsl::{Defines, Shader, Stage, embedded};
use crate::plan::*;
use crate::world::{Camera, Lens, Wrap};

/// How far the floor reaches, in radii of the subject: in the studio, and where its shadow is to be the true one.
const STUDIO_RADIUS: f64 = 1.8;
const OPEN_RADIUS: f64 = 16.0;
const HEIGHTS: Size = Size::square(192);
const OCCLUSION: Size = Size::square(144);
/// Noise shows more on a plain floor than on a model.
const SHADOW_TAPS: u32 = 10;

/// Where the floor is, under a subject that lies in the unit sphere.
#[derive(Clone, Copy, Debug)]
pub struct Ground {
    pub up: DVec3,
    /// How far it is below the sphere's centre.
    pub depth: f64,
}

impl Ground {
    /// From the world to axes whose Z is up, around the sphere's centre.
    fn turn(self) -> DMat4 {
        let (x, y) = self.up.any_orthonormal_pair();
        DMat4::from_mat3(DMat3::from_cols(x, y, self.up).transpose())
    }
}

/// Lights the floor as a picture of its own, and lays its shadow on `light` where `gbuffer` is empty.
pub(super) fn add(
    builder: &mut Builder,
    scene: &Scene,
    transport: &Transport,
    ground: Ground,
    gbuffer: &GBuffer,
    light: AttachmentId,
) {
    let is_framed = scene.lighting.environment.is_studio();
    let radius = if is_framed { STUDIO_RADIUS } else { OPEN_RADIUS };
    let scene =
        &Scene { camera: scene.camera.clone().map(move |camera| reaching(camera, radius + 1.0)), ..scene.clone() };
    let to_ground = DMat4::from_translation(DVec3::Z * ground.depth) * ground.turn();
    let placement = [
        Uniform::new("u_view_to_ground", scene.camera.clone().map(move |camera| to_ground * camera.view.inverse())),
        Uniform::new("u_radius", radius),
    ];
    let floor = fill_gbuffer(builder, scene, &placement);
    let on_floor = |mut inputs: LightInputs| {
        inputs.uniforms.extend(placement.clone());
        inputs.with("u_core", Binding::nearby(floor.attachments[0], 0))
    };
    let inputs = match transport {
        Transport::Traced(tracer) => tracer.on_ground().trace(builder, scene, &floor, USUAL_SCALE),
        Transport::Rasterized(maps) => {
            let hidden = Image::Current(hidden_sky(builder, scene, ground, radius));
            let inputs = on_floor(scene.lighting.inputs(builder, &scene.subject))
                .with("u_hidden", Binding::new(hidden, Sampler::new(Filter::Linear, Wrap::Clamp)));
            occlusion(builder, scene, inputs, maps.as_ref(), &floor).flag("GROUND", true)
        }
    };

    let (resolution, opacity) =
        (gbuffer.resolution, floor.resolution.per_pixel(builder, "the ground's shadow", Format::R16f));
    let inputs = on_floor(inputs).flag("FRAMED", is_framed);
    let draw = inputs.screen_draw(builder, "the ground's shadow", embedded!("shading/ground/opacity.frag"));
    builder.add_pass(floor.resolution.masked_pass(scene, "the ground's shadow", [opacity, floor.depth], vec![draw]));

    let defines = Defines::default().value("SCALE", resolution.scale);
    let mut draw = screen_draw(builder, "the ground", defines, embedded!("shading/ground/shadow.frag"))
        .with("u_opacity", Binding::nearby(opacity, 0));
    (draw.state.depth_test, draw.state.blend) = (Compare::LessEqual, Some(Blend::OVER));
    let pass = resolution.masked_pass(scene, "the ground", [light, gbuffer.depth], vec![draw]);
    builder.add_pass(Pass { color: Load::Keep, ..pass });
}

/// The camera, with clipping planes that hold a sphere of this radius about the origin.
fn reaching(mut camera: Camera, radius: f64) -> Camera {
    let depth = -camera.view.w_axis.z;
    let is_parallel = matches!(camera.lens, Lens::Orthographic { .. });
    let (Lens::Perspective { near, far, .. } | Lens::Orthographic { near, far, .. }) = &mut camera.lens;
    *far = (depth + radius).max(radius);
    *near = if is_parallel { depth - radius } else { (depth - radius).max(near.min(*far * 1e-2)) };
    camera
}

fn fill_gbuffer(builder: &mut Builder, scene: &Scene, placement: &[Uniform]) -> GBuffer {
    let gbuffer = GBuffer::new(builder, Resolution { size: None, scale: 1 }, Default::default());
    let mut draw = screen_draw(builder, "the ground", Defines::default(), embedded!("shading/ground/plane.frag"));
    draw.uniforms.extend_from_slice(placement);
    draw.state = State { depth_write: true, ..State::OVERLAY };
    builder.add_pass(gbuffer.pass(scene, vec![draw]));
    gbuffer
}

fn occlusion(
    builder: &mut Builder,
    scene: &Scene,
    inputs: LightInputs,
    maps: Option<&ShadowMaps>,
    floor: &GBuffer,
) -> LightInputs {
    let layers = Layers::new(scene, maps.is_some(), false);
    let inputs = layers.define(maps.into_iter().fold(inputs, |inputs, maps| maps.join(inputs, SHADOW_TAPS)));
    let source = embedded!("shading/shadow_output.glsl", "shading/ground/warp.glsl", "shading/ground/light.frag");
    let noisy = inputs.screen_draw(builder, "the ground's light", source);
    layers.fill(builder, scene, floor.resolution, (noisy, 1.0), |color, draw| {
        floor.masked_pass(scene, "the ground's light", color, draw)
    })
}

/// The share of the sky that the subject hides from each point of the floor. It is the same from every camera.
fn hidden_sky(builder: &mut Builder, scene: &Scene, ground: Ground, radius: f64) -> AttachmentId {
    let resolution = |size| Resolution { size: Some(size), scale: 1 };
    let mut factory = DrawFactory::new(&scene.subject, MeshPass::Shadow(Casters::All), Default::default(), 1);
    let batches = simplify::for_shadows(builder, scene, HEIGHTS.width);
    let draws: Vec<_> = batches.iter().map(|batch| factory.draw(builder, batch)).collect();
    let [top, underside] = [1.0, -1.0].map(|side| {
        let view = DMat4::from_scale(DVec3::new(side, 1.0, side)) * ground.turn();
        let camera = Camera { view, lens: Lens::Orthographic { height: 2.0, near: -1.0, far: 1.0 } };
        let heights = resolution(HEIGHTS).per_pixel(builder, "the model's heights", Format::Depth32f);
        let target = Target { color: Vec::new(), depth: Some(heights) };
        let pass = resolution(HEIGHTS).pass(scene, "the model's heights", target, draws.clone());
        builder.add_pass(Pass { camera: Some(camera.into()), ..pass });
        Binding::new(Image::Current(heights), Sampler::new(Filter::Nearest, Wrap::Clamp))
    });
    let hidden = resolution(OCCLUSION).per_pixel(builder, "the ground's occlusion", Format::R16f);
    let source = embedded!("shading/ground/warp.glsl", "shading/ground/occlusion.frag");
    let draw = (builder
        .full_screen("the ground's occlusion", Shader::built_in(Stage::Fragment, Defines::default(), source)))
    .with("u_underside", underside)
    .with("u_top", top)
    .with("u_centre", ground.depth)
    .with("u_radius", radius);
    builder.add_pass(Pass::covering("the ground's occlusion", hidden, draw));
    hidden
}
