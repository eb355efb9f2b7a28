//! JUnit XML, which CI servers show as a list of tests.

use super::{Entry, Report, Status};
use crate::markup::escape;

pub(super) fn report(report: &Report) -> String {
    let failures = report.count(Status::Different) + report.count(Status::Missing);
    let errors = report.count(Status::Error) + report.count(Status::Unrendered);
    let (title, tests) = (escape(&report.title), report.entries.len());
    let totals = format!(r#"name="{title}" tests="{tests}" failures="{failures}" errors="{errors}""#);
    let cases: String = report.entries.iter().map(|entry| case(entry, &title)).collect();
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n\
         <testsuites {totals}>\n  <testsuite {totals} skipped=\"0\">\n{cases}  </testsuite>\n</testsuites>\n"
    )
}

fn case(entry: &Entry, class: &str) -> String {
    let start = format!(r#"    <testcase name="{}" classname="{class}""#, escape(&entry.name));
    let element = match entry.status {
        Status::Passed | Status::Updated => return format!("{start}/>\n"),
        Status::Different | Status::Missing => "failure",
        Status::Error | Status::Unrendered => "error",
    };
    let accept = entry.accept.as_ref().map(|command| format!("to accept: {command}"));
    let text = entry.details.iter().chain(&accept).map(|line| escape(line)).collect::<Vec<_>>().join("\n");
    let (kind, message) = (entry.status.name(), escape(entry.headline()));
    format!("{start}>\n      <{element} type=\"{kind}\" message=\"{message}\">{text}</{element}>\n    </testcase>\n")
}
