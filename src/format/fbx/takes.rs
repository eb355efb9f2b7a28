//! Which of an FBX scene's takes play, and the scene at each instant of them.

use std::collections::{HashMap, HashSet};
use std::iter::successors;

use anyhow::Result;
use ufbx::{AnimProp, AnimStack, SceneRoot};

use super::visibility::Keyed;
use super::{id, is_blender};
use crate::format::selection::{Clip, choose};
use crate::world::{Animated, looped};

/// The takes that play, by index, and the one that drives each property.
pub(super) struct Takes {
    scene: SceneRoot,
    playing: Vec<usize>,
    /// By the id of an element and the name of its property.
    drivers: HashMap<(u32, String), usize>,
}

impl Takes {
    pub fn new(scene: &SceneRoot, clip: &Clip) -> Result<Self> {
        let name = |take: usize| &*scene.anim_stacks[take].element.name;
        let own = own_takes(scene);
        let playing = match clip {
            Clip::Named(wanted) => {
                let among_own = |error| choose("", wanted, own.iter().map(|&take| name(take))).or(Err(error));
                let among_all = choose("animation", wanted, (0..scene.anim_stacks.len()).map(name));
                vec![among_all.or_else(|error| among_own(error).map(|at| own[at]))?]
            }
            Clip::First => own.into_iter().take(1).collect(),
            Clip::All => own,
            Clip::None => Vec::new(),
        };
        Ok(Self { drivers: drivers(scene, &playing), scene: scene.clone(), playing })
    }

    /// In seconds. The shorter takes hold their last poses.
    pub fn duration(&self) -> f64 {
        self.stacks().map(|take| take.time_end - take.time_begin).fold(0.0, f64::max)
    }

    /// The ids of the elements that are animated.
    pub fn animated(&self) -> HashSet<u32> {
        self.drivers.keys().map(|(element, _)| *element).collect()
    }

    /// For each node whose visibility has keys. `ufbx` itself evaluates a channel with none as hidden.
    pub fn visibility(&self) -> HashMap<usize, Keyed> {
        let (mut keyed, duration) = (HashMap::new(), self.duration());
        for (take, stack) in self.playing.iter().zip(self.stacks()) {
            for property in properties(stack).filter(|property| &*property.prop_name == "Visibility") {
                if let Some(node) = ufbx::as_node(&property.element)
                    && let Some(curve) = property.anim_value.curves[0].as_ref().filter(|it| !it.keyframes.is_empty())
                    && self.drivers[&(node.element.element_id, "Visibility".into())] == *take
                {
                    let (scene, index, start) = (self.scene.clone(), curve.element.typed_id as usize, stack.time_begin);
                    let at = move |time| {
                        ufbx::evaluate_curve(&scene.anim_curves[index], start + looped(time, duration), 1.0) > 0.0
                    };
                    let is_ever_visible = curve.max_value > 0.0;
                    let blinks = is_ever_visible && curve.min_value <= 0.0;
                    let is_visible = if blinks { Animated::timed(at) } else { is_ever_visible.into() };
                    keyed.insert(id(node), Keyed { is_visible, is_ever_visible });
                }
            }
        }
        keyed
    }

    /// The scene at so many seconds into the takes.
    pub fn scene_at(&self, time: f64) -> SceneRoot {
        let scene = &self.scene;
        let evaluated = match self.playing[..] {
            [] => return scene.clone(),
            [take] => {
                let take = &scene.anim_stacks[take];
                ufbx::evaluate_scene(scene, &take.anim, take.time_begin + time, Default::default()).ok()
            }
            _ => self.mixed(time).and_then(|mixed| ufbx::evaluate_scene(scene, &mixed, 0.0, Default::default()).ok()),
        };
        // It fails only for want of memory.
        evaluated.unwrap_or_else(|| scene.clone())
    }

    /// Each take has its own start, so their layers cannot simply be stacked.
    fn mixed(&self, time: f64) -> Option<ufbx::AnimRoot> {
        let values = self.drivers.iter().map(|((element_id, name), &take)| {
            let (take, element) = (&self.scene.anim_stacks[take], &self.scene.elements[*element_id as usize]);
            let value = ufbx::evaluate_prop(&take.anim, element, name, (take.time_begin + time).min(take.time_end));
            let (element_id, prop_name) = (*element_id, name.as_str().into());
            ufbx::PropOverrideDesc { element_id, prop_name, value: value.value_vec4, ..Default::default() }
        });
        let prop_overrides = values.collect::<Vec<_>>().into();
        ufbx::create_anim(&self.scene, ufbx::AnimOpts { prop_overrides, ..Default::default() }).ok()
    }

