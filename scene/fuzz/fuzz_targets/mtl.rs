//! The MTL file of a sound OBJ file.

#![no_main]

use std::sync::LazyLock;

use libfuzzer_sys::fuzz_target;
use qlpipe_scene::model::Options;
use qlpipe_scene_fuzz::{Input, check_model};

static INPUT: LazyLock<Input> = LazyLock::new(|| Input::named("shapes.mtl"));

fuzz_target!(|bytes: &[u8]| check_model(&INPUT.holding(bytes).with_extension("obj"), &Options::default()));
