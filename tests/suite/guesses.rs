//! Each guess about a model: when it is made, how it is reported, and how it is turned off.

use std::fmt::Write;

use clap::ValueEnum;
use image::RgbaImage;
use rtt_render::Guess;
use serde_json::json;

use crate::shading_models::{Gltf, unlit};
use crate::shapes::Shape;
use crate::support::{Sandbox, assert_mentions, fixture};

/// Two squares side by side, which face +Z. Each spans the whole of a texture.
const SQUARES: &str = "vt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\n";
const LEFT: &str = "f 1/1 2/2 5/3 4/4\n";
const RIGHT: &str = "f 2/1 3/2 6/3 5/4\n";

/// A picture, and what was said while drawing it.
struct Drawn {
    picture: RgbaImage,
    said: String,
}

impl Drawn {
    /// The middles of the two squares, in sRGB.
    fn halves(&self) -> [[u8; 4]; 2] {
        [12, 28].map(|x| self.picture.get_pixel(x, 20).0)
    }

    /// Requires these colours, to within what the surface's own gloss adds.
    #[track_caller]
    fn shows(&self, expected: [[u8; 4]; 2]) -> &Self {
        let light = |level: u8| (f32::from(level) / 255.0).powf(2.2);
        let is_near = |(&found, &wanted): (&u8, &u8)| (light(found) - light(wanted)).abs() < 0.06;
        let found = self.halves();
        assert!(found.as_flattened().iter().zip(expected.as_flattened()).all(is_near), "{found:?}, not {expected:?}");
        self
    }

    #[track_caller]
    fn reports(&self, guess: &str) {
        assert_mentions(&self.said, &["warning", &format!("--no-guess {guess} ")]);
    }

    #[track_caller]
    fn is_silent(&self) {
        assert_eq!(self.said, "");
    }
}

const fn grey(level: u8) -> [u8; 4] {
    [level, level, level, 255]
}

const RED: [u8; 4] = [255, 0, 0, 255];
const GREEN: [u8; 4] = [0, 255, 0, 255];
const CLEAR: [u8; 4] = [0; 4];
/// What `--color` gives to parts that have none, so that they can be told apart.
const BARE: [u8; 4] = [255, 0, 255, 255];

/// Under even white light and no tone curve, a matt surface shows its own colour.
fn draw(sandbox: &Sandbox, line: &str) -> Drawn {
    RgbaImage::from_pixel(8, 4, grey(255).into()).save(sandbox.path("white.png")).unwrap();
    let options = "--size 40 --view front --orthographic --env white.png --tonemap none --quiet --out out.png";
    let said = sandbox.run(&format!("{line} {options}")).stderr;
    Drawn { said, picture: sandbox.picture("out.png") }
}

/// Writes `a.obj`, whose vertices have this colour after them, and its library.
fn squares(sandbox: &Sandbox, library: &str, color: &str, faces: &str) {
    let vertices: String = (0..6).map(|at| format!("v {} {} 0 {color}\n", at % 3, at / 3)).collect();
    sandbox.write("a.mtl", format!("# a library\n{library}"));
    sandbox.write("a.obj", format!("mtllib a.mtl\n{vertices}{SQUARES}{faces}"));
}

fn both(sandbox: &Sandbox, name: &str, statements: &str, color: &str) {
    squares(sandbox, &format!("newmtl {name}\n{statements}"), color, &format!("usemtl {name}\n{LEFT}{RIGHT}"));
}

fn texture(sandbox: &Sandbox, texel: impl Fn(u32) -> [u8; 4]) {
    RgbaImage::from_fn(64, 64, |x, _| texel(x).into()).save(sandbox.path("map.png")).unwrap();
}

#[test]
fn only_an_exporters_exact_filler_counts_as_no_material() {
    let sandbox = Sandbox::new();
    for (name, level, expected) in
        [("Material.001", 0.0, 0), ("None", 0.4, 102), ("Stone", 0.8, 204), ("lambert1", 1.0, 255)]
    {
        both(&sandbox, name, &format!("Kd {level} {level} {level}"), "");
        draw(&sandbox, "a.obj").shows([grey(expected); 2]).is_silent();
    }
    both(&sandbox, "None", "Kd 0.8 0.8 0.8", "");
    draw(&sandbox, "a.obj --color magenta").shows([BARE; 2]).reports("filler");
    draw(&sandbox, "a.obj --no-guess filler").shows([grey(204); 2]).is_silent();
}

