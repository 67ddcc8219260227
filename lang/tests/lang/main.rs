//! The tests of the front end, through its public interface.

mod checking;
mod editing;
mod maths;
mod robustness;
mod running;
mod shading;
