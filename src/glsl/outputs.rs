//! Gives four components to each colour that a fragment shader writes. GL leaves the missing ones undefined, and a
//! window hides that by ignoring alpha.

use anyhow::Result;

use super::Code;

pub fn widen(code: &mut Code) -> Result<()> {
    let (mut edits, mut copies) = (Vec::new(), String::new());
    for output in code.globals_marked("out").filter(|output| output.lengths.is_empty()) {
        let Some(padding) = padding(&output.type_name) else { continue };
        let (name, qualifiers) = (&output.name, &output.qualifiers);
        let words: Vec<_> = qualifiers.clone().map(|at| code.text(at)).collect();
        // In the same place, because outputs with no location are numbered in order.
        let wide = format!("{} vec4 rtt_wide_{name};", words.join(" "));
        edits.extend([(qualifiers.start..qualifiers.start, wide), (qualifiers.clone(), String::new())]);
        copies += &format!("rtt_wide_{name} = vec4({name}, {padding});");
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
