use std::io::{Cursor, Write};

use crate::world::{AlphaMode, Slot, Wrap};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::*;

const ROOT: &str = "3D/3dmodel.model";

/// A Zip64 archive.
fn archive(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in entries {
        zip.start_file(*name, SimpleFileOptions::default().large_file(true)).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn document(resources: &str, item: u32) -> Vec<u8> {
    format!(r#"<model><resources>{resources}</resources><build><item objectid="{item}"/></build></model>"#).into()
}

/// An object with a triangle of area 1 for each string of further attributes.
fn object(attributes: &str, triangles: &[&str]) -> String {
    let triangles: String = triangles.iter().map(|more| format!(r#"<triangle v1="0" v2="1" v3="2"{more}/>"#)).collect();
    let vertices =
        r#"<vertex x="0" y="0" z="0"/><vertex x="2" y="0" z="0" /><!-- > --><vertex z='0' y='1' x='0'></vertex>"#;
    format!(
        "<object {attributes}><mesh><vertices>{vertices}</vertices><triangles>{triangles}</triangles></mesh></object>"
    )
}

fn group(id: u32, members: &[u32]) -> String {
    let components: String = members.iter().map(|id| format!(r#"<component objectid="{id}"/>"#)).collect();
    format!(r#"<object id="{id}"><components>{components}</components></object>"#)
}

fn package(resources: &str, item: u32) -> Vec<u8> {
    archive(&[(ROOT, &document(resources, item))])
}

#[test]
fn components_in_other_parts_are_placed_in_the_roots_unit() {
    let rels =
        br#"<Relationships><Relationship Target="/3D/My%20Root.model" Type="http://x/3dmodel"/></Relationships>"#;
    let root = br#"<model unit="centimeter"><metadata name="Title">caf"#.iter().chain(b"\xe9").chain(
        br#"</metadata><resources><object id="1"><components>
        <component p:path="/3D/Part.model" objectid="1" transform="0 1 0 -1 0 0 0 0 1 5 0 0"/>
        </components></object></resources><build><item objectid="1" transform="2 0 0 0 2 0 0 0 2 0 0 7"/></build></model>"#,
    );
    let part = format!(r#"<model unit="meter"><resources>{}</resources></model>"#, object(r#"id="1""#, &[""]));
    let root: Vec<_> = root.copied().collect();
    let entries = [("_rels/.rels", &rels[..]), ("3D/my root.model", &root), ("3d/part.model", part.as_bytes())];
    let loaded = load("a.3mf", archive(&entries));
    assert_eq!(loaded.bounds(), [[-190.0, 0.0, 7.0], [10.0, 400.0, 7.0]]);
    assert!(loaded.has_no_look() && loaded.model.up == Some(DVec3::Z));
}

fn coloured() -> Vec<u8> {
    let resources = r##"<basematerials id="1"><base name="a" displaycolor="#FF0000"/><base displaycolor="#0000FF"/></basematerials>
        <m:colorgroup id="2"><m:color color="#FF800010"/><m:color color="#00FF00FF"/></m:colorgroup>
        <m:compositematerials id="3" matid="1" matindices="0 1"><m:composite values="1 3"/></m:compositematerials>
        <m:multiproperties id="4" pids="1 2"><m:multi pindices="0 1"/></m:multiproperties>
        <m:texture2d id="5" path="/3D/t.png" tilestyleu="mirror"/>
        <m:texture2dgroup id="6" texid="5"><m:tex2coord u="0.5" v="0.25"/></m:texture2dgroup>
        <m:multiproperties id="7" pids="1 6"><m:multi pindices="1 0"/></m:multiproperties>"##;
    let triangles = [
        "",
        "",
        r#" p1="1""#,
        r#" pid="2" p1="0" p2="1" p3="1""#,
        r#" pid="3" p1="0""#,
        r#" pid="4" p1="0""#,
        r#" pid="7" p1="0""#,
    ];
    document(&(resources.to_owned() + &object(r#"id="9" pid="1" pindex="0""#, &triangles)), 9)
}

#[test]
fn triangles_take_every_kind_of_property() {
    let loaded = load("a.3mf", archive(&[(ROOT, &coloured()), ("3D/t.png", &png([7; 4]))]));
    let colors = [RED, BLUE, Vec4::new(1.0, HALF, 0.0, 1.0), Vec4::new(0.25, 0.0, 0.75, 1.0), GREEN];
    assert_eq!(colors.map(|color| loaded.area_in(color)), [2.0, 2.0, 1.0, 1.0, 1.0]);
    let decal = loaded.model.parts.last().unwrap();
    let material = &loaded.model.materials[decal.material.unwrap()];
    assert_eq!(
        (material.alpha_mode, material.maps[&Slot::BaseColor].wrap),
        (AlphaMode::Blend, [Wrap::Mirror, Wrap::Repeat])
    );
    assert_eq!(decal.mesh.at(0.0).uvs[0][0].to_array(), [0.5, 0.75]);
    assert!(loaded.corners_of(decal).iter().all(|corner| corner.z > 0.0 && corner.z < 0.01));
    assert_mentions(&load("a.3mf", archive(&[(ROOT, &coloured())])).warnings, &["/3D/t.png", "missing"]);
}

#[test]
fn a_base_material_of_alpha_zero_is_invisible_beside_opaque_ones() {
    let materials =
        r##"<basematerials id="1"><base displaycolor="#FF0000"/><base displaycolor="#0000FF00"/></basematerials>"##;
    let loaded = load(
        "a.3mf",
        package(&(materials.to_owned() + &object(r#"id="9" pid="1" pindex="0""#, &["", r#" p1="1""#])), 9),
    );
    assert_eq!([RED, BLUE.with_w(0.0)].map(|color| loaded.area_in(color)), [1.0, 1.0]);
}

#[test]
fn a_mixture_of_nothing_has_equal_shares() {
    let resources = r##"<basematerials id="1"><base displaycolor="#FF0000"/><base displaycolor="#0000FF"/></basematerials>
        <m:compositematerials id="2" matid="1" matindices="0 1"><m:composite values="0 0"/></m:compositematerials>"##;
    let loaded = load("a.3mf", package(&(resources.to_owned() + &object(r#"id="9" pid="2" pindex="0""#, &[""])), 9));
    assert_eq!(loaded.area_in(Vec4::new(0.5, 0.0, 0.5, 1.0)), 1.0);
}

#[test]
fn a_layer_that_multiplies_covers_a_base_material() {
    let resources = r##"<basematerials id="1"><base displaycolor="#FF0000"/></basematerials>
        <m:colorgroup id="2"><m:color color="#00FF0080"/></m:colorgroup>
        <m:multiproperties id="3" pids="1 2" blendmethods="multiply"><m:multi pindices="0 0"/></m:multiproperties>"##;
    let loaded = load("a.3mf", package(&(resources.to_owned() + &object(r#"id="9" pid="3" pindex="0""#, &[""])), 9));
    assert_eq!(loaded.area_in(GREEN), 1.0);
}

/// The pixels along the middle of a square whose corners take properties 0 to 3 of `group`. Its own colour is green.
fn across_a_square(resources: &str, group: u32) -> impl Fn(u32) -> [u8; 4] + use<> {
    let square = format!(
        r##"<m:colorgroup id="1"><m:color color="#00FF00"/></m:colorgroup>{resources}<object id="9" pid="1" pindex="0"><mesh>
        <vertices><vertex x="0" y="0" z="0"/><vertex x="1" y="0" z="0"/><vertex x="1" y="0" z="1"/><vertex x="0" y="0" z="1"/></vertices>
        <triangles><triangle v1="0" v2="1" v3="2" pid="{group}" p1="0" p2="1" p3="2"/>
        <triangle v1="0" v2="2" v3="3" pid="{group}" p1="0" p2="2" p3="3"/></triangles></mesh></object>"##
    );
    let sandbox = Sandbox::new();
    let path = sandbox.write("a.3mf", archive(&[(ROOT, &document(&square, 9)), ("3D/t.png", &png([255, 0, 0, 255]))]));
    let white = format!("--env={}", sandbox.write("white.png", png([255; 4])).display());
    let picture = snapshot(&path, &["--size=101", "--view=front", "--orthographic", &white]);
    move |x| picture.get_pixel(x, 50).0
}

#[test]
fn a_gradient_runs_through_srgb_values() {
    let colors = ["000000", "FFFFFF", "FFFFFF", "000000"].map(|color| format!(r##"<m:color color="#{color}"/>"##));
    let middle = across_a_square(&format!(r#"<m:colorgroup id="2">{}</m:colorgroup>"#, colors.concat()), 2)(50);
    // Half of the light would be 188.
    assert!(middle[0].abs_diff(128) < 6, "{middle:?}");
}

#[test]
fn a_texture_that_is_not_tiled_ends_at_its_edges() {
    let resources = r##"<m:texture2d id="2" path="/3D/t.png" tilestyleu="none"/><m:texture2dgroup id="3" texid="2">
        <m:tex2coord u="-1" v="3"/><m:tex2coord u="2" v="3"/><m:tex2coord u="2" v="4"/><m:tex2coord u="-1" v="4"/></m:texture2dgroup>
        <m:colorgroup id="4"><m:color color="#0000FF"/></m:colorgroup><m:multiproperties id="5" pids="4 3">
        <m:multi pindices="0 0"/><m:multi pindices="0 1"/><m:multi pindices="0 2"/><m:multi pindices="0 3"/></m:multiproperties>"##;
    // On its own it leaves the object's green, and as a layer it leaves the blue below.
    for (group, around) in [(3, 1), (5, 2)] {
        let pixel = across_a_square(resources, group);
        let strongest = |x| (0..3).max_by_key(|&channel| pixel(x)[channel]).unwrap();
        assert_eq!([20, 50, 80].map(strongest), [around, 0, around]);
    }
}

fn bambu(root: &[u8]) -> Vec<u8> {
    let settings = br#"<config><object id="9"><metadata key="extruder" value="1"/>
        <part id="1" subtype="normal_part"/><part id="1" subtype="modifier_part"/><part id="1" subtype="negative_part"/>
        <part id="2" subtype="normal_part"><metadata key="extruder" value="2"/></part></object></config>"#;
    let colors = br##"{"filament_colour": ["#FF0000", "#00FF00", "#0000FF"]}"##;
    archive(&[(ROOT, root), ("Metadata/model_settings.config", settings), ("Metadata/project_settings.config", colors)])
}

fn painted_parts() -> Vec<u8> {
    // Quartered, with one quarter in filament 3 and the rest unpainted.
    let painted = object(r#"id="2""#, &["", r#" paint_color="0000C3""#]);
    document(&(object(r#"id="1""#, &[""]) + &painted + &group(9, &[1, 1, 1, 2])), 9)
}

#[test]
fn a_bambu_project_has_its_printed_parts_in_their_filaments() {
    let loaded = load("a.3mf", bambu(&painted_parts()));
    assert_eq!((loaded.area(), [RED, GREEN, BLUE].map(|color| loaded.area_in(color))), (3.0, [1.0, 1.75, 0.25]));
    assert_mentions(&loaded.warnings, &["negative volumes"]);
    assert_eq!(load("a.3mf", bambu(&document(&object(r#"id="1""#, &[""]), 1))).area_in(RED), 1.0);
}

#[test]
fn a_prusa_project_has_its_printed_volumes_in_their_filaments() {
    let volume = |first, last, kind, extruder| {
        format!(
            r#"<volume firstid="{first}" lastid="{last}"><metadata type="volume" key="volume_type" value="{kind}"/>
            <metadata type="volume" key="extruder" value="{extruder}"/></volume>"#
        )
    };
    let volumes = [volume(0, 1, "ModelPart", 0), volume(2, 4, "SupportBlocker", 0), volume(5, 5, "ModelPart", 2)];
    let settings = format!(r#"<config><object id="1">{}</object></config>"#, volumes.concat());
    let entries = [
        (ROOT, &document(&object(r#"id="1""#, &[""; 6]), 1)[..]),
        ("Metadata/Slic3r_PE_model.config", settings.as_bytes()),
        ("Metadata/Slic3r_PE.config", b"; extruder_colour = \"\";#0000FF\n; filament_colour = #FF0000;#00FF00\n"),
    ];
    let loaded = load("a.3mf", archive(&entries));
    assert_eq!((loaded.area(), loaded.area_in(RED), loaded.area_in(BLUE)), (3.0, 2.0, 1.0));
}

/// Items of one triangle, 2 by 1, at these places.
fn spread(places: &[[u32; 2]]) -> Vec<u8> {
    let item = |[x, y]: &[u32; 2]| format!(r#"<item objectid="1" transform="1 0 0 0 1 0 0 0 1 {x} {y} 0"/>"#);
    let items: String = places.iter().map(item).collect();
    format!("<model><resources>{}</resources><build>{items}</build></model>", object(r#"id="1""#, &[""])).into()
}

#[test]
fn plates_are_drawn_close_together_or_one_alone() {
    let plate = |name: &str, instances: &[u32]| {
        let instance = |it| {
            format!(
                r#"<model_instance><metadata key="object_id" value="1"/><metadata key="instance_id" value="{it}"/></model_instance>"#
            )
        };
        let instances: String = instances.iter().map(instance).collect();
        format!(r#"<plate><metadata key="plater_name" value="{name}"/>{instances}</plate>"#)
    };
    let settings = format!("<config>{}{}{}</config>", plate("body", &[0, 2]), plate("", &[]), plate("lid", &[1]));
    let model = spread(&[[100, 100], [700, 100], [100, 103], [0, 900]]);
    let sandbox = Sandbox::new();
    let path =
        sandbox.write("a.3mf", archive(&[(ROOT, &model), ("Metadata/model_settings.config", settings.as_bytes())]));
    let all = load_path(&path);
    let ([low, high], corners) = (all.bounds(), all.corners(Topology::Triangles));
    assert!(high[0] - low[0] < 7.0 && high[1] - low[1] < 7.0, "{low:?} to {high:?}");
    assert_eq!([corners[0], corners[3]].map(|it| it.to_array()), [[100.0, 100.0, 0.0], [100.0, 103.0, 0.0]]);
    for (one, other) in [(0, 6), (3, 6), (0, 9), (3, 9), (6, 9)] {
        assert!((corners[one] - corners[other]).abs().cmpgt(DVec3::new(2.0, 1.0, 0.0)).any(), "they overlap");
    }
    let one = |name: &str| try_load(&path, &Selection { scene: Some(name.into()), ..Selection::default() });
    assert_eq!(["lid", "1"].map(|name| one(name).unwrap().bounds()), [[[700.0, 100.0, 0.0], [702.0, 101.0, 0.0]]; 2]);
    assert_mentions(&one("base").err().unwrap(), &["plate", "body", "lid"]);
}

#[test]
fn prusa_beds_are_brought_together_unless_something_is_off_them() {
    let width = |places: &[[u32; 2]]| {
        let bed = ("Metadata/Slic3r_PE.config", &b"; bed_shape = 0x0,400x0,400x300,0x300\n"[..]);
        let [low, high] = load("a.3mf", archive(&[(ROOT, &spread(places)), bed])).bounds();
        high[0] - low[0]
    };
    assert!(width(&[[10, 10], [510, 10], [890, 690]]) < 7.0);
    assert_eq!(width(&[[10, 10], [390, 10]]), 382.0);
    assert_eq!(width(&[[10, 10], [450, 10], [510, 10]]), 502.0);
}

/// The colour of each triangle that is painted with one of `codes`, and the warnings.
fn painted(attribute: &str, codes: &[&str], settings: &[(&str, &[u8])]) -> (Vec<Vec4>, String) {
    let triangles: Vec<_> = codes.iter().map(|code| format!(r#" {attribute}="{code}""#)).collect();
    let root = document(&object(r#"id="1""#, &triangles.iter().map(String::as_str).collect::<Vec<_>>()), 1);
    let loaded = load("a.3mf", archive(&[&[(ROOT, &root[..])], settings].concat()));
    (loaded.model.parts.iter().map(|part| loaded.color(part, 0).unwrap()).collect(), loaded.warnings)
}

#[test]
fn mixed_filaments_blend_as_pigments() {
    let settings = br##"{"filament_colour": ["#0000FF", "#FFFF00", "#FF0000"], "mixed_filament_definitions":
        "1,3,0,0,50,0,g,w,d1;1,2,1,1,50,0,g,w,m2,d0,u7;1,3,1,100;2,1,1,1,0,0,g,w,d0,11,1;1,2,1,1,0,0,g123,w0/0/5"}"##;
    let codes = ["1C", "2C", "3C", "4C", "9C"];
    let (colors, warnings) = painted("paint_color", &codes, &[("Metadata/project_settings.config", settings)]);
    assert!(colors[0].y > 2.0 * colors[0].x.max(colors[0].z), "blue and yellow are {}", colors[0]);
    for (found, expected) in colors[1..].iter().zip([RED, RED.max(GREEN), RED, BLUE]) {
        assert!(found.abs_diff_eq(expected, 1e-3), "{found} is not {expected}");
    }
    assert_mentions(&warnings, &["filament 12"]);
}

#[test]
fn prusas_mixed_filaments_have_their_stated_colour_or_a_blend() {
    let mixtures = br##"{"virtual_extruders": [{"id": 35, "color": "#00FF00"},
        {"id": 3, "components": [{"extruder": 1, "ratio": 0.5}, {"extruder": 2, "ratio": 0.5}]}]}"##;
    let settings = [
        ("Metadata/Slic3r_PE.config", &b"; filament_colour = #FF0000;#0000FF\n"[..]),
        ("Metadata/Prusa_Slicer_full_spectrum.json", mixtures),
    ];
    let (colors, warnings) = painted("slic3rpe:mmu_segmentation", &["12EC", "0C"], &settings);
    assert_eq!((colors[0], warnings.as_str()), (GREEN, ""));
    assert!(colors[1].x == colors[1].z && colors[1].x > 2.0 * colors[1].y, "red and blue are {}", colors[1]);
}

pub(super) fn sliced(preview: &[u8]) -> Vec<u8> {
    archive(&[(ROOT, b"<model><resources/><build/></model>"), ("Metadata/plate_1.png", preview)])
}

#[test]
fn a_sliced_file_gives_its_preview_and_says_so() {
    let loaded = load("a.gcode.3mf", sliced(&png([7; 4])));
    assert_eq!(loaded.model.preview.unwrap().bytes, png([7; 4]));
    assert_mentions(&loaded.warnings, &["preview"]);
}

#[test]
fn meshes_that_stand_in_for_slices_give_way_to_the_preview() {
    let sliced = |id: u32, more: &str| object(&format!(r#"id="{id}" s:slicestackid="9" {more}"#), &[""]);
    let (rough, exact) = (sliced(1, r#"s:meshresolution="lowres""#), sliced(2, ""));
    let corners = r#"<vertex x="1" y="1" z="1"/>"#.repeat(5) + "</vertices>";
    let resources =
        [rough, exact, sliced(3, "").replace("</vertices>", &corners), group(4, &[1, 2]), group(5, &[1, 3, 3])];
    for (item, parts, warning) in [(1, 0, "preview"), (2, 1, ""), (4, 2, "slices are not drawn"), (5, 0, "preview")] {
        let entries = [(ROOT, &*document(&resources.concat(), item)), ("Metadata/thumbnail.png", &png([7; 4]))];
        let Loaded { model, warnings, .. } = load("a.3mf", archive(&entries));
        assert_eq!((model.parts.len(), model.preview.is_some()), (parts, parts == 0));
        assert!(warnings.contains(warning) && warnings.is_empty() == warning.is_empty(), "{warnings}");
    }
}

#[test]
fn a_beam_is_a_tube_with_round_ends() {
    let beam = r#"<object id="1"><mesh><vertices><vertex x="0" y="0" z="0"/><vertex x="0" y="0" z="10"/></vertices>
        <b:beamlattice radius="1"><b:beams><b:beam v1="0" v2="1"/></b:beams></b:beamlattice></mesh></object>"#;
    let loaded = load("a.3mf", package(beam, 1));
    assert!((loaded.area() / (24.0 * std::f64::consts::PI) - 1.0).abs() < 0.02);
    let corners = loaded.corners(Topology::Triangles);
    assert!(corners.chunks(3).all(|it| facing(it).dot(it[0] - DVec3::Z * 5.0) > -1e-6));
}

#[test]
fn broken_structure_is_refused_by_its_cause() {
    let one = object(r#"id="0""#, &[""]);
    let chain = |length, width| (1..=length).fold(one.clone(), |text, id| text + &group(id, &vec![id - 1; width]));
    assert_refused("a.3mf", package(&(group(1, &[2]) + &group(2, &[1])), 1), &["cycle"]);
    assert_refused("a.3mf", package(&chain(200, 1), 200), &["nest", "limit of 100"]);
    assert_refused("a.3mf", package(&chain(20, 10), 20), &["limit of 1000000 parts"]);
    assert_refused("a.3mf", package(&one, 4), &["object 4"]);
    assert_refused("a.3mf", package(&one.replace(r#"v3="2""#, r#"v3="3""#), 0), &["index 3"]);
    assert_refused("a.3mf", archive(&[(ROOT, b"<model><resources>")]), &["truncated"]);
    assert_refused("a.3mf", archive(&[("notes.txt", b"")]), &["no 3D model"]);
}

#[test]
fn an_archive_that_expands_too_far_is_refused() {
    assert_refused("a.3mf", archive(&[(ROOT, &vec![b' '; 70 << 20])]), &["expands to 70 MB", "limit"]);
}

#[test]
fn damaged_files_load_soundly_or_are_refused() {
    survive_damage("a.3mf", &coloured(), |root| archive(&[(ROOT, root), ("3D/t.png", b"picture")]));
    survive_damage("a.3mf", &painted_parts(), bambu);
    survive_damage("a.3mf", &bambu(&painted_parts()), <[u8]>::to_vec);
}

#[test]
fn a_sliced_file_is_drawn_as_its_preview() {
    let sandbox = Sandbox::new();
    let picture = snapshot(&sandbox.write("a.gcode.3mf", sliced(&png([0, 200, 0, 255]))), &["--size=32"]);
    assert!(picture.pixels().all(|pixel| pixel.0 == [0, 200, 0, 255]));
}
