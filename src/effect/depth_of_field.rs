//! Depth of field from a depth attachment, for a thin lens at the camera.

use anyhow::{Result, bail};
use glam::DVec2;

use super::{Effects, Picture};
use crate::glsl::{Defines, Shader, Stage, embedded};
use crate::plan::{Attachment, Binding, Builder, Extent, Format, Pass};
use crate::world::{Camera, Lens};

/// The largest blur radius, as a share of the picture's height and in pixels.
const MAX_RADIUS_SHARE: f64 = 0.15;
const MAX_RADIUS: u32 = 256;
/// The side of the blocks that bound how far a pixel must search.
const BLOCK: u32 = 16;
/// The default aperture, as a share of the focus distance.
const DEFAULT_APERTURE_SHARE: f64 = 0.04;

pub fn add(builder: &mut Builder, picture: &Picture, effects: &Effects) -> Result<Picture> {
    let Some(depth) = &picture.depth else {
        bail!("depth of field needs depth and a camera, which this input lacks; leave out --focus and --aperture");
    };
    if !matches!(depth.camera.at(0.0).lens, Lens::Perspective { .. }) {
        bail!("depth of field needs a perspective camera, and this one is orthographic; change one of them");
    }
    let height = f64::from(builder.size().height);
    let reach = ((height * MAX_RADIUS_SHARE) as u32).clamp(BLOCK, MAX_RADIUS);
    let focus = effects.focus.clone().unwrap_or_else(|| depth.subject_distance.clone());
    let usual_aperture = || depth.subject_distance.clone().map(|distance| distance * DEFAULT_APERTURE_SHARE);
    let blur = depth.camera.clone().zip(focus.zip(effects.aperture.clone().unwrap_or_else(usual_aperture)));
    let blur = blur.map(move |(camera, (focus, aperture))| blur_by_depth(camera, focus, aperture, height));

    let mut stage = |label: &str, extent, format| builder.add_attachment(Attachment::new(label, extent, format));
    let packed = stage("light and blur", Extent::OUTPUT, Format::Rgba32f);
    let softened = stage("softened light", Extent::OUTPUT, Format::Rgba32f);
    let blocks = stage("blur by block", Extent::Blocks(BLOCK), Format::R32f);
    let searches = stage("search radius by block", Extent::Blocks(BLOCK), Format::R32f);
    let blurred = stage("depth of field", Extent::OUTPUT, Format::Rgba32f);

    let with_packing = |body| embedded!("effect/dof_packing.glsl").then(body);
    let draw = picture
        .reader(builder, "blur radius", Defines::default(), with_packing(embedded!("effect/dof_radius.frag")))
        .with("u_depth", Binding::nearby(depth.attachment, 0))
        .with("u_blur_by_depth", blur)
        .with("u_max_radius", reach);
    builder.add_pass(Pass::covering("blur radius", packed, draw));

    // The last ring of taps can lie a little past the largest radius.
    let gathered =
        vec![("u_packed", packed, BLOCK), ("u_softened", softened, reach + reach / 8), ("u_searches", searches, 0)];
    let steps = [
        (softened, embedded!("effect/dof_soften.frag"), vec![("u_packed", packed, 2)]),
        (blocks, embedded!("effect/dof_blocks.frag"), vec![("u_packed", packed, BLOCK)]),
        (searches, embedded!("effect/dof_search.frag"), vec![("u_blocks", blocks, 0)]),
        (blurred, embedded!("effect/dof_gather.frag"), gathered),
    ];
    for (target, body, inputs) in steps {
        let shader = Shader::built_in(Stage::Fragment, Defines::default().value("BLOCK", BLOCK), with_packing(body));
        let draw = builder.full_screen("depth of field", shader).with("u_max_radius", reach);
        let draw = inputs.into_iter().fold(draw, |draw, (name, id, reach)| draw.with(name, Binding::nearby(id, reach)));
        builder.add_pass(Pass::covering("depth of field", target, draw));
    }
    Ok(picture.processed(blurred))
}

/// The signed blur radius in pixels is `x + y * depth`, negative in front of the focus.
///
/// A point at distance z blurs by aperture/2 × (1/focus − 1/z) radians, and 1/z is linear in stored depth.
fn blur_by_depth(camera: Camera, focus: f64, aperture: f64, height: f64) -> DVec2 {
    let Lens::Perspective { fov, near, far } = camera.lens else { return DVec2::ZERO };
    let pixels = aperture / 2.0 * height / (2.0 * (fov / 2.0).to_radians().tan());
    DVec2::new(1.0 / focus - 1.0 / near, 1.0 / near - 1.0 / far) * pixels
}
