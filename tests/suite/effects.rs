//! Motion blur, supersampling and depth of field, against their definitions.

use image::{Rgba, RgbaImage};

use crate::support::{Sandbox, assert_mentions, assert_pixel, share_off};

fn decode(level: u8) -> f64 {
    let value = f64::from(level) / 255.0;
    if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) }
}

fn encode(light: f64) -> u8 {
    let value = if light <= 0.003_130_8 { light * 12.92 } else { 1.055 * light.powf(1.0 / 2.4) - 0.055 };
    (value * 255.0).round() as u8
}

/// The mean of straight-alpha pixels, in premultiplied linear light.
fn mean(pixels: &[Rgba<u8>]) -> Rgba<u8> {
    let alpha: f64 = pixels.iter().map(|pixel| f64::from(pixel[3])).sum();
    let channel = |at| encode(pixels.iter().map(|pixel| decode(pixel[at]) * f64::from(pixel[3])).sum::<f64>() / alpha);
    Rgba([channel(0), channel(1), channel(2), (alpha / pixels.len() as f64).round() as u8])
}

#[test]
fn motion_blur_is_the_mean_of_its_instants() {
    let sandbox = Sandbox::new();
    for (common, depth) in [("--size 75x50", ""), ("--size 75x50 --background transparent", "--bit-depth 16")] {
        let blurred = sandbox.snapshot(&format!("{common} {depth} --start 1 --fps 1 --motion-blur 4 --shutter 270"));
        let instant = |k| sandbox.snapshot(&format!("{common} --time {}", 1.0 + (f64::from(k) + 0.5) / 4.0 * 0.75));
        let instants = [0, 1, 2, 3].map(instant);
        let expected = RgbaImage::from_fn(75, 50, |x, y| mean(&instants.each_ref().map(|one| *one.get_pixel(x, y))));
        assert_eq!(share_off(&blurred, &expected, 2), 0.0);
        assert!(share_off(&blurred, &instants[1], 8) > 0.05);
    }
}

#[test]
fn supersampling_averages_in_linear_light() {
    let sandbox = Sandbox::new();
    let veil = "{ mesh = 'disc', color = [0.9, 0.5, 0.1, 0.6], blend = 'alpha' }";
    let chip = "{ mesh = 'plane', color = '#25f', transform = [{ rotate_z = 20 }, { scale = [0.9, 0.3, 1] }] }";
    sandbox.write("s.toml", format!("passes = [{{ depth_test = false, draws = [{chip}, {veil}] }}]"));
    // Eight bits go through quicker curves than sixteen.
    for (input, n) in [("--time 1", 3), ("--time 1 --bit-depth 16", 2), ("s.toml", 2), ("s.toml --bit-depth 16", 3)] {
        let large = sandbox.snapshot(&format!("{input} --size {}x{}", 250 * n, 133 * n));
        let small = sandbox.snapshot(&format!("{input} --size 250x133 --supersample {n}"));
        let block = |x, y| (0..n * n).map(|at| *large.get_pixel(x * n + at % n, y * n + at / n)).collect::<Vec<_>>();
        assert_eq!(share_off(&small, &RgbaImage::from_fn(250, 133, |x, y| mean(&block(x, y))), 1), 0.0, "{input}");
    }
}

#[test]
fn tone_curves_give_their_published_values() {
    let sandbox = Sandbox::new();
    sandbox.write("s.toml", "size = 2\noutput.color = 'rgba32f'\npasses = [{ clear = [0.5, 0.5, 0.5] }]");
    // Neutral takes 0.04 from 0.5. The ACES fit of 0.5 / 0.6 is 0.5583.
    for (curve, light) in [("none", 0.5), ("neutral", 0.46), ("aces", 0.5583)] {
        let level = encode(light);
        assert_pixel(&sandbox.snapshot(&format!("s.toml --tonemap {curve}")), (0, 0), [level, level, level, 255]);
    }
}

const FOCUS: f64 = 6.0;

#[derive(Clone, Copy)]
struct Shot {
    side: u32,
    aperture: f64,
}

