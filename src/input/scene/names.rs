//! Resolves the names that a scene's draws use: textures, targets, buffers, cameras and built-in values.

use anyhow::Result;
use glam::DVec3;
use serde::Deserialize;
use serde::de::IntoDeserializer;
use serde::de::value::Error as NameError;

use super::Lowering;
use super::motion::{lower_camera, lower_faces};
use super::syntax::CameraSpec;
use crate::color;
use crate::diagnostic::{Place, suggest};
use crate::frame::Size;
use crate::glsl::DeclaredUniform;
use crate::plan::{Binding, Builtin, Dimension, Filter, Format, Image, Sampler, Scalar, Source, Value, level_size};
use crate::world::Camera;

/// The matrices of a cube map's six faces, for a geometry shader.
const FACES: &str = "face_view_projections";
/// The names that only lowering knows the values of.
const OF_THE_DRAW: [&str; 6] = ["index", "layer", "level", FACES, "material", "joint_matrices"];

/// The variant of an enum that a name stands for, or else the names of all.
pub fn variant_named<T: for<'de> Deserialize<'de>>(name: &str) -> Result<T, Vec<String>> {
    let listed = |error: NameError| {
        error
            .to_string()
            .rsplit("expected")
            .next()
            .unwrap_or_default()
            .split('`')
            .skip(1)
            .step_by(2)
            .map(str::to_owned)
            .collect()
    };
    T::deserialize(name.into_deserializer()).map_err(listed)
}

/// What a picture is, at the level that a binding shows.
pub struct PictureInfo {
    pub size: Size,
    pub layers: u32,
    pub dimension: Dimension,
    pub format: Format,
}

impl<'a> Lowering<'a> {
    /// What the text of a `declared` uniform, or of a part of one, stands for.
    pub(super) fn source_named(&mut self, name: &str, declared: &DeclaredUniform, at: Place) -> Result<Source> {
        let (head, property) = name.split_once('.').unwrap_or((name, ""));
        let is_picture = |name: &str| {
            self.textures.contains_key(name) || name.split('.').next().is_some_and(|it| self.targets.contains_key(it))
        };
        let measured = name.rsplit_once('.').filter(|(picture, what)| is_picture(picture) && what.ends_with("size"));
        if let Some((picture, what @ ("size" | "texel_size"))) = measured {
            let binding = self.picture_named(picture, false, at)?.0;
            let PictureInfo { size, layers, .. } = self.describe(&binding);
            let sides = DVec3::new(size.width.into(), size.height.into(), layers.into());
            let sides = if what == "size" { sides } else { sides.recip() };
            return Ok(if declared.type_name.ends_with('3') { sides.into() } else { sides.truncate().into() });
        } else if is_picture(name) {
            return Ok(self.picture_named(name, false, at)?.0.into());
        } else if let Some(&id) = self.buffers.get(name) {
            return Ok(Source::Buffer { id, is_written: !declared.is_read_only });
        } else if let Some(spec) = self.scene.cameras.get(head) {
            return self.camera_property((spec, self.root.key("cameras").key(head)), head, property, at);
        } else if let Some(numbers) = color::hex_numbers(name) {
            return Ok(Value(numbers).into());
        } else if let Some(number) = self.current.counter(name) {
            return Ok(number.ok_or_else(|| at.error(self.current.lacks(name)))?.into());
        } else if head == "material" || name == "joint_matrices" {
            return self.part_property(name, declared, at);
        } else if name == FACES {
            let camera = self.current.camera.ok_or_else(|| at.error("the pass has no camera; give it one"))?;
            return self.camera_property(camera, head, FACES, at);
        } else if declared.is_sampler {
            return Err(self.undefined_picture(name, at));
        }
        variant_named::<Builtin>(name).map(Source::from).map_err(|builtins| {
            let own = self.scene.cameras.keys().chain(self.scene.buffers.keys()).chain(&builtins).map(String::as_str);
            at.error(format!(
                "undefined name `{name}`; {}",
                suggest(head, self.picture_names().chain(own).chain(OF_THE_DRAW))
            ))
        })
    }

