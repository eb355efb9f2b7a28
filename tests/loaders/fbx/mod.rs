mod animation;
mod materials;
mod nodes;
mod writer;

use crate::format::Clip;
use crate::world::Slot;

use super::*;
use crate::loader_tests::common::fixture;

fn flag(clip: Clip) -> Result<Loaded, String> {
    try_load(&fixture("models/flag.fbx"), &Selection { clip, ..Selection::default() })
}

fn text() -> String {
    std::fs::read_to_string(fixture("models/flag.fbx")).unwrap()
}

#[test]
fn meshes_have_their_places_materials_and_embedded_pictures() {
    let loaded = flag(Clip::First).unwrap();
    assert_eq!((loaded.model.up, loaded.bounds()), (Some(DVec3::Z), [[-1.0, 0.0, 0.0], [2.0, 0.0, 1.0]]));
    assert_eq!((loaded.area_in(RED), loaded.area_in(Vec4::ONE), loaded.warnings.as_str()), (1.0, 2.0, ""));
    let image = &loaded.model.images[loaded.model.materials[1].maps[&Slot::BaseColor].image];
    assert_eq!(image::load_from_memory(&image.bytes).unwrap().into_rgb8().into_raw(), [0, 0, 255]);
}

#[test]
fn the_skin_follows_the_first_take_that_moves_and_repeats() {
    let mut loaded = flag(Clip::First).unwrap();
    assert_close(loaded.model.duration, 2.0);
    for (time, top) in [(0.5, 2.0), (1.5, 4.0), (3.0, 3.0)] {
        loaded.time = time;
        assert_close(loaded.bounds()[1][2], top);
    }
    assert!(loaded.model.parts[0].transform.is_fixed() && loaded.model.parts[0].mesh.is_fixed());
}

#[test]
fn takes_are_chosen_by_name_and_none_is_the_rest_pose() {
    let rest = flag(Clip::None).unwrap();
    assert_eq!((rest.bounds()[1][2], rest.model.duration), (2.0, 0.0));
    assert_close(flag(Clip::Named("Rise".into())).unwrap().model.duration, 2.0);
    assert_mentions(&flag(Clip::Named("Fall".into())).err().unwrap(), &["Fall", "Rise"]);
}

#[test]
fn bad_files_are_refused_by_their_cause() {
    assert_refused("a.fbx", text().replace("0,1,2,-4", "0,1,9,-4"), &["index"]);
    for end in [1500, text().find("C: \"OO\",10,0").unwrap()] {
        assert_refused("a.fbx", &text()[..end], &["truncated"]);
    }
    let cycle = text().replace("\"OO\",1,0", "\"OO\",1,10").replace("\"OO\",10,0", "\"OO\",10,1");
    assert_refused("a.fbx", cycle, &["Cyclic"]);
}

#[test]
fn damaged_files_load_soundly_or_are_refused() {
    survive_damage("a.fbx", text().as_bytes(), <[u8]>::to_vec);
}
