//! The tools for writing shaders, through the `qlpipe` command.

#[path = "../compiler/folder.rs"]
#[allow(dead_code, reason = "the compiler's tests use the rest")]
mod folder;

mod editors;
mod formatting;
mod language_server;
mod testing;
mod tool;
mod tracing;
mod tutorial;
