//! What the formats look like, through the binary.

use image::RgbaImage;

use crate::common::awkward_models;
use crate::support::{Sandbox, assert_mentions, fixture, share_off};

/// The share of the covered pixels in which one channel is well above the others.
fn share_in(picture: &RgbaImage, channel: usize) -> f64 {
    let covered = || picture.pixels().filter(|pixel| pixel[3] == 255);
    let leads = |pixel: &&image::Rgba<u8>| (0..3).all(|other| other == channel || pixel[other] < pixel[channel] / 2);
    covered().filter(leads).count() as f64 / covered().count() as f64
}

#[test]
fn an_obj_texture_is_upright() {
    let sandbox = Sandbox::new();
    let stripes = RgbaImage::from_fn(8, 8, |_, row| if row < 4 { [255, 0, 0, 255] } else { [0, 0, 255, 255] }.into());
    stripes.save(sandbox.path("t.tga")).unwrap();
    sandbox.write("a.mtl", "newmtl a\nmap_Kd T.TGA\n");
    let square = "v -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\n";
    sandbox.write("a.obj", format!("mtllib a.mtl\n{square}usemtl a\nf 1/1 2/2 3/3 4/4\n"));
    let picture = sandbox.snapshot("a.obj --size 64 --eye 0,0,4 --target 0,0,0 --fov 20");
    let half = |top| image::imageops::crop_imm(&picture, 0, top, 64, 16).to_image();
    assert_eq!((share_in(&half(0), 0), share_in(&half(48), 2)), (1.0, 1.0));
}

#[test]
fn an_fbx_shows_its_colour_and_its_embedded_picture() {
    let picture = Sandbox::new().snapshot("@models/flag.fbx --size 64 --eye 0.5,-20,0.5 --target 0.5,0,0.5 --fov 10");
    assert!((share_in(&picture, 0) - 1.0 / 3.0).abs() < 0.06 && (share_in(&picture, 2) - 2.0 / 3.0).abs() < 0.06);
}

#[test]
fn every_awkward_file_gives_its_expected_result() {
    let (sandbox, mut pictures) = (Sandbox::new(), std::collections::HashMap::new());
    for (name, result) in awkward_models() {
        let path = fixture("models/awkward").join(&name);
        let line = format!("{} --size 96", shlex::try_quote(path.to_str().unwrap()).unwrap());
        if result == "error" {
            assert_mentions(&sandbox.fail(&format!("{line} --out never.png"), 2), &[&name]);
            assert!(!sandbox.path("never.png").exists());
            continue;
        }
        let picture = sandbox.snapshot(&line);
        assert!(picture.pixels().filter(|pixel| pixel[3] > 0).count() > 300, "{name} is blank");
        if let Some(clean) = result.strip_prefix("as ") {
            let share = share_off(&picture, &pictures[clean], 8);
            assert!(share < 0.005, "{share} of {name} differs from {clean}");
        }
        pictures.insert(name, picture);
    }
}
