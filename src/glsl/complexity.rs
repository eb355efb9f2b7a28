//! Refuses code that would overflow the stack of a driver's compiler, or fill the memory when its calls are inlined.

use std::collections::HashMap;
use std::ops::Range;

use anyhow::Result;

use super::Code;
use super::constant::PRECEDENCE;
use super::outline::{Declaration, Kind};
use super::token::in_word;

/// The depth of the syntax tree, with calls inlined. Mesa takes up to 600 bytes of stack a level, and a thread has 2 MB.
const MAX_DEPTH: usize = 2048;
/// The tokens that inlining adds to all functions. Mesa inlines into those that are never called too.
const MAX_INLINED_TOKENS: usize = 6_000_000;

/// Assignments and `?:` bind more loosely than the binary operators, and prefixes and suffixes more tightly.
const LEVELS: usize = PRECEDENCE.len() + 2;

/// A function's name and its count of parameters.
type Signature<'a> = (&'a str, usize);

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Cost {
    tokens: usize,
    depth: usize,
}

pub fn check(code: &Code) -> Result<()> {
    let mut meter =
        Meter { code, overloads: HashMap::new(), cheapest: HashMap::new(), variables: HashMap::new(), inlined: 0 };
    for part in code.outline.declarations.iter().flat_map(Declaration::with_parts) {
        meter.variables.entry(&part.name).or_default().push(part);
    }
    for (function, body) in callees_first(code) {
        let before = meter.inlined;
        let depth = meter.depth(body.clone())?;
        let cost = Cost { tokens: body.len() + meter.inlined - before, depth };
        let types = function.with_parts().skip(1).map(|parameter| &*parameter.type_name).collect();
        meter.overloads.insert((&function.name, types), cost);
        let cheapest = meter.cheapest.entry(signature(code, function.span.start)).or_insert(cost);
        *cheapest = cost.min(*cheapest);
    }
    let mut start = 0;
    for (function, body) in code.functions() {
        meter.depth(start..function.span.start)?;
        function.with_parts().flat_map(|part| &part.lengths).try_for_each(|at| meter.depth(at.clone()).map(drop))?;
        start = body.end + 1;
    }
    meter.depth(start..code.tokens.len()).map(drop)
}

/// Of the call or the declaration whose name is at `at`.
fn signature(code: &Code, at: usize) -> Signature<'_> {
    (code.text(at), if code.text(at + 2) == "void" { 0 } else { code.arguments(at).count() })
}

/// The functions with their bodies in the order written, but that one with a prototype comes before its callers.
fn callees_first(code: &Code) -> Vec<(&Declaration, Range<usize>)> {
    let functions: Vec<_> = code.functions().collect();
    let mut prototyped = HashMap::<Signature, Vec<usize>>::new();
    for prototype in &code.outline.declarations {
        if matches!(prototype.kind, Kind::Function { body: None, .. }) {
            prototyped.insert(signature(code, prototype.span.start), Vec::new());
        }
    }
    for (index, (function, _)) in functions.iter().enumerate().rev() {
        prototyped.entry(signature(code, function.span.start)).and_modify(|overloads| overloads.push(index));
    }
    // A search in depth, with a stack of its own. A function's unread tokens are `None` once it is in the order.
    let mut unread: Vec<_> = functions.iter().map(|(_, body)| Some(body.clone())).collect();
    let (mut order, mut stack): (_, Vec<_>) = (Vec::new(), (0..functions.len()).rev().collect());
    while let Some(&index) = stack.last() {
        match unread[index].as_mut().and_then(|body| body.find(|&at| code.text(at + 1) == "(")) {
            Some(call) => stack.extend(prototyped.remove(&signature(code, call)).unwrap_or_default()),
            None => {
                order.extend(unread[index].take().map(|_| functions[index].clone()));
                stack.pop();
            }
        }
    }
    order
}

struct Meter<'a> {
    code: &'a Code,
    /// By name and the types of the parameters.
    overloads: HashMap<(&'a str, Vec<&'a str>), Cost>,
    /// For calls whose types are not plain to see. Assuming the dearest overload would refuse real shaders.
    cheapest: HashMap<Signature<'a>, Cost>,
    /// Each name's declarations, in the order written.
    variables: HashMap<&'a str, Vec<&'a Declaration>>,
    inlined: usize,
}

