//! Depth of field from a depth attachment, for a thin lens at the camera.
//!
//! Pixels are sorted into bands by their blur radius. The wider a band's blur, the smaller the size that it is blurred
//! at, so the cost hardly depends on the radius. Bands are in order of depth too, and are laid over one another.

use anyhow::{Result, bail};
use glam::{DVec2, Vec4};

use super::{Body, Effects, Picture};
use crate::frame::Size;
use crate::glsl::{Defines, Listing, Shader, Stage, embedded};
use crate::plan::{Attachment, AttachmentId, Binding, Builder, Draw, Extent, Format, Load, Pass, Uniform};
use crate::world::{Camera, Lens};

/// The largest blur radius, as a share of the picture's height and in pixels.
const MAX_RADIUS_SHARE: f64 = 0.15;
const MAX_RADIUS: u32 = 256;
/// The default aperture, as a share of the focus distance.
const DEFAULT_APERTURE_SHARE: f64 = 0.04;
/// The widest radius that is blurred at full size, at half size, and so on. One more band takes the rest.
const BAND_ENDS: [f64; 4] = [3.0, 13.0, 48.0, 128.0];
/// The pixels along a texel of the last band.
const WIDEST_TEXEL: u32 = 1 << BAND_ENDS.len();
/// The texels along the blocks that share a search radius.
const BLOCK: u32 = 8;
/// For a pass that discards its empty texels, so that llvmpipe can skip the arithmetic that ends it.
const SPARSE: Load<Vec4> = Load::Clear(Vec4::ZERO);
const LABEL: &str = "depth of field";

/// The pixels whose signed radius is above `from` and up to `to`, in texels of `side` pixels.
#[derive(Clone, Copy)]
struct RadiusBand {
    from: f64,
    to: f64,
    side: u32,
}

/// A band's texels, and how far each block of them must look for others that spread over it.
struct Taps {
    band: RadiusBand,
    texels: AttachmentId,
    searches: AttachmentId,
}

struct BlurPasses<'a> {
    builder: &'a mut Builder,
    /// The picture's light and radii.
    pixels: AttachmentId,
}

pub fn add(builder: &mut Builder, picture: &Picture, effects: &Effects) -> Result<Picture> {
    let Some(depth) = &picture.depth else {
        bail!("depth of field needs depth and a camera, which this input lacks; leave out --focus and --aperture");
    };
    if !matches!(depth.camera.at(0.0).lens, Lens::Perspective { .. }) {
        bail!("depth of field needs a perspective camera, and this one is orthographic; change one of them");
    }
    let height = f64::from(builder.size().height);
    let reach = ((height * MAX_RADIUS_SHARE) as u32).clamp(WIDEST_TEXEL, MAX_RADIUS);
    let focus = effects.focus.clone().unwrap_or_else(|| depth.subject_distance.clone());
    let usual_aperture = || depth.subject_distance.clone().map(|distance| distance * DEFAULT_APERTURE_SHARE);
    let blur = depth.camera.clone().zip(focus.zip(effects.aperture.clone().unwrap_or_else(usual_aperture)));
    let blur = blur.map(move |(camera, (focus, aperture))| blur_by_depth(camera, focus, aperture, height));

    let pixels = builder.add_attachment(Attachment::new("light and blur", Extent::OUTPUT, Format::Rgba32f));
    let source = embedded!("effect/dof/packing.glsl", "effect/dof/radius.frag");
    let uniforms = vec![
        Uniform::new("u_depth", Binding::nearby(depth.attachment, 0)),
        Uniform::new("u_blur_by_depth", blur),
        Uniform::new("u_max_radius", reach),
    ];
    picture.resolve(builder, "blur radius", pixels, Body { defines: Defines::default(), source, uniforms });
    let ends = band_ends(builder.size(), reach);
    Ok(picture.processed(BlurPasses { builder, pixels }.blur(&ends)))
}

/// Where each band ends. A small picture shows its pixels more plainly, and can afford more taps for each.
fn band_ends(size: Size, reach: u32) -> Vec<f64> {
    let fineness = (f64::from(1 << 19) / size.pixels() as f64).powf(0.25).clamp(1.0, 2.5);
    let ends = BAND_ENDS.into_iter().map(|end| end * fineness).take_while(|&end| end < f64::from(reach));
    ends.chain([f64::from(reach + 1)]).collect()
}

impl RadiusBand {
    fn widest(self) -> f64 {
        if self.to < 0.0 { self.from } else { self.to }
    }

    /// How far its taps lie from a texel, in pixels.
    fn reach(self) -> u32 {
        self.widest().abs() as u32 + 2 * self.side
    }
}

