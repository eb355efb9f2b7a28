//! Takes, blend shapes and skins.

use glam::Vec3;

use super::writer::*;
use super::*;

/// Where each part is along X.
#[track_caller]
fn assert_places(loaded: &Loaded, time: f64, expected: [f64; 2]) {
    for (part, expected) in loaded.model.parts.iter().zip(expected) {
        assert_close(part.transform.at(time).w_axis.x, expected);
    }
}

/// A is saved at 0 and B at `start`. Each has an action, and Blender has tried both on both.
fn paired([of_a, of_b]: [&str; 2], start: f64) -> Fbx {
    let mut fbx = Fbx::by(BLENDER);
    let nodes = [("A", 0.0), ("B", start)]
        .map(|(name, x)| (name, fbx.square(0, name, &format!("Lcl Translation={x},0,0"), "").0));
    for (name, node) in nodes {
        for (action, from, to) in [(of_b, start, start + 8.0), (of_a, 0.0, -4.0)] {
            let layer = fbx.take(&format!("{name}|{action}"), [0.0, 1.0]);
            fbx.animate(layer, node, "Lcl Translation", &[[0.0, from], [1.0, to]]);
        }
    }
    fbx
}

#[test]
fn blenders_objects_play_their_own_actions() {
    for (actions, start) in [(["AAction", "BAction"], 0.0), (["Left", "Right"], 10.0)] {
        let fbx = paired(actions, start);
        assert_places(&fbx.load(), 0.5, [-2.0, start]);
        assert_places(&fbx.play(Clip::All), 0.5, [-2.0, start + 4.0]);
        assert_places(&fbx.play(Clip::Named(actions[1].into())), 0.5, [0.0, start + 4.0]);
        assert_places(&fbx.play(Clip::Named(format!("B|{}", actions[0]))), 0.5, [0.0, -2.0]);
    }
}

#[test]
fn all_takes_play_from_their_own_starts_and_the_first_to_move_an_object_drives_it() {
    let mut fbx = Fbx::by(SDK);
    let [a, b] = ["A", "B"].map(|name| fbx.square(0, name, "Lcl Translation=0,0,0", "").0);
    let (first, second) = (fbx.take("First", [0.0, 1.0]), fbx.take("Second", [5.0, 7.0]));
    fbx.animate(first, a, "Lcl Translation", &[[0.0, 0.0], [1.0, 2.0]]);
    fbx.animate(first, b, "Lcl Translation", &[[0.0, 0.0], [1.0, 0.0]]);
    for node in [a, b] {
        fbx.animate(second, node, "Lcl Translation", &[[5.0, 0.0], [7.0, 20.0]]);
    }
    let loaded = fbx.play(Clip::All);
    assert_close(loaded.model.duration, 2.0);
    assert_places(&loaded, 0.5, [1.0, 5.0]);
    assert_places(&loaded, 1.5, [2.0, 15.0]);
}

#[test]
fn keys_show_and_hide_a_group_and_a_channel_with_none_changes_nothing() {
    let mut fbx = Fbx::by(SDK);
    let group = fbx.child(0, "Model::Group:Null", "Visibility=0", "");
    fbx.square(group, "Blinking", "", "");
    let layer = fbx.take("Blink", [0.0, 2.0]);
    fbx.animate(layer, group, "Visibility", &[[0.0, 1.0], [1.0, 0.0], [2.0, 0.0]]);
    // Old files have the property only in their takes.
    for list in ["Visibility=1", ""] {
        let node = fbx.square(0, "Steady", list, "").0;
        fbx.animate(layer, node, "Visibility", &[]);
    }
    assert_eq!([0.0, 1.5].map(|time| Loaded { time, ..fbx.load() }.area()), [3.0, 2.0]);
    assert_eq!(fbx.play(Clip::None).area(), 2.0);
}

#[test]
fn a_blend_shape_turns_normals_and_follows_blenders_vertex_group() {
    // The square's right edge rises by 2 at full weight. Each case gives half of that, so it slopes at 45°.
    for (percent, weights, is_animated) in [(50, "100,100", false), (100, "50,50", false), (0, "100,100", true)] {
        let mut fbx = Fbx::by(BLENDER);
        let geometry = fbx.square(0, "Square", "", "").1;
        let deformer = fbx.child(geometry, "Deformer::Keys:BlendShape", "", "");
        let list = format!("DeformPercent={percent}");
        let channel = fbx.child(deformer, "Deformer::Key:BlendShapeChannel", &list, &array("FullWeights", weights));
        let shape = array("Indexes", "1,2") + &array("Vertices", "0,0,2,0,0,2") + &array("Normals", "0,0,0,0,0,0");
        fbx.child(channel, "Geometry::Key:Shape", "", &shape);
        if is_animated {
            let layer = fbx.take("Rise", [0.0, 2.0]);
            fbx.animate(layer, channel, "DeformPercent", &[[0.0, 0.0], [2.0, 100.0]]);
        }
        let loaded = Loaded { time: 1.0, ..fbx.load() };
        assert_close(loaded.bounds()[1][2], 1.0);
        let (mesh, expected) = (loaded.model.parts[0].mesh.at(1.0), Vec3::new(-1.0, 0.0, 1.0).normalize());
        assert!(mesh.normals.len() == 4 && mesh.normals.iter().all(|normal| normal.abs_diff_eq(expected, 1e-5)));
    }
}

#[test]
fn a_mirrored_skin_still_faces_as_its_normals_do() {
    let mut fbx = Fbx::by(SDK);
    let geometry = fbx.square(0, "Square", "", "").1;
    let skin = fbx.child(geometry, "Deformer::Skin:Skin", "", "");
    let bind = ["Transform", "TransformLink"].map(|name| array(name, "1,0,0,0,0,1,0,0,0,0,1,0,0,0,0,1")).concat();
    let body = array("Indexes", "0,1,2,3") + &array("Weights", "1,1,1,1") + &bind;
    let cluster = fbx.child(skin, "Deformer::All:Cluster", "", &body);
    let bone = fbx.child(0, "Model::Bone:LimbNode", "Lcl Scaling=-1,1,1", "");
    fbx.link(bone, cluster, "");
    let loaded = fbx.load();
    assert_eq!((loaded.bounds()[0][0], loaded.model.parts[0].mesh.at(0.0).normals[0]), (-1.0, Vec3::Z));
    assert_eq!(loaded.facings(), [DVec3::Z / 2.0; 2]);
}
