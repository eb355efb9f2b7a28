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

impl CameraSpec {
    /// Whether it says where it looks or how widely, which the faces of a cube map decide for themselves.
    pub fn is_aimed(&self) -> bool {
        self.target.is_some() || self.up.is_some() || self.fov.is_some() || self.orthographic.is_some()
    }

    fn depth_range(&self, is_orthographic: bool, at: Place) -> Result<Animated<(f64, f64)>> {
        let range = scalar_or(&self.near, at.key("near"), 0.1)?.zip(scalar_or(&self.far, at.key("far"), 100.0)?);
        let (near, far) = range.at(0.0);
        at.key("far").require(far > near, "`far` must be beyond `near`")?;
        at.key("near").require(near > 0.0 || is_orthographic, "`near` must be above zero")?;
        Ok(range)
    }
}

fn scalar_or(track: &Option<Track>, at: Place, default: f64) -> Result<Animated<f64>> {
    track.as_ref().map_or(Ok(default.into()), |track| track.scalar(at))
}

/// The cameras at a camera's eye that see the faces of a cube map, as GL lays them out.
pub fn lower_faces(spec: &CameraSpec, at: Place) -> Result<Animated<[Camera; 6]>> {
    use DVec3 as V;
    const FORWARD_AND_UP: [(V, V); 6] = [
        (V::X, V::NEG_Y),
        (V::NEG_X, V::NEG_Y),
        (V::Y, V::Z),
        (V::NEG_Y, V::NEG_Z),
        (V::Z, V::NEG_Y),
        (V::NEG_Z, V::NEG_Y),
    ];
    let place = spec.eye.vector(at.key("eye"))?.zip(lower_transform(&spec.transform, at.key("transform"))?);
    Ok(place.zip(spec.depth_range(false, at)?).map(|((eye, rig), (near, far))| {
        let (eye, lens) = (rig.transform_point3(eye), Lens::Perspective { fov: 90.0, near, far });
        FORWARD_AND_UP.map(|(forward, up)| Camera::looking_at(eye, eye + forward, up, lens))
    }))
}

pub fn lower_camera(spec: &CameraSpec, overrides: Option<&Framing>, at: Place) -> Result<SceneCamera> {
    let &Framing { eye, target, fov, .. } = overrides.unwrap_or(&Framing::default());
    let vector = |track: &Option<Track>, key, default: DVec3| {
        track.as_ref().map_or(Ok(default.into()), |track| track.vector(at.key(key)))
    };
    let eye = eye.map_or(spec.eye.vector(at.key("eye"))?, Animated::from);
    let sight = eye.zip(target.map_or(vector(&spec.target, "target", DVec3::ZERO)?, Animated::from));
    let up = vector(&spec.up, "up", DVec3::Y)?;
    let is_orthographic = spec.orthographic.is_some();
    let range = spec.depth_range(is_orthographic, at)?;
    let opening = scalar_or(if is_orthographic { &spec.orthographic } else { &spec.fov }, at.key("fov"), 30.0)?;
    let opening = fov.filter(|_| !is_orthographic).map_or(opening, Animated::from);

    let ((eye, target), start) = (sight.at(0.0), opening.at(0.0));
    at.require(!is_orthographic || spec.fov.is_none(), "give either `fov` or `orthographic`, not both")?;
    at.key("eye").require(eye != target, "the eye is at the point that it looks at; move one of them")?;
    at.key("up").require(up.at(0.0) != DVec3::ZERO, "`up` must be a direction, not zero")?;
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
