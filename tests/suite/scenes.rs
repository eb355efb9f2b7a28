//! What scene files can do, against colours worked out by hand.

use image::{Rgba, RgbaImage};

use crate::support::{Sandbox, assert_mentions, assert_pixel, expect_exit, fixture};

const RED: [u8; 4] = [255, 0, 0, 255];
const GREEN: [u8; 4] = [0, 255, 0, 255];
const BLUE: [u8; 4] = [0, 0, 255, 255];
const BLACK: [u8; 4] = [0, 0, 0, 255];
const MIDDLE: (u32, u32) = (8, 8);

/// Renders a 16×16 scene with these other files beside it.
#[track_caller]
fn render(scene: &str, files: &[(&str, &str)], options: &str) -> RgbaImage {
    let sandbox = Sandbox::new();
    sandbox.write("in/scene.toml", format!("size = 16\n{scene}"));
    for (name, text) in files {
        sandbox.write(format!("in/{name}"), text);
    }
    sandbox.snapshot(&format!("in/scene.toml {options}"))
}

/// A GLSL 330 fragment shader with these declarations, whose colour is `expression`.
fn fragment(declarations: &str, expression: &str) -> String {
    format!("#version 330\n{declarations}\nin vec2 v_uv;\nout vec4 c;\nvoid main() {{ c = {expression}; }}\n")
}

#[test]
fn tracks_follow_rates_keys_and_easing() {
    let shader = fragment("uniform float level;", "vec4(level, 0, 0, 1)");
    let keys = "keys = [{ time = 1, value = 0.2 }, { time = 3, value = 1 }]";
    for (track, time, expected) in [
        ("0.4".to_owned(), 9.0, 0.4),
        ("{ start = 0.2, per_second = 0.1 }".to_owned(), 4.0, 0.6),
        (format!("{{ {keys} }}"), 0.0, 0.2),
        (format!("{{ {keys} }}"), 1.5, 0.4),
        (format!("{{ {keys} }}"), 7.5, 1.0),
        (format!("{{ {keys}, loop = true }}"), 7.5, 0.4),
        (format!("{{ {keys}, ease = 'step' }}"), 2.9, 0.2),
        (format!("{{ {keys}, ease = 'in' }}"), 2.0, 0.4),
        (format!("{{ {keys}, ease = 'out' }}"), 2.0, 0.8),
        (format!("{{ {keys}, ease = 'in_out' }}"), 1.5, 0.325),
        ("'time'".to_owned(), 0.7, 0.7),
    ] {
        let scene = format!("[[passes]]\nshader = 'a.frag'\nuniforms = {{ level = {track} }}");
        let picture = render(&scene, &[("a.frag", &shader)], &format!("--time {time}"));
        assert_pixel(&picture, MIDDLE, [(expected * 255.0_f64).round() as u8, 0, 0, 255]);
    }
}

#[test]
fn looping_steps_land_on_their_frames() {
    let sandbox = Sandbox::new();
    let keys = "[{ time = 0, value = '#000' }, { time = 0.1, value = '#fff' }, { time = 0.2, value = '#000' }]";
    sandbox
        .write("s.toml", format!("size = 1\npasses = [{{ color = {{ keys = {keys}, ease = 'step', loop = true }} }}]"));
    let pixels = sandbox.run("s.toml --fps 10 --frames 40 --format rgba --out -").stdout;
    assert_eq!(pixels, [BLACK, [255; 4]].repeat(20).concat());
}

#[test]
fn the_files_precision_does_not_change_what_is_drawn() {
    let sandbox = Sandbox::new();
    sandbox
        .write("s.toml", "size = 1\npasses = [{ color = [4, 4, 4] }, { color = [0.5, 0.5, 0.5], blend = 'multiply' }]");
    sandbox.run("s.toml --out a.exr");
    let light = image::open(sandbox.path("a.exr")).unwrap().into_rgba32f().get_pixel(0, 0)[0];
    assert!((light - 0.214).abs() < 0.001, "{light}");
}

