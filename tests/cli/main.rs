//! Runs the `qlpipe` command as a user does, and checks its files against values worked out independently.

mod alpha;
mod animation;
mod batches;
mod buffer_files;
mod cameras;
mod compute;
mod distant;
mod errors;
mod framing;
mod golden;
mod inputs_kept;
mod keyframes;
mod limits;
mod machines;
mod models;
mod output;
mod passes;
mod repeats;
mod sandbox;
mod states;
mod textures;
mod transparency;
mod uniforms;
mod work;
