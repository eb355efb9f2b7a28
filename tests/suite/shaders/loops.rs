//! llvmpipe's limit on loop iterations.

use super::{GREEN, main_image, render, with_shader};
use crate::support::{Sandbox, assert_mentions, assert_pixel};

/// Takes about 400,000 iterations, through every shape of loop and jump.
pub const EVERY_KIND: &str = "
    int first_past(int limit);
    void mainImage(out vec4 c, vec2 p) {
        int kept, small, down = 100000 + iFrame, rounds;
        for (int i = 0; i < 200; i++)
            for (int j = 0; j < 1000; j++)
                if (j % 50 == 0) continue; else kept++;
        for (int i = 0; i < 5000; i++) for (int j = 0; j < 3; j++) small += j;
        for (int i = 0; i < 4; i++) if (rounds++ < 3) i--;
        while (down > 7) down--;
        do rounds++; while (rounds < 10);
        c.g = float(kept == 196000 && small == 15000 && down == 7 && rounds == 10 && first_past(77777) == 77778);
    }
    int first_past(int limit) { for (int i; ; i++) { if (i > limit) return i; } }";

#[test]
fn long_loops_run_to_their_end() {
    assert_pixel(&render(EVERY_KIND, "--size 2"), (0, 0), GREEN);
}

#[test]
fn loops_that_only_look_short_run_to_their_end() {
    let helper = "void hold(inout int i, int n) { if (n < 90000) i = -1; }\n";
    for looping in [
        "for (int i = 0; i < 2; i++) if (++n < 90000) i--; n--;",
        "for (int i = 0; i < 1; i++) hold(i, ++n);",
        "for (int i = 0; i < 1 || n < 90000; i++) n++;",
        "for (int i = 0; i < 300; i++) for (int j = 0; j < 300; j++) n++;",
        "for (int i = 0; i < 90000; i++) n++; if (n < 90000) discard;",
    ] {
        let source = helper.to_owned() + &main_image(&format!("int n = iFrame; {looping} c.g = float(n == 90000);"));
        assert_pixel(&render(&source, "--size 1"), (0, 0), GREEN);
    }
}

#[test]
fn feedback_is_replayed_when_a_later_frame_is_cut() {
    let sandbox = Sandbox::new();
    let count = "c = texelFetch(iChannel0, ivec2(0), 0); for (int i = 0; i < 50000 * iFrame; i++) c.g++;";
    sandbox.write("toy/buffer_a.glsl", main_image(count));
    sandbox.write("toy/image.glsl", main_image("c.g = float(texelFetch(iChannel0, ivec2(0), 0).g == 3e5);"));
    sandbox.write("toy/channels.toml", "buffer_a.channel0 = 'buffer_a'\nimage.channel0 = 'buffer_a'");
    sandbox.run("toy --size 1 --frames 4 --out frames/");
    assert_pixel(&sandbox.picture("frames/frame_0003.png"), (0, 0), GREEN);
}

/// Drivers without the limit draw it, and the others must not pretend to.
#[test]
fn loops_past_all_help_are_never_drawn_wrong() {
    let sandbox = with_shader(&main_image("int n = iFrame; do n++; while (n < 90000); c.g = float(n == 90000);"));
    let output = sandbox.command("a.glsl --size 1 --out a.png").output().unwrap();
    if output.status.success() {
        assert_pixel(&sandbox.picture("a.png"), (0, 0), GREEN);
    } else {
        assert_mentions(&String::from_utf8_lossy(&output.stderr), &["a.glsl", "65535", "Mesa 26"]);
        assert!(!sandbox.path("a.png").exists());
    }
}