#[test]
fn a_shader_with_one_output_leaves_other_attachments_alone() {
    let scene = "targets.g.color = ['rgba8', 'rgba8']
        passes = [{ target = 'g', clear = [0, 0, 1], color = [1, 0, 0] }, { texture = 'g.color1' }]";
    assert_eq!(render(scene, &[], "").get_pixel(8, 8).0, BLUE);
}

#[test]
fn camera_flags_move_the_outputs_camera() {
    let scene = |camera: &str| {
        format!("passes = [{{ camera = {{ {camera} }}, draws = [{{ mesh = 'cube', light = [1, 2, 3] }}] }}]")
    };
    let flagged = render(&scene("eye = [0, 0, 7]"), &[], "--eye=-3,2,4 --target 0,1,0 --fov 60");
    assert_eq!(flagged, render(&scene("eye = [-3, 2, 4], target = [0, 1, 0], fov = 60"), &[], ""));
    assert_mentions(&Sandbox::new().run("--size 4 --turntable").stderr, &["warning", "not a model"]);
}

#[test]
fn uniforms_take_each_type_and_set_overrides_them() {
    let declarations = "uniform vec3 tint; uniform int count; uniform bool on; uniform float pair[2]; \
        struct L { vec2 at; }; uniform L lamp; uniform float kept = 0.5;";
    let shader = fragment(declarations, "vec4(tint * float(count) * float(on) + pair[1] * lamp.at.y * kept, 1)");
    let scene = "[[passes]]\nshader = 'a.frag'\n\
        uniforms = { tint = '#332211', count = 2, on = true, pair = [9, 0.4], 'lamp.at' = [0, 1] }";
    assert_pixel(&render(scene, &[("a.frag", &shader)], ""), MIDDLE, [153, 119, 85, 255]);
    let overridden = render(scene, &[("a.frag", &shader)], "--set tint=0.2,0,0.1 --set count=4 --set kept=0");
    assert_pixel(&overridden, MIDDLE, [204, 0, 102, 255]);
}

#[test]
fn a_colour_fits_a_uniform_with_or_without_alpha() {
    let keys = "{ keys = [{ time = 0, value = '#f00' }, { time = 2, value = '#0000ff00' }] }";
    for (declaration, color, given, options, expected) in [
        ("vec4 a", "a", "uniforms.a = '#00ff00'", "", GREEN),
        ("vec4 a", "a", "uniforms.a = '#ff0000'", "--set a=#0000ff", BLUE),
        ("vec4 a", "vec4(a.rba, 1)", &format!("uniforms.a = {keys}"), "--time 0.4", [204, 51, 204, 255]),
        ("vec4 a[3]", "a[2]", "uniforms.a = ['#f00', '#00f8', [0, 1, 0], '#fff']", "", GREEN),
        ("vec3 a[2]", "vec4(a[1], 1)", "uniforms.a = ['#f00', '#00f']", "", BLUE),
        ("struct L { vec4 hue; } lamp", "lamp.hue", "uniforms.'lamp.hue' = '#f00'", "", RED),
        ("vec3 u_color", "vec4(u_color, 1)", "color = '#00f'", "", BLUE),
    ] {
        let shader = fragment(&format!("uniform {declaration};"), color);
        let picture = render(&format!("[[passes]]\nshader = 'a.frag'\n{given}"), &[("a.frag", &shader)], options);
        assert_pixel(&picture, MIDDLE, expected);
    }
}

#[test]
fn a_varying_may_be_invariant_in_one_stage_only() {
    let vertex = "invariant gl_Position; invariant varying float g; attribute vec3 a_position;
        float abs(ivec2 x) { return abs(float(x.x)); }
        void main() { g = abs(ivec2(-1)); gl_Position = vec4(a_position, 1); }";
    let files = [("a.vert", vertex), ("a.frag", "varying float g; void main() { gl_FragColor = vec4(0, g, 0, 1); }")];
    let scene = "shaders.a = { vertex = 'a.vert', fragment = 'a.frag' }\npasses = [{ shader = 'a' }]";
    assert_pixel(&render(scene, &files, ""), MIDDLE, GREEN);
}

