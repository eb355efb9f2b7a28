//! glTF, OBJ, STL, PLY, 3MF and FBX. These are unit tests, since they measure the models that the loaders give.

mod awkward;
#[path = "../common/mod.rs"]
mod common;
mod fbx;
mod gltf;
mod mtl;
mod obj;
mod pictures;
mod ply;
mod stl;
mod threemf;

use std::path::Path;

use crate::Job;
use crate::assets::Assets;
use crate::format::{Selection, load_model};
use crate::guess::{self, Guesser};
use crate::world::{Model, Part, Topology};
use clap::{Args, FromArgMatches};
use glam::{DVec3, Vec4};

use crate::loader_tests::common::{Sandbox, assert_mentions};

const RED: Vec4 = Vec4::new(1.0, 0.0, 0.0, 1.0);
const GREEN: Vec4 = Vec4::new(0.0, 1.0, 0.0, 1.0);
const BLUE: Vec4 = Vec4::new(0.0, 0.0, 1.0, 1.0);
/// Level 128 of sRGB, in linear light.
const HALF: f32 = 0.21586;

struct Loaded {
    model: Model,
    warnings: String,
    /// The instant that is measured.
    time: f64,
}

fn try_load(path: &Path, selection: &Selection) -> Result<Loaded, String> {
    let assets = Assets::default();
    let mut model = load_model(path, selection, &assets).map_err(|error| format!("{error:#}"))?;
    guess::apply(&mut model, Guesser::new(&selection.no_guess, &assets));
    Ok(Loaded { model, warnings: assets.into_record().warnings.join("\n"), time: 0.0 })
}

#[track_caller]
fn load_path(path: &Path) -> Loaded {
    try_load(path, &Selection::default()).unwrap()
}

#[track_caller]
fn load(name: &str, contents: impl AsRef<[u8]>) -> Loaded {
    load_path(&Sandbox::new().write(name, contents))
}

#[track_caller]
fn assert_refused(name: &str, contents: impl AsRef<[u8]>, phrases: &[&str]) {
    let error = try_load(&Sandbox::new().write(name, contents), &Selection::default()).err().expect("an error");
    assert_mentions(&error, &[name]);
    assert_mentions(&error, phrases);
}

#[track_caller]
fn assert_close(actual: f64, expected: f64) {
    assert!((actual - expected).abs() <= 1e-4 * expected.abs() + 1e-12, "{actual} is not {expected}");
}

impl Loaded {
    fn corners_of(&self, part: &Part) -> Vec<DVec3> {
        let (mesh, transform) = (part.mesh.at(self.time), part.transform.at(self.time));
        let corners = (0..mesh.corner_count()).map(|corner| mesh.positions[mesh.vertex(corner)]);
        corners.map(|point| transform.transform_point3(point.as_dvec3())).collect()
    }

    fn corners(&self, topology: Topology) -> Vec<DVec3> {
        let parts = self.model.parts.iter().filter(|part| part.mesh.at(0.0).topology == topology);
        parts.flat_map(|part| self.corners_of(part)).collect()
    }

    /// Each triangle's normal, as long as its area.
    fn facings(&self) -> Vec<DVec3> {
        self.corners(Topology::Triangles).chunks(3).map(facing).collect()
    }

    fn area(&self) -> f64 {
        self.facings().iter().map(|facing| facing.length()).sum()
    }

    fn bounds(&self) -> [[f64; 3]; 2] {
        let corners = || self.model.parts.iter().flat_map(|part| self.corners_of(part));
        [corners().fold(DVec3::MAX, DVec3::min), corners().fold(DVec3::MIN, DVec3::max)].map(Into::into)
    }

    /// The colour at a corner, before any texture; `None` where the look is left to the renderer.
    fn color(&self, part: &Part, corner: usize) -> Option<Vec4> {
        let mesh = part.mesh.at(0.0);
        let own = mesh.colors.get(mesh.vertex(corner)).map(|color| Vec4::from(color.map(f32::from)) / 65535.0);
        let material = part.material.map(|material| self.model.materials[material].base_color);
        own.into_iter().chain(material).reduce(|own, material| own * material)
    }

