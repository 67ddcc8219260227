//! The compiler as a tool, from the outside: `check`, `run`, `build`, and the functions that shaders call.

mod check;
mod folder;
mod host_functions;
mod libraries;
mod llvm;
mod programs;
mod snapshots;
