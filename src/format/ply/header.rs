//! The text that opens every PLY file.

use std::io::BufRead;

use anyhow::{Context, Result, anyhow, bail, ensure};

use crate::format::text::truncated;

const LONGEST_HEADER: usize = 16 << 20;

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Encoding {
    #[default]
    Text,
    LittleEndian,
    BigEndian,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    F32,
    F64,
}

impl Kind {
    fn named(name: &str) -> Result<Self> {
        Ok(match name {
            "char" | "int8" => Self::I8,
            "uchar" | "uint8" | "bool" => Self::U8,
            "short" | "int16" => Self::I16,
            "ushort" | "uint16" => Self::U16,
            "int" | "int32" => Self::I32,
            "uint" | "uint32" => Self::U32,
            "int64" | "uint64" => Self::I64,
            "float" | "float32" => Self::F32,
            "double" | "float64" => Self::F64,
            _ => bail!("{name:?} is not a PLY type"),
        })
    }

    pub fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::F64 => 8,
        }
    }
}

pub(super) struct Property {
    /// In lower case.
    pub name: String,
    pub kind: Kind,
    /// The type of a list's length.
    pub length: Option<Kind>,
}

pub(super) struct Element {
    /// In lower case.
    pub name: String,
    pub count: usize,
    pub properties: Vec<Property>,
}

#[derive(Default)]
pub(super) struct Header {
    pub encoding: Encoding,
    pub elements: Vec<Element>,
    /// The files that MeshLab's `TextureFile` comments name.
    pub textures: Vec<String>,
    pub line_count: usize,
}

impl Header {
    /// Reads up to the first byte of data, and refuses counts that a file of this length cannot hold.
    pub fn read(reader: &mut dyn BufRead, file_length: u64) -> Result<Self> {
        let mut lines = Lines { reader, length: 0, has_crlf: None };
        let first = lines.reader.fill_buf()?.trim_ascii_start().first();
        ensure!(matches!(first, Some(b'p' | b'P')), "it does not open with \"ply\"; check the file's type");
        let mut header = Self::default();
        loop {
            let line = lines.next()?;
            header.line_count += 1;
            if line.trim().eq_ignore_ascii_case("end_header") {
                break;
            }
            let number = header.line_count;
            header.statement(&line).map_err(|error| anyhow!("line {number}: {error}; export the model again"))?;
        }
        header.check_counts(file_length)?;
        Ok(header)
    }

    fn statement(&mut self, line: &str) -> Result<()> {
        let lower = line.to_ascii_lowercase();
        let mut add_property = |name: &str, kind, length| {
            let element = self.elements.last_mut().context("a property comes before any element")?;
            element.properties.push(Property { name: name.to_owned(), kind, length });
            anyhow::Ok(())
        };
        match *lower.split_whitespace().collect::<Vec<_>>() {
            ["property", "list", length, kind, name, ..] => {
                add_property(name, Kind::named(kind)?, Some(Kind::named(length)?))?;
            }
            ["property", kind, name, ..] => add_property(name, Kind::named(kind)?, None)?,
            ["format", "ascii", ..] => self.encoding = Encoding::Text,
            ["format", "binary_little_endian", ..] => self.encoding = Encoding::LittleEndian,
            ["format", "binary_big_endian", ..] => self.encoding = Encoding::BigEndian,
            ["element", name, count, ..] => {
                let count = count.parse().ok().with_context(|| format!("{count:?} is not a count"))?;
                self.elements.push(Element { name: name.to_owned(), count, properties: Vec::new() });
            }
            ["comment", keyword @ "texturefile", _, ..] => {
                let start = lower.find(keyword).unwrap_or_default() + keyword.len();
                self.textures.push(line[start..].trim().to_owned());
            }
            ["format" | "element" | "property", ..] => bail!("{:?} is not understood", line.trim()),
            _ => {}
        }
        Ok(())
    }

    fn check_counts(&self, file_length: u64) -> Result<()> {
        let mut needed = 0;
        for Element { name, count, properties } in &self.elements {
            let least = |property: &Property| match self.encoding {
                Encoding::Text => 2,
                _ => property.length.unwrap_or(property.kind).size(),
            };
            needed += *count as u128 * properties.iter().map(least).sum::<usize>() as u128;
            ensure!(
                needed <= file_length.into(),
                "its header has a {name} count of {count}, more than its {file_length} bytes can hold; \
                 it is truncated or damaged, so export or download it again"
            );
        }
        Ok(())
    }
}

struct Lines<'a> {
    reader: &'a mut dyn BufRead,
    length: usize,
    /// Whether an LF belongs to the CR before it. After a header with lone CRs it would be data.
    has_crlf: Option<bool>,
}

impl Lines<'_> {
    fn next(&mut self) -> Result<String> {
        let mut line = Vec::new();
        loop {
            let byte = *self.reader.fill_buf()?.first().ok_or_else(|| truncated("its header"))?;
            self.reader.consume(1);
            self.length += 1;
            ensure!(
                self.length <= LONGEST_HEADER,
                "its header is longer than the limit of {} MB",
                LONGEST_HEADER >> 20
            );
            if byte == b'\r' {
                let has_lf = self.reader.fill_buf()?.first() == Some(&b'\n');
                self.reader.consume(usize::from(*self.has_crlf.get_or_insert(has_lf) && has_lf));
            }
            if byte == b'\r' || byte == b'\n' {
                return Ok(String::from_utf8_lossy(&line).into_owned());
            }
            line.push(byte);
        }
    }
}
