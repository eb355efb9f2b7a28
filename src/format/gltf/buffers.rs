//! Buffers and buffer views. A large buffer stays in its file, and only what is drawn is read.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, anyhow, bail};

use super::allowance::Allowance;
use super::meshopt;
use super::schema::{Document, item};
use super::uri::{self, Resource};
use crate::format::ModelSource;

/// Up to this size one read of a whole buffer beats a read for each accessor, and holds no file open.
const READ_WHOLE: u64 = 1 << 20;

enum Buffer {
    Memory(Vec<u8>),
    File(File, Range<u64>),
}

impl Buffer {
    fn in_file(file: File, range: Range<u64>) -> Result<Self> {
        let buffer = Self::File(file, range);
        let whole = buffer.span();
        Ok(if whole.len() as u64 <= READ_WHOLE { Self::Memory(whole.bytes()?.into_owned()) } else { buffer })
    }

    fn span(&self) -> Span<'_> {
        match self {
            Self::Memory(bytes) => Span::Memory(bytes),
            Self::File(file, range) => Span::File { file, start: range.start, length: (range.end - range.start) as _ },
        }
    }
}

/// A run of bytes that is known to exist.
#[derive(Clone, Copy)]
pub enum Span<'a> {
    Memory(&'a [u8]),
    File { file: &'a File, start: u64, length: usize },
}

impl<'a> Span<'a> {
    pub fn len(self) -> usize {
        match self {
            Self::Memory(bytes) => bytes.len(),
            Self::File { length, .. } => length,
        }
    }

    pub fn part(self, offset: usize, length: usize) -> Option<Self> {
        let end = offset.checked_add(length).filter(|&end| end <= self.len())?;
        Some(match self {
            Self::Memory(bytes) => Self::Memory(&bytes[offset..end]),
            Self::File { file, start, .. } => Self::File { file, start: start + offset as u64, length },
        })
    }

    /// Fills `out`, which has the same length.
    pub fn copy_to(self, out: &mut [u8]) -> Result<()> {
        match self {
            Self::Memory(bytes) => out.copy_from_slice(bytes),
            Self::File { file, start, .. } => file.read_exact_at(out, start)?,
        }
        Ok(())
    }

    pub fn bytes(self) -> Result<Cow<'a, [u8]>> {
        if let Self::Memory(bytes) = self {
            return Ok(bytes.into());
        }
        let mut bytes = vec![0; self.len()];
        self.copy_to(&mut bytes)?;
        Ok(bytes.into())
    }
}

/// Something made on first use, by whichever thread asks.
pub struct Lazy<T>(OnceLock<Result<T, String>>);

impl<T> Lazy<T> {
    pub fn list(count: usize) -> Vec<Self> {
        (0..count).map(|_| Self(OnceLock::new())).collect()
    }

    pub fn get(&self, make: impl FnOnce() -> Result<T>) -> Result<&T> {
        let made = self.0.get_or_init(|| make().map_err(|error| format!("{error:#}")));
        made.as_ref().map_err(|message| anyhow!("{message}"))
    }
}

/// The binary data of one document.
pub struct Data<'a> {
    pub document: &'a Document,
    pub allowance: Allowance,
    /// One that cannot be had is an error only when it is used: a fallback buffer never is.
    buffers: Vec<Result<Arc<Buffer>>>,
    decompressed: Vec<Lazy<Vec<u32>>>,
}

impl<'a> Data<'a> {
    pub fn open(source: &ModelSource, document: &'a Document, mut chunk: Option<Range<u64>>) -> Result<Self> {
        let mut files = BTreeMap::new();
        let buffers = (document.buffers.iter())
            .map(|buffer| match buffer.uri.as_deref().filter(|uri| !uri.is_empty()) {
                Some(uri) => open_uri(source, uri, &mut files),
                None => {
                    let chunk = chunk.take().context("it has no uri, and the file is truncated or has no data")?;
                    Ok(Arc::new(Buffer::in_file(source.file.try_clone()?, chunk)?))
                }
            })
            .collect();
        let external: u64 = files.values().map(|buffer| buffer.span().len() as u64).sum();
        let allowance = Allowance::for_files_of(source.file.metadata()?.len() + external);
        Ok(Self { document, allowance, buffers, decompressed: Lazy::list(document.buffer_views.len()) })
    }

    /// The bytes of a buffer view, decompressed.
    pub fn view(&self, index: usize) -> Result<Span<'_>> {
        let view = item(&self.document.buffer_views, index, "buffer view")?;
        let Some(packed) = &view.extensions.meshopt else {
            return self.range(view.buffer, view.byte_offset, view.byte_length);
        };
        let decode = || {
            self.allowance.spend(packed.count, packed.byte_stride)?;
            meshopt::decode(packed, &self.range(packed.buffer, packed.byte_offset, packed.byte_length)?.bytes()?)
        };
        let words = self.decompressed[index].get(decode).with_context(|| format!("buffer view {index}"))?;
        Ok(Span::Memory(&bytemuck::cast_slice(words)[..packed.count * packed.byte_stride]))
    }

    fn range(&self, index: usize, offset: usize, length: usize) -> Result<Span<'_>> {
        let buffer = item(&self.buffers, index, "buffer")?.as_ref();
        let whole = buffer.map_err(|error| anyhow!("buffer {index}: {error:#}"))?.span();
        whole.part(offset, length).with_context(|| {
            format!(
                "buffer {index} is truncated: it has {} bytes, and a view needs {}; save or download it again",
                whole.len(),
                offset.saturating_add(length)
            )
        })
    }
}

fn open_uri(source: &ModelSource, uri: &str, files: &mut BTreeMap<PathBuf, Arc<Buffer>>) -> Result<Arc<Buffer>> {
    let name = match uri::resolve(source, uri)? {
        Resource::Embedded(bytes) => return Ok(Arc::new(Buffer::Memory(bytes))),
        Resource::Remote => bail!("{uri} is a URL, which is never fetched; download it and refer to the file"),
        Resource::File(name) => name,
    };
    let path = source.locate_buffer(name.as_bytes())?;
    let real = path.canonicalize()?;
    if !files.contains_key(&real) {
        let file = source.assets.open(&path)?;
        let length = file.metadata()?.len();
        files.insert(real.clone(), Arc::new(Buffer::in_file(file, 0..length)?));
    }
    Ok(files[&real].clone())
}
