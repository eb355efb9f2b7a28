//! What `thumbs` prints: progress and failures on standard error, and a summary on standard output.

use std::path::Path;
use std::time::{Duration, Instant};

use crate::Cause;
use crate::batch::{Entry, Event, GALLERY, MANIFEST, Status, Summary};
use crate::markup::printable;
use anyhow::Result;
use indicatif::{HumanDuration, ProgressBar, ProgressStyle};

use crate::cli::console::{self, counted};

/// How often a log, which cannot show a bar, gets a line.
const LOG_EVERY: Duration = Duration::from_secs(10);

pub struct Progress<'a> {
    out: &'a Path,
    quiet: bool,
    bar: ProgressBar,
    began: Instant,
    logged: Instant,
}

impl<'a> Progress<'a> {
    pub fn new(out: &'a Path, quiet: bool) -> Self {
        Self { out, quiet, bar: ProgressBar::hidden(), began: Instant::now(), logged: Instant::now() }
    }

    pub fn show(&mut self, event: Event) {
        match event {
            Event::Warning(warning) => console::warn([printable(warning)]),
            Event::Stopped(name) => {
                self.bar.suspend(|| console::note(format!("stopped while drawing {}", name.display())));
            }
            Event::Starting(count) => {
                let style = ProgressStyle::with_template("{wide_bar} {msg}").unwrap_or(ProgressStyle::default_bar());
                self.bar = console::progress_bar(count, self.quiet).with_style(style);
            }
            Event::Done { entry, share } => {
                if let Some(Entry { input, status: Status::Failed, error: Some(error), .. }) = entry {
                    let text = if error.contains(input) { error.clone() } else { format!("{input}: {error}") };
                    self.bar.suspend(|| console::note(format!("failed: {}", text.replace('\n', "\n    "))));
                }
                self.advance(share);
            }
        }
    }

    fn advance(&mut self, share: f64) {
        let Some(total) = self.bar.length() else { return };
        let (done, elapsed) = (self.bar.position() + 1, self.bar.elapsed());
        let (rate, left) = (done as f64 / elapsed.as_secs_f64(), HumanDuration(elapsed.mul_f64(share.recip() - 1.0)));
        let message = format!("{done} of {total}, {rate:.1} a second, about {left} left");
        if self.bar.is_hidden() && self.logged.elapsed() > LOG_EVERY {
            console::note(&message);
            self.logged = Instant::now();
        }
        self.bar.set_message(message);
        self.bar.inc(1);
    }

    pub fn finish(self, summary: &Summary, with_gallery: bool) -> Result<()> {
        self.bar.finish_and_clear();
        let Summary { made, cached, with_warnings, failed: causes, unsupported, others } = summary;
        let failed: usize = causes.values().sum();
        if self.quiet && failed == 0 && *with_warnings == 0 {
            return Ok(());
        }
        let (inputs, seconds) = (counted(made + cached + failed, "input"), self.began.elapsed().as_secs_f64());
        let mut lines = vec![format!("{inputs} in {seconds:.2} s: {made} ok, {cached} cached, {failed} failed")];
        lines.extend(causes.iter().map(|(cause, count)| format!("  {count} {cause}")));
        if unsupported + others > 0 {
            lines.push(format!("{} skipped", counted(unsupported + others, "file")));
            lines.extend(
                (*unsupported > 0).then(|| format!("  {unsupported} {}; see the manifest", Cause::Unsupported)),
            );
        }
        if *with_warnings > 0 {
            lines.push(format!("{} had warnings, which are in the manifest", counted(*with_warnings, "input")));
        }
        lines.push(format!("Manifest: {}", self.out.join(MANIFEST).display()));
        lines.extend(with_gallery.then(|| format!("Gallery: {}", self.out.join(GALLERY).display())));
        console::print(lines.join("\n"))
    }
}
