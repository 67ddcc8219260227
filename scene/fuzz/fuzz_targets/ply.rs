//! A text or binary PLY file, through triangulation, normals and flattening.

#![no_main]

use std::sync::LazyLock;

use libfuzzer_sys::fuzz_target;
use qlpipe_scene::model::Options;
use qlpipe_scene_fuzz::{Input, check_model};

static INPUT: LazyLock<Input> = LazyLock::new(|| Input::named("input.ply"));

fuzz_target!(|bytes: &[u8]| check_model(INPUT.holding(bytes), &Options::default()));
