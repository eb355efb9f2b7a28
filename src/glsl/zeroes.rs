//! Gives WebGL's zero to whatever desktop GLSL leaves undefined: variables without an initialiser,
//! `out` parameters, outputs, and the result of a function that ends without `return`.

use std::collections::HashMap;
use std::ops::Range;

use anyhow::Result;

use super::Code;
use super::code::Edit;
use super::constant::{Number, evaluate};
use super::outline::{Declaration, Kind};

/// The most text that one shader's zeros may take: about 400,000 numbers.
const MAX_BYTES: usize = 4 << 20;

pub fn add(code: &mut Code) -> Result<()> {
    let mut pass = Zeroes { code, names: HashMap::new(), outputs: String::new(), edits: Vec::new(), bytes: 0 };
    for declaration in &pass.code.outline.declarations {
        match &declaration.kind {
            Kind::Variable => pass.variable(declaration)?,
            Kind::Function { parameters, body: Some(body) } => pass.function(declaration, parameters, body.clone())?,
            Kind::Function { body: None, .. } => {}
            Kind::Struct { members } => pass.structure(declaration, members)?,
        }
    }
    let edits = pass.edits;
    code.edit(edits)
}

struct Zeroes<'a> {
    code: &'a Code,
    /// Each name's meanings with the ends of their scopes, the innermost last.
    names: HashMap<&'a str, Vec<(Meaning, usize)>>,
    /// Statements that clear the outputs declared so far.
    outputs: String,
    edits: Vec<Edit>,
    bytes: usize,
}

enum Meaning {
    Constant(Number),
    /// With the expression for its zero.
    Struct(String),
    Unknown,
}

impl<'a> Zeroes<'a> {
    fn variable(&mut self, variable: &'a Declaration) -> Result<()> {
        let tokens = &self.code.tokens;
        match &variable.initializer {
            Some(initializer) if variable.has_qualifier("const", tokens) => {
                let value = self.value(initializer.clone()).and_then(|value| value.cast(&variable.type_name));
                self.name(variable, value.map_or(Meaning::Unknown, Meaning::Constant));
            }
            None if variable.qualifiers.is_empty() => {
                if let Some(zero) = self.zero(variable)? {
                    self.insert(variable.span.end, format!("= {zero}"));
                }
            }
            None if variable.has_qualifier("out", tokens) => {
                let statement = self.clearing(variable)?;
                self.outputs += &statement;
            }
            _ => {}
        }
        Ok(())
    }

    fn function(&mut self, function: &Declaration, parameters: &[Declaration], body: Range<usize>) -> Result<()> {
        let tokens = &self.code.tokens;
        let mut start = if &*function.name == "main" { std::mem::take(&mut self.outputs) } else { String::new() };
        for parameter in parameters.iter().filter(|parameter| parameter.has_qualifier("out", tokens)) {
            if !parameter.has_qualifier("in", tokens) {
                start += &self.clearing(parameter)?;
            }
        }
        // Mesa wants a name for each parameter.
        for at in function.span.end + 1..body.start {
            if is_numeric(self.code.text(at - 1)) && matches!(self.code.text(at), "," | ")") {
                self.insert(at, format!("rtt_unnamed{at}"));
            }
        }
        self.insert(body.start, start);
        // With no `return` at all, the compiler's error is the better answer.
        if tokens[body.clone()].iter().any(|token| token.is("return"))
            && let Some(zero) = self.zero(function)?
        {
            self.insert(body.end, format!("return {zero};"));
        }
        Ok(())
    }

    /// Keeps the struct's zero in a constant, because a variable may hide its constructor later on.
    fn structure(&mut self, structure: &'a Declaration, members: &[Declaration]) -> Result<()> {
        let Declaration { name, span, .. } = structure;
        let zeros = members.iter().map(|member| self.zero(member)).collect::<Result<Option<Vec<_>>>>()?;
        let Some(zeros) = zeros else {
            self.name(structure, Meaning::Unknown);
            return Ok(());
        };
        if self.code.text(span.start - 1) == "struct" {
            self.insert(span.start, name.to_string());
        }
        let mut zero = format!("{name}({})", zeros.join(", "));
        if self.code.text(span.end) == ";" {
            let constant = format!("rtt_zero{}", span.start);
            self.insert(span.end, format!("; const {name} {constant} = {zero}"));
            zero = constant;
        }
        self.name(structure, Meaning::Struct(zero));
        Ok(())
    }

    fn clearing(&mut self, variable: &Declaration) -> Result<String> {
        Ok(self.zero(variable)?.map(|zero| format!("{} = {zero};", variable.name)).unwrap_or_default())
    }

    /// The expression for a zero of the declaration's type, if there is one.
    fn zero(&mut self, declaration: &Declaration) -> Result<Option<String>> {
        let Declaration { type_name, lengths, span, .. } = declaration;
        let element = match self.meaning(type_name, span.start) {
            Some(Meaning::Struct(zero)) => zero.clone(),
            None if is_numeric(type_name) => format!("{type_name}(0)"),
            _ => return Ok(None),
        };
        let count = match lengths.iter().map(|length| self.value(length.clone())).collect::<Vec<_>>()[..] {
            [] => 1,
            [Some(Number::Whole(length @ 1..))] => length as usize,
            _ => return Ok(None),
        };
        self.bytes = self.bytes.saturating_add(count.saturating_mul(element.len() + 2));
        if self.bytes > MAX_BYTES {
            let message = "the shader's variables hold too many numbers for a driver; make its arrays smaller";
            return Err(self.code.tokens[span.start].error(message));
        }
        Ok(Some(if lengths.is_empty() {
            element
        } else {
            format!("{type_name}[]({})", vec![&*element; count].join(", "))
        }))
    }

    fn value(&self, range: Range<usize>) -> Option<Number> {
        let value_of = |name: &str| match self.meaning(name, range.start)? {
            Meaning::Constant(number) => Some(*number),
            _ => None,
        };
        evaluate(&self.code.tokens[range.clone()], &value_of)
    }

    fn meaning(&self, name: &str, at: usize) -> Option<&Meaning> {
        self.names.get(name)?.iter().rfind(|(_, end)| at < *end).map(|(meaning, _)| meaning)
    }

    fn name(&mut self, declaration: &'a Declaration, meaning: Meaning) {
        let meanings = self.names.entry(&declaration.name).or_default();
        while meanings.pop_if(|(_, end)| *end < declaration.span.start).is_some() {}
        meanings.push((meaning, declaration.scope_end.unwrap_or(usize::MAX)));
    }

    fn insert(&mut self, at: usize, text: String) {
        self.edits.push((at..at, text));
    }
}

fn is_numeric(type_name: &str) -> bool {
    let (shape, sides) = type_name.split_at(type_name.find(['2', '3', '4']).unwrap_or(type_name.len()));
    matches!(
        (shape, sides.as_bytes()),
        ("float" | "int" | "uint" | "bool" | "double", [])
            | ("vec" | "ivec" | "uvec" | "bvec" | "dvec" | "mat" | "dmat", [_])
            | ("mat" | "dmat", [_, b'x', b'2'..=b'4'])
    )
}
