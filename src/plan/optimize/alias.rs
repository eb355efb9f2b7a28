//! Lets attachments whose lifetimes do not overlap share one texture.

use crate::plan::{Attachment, AttachmentId, Pass, Phase, Usage};

pub fn share_memory(passes: &[Pass], attachments: &[Attachment], output: AttachmentId, usage: &mut [Usage]) {
    // The first and the last pass that use each attachment.
    let mut lifetimes = vec![None; attachments.len()];
    for (at, pass) in passes.iter().enumerate() {
        for id in pass.target.attachments().chain(pass.sampled()) {
            lifetimes[id.0].get_or_insert((at, at)).1 = at;
        }
    }
    let kind = |index: usize, usage: &[Usage]| {
        let (Attachment { extent, format, storage, .. }, used) = (&attachments[index], usage[index]);
        (*extent, *format, *storage, used.sampled, used.mipmapped)
    };
    // Each texture's first owner, and the lifetimes that it holds.
    let mut textures = Vec::<(usize, Vec<(usize, usize)>)>::new();
    for (index, lifetime) in lifetimes.into_iter().enumerate() {
        let Some((first, last)) = lifetime else { continue };
        // The output is read back after the last pass.
        let last = if index == output.0 { passes.len() - 1 } else { last };
        // Later phases repeat, so what they read from an earlier one must last.
        let is_transient = passes[first].phase != Phase::Once && passes[first].phase == passes[last].phase;
        if !is_transient || usage[index].persists() || attachments[index].samples > 1 || attachments[index].has_parts()
        {
            continue;
        }
        let is_free = |held: &[(usize, usize)]| held.iter().all(|&(from, to)| to < first || last < from);
        match textures.iter_mut().find(|(owner, held)| kind(*owner, usage) == kind(index, usage) && is_free(held)) {
            Some((owner, held)) => {
                held.push((first, last));
                usage[index].alias_of = Some(AttachmentId(*owner));
            }
            None => textures.push((index, vec![(first, last)])),
        }
    }
}
