//! The tests of the front end, through its public interface.

mod maths;
mod running;
mod shading;
