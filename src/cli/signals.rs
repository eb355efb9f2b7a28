//! Turns Ctrl-C and its kin into a request to stop.

use std::sync::atomic::{AtomicBool, AtomicI32, Ordering};
use std::thread;
use std::time::Duration;

use anyhow::Result;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use signal_hook::low_level;

/// How long work may take to stop. Files appear whole or not at all, so cutting it short loses nothing.
const GRACE: Duration = Duration::from_secs(3);

static RECEIVED: AtomicI32 = AtomicI32::new(0);
static CANCEL: AtomicBool = AtomicBool::new(false);

/// The flag that a signal sets, shortly before it ends the process.
pub fn cancel_flag() -> Result<&'static AtomicBool> {
    let mut signals = Signals::new([SIGINT, SIGTERM])?;
    thread::spawn(move || {
        if let Some(signal) = signals.forever().next() {
            RECEIVED.store(signal, Ordering::SeqCst);
            CANCEL.store(true, Ordering::SeqCst);
            thread::sleep(GRACE);
            low_level::exit(128 + signal);
        }
    });
    Ok(&CANCEL)
}

/// The exit code for the signal that came, if one did.
pub fn exit_code() -> Option<u8> {
    u8::try_from(128 + RECEIVED.load(Ordering::SeqCst)).ok().filter(|&code| code > 128)
}
