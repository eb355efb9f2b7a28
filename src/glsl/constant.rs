//! Evaluates scalar constant expressions: the conditions of `#if`, and the lengths of arrays.

use super::token::{Token, is_word, text_at};

const MAX_DEPTH: usize = 200;

/// Binary operators, from the loosest to the tightest.
pub const PRECEDENCE: &[&[&str]] = &[
    &["||"],
    &["^^"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", ">", "<=", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

/// Booleans are integers too.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Int(i64),
    Float(f32),
}

use Number::{Float, Int};

impl Number {
    pub fn is_true(self) -> bool {
        self.as_float() != 0.0
    }

    /// As a scalar of the type with this name.
    pub fn cast(self, type_name: &str) -> Option<Self> {
        match (type_name, self) {
            ("float", _) => Some(Float(self.as_float())),
            ("bool", _) => Some(Int(self.is_true().into())),
            ("int" | "uint", Int(_)) => Some(self),
            ("int" | "uint", Float(real)) => Some(Int(real as i64)),
            _ => None,
        }
    }

    pub fn as_float(self) -> f32 {
        match self {
            Int(whole) => whole as f32,
            Float(real) => real,
        }
    }
}

/// The value of `tokens`, or `None` if they are malformed or beyond it. `value_of` knows the names.
pub fn evaluate(tokens: &[Token], value_of: &dyn Fn(&str) -> Option<Number>) -> Option<Number> {
    let mut parser = Parser { tokens, at: 0, depth: 0, value_of };
    parser.expression().filter(|_| parser.at == tokens.len())
}

struct Parser<'a> {
    tokens: &'a [Token],
    at: usize,
    depth: usize,
    value_of: &'a dyn Fn(&str) -> Option<Number>,
}

impl Parser<'_> {
    fn take(&mut self, text: &str) -> Option<()> {
        (text_at(self.tokens, self.at) == text).then(|| self.at += 1)
    }

    fn nested(&mut self, parse: fn(&mut Self) -> Option<Number>) -> Option<Number> {
        self.depth += 1;
        let value = if self.depth > MAX_DEPTH { None } else { parse(self) };
        self.depth -= 1;
        value
    }

    fn expression(&mut self) -> Option<Number> {
        let condition = self.binary(0)?;
        if self.take("?").is_none() {
            return Some(condition);
        }
        let if_true = self.nested(Self::expression)?;
        self.take(":")?;
        let if_false = self.nested(Self::expression)?;
        Some(if condition.is_true() { if_true } else { if_false })
    }

    fn binary(&mut self, loosest: usize) -> Option<Number> {
        let mut left = self.unary()?;
        loop {
            let operator = text_at(self.tokens, self.at);
            match PRECEDENCE.iter().position(|level| level.contains(&operator)) {
                Some(level) if level >= loosest => {
                    self.at += 1;
                    left = apply(operator, left, self.binary(level + 1)?)?;
                }
                _ => return Some(left),
            }
        }
    }

    fn unary(&mut self) -> Option<Number> {
        let text = text_at(self.tokens, self.at);
        self.at += 1;
        match text {
            "+" | "-" => apply(text, Int(0), self.nested(Self::unary)?),
            "!" => apply("==", Int(0), self.nested(Self::unary)?),
            "~" => apply("^", Int(-1), self.nested(Self::unary)?),
            "(" => self.nested(Self::expression).filter(|_| self.take(")").is_some()),
            "true" | "false" => Some(Int((text == "true").into())),
            _ if !is_word(text) => literal(text),
            _ if self.take("(").is_some() => {
                let mut arguments = vec![self.nested(Self::expression)?];
                while self.take(",").is_some() {
                    arguments.push(self.nested(Self::expression)?);
                }
                self.take(")").and(call(text, &arguments))
            }
            _ => (self.value_of)(text),
        }
    }
}

fn literal(text: &str) -> Option<Number> {
    let text = text.to_ascii_lowercase();
    let digits = text.trim_end_matches('u');
    let whole = match digits.strip_prefix("0x") {
        Some(hex) => i64::from_str_radix(hex, 16),
        None => i64::from_str_radix(digits, if digits.starts_with('0') { 8 } else { 10 }),
    };
    whole.map(Int).ok().or_else(|| text.trim_end_matches('f').parse().map(Float).ok())
}

/// Only functions that every driver computes exactly.
fn call(name: &str, arguments: &[Number]) -> Option<Number> {
    match (name, arguments) {
        ("min", &[first, second]) => Some(if first.as_float() < second.as_float() { first } else { second }),
        ("max", &[first, second]) => Some(if first.as_float() > second.as_float() { first } else { second }),
        ("pow", &[Float(2.0), Float(power)]) if power.fract() == 0.0 => Some(Float(power.exp2())),
        ("floor", &[Float(real)]) => Some(Float(real.floor())),
        ("ceil", &[Float(real)]) => Some(Float(real.ceil())),
        (_, &[only]) => only.cast(name),
        _ => None,
    }
}

fn apply(operator: &str, left: Number, right: Number) -> Option<Number> {
    let order = match (left, right) {
        (Int(left), Int(right)) => left.cmp(&right),
        _ => left.as_float().partial_cmp(&right.as_float())?,
    };
    let truth = match operator {
        "||" => left.is_true() || right.is_true(),
        "^^" => left.is_true() != right.is_true(),
        "&&" => left.is_true() && right.is_true(),
        "==" => order.is_eq(),
        "!=" => order.is_ne(),
        "<" => order.is_lt(),
        ">" => order.is_gt(),
        "<=" => order.is_le(),
        ">=" => order.is_ge(),
        _ => return arithmetic(operator, left, right),
    };
    Some(Int(truth.into()))
}

fn arithmetic(operator: &str, left: Number, right: Number) -> Option<Number> {
    let (Int(left), Int(right)) = (left, right) else {
        let (left, right) = (left.as_float(), right.as_float());
        return Some(Float(match operator {
            "+" => left + right,
            "-" => left - right,
            "*" => left * right,
            "/" => left / right,
            _ => return None,
        }));
    };
    Some(Int(match operator {
        "|" => left | right,
        "^" => left ^ right,
        "&" => left & right,
        "<<" => left.wrapping_shl(right as u32),
        ">>" => left.wrapping_shr(right as u32),
        "+" => left.wrapping_add(right),
        "-" => left.wrapping_sub(right),
        "*" => left.wrapping_mul(right),
        // Division by zero is no fault in the half of `&&` that does not count.
        "/" => left.checked_div(right).unwrap_or(0),
        _ => left.checked_rem(right).unwrap_or(0),
    }))
}
