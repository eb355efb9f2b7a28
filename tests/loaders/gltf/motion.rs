use std::f32::consts::FRAC_1_SQRT_2;

use crate::format::Clip;

use super::*;

const QUARTER_TURN: [f32; 8] = [0.0, 0.0, 0.0, 1.0, 0.0, 0.0, FRAC_1_SQRT_2, FRAC_1_SQRT_2];
const SLIDE: (&str, &[f32]) = ("VEC3", &[0.0, 0.0, 0.0, 8.0, 0.0, 0.0]);

fn target(node: usize, path: &str) -> Value {
    json!({"node": node, "path": path})
}

fn pointer(pointer: &str) -> Value {
    json!({"path": "pointer", "extensions": {"KHR_animation_pointer": {"pointer": pointer}}})
}

#[test]
fn each_interpolation_in_the_clip_that_is_chosen() {
    let mut file = Gltf::triangle();
    file.animate(target(0, "translation"), "LINEAR", &[1.0, 3.0], SLIDE);
    file.animate(
        pointer("/nodes/0/translation"),
        "STEP",
        &[0.0, 0.1, 3.0],
        ("VEC3", &[[0.0; 3], [4.0; 3], [9.0; 3]].concat()),
    );
    let cubic = [0.0, 0.0, 4.0, 0.0, 8.0, 0.0].map(|x| [x, 0.0, 0.0]).concat();
    file.animate(target(0, "translation"), "CUBICSPLINE", &[0.0, 2.0], ("VEC3", &cubic));
    let playing = |clip| file.select(&Selection { clip, ..Selection::default() }).unwrap();

    let mut linear = playing(Clip::First);
    assert_eq!(linear.model.duration, 3.0);
    for (time, x) in [(0.5, 0.0), (1.5, 2.0), (5.0, 4.0), (-0.5, 6.0)] {
        linear.assert_corner(time, 0, [x, 0.0, 0.0]);
    }
    let mut step = playing(Clip::Named("STEP".into()));
    [(0.09, 0.0), (0.1, 4.0), (2.9, 4.0)].into_iter().for_each(|(time, x)| step.assert_corner(time, 0, [x; 3]));
    // Half-way, Hermite's weights are ½ for each value and ⅛ of the interval for the leaving tangent.
    playing(Clip::Named("2".into())).assert_corner(1.0, 0, [5.0, 0.0, 0.0]);
    let rest = playing(Clip::None).model;
    assert!(rest.duration == 0.0 && rest.parts[0].transform.is_fixed());
}

#[test]
fn rotation_takes_the_short_way_at_an_even_speed() {
    for sign in [1.0, -1.0] {
        let (mut file, mut keys) = (Gltf::triangle(), QUARTER_TURN);
        keys[4..].iter_mut().for_each(|number| *number *= sign);
        file.animate(target(0, "rotation"), "LINEAR", &[0.0, 3.0], ("VEC4", &keys));
        file.load().assert_corner(1.0, 1, [0.75f64.sqrt(), 0.5, 0.0]);
    }
}

#[test]
fn a_clip_that_moves_nothing_leaves_the_model_fixed() {
    let mut still = Gltf::triangle();
    still.animate(target(0, "scale"), "LINEAR", &[0.0, 1.0], ("VEC3", &[2.0; 6]));
    let loaded = still.load();
    assert!(loaded.area() == 2.0 && loaded.model.duration == 0.0 && loaded.model.parts[0].transform.is_fixed());
    let mut zooming = Gltf::triangle();
    zooming.animate(pointer("/cameras/0/perspective/yfov"), "LINEAR", &[0.0, 1.0], ("SCALAR", &[0.5, 1.0]));
    assert_mentions(&zooming.load().warnings, &["KHR_animation_pointer", "yfov"]);
}

#[test]
fn all_clips_play_at_once_and_the_first_to_drive_a_property_keeps_it() {
    let mut file = Gltf::triangle();
    file.animate(target(0, "translation"), "LINEAR", &[0.0, 1.0], SLIDE);
    file.animate(target(0, "scale"), "LINEAR", &[0.0, 4.0], ("VEC3", &[[1.0; 3], [5.0; 3]].concat()));
    file.animate(target(0, "translation"), "STEP", &[0.0, 1.0], ("VEC3", &[99.0; 6]));
    let mut loaded = file.select(&Selection { clip: Clip::All, ..Selection::default() }).unwrap();
    assert_eq!(loaded.model.duration, 4.0);
    loaded.assert_corner(0.5, 2, [4.0, 1.5, 0.0]);
    loaded.assert_corner(2.0, 2, [8.0, 3.0, 0.0]);
}

