use super::*;

/// Facets of area 1, 2, 3 and so on, with these attributes.
fn binary(header: &[u8], attributes: &[u16]) -> Vec<u8> {
    let mut bytes = header.to_vec();
    bytes.resize(80, b' ');
    bytes.extend((attributes.len() as u32).to_le_bytes());
    for (number, attribute) in attributes.iter().enumerate() {
        let numbers = [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 2.0, 0.0, 0.0, 0.0, number as f32 + 1.0, 0.0];
        bytes.extend(numbers.iter().flat_map(|number| number.to_le_bytes()).chain(attribute.to_le_bytes()));
    }
    bytes
}

const TEXT: &str = "solid my facet\nfacet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 2.5 0 0\nvertex 0 2 0\n\
                    endloop\nendfacet\nendsolid my facet\n";

#[test]
fn viscam_colours_have_blue_lowest() {
    let loaded = load("a.stl", binary(b"", &[0x801f, 0xfc00, 0x001f]));
    assert_eq!([BLUE, RED].map(|color| loaded.area_in(color)), [1.0, 2.0]);
    assert_eq!(loaded.model.up, Some(DVec3::Z));
}

#[test]
fn magics_colours_have_red_lowest_and_a_default() {
    let header = b"COLOR=\x00\xff\x00\xff";
    let loaded = load("a.stl", binary(header, &[0x001f, 0x7c00, 0x8000]));
    assert_eq!([RED, BLUE, GREEN].map(|color| loaded.area_in(color)), [1.0, 2.0, 3.0]);
    assert_eq!(load("a.stl", binary(header, &[0, 0])).area_in(GREEN), 3.0);
}

#[test]
fn padding_in_the_attribute_is_no_colour() {
    for attribute in [0x2020, 0xffff, 0x8000] {
        assert!(load("a.stl", binary(b"", &[attribute; 2])).has_no_look());
    }
}

#[test]
fn colours_that_start_late_in_a_long_file_stay_on_their_facets() {
    let mut attributes = vec![0; 9000];
    attributes[6000] = 0xfc00;
    assert_eq!(load("a.stl", binary(b"solid", &attributes)).area_in(RED), 6001.0);
}

#[test]
fn text_is_read_however_it_was_saved() {
    let utf16: Vec<_> = format!("\u{feff}{TEXT}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [TEXT.to_uppercase(), TEXT.replace('\n', "\r"), TEXT.replace('\n', " "), TEXT.replace('.', ",")];
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        let loaded = load("a.stl", bytes);
        assert_eq!((loaded.area(), loaded.warnings.as_str()), (2.5, ""));
    }
}

#[test]
fn a_file_that_stops_early_says_so() {
    assert_refused("a.stl", &TEXT[..60], &["truncated"]);
    assert_refused("a.stl", &binary(b"solid", &[0; 3])[..200], &["truncated", "3 triangles"]);
    assert_refused("a.stl", "Not found\n", &["no STL solid"]);
}

#[test]
fn text_with_no_last_line_is_whole_only_if_its_surface_is_closed() {
    let corners = ["0 0 0", "1 0 0", "0 1 0", "0 -0 1"];
    let facet = |facet: [usize; 3]| {
        let [a, b, c] = facet.map(|corner| corners[corner]);
        format!("facet normal 0 0 0\nouter loop\nvertex {a}\nvertex {b}\nvertex {c}\nendloop\nendfacet\n")
    };
    let facets = [[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]].map(facet);
    for count in 0..4 {
        let cut = format!("solid\n{}", facets[..count].concat());
        assert_refused("a.stl", &cut, &["truncated", "endsolid"]);
        assert_refused("a.stl", format!("{TEXT}{cut}"), &["truncated"]);
    }
    let whole = load("a.stl", format!("{TEXT}solid\n{}", facets.concat()));
    assert_close(whole.area(), 4.0 + 0.75_f64.sqrt());
    assert_mentions(&whole.warnings, &["endsolid"]);
}

#[test]
fn shared_vertices_leave_every_facet_as_it_was() {
    let loaded = load("a.stl", binary(b"", &vec![0; 100_000]));
    assert!(loaded.facings().iter().zip(1..).all(|(facing, area)| facing.z == f64::from(area)));
    assert!(loaded.model.parts[0].mesh.at(0.0).positions.len() < 101_000);
}