#[test]
fn an_uncoloured_part_of_a_coloured_model_is_grey_and_a_colourless_model_is_blue() {
    let sandbox = Sandbox::new();
    squares(&sandbox, "newmtl red\nKd 1 0 0", "", &format!("{LEFT}usemtl red\n{RIGHT}"));
    // A half of linear light.
    draw(&sandbox, "a.obj").shows([grey(188), RED]).is_silent();
    let [red, green, blue, _] = sandbox.snapshot("a.obj --size 40 --view front").get_pixel(12, 20).0;
    assert!(red.abs_diff(green).max(red.abs_diff(blue)) < 12, "{red} {green} {blue}");

    let clean = sandbox.snapshot("@models/awkward/clean.obj --size 40");
    let text = std::fs::read_to_string(fixture("models/awkward/clean.obj")).unwrap();
    sandbox.write("b.mtl", "# Blender MTL File\nnewmtl None\nNs 500\nKd 0.8 0.8 0.8\n");
    sandbox.write("b.obj", format!("mtllib b.mtl\nusemtl None\n{text}"));
    assert!(sandbox.snapshot("b.obj --size 40") == clean);
    assert!(clean.pixels().filter(|pixel| pixel[3] == 255).all(|pixel| pixel[2] > pixel[0]));
}

#[test]
fn vertex_colours_are_believed_unless_all_are_white() {
    let (sandbox, faces) = (Sandbox::new(), format!("{LEFT}{RIGHT}"));
    for (color, expected) in [("0 0 0", grey(0)), ("0.4 0.4 0.4", grey(102)), ("255 128 0", [255, 128, 0, 255])] {
        squares(&sandbox, "", color, &faces);
        draw(&sandbox, "a.obj").shows([expected; 2]).is_silent();
    }
    squares(&sandbox, "", "1 1 1", &faces);
    draw(&sandbox, "a.obj --color magenta").shows([BARE; 2]).reports("filler");
    draw(&sandbox, "a.obj --no-guess all").shows([grey(255); 2]).is_silent();

    squares(&sandbox, "", "1 0.5 0", &format!("v 0 0 0 7 0.5 0\n{faces}"));
    draw(&sandbox, "a.obj").shows([[255, 128, 0, 255]; 2]).is_silent();
}

#[test]
fn vertex_colours_replace_only_a_default_grey() {
    let sandbox = Sandbox::new();
    both(&sandbox, "paint", "Kd 1 0 0", "0 1 0");
    draw(&sandbox, "a.obj").shows([RED; 2]).reports("vertex-colors");
    draw(&sandbox, "a.obj --no-guess vertex-colors").shows([grey(0); 2]).is_silent();
    both(&sandbox, "paint", "Kd 0.3 0.3 0.3", "0 1 0");
    draw(&sandbox, "a.obj").shows([grey(77); 2]).reports("vertex-colors");
    both(&sandbox, "paint", "Kd 0.8 0.8 0.8", "0 1 0");
    draw(&sandbox, "a.obj").shows([GREEN; 2]).reports("vertex-colors");
    both(&sandbox, "paint", "Kd 1 1 1", "0 1 0");
    draw(&sandbox, "a.obj").shows([GREEN; 2]).is_silent();
    // A scan whose texture is lost still has its colours.
    both(&sandbox, "paint", "Kd 0.8 0.8 0.8\nmap_Kd lost.png", "0 1 0");
    draw(&sandbox, "a.obj").shows([GREEN; 2]);
}

#[test]
fn vertex_colours_dye_a_grey_texture_unless_they_are_a_mask() {
    let sandbox = Sandbox::new();
    texture(&sandbox, |_| grey(255));
    both(&sandbox, "paint", "Kd 1 1 1\nmap_Kd map.png", "1 0.6 0.4");
    draw(&sandbox, "a.obj").shows([[255, 153, 102, 255]; 2]).is_silent();
    texture(&sandbox, |_| GREEN);
    draw(&sandbox, "a.obj").shows([GREEN; 2]).reports("vertex-colors");
    texture(&sandbox, |_| grey(255));
    both(&sandbox, "paint", "Kd 1 1 1\nmap_Kd map.png", "1 0 0");
    draw(&sandbox, "a.obj").shows([grey(255); 2]).reports("vertex-colors");
}

