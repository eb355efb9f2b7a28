//! Counts the iterations of loops that look like `for (int i = 0; i < N; i++)`.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::Code;
use super::constant::{Number, evaluate};
use super::loops::Loop;
use super::outline::{Declaration, Kind};

/// Built-in functions with `out` parameters.
const WRITING_FUNCTIONS: [&str; 6] = ["modf", "frexp", "uaddCarry", "usubBorrow", "umulExtended", "imulExtended"];
const COMPARISONS: [&str; 6] = ["==", "!=", "<", ">", "<=", ">="];

#[derive(Clone, Copy)]
pub struct TripCount {
    pub count: usize,
    /// Whether the loop cannot run longer. If not, the count is a guess.
    pub is_certain: bool,
}

pub struct LoopAnalysis<'a> {
    code: &'a Code,
    /// The constants whose names mean nothing else anywhere.
    constants: HashMap<&'a str, Number>,
    /// The functions that can change their arguments.
    writers: HashSet<&'a str>,
}

impl<'a> LoopAnalysis<'a> {
    pub fn new(code: &'a Code) -> Self {
        let mut analysis = Self { code, constants: HashMap::new(), writers: WRITING_FUNCTIONS.into() };
        let mut uses = HashMap::<&str, usize>::new();
        for declaration in code.outline.declarations.iter().flat_map(Declaration::with_parts) {
            *uses.entry(&declaration.name).or_default() += 1;
        }
        let is = |declaration: &Declaration, qualifier| declaration.has_qualifier(qualifier, &code.tokens);
        for declaration in &code.outline.declarations {
            let Declaration { name, kind, type_name, initializer, .. } = declaration;
            if let Kind::Function { parameters, .. } = kind {
                let writes = parameters.iter().any(|parameter| is(parameter, "out") || is(parameter, "inout"));
                analysis.writers.extend(writes.then_some(&**name));
            } else if uses[&**name] == 1 && is(declaration, "const") {
                let value = initializer.clone().and_then(|range| analysis.value(range)?.cast(type_name));
                analysis.constants.extend(value.map(|value| (&**name, value)));
            }
        }
        analysis
    }

    pub fn trip_count(&self, parts: &Loop) -> Option<TripCount> {
        let code = self.code;
        let find = |range: &Range<usize>, stops| code.outline.find(&code.tokens, range.start, stops).min(range.end);
        let test = parts.condition.start..find(&parts.condition, &["&&"]);
        let comparison = find(&test, &["<", "<="]);
        let name = &*code.tokens[test.start..comparison].iter().find(|token| token.is_word())?.text;
        let limit = self.value(comparison + 1..test.end)?.as_float();

        let assignment = parts.start.clone().rfind(|&at| code.text(at) == name && code.text(at + 1) == "=");
        let first = assignment.and_then(|at| self.value(at + 2..find(&(at..parts.start.end), &[","])));
        let step = self.step(name, parts.step.clone());
        let span = (limit - first.map_or(0.0, Number::as_float)) / step.unwrap_or(1.0);
        let count = if code.text(comparison) == "<" { span.ceil() } else { span.floor() + 1.0 };

        let is_own =
            |at: usize| matches!(code.text(parts.start.start), "int" | "uint" | "float") && at == parts.start.start + 1;
        // A float stops growing where its step is lost in rounding.
        let is_certain = first.is_some_and(|first| first.as_float().abs().max(limit.abs()) < 1e5 * step.unwrap_or(0.0))
            && assignment.is_some_and(is_own)
            && comparison == test.start + 1
            && find(&parts.condition, &["||", "^^", "?", ","]) == parts.condition.end
            && [parts.start.start + 2..parts.condition.end, parts.body.clone()]
                .into_iter()
                .all(|part| !self.may_change(name, part));
        Some(TripCount { count: count as usize, is_certain })
    }

    /// What `i++` or `i += 2` adds.
    fn step(&self, name: &str, step: Range<usize>) -> Option<f32> {
        match [0, 1].map(|index| self.code.text(step.start + index)) {
            ["++", word] | [word, "++"] if word == name && step.len() == 2 => Some(1.0),
            [word, "+="] if word == name => {
                self.value(step.start + 2..step.end).map(Number::as_float).filter(|by| *by > 0.0)
            }
            _ => None,
        }
    }

    fn may_change(&self, name: &str, range: Range<usize>) -> bool {
        let code = self.code;
        let mut writer_end = 0;
        range.into_iter().any(|at| {
            if self.writers.contains(code.text(at)) && code.text(at + 1) == "(" {
                writer_end = writer_end.max(code.outline.matching[at + 1]);
            }
            code.text(at) == name && (at < writer_end || self.is_assigned(at))
        })
    }

    fn is_assigned(&self, at: usize) -> bool {
        let text = |at| self.code.text(at);
        let before = (0..at).rev().map(text).find(|text| *text != "(").unwrap_or_default();
        let after = (at + 1..).map(text).find(|text| *text != ")").unwrap_or_default();
        matches!(before, "++" | "--")
            || matches!(after, "++" | "--" | ".")
            || after.ends_with('=') && !COMPARISONS.contains(&after)
    }

    /// The value of a constant expression.
    pub fn value(&self, range: Range<usize>) -> Option<Number> {
        evaluate(self.code.tokens.get(range)?, &|name| self.constants.get(name).copied())
    }
}
