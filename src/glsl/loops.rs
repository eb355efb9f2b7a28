//! Measures and unrolls loops, for drivers that limit the iterations of a pixel.
//!
//! Unrolling keeps a loop's meaning whatever its real count is. Counts only decide how far to go.

use std::collections::HashMap;
use std::ops::Range;

use super::Code;
use super::token::{Token, tokens_at};
use super::trip_count::{LoopAnalysis, TripCount};

/// The most copies of one loop's body.
const MAX_COPIES: usize = 64;
/// The most iterations that are written out in full. Each nests an `if`, and drivers limit those too.
const MAX_FULL_UNROLL: usize = 16;
/// Loops that are nested deeper are left as they are.
const MAX_DEPTH: usize = 16;

/// The most loop iterations that one run of `main` can take. It is infinite if that is not certain.
pub fn max_iterations(code: &Code) -> f64 {
    Unroller::new(code, 0).max_iterations()
}

/// The code with each loop's body repeated until it has about `budget` tokens, those of what it calls included.
pub fn unrolled(code: &Code, budget: usize) -> Vec<Token> {
    Unroller::new(code, budget).shader()
}

struct Unroller<'a> {
    code: &'a Code,
    analysis: LoopAnalysis<'a>,
    budget: usize,
    /// By name, for the dearest overload.
    functions: HashMap<&'a str, Cost>,
}

#[derive(Clone, Copy, Default)]
struct Cost {
    /// Tokens, once calls are inlined.
    size: usize,
    iterations: f64,
}

/// A `for`, or a `while`, which has no start and no step.
pub struct Loop {
    pub start: Range<usize>,
    pub condition: Range<usize>,
    pub step: Range<usize>,
    pub body: Range<usize>,
}

impl Cost {
    const UNKNOWN: Self = Self { size: 0, iterations: f64::INFINITY };

    fn add(&mut self, other: Self) {
        *self = Self { size: self.size.saturating_add(other.size), iterations: self.iterations + other.iterations };
    }
}

impl<'a> Unroller<'a> {
    fn new(code: &'a Code, budget: usize) -> Self {
        Self { code, analysis: LoopAnalysis::new(code), budget, functions: HashMap::new() }
    }

    fn shader(mut self) -> Vec<Token> {
        let code = self.code;
        let (mut tokens, mut copied) = (Vec::new(), 0);
        for (function, body) in code.functions() {
            tokens.extend_from_slice(&code.tokens[copied..body.start]);
            copied = body.end;
            self.function(&function.name, body, &mut tokens);
        }
        tokens.extend_from_slice(&code.tokens[copied..]);
        tokens
    }

    /// Rewrites a function's body. Returns whether it takes more iterations than its name was known to.
    fn function(&mut self, name: &'a str, body: Range<usize>, out: &mut Vec<Token>) -> bool {
        let (cost, known) = (self.rewrite(body, out), self.functions.entry(name).or_default());
        let has_grown = cost.iterations > known.iterations;
        *known = Cost { size: known.size.max(cost.size), iterations: known.iterations.max(cost.iterations) };
        has_grown
    }

    /// A call may come before the definition, so costs are worked out again until they settle.
    fn max_iterations(mut self) -> f64 {
        const MAX_PASSES: usize = 5;
        let code = self.code;
        for _ in 0..MAX_PASSES {
            let grown = code
                .functions()
                .filter(|(function, body)| self.function(&function.name, body.clone(), &mut Vec::new()));
            if grown.count() == 0 {
                let initializers = code.outline.globals().filter_map(|global| global.initializer.clone());
                let at_start: f64 = initializers.map(|range| self.rewrite(range, &mut Vec::new()).iterations).sum();
                return at_start + self.functions.get("main").map_or(0.0, |main| main.iterations);
            }
        }
        f64::INFINITY
    }

    fn rewrite(&self, range: Range<usize>, out: &mut Vec<Token>) -> Cost {
        self.rewrite_within(range, 0, out)
    }

    /// `depth` is the number of loops around `range`.
    fn rewrite_within(&self, range: Range<usize>, depth: usize, out: &mut Vec<Token>) -> Cost {
        let (mut cost, mut at) = (Cost::default(), range.start);
        while at < range.end {
            let text = self.code.text(at);
            if let Some(parts) = (depth < MAX_DEPTH).then(|| self.parts(at)).flatten() {
                cost.add(self.repeat(at, &parts, depth, out));
                at = parts.body.end;
                continue;
            }
            out.push(self.code.tokens[at].clone());
            cost.add(match text {
                "do" | "while" | "for" => Cost::UNKNOWN,
                // Mesa makes a loop of it.
                "switch" => Cost { size: 1, iterations: 1.0 },
                _ if self.code.text(at + 1) == "(" => self.functions.get(text).copied().unwrap_or_default(),
                _ => Cost { size: 1, iterations: 0.0 },
            });
            at += 1;
        }
        cost
    }

