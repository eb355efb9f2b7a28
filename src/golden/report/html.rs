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
    /// Whether that file holds the picture's own numbers.
    pub is_true: bool,
    /// The `data:` URL of a float picture's [bits](crate::golden::picture::float_bits).
    pub floats: Option<String>,
}

impl Pictures {
    pub fn bytes(&self) -> usize {
        let pictures = [&self.expected, &self.actual, &self.heat].into_iter().flatten();
        pictures.flat_map(|picture| picture.floats.iter().chain([&picture.url])).map(|url| url.len() / 4 * 3).sum()
    }
}

pub(super) fn write(report: &Report, path: &Path, guard: &Guard) -> Result<()> {
    let mut data = super::json::report(report);
    data["summary"] = report.summary().into();
    for (index, entry) in report.entries.iter().enumerate() {
        data["results"][index]["name"] = printable(&entry.name).into();
        data["results"][index]["accept"] = serde_json::to_value(&entry.accept)?;
    }
    let pictures: Vec<_> = report.entries.iter().map(|entry| &entry.pictures).collect();
    let (style, body) = (include_str!("page/style.css"), include_str!("page/body.html"));
    let script = concat!(
        include_str!("page/png.js"),
        include_str!("page/readout.js"),
        include_str!("page/stage.js"),
        include_str!("page/accept.js"),
        include_str!("page/main.js"),
    );
    Page { title: &format!("{}: {}", report.title, report.summary()), style, body, script }.write(
        path,
        guard,
        &(data, pictures),
    )
}
