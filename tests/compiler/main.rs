//! The compiler as a tool, from the outside: `check`, `run`, `build`, and the functions that shaders call.

mod check;
mod environment;
mod folder;
mod host_functions;
mod libraries;
mod limits;
mod llvm;
mod programs;
mod saved_files;
mod snapshots;
#[path = "../tools/tool.rs"]
mod tool;
