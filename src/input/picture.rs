//! A picture as an input: shown whole, in the middle of the frame.

use std::path::Path;

use anyhow::Result;
use glam::{DMat4, DVec3, Vec4};

use super::texture::{MAX_TEXTURE, decode_picture, is_opaque, texture_of};
use super::{Lowered, Options, scene};
use crate::assets::Assets;
use crate::effect::Picture;
use crate::frame::Size;
use crate::plan::{Attachment, Binding, Builder, Draw, Extent, Filter, Image, Pass, Rect, Sampler, State};
use crate::world::{Shape, Wrap};

pub(super) fn lower(path: &Path, options: &Options, assets: &Assets) -> Result<Lowered> {
    lower_bytes(&assets.bytes(path)?, path, options)
}

/// A picture that is the file at `path`, or is held in it.
pub(super) fn lower_bytes(bytes: &[u8], path: &Path, options: &Options) -> Result<Lowered> {
    let mut image = decode_picture(bytes, path, options.size.unwrap_or(MAX_TEXTURE).shrunk_into(MAX_TEXTURE))?;
    let (own, size) = (Size::of(&image), options.size.unwrap_or(Size::of(&image)));
    let is_fitted = own.width == size.width || own.height == size.height;
    let shown = if is_fitted { own } else { own.scaled(f64::from(size.longest_side())).shrunk_into(size) };
    let is_solid = is_opaque(&image);
    // Premultiplying would round faint colours away in eight bits.
    if !is_solid && image.color().bytes_per_pixel() == image.color().channel_count() {
        image = image.into_rgba16().into();
    }
    let texture = texture_of(path.display().to_string(), image, true);
    let format = texture.format;

    let mut builder = Builder::new(size);
    let color = builder.add_attachment(Attachment::new("the picture", Extent::OUTPUT, format));
    let binding = Binding::new(Image::Texture(builder.add_texture(texture)), Sampler::new(Filter::Linear, Wrap::Clamp));
    let program = builder.add_program(scene::plain_program(true, false));
    // Turning the square over saves a flipped copy of the picture.
    let draw = Draw::new(program, builder.shape(Shape::Plane), State::OVERLAY)
        .with("u_model_view_projection", DMat4::from_scale(DVec3::new(1.0, -1.0, 1.0)))
        .with("u_color", Vec4::ONE)
        .with("u_texture", binding);
    let viewport = Rect { x: (size.width - shown.width) / 2, y: (size.height - shown.height) / 2, size: shown };
    builder.add_pass(Pass::new("clearing", color));
    builder.add_pass(Pass { viewport: Some(viewport), ..Pass::covering("the picture", color, draw) });
    let picture = Picture { color, linear: format.is_linear(), opaque: is_solid && shown == size, depth: None };
    Ok(Lowered { builder, picture, effects: options.effects.clone() })
}
