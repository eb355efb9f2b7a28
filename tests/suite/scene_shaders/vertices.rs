//! Vertex data, primitives and the stages that make vertices.

use super::*;
use crate::support::{fixture, share_off};

const PASS_ON: &str = "#version 330\nin vec3 data; out vec4 c; void main() { c = vec4(data, 1); }";

/// Shows `expression` on a mesh that faces the viewer.
fn showing(declarations: &str, expression: &str) -> String {
    vertex(
        &format!("in vec4 a_position; out vec3 data; {declarations}"),
        &format!("gl_Position = a_position; data = {expression};"),
    )
}

#[test]
fn tangents_follow_u_and_bitangents_follow_v() {
    // u runs down the picture and v to the left, which mirrors the texture.
    let obj = "v -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\nvt 1 1\nvt 1 0\nvt 0 0\nvt 0 1\nf 1/1 2/2 3/3 4/4\n";
    let own = "mesh = { position = [[-1, -1], [3, -1], [-1, 3]], uv = [[0, 0], [0, 1], [-1, 0]] }";
    for (source, tangent, bitangent) in [
        ("mesh = 'plane'", [1.0, 0.5, 1.0], [0.5, 1.0, 0.5]),
        ("model = 'm.obj'", [0.5, 0.0, 0.0], [0.0, 0.5, 0.5]),
        (own, [0.5, 0.0, 1.0], [1.0, 0.5, 0.5]),
    ] {
        for (expression, expected) in [("a_tangent.xyw", tangent), ("a_bitangent", bitangent)] {
            let shader = showing("in vec4 a_tangent; in vec3 a_bitangent;", &format!("{expression} * .5 + .5"));
            let scene = format!("[[passes]]\nshader = ['a.vs', 'a.fs']\ndraws = [{{ {source} }}]");
            assert_color(&scene, &[("a.vs", &shader), ("a.fs", PASS_ON), ("m.obj", obj)], rgb(expected));
        }
    }
}

#[test]
fn every_shapes_tangents_are_unit_and_lie_in_its_surface() {
    let test = "vec3(0, abs(length(a_tangent) - 1.) < .001 && abs(dot(a_tangent, a_normal)) < .001, 0)";
    let shader =
        showing("in vec3 a_tangent, a_normal;", test).replace("= a_position", "= a_position * vec4(.9, .9, .9, 1)");
    for shape in ["disc", "cube", "sphere", "cylinder", "cone", "torus"] {
        let picture = render(
            &format!("passes = [{{ shader = ['a.vs', 'a.fs'], draws = [{{ mesh = '{shape}' }}] }}]"),
            &[("a.vs", &shader), ("a.fs", PASS_ON)],
        );
        assert!(
            picture.pixels().any(|it| it.0 == GREEN) && picture.pixels().all(|it| [GREEN, CLEAR].contains(&it.0)),
            "{shape}"
        );
    }
}

#[test]
fn data_that_a_mesh_lacks_is_named() {
    for (input, expression, mesh, name) in [
        ("in vec3 a_bitangent;", "a_bitangent", "mesh.position = [[0, 0], [1, 0], [0, 1]]", "`a_bitangent`"),
        ("in vec3 own;", "own", "mesh = 'cube'", "`own`"),
        ("in ivec4 a_joints;", "vec3(a_joints)", "mesh = 'cube'", "`a_joints`"),
        ("", "vec3(1)", "vertices = 3", "`a_position`"),
    ] {
        let scene = format!("passes = [{{ shader = ['a.vs', 'a.fs'], draws = [{{ {mesh} }}] }}]");
        assert_refused(&scene, &[("a.vs", &showing(input, expression)), ("a.fs", PASS_ON)], &["s.toml:2", name]);
    }
}

