//! Faults in scene files and their shaders point at the line.

use crate::support::{Sandbox, assert_mentions, fixture};

const TINTED: &str = "#version 330\nuniform vec3 tint;\nout vec4 c;\nvoid main() { c = vec4(tint, 1); }\n";

#[track_caller]
fn assert_refused(scene: &str, shader: &str, phrases: &[&str]) {
    let sandbox = Sandbox::new();
    sandbox.write("s.toml", scene);
    sandbox.write("a.frag", shader);
    sandbox.write("lib/noise.glsl", "// noise\n\nfloat noise() { return missing; }\n");
    assert_mentions(&sandbox.fail("s.toml", 2), phrases);
    assert!(!sandbox.path("snapshot.png").exists());
}

#[test]
fn faults_in_the_file_name_their_line_and_remedy() {
    let cases: &[(&str, &[&str])] = &[
        ("size = 8\n[[passes]]\nclaer = [0, 0, 0]", &["s.toml:3:1", "unknown key `claer`", "`clear`"]),
        ("[[passes]]\n\ncamera = { eye = [0, 0, 1], fvo = 3 }", &["s.toml:3", "`fvo`", "`fov`"]),
        ("[[passes]]\ndraws = [\n{ mesh = 'cuube' }]", &["s.toml:3", "`cube`"]),
        (
            "[[passes]]\n[[passes.draws]]\nmesh = 'cube'\ntransform = [{ rotate_y = { per_sec = 3 } }]",
            &["s.toml:4", "`per_second`"],
        ),
        ("targets.glow = {}\n[[passes]]\ntarget = 'glwo'", &["s.toml:3", "undefined target `glwo`", "`glow`"]),
        ("targets.glow = {}\n[[passes]]\ntexture = 'glo'", &["s.toml:3", "undefined texture", "`glow`"]),
        ("[[passes]]\ncamera = 'main'", &["s.toml:2", "undefined camera"]),
        ("[[passes]]\nshader = 'b.frag'", &["s.toml:2", "b.frag"]),
        ("textures.sky.file = 'sky.png'\n[[passes]]", &["s.toml:1", "sky.png"]),
        (
            "targets.t = {}\n[[passes]]\ntarget = 't'\ntexture = 't'\n[[passes]]",
            &["s.toml:4", "its own target", ".previous"],
        ),
        ("targets.t = {}\n[[passes]]\ntexture = 't'\n[[passes]]\ntarget = 't'", &["s.toml:3", "before this frame"]),
        ("targets.t = {}\n[[passes]]\ntexture = 't'", &["s.toml:3", "no pass draws"]),
        (
            "targets.t.size = [4, 4]\noutput.depth.from = 't'\n[[passes]]",
            &["s.toml:3", "different sizes", "512x512", "4x4"],
        ),
        (
            "targets.t.color.storage = 'renderbuffer'\n[[passes]]\ntarget = 't'\n[[passes]]\ntexture = 't'",
            &["s.toml:5", "renderbuffer"],
        ),
        ("targets.t.color = 'depth16'\n[[passes]]", &["s.toml:1", "colour format"]),
        ("targets.t.size = 256\n[[passes]]", &["s.toml:1", "[width, height]"]),
        ("targets.t.size = [65000, 8]\n[[passes]]\ntarget = 't'\n[[passes]]", &["`t`", "driver's limit"]),
        ("[[passes]]\ncolor = [1, 1, 1]\nstencil = {}", &["s.toml:1", "stencil = true"]),
        ("[[passes]]\nclear = [1, 0]", &["s.toml:2", "colour"]),
        ("[[passes]]\nclear = [nan, 0, 0]", &["s.toml:2", "finite"]),
        ("[[passes]]\ncamera = { eye = [0, 0, 0] }", &["s.toml:2", "the eye"]),
        ("[[passes]]\nviewport = [0, 0, 256, 256]", &["s.toml:2", "shares"]),
        ("[[passes]]\ncolor.keys = [\n{ time = 1, value = 0 },\n{ time = 1, value = 0 }]", &["s.toml:4", "later"]),
        ("[[passes]]\nshader = 'a.frag'\nuniforms.tint = 1", &["s.toml:3", "`tint`", "vec3", "1 number"]),
        ("[[passes]]\nshader = 'a.frag'\nuniforms.tnit = 1", &["s.toml:3", "no uniform `tnit`", "`tint`"]),
        ("[[passes]]\nshader = 'a.frag'\nuniforms.tint = 'eyes'", &["s.toml:3", "undefined name", "`eye`"]),
        ("[[passes]]\nclear = [51, 102, 153]", &["s.toml:2", "255"]),
        ("[[passes]]\nonce = true\n[[passes]]", &["s.toml:3", "clear = false"]),
        ("targets.'a.b' = {}\n[[passes]]", &["s.toml:1", "dot"]),
        ("size = [0, 4]\n[[passes]]", &["s.toml:1", "empty"]),
        ("version = 2", &["s.toml:1", "upgrade"]),
        ("size = 4", &["no pass draws the output"]),
        ("size = [4,\n[[passes]]", &["s.toml:2"]),
    ];
    for (scene, phrases) in cases {
        assert_refused(scene, TINTED, phrases);
    }
}

