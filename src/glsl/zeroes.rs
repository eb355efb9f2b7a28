//! Gives WebGL's zero to whatever desktop GLSL leaves undefined: variables without an initialiser,
//! `out` parameters, outputs, and the result of a function that ends without `return`.

use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use anyhow::Result;

use super::code::Edit;
use super::constant::{Number, evaluate};
use super::outline::{Declaration, Kind};
use super::{Code, Stage};

/// The most text that one shader's zeros may take: about 400,000 numbers.
const MAX_BYTES: usize = 4 << 20;
/// What a scalar, a vector or a struct counts for at least, even where a constant stands for it.
const BYTES_PER_VALUE: usize = 9;
/// The most values that one assignment zeroes. On llvmpipe, the time to compile it grows with the square of their count.
const MAX_ASSIGNED: usize = 32;
/// The most assignments in one iteration of a zeroing loop. Having several spares llvmpipe's limit on iterations.
const MAX_STRIDE: usize = 4;
/// The fewest iterations that Mesa does not unroll.
const MIN_ITERATIONS: usize = 33;
/// The most values in a loop that Mesa is left free to unroll, which lets it keep a small array in registers.
const MAX_UNROLLED: usize = 96;

pub fn add(stage: Stage, code: &mut Code) -> Result<()> {
    let has_literal_index =
        |at| code.text(at + 1) == "[" && code.text(at + 2).parse::<u32>().is_ok() && code.text(at + 3) == "]";
    let uses = (0..code.tokens.len()).filter(|&at| code.tokens[at].is_word() && !has_literal_index(at));
    let last_use = uses.map(|at| (code.text(at), at)).collect();
    let mut pass =
        Zeroes { code, names: HashMap::new(), last_use, outputs: String::new(), edits: Vec::new(), bytes: 0 };
    for declaration in &pass.code.outline.declarations {
        match &declaration.kind {
            // Its invocations share their outputs.
            Kind::Variable if stage == Stage::TessControl && declaration.has_qualifier("out", &code.tokens) => {}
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
    names: HashMap<&'a str, Vec<(Symbol, usize)>>,
    /// Where each name last comes without a literal index.
    last_use: HashMap<&'a str, usize>,
    /// Statements that clear the outputs declared so far.
    outputs: String,
    edits: Vec<Edit>,
    bytes: usize,
}

enum Symbol {
    Constant(Number),
    Struct(Rc<Zero>),
    Unknown,
}

/// The zero of a type.
struct Zero {
    expression: String,
    /// The count of the scalars, vectors and structs in it. A matrix is a vector for each column.
    values: usize,
    parts: Parts,
}

enum Parts {
    Elements(Rc<Zero>, usize),
    Members(Vec<(Rc<str>, Rc<Zero>)>),
}

impl Zero {
    /// Statements that zero `target`.
    fn assign_to(&self, target: &str) -> String {
        match &self.parts {
            _ if self.values <= MAX_ASSIGNED => format!("{target} = {};", self.expression),
            Parts::Members(members) => {
                members.iter().map(|(name, zero)| zero.assign_to(&format!("{target}.{name}"))).collect()
            }
            Parts::Elements(element, count) => {
                let stride = (count / MIN_ITERATIONS).min(MAX_STRIDE / element.values).max(1);
                let stays_rolled = self.values > MAX_UNROLLED && element.values <= MAX_ASSIGNED;
                let rounds = count.div_ceil(stride).max(if stays_rolled { MIN_ITERATIONS } else { 1 });
                let index = format!("rtt_index{}", target.len());
                let assign = |step: usize| {
                    // Not `min`, which a variable may hide.
                    let wrap = if (step + 1) * rounds > *count { format!(" % {count}") } else { String::new() };
                    element.assign_to(&format!("{target}[({index} + {}){wrap}]", step * rounds))
                };
                let body: String = (0..stride).map(assign).collect();
                format!("for (int {index} = 0; {index} < {rounds}; {index}++) {{ {body} }}")
            }
        }
    }
}

impl<'a> Zeroes<'a> {
    fn variable(&mut self, variable: &'a Declaration) -> Result<()> {
        let tokens = &self.code.tokens;
        match &variable.initializer {
            Some(initializer) if variable.has_qualifier("const", tokens) => {
                let value = self.value(initializer.clone()).and_then(|value| value.cast(&variable.type_name));
                self.name(variable, value.map_or(Symbol::Unknown, Symbol::Constant));
            }
            None if variable.qualifiers.is_empty() => {
                if let Some(zero) = self.zero(variable)? {
                    self.initialize(variable, &zero);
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

    fn initialize(&mut self, variable: &Declaration, zero: &Zero) {
        let (code, Declaration { name, span, qualifiers, .. }) = (self.code, variable);
        // With literal indices alone, the driver splits an array into variables, and a loop would prevent that.
        let is_large = zero.values > MAX_ASSIGNED && self.last_use.get(&**name).is_some_and(|&at| at > span.start);
        let semicolon = is_large.then(|| code.outline.find(&code.tokens, span.end, &[";"]));
        // Statements cannot follow in the head of a loop, and come too late for the rest of the declaration.
        let can_follow = |&end: &usize| {
            code.text(end) == ";"
                && matches!(code.text(qualifiers.start.wrapping_sub(1)), "" | ";" | "{" | "}" | ":")
                && !(span.end..end).any(|at| code.text(at) == &**name)
        };
        let Some(end) = semicolon.filter(can_follow) else {
            return self.insert(span.end, format!("= {}", zero.expression));
        };
        let mut statements = zero.assign_to(name);
        if variable.scope_end.is_none() {
            // As an initialiser, it runs before those of later globals, which may use this one.
            let id = span.start;
            statements =
                format!("bool rtt_clear{id}() {{ {statements} return true; }} bool rtt_cleared{id} = rtt_clear{id}();");
        }
        self.insert(end + 1, statements);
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
            self.insert(body.end, format!("return {};", zero.expression));
        }
        Ok(())
    }

    /// Keeps the struct's zero in a constant, because a variable may hide its constructor later on.
    fn structure(&mut self, structure: &'a Declaration, members: &[Declaration]) -> Result<()> {
        let Declaration { name, span, .. } = structure;
        let zeros = members.iter().map(|member| self.zero(member)).collect::<Result<Option<Vec<_>>>>()?;
        let Some(zeros) = zeros else {
            self.name(structure, Symbol::Unknown);
            return Ok(());
        };
        if self.code.text(span.start - 1) == "struct" {
            self.insert(span.start, name.to_string());
        }
        let arguments: Vec<_> = zeros.iter().map(|zero| &*zero.expression).collect();
        let mut expression = format!("{name}({})", arguments.join(", "));
        if self.code.text(span.end) == ";" {
            let constant = format!("rtt_zero{}", span.start);
            self.insert(span.end, format!("; const {name} {constant} = {expression}"));
            expression = constant;
        }
        let values = 1 + zeros.iter().map(|zero| zero.values).sum::<usize>();
        let parts = Parts::Members(members.iter().map(|member| member.name.clone()).zip(zeros).collect());
        self.name(structure, Symbol::Struct(Rc::new(Zero { expression, values, parts })));
        Ok(())
    }

    fn clearing(&mut self, variable: &Declaration) -> Result<String> {
        Ok(self.zero(variable)?.map(|zero| zero.assign_to(&variable.name)).unwrap_or_default())
    }

    /// The zero of the declaration's type, if there is one.
    fn zero(&mut self, declaration: &Declaration) -> Result<Option<Rc<Zero>>> {
        let Declaration { type_name, lengths, span, .. } = declaration;
        let element = match self.symbol(type_name, span.start) {
            Some(Symbol::Struct(zero)) => zero.clone(),
            None if is_numeric(type_name) => {
                let values =
                    type_name.split_once("mat").map_or(1, |(_, sides)| usize::from(sides.as_bytes()[0] - b'0'));
                Rc::new(Zero { expression: format!("{type_name}(0)"), values, parts: Parts::Members(Vec::new()) })
            }
            _ => return Ok(None),
        };
        let count = match lengths.iter().map(|length| self.value(length.clone())).collect::<Vec<_>>()[..] {
            [] => 1,
            [Some(Number::Int(length @ 1..))] => length as usize,
            _ => return Ok(None),
        };
        let bytes = (element.expression.len() + 2).max(element.values * BYTES_PER_VALUE);
        self.bytes = self.bytes.saturating_add(count.saturating_mul(bytes));
        if self.bytes > MAX_BYTES {
            let message = "the shader's variables hold too many numbers for a driver; make its arrays smaller";
            return Err(self.code.tokens[span.start].error(message));
        }
        Ok(Some(if lengths.is_empty() {
            element
        } else {
            let expression = format!("{type_name}[]({})", vec![&*element.expression; count].join(", "));
            Rc::new(Zero { expression, values: count * element.values, parts: Parts::Elements(element, count) })
        }))
    }

    fn value(&self, range: Range<usize>) -> Option<Number> {
        let value_of = |name: &str| match self.symbol(name, range.start)? {
            Symbol::Constant(number) => Some(*number),
            _ => None,
        };
        evaluate(&self.code.tokens[range.clone()], &value_of)
    }

    fn symbol(&self, name: &str, at: usize) -> Option<&Symbol> {
        self.names.get(name)?.iter().rfind(|(_, end)| at < *end).map(|(symbol, _)| symbol)
    }

    fn name(&mut self, declaration: &'a Declaration, symbol: Symbol) {
        let symbols = self.names.entry(&declaration.name).or_default();
        while symbols.pop_if(|(_, end)| *end < declaration.span.start).is_some() {}
        symbols.push((symbol, declaration.scope_end.unwrap_or(usize::MAX)));
    }

    fn insert(&mut self, at: usize, text: String) {
        self.edits.push((at..at, text));
    }
}

pub fn is_numeric(type_name: &str) -> bool {
    let (shape, sides) = type_name.split_at(type_name.find(['2', '3', '4']).unwrap_or(type_name.len()));
    matches!(
        (shape, sides.as_bytes()),
        ("float" | "int" | "uint" | "bool" | "double", [])
            | ("vec" | "ivec" | "uvec" | "bvec" | "dvec" | "mat" | "dmat", [_])
            | ("mat" | "dmat", [_, b'x', b'2'..=b'4'])
    )
}
