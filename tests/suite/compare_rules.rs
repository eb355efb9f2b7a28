//! The metric: real drivers' pictures, and drawn ones whose right verdict is known.

use fastrand::Rng;
use image::imageops::FilterType::{Nearest, Triangle};
use image::imageops::{crop_imm, resize};
use image::{DynamicImage, GenericImageView, Rgb, Rgb32FImage, RgbImage, Rgba, RgbaImage};
use rtt_render::golden::{Budget, Comparison, Method, Region, Rule, Tolerance, compare};

use crate::support::fixture;

fn with(expected: impl Into<DynamicImage>, actual: impl Into<DynamicImage>, method: Method) -> Comparison {
    compare(&expected.into(), &actual.into(), &Tolerance { method, ignored: Vec::new() }).unwrap()
}

fn failed(expected: impl Into<DynamicImage>, actual: impl Into<DynamicImage>) -> Vec<Rule> {
    with(expected, actual, Method::default()).failures().map(|measure| measure.rule).collect()
}

fn grey(width: u32, height: u32, level: impl Fn(u32, u32) -> u8) -> RgbImage {
    RgbImage::from_fn(width, height, |x, y| Rgb([level(x, y); 3]))
}

fn holds(region: Region, x: u32, y: u32) -> bool {
    x.wrapping_sub(region.x) < region.width && y.wrapping_sub(region.y) < region.height
}

/// A disc of radius 40 around `(centre, 60)`, with `samples`² samples in each pixel.
fn disc(centre: f32, samples: u32) -> RgbImage {
    grey(150, 120, |x, y| {
        let at = |pixel: u32, sample: u32| pixel as f32 + (sample as f32 + 0.5) / samples as f32;
        let inside = |n: &u32| (at(x, n % samples) - centre).hypot(at(y, n / samples) - 60.0) < 40.0;
        (40 + 160 * (0..samples * samples).filter(inside).count() as u32 / (samples * samples)) as u8
    })
}

#[test]
fn real_drivers_pass_and_seeded_faults_fail_by_the_right_rule_either_way_round() {
    let cases = [
        ("wire", "softpipe", None),
        ("wire", "nvidia", None),
        ("dark", "nvidia", None),
        ("alpha", "nvidia", None),
        ("floor", "softpipe", None),
        ("wire", "nvidia.turned", Some(Rule::Structure)),
        ("wire", "nvidia.line-missing", Some(Rule::Structure)),
        ("wire", "llvmpipe.culled", Some(Rule::Structure)),
        ("dark", "nvidia.turned", Some(Rule::Tone)),
        ("dark", "llvmpipe.small-object", Some(Rule::Structure)),
        ("alpha", "nvidia.brighter", Some(Rule::Tone)),
        ("floor", "llvmpipe.no-mipmaps", Some(Rule::Structure)),
    ];
    for (scene, other, rule) in cases {
        let [golden, other_picture] =
            ["llvmpipe", other].map(|name| image::open(fixture(&format!("compare/{scene}/{name}.png"))).unwrap());
        let rules = failed(golden.clone(), other_picture.clone());
        assert!(rule.map_or(rules.is_empty(), |rule| rules.contains(&rule)), "{scene}/{other}: {rules:?}");
        assert_eq!(failed(other_picture, golden), rules, "{scene}/{other}");
    }
}

#[test]
fn a_patch_is_found_whole_wherever_it_lies() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..200 {
        let (width, height) = (rng.u32(50..200), rng.u32(50..200));
        let (across, down) = (rng.u32(3..40), rng.u32(3..40));
        let place = |rng: &mut Rng, room: u32| [0, room, rng.u32(..=room), rng.u32(..=room)][rng.usize(..4)];
        let (x, y) = (place(&mut rng, width - across), place(&mut rng, height - down));
        let patch = Region { x, y, width: across, height: down };
        let actual = grey(width, height, |x, y| if holds(patch, x, y) { 106 } else { 100 });
        let comparison = with(grey(width, height, |_, _| 100), actual, Method::default());
        let found = comparison.failures().next().unwrap();
        assert_eq!((found.rule, found.value, found.region), (Rule::Structure, f64::from(across * down), Some(patch)));
        assert_eq!((comparison.differing_pixels, comparison.largest_difference), (u64::from(across * down), 6.0));
    }
}