    /// The area of the triangles whose first corner has this colour.
    fn area_in(&self, wanted: Vec4) -> f64 {
        let area = |part| {
            let corners = self.corners_of(part);
            let matches =
                |(number, _): &(usize, _)| self.color(part, 3 * number).is_some_and(|it| it.abs_diff_eq(wanted, 0.004));
            corners.chunks_exact(3).enumerate().filter(matches).map(|(_, it)| facing(it).length()).sum::<f64>()
        };
        self.model.parts.iter().map(area).sum()
    }

    fn has_no_look(&self) -> bool {
        self.model.parts.iter().all(|part| self.color(part, 0).is_none())
    }

    /// What the renderer relies on.
    fn assert_sound(&self) {
        for part in &self.model.parts {
            let mesh = part.mesh.at(self.time);
            let count = mesh.positions.len();
            assert!(count > 0 && mesh.positions.iter().all(|point| point.is_finite()));
            assert!(mesh.indices.iter().all(|&index| (index as usize) < count));
            let lengths = mesh.uvs.iter().map(Vec::len).chain([mesh.normals.len(), mesh.colors.len()]);
            assert!(lengths.into_iter().all(|length| length == 0 || length == count));
            assert!(mesh.topology != Topology::Triangles || mesh.corner_count().is_multiple_of(3));
            assert!(part.material.is_none_or(|material| material < self.model.materials.len()));
        }
        let mut maps = self.model.materials.iter().flat_map(|material| material.maps.values());
        assert!(maps.all(|map| map.image < self.model.images.len()));
    }
}

fn facing(triangle: &[DVec3]) -> DVec3 {
    (triangle[1] - triangle[0]).cross(triangle[2] - triangle[0]) / 2.0
}

/// Damages `original` in many seeded ways. Each result, wrapped by `pack`, must be refused or give a sound model.
fn survive_damage(name: &str, original: &[u8], pack: impl Fn(&[u8]) -> Vec<u8>) {
    const WORDS: [&str; 12] = ["-1", "0", "9", "4294967295", "1e39", "nan", "/", "\\\n", "\r", " ", "#", "é"];
    let rounds = std::env::var("RTT_MUTATIONS").map_or(300, |rounds| rounds.parse().unwrap());
    let (sandbox, mut random, mut loaded) = (Sandbox::new(), fastrand::Rng::with_seed(5), 0);
    for _ in 0..rounds {
        let mut bytes = original.to_vec();
        for _ in 0..random.usize(1..4) {
            let start = random.usize(..=bytes.len());
            let end = (start + random.usize(..8)).min(bytes.len());
            match random.u8(..10) {
                0 => bytes.truncate(start),
                1..4 => bytes[start..end].iter_mut().take(2).for_each(|byte| *byte = random.u8(..)),
                4 => drop(bytes.drain(start..end)),
                _ => {
                    let digit = (start..bytes.len()).find(|&at| bytes[at].is_ascii_digit());
                    let replaced = digit.map_or(start..end, |at| at..at + 1);
                    bytes.splice(replaced, random.choice(WORDS).unwrap().bytes());
                }
            }
        }
        if let Ok(model) = try_load(&sandbox.write(name, pack(&bytes)), &Selection::default()) {
            model.assert_sound();
            loaded += 1;
        }
    }
    assert!((1..rounds).contains(&loaded), "{loaded} of {rounds} loaded");
}

/// Draws a file with these flags.
fn snapshot(input: &Path, flags: &[&str]) -> image::RgbaImage {
    let command = Job::augment_args(clap::Command::new("test").no_binary_name(true));
    let job = Job::from_arg_matches(&command.get_matches_from(flags)).unwrap();
    let out = input.with_extension("png");
    crate::run(&Job { input: Some(input.into()), out: Some(out.clone()), ..job }).unwrap();
    image::open(out).unwrap().into_rgba8()
}

/// A picture of one colour.
fn png(color: [u8; 4]) -> Vec<u8> {
    let mut bytes = std::io::Cursor::new(Vec::new());
    image::RgbaImage::from_pixel(2, 2, color.into()).write_to(&mut bytes, image::ImageFormat::Png).unwrap();
    bytes.into_inner()
}