/// A sampler's name, its picture, and how many pixels away it is fetched.
type Input = (&'static str, AttachmentId, u32);

impl BlurPasses<'_> {
    fn blur(&mut self, ends: &[f64]) -> AttachmentId {
        let sharp = RadiusBand { from: -ends[0], to: ends[0], side: 1 };
        let draw = self.draw(sharp, embedded!("effect/dof/range.frag"), &[("u_pixels", self.pixels, WIDEST_TEXEL)]);
        let ranges = self.pass(WIDEST_TEXEL, Format::Rg32f, Load::Discard, draw);
        let nothing = Attachment::new(LABEL, Extent::Fixed(Size::square(1)), Format::Rgba32f);
        let nothing = self.builder.add_attachment(nothing);
        self.builder.add_pass(Pass::new(LABEL, nothing));

        let [mut near, mut fill, mut far] = [nothing; 3];
        for (index, pair) in ends.windows(2).enumerate().rev() {
            let side = 2 << index;
            let taps = self.reduce(RadiusBand { from: pair[0], to: pair[1], side }, ranges);
            far = self.gather(&taps, Load::Discard, embedded!("effect/dof/far.frag"), &[("u_far", far)]);
            let taps = self.reduce(RadiusBand { from: -pair[1], to: -pair[0], side }, ranges);
            near = self.gather(&taps, SPARSE, embedded!("effect/dof/near.frag"), &[("u_near", near)]);
            fill = self.fill(&taps, near, fill);
        }
        let taps = self.search(sharp, self.pixels);
        let layers = [("u_near", near), ("u_fill", fill), ("u_far", far)];
        self.gather(&taps, Load::Discard, embedded!("effect/dof/sharp.frag"), &layers)
    }

    fn reduce(&mut self, band: RadiusBand, ranges: AttachmentId) -> Taps {
        let inputs = [("u_pixels", self.pixels, band.side), ("u_ranges", ranges, 0)];
        let draw = self.draw(band, embedded!("effect/dof/reduce.frag"), &inputs);
        let texels = self.pass(band.side, Format::Rgba32f, SPARSE, draw);
        self.search(band, texels)
    }

    fn search(&mut self, band: RadiusBand, texels: AttachmentId) -> Taps {
        // A search that a tile's edge cuts short is still far enough for all that the tile holds.
        let draw = self.draw(band, embedded!("effect/dof/blocks.frag"), &[("u_taps", texels, 0)]);
        let blocks = self.pass(band.side * BLOCK, Format::Rg32f, Load::Discard, draw);
        let draw =
            self.draw(band, embedded!("effect/dof/search.frag"), &[("u_taps", texels, 0), ("u_blocks", blocks, 0)]);
        Taps { band, texels, searches: self.pass(band.side * BLOCK, Format::R32f, Load::Discard, draw) }
    }

    /// Blurs a band by `main`, which joins it with `layers` of half its size.
    fn gather(
        &mut self,
        taps: &Taps,
        load: Load<Vec4>,
        main: Listing,
        layers: &[(&'static str, AttachmentId)],
    ) -> AttachmentId {
        let &Taps { band, texels, searches } = taps;
        let mut inputs = vec![("u_taps", texels, band.reach()), ("u_searches", searches, 0)];
        inputs.extend(layers.iter().map(|&(name, layer)| (name, layer, 3 * band.side)));
        let draw = self.draw(band, embedded!("effect/dof/gather.glsl").then(main), &inputs);
        self.pass(band.side, Format::Rgba32f, load, draw)
    }

    /// Adds what a band in front of the focus hides to the `fill` of the nearer ones.
    fn fill(&mut self, taps: &Taps, near: AttachmentId, fill: AttachmentId) -> AttachmentId {
        let &Taps { band, texels, searches } = taps;
        let body = Listing::from(Defines::default().flag("HIDDEN", true)).then(embedded!("effect/dof/reduce.frag"));
        let draw = self.draw(band, body, &[("u_pixels", self.pixels, band.side), ("u_searches", searches, 0)]);
        let draw = draw.with("u_band", DVec2::new(band.to, MAX_RADIUS.into()));
        let hidden = self.pass(band.side, Format::Rgba32f, SPARSE, draw);
        let inputs = [
            ("u_taps", texels, 0),
            ("u_hidden", hidden, band.reach()),
            ("u_near", near, 0),
            ("u_fill", fill, 3 * band.side),
        ];
        let draw = self.draw(band, embedded!("effect/dof/fill.frag"), &inputs);
        self.pass(band.side, Format::Rgba32f, SPARSE, draw)
    }

    fn draw(&mut self, band: RadiusBand, body: Listing, inputs: &[Input]) -> Draw {
        let defines = Defines::default().value("BLOCK", BLOCK).value("WIDEST_TEXEL", WIDEST_TEXEL);
        let body = embedded!("effect/dof/packing.glsl").then(body);
        let shader = Shader::built_in(Stage::Fragment, defines.flag("FULL_SIZE", band.side == 1), body);
        let draw = self
            .builder
            .full_screen(LABEL, shader)
            .with("u_band", DVec2::new(band.from, band.to))
            .with("u_widest", band.widest() / f64::from(band.side))
            .with("u_side", band.side);
        inputs.iter().fold(draw, |draw, &(name, id, reach)| draw.with(name, Binding::nearby(id, reach)))
    }

    /// Draws into a new attachment, whose texels have `side` pixels.
    fn pass(&mut self, side: u32, format: Format, color: Load<Vec4>, draw: Draw) -> AttachmentId {
        let extent = if side == 1 { Extent::OUTPUT } else { Extent::Blocks(side) };
        let target = self.builder.add_attachment(Attachment::new(LABEL, extent, format));
        self.builder.add_pass(Pass { color, ..Pass::covering(LABEL, target, draw) });
        target
    }
}

/// The signed blur radius in pixels is `x + y * depth`, negative in front of the focus.
///
/// A point at distance z blurs by aperture/2 × (1/focus − 1/z) radians, and 1/z is linear in stored depth.
fn blur_by_depth(camera: Camera, focus: f64, aperture: f64, height: f64) -> DVec2 {
    let Lens::Perspective { fov, near, far } = camera.lens else { return DVec2::ZERO };
    let pixels = aperture / 2.0 * height / (2.0 * (fov / 2.0).to_radians().tan());
    DVec2::new(1.0 / focus - 1.0 / near, 1.0 / near - 1.0 / far) * pixels
}
