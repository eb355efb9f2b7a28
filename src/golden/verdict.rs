//! What a comparison found.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Region;
use crate::frame::Size;

/// A way in which two pictures can differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Rule {
    /// Something appeared or vanished. Its unit is connected pixels.
    Structure,
    /// An area changed in brightness, colour or opacity. Its unit is levels of 255.
    Tone,
    /// Edges moved. Its unit is a percentage of the edges.
    Movement,
    /// Edges became softer or harder. Its unit is a percentage of the edges.
    Sharpness,
    /// Pixels are outside an explicit tolerance. Its unit is pixels.
    Pixels,
}

impl Rule {
    /// As `--limit` and reports spell it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Structure => "structure",
            Self::Tone => "tone",
            Self::Movement => "movement",
            Self::Sharpness => "sharpness",
            Self::Pixels => "pixels",
        }
    }
}

/// One rule's reading.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Measure {
    /// The rule that measured it.
    pub rule: Rule,
    /// In the rule's unit.
    #[serde(deserialize_with = "crate::json::or_infinite")]
    pub value: f64,
    /// The highest value that passes.
    pub limit: f64,
    /// Where it is worst.
    pub region: Option<Region>,
    /// How many separate patches add up to a value of `structure`. It is 0 for the other rules.
    pub patches: usize,
}

impl Measure {
    pub(super) fn new(rule: Rule, value: f64, limit: f64, region: Option<Region>) -> Self {
        Self { rule, value, limit, region, patches: 0 }
    }

    /// Whether the value is past its limit.
    pub fn fails(&self) -> bool {
        self.value > self.limit
    }
}

impl fmt::Display for Measure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (value, Self { limit, patches, .. }) = (rounded(self.value), *self);
        write!(f, "{}: ", self.rule.name())?;
        match self.rule {
            Rule::Structure if patches > 1 => {
                write!(f, "{patches} patches appeared or vanished, worth {value} connected pixels (limit {limit})")
            }
            Rule::Structure => write!(f, "{value} connected pixels appeared or vanished (limit {limit})"),
            Rule::Tone => write!(f, "an area's colour is off by {value} levels of 255 (limit {limit})"),
            Rule::Movement => write!(f, "{value}% of the edges moved (limit {limit}%)"),
            Rule::Sharpness => write!(f, "{value}% of the edges are softer or harder (limit {limit}%)"),
            Rule::Pixels => write!(f, "{value} outside the tolerance (limit {limit})"),
        }?;
        let which = if patches > 1 { ", the largest" } else { "," };
        match self.region {
            Some(Region { x, y, width, height }) => write!(f, "{which} in the {width}x{height} pixels at {x},{y}"),
            None => Ok(()),
        }
    }
}

/// A place where rules fail.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FailingRegion {
    /// Its bounds.
    #[serde(flatten)]
    pub region: Region,
    /// The rules that fail there.
    pub rules: Vec<Rule>,
}

/// The result of comparing two pictures.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Comparison {
    /// The golden's size.
    pub expected_size: Size,
    /// The other picture's. Two sizes never pass.
    pub actual_size: Size,
    /// How many pixels differ at all.
    pub differing_pixels: u64,
    /// The largest difference in any channel, in levels of 255.
    #[serde(deserialize_with = "crate::json::or_infinite")]
    pub largest_difference: f64,
    /// The rules that were applied. Movement and sharpness are skipped once another has failed.
    pub measures: Vec<Measure>,
    /// Every place that fails, the worst first. Places that lie close together are one region.
    pub regions: Vec<FailingRegion>,
}

impl Comparison {
    /// A result with nothing measured, which passes if the sizes agree.
    pub(super) fn of_sizes(expected_size: Size, actual_size: Size) -> Self {
        Self {
            expected_size,
            actual_size,
            differing_pixels: 0,
            largest_difference: 0.0,
            measures: Vec::new(),
            regions: Vec::new(),
        }
    }

    /// Whether the sizes are equal and no rule fails.
    pub fn passes(&self) -> bool {
        self.expected_size == self.actual_size && self.failures().next().is_none()
    }

    /// The measures that are past their limits.
    pub fn failures(&self) -> impl Iterator<Item = &Measure> {
        self.measures.iter().filter(|measure| measure.fails())
    }

    /// A line for each rule that failed, then one about the pixels.
    pub fn explain(&self) -> Vec<String> {
        if self.expected_size != self.actual_size {
            return vec![format!("size: expected {}, but got {}", self.expected_size, self.actual_size)];
        }
        let (pixels, levels) = (self.expected_size.pixels(), rounded(self.largest_difference));
        let summary = match self.differing_pixels {
            0 => "no pixel differs".to_owned(),
            count => format!("differing pixels: {count} of {pixels}, by up to {levels} of 255 levels"),
        };
        self.failures().map(Measure::to_string).chain([summary]).collect()
    }
}

/// Two decimal places, or two digits of a smaller value.
fn rounded(value: f64) -> f64 {
    let text = if value < 0.1 { format!("{value:.1e}") } else { format!("{value:.2}") };
    text.parse().unwrap_or(value)
}
