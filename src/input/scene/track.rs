//! Numbers that are constant, change at a rate, or follow keyframes.

use anyhow::Result;
use glam::{DVec3, DVec4};
use schemars::JsonSchema;
use serde::Deserialize;

use super::either::{Either, OrFlag, OrList, OrTable, OrText};
use crate::color;
use crate::diagnostic::Place;
use crate::world::Animated;

/// A number, a list of numbers, or a colour such as "#336699".
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(try_from = "Written")]
pub struct Numbers(Vec<f64>);

type Written = OrText<OrList<OrFlag<f64>, Vec<Numbers>>, String>;

impl TryFrom<Written> for Numbers {
    type Error = String;

    fn try_from(written: Written) -> Result<Self, String> {
        use Either::{Other, Usual};
        Ok(Self(match written {
            Usual(Usual(Usual(number))) if number.is_finite() => vec![number],
            Usual(Usual(Usual(number))) => return Err(format!("{number} is not a finite number")),
            Usual(Usual(Other(flag))) => vec![flag.into()],
            Usual(Other(list)) => list.into_iter().flat_map(|numbers| numbers.0).collect(),
            Other(text) => match color::hex_numbers(&text) {
                Some(numbers) => numbers,
                None => return Err(format!("expected numbers or a colour such as \"#336699\", not \"{text}\"")),
            },
        }))
    }
}

impl Numbers {
    /// As RGBA, where three numbers are opaque.
    pub fn color(&self, at: Place) -> Result<DVec4> {
        at.require(matches!(self.0.len(), 3 | 4), COLOR_FORMS)?;
        Ok(as_color(&self.0))
    }
}

const COLOR_FORMS: &str = "write a colour as [red, green, blue], [red, green, blue, alpha] or \"#336699\"";

fn as_color(numbers: &[f64]) -> DVec4 {
    DVec3::from_slice(numbers).extend(numbers.get(3).copied().unwrap_or(1.0))
}

/// A constant, or a table that animates it.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Track(OrTable<Numbers, Motion>);

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Motion {
    /// How much the value changes each second.
    per_second: Option<Numbers>,
    /// The value at time 0, with `per_second`.
    start: Option<Numbers>,
    /// Keyframes, in order of time.
    #[serde(default)]
    keys: Vec<Key>,
    /// The easing of keys that name none.
    ease: Option<Ease>,
    /// Whether the keys repeat after the last one.
    #[serde(default, rename = "loop")]
    repeats: bool,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Key {
    /// In seconds.
    time: f64,
    value: Numbers,
    /// How the value arrives here from the key before.
    ease: Option<Ease>,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Ease {
    Linear,
    /// Holds the value before, then jumps.
    Step,
    /// Starts slowly.
    #[serde(alias = "ease_in")]
    In,
    /// Ends slowly.
    #[serde(alias = "ease_out")]
    Out,
    /// Starts and ends slowly.
    #[serde(alias = "ease_in_out", alias = "smooth")]
    InOut,
}

impl Ease {
    fn apply(self, x: f64) -> f64 {
        match self {
            Self::Linear => x,
            Self::Step => 0.0,
            Self::In => x * x,
            Self::Out => x * (2.0 - x),
            Self::InOut => x * x * (3.0 - 2.0 * x),
        }
    }
}

impl Track {
    /// The same count of numbers at all times.
    pub fn numbers(&self, at: Place) -> Result<Animated<Vec<f64>>> {
        match &self.0 {
            Either::Usual(constant) => Ok(constant.0.clone().into()),
            Either::Other(Motion { per_second: Some(rate), start, keys, .. }) if keys.is_empty() => {
                let start = start.as_ref().map_or_else(|| vec![0.0; rate.0.len()], |start| start.0.clone());
                at.require(start.len() == rate.0.len(), "`start` and `per_second` must have as many numbers")?;
                let terms: Vec<_> = start.into_iter().zip(rate.0.clone()).collect();
                Ok(Animated::timed(move |time| terms.iter().map(|(start, rate)| start + rate * time).collect()))
            }
            Either::Other(motion @ Motion { per_second: None, start: None, keys, .. }) if !keys.is_empty() => {
                motion.keyframes(at.key("keys"))
            }
            Either::Other(_) => Err(at.error("give either `per_second` (with an optional `start`) or `keys`")),
        }
    }

    pub fn scalar(&self, at: Place) -> Result<Animated<f64>> {
        Ok(self.counted(at, &[1], "expected one number")?.map(|numbers| numbers[0]))
    }

    pub fn vector(&self, at: Place) -> Result<Animated<DVec3>> {
        Ok(self
            .counted(at, &[3], "expected three numbers, as in [0, 2, 7]")?
            .map(|numbers| DVec3::from_slice(&numbers)))
    }

    /// Three numbers, or one for all three.
    pub fn scale(&self, at: Place) -> Result<Animated<DVec3>> {
        let numbers = self.counted(at, &[1, 3], "expected one number or three")?;
        Ok(numbers.map(|numbers| DVec3::from_array([0, 1, 2].map(|axis| numbers[axis % numbers.len()]))))
    }

    pub fn color(&self, at: Place) -> Result<Animated<DVec4>> {
        Ok(self.counted(at, &[3, 4], COLOR_FORMS)?.map(|numbers| as_color(&numbers)))
    }

    fn counted(&self, at: Place, counts: &[usize], complaint: &str) -> Result<Animated<Vec<f64>>> {
        let numbers = self.numbers(at)?;
        at.require(counts.contains(&numbers.at(0.0).len()), complaint)?;
        Ok(numbers)
    }
}

impl Motion {
    fn keyframes(&self, at: Place) -> Result<Animated<Vec<f64>>> {
        let mut keys: Vec<(f64, Vec<f64>, Ease)> = Vec::new();
        for (index, Key { time, value, ease }) in self.keys.iter().enumerate() {
            let (at, before) = (at.item(index), keys.last());
            let is_later = time.is_finite() && before.is_none_or(|before| before.0 < *time);
            at.key("time").require(is_later, "each key's time must be later than the one before")?;
            let is_alike = before.is_none_or(|before| before.1.len() == value.0.len());
            at.key("value").require(is_alike, "every key must have as many numbers as the first")?;
            keys.push((*time, value.0.clone(), ease.or(self.ease).unwrap_or(Ease::Linear)));
        }
        let (first, last) = (keys[0].0, keys[keys.len() - 1].0);
        let repeats = self.repeats && last > first;
        Ok(Animated::timed(move |time| {
            // An instant that rounding has left just short of a key, or of the loop's end, has reached it.
            const NUDGE: f64 = 1e-9;
            let time = if repeats { first + (time + NUDGE - first).rem_euclid(last - first) - NUDGE } else { time };
            let next = keys.partition_point(|key| key.0 <= time + NUDGE);
            let (Some(from), Some(to)) = (keys[..next].last(), keys.get(next)) else {
                return keys[next.saturating_sub(1)].1.clone();
            };
            let share = to.2.apply(((time - from.0) / (to.0 - from.0)).max(0.0));
            from.1.iter().zip(&to.1).map(|(from, to)| from + (to - from) * share).collect()
        }))
    }
}
