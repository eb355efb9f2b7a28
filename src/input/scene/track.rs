//! Numbers that are constant, change at a rate, or follow keyframes.

use std::cell::OnceCell;

use anyhow::Result;
use glam::{DVec3, DVec4};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::color;
use crate::diagnostic::Place;
use crate::input::either::{Either, OrFlag, OrList, OrTable, OrText};
use crate::world::Animated;

/// A number, a list of numbers, or a colour such as "#336699".
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(try_from = "Written")]
pub struct Numbers {
    written: Vec<f64>,
    /// The same, with an alpha of 1 after each colour or list of three.
    with_alpha: Vec<f64>,
}

type Written = OrText<OrList<OrFlag<f64>, Vec<Numbers>>, String>;

impl TryFrom<Written> for Numbers {
    type Error = String;

    fn try_from(written: Written) -> Result<Self, String> {
        use Either::{Other, Usual};
        let alone = |numbers: Vec<f64>| (numbers.clone(), numbers);
        let (written, mut with_alpha) = match written {
            Usual(Usual(Usual(number))) if number.is_finite() => alone(vec![number]),
            Usual(Usual(Usual(number))) => return Err(format!("{number} is not a finite number")),
            Usual(Usual(Other(flag))) => alone(vec![flag.into()]),
            Usual(Other(list)) => {
                let joined = |form| list.iter().flat_map(|item| item.as_form(form)).copied().collect();
                (joined(Form::Written), joined(Form::WithAlpha))
            }
            Other(text) => match color::hex_numbers(&text) {
                Some(numbers) => alone(numbers),
                None => return Err(format!("expected numbers or a colour such as \"#336699\", not \"{text}\"")),
            },
        };
        with_alpha.extend((with_alpha.len() == 3).then_some(1.0));
        Ok(Self { written, with_alpha })
    }
}

/// How to read numbers.
#[derive(Clone, Copy)]
pub enum Form {
    Written,
    /// In fours, where three numbers are an opaque colour.
    WithAlpha,
}

impl Numbers {
    pub fn color(&self, at: Place) -> Result<DVec4> {
        at.require(self.with_alpha.len() == 4, COLOR_FORMS)?;
        Ok(DVec4::from_slice(&self.with_alpha))
    }

    /// A colour, or else as many numbers as a picture with fewer `channels` holds.
    pub fn texel(&self, channels: usize, at: Place) -> Result<DVec4> {
        match self.written[..] {
            [red] if channels == 1 => Ok(DVec4::new(red, 0.0, 0.0, 1.0)),
            [red, green] if channels == 2 => Ok(DVec4::new(red, green, 0.0, 1.0)),
            _ => self.color(at),
        }
    }

    pub fn as_form(&self, form: Form) -> &[f64] {
        match form {
            Form::Written => &self.written,
            Form::WithAlpha => &self.with_alpha,
        }
    }
}

const COLOR_FORMS: &str = "write a colour as [red, green, blue], [red, green, blue, alpha] or \"#336699\"";

/// A constant, or a table that animates it.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Track {
    spec: OrTable<Numbers, Motion>,
    /// In each form, since any number of draws may share it.
    #[serde(skip)]
    lowered: [OnceCell<Animated<Vec<f64>>>; 2],
}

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
    pub fn numbers(&self, form: Form, at: Place) -> Result<Animated<Vec<f64>>> {
        let known = &self.lowered[form as usize];
        let numbers = known.get().cloned().map_or_else(|| self.lower(form, at), Ok)?;
        Ok(known.get_or_init(|| numbers).clone())
    }

    fn lower(&self, form: Form, at: Place) -> Result<Animated<Vec<f64>>> {
        match &self.spec {
            Either::Usual(constant) => Ok(constant.as_form(form).to_vec().into()),
            Either::Other(Motion { per_second: Some(rate), start, keys, .. }) if keys.is_empty() => {
                let rate = &rate.written;
                let start = start.as_ref().map_or_else(|| vec![0.0; rate.len()], |start| start.written.clone());
                at.require(start.len() == rate.len(), "`start` and `per_second` must have as many numbers")?;
                let mut terms: Vec<_> = start.into_iter().zip(rate.clone()).collect();
                terms.extend(matches!((form, terms.len()), (Form::WithAlpha, 3)).then_some((1.0, 0.0)));
                Ok(Animated::timed(move |time| terms.iter().map(|(start, rate)| start + rate * time).collect()))
            }
            Either::Other(motion @ Motion { per_second: None, start: None, keys, .. }) if !keys.is_empty() => {
                motion.keyframes(form, at.key("keys"))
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
        let numbers = self.numbers(Form::WithAlpha, at)?;
        at.require(numbers.at(0.0).len() == 4, COLOR_FORMS)?;
        Ok(numbers.map(|numbers| DVec4::from_slice(&numbers)))
    }

    fn counted(&self, at: Place, counts: &[usize], complaint: &str) -> Result<Animated<Vec<f64>>> {
        let numbers = self.numbers(Form::Written, at)?;
        at.require(counts.contains(&numbers.at(0.0).len()), complaint)?;
        Ok(numbers)
    }
}

impl Motion {
    fn keyframes(&self, form: Form, at: Place) -> Result<Animated<Vec<f64>>> {
        let mut keys: Vec<(f64, Vec<f64>, Ease)> = Vec::new();
        for (index, Key { time, value, ease }) in self.keys.iter().enumerate() {
            let (at, before, value) = (at.item(index), keys.last(), value.as_form(form));
            let is_later = time.is_finite() && before.is_none_or(|before| before.0 < *time);
            at.key("time").require(is_later, "each key's time must be later than the one before")?;
            let is_alike = before.is_none_or(|before| before.1.len() == value.len());
            at.key("value").require(is_alike, "every key must have as many numbers as the first")?;
            keys.push((*time, value.to_vec(), ease.or(self.ease).unwrap_or(Ease::Linear)));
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
