//! Defines and expands macros.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use anyhow::Result;

use super::token::{Token, text_at};

/// The most tokens that macros may handle in one shader.
const MAX_TOKENS: usize = 4 << 20;
/// How deep macros may nest in each other's arguments.
const MAX_DEPTH: usize = 200;
const MAX_PARAMETERS: usize = 256;

struct Macro {
    parameters: Option<Vec<Rc<str>>>,
    body: Vec<Token>,
}

#[derive(Default)]
pub struct Macros {
    defined: HashMap<Rc<str>, Rc<Macro>>,
    /// Those being expanded, which do not expand again inside themselves.
    active: HashSet<Rc<str>>,
    tokens_handled: usize,
    depth: usize,
}

/// What is left to expand. It is kept on a stack, with the next item last.
enum Pending {
    Token(Token),
    EndOf(Rc<str>),
}

impl Macros {
    /// `rest` is what follows the name on a `#define` line.
    pub fn define(&mut self, name: &Token, rest: &[Token]) -> Result<()> {
        let mut definition = Macro { parameters: None, body: rest.to_vec() };
        if rest.first().is_some_and(|next| next.is("(") && !next.leading_space) {
            let close = rest.iter().take(2 * MAX_PARAMETERS + 1).position(|token| token.is(")"));
            let fault = || name.error(format!("the macro's parameters have no `)`, or number over {MAX_PARAMETERS}"));
            let close = close.ok_or_else(fault)?;
            let head = definition.body.drain(..=close);
            definition.parameters = Some(head.filter(Token::is_word).map(|token| token.text).collect());
        }
        self.defined.insert(name.text.clone(), Rc::new(definition));
        Ok(())
    }

    pub fn undefine(&mut self, name: &str) {
        self.defined.remove(name);
    }

    pub fn is_defined(&self, name: &str) -> bool {
        self.defined.contains_key(name)
    }

    /// The tokens of an `#if`, with `defined` answered and macros expanded.
    pub fn expand_condition(&mut self, tokens: &[Token]) -> Result<Vec<Token>> {
        let (mut answered, mut at) = (Vec::new(), 0);
        while let Some(token) = tokens.get(at) {
            at += 1;
            if token.is("defined") {
                let bracket = usize::from(text_at(tokens, at) == "(");
                answered.push(token.with_text(if self.is_defined(text_at(tokens, at + bracket)) { "1" } else { "0" }));
                at += 1 + 2 * bracket;
            } else {
                answered.push(token.clone());
            }
        }
        self.expand(answered)
    }

    /// What comes out of a macro's body is placed on the line that uses the macro.
    pub fn expand(&mut self, tokens: Vec<Token>) -> Result<Vec<Token>> {
        let mut expanded = Vec::with_capacity(tokens.len());
        let mut pending: Vec<_> = tokens.into_iter().rev().map(Pending::Token).collect();
        while let Some(mut token) = self.next(&mut pending) {
            token.no_expand = token.no_expand || self.active.contains(&token.text);
            let definition = self.defined.get(&token.text).filter(|_| !token.no_expand).cloned();
            match definition.filter(|definition| definition.parameters.is_none() || opens_call(&pending)) {
                Some(definition) => {
                    let arguments = self.take_arguments(&token, &definition, &mut pending)?;
                    let body = self.substitute(&token, &definition, &arguments)?;
                    self.active.insert(token.text.clone());
                    pending.push(Pending::EndOf(token.text));
                    pending.extend(body.into_iter().rev().map(Pending::Token));
                }
                None if token.is("__LINE__") => {
                    expanded.push(token.with_text(&token.origin.as_ref().map_or(1, |at| at.1 + 1).to_string()));
                }
                None => expanded.push(token),
            }
        }
        Ok(expanded)
    }

    fn next(&mut self, pending: &mut Vec<Pending>) -> Option<Token> {
        loop {
            match pending.pop()? {
                Pending::Token(token) => return Some(token),
                Pending::EndOf(name) => _ = self.active.remove(&name),
            }
        }
    }

    fn take_arguments(&mut self, name: &Token, of: &Macro, pending: &mut Vec<Pending>) -> Result<Vec<Vec<Token>>> {
        let Some(parameters) = &of.parameters else { return Ok(Vec::new()) };
        let (mut arguments, mut argument, mut depth) = (Vec::new(), Vec::new(), 0);
        self.next(pending);
        loop {
            let token = self.next(pending);
            let token = token.ok_or_else(|| name.error(format!("the macro `{}` has no `)`; add it", name.text)))?;
            match &*token.text {
                ")" if depth == 0 => break,
                "," if depth == 0 => arguments.push(std::mem::take(&mut argument)),
                text => {
                    depth += i32::from(text == "(") - i32::from(text == ")");
                    argument.push(token);
                }
            }
        }
        if !(parameters.is_empty() && arguments.is_empty() && argument.is_empty()) {
            arguments.push(argument);
        }
        let (wanted, given) = (parameters.len(), arguments.len());
        if wanted != given {
            return Err(name.error(format!("the macro `{}` is given {given} arguments, but takes {wanted}", name.text)));
        }
        Ok(arguments)
    }

    fn substitute(&mut self, name: &Token, definition: &Macro, arguments: &[Vec<Token>]) -> Result<Vec<Token>> {
        let Macro { parameters, body } = definition;
        let mut result: Vec<Token> = Vec::new();
        let mut left_is_empty = true;
        for (at, token) in body.iter().enumerate().filter(|(_, token)| !token.is("##")) {
            let follows_paste = at > 0 && body[at - 1].is("##");
            let mut part = match parameters.iter().flatten().position(|parameter| *parameter == token.text) {
                Some(index) if follows_paste || text_at(body, at + 1) == "##" => arguments[index].clone(),
                Some(index) => self.expand_argument(name, &arguments[index])?,
                None => vec![Token { origin: name.origin.clone(), ..token.clone() }],
            };
            let joins = follows_paste && !left_is_empty;
            left_is_empty = part.is_empty() && !joins;
            if let Some(left) = result.pop_if(|_| joins && !part.is_empty()) {
                part[0] = Token { no_expand: false, ..left.with_text(&format!("{}{}", left.text, part[0].text)) };
                self.charge(name, part[0].text.len())?;
            }
            self.charge(name, part.len() + 1)?;
            result.append(&mut part);
        }
        Ok(result)
    }

    fn expand_argument(&mut self, name: &Token, argument: &[Token]) -> Result<Vec<Token>> {
        self.charge(name, argument.len())?;
        self.depth += 1;
        let expanded = self.expand(argument.to_vec());
        self.depth -= 1;
        expanded
    }

    fn charge(&mut self, name: &Token, tokens: usize) -> Result<()> {
        self.tokens_handled += tokens;
        if self.tokens_handled > MAX_TOKENS || self.depth > MAX_DEPTH {
            let limit = format!("{} million tokens or {MAX_DEPTH} levels", MAX_TOKENS >> 20);
            return Err(name.error(format!("macros expand past the limit of {limit}; turn some into functions")));
        }
        Ok(())
    }
}

fn opens_call(pending: &[Pending]) -> bool {
    let next = pending.iter().rfind(|item| matches!(item, Pending::Token(_)));
    matches!(next, Some(Pending::Token(token)) if token.is("("))
}
