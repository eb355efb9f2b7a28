//! Settles two cases that GLSL leaves undefined, where shaders work in browsers and give NaN on llvmpipe.

use std::ops::Range;

use anyhow::Result;

use super::constant::Number;
use super::trip_count::LoopAnalysis;
use super::{Code, embedded};

pub fn define_edge_cases(code: &mut Code) -> Result<()> {
    let (analysis, mut edits) = (LoopAnalysis::new(code), Vec::new());
    let value = |range: &Range<usize>| analysis.value(range.clone()).map(Number::as_float);
    // A function of ours would not be a constant expression.
    let is_in_constant = code.constant_places();

    for (at, arguments) in calls(code, "pow") {
        let [base, power] = &arguments[..] else { continue };
        let is_vector = code.text(power.start).starts_with("vec");
        let power = value(&(power.start + usize::from(is_vector)..power.end));
        let is_integer = power.is_some_and(|power| power.fract() == 0.0 && power > 2.0);
        if is_integer && value(base).is_none() && !is_in_constant(at) {
            edits.push((at..at + 1, "rtt_integer_pow".to_owned()));
        }
    }
    for (_, arguments) in calls(code, "smoothstep") {
        let [low, high, x] = &arguments[..] else { continue };
        if value(low).is_some() && value(low) == value(high) {
            // It becomes smoothstep(0., 1e-30, -(high) + (x)), which is a step.
            edits.push((low.start..high.start, "0., 1e-30, -(".to_owned()));
            edits.push((high.end..x.start, ") + (".to_owned()));
            edits.push((x.end..x.end + 1, "))".to_owned()));
        }
    }
    if edits.is_empty() {
        return Ok(());
    }
    code.edit(edits)?;
    code.supply(&Code::built_in(&embedded!("dialect/integer_pow.glsl"))?)
}

/// Each call of a built-in function within a function of the user's: its place, and its arguments.
fn calls(code: &Code, name: &str) -> Vec<(usize, Vec<Range<usize>>)> {
    if code.defines_function(name) {
        return Vec::new();
    }
    let places = code.functions().flat_map(|(_, body)| body);
    let calls = places.filter(|&at| code.text(at) == name && code.text(at + 1) == "(");
    calls.map(|at| (at, code.arguments(at).collect())).collect()
}