#[test]
fn a_shader_that_makes_its_own_corners_covers_its_target_or_is_told_how_many() {
    let listed = |corners: &str| format!("vec2[]({corners})[gl_VertexID]");
    for (corner, keys) in [
        ("vec2((gl_VertexID << 1) & 2, gl_VertexID & 2)".to_owned(), ""),
        ("vec2(uint(gl_VertexID) % 2u, gl_VertexID / 2)".to_owned(), ""),
        ("vec2(gl_VertexID == 1, gl_VertexID == 2) * 2.".to_owned(), "vertices = 3"),
        ("vec2(0x32 >> gl_VertexID & 1, 0x2c >> gl_VertexID & 1)".to_owned(), "vertices = 6"),
        (listed("vec2(0), vec2(1, 0), vec2(1), vec2(0, 1)"), "vertices = 4\nprimitive = 'triangle_fan'"),
    ] {
        let declarations = "out vec3 data; out gl_PerVertex { vec4 gl_Position; };";
        let shader =
            vertex(declarations, &format!("data = vec3(0, 1, 0); gl_Position = vec4({corner} * 2. - 1., 0, 1);"));
        let (pass, files) = ("[[passes]]\nshader = ['a.vs', 'a.fs']", [("a.vs", &*shader), ("a.fs", PASS_ON)]);
        assert!(render(&format!("{pass}\n{keys}"), &files).pixels().all(|it| it.0 == GREEN), "{corner}");
        if !keys.is_empty() {
            assert_refused(pass, &files, &["s.toml:3", "vertices = 3"]);
        }
    }
}

#[test]
fn attributes_are_constant_for_each_instance_or_for_each_vertex() {
    let declarations = "in vec4 corner; in mat4 place; in int red; in float green; in uint blue; out vec3 data;";
    let shader = vertex(declarations, "gl_Position = place * corner; data = vec3(red / 10., green, blue / 10.);");
    let moved = |x| format!("[0.5, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, {x}, 0, 0, 1]");
    let scene = format!(
        "meshes.quad = {{ indices = [0, 1, 2, 2, 1, 3], attributes = {{ corner = [[-1, -1], [1, -1], [-1, 1], [1, 1]], blue = [6, 6, 6, 6] }} }}
        [[passes]]\nshader = ['a.vs', 'a.fs']\n[[passes.draws]]\nmesh = 'quad'
        attributes = {{ place.per_instance = [{}, {}], red.per_instance = [2, 8], green.per_second = 0.2 }}",
        moved(-0.5),
        moved(0.5)
    );
    let picture = folder(&scene, &[("a.vs", &shader), ("a.fs", PASS_ON)]).snapshot("s.toml --time 2");
    assert_pixel(&picture, (2, 8), rgb([0.2, 0.4, 0.6]));
    assert_pixel(&picture, (13, 8), rgb([0.8, 0.4, 0.6]));
}

#[test]
fn each_primitive_joins_six_vertices_in_its_own_way() {
    let place = vertex("", "gl_Position = vec4(0, 0, 0, 1);");
    for (primitive, input, count) in [
        ("points", "points", 6),
        ("lines", "lines", 3),
        ("line_strip", "lines", 5),
        ("line_loop", "lines", 6),
        ("triangles", "triangles", 2),
        ("triangle_strip", "triangles", 4),
        ("triangle_fan", "triangles", 4),
        ("lines_adjacency", "lines_adjacency", 1),
        ("line_strip_adjacency", "lines_adjacency", 3),
        ("triangles_adjacency", "triangles_adjacency", 1),
        ("triangle_strip_adjacency", "triangles_adjacency", 1),
    ] {
        // Each primitive adds a tenth to the whole picture.
        let cover = format!(
            "#version 330\nlayout({input}) in; layout(triangle_strip, max_vertices = 3) out; out vec3 data;
            void main() {{ for (int i = 0; i < 3; i++) {{ data = vec3(.1); gl_Position = vec4(vec2(i & 1, i >> 1) * 4. - 1., 0, 1); EmitVertex(); }} }}"
        );
        let scene = format!(
            "output.color = 'rgba16'\npasses = [{{ shader = ['a.vs', 'a.gs', 'a.fs'], vertices = 6, blend = 'add', primitive = '{primitive}' }}]"
        );
        let files = [("a.vs", &*place), ("a.gs", &cover), ("a.fs", PASS_ON)];
        assert_color(&scene, &files, rgb([f64::from(count) / 10.0; 3]));
        if input == "lines" {
            assert_refused(&scene.replace(&format!("'{primitive}'"), "'points'"), &files, &["takes lines, not points"]);
        }
    }
}

