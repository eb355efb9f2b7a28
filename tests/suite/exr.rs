//! OpenEXR's premultiplied alpha, in and out.

use image::{Rgba, Rgba32FImage, RgbaImage};

use crate::support::{Sandbox, assert_pixel};

/// sRGB's level 188 is half of white's light.
const HALF: u8 = 188;

fn write_exr(sandbox: &Sandbox, name: &str, pixel: [f32; 4]) {
    Rgba32FImage::from_pixel(16, 16, Rgba(pixel)).save(sandbox.path(name)).unwrap();
}

#[track_caller]
fn assert_stored(sandbox: &Sandbox, name: &str, expected: [f32; 4]) {
    let found = image::open(sandbox.path(name)).unwrap().into_rgba32f()[(2, 2)].0;
    assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 0.004), "{name} has {found:?}, not {expected:?}");
}

#[test]
fn renders_and_thumbnails_convert_both_ways() {
    let (sandbox, straight, stored) = (Sandbox::new(), [255, HALF, 0, 102], [0.4, 0.2, 0.0, 0.4]);
    RgbaImage::from_pixel(16, 16, Rgba(straight)).save(sandbox.path("a.png")).unwrap();
    write_exr(&sandbox, "b.exr", stored);
    for input in ["a.png", "b.exr"] {
        sandbox.run(&format!("{input} --out render.exr"));
        assert_stored(&sandbox, "render.exr", stored);
        assert_pixel(&sandbox.snapshot(&format!("{input} --size 8")), (2, 2), straight);
        sandbox.run(&format!("thumbs {input} --size 8 --format exr"));
        assert_stored(&sandbox, &format!("thumbs/{input}.exr"), stored);
        sandbox.run(&format!("thumbs {input} --size 8"));
        assert_pixel(&sandbox.picture(&format!("thumbs/{input}.png")), (2, 2), straight);
    }
    sandbox.run("compare a.png b.exr");
}

#[test]
fn light_under_zero_alpha_counts() {
    let sandbox = Sandbox::new();
    for alpha in [0.0, 1e-4] {
        write_exr(&sandbox, "glow.exr", [0.5, 0.0, 0.0, alpha]);
        write_exr(&sandbox, "dark.exr", [0.0, 0.0, 0.0, alpha]);
        sandbox.fail("compare glow.exr dark.exr", 1);
        sandbox.run("thumbs glow.exr --size 8 --background black");
        assert_pixel(&sandbox.picture("thumbs/glow.exr.png"), (2, 2), [HALF, 0, 0, 255]);
    }
}

#[test]
fn a_golden_is_premultiplied_and_one_with_straight_alpha_is_updated() {
    let sandbox = Sandbox::new();
    sandbox.write("a.glsl", "void mainImage(out vec4 color, vec2 at) { color = vec4(1, 0, 0, 0.3); }");
    write_exr(&sandbox, "gold.exr", [1.0, 0.0, 0.0, 0.3]);
    let check = "check a.glsl --keep-alpha --size 16 --golden gold.exr";
    sandbox.fail(check, 1);
    sandbox.run(&format!("{check} --update"));
    assert_stored(&sandbox, "gold.exr", [0.3, 0.0, 0.0, 0.3]);
    sandbox.run(&format!("{check} --exact"));
}
