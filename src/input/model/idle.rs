//! The options that one model has no use for.

use super::maps::may_cut_holes;
use super::{Fit, Loaded};
use crate::files::extension_of;
use crate::format::Clip;
use crate::input::Options;
use crate::input::idle::Idle;
use crate::world::{Material, Topology};

impl Loaded {
    pub(in crate::input) fn idle_options(&self, options: &Options) -> Vec<Idle> {
        let (model, own) = (&self.model, &options.model);
        let (framing, selection, format) = (&own.framing, &own.selection, extension_of(&self.path));
        let is_gltf = matches!(format.as_str(), "gltf" | "glb");
        let has_bare_part = || model.parts.iter().any(|it| it.material.is_none() && it.mesh.at(0.0).colors.is_empty());
        let is_still = model.duration == 0.0 && framing.turntable.is_none();
        // Formats that have clips refuse a name that they lack.
        let lacks_clip = match selection.clip {
            Clip::First => false,
            Clip::All => model.duration == 0.0 && !is_gltf && format != "fbx",
            Clip::None | Clip::Named(_) => !is_gltf && format != "fbx",
        };
        let has_no_faces = || model.parts.iter().all(|part| part.mesh.at(0.0).topology != Topology::Triangles);
        let may_have_holes = |it: &Material| it.maps.keys().any(|&slot| may_cut_holes(slot, it, model));
        let hides_maps = own.clay && !model.images.is_empty() && !model.materials.iter().any(may_have_holes);
        let checks = [
            (own.edges && !own.wireframe && has_no_faces(), "--edges", "the model has no triangles"),
            (own.wireframe && has_no_faces(), "--wireframe", "the model has no triangles"),
            (hides_maps && self.has_given_texture, "--texture", "--clay shows no textures"),
            (hides_maps && own.texture_filter.is_some(), "--texture-filter", "--clay shows no textures"),
            (own.color.is_some() && !own.clay && !has_bare_part(), "--color", "every part has a colour of its own"),
            (
                options.texture.is_some() && !self.has_given_texture,
                "--texture",
                "no part with UVs lacks its colour map",
            ),
            (own.texture_filter.is_some() && model.images.is_empty(), "--texture-filter", "the model has no textures"),
            (own.no_lights && model.lights.is_empty(), "--no-lights", "the model has no lights"),
            (lacks_clip, "--animation", "the model has no animations"),
            (selection.variant.is_some() && !is_gltf, "--variant", "only glTF has material variants"),
            (selection.scene.is_some() && !is_gltf && format != "3mf", "--scene", "only glTF and 3MF have scenes"),
            (framing.fit != Fit::Subject && !framing.is_fitted(), "--fit", "the camera is given, and not fitted"),
            (framing.fov.is_some() && framing.orthographic && framing.is_fitted(), "--fov", "the lens is orthographic"),
            (is_still && options.timeline.origin != 0.0, "--time", "nothing in the model moves"),
            (is_still && options.effects.motion_blur.unwrap_or(0) > 0, "--motion-blur", "nothing in the model moves"),
        ];
        Idle::among(checks).collect()
    }
}
