//! No write replaces an input, by any road.

use crate::compare::square;
use crate::support::{Sandbox, assert_mentions};

/// A model in `in/` whose texture has this name.
fn textured(texture: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("in/a.obj", "mtllib a.mtl\nusemtl a\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nf 1/1 2/1 3/1\n");
    sandbox.write("in/a.mtl", format!("newmtl a\nmap_Kd {texture}\n"));
    sandbox.write(format!("in/{texture}"), square(200));
    sandbox
}

#[track_caller]
fn refuses(sandbox: &Sandbox, line: &str, code: i32, kept: &str) {
    let before = sandbox.read(kept);
    assert_mentions(&sandbox.fail(line, code), &["would be overwritten"]);
    assert_eq!(sandbox.read(kept), before);
}

#[test]
fn a_render_spares_its_texture_through_a_new_folder() {
    refuses(&textured("t.png"), "in/a.obj --out in/new/../t.png", 2, "in/t.png");
}

#[test]
fn a_thumbnail_spares_a_texture_and_the_environment() {
    refuses(&textured("o/a.obj.png"), "thumbs in/a.obj --out in/o", 1, "in/o/a.obj.png");
    let sandbox = textured("t.png");
    sandbox.write("o/a.obj.png", square(90));
    refuses(&sandbox, "thumbs in/a.obj --env o/a.obj.png --out o", 1, "o/a.obj.png");
}

#[test]
fn a_report_spares_an_input() {
    let sandbox = Sandbox::new();
    sandbox.write("r/report.json", square(200));
    sandbox.write("a.png", square(200));
    refuses(&sandbox, "compare r/report.json a.png --report r", 2, "r/report.json");
    sandbox.write("s/summary.md", "[cases.a]\nsize = 8");
    refuses(&sandbox, "check --suite s/summary.md --report s", 2, "s/summary.md");
}

#[test]
fn a_suites_outputs_spare_what_other_cases_use() {
    let sandbox = Sandbox::new();
    for (golden, flags) in [("o/a/frame_0000.png", "--out o"), ("d/a/frame_0000.diff.png", "--diff d")] {
        sandbox.write(golden, square(200));
        sandbox.write("s.toml", format!("[cases.a]\nsize = 16\n[cases.b]\ngolden = '{golden}'"));
        refuses(&sandbox, &format!("check --suite s.toml --case a {flags}"), 2, golden);
    }
    sandbox.write("report.json", "{}");
    sandbox.write("s.toml", "[cases.a]\nsize = 16\n[cases.b]\ninput = 'report.json'");
    refuses(&sandbox, "check --suite s.toml --case a --report .", 2, "report.json");
}

#[test]
fn a_render_spares_the_file_on_its_standard_input() {
    let sandbox = Sandbox::new();
    let file = std::fs::File::open(sandbox.write("a.png", square(200))).unwrap();
    crate::support::expect_exit(sandbox.command("- --input-format png --size 8 --out a.png").stdin(file), 2);
    assert_eq!(sandbox.read("a.png"), square(200));
}

#[test]
fn a_golden_spares_another_cases_texture() {
    let sandbox = textured("t.png");
    sandbox.write("s.toml", "[cases.a]\nsize = 16\ngolden = 'in/t.png'\n[cases.b]\nsize = 16\ninput = 'in/a.obj'");
    refuses(&sandbox, "check --suite s.toml --update", 2, "in/t.png");
    refuses(&sandbox, "check --suite s.toml --case a --update-all", 2, "in/t.png");
}
