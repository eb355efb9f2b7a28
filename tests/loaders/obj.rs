use std::fmt::Write;

use crate::world::{AlphaMode, Slot};
use glam::{DQuat, Vec2, Vec3};

use super::*;

const SQUARE: &str = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\n";

fn with_library(sandbox: &Sandbox, library: &str) -> Result<Loaded, String> {
    sandbox.write("m/my model.mtl", library);
    let model = format!("mtllib My Model.mtl\n{SQUARE}usemtl paint\nf 1/1 2/2 3/3 4/4\n");
    try_load(&sandbox.write("m/a.obj", model), &Selection::default())
}

#[test]
fn concave_polygons_in_any_plane_keep_their_area_and_winding() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..100 {
        let count = random.usize(4..40);
        let turn = DQuat::from_scaled_axis(DVec3::from_array([(); 3].map(|()| random.f64() * 6.0)));
        let step = std::f64::consts::TAU / count as f64;
        let radii: Vec<_> = (0..count).map(|_| 0.2 + random.f64()).collect();
        let mut text = String::new();
        for (number, radius) in radii.iter().enumerate() {
            let point = turn * DQuat::from_rotation_z(step * number as f64) * DVec3::X * *radius;
            writeln!(text, "v {} {} {}", point.x, point.y, point.z).unwrap();
        }
        let loaded = load("a.obj", (1..=count).fold(text + "f", |text, index| format!("{text} {index}")));
        assert_close(loaded.area(), (0..count).map(|i| radii[i] * radii[(i + 1) % count] * step.sin() / 2.0).sum());
        assert!(loaded.facings().iter().all(|facing| facing.dot(turn * DVec3::Z) > -1e-7));
    }
}

#[test]
fn a_far_mesh_keeps_its_detail_beside_a_vertex_at_the_origin() {
    let loaded = load("a.obj", "v 0 0 0\nv 5e6 4e6 0\nv 5000000.002 4e6 0\nv 5e6 4000000.001 0\nf 2 3 4\n");
    assert_close(loaded.area(), 1e-6);
    assert_close(loaded.bounds()[0][0], 5e6);
}

#[test]
fn lines_points_and_bare_vertices_are_drawn() {
    let loaded = load("a.obj", format!("{SQUARE}l 1 2 \\\r\n -2\np 4\n"));
    assert_eq!(loaded.corners(Topology::Lines), [DVec3::ZERO, DVec3::X, DVec3::X, DVec3::X + DVec3::Y]);
    assert_eq!(loaded.corners(Topology::Points), [DVec3::Y]);
    assert_eq!(load("a.obj", SQUARE).corners(Topology::Points).len(), 4);
}

#[test]
fn long_files_are_cut_into_blocks_between_statements() {
    for ending in ["\n", "\r\n", "\r"] {
        let text = format!("{SQUARE}{}f 1 2 9\n", "f 1 2 \\\n3\n".repeat(40_000)).replace('\n', ending);
        assert_refused("a.obj", &text, &["line 80009", "index 9"]);
        assert_eq!(load("a.obj", text.replace('9', "3")).area(), 20_000.5);
    }
}

#[test]
fn vertex_colours_are_srgb_at_either_scale() {
    let zbrush = "v 0 0 0\nv 2 0 0\nv 0 1 0\n#MRGB ffff8000ffff8000ffff8000\n".to_owned();
    let plain = ["1 0.502 0", "255 128 0"].map(|color| format!("v 0 0 0 {color}\nv 2 0 0 {color}\nv 0 1 0 {color}\n"));
    for vertices in plain.into_iter().chain([zbrush]) {
        assert_eq!(load("a.obj", vertices + "f 1 2 3").area_in(Vec4::new(1.0, HALF, 0.0, 1.0)), 1.0);
    }
}

#[test]
fn only_faces_of_one_smoothing_group_share_normals() {
    let roof = |left: &str, right: &str| {
        let text = format!("v 0 1 0\nv 0 1 1\nv -2 0 0\nv 2 0 0\ns {left}\nf 1 3 2\ns {right}\nf 1 2 4\n");
        load("a.obj", text).model.parts[0].mesh.at(0.0).normals.first().copied()
    };
    assert!(roof("1", "1").unwrap().abs_diff_eq(Vec3::Y, 1e-6));
    assert!(roof("1", "2").unwrap().abs_diff_eq(Vec3::new(-1.0, 2.0, 0.0).normalize(), 1e-6));
    assert_eq!(roof("off", "0"), None);
}

