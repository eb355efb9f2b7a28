//! Path tracing in waves. GL chooses each ray and shades what it finds, and the CPU only says what that is.
//!
//! A wave is three passes: `scatter.frag`, the kernel and `gather.frag`. A sample whose path ends begins another in
//! the next wave, so that few samples stand idle. The sums are then filtered, and the usual lighting pass reads them.

mod emitters;
mod geometry;
mod kernel;
mod packing;
mod surface;

use std::sync::Arc;

use super::deferred::{GBuffer, Resolution};
use super::lighting::LightInputs;
use super::material::Feature;
use super::occlusion::anywhere;
use super::{LIGHT_CLEARANCE, Scene};
use crate::frame::Size;
use crate::glsl::embedded;
use crate::plan::*;
use kernel::RayCaster;

/// The waves that follow the last in which a path may begin. Through a glass, a path meets four surfaces before
/// anything else. From the ground, most meet nothing.
const LAST_WAVES: u32 = 3;
const LAST_WAVES_WITH_GLASS: u32 = 8;
const LAST_WAVES_ON_GROUND: u32 = 1;
const FILTER_STEPS: [u32; 4] = [1, 2, 4, 8];
/// With this many paths for each texel, the last step is left out.
const MANY_PATHS: u32 = 8;
/// How many samples' worth of paths one step of the filter joins.
const POOLED_PER_STEP: f32 = 4.0;

/// What the paths from all of a scene's G-buffers share.
pub(super) struct PathTracer {
    caster: Arc<RayCaster>,
    inputs: LightInputs,
    has_glass: bool,
    last_waves: u32,
}

impl PathTracer {
    pub fn new(builder: &mut Builder, scene: &Scene) -> Self {
        let (subject, environment) = (&scene.subject, &scene.lighting.environment);
        let caster = Arc::new(RayCaster::new(builder, scene));
        let has_glass = subject.batches.iter().any(|batch| subject.material_of(batch).transmits());
        let directions = Image::Texture(builder.add_texture(environment.bright_directions()));
        let flux = Some(environment.bright_flux()).filter(|&flux| flux > 0.0).unwrap_or(environment.luminance);
        let mut inputs = (scene.lighting.inputs(builder, subject).flag("GLASS_HITS", has_glass))
            .with("u_bright_directions", Binding::new(directions, Sampler::new(Filter::Nearest, Default::default())))
            .with("u_bright_scale", flux.max(1e-20).recip())
            .with("u_light_clearance", scene.world_sphere().map(|sphere| LIGHT_CLEARANCE * sphere.radius));
        // One shadow ray serves both the emissive surfaces and the punctual lights.
        let emitter_chance = match (caster.has_emitters(), subject.lights.is_empty()) {
            (false, _) => "0.0",
            (true, false) => "0.5",
            (true, true) => "1.0",
        };
        if caster.has_emitters() {
            let table = Resolution { size: Some(Size::square(emitters::SIDE)), scale: 1 };
            let [places, lights] = [(); 2].map(|()| table.per_pixel(builder, "the emitters", Format::Rgba32f));
            let source = caster.clone();
            let kernel = Kernel::new(&[], Arc::new(move |time, _, outputs| source.list_emitters(time, outputs)));
            builder.add_pass(kernel_pass(scene, vec![places, lights], kernel));
            inputs = inputs.with("u_emitter_places", anywhere(places)).with("u_emitter_lights", anywhere(lights));
        }
        let inputs = inputs.flag("EMITTERS", caster.has_emitters()).value("EMITTER_CHANCE", emitter_chance);
        Self { caster, inputs, has_glass, last_waves: if has_glass { LAST_WAVES_WITH_GLASS } else { LAST_WAVES } }
    }

    /// For the ground, whose shaders are told so.
    pub fn on_ground(&self) -> Self {
        Self {
            inputs: self.inputs.clone().flag("GROUND", true),
            caster: self.caster.clone(),
            last_waves: LAST_WAVES_ON_GROUND,
            ..*self
        }
    }

    /// The light that reaches the surfaces of `gbuffer`. A pixel's paths are shared among `scale` squared samples.
    pub fn trace(&self, builder: &mut Builder, scene: &Scene, gbuffer: &GBuffer, scale: u32) -> LightInputs {
        let (core, glass) = (gbuffer.attachments[0], gbuffer.attachment_of(Feature::Glass));
        let has_lights = !scene.subject.lights.is_empty();
        let names = ["BOUNCED", "REFLECTED", "VISIBLE", "MIRRORED", "MOMENTS"].into_iter();
        let names: Vec<_> = (names.chain(["ARRIVING", "PUNCTUAL"].into_iter().filter(|_| has_lights)))
            .chain(glass.map(|_| "REFRACTED"))
            .collect();
        let number = |inputs: LightInputs, (number, name)| inputs.value(&format!("{name}_SUM"), number);
        let inputs = names.iter().enumerate().fold(self.inputs.clone(), number).value("SUMS", names.len());
        let inputs = inputs.with("u_core", Binding::nearby(core, 0));

        let sums = attachments(builder, gbuffer, "the paths' sums", Format::Rgba32f, names.len());
        let with_glass = inputs.clone().with("u_glass", Binding::nearby(glass.unwrap_or(core), 0));
        let quota = scene.lighting.samples.div_ceil(scale * scale);
        self.add_waves(builder, scene, gbuffer, with_glass, quota, &sums);
        let inputs = inputs.flag("TRACED", true);
        let sums = filter(
            builder,
            scene,
            gbuffer,
            &inputs,
            &FILTER_STEPS[..FILTER_STEPS.len() - usize::from(quota >= MANY_PATHS)],
            sums,
        );
        inputs.with_each("u_sums", &sums, 1).with("u_traced_core", Binding::nearby(core, 1))
    }

