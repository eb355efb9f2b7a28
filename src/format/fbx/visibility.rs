//! Which of an FBX scene's nodes are shown.

use std::collections::HashMap;
use std::iter::successors;

use super::{id, is_blender};
use crate::world::Animated;

/// A node's visibility as a take's keys give it.
pub(super) struct Keyed {
    pub is_visible: Animated<bool>,
    pub is_ever_visible: bool,
}

/// Whether each node is shown. `keyed` is by node, and `read` picks the instant.
pub(super) fn shown(scene: &ufbx::Scene, keyed: &HashMap<usize, Keyed>, read: impl Fn(&Keyed) -> bool) -> Vec<bool> {
    inherited(scene, |node| keyed.get(&id(node)).map_or_else(|| is_saved_visible(node), &read))
}

/// `ufbx` takes a fade for hidden, and makes up a zero for old files, which have the property only in their takes.
fn is_saved_visible(node: &ufbx::Node) -> bool {
    let property = ufbx::find_prop(&node.element.props, "Visibility");
    property.is_none_or(|it| it.value_vec4.x > 0.0 || it.flags.has_any(ufbx::PropFlags::SYNTHETIC))
}

fn inherited(scene: &ufbx::Scene, is_visible: impl Fn(&ufbx::Node) -> bool) -> Vec<bool> {
    let mut shown: Vec<_> = scene.nodes.iter().map(|node| is_visible(node)).collect();
    for layer in scene.display_layers.iter().filter(|layer| !layer.visible) {
        layer.nodes.iter().for_each(|node| shown[id(node)] = false);
    }
    // In Blender a hidden parent, which is often an armature, hides only itself.
    if is_blender(scene) {
        return shown;
    }
    for node in &scene.nodes {
        let inherits =
            ufbx::find_prop(&node.element.props, "Visibility Inheritance").is_none_or(|it| it.value_int != 0);
        if let Some(parent) = node.parent.as_deref().filter(|_| inherits) {
            shown[id(node)] &= shown[id(parent)];
        }
    }
    shown
}

/// Of the levels of detail under one group, the first is the finest.
pub(super) fn is_finest(node: &ufbx::Node) -> bool {
    let is_coarser = |node: &ufbx::Node| {
        let group = node.parent.as_deref().filter(|parent| parent.attrib_type == ufbx::ElementType::LodGroup);
        group.is_some_and(|group| id(&group.children[0]) != id(node))
    };
    !successors(Some(node), |node| node.parent.as_deref()).any(is_coarser)
}
