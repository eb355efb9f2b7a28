//! Blocks, arrays, structs and built-in values.

use super::*;

#[test]
fn a_block_is_filled_by_its_members_names_in_any_layout() {
    let mut random = fastrand::Rng::with_seed(15);
    let types = [
        ("float", 1, 1),
        ("vec3", 1, 3),
        ("ivec2", 1, 2),
        ("uint", 1, 1),
        ("mat3", 3, 3),
        ("mat2x4", 2, 4),
        ("mat4x3", 4, 3),
    ];
    for (layout, instance, prefix) in
        [("std140", "", ""), ("std140, row_major", "b", "B."), ("shared", "b", "b."), ("packed", "b", "")]
    {
        let (mut members, mut values, mut tests) = (String::new(), String::new(), Vec::new());
        for member in 0..8 {
            let ((name, columns, rows), length) = (random.choice(types).unwrap(), random.usize(1..4));
            let numbers: Vec<_> = (0..length * columns * rows).map(|_| random.u8(..)).collect();
            members += &format!("{name} m{member}[{length}]; ");
            values += &format!("uniforms.{prefix}m{member} = {numbers:?}\n");
            let owner = if instance.is_empty() { "" } else { "b." };
            for (element, numbers) in numbers.chunks(columns * rows).enumerate() {
                let list = format!("{numbers:?}").replace(['[', ']'], "");
                tests.push(format!("{owner}m{member}[{element}] == {name}({list})"));
            }
        }
        let block = format!("layout({layout}) uniform B {{ {members} }} {instance};");
        let shader = fragment(&block, &format!("vec4(0, {}, 0, 1)", tests.join(" && ")));
        assert_color(&format!("[[passes]]\nshader = 'a.fs'\n{values}"), &[("a.fs", &shader)], GREEN);
    }
}

#[test]
fn each_draw_has_its_own_values_in_a_block() {
    let shader = fragment("uniform B { mat4 u_view; vec4 u_color; float unread; };", "u_color * u_view[0][0]");
    let half =
        |color, x| format!("{{ mesh = 'plane', color = '{color}', transform = [{{ translate = [{x}, 0, 0] }}] }}");
    let scene = format!("[[passes]]\nshader = 'a.fs'\ndraws = [{}, {}]", half("#f00", -1), half("#00f", 1));
    let picture = render(&scene, &[("a.fs", &shader)]);
    assert_pixel(&picture, (2, 8), RED);
    assert_pixel(&picture, (13, 8), BLUE);
}

#[test]
fn one_rule_names_the_parts_of_numbers_and_samplers() {
    let declarations = "struct L { float gain[2]; sampler2D map; }; uniform L lamps[2]; uniform sampler2D maps[2]; uniform float w[3];";
    let color = "vec4(lamps[1].gain[1] * texture(lamps[1].map, vec2(0)).r, texture(maps[1], vec2(0)).r, w[2], 1)";
    let shader = fragment(declarations, color);
    let textures = "textures = { dim = { size = [1, 1], data = 0.2 }, bright = { size = [1, 1], data = 0.8 } }";
    for uniforms in [
        "'lamps[1].gain[1]' = 0.5, 'lamps[1].map' = 'bright', 'lamps[0].map' = 'dim', 'maps[1]' = 'dim', 'w[2]' = 0.6",
        "lamps = [{ gain = [0, 0], map = 'dim' }, { gain = [0, 0.5], map = 'bright' }], maps = ['bright', 'dim'], w = [0, 0, 0.6]",
        "lamps = [{ map = 'dim' }, { gain = [0, { start = 0.5, per_second = 1 }], map = 'bright' }], maps = ['dim', 'dim'], w = [0, 0, 0], 'w[2]' = 0.6",
    ] {
        let scene = format!("{textures}\n[[passes]]\nshader = 'a.fs'\nuniforms = {{ {uniforms} }}");
        assert_color(&scene, &[("a.fs", &shader)], rgb([0.4, 0.2, 0.6]));
    }
}

