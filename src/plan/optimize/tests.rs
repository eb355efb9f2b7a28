//! The optimised plan must draw what the plain one does.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::Vec4;

use super::optimize;
use crate::assets::Assets;
use crate::plan::{Load, Pass, Phase, Plan};
use crate::{Background, Device, Options, Renderer, Size, input};

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures").join(name)
}

fn small() -> Options {
    Options { size: Some(Size::new(96, 64)), ..Options::default() }
}

/// Compares some frames of both plans, and returns the optimised one.
fn assert_same_pictures(renderer: &Renderer, path: Option<&Path>, options: &Options) -> Plan {
    let assets = Assets::default();
    let mut plain = input::lower(path, options, &assets).unwrap().unoptimized(options, &assets).unwrap();
    let optimized = optimize(plain.clone()).unwrap();
    // A pass that claims to need no clear is held to it.
    for pass in Arc::make_mut(&mut plain.passes) {
        let is_transient = pass.target.attachments().all(|id| !plain.usage[id.0].persists());
        if pass.color == Load::Discard && is_transient {
            pass.color = Load::Clear(Vec4::new(1e3, -7.0, 0.3, 0.6));
        }
    }
    let [mut expected, mut actual] = [&plain, &optimized].map(|plan| renderer.play(plan).unwrap());
    // On a silhouette a back face can win the depth test by rounding, unless it is culled.
    let culls = optimized.passes.iter().flat_map(|pass| &pass.draws).any(|draw| draw.animated_state.is_some());
    for index in [0, 1, 20, 7] {
        let [expected, actual] =
            [&mut expected, &mut actual].map(|player| player.frame(index).unwrap().image.into_rgba8());
        let wrong = expected.pixels().zip(actual.pixels()).filter(|(a, b)| a != b).count();
        assert!(wrong <= if culls { 3 } else { 0 }, "{wrong} pixels differ in frame {index} of {path:?}");
    }
    optimized
}

/// Whether it has passes whose size is fixed, and they all run once.
fn runs_fixed_passes_once(plan: &Plan) -> bool {
    let is_fixed = |pass: &&Pass| pass.target.attachments().all(|id| !plan.attachment(id).extent.follows_output());
    plan.passes.iter().filter(is_fixed).map(|pass| pass.phase).max() == Some(Phase::Once)
}

#[test]
fn scenes_shaders_and_pictures_are_unchanged() {
    let renderer = Renderer::new(Device::Auto).unwrap();
    let reference = assert_same_pictures(&renderer, None, &small());
    assert!(reference.passes.iter().all(|pass| pass.label != "present"));
    let examples = fs::read_dir(fixture("examples")).unwrap().map(|entry| entry.unwrap().path());
    let examples: Vec<_> = examples.filter(|path| path.extension().is_some_and(|it| it == "toml")).collect();
    assert!(!examples.is_empty());
    for path in examples.into_iter().chain(["shaders/trail", "goldens/webgl/333x217_t1.png"].map(fixture)) {
        assert_same_pictures(&renderer, Some(&path), &small());
    }
}

#[test]
fn models_are_unchanged() {
    let renderer = Renderer::new(Device::Auto).unwrap();
    let check = |name: &str, change: fn(&mut Options)| {
        let mut options = small();
        change(&mut options);
        assert_same_pictures(&renderer, Some(&fixture("models").join(name)), &options)
    };
    check("flag.fbx", |options| (options.model.ground_shadow, options.effects.motion_blur) = (true, Some(2)));
    check("awkward/points.ply", |options| options.background = Some(Background::Transparent));
    let turning = check("awkward/clean.stl", |options| {
        (options.model.ground_shadow, options.model.framing.turntable) = (true, Some(30));
        options.model.lighting = crate::input::model::LightingMode::Direct;
    });
    assert!(runs_fixed_passes_once(&turning), "the sky that it hides does not turn");
    check("still-life.gltf", |options| {
        (options.model.ground_shadow, options.model.lighting) = (true, crate::input::model::LightingMode::Global);
    });
    let tiled = check("materials.gltf", |options| {
        (options.model.selection.variant, options.tile_size) = (Some("transmission".into()), Some(48));
    });
    assert!(runs_fixed_passes_once(&tiled), "tiles share one small picture of the whole view");
    let blurred = check("materials.gltf", |options| {
        (options.effects.aperture, options.effects.supersample) = (Some(0.5.into()), Some(1));
    });
    assert!(blurred.usage.iter().any(|usage| usage.alias_of.is_some()));
}

#[test]
fn a_chain_of_passes_takes_turns_with_two_textures() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("chain.toml");
    let scene = "
        targets = { a = { depth = false }, b = { depth = false }, c = { depth = false }, d = { depth = false } }
        passes = [
            { target = 'a', draws = [{ mesh = 'disc', color = '#ff8000' }] },
            { target = 'b', texture = 'a', color = '#80ffff' },
            { target = 'c', texture = 'b', color = '#ff80ff' },
            { target = 'd', texture = 'c' },
            { texture = 'd' },
        ]";
    fs::write(&path, scene).unwrap();
    let plan = assert_same_pictures(&Renderer::new(Device::Auto).unwrap(), Some(&path), &small());
    let label = |index: usize| plan.resources.attachments[index].label.as_str();
    let owners = plan.usage.iter().enumerate().filter(|(_, usage)| usage.sampled && usage.alias_of.is_none());
    assert_eq!(owners.filter(|&(index, _)| label(index) != "`output`").count(), 2);
}