    fn stacks(&self) -> impl Iterator<Item = &AnimStack> {
        self.playing.iter().map(|&take| &self.scene.anim_stacks[take])
    }
}

fn properties(take: &AnimStack) -> impl Iterator<Item = &AnimProp> {
    take.layers.iter().flat_map(|layer| layer.anim_props.iter())
}

fn varies(property: &AnimProp) -> bool {
    let is_varied = |curve: &ufbx::AnimCurve| !is_within(curve.min_value, curve.max_value, curve.max_value);
    property.anim_value.curves.iter().flatten().any(|curve| is_varied(curve))
}

/// Keys are single precision, and baking adds its own noise.
fn is_within(value: f64, min: f64, max: f64) -> bool {
    (value - value.max(min).min(max)).abs() <= 1e-3 * value.abs().max(1.0)
}

/// The first take that moves a property's object drives it.
///
/// A baked take also holds constant curves for all that it leaves alone. Those count only if no take moves the object.
fn drivers(scene: &ufbx::Scene, playing: &[usize]) -> HashMap<(u32, String), usize> {
    let object = |property: &AnimProp| {
        let lineage = successors(ufbx::as_node(&property.element), |node| node.parent.as_deref());
        lineage.filter(|node| node.bone.is_none()).map(|node| node.element.element_id).next()
    };
    let (mut moving, mut still) = (HashMap::new(), HashMap::new());
    for &take in playing {
        let animated = || properties(&scene.anim_stacks[take]);
        let moved: HashSet<_> = animated().filter(|property| varies(property)).map(object).collect();
        for property in animated() {
            let drivers = if moved.contains(&object(property)) { &mut moving } else { &mut still };
            drivers.entry((property.element.element_id, property.prop_name.to_string())).or_insert(take);
        }
    }
    still.extend(moving);
    still
}

/// The takes that the author made, in order.
///
/// Exporters put an empty take before the real ones. Blender also tries every action on every animated object, and
/// writes each pair as `Object|Action`.
fn own_takes(scene: &ufbx::Scene) -> Vec<usize> {
    let takes = &scene.anim_stacks;
    let mut own: Vec<_> = (0..takes.len()).filter(|&take| properties(&takes[take]).next().is_some()).collect();
    let mut actions = HashMap::<_, Vec<_>>::new();
    for &take in own.iter().filter(|_| is_blender(scene)) {
        if let Some((object, action)) = takes[take].element.name.split_once('|') {
            actions.entry(action).or_default().push((object, take));
        }
    }
    let mut borrowed = HashSet::new();
    let mut narrow = |pairs: &mut Vec<(&str, usize)>, is_likely: &dyn Fn(&str, usize) -> bool| {
        if pairs.iter().any(|&(object, take)| is_likely(object, take)) {
            borrowed.extend(pairs.extract_if(.., |pair| !is_likely(pair.0, pair.1)).map(|(_, take)| take));
        }
    };
    for (action, pairs) in &mut actions {
        narrow(pairs, &|_, take| reaches_saved_pose(&takes[take]));
        narrow(pairs, &|object, _| action.strip_prefix(object).is_some_and(|rest| rest.starts_with("Action")));
    }
    let taken: HashSet<_> = actions.values().filter(|pairs| pairs.len() == 1).map(|pairs| pairs[0].0).collect();
    actions.values_mut().for_each(|pairs| narrow(pairs, &|object, _| !taken.contains(object)));
    own.retain(|take| !borrowed.contains(take));
    own
}

/// An object is saved as its own action poses it at some frame.
fn reaches_saved_pose(take: &AnimStack) -> bool {
    properties(take).all(|property| {
        let Some(saved) = ufbx::find_prop(&property.element.props, &property.prop_name) else { return true };
        let ufbx::Vec4 { x, y, z, .. } = saved.value_vec4;
        let mut channels = property.anim_value.curves.iter().zip([x, y, z]);
        // The same rotation has many sets of angles.
        &*property.prop_name == "Lcl Rotation"
            || channels
                .all(|(curve, saved)| curve.as_ref().is_none_or(|it| is_within(saved, it.min_value, it.max_value)))
    })
}
