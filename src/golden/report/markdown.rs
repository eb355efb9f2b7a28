//! A short summary for a CI job's page or a pull request.

use super::{Entry, Report, Status};
use crate::markup::printable;

/// GitHub refuses a comment of over 65,536 characters.
const MAX_ROWS: usize = 50;

pub(super) fn report(report: &Report) -> String {
    let verdict = if report.passes() { "passed" } else { "failed" };
    let mut parts = vec![format!("## {}: {verdict}", report.title), format!("{}.", report.summary())];
    parts.extend(report.driver.as_ref().map(|driver| format!("Driver: {}", code(driver))));
    let listed: Vec<_> = report.entries.iter().filter(|entry| entry.status != Status::Passed).collect();
    if !listed.is_empty() {
        let rows: String = listed.iter().take(MAX_ROWS).map(|entry| row(entry)).collect();
        parts.push(format!("| Result | Picture | Why |\n|---|---|---|{rows}"));
    }
    if listed.len() > MAX_ROWS {
        parts.push(format!("{} more are in `report.html`.", listed.len() - MAX_ROWS));
    }
    if !report.orphans.is_empty() {
        let names: Vec<_> = report.orphans.iter().take(MAX_ROWS).map(|path| code(&path.to_string_lossy())).collect();
        parts.push(format!("Goldens that no case uses ({}): {}", report.orphans.len(), names.join(", ")));
    }
    parts.join("\n\n") + "\n"
}

fn row(entry: &Entry) -> String {
    let accept = entry
        .accept
        .as_ref()
        .map(|command| format!("<br>To accept: {}", code(&command.to_string())))
        .unwrap_or_default();
    format!("\n| {} | {} | {}{accept} |", entry.status.name(), code(&entry.name), code(entry.headline()))
}

/// Text in a code element. Punctuation that Markdown, a table or HTML would act on becomes an entity.
fn code(text: &str) -> String {
    let plain = |c: char| !c.is_ascii_punctuation() || "-.,/:;%()=+'".contains(c);
    let text = printable(text);
    let characters: Vec<_> = text.chars().collect();
    let escaped = characters.iter().enumerate().map(|(index, &c)| {
        let inside_word = |side: Option<&char>| side.is_some_and(|c| c.is_alphanumeric());
        let joins =
            c == '_' && inside_word(characters.get(index.wrapping_sub(1))) && inside_word(characters.get(index + 1));
        if plain(c) || joins { c.to_string() } else { format!("&#{};", u32::from(c)) }
    });
    if text.is_empty() { String::new() } else { format!("<code>{}</code>", escaped.collect::<String>()) }
}
