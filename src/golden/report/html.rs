//! One page that holds the results, the pictures and a viewer.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::{Pictures, Report};
use crate::markup::{json_element, page, printable};

pub(super) fn report(report: &Report) -> String {
    let mut data = super::json::report(report);
    data["summary"] = report.summary().into();
    for (index, entry) in report.entries.iter().enumerate() {
        data["results"][index]["name"] = printable(&entry.name).into();
        data["results"][index]["pictures"] = entry.pictures.as_ref().map(pictures).into();
    }
    let body = format!("{}{}", include_str!("viewer.html"), json_element("data", &data));
    let title = format!("{}: {}", report.title, report.summary());
    page(&title, include_str!("viewer.css"), &body, include_str!("viewer.js"))
}

fn pictures(pictures: &Pictures) -> Value {
    let [expected, actual, heat] = pictures.files.each_ref().map(|file| {
        let (size, png) = file.as_ref()?;
        let url = format!("data:image/png;base64,{}", BASE64_STANDARD.encode(png));
        Some(json!({ "width": size.width, "height": size.height, "url": url }))
    });
    json!({ "expected": expected, "actual": actual, "heat": heat, "reduced": pictures.reduced })
}