#[test]
fn a_soft_cutout_is_blended() {
    let sandbox = Sandbox::new();
    both(&sandbox, "net", "map_Kd map.png", "");
    texture(&sandbox, |x| {
        [
            0,
            255,
            0,
            if x < 8 {
                0
            } else if x < 56 {
                64
            } else {
                255
            },
        ]
    });
    assert!(draw(&sandbox, "a.obj").picture.get_pixel(11, 20)[3].abs_diff(64) <= 1);
}

#[test]
fn a_colour_tints_its_map_unless_it_is_a_default() {
    let sandbox = Sandbox::new();
    texture(&sandbox, |_| grey(255));
    both(&sandbox, "paint", "Kd 0.4 0.4 0.4\nmap_Kd map.png", "");
    draw(&sandbox, "a.obj").shows([grey(102); 2]).is_silent();
    for (level, unguessed) in [(0.0, 0), (0.8, 204)] {
        both(&sandbox, "paint", &format!("Kd {level} {level} {level}\nmap_Kd map.png"), "");
        draw(&sandbox, "a.obj").shows([grey(255); 2]).reports("filler");
        draw(&sandbox, "a.obj --no-guess filler").shows([grey(unguessed); 2]).is_silent();
    }
}

#[test]
fn no_opacity_is_invisible_unless_nothing_is_opaque() {
    let (sandbox, faces) = (Sandbox::new(), format!("usemtl a\n{LEFT}usemtl b\n{RIGHT}"));
    squares(&sandbox, "newmtl a\nKd 1 0 0\nd 1\nnewmtl b\nKd 0 1 0\nd 0", "", &faces);
    draw(&sandbox, "a.obj --fit all").shows([RED, CLEAR]).is_silent();
    squares(&sandbox, "newmtl a\nKd 1 0 0\nTr 1\nnewmtl b\nKd 0 1 0\nd 0", "", &faces);
    draw(&sandbox, "a.obj").shows([RED, GREEN]).reports("opacity");
    assert_mentions(&sandbox.fail("a.obj --size 40 --no-guess opacity", 2), &["nothing of"]);

    let header = "ply\nformat ascii 1.0\nelement vertex 4\nproperty float x\nproperty float y\nproperty uchar red\n\
        property uchar green\nproperty uchar blue\nproperty uchar alpha\nelement face 1\n\
        property list uchar int vertex_indices\nend_header\n";
    let vertices: String = ["0 0", "2 0", "2 1", "0 1"].map(|place| format!("{place} 255 0 0 0\n")).concat();
    sandbox.write("a.ply", format!("{header}{vertices}4 0 1 2 3\n"));
    draw(&sandbox, "a.ply").shows([RED; 2]).reports("opacity");
}

#[test]
fn a_colour_maps_alpha_cuts_holes_unless_it_is_uniform_or_never_clear() {
    let sandbox = Sandbox::new();
    both(&sandbox, "leaf", "map_Kd map.png", "");
    let whole = |options: &str| draw(&sandbox, &format!("a.obj {options}"));
    let alphas = |drawn: &Drawn| [6, 16].map(|x| drawn.picture.get_pixel(x, 20)[3]);
    texture(&sandbox, |x| [0, 255, 0, if x < 32 { 0 } else { 255 }]);
    assert_eq!([alphas(&whole("")), alphas(&whole("--no-guess cutout"))], [[0, 255], [255, 255]]);
    whole("").reports("cutout");
    sandbox.run("thumbs a.obj --size 40 --view front --orthographic --layers mask --out set");
    assert_eq!([6, 16].map(|x| sandbox.picture("set/a.obj.mask.png").get_pixel(x, 20)[0]), [0, 255]);
    for alphas in [[0, 0], [60, 200]] {
        texture(&sandbox, |x| [0, 255, 0, alphas[x as usize / 32]]);
        whole("").shows([GREEN; 2]).is_silent();
    }
}

#[test]
fn an_alpha_that_would_hide_whole_painted_faces_cuts_nothing() {
    let sandbox = Sandbox::new();
    // Each square has its own half of the map.
    let faces = "vt 0.45 0\nvt 0.45 1\nvt 0.55 0\nvt 0.55 1\nusemtl car\nf 1/1 2/5 5/6 4/4\nf 2/7 3/2 6/3 5/8\n";
    squares(&sandbox, "newmtl car\nmap_Kd map.png", "", faces);
    let alphas = || draw(&sandbox, "a.obj").halves().map(|pixel| pixel[3]);
    texture(&sandbox, |x| if x < 32 { [8 * x as u8, 0, 0, 0] } else { GREEN });
    assert_eq!(alphas(), [255, 255]);
    texture(&sandbox, |x| if x < 32 { CLEAR } else { GREEN });
    assert_eq!(alphas(), [0, 255]);
}