    /// The parts of the loop at `at`, if it is one that can be unrolled.
    fn parts(&self, at: usize) -> Option<Loop> {
        let Code { tokens, outline, .. } = self.code;
        if !matches!(self.code.text(at), "for" | "while") || self.code.text(at + 1) != "(" {
            return None;
        }
        let (first, close) = (at + 2, outline.matching[at + 1]);
        let body = close + 1..self.statement_end(close + 1);
        let parts = if tokens[at].is("for") {
            let start = first..outline.find(tokens, first, &[";"]);
            let condition = start.end + 1..outline.find(tokens, start.end + 1, &[";"]);
            Loop { step: condition.end + 1..close, start, condition, body }
        } else {
            Loop { start: first..first, condition: first..close, step: close..close, body }
        };
        // The `while` that ends a `do` looks like a loop with an empty body.
        let ends_do = tokens[at].is("while") && self.code.text(close + 1) == ";";
        let declares = tokens.get(parts.condition.start..parts.condition.start + 2)?.iter().all(Token::is_word);
        (!ends_do && !declares && parts.step.start <= close).then_some(parts)
    }

    fn statement_end(&self, mut at: usize) -> usize {
        let Code { tokens, outline, .. } = self.code;
        let after_brackets = |open: usize| outline.matching.get(open).map_or(open, |close| close + 1);
        // The `if`s and `do`s that are open, which may go on after the statement inside them.
        let mut open = Vec::new();
        loop {
            let text = self.code.text(at);
            open.extend(matches!(text, "if" | "do").then_some(text));
            match text {
                "do" => at += 1,
                "if" | "for" | "while" | "switch" => at = after_brackets(at + 1),
                _ => {
                    at = if text == "{" { after_brackets(at) } else { outline.find(tokens, at, &[";"]) + 1 };
                    loop {
                        match open.pop() {
                            None => return at.min(tokens.len()),
                            Some("do") => at = outline.find(tokens, at, &[";"]) + 1,
                            Some(_) if self.code.text(at) == "else" => break,
                            Some(_) => {}
                        }
                    }
                    at += 1;
                }
            }
        }
    }

    fn repeat(&self, keyword: usize, parts: &Loop, depth: usize, out: &mut Vec<Token>) -> Cost {
        let [mut start, mut condition, mut step, mut body] = [const { Vec::new() }; 4];
        let rewrite = |part: &Range<usize>, out| self.rewrite_within(part.clone(), depth + 1, out);
        let (mut cost, mut round) = (rewrite(&parts.start, &mut start), rewrite(&parts.condition, &mut condition));
        round.add(rewrite(&parts.step, &mut step));
        round.add(rewrite(&parts.body, &mut body));
        let trip_count = self.analysis.trip_count(parts);
        let useful = match trip_count {
            Some(TripCount { count, is_certain: true }) => count,
            // The more unrolling is asked for, the likelier it is that a low guess is wrong.
            Some(TripCount { count, is_certain: false }) => count.max(self.budget / 1000),
            None => MAX_COPIES,
        };
        let copies = (self.budget / round.size.max(1)).min(useful).clamp(1, MAX_COPIES);
        // The test that ends a loop is an iteration too.
        let iterations = trip_count
            .filter(|trip_count| trip_count.is_certain)
            .map_or(f64::INFINITY, |TripCount { count, .. }| count as f64 + 1.0);
        cost.add(Cost {
            size: round.size.max(1).saturating_mul(copies),
            iterations: iterations * (1.0 + round.iterations),
        });

        let origin = self.code.tokens[keyword].origin.as_ref();
        if condition.is_empty() {
            condition = tokens_at("true", origin);
        }
        let jumps = body.iter().any(|token| matches!(&*token.text, "break" | "continue" | "return"));
        let is_exact = trip_count.is_some_and(|trip_count| trip_count.count == copies);
        let template = if is_exact && (2..=MAX_FULL_UNROLL).contains(&copies) && !jumps {
            // If the count was right, the driver finds no loop left.
            let rounds = "if (CONDITION) { { BODY } STEP; ".repeat(copies);
            format!("{{ START; {rounds} for (; CONDITION; STEP) {{ BODY }} {} }}", "}".repeat(copies))
        } else {
            // A `continue` in any copy goes to the loop's own step and condition, which is still right.
            let rounds = "STEP; if (!(CONDITION)) break; { BODY } ".repeat(copies - 1);
            format!("for (START; CONDITION; STEP) {{ {{ BODY }} {rounds} }}")
        };
        for token in tokens_at(&template, origin) {
            out.extend_from_slice(match &*token.text {
                "START" => &start,
                "CONDITION" => &condition,
                "STEP" => &step,
                "BODY" => &body,
                _ => std::slice::from_ref(&token),
            });
        }
        cost
    }
}
