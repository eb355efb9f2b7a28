//! Macros, include folders, dialects and entry points.

use super::*;

#[test]
fn macros_come_from_the_scene_its_shaders_and_the_command_line() {
    let shader = "#version 330\n#include <lib.glsl>\nout vec4 c;\n#ifdef OFF\n#error off\n#endif\nvoid main() { c = vec4(R / 2, G, blue(), ON); }";
    let scene = "include = 'own'\ndefines = { R = 1.0, G = '0.2', OFF = true, ON = true }
        shaders.s = { fragment = 'a.fs', defines = { G = 0.4, OFF = false } }\npasses = [{ shader = 's' }]";
    let files = [
        ("a.fs", shader),
        ("own/lib.glsl", "float blue() { return .6; }"),
        ("other/lib.glsl", "float blue() { return 1.; }"),
    ];
    let sandbox = folder(scene, &files);
    assert_pixel(&sandbox.snapshot("s.toml"), MIDDLE, rgb([0.5, 0.4, 0.6]));
    assert_pixel(&sandbox.snapshot("s.toml -DG -I other"), MIDDLE, rgb([0.5, 1.0, 1.0]));
    assert_pixel(&sandbox.snapshot("a.fs --size 16 -D R=0.4 -D G=0 -D ON -I own"), MIDDLE, rgb([0.2, 0.0, 0.6]));
    sandbox.write("in/suite.toml", "[cases.a]\ninput = '../s.toml'\ndefine = { G = 0 }\ninclude_dir = ['../other']");
    sandbox.run("check --suite in/suite.toml --update");
    assert_pixel(&sandbox.picture("in/goldens/a/frame_0000.png"), MIDDLE, rgb([0.5, 0.0, 1.0]));
    assert_mentions(&sandbox.fail("a.fs", 2), &["a.fs:2", "lib.glsl", "-I"]);
    assert_mentions(&sandbox.fail("a.fs -D 2x", 2), &["`2x`"]);
}

#[test]
fn one_file_holds_both_stages_behind_macros() {
    let source = "#pragma parameter GAIN \"Gain\" 1.0 0.0 2.0 0.1\n#if defined(VERTEX)
        attribute vec4 VertexCoord, TexCoord; varying vec4 TEX0; uniform mat4 MVPMatrix;
        void main() { gl_Position = MVPMatrix * VertexCoord; TEX0 = TexCoord; }
        #elif defined(FRAGMENT)\nvarying vec4 TEX0; void main() { gl_FragColor = TEX0; }\n#endif";
    let shared =
        "attributes = { VertexCoord = 'position', TexCoord = 'uv' }\nuniforms.MVPMatrix = 'model_view_projection'";
    for shader in ["'a.glsl'", "'s'\n[shaders.s]\nvertex = 'a.glsl'\nfragment = 'a.glsl'"] {
        assert_color(
            &format!("{shared}\n[[passes]]\nshader = {shader}"),
            &[("a.glsl", source)],
            rgb([8.5 / 16.0, 7.5 / 16.0, 0.0]),
        );
    }
}

#[test]
fn a_check_holds_es_shaders_to_their_language() {
    let es300 = "#version 300 es\nprecision highp float;\nout vec4 c;\nvoid main() { float x = 1.; c = vec4(x); }";
    let es100 = "#extension GL_OES_standard_derivatives : enable\nprecision mediump float;\n\nvoid main() { float x = 1.; gl_FragColor = vec4(x + dFdx(x)); }";
    for valid in
        [es300, es100, &es300.replace("300", "310")].into_iter().filter(|it| has_compute() || !it.contains("310"))
    {
        let sandbox = folder("passes = [{ shader = 'a.fs' }]", &[("a.fs", valid)]);
        sandbox.run("check s.toml --golden g.png --update");
        sandbox.write("a.fs", valid.replace("1.;", "1;"));
        sandbox.run("s.toml");
        let refused = crate::support::expect_exit(&mut sandbox.command("check s.toml --golden g.png"), 2);
        assert_mentions(&(refused.text() + &refused.stderr), &["not valid GLSL ES", "a.fs:4"]);
    }
}

#[test]
fn a_check_links_es_stages_as_es() {
    let vertex = "#version 300 es\nuniform float k; in vec4 a_position; void main() { gl_Position = a_position * k; }";
    let fragment = "#version 300 es\nprecision highp float; uniform float k; out vec4 c; void main() { c = vec4(k); }";
    let sandbox =
        folder("passes = [{ shader = ['a.vs', 'a.fs'], uniforms.k = 1 }]", &[("a.vs", vertex), ("a.fs", fragment)]);
    sandbox.run("check s.toml --golden g.png --update");
    sandbox.write("a.fs", fragment.replace("highp", "mediump"));
    let refused = crate::support::expect_exit(&mut sandbox.command("check s.toml --golden g.png"), 2);
    assert_mentions(&(refused.text() + &refused.stderr), &["not valid GLSL ES", "`k", "precision"]);
}