#[test]
fn a_bump_map_is_judged_by_its_texels() {
    let sandbox = Sandbox::new();
    let shaded = |statement: &str, options: &str| {
        both(&sandbox, "wall", &format!("Kd 1 0.5 0\n{statement}"), "");
        let said = sandbox.run(&format!("a.obj --size 40 --view front --quiet --out out.png {options}")).stderr;
        Drawn { said, picture: sandbox.picture("out.png") }
    };
    texture(&sandbox, |x| [if x < 32 { 40 } else { 215 }, 128, 220, 255]);
    let (flat, stated, guessed) = (shaded("", ""), shaded("norm map.png", ""), shaded("bump map.png", ""));
    assert!(guessed.picture == stated.picture && stated.picture != flat.picture);
    guessed.reports("bump");
    assert!(shaded("bump map.png", "--no-guess bump").picture == flat.picture);
    texture(&sandbox, |x| grey(if x < 32 { 40 } else { 250 }));
    std::fs::rename(sandbox.path("map.png"), sandbox.path("normal.png")).unwrap();
    assert!(shaded("bump normal.png", "").picture == flat.picture);
}

#[test]
fn collision_hulls_and_coarser_levels_are_left_out() {
    let sandbox = Sandbox::new();
    let library = "newmtl a\nKd 1 0 0\nnewmtl b\nKd 0 1 0";
    // The second object is just in front of the first.
    let front = "v 0 0 .1\nv 2 0 .1\nv 2 1 .1\nv 0 1 .1\nusemtl b\nf -4 -3 -2 -1";
    let write = |first: &str, second: &str| {
        squares(&sandbox, library, "", &format!("o {first}\nusemtl a\n{LEFT}{RIGHT}o {second}\n{front}"));
    };
    for (first, second, guess) in [
        ("Crate", "UCX_Crate_01", "collision"),
        ("Wall", "Wall-convcolonly.001", "collision"),
        ("Tree_LOD0", "Tree_LOD1", "lod"),
        ("Tree", "Tree_lod2", "lod"),
    ] {
        write(first, second);
        draw(&sandbox, "a.obj").shows([RED; 2]).reports(guess);
        draw(&sandbox, &format!("a.obj --no-guess {guess}")).shows([GREEN; 2]).is_silent();
    }
    for (first, second) in [("Tree_LOD0", "Rock_LOD1"), ("UCX_A", "UCX_B"), ("Melod", "Melod1"), ("Wall", "Wall-col")] {
        write(first, second);
        draw(&sandbox, "a.obj").shows([GREEN; 2]).is_silent();
    }

    let mut file =
        Gltf::of(Shape::Plane, unlit([1.0, 0.0, 0.0, 1.0])).with(&Shape::Cube.mesh(), unlit([1.0; 4]), json!({}));
    file.node(json!({"name": "UBX_Sign", "children": [1]}));
    file.save(&sandbox);
    draw(&sandbox, "model.gltf").shows([RED; 2]).reports("collision");
}

#[test]
fn a_renamed_or_unselected_library_is_used_and_named() {
    let sandbox = Sandbox::new();
    both(&sandbox, "paint", "Kd 1 0 0", "");
    sandbox.write("a.obj", String::from_utf8(sandbox.read("a.obj")).unwrap().replace("a.mtl", "old.mtl"));
    let drawn = draw(&sandbox, "a.obj");
    drawn.shows([RED; 2]).reports("library");
    assert!(drawn.said.contains("old.mtl is missing, so a.mtl is used") && drawn.said.lines().count() == 1);
    assert_mentions(&draw(&sandbox, "a.obj --no-guess library --color magenta").shows([BARE; 2]).said, &["not used"]);

    texture(&sandbox, |_| GREEN);
    squares(&sandbox, "newmtl scan\nmap_Kd map.png", "", &format!("{LEFT}{RIGHT}"));
    draw(&sandbox, "a.obj").shows([GREEN; 2]).reports("library");
}

