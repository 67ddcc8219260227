//! The tests of the front end, through its public interface.

mod checking;
mod completing;
mod computing;
mod editing;
mod formatting;
mod library;
mod limits;
mod maths;
mod reference;
mod robustness;
mod running;
mod shading;
