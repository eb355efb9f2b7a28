//! A scene's transforms and cameras.

use anyhow::Result;
use glam::{DMat4, DVec3};

use super::syntax::{CameraSpec, Step};
use super::track::Track;
use crate::diagnostic::Place;
use crate::input::model::Framing;
use crate::world::{Animated, Camera, Lens};

/// The product of the steps, in the order written.
pub fn lower_transform(steps: &[Step], at: Place) -> Result<Animated<DMat4>> {
    let factor = |(index, step): (usize, &Step)| {
        let at = at.item(index);
        let turn =
            |angle: &Track, axis| Ok(angle.scalar(at)?.map(move |by| DMat4::from_axis_angle(axis, by.to_radians())));
        match step {
            Step::Translate(offset) => Ok(offset.vector(at)?.map(DMat4::from_translation)),
            Step::RotateX(angle) => turn(angle, DVec3::X),
            Step::RotateY(angle) => turn(angle, DVec3::Y),
            Step::RotateZ(angle) => turn(angle, DVec3::Z),
            Step::Scale(factors) => Ok(factors.scale(at)?.map(DMat4::from_scale)),
        }
    };
    let factors: Vec<Animated<DMat4>> = steps.iter().enumerate().map(factor).collect::<Result<_>>()?;
    let is_fixed = factors.iter().all(Animated::is_fixed);
    let product = move |time| factors.iter().map(|factor| factor.at(time)).product::<DMat4>();
    Ok(if is_fixed { product(0.0).into() } else { Animated::timed(product) })
}

#[derive(Clone)]
pub struct SceneCamera {
    pub camera: Animated<Camera>,
    /// From the eye to the point that it looks at.
    pub subject_distance: Animated<f64>,
}

impl SceneCamera {
    /// The same camera, as if its picture went on to `times` its height.
    pub fn widened(self, times: f64) -> Self {
        let widen = move |Camera { view, mut lens }| {
            if let Lens::Perspective { fov, .. } = &mut lens {
                *fov = 2.0 * ((*fov / 2.0).to_radians().tan() * times).atan().to_degrees();
            }
            Camera { view, lens }
        };
        Self { camera: self.camera.map(widen), ..self }
    }
}

pub fn lower_camera(spec: &CameraSpec, overrides: Option<&Framing>, at: Place) -> Result<SceneCamera> {
    let &Framing { eye, target, fov, .. } = overrides.unwrap_or(&Framing::default());
    let scalar = |track: &Option<Track>, key, default: f64| {
        track.as_ref().map_or(Ok(default.into()), |track| track.scalar(at.key(key)))
    };
    let vector = |track: &Option<Track>, key, default: DVec3| {
        track.as_ref().map_or(Ok(default.into()), |track| track.vector(at.key(key)))
    };
    let eye = eye.map_or(spec.eye.vector(at.key("eye"))?, Animated::from);
    let sight = eye.zip(target.map_or(vector(&spec.target, "target", DVec3::ZERO)?, Animated::from));
    let up = vector(&spec.up, "up", DVec3::Y)?;
    let range = scalar(&spec.near, "near", 0.1)?.zip(scalar(&spec.far, "far", 100.0)?);
    let is_orthographic = spec.orthographic.is_some();
    let opening = scalar(if is_orthographic { &spec.orthographic } else { &spec.fov }, "fov", 30.0)?;
    let opening = fov.filter(|_| !is_orthographic).map_or(opening, Animated::from);

    let ((eye, target), (near, far), start) = (sight.at(0.0), range.at(0.0), opening.at(0.0));
    at.require(!is_orthographic || spec.fov.is_none(), "give either `fov` or `orthographic`, not both")?;
    at.key("eye").require(eye != target, "the eye is at the point that it looks at; move one of them")?;
    at.key("up").require(up.at(0.0) != DVec3::ZERO, "`up` must be a direction, not zero")?;
    at.key("far").require(far > near, "`far` must be beyond `near`")?;
    at.key("near").require(near > 0.0 || is_orthographic, "`near` must be above zero")?;
    at.key("orthographic").require(!is_orthographic || start > 0.0, "the view's height must be above zero")?;
    at.key("fov")
        .require(is_orthographic || start > 0.0 && start < 180.0, "`fov` must be between 0 and 180 degrees")?;

    let lens = opening.zip(range).map(move |(opening, (near, far))| match is_orthographic {
        true => Lens::Orthographic { height: opening, near, far },
        false => Lens::Perspective { fov: opening, near, far },
    });
    let rig = lower_transform(&spec.transform, at.key("transform"))?;
    let camera = sight.clone().zip(up).zip(lens.zip(rig)).map(|(((eye, target), up), (lens, rig))| {
        let Camera { view, lens } = Camera::looking_at(eye, target, up, lens);
        Camera { view: view * rig.inverse(), lens }
    });
    Ok(SceneCamera { camera, subject_distance: sight.map(|(eye, target)| eye.distance(target)) })
}
