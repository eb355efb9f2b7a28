//! Why a picture cannot be read: it is damaged, it is past a limit, or memory has run out.

use std::fmt::{self, Display};
use std::hint::black_box;

use anyhow::{Error, Result, anyhow, ensure};
use image::ColorType;

use crate::error::Cause;
use crate::frame::Size;

const MAX_PIXELS: u64 = 16_384 * 16_384;
/// For a picture that has to be held whole.
pub(super) const MAX_BYTES: u64 = 1 << 30;

/// The error for a picture that is sound, but past the limits.
#[derive(Debug)]
pub struct TooLarge(Size);

impl Display for TooLarge {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (size, side) = (self.0, Size::MAX_SIDE);
        write!(
            f,
            "the picture is {size}, past the limits of 16384x16384 pixels in all and {side} a side; scale it down"
        )
    }
}

impl std::error::Error for TooLarge {}

pub(super) fn check_size(size: Size) -> Result<()> {
    ensure!(size.pixels() > 0, "the picture is {size}, so it is empty; save it again");
    ensure!(size.pixels() <= MAX_PIXELS && size.longest_side() <= Size::MAX_SIDE, TooLarge(size));
    Ok(())
}

/// Checks that a picture can be held whole. Decoders abort the process when they cannot allocate it.
pub(super) fn check_memory(size: Size, color: ColorType) -> Result<()> {
    let bytes = size.pixels() * u64::from(color.bytes_per_pixel());
    ensure!(
        bytes <= MAX_BYTES,
        "the picture is {size} and takes {} MiB, past the limit of 1 GiB; scale it down",
        bytes >> 20
    );
    black_box(&mut Vec::<u8>::new()).try_reserve_exact(bytes as usize).map_err(|_| out_of_memory())
}

pub(super) fn out_of_memory() -> Error {
    crate::Error::new(Cause::Memory, "there is not enough memory to decode the picture; allow more, or scale it down")
        .into()
}

pub fn is_out_of_memory(error: &Error) -> bool {
    error.downcast_ref().map(crate::Error::cause) == Some(Cause::Memory)
}

pub(super) fn past_decoder_limit() -> Error {
    anyhow!("the picture needs more memory than its decoder's limit allows; scale it down, or strip its metadata")
}

pub(super) fn unsupported(cause: impl Display) -> Error {
    anyhow!("the picture cannot be read ({cause}); save it as PNG or JPEG")
}

pub(super) fn damaged(cause: impl Display) -> Error {
    anyhow!("the picture is truncated or corrupt ({}); save or download it again", cause.to_string().trim())
}
