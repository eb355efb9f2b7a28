//! TIFF's layouts, in files of one row that are written here.

use super::*;

const BITS: u16 = 258;
const SPACE: u16 = 262;
const SAMPLES: u16 = 277;
const TILE_WIDTH: u16 = 322;
const EXTRAS: u16 = 338;

/// Two pixels, big-endian and deflated, with these strips or tiles. Several mean planes.
fn tiff(tags: &[(u16, &[u16])], planes: &[&[u8]]) -> Vec<u8> {
    let (mut body, mut starts, mut lengths) = (Vec::new(), Vec::new(), Vec::new());
    for plane in planes {
        let mut strip = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
        strip.write_all(plane).unwrap();
        let strip = strip.finish().unwrap();
        starts.push(8 + body.len() as u16);
        lengths.push(strip.len() as u16);
        body.extend(strip);
    }
    let layout = [planes.len().min(2) as u16];
    let usual: [(u16, &[u16]); 7] =
        [(256, &[2]), (257, &[1]), (BITS, &[8]), (259, &[8]), (273, &starts), (279, &lengths), (284, &layout)];
    let mut tags: std::collections::BTreeMap<_, _> = usual.iter().chain(tags).copied().collect();
    if tags.contains_key(&TILE_WIDTH) {
        for (of_strips, of_tiles) in [(273, 324), (279, 325)] {
            let values = tags.remove(&of_strips).unwrap();
            tags.insert(of_tiles, values);
        }
    }
    let mut directory = (tags.len() as u16).to_be_bytes().to_vec();
    for (tag, values) in tags {
        directory.extend([tag, 3, 0, values.len() as u16].map(u16::to_be_bytes).concat());
        let mut field: Vec<_> = values.iter().flat_map(|value| value.to_be_bytes()).collect();
        if field.len() > 4 {
            let start = (8 + body.len() as u32).to_be_bytes();
            body.extend(std::mem::replace(&mut field, start.to_vec()));
        }
        field.resize(4, 0);
        directory.extend(field);
    }
    [b"MM\0*", &(8 + body.len() as u32).to_be_bytes()[..], &body, &directory, &[0; 4]].concat()
}

fn pixels(bytes: &[u8], content: Content) -> Vec<u8> {
    within(bytes, content, 2).into_rgba8().into_raw()
}

#[test]
fn an_unspecified_sample_is_a_maps_alpha_and_does_not_upset_the_predictor() {
    for extras in [&[0][..], &[0, 0]] {
        let count = 3 + extras.len();
        let row = [&[10, 20, 30, 40, 50][..count], &[1, 2, 3, 4, 5][..count]].concat();
        let bytes = tiff(&[(SPACE, &[2]), (SAMPLES, &[count as u16]), (EXTRAS, extras), (317, &[2])], &[&row]);
        assert_eq!(pixels(&bytes, Content::ColorMap), [10, 20, 30, 40, 11, 22, 33, 44]);
        assert_eq!(pixels(&bytes, Content::Photo), [10, 20, 30, 255, 11, 22, 33, 255]);
    }
}

#[test]
fn each_layout_gives_its_colours() {
    let check = |tags: &[(u16, &[u16])], planes: &[&[u8]], expected: [u8; 8]| {
        assert_eq!(pixels(&tiff(tags, planes), Content::Photo), expected, "{tags:?}");
    };
    let grey_alpha = [(SPACE, &[1][..]), (SAMPLES, &[2]), (EXTRAS, &[2]), (BITS, &[16])];
    check(&grey_alpha, &[&[1, 1, 2, 2, 3, 3, 4, 4]], [1, 1, 1, 2, 3, 3, 3, 4]);
    check(&[(SPACE, &[0]), (BITS, &[4])], &[&[0x0e]], [255, 255, 255, 255, 17, 17, 17, 255]);
    let palette = [(SPACE, &[3][..]), (BITS, &[1]), (320, &[65535, 0, 0, 257, 0, 514])];
    check(&palette, &[&[0x80]], [0, 1, 2, 255, 255, 0, 0, 255]);
    let inks = [(SPACE, &[5][..]), (SAMPLES, &[4])];
    check(&inks, &[&[255, 0], &[0, 0], &[0, 255], &[0, 204]], [0, 255, 255, 255, 51, 51, 0, 255]);
    // Each tile is a pixel above a row of padding.
    let tiled = [(SPACE, &[2][..]), (SAMPLES, &[3]), (TILE_WIDTH, &[1]), (323, &[2])];
    check(&tiled, &[&[1, 9], &[2, 9], &[3, 9], &[4, 9], &[5, 9], &[6, 9]], [1, 3, 5, 255, 2, 4, 6, 255]);
    let associated = [(SPACE, &[2][..]), (SAMPLES, &[5]), (EXTRAS, &[0, 1])];
    check(&associated, &[&[51, 20, 0, 9, 51, 1, 2, 3, 9, 255]], [255, 100, 0, 51, 1, 2, 3, 255]);
}

#[test]
fn what_would_come_out_wrong_is_refused() {
    assert_mentions(&refusal(&tiff(&[(SPACE, &[8]), (SAMPLES, &[3])], &[&[0; 6]]), 2), &["not RGB"]);
    assert_mentions(&refusal(&tiff(&[(SPACE, &[1]), (266, &[2])], &[&[0; 2]]), 2), &["reverse order"]);
    assert_mentions(&refusal(&tiff(&[(SPACE, &[3]), (320, &[0; 6])], &[&[0; 2]]), 2), &["corrupt"]);
}