#[test]
fn every_dialect_links_with_its_own_names() {
    let old_vertex = "attribute vec3 aPos; attribute vec2 aCoord; uniform mat4 uMV, uP; varying highp vec2 coord;\n\
        void main() { coord = aCoord; gl_Position = uP * uMV * vec4(aPos, 1.0); }";
    let old_fragment = "#ifdef GL_ES\nprecision mediump float;\n#else\n#error not ES\n#endif\n#include \"lib/round.glsl\"\n\
        uniform sampler2D texture; varying vec2 coord;\n\
        void main() { gl_FragColor = texture2D(texture, coord) + vec4(0, round(coord.y), 0, 0); }";
    let new_fragment = "#version 300 es\nprecision lowp float; uniform sampler2D texture_; in vec2 coord; out vec4 c;\n\
        void main() { c = texture(texture_, coord) + vec4(0, step(0.5, coord.y), 0, 0); }";
    for (source, sampler) in [(old_fragment, "texture"), (new_fragment, "texture_")] {
        let scene = format!(
            "[targets.red]
            [shaders.mine]
            vertex = 'a.vert'
            fragment = 'a.frag'
            attributes = {{ aPos = 'position', aCoord = 'uv' }}
            uniforms = {{ uMV = 'model_view', uP = 'projection', {sampler} = 'red' }}
            [[passes]]
            target = 'red'
            clear = [1, 0, 0]
            [[passes]]
            clear = [0, 0, 0]
            camera = {{ eye = [0, 0, 5], orthographic = 4 }}
            draws = [{{ mesh = 'plane', shader = 'mine' }}]"
        );
        let round = "#include \"half.glsl\"\nfloat round(float x) { return floor(x + HALF); }";
        let files = [
            ("a.vert", old_vertex),
            ("a.frag", source),
            ("lib/round.glsl", round),
            ("lib/half.glsl", "#define HALF 0.5"),
        ];
        let picture = render(&scene, &files, "");
        assert_eq!([3, 4, 11, 12].map(|y| picture.get_pixel(8, y).0), [BLACK, [255, 255, 0, 255], RED, BLACK]);
    }
}

#[test]
fn several_attachments_and_depth_feed_a_later_pass() {
    let split = "#version 330\nlayout(location = 0) out vec4 a; layout(location = 1) out vec4 b;\n\
        void main() { a = vec4(0.2); b = vec4(-300.0); }";
    let join = fragment(
        "uniform sampler2D a, b, z;",
        "vec4(texture(a, v_uv).r, texture(b, v_uv).r / -500.0, texture(z, v_uv).r, 1)",
    );
    let scene = "[targets.g]
        color = ['rgba8', { format = 'r32f', storage = 'texture' }]
        depth = 'depth32f'
        [[passes]]
        target = 'g'
        camera = { eye = [0, 0, 5], orthographic = 1, near = 1, far = 11 }
        draws = [{ mesh = 'plane', shader = 'split.frag' }]
        [[passes]]
        shader = 'join.frag'
        uniforms = { a = 'g', b = 'g.color1', z = 'g.depth' }";
    assert_pixel(&render(scene, &[("split.frag", split), ("join.frag", &join)], ""), MIDDLE, [51, 153, 102, 255]);
}

#[test]
fn formats_keep_their_range_and_curve() {
    let read = fragment("uniform sampler2D u_texture;", "vec4(texture(u_texture, v_uv).rg * vec2(0.2, 100.0), 0, 1)");
    // Eight linear bits round 0.001 to nothing; sRGB's third level keeps it.
    for (format, red, green) in [("rgba8", 51, 0), ("srgb8", 51, 23), ("rgba16f", 204, 26), ("rgba32f", 204, 26)] {
        let scene = format!(
            "targets.t.color = '{format}'
            passes = [{{ target = 't', color = [4, 0.001, 0] }}, {{ shader = 'read.frag', texture = 't' }}]"
        );
        assert_pixel(&render(&scene, &[("read.frag", &read)], ""), MIDDLE, [red, green, 0, 255]);
    }
    for format in ["srgb8", "rgba16f"] {
        let scene = format!("output.color = '{format}'\npasses = [{{ clear = [0.5, 0, 1] }}]");
        assert_pixel(&render(&scene, &[], ""), MIDDLE, [188, 0, 255, 255]);
    }
}

