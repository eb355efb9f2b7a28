use glam::Vec2;

use super::*;

const ENCODINGS: [&str; 3] = ["ascii", "binary_little_endian", "binary_big_endian"];
const SQUARE: &str = "element vertex 4\nproperty float x\nproperty float y\nproperty float z\n";
const SQUARE_ROWS: &str = "0. 0. 0.;2. 0. 0.;2. 1. 0.;0. 1. 0.";

/// Rows end with `;`. A number with a point is a float, one that ends in `i` an int, and any other a byte.
fn ply(encoding: &str, header: &str, rows: &str) -> Vec<u8> {
    let mut bytes = format!("ply\nformat {encoding} 1.0\n{header}end_header\n").into_bytes();
    if encoding == "ascii" {
        bytes.extend(rows.replace(';', "\n").replace('i', "").bytes());
        return bytes;
    }
    for word in rows.split([' ', ';']) {
        let mut number = match word.strip_suffix('i') {
            Some(whole) => whole.parse::<i32>().unwrap().to_le_bytes().to_vec(),
            None if word.contains('.') => word.parse::<f32>().unwrap().to_le_bytes().to_vec(),
            None => vec![word.parse().unwrap()],
        };
        if encoding == "binary_big_endian" {
            number.reverse();
        }
        bytes.extend(number);
    }
    bytes
}

fn on_square(header: &str, rows: &str) -> [Vec<u8>; 3] {
    ENCODINGS.map(|encoding| ply(encoding, &format!("{SQUARE}{header}"), &format!("{SQUARE_ROWS};{rows}")))
}

#[test]
fn triangles_and_polygons_mix_and_may_come_before_the_vertices() {
    let header = format!("element face 4\nproperty list uchar int vertex_index\n{SQUARE}");
    let rows = format!("3 0i 1i 2i;3 0i 2i 3i;4 0i 1i 2i 3i;3 0i 1i 3i;{SQUARE_ROWS}");
    for encoding in ENCODINGS {
        assert_eq!(load("a.ply", ply(encoding, &header, &rows)).area(), 5.0);
    }
}

#[test]
fn strips_restart_and_keep_their_winding() {
    let header = "element tristrips 1\nproperty list int int vertex_indices\n";
    for bytes in on_square(header, "8i 0i 1i 3i 2i -1i 0i 1i 2i") {
        assert_eq!(load("a.ply", bytes).facings(), [DVec3::Z; 3]);
    }
}

#[test]
fn faces_and_edges_have_their_own_colours() {
    let colors = "property uchar red\nproperty uchar green\nproperty uchar blue\n";
    let header = format!(
        "element face 2\nproperty list uchar int vertex_indices\n{colors}\
         element edge 1\nproperty int vertex1\nproperty int vertex2\n{colors}"
    );
    for bytes in on_square(&header, "3 0i 1i 2i 255 128 0;4 0i 1i 2i 3i 0 0 255;0i 3i 0 255 0") {
        let loaded = load("a.ply", bytes);
        assert_eq!([Vec4::new(1.0, HALF, 0.0, 1.0), BLUE].map(|color| loaded.area_in(color)), [1.0, 2.0]);
        assert_eq!(loaded.corners(Topology::Lines), [DVec3::ZERO, DVec3::Y]);
        assert_eq!(loaded.color(&loaded.model.parts[0], 0), Some(GREEN));
    }
}

#[test]
fn a_cloud_with_float_colours_and_unset_alpha_is_opaque() {
    let header =
        ["x", "y", "z", "red", "green", "blue", "alpha"].map(|name| format!("property float {name}\n")).concat();
    for encoding in ENCODINGS {
        let rows = "0. 0. 0. 1. 0. 0. 0.;1. 0. 0. 0. 0. 1. 0.";
        let loaded = load("a.ply", ply(encoding, &format!("element vertex 2\n{header}"), rows));
        assert_eq!(loaded.corners(Topology::Points), [DVec3::ZERO, DVec3::X]);
        assert_eq!([0, 1].map(|point| loaded.color(&loaded.model.parts[0], point)), [Some(RED), Some(BLUE)]);
    }
}

#[test]
fn splats_are_coloured_points_without_the_faint_ones() {
    let header =
        ["x", "y", "z", "f_dc_0", "f_dc_1", "f_dc_2", "opacity"].map(|name| format!("property float {name}\n"));
    let rows = "1. 2. 3. 1.78 0. -1.78 4.;0. 0. 0. 0. 0. 0. -9.";
    let loaded = load("a.ply", ply(ENCODINGS[1], &format!("element vertex 2\n{}", header.concat()), rows));
    assert_eq!(loaded.corners(Topology::Points), [DVec3::new(1.0, 2.0, 3.0)]);
    assert!(loaded.color(&loaded.model.parts[0], 0).unwrap().abs_diff_eq(Vec4::new(1.0, HALF, 0.0, 1.0), 1e-3));
}

#[test]
fn each_face_picks_its_texture_file() {
    let sandbox = Sandbox::new();
    sandbox.write("One.png", png([1; 4]));
    sandbox.write("a and two.png", png([2; 4]));
    let header = "comment TextureFile One.png\ncomment TextureFile <this> and two.png\nelement face 1\n\
                  property list uchar int vertex_indices\nproperty list uchar float texcoord\nproperty int texnumber\n";
    for bytes in on_square(header, "3 0i 1i 2i 6 0. 0. 1. 0. 1. 0.75 1i") {
        let model = load_path(&sandbox.write("a.ply", &bytes)).model;
        assert_eq!(*model.images[0].bytes, png([2; 4]));
        assert_eq!(model.parts[0].mesh.at(0.0).uvs, [[Vec2::Y, Vec2::ONE, Vec2::new(1.0, 0.25)]]);
        survive_damage("a.ply", &bytes, <[u8]>::to_vec);
    }
}

#[test]
fn bad_indices_and_counts_are_refused() {
    let faces = |count: u64| format!("element face {count}\nproperty list uchar int vertex_indices\n");
    for (count, rows, phrase) in [
        (2, "3 0i 1i 2i;3 0i 1i 4i", "index 4"),
        (2, "3 0i 1i 2i;3 0i -2i 1i", "index -2"),
        (2, "3 0i 1i 2i", "truncated"),
        (1, "200 0i 1i 2i", "truncated"),
        (1 << 40, "3 0i 1i 2i", "count of 1099511627776"),
    ] {
        on_square(&faces(count), rows).iter().for_each(|bytes| assert_refused("a.ply", bytes, &[phrase]));
    }
}