#[test]
fn the_patches_agree_with_a_flood_fill() {
    let mut rng = Rng::with_seed(2);
    for _ in 0..40 {
        let (width, height, density) = (rng.i32(1..150), rng.i32(1..150), rng.u8(10..130));
        let mut lit: Vec<_> = (0..width * height).map(|_| rng.u8(..) < density).collect();
        let actual = grey(width as u32, height as u32, |x, y| u8::from(lit[(y * width as u32 + x) as usize]) * 200);
        let mut fill = |start: i32| {
            let (mut open, mut count) = (vec![(start % width, start / width)], 0);
            while let Some((x, y)) = open.pop() {
                if (0..width).contains(&x)
                    && (0..height).contains(&y)
                    && std::mem::take(&mut lit[(y * width + x) as usize])
                {
                    count += 1;
                    open.extend((0..9).map(|near| (x + near % 3 - 1, y + near / 3 - 1)));
                }
            }
            count
        };
        let sizes: Vec<_> = (0..width * height).map(&mut fill).filter(|size| *size > 0).collect();
        let comparison = with(grey(width as u32, height as u32, |_, _| 0), actual, Method::default());
        let together = sizes.iter().map(|size| f64::from(*size).powf(5.0 / 3.0)).sum::<f64>().powf(0.6);
        assert!((comparison.measures[0].value - together).abs() < 0.01);
        assert_eq!(comparison.measures[0].patches, sizes.len());
    }
}

#[test]
fn rounding_and_dither_pass_but_a_shift_in_tone_fails() {
    let ramp = |change: &dyn Fn(u32, u32) -> u8| grey(130, 100, |x, y| (60 + x) as u8 + change(x, y) - 3);
    let plain = || ramp(&|_, _| 3);
    assert_eq!(failed(plain(), ramp(&|_, _| 4)), []);
    assert_eq!(failed(plain(), ramp(&|x, y| Rng::with_seed(u64::from(y * 130 + x)).u8(..=6))), []);
    assert_eq!(failed(plain(), ramp(&|x, y| if x < 20 && y < 20 { 5 } else { 3 })), []);
    assert_eq!(failed(plain(), ramp(&|x, y| if x < 20 && y < 20 { 6 } else { 3 })), [Rule::Tone]);
    assert_eq!(failed(plain(), ramp(&|_, _| 1)), [Rule::Tone]);
    // A bright area has room for one more level than that dark one.
    assert_eq!(failed(plain(), ramp(&|x, y| if x > 100 && y < 20 { 6 } else { 3 })), []);
    assert_eq!(failed(plain(), ramp(&|x, y| if x > 100 && y < 20 { 7 } else { 3 })), [Rule::Tone]);
}

#[test]
fn edges_may_jitter_but_not_move_or_soften() {
    for samples in [1, 4] {
        assert_eq!(failed(disc(70.0, samples), disc(70.06, samples)), []);
        assert_ne!(failed(disc(70.0, samples), disc(71.0, samples)), []);
    }
    assert_eq!(failed(disc(70.0, 1), disc(71.0, 1)), [Rule::Movement]);
    assert!(failed(disc(70.0, 1), disc(70.0, 2)).contains(&Rule::Sharpness));
    assert_eq!(failed(disc(70.0, 3), disc(70.0, 4)), []);
}

#[test]
fn small_faults_fail_together_and_each_is_a_region() {
    let marks = |count: u32, side: u32| {
        grey(200, 200, move |x, y| u8::from(x % 20 < side && y % 20 < side && y / 20 * 10 + x / 20 < count) * 200)
    };
    for (count, side, fails) in [(3, 2, false), (4, 2, true), (32, 1, false), (33, 1, true)] {
        let comparison = with(marks(0, side), marks(count, side), Method::default());
        let mut found: Vec<_> = comparison.regions.iter().map(|failing| failing.region).collect();
        found.sort_by_key(|region| (region.y, region.x));
        let mark = |index: u32| Region { x: index % 10 * 20, y: index / 10 * 20, width: side, height: side };
        assert_eq!(found, (0..count).filter(|_| fails).map(mark).collect::<Vec<_>>(), "{count} of {side}");
        assert_eq!(comparison.passes(), !fails);
    }
}

