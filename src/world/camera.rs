//! Cameras. They look down their own −Z with +Y up, as in GL and glTF.

use glam::dcamera::rh::proj::opengl;
use glam::dcamera::rh::view::look_at_mat4;
use glam::{DMat4, DVec3};

/// A projection, without the aspect, which comes from what it is drawn into.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lens {
    /// What is farther looks smaller.
    Perspective {
        /// The vertical field of view, in degrees.
        fov: f64,
        /// The distance to the near plane.
        near: f64,
        /// The distance to the far plane.
        far: f64,
    },
    /// Parallel projection.
    Orthographic {
        /// What the picture spans from bottom to top.
        height: f64,
        /// The distance to the near plane.
        near: f64,
        /// The distance to the far plane.
        far: f64,
    },
}

impl Lens {
    /// OpenGL's projection matrix, for a picture with this width over its height.
    pub fn projection(self, aspect: f64) -> DMat4 {
        match self {
            Self::Perspective { fov, near, far } => opengl::perspective(fov.to_radians(), aspect, near, far),
            Self::Orthographic { height, near, far } => {
                let (right, top) = (height * aspect / 2.0, height / 2.0);
                opengl::orthographic(-right, right, -top, top, near, far)
            }
        }
    }
}

/// A lens at a place.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    /// From world space to the camera's space.
    pub view: DMat4,
    /// Its projection.
    pub lens: Lens,
}

impl Camera {
    /// A camera at `eye` that faces `target`, which must be another point.
    pub fn looking_at(eye: DVec3, target: DVec3, up: DVec3, lens: Lens) -> Self {
        let along_up = (target - eye).normalize().cross(up.normalize()).length() < 1e-9;
        // Straight up or down, the top of the picture is where it would be after tilting from the front.
        let front = if up.z.abs() > up.y.abs() { DVec3::NEG_Y } else { DVec3::Z };
        let up = if along_up { front * (target - eye).dot(up).signum() } else { up };
        Self { view: look_at_mat4(eye, target, up), lens }
    }
}
