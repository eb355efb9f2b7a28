//! The values in MTL material libraries.

use crate::world::Material;
use glam::Vec3;

use super::*;

const BLENDER: &str = "# Blender 5.0.1 MTL File: 'None'";

fn material(header: &str, statements: &str) -> Material {
    let sandbox = Sandbox::new();
    sandbox.write("a.png", png([255; 4]));
    sandbox.write("a.mtl", format!("{header}\nnewmtl Paint\nKd 1 0 0\n{statements}\n"));
    let obj = sandbox.write("a.obj", "mtllib a.mtl\nusemtl Paint\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
    load_path(&obj).model.materials.remove(0)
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
    for (file, level) in [("a.png", 1.0), ("lost.png", 0.0)] {
        let found = material("", &format!("Ke 0 0 0\nPm 0\nmap_Ke {file}\nmap_Pm {file}"));
        assert_eq!((found.emissive, found.metallic), (Vec3::splat(level), level));
    }
}