/// Its blurs are about 6 pixels, which are gathered at full size.
const SMALL: Shot = Shot { side: 96, aperture: 0.45 };

/// A square that faces the camera, which is at the origin and looks down −Z.
struct Card {
    center: [f64; 2],
    distance: f64,
    half: f64,
    light: [f64; 3],
}

fn through_our_lens(cards: &[Card], Shot { side, aperture }: Shot) -> RgbaImage {
    let draw = |Card { center: [x, y], distance, half, light }: &Card| {
        let transform = format!("[{{ translate = [{x}, {y}, -{distance}] }}, {{ scale = {half} }}]");
        format!("[[passes.draws]]\nmesh = 'plane'\ncolor = {light:?}\ntransform = {transform}\n")
    };
    let camera = "camera = { eye = [0, 0, 0], target = [0, 0, -1], fov = 30, near = 1, far = 60 }";
    let draws: String = cards.iter().map(draw).collect();
    let sandbox = Sandbox::new();
    sandbox.write("s.toml", format!("output.color = 'rgba32f'\n[[passes]]\nclear = [0, 0, 0]\n{camera}\n{draws}"));
    sandbox.snapshot(&format!("s.toml --size {side} --focus {FOCUS} --aperture {aperture}"))
}

/// Rays from all over a round lens that meet at the focus distance. `cards` go from near to far.
fn through_a_real_lens(cards: &[Card], Shot { side, aperture }: Shot) -> RgbaImage {
    const RAYS: u32 = 400;
    RgbaImage::from_fn(side, side, |x, y| {
        let slope = |at: u32| ((f64::from(at) + 0.5) / f64::from(side) * 2.0 - 1.0) * 15_f64.to_radians().tan();
        let mut sum = [0.0; 3];
        for ray in (0..RAYS).map(f64::from) {
            let (radius, turn) = (aperture / 2.0 * ((ray + 0.5) / f64::from(RAYS)).sqrt(), ray * 2.399_963);
            let axes = [(radius * turn.cos(), slope(x)), (radius * turn.sin(), -slope(y))];
            let is_hit = |card: &&Card| {
                let at = |(lens, slope): (f64, f64)| lens + (slope - lens / FOCUS) * card.distance;
                axes.into_iter().zip(card.center).all(|(axis, center)| (at(axis) - center).abs() < card.half)
            };
            let light = cards.iter().find(is_hit).map_or([0.0; 3], |card| card.light);
            sum = [0, 1, 2].map(|at| sum[at] + light[at] / f64::from(RAYS));
        }
        Rgba([encode(sum[0]), encode(sum[1]), encode(sum[2]), 255])
    })
}

const CARDS: [Card; 4] = [
    Card { center: [-0.35, -0.3], distance: 3.0, half: 0.25, light: [0.9, 0.1, 0.1] },
    Card { center: [0.0, 0.0], distance: FOCUS, half: 0.6, light: [0.1, 0.8, 0.1] },
    Card { center: [2.2, 2.0], distance: 20.0, half: 1.8, light: [0.9, 0.9, 0.2] },
    Card { center: [0.0, 0.0], distance: 30.0, half: 30.0, light: [0.05, 0.1, 0.5] },
];

/// Our picture of the cards and a real lens's, which must be close.
#[track_caller]
fn compared_with_a_real_lens(shot: Shot) -> (RgbaImage, RgbaImage) {
    let (ours, real) = (through_our_lens(&CARDS, shot), through_a_real_lens(&CARDS, shot));
    let error = ours.iter().zip(real.iter()).map(|(a, b)| f64::from(a.abs_diff(*b))).sum::<f64>() / ours.len() as f64;
    assert!(error < 1.0 && share_off(&ours, &real, 24) < 0.01, "{error} {}", share_off(&ours, &real, 24));
    (ours, real)
}

