//! What a scene's passes start from. By default a picture is cleared by its first pass and kept by later ones.

use anyhow::Result;
use glam::{DVec4, Vec4};

use super::Lowering;
use super::syntax::PassSpec;
use super::targets::OUTPUT;
use super::track::Numbers;
use crate::color::srgb_to_linear;
use crate::diagnostic::Place;
use crate::input::Background;
use crate::input::either::{Either, OrFlag};
use crate::plan::{Access, AttachmentId, Load, Pass, Phase, Target, parts};

impl Lowering<'_> {
    /// Whether `phase` has drawn any of what `pass` draws of an attachment.
    fn is_drawn(&self, phase: Phase, pass: &Pass, id: AttachmentId) -> bool {
        parts(pass, self.builder.attachment(id)).any(|part| self.drawn.contains(&(phase, id, part)))
    }

    fn mark_drawn(&mut self, pass: &Pass) {
        for id in pass.target.attachments() {
            self.drawn.extend(parts(pass, self.builder.attachment(id)).map(|part| (pass.phase, id, part)));
        }
    }

    pub(super) fn choose_loads(&mut self, pass: &mut Pass, spec: &PassSpec, name: &str, at: Place) -> Result<()> {
        let Target { color, depth } = pass.target.clone();
        let is_fresh = |id: &AttachmentId| !self.is_drawn(pass.phase, pass, *id);
        let (fresh_color, fresh_depth) = (color.iter().any(is_fresh), depth.as_ref().is_some_and(is_fresh));
        let is_baked = !spec.once && color.iter().any(|&id| self.is_drawn(Phase::Once, pass, id));
        let is_covering = spec.draws.is_empty() && spec.style().has_look();
        let remedy = "say `clear = false` to go on from that, or `clear = true`";
        at.require(
            !(is_baked && fresh_color) || is_covering || spec.clear.is_some(),
            format!("a pass drew this target once; {remedy}"),
        )?;
        // Other targets may hold data, whose alpha is no opacity.
        let is_picture = name == OUTPUT || self.shown_plainly.contains(name);
        pass.colors = match at.get("clear") {
            Some(at) => self.clears(&color, is_picture, at)?,
            None => vec![if fresh_color { Load::Clear(DVec4::ZERO) } else { Load::Keep }; color.len()],
        };
        let keeps = match &spec.clear {
            _ if !color.is_empty() => pass.colors.iter().all(|load| *load == Load::Keep),
            clear => matches!(clear, None | Some(Either::Other(false))),
        };
        let is_first = fresh_color && !keeps;
        if let Some(background) = self.options.background.filter(|_| name == OUTPUT && is_first) {
            let is_linear = self.builder.attachment(color[0]).format.is_linear();
            let in_target = |channel| if is_linear { srgb_to_linear(channel) } else { channel };
            let backdrop = Background::color(background).map_or(Vec4::ZERO, |rgb| rgb.map(in_target).extend(1.0));
            pass.colors[0] = Load::Clear(backdrop.as_dvec4());
        }
        let is_borrowed = !fresh_depth && fresh_color;
        let follows = fresh_depth || !keeps && !is_borrowed;
        pass.depth = load(spec.clear_depth.as_ref(), follows, 1.0);
        pass.stencil = load(spec.clear_stencil.as_ref(), follows, 0);
        if pass.viewport.or(pass.scissor).is_some() && (is_first || fresh_depth) {
            let whole =
                |own: &Load<DVec4>| if is_first && *own != Load::Keep { Load::Clear(DVec4::ZERO) } else { Load::Keep };
            let colors = pass.colors.iter().map(whole).collect();
            let (depth, stencil) = (load(None, fresh_depth, 1.0), load(None, fresh_depth, 0));
            self.builder.add_pass(Pass { colors, depth, stencil, viewport: None, scissor: None, ..pass.clone() });
        }
        self.mark_drawn(pass);
        Ok(())
    }

    /// Adds the passes that clear or keep each image that `pass` writes to, as its `clear` says or by default.
    pub(super) fn start_images(&mut self, pass: &Pass, clear: Option<Place>) -> Result<()> {
        for (uniform, binding) in pass.bindings().filter(|(_, binding)| binding.access == Access::Store) {
            let Some(id) = binding.image.attachment() else { continue };
            let (phase, level, origin) = (pass.phase, binding.level.unwrap_or(0), uniform.origin.clone());
            let start = Pass { phase, level, origin, ..Pass::new(&pass.label, id) };
            let colors = match clear {
                Some(at) => self.clears(&[id], false, at)?,
                None if self.is_drawn(phase, &start, id) => continue,
                None if self.is_drawn(Phase::Once, &start, id) => vec![Load::Keep],
                None => Vec::new(),
            };
            self.mark_drawn(&start);
            self.builder.add_pass(Pass { colors, ..start });
        }
        Ok(())
    }

    /// What the `clear` at `at` says for each of these attachments.
    fn clears(&self, color: &[AttachmentId], is_picture: bool, at: Place) -> Result<Vec<Load<DVec4>>> {
        let is_number = |item: Place| item.value().get_ref().is_integer() || item.value().get_ref().is_float();
        if at.items().all(is_number) {
            return color.iter().map(|&id| self.clear(id, color, is_picture, at)).collect();
        }
        let fault = format!("give one colour, or one for each of the {} colour attachments", color.len());
        at.require(at.items().count() == color.len(), fault)?;
        color.iter().zip(at.items()).map(|(&id, at)| self.clear(id, &[id], is_picture && id == color[0], at)).collect()
    }

    /// For one of the attachments that `share` a value.
    fn clear(&self, id: AttachmentId, share: &[AttachmentId], is_picture: bool, at: Place) -> Result<Load<DVec4>> {
        let numbers = match at.read::<OrFlag<Numbers>>()? {
            Either::Usual(numbers) => numbers,
            Either::Other(clears) => return Ok(if clears { Load::Clear(DVec4::ZERO) } else { Load::Keep }),
        };
        let format = self.builder.attachment(id).format;
        let color = numbers.texel(format.channels(), at)?;
        let is_bounded = share.iter().all(|&id| !self.builder.attachment(id).format.is_linear());
        at.require(
            !is_bounded || color.max_element() <= 1.0,
            "this target holds 0 to 1; divide by 255, or write \"#336699\"",
        )?;
        let fits = share.len() > 1 || color.to_array().into_iter().all(|number| format.scalar().holds(number));
        at.require(fits, "this target holds integers; clear it to whole numbers in their range")?;
        Ok(Load::Clear(if is_picture { (color.truncate() * color.w).extend(color.w) } else { color }))
    }
}

fn load<T: Copy>(spec: Option<&OrFlag<T>>, by_default: bool, usual: T) -> Load<T> {
    match spec.unwrap_or(&Either::Other(by_default)) {
        Either::Usual(value) => Load::Clear(*value),
        Either::Other(true) => Load::Clear(usual),
        Either::Other(false) => Load::Keep,
    }
}
