//! Cube maps, arrays, volumes, levels, samples and formats.

use image::Rgba;

use super::*;

const FACES: [&str; 6] = ["1, 0, 0", "-1, 0, 0", "0, 1, 0", "0, -1, 0", "0, 0, 1", "0, 0, -1"];

#[test]
fn a_cube_maps_files_are_its_faces_with_their_top_rows_first() {
    let shader = fragment("uniform samplerCube sky; uniform vec3 way;", "texture(sky, way)");
    let scene = "textures.sky = { type = 'cube', filter = 'nearest', file = ['0.png', '1.png', '2.png', '3.png', '4.png', '5.png'] }
        passes = [{ shader = 'a.fs', uniforms.sky = 'sky' }]";
    let sandbox = folder(scene, &[("a.fs", &shader)]);
    for face in 0..6 {
        let picture = RgbaImage::from_fn(2, 2, |x, y| Rgba([40 * face, 255 * x as u8, 255 * y as u8, 255]));
        picture.save(sandbox.path(format!("{face}.png"))).unwrap();
    }
    // GL's table of faces: on −X, s grows with z and t falls with y.
    assert_pixel(&sandbox.snapshot("s.toml --set way=-1,0.5,0.5"), MIDDLE, [40, 255, 0, 255]);
    assert_pixel(&sandbox.snapshot("s.toml --set way=0.5,-0.5,-1"), MIDDLE, [200, 0, 255, 255]);
}

#[test]
fn a_cube_target_holds_what_lies_in_each_direction_by_face_or_layered() {
    let world = fragment("in vec3 v_position;", "vec4(normalize(v_position - vec3(1, 2, 3)) * .5 + .5, 1)");
    let show = fragment("uniform samplerCube sky; uniform vec3 way;", "texture(sky, way)");
    let place = vertex("in vec4 a_position; uniform mat4 u_model;", "gl_Position = u_model * a_position;");
    let spread = "#version 330\nlayout(triangles) in; layout(triangle_strip, max_vertices = 18) out;
        uniform mat4 faces[6]; out vec3 v_position;
        void main() { for (int face = 0; face < 6; face++) { for (int i = 0; i < 3; i++) {
            gl_Layer = face; v_position = gl_in[i].gl_Position.xyz; gl_Position = faces[face] * gl_in[i].gl_Position; EmitVertex();
        } EndPrimitive(); } }";
    let files = [("w.fs", &*world), ("a.fs", &show), ("p.vs", &place), ("s.gs", spread)];
    let mut random = fastrand::Rng::with_seed(6);
    for shader in ["shader = 'w.fs'", "shader = ['p.vs', 's.gs', 'w.fs']\nuniforms.faces = 'face_view_projections'"] {
        let scene = format!(
            "targets.sky = {{ type = 'cube', size = [64, 64] }}
            [[passes]]\ntarget = 'sky'\ncamera.eye = [1, 2, 3]\n{shader}
            draws = [{{ mesh = 'cube', transform = [{{ translate = [1, 2, 3] }}] }}]
            [[passes]]\nshader = 'a.fs'\nuniforms.sky = 'sky'"
        );
        let sandbox = folder(&scene, &files);
        for face in FACES {
            let way: Vec<_> =
                face.split(", ").map(|axis| axis.parse::<f64>().unwrap() + random.f64() * 0.6 - 0.3).collect();
            let expected = (glam::DVec3::from_slice(&way).normalize() * 0.5 + 0.5).to_array();
            let picture = sandbox.snapshot(&format!("s.toml --set way={},{},{}", way[0], way[1], way[2]));
            assert_pixel(&picture, MIDDLE, rgb(expected));
        }
    }
}

