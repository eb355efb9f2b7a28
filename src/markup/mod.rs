//! HTML and XML in which users' text stays text.

use std::borrow::Cow;

/// Text with its control characters spelled out, so that it fits one line and steers no terminal.
pub fn printable(text: &str) -> Cow<'_, str> {
    // The marks that reorder text, and the two characters that XML forbids, are as unsafe as controls.
    let hidden = |c: char| {
        c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
    };
    if !text.contains(hidden) {
        return text.into();
    }
    text.chars().map(|c| if hidden(c) { c.escape_default().to_string() } else { c.to_string() }).collect()
}

/// One line of text, for an HTML or XML element or a quoted attribute.
pub fn escape(text: &str) -> String {
    quick_xml::escape::escape(printable(text)).into_owned()
}

/// JSON that can sit inside a `<script>` element, as that element.
pub fn json_element(id: &str, value: &serde_json::Value) -> String {
    let json = value.to_string().replace('<', "\\u003c");
    format!("<script type=\"application/json\" id=\"{}\">{json}</script>", escape(id))
}

/// A whole page that needs no network. `title` is text; the other parts are taken as they are.
pub fn page(title: &str, style: &str, body: &str, script: &str) -> String {
    let (title, common) = (escape(title), include_str!("page.css"));
    format!(include_str!("page.html"), title = title, common = common, style = style, body = body, script = script)
}
