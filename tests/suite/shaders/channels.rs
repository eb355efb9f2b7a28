//! Pictures, cube maps and buffers behind channels, from flags and from folders.

use image::{Rgba, RgbaImage};

use super::{GREEN, main_image, with_shader};
use crate::support::{Sandbox, assert_mentions, assert_pixel};

fn save_flat(sandbox: &Sandbox, name: &str, color: [u8; 4]) {
    RgbaImage::from_pixel(2, 2, Rgba(color)).save(sandbox.path(name)).unwrap();
}

#[test]
fn a_filter_keeps_its_pictures_size_and_way_up() {
    let mut random = fastrand::Rng::with_seed(7);
    let photo = RgbaImage::from_fn(16, 8, |_, _| Rgba([random.u8(..), random.u8(..), random.u8(..), 255]));
    let plain = "uniform sampler2D u_tex0; uniform vec2 u_tex0Resolution;
        void main() { gl_FragColor = texture2D(u_tex0, gl_FragCoord.xy / u_tex0Resolution); }";
    let own_name = "uniform sampler2D photo;".to_owned() + &main_image("c = texelFetch(photo, ivec2(p), 0);");
    for source in [&main_image("c = texture(iChannel0, p / iChannelResolution[0].xy);"), plain, &own_name] {
        let sandbox = with_shader(source);
        photo.save(sandbox.path("photo.png")).unwrap();
        assert_eq!(sandbox.snapshot("a.glsl --channel0 photo.png"), photo);
        assert_mentions(&sandbox.fail("a.glsl", 2), &["a.glsl", "--channel0"]);
        assert_mentions(&sandbox.fail("a.glsl --channel0 lost.png", 2), &["lost.png", "--channel0"]);
    }
}

#[test]
fn cube_maps_take_six_files() {
    let sandbox = with_shader(&main_image(
        "vec3 ray; ray[int(p.x) / 2] = int(p.x) % 2 == 0 ? 1. : -1.; c = textureLod(iChannel1, ray, 0.);",
    ));
    for (face, suffix) in (0..).zip(["", "_1", "_2", "_3", "_4", "_5"]) {
        assert_mentions(&sandbox.fail("a.glsl --channel1 cube:sky.png", 2), &[&format!("sky{suffix}.png")]);
        save_flat(&sandbox, &format!("sky{suffix}.png"), [face * 40, 0, 0, 255]);
    }
    let picture = sandbox.snapshot("a.glsl --size 6x1 --channel1 cube:sky.png");
    (0..6).for_each(|face| assert_pixel(&picture, (face.into(), 0), [face * 40, 0, 0, 255]));
}

#[test]
fn a_cube_pass_gives_back_what_it_drew_along_each_ray() {
    let sandbox = Sandbox::new();
    sandbox
        .write("toy/cube_a.glsl", "void mainCubemap(out vec4 c, vec2 p, vec3 from, vec3 ray) { c.xyz = from + ray; }");
    let check = "vec3 ray = vec3(.3, -.6, .2); ray[int(p.x)] = p.y < 1. ? 1. : -1.;
        c.g = float(distance(textureLod(iChannel0, ray, 0.).xyz, normalize(ray)) < .003);";
    sandbox.write("toy/image.glsl", main_image(check));
    sandbox.write("toy/channels.toml", "image.channel0 = 'cube_a'");
    assert_eq!(sandbox.snapshot("toy --size 3x2").into_raw(), GREEN.repeat(6));
}

#[test]
fn the_keyboard_is_idle() {
    let source =
        "c.g = float(textureSize(iChannel2, 0) == ivec2(256, 3) && texelFetch(iChannel2, ivec2(32, 0), 0).x == 0.);";
    let picture = with_shader(&main_image(source)).snapshot("a.glsl --size 1 --channel2 keyboard");
    assert_pixel(&picture, (0, 0), GREEN);
}

#[test]
fn each_channel_of_a_folder_has_its_own_sampler() {
    let sandbox = Sandbox::new();
    let reads =
        "texture(iChannel0, vec2(.5, 1.25)).r, texture(iChannel1, vec2(.5, 1.1)).r, texture(iChannel2, vec2(.5)).r";
    sandbox.write("toy/Image.frag", main_image(&format!("c.rgb = vec3({reads});")));
    let rows = RgbaImage::from_fn(1, 2, |_, y| Rgba([[188, 40][y as usize], 0, 0, 255]));
    rows.save(sandbox.path("toy/rows.png")).unwrap();
    sandbox.write(
        "toy/channels.toml",
        "[Image]\niChannel0 = { source = 'rows.png', filter = 'nearest', vflip = false, srgb = true }
        channel1 = { source = 'rows.png', wrap = 'clamp' }\nchannel2 = 'rows.png'",
    );
    assert_pixel(&sandbox.snapshot("toy --size 1"), (0, 0), [128, 188, 114, 255]);
}

#[test]
fn buffers_step_once_a_frame_under_motion_blur() {
    let sandbox = Sandbox::new();
    sandbox.write("toy/Buffer A.glsl", main_image("c = texelFetch(iChannel0, ivec2(p), 0) + .2;"));
    sandbox.write("toy/image.glsl", main_image("c = texelFetch(iChannel0, ivec2(p), 0); c.g = step(2.25, iTime);"));
    sandbox.write("toy/channels.toml", "buffer_a.channel0 = 'buffer_a'\nimage.channel0 = 'Buffer A'");
    assert_pixel(&sandbox.snapshot("toy --size 1 --fps 1 --start 2 --motion-blur 4"), (0, 0), [153, 188, 153, 255]);
}

#[test]
fn faults_in_a_folder_are_named() {
    let sandbox = Sandbox::new();
    sandbox.write("toy/image.glsl", main_image("c = texture(iChannel0, p);"));
    for (channels, phrase) in [
        ("[imagee]\nchannel0 = 'none'", "`image`"),
        ("[image]\nchannel4 = 'none'", "channel3"),
        ("[image]\nchannel0 = 'buffer_b'", "buffer_b.glsl"),
        ("[image]\nchannel0 = { source = 'none', fliter = 'linear' }", "`filter`"),
    ] {
        sandbox.write("toy/channels.toml", channels);
        assert_mentions(&sandbox.fail("toy", 2), &["channels.toml:", phrase]);
    }
    sandbox.write("empty.glsl/notes.txt", "");
    assert_mentions(&sandbox.fail("empty.glsl", 2), &["empty.glsl"]);
}