#[test]
fn targets_are_sized_fixed_relative_or_by_powers_of_two() {
    let measure = fragment("uniform sampler2D u_texture;", "vec4(vec2(textureSize(u_texture, 0)) / 255.0, 0, 1)");
    for (size, [width, height]) in
        [("size = [7, 9]", [7, 9]), ("size = 0.5", [50, 10]), ("power_of_two = true", [128, 32]), ("", [100, 20])]
    {
        let scene =
            format!("passes = [{{ target = 't' }}, {{ shader = 'm.frag', texture = 't' }}]\n[targets.t]\n{size}");
        assert_eq!(render(&scene, &[("m.frag", &measure)], "--size 100x20").get_pixel(0, 0).0, [width, height, 0, 255]);
    }
}

#[test]
fn mipmaps_and_multisampling_average() {
    let top = fragment("uniform sampler2D u_texture;", "vec4(textureLod(u_texture, v_uv, 9.0).rgb, 1)");
    let scene = "targets.t = { mipmaps = true }
        passes = [
          { target = 't', clear = [0, 0, 1] },
          { target = 't', clear = [1, 0, 0], viewport = [0, 0, 0.25, 1] },
          { shader = 'top.frag', texture = 't' },
        ]";
    assert_pixel(&render(scene, &[("top.frag", &top)], ""), MIDDLE, [64, 0, 191, 255]);

    let sandbox = Sandbox::new();
    let half_a_pixel = "draws = [{ mesh = 'plane', transform = [{ translate = [-0.9375, 0, 0] }] }]";
    sandbox.write("s.toml", format!("size = 16\noutput.samples = 4\n[[passes]]\nclear = [0, 0, 0]\n{half_a_pixel}"));
    expect_exit(sandbox.command("s.toml --device cpu").env("GALLIUM_DRIVER", "llvmpipe"), 0);
    assert_pixel(&sandbox.picture("snapshot.png"), MIDDLE, [128, 128, 128, 255]);
}

#[test]
fn depth_cull_and_blend_state_apply() {
    let near = "{ mesh = 'plane', color = [1, 0, 0], transform = [{ translate = [0, 0, 1] }] }";
    let turned = "transform = [{ translate = [0, 0, 2] }, { rotate_y = 180 }]";
    for (later, options, expected) in [
        (String::new(), "", RED),
        (", depth_test = false".to_owned(), "", GREEN),
        (", depth_test = 'greater'".to_owned(), "", GREEN),
        (", depth_test = false, color_write = false".to_owned(), "", RED),
        (format!(", {turned}"), "", GREEN),
        (format!(", {turned}, cull = 'back'"), "", RED),
        (format!(", {turned}"), "--cull back", RED),
        (String::new(), "--cull front", BLACK),
        (", cull = 'back', transform = [{ translate = [0, 0, 2] }, { scale = [-1, 1, 1] }]".to_owned(), "", GREEN),
        (", depth_test = false, blend = 'add'".to_owned(), "", [255, 255, 0, 255]),
        (", depth_test = false, blend = 'multiply'".to_owned(), "", BLACK),
        (
            ", depth_test = false, blend = { src = 'one', dst = 'one', equation = 'max' }".to_owned(),
            "",
            [255, 255, 0, 255],
        ),
    ] {
        let draws = format!("draws = [{near}, {{ mesh = 'plane', color = [0, 1, 0]{later} }}]");
        let scene = format!("[[passes]]\nclear = [0, 0, 0]\ncamera = {{ eye = [0, 0, 7] }}\n{draws}");
        assert_eq!(render(&scene, &[], options).get_pixel(8, 8).0, expected, "{later} {options}");
    }
}

#[test]
fn a_solid_shows_its_inside_where_the_near_plane_cuts_it() {
    for camera in ["eye = [0, 0, 0.5]", "eye = [0, 0, 3], near = 2.5"] {
        let scene =
            format!("passes = [{{ camera = {{ {camera} }}, draws = [{{ mesh = 'cube', color = [1, 0, 0] }}] }}]");
        assert_eq!(render(&scene, &[], "").get_pixel(8, 8).0, RED);
    }
}

