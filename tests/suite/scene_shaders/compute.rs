//! Compute shaders, storage buffers and images.

use super::*;

/// Draws frame 2, or requires the error of a driver that cannot.
#[track_caller]
fn assert_computes(scene: &str, files: &[(&str, &str)], expected: [u8; 4]) {
    let sandbox = folder(scene, files);
    if !has_compute() {
        return assert_mentions(&sandbox.fail("s.toml", 2), &["OpenGL", "is needed"]);
    }
    assert_pixel(&sandbox.snapshot("s.toml --start 2"), MIDDLE, expected);
    assert_eq!(
        sandbox.run("s.toml --frames 3 --format rgba --out -").stdout[2048..],
        *sandbox.picture("snapshot.png").as_raw()
    );
}

#[test]
fn a_buffer_starts_from_its_data_and_keeps_what_frames_write() {
    let step =
        "#version 430\nlayout(local_size_x = 1) in; layout(std430, binding = 3) buffer State { float x[]; } state;
        void main() { state.x[gl_WorkGroupID.x] += .1; }";
    let show = fragment("layout(std430) readonly buffer Shown { float x[3]; };", "vec4(x[0], x[1], x[2], 1)")
        .replace("330", "430");
    let scene = "buffers.b = { size = 12, data = [0.5] }
        passes = [{ shader = 'a.comp', dispatch = 2, uniforms.state = 'b' }, { shader = 'a.fs', uniforms.Shown = 'b' }]";
    assert_computes(scene, &[("a.comp", step), ("a.fs", &show)], rgb([0.8, 0.3, 0.0]));
    let phrase = if has_compute() { "12 bytes; give it 32" } else { "is needed" };
    assert_refused(scene, &[("a.comp", step), ("a.fs", &show.replace("x[3]", "x[8]"))], &[phrase]);
}

#[test]
fn an_image_is_cleared_each_frame_unless_it_is_kept() {
    let add = "#version 430\nlayout(local_size_x = 5, local_size_y = 3) in; layout(rgba32f) uniform image2D sum, step;
        void main() { ivec2 p = ivec2(gl_GlobalInvocationID); imageStore(sum, p, imageLoad(sum, p) + imageLoad(step, ivec2(0))); }";
    let show = fragment("uniform sampler2D u_texture;", "vec4(texelFetch(u_texture, ivec2(15), 0).rgb, 1)");
    for (clear, red) in [("", 0.2), ("clear = false", 0.6), ("clear = [0.3, 0, 0]", 0.5)] {
        let scene = format!(
            "targets.t.color = 'rgba32f'\ntextures.step = {{ size = [1, 1], data = [0.2, 0, 0, 0] }}
            [[passes]]\nshader = 'a.cs'\ndispatch = 't'\nuniforms = {{ sum = 't', step = 'step' }}\n{clear}
            [[passes]]\nshader = 'a.fs'\ntexture = 't'"
        );
        assert_computes(&scene, &[("a.cs", add), ("a.fs", &show)], rgb([red, 0.0, 0.0]));
        assert_refused(&scene.replace("'rgba32f'", "'rgba8'"), &[("a.cs", add)], &["`sum` is rgba32f"]);
    }
}

#[test]
fn a_fragment_shader_counts_its_pixels_in_an_image() {
    let count =
        "#version 430\nlayout(r32ui) uniform uimage2D total; void main() { imageAtomicAdd(total, ivec2(0), 1u); }";
    let show = fragment("uniform usampler2D u_texture;", "vec4(texelFetch(u_texture, ivec2(0), 0).r / 512., 0, 0, 1)");
    let scene = "targets.t = { size = [1, 1], color = 'r32ui' }
        passes = [{ shader = 'c.fs', uniforms.total = 't' }, { shader = 'a.fs', texture = 't' }]";
    assert_computes(scene, &[("c.fs", count), ("a.fs", &show)], rgb([0.5, 0.0, 0.0]));
}

#[test]
fn a_long_loop_is_not_cut_short() {
    let count = "#version 430\nlayout(local_size_x = 1) in; layout(rgba32f) uniform image2D total; uniform int steps;
        void main() { float x = 0.; for (int i = 0; i < steps; i++) x += float(i & 1); imageStore(total, ivec2(0), vec4(x / 1e5, 0, 0, 1)); }";
    let scene = "targets.t = { size = [1, 1], color = 'rgba32f' }
        passes = [{ shader = 'a.comp', dispatch = 1, uniforms = { total = 't', steps = 160000 } }, { texture = 't' }]";
    assert_computes(scene, &[("a.comp", count)], rgb([0.8, 0.0, 0.0]));
}

#[test]
fn a_block_or_an_image_with_nothing_behind_it_is_named() {
    for (declaration, expression, name) in [
        ("layout(std430) buffer Lights { vec4 all[]; };", "all[0]", "`Lights`"),
        ("layout(rgba8) readonly uniform image2D source;", "imageLoad(source, ivec2(0))", "`source`"),
    ] {
        let sandbox = folder(
            "passes = [{ shader = 'a.fs' }]",
            &[("a.fs", &fragment(declaration, expression).replace("330", "430"))],
        );
        for input in ["s.toml", "a.fs"] {
            assert_mentions(&sandbox.fail(input, 2), &[if has_compute() { name } else { "is needed" }]);
        }
    }
}
