//! The cameras and lights that nodes carry.

use std::f32::consts::FRAC_PI_4;

use anyhow::{Context, Result, bail};
use glam::{DMat4, Vec3};

use super::animation::Clip;
use super::pointer::LIGHTS;
use super::pose::Pose;
use super::schema::{self, Document, item};
use super::tree::Tree;
use crate::world::{Animated, Lens, Light, LightKind, PlacedCamera, looped};

/// The file's cameras in the order of its list, each on the first node that has it, and then their other placements.
pub fn cameras(document: &Document, tree: &Tree, pose: &Pose) -> Result<Vec<PlacedCamera>> {
    let at_origin = |camera: &schema::Camera| PlacedCamera {
        name: camera.name.clone(),
        lens: lens_of(camera),
        transform: DMat4::IDENTITY.into(),
    };
    let mut cameras: Vec<_> = document.cameras.iter().map(at_origin).collect();
    let mut is_placed = vec![false; cameras.len()];
    for (number, place) in tree.places.iter().enumerate() {
        let node = &document.nodes[place.node];
        let Some(index) = node.camera else { continue };
        let camera = item(&document.cameras, index, "camera").with_context(|| format!("node {}", place.node))?;
        let named =
            |name: &String| PlacedCamera { name: name.clone(), transform: pose.transform(number), ..at_origin(camera) };
        if !std::mem::replace(&mut is_placed[index], true) {
            cameras[index] = named(if camera.name.is_empty() { &node.name } else { &camera.name });
        } else if place.is_in_scene {
            cameras.push(named(&node.name));
        }
    }
    Ok(cameras)
}

/// A camera with no view keeps its number, as the narrowest that can be drawn.
fn lens_of(camera: &schema::Camera) -> Lens {
    let unset = schema::Projection::default();
    let view = camera.perspective.as_ref().or(camera.orthographic.as_ref()).unwrap_or(&unset);
    let (near, far) = (view.znear, view.zfar.filter(|far| *far > view.znear).unwrap_or(f64::INFINITY));
    if camera.perspective.is_none() && view.ymag != 0.0 {
        Lens::Orthographic { height: 2.0 * view.ymag.abs(), near, far }
    } else {
        Lens::Perspective { fov: view.yfov.to_degrees().clamp(0.01, 179.0), near, far }
    }
}

/// One of the file's lights. `shown` multiplies it.
pub fn light(
    document: &Document,
    clip: &Clip,
    index: usize,
    transform: Animated<DMat4>,
    shown: Animated<f32>,
) -> Result<Light> {
    let light = item(&document.extensions.punctual.lights, index, "light")?;
    let spot = &light.spot;
    let kind = match light.kind.as_str() {
        "directional" => LightKind::Directional,
        "point" => LightKind::Point,
        "spot" => LightKind::Spot { inner: spot.inner_cone_angle, outer: spot.outer_cone_angle.unwrap_or(FRAC_PI_4) },
        other => bail!("{other:?} is not a type of light; export it again"),
    };
    let color = driven(clip, &format!("{LIGHTS}/{index}/color"), light.color.unwrap_or([1.0; 3]));
    let strength = driven(clip, &format!("{LIGHTS}/{index}/intensity"), [light.intensity.unwrap_or(1.0)]);
    let intensity =
        color.zip(strength).zip(shown).map(|((color, [strength]), shown)| Vec3::from(color) * strength * shown);
    Ok(Light { kind, intensity, range: light.range.filter(|range| *range > 0.0).unwrap_or(f32::INFINITY), transform })
}

fn driven<const N: usize>(clip: &Clip, pointer: &str, rest: [f32; N]) -> Animated<[f32; N]> {
    let (Some(track), duration) = (clip.pointers.get(pointer).cloned(), clip.duration) else { return rest.into() };
    Animated::timed(move |time| track.array_at(looped(time, duration)).map(|number| number as f32))
}
