//! Turns the framing options into a camera, in the file's own coordinates.

use std::f64::consts::{PI, TAU};

use anyhow::{Context, Result, ensure};
use glam::{DMat3, DMat4, DQuat, DVec2, DVec3};

use super::{Framing, View, fit};
use crate::effect::shading::Ground;
use crate::format::choose;
use crate::guess::{self, Guesser};
use crate::timeline::Timeline;
use crate::world::hull::{Bounds, Hull};
use crate::world::{Animated, Camera, Lens, Model};

const USUAL_FOV: f64 = 30.0;
/// The angles of a turntable that are fitted.
const TURN_STEPS: u32 = 48;
/// The room that the fit leaves around the model's footprint for that shadow, in diagonals.
const SHADOW_ROOM: f64 = 0.07;

/// A camera, and the model as it sees it.
pub struct Shot {
    pub camera: Animated<Camera>,
    /// The camera before the turntable turns it. Lights stay with this one, so that it is the model that turns.
    pub unturned: Animated<Camera>,
    /// The model's right, up and front.
    pub upright: DMat3,
    /// The sphere around the model.
    pub centre: DVec3,
    pub radius: f64,
    pub casters: Bounds,
    /// The point that the camera looks at.
    pub target: DVec3,
    pub floor: f64,
    /// Whether the camera is known to be outside every part.
    pub is_outside_all: bool,
}

/// What a shot is made from.
pub struct Setting<'a> {
    pub model: &'a Model,
    pub hull: &'a Hull,
    /// The box around the backdrop, if `hull` leaves one out.
    pub backdrop: Option<Bounds>,
    /// The box around what casts shadows.
    pub casters: Bounds,
    pub guesser: Guesser<'a>,
    pub framing: &'a Framing,
    pub timeline: Timeline,
    pub aspect: f64,
    pub has_ground: bool,
}

impl Shot {
    pub fn new(setting: &Setting) -> Result<Self> {
        let Setting { model, hull, framing, timeline, .. } = *setting;
        let bounds = hull.bounds();
        ensure!(bounds.diagonal().is_finite(), "its coordinates are too large to draw; scale it down");
        let up = framing.up_of(model);
        let upright = upright(up, model.front.filter(|_| model.up == Some(up)));
        let (centre, radius) = (bounds.centre(), if bounds.diagonal() > 0.0 { bounds.diagonal() / 2.0 } else { 1.0 });
        let target = framing.target.unwrap_or(centre);
        let fov = framing.fov.unwrap_or(USUAL_FOV);
        let unturned = match (&framing.camera, framing.eye) {
            (Some(wanted), _) => own_camera(model, wanted, framing.fov)?,
            (None, Some(eye)) => {
                ensure!(eye != target, "--eye is at the model's centre, so it has nothing to look at; give --target");
                let height = 2.0 * eye.distance(target) * (fov / 2.0).to_radians().tan();
                Camera::looking_at(eye, target, up, open_lens(fov, framing.orthographic.then_some(height))).into()
            }
            (None, None) => fitted(setting, upright, bounds, fov).into(),
        };
        let turned = match framing.turntable {
            None => unturned.clone(),
            Some(frames) => {
                let (unturned, seconds) = (unturned.clone(), timeline.fps.duration_of(frames.into()));
                Animated::timed(move |time| {
                    let (camera, angle) = (unturned.at(time), TAU * (time - timeline.origin) / seconds);
                    let turn = DMat4::from_translation(target)
                        * DMat4::from_axis_angle(up, angle)
                        * DMat4::from_translation(-target);
                    Camera { view: camera.view * turn, ..camera }
                })
            }
        };
        let (middle, reach) =
            setting.backdrop.map_or((centre, 1.1 * radius), |all| (all.centre(), 0.55 * all.diagonal()));
        let camera = turned.map(move |camera| clipped(camera, middle, reach, target));
        let (floor, is_outside_all) = (hull.farthest(-up).dot(up), framing.is_fitted() && setting.backdrop.is_none());
        Ok(Self { camera, unturned, upright, centre, radius, casters: setting.casters, target, floor, is_outside_all })
    }

    /// From the file's coordinates to those in which the model's sphere is the unit one.
    pub fn to_unit(&self) -> DMat4 {
        DMat4::from_scale(DVec3::splat(self.radius.recip())) * DMat4::from_translation(-self.centre)
    }

    pub fn unit_camera(&self) -> Animated<Camera> {
        let (centre, radius) = (self.centre, self.radius);
        self.camera.clone().map(move |Camera { view, lens }| Camera {
            view: DMat4 { w_axis: (view.transform_point3(centre) / radius).extend(1.0), ..view },
            lens: match lens {
                Lens::Perspective { fov, near, far } => {
                    Lens::Perspective { fov, near: near / radius, far: far / radius }
                }
                Lens::Orthographic { height, near, far } => {
                    Lens::Orthographic { height: height / radius, near: near / radius, far: far / radius }
                }
            },
        })
    }

    pub fn unit_ground(&self) -> Ground {
        let up = self.upright.y_axis;
        // A little below, so that it does not fight with a flat model.
        Ground { up, depth: (self.centre.dot(up) - self.floor) / self.radius + 1e-3 }
    }
}

/// The most pixels that a unit of length covers on a model within this sphere, in a picture of this height.
pub fn pixels_per_unit(camera: Camera, height: u32, centre: DVec3, radius: f64) -> f64 {
    /// How far towards the camera a model's surface is taken to reach, in radii.
    const NEAR_SIDE: f64 = 0.6;
    let seen = match camera.lens {
        Lens::Orthographic { height, .. } => height,
        Lens::Perspective { fov, near, .. } => {
            let distance = -camera.view.transform_point3(centre).z - NEAR_SIDE * radius;
            2.0 * distance.max(near) * (fov / 2.0).to_radians().tan()
        }
    };
    f64::from(height) / seen
}

