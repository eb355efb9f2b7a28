//! Physically based shading: the passes that draw meshes with glTF's materials in an environment.

mod coverage;
mod deferred;
mod draws;
mod environment;
mod ground;
mod lighting;
mod material;
mod occlusion;
mod path_tracing;
mod shadow_maps;
mod simplify;
mod translucent;
mod transport;

use std::sync::Arc;

use glam::{DMat4, DVec3};

pub use environment::Environment;
pub(crate) use ground::Ground;
pub(crate) use lighting::{Lighting, MAX_LIGHTS};
pub(crate) use material::{MAX_MAPS, MAX_UV_SETS, ResolvedMaterial, is_used};

use super::{Silhouettes, Tonemap};
use crate::frame::Size;
use crate::glsl::{Defines, embedded};
use crate::plan::{AttachmentId, Binding, Blend, Builder, Builtin, Draw, Format, Instance, Phase, Uniform};
use crate::world::{Animated, Camera, Light, Topology};
use deferred::{GBuffer, Resolution};
use draws::{DrawFactory, ForwardTarget, MeshPass};
use transport::Transport;

/// The samples along each side of a pixel, unless the user says.
pub(crate) const USUAL_SCALE: u32 = 2;
/// What is this close to a punctual light, in radii of the subject, casts no shadow of it: its bulb and its socket.
const LIGHT_CLEARANCE: f64 = 0.03;
/// Pictures with more samples than this are planned so that they can be drawn in tiles.
const MAX_UNTILED_SAMPLES: u64 = 1 << 24;
const MAX_UNTILED_TRACED_SAMPLES: u64 = 1 << 21;
const MAX_UNTILED_SIDE: u32 = 8192;
/// The limit of the low-resolution prepass: the picture of the whole view that tiles share.
const PREPASS: Size = Size::square(1024);
/// The largest picture that glass in another plan's pass looks into. Each of the pass's models has its own.
const GLASS_PREPASS: Size = Size::square(512);
/// The largest picture that paths are traced from, for another plan's pass.
const TRACED_PREPASS: Size = Size::square(2048);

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

/// How much of the light's way to a surface is followed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LightingMode {
    /// No cast shadows; the fastest.
    Direct,
    /// Soft cast shadows, and an estimate of bounced light.
    #[default]
    Shadows,
    /// Traced shadows, bounced light, reflections and refraction.
    Global,
}

/// All that decides the program, the state and the uniforms of a part's draw.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct BatchKey {
    /// Index into [`Subject::materials`].
    pub material: usize,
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

#[derive(Clone, Copy, Debug)]
pub(crate) struct Sphere {
    pub centre: DVec3,
    pub radius: f64,
}

/// What is drawn.
#[derive(Clone)]
pub(crate) struct Subject {
    pub batches: Vec<Batch>,
    /// What every instance is within.
    pub transform: Animated<DMat4>,
    pub materials: Vec<ResolvedMaterial>,
    pub lights: Vec<Light>,
    /// The length here of one of the file's units.
    pub scale: f64,
}

impl Subject {
    fn translucent_and_opaque(&self) -> (Vec<&Batch>, Vec<&Batch>) {
        self.batches.iter().partition(|batch| self.material_of(batch).is_translucent())
    }

    fn material_of(&self, batch: &Batch) -> &ResolvedMaterial {
        &self.materials[batch.key.material]
    }
}

/// A subject and how it is shown. Ambient occlusion takes its radius to be about 1.
#[derive(Clone)]
pub(crate) struct Scene {
    pub subject: Subject,
    /// Around all that casts shadows, within the subject's transform.
    pub sphere: Sphere,
    pub camera: Animated<Camera>,
    pub lighting: Lighting,
    pub shows_environment: bool,
    pub tonemap: Tonemap,
    pub ground: Option<Ground>,
    pub phase: Phase,
}

impl Scene {
    fn world_sphere(&self) -> Animated<Sphere> {
        let Sphere { centre, radius } = self.sphere;
        self.subject.transform.clone().map(move |transform| Sphere {
            centre: transform.transform_point3(centre),
            radius: (0..3).map(|axis| radius * transform.col(axis).length()).fold(1e-30, f64::max),
        })
    }

    /// Lights a small picture of the whole view, for glass to look into. It is not worth tracing paths for.
    fn light_prepass(&self, builder: &mut Builder, transport: &Transport, prepass: &GBuffer) -> Shaded {
        let size = prepass.resolution.size.unwrap_or(builder.size());
        let is_traced = matches!(transport, Transport::Traced(_));
        let cheaper = is_traced.then(|| Transport::new(builder, self, LightingMode::Shadows, size));
        prepass.light(builder, self, cheaper.as_ref().unwrap_or(transport), prepass)
    }

    /// The curve that shading applies. Unlit surfaces are left out of the neutral one, which is meant to keep colours
    /// true. So where there are any, it cannot be left until they are blended and blurred with the rest.
    fn early_tonemap(&self) -> Tonemap {
        let has_unlit = self.subject.batches.iter().any(|batch| self.subject.material_of(batch).material.unlit);
        if has_unlit && self.tonemap == Tonemap::Neutral { self.tonemap } else { Tonemap::None }
    }
}

/// The attachments that a scene has been drawn into.
#[derive(Clone, Copy)]
pub(crate) struct Shaded {
    pub light: AttachmentId,
    pub depth: AttachmentId,
    /// As in [`Depth`](super::Depth).
    pub coverage: Option<AttachmentId>,
    pub silhouettes: Silhouettes,
}

