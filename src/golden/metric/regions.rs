//! The places where rules fail, merged into a list that a person can step through.

use super::Reading;
use crate::golden::{FailingRegion, Region};

/// A rule's places past this many become one region.
const MAX_PLACES: usize = 500;
/// Places this close are one region.
const GAP: u32 = 8;

/// Each rule's places come with the worst first, and the regions keep that order.
pub(super) fn merge(failures: impl Iterator<Item = Reading>) -> Vec<FailingRegion> {
    let (mut regions, mut rests) = (Vec::<FailingRegion>::new(), Vec::new());
    for (measure, mut places) in failures {
        let alone = |region| FailingRegion { region, rules: vec![measure.rule] };
        rests.extend(places.drain(places.len().min(MAX_PLACES)..).reduce(Region::union).map(alone));
        places.into_iter().for_each(|place| add(&mut regions, alone(place)));
    }
    rests.retain(|rest| regions.iter().all(|listed| listed.region.union(rest.region) != listed.region));
    regions.extend(rests);
    regions
}

/// A region that grows may reach others, and takes them in too.
fn add(regions: &mut Vec<FailingRegion>, mut new: FailingRegion) {
    let mut rank = regions.len();
    while let Some(index) = regions.iter().position(|listed| are_near(listed.region, new.region)) {
        let FailingRegion { region, rules } = regions.remove(index);
        new.region = new.region.union(region);
        new.rules.extend(rules);
        rank = rank.min(index);
    }
    new.rules.sort_by_key(|rule| *rule as u8);
    new.rules.dedup();
    regions.insert(rank, new);
}

fn are_near(a: Region, b: Region) -> bool {
    let reaches = |a: Region, b: Region| a.x + a.width + GAP > b.x && a.y + a.height + GAP > b.y;
    reaches(a, b) && reaches(b, a)
}
