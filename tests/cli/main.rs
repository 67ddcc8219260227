//! Runs the `qlpipe` command as a user does, and checks its files against values worked out independently.

mod batches;
mod cameras;
mod distant;
mod errors;
mod golden;
mod limits;
mod machines;
mod models;
mod output;
mod passes;
mod sandbox;
mod states;
mod uniforms;
