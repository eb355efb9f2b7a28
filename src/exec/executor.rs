//! The frame loop: runs a plan's passes in their phases. Its context must be current.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use anyhow::{Context, Result};

use super::Renderer;
use super::attachments::Attachments;
use super::builtins::{Builtins, SampleTime};
use super::draw::{self, ReadyDraw};
use super::kernel::KernelBuffers;
use super::tiling::Placement;
use super::uploads::Uploads;
use super::vertex_inputs::attribute_of;
use crate::frame::Size;
use crate::gl::{self, Clear, Framebuffer};
use crate::plan::{Access, AttachmentId, Extent, Image, Pass, Phase, Plan, Rect, level_size};
use crate::progress::{self, Count};

pub struct Executor {
    plan: Plan,
    renderer: Renderer,
    /// The programs that are drawn with, by their places in the plan.
    linked: BTreeMap<usize, Rc<gl::Program>>,
    /// One for each of the plan's passes.
    passes: Vec<ReadyPass>,
    attachments: Attachments,
    uploads: Uploads,
    kernel_buffers: KernelBuffers,
    /// The frame that follows what the attachments hold, and the window that they hold it for.
    reached: Option<(u32, Rect)>,
    /// What only the compiled programs could show.
    pub warnings: BTreeSet<String>,
}

struct ReadyPass {
    extent: Extent,
    framebuffers: Vec<Framebuffer>,
    draws: Vec<ReadyDraw>,
    /// The attachments whose current picture it samples.
    inputs: Vec<AttachmentId>,
    has_side_effects: bool,
}

impl Executor {
    /// Sets `plan` up for an output, or tiles, of size `window`.
    pub fn new(renderer: &Renderer, plan: &Plan, window: Size) -> Result<Self> {
        let context = &renderer.context;
        let attachments = Attachments::new(&renderer.targets, plan, window)?;
        let used: BTreeSet<_> = plan.passes.iter().flat_map(|pass| &pass.draws).map(|draw| draw.program.0).collect();
        let sources = used.into_iter().map(|index| (index, &plan.resources.programs[index]));
        let linked = sources.map(|(index, source)| Ok((index, renderer.programs.get(source)?)));
        let linked = linked.collect::<Result<BTreeMap<_, _>>>()?;
        let mut wanted = vec![Vec::new(); plan.resources.meshes.len()];
        for draw in plan.passes.iter().flat_map(|pass| &pass.draws) {
            for attribute in linked[&draw.program.0].inputs.iter().filter_map(|slot| attribute_of(draw, slot)) {
                for mesh in draw.instances.iter().map(|instance| instance.mesh.0) {
                    if !wanted[mesh].contains(&attribute) {
                        wanted[mesh].push(attribute);
                    }
                }
            }
        }
        let mut uploads = Uploads::new(context, plan, &wanted)?;
        let (mut passes, mut warnings) = (Vec::new(), BTreeSet::new());
        for pass in plan.passes.iter() {
            let framebuffers = attachments.framebuffers(context, pass).with_context(|| pass.label.clone())?;
            let draws = pass
                .draws
                .iter()
                .map(|draw| ReadyDraw::new((pass, draw), &linked[&draw.program.0], plan, &mut uploads, &mut warnings));
            // Without history, an attachment's previous picture is its current one.
            let inputs = pass.bindings().filter_map(|(_, binding)| match binding.image {
                Image::Previous(id) if plan.usage[id.0].history => None,
                _ if binding.access == Access::Multisample => None,
                image => image.attachment(),
            });
            let extent = match pass.target.attachments().next().map(|id| plan.attachment(id).extent) {
                Some(Extent::Fixed(size)) => Extent::Fixed(level_size(size, pass.level)),
                extent => extent.unwrap_or(Extent::OUTPUT),
            };
            let (draws, inputs) = (draws.collect::<Result<_>>()?, inputs.collect());
            passes.push(ReadyPass { extent, framebuffers, draws, inputs, has_side_effects: pass.has_side_effects() });
        }
        context.check("setting up")?;
        let (plan, renderer, kernel_buffers) = (plan.clone(), renderer.clone(), KernelBuffers::default());
        Ok(Self { plan, renderer, linked, passes, attachments, uploads, kernel_buffers, reached: None, warnings })
    }