#[test]
fn the_stencil_masks_a_later_pass() {
    let scene = "output.stencil = true
        [[passes]]
        clear = [0, 0, 1]
        draws = [{ mesh = 'plane', color_write = false, stencil = { pass = 'replace', value = 3 }, transform = [{ scale = 0.5 }] }]
        [[passes]]
        color = [1, 0, 0]
        stencil = { test = 'equal', value = 3 }";
    let picture = render(scene, &[], "");
    assert_eq!([3, 4, 11, 12].map(|x| picture.get_pixel(x, 8).0), [BLUE, RED, RED, BLUE]);
}

#[test]
fn targets_can_share_a_depth_buffer() {
    let scene = "targets.first = {}
        output.depth = { from = 'first' }
        passes = [
          { target = 'first', draws = [{ mesh = 'plane', transform = [{ translate = [1, 0, -0.5] }] }] },
          { clear = [0, 0, 1], draws = [{ mesh = 'plane', color = [1, 0, 0] }] },
        ]";
    let picture = render(scene, &[], "");
    assert_eq!([4, 12].map(|x| picture.get_pixel(x, 8).0), [RED, BLUE]);
}

#[test]
fn viewports_count_from_the_lower_left() {
    let picture = render("passes = [{ clear = [0, 1, 0], viewport = [0.5, 0, 0.5, 0.25] }]", &[], "");
    assert_eq!([(8, 12), (7, 12), (8, 11)].map(|(x, y)| picture.get_pixel(x, y).0), [GREEN, [0; 4], [0; 4]]);
}

#[test]
fn every_shape_is_solid_and_faces_outward() {
    for shape in ["plane", "disc", "cube", "sphere", "cylinder", "cone", "torus"] {
        let draw = format!("{{ mesh = '{shape}', transform = [{{ rotate_x = 40 }}], light = [1, 0, 3] }}");
        let scene = format!("passes = [{{ camera = {{ eye = [0, 0, 7] }}, draws = [{draw}] }}]");
        let (both, front) = (render(&scene, &[], "--size 48"), render(&scene, &[], "--size 48 --cull back"));
        assert!(crate::support::share_off(&both, &front, 2) < 0.002, "{shape}");
        assert!(both.pixels().filter(|pixel| pixel[0] > 128).count() > 100, "{shape}");
    }
}

#[test]
fn a_model_is_drawn_with_its_own_look_or_the_scenes() {
    let triangle = "mtllib m.mtl\nusemtl red\nv -3 -1 0\nv 3 -1 0\nv 0 2 0\nvt 0 .2\nf 1/1 2/1 3/1\n";
    let probe = fragment("in vec3 v_normal;", "vec4(v_uv.y, v_normal.yz, 1)");
    let files = [("m.obj", triangle), ("m.mtl", "newmtl red\nKd 1 0 0\n"), ("probe.frag", &probe)];
    let with = |look: &str| {
        let draw = format!("{{ model = 'm.obj', transform = [{{ translate = [0, -1, 0] }}]{look} }}");
        let camera = "camera = { eye = [0, 0, 5], orthographic = 4 }";
        render(&format!("[[passes]]\nclear = [0, 0, 1]\n{camera}\ndraws = [{draw}]"), &files, "")
    };
    let own = with("");
    let [red, green, blue, _] = own.get_pixel(8, 8).0;
    assert!(red > 150 && green < 90 && blue < 90, "{red} {green} {blue}");
    assert_eq!(own.get_pixel(8, 3).0, BLUE);
    assert_eq!(with(", color = [0, 1, 0]").get_pixel(8, 8).0, GREEN);
    assert_pixel(&with(", shader = 'probe.frag'"), MIDDLE, [51, 0, 255, 255]);
}

