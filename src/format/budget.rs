//! Limits on instancing, with which a small file can ask for any amount of work.

use anyhow::{Result, ensure};

use crate::world::Mesh;

const MAX_PARTS: usize = 1_000_000;
const MAX_TRIANGLES: usize = 500_000_000;
const MAX_BYTES: usize = 800 << 20;

/// What a model has placed so far.
#[derive(Default)]
pub(super) struct Budget {
    visits: usize,
    parts: usize,
    corners: usize,
    bytes: usize,
}

impl Budget {
    /// Counts a step of a walk through nested objects, whether or not it draws anything.
    pub fn visit(&mut self) -> Result<()> {
        self.visits += 1;
        self.check()
    }

    /// Counts the memory of a mesh, however often it is drawn.
    pub fn hold(&mut self, mesh: &Mesh) -> Result<()> {
        let uvs: usize = mesh.uvs.iter().map(|uvs| size_of_val(&uvs[..])).sum();
        self.bytes += size_of_val(&mesh.positions[..]) + size_of_val(&mesh.normals[..]) + uvs;
        self.bytes += size_of_val(&mesh.colors[..]) + size_of_val(&mesh.indices[..]);
        ensure!(self.bytes <= MAX_BYTES, "its meshes expand past the limit of {} MB; simplify it", MAX_BYTES >> 20);
        Ok(())
    }

    pub fn draw(&mut self, mesh: &Mesh) -> Result<()> {
        self.parts += 1;
        self.corners += mesh.corner_count();
        self.check()
    }

    fn check(&self) -> Result<()> {
        ensure!(
            self.visits.max(self.parts) <= MAX_PARTS && self.corners / 3 <= MAX_TRIANGLES,
            "its instances expand past the limit of {MAX_PARTS} parts or {MAX_TRIANGLES} triangles; simplify it"
        );
        Ok(())
    }
}
