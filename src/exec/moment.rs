//! The values of built-in uniforms.

use glam::{DMat3, DMat4, DVec3};

use crate::frame::Size;
use crate::plan::{Builtin, Value};
use crate::timeline::Fps;

/// One shutter sample of one frame.
#[derive(Clone, Copy, Debug, Default)]
pub struct Moment {
    pub time: f64,
    pub frame: u32,
    pub sample: u32,
    pub fps: Fps,
}

/// A pass at a moment.
#[derive(Clone, Copy, Debug)]
pub struct Stage {
    pub moment: Moment,
    pub viewport: Size,
    pub view: DMat4,
    pub projection: DMat4,
}

impl Stage {
    /// The value for a draw with this `model` matrix. Where a built-in has two forms, `components` picks one.
    pub fn value(&self, builtin: Builtin, model: DMat4, components: usize) -> Value {
        let Self { moment, viewport, view, projection } = *self;
        let for_normals = |matrix| {
            let normal = DMat3::from_mat4(matrix).inverse().transpose();
            if components == 16 { DMat4::from_mat3(normal).into() } else { normal.into() }
        };
        match builtin {
            Builtin::Time => moment.time.into(),
            Builtin::Frame => moment.frame.into(),
            Builtin::FrameDuration => moment.fps.duration_of(1.0).into(),
            Builtin::FrameRate => moment.fps.duration_of(1.0).recip().into(),
            Builtin::Sample => moment.sample.into(),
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
            Builtin::NormalMatrix => for_normals(view * model),
            Builtin::WorldNormalMatrix => for_normals(model),
            Builtin::Eye => view.inverse().w_axis.truncate().into(),
        }
    }
}

impl Default for Stage {
    fn default() -> Self {
        let (view, projection) = (DMat4::IDENTITY, DMat4::IDENTITY);
        Self { moment: Moment::default(), viewport: Size::square(1), view, projection }
    }
}
