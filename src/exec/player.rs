//! Draws frames on request, and reads them back.

use std::rc::Rc;

use anyhow::{Result, bail};
use bytemuck::cast_slice_mut;
use image::{DynamicImage, ImageBuffer};

use super::Renderer;
use super::accumulator::{Accumulator, CHUNK, SampleRows};
use super::executor::Executor;
use super::tiling::{Tile, Tiling};
use crate::error::Because;
use crate::frame::{Frame, Precision, Size};
use crate::gl::{self, ReadBack};
use crate::plan::{Coverage, Format, Plan, Rect};
use crate::progress::{self, Count};
use crate::{Cause, Error};

/// A plan that is set up on a renderer. It draws any frame, in any order, and can outlive both.
///
/// With [feedback](Plan::has_feedback), going forward is cheap and going back replays from frame 0.
pub struct Player {
    /// Its blank rule is taken out once it has been applied.
    pub(super) plan: Plan,
    pub(super) context: Rc<gl::Context>,
    executor: Executor,
    read_back: ReadBack,
    accumulator: Accumulator,
    /// For frames that are nearly blank.
    warning: Option<String>,
    /// In words, so that it is aligned for every precision.
    later_rows: Vec<u32>,
    pub(super) tiling: Tiling,
}

impl Player {
    pub(super) fn new(renderer: &Renderer, plan: &Plan) -> Result<Self> {
        let tiling = Tiling::choose(plan, renderer.driver())?;
        let (mut plan, mut warning) = (plan.clone(), None);
        if let Some(stand_in) = plan.blank_rule.as_ref().and_then(|rule| rule.stand_in.as_deref()) {
            let mut player = renderer.play(stand_in)?;
            player.frame(0)?;
            (plan.blank_rule, warning) = (None, player.warning);
        }
        let context = renderer.context.clone();
        let _entered = context.enter()?;
        let executor = Executor::new(renderer, &plan, tiling.window_size())?;
        let read_back = ReadBack::new(&context, plan.output.precision.into())?;
        Ok(Self {
            plan,
            context,
            executor,
            read_back,
            accumulator: Accumulator::default(),
            warning,
            later_rows: Vec::new(),
            tiling,
        })
    }

    /// What the user should know about the frames so far.
    pub(crate) fn warnings(&self) -> Vec<String> {
        self.executor.warnings.iter().chain(&self.warning).cloned().collect()
    }

    /// Draws the frame with this number.
    pub fn frame(&mut self, index: u32) -> crate::Result<Frame> {
        let mut image = blank_image(self.plan.size, self.plan.output.precision);
        self.draw_into(index, &mut image).because(Cause::Render)?;
        Ok(Frame { index, image })
    }

    /// Draws a frame as full-width bands of rows from the top, so that a huge one is never held whole.
    pub fn bands(&mut self, index: u32) -> impl Iterator<Item = crate::Result<DynamicImage>> {
        self.tiling.bands().map(move |tiles| {
            let size = Size::new(self.plan.size.width, tiles[0].core.size.height);
            let mut band = blank_image(size, self.plan.output.precision);
            self.draw_band(index, &tiles, bytes_of(&mut band)).because(Cause::Render)?;
            Ok(band)
        })
    }

    pub(super) fn draw_into(&mut self, index: u32, image: &mut DynamicImage) -> Result<()> {
        let mut rest = bytes_of(image);
        for tiles in self.tiling.bands() {
            let band;
            (band, rest) = rest.split_at_mut(self.bytes_in(self.plan.size.width) * tiles[0].core.size.height as usize);
            self.draw_band(index, &tiles, band)?;
        }
        self.check_not_blank(image)
    }

    /// Any frame that shows something decides it for all, so the parts of a split run agree with the whole.
    fn check_not_blank(&mut self, image: &DynamicImage) -> Result<()> {
        /// So many other frames are tried for more than a speck.
        const SPECK_TRIES: usize = 8;
        let Some(rule) = self.plan.blank_rule.take() else { return Ok(()) };
        let mut best = rule.coverage(image);
        for (tried, index) in rule.other_frames().enumerate() {
            if best == Coverage::Enough || best == Coverage::Speck && tried >= SPECK_TRIES {
                break;
            }
            best = best.max(rule.coverage(&self.frame(index)?.image));
        }
        if best == Coverage::Nothing {
            bail!(Error::new(Cause::Blank, &self.plan.blank_rule.insert(rule).error));
        }
        self.warning = (best == Coverage::Speck).then(|| rule.warning.clone());
        Ok(())
    }

