//! A JPEG at an eighth or a quarter of its size, from the lowest frequencies of each block.
//!
//! General decoders spend nearly all their time on coefficients that a small picture never shows. Here a
//! sequential file's are passed over several at a time, and a progressive file's scans of them are not read.
//! Anything unusual or damaged gives `None`, and is left to a general decoder.

use fearless_simd::{Level, dispatch};
use image::{DynamicImage, GrayImage, RgbImage};

use super::huffman::Table;
use super::plane::{Plane, ZIGZAG};
use super::rgb_of;
use super::scan::{Band, Reader, read_units};
use super::segments::{END_OF_IMAGE, START_OF_SCAN, Segment, segments};
use crate::frame::Size;

/// As many as a general decoder allows. Each costs a pass over the picture.
const MOST_SCANS: usize = 100;

#[derive(Clone, Copy)]
pub struct Request {
    /// 4 or 8.
    pub reduction: u8,
    /// How many times smaller the picture will be in the end.
    pub ratio: f64,
    pub linear_light: bool,
}

pub fn decode(file: &[u8], size: Size, request: Request) -> Option<DynamicImage> {
    let (quantisers, tables) = ([[0; 64]; 4], Default::default());
    let mut frame =
        Frame { size, request, quantisers, tables, planes: Vec::new(), progressive: false, interval: 0, scans: 0 };
    for segment in segments(file) {
        match segment.marker {
            0xc0..=0xc2 => frame.start(&segment)?,
            0xc4 => frame.define_codes(segment.body)?,
            0xdb => frame.define_quantisers(segment.body)?,
            0xdd => frame.interval = u16::from_be_bytes(*segment.body.first_chunk()?).into(),
            START_OF_SCAN => frame.scan(&segment)?,
            END_OF_IMAGE => return dispatch!(Level::new(), _ => frame.picture()),
            0xe0..=0xfe => {}
            _ => return None,
        }
    }
    None
}

struct Frame {
    size: Size,
    request: Request,
    quantisers: [[u16; 64]; 4],
    /// Four for DC, then four for AC.
    tables: [Option<Box<Table>>; 8],
    planes: Vec<Plane>,
    progressive: bool,
    interval: usize,
    scans: usize,
}

impl Frame {
    fn start(&mut self, segment: &Segment) -> Option<()> {
        let [8, _, _, _, _, count @ (1 | 3), components @ ..] = segment.body else { return None };
        let components = components.as_chunks().0.get(..usize::from(*count)).filter(|_| self.planes.is_empty())?;
        let sampling_of =
            |&[_, both, _]: &[u8; 3]| if *count == 1 { [1, 1] } else { [both >> 4, both & 15].map(usize::from) };
        let (most, full) = (sampling_of(&components[0]), usize::from(8 / self.request.reduction));
        let others_whole = components[1..].iter().all(|component| sampling_of(component) == [1, 1]);
        (most.iter().all(|blocks| matches!(blocks, 1 | 2)) && others_whole).then_some(())?;
        self.progressive = segment.marker == 0xc2;
        let units = self.blocks_of(most.map(|blocks| 8 * blocks));
        for component in components {
            let sampling = sampling_of(component);
            // Subsampled colour gets more of its frequencies only if the final picture would miss them.
            let coarse = sampling != most && self.request.ratio < 1.5 * f64::from(self.request.reduction);
            let side = if coarse { 2 * full } else { full };
            let (kept, blocks) = (ZIGZAG[side - 1][side - 1] + 1, units[0] * sampling[0] * units[1] * sampling[1]);
            let measured = self.planes.is_empty() && side == 1 && self.request.linear_light && !self.progressive;
            self.planes.push(Plane {
                id: component[0],
                sampling,
                quantiser: usize::from(component[2] % 4),
                blocks_across: units[0] * sampling[0],
                side,
                kept,
                coefficients: vec![0; blocks * kept],
                variances: vec![0.0; if measured { blocks } else { 0 }],
                unread_bits: [16; 64],
            });
        }
        Some(())
    }

    /// How many blocks of this many pixels cover the picture.
    fn blocks_of(&self, pixels: [usize; 2]) -> [usize; 2] {
        [(self.size.width as usize).div_ceil(pixels[0]), (self.size.height as usize).div_ceil(pixels[1])]
    }

