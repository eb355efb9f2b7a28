//! Resolves the names that a scene's draws use: textures, targets, cameras and built-in values.

use std::collections::BTreeMap;

use anyhow::Result;
use image::DynamicImage;
use serde::Deserialize;
use serde::de::IntoDeserializer;
use serde::de::value::Error as NameError;

use super::Lowering;
use super::syntax::TextureSpec;
use crate::color;
use crate::diagnostic::{Place, suggest};
use crate::input::texture::{decoded_texture, upright_texture};
use crate::plan::{Binding, Builtin, Filter, Image, Sampler, Source, TextureId, Value};

/// A picture file, uploaded only in the forms that draws ask for.
pub struct SceneTexture<'a> {
    pub spec: &'a TextureSpec,
    pub image: DynamicImage,
    pub opaque: bool,
    /// By whether it is premultiplied.
    pub uploaded: BTreeMap<bool, TextureId>,
}

/// The built-in value that a name such as `model_view` stands for. Its error lists the names.
pub fn builtin_named(name: &str) -> Result<Builtin, NameError> {
    Builtin::deserialize(name.into_deserializer())
}

impl Lowering<'_> {
    /// What a uniform's text stands for.
    pub(super) fn source_named(&mut self, name: &str, at: Place) -> Result<Source> {
        let (head, property) = name.split_once('.').unwrap_or((name, ""));
        if self.textures.contains_key(name) || self.targets.contains_key(head) {
            return Ok(self.picture_named(name, false, at)?.0.into());
        }
        if let Some(camera) = self.cameras.get(head).map(|named| named.camera.clone()) {
            let aspect = self.camera_aspects.get(head).copied().unwrap_or(self.builder.size().aspect());
            return match builtin_named(property) {
                Ok(Builtin::View) => Ok(camera.map(|camera| camera.view).into()),
                Ok(Builtin::Projection) => Ok(camera.map(move |camera| camera.lens.projection(aspect)).into()),
                Ok(Builtin::ViewProjection) => Ok(camera.map(move |at| at.lens.projection(aspect) * at.view).into()),
                Ok(Builtin::Eye) => Ok(camera.map(|camera| camera.view.inverse().w_axis.truncate()).into()),
                _ => Err(at.error(format!("write `{head}.view`, `.projection`, `.view_projection` or `.eye`"))),
            };
        }
        if let Some(numbers) = color::hex_numbers(name) {
            return Ok(Value(numbers).into());
        }
        builtin_named(name).map(Source::from).map_err(|error| {
            let error = error.to_string();
            let builtins = error.split('`').skip(3).step_by(2);
            let known = self.picture_names().chain(self.cameras.keys().copied()).chain(builtins);
            at.error(format!("undefined name `{name}`; {}", suggest(head, known)))
        })
    }

    /// The binding for `NAME[.depth|.colorN][.previous]`, and whether that picture is known to be opaque.
    pub(super) fn picture_named(&mut self, name: &str, premultiplied: bool, at: Place) -> Result<(Binding, bool)> {
        if let Some(SceneTexture { spec, image, opaque, uploaded }) = self.textures.get_mut(name) {
            let premultiplied = premultiplied && !*opaque;
            let id = *uploaded.entry(premultiplied).or_insert_with(|| {
                let make = if spec.srgb { decoded_texture } else { upright_texture };
                let texture = make(&spec.file, image, premultiplied);
                self.builder.add_texture(texture)
            });
            let mipmaps = spec.mipmaps.then_some(Filter::Linear);
            let sampler = Sampler { mipmaps, ..Sampler::new(spec.filter, spec.wrap) };
            return Ok((Binding::new(Image::Texture(id), sampler), *opaque));
        }
        let (current, is_previous) = name.strip_suffix(".previous").map_or((name, false), |current| (current, true));
        let (head, part) = current.split_once('.').unwrap_or((current, "color"));
        let Some(named) = self.targets.get(head) else {
            return Err(
                at.error(format!("undefined texture or target `{name}`; {}", suggest(head, self.picture_names())))
            );
        };
        let index =
            part.strip_prefix("color").and_then(|digits| if digits.is_empty() { Some(0) } else { digits.parse().ok() });
        let found =
            if part == "depth" { named.target.depth } else { index.and_then(|at| named.target.color.get(at).copied()) };
        let Some(id) = found else {
            let forms = "after a target's name can come `.depth` or `.color1`, and then `.previous`";
            return Err(at.error(format!("the target `{head}` has no `{part}`; {forms}")));
        };
        // GL makes no mip levels of depth.
        let sampler = Sampler { mipmaps: named.sampler.mipmaps.filter(|_| part != "depth"), ..named.sampler };
        let image = if is_previous { Image::Previous(id) } else { Image::Current(id) };
        Ok((Binding::new(image, sampler), !is_previous && self.opaque.contains(&id)))
    }

    fn picture_names(&self) -> impl Iterator<Item = &str> {
        self.textures.keys().chain(self.targets.keys()).copied()
    }
}