/// Draws a scene in linear light with `scale` samples along each side of a pixel.
pub(crate) fn add(builder: &mut Builder, scene: &Scene, scale: u32, wants_tiles: bool) -> Shaded {
    let (translucent, opaque) = scene.subject.translucent_and_opaque();
    let refracts = translucent.iter().any(|batch| scene.subject.material_of(batch).refracts());
    let samples = builder.size().scaled(scale.into());
    let is_traced = scene.lighting.mode == LightingMode::Global;
    let most = if is_traced { MAX_UNTILED_TRACED_SAMPLES } else { MAX_UNTILED_SAMPLES };
    let is_tiled = wants_tiles || samples.pixels() > most || samples.longest_side() > MAX_UNTILED_SIDE;
    let transport = &Transport::new(builder, scene, scene.lighting.mode, builder.size());

    // Occlusion and refraction look far across the picture, so tiles share a small one of the whole view.
    let prepass = (is_tiled && (refracts || !is_traced)).then(|| {
        let resolution = Resolution { size: Some(builder.size().shrunk_into(PREPASS)), scale: scale.min(2) };
        deferred::fill_gbuffer(builder, scene, &opaque, resolution)
    });
    let gbuffer = deferred::fill_gbuffer(builder, scene, &opaque, Resolution { size: None, scale });
    let whole = prepass.as_ref().unwrap_or(&gbuffer);
    let mut shaded @ Shaded { light, .. } = gbuffer.light(builder, scene, transport, whole);
    if scene.early_tonemap() != Tonemap::None {
        builder.mark_tone_mapped(light);
    }
    let backdrop = refracts.then(|| {
        let light = if is_tiled { scene.light_prepass(builder, transport, whole).light } else { light };
        translucent::backdrop(builder, scene, whole.resolution, light)
    });
    if let Some(ground) = scene.ground {
        ground::add(builder, scene, transport, ground, &gbuffer, light);
    }
    if !translucent.is_empty()
        && let Some(layer) = translucent::add(builder, scene, transport, &translucent, &gbuffer, light, backdrop)
    {
        shaded.silhouettes = coverage::with_layer(builder, scene, &gbuffer, layer);
    }
    Shaded { coverage: shaded.coverage.filter(|_| scene.ground.is_none() && translucent.is_empty()), ..shaded }
}

/// Draws a layer other than colour from one sample at the centre of each pixel. See-through surfaces count as solid.
pub(crate) fn add_layer(builder: &mut Builder, scene: &Scene, layer: Layer) -> AttachmentId {
    let resolution = Resolution { size: None, scale: 1 };
    let gbuffer = deferred::fill_gbuffer(builder, scene, &scene.subject.batches.iter().collect::<Vec<_>>(), resolution);
    let defines = Defines::default().flag("DEPTH", layer == Layer::Depth).flag("NORMAL", layer == Layer::Normal);
    let draw = deferred::screen_draw(builder, "the layer", defines, embedded!("shading/layer.frag"))
        .with("u_core", Binding::nearby(gbuffer.attachments[0], 0))
        .with("u_inverse_view", Builtin::InverseView)
        .with("u_unit", scene.subject.scale.recip());
    let facts = resolution.per_pixel(builder, "the layer", Format::Rgba32f);
    builder.add_pass(resolution.masked_pass(scene, "the layer", [facts, gbuffer.depth], vec![draw]));
    facts
}

/// Draws of a scene for a pass that has its camera, other draws, and a `viewport` of this size.
///
/// They are tone-mapped and premultiplied, and sRGB unless the target is `linear`. They have no ambient occlusion.
pub(crate) fn forward_draws(builder: &mut Builder, scene: &Scene, viewport: Size, linear: bool) -> Vec<Draw> {
    let (subject, (translucent, opaque)) = (&scene.subject, scene.subject.translucent_and_opaque());
    let (transport, mut uniforms) = (&Transport::new(builder, scene, scene.lighting.mode, viewport), Vec::new());
    if translucent.iter().any(|batch| subject.material_of(batch).transmits()) {
        let resolution = Resolution { size: Some(viewport.shrunk_into(GLASS_PREPASS)), scale: 1 };
        let gbuffer = deferred::fill_gbuffer(builder, scene, &opaque, resolution);
        let Shaded { light, depth, .. } = scene.light_prepass(builder, transport, &gbuffer);
        uniforms.push(translucent::backdrop(builder, scene, resolution, light));
        uniforms.push(Uniform::new("u_depth", occlusion::anywhere(depth)));
    }
    let pass = MeshPass::Forward(ForwardTarget::Pass { linear }, scene.early_tonemap());
    let resolution = Resolution { size: Some(viewport.shrunk_into(TRACED_PREPASS)), scale: 1 };
    let mut factories = [&opaque, &translucent].map(|batches| {
        let light = transport.to_batches(builder, scene, batches, resolution);
        DrawFactory::new(subject, pass, Default::default(), 1).lit_by(light)
    });
    let draw = |batch: &Batch| {
        let is_translucent = subject.material_of(batch).is_translucent();
        let mut draw = factories[usize::from(is_translucent)].draw(builder, batch);
        draw.uniforms.extend(uniforms.iter().cloned());
        if is_translucent {
            (draw.state.blend, draw.state.depth_write, draw.is_sorted) = (Some(Blend::OVER), false, true);
        }
        draw
    };
    subject.batches.iter().map(draw).collect()
}
