//! Finds the light that reaches a surface, past other surfaces and from them, as each lighting mode does.

use super::deferred::{self, GBuffer, Resolution};
use super::lighting::LightInputs;
use super::path_tracing::PathTracer;
use super::shadow_maps::ShadowMaps;
use super::{Batch, LightingMode, Scene, USUAL_SCALE, occlusion};
use crate::frame::Size;
use crate::plan::{AttachmentId, Builder};

/// Nothing smooths the shadows of a surface that is shaded as it is drawn, so it takes more lookups. A pixel's samples
/// share them.
const FORWARD_TAPS: u32 = 20;
/// With fewer paths for a pixel, they begin at one point of it. That wastes fewer waves, and is less to filter.
const MIN_PATHS_FROM_EACH_SAMPLE: u32 = 64;

/// What all of a scene's surfaces share.
pub(super) enum Transport {
    /// Ambient occlusion, and shadow maps unless nothing is to cast a shadow.
    Rasterized(Option<ShadowMaps>),
    Traced(PathTracer),
}

impl Transport {
    /// For a picture of this `size`.
    pub fn new(builder: &mut Builder, scene: &Scene, mode: LightingMode, size: Size) -> Self {
        match mode {
            LightingMode::Direct => Self::Rasterized(None),
            LightingMode::Shadows => Self::Rasterized(ShadowMaps::draw(builder, scene, size)),
            LightingMode::Global => Self::Traced(PathTracer::new(builder, scene)),
        }
    }

    /// For the surfaces of a G-buffer. `whole` is that of the whole picture.
    pub fn to_gbuffer(
        &self,
        builder: &mut Builder,
        scene: &Scene,
        [gbuffer, whole]: [&GBuffer; 2],
        coverage: AttachmentId,
    ) -> LightInputs {
        match self {
            Self::Rasterized(maps) => occlusion::add(builder, scene, maps.as_ref(), [gbuffer, whole], coverage)
                .value("INCIDENT_SCALE", gbuffer.resolution.scale),
            Self::Traced(_) => {
                let step = if scene.lighting.samples < MIN_PATHS_FROM_EACH_SAMPLE { USUAL_SCALE } else { 1 };
                let resolution = Resolution { scale: gbuffer.resolution.scale.div_ceil(step), ..gbuffer.resolution };
                let ratio = f64::from(gbuffer.resolution.scale) / f64::from(resolution.scale);
                self.to_batches(builder, scene, &scene.subject.translucent_and_opaque().1, resolution)
                    .value("INCIDENT_SCALE", ratio)
            }
        }
    }

    /// For batches that are shaded as they are drawn. Paths are traced from the nearest of them alone.
    pub fn to_batches(
        &self,
        builder: &mut Builder,
        scene: &Scene,
        batches: &[&Batch],
        resolution: Resolution,
    ) -> LightInputs {
        match self {
            Self::Rasterized(None) => scene.lighting.inputs(builder, &scene.subject),
            Self::Rasterized(Some(maps)) => maps
                .join(
                    scene.lighting.inputs(builder, &scene.subject),
                    FORWARD_TAPS.div_ceil(resolution.scale.pow(2)).max(6),
                )
                .flag("ONE_PATTERN", resolution.scale == 1),
            Self::Traced(_) if batches.is_empty() => scene.lighting.inputs(builder, &scene.subject),
            Self::Traced(tracer) => {
                let gbuffer = deferred::fill_gbuffer(builder, scene, batches, resolution);
                tracer.trace(builder, scene, &gbuffer, resolution.scale)
            }
        }
    }
}
