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
use std::sync::Arc;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use crate::assets::Assets;
use crate::world::{Animated, Mesh, Model, Part};
pub(crate) use lights::expose;
pub(crate) use maps::{Texels, interpret_maps};
pub(crate) use roles::has_role;
pub(crate) use subject::Surroundings;
pub(crate) use view::best_view;

/// A guess about a model. `docs/guesses.md` says when each is made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Guess {
    /// Every guess.
    All,
    /// An exporter's default colours are no colours.
    Filler,
    /// A part shows its material or its vertex colours, and not both.
    VertexColors,
    /// Zero opacity is opaque where nothing else is.
    Opacity,
    /// A colour map's alpha cuts holes.
    Cutout,
    /// A bump map holds normals.
    Bump,
    /// A dense mesh with no normals is smooth.
    Smooth,
    /// A file that hides everything is shown.
    Hidden,
    /// Collision hulls are left out.
    Collision,
    /// Coarser levels of detail are left out.
    Lod,
    /// Lights in physical units are dimmed.
    Exposure,
    /// A texture is looked for beyond its path.
    Textures,
    /// Another material library or material stands in.
    Library,
    /// A flat model is seen from another side.
    View,
}

/// Says whether a guess may be made, and reports those that are.
#[derive(Clone, Copy)]
pub struct Guesser<'a> {
    turned_off: &'a [Guess],
    assets: &'a Assets,
}

impl<'a> Guesser<'a> {
    pub fn new(turned_off: &'a [Guess], assets: &'a Assets) -> Self {
        Self { turned_off, assets }
    }

    /// Ask once it is known that the guess changes the picture. `report` says what was seen, and what is done.
    pub(crate) fn makes(self, guess: Guess, report: impl Display) -> bool {
        let is_made = self.may(guess);
        if is_made {
            let name = guess.to_possible_value().unwrap_or_default();
            self.assets.warn(format!("{report}; --no-guess {} turns this off", name.get_name()));
        }
        is_made
    }

    pub(crate) fn may(self, guess: Guess) -> bool {
        !self.turned_off.contains(&guess) && !self.turned_off.contains(&Guess::All)
    }
}

/// Makes the guesses that need neither a camera nor decoded textures.
pub fn apply(model: &mut Model, guesser: Guesser) {
    roles::leave_out(model, guesser);
    if model.unstated.fillers {
        fillers::drop_vertex_colors(model, guesser);
        fillers::make_visible(model, guesser);
    }
    if model.unstated.tints {
        fillers::drop_tints(model, guesser);
    }
    if model.unstated.mixing {
        colors::choose_between(model, guesser);
    }
    if model.unstated.fillers {
        fillers::drop_materials(model, guesser);
        colors::let_alpha_through(model);
    }
    if model.unstated.smoothing {
        smoothing::smooth(model, guesser);
    }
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
    let quoted = |name: &&str| if name.is_empty() { "one with no name".into() } else { format!("{name:?}") };
    let shown = names.iter().take(SHOWN).map(quoted).collect::<Vec<_>>().join(", ");
    if names.len() > SHOWN { format!("{shown} and {} more", names.len() - SHOWN) } else { shown }
}