#[test]
fn a_fields_own_type_says_whether_its_colours_have_alpha() {
    let shader = fragment("struct P { vec4 hues[4]; }; uniform B { P palette; } b;", "b.palette.hues[1]");
    let scene = "passes = [{ shader = 'a.fs', uniforms.b.palette.hues = ['#f00', '#0f0', '#00f', '#fff'] }]";
    assert_color(scene, &[("a.fs", &shader)], GREEN);
}

#[test]
fn what_is_read_and_not_supplied_is_named() {
    for (declarations, expression, uniforms, name) in [
        ("uniform B { vec4 tint; vec4 other; };", "tint * other", "other = [1, 1, 1]", "`tint`"),
        ("uniform float w[3];", "vec4(w[0] + w[2])", "'w[0]' = 1", "`w[2]`"),
        ("uniform samplerCube sky;", "texture(sky, vec3(1))", "", "`sky`"),
    ] {
        let scene = format!("[[passes]]\nshader = 'a.fs'\nuniforms = {{ {uniforms} }}");
        assert_refused(&scene, &[("a.fs", &fragment(declarations, expression))], &["s.toml:3", name, "has no"]);
    }
}

#[test]
fn an_array_that_is_indexed_by_a_variable_may_be_partly_given() {
    let shader = fragment("uniform float w[8]; uniform int n;", "vec4(w[n], w[n + 1], 0, 1)");
    let sandbox = folder("[[passes]]\nshader = 'a.fs'\nuniforms = { w = [0, 1], n = 1 }", &[("a.fs", &shader)]);
    assert_mentions(&sandbox.run("s.toml").stderr, &["warning", "`w`", "zero"]);
    assert_pixel(&sandbox.picture("snapshot.png"), MIDDLE, RED);
    assert_pixel(&sandbox.snapshot("s.toml --set w[2]=1"), MIDDLE, [255, 255, 0, 255]);
}

#[test]
fn the_scenes_uniforms_are_for_every_shader_that_has_them() {
    let (red, green) =
        (fragment("uniform float k;", "vec4(k, 0, 0, 1)"), fragment("uniform float k;", "vec4(0, k, 0, 1)"));
    let files = [("r.fs", &*red), ("g.fs", &green)];
    let passes = "passes = [{ shader = 'r.fs' }, { shader = 'g.fs', blend = 'add', uniforms.k = 0.8 }]";
    assert_color(&format!("uniforms.k = 0.4\n{passes}"), &files, rgb([0.4, 0.8, 0.0]));
    assert_refused(&format!("uniforms = {{ k = 1, lost = 2 }}\n{passes}"), &files, &["s.toml:2", "`lost`"]);
}

#[test]
fn sizes_and_the_inverse_view_projection_are_built_in() {
    let declarations = "uniform vec2 size, texel; uniform mat4 u_inverse_view_projection;";
    // The middle of the near plane is 1 in front of the eye.
    let near = "u_inverse_view_projection * vec4(0, 0, -1, 1)";
    let shader = fragment(declarations, &format!("vec4(size.x / 10., texel.y, ({near}).z / ({near}).w / 10., 1)"));
    let scene = "targets.t.size = [4, 5]\n[[passes]]\nshader = 'a.fs'\ncamera = { eye = [0, 0, 7], near = 1 }
        uniforms = { size = 't.size', texel = 't.texel_size' }";
    assert_color(scene, &[("a.fs", &shader)], rgb([0.4, 0.2, 0.6]));
}

