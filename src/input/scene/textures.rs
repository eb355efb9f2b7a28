//! A scene's textures: picture files, LUTs and numbers.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Result, ensure};
use bytemuck::cast_slice;
use image::DynamicImage;
use rayon::prelude::*;

use super::sampling::{TypeName, dimension, with_sampling};
use super::syntax::Files;
use super::track::{Form, Numbers};
use super::{Lowering, REFERENCE_FILES};
use crate::diagnostic::Place;
use crate::files::extension_of;
use crate::format::lut::{self, Lut};
use crate::format::picture::{self, Content};
use crate::frame::Size;
use crate::input::texture::{MAX_TEXTURE, decoded_texture, is_opaque, read_picture, stacked, texture_of};
use crate::plan::{Binding, Builder, Dimension, Format, Image, Sampler, Texture, TextureId};
use crate::world::Wrap;

with_sampling! {
    pub struct TextureSpec {
        /// A picture or a .cube LUT, relative to the scene file; or a list of faces, layers or slices.
        file: Option<Files>,
        /// In place of a file: 1 to 4 numbers for each texel, row by row from v = 0.
        data: Option<Numbers>,
        /// Of `data`: [width, height], or [width, height, layers].
        size: Option<Vec<u32>>,
        /// Whether sampling decodes it from sRGB to linear light.
        #[serde(default)]
        srgb: bool,
        /// Whether a file's bottom row is at v = 0: true by default, but false for a cube map.
        flip: Option<bool>,
    }
}

pub struct SceneTexture<'a> {
    texels: Texels<'a>,
    sampler: Sampler,
    pub dimension: Dimension,
    pub is_opaque: bool,
    /// By whether it is premultiplied.
    added: BTreeMap<bool, TextureId>,
    at: Place<'a>,
}

enum Texels<'a> {
    /// They become textures only in the forms that draws ask for.
    Pictures {
        files: &'a [String],
        images: Vec<DynamicImage>,
        srgb: bool,
    },
    Numbers(Arc<Texture>),
}

impl SceneTexture<'_> {
    pub fn binding(&mut self, premultiplied: bool, builder: &mut Builder) -> Result<Binding> {
        let premultiplied = premultiplied && !self.is_opaque;
        if !self.added.contains_key(&premultiplied) {
            let texture = match &self.texels {
                Texels::Numbers(texture) => texture.clone(),
                Texels::Pictures { files, images, srgb } => {
                    let layer = |(file, image): (&String, &DynamicImage)| match srgb {
                        true => Ok(decoded_texture(file, image, premultiplied)),
                        false => Ok(texture_of(file, image.clone(), premultiplied)),
                    };
                    self.at.key("file").blame(stacked(self.dimension, files.iter().zip(images).map(layer)))?.into()
                }
            };
            self.added.insert(premultiplied, builder.add_texture(texture));
        }
        Ok(Binding::new(Image::Texture(self.added[&premultiplied]), self.sampler))
    }
}

impl<'a> Lowering<'a> {
    pub(super) fn read_textures(&mut self) -> Result<()> {
        let count = self.scene.textures.len();
        let is_clear = self.options.texture.is_none() || count == 1;
        ensure!(is_clear, "--texture replaces a scene's only texture, and this one has {count}; edit the scene file");
        for (name, spec) in &self.scene.textures {
            let at = self.root.key("textures").key(name);
            at.require(!self.targets.contains_key(name.as_str()), format!("`{name}` also names a target; rename one"))?;
            let is_lut = |file: &String| extension_of(file.as_ref()) == "cube";
            let (texels, dimension) = match (spec.file.as_ref().map(Files::as_slice), &spec.data) {
                (Some([file]), None) if is_lut(file) => {
                    let is_volume = spec.type_name.is_none_or(|name| name == TypeName::Volume);
                    at.key("type").require(is_volume, "a LUT is a 3D texture; leave `type` out")?;
                    let Lut { side, colors } = at.key("file").blame(lut::read(&self.path_of(file), self.assets))?;
                    floats(file, Size::square(side), Dimension::Volume(side), colors.as_flattened(), at)?
                }
                (Some(files), None) => self.pictures(spec, files, at)?,
                (None, Some(data)) => spec.numbers(name, data, at)?,
                _ => return Err(at.error("give a texture either a `file`, or `data` and its `size`")),
            };
            let is_opaque = match &texels {
                Texels::Pictures { images, .. } => images.iter().all(is_opaque),
                Texels::Numbers(texture) => {
                    let is_plain = !spec.srgb && spec.flip.is_none() && self.options.texture.is_none();
                    at.require(is_plain, "`srgb`, `flip` and --texture are only for picture files; leave them out")?;
                    texture.format.channels() < 4
                }
            };
            let usual =
                if matches!(dimension, Dimension::Flat | Dimension::Array(_)) { Wrap::Repeat } else { Wrap::Clamp };
            let sampler = spec.sampling().lower(usual, at)?;
            let is_opaque = is_opaque && sampler.border.is_none();
            self.textures
                .insert(name, SceneTexture { texels, sampler, dimension, is_opaque, added: BTreeMap::new(), at });
        }
        Ok(())
    }

