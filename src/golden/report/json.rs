//! The report for programs. Later releases may add keys, and keep these.

use serde_json::{Map, Value, json};

use super::{Entry, Report, Status};
use crate::frame::Size;

pub(super) fn report(report: &Report) -> Value {
    let counts: Map<_, _> =
        Status::ALL.into_iter().map(|status| (status.name().into(), report.count(status).into())).collect();
    json!({
        "version": 1,
        "title": report.title,
        "passed": report.passes(),
        "counts": counts,
        "driver": report.driver,
        "orphans": report.orphans.iter().map(|path| path.to_string_lossy()).collect::<Value>(),
        "results": report.entries.iter().map(entry).collect::<Value>(),
    })
}

fn entry(entry: &Entry) -> Value {
    let size = |size: Size| [size.width, size.height];
    let comparison = entry.comparison.as_ref().map(|comparison| {
        let rules = comparison.measures.iter().map(|measure| {
            let mut rule = json!(measure);
            rule["passed"] = (!measure.fails()).into();
            rule
        });
        json!({
            "expected_size": size(comparison.expected_size),
            "actual_size": size(comparison.actual_size),
            "differing_pixels": comparison.differing_pixels,
            "largest_difference": comparison.largest_difference,
            "rules": rules.collect::<Value>(),
            "regions": comparison.regions,
        })
    });
    json!({
        "name": entry.name,
        "status": entry.status.name(),
        "cause": entry.cause(),
        "expected": entry.expected.to_string_lossy(),
        "actual": entry.actual.as_ref().map(|path| path.to_string_lossy()),
        "details": entry.details,
        "accept": entry.accept.as_ref().map(ToString::to_string),
        "comparison": comparison,
    })
}
