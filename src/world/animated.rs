//! Values that change with time.

use std::collections::VecDeque;
use std::fmt;
use std::sync::Arc;

use crate::sync::Mutex;

/// A constant, or a pure function of the time in seconds.
///
/// Purity is what lets frames be drawn in any order, on any thread.
#[derive(Clone)]
pub enum Animated<T> {
    /// The same at every instant.
    Fixed(T),
    /// A function of the time in seconds.
    Timed(Arc<dyn Fn(f64) -> T + Send + Sync>),
}

impl<T: Clone + Send + Sync + 'static> Animated<T> {
    /// A value that `at` gives for each instant.
    pub fn timed(at: impl Fn(f64) -> T + Send + Sync + 'static) -> Self {
        Self::Timed(Arc::new(at))
    }

    /// Its value at this many seconds.
    pub fn at(&self, time: f64) -> T {
        match self {
            Self::Fixed(value) => value.clone(),
            Self::Timed(at) => at(time),
        }
    }

    /// Whether it is known never to change.
    pub fn is_fixed(&self) -> bool {
        matches!(self, Self::Fixed(_))
    }

    /// Converts its value at every instant.
    pub fn map<U>(self, convert: impl Fn(T) -> U + Send + Sync + 'static) -> Animated<U> {
        match self {
            Self::Fixed(value) => Animated::Fixed(convert(value)),
            Self::Timed(at) => Animated::Timed(Arc::new(move |time| convert(at(time)))),
        }
    }

    /// Keeps the values of recent instants, each of about `size` bytes, so that the parts of one frame share
    /// one computation.
    pub fn remembered(self, size: usize) -> Self {
        const MAX_BYTES: usize = 64 << 20;
        let Self::Timed(at) = self else { return self };
        // Enough for every thread to be at an instant of its own.
        let instants = (MAX_BYTES / size.max(1)).clamp(4, 128);
        let recent = Mutex::new(VecDeque::<(u64, T)>::new());
        Self::timed(move |time| {
            if let Some((_, known)) = recent.lock().iter().find(|(instant, _)| *instant == time.to_bits()) {
                return known.clone();
            }
            let (value, mut recent) = (at(time), recent.lock());
            recent.truncate(instants - 1);
            recent.push_front((time.to_bits(), value.clone()));
            value
        })
    }

    /// Both values together; fixed if both are.
    pub fn zip<U: Clone + Send + Sync + 'static>(self, other: Animated<U>) -> Animated<(T, U)> {
        match (self, other) {
            (Self::Fixed(first), Animated::Fixed(second)) => Animated::Fixed((first, second)),
            (first, second) => Animated::timed(move |time| (first.at(time), second.at(time))),
        }
    }
}

impl<T> Animated<Arc<T>> {
    /// The same for all clones of one value, and for no other value that is alive.
    pub(crate) fn address(&self) -> usize {
        match self {
            Self::Fixed(value) => Arc::as_ptr(value).addr(),
            Self::Timed(at) => Arc::as_ptr(at).addr(),
        }
    }
}

/// The time within a clip that repeats.
pub(crate) fn looped(time: f64, duration: f64) -> f64 {
    if duration > 0.0 { time.rem_euclid(duration) } else { 0.0 }
}

impl<T> From<T> for Animated<T> {
    fn from(value: T) -> Self {
        Self::Fixed(value)
    }
}

impl<T: fmt::Debug> fmt::Debug for Animated<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Fixed(value) => value.fmt(f),
            Self::Timed(_) => f.write_str("<animated>"),
        }
    }
}
