//! Finds the brackets and declarations of preprocessed GLSL, without parsing its expressions.
//!
//! Two names in a row, such as `vec3 p` or `Ray[2] rays`, occur only in a declaration.

use std::ops::Range;
use std::rc::Rc;

use anyhow::Result;

use super::token::{Token, is_word, text_at};

const MAX_NESTING: usize = 256;
/// More dimensions, or tokens of qualifiers, than any driver takes. Every name in a list carries them.
const MAX_TYPE_PARTS: usize = 32;

/// Words that can come before a name without being its type.
const NOT_TYPES: &[&str] = &["return", "else", "do", "case", "const", "in", "out", "inout", "uniform", "invariant"];

/// Places are indices of tokens.
#[derive(Clone, Default)]
pub struct Outline {
    /// For each bracket, the place of the one that it pairs with.
    pub matching: Vec<usize>,
    /// Globals and locals, in the order written.
    pub declarations: Vec<Declaration>,
    pub blocks: Vec<InterfaceBlock>,
}

/// Such as `uniform Camera { mat4 view; } camera;`.
#[derive(Clone)]
pub struct InterfaceBlock {
    /// It has the block's name and qualifiers.
    pub head: Declaration,
    pub members: Vec<Declaration>,
    pub instance: Option<Rc<str>>,
    pub is_array: bool,
}

#[derive(Clone)]
pub struct Declaration {
    pub name: Rc<str>,
    pub kind: Kind,
    /// What comes before the type, such as `const` or `layout(location = 0) out`.
    pub qualifiers: Range<usize>,
    /// A function's is the type that it returns.
    pub type_name: Rc<str>,
    /// What is inside each `[]` of the name and of the type.
    pub lengths: Vec<Range<usize>>,
    /// The name with its `[]`, or a struct's braces.
    pub span: Range<usize>,
    pub initializer: Option<Range<usize>>,
    /// The brace that closes its block. `None` for a global.
    pub scope_end: Option<usize>,
}

#[derive(Clone)]
pub enum Kind {
    Variable,
    /// The body is what is inside the braces. A prototype has none.
    Function {
        parameters: Vec<Declaration>,
        body: Option<Range<usize>>,
    },
    /// One without a name is given one.
    Struct {
        members: Vec<Declaration>,
    },
}

impl Declaration {
    pub fn body(&self) -> Option<Range<usize>> {
        if let Kind::Function { body, .. } = &self.kind { body.clone() } else { None }
    }

    pub fn has_qualifier(&self, word: &str, tokens: &[Token]) -> bool {
        tokens[self.qualifiers.clone()].iter().any(|token| token.is(word))
    }

    /// Itself, and its parameters or members.
    pub fn with_parts(&self) -> impl Iterator<Item = &Self> {
        let parts = match &self.kind {
            Kind::Variable => &[][..],
            Kind::Function { parameters: parts, .. } | Kind::Struct { members: parts } => parts,
        };
        std::iter::once(self).chain(parts)
    }
}

impl Outline {
    pub fn of(tokens: &[Token]) -> Result<Self> {
        let matching = pair_brackets(tokens)?;
        let mut declarations = Vec::new();
        let scanner = Scanner { tokens, matching: &matching };
        scanner.scan(0..tokens.len(), None, &mut declarations);
        let blocks = scanner.interface_blocks();
        Ok(Self { matching, declarations, blocks })
    }

    pub fn globals(&self) -> impl DoubleEndedIterator<Item = &Declaration> {
        self.declarations.iter().filter(|declaration| declaration.scope_end.is_none())
    }

    /// The first of `stops` from `start` on that is outside any brackets, or else where the enclosing ones close.
    pub fn find(&self, tokens: &[Token], start: usize, stops: &[&str]) -> usize {
        Scanner { tokens, matching: &self.matching }.find(start, stops)
    }
}

fn pair_brackets(tokens: &[Token]) -> Result<Vec<usize>> {
    let (mut matching, mut open): (Vec<_>, Vec<usize>) = ((0..tokens.len()).collect(), Vec::new());
    let unclosed = |at: usize| tokens[at].error(format!("a `{}` on this line is never closed", tokens[at].text));
    for (at, token) in tokens.iter().enumerate() {
        let opener = match &*token.text {
            "(" | "[" | "{" if open.len() == MAX_NESTING => {
                return Err(token.error(format!("brackets nest past the limit of {MAX_NESTING}; simplify this")));
            }
            "(" | "[" | "{" => {
                open.push(at);
                continue;
            }
            ")" => "(",
            "]" => "[",
            "}" => "{",
            _ => continue,
        };
        match open.pop() {
            Some(start) if tokens[start].is(opener) => (matching[start], matching[at]) = (at, start),
            Some(start) if !tokens[start].is("{") => return Err(unclosed(start)),
            _ => return Err(token.error(format!("a `{}` on this line has no `{opener}`", token.text))),
        }
    }
    open.pop().map_or(Ok(matching), |start| Err(unclosed(start)))
}

struct Scanner<'a> {
    tokens: &'a [Token],
    matching: &'a [usize],
}