#[test]
fn depth_of_field_matches_an_average_over_the_lens() {
    let (ours, real) = compared_with_a_real_lens(SMALL);
    // The sharp card's right edge is at x = 65.9: no halo on either side of it.
    assert_pixel(&ours, (65, 62), real.get_pixel(65, 62).0);
    assert_pixel(&ours, (66, 62), real.get_pixel(66, 62).0);
    // The near card ends at x = 42, and spreads over the sharp one beyond that.
    assert!(ours.get_pixel(45, 60)[0] > 120, "{:?}", ours.get_pixel(45, 60));
}

#[test]
fn a_distant_point_of_light_opens_into_a_round_disc() {
    let picture = through_our_lens(&[Card { center: [0.0, 0.0], distance: 50.0, half: 0.28, light: [10.0; 3] }], SMALL);
    // The blur's radius is 0.225 × (1/6 − 1/50) × 48 / tan 15° = 5.9 pixels, and the light is 2×2.
    for (x, y, pixel) in picture.enumerate_pixels() {
        let distance = (f64::from(x) - 47.5).hypot(f64::from(y) - 47.5);
        let flat = encode(40.0 / (std::f64::consts::PI * 5.9 * 5.9));
        assert!(distance > 4.5 || pixel[0].abs_diff(flat) < 22, "({x}, {y}) is {pixel:?}, not {flat}");
        assert!(distance < 7.8 || pixel[0] == 0, "({x}, {y}) is {pixel:?}");
    }
}

#[test]
fn blurs_that_are_gathered_at_a_reduced_size_match_the_lens_too() {
    let (ours, real) = compared_with_a_real_lens(Shot { side: 384, ..SMALL });
    // The sharp card's right edge is at x = 263.7.
    assert_pixel(&ours, (263, 248), real.get_pixel(263, 248).0);
    assert_pixel(&ours, (264, 248), real.get_pixel(264, 248).0);
}

#[test]
fn wide_discs_are_round_and_keep_their_light() {
    let side = 1000;
    let focal_length = 500.0 / 15_f64.to_radians().tan();
    for (distance, radius) in [(50.0, 10.0), (3.0, 30.0), (50.0, 70.0), (50.0, 140.0)] {
        let aperture = 2.0 * radius / focal_length / (1.0 / FOCUS - 1.0 / distance).abs();
        // Four pixels, whose light is a tenth once it is spread.
        let light = [0.1 * std::f64::consts::PI * radius * radius / 4.0; 3];
        let card = Card { center: [0.0, 0.0], distance, half: distance / focal_length, light };
        for (x, y, pixel) in through_our_lens(&[card], Shot { side, aperture }).enumerate_pixels() {
            let out = (f64::from(x) - 499.5).hypot(f64::from(y) - 499.5) / radius;
            assert!(out > 0.65 || pixel[0].abs_diff(encode(0.1)) < 8, "{radius}: ({x}, {y}) is {pixel:?}");
            assert!(out < 1.3 || pixel[0] < 24, "{radius}: ({x}, {y}) is {pixel:?}");
        }
    }
}

#[test]
fn a_surface_that_runs_through_the_focus_shows_no_seams() {
    let sandbox = Sandbox::new();
    let wall = "{ mesh = 'plane', color = '#c08040', transform = [{ rotate_y = 70 }, { scale = 40 }] }";
    sandbox.write("s.toml", format!("[[passes]]\ncamera = {{ eye = [0, 0, 6] }}\ndraws = [{wall}]"));
    let picture = sandbox.snapshot("s.toml --size 500 --aperture 1.2");
    assert_eq!(share_off(&picture, &RgbaImage::from_pixel(500, 500, Rgba([192, 128, 64, 255])), 1), 0.0);
}

#[test]
fn depth_of_field_says_what_it_lacks() {
    let sandbox = Sandbox::new();
    sandbox.write("flat.toml", "passes = [{ color = [1, 0, 0] }]");
    assert_mentions(&sandbox.fail("flat.toml --focus 3", 2), &["depth of field", "camera"]);
    sandbox.write("ortho.toml", "passes = [{ camera = { eye = [0, 0, 1], orthographic = 2 } }]");
    assert_mentions(&sandbox.fail("ortho.toml --focus 3", 2), &["orthographic"]);
}
