//! From a picture's own colour space to sRGB. A profile that cannot be used is ignored, as browsers do.

use anyhow::Result;
use image::{ColorType, DynamicImage};
use moxcms::{Chromaticity, ColorPrimaries, ColorProfile, DataColorSpace, Layout};

use super::bytes_mut;
use crate::color::{byte_encoder, byte_levels};

/// Mid-grey, then colours on which curves and primaries other than sRGB's would show.
const PROBES: [[u8; 3]; 6] = [[128; 3], [16; 3], [220; 3], [200, 60, 40], [60, 200, 40], [40, 60, 200]];

pub struct Conversion {
    profile: ColorProfile,
    /// What mid-grey becomes.
    middle: u8,
}

impl Conversion {
    /// `None` if the profile is sRGB in all but name, or is not for this kind of picture.
    pub fn from_icc(icc: &[u8], color: ColorType) -> Option<Self> {
        let profile = ColorProfile::new_from_slice(icc).ok()?;
        let is_float = matches!(color, ColorType::Rgb32F | ColorType::Rgba32F);
        let fits = profile.color_space == DataColorSpace::Rgb || is_grey(&profile) && !color.has_color();
        (fits && !is_float).then(|| Self::new(profile))?
    }

    /// `corners` are the chromaticities of white, red, green and blue.
    pub fn from_gamma(gamma: f32, corners: Option<[[f32; 2]; 4]>) -> Option<Self> {
        let mut profile = ColorProfile::new_srgb();
        profile.cicp = None;
        // Programs that mean sRGB write 2.2.
        if (gamma / 2.2 - 1.0).abs() > 0.05 && (0.1..10.0).contains(&gamma) {
            let curve = Some(moxcms::curve_from_gamma(gamma));
            (profile.red_trc, profile.green_trc, profile.blue_trc) = (curve.clone(), curve.clone(), curve);
        }
        if let Some(corners) = corners.filter(|corners| corners.iter().all(|[_, y]| *y > 0.0)) {
            let [white, red, green, blue] = corners.map(|[x, y]| Chromaticity::new(x, y));
            profile.update_rgb_colorimetry(white.to_xyyb(), ColorPrimaries { red, green, blue });
        }
        Self::new(profile)
    }

    fn new(profile: ColorProfile) -> Option<Self> {
        let greys = PROBES.map(|[level, ..]| level);
        let (layout, probes) =
            if is_grey(&profile) { (Layout::Gray, &greys[..]) } else { (Layout::Rgb, PROBES.as_flattened()) };
        let mut results = PROBES;
        convert_bytes(&profile, (layout, probes), (Layout::Rgb, results.as_flattened_mut())).ok()?;
        let unchanged = if is_grey(&profile) { greys.map(|level| [level; 3]) } else { PROBES };
        let changes = results.as_flattened().iter().zip(unchanged.as_flattened()).any(|(a, b)| a.abs_diff(*b) > 1);
        changes.then_some(Self { profile, middle: results[0][1] })
    }

    /// Whether the picture's levels are so far from sRGB's curve that they cannot be averaged as if they were on it.
    pub fn changes_curve(&self) -> bool {
        self.middle.abs_diff(PROBES[0][1]) > 24
    }

    pub fn apply(&self, image: DynamicImage) -> Result<DynamicImage> {
        let color = image.color();
        let (deep, alpha) = (color.bytes_per_pixel() > color.channel_count(), color.has_alpha());
        let layout = if alpha { Layout::Rgba } else { Layout::Rgb };
        let mut converted: DynamicImage = match (deep, alpha) {
            (false, false) => image.to_rgb8().into(),
            (false, true) => image.to_rgba8().into(),
            (true, false) => image.to_rgb16().into(),
            (true, true) => image.to_rgba16().into(),
        };
        let (from, source) = match is_grey(&self.profile) {
            true => (if alpha { Layout::GrayAlpha } else { Layout::Gray }, image),
            false if color.has_color() => (layout, image),
            false => (layout, converted.clone()),
        };
        let (source, out) = (source.as_bytes(), bytes_mut(&mut converted));
        if deep {
            let transform =
                self.profile.create_transform_16bit(from, &ColorProfile::new_srgb(), layout, Default::default())?;
            transform.transform(bytemuck::cast_slice(source), bytemuck::cast_slice_mut(out))?;
        } else {
            convert_bytes(&self.profile, (from, source), (layout, out))?;
        }
        Ok(converted)
    }
}

/// Amounts of cyan, magenta, yellow and black ink as sRGB: by the profile, or else as perfect filters.
pub fn print(inks: &[u8], icc: Option<&[u8]>) -> Vec<u8> {
    let profile = icc.and_then(|icc| ColorProfile::new_from_slice(icc).ok());
    let profile = profile.filter(|profile| profile.color_space == DataColorSpace::Cmyk);
    let mut rgb = vec![0; inks.len() / 4 * 3];
    if profile.is_none_or(|profile| print_by_profile(&profile, inks, &mut rgb).is_err()) {
        for (rgb, &[cyan, magenta, yellow, black]) in rgb.as_chunks_mut().0.iter_mut().zip(inks.as_chunks().0) {
            *rgb = [cyan, magenta, yellow].map(|ink| ((u16::from(!ink) * u16::from(!black) + 127) / 255) as u8);
        }
    }
    rgb
}

/// The darkest that the press can print is shown as black, as other viewers show it.
fn print_by_profile(profile: &ColorProfile, inks: &[u8], rgb: &mut [u8]) -> Result<()> {
    let transform =
        profile.create_transform_8bit(Layout::Rgba, &ColorProfile::new_srgb(), Layout::Rgb, Default::default())?;
    let mut darkest = [0; 3];
    transform.transform(&[u8::MAX; 4], &mut darkest)?;
    transform.transform(inks, rgb)?;
    let (black, encode) = (byte_levels()[usize::from(darkest[1].min(100))], byte_encoder());
    let stretched = byte_levels().map(|light| encode((light - black) / (1.0 - black)));
    rgb.iter_mut().for_each(|level| *level = stretched[usize::from(*level)]);
    Ok(())
}

fn convert_bytes(profile: &ColorProfile, from: (Layout, &[u8]), to: (Layout, &mut [u8])) -> Result<()> {
    Ok(profile
        .create_transform_8bit(from.0, &ColorProfile::new_srgb(), to.0, Default::default())?
        .transform(from.1, to.1)?)
}

fn is_grey(profile: &ColorProfile) -> bool {
    profile.color_space == DataColorSpace::Gray
}