    pub(super) fn new_read_back(&self) -> Result<ReadBack> {
        ReadBack::new(&self.context, self.plan.output.precision.into())
    }

    /// Has the driver begin on a frame of one tile and one sample, without waiting for it.
    pub(super) fn start(&mut self, index: u32, read_back: &mut ReadBack) {
        let whole = self.plan.size.into();
        self.executor.begin(index, whole);
        read_back.start(self.executor.sample(index, 0, whole), whole);
    }

    /// Waits for the frame that was started with `read_back`.
    pub(super) fn finish(&mut self, read_back: &ReadBack, image: &mut DynamicImage) -> Result<()> {
        read_back.finish(self.plan.size.into(), bytes_of(image))?;
        self.check_not_blank(image)
    }

    fn draw_band(&mut self, index: u32, tiles: &[Tile], band: &mut [u8]) -> Result<()> {
        let _entered = self.context.enter()?;
        if let [only] = tiles {
            return self.draw_tile(index, only, band);
        }
        let mut words = Vec::<u32>::new();
        for tile in tiles {
            let (start, length) = (self.bytes_in(tile.core.x), self.bytes_in(tile.core.size.width));
            words.resize(length * tile.core.size.height as usize / 4, 0);
            let pixels = cast_slice_mut(&mut words);
            self.draw_tile(index, tile, pixels)?;
            for (row, part) in band.chunks_exact_mut(self.bytes_in(self.plan.size.width)).zip(pixels.chunks(length)) {
                row[start..start + length].copy_from_slice(part);
            }
        }
        Ok(())
    }

    fn draw_tile(&mut self, index: u32, tile: &Tile, pixels: &mut [u8]) -> Result<()> {
        self.accumulate(index, tile, pixels)?;
        while self.executor.unroll_truncated_loops(tile.window.size)? {
            self.accumulate(index, tile, pixels)?;
        }
        progress::add(Count::Tiles, 1);
        Ok(())
    }

    fn accumulate(&mut self, index: u32, &Tile { window, core }: &Tile, pixels: &mut [u8]) -> Result<()> {
        let area = Rect { x: core.x - window.x, y: core.y - window.y, size: core.size };
        self.executor.begin(index, window);
        self.read_back.read(self.executor.sample(index, 0, window), area, pixels)?;
        let (samples, precision) = (self.plan.samples(), self.plan.output.precision);
        // A few rows are still in the cache when they are added. A GPU is better asked for all of them at once.
        let rows = if self.context.driver().reads_directly { CHUNK as u32 } else { area.size.height };
        let row_bytes = self.bytes_in(area.size.width);
        for sample in 1..samples {
            progress::add(Count::Samples, 1);
            let drawn = self.executor.sample(index, sample, window);
            for top in (0..area.size.height).step_by(rows as usize) {
                let part = area.rows_from_top(top, rows);
                self.later_rows.resize(row_bytes * part.size.height as usize / 4, 0);
                let later = cast_slice_mut(&mut self.later_rows);
                self.read_back.read(drawn, part, later)?;
                self.accumulator.add(
                    precision,
                    pixels,
                    &SampleRows { pixels: later, start: row_bytes * top as usize, sample },
                );
            }
        }
        self.accumulator.resolve(precision, pixels, samples);
        Ok(())
    }

    fn bytes_in(&self, pixels: u32) -> usize {
        pixels as usize * Format::from(self.plan.output.precision).bytes_per_pixel() as usize
    }
}

pub(super) fn blank_image(Size { width, height }: Size, precision: Precision) -> DynamicImage {
    match precision {
        Precision::Eight => DynamicImage::ImageRgba8(ImageBuffer::new(width, height)),
        Precision::Sixteen => DynamicImage::ImageRgba16(ImageBuffer::new(width, height)),
        Precision::Float => DynamicImage::ImageRgba32F(ImageBuffer::new(width, height)),
    }
}

fn bytes_of(image: &mut DynamicImage) -> &mut [u8] {
    match image {
        DynamicImage::ImageRgba8(pixels) => pixels,
        DynamicImage::ImageRgba16(pixels) => cast_slice_mut(pixels),
        DynamicImage::ImageRgba32F(pixels) => cast_slice_mut(pixels),
        _ => unreachable!("frames come from `blank_image`"),
    }
}
