//! Exposes for lights that are in physical units.

use super::Guesser;
use crate::world::Model;

pub fn expose(_model: &mut Model, _guesser: Guesser) {}
