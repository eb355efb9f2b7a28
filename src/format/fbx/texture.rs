//! An FBX texture's picture, and how it is laid on a surface.

use std::collections::HashMap;

use anyhow::Result;
use glam::{Affine2, DVec2, Vec2};

use crate::format::ModelSource;
use crate::format::look::{append, flip_transform};
use crate::format::textures::TextureFiles;
use crate::world::{EncodedImage, Map, Model, Wrap};

/// Reads each picture when it is first used.
pub(super) struct Pictures<'a> {
    scene: &'a ufbx::Scene,
    source: &'a ModelSource<'a>,
    embedded: HashMap<u32, usize>,
    files: TextureFiles,
}

impl<'a> Pictures<'a> {
    pub fn new(scene: &'a ufbx::Scene, source: &'a ModelSource) -> Self {
        Self { scene, source, embedded: HashMap::new(), files: TextureFiles::default() }
    }

    /// The picture's number in `model`, if the texture names one.
    pub fn image(&mut self, texture: &ufbx::Texture, model: &mut Model) -> Result<Option<usize>> {
        let file = self.scene.texture_files.get(texture.file_index as usize).filter(|_| texture.has_file);
        let Some(file) = file else { return Ok(None) };
        let names = [&*file.absolute_filename, &*file.relative_filename];
        let names: Vec<_> = names.into_iter().filter(|name| !name.is_empty()).collect();
        if file.content.is_empty() {
            // The raw names may be in a code page.
            let references = [&*file.raw_absolute_filename, &*file.raw_relative_filename];
            let references: Vec<_> = references.into_iter().filter(|name| !name.is_empty()).collect();
            return self.files.image(&references, self.source, &mut model.images).map(Some);
        }
        let name = names.last().copied().unwrap_or(&texture.element.name).to_owned();
        let image = || append(&mut model.images, EncodedImage::new(name, file.content[..].into()));
        Ok(Some(*self.embedded.entry(file.index).or_insert_with(image)))
    }
}

pub(super) fn placed(texture: &ufbx::Texture, image: usize, is_principled: bool) -> Map {
    let transform = if is_principled {
        mapping_node(texture)
    } else {
        let m = &texture.texture_to_uv;
        let [x, y, shift] = [[m.m00, m.m10], [m.m01, m.m11], [m.m03, m.m13]].map(|it| DVec2::from(it).as_vec2());
        Affine2::from_cols(x, y, shift)
    };
    let wrap = |mode| if mode == ufbx::WrapMode::Clamp { Wrap::Clamp } else { Wrap::Repeat };
    Map {
        transform: if transform.is_finite() { flip_transform(transform) } else { Affine2::IDENTITY },
        wrap: [wrap(texture.wrap_u), wrap(texture.wrap_v)],
        ..Map::of(image)
    }
}

/// Blender writes the reciprocal of its Mapping node's scale, and the negative of its angle in radians.
fn mapping_node(texture: &ufbx::Texture) -> Affine2 {
    let value = |name| ufbx::find_prop(&texture.element.props, name).map(|property| property.value_vec4);
    let pair = |name| value(name).map(|value| DVec2::new(value.x, value.y).as_vec2());
    Affine2::from_scale_angle_translation(
        pair("Scaling").map_or(Vec2::ONE, Vec2::recip),
        value("Rotation").map_or(0.0, |angles| -angles.z as f32),
        pair("Translation").unwrap_or_default(),
    )
}
