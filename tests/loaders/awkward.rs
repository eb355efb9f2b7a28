//! One bracket, saved in many ways.

use super::*;
use crate::loader_tests::common::fixture;

#[test]
fn every_saving_of_the_bracket_has_its_shape() {
    for (name, _) in common::awkward_models().iter().filter(|(name, result)| result != "error" && name != "points.ply")
    {
        let loaded = load_path(&fixture("models/awkward").join(name));
        loaded.assert_sound();
        assert!(loaded.has_no_look(), "{name}");
        // The area is trimesh's.
        assert_close(loaded.area(), if name == "tiny.stl" { 4958.523 * 2_f64.powi(-40) } else { 4958.523 });
    }
}

#[test]
fn damaged_files_load_soundly_or_are_refused() {
    for name in ["clean.stl", "several_solids.stl", "clean.obj", "clean.ply", "ascii_crlf.ply", "points.ply"] {
        survive_damage(name, &std::fs::read(fixture("models/awkward").join(name)).unwrap(), <[u8]>::to_vec);
    }
}
