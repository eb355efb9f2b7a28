//! The tags of an XML entry, one at a time.

use std::io::{BufRead, BufReader, Read, Take};
use std::str::FromStr;

use anyhow::{Context, Result, anyhow, bail};
use encoding_rs_io::DecodeReaderBytesBuilder;
use quick_xml::events::attributes::Attribute;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use crate::format::text::{BLOCK, truncated};

const LONGEST_TAG: u64 = 64 << 20;
const DEEPEST: usize = 256;

pub(super) struct Xml<'a> {
    reader: Reader<Take<Box<dyn BufRead + 'a>>>,
    buffer: Vec<u8>,
    tag: String,
    depth: usize,
}

/// The start of an element, or an empty one.
pub(super) struct Tag<'a> {
    start: BytesStart<'a>,
    /// How many elements it is inside.
    pub depth: usize,
}

impl<'a> Xml<'a> {
    pub fn new(entry: impl Read + 'a) -> Self {
        // Names in another encoding must not cost the model, so bytes that are not UTF-8 are replaced.
        let text = DecodeReaderBytesBuilder::new()
            .encoding(Some(encoding_rs::UTF_8))
            .bom_override(true)
            .build_with_buffer(entry, vec![0; BLOCK])
            .expect("the buffer holds a character");
        let text: Box<dyn BufRead> = Box::new(BufReader::with_capacity(BLOCK, text));
        Self { reader: Reader::from_reader(text.take(0)), buffer: Vec::new(), tag: String::new(), depth: 0 }
    }

    pub fn next(&mut self) -> Result<Option<Tag<'_>>> {
        loop {
            self.buffer.clear();
            self.reader.get_mut().set_limit(LONGEST_TAG);
            let event = self.reader.read_event_into(&mut self.buffer);
            if self.reader.get_ref().limit() == 0 {
                bail!("a tag or text is longer than the limit of {} MB; export the model again", LONGEST_TAG >> 20);
            }
            let depth = self.depth;
            match event.map_err(|error| anyhow!("the XML is damaged ({error}); export or download it again"))? {
                Event::Start(_) if depth >= DEEPEST => bail!("elements nest past the limit of {DEEPEST}"),
                ref event @ (Event::Start(ref start) | Event::Empty(ref start)) => {
                    self.depth += usize::from(matches!(event, Event::Start(_)));
                    self.tag.replace_range(.., start);
                    let start = BytesStart::from_content(self.tag.as_str(), start.name().0.len());
                    return Ok(Some(Tag { start, depth }));
                }
                Event::End(_) => self.depth = depth.saturating_sub(1),
                Event::Eof if depth > 0 => return Err(truncated("an open XML element")),
                Event::Eof => return Ok(None),
                _ => {}
            }
        }
    }

    /// Takes the empty elements that come next, for as long as they are spelt `<name a="1" b="2" c="3"/>` with
    /// `parts` between the values.
    ///
    /// Vertices and triangles are nearly all of a file, and this takes a third of the time of [`Self::next`],
    /// which reads whatever it stops at.
    pub fn take_plain<T: Copy + Default>(
        &mut self,
        parts: [&[u8]; 3],
        parse: impl Fn(&[u8]) -> Option<(T, usize)>,
        mut take: impl FnMut([T; 3]),
    ) -> Result<()> {
        let element = |text: &[u8]| {
            let (mut rest, mut values) = (text.trim_ascii_start(), [T::default(); 3]);
            for (part, value) in parts.iter().zip(&mut values) {
                rest = rest.strip_prefix(*part)?;
                let length;
                (*value, length) = parse(rest)?;
                rest = &rest[length..];
            }
            let rest = rest.strip_prefix(b"\" />").or_else(|| rest.strip_prefix(b"\"/>"))?;
            Some((values, text.len() - rest.len()))
        };
        let source = self.reader.get_mut().get_mut();
        let (ready, mut used) = (source.fill_buf()?, 0);
        while let Some((values, length)) = element(&ready[used..]) {
            take(values);
            used += length;
        }
        source.consume(used);
        Ok(())
    }
}

impl Tag<'_> {
    /// Without its namespace: files are careless with prefixes, and 3MF's names seldom clash.
    pub fn name(&self) -> &str {
        self.start.local_name().into_inner()
    }

    pub fn attributes(&self) -> impl Iterator<Item = (&str, Attribute<'_>)> {
        let mut attributes = self.start.attributes();
        attributes.with_checks(false);
        attributes.map_while(Result::ok).map(|attribute| (attribute.key.local_name().into_inner(), attribute))
    }

    pub fn text(&self, name: &str) -> Option<String> {
        let (_, attribute) = self.attributes().find(|(key, _)| *key == name)?;
        Some(attribute.normalized_value(XmlVersion::Implicit1_0).unwrap_or(attribute.value).into_owned())
    }

    /// `None` if it is missing or not a `T`.
    pub fn get<T: FromStr>(&self, name: &str) -> Option<T> {
        self.attributes().find(|(key, _)| *key == name)?.1.value.trim().parse().ok()
    }

    pub fn required<T: FromStr>(&self, name: &str) -> Result<T> {
        self.get(name).with_context(|| self.bad(name))
    }

    /// The values between spaces, up to any that is not a `T`.
    pub fn list<T: FromStr>(&self, name: &str) -> Vec<T> {
        self.text(name).unwrap_or_default().split_whitespace().map_while(|word| word.parse().ok()).collect()
    }

    /// The message for an attribute that is missing or makes no sense.
    pub fn bad(&self, name: &str) -> String {
        let value: String = self.text(name).unwrap_or_default().chars().take(40).collect();
        format!("a <{}> has {name}={value:?}, which is not valid; export the model again", self.name())
    }
}
