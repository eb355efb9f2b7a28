//! Looping GIF animations.

mod dither;
mod palette;

use std::io::Write;

use anyhow::{Context, Result};
use gif::{DisposalMethod, Frame, Repeat};
use image::DynamicImage;

use super::encoder::{Clip, Encoder};
use super::picture::rgba8;
use super::target::Target;
use crate::sync::Mutex;
use crate::timeline::Fps;

/// Browsers and ffmpeg show a frame of under two hundredths of a second for ten.
pub const FASTEST_FPS: u16 = 50;
const TICKS_PER_SECOND: u16 = 100;
const TRANSPARENT: u8 = palette::MAX_COLORS as u8;
const PALETTE_BYTES: usize = 3 * 256;

/// Whether the frame this far into a clip is shown. Some are left out of a clip that is too fast for the format.
pub fn shows(fps: Fps, frame: u32) -> bool {
    let (frames, seconds) = fps.fraction();
    let slot = |frame: u32| u128::from(frame) * u128::from(seconds) * u128::from(FASTEST_FPS) / u128::from(frames);
    frame == 0 || slot(frame) != slot(frame - 1)
}

/// The format has no partial transparency.
fn is_visible([.., alpha]: [u8; 4]) -> bool {
    alpha >= 128
}

pub struct Gif {
    clip: Clip,
    state: Mutex<State>,
}

struct State {
    /// Writes into memory, which is emptied after each frame.
    writer: Option<gif::Encoder<Vec<u8>>>,
    frames: u32,
    /// The last frame and its packet. It is held back because the next one decides how it is disposed of.
    held: Option<(Frame<'static>, Vec<u8>)>,
}

impl Gif {
    pub fn start(clip: Clip) -> Result<Self> {
        let mut writer = gif::Encoder::new(Vec::new(), clip.size.width as u16, clip.size.height as u16, &[])?;
        writer.set_repeat(Repeat::Infinite)?;
        Ok(Self { clip, state: Mutex::new(State { writer: Some(writer), frames: 0, held: None }) })
    }

    /// The source pixels, the palette and the indices that a packet holds.
    fn unpack<'a>(&self, packet: &'a [u8]) -> (&'a [[u8; 4]], &'a [u8], &'a [u8]) {
        let (pixels, rest) = packet.split_at(4 * self.clip.size.pixels() as usize);
        let (palette, indices) = rest.split_at(PALETTE_BYTES);
        (pixels.as_chunks().0, palette, indices)
    }
}

impl Encoder for Gif {
    fn encode(&self, image: &DynamicImage) -> Result<Vec<u8>> {
        let image = rgba8(image);
        let pixels = image.as_chunks().0;
        let palette = palette::choose(pixels);
        let mut packet = Vec::with_capacity(5 * pixels.len() + PALETTE_BYTES);
        packet.extend_from_slice(pixels.as_flattened());
        packet.extend_from_slice(palette.as_flattened());
        packet.resize(4 * pixels.len() + PALETTE_BYTES, 0);
        dither::dither(pixels, image.width() as usize, &palette, &mut packet);
        Ok(packet)
    }

    fn append(&self, packet: Vec<u8>, out: &mut Target) -> Result<()> {
        let mut state = self.state.lock();
        let State { writer, frames, held } = &mut *state;
        let (pixels, palette, indices) = self.unpack(&packet);
        let mut indices = indices.to_vec();
        if let Some((mut previous, previous_packet)) = held.take() {
            if keep_unchanged(self.unpack(&previous_packet).0, pixels, &mut indices) {
                previous.dispose = DisposalMethod::Keep;
            }
            let writer = writer.as_mut().context("the animation has ended")?;
            writer.write_lzw_pre_encoded_frame(&previous)?;
            out.write_all(&std::mem::take(writer.get_mut()))?;
        }
        let mut frame = Frame {
            width: self.clip.size.width as u16,
            height: self.clip.size.height as u16,
            delay: self.clip.ticks_of(*frames, TICKS_PER_SECOND).max(TICKS_PER_SECOND / FASTEST_FPS),
            dispose: DisposalMethod::Background,
            transparent: Some(TRANSPARENT),
            palette: Some(palette.to_vec()),
            buffer: indices.into(),
            ..Frame::default()
        };
        frame.make_lzw_pre_encoded();
        *frames += 1;
        *held = Some((frame, packet));
        Ok(())
    }

    fn finish(&self, out: &mut Target) -> Result<()> {
        let mut state = self.state.lock();
        let mut writer = state.writer.take().context("the animation has ended")?;
        if let Some((last, _)) = state.held.take() {
            writer.write_lzw_pre_encoded_frame(&last)?;
        }
        Ok(out.write_all(&writer.into_inner()?)?)
    }
}

/// Lets the frame before show through wherever nothing changed, so those pixels hold still and take little space.
///
/// That cannot be done, and it returns `false`, if any pixel turns transparent.
fn keep_unchanged(before: &[[u8; 4]], pixels: &[[u8; 4]], indices: &mut [u8]) -> bool {
    if before.iter().zip(pixels).any(|(&before, &pixel)| is_visible(before) && !is_visible(pixel)) {
        return false;
    }
    for ((before, pixel), index) in before.iter().zip(pixels).zip(indices) {
        *index = if before == pixel { TRANSPARENT } else { *index };
    }
    true
}
