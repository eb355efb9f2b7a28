//! Outputs that are drawn in tiles.

use crate::support::{Sandbox, assert_mentions, share_off};

#[test]
fn tiles_join_without_seams() {
    let sandbox = Sandbox::new();
    let mut random = fastrand::Rng::with_seed(11);
    for input in [
        "--time 1",
        "--time 1 --fps 2 --motion-blur 3 --supersample 2 --background transparent",
        "@examples/shadow_map.toml",
        "@examples/mirror.toml --bit-depth 16",
        "@examples/depth_of_field.toml",
    ] {
        let line = format!("{input} --size {}x{}", random.u32(150..200), random.u32(90..130));
        let tiled = sandbox.snapshot(&format!("{line} --tile-size {}", random.u32(30..60)));
        // Clipping at a tile's edge moves vertices by a fraction of a subpixel, which flips a few edge pixels.
        let share = share_off(&sandbox.snapshot(&line), &tiled, 8);
        assert!(share < 0.003, "{line}: {share}");
    }
}

#[test]
fn wide_blurs_join_without_seams() {
    let (sandbox, line) = (Sandbox::new(), "@examples/depth_of_field.toml --size 701x403 --aperture 0.7");
    let share = share_off(&sandbox.snapshot(line), &sandbox.snapshot(&format!("{line} --tile-size 211")), 2);
    assert!(share < 0.0005, "{share}");
}

#[test]
fn a_shader_sees_whole_picture_coordinates_past_the_drivers_limit() {
    let sandbox = Sandbox::new();
    let colour = "vec4(mod(floor(gl_FragCoord.x), 251.0), floor(gl_FragCoord.y), v_uv.x * 255.0, 255.0) / 255.0";
    sandbox.write("a.frag", format!("varying vec2 v_uv; void main() {{ gl_FragColor = {colour}; }}"));
    sandbox.write("s.toml", "passes = [{ shader = 'a.frag' }]");
    let picture = sandbox.snapshot("s.toml --size 40000x20");
    assert_eq!(picture.dimensions(), (40_000, 20));
    for (x, y, pixel) in picture.enumerate_pixels() {
        assert_eq!([pixel[0], pixel[1]], [(x % 251) as u8, (19 - y) as u8]);
        assert!((f64::from(pixel[2]) - f64::from(x) / 40_000.0 * 255.0).abs() < 0.6);
    }
}

#[test]
fn a_pipeline_that_cannot_be_tiled_says_why() {
    let sandbox = Sandbox::new();
    assert_mentions(&sandbox.fail("@examples/bloom.toml --size 40000x20", 2), &["tiles", "pass 2", "`light`"]);
    assert_mentions(&sandbox.fail("@examples/trails.toml --size 40000x20", 2), &["tiles", "frame before"]);
    assert_eq!(sandbox.list("."), [""; 0]);
}
