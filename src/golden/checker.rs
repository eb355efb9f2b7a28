//! The sink that compares frames with their goldens.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use image::{DynamicImage, GenericImage, GenericImageView};
use serde::{Deserialize, Serialize};

use super::picture::{self, decode};
use super::record::{driver_family, driver_of, stamp};
use super::store::{self, for_driver, is_present};
use super::{Entry, Evidence, Goldens, Status, ToleranceOptions, compare};
use crate::assets::Assets;
use crate::color::is_linear;
use crate::files::{self, Guard};
use crate::format::picture::alpha::premultiplied;
use crate::frame::{Frame, Size};
use crate::sink::{Output, Sink};
use crate::sync::Mutex;

/// Which goldens are written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Update {
    #[default]
    Nothing,
    /// Those that are missing or that fail.
    Failing,
    All,
}

/// What a job's frames are compared with, and what is done about the result.
#[derive(Debug, Serialize, Deserialize)]
pub struct Check {
    /// What comes before each picture's name in results. It may be empty.
    pub name: String,
    pub goldens: Goldens,
    pub tolerance: ToleranceOptions,
    /// The frames that are checked, if not all.
    pub only: Option<BTreeSet<u32>>,
    pub update: Update,
    /// Whether to write goldens for this driver alone, and leave the shared ones.
    pub per_driver: bool,
    /// Whether a fully transparent frame may become a golden.
    pub allow_blank: bool,
    pub evidence: Evidence,
}

/// Checks the frames of one case.
pub struct Checker<'a> {
    pub check: &'a Check,
    /// The GL renderer and version that draw the frames.
    pub driver: &'a str,
    pub size: Size,
    pub guard: &'a Guard,
    /// Gets those of the frames that it wants.
    pub copy: Option<&'a Output>,
    pub entries: Mutex<Vec<Entry>>,
}

impl Checker<'_> {
    /// One for each frame that it was given.
    pub fn into_entries(self) -> Vec<Entry> {
        self.entries.into_inner()
    }

    /// Checks a frame that is on disk, in place of one that is drawn.
    pub fn check_file(&self, index: u32, path: &Path) -> Result<()> {
        picture::read(path).map(|image| self.check(index, &image))
    }

    fn check(&self, index: u32, image: &DynamicImage) {
        if self.check.only.as_ref().is_some_and(|only| !only.contains(&index)) {
            return;
        }
        let (shared, name) = (self.check.goldens.path(index), self.check.goldens.picture_name(&self.check.name, index));
        let own = for_driver(&shared, &driver_family(self.driver));
        let golden = if is_present(&own) { own.clone() } else { shared };
        let target = if self.check.per_driver { own } else { golden.clone() };
        let entry = Entry::new(&name, &golden, None).filled_by(|entry| match self.check.update {
            Update::Nothing => self.judge(entry, &name, image),
            Update::Failing if is_present(&golden) => {
                let comparison = compare(&picture::read(&golden)?, image, &self.check.tolerance.lower())?;
                entry.record(&comparison);
                if comparison.passes() { Ok(()) } else { self.write(entry, target, image) }
            }
            Update::Failing | Update::All => self.write(entry, target, image),
        });
        self.entries.lock().push(entry);
    }

    fn judge(&self, entry: &mut Entry, name: &Path, image: &DynamicImage) -> Result<()> {
        let (driver, evidence) = (self.driver, &self.check.evidence);
        if !is_present(&entry.expected) {
            entry.status = Status::Missing;
            entry.details.push(format!("there is no golden at {}", entry.expected.display()));
            return evidence.keep(entry, [None, Some(image), None]);
        }
        let bytes = Assets::default().bytes(&entry.expected)?;
        let golden = decode(&bytes, &entry.expected)?;
        evidence.judge(entry, name, [&golden, image], &self.check.tolerance.lower(), self.guard)?;
        if entry.status.is_failure() {
            entry.details.push(format!("golden: {}", entry.expected.display()));
            if let Some(maker) = driver_of(&bytes).filter(|maker| maker != driver) {
                entry.details.push(format!("the golden was made by another driver, {maker}; this one is {driver}"));
                if driver_family(&maker) != driver_family(driver) {
                    entry.details.push("if both are right, accept it with --per-driver added".to_owned());
                }
            }
        }
        Ok(())
    }

    fn write(&self, entry: &mut Entry, path: PathBuf, image: &DynamicImage) -> Result<()> {
        ensure!(
            self.check.allow_blank || !is_blank(image),
            "the frame is fully transparent, so {} would pass whatever its colours; check the alpha that is drawn, or \
             pass --allow-blank",
            path.display()
        );
        let mut bytes = store::encode(image, &path)?;
        if files::extension_of(&path) == "png" {
            stamp(&mut bytes, self.driver)?;
        }
        entry.update(path, self.guard, &bytes)
    }
}

fn is_blank(image: &DynamicImage) -> bool {
    match image {
        // Premultiplied floats can hold light with no alpha.
        DynamicImage::ImageRgba32F(pixels) => pixels.iter().all(|&channel| channel == 0.0),
        _ => image.pixels().all(|(.., pixel)| pixel[3] == 0),
    }
}

impl Sink for Checker<'_> {
    fn encode(&self, frame: &Frame) -> Result<Vec<u8>> {
        let floats = is_linear(&frame.image).then(|| premultiplied(frame.image.clone()));
        // On the pool, as its parts are anyway. Results that a drawing thread allocated would lie between the driver's
        // aligned blocks, which glibc could then never reuse.
        rayon::scope(|_| self.check(frame.index, floats.as_ref().unwrap_or(&frame.image)));
        let copy = self.copy.filter(|copy| copy.frames().binary_search(&frame.index).is_ok());
        copy.map_or(Ok(Vec::new()), |copy| copy.encode(frame))
    }

    fn append(&self, packet: Vec<u8>) -> Result<()> {
        self.copy.filter(|_| !packet.is_empty()).map_or(Ok(()), |copy| copy.append(packet))
    }

    fn stream(&self, index: u32, bands: &mut dyn Iterator<Item = Result<DynamicImage>>) -> Result<()> {
        let (mut whole, mut top) = (None, 0);
        for band in bands {
            let band = band?;
            let whole = whole.get_or_insert_with(|| DynamicImage::new(self.size.width, self.size.height, band.color()));
            match (whole, &band) {
                (DynamicImage::ImageRgba16(whole), DynamicImage::ImageRgba16(band)) => whole.copy_from(band, 0, top),
                (DynamicImage::ImageRgba32F(whole), DynamicImage::ImageRgba32F(band)) => whole.copy_from(band, 0, top),
                (whole, band) => whole.copy_from(band, 0, top),
            }?;
            top += band.height();
        }
        self.append(self.encode(&Frame { index, image: whole.context("the frame has no rows")? })?)
    }
}
