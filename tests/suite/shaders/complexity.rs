//! Shaders that would overflow the compiler's stack, or fill the memory when their calls are inlined.

use rtt_render::{Device, Options, Renderer, Size};

use super::{GREEN, main_image, render, with_shader};
use crate::support::{Sandbox, assert_mentions, assert_pixel};

/// Statements whose syntax trees are about `levels` deep.
fn chains(levels: usize) -> [String; 9] {
    [
        format!("c.g = p.x{};", " + p.x * p.y".repeat(levels)),
        format!("c.g = p.x{};", " / -p.y".repeat(levels)),
        format!("c.g = {}p.x;", "- ".repeat(levels)),
        format!("c.rg = p{};", ".yx".repeat(levels)),
        format!("{}p.x;", "c.g = ".repeat(levels)),
        format!("c.g = {}p.x;", "p.x < 0. ? 0. : ".repeat(levels / 2)),
        format!("{} c.g = 1.;", "if (p.x < 0.) { c.r = 1.; } else ".repeat(levels / 2)),
        format!("{} c.g = 1.;", "if (p.x > 0.) ".repeat(levels)),
        format!("c.g = {}p.x{};", "(".repeat(100), (" + p.y".repeat(levels / 100 - 2) + ")").repeat(100)),
    ]
}

/// Functions up to `f{levels}`, each of which calls the one before it twice.
fn doubling(levels: usize) -> Vec<String> {
    let level = |n: usize| format!("float f{}(float x) {{ return f{n}(x) + f{n}(x * 2.); }}", n + 1);
    ["float f0(float x) { return x; }".to_owned()].into_iter().chain((0..levels).map(level)).collect()
}

#[test]
fn long_chains_are_refused_at_their_line() {
    let macros = "#define A(x) x + x + x + x + x + x + x + x\nfloat a = A(A(A(A(iTime))));\n".to_owned();
    let call = |n: usize| format!("float f{}(float x) {{ return f{n}(x){}; }}", n + 1, " + x".repeat(500));
    let calls = format!("\nfloat f0(float x) {{ return x; }} {}\n", (0..5).map(call).collect::<String>());
    let bodies = chains(2200).map(|chain| format!("\n{}", main_image(&chain)));
    for source in bodies.into_iter().chain([macros, calls].map(|start| start + &main_image(""))) {
        assert_mentions(&with_shader(&source).fail("a.glsl", 2), &["a.glsl:2", "2048 levels", "split"]);
    }
}

#[test]
fn chains_under_the_limit_compile_on_a_small_stack() {
    let compile = || {
        let (sandbox, renderer) = (Sandbox::new(), Renderer::new(Device::Cpu).unwrap());
        let options = Options { size: Some(Size::square(1)), ..Options::default() };
        for chain in chains(2000) {
            let plan = rtt_render::load(Some(&sandbox.write("a.glsl", main_image(&chain))), &options).unwrap();
            renderer.play(&plan).map(drop).unwrap();
        }
    };
    std::thread::Builder::new().stack_size(2 << 20).spawn(compile).unwrap().join().unwrap();
}

#[test]
fn calls_that_multiply_are_refused() {
    let prototypes: String = (0..=24).map(|n| format!("float f{n}(float);")).collect();
    let backwards: String = doubling(24).into_iter().rev().collect();
    let decoys: String = (0..=24).map(|n| format!("float f{n}(vec2 v) {{ return v.x; }}")).collect();
    for functions in [doubling(24).concat(), prototypes + &backwards, decoys + &doubling(24).concat()] {
        let error = with_shader(&format!("\n{functions}\n{}", main_image(""))).fail("a.glsl", 2);
        assert_mentions(&error, &["a.glsl:2", "million tokens", "fewer places"]);
    }
    // Each level triples the value.
    let source = doubling(6).concat() + &main_image("c.g = float(f6(1.) == 729.);");
    assert_pixel(&render(&source, "--size 1"), (0, 0), GREEN);
}

#[test]
fn a_cheap_overload_is_not_charged_as_a_dear_one() {
    let level = |n: usize| {
        let sum = ["x", "y", "z", "w"].map(|part| format!("f{n}(v.{part})")).join(" + ");
        format!("float f{0}(float x) {{ return f{n}(x); }} float f{0}(vec4 v) {{ return {sum}; }}\n", n + 1)
    };
    let functions = doubling(0).concat() + &(0..20).map(level).collect::<String>();
    assert_pixel(&render(&(functions + &main_image("c.g = f20(vec4(.25));")), "--size 1"), (0, 0), GREEN);
}

#[test]
fn a_scenes_vertex_shader_has_the_same_limits() {
    let sandbox = Sandbox::new();
    sandbox.write("a.toml", "[shaders.own]\nvertex = 'a.vert'\nfragment = 'a.frag'\n[[passes]]\nshader = 'own'");
    sandbox.write("a.frag", "void main() { gl_FragColor = vec4(1); }");
    sandbox.write("a.vert", format!("in vec4 a;\nvoid main() {{ gl_Position = a{}; }}", " + a".repeat(20_000)));
    assert_mentions(&sandbox.fail("a.toml", 2), &["a.vert:2", "2048 levels"]);
}
