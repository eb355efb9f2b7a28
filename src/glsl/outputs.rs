//! The colours that a fragment shader writes.

use std::ops::Range;

use anyhow::Result;

use super::Code;
use super::outline::Declaration;

/// Gives each one four components. GL leaves the missing ones undefined, and a window hides that by ignoring alpha.
pub fn widen(code: &mut Code) -> Result<()> {
    let (mut edits, mut copies) = (Vec::new(), String::new());
    for output in code.globals_marked("out") {
        let Some(padding) = padding(&output.type_name) else { continue };
        let (name, qualifiers) = (&output.name, &output.qualifiers);
        let text = |range: &Range<usize>| range.clone().map(|at| code.text(at)).collect::<Vec<_>>().join(" ");
        let length = output.lengths.first().map(|length| format!("[{}]", text(length)));
        copies += &match length {
            Some(_) => {
                let copy = format!("rtt_wide_{name}[rtt_at] = vec4({name}[rtt_at], {padding});");
                format!("for (int rtt_at = 0; rtt_at < {name}.length(); rtt_at++) {copy}")
            }
            None => format!("rtt_wide_{name} = vec4({name}, {padding});"),
        };
        // In the same place, because outputs with no location are numbered in order.
        let wide = format!("{} vec4 rtt_wide_{name}{};", text(qualifiers), length.unwrap_or_default());
        edits.extend([(qualifiers.start..qualifiers.start, wide), (qualifiers.clone(), String::new())]);
    }
    if copies.is_empty() {
        return Ok(());
    }
    let end = code.tokens.len();
    edits.extend(code.places_of("main").map(|at| (at..at + 1, "rtt_narrow_main".to_owned())));
    edits.push((end..end, format!("void main() {{ rtt_narrow_main(); {copies} }}")));
    code.edit(edits)
}

/// The components that a type lacks.
fn padding(type_name: &str) -> Option<&'static str> {
    match type_name {
        "float" => Some("0.0, 0.0, 1.0"),
        "vec2" => Some("0.0, 1.0"),
        "vec3" => Some("1.0"),
        _ => None,
    }
}

/// What the driver knows one of the user's outputs as.
pub fn name_of_output(name: &str, type_name: &str) -> String {
    format!("{}{name}", if padding(type_name).is_some() { "rtt_wide_" } else { "" })
}

/// Whether a fragment shader plainly has one colour, and gives it an alpha of 1 in every pixel that it keeps.
pub fn is_opaque(code: &Code) -> bool {
    let name = match &code.globals_marked("out").collect::<Vec<_>>()[..] {
        [] => "gl_FragColor",
        // One with a location may be for another attachment.
        [only] if only.qualifiers.clone().any(|at| code.text(at).parse::<u32>().is_ok_and(|it| it > 0)) => {
            return false;
        }
        [only] if padding(&only.type_name).is_some() => return only.lengths.is_empty(),
        [only] => &only.name,
        _ => return false,
    };
    let Some((_, main)) = code.functions().find(|(function, _)| &*function.name == "main") else { return false };
    let sets_alpha = |at: usize| {
        let is_whole = [1, 2, 3].map(|ahead| code.text(at + ahead)) == ["=", "vec4", "("];
        is_whole
            && code.text(code.outline.matching[at + 3] + 1) == ";"
            && code.arguments(at + 2).last().is_some_and(|alpha| {
                alpha.len() == 1 && code.text(alpha.start).trim_end_matches(['f', 'F']).parse() == Ok(1.0)
            })
    };
    let spares_alpha = |at: usize| code.text(at + 1) == "." && !code.text(at + 2).contains(['a', 'w', 'q']);
    let declarations = code.outline.declarations.iter().flat_map(Declaration::with_parts);
    let mut uses = code.functions().flat_map(|(_, body)| body).filter(|&at| code.text(at) == name);
    // The tokens of `main` that no bracket holds, up to its first `return`.
    let end = main.clone().find(|&at| code.text(at) == "return").unwrap_or(main.end);
    let outermost = std::iter::successors(Some(main.start), |&at| Some(code.outline.matching[at] + 1));
    let is_sure = |at: usize| code.text(at) == name && matches!(code.text(at - 1), "{" | "}" | ";") && sets_alpha(at);
    declarations.filter(|it| &*it.name == name).count() <= 1
        && uses.all(|at| sets_alpha(at) || spares_alpha(at))
        && outermost.take_while(|&at| at < end).any(is_sure)
}
