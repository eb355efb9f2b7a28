//! A slicer project's plates. They lie a whole bed apart, so they are brought together to fill a picture.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use glam::{DMat4, DVec2};

use super::slicer::Project;
use crate::format::choose;
use crate::world::Part;

/// The room between plates, as a share of their mean size.
const GAP: f64 = 0.1;

/// A plate as a project lists it.
#[derive(Default)]
pub(super) struct Plate {
    pub name: String,
    /// Each is an object's id, and which of that object's build items it is.
    pub items: Vec<(u32, usize)>,
}

/// A build item.
pub(super) struct Item {
    pub object: u32,
    pub parts: Vec<Part>,
}

/// A rectangle on the floor.
#[derive(Clone, Copy)]
pub(super) struct Footprint {
    low: DVec2,
    high: DVec2,
}

impl Footprint {
    /// From corners such as `0x0,250x0,250x210,0x210`.
    pub fn of_bed(shape: &str) -> Option<Self> {
        let corner = |text: &str| {
            let (x, y) = text.trim().split_once('x')?;
            Some(DVec2::new(x.parse().ok()?, y.parse().ok()?))
        };
        Self::around(shape.split(',').filter_map(corner))
    }

    fn of(parts: &[Part]) -> Option<Self> {
        Self::around(parts.iter().flat_map(|part| {
            let (mesh, transform) = (part.mesh.at(0.0), part.transform.at(0.0));
            (0..mesh.positions.len())
                .map(move |at| transform.transform_point3(mesh.positions[at].as_dvec3()).truncate())
        }))
    }

    fn around(points: impl Iterator<Item = DVec2>) -> Option<Self> {
        let grow = |all: Self, one: Self| Self { low: all.low.min(one.low), high: all.high.max(one.high) };
        points.map(|point| Self { low: point, high: point }).reduce(grow)
    }

    fn size(self) -> DVec2 {
        self.high - self.low
    }
}

/// The parts of all plates side by side, or those of the `wanted` one where they are.
pub(super) fn arrange(items: Vec<Item>, project: &Project, wanted: Option<&str>) -> Result<Vec<Part>> {
    let numbers = match project.bed {
        Some(bed) if items.len() > 1 => beds_of(&items, bed).unwrap_or_default(),
        _ => listed_plates(&items, &project.plates),
    };
    let mut plates = BTreeMap::<_, Vec<_>>::new();
    for (index, item) in items.into_iter().enumerate().filter(|(_, item)| !item.parts.is_empty()) {
        plates.entry(numbers.get(index).copied().unwrap_or(0)).or_default().extend(item.parts);
    }
    let name = |&number: &usize| project.plates.get(number).map_or("", |plate| &plate.name);
    let wanted = wanted.filter(|_| plates.len() > 1).map(|wanted| choose("plate", wanted, plates.keys().map(name)));
    let mut plates: Vec<_> = plates.into_values().collect();
    if let Some(index) = wanted {
        return Ok(plates.swap_remove(index?));
    }
    if plates.len() > 1 {
        pack(&mut plates);
    }
    Ok(plates.into_iter().flatten().collect())
}

/// The plate of each item. Those that are on none count as one more.
fn listed_plates(items: &[Item], plates: &[Plate]) -> Vec<usize> {
    let listed = plates.iter().enumerate().flat_map(|(number, plate)| plate.items.iter().map(move |&it| (it, number)));
    let (listed, mut counts): (HashMap<_, _>, _) = (listed.collect(), HashMap::new());
    let plate = |item: &Item| {
        let instance = *counts.entry(item.object).and_modify(|count| *count += 1).or_insert(0);
        listed.get(&(item.object, instance)).copied().unwrap_or(plates.len())
    };
    items.iter().map(plate).collect()
}

/// The bed of each item, in PrusaSlicer's grid. `None` if any is on none: it may belong with its neighbours.
fn beds_of(items: &[Item], bed: Footprint) -> Option<Vec<usize>> {
    const SLACK: f64 = 1.0;
    let pitch = bed.size() + (0.3 * bed.size().length()).min(100.0);
    let number = |item: &Item| {
        let own = Footprint::of(&item.parts)?;
        let cell = ((own.low + SLACK - bed.low) / pitch).floor();
        let is_on_it = cell.min_element() >= 0.0 && (own.high - SLACK - cell * pitch).cmple(bed.high).all();
        // Each ring of the grid is numbered up its right side, then along its top.
        let ring = cell.max_element();
        is_on_it.then_some((ring * ring + if cell.y < ring { cell.y } else { ring + cell.x }) as usize)
    };
    items.iter().map(number).collect()
}

/// Lays the plates out in rows, from the back left, to cover about a square. The first stays where it is.
fn pack(plates: &mut [Vec<Part>]) {
    let footprints: Vec<_> = plates.iter().filter_map(|parts| Footprint::of(parts)).collect();
    let gap = GAP * footprints.iter().map(|it| it.size().max_element()).sum::<f64>() / footprints.len() as f64;
    let width = footprints.iter().map(|it| (it.size() + gap).element_product()).sum::<f64>().sqrt();
    let back_left = |footprint: Footprint| DVec2::new(footprint.low.x, footprint.high.y);
    let (mut at, mut row_depth) = (DVec2::ZERO, 0.0);
    for (parts, &footprint) in plates.iter_mut().zip(&footprints) {
        if at.x > 0.0 && at.x + footprint.size().x / 2.0 > width {
            (at, row_depth) = (DVec2::new(0.0, at.y - row_depth - gap), 0.0);
        }
        let shift = DMat4::from_translation((back_left(footprints[0]) + at - back_left(footprint)).extend(0.0));
        parts.iter_mut().for_each(|part| part.transform = (shift * part.transform.at(0.0)).into());
        at.x += footprint.size().x + gap;
        row_depth = footprint.size().y.max(row_depth);
    }
}
