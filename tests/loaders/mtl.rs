//! The values in MTL material libraries.

use crate::world::{Material, Slot};
use glam::Vec3;

use super::*;

const BLENDER: &str = "# Blender 5.0.1 MTL File: 'None'";

fn painted(sandbox: &Sandbox, header: &str, statements: &str) -> std::path::PathBuf {
    sandbox.write("map.png", png([255; 4]));
    sandbox.write("a.mtl", format!("{header}\nnewmtl Paint\n{statements}\n"));
    sandbox.write("a.obj", "mtllib a.mtl\nusemtl Paint\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
}

fn material(header: &str, statements: &str) -> Material {
    load_path(&painted(&Sandbox::new(), header, &format!("Kd 1 0 0\n{statements}"))).model.materials.remove(0)
}

#[test]
fn blenders_metalness_is_the_ambient_colour_of_a_material_that_reflects() {
    let metal = material(BLENDER, "Ns 250\nKa 0.75 0.75 0.75\nillum 3");
    assert_eq!((metal.metallic, metal.roughness), (0.75, 0.5));
    assert_eq!(material(BLENDER, "Ka 1 1 1\nillum 2").metallic, 0.0);
    assert_eq!(material("", "Ka 1 1 1\nillum 3").metallic, 0.0);
}

#[test]
fn blenders_specular_level_scales_reflectance_around_a_half() {
    for (level, gain) in [(0.0, 0.0), (0.5, 1.0), (1.0, 2.0)] {
        let found = material(BLENDER, &format!("Ks {level} {level} {level}"));
        assert_eq!(found.specular * found.specular_color, Vec3::splat(gain));
    }
}

#[test]
fn the_pbr_extension_gives_glass_coat_sheen_and_anisotropy() {
    let statements = "Tf 1 1 1\nNi 1.25\nPc 1\nPs 0.5\naniso 0.75\nanisor 0.5";
    let found = material(BLENDER, statements);
    assert_eq!((found.transmission, found.ior, found.clearcoat), (1.0, 1.25, 0.25));
    assert_eq!((found.sheen_color.x, found.anisotropy, found.anisotropy_rotation), (0.5, 0.75, std::f32::consts::PI));
    let other = material("", statements);
    assert_eq!((other.transmission, other.clearcoat), (0.0, 1.0));
}

#[test]
fn maps_replace_their_factors_unless_they_are_missing() {
    for (file, level) in [("map.png", 1.0), ("lost.png", 0.0)] {
        let found = material("", &format!("Ke 0 0 0\nPm 0\nmap_Ke map.png\nmap_Pm {file}"));
        assert_eq!((found.emissive, found.metallic), (Vec3::ONE, level));
    }
}

#[test]
fn a_missing_emission_map_emits_nothing() {
    let draw = |more| snapshot(&painted(&Sandbox::new(), "", &format!("Kd 1 0 0\n{more}")), &["--size=16"]);
    assert!(draw("Ke 0 1 0\nmap_Ke lost.png") == draw("") && draw("Ke 0 1 0") != draw(""));
}

#[test]
fn an_ambient_map_is_the_colour_only_of_a_material_that_has_no_other() {
    for (more, expected) in [("", Some("map.png")), ("Kd 1 0 0", None), ("map_Kd lost.png", Some("lost.png"))] {
        let model = load_path(&painted(&Sandbox::new(), "", &format!("map_Ka map.png\n{more}"))).model;
        let map = model.materials[0].maps.get(&Slot::BaseColor);
        assert_eq!(map.map(|map| &*model.images[map.image].name), expected);
    }
}
