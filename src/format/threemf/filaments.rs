//! The colours of a slicer project's filaments, and of the mixtures that it prints by alternating them.

use std::collections::BTreeMap;

use glam::{Vec3, Vec4};
use serde_json::Value;

use super::properties::parse_color;

/// Linear colours, by the filament's number from 1.
pub(super) type Filaments = BTreeMap<u32, Vec4>;

/// Filaments' numbers, each with its share.
type Recipe = Vec<(u32, f32)>;

/// Bambu Studio lists its mixtures' colours with the rest. Orca's forks give only recipes, numbered after them.
pub(super) fn of_bambu(settings: &Value) -> Filaments {
    let listed = list(&settings["filament_colour"]);
    let mut filaments: Filaments = numbered(listed.iter().map(|color| color.as_str().unwrap_or_default())).collect();
    let rows = settings["mixed_filament_definitions"].as_str().unwrap_or_default().split(';');
    for (number, recipe) in (listed.len() as u32 + 1..).zip(rows.filter_map(recipe)) {
        filaments.extend(mixed(&filaments, recipe).map(|color| (number, color)));
    }
    filaments
}

/// An extruder's own colour, where it has one, overrides its filament's.
pub(super) fn of_prusa(extruders: &str, filaments: &str, mixtures: &Value) -> Filaments {
    let mut filaments: Filaments = numbered(filaments.split(';')).chain(numbered(extruders.split(';'))).collect();
    let number = |value: &Value| value.as_u64().unwrap_or(0) as u32;
    for mixture in list(&mixtures["virtual_extruders"]) {
        // The stops of a gradient have no ratio.
        let share = |part: &Value| (number(&part["extruder"]), part["ratio"].as_f64().unwrap_or(1.0) as f32);
        let color = mixture["color"].as_str().and_then(parse_color);
        let color = color.or_else(|| mixed(&filaments, list(&mixture["components"]).iter().map(share).collect()));
        filaments.extend(color.map(|color| (number(&mixture["id"]), color)));
    }
    filaments
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn numbered<'a>(colors: impl Iterator<Item = &'a str>) -> impl Iterator<Item = (u32, Vec4)> {
    (1..).zip(colors).filter_map(|(number, color)| Some((number, parse_color(color.trim().trim_matches('"'))?)))
}

/// Reads a row such as `1,2,1,1,25,0,g134,w50/25/25,d0,1213`. `None` for one that is off, and so takes no number.
///
/// It opens with two filaments and whether it is on. The fifth field is the second filament's percentage, unless
/// `g` and `w` give three or more with their weights, or a last field of digits gives the order of the layers.
fn recipe(row: &str) -> Option<Recipe> {
    let fields: Vec<_> = row.split(',').map(str::trim).collect();
    let (first, second, percent, more) = match fields[..] {
        [first, second, "1", percent] => (first, second, percent, &[][..]),
        [first, second, "1", _, percent, ..] if !fields.contains(&"d1") => {
            (first, second, percent, fields.get(6..).unwrap_or_default())
        }
        _ => return None,
    };
    let (first, second, percent): (u32, u32, f32) = (first.parse().ok()?, second.parse().ok()?, percent.parse().ok()?);
    let tagged = |tag| more.iter().find_map(|field| field.strip_prefix(tag)).unwrap_or_default();
    let digits = |field: &str| field.chars().map_while(|digit| digit.to_digit(10)).collect::<Vec<_>>();
    let (layers, several) = (more.iter().flat_map(|field| digits(field)).collect::<Vec<_>>(), digits(tagged('g')));
    Some(if !layers.is_empty() {
        let filament = |digit| match digit {
            1 => first,
            2 => second,
            _ => digit,
        };
        layers.into_iter().map(|digit| (filament(digit), 1.0)).collect()
    } else if several.len() >= 3 {
        let weights = tagged('w').split('/').map_while(|weight| weight.parse().ok());
        several.into_iter().zip(weights.chain(std::iter::repeat(1.0))).collect()
    } else {
        vec![(first, 100.0 - percent), (second, percent)]
    })
}

/// Mixes colours as pigments mix, by the geometric mean of what they reflect.
fn mixed(filaments: &Filaments, recipe: Recipe) -> Option<Vec4> {
    /// What even a black pigment reflects.
    const FLOOR: f32 = 0.03;
    let between = |color: Vec4| color.y.midpoint(color.z);
    let (mut logs, mut total) = (Vec4::ZERO, 0.0);
    for (number, share) in recipe {
        // A fourth band lies between green and blue. Blue and yellow both reflect it, which makes their mix green.
        let color = *filaments.get(&number)?;
        logs += (color.with_w(between(color)) + FLOOR).map(f32::ln) * share;
        total += share;
    }
    let bands = (logs / total).exp() - FLOOR;
    let color = bands.truncate() + Vec3::Y * (bands.w - between(bands));
    color.is_finite().then(|| color.clamp(Vec3::ZERO, Vec3::ONE).extend(1.0))
}