/// Bounds the depth of an expression without parsing it: a path from its root meets one chain at each precedence.
#[derive(Default)]
struct Expression {
    /// For each precedence, the operators since the last looser one.
    chains: [usize; LEVELS],
    longest: [usize; LEVELS],
    /// The deepest of its brackets and of the functions that it calls.
    operand: usize,
}

impl Expression {
    fn add_operator(&mut self, level: usize) {
        self.chains[level] += 1;
        self.chains[level + 1..].fill(0);
        self.longest[level] = self.longest[level].max(self.chains[level]);
    }
}

impl<'a> Meter<'a> {
    /// It recurses only into brackets, whose nesting the outline has limited.
    fn depth(&mut self, range: Range<usize>) -> Result<usize> {
        let code = self.code;
        let (mut deepest, mut branches, mut expression) = (0, 0, Expression::default());
        let mut at = range.start;
        while at < range.end {
            let (text, end) = (code.text(at), code.outline.matching[at].max(at));
            match text {
                "if" | "else" | "for" | "while" | "do" | "switch" => branches += 1,
                "(" | "[" | "{" => {
                    expression.operand = expression.operand.max(1 + self.depth(at + 1..end)?);
                    if text == "[" {
                        expression.add_operator(LEVELS - 1);
                    }
                }
                "," | ";" | "case" => expression = Expression::default(),
                _ if code.text(at + 1) == "(" && code.tokens[at].is_word() => {
                    expression.operand = expression.operand.max(1 + self.inline(at)?);
                }
                _ if is_operand(text) => {}
                _ => expression.add_operator(precedence(code, at)),
            }
            deepest = deepest.max(branches + expression.longest.iter().sum::<usize>() + expression.operand);
            if deepest > MAX_DEPTH {
                return Err(code.tokens[at].error(format!(
                    "operators, branches and calls chain past the limit of {MAX_DEPTH} levels; \
                     split this into several statements, or use a loop or an array"
                )));
            }
            at = end + 1;
            if matches!(text, ";" | "{") {
                expression = Expression::default();
                branches = if code.text(at) == "else" { branches } else { 0 };
            }
        }
        Ok(deepest)
    }

    /// Counts the tokens that the call at `at` adds, and returns its depth.
    fn inline(&mut self, at: usize) -> Result<usize> {
        let Some(cheapest) = self.cheapest.get(&signature(self.code, at)) else { return Ok(0) };
        let types = self.code.arguments(at).map(|argument| self.likely_type(argument.start)).collect();
        let callee = *self.overloads.get(&(self.code.text(at), types)).unwrap_or(cheapest);
        self.inlined += callee.tokens;
        if self.inlined > MAX_INLINED_TOKENS {
            return Err(self.code.tokens[at].error(format!(
                "the driver copies a function into each call, and with this call of `{}` the copies pass the limit \
                 of {} million tokens; call functions from fewer places, for example in a loop",
                self.code.text(at),
                MAX_INLINED_TOKENS / 1_000_000
            )));
        }
        Ok(callee.depth)
    }

    /// The type of the variable, the member, the function or the constructor that starts the expression at `at`.
    fn likely_type(&self, mut at: usize) -> &'a str {
        while self.code.text(at + 1) == "." {
            at += 2;
        }
        let declarations = self.variables.get(self.code.text(at)).map_or(&[][..], Vec::as_slice);
        let earlier = &declarations[..declarations.partition_point(|declaration| declaration.span.start < at)];
        earlier.last().map_or(self.code.text(at), |declaration| &declaration.type_name)
    }
}

/// Whether a token is a name or a number.
fn is_operand(text: &str) -> bool {
    text.contains(in_word)
}

/// Of the operator at `at`, from 0 for the loosest.
fn precedence(code: &Code, at: usize) -> usize {
    let (text, before) = (code.text(at), code.text(at.wrapping_sub(1)));
    let follows_operand = is_operand(before) || matches!(before, ")" | "]" | "++" | "--");
    if !follows_operand || matches!(text, "." | "++" | "--") {
        return LEVELS - 1;
    }
    PRECEDENCE.iter().position(|level| level.contains(&text)).map_or(0, |level| level + 1)
}
