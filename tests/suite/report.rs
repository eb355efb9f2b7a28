//! The four reports, with names that try to break out of them.

use quick_xml::events::Event;
use serde_json::{Value, json};

use crate::compare::square;
use crate::support::{Sandbox, assert_mentions, expect_exit};

const HOSTILE: [&str; 5] = [
    "<img src=x onerror=document.title='broken'>.png",
    "<!--<script>/x</script><script>document.title='broken'</script>.png",
    "a|b `c` [d](e) *f* &amp; \"g\" ]]>.png",
    "line\nbreak \u{1b}[31m\u{ffff}\u{202e}.png",
    "{title} $& \\ 日本語.png",
];

/// Compares the hostile names, which differ, and `more` pictures, half of which do.
pub fn reported(more: usize) -> (Sandbox, String) {
    let (sandbox, plain, marked) = (Sandbox::for_browser(), square(100), square(200));
    let numbered = (0..more).map(|index| (format!("case-{index:04}.png"), index % 2 == 1));
    for (name, differs) in HOSTILE.map(|name| (name.to_owned(), true)).into_iter().chain(numbered) {
        sandbox.write(format!("old/{name}"), &plain);
        sandbox.write(format!("new/{name}"), if differs { &marked } else { &plain });
    }
    let text = expect_exit(&mut sandbox.command("compare old new --report report"), 1).text();
    (sandbox, text)
}

fn text_of(sandbox: &Sandbox, name: &str) -> String {
    String::from_utf8(sandbox.read(name)).unwrap()
}

#[test]
fn json_lists_failures_first_with_their_measures() {
    let (sandbox, _) = reported(2);
    assert_eq!(sandbox.list("report"), ["junit.xml", "report.html", "report.json", "summary.md"]);
    let report: Value = serde_json::from_slice(&sandbox.read("report/report.json")).unwrap();
    assert_eq!((&report["passed"], &report["counts"]["different"]), (&json!(false), &json!(6)));
    let results = report["results"].as_array().unwrap();
    assert!(HOSTILE.iter().all(|name| results.iter().any(|result| result["name"] == *name)));
    assert_eq!((&results[6]["name"], &results[6]["status"]), (&json!("case-0000.png"), &json!("passed")));
    let region = json!({ "x": 20, "y": 30, "width": 10, "height": 10 });
    let structure =
        json!({ "rule": "structure", "value": 100.0, "limit": 8.0, "passed": false, "region": region, "patches": 1 });
    assert_eq!(results[0]["comparison"]["rules"][0], structure);
    // The square holds most of the block at 24,32, which fails by tone.
    let regions = json!([{ "x": 20, "y": 30, "width": 12, "height": 10, "rules": ["structure", "tone"] }]);
    assert_eq!(results[0]["comparison"]["regions"], regions);
    assert_eq!(
        expect_exit(&mut sandbox.command("compare old new --json"), 1).stdout,
        sandbox.read("report/report.json")
    );
}

#[test]
fn names_stay_text_everywhere() {
    let (sandbox, printed) = reported(2);
    let [xml, markdown, html] =
        ["junit.xml", "summary.md", "report.html"].map(|name| text_of(&sandbox, &format!("report/{name}")));
    for text in [&printed, &xml, &markdown] {
        assert!(!text.contains(['\u{1b}', '\u{ffff}', '\u{202e}']), "{text}");
    }
    let (mut reader, mut names, mut failures) = (quick_xml::Reader::from_str(&xml), Vec::new(), 0);
    for event in std::iter::from_fn(|| Some(reader.read_event().unwrap())).take_while(|event| *event != Event::Eof) {
        if let Event::Start(element) | Event::Empty(element) = event {
            failures += usize::from(element.try_get_attribute("message").unwrap().is_some());
            let name = element.try_get_attribute("name").unwrap();
            names.extend(
                name.map(|name| name.normalized_value(quick_xml::XmlVersion::Explicit1_0).unwrap().into_owned()),
            );
        }
    }
    assert_eq!((names.len(), failures), (2 + 7, 6));
    assert!(HOSTILE[..3].iter().all(|name| names.iter().any(|found| found == name)), "{names:?}");
    assert_mentions(&xml, &[r#"tests="7" failures="6" errors="0""#]);

    let rows: Vec<_> = markdown.lines().filter(|line| line.starts_with("| different")).collect();
    assert_eq!(rows.len(), 6);
    for row in rows {
        assert_eq!(row.matches('|').count(), 4);
        assert!(
            !row.replace("<br>", "").replace("<code>", "").replace("</code>", "").contains(['<', '`', '[', '*']),
            "{row}"
        );
    }
    assert_eq!((html.matches("<script").count(), html.matches("<!--").count()), (2, 0));
    assert!(!html.contains("<img src=x") && !html.contains("http:") && !html.contains("https:"));
}

#[test]
fn a_report_that_cannot_be_written_is_an_error() {
    let (sandbox, _) = reported(1);
    sandbox.write("file", "");
    let message = sandbox.fail("compare old/case-0000.png new/case-0000.png --report file/report", 2);
    assert_mentions(&message, &["cannot write file/report"]);
}
