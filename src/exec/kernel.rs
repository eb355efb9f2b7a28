//! Runs a pass's kernel: reads its inputs back, and uploads what it makes of them.

use glam::Vec4;

use super::attachments::Attachments;
use crate::frame::Size;
use crate::plan::{Kernel, Pass};

/// The pixels on their way, kept for the next kernel.
#[derive(Default)]
pub struct KernelBuffers {
    inputs: Vec<Vec<Vec4>>,
    outputs: Vec<Vec<Vec4>>,
}

impl KernelBuffers {
    pub fn run(&mut self, kernel: &Kernel, pass: &Pass, time: f64, size: Size, attachments: &Attachments) {
        self.inputs.resize(pass.sampled().count(), Vec::new());
        self.outputs.resize(pass.target.color.len(), Vec::new());
        for (id, pixels) in pass.sampled().zip(&mut self.inputs) {
            attachments.readable(id).read_floats(pixels);
        }
        self.outputs.iter_mut().for_each(|pixels| pixels.resize(size.pixels() as usize, Vec4::ZERO));
        (kernel.run)(time, &self.inputs, &mut self.outputs);
        for (&id, pixels) in pass.target.color.iter().zip(&self.outputs) {
            attachments.current(id).write_floats(pixels);
        }
    }
}
