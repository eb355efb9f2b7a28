//! The flags that say how the work is done. They change no picture on one driver.

use std::num::NonZero;
use std::thread;

use anyhow::Result;
use clap::Args;

use super::signals;
use crate::Device;
use crate::pool::Pool;

#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Running")]
pub struct RunArgs {
    /// How many cores to use [default: all]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZero<usize>>,
    /// Print only failures, warnings and errors
    #[arg(long, short)]
    pub quiet: bool,
}

#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Running")]
pub struct DeviceArgs {
    /// What draws; gpu fails rather than fall back
    #[arg(long, value_name = "KIND", default_value = "auto")]
    device: Device,
    /// The GPUs that workers take in turn, as Mesa's DRI_PRIME names them: pci-0000_02_00_0 or 1002:73df
    #[arg(long, value_name = "GPUS", value_delimiter = ',')]
    gpu: Vec<String>,
}

impl RunArgs {
    pub fn cores(&self) -> NonZero<usize> {
        const MAX: NonZero<usize> = NonZero::new(256).unwrap();
        self.jobs.or(thread::available_parallelism().ok()).unwrap_or(NonZero::<usize>::MIN).min(MAX)
    }
}

impl DeviceArgs {
    /// A pool that a signal stops.
    pub fn pool(&self, cores: NonZero<usize>) -> Result<Pool> {
        Ok(Pool {
            cores,
            device: self.device,
            gpus: self.gpu.clone(),
            shares_stdout: false,
            cancel: signals::cancel_flag()?,
        })
    }
}