#[test]
fn a_scan_is_smoothed_unless_its_file_says_that_it_is_flat() {
    let (sandbox, mesh) = (Sandbox::new(), Shape::Torus.mesh());
    let mut text = String::new();
    mesh.positions.iter().for_each(|point| writeln!(text, "v {} {} {}", point.x, point.y, point.z).unwrap());
    mesh.indices
        .chunks(3)
        .for_each(|face| writeln!(text, "f {} {} {}", face[0] + 1, face[1] + 1, face[2] + 1).unwrap());
    sandbox.write("open.obj", &text);
    sandbox.write("flat.obj", format!("s off\n{text}"));
    assert_mentions(&sandbox.run("open.obj --size 100 --out smooth.png").stderr, &["--no-guess smooth"]);
    let flat = sandbox.snapshot("flat.obj --size 100");
    assert!(flat == sandbox.snapshot("open.obj --size 100 --no-guess smooth") && flat != sandbox.picture("smooth.png"));
}

#[test]
fn an_stls_attribute_words_are_colours_as_its_header_says() {
    let sandbox = Sandbox::new();
    let write = |header: &[u8], words: [u16; 2]| {
        let mut file = header.to_vec();
        file.resize(80, b' ');
        file.extend(2_u32.to_le_bytes());
        for (word, side) in words.into_iter().zip([-1.0, 1.0]) {
            let numbers: [f32; 12] = [0., 0., 0., 0., 0., -0.5, side, 0., 0., 0., 0., 0.5];
            file.extend(numbers.map(f32::to_le_bytes).as_flattened().iter().chain(&word.to_le_bytes()));
        }
        sandbox.write("a.stl", file);
    };
    write(b"COLOR=\x7f\x7f\x7f MATERIAL=\x7f\x7f\x7f \x7f\x7f\x7f \x7f\x7f\x7f", [0x801f, 0x83e0]);
    draw(&sandbox, "a.stl").shows([RED, GREEN]).is_silent();
    write(b"VisCAM", [0xfc00; 2]);
    draw(&sandbox, "a.stl").shows([RED; 2]).is_silent();
    write(b"", [0xfc00, 0x83e0]);
    draw(&sandbox, "a.stl").shows([RED, GREEN]).is_silent();
    write(b"STLB ATF 7.0", [0x8000; 2]);
    draw(&sandbox, "a.stl --color magenta").shows([BARE; 2]).is_silent();
    write(b"STLB ATF 7.6 COLOR=\xa0\xa0\xa0\xff", [0x4e73; 2]);
    draw(&sandbox, "a.stl --color magenta").shows([BARE; 2]).reports("filler");
    write(b"", [0xfc00; 2]);
    draw(&sandbox, "a.stl --color magenta").shows([BARE; 2]).reports("filler");
    draw(&sandbox, "a.stl --no-guess filler").shows([RED; 2]).is_silent();
}

#[test]
fn windows_spellings_of_nan_are_numbers() {
    let sandbox = Sandbox::new();
    both(&sandbox, "paint", "Kd 1 0 0", "");
    sandbox.write("a.obj", [sandbox.read("a.obj"), b"vn -nan(ind) nan(snan) -1.#IND00\n".into()].concat());
    draw(&sandbox, "a.obj").shows([RED; 2]).is_silent();
}

#[test]
fn texture_supplies_only_what_is_missing() {
    let (sandbox, faces) = (Sandbox::new(), format!("usemtl a\n{LEFT}usemtl b\n{RIGHT}"));
    texture(&sandbox, |_| GREEN);
    squares(&sandbox, "newmtl a\nKd 1 0 0\nnewmtl b\nmap_Kd lost.psd", "", &faces);
    draw(&sandbox, "a.obj --texture map.png").shows([RED, GREEN]).is_silent();
    squares(&sandbox, "", "", &format!("{LEFT}{RIGHT}"));
    draw(&sandbox, "a.obj --texture map.png").shows([GREEN; 2]).is_silent();
    both(&sandbox, "paint", "map_Kd white.png", "");
    assert_mentions(
        &draw(&sandbox, "a.obj --texture map.png").shows([grey(255); 2]).said,
        &["--texture has no effect"],
    );
    assert_mentions(&sandbox.fail("a.obj --texture a.mtl", 2), &["a.mtl"]);
}

#[test]
fn the_manual_has_a_row_for_each_guess() {
    let page = std::fs::read_to_string(fixture("../docs/guesses.md")).unwrap();
    for guess in Guess::value_variants().iter().filter(|guess| **guess != Guess::All) {
        assert_mentions(&page, &[&format!("\n| `{}` |", guess.to_possible_value().unwrap().get_name())]);
    }
    assert_mentions(&Sandbox::new().fail("--no-guess colour", 2), &["filler", "all"]);
}
