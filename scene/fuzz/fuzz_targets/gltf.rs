//! A glTF or GLB file, through accessors, the node tree, animation, skins, normals and flattening.

#![no_main]

use std::sync::LazyLock;

use fastrand::Rng;
use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use qlpipe_scene::model::Options;
use qlpipe_scene_fuzz::{Input, check_model, mutate_document, mutate_or_fall_back};

/// Where the first chunk of a GLB starts, after its length and its type.
const JSON_START: usize = 20;

static INPUT: LazyLock<Input> = LazyLock::new(|| Input::named("input.gltf"));

fuzz_target!(|bytes: &[u8]| {
    let time = [None, Some(0.0), Some(0.4), Some(1.5), Some(1e9)][bytes.len() % 5];
    check_model(INPUT.holding(bytes), &Options { time, ..Options::default() });
});

fuzz_mutator!(|bytes: &mut [u8], size: usize, room: usize, seed: u32| {
    mutate_or_fall_back(bytes, size, room, seed, with_other_json)
});

fn with_other_json(file: &[u8], random: &mut Rng) -> Option<Vec<u8>> {
    let mut mutated = |text| {
        let mut document = serde_json::from_slice(text).ok()?;
        mutate_document(&mut document, random);
        serde_json::to_vec(&document).ok()
    };
    if !file.starts_with(b"glTF") {
        return mutated(file);
    }
    let (header, chunks) = file.split_at_checked(JSON_START)?;
    let (json, rest) = chunks.split_at_checked(u32::from_le_bytes(*header[12..].first_chunk()?) as usize)?;
    let json = mutated(json)?;
    let [whole, own] = [JSON_START + json.len() + rest.len(), json.len()].map(|length| (length as u32).to_le_bytes());
    Some([&header[..8], &whole, &own, &header[16..], &json, rest].concat())
}
