//! What is kept of a failure: a heat map on disk, and pictures for the HTML report.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use image::DynamicImage;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::picture::{float_bits, for_display};
use super::report::{Picture, Pictures};
use super::{Entry, Tolerance, compare, heat};
use crate::color::is_linear;
use crate::files::{self, Guard};
use crate::format::picture::shrink_into;
use crate::frame::Size;
use crate::sink::{Format, encode_picture};

/// A report holds this many bytes of pictures at full size, so that a browser can still open it.
const FULL_SIZE_BYTES: usize = 48 << 20;
/// Then it holds previews, up to this many bytes in all.
const MAX_BYTES: usize = 96 << 20;
const PREVIEW: Size = Size::square(128);
/// Floats hardly compress, so a larger picture's would fill the report.
const MAX_FLOATS: Size = Size::new(1920, 1080);

/// Compares pictures, and keeps what was asked for of those that fail. Threads can share it.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Evidence {
    #[serde(with = "crate::json::paths")]
    heat_maps: Option<PathBuf>,
    for_report: bool,
    kept_bytes: AtomicUsize,
}

impl Evidence {
    /// `heat_maps` is a folder, or a `.png` file for a run with one comparison.
    pub fn new(heat_maps: Option<PathBuf>, for_report: bool) -> Self {
        Self { heat_maps, for_report, kept_bytes: AtomicUsize::new(0) }
    }

    /// One for a worker, with the room that is left now.
    pub fn so_far(&self) -> Self {
        Self { heat_maps: self.heat_maps.clone(), kept_bytes: self.kept_bytes.load(Ordering::Relaxed).into(), ..*self }
    }

    /// Counts the pictures that a worker kept, or drops them if others have taken the room meanwhile.
    pub fn admit(&self, entry: &mut Entry) {
        entry.pictures.take_if(|_| !self.has_room());
        self.kept_bytes.fetch_add(entry.pictures.as_ref().map_or(0, Pictures::bytes), Ordering::Relaxed);
    }

    /// Compares two pictures and fills in their entry. `name` is their path below a folder of heat maps.
    pub(super) fn judge(
        &self,
        entry: &mut Entry,
        name: &Path,
        [expected, actual]: [&DynamicImage; 2],
        tolerance: &Tolerance,
        guard: &Guard,
    ) -> Result<()> {
        let comparison = compare(expected, actual, tolerance)?;
        entry.record(&comparison);
        if !comparison.passes() && self.wants_pictures() {
            let heat = heat::differences(expected, actual, tolerance).ok();
            let heat = heat.map(DynamicImage::from);
            // The page draws its own frames, which keep their width at any zoom.
            self.keep(entry, [Some(expected), Some(actual), heat.as_ref()])?;
            if let (Some(heat), Some(path)) = (heat, self.heat_map_path(name)) {
                let heat = heat::framed(heat.into_rgba8(), &comparison).into();
                files::write(&path, guard, &encode_picture(&heat, Format::Png, None)?)?;
                entry.details.push(format!("heat map: {}", path.display()));
                entry.written = Some(path);
            }
        }
        Ok(())
    }

    /// Keeps the expected picture, the actual one and the heat map for the report, as far as it has room.
    pub(super) fn keep(&self, entry: &mut Entry, images: [Option<&DynamicImage>; 3]) -> Result<()> {
        if !self.has_room() {
            return Ok(());
        }
        let reduced = self.kept_bytes.load(Ordering::Relaxed) >= FULL_SIZE_BYTES;
        let shown = images.into_par_iter().map(|image| image.map(|image| self.show(image, reduced)).transpose());
        let mut shown = shown.collect::<Result<Vec<_>>>()?.into_iter();
        let [expected, actual, heat] = std::array::from_fn(|_| shown.next().flatten());
        entry.pictures = Some(Pictures { expected, actual, heat, reduced });
        Ok(())
    }

    fn show(&self, image: &DynamicImage, reduced: bool) -> Result<Picture> {
        let mut shown = for_display(image);
        if reduced {
            shown = Cow::Owned(shrink_into(shown.into_owned(), PREVIEW));
        }
        let is_small = Size::of(image).pixels() <= MAX_FLOATS.pixels();
        let floats = (is_small && !reduced).then(|| float_bits(image)).flatten();
        Ok(Picture {
            width: image.width(),
            height: image.height(),
            url: self.embed(&shown)?,
            is_true: !reduced && !is_linear(image),
            floats: floats.map(|bits| self.embed(&bits)).transpose()?,
        })
    }

    fn embed(&self, image: &DynamicImage) -> Result<String> {
        let png = encode_picture(image, Format::Png, None)?;
        self.kept_bytes.fetch_add(png.len(), Ordering::Relaxed);
        Ok(format!("data:image/png;base64,{}", BASE64_STANDARD.encode(png)))
    }

    /// Whether anything would be kept of a failure.
    pub(super) fn wants_pictures(&self) -> bool {
        self.heat_maps.is_some() || self.has_room()
    }

    fn has_room(&self) -> bool {
        self.for_report && self.kept_bytes.load(Ordering::Relaxed) < MAX_BYTES
    }

    /// Where the heat map of the picture with this name would go.
    pub fn heat_map_path(&self, name: &Path) -> Option<PathBuf> {
        let place = self.heat_maps.as_ref()?;
        Some(match (files::extension_of(place).as_str(), files::extension_of(name).as_str()) {
            ("png", _) => place.clone(),
            (_, "png") => place.join(name).with_extension("diff.png"),
            _ => place.join(name).with_added_extension("diff.png"),
        })
    }
}
