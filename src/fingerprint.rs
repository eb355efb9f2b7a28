//! Hashes of whatever decides a picture's pixels, for telling whether one on disk is still current.

use std::fs::File;

use anyhow::Result;
use blake3::{Hash, Hasher};

use crate::assets::read_error;
use crate::{Driver, Options, Plan};

/// Covers this release, the driver, the options and the contents of every file that the plan was loaded from.
pub fn of_render(plan: &Plan, options: &Options, driver: &Driver) -> Result<Hash> {
    let mut hasher = Hasher::new();
    hasher.update(format!("{} {} {options:?}", env!("CARGO_PKG_VERSION"), driver.renderer).as_bytes());
    // Names count but folders do not, so that a run can be resumed from another one.
    let mut files = Vec::new();
    for path in plan.files().iter().filter(|path| path.is_file()) {
        let mut one = Hasher::new();
        one.update(path.file_name().unwrap_or_default().as_encoded_bytes()).update(&[0]);
        match File::open(path).and_then(|file| one.update_reader(file)) {
            // Loading went on without it.
            Err(error) if error.kind() == std::io::ErrorKind::PermissionDenied => {}
            read => files.push(*read.map_err(|error| read_error(path, &error))?.finalize().as_bytes()),
        }
    }
    Ok(hasher.update(files.as_flattened()).finalize())
}
