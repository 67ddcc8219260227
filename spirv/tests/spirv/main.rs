//! Translates what glslang and spirv-opt really emit, runs it in MIR's interpreter, and compares the results with values
//! that are worked out in Rust.

mod arithmetic;
mod control;
mod images;
mod memory;
mod quality;
mod rig;
mod robustness;
mod stages;
mod subgroups;
mod tools;
