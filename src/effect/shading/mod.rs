//! Physically based shading: the passes that draw meshes with glTF's materials in an environment.

mod environment;
mod ground;
mod lighting;
mod material;
mod opaque;
mod painter;
mod translucent;

use std::sync::Arc;

use glam::DMat4;

pub use environment::Environment;
pub(crate) use ground::Ground;
pub(crate) use lighting::{Lighting, MOST_LIGHTS};
pub(crate) use material::{Finish, MOST_MAPS, MOST_UV_SETS, is_used};

use super::Tonemap;
use crate::frame::Size;
use crate::glsl::{Defines, embedded};
use crate::plan::{AttachmentId, Binding, Blend, Builder, Builtin, Draw, Format, Instance, Phase, Uniform};
use crate::world::{Animated, Camera, Light, Topology};
use opaque::Canvas;
use painter::{ForwardTarget, Job, Painter};

/// Pictures with more samples than this are planned so that they can be drawn in tiles.
const MOST_UNTILED_SAMPLES: u64 = 1 << 24;
const MOST_UNTILED_SIDE: u32 = 8192;
/// The largest picture of the whole view that tiles share.
const SURVEY: Size = Size::square(1024);
/// The largest picture that glass in another plan's pass looks into. Each of the pass's models has its own.
const GLASS_PREPASS: Size = Size::square(512);

/// What a picture of a model holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Layer {
    /// The shaded picture.
    #[default]
    Color,
    /// The distance along the camera's axis, in the file's units.
    Depth,
    /// The shading normal in the file's coordinates, from −1 to 1.
    Normal,
    /// White wherever there is a surface.
    Mask,
}

/// All that decides the program, the state and the uniforms of a part's draw.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct BatchKey {
    /// Index into [`Subject::finishes`].
    pub finish: usize,
    /// Whether each instance has its own base colour, metalness and roughness, in place of the material's.
    pub has_instance_factors: bool,
    pub topology: Topology,
    pub has_normals: bool,
    pub has_tangents: bool,
    pub has_colors: bool,
    /// The bits of a length in the mesh's space.
    pub point_diameter: u32,
    /// Whether no back face can be in view, whatever its material.
    pub hides_backs: bool,
    /// Whether its faces may lie back to back with others, of which the front one shows.
    pub is_doubled: bool,
}

/// The parts that one draw takes.
#[derive(Clone, Debug)]
pub(crate) struct Batch {
    pub key: BatchKey,
    pub instances: Arc<Vec<Instance>>,
    /// Of all its instances together.
    pub corners: usize,
}

/// What is drawn.
pub(crate) struct Subject {
    pub batches: Vec<Batch>,
    /// What every instance is within.
    pub transform: Animated<DMat4>,
    pub finishes: Vec<Finish>,
    pub lights: Vec<Light>,
    /// The length here of one of the file's units.
    pub scale: f64,
}

impl Subject {
    fn see_through_and_opaque(&self) -> (Vec<&Batch>, Vec<&Batch>) {
        self.batches.iter().partition(|batch| self.finish_of(batch).is_see_through())
    }

    fn finish_of(&self, batch: &Batch) -> &Finish {
        &self.finishes[batch.key.finish]
    }
}

/// A subject and how it is shown. Ambient occlusion takes its radius to be about 1.
pub(crate) struct Scene {
    pub subject: Subject,
    pub camera: Animated<Camera>,
    pub lighting: Lighting,
    pub shows_environment: bool,
    pub tonemap: Tonemap,
    /// The power that the share of unoccluded light is raised to. 1 is true to life.
    pub occlusion_contrast: f32,
    pub ground: Option<Ground>,
    pub phase: Phase,
}

impl Scene {
    /// The curve that shading applies. Unlit surfaces take none, so where there are any, it cannot be left until
    /// they are blended and blurred with the rest.
    fn early_tonemap(&self) -> Tonemap {
        let has_unlit = self.subject.batches.iter().any(|batch| self.subject.finish_of(batch).material.unlit);
        if has_unlit { self.tonemap } else { Tonemap::None }
    }
}

/// The attachments that a scene has been drawn into.
#[derive(Clone, Copy)]
pub(crate) struct Shaded {
    pub light: AttachmentId,
    pub depth: AttachmentId,
    /// As in [`Depth`](super::Depth).
    pub cover: Option<AttachmentId>,
}

