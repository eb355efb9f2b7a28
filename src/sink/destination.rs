//! What `--out` means.

use std::fmt;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::format::{Codec, Encoding, Format};
use super::gif;
use super::pattern::Pattern;
use crate::Cause;
use crate::error::{Because, with_cause};
use crate::files::extension_of;
use crate::frame::Precision;
use crate::timeline::Fps;

/// The most frames in one run: 46 hours at 60 a second.
const MAX_FRAMES: u32 = 10_000_000;

/// A place for frames, and the format that they take there.
#[derive(Clone, Debug)]
pub struct Destination {
    pub(super) place: Place,
    pub(super) codec: Codec,
}

#[derive(Clone, Debug)]
pub(super) enum Place {
    /// A file for each frame.
    Numbered(Pattern),
    /// One file for the whole run.
    File(PathBuf),
    /// A named pipe or a device, such as `/dev/null`.
    Device(PathBuf),
    Stdout,
}

impl Destination {
    /// Settles the place and the format for a run of `frame_count` frames. It writes nothing.
    pub fn new(out: Option<&Path>, encoding: &Encoding, frame_count: u32) -> crate::Result<Self> {
        with_cause(Cause::Usage, || {
            ensure!(
                (1..=MAX_FRAMES).contains(&frame_count),
                "a run has from 1 to {MAX_FRAMES} frames, not {frame_count}; use --start to go on in another run"
            );
            let (place, format) = match out {
                Some(path) => resolve(path, encoding.format, frame_count)?,
                None => default_place(encoding.format.unwrap_or(Format::Png), frame_count),
            };
            ensure!(
                !matches!((&place, format), (Place::Numbered(_), Format::Mp4 | Format::Webm)),
                "{format} is one file for the whole run; name it, as in --out video.{format}"
            );
            Ok(Self { place, codec: Codec::new(format, encoding)? })
        })
    }

    /// The one file at `path`, whatever its name looks like. It is a PNG unless `encoding` says otherwise.
    pub fn file(path: &Path, encoding: &Encoding) -> crate::Result<Self> {
        Ok(Self {
            place: Place::File(path.into()),
            codec: Codec::new(encoding.format.unwrap_or(Format::Png), encoding).because(Cause::Usage)?,
        })
    }

    /// What the frames must be rendered in.
    pub fn precision(&self) -> Precision {
        self.codec.precision
    }

    /// Whether it is one file or stream that a player plays.
    pub(crate) fn is_animation(&self) -> bool {
        !self.codec.format.is_still() && self.codec.format != Format::Raw && !self.is_numbered()
    }

    /// Whether each frame is a file of its own.
    pub(crate) fn is_numbered(&self) -> bool {
        matches!(self.place, Place::Numbered(_))
    }

    pub(crate) fn format(&self) -> Format {
        self.codec.format
    }

    /// Whether it is standard output.
    pub(crate) fn is_stdout(&self) -> bool {
        matches!(self.place, Place::Stdout)
    }

    /// The files that these frames go to.
    pub(crate) fn files(&self, frames: impl Iterator<Item = u32>) -> Vec<PathBuf> {
        match &self.place {
            Place::Numbered(pattern) => frames.map(|index| pattern.path(index)).collect(),
            Place::File(path) | Place::Device(path) => vec![path.clone()],
            Place::Stdout => Vec::new(),
        }
    }

    /// The rate to play at when the user gives none: the usual one, or the fastest that a GIF can play.
    pub fn default_fps(&self) -> Fps {
        let fastest_gif = Fps::new(gif::FASTEST_FPS.into(), 1).ok();
        fastest_gif.filter(|_| self.codec.format == Format::Gif).unwrap_or_default()
    }
}

impl fmt::Display for Destination {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.place {
            Place::Numbered(pattern) => pattern.fmt(f),
            Place::File(path) | Place::Device(path) => path.display().fmt(f),
            Place::Stdout => f.write_str("standard output"),
        }
    }
}

fn default_place(format: Format, frame_count: u32) -> (Place, Format) {
    let place = match frame_count {
        1 => Place::File(format!("snapshot.{format}").into()),
        _ if format.is_still() => Place::Numbered(Pattern::in_folder(Path::new("frames"), format)),
        _ => Place::File(format!("frames.{format}").into()),
    };
    (place, format)
}

fn resolve(path: &Path, asked: Option<Format>, frame_count: u32) -> Result<(Place, Format)> {
    let bytes = path.as_os_str().as_bytes();
    ensure!(!bytes.is_empty(), "the output path is empty; give a folder, a file name or `-`");
    if bytes == b"-" || bytes == b"/dev/stdout" {
        return Ok((Place::Stdout, asked.unwrap_or(Format::Y4m)));
    }
    if path.metadata().is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir()) {
        let format = if path.extension().is_some() { format_of(path, asked)? } else { asked.unwrap_or(Format::Y4m) };
        return Ok((Place::Device(path.into()), format));
    }
    let pattern = Pattern::parse(path)?;
    let is_plain_name = pattern.is_none() && path.extension().is_none() && !path.exists();
    if bytes.ends_with(b"/") || path.is_dir() || (is_plain_name && asked.is_none_or(Format::is_still)) {
        let format = asked.unwrap_or(Format::Png);
        return Ok((Place::Numbered(Pattern::in_folder(path, format)), format));
    }
    let format = format_of(path, asked)?;
    if let Some(pattern) = pattern {
        return Ok((Place::Numbered(pattern), format));
    }
    if frame_count > 1 && format.is_still() {
        let stem = path.with_extension("");
        bail!(
            "{frame_count} frames cannot go into the one picture {}; write a folder (--out {stem}/), \
             a pattern (--out {stem}_%04d.{format}) or an animation (--out {stem}.apng, .gif, .mp4 or .webm)",
            path.display(),
            stem = stem.display()
        );
    }
    Ok((Place::File(path.into()), format))
}

/// The format that the name of a file and `--format` agree on.
fn format_of(path: &Path, asked: Option<Format>) -> Result<Format> {
    match (extension_of(path).parse(), asked) {
        (Ok(Format::Png), Some(Format::Apng)) => Ok(Format::Apng),
        (Ok(named), Some(asked)) if named != asked => {
            bail!("{} is named as {named}, but --format is {asked}; change one of them", path.display())
        }
        (_, Some(asked)) => Ok(asked),
        (named, None) => named.with_context(|| {
            format!("cannot tell the format of {}; end a folder's name with `/`, or give --format", path.display())
        }),
    }
}
