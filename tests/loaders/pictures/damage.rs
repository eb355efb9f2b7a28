//! Damaged files. A panic fails these tests, and so does a huge allocation, which aborts them.

use exr::prelude::{Blocks, Compression, Encoding, Image, LineOrder, SpecificChannels, Vec2, WritableImage};

use super::*;
use crate::loader_tests::common::dds;

fn exr(compression: Compression, blocks: Blocks) -> Vec<u8> {
    let channels = SpecificChannels::rgb(|Vec2(x, y): Vec2<usize>| (x as f32 / 8.0, y as f32 / 8.0, 0.5_f32));
    let encoding = Encoding { compression, blocks, line_order: LineOrder::Increasing };
    let mut bytes = Cursor::new(Vec::new());
    Image::from_encoded_channels((24, 16), encoding, channels).write().to_buffered(&mut bytes).unwrap();
    bytes.into_inner()
}

/// One level of [`ktx2`], as a Zstandard frame of one raw block.
fn ktx2_in_zstd() -> Vec<u8> {
    let mut bytes = ktx2(&[[255; 4]]);
    bytes.splice(148..148, *b"\x28\xb5\x2f\xfd\x60\0\0\x01\x08\0");
    (bytes[44], bytes[88]) = (2, 10);
    bytes
}

fn every_format() -> Vec<Vec<u8>> {
    let mut all = FORMATS.map(|format| encoded(noise(24, 16), format)).to_vec();
    all.extend(jpeg::every_kind(48, 32));
    all.push(interlaced(&DynamicImage::from(noise(24, 16)).into_luma8()));
    all.push(encoded(DynamicImage::from(noise(24, 16)).into_rgb32f(), ImageFormat::Hdr));
    all.extend([ktx2(&[[255; 4]; 3]), ktx2_in_zstd()]);
    all.extend([dds(8, 2, b"DX10", Some(71), &[7; 40]), dds(8, 1, b"DXT5", None, &[7; 64])]);
    for compression in [Compression::RLE, Compression::ZIP16, Compression::PIZ, Compression::DWAA(None)] {
        all.extend([Blocks::ScanLines, Blocks::Tiles(Vec2(16, 16))].map(|blocks| exr(compression, blocks)));
    }
    all.iter().for_each(|bytes| drop(within(bytes, Content::Photo, 8)));
    all
}

fn survives(bytes: &[u8], side: u32) {
    // A damaged header can ask for a picture that is within the limits but slow.
    if size_of(bytes).is_ok_and(|size| size.pixels() < 1 << 20) {
        match decode(bytes, Content::Photo, Size::square(side)) {
            Ok(image) => assert!(Size::of(&image).longest_side() <= side),
            Err(error) => assert!(!is_out_of_memory(&error)),
        }
    }
}

#[test]
fn damaged_pictures_never_panic() {
    let rounds = std::env::var("RTT_MUTATIONS").map_or(150, |rounds| rounds.parse().unwrap());
    let mut random = fastrand::Rng::with_seed(6);
    for original in every_format() {
        for _ in 0..rounds {
            let mut bytes = original.clone();
            for _ in 0..random.usize(1..4) {
                let at = random.usize(..bytes.len());
                bytes[at] = if random.bool() { random.u8(..) } else { bytes[at] ^ 1 << random.u8(..8) };
            }
            survives(&bytes, random.u32(1..16));
        }
    }
}

#[test]
fn a_huge_number_anywhere_in_a_header_is_survived() {
    for original in every_format() {
        for at in 0..original.len().min(500) {
            for high_byte in [0x3f, 0xff] {
                let mut bytes = original.clone();
                bytes[at] = high_byte;
                survives(&bytes, 8);
            }
        }
    }
}

#[test]
fn an_impossible_size_is_called_corrupt() {
    let mut level = ktx2_in_zstd();
    level[102] = 0x25;
    let mut window = exr(Compression::ZIP16, Blocks::ScanLines);
    let right = memchr::memmem::find(&window, b"dataWindow\0box2i\0").unwrap() + 17 + 4 + 8;
    window[right + 3] = 0x30;
    for bytes in [level, window] {
        assert_mentions(&refusal(&bytes, 8), &["corrupt", "claims"]);
    }
}
