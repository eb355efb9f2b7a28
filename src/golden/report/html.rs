//! One page that holds the results, the pictures and a viewer.

use std::path::Path;

use anyhow::Result;
use base64::display::Base64Display;
use base64::prelude::BASE64_STANDARD;
use serde::{Serialize, Serializer};

use super::Report;
use crate::markup::{Page, printable};

/// What the page shows of a failure.
#[derive(Clone, Debug, Serialize)]
pub(in crate::golden) struct Pictures {
    pub expected: Option<Picture>,
    pub actual: Option<Picture>,
    pub heat: Option<Picture>,
    /// Whether the files are smaller than the pictures.
    pub reduced: bool,
}

#[derive(Clone, Debug, Serialize)]
pub(in crate::golden) struct Picture {
    pub width: u32,
    pub height: u32,
    #[serde(rename = "url", serialize_with = "as_url")]
    pub png: Vec<u8>,
}

fn as_url<S: Serializer>(png: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&format_args!("data:image/png;base64,{}", Base64Display::new(png, &BASE64_STANDARD)))
}

pub(super) fn write(report: &Report, path: &Path) -> Result<()> {
    let mut data = super::json::report(report);
    data["summary"] = report.summary().into();
    for (index, entry) in report.entries.iter().enumerate() {
        data["results"][index]["name"] = printable(&entry.name).into();
    }
    let pictures: Vec<_> = report.entries.iter().map(|entry| &entry.pictures).collect();
    let (style, body, script) = (include_str!("viewer.css"), include_str!("viewer.html"), include_str!("viewer.js"));
    Page { title: &format!("{}: {}", report.title, report.summary()), style, body, script }
        .write(path, &(data, pictures))
}