/// A model's right, up and front. With no `front` of its own, that is where +Z goes as +Y is tipped to `up`.
fn upright(up: DVec3, front: Option<DVec3>) -> DMat3 {
    match front.filter(|front| front.dot(up) == 0.0) {
        Some(front) => DMat3::from_cols(up.cross(front), up, front),
        None if up == DVec3::NEG_Y => DMat3::from_rotation_z(PI),
        None => DMat3::from_quat(DQuat::from_rotation_arc(DVec3::Y, up)),
    }
}

/// A lens that clips nothing yet. With a `height` it is orthographic.
fn open_lens(fov: f64, height: Option<f64>) -> Lens {
    let (near, far) = (0.0, f64::INFINITY);
    height.map_or(Lens::Perspective { fov, near, far }, |height| Lens::Orthographic { height, near, far })
}

/// Draws the clipping planes in to a sphere, for the sake of depth precision.
fn clipped(mut camera: Camera, centre: DVec3, radius: f64, target: DVec3) -> Camera {
    let [depth, target_depth] = [centre, target].map(|point| -camera.view.transform_point3(point).z);
    let (Lens::Perspective { near, far, .. } | Lens::Orthographic { near, far, .. }) = &mut camera.lens;
    *far = far.min((depth + radius).max(radius));
    let closest = (*far * 1e-3).min(target_depth.abs() * 0.05).max(*far * 1e-5);
    *near = (depth - radius).max(if *near > 0.0 { near.max(*far * 1e-6) } else { closest });
    *far = far.max(*near * (1.0 + 1e-6));
    camera
}

fn own_camera(model: &Model, wanted: &str, fov: Option<f64>) -> Result<Animated<Camera>> {
    let names = model.cameras.iter().map(|camera| &*camera.name);
    let placed = &model.cameras[choose("camera", wanted, names).context("--camera")?];
    let lens = match (placed.lens, fov) {
        (Lens::Perspective { near, far, .. }, Some(fov)) => Lens::Perspective { fov, near, far },
        (lens, _) => lens,
    };
    Ok(placed.transform.clone().map(move |transform| {
        let [up, backwards, eye] =
            [transform.y_axis, transform.z_axis, transform.w_axis].map(|column| column.truncate());
        let backwards = backwards.normalize_or(DVec3::Z);
        let right = up.cross(backwards).normalize_or(backwards.any_orthonormal_vector());
        Camera { view: view_from(DMat3::from_cols(right, backwards.cross(right), backwards), eye), lens }
    }))
}

fn view_from(axes: DMat3, eye: DVec3) -> DMat4 {
    DMat4::from_mat3(axes.transpose()) * DMat4::from_translation(-eye)
}

fn fitted(setting: &Setting, upright: DMat3, bounds: Bounds, fov: f64) -> Camera {
    let Setting { model, hull, framing, aspect, .. } = *setting;
    let usual = match framing.view {
        Some(view) => view,
        None if framing.azimuth.and(framing.elevation).is_some() => View::USUAL,
        None => guess::best_view(model, hull, upright, setting.guesser),
    };
    let view = View::new(framing.azimuth.unwrap_or(usual.azimuth), framing.elevation.unwrap_or(usual.elevation));
    let (pivot, is_aimed) = (framing.target.unwrap_or(bounds.centre()), framing.target.is_some());
    let steps = if framing.turntable.is_some() { TURN_STEPS } else { 1 };
    let turned =
        |step| View { azimuth: view.azimuth + 360.0 * f64::from(step) / f64::from(steps), ..view }.axes(upright);
    let turns: Vec<_> = (0..steps).map(turned).collect();
    let size = if bounds.diagonal() > 0.0 { bounds.diagonal() } else { 1.0 };
    let (up, floor) = (upright.y_axis, hull.farthest(-upright.y_axis));
    let farthest = |direction: DVec3| {
        let (own, outwards) = (hull.farthest(direction), direction.reject_from(up).normalize_or_zero());
        if !setting.has_ground {
            return own;
        }
        let shadow = hull.farthest(outwards).reject_from(up) + floor.project_onto(up) + outwards * size * SHADOW_ROOM;
        if shadow.dot(direction) > own.dot(direction) { shadow } else { own }
    };
    let outline = |direction: DVec3| {
        let points = turns.iter().map(|axes| axes.transpose() * (farthest(*axes * direction) - pivot));
        points.max_by(|a, b| a.dot(direction).total_cmp(&b.dot(direction))).unwrap_or_default()
    };
    let (eye, lens) = if framing.orthographic {
        let (middle, height) = fit::orthographic(&outline, aspect, is_aimed);
        (middle.extend(2.0 * size + pivot.distance(bounds.centre())), open_lens(fov, Some(height.max(size * 1e-3))))
    } else {
        let slope = (fov / 2.0).to_radians().tan();
        let (eye, share) = fit::perspective(&outline, DVec2::new(aspect, 1.0) * slope, size, is_aimed);
        let fov = if share < 1.0 { 2.0 * (slope * share).atan().to_degrees() } else { fov };
        (if bounds.diagonal() > 0.0 { eye } else { eye + DVec3::Z * 2.0 }, open_lens(fov, None))
    };
    Camera { view: view_from(turns[0], pivot + turns[0] * eye), lens }
}
