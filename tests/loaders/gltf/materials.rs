use crate::world::{AlphaMode, Material, Slot, Wrap};
use glam::{Vec2, Vec3};

use super::*;

fn with_material(material: Value) -> Gltf {
    let mut file = Gltf::triangle();
    let view = file.view(&png([255, 0, 0, 255]));
    file.set("/materials", json!([material])).primitive("material", 0);
    file.set("/images", json!([{"uri": "unused.png"}, {"bufferView": view}])).set("/textures", json!([{"source": 1}]));
    file
}

pub fn textured() -> Gltf {
    let moved = json!({"offset": [0.5, 0], "rotation": std::f32::consts::FRAC_PI_2, "scale": [2, 1], "texCoord": 1});
    let map = json!({"index": 0, "extensions": {"KHR_texture_transform": moved}});
    let mut file = with_material(json!({"pbrMetallicRoughness": {"baseColorTexture": map}}));
    file.attribute("TEXCOORD_1", "VEC2", &[0.25f32; 6]);
    file.set("/samplers", json!([{"magFilter": 9728, "wrapS": 33071, "wrapT": 33648}])).set("/textures/0/sampler", 0);
    file
}

#[test]
fn factors_of_the_core_and_of_each_extension() {
    let file = with_material(json!({
        "pbrMetallicRoughness": {"baseColorFactor": [1, 0, 0, 1], "metallicFactor": 0.1, "roughnessFactor": 0.2},
        "emissiveFactor": [1, 0.5, 0], "alphaMode": "MASK", "doubleSided": true,
        "extensions": {
            "KHR_materials_emissive_strength": {"emissiveStrength": 4},
            "KHR_materials_ior": {"ior": 2},
            "KHR_materials_specular": {"specularFactor": 0.3, "specularColorFactor": [0, 1, 0]},
            "KHR_materials_clearcoat": {"clearcoatFactor": 0.4, "clearcoatRoughnessFactor": 0.5},
            "KHR_materials_sheen": {"sheenColorFactor": [0, 0, 1], "sheenRoughnessFactor": 0.6},
            "KHR_materials_transmission": {"transmissionFactor": 0.7},
            "KHR_materials_volume": {"thicknessFactor": 3, "attenuationDistance": 5, "attenuationColor": [1, 0, 0]},
            "KHR_materials_iridescence": {"iridescenceFactor": 0.8, "iridescenceThicknessMaximum": 900},
            "KHR_materials_anisotropy": {"anisotropyStrength": 0.9, "anisotropyRotation": 1},
        },
    }));
    #[rustfmt::skip]
    let expected = Material {
        base_color: RED, metallic: 0.1, roughness: 0.2, emissive: Vec3::new(4.0, 2.0, 0.0),
        alpha_mode: AlphaMode::Mask { cutoff: 0.5 }, double_sided: false, ior: 2.0,
        specular: 0.3, specular_color: Vec3::Y, clearcoat: 0.4, clearcoat_roughness: 0.5,
        sheen_color: Vec3::Z, sheen_roughness: 0.6, transmission: 0.7,
        thickness: 3.0, attenuation_distance: 5.0, attenuation_color: Vec3::X,
        iridescence: 0.8, iridescence_thickness: [100.0, 900.0], anisotropy: 0.9, anisotropy_rotation: 1.0,
        ..Material::default()
    };
    assert_eq!(file.load().model.materials, [expected], "a volume is never double-sided");
}

#[test]
fn specular_glossiness_replaces_its_fallback() {
    let gloss = json!({"KHR_materials_pbrSpecularGlossiness": {"specularFactor": [0, 0, 1]}});
    let fallback = json!({"baseColorFactor": [1, 0, 0, 1], "baseColorTexture": {"index": 0}});
    let model = with_material(json!({"pbrMetallicRoughness": fallback, "extensions": gloss})).load().model;
    assert_eq!(model.materials, [Material { specular_glossiness: Some(BLUE), ..Material::default() }]);
}

#[test]
fn a_map_has_its_sampler_transform_and_uv_set_and_no_other_image_is_read() {
    let Loaded { model, warnings, .. } = textured().load();
    let map = &model.materials[0].maps[&Slot::BaseColor];
    assert_eq!((map.uv_set, map.wrap, map.nearest), (1, [Wrap::Clamp, Wrap::Mirror], true));
    // A positive angle turns coordinates anticlockwise on a picture whose v runs down.
    assert!(map.transform.transform_point2(Vec2::X).abs_diff_eq(Vec2::new(0.5, -2.0), 1e-5));
    assert_eq!(model.parts[0].mesh.at(0.0).uvs[1], [Vec2::splat(0.25); 3]);
    assert_eq!((model.images.len(), &*model.images[0].bytes, &*warnings), (1, &*png([255, 0, 0, 255]), ""));
    let webp = json!([{"source": 0, "extensions": {"EXT_texture_webp": {"source": 1}}}]);
    assert_eq!(textured().set("/textures", webp).load().model.images.len(), 1);
}

#[test]
fn a_missing_or_remote_texture_is_a_warning() {
    for (uri, cause) in [("gone.png", "missing"), ("https://example.invalid/a.png", "never fetched")] {
        let loaded = textured().set("/images", json!([{}, {"uri": uri}])).load();
        assert_mentions(&loaded.warnings, &[uri, cause]);
        assert!(loaded.model.images[loaded.model.materials[0].maps[&Slot::BaseColor].image].is_missing());
    }
}

#[test]
fn a_variant_swaps_materials() {
    let colored = |color: Vec4| json!({"pbrMetallicRoughness": {"baseColorFactor": color.to_array()}});
    let mut file = with_material(colored(RED));
    file.push("materials", colored(GREEN));
    file.set("/extensions", json!({"KHR_materials_variants": {"variants": [{"name": "plain"}, {"name": "green"}]}}));
    file.primitive("extensions", json!({"KHR_materials_variants": {"mappings": [{"material": 1, "variants": [1]}]}}));
    for (name, color) in [("plain", RED), ("green", GREEN)] {
        let selection = Selection { variant: Some(name.into()), ..Selection::default() };
        assert_eq!(file.select(&selection).unwrap().area_in(color), 0.5);
    }
}