#[test]
fn tessellation_makes_vertices_of_a_patch() {
    let control = "#version 400\nlayout(vertices = 1) out;
        void main() { gl_TessLevelOuter = float[](2, 2, 2, 2); gl_TessLevelInner = float[](2, 2); }";
    let evaluation = "#version 400\nlayout(quads) in; out vec3 data;
        void main() { gl_Position = vec4(gl_TessCoord.xy * 2. - 1., 0, 1); data = vec3(gl_TessCoord.x == .5, 0, 0); }";
    let files = [("a.vs", &*vertex("", "")), ("a.tcs", control), ("a.tes", evaluation), ("a.fs", PASS_ON)];
    let scene = "passes = [{ shader = ['a.vs', 'a.tcs', 'a.tes', 'a.fs'], vertices = 1, patch_vertices = 1 }]";
    if !has_compute() {
        return assert_refused(scene, &files, &["is needed for tessellation"]);
    }
    assert_pixel(&render(scene, &files), (4, 8), rgb([4.5 / 8.0, 0.0, 0.0]));
}

/// A triangle, one corner of which mostly follows a joint that moves.
const ARM: &str = r#"{"asset": {"version": "2.0"}, "skins": [{"joints": [1, 2]}],
    "nodes": [{"mesh": 0, "skin": 0}, {"translation": [-1, 0, 0], "children": [2]}, {}],
    "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "WEIGHTS_0": 1, "JOINTS_0": 4}}]}],
    "animations": [{"samplers": [{"input": 2, "output": 3}],
        "channels": [{"sampler": 0, "target": {"node": 2, "path": "translation"}}]}],
    "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"},
        {"bufferView": 0, "byteOffset": 36, "componentType": 5126, "count": 3, "type": "VEC4"},
        {"bufferView": 0, "byteOffset": 84, "componentType": 5126, "count": 2, "type": "SCALAR"},
        {"bufferView": 0, "byteOffset": 92, "componentType": 5126, "count": 2, "type": "VEC3"},
        {"bufferView": 0, "byteOffset": 116, "componentType": 5121, "count": 3, "type": "VEC4"}],
    "bufferViews": [{"buffer": 0, "byteLength": 128}], "buffers": [{"uri": "arm.bin", "byteLength": 128}]}"#;

#[test]
fn a_shader_skins_a_model_as_the_renderer_does() {
    let still = vertex(
        "in vec4 a_position; uniform mat4 u_model_view_projection;",
        "gl_Position = u_model_view_projection * a_position;",
    );
    let blend = "(bones[a_joints.x] * a_weights.x + bones[a_joints.y] * a_weights.y + bones[a_joints.z] * a_weights.z + bones[a_joints.w] * a_weights.w)";
    let skinning = still
        .replace("* a_position", &format!("* {blend} * a_position"))
        .replace("in vec4", "uniform mat4 bones[32]; in ivec4 a_joints; in vec4 a_weights,");
    let white = fragment("", "vec4(1)");
    let sandbox = folder("", &[("still.vs", &still), ("skin.vs", &skinning), ("a.fs", &white), ("arm.gltf", ARM)]);
    let numbers = [
        [0.0_f32, 0.0, 0.0, 2.0, 0.0, 0.0, 0.0, 0.0, 2.0].as_slice(),
        &[1.0, 0.0, 0.0, 0.0, 0.25, 0.75, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0],
        &[0.0, 1.0],
        &[0.0, 0.0, 0.0, 0.0, 0.0, -4.0],
    ];
    sandbox.write("arm.bin", [bytemuck::cast_slice(&numbers.concat()), &[0_u8, 1, 0, 0].repeat(3)[..]].concat());
    sandbox.write("flag.fbx", std::fs::read(fixture("models/flag.fbx")).unwrap());
    for model in ["arm.gltf", "flag.fbx"] {
        let draw = |shader, uniforms, time| {
            let draws = format!("draws = [{{ model = '{model}', uniforms = {{ {uniforms} }} }}]");
            sandbox.write(
                "s.toml",
                format!("[[passes]]\nshader = ['{shader}', 'a.fs']\ncamera.eye = [5, -12, 4]\n{draws}"),
            );
            sandbox.snapshot(&format!("s.toml --size 96 --time {time}"))
        };
        let expected = draw("still.vs", "", 0.5);
        assert!(share_off(&expected, &draw("still.vs", "", 0.0), 0) > 0.01, "{model} moves");
        assert!(share_off(&expected, &draw("skin.vs", "bones = 'joint_matrices'", 0.5), 0) < 0.001, "{model}");
    }
}

