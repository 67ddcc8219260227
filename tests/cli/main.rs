//! Runs the `qlpipe` command as a user does, and checks its files against values worked out independently.

mod alpha;
mod animation;
mod batches;
mod buffer_files;
mod cameras;
mod compute;
mod distant;
mod encoding;
mod errors;
mod framing;
mod glsl;
mod glsl_errors;
mod golden;
mod inputs_kept;
mod keyframes;
mod layers;
mod limits;
mod machines;
mod models;
mod output;
mod passes;
mod repeats;
mod reports;
mod sandbox;
mod shadertoy;
mod states;
mod textures;
#[path = "../tools/tool.rs"]
mod tool;
mod transparency;
mod uniforms;
mod vulkan;
mod wgsl;
mod work;
