//! Visibility, handedness and cameras.

use crate::world::Lens;

use super::writer::*;
use super::*;

fn hidden_group(creator: &'static str) -> Fbx {
    let mut fbx = Fbx::by(creator);
    fbx.square(0, "Faded", "Visibility=0.5", "");
    let group = fbx.square(0, "Group", "Visibility=0", "").0;
    fbx.square(group, "Child", "", "");
    fbx.square(group, "Free", "Visibility Inheritance=0", "");
    fbx
}

#[test]
fn a_hidden_node_hides_the_children_that_inherit_from_it() {
    let loaded = hidden_group(SDK).load();
    assert_eq!((drawn(&loaded), &*loaded.warnings), (vec!["Faded", "Free"], ""));
    assert!(loaded.model.nodes.iter().enumerate().all(|(at, node)| node.parent.is_none_or(|parent| parent < at)));
}

#[test]
fn in_blender_a_hidden_node_hides_only_itself() {
    assert_eq!(drawn(&hidden_group(BLENDER).load()), ["Faded", "Child", "Free"]);
}

#[test]
fn a_hidden_display_layer_hides_its_members() {
    let mut fbx = Fbx::by(SDK);
    let [member, _] = ["Member", "Other"].map(|name| fbx.square(0, name, "", "").0);
    let layer = fbx.add("CollectionExclusive::Layer:DisplayLayer", "Show=0", "");
    fbx.link(member, layer, "");
    assert_eq!(drawn(&fbx.load()), ["Other"]);
}

#[test]
fn a_file_of_hidden_meshes_is_drawn_with_a_report() {
    let mut fbx = Fbx::by(SDK);
    fbx.square(0, "Hidden", "Visibility=0", "");
    assert_eq!(drawn(&fbx.load()), ["Hidden"]);
    assert_mentions(&fbx.load().warnings, &["--no-guess hidden"]);
}

#[test]
fn a_left_handed_file_is_mirrored_along_its_front() {
    let mut fbx = Fbx::by(SDK);
    fbx.settings = "UpAxis=1; UpAxisSign=1; FrontAxis=2; FrontAxisSign=-1; CoordAxis=0; CoordAxisSign=1";
    fbx.square(0, "Square", "Lcl Translation=2,0,-3", "");
    let loaded = fbx.load();
    assert_eq!((loaded.model.front, loaded.bounds()), (Some(DVec3::Z), [[2.0, 0.0, 3.0], [3.0, 1.0, 3.0]]));
}

/// The camera is on a hidden node, which is scaled as Blender scales metres to centimetres.
fn lens(creator: &'static str, list: &str) -> Lens {
    let mut fbx = Fbx::by(creator);
    fbx.square(0, "Square", "", "");
    let node = fbx.child(0, "Model::Eye:Camera", "Lcl Scaling=100,100,100; Visibility=0", "");
    let usual = "AspectRatioMode=2; GateFit=2; ApertureMode=3; FilmWidth=1; FilmHeight=1; FocalLength=12.7";
    fbx.child(node, "NodeAttribute::Eye:Camera", &format!("{usual}; {list}"), "");
    fbx.load().model.cameras[0].lens
}

#[test]
fn blenders_orthographic_scale_spans_the_longer_side_in_the_files_unit() {
    for (shape, height) in [("AspectWidth=200; AspectHeight=100", 300.0), ("AspectWidth=100; AspectHeight=200", 600.0)]
    {
        let list = format!("{shape}; CameraProjectionType=1; OrthoZoom=6; NearPlane=5; FarPlane=900");
        let Lens::Orthographic { height: found, near: 5.0, far: 900.0 } = lens(BLENDER, &list) else { panic!() };
        assert_close(found, height);
    }
}

#[test]
fn only_blenders_sensor_spans_the_height_of_a_tall_picture() {
    // The film is twice as wide as the lens is long.
    for (creator, slope) in [(BLENDER, 1.0), (SDK, 2.0)] {
        let Lens::Perspective { fov, near, far } = lens(creator, "AspectWidth=100; AspectHeight=200") else { panic!() };
        assert_close((fov / 2.0).to_radians().tan(), slope);
        assert!(0.0 < near && near < far);
    }
}
