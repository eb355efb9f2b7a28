//! The values of built-in uniforms.

use glam::{DMat3, DMat4, DVec3};

use crate::frame::Size;
use crate::plan::{Builtin, Pass, Value};
use crate::timeline::Fps;

/// One shutter sample of one frame.
#[derive(Clone, Copy, Debug, Default)]
pub struct SampleTime {
    pub time: f64,
    pub frame: u32,
    pub sample: u32,
    pub fps: Fps,
}

/// What the built-in uniforms of a pass are computed from.
#[derive(Clone, Copy, Debug)]
pub struct Builtins {
    pub instant: SampleTime,
    pub viewport: Size,
    pub view: DMat4,
    pub projection: DMat4,
}

impl Builtins {
    pub fn new(pass: &Pass, instant: SampleTime, viewport: Size) -> Self {
        let camera = pass.camera.as_ref().map(|camera| camera.at(instant.time));
        let matrices = camera.map(|camera| (camera.view, camera.lens.projection(viewport.aspect())));
        let (view, projection) = matrices.unwrap_or_default();
        Self { instant, viewport, view, projection }
    }

    /// The value for a draw with this `model` matrix. Where a built-in has two forms, `components` picks one.
    pub fn value(&self, builtin: Builtin, model: DMat4, components: usize) -> Value {
        let Self { instant, viewport, view, projection } = *self;
        let for_normals = |matrix| {
            let normal = DMat3::from_mat4(matrix).inverse().transpose();
            if components == 16 { DMat4::from_mat3(normal).into() } else { normal.into() }
        };
        match builtin {
            Builtin::Time => instant.time.into(),
            Builtin::Frame => instant.frame.into(),
            Builtin::FrameDuration => instant.fps.duration_of(1.0).into(),
            Builtin::FrameRate => instant.fps.duration_of(1.0).recip().into(),
            Builtin::Sample => instant.sample.into(),
            Builtin::Resolution => {
                let size = DVec3::new(viewport.width.into(), viewport.height.into(), 1.0);
                if components == 3 { size.into() } else { size.truncate().into() }
            }
            Builtin::Model => model.into(),
            Builtin::View => view.into(),
            Builtin::Projection => projection.into(),
            Builtin::ModelView => (view * model).into(),
            Builtin::ViewProjection => (projection * view).into(),
            Builtin::ModelViewProjection => (projection * (view * model)).into(),
            Builtin::InverseView => view.inverse().into(),
            Builtin::InverseProjection => projection.inverse().into(),
            Builtin::InverseViewProjection => (projection * view).inverse().into(),
            Builtin::ViewRotation => DMat4::from_mat3(DMat3::from_mat4(view)).into(),
            Builtin::NormalMatrix => for_normals(view * model),
            Builtin::WorldNormalMatrix => for_normals(model),
            Builtin::Eye => view.inverse().w_axis.truncate().into(),
        }
    }
}

impl Default for Builtins {
    fn default() -> Self {
        let (view, projection) = (DMat4::IDENTITY, DMat4::IDENTITY);
        Self { instant: SampleTime::default(), viewport: Size::square(1), view, projection }
    }
}