#[test]
fn repeats_count_and_take_their_values_in_turn() {
    let step = fragment(
        "uniform sampler2D u_texture; uniform int u_index; uniform vec3 way;",
        "vec4(texelFetch(u_texture, ivec2(0), 0).rgb + way * u_index / 10., 1)",
    );
    let scene = "targets = { seed = {}, ping = { color = 'rgba32f' }, pong = { color = 'rgba32f' } }
        [[passes]]\ntarget = 'seed'\nclear = [0, 0, 1]
        [[passes]]\nrepeat = 5\nshader = 'a.fs'\ntarget.each = ['ping', 'pong']
        texture = { first = 'seed', each = ['pong', 'ping'] }\nuniforms.way.each = [[1, 0, 0], [0, 1, 0]]
        [[passes]]\ntexture = 'ping'";
    assert_color(scene, &[("a.fs", &step)], rgb([0.6, 0.4, 1.0]));
    let draw = "repeat = 2, mesh = 'plane', color.each = ['#f00', '#00f'], transform = [{ translate.each = [[-1, 0, 0], [1, 0, 0]] }]";
    let picture = render(&format!("passes = [{{ draws = [{{ {draw} }}] }}]"), &[]);
    assert_pixel(&picture, (2, 8), RED);
    assert_pixel(&picture, (13, 8), BLUE);
}

#[test]
fn plain_uniforms_with_no_value_are_zero_and_are_all_named() {
    let shader = fragment("struct L { float a, b; }; uniform L l; uniform float k;", "vec4(l.a, l.b, k, 1)");
    let (scene, files) = ("passes = [{ shader = 'a.fs', uniforms.'l.a' = 1 }]", [("a.fs", &*shader)]);
    assert_pixel(&assert_warned(scene, &files, &["`l.b` has no value", "`k` has no value"]), MIDDLE, RED);
    folder(scene, &files).run("check s.toml --golden g --update");
}

#[test]
fn each_is_a_free_name_outside_repeats() {
    let scene = "targets.each = {}
        passes = [{ target = 'each', shader = 'a.fs', uniforms.each = [0, 1, 0] }, { texture = 'each' }]";
    assert_color(scene, &[("a.fs", &fragment("uniform vec3 each;", "vec4(each, 1)"))], GREEN);
}

#[test]
fn a_subroutine_is_chosen_by_its_functions_name() {
    let shader = "#version 400\nsubroutine float Gain(); subroutine vec4 Look(float k); out vec4 c;
        subroutine uniform Gain gain; subroutine uniform Look look;
        subroutine(Look) vec4 red(float k) { return vec4(k, 0, 0, 1); }
        subroutine(Gain) float dim() { return .2; } subroutine(Gain) float bright() { return .8; }
        subroutine(Look) vec4 blue(float k) { return vec4(0, 0, k, 1); }
        void main() { c = look(gain()); }";
    let files = [("a.fs", shader)];
    assert_refused("passes = [{ shader = 'a.fs', uniforms.look = 'dim' }]", &files, &["`look`", "`red`, `blue`"]);
    if has_compute() {
        let scene = "passes = [{ shader = 'a.fs', uniforms = { look = 'blue', gain = 'dim' } },
            { shader = 'a.fs', blend = 'add', uniforms = { look = 'red', gain = 'bright' } }]";
        assert_color(scene, &files, rgb([0.8, 0.0, 0.2]));
        assert_warned("passes = [{ shader = 'a.fs' }]", &files, &["subroutine `look`"]);
    }
}

#[test]
fn a_picture_that_misses_its_sampler_is_shown_the_way() {
    let shader = fragment("uniform sampler2D map; uniform vec2 TextureSize;", "texture(map, TextureSize)");
    for (keys, phrase) in [
        ("texture = 't'", "`uniforms.map = \"t\"`"),
        ("uniforms.map = 'a.png'", "`file = \"a.png\"`"),
        ("uniforms.Texture = 't'", "the choices are `TextureSize`, `map`"),
    ] {
        let scene = format!("textures.t = {{ size = [1, 1], data = 1 }}\npasses = [{{ shader = 'a.fs', {keys} }}]");
        assert_refused(&scene, &[("a.fs", &shader), ("a.png", "")], &[phrase]);
    }
}