#[test]
fn layers_of_arrays_and_volumes_are_drawn_one_by_one() {
    let fill = fragment("uniform float u_layer;", "vec4(u_layer / 4., 0, 0, 1)");
    for (kind, sampler, place, expected) in [
        ("array", "sampler2DArray", "2", 0.5),
        ("array", "sampler2DArray", "1", 1.0),
        ("3d", "sampler3D", ".75", 0.625),
    ] {
        let show =
            fragment(&format!("uniform {sampler} u_texture;"), &format!("texture(u_texture, vec3(0, 0, {place}))"));
        let scene = format!(
            "targets.t = {{ type = '{kind}', layers = 4 }}
            passes = [{{ target = 't', shader = 'f.fs' }}, {{ target = 't', layer = 1, clear = '#f00' }}, {{ shader = 'a.fs', texture = 't' }}]"
        );
        assert_color(&scene, &[("f.fs", &fill), ("a.fs", &show)], rgb([expected, 0.0, 0.0]));
    }
}

#[test]
fn a_layer_goes_on_from_its_previous_frame() {
    let grow = fragment(
        "uniform sampler2DArray u_texture; uniform int u_layer;",
        "texelFetch(u_texture, ivec3(0, 0, u_layer), 0) + .1 * u_layer",
    );
    let show = fragment("uniform sampler2DArray u_texture;", "vec4(texelFetch(u_texture, ivec3(0, 0, 2), 0).rgb, 1)");
    let scene = "targets.t = { layers = 3, color = 'rgba32f' }
        passes = [{ target = 't', shader = 'g.fs', texture = 't.previous' }, { shader = 'a.fs', texture = 't' }]";
    assert_pixel(
        &folder(scene, &[("g.fs", &grow), ("a.fs", &show)]).snapshot("s.toml --start 2"),
        MIDDLE,
        rgb([0.6; 3]),
    );
}

#[test]
fn each_level_of_a_chain_is_drawn_from_the_one_beside_it() {
    let halve = fragment(
        "uniform sampler2D u_texture;",
        "vec4(texelFetch(u_texture, ivec2(0), 0).r / 2., textureSize(u_texture, 0).x / 20., 0, 1)",
    );
    let show = fragment(
        "uniform sampler2D u_texture;",
        "vec4(textureLod(u_texture, vec2(.5), 3.).rg, textureLod(u_texture, vec2(.5), 2.).r, 1)",
    );
    let scene = "targets.t = { levels = 4, color = 'rgba16f' }
        [[passes]]\ntarget = 't'\nclear = [0.8, 0, 0]
        [[passes]]\ntarget = 't'\nrepeat = 3\nlevel.each = [1, 2, 3]\ntexture = 't.finer'\nshader = 'h.fs'
        [[passes]]\ntarget = 't'\nlevel = 2\ntexture = 't.coarser'\nblend = 'add'
        [[passes]]\ntexture = 't'\nshader = 'a.fs'";
    assert_color(scene, &[("h.fs", &halve), ("a.fs", &show)], rgb([0.1, 0.2, 0.3]));
}

#[test]
fn a_lut_maps_colours_however_its_file_is_saved() {
    let shader =
        fragment("uniform sampler3D u_texture;", "vec4(texture(u_texture, vec3(.2, .4, .9) * .5 + .25).rgb, 1)");
    // It turns (r, g, b) into (b, r, g).
    let rows: String = (0..8).map(|at| format!("{} {} {}\n", at >> 2, at & 1, at >> 1 & 1)).collect();
    let clean = format!("TITLE \"turn\"\n# A note\nLUT_3D_SIZE 2\nDOMAIN_MIN 0 0 0\n\n{rows}");
    let scene = "textures.grade.file = 'a.CUBE'\npasses = [{ shader = 'a.fs', texture = 'grade' }]";
    for text in [clean.clone(), format!("\u{feff}{}", clean.to_lowercase().replace('\n', " \r\n").replace(' ', "\t"))] {
        assert_color(scene, &[("a.fs", &shader), ("a.CUBE", &text)], rgb([0.9, 0.2, 0.4]));
    }
    for (text, phrase) in [
        (clean.replace("1 1 1\n", ""), "7 colours"),
        (clean.replace("1 1 1", "1 1,0 1"), "line 13"),
        (clean.replace("3D", "1D"), "1D"),
    ] {
        assert_refused(scene, &[("a.fs", &shader), ("a.CUBE", &text)], &["a.CUBE", phrase]);
    }
}