#[test]
fn a_line_that_moves_behind_bars_fails() {
    let scene = |is_behind: bool| {
        grey(300, 200, |x, y| match ((100..102).contains(&y), x % 30 < 4) {
            (true, is_bar) if !(is_bar && is_behind) => 20,
            (_, is_bar) => {
                if is_bar {
                    240
                } else {
                    120
                }
            }
        })
    };
    assert!(failed(scene(false), scene(true)).contains(&Rule::Structure));
}

#[test]
fn a_picture_fails_by_structure_where_a_crop_does() {
    let mut rng = Rng::with_seed(5);
    for _ in 0..30 {
        let (radius, height) = (rng.f32() * 20.0 + 1.0, rng.f32() * 100.0);
        let [x, y] = [(); 2].map(|()| rng.u32(280..320));
        let edge = |at: u32| 40.0 + (at as f32 - 295.0).clamp(0.0, 10.0) * 10.0;
        let highlight =
            |u: u32, v: u32| height * (1.0 - (u.abs_diff(x) as f32).hypot(v.abs_diff(y) as f32) / radius).max(0.0);
        let pictures = [grey(600, 600, |u, _| edge(u) as u8), grey(600, 600, |u, v| (edge(u) + highlight(u, v)) as u8)];
        let (left, top) = (x - rng.u32(30..145), y - rng.u32(30..145));
        let crops = pictures.each_ref().map(|picture| crop_imm(picture, left, top, 175, 175).to_image());
        let [whole, crop] =
            [pictures, crops].map(|[expected, actual]| with(expected, actual, Method::default()).measures[0]);
        assert_eq!(whole.fails(), crop.fails(), "{whole} and {crop}");
    }
}

#[test]
fn a_magnified_pixel_on_an_edge_is_noise_but_a_mark_is_not() {
    let edge = |x: u32, _| if x < 20 { 40 } else { 140 };
    let with_mark = |left: u32, side: u32, level: u8, filter| {
        let marked =
            |x, y| if holds(Region { x: left, y: 20, width: side, height: side }, x, y) { level } else { edge(x, y) };
        resize(&grey(40, 40, marked), 160, 160, filter)
    };
    for (left, side, level, filter, is_noise) in [
        (19, 1, 150, Triangle, true),
        (19, 1, 255, Triangle, false),
        (10, 1, 150, Triangle, false),
        (16, 4, 150, Triangle, false),
        (19, 1, 150, Nearest, false),
    ] {
        let rules = failed(with_mark(0, 0, 0, filter), with_mark(left, side, level, filter));
        assert_eq!(rules.is_empty(), is_noise, "{side} of {level} at {left}, {filter:?}");
    }
}

#[test]
fn a_failure_points_at_the_mark_and_not_at_a_larger_bump() {
    let edge = |row| grey(40, 40, |x, y| if x < 20 - u32::from(y == row) { 40 } else { 140 });
    let [expected, mut actual] = [40, 20].map(|row| resize(&edge(row), 160, 160, Triangle));
    image::imageops::replace(&mut actual, &grey(3, 3, |_, _| 255), 10, 10);
    let found = with(expected, actual, Method::default()).measures[0];
    assert_eq!((found.patches, found.region), (2, Some(Region { x: 10, y: 10, width: 3, height: 3 })));
}

#[test]
fn one_pixel_of_a_tiny_picture_matters() {
    for side in [1, 2, 4, 15] {
        let changed = grey(side, side, |x, y| if x + y == 0 { 200 } else { 0 });
        assert!(failed(grey(side, side, |_, _| 0), changed).contains(&Rule::Structure));
    }
}

#[test]
fn alpha_counts_and_hidden_colour_does_not() {
    let flat = |pixel| RgbaImage::from_pixel(20, 20, Rgba(pixel));
    for method in [Method::default(), Method::EXACT] {
        assert!(with(flat([255, 0, 0, 0]), flat([0, 9, 255, 0]), method.clone()).passes());
        assert!(!with(flat([0, 0, 0, 255]), flat([0, 0, 0, 245]), method.clone()).passes());
        assert!(!with(flat([255; 4]), flat([255, 255, 255, 0]), method.clone()).passes());
        assert!(!with(flat([200, 0, 0, 128]), flat([180, 0, 0, 128]), method).passes());
    }
}