    /// Begins the `window` of frame `index`, replaying whatever it depends on.
    pub fn begin(&mut self, index: u32, window: Rect) {
        let has_feedback = self.plan.has_feedback();
        let next = match self.reached {
            Some((next, held)) if held == window && (next <= index || !has_feedback) => next,
            reached => {
                self.attachments.reset();
                self.uploads.buffers.iter().zip(&self.plan.resources.buffers).for_each(|(to, from)| to.reset(from));
                // Moving to another tile leaves fixed-size attachments as they were.
                let is_lost = |_: &Pass, extent: Extent| has_feedback || reached.is_none() || extent.follows_output();
                self.run_phase(Phase::Once, self.instant(0, None), window, &is_lost);
                0
            }
        };
        for earlier in next..if has_feedback { index } else { next } {
            progress::add(Count::Samples, 1);
            self.attachments.advance();
            self.run_phase(Phase::Frame, self.instant(earlier, None), window, &|pass, _| pass.is_replayed);
            // Attachments go on from the last sample alone, while buffers keep what each one wrote.
            let first = if self.plan.has_changing_buffers() { 0 } else { self.plan.samples() - 1 };
            for sample in first..self.plan.samples() {
                self.run_phase(Phase::Sample, self.instant(earlier, Some(sample)), window, &|pass, _| pass.is_replayed);
            }
        }
        self.attachments.advance();
        self.run_phase(Phase::Frame, self.instant(index, None), window, &|_, _| true);
        self.reached = Some((index.saturating_add(1), window));
    }

    /// Draws a shutter sample of the frame that was begun, and returns what holds it. The next frame builds on the last.
    pub fn sample(&mut self, index: u32, sample: u32, window: Rect) -> &Framebuffer {
        self.run_phase(Phase::Sample, self.instant(index, Some(sample)), window, &|_, _| true);
        self.attachments.readable(self.plan.output.attachment)
    }

    /// If the driver has cut any loops short since the last call, sets the plan up again with those loops unrolled.
    /// Returns whether it did, in which case what was drawn is wrong.
    pub fn unroll_truncated_loops(&mut self, window: Size) -> Result<bool> {
        let programs = self.linked.iter().map(|(&index, linked)| (&self.plan.resources.programs[index], linked));
        let truncated: Vec<_> = programs.filter(|(_, linked)| linked.take_truncation()).collect();
        if truncated.is_empty() {
            return Ok(false);
        }
        truncated.into_iter().try_for_each(|(source, linked)| self.renderer.programs.unroll(source, linked))?;
        *self = Self::new(&self.renderer, &self.plan, window)?;
        Ok(true)
    }

    fn instant(&self, frame: u32, sample: Option<u32>) -> SampleTime {
        let offset = self.plan.shutter.zip(sample).map_or(0.0, |(shutter, sample)| shutter.offset(sample));
        let timeline = self.plan.timeline;
        let time = timeline.time_of(f64::from(frame) + offset);
        SampleTime { time, frame, sample: sample.unwrap_or(0), fps: timeline.fps }
    }

    fn run_phase(
        &mut self,
        phase: Phase,
        instant: SampleTime,
        window: Rect,
        is_needed: &dyn Fn(&Pass, Extent) -> bool,
    ) {
        self.attachments.restore(phase);
        let passes = self.plan.passes.iter().zip(&self.passes);
        for (pass, ready) in passes.filter(|(pass, ready)| pass.phase == phase && is_needed(pass, ready.extent)) {
            let viewport = pass.viewport.unwrap_or(ready.extent.beside(self.plan.size).into());
            if let Some(kernel) = &pass.kernel {
                self.kernel_buffers.run(
                    kernel,
                    pass,
                    instant.time,
                    ready.extent.beside(window.size),
                    &self.attachments,
                );
                progress::add(Count::Samples, 1);
            } else if let Some(placement) = Placement::of(viewport, ready.extent, window)
                && let Some(scissor) = Placement::of(pass.scissor.unwrap_or(viewport), ready.extent, window)
            {
                let builtins = Builtins::new(pass, instant, viewport.size);
                ready.run(pass, &builtins, (&placement, scissor.area), &self.attachments, &mut self.uploads);
            }
        }
    }
}

impl ReadyPass {
    fn run(
        &self,
        pass: &Pass,
        builtins: &Builtins,
        (placement, scissor): (&Placement, Rect),
        attachments: &Attachments,
        uploads: &mut Uploads,
    ) {
        self.inputs.iter().for_each(|&id| attachments.resolve_and_mipmap(id));
        if let Some(framebuffer) = attachments.open(&self.framebuffers) {
            let color = &|index| pass.color_load(index).cleared();
            let clear = Clear { color, depth: pass.depth.cleared(), stencil: pass.stencil.cleared() };
            framebuffer.begin(placement.area, scissor, clear);
        }
        draw::issue_all((&pass.draws, &self.draws), builtins, placement, attachments, uploads);
        pass.target.attachments().for_each(|id| attachments.touch(id));
        if self.has_side_effects {
            pass.stored().for_each(|id| attachments.touch(id));
            uploads.context.barrier();
        }
    }
}
