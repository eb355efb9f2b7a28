//! Each exporter's materials and textures.

use crate::world::Material;
use glam::{Vec2, Vec3};

use super::writer::*;
use super::*;

const MAX_PHYSICAL: &str = "3dsMax|ClassIDa=1030429932; 3dsMax|ClassIDb=-559038463";

/// A square with two UV sets, beside one that is opaque. Each texture is a material's input, a file and properties.
fn painted(creator: &'static str, list: &str, textures: &[[&str; 3]]) -> Loaded {
    let mut fbx = Fbx::by(creator);
    let set = |number, name, values| layer("UV", number, name, array("UV", values));
    let node = fbx.square(0, "Square", "", &(set(0, "one", "0,0,1,0,1,1,0,1") + &set(1, "two", "5,0,6,0,6,1,5,1"))).0;
    let model = if list.contains("3dsMax") { "unknown" } else { "phong" };
    let material = fbx.child(node, "Material::Paint:", list, &format!("ShadingModel: \"{model}\""));
    for [input, file, list] in textures {
        let texture = fbx.add("Texture::Map:", list, &format!("RelativeFilename: \"{file}\""));
        fbx.link(texture, material, input);
    }
    fbx.square(0, "Opaque", "", "");
    fbx.load()
}

fn material(creator: &'static str, list: &str, textures: &[[&str; 3]]) -> Material {
    let model = painted(creator, list, textures).model;
    model.materials[model.parts[0].material.unwrap()].clone()
}

#[test]
fn blenders_mapping_is_read_back_and_other_tools_is_as_written() {
    // Both scale by 4 and 2, turn a quarter, and shift: (1, 1) goes to (4, 2), (-2, 4) and (-1.5, 4.25).
    let blender = "Scaling=0.25,0.5,1; Rotation=0,0,-1.5707963; Translation=0.5,0.25,0";
    for (creator, list) in [(BLENDER, blender), (SDK, "Scaling=4,2,1; Rotation=0,0,90; Translation=0.5,0.25,0")] {
        let transform = material(creator, "", &[["DiffuseColor", "a.png", list]]).maps[&Slot::BaseColor].transform;
        assert!(transform.transform_point2(Vec2::new(1.0, 0.0)).abs_diff_eq(Vec2::new(-1.5, 1.0 - 4.25), 1e-5));
    }
}

#[test]
fn blenders_strengths_are_kept() {
    let maps = [["NormalMap", "a.png", ""], ["EmissiveColor", "a.png", ""]];
    let strong = material(BLENDER, "BumpFactor=0.25; EmissiveColor=1,0,0; EmissiveFactor=3; SpecularFactor=0.5", &maps);
    assert_eq!((strong.normal_scale, strong.emissive), (0.25, Vec3::splat(3.0)));
    assert_eq!((strong.specular, strong.specular_color), (1.0, Vec3::splat(2.0)));
    let weak = material(BLENDER, "EmissiveFactor=0; SpecularFactor=0.125", &maps);
    assert_eq!((weak.emissive, weak.specular, weak.specular_color), (Vec3::ZERO, 0.5, Vec3::ONE));
}

#[test]
fn opacity_follows_each_exporters_convention() {
    for (creator, list, opacity) in [
        (BLENDER, "TransparencyFactor=0.75; TransparentColor=0.1,0.2,0.3; Opacity=0.25", 0.25),
        (BLENDER, "TransparencyFactor=1; TransparentColor=1,1,1; Opacity=0", 0.0),
        // Maya.
        (SDK, "TransparencyFactor=1", 1.0),
        (SDK, "TransparencyFactor=1; TransparentColor=0,0,0", 1.0),
        (SDK, "TransparencyFactor=1; TransparentColor=0.75,0.75,0.75", 0.25),
        // 3ds Max.
        (SDK, "TransparentColor=1,1,1", 1.0),
        (SDK, "TransparencyFactor=0.75; TransparentColor=1,1,1", 0.25),
        (SDK, "TransparencyFactor=0.75", 0.25),
        (SDK, "TransparencyFactor=1; TransparentColor=1,1,1; Opacity=1", 1.0),
    ] {
        assert_eq!(material(creator, &format!("DiffuseColor=1,0,0; {list}"), &[]).base_color.w, opacity, "{list}");
    }
}

#[test]
fn a_diffuse_factor_darkens_unless_it_is_the_default() {
    for (factor, red) in [(0.5, 0.5), (0.8, 1.0)] {
        assert_eq!(material(SDK, &format!("DiffuseColor=1,0,0; DiffuseFactor={factor}"), &[]).base_color.x, red);
    }
}

#[test]
fn glass_transmits_and_glossiness_is_the_opposite_of_roughness() {
    let list = ["transparency=1", "trans_color=0,1,0", "trans_ior=1.25", "roughness=0.75", "roughness_inv=1"];
    let list = list.map(|it| format!("; 3dsMax|Parameters|{it}")).concat();
    let glass = material(SDK, &format!("{MAX_PHYSICAL}{list}"), &[]);
    assert_eq!((glass.transmission, glass.base_color, glass.ior, glass.roughness), (1.0, GREEN, 1.25, 0.25));
}

#[test]
fn a_bump_texture_is_left_to_be_judged_by_its_texels() {
    assert!(material(SDK, "", &[["Bump", "a.png", ""]]).maps.keys().eq([&Slot::Bump]));
}

#[test]
fn factors_stand_in_for_missing_maps() {
    let maps = ["ReflectionFactor", "ShininessExponent"].map(|input| [input, "lost.png", ""]);
    let found = material(BLENDER, "DiffuseColor=1,0,0; ReflectionFactor=0; ShininessExponent=25", &maps);
    assert_eq!((found.metallic, found.roughness), (0.0, 0.5));
}

#[test]
fn each_map_has_the_uv_set_that_it_names() {
    let maps = [["DiffuseColor", "a.png", "UVSet=\"two\""], ["NormalMap", "a.png", "UVSet=\"one\""]];
    for count in [1, 2] {
        let model = painted(SDK, "", &maps[..count]).model;
        let first_u = |map: &crate::world::Map| model.parts[0].mesh.at(0.0).uvs[map.uv_set][0].x;
        assert_eq!(model.materials[0].maps.values().map(first_u).collect::<Vec<_>>(), [5.0, 0.0][..count]);
    }
}

#[test]
fn a_shaders_input_that_is_named_as_the_colour_is_used_if_no_other_is() {
    for (input, is_color) in [("Maya|DiffuseTexture", true), ("base_color_map", true), ("Maya|DiffuseEnvMap", false)] {
        assert_eq!(material(SDK, "", &[[input, "a.png", ""]]).maps.contains_key(&Slot::BaseColor), is_color, "{input}");
    }
    let both = painted(SDK, "", &[["Maya|DiffuseTexture", "lost.png", ""], ["DiffuseColor", "a.png", ""]]);
    assert_eq!((both.model.images.len(), &*both.model.images[0].name), (1, "a.png"));
}

#[test]
fn a_corner_may_have_no_uv() {
    let uvs = layer("UV", 0, "one", array("UV", "0.5,0.25") + &array("UVIndex", "0,0,0,-1"));
    let mut fbx = Fbx::by(SDK);
    fbx.square(0, "Square", "", &uvs.replace("Direct", "IndexToDirect"));
    let loaded = fbx.load();
    assert_eq!((loaded.area(), loaded.model.parts[0].mesh.at(0.0).uvs[0][0]), (1.0, Vec2::new(0.5, 0.75)));
}