    fn define_codes(&mut self, mut body: &[u8]) -> Option<()> {
        while let [name, rest @ ..] = body {
            let (counts, rest) = rest.split_first_chunk()?;
            let (symbols, rest) = rest.split_at_checked(counts.iter().map(|&count| usize::from(count)).sum())?;
            let is_ac = name >> 4 != 0;
            let table = Table::new(counts, symbols, is_ac && !self.progressive)?;
            (self.tables[usize::from(name % 4) + 4 * usize::from(is_ac)], body) = (Some(table), rest);
        }
        Some(())
    }

    fn define_quantisers(&mut self, mut body: &[u8]) -> Option<()> {
        while let [name, rest @ ..] = body {
            let (steps, rest) = rest.split_first_chunk::<64>().filter(|_| *name < 4 && self.scans == 0)?;
            (self.quantisers[usize::from(*name)], body) = (steps.map(u16::from), rest);
        }
        Some(())
    }

    fn scan(&mut self, segment: &Segment) -> Option<()> {
        let [_, chosen @ .., first, last, bits] = segment.body else { return None };
        let (chosen, most) = (chosen.as_chunks::<2>().0, self.planes.first()?.sampling);
        let band = match self.progressive {
            true => {
                Band { first: usize::from(*first), last: usize::from(*last), refines: *bits > 15, shift: bits & 15 }
            }
            false => Band { first: 0, last: 63, refines: false, shift: 0 },
        };
        self.scans += 1;
        (band.first <= band.last && band.last < 64 && self.scans <= MOST_SCANS).then_some(())?;
        // A scan of one component has a block for its unit.
        let luma_alone = matches!(chosen, [[id, _]] if *id == self.planes[0].id);
        let units = self.blocks_of(if luma_alone { [8, 8] } else { most.map(|blocks| 8 * blocks) });
        let planes = self.planes.iter_mut().filter(|plane| chosen.iter().any(|[id, _]| *id == plane.id));
        let mut readers = Vec::new();
        for (plane, [id, tables]) in planes.zip(chosen) {
            (plane.id == *id).then_some(())?;
            // Refining one AC coefficient takes knowledge of them all, for its last bits.
            if band.first >= plane.kept || band.first > 0 && band.refines {
                return Some(());
            }
            plane.unread_bits[band.first..=band.last].fill(band.shift);
            let [dc, ac] = [tables >> 4 & 3, 4 + (tables & 3)].map(|index| self.tables[usize::from(index)].as_deref());
            let weights = self.quantisers[plane.quantiser].map(|step| u32::from(step).pow(2));
            let sampling = if luma_alone { [1, 1] } else { plane.sampling };
            readers.push(Reader { plane, sampling, dc, ac, weights, previous: 0, empty: 0 });
        }
        (readers.len() == chosen.len()).then_some(())?;
        let (interval, progressive) = (if self.interval == 0 { usize::MAX } else { self.interval }, self.progressive);
        dispatch!(Level::new(), _ => match progressive {
            true => read_units::<true>(&mut readers, segment.coded, units, interval, band),
            false => read_units::<false>(&mut readers, segment.coded, units, interval, band),
        })
    }

    #[inline(always)]
    fn picture(&self) -> Option<DynamicImage> {
        let (first, full) = (self.planes.first()?, usize::from(8 / self.request.reduction));
        let [width, height] = self.blocks_of([self.request.reduction.into(); 2]);
        let mut levels = Vec::new();
        for plane in &self.planes {
            let block = [0, 1].map(|axis| full * first.sampling[axis] / plane.sampling[axis]);
            // Fine detail shows less in colour than in brightness.
            let tolerance = if levels.is_empty() { 4 } else { 12 };
            levels.push(plane.samples(&self.quantisers[plane.quantiser], block, tolerance)?);
        }
        let stride = first.blocks_across * full;
        let mut pixels = vec![0; width * height * levels.len()];
        for (y, row) in pixels.chunks_exact_mut(width * levels.len()).enumerate() {
            let line = |plane: usize| &levels[plane][y * stride..][..width];
            if levels.len() == 1 {
                row.copy_from_slice(line(0));
                continue;
            }
            for (pixel, ((luma, blue), red)) in
                row.as_chunks_mut().0.iter_mut().zip(line(0).iter().zip(line(1)).zip(line(2)))
            {
                *pixel = rgb_of([*luma, *blue, *red]);
            }
        }
        match levels.len() {
            1 => GrayImage::from_raw(width as u32, height as u32, pixels).map(Into::into),
            _ => RgbImage::from_raw(width as u32, height as u32, pixels).map(Into::into),
        }
    }
}
