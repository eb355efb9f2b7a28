//! The frame loop: runs a plan's passes in their phases. Its context must be current.

use std::rc::Rc;

use anyhow::{Context, Result};
use glam::DMat4;

use super::draw::{Linked, ReadyDraw};
use super::moment::{Moment, Stage};
use super::programs::Programs;
use super::surfaces::Surfaces;
use super::tiling::Placement;
use super::uploads::Uploads;
use crate::frame::Size;
use crate::gl::{Clear, Framebuffer};
use crate::plan::{AttachmentId, Extent, Image, Pass, Phase, Plan, Rect};
use crate::progress::{self, Count};

pub struct Machine<'plan> {
    plan: &'plan Plan,
    programs: Rc<Programs>,
    /// One for each of the plan's programs.
    linked: Vec<Linked>,
    passes: Vec<ReadyPass<'plan>>,
    surfaces: Surfaces,
    uploads: Uploads,
    /// The frame that follows what the attachments hold, and the window that they hold it for.
    reached: Option<(u32, Rect)>,
}

struct ReadyPass<'plan> {
    pass: &'plan Pass,
    extent: Extent,
    framebuffers: Vec<Framebuffer>,
    draws: Vec<ReadyDraw<'plan>>,
    /// The attachments whose current picture it samples.
    inputs: Vec<AttachmentId>,
    feeds_back: bool,
}

impl<'plan> Machine<'plan> {
    /// Sets `plan` up for an output, or tiles, of size `window`.
    pub fn new(programs: &Rc<Programs>, plan: &'plan Plan, window: Size) -> Result<Self> {
        let context = &programs.context;
        let surfaces = Surfaces::new(context, plan, window)?;
        let link = |source| Linked::new(programs.get(source)?, source);
        let linked = plan.resources.programs.iter().map(link).collect::<Result<Vec<_>>>()?;
        let mut wanted = vec![Vec::new(); plan.resources.meshes.len()];
        for draw in plan.passes.iter().flat_map(|pass| &pass.draws) {
            for (_, attribute) in &linked[draw.program.0].inputs {
                if !wanted[draw.mesh.0].contains(attribute) {
                    wanted[draw.mesh.0].push(*attribute);
                }
            }
        }
        let mut uploads = Uploads::new(context, plan, &wanted)?;
        let mut passes = Vec::new();
        for (pass, feeds_back) in plan.passes.iter().zip(plan.passes_that_feed_back()) {
            let framebuffers = surfaces.framebuffers(context, &pass.target).with_context(|| pass.label.clone())?;
            let draws = pass.draws.iter().map(|draw| ReadyDraw::new(draw, &linked[draw.program.0], plan, &mut uploads));
            // Without history, an attachment's previous picture is its current one.
            let inputs = pass.bindings().filter_map(|(_, binding)| match binding.image {
                Image::Previous(id) if plan.usage[id.0].history => None,
                image => image.attachment(),
            });
            let extent = pass.target.attachments().next().map_or(Extent::OUTPUT, |id| plan.attachment(id).extent);
            let (draws, inputs) = (draws.collect::<Result<_>>()?, inputs.collect());
            passes.push(ReadyPass { pass, extent, framebuffers, draws, inputs, feeds_back });
        }
        context.check("setting up")?;
        Ok(Self { plan, programs: programs.clone(), linked, passes, surfaces, uploads, reached: None })
    }

    /// Begins the `window` of frame `index`, replaying whatever it depends on.
    pub fn begin(&mut self, index: u32, window: Rect) {
        let has_feedback = self.plan.has_feedback();
        let next = match self.reached {
            Some((next, held)) if held == window && (next <= index || !has_feedback) => next,
            reached => {
                self.surfaces.reset();
                // Moving to another tile leaves fixed-size attachments as they were.
                let is_lost = |ready: &ReadyPass| has_feedback || reached.is_none() || ready.extent.follows_output();
                self.run_phase(Phase::Once, self.moment(0, None), window, &is_lost);
                0
            }
        };
        for earlier in next..if has_feedback { index } else { next } {
            progress::add(Count::Samples, 1);
            self.surfaces.advance();
            self.run_phase(Phase::Frame, self.moment(earlier, None), window, &|ready| ready.feeds_back);
            let last = self.moment(earlier, Some(self.plan.samples() - 1));
            self.run_phase(Phase::Sample, last, window, &|ready| ready.feeds_back);
        }
        self.surfaces.advance();
        self.run_phase(Phase::Frame, self.moment(index, None), window, &|_| true);
        self.reached = Some((index.saturating_add(1), window));
    }

