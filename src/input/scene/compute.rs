//! A scene's compute passes.

use anyhow::Result;

use super::Lowering;
use super::draws::Layers;
use super::syntax::PassSpec;
use crate::diagnostic::Place;
use crate::glsl::Stage;
use crate::input::either::Either;
use crate::plan::Pass;

/// What GL promises along each side.
const MAX_WORK_GROUPS: u32 = 65_535;
const KEYS: [&str; 7] = ["shader", "dispatch", "uniforms", "texture", "clear", "once", "repeat"];

impl<'a> Lowering<'a> {
    pub(super) fn compute_pass(&mut self, mut pass: Pass, spec: &'a PassSpec, at: Place<'a>) -> Result<()> {
        if let Some((key, at)) = at.entries().find(|(key, _)| !KEYS.contains(key)) {
            let remedy = "give its images and buffers under `uniforms`";
            return Err(at.error(format!("a pass with `dispatch` has no `{key}`; leave it out, and {remedy}")));
        }
        let (mut draw, _) = self.draw(&Layers(&[(spec.style(), at)]))?;
        let fault = "`dispatch` runs a compute shader; name a .comp file, or a shader with `compute`";
        let stage = self.builder.program(draw.program).stage(Stage::Compute);
        let (local_size, own) = (stage.ok_or_else(|| at.key("shader").error(fault))?.local_size, at.key("dispatch"));
        let work_groups = match &spec.dispatch {
            Some(Either::Other(name)) => {
                let binding = self.picture_named(name, false, own)?.0;
                let covered = self.describe(&binding);
                let sides = [covered.size.width, covered.size.height, covered.layers];
                sides.iter().zip(local_size).map(|(side, local)| side.div_ceil(local)).collect()
            }
            Some(Either::Usual(counts)) => counts.as_slice().to_vec(),
            None => Vec::new(),
        };
        let is_valid =
            (1..=3).contains(&work_groups.len()) && work_groups.iter().all(|it| (1..=MAX_WORK_GROUPS).contains(it));
        own.require(is_valid, format!("give up to three counts of work groups, each from 1 to {MAX_WORK_GROUPS}"))?;
        draw.work_groups = Some(std::array::from_fn(|axis| work_groups.get(axis).copied().unwrap_or(1)));
        pass.draws.push(draw);
        self.start_images(&pass, at.get("clear"))?;
        pass.stored().for_each(|id| _ = self.opaque.remove(&id));
        self.add_pass(pass, at)
    }
}