#[test]
fn a_version_past_the_drivers_runs_if_it_needs_nothing_new() {
    let shader = fragment("", "vec4(0, 1, 0, 1)").replace("330", "460 core");
    assert_color("passes = [{ shader = 'a.fs' }]", &[("a.fs", &shader)], GREEN);
}

#[test]
fn a_main_image_shader_is_a_pass() {
    let buffer = "void mainImage(out vec4 c, vec2 p) { c = vec4(iTime, iResolution.x / 10., 0, .6); }";
    let image = "void mainImage(out vec4 c, vec2 p) {
        vec4 t = texture(iChannel0, p / iResolution.xy); c = vec4(t.rg, t.a * texture(iChannel1, vec3(1)).r * iChannelResolution[0].y / 8., 0); }";
    let scene = "targets.t.size = [4, 8]\ntextures.sky = { type = 'cube', size = [1, 1], data = [1, 1, 1, 1, 1, 1] }
        passes = [{ target = 't', shader = 'b.glsl' }, { shader = 'i.glsl', texture = 't', uniforms.iChannel1 = 'sky' }]";
    let picture = folder(scene, &[("b.glsl", buffer), ("i.glsl", image)]).snapshot("s.toml --time 0.2");
    assert_pixel(&picture, MIDDLE, rgb([0.2, 0.4, 0.6]));
}

#[test]
fn faults_in_the_new_keys_name_their_line_and_remedy() {
    let cases: &[(&str, &[&str])] = &[
        ("targets.t.color = 'rg32i8'", &["the choices are"]),
        ("targets.t.color = 'r32u'", &["the choices are"]),
        ("passes = [{ cull = 'front_and_back' }]", &["the choices are"]),
        ("passes = [{ once = 1 }]", &["expected true or false, not 1"]),
        ("passes = [{ vertices = -3 }]", &["expected a whole number", "not -3"]),
        ("passes = [{ scissor = [0, 0, 1] }]", &["expected a list of 4, not a list of 3"]),
        ("targets.t = 'rgba8'", &["expected a table, not \"rgba8\""]),
        ("targets.t = { type = 'cube', size = [4, 8] }", &["squares"]),
        ("targets.t.type = '3d'", &["`layers`"]),
        ("targets.t.levels = 9", &["1 to 5 levels"]),
        ("targets.t = { layers = 2, samples = 4 }", &["one sample"]),
        ("output.color = 'r32ui'", &["integers"]),
        ("textures.t = { size = [2, 2], data = [1, 2, 3] }", &["3 numbers for 4 texels"]),
        ("textures.t = { type = 'cube', file = ['a.png'] }", &["six faces"]),
        ("buffers.b = { type = 'uint', data = [-1] }", &["whole numbers"]),
        ("passes = [{ level = 1 }]", &["no level 1"]),
        ("passes = [{ layer = 'index' }]", &["`repeat`"]),
        ("passes = [{ clear.each = ['#000'] }]", &["`repeat`"]),
        ("passes = [{ repeat = 0 }]", &["1 to 10000"]),
        ("passes = [{ repeat = 10000, draws = [{ repeat = 10000, mesh = 'cube' }] }]", &["repeat less"]),
        ("passes = [{ color = '#fff', blend = ['add', 'add'] }]", &["one for each"]),
        ("passes = [{ dispatch = 1, color = '#fff' }]", &["`color`"]),
        ("passes = [{ draws = [{ mesh = { position = [[0, 0], [1]] } }] }]", &["as many numbers"]),
        ("passes = [{ draws = [{ mesh = { position = [[0, 0]], indices = [1] } }] }]", &["0 to 0"]),
        ("passes = [{ target = 't', level = 1, texture = 't' }, {}]\ntargets.t.levels = 2", &["its own target"]),
        ("passes = [{ target = 't' }, { texture = 't.level1' }]\ntargets.t.levels = 2", &["level 1", "no pass draws"]),
    ];
    for (scene, phrases) in cases {
        assert_refused(scene, &[], &[&["s.toml:2"], *phrases].concat());
    }
}

#[test]
fn libretros_parameters_are_uniforms_with_defaults() {
    let source = "#pragma parameter GAIN \"Gain (x 2)\" 0.4 0.0 2.0 0.1\n#if defined(VERTEX)
        attribute vec4 a_position; void main() { gl_Position = a_position; }\n#elif defined(FRAGMENT)
        #ifdef PARAMETER_UNIFORM\nuniform float GAIN;\n#endif\nvoid main() { gl_FragColor = vec4(GAIN, 0, 0, 1); }\n#endif";
    for (keys, gain) in [("", 0.4), ("uniforms.GAIN = 0.8", 0.8)] {
        assert_color(&format!("[[passes]]\nshader = 'a.glsl'\n{keys}"), &[("a.glsl", source)], rgb([gain, 0.0, 0.0]));
    }
}

#[test]
fn a_fragment_shader_that_needs_its_engines_vertex_shader_is_told_so() {
    let shader = fragment("in vec4 fragColor;", "fragColor");
    assert_refused("passes = [{ shader = 'a.fs' }]", &[("a.fs", &shader)], &["`fragColor`", "built-in", "shader = ["]);
}
