//! `KHR_animation_pointer`: tracks that drive an object's JSON.

use std::sync::Arc;

use serde_json::Value;

use super::animation::{Clip, Track};

/// No property of the object model lies deeper.
const MAX_DEPTH: usize = 12;
pub const LIGHTS: &str = "/extensions/KHR_lights_punctual/lights";
pub const VISIBLE: &str = "/extensions/KHR_node_visibility/visible";

/// Whether a pointer to anything but a node's transform or weights has its effect.
pub fn is_played(pointer: &str) -> bool {
    pointer.starts_with("/materials/") && pointer.split('/').count() <= MAX_DEPTH
        || pointer.starts_with("/nodes/") && pointer.ends_with(VISIBLE)
        || pointer.starts_with(LIGHTS) && (pointer.ends_with("/color") || pointer.ends_with("/intensity"))
}

/// The tracks of one object, by their paths within it.
pub struct Drivers(Vec<(String, Arc<Track>)>);

impl Drivers {
    /// `object` is a pointer that ends in a slash.
    pub fn of(clip: &Clip, object: &str) -> Self {
        let within =
            |(pointer, track): (&String, &Arc<Track>)| Some((pointer.strip_prefix(object)?.into(), track.clone()));
        Self(clip.pointers.range(object.to_owned()..).map_while(within).collect())
    }

    pub fn is_constant(&self) -> bool {
        self.0.iter().all(|(_, track)| track.is_constant())
    }

    /// The object, with the numbers that `numbers_of` takes from each track.
    pub fn apply(&self, object: &Value, numbers_of: impl Fn(&Track) -> Vec<f64>) -> Value {
        let mut object = object.clone();
        for (path, track) in &self.0 {
            // A property that has its default value is not in the file.
            let found =
                path.split('/').try_fold(&mut object, |at, key| (at.is_object() || at.is_null()).then(|| &mut at[key]));
            if let Some(property) = found {
                let numbers = numbers_of(track);
                *property = if let [number] = numbers[..] { number.into() } else { numbers.into() };
            }
        }
        object
    }
}