#[test]
fn each_part_of_a_model_gives_its_own_map() {
    let obj = "mtllib m.mtl\nv -1 -1 0\nv 0 -1 0\nv 0 3 0\nv 1 -1 0\nvt 0.5 0.9\nusemtl a\nf 1/1 2/1 3/1\nusemtl b\nf 2/1 4/1 3/1\n";
    let shader = fragment("uniform sampler2D map; in vec2 v_uv;", "texture(map, v_uv)");
    let scene = "passes = [{ shader = 'a.fs', uniforms.map = 'material.base_color', draws = [{ model = 'm.obj' }] }]";
    let sandbox =
        folder(scene, &[("m.obj", obj), ("m.mtl", "newmtl a\nmap_Kd a.png\nnewmtl b\nKd 0 0 1\n"), ("a.fs", &shader)]);
    RgbaImage::from_fn(8, 8, |_, y| if y < 4 { RED } else { GREEN }.into()).save(sandbox.path("a.png")).unwrap();
    let picture = sandbox.snapshot("s.toml");
    assert_pixel(&picture, (6, 12), RED);
    assert_pixel(&picture, (9, 12), BLUE);
}

#[test]
fn a_set_of_uv_that_a_mesh_lacks_is_zero_with_a_warning() {
    let files = [("a.vs", &*showing("in vec2 a_uv1;", "vec3(1, a_uv1)")), ("a.fs", PASS_ON)];
    assert_pixel(&assert_warned("passes = [{ shader = ['a.vs', 'a.fs'] }]", &files, &["`a_uv1`"]), MIDDLE, RED);
}

#[test]
fn an_attribute_of_old_glsl_gets_tangents_too() {
    let old = "attribute vec4 a_position, a_tangent; varying vec3 data;
        void main() { gl_Position = a_position; data = a_tangent.xyz; }";
    assert_color("passes = [{ shader = ['a.vs', 'a.fs'] }]", &[("a.vs", old), ("a.fs", PASS_ON)], RED);
}

#[test]
fn no_vertex_of_a_mesh_is_dropped_in_silence() {
    let scene =
        |keys| format!("passes = [{{ draws = [{{ mesh.position = [[-1, -1], [1, -1], [-1, 1], [1, 1]]{keys} }}] }}]");
    assert_refused(&scene(""), &[], &["s.toml:2", "4 vertices in groups of 3", "`primitive`"]);
    let picture = render(&scene(", primitive = 'triangle_strip'"), &[]);
    assert!(picture.pixels().all(|pixel| pixel.0 == [255; 4]));
}

#[test]
fn shapes_and_models_get_their_triangles_neighbours() {
    // Each open edge adds a fifth of red to the whole picture, and each with a wrong neighbour some green.
    let count = "#version 330\nlayout(triangles_adjacency) in; layout(triangle_strip, max_vertices = 3) out; out vec3 data;
        vec3 at(int corner) { return gl_in[corner % 6].gl_Position.xyz; }
        vec3 facing(int a, int b, int c) { return normalize(cross(at(b) - at(a), at(c) - at(a))); }
        void main() {
            vec3 sum = vec3(0);
            for (int i = 0; i < 6; i += 2)
                sum += at(i + 1) == at(i + 4) ? vec3(.2, 0, 0) : vec3(0, dot(facing(0, 2, 4), facing(i, i + 1, i + 2)) < -.01, 0);
            for (int i = 0; i < 3; i++) { data = sum; gl_Position = vec4(i == 1 ? 3 : -1, i == 2 ? 3 : -1, 0, 1); EmitVertex(); }
        }";
    let place = vertex("in vec4 a_position;", "gl_Position = a_position;");
    let square = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nf 1 2 3\nf 1 3 4";
    let files = [("a.vs", &*place), ("a.gs", count), ("a.fs", PASS_ON), ("m.obj", square)];
    for (what, open) in
        [("mesh = 'plane'", 0.8), ("mesh = 'cube'", 0.0), ("mesh = 'torus'", 0.0), ("model = 'm.obj'", 0.8)]
    {
        let scene = format!(
            "[[passes]]\nshader = ['a.vs', 'a.gs', 'a.fs']\nprimitive = 'triangles_adjacency'\nclear = '#000'
            blend = 'add'\ndepth_test = false\ndraws = [{{ {what} }}]"
        );
        assert_color(&scene, &files, rgb([open, 0.0, 0.0]));
    }
}