    fn camera_property(
        &self,
        (spec, own): (&CameraSpec, Place),
        name: &str,
        property: &str,
        at: Place,
    ) -> Result<Source> {
        if property == FACES {
            let matrix = |face: Camera| (face.lens.projection(1.0) * face.view).to_cols_array();
            return Ok(lower_faces(spec, own)?.map(move |faces| Value(faces.map(matrix).concat())).into());
        }
        let aspect = self.camera_aspects.get(name).copied().unwrap_or(self.builder.size().aspect());
        let value: fn(Camera, f64) -> Value = match variant_named(property) {
            Ok(Builtin::View) => |camera, _| camera.view.into(),
            Ok(Builtin::InverseView) => |camera, _| camera.view.inverse().into(),
            Ok(Builtin::Projection) => |camera, aspect| camera.lens.projection(aspect).into(),
            Ok(Builtin::InverseProjection) => |camera, aspect| camera.lens.projection(aspect).inverse().into(),
            Ok(Builtin::ViewProjection) => |camera, aspect| (camera.lens.projection(aspect) * camera.view).into(),
            Ok(Builtin::InverseViewProjection) => |it, aspect| (it.lens.projection(aspect) * it.view).inverse().into(),
            Ok(Builtin::Eye) => |camera, _| camera.view.inverse().w_axis.truncate().into(),
            _ => {
                let others =
                    format!("`.projection`, `.view_projection`, their `.inverse_` forms, `.eye` or `.{FACES}`");
                return Err(at.error(format!("write `{name}.view`, {others}")));
            }
        };
        // The eye of a cube map's camera may be at the origin, where it has nothing to look at.
        let camera = match property == "eye" && !spec.is_aimed() {
            true => lower_faces(spec, own)?.map(|faces| faces[0]),
            false => lower_camera(spec, None, own)?.camera,
        };
        Ok(camera.map(move |camera| value(camera, aspect)).into())
    }

    /// The binding for `NAME[.depth|.colorN][.levelN][.previous]`, and whether that picture is known to be opaque.
    pub(super) fn picture_named(&mut self, name: &str, premultiplied: bool, at: Place) -> Result<(Binding, bool)> {
        if let Some(texture) = self.textures.get_mut(name) {
            return Ok((texture.binding(premultiplied, &mut self.builder)?, texture.is_opaque));
        }
        let mut parts = name.split('.').peekable();
        let head = parts.next().unwrap_or_default();
        let Some(named) = self.targets.get(head) else {
            return Err(self.undefined_picture(name, at));
        };
        let lacks = |part: &str| {
            let forms = "`.depth` or `.color1`, then `.level1`, `.finer` or `.coarser`, and then `.previous`";
            at.error(format!("the target `{head}` has no `{part}`; after a target's name can come {forms}"))
        };
        let part = parts.next_if(|part| *part == "depth" || part.starts_with("color")).unwrap_or("color");
        let id = match part.strip_prefix("color") {
            Some(digits) => format!("0{digits}").parse().ok().and_then(|at: usize| named.target.color.get(at).copied()),
            None => named.target.depth,
        };
        let id = id.ok_or_else(|| lacks(part))?;
        let attachment = self.builder.attachment(id);
        let level = parts.next_if(|part| *part != "previous").map(|part| {
            let level = match part {
                "finer" => self.current.level.checked_sub(1),
                "coarser" => Some(self.current.level + 1),
                _ => part.strip_prefix("level").and_then(|digits| digits.parse().ok()),
            };
            level.filter(|&level| level < attachment.levels && attachment.levels > 1).ok_or_else(|| lacks(part))
        });
        let (level, is_previous) = (level.transpose()?, parts.next_if_eq(&"previous").is_some());
        parts.next().map_or(Ok(()), |part| Err(lacks(part)))?;
        // GL makes no mip levels of depth or integers, and blends no integers.
        let is_whole = attachment.format.scalar() != Scalar::Float;
        let has_levels = level.is_none() && (attachment.levels > 1 || part != "depth" && !is_whole);
        let mut sampler = Sampler { mipmaps: named.sampler.mipmaps.filter(|_| has_levels), ..named.sampler };
        if is_whole {
            (sampler.magnify, sampler.minify) = (Filter::Nearest, Filter::Nearest);
            sampler.mipmaps = sampler.mipmaps.map(|_| Filter::Nearest);
        }
        let image = if is_previous { Image::Previous(id) } else { Image::Current(id) };
        let is_opaque = !is_previous && sampler.border.is_none() && self.opaque.contains(&id);
        Ok((Binding { level, ..Binding::new(image, sampler) }, is_opaque))
    }

    pub(super) fn describe(&self, binding: &Binding) -> PictureInfo {
        let (size, dimension, format) = match binding.image {
            Image::Texture(id) => {
                let texture = self.builder.texture(id);
                (texture.size, texture.dimension, texture.format)
            }
            Image::Current(id) | Image::Previous(id) => {
                let attachment = self.builder.attachment(id);
                (self.builder.size_of(id), attachment.dimension, attachment.format)
            }
        };
        let level = binding.level.unwrap_or(0);
        PictureInfo { size: level_size(size, level), layers: dimension.layers(level), dimension, format }
    }

    fn undefined_picture(&self, name: &str, at: Place) -> anyhow::Error {
        let remedy = match self.path_of(name).is_file() {
            true => format!("to sample that file, name it first, as in `[textures.NAME]` with `file = \"{name}\"`"),
            false => suggest(name.split('.').next().unwrap_or(name), self.picture_names()),
        };
        at.error(format!("undefined texture or target `{name}`; {remedy}"))
    }

    fn picture_names(&self) -> impl Iterator<Item = &str> {
        self.textures.keys().chain(self.targets.keys()).copied()
    }
}
