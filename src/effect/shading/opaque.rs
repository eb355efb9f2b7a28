//! Deferred shading: geometry is drawn once into attachments, and each sample is then lit once.

use glam::Vec4;

use super::material::{Features, feature_defines};
use super::painter::{Job, Painter, shading_library, view_uniforms};
use super::{Lighting, Piece, Scene};
use crate::frame::Size;
use crate::glsl::{Defines, Listing, Shader, Stage, embedded};
use crate::plan::*;
use crate::world::Wrap;

/// The pixels that a chain of passes draws, and when.
#[derive(Clone, Copy)]
pub(super) struct Canvas {
    /// `None` follows the output.
    pub size: Option<Size>,
    /// Samples along each side of a pixel.
    pub scale: u32,
    pub phase: Phase,
}

impl Canvas {
    pub fn per_sample(self, builder: &mut Builder, label: &str, format: Format) -> AttachmentId {
        let fixed = |size: Size| Extent::Fixed(size.scaled(self.scale.into()));
        builder.add_attachment(Attachment::new(label, self.size.map_or(Extent::Times(self.scale), fixed), format))
    }

    pub fn per_pixel(self, builder: &mut Builder, label: &str, format: Format) -> AttachmentId {
        Self { scale: 1, ..self }.per_sample(builder, label, format)
    }

    /// Lines are a pixel and a half wide, and wider in large pictures.
    pub fn stroke(self, builder: &Builder) -> u32 {
        let side = self.size.unwrap_or(builder.size()).longest_side();
        (self.scale * side.clamp(1024, 4096) * 3 / 2048).clamp(1, 16)
    }

    pub fn pass(self, scene: &Scene, label: &str, target: impl Into<Target>, draws: Vec<Draw>) -> Pass {
        Pass { phase: self.phase, camera: Some(scene.camera.clone()), draws, ..Pass::new(label, target) }
    }
}

/// The surfaces that the camera sees, as `store.frag` leaves them.
pub(super) struct Stored {
    pub canvas: Canvas,
    pub depth: AttachmentId,
    pub attachments: Vec<AttachmentId>,
    features: Features,
}

/// A full-screen draw of `body`, which knows the view.
pub(super) fn screen_draw(builder: &mut Builder, label: &str, defines: Defines, body: Listing) -> Draw {
    let source = embedded!("shading/surface.glsl", "shading/view.glsl").then(body);
    let mut draw = builder.full_screen(label, Shader::built_in(Stage::Fragment, defines, source));
    draw.uniforms.extend(view_uniforms());
    draw
}

pub(super) fn store(builder: &mut Builder, scene: &Scene, pieces: &[&Piece], canvas: Canvas) -> Stored {
    let mut finishes: Vec<_> = pieces.iter().map(|piece| piece.finish).collect();
    finishes.dedup();
    let features: Features = finishes.iter().flat_map(|&finish| scene.subject.finishes[finish].features()).collect();
    let formats = [Format::Rgba8, Format::Rgba16].into_iter().chain(features.iter().map(|feature| feature.format()));
    let attachments: Vec<_> = formats.map(|format| canvas.per_sample(builder, "the surfaces", format)).collect();
    let depth = canvas.per_sample(builder, "the surfaces' depth", Format::Depth32f);
    let mut painter = Painter::new(&scene.subject, Job::Store, features.clone(), canvas.stroke(builder));
    let draws = pieces.iter().map(|piece| painter.draw(builder, piece)).collect();
    let target = Target { color: attachments.clone(), depth: Some(depth) };
    // Depth says where there is a surface, so the rest needs no clearing.
    builder.add_pass(Pass { color: Load::Discard, ..canvas.pass(scene, "the surfaces", target, draws) });
    Stored { canvas, depth, attachments, features }
}

impl Stored {
    /// Lights the surfaces. `occluders` is the depth of the whole picture.
    pub fn light(&self, builder: &mut Builder, scene: &Scene, occluders: AttachmentId) -> AttachmentId {
        let (canvas, openness) = (self.canvas, self.openness(builder, scene, occluders));
        let defines = Lighting::defines(feature_defines(&self.features), &scene.subject)
            .value("SCALE", canvas.scale)
            .value("STORED", self.attachments.len());
        let mut draw =
            screen_draw(builder, "lighting", defines, shading_library().then(embedded!("shading/light.frag")))
                .with("u_depth", Binding::nearby(self.depth, 0))
                .with("u_openness", Binding::nearby(openness, 0));
        for (number, &attachment) in self.attachments.iter().enumerate() {
            draw = draw.with(format!("u_stored[{number}]"), Binding::nearby(attachment, 0));
        }
        draw.uniforms.extend(scene.lighting.uniforms(builder, &scene.subject));
        let background = scene.shows_environment.then(|| self.background(builder, &scene.lighting));
        let light = canvas.per_sample(builder, "the light", Format::Rgba16f);
        builder.add_pass(canvas.pass(scene, "lighting", light, background.into_iter().chain([draw]).collect()));
        light
    }

    fn openness(&self, builder: &mut Builder, scene: &Scene, occluders: AttachmentId) -> AttachmentId {
        let (canvas, defines) = (self.canvas, Defines::default().value("SCALE", self.canvas.scale));
        let [noisy, smooth] =
            ["noisy occlusion", "occlusion"].map(|label| canvas.per_pixel(builder, label, Format::Rgba8));
        let draw = screen_draw(builder, "occlusion", defines, embedded!("shading/occlusion.frag"))
            .with("u_depth", Binding::nearby(self.depth, 1))
            .with("u_shape", Binding::nearby(self.attachments[1], 0))
            .with("u_occluders", Binding { reach: None, ..Binding::nearby(occluders, 0) })
            .with("u_glow", scene.lighting.glow());
        builder.add_pass(canvas.pass(scene, "occlusion", noisy, vec![draw]));
        let shader = Shader::built_in(Stage::Fragment, Defines::default(), embedded!("shading/smooth.frag"));
        let draw = builder.full_screen("smoothing", shader).with("u_noisy", Binding::nearby(noisy, 1));
        let pass = canvas.pass(scene, "smoothing", smooth, vec![draw.with("u_resolution", Builtin::Resolution)]);
        builder.add_pass(Pass { color: Load::Clear(Vec4::ONE), ..pass });
        smooth
    }

    fn background(&self, builder: &mut Builder, lighting: &Lighting) -> Draw {
        let panorama = Image::Texture(builder.add_texture(lighting.environment.panorama()));
        let sampler = Sampler { wrap: [Wrap::Repeat, Wrap::Clamp], ..Sampler::new(Filter::Linear, Wrap::Clamp) };
        screen_draw(builder, "the background", Defines::default(), embedded!("shading/background.frag"))
            .with("u_depth", Binding::nearby(self.depth, 0))
            .with("u_panorama", Binding::new(panorama, sampler))
            .with("u_view_to_environment", lighting.orientation.clone())
            .with("u_exposure", lighting.exposure)
    }
}