#[test]
fn faults_in_shaders_name_the_users_file_and_line() {
    let cases: &[(&str, &[&str])] = &[
        ("/* two\nlines */\nvoid main() {\n  gl_FragColor = oops;\n}", &["a.frag:4", "gl_FragColor = oops;"]),
        ("#version 300 es\n#include \"lib/noise.glsl\"\nvoid main() {}", &["noise.glsl:3", "return missing"]),
        ("\n#include \"absent.glsl\"\nvoid main() {}", &["a.frag:2", "absent.glsl"]),
        ("#include \"a.frag\"\nvoid main() {}", &["a.frag:1", "includes itself"]),
        ("uniform sampler2D sky; void main() { gl_FragColor = texture2D(sky, vec2(0)); }", &["s.toml:2", "`sky`"]),
        ("varying vec4 lost; void main() { gl_FragColor = lost; }", &["s.toml:2", "lost"]),
        ("float nothing;", &["s.toml:2", "main"]),
    ];
    for (shader, phrases) in cases {
        assert_refused("[[passes]]\nshader = 'a.frag'", shader, phrases);
    }
}

#[test]
fn a_name_that_misses_inside_an_array_or_a_struct_is_refused() {
    let shader =
        "struct L { vec4 hue; }; uniform L lamp; uniform float w[2]; void main() { gl_FragColor = lamp.hue * w[1]; }";
    for (name, nearest) in [("w[2]", "2 elements"), ("lamp", "`lamp.hue`"), ("lamp.hew", "`lamp.hue`")] {
        let scene = format!("[[passes]]\nshader = 'a.frag'\nuniforms.'{name}' = 1");
        assert_refused(&scene, shader, &["s.toml:3", "cannot be set", nearest]);
    }
}

#[test]
fn a_uniform_with_no_value_is_named_and_set_checks_its_type() {
    let sandbox = Sandbox::new();
    sandbox.write("s.toml", "size = 4\npasses = [{ shader = 'a.frag' }]");
    sandbox.write("a.frag", TINTED);
    assert_mentions(&sandbox.run("s.toml").stderr, &["no value", "`tint`"]);
    assert_eq!(sandbox.run("s.toml --quiet --set tint=#102030").stderr, "");
    assert_mentions(&sandbox.fail("s.toml --set tint=1,2", 2), &["vec3", "2 numbers"]);
    assert_mentions(&sandbox.fail("s.toml --set tnt=1", 2), &["`tnt`", "`tint`"]);
}

#[test]
fn mutated_scenes_load_or_fail_without_a_panic() {
    let sandbox = Sandbox::new();
    for entry in std::fs::read_dir(fixture("examples")).unwrap().flatten() {
        sandbox.write(entry.file_name(), std::fs::read(entry.path()).unwrap());
    }
    let mut random = fastrand::Rng::with_seed(3);
    let swaps = ["0", "-1", "1e308", "4294967295", "[]", "{}", "''", "false", "'output'", "[0, 0]", "'é.depth'"];
    let mut refused = 0;
    for name in ["bloom", "mirror", "shadow_map", "trails", "depth_of_field"]
        .into_iter()
        .chain(["deferred", "mip_bloom", "particles", "point_shadows", "reflection"])
        .cycle()
        .take(300)
    {
        let text = String::from_utf8(sandbox.read(&format!("{name}.toml"))).unwrap();
        let start = random.choice(text.match_indices("= ").collect::<Vec<_>>()).unwrap().0 + 2;
        let close = if text[start..].starts_with('[') { "]" } else { ",}\n" };
        let end = start + text[start..].find(|c| close.contains(c)).unwrap() + usize::from(close == "]");
        let path = sandbox.write("mutant.toml", [&text[..start], random.choice(swaps).unwrap(), &text[end..]].concat());
        refused += usize::from(rtt_render::load(Some(&path), &Default::default()).is_err());
    }
    assert!((100..300).contains(&refused), "{refused}");
}
