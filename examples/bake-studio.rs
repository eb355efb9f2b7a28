//! Writes `fixtures/studio.bin` again. Run it after changing the studio, its filtering or the reflectance table.

fn main() -> std::io::Result<()> {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/studio.bin");
    std::fs::write(path, rtt_render::effect::shading::bake_studio())
}
