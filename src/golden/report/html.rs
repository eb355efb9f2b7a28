//! One page that holds the results, the pictures and a viewer.

use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::Report;
use crate::files::Guard;
use crate::markup::{Page, printable};

/// What the page shows of a failure.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::golden) struct Pictures {
    pub expected: Option<Picture>,
    pub actual: Option<Picture>,
    pub heat: Option<Picture>,
    /// Whether the files are smaller than the pictures.
    pub reduced: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::golden) struct Picture {
    pub width: u32,
    pub height: u32,
    /// A `data:` URL.
    pub url: String,
}

impl Pictures {
    pub fn bytes(&self) -> usize {
        [&self.expected, &self.actual, &self.heat].into_iter().flatten().map(|picture| picture.url.len() / 4 * 3).sum()
    }
}

pub(super) fn write(report: &Report, path: &Path, guard: &Guard) -> Result<()> {
    let mut data = super::json::report(report);
    data["summary"] = report.summary().into();
    for (index, entry) in report.entries.iter().enumerate() {
        data["results"][index]["name"] = printable(&entry.name).into();
    }
    let pictures: Vec<_> = report.entries.iter().map(|entry| &entry.pictures).collect();
    let (style, body, script) = (include_str!("viewer.css"), include_str!("viewer.html"), include_str!("viewer.js"));
    Page { title: &format!("{}: {}", report.title, report.summary()), style, body, script }.write(
        path,
        guard,
        &(data, pictures),
    )
}
