//! Finds the subject of a model: what is left without whatever is unseen, too small to see, or only a backdrop.
//!
//! Something is set aside only if the subject would be small in a picture that held it too.

mod backdrops;
mod specks;

use glam::DVec3;

use crate::world::hull::{Bounds, Corners, Hull};
use crate::world::{Material, Model};

/// What the camera's fit leaves out.
#[derive(Default)]
pub struct Surroundings {
    left_out: Vec<Corners>,
    /// What they are, for the report.
    kinds: Vec<&'static str>,
    /// Whether some are a backdrop, which fills the picture behind the subject.
    pub has_backdrop: bool,
}

impl Surroundings {
    /// Searches one pose of the model.
    pub fn of(model: &Model, hull: &Hull, up: DVec3) -> Self {
        let mut found = Self::default();
        let visible = found.set_aside(hull, unseen(model, hull), "parts that are fully transparent");
        for backdrop in backdrops::candidates(&visible) {
            let rest = visible.without(&backdrop.corners);
            let specks = specks::of(&rest);
            if backdrop.surrounds(rest.without(&specks).bounds(), model, &rest, up) {
                found.set_aside(&visible, backdrop.corners, "a ground or a backdrop");
                found.set_aside(&rest, specks, specks::KIND);
                return Self { has_backdrop: true, ..found };
            }
        }
        found.set_aside(&visible, specks::of(&visible), specks::KIND);
        found
    }

    /// Any poses of the model without them. `None` if that is all of it.
    pub fn subject_of(&self, hull: &Hull) -> Option<Hull> {
        let mut rest = self.left_out.iter();
        let first = hull.without(rest.next()?);
        Some(rest.fold(first, |hull, corners| hull.without(corners)))
    }

    pub fn report(&self) -> String {
        format!("the camera frames the subject, and leaves out {}; --fit all turns this off", self.kinds.join(", and "))
    }

    /// Returns the rest of `hull`.
    fn set_aside(&mut self, hull: &Hull, corners: Corners, kind: &'static str) -> Hull {
        let rest = hull.without(&corners);
        if corners.is_empty() || rest.placed.is_empty() {
            return hull.clone();
        }
        self.left_out.push(corners);
        self.kinds.push(kind);
        rest
    }
}

/// The parts that cannot be seen, if the fit would be another without them.
fn unseen(model: &Model, hull: &Hull) -> Corners {
    let mut corners = Corners::default();
    for placed in &hull.placed {
        if material_of(model, placed.part).is_some_and(Material::is_invisible) {
            corners.add(placed.part, Corners::WHOLE);
        }
    }
    let box_of = |hull: &Hull| Some(hull.bounds()).map(|Bounds { low, high }| [low, high]);
    if corners.is_empty() || box_of(&hull.without(&corners)) == box_of(hull) { Corners::default() } else { corners }
}

fn material_of(model: &Model, part: usize) -> Option<&Material> {
    model.parts[part].material.map(|material| &model.materials[material])
}

/// A triangle's normal, as long as its area.
fn area_vector([a, b, c]: [DVec3; 3]) -> DVec3 {
    (b - a).cross(c - a) / 2.0
}
