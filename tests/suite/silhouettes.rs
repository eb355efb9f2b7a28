//! The cover of pixels on silhouettes, against the areas of shapes.

use std::collections::BTreeSet;
use std::f32::consts::TAU;

use glam::{Vec2, Vec3};
use image::{Rgba, RgbaImage};
use serde_json::{Value, json};

use crate::shading_models::*;
use crate::shapes::Shape;
use crate::support::{Sandbox, expect_exit, share_off};

/// Shows −1 to 1 of the plane z = 0 in 128 pixels.
const VIEW: &str = "--size 128 --eye 0,0,1 --target 0,0,0 --fov 90 --tonemap none";
const PIXEL: f32 = 2.0 / 128.0;

/// A flat convex shape: its corners, and whether a point is inside it.
struct Figure(Vec<Vec2>, Box<dyn Fn(Vec2) -> bool>);

impl Figure {
    /// All that is below a line across the picture, turned by this many degrees.
    fn half_plane(degrees: f32) -> Self {
        let (along, through) = (Vec2::from_angle(degrees.to_radians()), Vec2::new(0.003, 0.005));
        let corners = [[2.0, 0.0], [-2.0, 0.0], [-2.0, -2.0], [2.0, -2.0]];
        let corners = corners.map(|corner| through + along.rotate(corner.into()));
        Self(corners.into(), Box::new(move |point| along.perp_dot(point - through) < 0.0))
    }

    fn disc(radius: f32) -> Self {
        let centre = Vec2::new(0.004, 0.0013);
        let corners = (0..360).map(|step| centre + radius * Vec2::from_angle(step as f32 * TAU / 360.0));
        Self(corners.collect(), Box::new(move |point| point.distance(centre) < radius))
    }

    fn model(&self, material: Value) -> Gltf {
        let mut mesh = Shape::Plane.mesh();
        mesh.positions = self.0.iter().map(|corner| corner.extend(0.0)).collect();
        (mesh.normals, mesh.uvs) = (vec![Vec3::Z; self.0.len()], vec![self.0.clone()]);
        mesh.indices = (2..self.0.len() as u32).flat_map(|corner| [0, corner - 1, corner]).collect();
        Gltf::new().with(&mesh, material, json!({}))
    }

    fn area_in(&self, x: u32, y: u32) -> f32 {
        let corner = Vec2::new(x as f32 * PIXEL - 1.0, 1.0 - (y + 1) as f32 * PIXEL);
        // A lattice with no two points in one row or column.
        let points = (0..233).map(|at| (Vec2::new(at as f32, (at * 144 % 233) as f32) + 0.5) / 233.0);
        points.filter(|point| self.1(corner + *point * PIXEL)).count() as f32 / 233.0
    }

    /// Requires sixteen levels of `cover`, and less error than four samples leave: 0.06 to 0.12 of a pixel.
    #[track_caller]
    fn assert_covers(&self, picture: &RgbaImage, cover: impl Fn(Rgba<u8>) -> f32, what: &str) {
        let pixels = picture.enumerate_pixels().map(|(x, y, pixel)| (cover(*pixel), self.area_in(x, y)));
        let partial: Vec<_> = pixels.filter(|&(found, area)| found != area || area.fract() > 0.0).collect();
        let levels: BTreeSet<_> = partial.iter().map(|(found, _)| (found * 64.0) as u8).collect();
        let errors = || partial.iter().map(|(found, area)| (found - area).abs());
        let (mean, worst) = (errors().sum::<f32>() / partial.len() as f32, errors().fold(0.0, f32::max));
        println!("{what}: {} levels, mean error {mean:.3}, worst {worst:.3}", levels.len());
        let limit = if self.0.len() == 4 { 0.025 } else { 0.05 };
        assert!(levels.len() >= 16 && mean < limit && worst < 0.3, "{what}");
    }
}