    /// Draws a shutter sample of the frame that was begun, and returns what holds it. The next frame builds on the last.
    pub fn sample(&mut self, index: u32, sample: u32, window: Rect) -> &Framebuffer {
        self.run_phase(Phase::Sample, self.moment(index, Some(sample)), window, &|_| true);
        self.surfaces.readable(self.plan.output.attachment)
    }

    /// If the driver has cut any loops short since the last call, sets the plan up again with those loops unrolled.
    /// Returns whether it did, in which case what was drawn is wrong.
    pub fn recover_from_cut_loops(&mut self, window: Size) -> Result<bool> {
        let programs = self.plan.resources.programs.iter().zip(&self.linked);
        let cut: Vec<_> = programs.filter(|(_, linked)| linked.program.take_cut_loops()).collect();
        if cut.is_empty() {
            return Ok(false);
        }
        cut.into_iter().try_for_each(|(source, linked)| self.programs.unroll(source, &linked.program))?;
        *self = Self::new(&self.programs, self.plan, window)?;
        Ok(true)
    }

    fn moment(&self, frame: u32, sample: Option<u32>) -> Moment {
        let offset = self.plan.shutter.zip(sample).map_or(0.0, |(shutter, sample)| shutter.offset(sample));
        let timeline = self.plan.timeline;
        let time = timeline.time_of(f64::from(frame) + offset);
        Moment { time, frame, sample: sample.unwrap_or(0), fps: timeline.fps }
    }

    fn run_phase(&mut self, phase: Phase, moment: Moment, window: Rect, is_needed: &dyn Fn(&ReadyPass) -> bool) {
        self.surfaces.restore(phase);
        for ready in self.passes.iter().filter(|ready| ready.pass.phase == phase && is_needed(ready)) {
            let viewport = ready.pass.viewport.unwrap_or(ready.extent.beside(self.plan.size).into());
            if let Some(placement) = Placement::of(viewport, ready.extent, window) {
                ready.run(moment, viewport.size, &placement, &self.surfaces, &mut self.uploads);
            }
        }
    }
}

impl ReadyPass<'_> {
    fn run(&self, moment: Moment, viewport: Size, placement: &Placement, surfaces: &Surfaces, uploads: &mut Uploads) {
        let Pass { target, color, depth, stencil, camera, .. } = self.pass;
        let mut stage = Stage { moment, viewport, ..Stage::default() };
        if let Some(camera) = camera.as_ref().map(|camera| camera.at(moment.time)) {
            (stage.view, stage.projection) = (camera.view, camera.lens.projection(viewport.aspect()));
        }
        self.inputs.iter().for_each(|&id| surfaces.settle(id));
        let clear = Clear { color: color.cleared(), depth: depth.cleared(), stencil: stencil.cleared() };
        surfaces.open(target, &self.framebuffers).begin(placement.area, clear);
        for (ready, model) in self.draws_in_order(&stage) {
            uploads.pose(ready.draw.mesh, moment.time);
            ready.issue(self.pass, model, &stage, placement, surfaces, uploads);
        }
    }

    /// Each draw with its model matrix.
    fn draws_in_order(&self, stage: &Stage) -> Vec<(&ReadyDraw<'_>, DMat4)> {
        let placed = self.draws.iter().map(|ready| (ready, ready.draw.transform.at(stage.moment.time)));
        let mut placed: Vec<_> = placed.collect();
        let nearness = |(ready, model): &(&ReadyDraw, DMat4)| {
            let in_view = |point| stage.view.transform_point3(model.transform_point3(point)).z;
            ready.draw.sort_point.map_or(f64::NEG_INFINITY, in_view)
        };
        placed.sort_by(|a, b| nearness(a).total_cmp(&nearness(b)));
        placed
    }
}