    /// Adds to `sums` what each sample's paths find. They begin in the first `quota` waves.
    fn add_waves(
        &self,
        builder: &mut Builder,
        scene: &Scene,
        gbuffer: &GBuffer,
        inputs: LightInputs,
        quota: u32,
        sums: &[AttachmentId],
    ) {
        let states = [(); 2].map(|()| attachments(builder, gbuffer, "the paths", Format::Rgba32f, 3));
        let worths = attachments(builder, gbuffer, "the rays' worth", Format::Rgba16f, 3);
        let hits = attachments(builder, gbuffer, "the rays' hits", Format::Rgba32f, 2 + usize::from(self.has_glass));
        let bound = |draw: Draw, names: &[&'static str], ids: &[AttachmentId]| {
            names.iter().zip(ids).fold(draw, |draw, (&name, &id)| draw.with(name, Binding::nearby(id, 0)))
        };
        let (state_names, hit_names) =
            (["u_path", "u_origin", "u_directions"], ["u_hit_core", "u_hit_extra", "u_hit_glass"]);
        let last_wave = quota - 1 + self.last_waves;
        let source = embedded!("shading/path/state.glsl", "shading/path/sampling.glsl", "shading/path/scatter.frag");
        let scatter =
            inputs.screen_draw(builder, "scattering", source).with("u_quota", quota).with("u_last_wave", last_wave);
        let mut gather =
            inputs.screen_draw(builder, "gathering", embedded!("shading/path/state.glsl", "shading/path/gather.frag"));
        gather.state.blend = Some(Blend::ADD);
        let gather = bound(bound(gather, &hit_names, &hits), &["u_on_miss", "u_on_bright", "u_on_local"], &worths);
        let caster = self.caster.clone();
        let cast: Arc<KernelFn> = Arc::new(move |time, rays, hits| caster.cast(time, rays, hits));

        builder.add_pass(gbuffer.resolution.pass(
            scene,
            "no paths",
            Target { color: states[1].clone(), depth: None },
            Vec::new(),
        ));
        for wave in 0..=last_wave {
            let (state, before) = (&states[wave as usize % 2], &states[(wave as usize + 1) % 2]);
            // Zeros are a path that has not begun, and a ray that has hit nothing.
            let (found, load) = if wave == 0 { (before, Load::Clear(Default::default())) } else { (&hits, Load::Keep) };
            let draw = bound(bound(scatter.clone(), &state_names, before), &hit_names, found).with("u_wave", wave);
            let pass = gbuffer.masked_pass(scene, "scattering", [&state[..], &worths].concat(), draw);
            builder.add_pass(Pass { color: load, ..pass });
            builder.add_pass(kernel_pass(scene, hits.clone(), Kernel::new(&state[1..], cast.clone())));
            let pass =
                gbuffer.masked_pass(scene, "gathering", sums.to_vec(), bound(gather.clone(), &state_names, state));
            builder.add_pass(Pass { color: load, ..pass });
        }
    }
}

fn filter(
    builder: &mut Builder,
    scene: &Scene,
    gbuffer: &GBuffer,
    inputs: &LightInputs,
    steps: &[u32],
    mut sums: Vec<AttachmentId>,
) -> Vec<AttachmentId> {
    let inputs = inputs.clone().repeating("EACH_SUM", sums.len()).with("u_texels_per_pixel", gbuffer.resolution.scale);
    let filter = inputs.screen_draw(builder, "filtering", embedded!("shading/path/filter.frag"));
    for (&step, done) in steps.iter().zip(0..) {
        let reach = step.div_ceil(gbuffer.resolution.scale);
        let mut draw = (filter.clone().with("u_step", step).with("u_pooled", POOLED_PER_STEP.powi(done)))
            .with("u_core", Binding::nearby(gbuffer.attachments[0], reach));
        draw.uniforms.extend(LightInputs::default().with_each("u_sums", &sums, reach).uniforms);
        sums = attachments(builder, gbuffer, "the filtered sums", Format::Rgba32f, sums.len());
        builder.add_pass(gbuffer.masked_pass(scene, "filtering", sums.clone(), draw));
    }
    sums
}

fn attachments(
    builder: &mut Builder,
    gbuffer: &GBuffer,
    label: &str,
    format: Format,
    count: usize,
) -> Vec<AttachmentId> {
    (0..count).map(|_| gbuffer.resolution.per_sample(builder, label, format)).collect()
}

fn kernel_pass(scene: &Scene, color: Vec<AttachmentId>, kernel: Kernel) -> Pass {
    let pass = Pass::new("casting rays", Target { color, depth: None });
    Pass { phase: scene.phase, color: Load::Discard, kernel: Some(kernel), ..pass }
}
