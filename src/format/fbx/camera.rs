//! An FBX camera's lens.

use super::{is_blender, matrix};
use crate::world::Lens;

/// FBX's defaults, for a file that gives no usable clip planes.
const NEAR: f64 = 10.0;
const FAR: f64 = 4_000.0;

pub(super) fn lens(scene: &ufbx::Scene, node: &ufbx::Node, camera: &ufbx::Camera) -> Lens {
    let is_perspective = camera.projection_mode == ufbx::ProjectionMode::Perspective;
    let near = if is_perspective && camera.near_plane <= 0.0 { NEAR } else { camera.near_plane };
    let far = if camera.far_plane > near { camera.far_plane } else { near + FAR };
    // Blender's sensor spans the picture's longer side, though its files always say the width.
    let vertical = |size: ufbx::Vec2| if is_blender(scene) { size.x.min(size.y) } else { size.y };
    if is_perspective {
        return Lens::Perspective { fov: vertical(camera.field_of_view_deg), near, far };
    }
    // Blender converts the clip planes to the file's unit, but leaves this size to the scale of the node.
    let unit = if is_blender(scene) { matrix(&node.node_to_world).y_axis.length() } else { 1.0 };
    Lens::Orthographic { height: vertical(camera.orthographic_size) * unit, near, far }
}
