//! Which of an FBX scene's nodes are shown.

use std::collections::HashSet;
use std::iter::successors;

use super::{id, is_blender};

/// Whether each node is shown at the instant that `scene` stands for.
pub(super) fn shown(scene: &ufbx::Scene) -> Vec<bool> {
    inherited(scene, |node| node.visible)
}

/// Whether each node is ever shown, if those in `blinking` are shown at some instant.
pub(super) fn ever_shown(scene: &ufbx::Scene, blinking: &HashSet<u32>) -> Vec<bool> {
    inherited(scene, |node| node.visible || blinking.contains(&node.element.element_id))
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
