//! The light that reaches each pixel's surface, without rays: ambient occlusion, shadows, and a guess at one bounce.

use super::Scene;
use super::deferred::{GBuffer, Resolution};
use super::lighting::LightInputs;
use super::shadow_maps::ShadowMaps;
use crate::frame::Size;
use crate::glsl::embedded;
use crate::plan::*;
use crate::world::Wrap;

/// Each 3×3 block of pixels shares its lookups.
const SHADOW_TAPS: u32 = 4;
/// The radiosity is halved this many times, to the 12×12 discs of `bounce.glsl`.
const RADIOSITY_LEVEL: u32 = 3;
const RADIOSITY: Size = Size::square(12 << RADIOSITY_LEVEL);

/// The attachments of a pass that leaves what `incident.glsl` reads, each with a texel for a pixel.
pub(super) struct Layers {
    /// The macro, the sampler and the format of each.
    kinds: Vec<(&'static str, &'static str, Format)>,
}

impl Layers {
    pub fn new(scene: &Scene, has_shadows: bool, has_bounce: bool) -> Self {
        let has_lights = !scene.subject.lights.is_empty();
        let kinds = [
            (true, ("OCCLUSION", "u_occlusion", Format::Rgba8)),
            (has_shadows, ("SHADOWS", "u_shadows", if has_bounce { Format::Rgba16f } else { Format::Rgba8 })),
            (has_shadows && has_lights, ("PUNCTUAL_SHADOWS", "u_punctual_shadows", Format::Rgba8)),
            (has_bounce, ("BOUNCE", "u_bounce", Format::Rgba16f)),
        ];
        Self { kinds: kinds.into_iter().filter_map(|(is_on, kind)| is_on.then_some(kind)).collect() }
    }

    /// Defines each layer's macro as the number of its attachment.
    pub fn define(&self, inputs: LightInputs) -> LightInputs {
        self.kinds.iter().enumerate().fold(inputs, |inputs, (number, (name, ..))| inputs.value(name, number))
    }

    /// Fills the layers by `noisy`, and smooths them. `masked` makes a pass that draws only where they are needed.
    pub fn fill(
        &self,
        builder: &mut Builder,
        scene: &Scene,
        resolution: Resolution,
        (noisy, contrast): (Draw, f32),
        masked: impl Fn(Vec<AttachmentId>, Draw) -> Pass,
    ) -> LightInputs {
        let [rough, smooth] = [(); 2].map(|()| {
            self.kinds.iter().map(|kind| resolution.per_pixel(builder, "the occlusion", kind.2)).collect::<Vec<_>>()
        });
        let blur = (LightInputs::default().value("LAYERS", rough.len()).repeating("EACH_LAYER", rough.len()))
            .with_each("u_noisy", &rough, 1)
            .with("u_contrast", contrast);
        let mut draw =
            super::deferred::screen_draw(builder, "smoothing", blur.defines, embedded!("shading/occlusion_blur.frag"));
        draw.uniforms.extend(blur.uniforms);
        builder.add_pass(masked(rough, noisy));
        builder.add_pass(masked(smooth.clone(), draw));
        let bind = |inputs: LightInputs, (kind, id): (&(_, _, _), _)| inputs.with(kind.1, Binding::nearby(id, 1));
        self.kinds.iter().zip(smooth).fold(self.define(scene.lighting.inputs(builder, &scene.subject)), bind)
    }
}

/// `whole` is the G-buffer of the whole picture, and `coverage` that of `gbuffer`.
pub(super) fn add(
    builder: &mut Builder,
    scene: &Scene,
    maps: Option<&ShadowMaps>,
    [gbuffer, whole]: [&GBuffer; 2],
    coverage: AttachmentId,
) -> LightInputs {
    let (resolution, lighting) = (gbuffer.resolution, &scene.lighting);
    let mut inputs = lighting.inputs(builder, &scene.subject);
    // The studio's ambient light is too strong for a bounce to be told from it.
    let has_bounce = maps.is_some() && !lighting.environment.is_studio();
    if let Some(maps) = maps {
        inputs = maps.join(inputs, SHADOW_TAPS);
    }
    if has_bounce {
        inputs = with_radiosity(builder, scene, inputs, whole);
    }
    let layers = Layers::new(scene, maps.is_some(), has_bounce);
    let noisy = (layers.define(inputs).value("SCALE", resolution.scale))
        .with("u_depth", Binding::nearby(gbuffer.depth, 1))
        .with("u_core", Binding::nearby(gbuffer.attachments[0], 0))
        .with("u_occluders", anywhere(whole.depth))
        .with("u_luminance_sh", lighting.luminance_sh(maps.is_some()))
        .screen_draw(
            builder,
            "occlusion",
            embedded!("shading/shadow_output.glsl", "shading/bounce.glsl", "shading/occlusion.frag"),
        );
    layers.fill(builder, scene, resolution, (noisy, lighting.occlusion_contrast), |color, mut draw| {
        draw.state.depth_test = Compare::LessEqual;
        let pass = resolution.pass(scene, "occlusion", Target { color, depth: Some(coverage) }, vec![draw]);
        Pass { depth: Load::Keep, stencil: Load::Keep, ..pass }
    })
}

fn with_radiosity(builder: &mut Builder, scene: &Scene, inputs: LightInputs, whole: &GBuffer) -> LightInputs {
    let resolution = Resolution { size: Some(RADIOSITY), scale: 1 };
    let color = [(); 3].map(|()| resolution.per_pixel(builder, "the radiosity", Format::Rgba32f));
    // It is square, whatever the picture's shape.
    let aspect = whole.resolution.size.unwrap_or(builder.size()).aspect();
    let projection = scene.camera.clone().map(move |camera| camera.lens.projection(aspect));
    let mut draw = (inputs.clone().with("u_core", anywhere(whole.attachments[0])))
        .with("u_depth", anywhere(whole.depth))
        .with("u_inverse_projection", projection.map(|projection| projection.inverse()))
        .screen_draw(builder, "the radiosity", embedded!("shading/radiosity.frag"));
    draw.state = State::OVERLAY;
    let pass = resolution.pass(scene, "the radiosity", Target { color: color.into(), depth: None }, vec![draw]);
    builder.add_pass(Pass { color: Load::Discard, ..pass });
    let sampler = Sampler { mipmaps: Some(Filter::Nearest), ..Sampler::new(Filter::Nearest, Wrap::Clamp) };
    let bind = |inputs: LightInputs, (number, id)| {
        inputs.with(format!("u_radiosity[{number}]"), Binding::new(Image::Current(id), sampler))
    };
    color.into_iter().enumerate().fold(inputs.with("u_radiosity_level", RADIOSITY_LEVEL), bind)
}

/// For `texelFetch` at any distance.
pub(super) fn anywhere(attachment: AttachmentId) -> Binding {
    Binding { reach: None, ..Binding::nearby(attachment, 0) }
}