#[test]
fn bit_depth_and_channels_do_not_matter() {
    let mut rng = Rng::with_seed(3);
    let colour = DynamicImage::from(RgbaImage::from_fn(90, 70, |_, _| Rgba(rng.u32(..).to_le_bytes())));
    let grey = DynamicImage::from(colour.to_luma_alpha8());
    let opaque = DynamicImage::from(colour.to_luma8());
    let pairs: [(&DynamicImage, DynamicImage); 5] = [
        (&colour, colour.to_rgba16().into()),
        (&grey, grey.to_rgba8().into()),
        (&grey, grey.to_luma_alpha16().into()),
        (&opaque, opaque.to_rgb8().into()),
        (&opaque, opaque.to_rgba16().into()),
    ];
    for (first, second) in pairs {
        for method in [Method::default(), Method::EXACT] {
            assert_eq!(with(first.clone(), second.clone(), method).differing_pixels, 0, "{:?}", second.color());
        }
    }
}

#[test]
fn deep_pictures_keep_their_precision() {
    let deep = |level: u16| image::ImageBuffer::from_pixel(8, 8, Rgb([level; 3]));
    let within = |levels| Method::Pixels { levels, budget: Budget::Count(0) };
    assert!(!with(deep(30_000), deep(30_001), Method::EXACT).passes());
    assert!(with(deep(30_000), deep(30_025), within(0.1)).passes());
    assert!(!with(deep(30_000), deep(30_026), within(0.1)).passes());

    let float = |light: f32| Rgb32FImage::from_pixel(8, 8, Rgb([light; 3]));
    assert!(!with(float(0.5), float(0.5_f32.next_up()), Method::EXACT).passes());
    assert!(with(float(f32::NAN), float(f32::NAN), Method::EXACT).passes());
    for (first, second) in [(2.0, 2.1), (900.0, 1000.0), (0.0, -0.1), (0.0, f32::NAN), (1.0, f32::INFINITY)] {
        assert_ne!(failed(float(first), float(second)), [], "{first} and {second}");
    }
    assert_eq!(failed(float(900.0), float(901.0)), []);
    // Half of white's light is level 188 in sRGB.
    assert_eq!(failed(float(0.5), grey(8, 8, |_, _| 188)), []);
}

#[test]
fn explicit_tolerances_agree_with_a_plain_count() {
    let mut rng = Rng::with_seed(4);
    for _ in 0..50 {
        let (width, height, levels) = (rng.u32(2..140), rng.u32(1..40), rng.u8(..8));
        let [expected, actual] = [(); 2]
            .map(|()| DynamicImage::from(RgbImage::from_fn(width, height, |_, _| Rgb([0, rng.u8(100..110), 255]))));
        let ignored =
            Region { x: rng.u32(1..width), y: rng.u32(..height), width: rng.u32(1..99), height: rng.u32(1..9) };
        let outside = |(x, y, pixel): &(u32, u32, Rgba<u8>)| {
            !holds(ignored, *x, *y) && pixel[1].abs_diff(actual.get_pixel(*x, *y)[1]) > levels
        };
        let count = expected.pixels().filter(outside).count() as u64;
        for budget in [count, count.saturating_sub(1)] {
            let method = Method::Pixels { levels: levels.into(), budget: Budget::Count(budget) };
            let comparison = compare(&expected, &actual, &Tolerance { method, ignored: vec![ignored] }).unwrap();
            assert_eq!((comparison.measures[0].value, comparison.passes()), (count as f64, budget == count));
        }
    }
}

#[test]
fn an_ignored_region_hides_only_itself() {
    let clock = Region { x: 50, y: 55, width: 30, height: 20 };
    let actual = DynamicImage::from(grey(150, 120, |x, y| if holds(clock, x, y) { 255 } else { 0 }));
    let expected = grey(150, 120, |_, _| 0).into();
    let ignoring = |region| compare(&expected, &actual, &Tolerance { ignored: vec![region], ..Tolerance::default() });
    assert_eq!(ignoring(clock).unwrap().differing_pixels, 0);
    let left_over = ignoring(Region { width: 29, ..clock }).unwrap().measures[0].region;
    assert_eq!(left_over, Some(Region { x: 79, width: 1, ..clock }));
    assert!(ignoring(Region { x: 0, y: 0, width: u32::MAX, height: u32::MAX }).is_err());
}