#[test]
fn a_multisampled_texture_shows_its_samples() {
    let mask = "#version 330\n#extension GL_ARB_sample_shading : require\nout vec4 c; void main() { gl_SampleMask[0] = 2; c = vec4(1); }";
    let sample = |at| format!("texelFetch(samples, ivec2(3), {at}).r");
    let color = format!("vec4({}, {}, texelFetch(whole, ivec2(3), 0).r, 1)", sample(0), sample(1));
    let show = fragment("uniform sampler2DMS samples; uniform sampler2D whole;", &color);
    let scene = "targets.t.samples = 4\npasses = [{ target = 't', shader = 'm.fs' }, { shader = 'a.fs', uniforms = { samples = 't', whole = 't' } }]";
    let files = [("m.fs", mask), ("a.fs", &show)];
    if Sandbox::new().run("doctor").text().contains("softpipe") {
        return assert_refused(scene, &files, &["at most 1 samples"]);
    }
    assert_color(scene, &files, rgb([0.0, 1.0, 0.25]));
}

#[test]
fn integer_and_packed_targets_keep_their_numbers() {
    let write = "#version 330\nlayout(location = 0) out uint id; layout(location = 1) out vec3 light;
        void main() { id = 4000000001u; light = vec3(512, .25, 0); }";
    let tests = "texelFetch(ids, ivec2(0), 0).r == 4000000001u, texture(ids, vec2(.9)).r == 4294967294u, texelFetch(light, ivec2(0), 0).r / 1024.";
    let show = fragment("uniform usampler2D ids; uniform sampler2D light;", &format!("vec4({tests}, 1)"));
    let scene = "targets.t.color = ['r32ui', 'r11g11b10f']
        [[passes]]\ntarget = 't'\nclear = [4294967294, '#000']
        [[passes]]\ntarget = 't'\nshader = 'w.fs'\nscissor = [0, 0, 0.5, 0.5]
        [[passes]]\nshader = 'a.fs'\nuniforms = { ids = 't', light = 't.color1' }";
    assert_color(scene, &[("w.fs", write), ("a.fs", &show)], rgb([1.0, 1.0, 0.5]));
    assert_refused(
        scene,
        &[("w.fs", write), ("a.fs", &show.replace("usampler", "isampler").replace("u,", ","))],
        &["`ids`", "usampler2D"],
    );
    assert_refused(
        "targets.t.color = 'r32ui'\npasses = [{ target = 't', color = '#fff' }, {}]",
        &[],
        &["`t`", "uvec4"],
    );
}

#[test]
fn a_border_lies_outside_a_picture() {
    let shader = fragment(
        "uniform sampler2D map, depth;",
        "vec4(texture(map, vec2(2)).r, texture(map, vec2(.5)).r, texture(depth, vec2(-1)).r, 1)",
    );
    let scene =
        "textures.map = { size = [1, 1], data = 0.2, wrap = 'border', border = [0.8, 0, 0] }\ntargets.t.border = 0.6
        passes = [{ target = 't' }, { shader = 'a.fs', uniforms = { map = 'map', depth = 't.depth' } }]";
    assert_color(scene, &[("a.fs", &shader)], rgb([0.8, 0.2, 0.6]));
}

#[test]
fn anisotropic_filtering_keeps_stripes_that_mip_levels_blur() {
    // A pixel spans 8 texels along the stripes, and a sixteenth of one across them.
    let shader = fragment(
        "uniform sampler2D u_texture;",
        "texture(u_texture, vec2(.09375 + (gl_FragCoord.x - 8.5) / 256., gl_FragCoord.y / 2.))",
    );
    let stripes = format!("{:?}", [1, 1, 1, 0, 0, 0, 0, 0].repeat(32));
    let red = |keys: &str| {
        let scene = format!(
            "textures.t = {{ size = [16, 16], data = {stripes}, {keys} }}\npasses = [{{ shader = 'a.fs', texture = 't' }}]"
        );
        render(&scene, &[("a.fs", &shader)]).get_pixel(8, 8)[0]
    };
    assert!(red("mipmaps = true").abs_diff(96) < 3);
    assert!(red("anisotropy = 16") > 200);
}
