//! The clips that play, as tracks of keys for what they drive.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use glam::DQuat;

use super::buffers::Data;
use super::pointer::is_played;
use super::schema::{Animation, Keys, Target, item};
use crate::assets::Assets;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Property {
    Translation,
    Rotation,
    Scale,
    Weights,
    /// One weight, which a pointer can name.
    Weight(usize),
}

#[derive(Clone, Copy, PartialEq)]
enum Interpolation {
    Step,
    Linear,
    Cubic,
}

pub struct Track {
    times: Arc<Vec<f32>>,
    /// `width` numbers for each key; a cubic key has an in-tangent before them and an out-tangent after.
    values: Arc<Vec<f32>>,
    width: usize,
    interpolation: Interpolation,
}

impl Track {
    pub fn width(&self) -> usize {
        self.width
    }

    pub fn is_constant(&self) -> bool {
        let flat =
            |key, part| self.interpolation != Interpolation::Cubic || self.part(key, part).iter().all(|v| *v == 0.0);
        self.times.len() == 1
            || (0..self.times.len()).all(|key| self.key(key) == self.key(0) && flat(key, 0) && flat(key, 2))
    }

    /// Whether one number of the value is ever other than zero.
    pub fn uses(&self, component: usize) -> bool {
        self.values.iter().skip(component).step_by(self.width).any(|value| *value != 0.0)
    }

    /// The largest that each number of the value is at any key.
    pub fn peak(&self) -> impl Iterator<Item = f64> {
        let of_keys = move |component| (0..self.times.len()).map(move |key| f64::from(self.key(key)[component]));
        (0..self.width).map(move |component| of_keys(component).fold(f64::MIN, f64::max))
    }

    /// The numbers of the value at `time`.
    pub fn at(&self, time: f64) -> impl Iterator<Item = f64> {
        let (from, to, share) = self.interval(time);
        let span = f64::from(self.times[to] - self.times[from]);
        (0..self.width).map(move |component| {
            let [a, b] = [from, to].map(|key| f64::from(self.key(key)[component]));
            if self.interpolation != Interpolation::Cubic {
                return a + (b - a) * share;
            }
            let [leaving, arriving] =
                [(from, 2), (to, 0)].map(|(key, part)| f64::from(self.part(key, part)[component]));
            let rest = 1.0 - share;
            a + (b - a) * share * share * (3.0 - 2.0 * share)
                + span * share * rest * (rest * leaving - share * arriving)
        })
    }

    pub fn array_at<const N: usize>(&self, time: f64) -> [f64; N] {
        let mut numbers = self.at(time);
        std::array::from_fn(|_| numbers.next().unwrap_or(0.0))
    }

    pub fn rotation_at(&self, time: f64) -> DQuat {
        if self.interpolation != Interpolation::Linear {
            return unit_rotation(self.array_at(time));
        }
        let (from, to, share) = self.interval(time);
        let [a, b] = [from, to].map(|key| unit_rotation(std::array::from_fn(|index| self.key(key)[index].into())));
        a.slerp(b, share)
    }

    /// The keys on either side of `time`, and how far it is from the first to the second.
    fn interval(&self, time: f64) -> (usize, usize, f64) {
        // Compared at the keys' own precision, so that a step at 0.1 s has been taken at 0.1 s.
        let passed = self.times.partition_point(|&key| key <= time as f32);
        let (from, to) = (passed.saturating_sub(1), passed.min(self.times.len() - 1));
        let (start, end) = (f64::from(self.times[from]), f64::from(self.times[to]));
        let between = end > start && self.interpolation != Interpolation::Step;
        (from, to, if between { ((time - start) / (end - start)).clamp(0.0, 1.0) } else { 0.0 })
    }

    fn key(&self, key: usize) -> &[f32] {
        self.part(key, 1)
    }

    fn part(&self, key: usize, part: usize) -> &[f32] {
        let element = if self.interpolation == Interpolation::Cubic { 3 * key + part } else { key };
        &self.values[element * self.width..][..self.width]
    }
}

/// A quaternion of any length as a rotation.
pub fn unit_rotation(numbers: [f64; 4]) -> DQuat {
    DQuat::from_vec4(glam::DVec4::from(numbers).normalize_or(glam::DVec4::W))
}

