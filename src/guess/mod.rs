//! The stage between reading a model and drawing it, which holds every guess about what its author meant.
//!
//! A guess is made only where the file says nothing, or holds an exporter's exact filler. One that changes the picture
//! asks the [`Guesser`], which reports it unless the user has turned it off.

mod colors;
mod fillers;
mod lights;
mod maps;
mod roles;
mod smoothing;
mod subject;
mod view;

use std::collections::{BTreeSet, HashMap};
use std::fmt::Display;
use std::str::FromStr;
use std::sync::Arc;

use anyhow::{Error, Result, anyhow};

use crate::assets::Assets;
use crate::world::{Animated, Mesh, Model, Part};
pub(crate) use maps::{Texels, settle_maps};
pub(crate) use roles::has_role;
pub(crate) use subject::Surroundings;
pub(crate) use view::best_view;

/// A guess about a model. The manual's table says when each is made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Guess {
    Filler,
    VertexColors,
    Opacity,
    Cutout,
    Bump,
    Smooth,
    Hidden,
    Collision,
    Lod,
    Exposure,
    Textures,
    Library,
    View,
}

impl Guess {
    /// Each guess, by the name that `--no-guess` takes.
    pub const NAMES: [(&str, Self); 13] = [
        ("filler", Self::Filler),
        ("vertex-colors", Self::VertexColors),
        ("opacity", Self::Opacity),
        ("cutout", Self::Cutout),
        ("bump", Self::Bump),
        ("smooth", Self::Smooth),
        ("hidden", Self::Hidden),
        ("collision", Self::Collision),
        ("lod", Self::Lod),
        ("exposure", Self::Exposure),
        ("textures", Self::Textures),
        ("library", Self::Library),
        ("view", Self::View),
    ];

    fn name(self) -> &'static str {
        Self::NAMES[self as usize].0
    }
}

impl FromStr for Guess {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let found = Self::NAMES.iter().find(|(name, _)| name.eq_ignore_ascii_case(text.trim()));
        found.map(|(_, guess)| *guess).ok_or_else(|| anyhow!("write {}", Self::NAMES.map(|(name, _)| name).join(", ")))
    }
}

/// Says whether a guess may be made, and reports those that are.
#[derive(Clone, Copy)]
pub struct Guesser<'a> {
    turned_off: &'a BTreeSet<Guess>,
    assets: &'a Assets,
}

impl<'a> Guesser<'a> {
    pub fn new(turned_off: &'a BTreeSet<Guess>, assets: &'a Assets) -> Self {
        Self { turned_off, assets }
    }

    /// Ask once it is known that the guess changes the picture. `report` says what was seen, and what is done.
    pub(crate) fn makes(self, guess: Guess, report: impl Display) -> bool {
        let is_made = self.may(guess);
        if is_made {
            self.assets.warn(format!("{report}; --no-guess {} turns this off", guess.name()));
        }
        is_made
    }

    pub(crate) fn may(self, guess: Guess) -> bool {
        !self.turned_off.contains(&guess)
    }
}

/// Makes the guesses that need neither a camera nor decoded textures.
pub fn settle(model: &mut Model, guesser: Guesser) {
    roles::leave_out(model, guesser);
    if model.unstated.fillers {
        fillers::drop_vertex_colors(model, guesser);
        fillers::make_visible(model, guesser);
    }
    if model.unstated.mixing {
        fillers::drop_tints(model, guesser);
        colors::choose_between(model, guesser);
    }
    if model.unstated.fillers {
        fillers::drop_materials(model, guesser);
        colors::let_alpha_through(model);
    }
    if model.unstated.smoothing {
        smoothing::smooth(model, guesser);
    }
    lights::expose(model, guesser);
}

/// Changes the meshes of these parts. Instances go on sharing theirs.
fn edit_meshes<'a>(parts: impl Iterator<Item = &'a mut Part>, edit: fn(&mut Mesh)) {
    let edited = move |mut mesh: Arc<Mesh>| {
        edit(Arc::make_mut(&mut mesh));
        mesh
    };
    let mut known = HashMap::new();
    for part in parts {
        part.mesh = match std::mem::replace(&mut part.mesh, Animated::Fixed(Arc::default())) {
            Animated::Fixed(mesh) => known.entry(Arc::as_ptr(&mesh)).or_insert_with(|| edited(mesh)).clone().into(),
            timed => timed.map(edited),
        };
    }
}

/// Each of the parts' meshes once, as it is at the start.
fn distinct_meshes<'a>(parts: impl Iterator<Item = &'a Part>) -> Vec<Arc<Mesh>> {
    let mut meshes: Vec<_> = parts.map(|part| part.mesh.at(0.0)).collect();
    meshes.sort_unstable_by_key(Arc::as_ptr);
    meshes.dedup_by_key(|mesh| Arc::as_ptr(mesh));
    meshes
}

/// A few of these names for a report, as in `"a", "b" and 3 more`.
fn listed<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    const SHOWN: usize = 3;
    let names: BTreeSet<_> = names.into_iter().collect();
    let shown = names.iter().take(SHOWN).map(|name| format!("{name:?}")).collect::<Vec<_>>().join(", ");
    if names.len() > SHOWN { format!("{shown} and {} more", names.len() - SHOWN) } else { shown }
}
