//! KTX2 images, by themselves and as the textures of a glTF file.

use std::fs;

use qlpipe_scene::image::{self, Image, Samples};
use serde_json::json;

use crate::folder::{Folder, fixture, swatch};

const R8_UNORM: u32 = 9;
const R8G8B8_SRGB: u32 = 29;
const R16G16B16A16_SFLOAT: u32 = 97;
const BC1_RGB_UNORM: u32 = 131;
const ETC2_RGB_UNORM: u32 = 147;

/// A file of one level, with a descriptor that has no blocks.
fn file(format: u32, [width, height]: [u32; 2], metadata: &[&str], data: &[u8]) -> Vec<u8> {
    let mut entries = Vec::new();
    for entry in metadata {
        entries.extend((entry.len() as u32).to_le_bytes().into_iter().chain(entry.bytes()));
        entries.resize(entries.len().next_multiple_of(4), 0);
    }
    let (start, length) = (108 + entries.len() as u32, data.len() as u32);
    let shape = [format, 1, width, height, 0, 0, 1, 1, 0];
    let index = [104, 4, 108, entries.len() as u32, 0, 0, 0, 0, start, 0, length, 0, length, 0, 4];
    let words = shape.into_iter().chain(index).flat_map(u32::to_le_bytes);
    b"\xabKTX 20\xbb\r\n\x1a\n".iter().copied().chain(words).chain(entries).chain(data.iter().copied()).collect()
}

fn read(bytes: &[u8]) -> Result<Image<'static>, String> {
    image::read(&Folder::new().put("a.ktx2", bytes)).map_err(|error| error.cause)
}

fn basis(name: &str) -> Vec<u8> {
    fs::read(fixture("compressed").join(name)).unwrap()
}

#[test]
fn basis_images_decode_to_their_four_colours() {
    let colors = [[220, 40, 40, 255], [40, 200, 60, 255], [50, 60, 210, 255], [230, 220, 60, 128]];
    for (name, tolerance) in [("etc1s.ktx2", 10), ("uastc.ktx2", 1)] {
        let image = read(&basis(name)).unwrap();
        assert_eq!((image.width, image.height), (16, 8));
        for (at, pixel) in image.to_rgba8().unwrap().chunks(4).enumerate() {
            let wanted = colors[at / 64 * 2 + at % 16 / 8];
            assert!(
                pixel.iter().zip(wanted).all(|(own, wanted)| own.abs_diff(wanted) <= tolerance),
                "{name}: {pixel:?}"
            );
        }
    }
}

#[test]
fn plain_and_block_formats_follow_their_metadata() {
    let bytes = |file: Vec<u8>| read(&file).unwrap().to_rgba8().unwrap();
    assert_eq!(bytes(file(R8G8B8_SRGB, [1, 2], &[], &[1, 2, 3, 4, 5, 6])), [1, 2, 3, 255, 4, 5, 6, 255]);
    let metadata = ["KTXorientation\0ru\0", "KTXswizzle\x000r1r\0"];
    assert_eq!(bytes(file(R8_UNORM, [1, 2], &metadata, &[7, 9])), [0, 9, 255, 9, 0, 7, 255, 7]);
    // The end points are red and blue, and only the second texel of the block takes the second.
    let block = [0, 0xf8, 0x1f, 0, 0b0100, 0, 0, 0];
    assert_eq!(bytes(file(BC1_RGB_UNORM, [2, 1], &[], &block)), [255, 0, 0, 255, 0, 0, 255, 255]);
    let halves = file(R16G16B16A16_SFLOAT, [1, 1], &[], &[0, 0x44, 0, 0x38, 0, 0, 0, 0x3c]);
    assert_eq!(read(&halves).unwrap().samples, Samples::F32(vec![4.0, 0.5, 0.0, 1.0].into()));
}

#[test]
fn what_cannot_be_read_is_refused_with_its_cause() {
    let with_word = |name: &str, at: usize, word: u32| {
        let mut bytes = basis(name);
        bytes[at..][..4].copy_from_slice(&word.to_le_bytes());
        bytes
    };
    for (bytes, expected) in [
        (file(ETC2_RGB_UNORM, [4, 4], &[], &[0; 8]), "ETC2_R8G8B8_UNORM_BLOCK is not supported"),
        (file(R8_UNORM, [2, 2], &[], &[0; 3]), "cut short"),
        (with_word("etc1s.ktx2", 20, 20000), "over the limit of 16384 pixels a side"),
        (with_word("etc1s.ktx2", 36, 6), "only 2D images"),
        // The length of the first level once it is decompressed.
        (with_word("uastc.ktx2", 100, 1 << 20), "corrupt"),
    ] {
        let cause = read(&bytes).unwrap_err();
        assert!(cause.contains(expected), "{cause}");
    }
}

#[test]
fn short_files_are_refused_and_damaged_ones_never_panic() {
    for whole in ["etc1s.ktx2", "uastc.ktx2"].map(basis) {
        for at in 12..whole.len() {
            assert!(read(&whole[..at]).unwrap_err().contains("cut short"), "{at}");
            let mut damaged = whole.clone();
            damaged[at] ^= 1 << (at % 7);
            _ = read(&damaged);
        }
    }
}

#[test]
fn a_gltf_texture_prefers_its_ktx2_or_webp_image() {
    let folder = Folder::new();
    folder.put("a.ktx2", basis("uastc.ktx2"));
    folder.put("fallback.png", swatch([9; 4]));
    image::write(&folder.path("a.webp"), &read(&basis("etc1s.ktx2")).unwrap()).unwrap();
    let document = json!({
        "asset": {"version": "2.0"}, "extensionsRequired": ["KHR_texture_basisu", "EXT_texture_webp"],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "mode": 0, "material": 0}]}],
        "accessors": [{"type": "VEC3", "componentType": 5126, "count": 1}],
        "materials": [{"emissiveTexture": {"index": 0}, "normalTexture": {"index": 1}}],
        "textures": [
            {"extensions": {"KHR_texture_basisu": {"source": 1}}},
            {"source": 0, "extensions": {"EXT_texture_webp": {"source": 2}}},
        ],
        "images": [{"uri": "fallback.png"}, {"uri": "a.ktx2"}, {"uri": "a.webp"}],
    });
    let model = folder.load("a.gltf", document.to_string());
    let material = &model.materials[0];
    assert_eq!((model.images.len(), model.materials.len(), &model.warnings[..]), (2, 1, &[][..]));
    assert_eq!(model[material.emissive_texture.unwrap().image], read(&basis("uastc.ktx2")).unwrap());
    assert_eq!(model[material.normal_texture.unwrap().image], read(&basis("etc1s.ktx2")).unwrap());
}
