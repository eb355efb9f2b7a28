//! Rewrites a plan into one that draws the same pictures for less work. Lowering says what is meant, the executor
//! does what the plan says, and every shortcut in between is here.

mod alias;
mod depth;
mod hoist;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use anyhow::Result;

use super::{Compare, Image, Load, Output, Pass, Plan, Usage, flow};

/// The plan with every shortcut taken.
pub fn optimize(mut plan: Plan) -> Result<Plan> {
    let (passes, resources) = (Arc::make_mut(&mut plan.passes), &*plan.resources);
    shorten_present(passes, &mut plan.output);
    depth::simplify(passes, &resources.attachments);
    hoist::run_still_passes_once(passes, resources, &plan.usage);
    plan.usage = flow::trace(&resources.attachments, passes, plan.shutter.is_some())?;
    replay_only_feedback(passes, &plan.usage);
    alias::share_memory(passes, &resources.attachments, plan.output.attachment, &mut plan.usage);
    Ok(plan)
}

/// Drops the last pass if it only copies, or else masks it to the pixels that show something.
/// On llvmpipe a full-screen pass costs several simple draws, and only a depth test skips a fragment's fetches.
fn shorten_present(passes: &mut Vec<Pass>, output: &mut Output) {
    if let Some(source) = output.copy_of.take() {
        passes.pop();
        output.attachment = source;
    } else if let Some(((mask, empty), present)) = output.coverage.take().zip(passes.last_mut()) {
        (present.target.depth, present.depth, present.color) = (Some(mask), Load::Keep, Load::Clear(empty));
        present.draws.iter_mut().for_each(|draw| draw.state.depth_test = Compare::Less);
    }
}

/// A frame that is replayed needs only the passes that later frames depend on.
fn replay_only_feedback(passes: &mut [Pass], usage: &[Usage]) {
    let mut matters: Vec<_> = usage.iter().map(Usage::persists).collect();
    for pass in passes.iter_mut().rev() {
        pass.is_replayed =
            pass.writes_buffers() || pass.target.attachments().chain(pass.stored()).any(|id| matters[id.0]);
        if pass.is_replayed {
            let sampled = pass.bindings().filter_map(|(_, binding)| match binding.image {
                Image::Current(id) => Some(id),
                _ => None,
            });
            sampled.chain(pass.target.attachments()).for_each(|id| matters[id.0] = true);
        }
    }
}
