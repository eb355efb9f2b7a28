//! What a comparison lets pass.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use anyhow::{Error, Result, anyhow, ensure};
use clap::Args;
use serde::{Deserialize, Serialize};

use super::Rule;
use crate::frame::Size;
use crate::json::{as_text, text_module};

/// How two pictures are compared. The default passes driver noise.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tolerance {
    /// What counts as a difference.
    pub method: Method,
    /// Rectangles that are left out.
    pub ignored: Vec<Region>,
}

/// How two pictures are compared.
#[derive(Clone, Debug, PartialEq)]
pub enum Method {
    /// The four rules that tell driver noise from change, with any limits that replace their own.
    Rules(Vec<Limit>),
    /// At most `budget` pixels may differ by more than `levels`, of 255, in any channel.
    Pixels {
        /// How far each channel may differ, out of 255.
        levels: f64,
        /// How many pixels may differ by more.
        budget: Budget,
    },
}

impl Method {
    /// No pixel may differ.
    pub const EXACT: Self = Self::Pixels { levels: 0.0, budget: Budget::Count(0) };
}

impl Default for Method {
    fn default() -> Self {
        Self::Rules(Vec::new())
    }
}

/// A [`Tolerance`] as its options give it.
#[derive(Clone, Debug, Default, Args, Serialize, Deserialize)]
#[serde(default)]
#[command(next_help_heading = "Tolerance (the default passes driver noise)")]
pub(crate) struct ToleranceOptions {
    /// Let no pixel differ, for a pinned driver
    #[arg(long, conflicts_with_all = ["tolerance", "max_pixels", "limit"])]
    exact: bool,
    /// Compare pixel by pixel, and let each channel differ by this many levels of 255
    #[arg(long, value_name = "LEVELS", value_parser = parse_amount, conflicts_with = "limit")]
    #[serde(with = "amounts")]
    tolerance: Option<f64>,
    /// Compare pixel by pixel, and let this many pixels, or this share, be outside --tolerance
    #[arg(long, value_name = "N|P%", conflicts_with = "limit")]
    max_pixels: Option<Budget>,
    /// Change the limit of one default rule: structure, tone, movement or sharpness (repeatable)
    #[arg(long, value_name = "RULE=VALUE")]
    #[serde(with = "limits")]
    limit: Vec<Limit>,
    /// Leave out a rectangle, in pixels from the top left (repeatable)
    #[arg(long, value_name = "X,Y,W,H")]
    #[serde(with = "regions")]
    ignore: Vec<Region>,
}

as_text!(Budget);
text_module!(amounts, Option<f64>, parse_amount, f64::to_string);
text_module!(limits, Vec<Limit>, str::parse, |limit| format!("{}={}", limit.rule.name(), limit.value));
text_module!(regions, Vec<Region>, str::parse, Region::to_string);

impl ToleranceOptions {
    pub fn lower(&self) -> Tolerance {
        let method = match (self.exact, self.tolerance, self.max_pixels) {
            (false, None, None) => Method::Rules(self.limit.clone()),
            (_, levels, budget) => {
                Method::Pixels { levels: levels.unwrap_or(0.0), budget: budget.unwrap_or(Budget::Count(0)) }
            }
        };
        Tolerance { method, ignored: self.ignore.clone() }
    }
}

/// Reads a finite number that is not negative.
fn parse_amount(text: &str) -> Result<f64> {
    let amount = text.trim().parse().ok().filter(|amount: &f64| amount.is_finite() && *amount >= 0.0);
    amount.ok_or_else(|| anyhow!("write a number that is 0 or more, such as 2 or 0.5"))
}

/// A user's own limit for one rule.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Limit {
    /// The rule whose limit is replaced.
    pub rule: Rule,
    /// In that rule's unit.
    pub value: f64,
}

impl FromStr for Limit {
    type Err = Error;

    /// Reads `RULE=VALUE`.
    fn from_str(text: &str) -> Result<Self> {
        let rules = [Rule::Structure, Rule::Tone, Rule::Movement, Rule::Sharpness];
        let known = |name: &str| rules.into_iter().find(|rule| rule.name().eq_ignore_ascii_case(name.trim()));
        let (rule, value) =
            text.split_once('=').and_then(|(name, value)| Some((known(name)?, value))).ok_or_else(|| {
                anyhow!(
                    "write a limit as RULE=VALUE, such as tone=4; the rules are {}",
                    rules.map(Rule::name).join(", ")
                )
            })?;
        Ok(Self { rule, value: parse_amount(value.trim_end_matches('%'))? })
    }
}

/// How many pixels may differ.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Budget {
    /// A number of pixels.
    Count(u64),
    /// A share of all pixels, from 0 to 100.
    Percent(f64),
}

impl Budget {
    pub(super) fn of(self, pixels: u64) -> f64 {
        match self {
            Self::Count(count) => count as f64,
            Self::Percent(percent) => (pixels as f64 * percent / 100.0).floor(),
        }
    }
}

impl fmt::Display for Budget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Count(count) => count.fmt(f),
            Self::Percent(percent) => write!(f, "{percent}%"),
        }
    }
}

impl FromStr for Budget {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let budget = match text.trim().strip_suffix('%') {
            Some(percent) => parse_amount(percent).ok().filter(|percent| *percent <= 100.0).map(Self::Percent),
            None => text.trim().parse().ok().map(Self::Count),
        };
        budget.ok_or_else(|| anyhow!("write a whole number of pixels or a percentage, such as 20 or 0.1%"))
    }
}

/// A rectangle of pixels, counted from the top left corner.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Region {
    /// Its left column.
    pub x: u32,
    /// Its top row.
    pub y: u32,
    /// In pixels.
    pub width: u32,
    /// In pixels.
    pub height: u32,
}

impl Region {
    pub(super) fn spanning(columns: Range<usize>, rows: Range<usize>) -> Self {
        let [x, y, width, height] = [columns.start, rows.start, columns.len(), rows.len()].map(|value| value as u32);
        Self { x, y, width, height }
    }

    pub(super) fn columns(self) -> Range<usize> {
        self.x as usize..self.x as usize + self.width as usize
    }

    pub(super) fn rows(self) -> Range<usize> {
        self.y as usize..self.y as usize + self.height as usize
    }

    /// The smallest rectangle that holds both.
    pub(super) fn union(self, other: Self) -> Self {
        let both = |a: Range<usize>, b: Range<usize>| a.start.min(b.start)..a.end.max(b.end);
        Self::spanning(both(self.columns(), other.columns()), both(self.rows(), other.rows()))
    }

    /// The part that lies inside a picture, if there is one.
    pub(super) fn within(self, size: Size) -> Option<Self> {
        let width = self.width.min(size.width.saturating_sub(self.x));
        let height = self.height.min(size.height.saturating_sub(self.y));
        (width > 0 && height > 0).then_some(Self { width, height, ..self })
    }
}

impl fmt::Display for Region {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{},{},{},{}", self.x, self.y, self.width, self.height)
    }
}

impl FromStr for Region {
    type Err = Error;

    /// Reads `X,Y,WIDTH,HEIGHT`.
    fn from_str(text: &str) -> Result<Self> {
        let numbers: Option<Vec<u32>> = text.split(',').map(|number| number.trim().parse().ok()).collect();
        let Some(&[x, y, width, height]) = numbers.as_deref() else {
            return Err(anyhow!("write a region as X,Y,WIDTH,HEIGHT in pixels from the top left, such as 0,0,120,20"));
        };
        ensure!(width > 0 && height > 0, "the region is empty; its width and height must be at least 1");
        Ok(Self { x, y, width, height })
    }
}
