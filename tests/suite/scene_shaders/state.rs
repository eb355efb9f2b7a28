//! Clears, blending and rasterisation.

use super::*;

#[test]
fn an_output_with_fewer_than_four_components_is_opaque() {
    for (declaration, body, expected) in [
        ("out vec3 c;", "c = vec3(1, 0, 0);", RED),
        ("layout(location = 0) out vec2 c;", "c.g = 1.; if (gl_FragCoord.x > 0.) return; c.r = 1.;", GREEN),
        ("out float c;", "c = 1.;", RED),
        ("out vec3 c[1];", "c[0].b = 1.;", BLUE),
    ] {
        assert_color("passes = [{ shader = 'a.fs' }]", &[("a.fs", &vertex(declaration, body))], expected);
    }
    assert_color(
        "output.color = 'rgb8'\npasses = [{ shader = 'a.fs' }]",
        &[("a.fs", &fragment("", "vec4(0, 0, 1, 0)"))],
        BLUE,
    );
}

#[test]
fn a_shader_that_only_seems_opaque_keeps_its_alpha() {
    for (body, alpha) in [
        ("c = vec4(0, 0, 0, 1.0f); c.rg = vec2(0);", 255),
        ("c = vec4(0, 0, 0, 1); c.a = .2;", 51),
        ("c = vec4(0, 0, 0, 1) * .2;", 51),
        ("c = vec4(1); c[3] = .2;", 51),
        ("c = vec4(1); fade(c);", 51),
        ("if (gl_FragCoord.x < 0.) c = vec4(1);", 0),
        ("if (gl_FragCoord.x < 0.) { c = vec4(1); }", 0),
        ("if (gl_FragCoord.x > 0.) return; c = vec4(1);", 0),
        ("if (gl_FragCoord.x > 0.) discard; c = vec4(1);", 0),
        ("vec4 c = vec4(1); c = vec4(1);", 0),
    ] {
        let shader = vertex("out vec4 c; void fade(inout vec4 color) { color *= .2; }", body);
        let sandbox = folder("passes = [{ shader = 'a.fs' }]", &[("a.fs", &shader)]);
        assert_eq!(sandbox.snapshot("s.toml").get_pixel(8, 8)[3], alpha, "{body}");
        assert_eq!(image::open(sandbox.path("snapshot.png")).unwrap().color().has_alpha(), alpha < 255, "{body}");
    }
}

#[test]
fn a_blank_golden_is_written_only_when_asked_for() {
    let sandbox = folder("passes = [{ shader = 'a.fs' }]", &[("a.fs", &fragment("", "vec4(1, 0, 0, 0)"))]);
    let refused = crate::support::expect_exit(&mut sandbox.command("check s.toml --golden g.png --update"), 2);
    assert_mentions(&(refused.text() + &refused.stderr), &["fully transparent", "--allow-blank"]);
    assert!(!sandbox.path("g.png").exists());
    sandbox.run("check s.toml --golden g.png --update --allow-blank");
    sandbox.run("check s.toml --golden g.png");
    sandbox.write("suite.toml", "[cases.a]\ninput = 's.toml'\nallow_blank = true");
    sandbox.run("check --suite suite.toml --update");
}

#[test]
fn each_attachment_has_its_own_clear_and_blend() {
    let write = "#version 330\nlayout(location = 0) out vec4 c[3]; void main() { c[0] = c[1] = c[2] = vec4(.5); }";
    let show = fragment(
        "uniform sampler2D t[3];",
        "vec4(texture(t[0], vec2(0)).r, texture(t[1], vec2(0)).r, texture(t[2], vec2(0)).r, 1)",
    );
    let scene = "targets.t.color = ['rgba16f', 'r16f', 'rgba8']
        [[passes]]\ntarget = 't'\nshader = 'w.fs'\nclear = [[0.3, 0, 0], 0.4, '#fff']
        blend = ['add', { src = 'zero', dst = 'one_minus_src_color' }, 'none']
        [[passes]]\nshader = 'a.fs'\nuniforms.t = ['t', 't.color1', 't.color2']";
    assert_color(scene, &[("w.fs", write), ("a.fs", &show)], rgb([0.8, 0.2, 0.5]));
}

#[test]
fn a_scissor_crops_without_moving_and_is_the_same_in_tiles() {
    let ramp = fragment("in vec2 v_uv;", "vec4(v_uv, 0, 1)");
    let sandbox = folder(
        "passes = [{ clear = '#00f' }, { shader = 'a.fs', scissor = [0.25, 0, 0.5, 0.75] }]",
        &[("a.fs", &ramp)],
    );
    let picture = sandbox.snapshot("s.toml --size 40");
    assert_pixel(&picture, (10, 10), rgb([10.5 / 40.0, 29.5 / 40.0, 0.0]));
    [(9, 10), (30, 10), (10, 9)].into_iter().for_each(|outside| assert_pixel(&picture, outside, BLUE));
    assert_eq!(crate::support::share_off(&picture, &sandbox.snapshot("s.toml --size 40 --tile-size 16"), 1), 0.0);
}

#[test]
fn offset_clamp_and_wireframe_change_what_is_rasterised() {
    let after_red = |keys: &str| {
        format!(
            "passes = [{{ draws = [{{ mesh = 'plane', color = '#f00' }}, {{ mesh = 'plane', color = '#0f0', {keys} }}] }}]"
        )
    };
    assert_color(&after_red("polygon_offset = [0, 4]"), &[], RED);
    assert_color(&after_red("polygon_offset = [0, -4]"), &[], GREEN);
    let nearer = "transform = [{ translate = [0, 0, -2] }]";
    assert_color(&after_red(nearer), &[], RED);
    assert_color(&after_red(&format!("{nearer}, depth_clamp = true")), &[], GREEN);
    let picture = render(&after_red("wireframe = true, depth_test = false"), &[]);
    assert_pixel(&picture, (7, 8), GREEN);
    assert_pixel(&picture, (4, 4), RED);
}

#[test]
fn a_clip_distance_clips_only_its_own_draw() {
    let shader = vertex("in vec4 a_position;", "gl_Position = a_position; gl_ClipDistance[0] = a_position.x;");
    let scene = "passes = [{ color = '#00f' }, { shader = ['a.vs', 'a.fs'] }, { color = [0, 0.2, 0], blend = 'add' }]";
    let picture = render(scene, &[("a.vs", &shader), ("a.fs", &fragment("", "vec4(1, 0, 0, 1)"))]);
    assert_pixel(&picture, (7, 8), rgb([0.0, 0.2, 1.0]));
    assert_pixel(&picture, MIDDLE, rgb([1.0, 0.2, 0.0]));
}

#[test]
fn a_lit_model_is_a_pass_that_later_ones_process() {
    let model = crate::support::fixture("models/awkward/clean.stl");
    let pass = format!(
        "clear = '#000'\ncamera = {{ eye = [90, 70, 80], far = 500 }}\ndraws = [{{ model = '{}' }}]",
        model.display()
    );
    let invert = fragment("uniform sampler2D u_texture; in vec2 v_uv;", "vec4(1. - texture(u_texture, v_uv).rgb, 1)");
    let mut expected = render(&format!("[[passes]]\n{pass}"), &[]);
    assert!(expected.pixels().any(|pixel| pixel[2] > 100));
    image::imageops::invert(&mut expected);
    let scene =
        format!("targets.t = {{}}\n[[passes]]\ntarget = 't'\n{pass}\n[[passes]]\nshader = 'a.fs'\ntexture = 't'");
    assert_eq!(crate::support::share_off(&expected, &render(&scene, &[("a.fs", &invert)]), 1), 0.0);
}