fn alpha(pixel: Rgba<u8>) -> f32 {
    f32::from(pixel[3]) / 255.0
}

fn red_light(pixel: Rgba<u8>) -> f32 {
    (0..=1000).map(|step| step as f32 / 1000.0).find(|&light| encoded(light) > f32::from(pixel[0]) - 0.01).unwrap()
}

#[test]
fn tilted_edges_and_discs_cover_their_area() {
    let sandbox = Sandbox::new();
    let edges = [1.0, 3.0, 10.0, 23.0, 37.0, 88.0, 121.0, 184.0].map(|degrees| (Figure::half_plane(degrees), degrees));
    for (figure, size) in edges.into_iter().chain([0.2, 0.9].map(|radius| (Figure::disc(radius), radius))) {
        figure.assert_covers(&figure.model(matt(0.5)).snapshot(&sandbox, VIEW), alpha, &size.to_string());
    }
}

#[test]
fn so_they_do_before_other_surfaces_and_under_other_options() {
    let (sandbox, figure) = (Sandbox::new(), Figure::half_plane(4.0));
    let wall = json!({"translation": [0, 0, -0.5], "scale": [3, 3, 3]});
    let before_wall = figure.model(unlit(WHITE)).with(&Shape::Plane.mesh(), unlit([0.0, 0.0, 0.0, 1.0]), wall);
    let picture = before_wall.snapshot(&sandbox, VIEW);
    figure.assert_covers(&picture, |pixel| if pixel[0] == 255 { 1.0 } else { red_light(pixel) }, "a wall");

    let picture = figure.model(unlit([1.0, 1.0, 1.0, 0.6])).snapshot(&sandbox, VIEW);
    figure.assert_covers(&picture, |pixel| f32::from(pixel[3]) / 153.0, "see-through");
    for options in ["--focus 1 --aperture 0.0001", "--motion-blur 2", "--supersample 3"] {
        let picture = figure.model(matt(0.5)).snapshot(&sandbox, &format!("{VIEW} {options}"));
        figure.assert_covers(&picture, alpha, options);
    }
}

#[test]
fn square_corners_textures_and_single_samples_stay_sharp() {
    let sandbox = Sandbox::new();
    let texel = |x: u32, y: u32| Rgba([255 * u8::from(x > y / 3), 0, 0, 255]);
    let mut material = unlit(WHITE);
    material["pbrMetallicRoughness"]["baseColorTexture"] = json!({"index": 0});
    let card = Gltf::new().with(&Shape::Plane.mesh(), material, json!({"scale": [0.5, 0.5, 0.5]}));
    let card = card.textured(&sandbox, &RgbaImage::from_fn(64, 64, texel));
    for (x, y, pixel) in card.snapshot(&sandbox, &format!("{VIEW} --texture-filter nearest")).enumerate_pixels() {
        let is_inside = (32..96).contains(&x) && (32..96).contains(&y);
        assert_eq!(*pixel, if is_inside { texel(x - 32, y - 32) } else { Rgba([0; 4]) }, "at {x},{y}");
    }
    let picture = Figure::disc(0.9).model(matt(0.5)).snapshot(&sandbox, &format!("{VIEW} --supersample 1"));
    assert!(picture.pixels().all(|pixel| matches!(pixel[3], 0 | 255)));
}

#[test]
fn tiles_and_softpipe_find_the_same_silhouettes() {
    let sandbox = Sandbox::new();
    let whole = Figure::half_plane(1.0).model(unlit(WHITE)).snapshot(&sandbox, VIEW);
    assert_eq!(share_off(&whole, &sandbox.snapshot(&format!("model.gltf {VIEW} --tile-size 16")), 0), 0.0);
    let line = format!("model.gltf {VIEW} --device cpu --out soft.png");
    expect_exit(sandbox.command(&line).env("GALLIUM_DRIVER", "softpipe"), 0);
    sandbox.run("compare snapshot.png soft.png");
}
