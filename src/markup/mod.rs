//! HTML and XML in which users' text stays text.

use std::borrow::Cow;
use std::io::{self, Write};
use std::path::Path;

use anyhow::Result;
use serde::Serialize;

use crate::files::{self, Guard};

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
pub(crate) fn escape(text: &str) -> String {
    quick_xml::escape::escape(printable(text)).into_owned()
}

/// A whole page that needs no network. The title is text; the other parts are taken as they are.
pub(crate) struct Page<'a> {
    pub title: &'a str,
    pub style: &'a str,
    pub body: &'a str,
    pub script: &'a str,
}

impl Page<'_> {
    /// The script follows `page.js`, which gives it `data`. That can be large, so it is never held as text.
    pub fn write(&self, path: &Path, guard: &Guard, data: &impl Serialize) -> Result<()> {
        let Self { style, body, script, .. } = self;
        let (title, common) = (escape(self.title), include_str!("page.css"));
        files::write_with(path, guard, |file| {
            write!(file, include_str!("page.html"), title = title, common = common, style = style, body = body)?;
            file.write_all(br#"<script type="application/json" id="data">"#)?;
            data.serialize(&mut serde_json::Serializer::with_formatter(&mut *file, InsideScript))?;
            let helpers = include_str!("page.js");
            write!(file, "</script>\n<script>\n{helpers}{script}</script>\n</body>\n</html>\n")
        })
    }
}

/// JSON with no `<`, which could end the element that holds it.
struct InsideScript;

impl serde_json::ser::Formatter for InsideScript {
    fn write_string_fragment<W: Write + ?Sized>(&mut self, out: &mut W, fragment: &str) -> io::Result<()> {
        let mut parts = fragment.split('<');
        out.write_all(parts.next().unwrap_or_default().as_bytes())?;
        parts.try_for_each(|part| write!(out, "\\u003c{part}"))
    }
}
