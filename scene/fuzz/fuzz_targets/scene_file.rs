//! A scene file, with its meshes, textures and uniforms, up to where code would be generated.

#![no_main]

use std::sync::LazyLock;

use fastrand::Rng;
use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use qlpipe_api::{CodeCache, Options, Renderer};
use qlpipe_scene::{Assignment, Loader};
use qlpipe_scene_fuzz::{Input, mutate_document, mutate_or_fall_back};

static INPUT: LazyLock<Input> = LazyLock::new(|| Input::named("input.toml"));

static LOADER: LazyLock<Loader> = LazyLock::new(|| {
    let options = Options { cache: CodeCache::Off, threads: Some(1.try_into().unwrap()), ..Options::default() };
    Loader::new(Renderer::with_options(options).unwrap())
});

fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    // `--set` shares its values' syntax with the file.
    drop(text.lines().next_back().map(str::parse::<Assignment>));
    // A scene may name any file. Only a slash, a backslash or `..` can lead out of the folder.
    if text.contains(['/', '\\']) || text.contains("..") {
        return;
    }
    if let Err(failure) = LOADER.check_scene_file(INPUT.holding(bytes)) {
        // An error about the whole file has no line of source to show.
        let (message, of_file) = (failure.to_string(), format!("{}: {}", failure.path.display(), failure.cause));
        assert!(
            message.starts_with("error") || (failure.path.ends_with("input.toml") && message == of_file),
            "{message}"
        );
    }
});

fuzz_mutator!(|bytes: &mut [u8], size: usize, room: usize, seed: u32| {
    mutate_or_fall_back(bytes, size, room, seed, with_other_values)
});

fn with_other_values(file: &[u8], random: &mut Rng) -> Option<Vec<u8>> {
    let mut document = toml::from_slice(file).ok()?;
    mutate_document(&mut document, random);
    Some(toml::to_string(&document).ok()?.into_bytes())
}
