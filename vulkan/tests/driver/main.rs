//! Drives the driver through Vulkan's loader, with the validation layer on. Any message from it fails the test.

#![allow(unsafe_code, clippy::undocumented_unsafe_blocks, reason = "the validation layer checks each call to Vulkan")]

mod checks;
mod compiling;
mod compute;
mod device;
mod draw;
mod exhaustion;
mod guest;
mod interfaces;
mod limits;
mod lines;
mod output;
mod present;
mod queries;
mod render_pass;
mod requirements;
mod rig;
mod runs;
mod sampling;
mod sync;
#[path = "../../../tests/tools/tool.rs"]
mod tool;
mod transfer;
mod views;