#[derive(Default)]
pub struct Clip {
    /// By node.
    pub tracks: BTreeMap<(usize, Property), Arc<Track>>,
    /// The tracks of other properties, by their JSON pointers.
    pub pointers: BTreeMap<String, Arc<Track>>,
    pub duration: f64,
}

impl Clip {
    /// Plays one more animation, but for the properties that are driven already. A shorter one holds its last pose.
    pub fn add(&mut self, data: &Data, animation: &Animation, assets: &Assets) -> Result<()> {
        let mut read = BTreeMap::new();
        for channel in &animation.channels {
            let keys = item(&animation.samplers, channel.sampler, "animation sampler")?;
            let mut numbers = |index: usize, width: usize| {
                if let Some(known) = read.get(&(index, width)) {
                    return Ok(Arc::clone(known));
                }
                let numbers = Arc::new(data.floats(index, width, false)?);
                ensure!(
                    numbers.iter().all(|v| v.is_finite()),
                    "accessor {index} has a key that is not a number; export it again"
                );
                read.insert((index, width), numbers.clone());
                Ok(numbers)
            };
            let times = numbers(keys.input, 1)?;
            let Some(&end) = times.last() else { continue };
            self.duration = self.duration.max(end.into());
            let mut track_of = |width: Option<usize>| {
                let track = track(keys, times.clone(), numbers(keys.output, width.unwrap_or(1))?, width);
                track.map(Arc::new).with_context(|| format!("sampler {}", channel.sampler))
            };
            let pointer = channel.target.extensions["KHR_animation_pointer"]["pointer"].as_str();
            if let Some((node, property)) = node_property(&channel.target, pointer) {
                item(&data.document.nodes, node, "node")?;
                let width = match property {
                    Property::Translation | Property::Scale => Some(3),
                    Property::Rotation => Some(4),
                    Property::Weight(_) => Some(1),
                    Property::Weights => None,
                };
                self.tracks.entry((node, property)).or_insert(track_of(width)?);
            } else if let Some(pointer) = pointer {
                let track = track_of(Some(data.accessor(keys.output)?.width()?))?;
                if is_played(pointer) {
                    self.pointers.entry(pointer.to_owned()).or_insert(track);
                } else if !track.is_constant() {
                    let name = pointer.rsplit('/').next().unwrap_or_default();
                    assets.warn(format!("KHR_animation_pointer cannot play the property {name}, which stays at rest"));
                }
            }
        }
        Ok(())
    }

    pub fn of_node(&self, node: usize) -> impl Iterator<Item = (Property, &Arc<Track>)> {
        let tracks = self.tracks.range((node, Property::Translation)..(node + 1, Property::Translation));
        tracks.map(|((_, property), track)| (*property, track))
    }
}

fn track(keys: &Keys, times: Arc<Vec<f32>>, values: Arc<Vec<f32>>, width: Option<usize>) -> Result<Track> {
    let (interpolation, elements) = match keys.interpolation.as_deref() {
        Some("LINEAR") | None => (Interpolation::Linear, times.len()),
        Some("STEP") => (Interpolation::Step, times.len()),
        Some("CUBICSPLINE") => (Interpolation::Cubic, times.len() * 3),
        Some(other) => bail!("{other:?} is not an interpolation; export it again"),
    };
    let width = width.unwrap_or(values.len() / elements).max(1);
    ensure!(values.len() >= elements * width, "it has too few values for its {} keys; export it again", times.len());
    Ok(Track { times, values, width, interpolation })
}

fn node_property(target: &Target, pointer: Option<&str>) -> Option<(usize, Property)> {
    let property = |path: &str| match path {
        "translation" => Some(Property::Translation),
        "rotation" => Some(Property::Rotation),
        "scale" => Some(Property::Scale),
        "weights" => Some(Property::Weights),
        _ => Some(Property::Weight(path.strip_prefix("weights/")?.parse().ok()?)),
    };
    let Some(pointer) = pointer else { return target.node.zip(property(&target.path)) };
    let (node, path) = pointer.strip_prefix("/nodes/")?.split_once('/')?;
    node.parse().ok().zip(property(path))
}