impl Scanner<'_> {
    fn text(&self, at: usize) -> &str {
        text_at(self.tokens, at)
    }

    fn scan(&self, range: Range<usize>, scope_end: Option<usize>, found: &mut Vec<Declaration>) {
        let mut at = range.start;
        while at < range.end {
            at = match self.text(at) {
                "struct" => self.structure(at, scope_end, found),
                // At the top level, braces that belong to no function or struct hold an interface block.
                "{" if scope_end.is_none() => self.matching[at] + 1,
                "{" => self.block(at, found),
                _ => match self.head(at, scope_end) {
                    Some((head, name)) => self.declarators(&head, name, found),
                    None => at + 1,
                },
            };
        }
    }

    fn interface_blocks(&self) -> Vec<InterfaceBlock> {
        let braces = std::iter::successors(Some(self.find(0, &["{"])), |&open| {
            Some(self.find(self.matching.get(open)? + 1, &["{"]))
        });
        let is_block = |&open: &usize| {
            let is_named = open >= 2 && is_word(self.text(open - 1)) && is_word(self.text(open - 2));
            is_named && self.text(open - 2) != "struct" && self.text(open) == "{"
        };
        let block = |open| {
            let mut members = Vec::new();
            let end = self.block(open, &mut members);
            let instance = is_word(self.text(end)).then(|| self.text(end).into());
            InterfaceBlock { head: self.typed(open - 1, None), members, instance, is_array: self.text(end + 1) == "[" }
        };
        braces.filter(is_block).map(block).collect()
    }

    /// Scans inside the bracket at `open`, and returns the place after its partner.
    fn block(&self, open: usize, found: &mut Vec<Declaration>) -> usize {
        self.scan(open + 1..self.matching[open], Some(self.matching[open]), found);
        self.matching[open] + 1
    }

    /// If a declaration's type is at `at`: what its names share, and the place of the first.
    fn head(&self, at: usize, scope_end: Option<usize>) -> Option<(Declaration, usize)> {
        if !is_word(self.text(at)) || NOT_TYPES.contains(&self.text(at)) {
            return None;
        }
        let (lengths, name) = self.lengths(at + 1);
        self.is_name(name).then(|| (Declaration { lengths, ..self.typed(at, scope_end) }, name))
    }

    fn typed(&self, at: usize, scope_end: Option<usize>) -> Declaration {
        let mut start = at;
        while start > at.saturating_sub(MAX_TYPE_PARTS) {
            let opener = self.matching[start - 1];
            match self.text(start - 1) {
                ")" if opener > 0 && self.text(opener - 1) == "layout" => start = opener,
                text if is_word(text) => start -= 1,
                _ => break,
            }
        }
        let type_name = self.tokens[at].text.clone();
        Declaration {
            name: type_name.clone(),
            kind: Kind::Variable,
            qualifiers: start..at,
            type_name,
            lengths: Vec::new(),
            span: at..at,
            initializer: None,
            scope_end,
        }
    }

    /// Whether the word at `at` is the last of its run, and so not a type.
    fn is_name(&self, at: usize) -> bool {
        is_word(self.text(at)) && self.text(at) != "struct" && !is_word(self.text(self.lengths(at + 1).1))
    }

    /// The insides of any `[]` at `at`, and the place after them.
    fn lengths(&self, mut at: usize) -> (Vec<Range<usize>>, usize) {
        let mut lengths = Vec::new();
        while self.text(at) == "[" && lengths.len() < MAX_TYPE_PARTS {
            lengths.push(at + 1..self.matching[at]);
            at = self.matching[at] + 1;
        }
        (lengths, at)
    }

    /// Reads a list such as `a, b[2], c = 1`, and returns the place after it.
    fn declarators(&self, head: &Declaration, mut name: usize, found: &mut Vec<Declaration>) -> usize {
        loop {
            let (mut lengths, mut end) = self.lengths(name + 1);
            lengths.extend_from_slice(&head.lengths);
            let mut declaration =
                Declaration { name: self.tokens[name].text.clone(), lengths, span: name..end, ..head.clone() };
            if self.text(end) == "(" {
                return self.function(declaration, found);
            } else if self.text(end) == "=" {
                end = self.find(end, &[",", ";"]);
                declaration.initializer = Some(declaration.span.end + 1..end);
            }
            found.push(declaration);
            // Among parameters, a comma is followed by another type.
            let is_parameter = head.scope_end.is_some_and(|close| self.text(close) == ")");
            if is_parameter || self.text(end) != "," || !self.is_name(end + 1) {
                return end;
            }
            name = end + 1;
        }
    }

    fn function(&self, declaration: Declaration, found: &mut Vec<Declaration>) -> usize {
        let mut parameters = Vec::new();
        let open = self.block(declaration.span.end, &mut parameters);
        let body = (self.text(open) == "{").then(|| open + 1..self.matching[open]);
        found.push(Declaration { kind: Kind::Function { parameters, body: body.clone() }, ..declaration });
        if body.is_some() { self.block(open, found) } else { open }
    }

    fn structure(&self, keyword: usize, scope_end: Option<usize>, found: &mut Vec<Declaration>) -> usize {
        let is_named = is_word(self.text(keyword + 1));
        let open = keyword + 1 + usize::from(is_named);
        if self.text(open) != "{" {
            return open;
        }
        let name: Rc<str> = if is_named { self.text(keyword + 1).into() } else { format!("rtt_struct{open}").into() };
        let mut members = Vec::new();
        let end = self.block(open, &mut members);
        let head = Declaration { type_name: name.clone(), ..self.typed(keyword, scope_end) };
        found.push(Declaration { name, kind: Kind::Struct { members }, span: open..end, ..head.clone() });
        let (lengths, first) = self.lengths(end);
        if self.is_name(first) { self.declarators(&Declaration { lengths, ..head }, first, found) } else { end }
    }

    fn find(&self, mut at: usize, stops: &[&str]) -> usize {
        while at < self.tokens.len() && self.matching[at] >= at && !stops.contains(&self.text(at)) {
            at = self.matching[at] + 1;
        }
        at
    }
}
