//! Lets a function overload a built-in one, as in WebGL 1.
//!
//! Desktop GLSL would hide the built-in one. So the user's function gets a name of its own, and a wrapper under that
//! name for each built-in form that it leaves alone.

use std::collections::HashSet;
use std::rc::Rc;

use anyhow::Result;

use super::dialect::USER_PREFIX;
use super::outline::{Declaration, Kind};
use super::token::Token;
use super::{Code, Defines, Listing, Stage, embedded};

/// The definitions of the wrappers that `code` needs.
pub fn wrappers(stage: Stage, code: &Code) -> Result<Vec<Token>> {
    let escaped = |function: &Declaration| Rc::from(format!("{USER_PREFIX}{}", function.name));
    let library = embedded!("dialect/overloaded.glsl");
    let words: HashSet<_> =
        library.token_lines().into_iter().flatten().map(|token| token.text).filter(|word| word.len() > 1).collect();
    // Few shaders have any, so the library is expanded only if a name may be in it. Pasting makes some lookups' names.
    let own = code.functions().map(|(function, _)| function);
    let own: Vec<_> = own.filter(|own| words.contains(&own.name) || own.name.starts_with("texture")).collect();
    if own.is_empty() {
        return Ok(Vec::new());
    }
    let defines = Defines::default().flag("FRAGMENT", stage == Stage::Fragment);
    let library = Code::built_in(&Listing::from(defines).then(library))?;
    let names: HashSet<Rc<str>> = own.iter().copied().map(escaped).collect();
    let redefined: HashSet<_> = own.iter().map(|own| (escaped(own), parameter_types(own))).collect();
    let is_wanted = |wrapper: &Declaration| {
        names.contains(&wrapper.name) && !redefined.contains(&(wrapper.name.clone(), parameter_types(wrapper)))
    };
    let wanted = library.outline.globals().filter(|wrapper| is_wanted(wrapper));
    Ok(wanted.flat_map(|wrapper| library.statement_of(wrapper)).cloned().collect())
}

/// Each with whether it is an array.
fn parameter_types(function: &Declaration) -> Vec<(&str, bool)> {
    let Kind::Function { parameters, .. } = &function.kind else { return Vec::new() };
    parameters.iter().map(|parameter| (&*parameter.type_name, !parameter.lengths.is_empty())).collect()
}
