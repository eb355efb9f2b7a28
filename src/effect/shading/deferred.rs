//! Deferred shading: geometry is drawn once into attachments, and each sample is then lit once.

use super::draws::{DrawFactory, MeshPass, view_uniforms};
use super::material::{Feature, Features, feature_defines};
use super::transport::Transport;
use super::{Batch, Scene, Shaded, coverage};
use crate::frame::Size;
use crate::glsl::{Defines, Listing, Shader, Stage, embedded};
use crate::plan::*;
use crate::world::Wrap;

/// The pixels that a chain of passes draws.
#[derive(Clone, Copy)]
pub(super) struct Resolution {
    /// `None` follows the output.
    pub size: Option<Size>,
    /// Samples along each side of a pixel.
    pub scale: u32,
}

impl Resolution {
    pub fn per_sample(self, builder: &mut Builder, label: &str, format: Format) -> AttachmentId {
        let fixed = |size: Size| Extent::Fixed(size.scaled(self.scale.into()));
        builder.add_attachment(Attachment::new(label, self.size.map_or(Extent::Times(self.scale), fixed), format))
    }

    pub fn per_pixel(self, builder: &mut Builder, label: &str, format: Format) -> AttachmentId {
        Self { scale: 1, ..self }.per_sample(builder, label, format)
    }

    /// Lines are a pixel and a half wide, and wider in large pictures.
    pub fn line_width(self, builder: &Builder) -> u32 {
        let side = self.size.unwrap_or(builder.size()).longest_side();
        (self.scale * side.clamp(1024, 4096) * 3 / 2048).clamp(1, 16)
    }

    pub fn pass(self, scene: &Scene, label: &str, target: impl Into<Target>, draws: Vec<Draw>) -> Pass {
        Pass { phase: scene.phase, camera: Some(scene.camera.clone()), draws, ..Pass::new(label, target) }
    }

    /// A pass into `color` that is tested against a depth which is already drawn.
    pub fn masked_pass(self, scene: &Scene, label: &str, [color, depth]: [AttachmentId; 2], draws: Vec<Draw>) -> Pass {
        let target = Target { color: vec![color], depth: Some(depth) };
        Pass { depth: Load::Keep, stencil: Load::Keep, ..self.pass(scene, label, target, draws) }
    }
}

/// The surfaces that the camera sees, as `gbuffer.frag` leaves them.
pub(super) struct GBuffer {
    pub resolution: Resolution,
    pub depth: AttachmentId,
    pub attachments: Vec<AttachmentId>,
    features: Features,
}

/// A draw of `body`, which knows the view, wherever the target's depth holds a surface.
pub(super) fn screen_draw(builder: &mut Builder, label: &str, defines: Defines, body: Listing) -> Draw {
    let vertex = Shader::built_in(Stage::Vertex, Defines::default(), embedded!("shading/far.vert"));
    let source = embedded!("shading/surface.glsl", "shading/view.glsl").then(body);
    let mut draw =
        builder.full_screen_by(Program::new(label, vertex, Shader::built_in(Stage::Fragment, defines, source)));
    draw.state.depth_test = Compare::Greater;
    draw.uniforms.extend(view_uniforms());
    draw
}

pub(super) fn fill_gbuffer(
    builder: &mut Builder,
    scene: &Scene,
    batches: &[&Batch],
    resolution: Resolution,
) -> GBuffer {
    let mut materials: Vec<_> = batches.iter().map(|batch| batch.key.material).collect();
    materials.dedup();
    let features: Features =
        materials.iter().flat_map(|&resolved| scene.subject.materials[resolved].features()).collect();
    let gbuffer = GBuffer::new(builder, resolution, features.clone());
    let mut factory = DrawFactory::new(&scene.subject, MeshPass::GBuffer, features, resolution.line_width(builder));
    let draws = batches.iter().map(|batch| factory.draw(builder, batch)).collect();
    builder.add_pass(gbuffer.pass(scene, draws));
    gbuffer
}

impl GBuffer {
    pub fn new(builder: &mut Builder, resolution: Resolution, features: Features) -> Self {
        let formats = [Format::Rgba32f].into_iter().chain(features.iter().map(|feature| feature.format()));
        let attachments = formats.map(|format| resolution.per_sample(builder, "the G-buffer", format)).collect();
        let depth = resolution.per_sample(builder, "the G-buffer's depth", Format::Depth32f);
        Self { resolution, depth, attachments, features }
    }

    /// The pass that fills it.
    pub fn pass(&self, scene: &Scene, draws: Vec<Draw>) -> Pass {
        let target = Target { color: self.attachments.clone(), depth: Some(self.depth) };
        // Depth says where there is a surface, so the rest needs no clearing.
        Pass { color: Load::Discard, ..self.resolution.pass(scene, "the G-buffer", target, draws) }
    }

    /// A pass of a [`screen_draw`] on its surfaces.
    pub fn masked_pass(&self, scene: &Scene, label: &str, color: Vec<AttachmentId>, draw: Draw) -> Pass {
        let target = Target { color, depth: Some(self.depth) };
        Pass { depth: Load::Keep, ..self.resolution.pass(scene, label, target, vec![draw]) }
    }

    pub fn attachment_of(&self, wanted: Feature) -> Option<AttachmentId> {
        self.features.iter().position(|&feature| feature == wanted).map(|number| self.attachments[number + 1])
    }

    /// Lights the surfaces. `whole` is the G-buffer of the whole picture.
    pub fn light(&self, builder: &mut Builder, scene: &Scene, transport: &Transport, whole: &Self) -> Shaded {
        let (resolution, coverage) = (self.resolution, coverage::add(builder, scene, self));
        let mut inputs = transport.to_gbuffer(builder, scene, [self, whole], coverage);
        inputs.defines = scene.early_tonemap().define(inputs.defines.then(feature_defines(&self.features)));
        let draw = (inputs.value("GBUFFER_ATTACHMENTS", self.attachments.len()))
            .with_each("u_gbuffer", &self.attachments, 0)
            .screen_draw(builder, "lighting", embedded!("shading/deferred.frag"));
        let background = scene.shows_environment.then(|| background(builder, scene));
        let light = resolution.per_sample(builder, "the light", Format::Rgba16f);
        builder.add_pass(resolution.masked_pass(
            scene,
            "lighting",
            [light, self.depth],
            background.into_iter().chain([draw]).collect(),
        ));
        let silhouettes = coverage::silhouettes(self, coverage);
        Shaded { light, depth: self.depth, coverage: (!scene.shows_environment).then_some(coverage), silhouettes }
    }
}

fn background(builder: &mut Builder, scene: &Scene) -> Draw {
    let (lighting, defines) = (&scene.lighting, scene.early_tonemap().define(Defines::default()));
    let panorama = Image::Texture(builder.add_texture(lighting.environment.panorama()));
    let sampler = Sampler { wrap: [Wrap::Repeat, Wrap::Clamp], ..Sampler::new(Filter::Linear, Wrap::Clamp) };
    let mut draw =
        screen_draw(builder, "the background", defines, embedded!("effect/tonemap.glsl", "shading/background.frag"))
            .with("u_panorama", Binding::new(panorama, sampler))
            .with("u_view_to_environment", lighting.orientation.clone())
            .with("u_exposure", lighting.exposure);
    draw.state.depth_test = Compare::LessEqual;
    draw
}