/// Draws a scene in linear light with `scale` samples along each side of a pixel.
pub(crate) fn add(builder: &mut Builder, scene: &Scene, scale: u32, wants_tiles: bool) -> Shaded {
    let (clear, solid) = scene.subject.see_through_and_opaque();
    let refracts = clear.iter().any(|batch| scene.subject.finish_of(batch).refracts());
    let samples = builder.size().scaled(scale.into());
    let is_tiled = wants_tiles || samples.pixels() > MOST_UNTILED_SAMPLES || samples.longest_side() > MOST_UNTILED_SIDE;

    // Occlusion and refraction look far across the picture, so tiles share a small one of the whole view.
    let survey = is_tiled.then(|| {
        let canvas = Canvas { size: Some(builder.size().shrunk_into(SURVEY)), scale: scale.min(2) };
        opaque::store(builder, scene, &solid, canvas)
    });
    let stored = opaque::store(builder, scene, &solid, Canvas { size: None, scale });
    let whole = survey.as_ref().unwrap_or(&stored);
    let shaded @ Shaded { light, .. } = stored.light(builder, scene, whole.depth);
    if scene.early_tonemap() != Tonemap::None {
        builder.mark_tone_mapped(light);
    }
    let backdrop = refracts.then(|| {
        let light = if is_tiled { whole.light(builder, scene, whole.depth).light } else { light };
        translucent::backdrop(builder, scene, whole.canvas, light)
    });
    if let Some(ground) = scene.ground {
        ground::add(builder, scene, ground, &stored, light);
    }
    if !clear.is_empty() {
        translucent::add(builder, scene, &clear, &stored, light, backdrop);
    }
    Shaded { cover: shaded.cover.filter(|_| scene.ground.is_none() && clear.is_empty()), ..shaded }
}

/// Draws a layer other than colour from one sample at the centre of each pixel. See-through surfaces count as solid.
pub(crate) fn add_layer(builder: &mut Builder, scene: &Scene, layer: Layer) -> AttachmentId {
    let canvas = Canvas { size: None, scale: 1 };
    let stored = opaque::store(builder, scene, &scene.subject.batches.iter().collect::<Vec<_>>(), canvas);
    let defines = Defines::default().flag("DEPTH", layer == Layer::Depth).flag("NORMAL", layer == Layer::Normal);
    let draw = opaque::screen_draw(builder, "the layer", defines, embedded!("shading/layer.frag"))
        .with("u_core", Binding::nearby(stored.attachments[0], 0))
        .with("u_inverse_view", Builtin::InverseView)
        .with("u_unit", scene.subject.scale.recip());
    let facts = canvas.per_pixel(builder, "the layer", Format::Rgba32f);
    builder.add_pass(canvas.masked_pass(scene, "the layer", [facts, stored.depth], vec![draw]));
    facts
}

/// Draws of a scene for a pass that has its camera, other draws, and a `viewport` of this size.
///
/// They are tone-mapped and premultiplied, and sRGB unless the target is `linear`. They have no ambient occlusion.
pub(crate) fn forward_draws(builder: &mut Builder, scene: &Scene, viewport: Size, linear: bool) -> Vec<Draw> {
    let (subject, (clear, solid)) = (&scene.subject, scene.subject.see_through_and_opaque());
    let mut uniforms = scene.lighting.uniforms(builder, subject);
    if clear.iter().any(|batch| subject.finish_of(batch).transmits()) {
        let canvas = Canvas { size: Some(viewport.shrunk_into(GLASS_PREPASS)), scale: 1 };
        let stored = opaque::store(builder, scene, &solid, canvas);
        let Shaded { light, depth, .. } = stored.light(builder, scene, stored.depth);
        uniforms.push(translucent::backdrop(builder, scene, canvas, light));
        uniforms.push(Uniform::new("u_depth", Binding { reach: None, ..Binding::nearby(depth, 0) }));
    }
    let job = Job::Forward(ForwardTarget::Pass { linear }, scene.early_tonemap());
    let mut painter = Painter::new(subject, job, Default::default(), 1);
    let draw = |batch: &Batch| {
        let mut draw = painter.draw(builder, batch);
        draw.uniforms.extend(uniforms.iter().cloned());
        if subject.finish_of(batch).is_see_through() {
            (draw.state.blend, draw.state.depth_write, draw.is_sorted) = (Some(Blend::OVER), false, true);
        }
        draw
    };
    subject.batches.iter().map(draw).collect()
}
