//! Leaves out what a file hides, and what game engines know by its name to be no part of the picture.

use std::collections::HashMap;

use super::{Guess, Guesser, listed};
use crate::world::{Model, Node};

/// Unreal's.
const COLLISION_PREFIXES: [&str; 4] = ["UCX_", "UBX_", "USP_", "UCP_"];
/// Godot's, which follow `-`, `_` or `$`.
const COLLISION_SUFFIXES: [&str; 3] = ["colonly", "convcolonly", "occonly"];

/// Whether an object of this name may be left out.
pub fn has_role(name: &str) -> bool {
    is_collision(name) || level_of_detail(name).1 > 0
}

pub fn leave_out(model: &mut Model, guesser: Guesser) {
    let hidden = marked(model, |node| node.is_hidden);
    let is_all_hidden = !hidden.is_empty() && !hidden.contains(&None);
    if !(is_all_hidden && guesser.makes(Guess::Hidden, "the file hides every mesh, so all are shown")) {
        remove(model, &hidden);
    }

    let hulls = marked(model, |node| is_collision(&node.name));
    remove_some(model, &hulls, Guess::Collision, "collision hulls", guesser);

    let mut finest = HashMap::<String, u32>::new();
    if model.nodes.iter().any(|node| level_of_detail(&node.name).1 > 0) {
        for (stem, level) in model.nodes.iter().map(|node| level_of_detail(&node.name)) {
            finest.entry(stem.to_owned()).and_modify(|least| *least = level.min(*least)).or_insert(level);
        }
    }
    let coarser = marked(model, |node| {
        let (stem, level) = level_of_detail(&node.name);
        finest.get(stem).is_some_and(|least| level > *least)
    });
    remove_some(model, &coarser, Guess::Lod, "coarser levels of detail", guesser);
}

/// For each part, the outermost of its node and that node's ancestors which passes `test`.
fn marked(model: &Model, test: impl Fn(&Node) -> bool) -> Vec<Option<usize>> {
    let mut marks: Vec<Option<usize>> = Vec::with_capacity(model.nodes.len());
    for (index, node) in model.nodes.iter().enumerate() {
        marks.push(node.parent.and_then(|parent| marks[parent]).or(test(node).then_some(index)));
    }
    model.parts.iter().map(|part| marks[part.node?]).collect()
}

/// A file of nothing else is drawn whole.
fn remove_some(model: &mut Model, marks: &[Option<usize>], guess: Guess, kind: &str, guesser: Guesser) {
    let names = listed(marks.iter().flatten().map(|&node| model.nodes[node].name.as_str()));
    if !names.is_empty()
        && marks.contains(&None)
        && guesser.makes(guess, format!("objects that are named as {kind} are left out: {names}"))
    {
        remove(model, marks);
    }
}

fn remove(model: &mut Model, marks: &[Option<usize>]) {
    let mut marks = marks.iter();
    model.parts.retain(|_| marks.next() == Some(&None));
}

fn is_collision(name: &str) -> bool {
    // Blender numbers its copies, as in `Wall-colonly.001`.
    let plain = name.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '.');
    let suffix = plain.rsplit_once(['-', '_', '$']).map_or("", |(_, suffix)| suffix);
    COLLISION_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        || COLLISION_SUFFIXES.iter().any(|known| known.eq_ignore_ascii_case(suffix))
}

/// `Tree_LOD2` as `Tree` and 2, as Unity reads it. Any other name is a level 0.
fn level_of_detail(name: &str) -> (&str, u32) {
    let level = |at: usize| {
        let (stem, rest) = (name.get(..at)?, name.get(at..)?);
        let starts_word = stem.chars().next_back().is_none_or(|letter| !letter.is_alphanumeric());
        let rest = rest.get(3..).filter(|_| starts_word && rest[..3].eq_ignore_ascii_case("lod"))?;
        let digits = rest.trim_start_matches('_').split(|letter: char| !letter.is_ascii_digit()).next()?;
        Some((stem.trim_end_matches(['_', '-', '.', ' ']), digits.parse().ok()?))
    };
    name.match_indices(['L', 'l']).find_map(|(at, _)| level(at)).unwrap_or((name, 0))
}
