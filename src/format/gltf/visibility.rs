//! `KHR_node_visibility`: which places of the tree show, as a function of time.

use std::sync::Arc;

use super::animation::Clip;
use super::pointer::VISIBLE;
use super::schema::Document;
use super::tree::Tree;
use crate::world::{Animated, looped};

#[derive(Clone, Copy, PartialEq)]
enum Shown {
    Never,
    Always,
    /// Index into the states of the nodes that a clip shows and hides.
    Switched(usize),
}

pub struct Visibility {
    places: Vec<Shown>,
    switches: Animated<Arc<[bool]>>,
}

impl Visibility {
    pub fn of(document: &Document, tree: &Tree, clip: &Clip) -> Self {
        let (mut places, mut switches) = (Vec::with_capacity(tree.places.len()), Vec::new());
        for place in &tree.places {
            let root = if place.is_in_scene { Shown::Always } else { Shown::Never };
            let parent = place.parent.map_or(root, |parent| places[parent]);
            let at_rest = document.nodes[place.node].extensions.as_ref().and_then(|more| more.visibility.visible);
            places.push(match clip.pointers.get(&format!("/nodes/{}{VISIBLE}", place.node)) {
                Some(track) if parent != Shown::Never && track.uses(0) => {
                    switches.push((parent, track.clone()));
                    Shown::Switched(switches.len() - 1)
                }
                None if at_rest != Some(false) => parent,
                _ => Shown::Never,
            });
        }
        let (duration, size) = (clip.duration, switches.len());
        let states = Animated::timed(move |time| {
            let mut states = Vec::with_capacity(size);
            for (parent, track) in &switches {
                let is_parent_shown = if let Shown::Switched(index) = *parent { states[index] } else { true };
                states.push(is_parent_shown && track.array_at(looped(time, duration)) != [0.0]);
            }
            states.into()
        });
        Self { places, switches: states.remembered(size) }
    }

    pub fn ever_shows(&self, place: usize) -> bool {
        self.places[place] != Shown::Never
    }

    /// 1 while a place shows, and else 0.
    pub fn factor(&self, place: usize) -> Animated<f32> {
        match self.places[place] {
            Shown::Switched(index) => self.switches.clone().map(move |states| states[index].into()),
            shown => Animated::Fixed((shown == Shown::Always).into()),
        }
    }
}