    fn pictures(&self, spec: &TextureSpec, files: &'a [String], at: Place) -> Result<(Texels<'a>, Dimension)> {
        at.key("size").require(spec.size.is_none(), "a picture file has its own size; leave `size` out")?;
        let layers = (files.len() != 1 || spec.type_name.is_some()).then_some(files.len() as u32);
        let dimension = dimension(spec.type_name, layers, at.key("file"))?;
        let (given, assets, is_reference) = (&self.options.texture, self.assets, self.path.is_none());
        let paths: Vec<_> = files.iter().map(|file| given.clone().unwrap_or_else(|| self.path_of(file))).collect();
        let flips = spec.flip.unwrap_or(dimension != Dimension::Cube);
        let read = |path| {
            let image = match is_reference && given.is_none() {
                true => picture::decode(REFERENCE_FILES[1].1, Content::Photo, MAX_TEXTURE)?,
                false => read_picture(path, MAX_TEXTURE, assets)?,
            };
            Ok(if flips { image.flipv() } else { image })
        };
        let images: Vec<Result<_>> = paths.par_iter().map(|path| read(path.as_path())).collect();
        let blamed = |(index, image)| if given.is_some() { image } else { at.key("file").item(index).blame(image) };
        let images = images.into_iter().enumerate().map(blamed).collect::<Result<_>>()?;
        Ok((Texels::Pictures { files, images, srgb: spec.srgb }, dimension))
    }
}

impl TextureSpec {
    fn numbers(&self, name: &str, data: &Numbers, at: Place) -> Result<(Texels<'static>, Dimension)> {
        let (size, layers) = match self.size.as_deref() {
            Some(&[width, height]) => (Size::new(width, height), None),
            Some(&[width, height, layers]) => (Size::new(width, height), Some(layers)),
            _ => return Err(at.key("size").error("give `data` a `size`: [width, height] or [width, height, layers]")),
        };
        let dimension = dimension(self.type_name, layers, at.key("size"))?;
        let is_square = dimension != Dimension::Cube || size.width == size.height;
        at.key("size").require(is_square, "the faces of a cube map are squares")?;
        let numbers: Vec<_> = data.as_form(Form::Written).iter().map(|&number| number as f32).collect();
        floats(&format!("`{name}`"), at.key("size").blame(size.validated())?, dimension, &numbers, at.key("data"))
    }
}

fn floats(
    label: &str,
    size: Size,
    dimension: Dimension,
    numbers: &[f32],
    at: Place,
) -> Result<(Texels<'static>, Dimension)> {
    let (texels, count) = (size.pixels() * u64::from(dimension.layers(0)), numbers.len() as u64);
    let formats = [Format::R32f, Format::Rg32f, Format::Rgb32f, Format::Rgba32f];
    let format = formats.into_iter().find(|format| format.channels() as u64 * texels == count);
    let format =
        format.ok_or_else(|| at.error(format!("there are {count} numbers for {texels} texels; give each 1 to 4")))?;
    let texture =
        Texture { label: label.to_owned(), size, format, dimension, levels: vec![cast_slice(numbers).to_vec()] };
    Ok((Texels::Numbers(texture.into()), dimension))
}
