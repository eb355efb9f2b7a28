//! Parts that share a draw look as they would in draws of their own.

use glam::{Mat3, Mat4, Quat, Vec3};
use serde_json::{Value, json};

use crate::shading_models::*;
use crate::shapes::{Mesh, Shape};
use crate::support::{Sandbox, assert_pixel, share_off};

/// The scale, rotation and translation of an instance. Every third is mirrored, and none is scaled evenly.
fn placement(number: u16) -> (Vec3, Quat, Vec3) {
    let scale = Vec3::new(if number.is_multiple_of(3) { -0.9 } else { 0.9 }, 0.4, 0.7);
    let cell = Vec3::from([number % 3, number / 3 % 2, number / 6].map(f32::from));
    (scale, Quat::from_axis_angle(Vec3::new(0.6, 0.0, 0.8), number.into()), cell * 2.5)
}

fn instanced(mesh: &Mesh, material: Value, placements: &[(Vec3, Quat, Vec3)]) -> Gltf {
    let (mut file, count) = (Gltf::new(), placements.len());
    let attributes = json!({
        "SCALE": file.floats("VEC3", count, &placements.iter().flat_map(|it| it.0.to_array()).collect::<Vec<_>>()),
        "ROTATION": file.floats("VEC4", count, &placements.iter().flat_map(|it| it.1.to_array()).collect::<Vec<_>>()),
        "TRANSLATION": file.floats("VEC3", count, &placements.iter().flat_map(|it| it.2.to_array()).collect::<Vec<_>>()),
    });
    file.with(mesh, material, json!({"extensions": {"EXT_mesh_gpu_instancing": {"attributes": attributes}}}))
}

fn flattened(mesh: &Mesh, material: &Value, placements: &[(Vec3, Quat, Vec3)]) -> Gltf {
    placements.iter().fold(Gltf::new(), |file, &(scale, rotation, translation)| {
        let (matrix, mut mesh) = (Mat4::from_scale_rotation_translation(scale, rotation, translation), mesh.clone());
        let normal_matrix = Mat3::from_mat4(matrix).inverse().transpose();
        mesh.positions.iter_mut().for_each(|point| *point = matrix.transform_point3(*point));
        mesh.normals.iter_mut().for_each(|normal| *normal = (normal_matrix * *normal).normalize());
        if matrix.determinant() < 0.0 {
            mesh.indices.reverse();
        }
        file.with(&mesh, material.clone(), json!({}))
    })
}

#[test]
fn instances_look_as_the_same_model_does_flattened() {
    let (sandbox, mesh, placements) = (Sandbox::new(), Shape::Cone.mesh(), (0..12).map(placement).collect::<Vec<_>>());
    let cases = [(1.0, ""), (1.0, "--ground-shadow --tile-size 40"), (0.5, "")];
    for (alpha, options) in cases {
        let (material, options) = (pbr([0.9, 0.5, 0.1, alpha], 0.0, 0.4), format!("--size 96 --view iso {options}"));
        let expected = flattened(&mesh, &material, &placements).snapshot(&sandbox, &options);
        let found = instanced(&mesh, material, &placements).snapshot(&sandbox, &options);
        assert!(share_off(&found, &expected, 4) < 0.002, "{alpha} {options}");
    }
}

#[test]
fn every_one_of_thousands_of_instances_shows_its_front_as_their_node_moves() {
    // One-sided squares, each of which fills a pixel, mirrored like a chessboard.
    let square = |number: u16| {
        let (column, row) = (number % 100, number / 100);
        let mirror = if (column + row).is_multiple_of(2) { 1.0 } else { -1.0 };
        (Vec3::new(mirror, 1.0, 1.0), Quat::IDENTITY, Vec3::new(column.into(), row.into(), 0.0) * 2.0)
    };
    let squares: Vec<_> = (0..10_000).map(square).collect();
    let mut file = instanced(&Shape::Plane.mesh(), unlit([0.0, 1.0, 0.0, 1.0]), &squares);
    let (input, output) = (file.floats("SCALAR", 2, &[0.0, 2.0]), file.floats("VEC3", 2, &[0., 0., 0., 40., 0., 0.]));
    let channels = json!([{"sampler": 0, "target": {"node": 0, "path": "translation"}}]);
    file.push("animations", json!({"samplers": [{"input": input, "output": output}], "channels": channels}));
    let camera = "--eye 99,99,100 --target 99,99,0 --fov 90 --size 100";
    for (x, y, pixel) in file.snapshot(&Sandbox::new(), &format!("{camera} --time 1")).enumerate_pixels() {
        assert_eq!(pixel.0, if x < 10 { [0; 4] } else { [0, 255, 0, 255] }, "{x},{y}");
    }
}

#[test]
fn each_of_many_materials_keeps_its_own_metalness_and_roughness() {
    let (sandbox, square) = (Sandbox::new(), Shape::Plane.mesh());
    let (material, options) = (pbr([0.8, 0.4, 0.2, 1.0], 0.515, 0.203), "--eye 2,2,4 --target 0,0,0 --size 32");
    let behind_the_eye = |file: Gltf, number: u16| {
        let node = json!({"translation": [4, 4, 8], "scale": [0.01, 0.01, 0.01]});
        file.with(&square, pbr(WHITE, 0.0, 1.0 - f32::from(number) / 1200.0), node)
    };
    let [few, many] = [1, 1100].map(|count| {
        (0..count)
            .fold(Gltf::new(), behind_the_eye)
            .with(&square, material.clone(), json!({}))
            .snapshot(&sandbox, options)
    });
    assert_eq!(share_off(&few, &many, 0), 0.0);
}

#[test]
fn a_crowd_of_materials_keeps_each_colour_and_the_order_of_layers() {
    let (sandbox, square) = (Sandbox::new(), Shape::Plane.mesh());
    let tile = |number: u32| json!({"translation": [number % 40 * 2, number / 40 * 2, 0]});
    let color = |number: u32| [(number % 40) as f32 / 40.0, (number / 40) as f32 / 30.0, (number % 2) as f32, 1.0];
    let grid = (0..1200).fold(Gltf::new(), |file, number| file.with(&square, unlit(color(number)), tile(number)));
    let camera = "--eye 39,29,30 --target 39,29,0 --fov 90 --tonemap none --size 160x120";
    let picture = grid.snapshot(&sandbox, camera);
    for number in 0..1200 {
        let expected = color(number).map(|light| encoded(light).round() as u8);
        assert_pixel(&picture, (number % 40 * 4 + 2, 118 - number / 40 * 4), expected);
    }
    // Faint sheets, of which the nearest half are red and come first in the file.
    let sheet = |file: Gltf, number: i32| {
        let color = if number < 600 { [1.0, 0.0, 0.0, 0.02] } else { [0.0, 0.0, 1.0, 0.02] };
        file.with(&square, unlit(color), json!({"translation": [0, 0, -f64::from(number) / 100.0]}))
    };
    let stack = (0..1200).fold(Gltf::new(), sheet).snapshot(&sandbox, "--view front --ortho --tonemap none --size 16");
    assert!(matches!(stack.get_pixel(8, 8).0, [240..=255, 0, 0..=20, _]), "{:?}", stack.get_pixel(8, 8));
}
