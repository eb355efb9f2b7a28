//! The preprocessor, and WebGL's meaning.

use std::fs;

use rtt_render::{Device, Options, Renderer, Size};
use serde_json::json;

use super::{GREEN, main_image, render, with_shader};
use crate::support::{Sandbox, assert_mentions, assert_pixel, expect_exit, fixture};

fn webgl_shaders() -> Vec<std::path::PathBuf> {
    let mut paths: Vec<_> =
        fs::read_dir(fixture("shaders/webgl")).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    assert!(!paths.is_empty());
    paths
}

#[test]
fn shaders_mean_what_they_do_in_webgl() {
    let sandbox = Sandbox::new();
    for path in webgl_shaders() {
        for driver in ["llvmpipe", "softpipe"] {
            let mut command = sandbox.command("--size 2 --quiet --device cpu --out a.png");
            assert_eq!(expect_exit(command.arg(&path).env("GALLIUM_DRIVER", driver), 0).stderr, "");
            assert_eq!(sandbox.picture("a.png").into_raw(), GREEN.repeat(4), "{} on {driver}", path.display());
        }
    }
}

#[test]
fn undefined_arithmetic_gives_what_authors_expect_on_llvmpipe() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command("@shaders/undefined.glsl --size 1 --device cpu --out a.png");
    expect_exit(command.env("GALLIUM_DRIVER", "llvmpipe"), 0);
    assert_pixel(&sandbox.picture("a.png"), (0, 0), GREEN);
}

#[test]
fn macros_expand_as_in_c() {
    let source = "#define TWICE(f, x) f(f(x))\n#define NEXT(x) (x + 1)\n#define CALL NEXT\n#define NOTHING()\n\
        #define SPACED (2)\nconst int own = 3;\n#define own (own * 2)\n\
        #if 0\n#error hidden\n#elif defined(NEXT) && !defined LOST && 0x10 >> 2 == 010 / 2\n#define BRANCH 1\n\
        #else\n#define BRANCH 2\n#endif\n#undef LOST\n";
    let check = "c.g = float(TWICE(NEXT, CALL(\n1)) == 4 && NEXT(own) == 7 NOTHING() && -SPACED - -BRANCH == -1);";
    assert_pixel(&render(&(source.to_owned() + &main_image(check)), "--size 1"), (0, 0), GREEN);
}

#[test]
fn includes_are_relative_and_obey_conditions() {
    let includes =
        "\u{feff}#include \"lib/a.glsl\"\r\n#include \"lib/b.glsl\"\r\n#if 0\r\n#include \"lost\"\r\n#endif\r\n";
    let sandbox = with_shader(&(includes.to_owned() + &main_image("c.g = a + b;")));
    sandbox.write("lib/a.glsl", "#ifndef A\n#define A\n#include \"b.glsl\"\nfloat a = .75;\n#endif");
    sandbox.write("lib/b.glsl", "#pragma once\n#include \"../lib/a.glsl\"\nfloat b = .25;");
    assert_pixel(&sandbox.snapshot("a.glsl --size 1"), (0, 0), GREEN);
    sandbox.write("lib/b.glsl", "#pragma once\n\nfloat b = lost;");
    assert_mentions(&sandbox.fail("a.glsl", 2), &["b.glsl:3", "float b = lost;"]);
}

#[test]
fn a_guarded_file_counts_once_towards_the_limit() {
    let sandbox = with_shader(&("#include \"b.glsl\"\n".repeat(1000) + &main_image("c.g = b;")));
    sandbox.write(
        "b.glsl",
        format!("#ifndef B\n#define B\nfloat b = 1.{};\n#endif", " + 0.".repeat(100) + &" ".repeat(9000)),
    );
    assert_pixel(&sandbox.snapshot("a.glsl --size 1"), (0, 0), GREEN);
    sandbox.write("b.glsl", "#undef a_long_name_that_makes_the_line_count_for_more\n".repeat(200));
    assert_mentions(&sandbox.fail("a.glsl", 2), &["b.glsl", "limit", "#pragma once"]);
}

#[test]
fn faults_and_runaway_text_are_refused_at_their_line() {
    let doubling: String = (0..40).map(|level| format!("#define M{} M{level} M{level}\n", level + 1)).collect();
    let nesting: String =
        (1..60).map(|level| format!("struct S{level} {{ S{} a, b; }} s{level};", level - 1)).collect();
    for (source, phrases) in [
        ("\nvoid f() { g(1; }".to_owned(), ["a.glsl:2", "never closed"]),
        ("#define F(a) a\nF(1, 2)".to_owned(), ["a.glsl:2", "takes 1"]),
        (doubling + "M40", ["a.glsl:41", "limit"]),
        ("(".repeat(10_000), ["a.glsl:1", "limit"]),
        ("struct S0 { int a; } s0;".to_owned() + &nesting, ["a.glsl:1", "smaller"]),
        ("float huge[1 << 30];".to_owned(), ["a.glsl:1", "smaller"]),
    ] {
        assert_mentions(&with_shader(&format!("{source}\n{}", main_image(""))).fail("a.glsl", 2), &phrases);
    }
}

/// Mutants go as far as the driver's compiler, so that the analysis of loops sees them too.
#[test]
fn mutated_shaders_do_not_panic() {
    let (sandbox, renderer) = (Sandbox::new(), Renderer::new(Device::Cpu).unwrap());
    let mut seeds: Vec<_> = webgl_shaders().iter().map(|path| ("a.glsl", fs::read_to_string(path).unwrap())).collect();
    seeds.push(("a.glsl", super::loops::EVERY_KIND.to_owned()));
    seeds.push(("a.json", super::exports::with_buffers("ctype", [json!(1), json!(2)]).to_string()));
    let options = Options { size: Some(Size::square(1)), ..Options::default() };
    let (mut random, mut refused) = (fastrand::Rng::with_seed(11), 0);
    for (name, seed) in seeds.iter().cycle().take(600) {
        let mut pieces: Vec<_> = seed.split_inclusive([' ', ';', '(', ')', ',', '\n']).collect();
        for _ in 0..random.usize(1..4) {
            let (at, other) = (random.usize(..pieces.len()), random.usize(..pieces.len()));
            pieces[at] = [pieces[other], "", "struct ", "for () ", "[] ", "\n#", "é"][random.usize(..7)];
        }
        let path = sandbox.write(name, pieces.concat());
        let played = rtt_render::load(Some(&path), &options).and_then(|plan| renderer.play(&plan).map(drop));
        refused += usize::from(played.is_err());
    }
    assert!((1..600).contains(&refused), "{refused} were refused");
}