#[test]
fn feedback_counts_frames_however_they_are_reached() {
    let count = fragment("uniform sampler2D u_texture;", "texture(u_texture, v_uv) + vec4(10.0 / 255.0, 0, 0, 1)");
    let by_history = "targets.t = {}
        passes = [
          { target = 't', once = true, clear = [0, 1, 0] },
          { target = 't', once = true },
          { target = 't', shader = 'count.frag', texture = 't.previous' },
          { texture = 't' },
        ]";
    let by_keeping =
        "passes = [{ once = true, clear = [0, 1, 0] }, { clear = false, color = '#0a0000', blend = 'add' }]";
    for scene in [by_history, by_keeping] {
        let sandbox = Sandbox::new();
        sandbox.write("s.toml", format!("size = 4\n{scene}"));
        sandbox.write("count.frag", &count);
        for (index, options) in
            ["--frames 8", "--frames 8 --motion-blur 3", "--start 5", "--frames 8 --shard 2/3"].iter().enumerate()
        {
            sandbox.run(&format!("s.toml {options} --out {index}/"));
            assert_eq!(
                sandbox.picture(&format!("{index}/frame_0005.png")).get_pixel(1, 1).0,
                [60, 255, 0, 255],
                "{options}"
            );
        }
    }
}

#[test]
fn transparency_is_straight_with_no_dark_fringe() {
    assert_pixel(&render("passes = [{ clear = [0.2, 0.4, 0.8, 0.6] }]", &[], ""), MIDDLE, [51, 102, 204, 153]);

    let through_a_target =
        "targets.t = {}\npasses = [{ target = 't', clear = [0.2, 0.4, 0.8, 0.6] }, { texture = 't' }]";
    assert_pixel(&render(through_a_target, &[], ""), MIDDLE, [51, 102, 204, 153]);

    let sandbox = Sandbox::new();
    RgbaImage::from_pixel(1, 1, Rgba([255, 128, 0, 128])).save(sandbox.path("veil.png")).unwrap();
    let linear = "output.color = 'rgba16f'\ntextures.veil = { file = 'veil.png', srgb = true }";
    sandbox.write("linear.toml", format!("size = 1\n{linear}\npasses = [{{ texture = 'veil' }}]"));
    assert_pixel(&sandbox.snapshot("linear.toml"), (0, 0), [255, 128, 0, 128]);
    let dot = RgbaImage::from_fn(3, 3, |x, y| Rgba(if (x, y) == (1, 1) { [255, 255, 255, 255] } else { [0; 4] }));
    dot.save(sandbox.path("dot.png")).unwrap();
    sandbox.write("s.toml", "size = 30\ntextures.dot.file = 'dot.png'\npasses = [{ texture = 'dot' }]");
    let picture = sandbox.snapshot("s.toml --supersample 2");
    assert!(picture.pixels().filter(|pixel| (1..255).contains(&pixel[3])).count() > 100);
    assert!(picture.pixels().all(|pixel| pixel[3] == 0 || pixel.0[..3] == [255; 3]));
    assert_eq!(sandbox.snapshot("s.toml --background blue").get_pixel(0, 0).0, BLUE);
    assert_eq!(sandbox.snapshot("--background transparent").get_pixel(0, 0).0, [0; 4]);
}

#[test]
fn files_from_windows_editors_give_the_same_picture() {
    let sandbox = Sandbox::new();
    let expected = sandbox.snapshot("@examples/bloom.toml --size 64x36");
    let windows =
        |name: &str| format!("\u{feff}{}", std::fs::read_to_string(fixture(name)).unwrap().replace('\n', "\r\n"));
    let scene = windows("examples/bloom.toml").replace("\"blur.frag\"", r"'my shaders\blur.frag'");
    sandbox.write("Scène.TOML", scene.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    sandbox.write("my shaders/blur.frag", [windows("examples/blur.frag").as_bytes(), b"// caf\xe9"].concat());
    assert_eq!(sandbox.snapshot("Scène.TOML --size 64x36"), expected);
}

#[test]
fn the_schema_describes_the_keys() {
    let schema: serde_json::Value = serde_json::from_slice(&Sandbox::new().run("schema").stdout).unwrap();
    assert_eq!(schema["additionalProperties"], false);
    assert_eq!(schema["properties"]["passes"]["type"], "array");
    assert_eq!(schema["definitions"]["PassSpec"]["properties"]["target"]["anyOf"][1]["$ref"], "#/definitions/Each");
    assert_mentions(
        &schema.to_string(),
        &["per_second", "rotate_y", "depth24_stencil8", "viewport", "per_instance", "r32ui"],
    );
}