#[test]
fn a_dense_mesh_without_normals_is_smooth_except_at_its_creases() {
    // A cylinder about Z, with one end closed.
    const SIDES: usize = 1000;
    let mut text = String::new();
    for side in 0..SIDES {
        let (sin, cos) = (std::f32::consts::TAU * side as f32 / SIDES as f32).sin_cos();
        let [this, next] = [side, (side + 1) % SIDES].map(|side| 2 * side + 2);
        writeln!(text, "v {cos} {sin} 0\nv {cos} {sin} 1\nf {this} {next} {} {}", next + 1, this + 1).unwrap();
        writeln!(text, "f 1 {} {}", this + 1, next + 1).unwrap();
    }
    let mesh = load("a.obj", format!("v 0 0 1\n{text}")).model.parts[0].mesh.at(0.0);
    assert_eq!(mesh.normals.len(), mesh.positions.len());
    for (point, normal) in mesh.positions.iter().zip(&mesh.normals) {
        assert!(normal.abs_diff_eq(point.with_z(0.0), 0.002) || normal.abs_diff_eq(Vec3::Z, 1e-5), "{normal}");
    }
}

#[test]
fn colours_are_srgb_unless_blender_wrote_them() {
    let color = |library| with_library(&Sandbox::new(), library).unwrap().model.materials[0].base_color;
    assert!(color("newmtl paint\nKd 1 0.502 0\nTr 0.25").abs_diff_eq(Vec4::new(1.0, HALF, 0.0, 0.75), 1e-3));
    assert_eq!(color("# Blender 4.2 MTL File\nnewmtl paint\nKd 1 0.5 0\nd 0"), Vec4::new(1.0, 0.5, 0.0, 1.0));
}

#[test]
fn maps_take_options_and_windows_paths() {
    let sandbox = Sandbox::new();
    sandbox.write("m/maps/old wood.png", png([9; 4]));
    let library =
        "newmtl paint\nKd 0 0 0\nmap_Kd -clamp on -o 0.1 0.2 -s 2 3 1 Maps\\Old Wood.PNG\nmap_d maps/old wood.png";
    let Model { materials, images, parts, .. } = with_library(&sandbox, library).unwrap().model;
    assert_eq!((images.len(), materials[0].base_color, materials[0].alpha_mode), (1, Vec4::ONE, AlphaMode::Blend));
    assert_eq!(materials[0].maps.len(), 1);
    // The third corner is (1, 1), which becomes (2.1, 3.2) from the bottom left.
    let uv = materials[0].maps[&Slot::BaseColor].transform.transform_point2(parts[0].mesh.at(0.0).uvs[0][2]);
    assert!(uv.abs_diff_eq(Vec2::new(2.1, 1.0 - 3.2), 1e-6));
}

#[test]
fn a_missing_texture_warns_and_so_does_one_outside_the_root() {
    let sandbox = Sandbox::new();
    let library = "newmtl paint\nKd 0 0 0\nmap_Kd ../wood.png";
    let loaded = with_library(&sandbox, library).unwrap();
    assert_mentions(&loaded.warnings, &["wood.png", "missing"]);
    assert!(loaded.model.images[0].is_missing());
    sandbox.write("wood.png", png([9; 4]));
    assert_mentions(&with_library(&sandbox, library).unwrap().warnings, &["--asset-root"]);
}

#[test]
fn bad_statements_are_named_by_line() {
    assert_refused("a.obj", format!("{SQUARE}f 1 2 -5\n"), &["line 9", "index -5"]);
    assert_refused("a.obj", format!("{SQUARE}f 0 1 2\n"), &["line 9", "index 0"]);
    assert_refused("a.obj", format!("{SQUARE}f 1/1 2/2 3/7\n"), &["line 9", "texture coordinates"]);
    assert_refused("a.obj", format!("{SQUARE}f 1 2 3\nf 1 3"), &["truncated"]);
    assert_refused("a.obj", "v 1 two 3\n", &["line 1", "\"two\""]);
}

#[test]
fn damaged_files_load_soundly_or_are_refused() {
    let model =
        format!("{SQUARE}v 0.9 0.1 0 1 0 0\nvn 0 0 1\ns 1\nf 1/1/1 2/2/1 3//1 5 4/4\nusemtl a\nl 1 2\nf 1 2 3\np -1\n");
    survive_damage("a.obj", model.as_bytes(), <[u8]>::to_vec);
    let sandbox = Sandbox::new();
    sandbox.write("m/a.png", png([9; 4]));
    let library = "newmtl paint\nKd 1 0 0\nNs 10\nd 0.5\nmap_Kd -o 1 2 -clamp on a.png\nnorm -bm 2 a.png\n";
    for end in 0..library.len() {
        with_library(&sandbox, &library[..end]).unwrap().assert_sound();
    }
}

#[test]
fn a_foreign_file_and_a_lack_of_libraries_are_called_what_they_are() {
    assert_refused("a.obj", "P 0.3 0.3 0.4 10 1 3\n 0 0 0\n 1 0 0\n", &["not a Wavefront OBJ"]);
    assert_refused("a.obj", "# An empty scene\n", &["no geometry"]);
    let loaded = load("a.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nusemtl Oak\nf 1 2 3\nusemtl Ash\nf 3 2 1\n");
    assert_eq!(loaded.warnings, "the model has no `mtllib` line, so its materials are not used");
}