#[test]
fn morph_weights_come_from_the_mesh_the_node_or_the_clip() {
    let mut file = Gltf::triangle();
    let targets =
        [[1f32, 0.0, 0.0], [0.0, 0.0, 1.0]].map(|by| json!({"POSITION": file.accessor("VEC3", &by.repeat(3))}));
    file.primitive("targets", targets.to_vec()).set("/meshes/0/weights", json!([0.5, 0]));
    file.load().assert_corner(0.0, 0, [0.5, 0.0, 0.0]);
    file.set("/nodes/0/weights", json!([0, 2])).load().assert_corner(0.0, 0, [0.0, 0.0, 2.0]);
    let mut one = file.clone();
    one.animate(pointer("/nodes/0/weights/0"), "LINEAR", &[0.0, 4.0], ("SCALAR", &[0.0, 1.0]));
    one.load().assert_corner(1.0, 0, [0.25, 0.0, 2.0]);
    file.animate(target(0, "weights"), "LINEAR", &[0.0, 4.0], ("SCALAR", &[0.0, 1.0, 1.0, 0.0]));
    file.load().assert_corner(1.0, 0, [0.25, 0.0, 0.75]);
}

/// The second vertex is shared equally, through two sets, by a still joint and one at (1, 1, 0) that turns.
pub fn skinned() -> Gltf {
    let mut file = Gltf::triangle();
    file.attribute("NORMAL", "VEC3", &[1f32, 0.0, 0.0].repeat(3));
    for (set, weights) in [[255u8, 100, 0], [0, 100, 255]].into_iter().enumerate() {
        file.attribute(&format!("JOINTS_{set}"), "VEC4", &[set as u8, 0, 0, 0].repeat(3));
        file.attribute(&format!("WEIGHTS_{set}"), "VEC4", &weights.map(|weight| [weight, 0, 0, 0]).concat());
    }
    let unbind = [0.0, -1.0].map(|by| glam::Mat4::from_translation([by, by, 0.0].into()).to_cols_array()).concat();
    let unbind = file.accessor("MAT4", &unbind);
    let ignored = [50, 0, 0];
    file.set("/skins", json!([{"joints": [1, 2], "inverseBindMatrices": unbind}]));
    file.set(
        "/nodes",
        json!([{"mesh": 0, "skin": 0, "translation": ignored}, {"children": [2]}, {"translation": [1, 1, 0]}]),
    );
    file.animate(
        target(2, "rotation"),
        "STEP",
        &[0.0, 1.0, 2.0],
        ("VEC4", &[&QUARTER_TURN[..], &QUARTER_TURN[4..]].concat()),
    );
    file
}

#[test]
fn a_skin_blends_its_joints_and_ignores_its_node() {
    let mut loaded = skinned().load();
    loaded.assert_corner(0.0, 1, [1.0, 0.0, 0.0]);
    for (corner, expected) in [[0.0; 3], [1.5, 0.5, 0.0], [1.0, 0.0, 0.0]].into_iter().enumerate() {
        loaded.assert_corner(1.5, corner, expected);
    }
    assert!(loaded.model.parts[0].mesh.at(1.5).normals[2].abs_diff_eq(glam::Vec3::Y, 1e-5));
    skinned().set("/nodes/1/translation", json!([0, 0, 1e9])).load().assert_corner(1.5, 1, [1.5, 0.5, 1e9]);
}

#[test]
fn a_deep_moving_chain_is_posed_once_an_instant() {
    const DEPTH: usize = 50_000;
    let mut file = Gltf::triangle();
    let link = |node: usize| json!({"mesh": 0, "translation": [0, 1, 0], "children": Vec::from_iter((node < DEPTH).then_some(node))});
    file.set("/nodes", (1..=DEPTH).map(link).collect::<Vec<_>>());
    file.animate(target(0, "translation"), "LINEAR", &[0.0, 2.0], SLIDE);
    file.load().assert_corner(1.0, 3 * (DEPTH - 1), [4.0, DEPTH as f64 - 1.0, 0.0]);
}
