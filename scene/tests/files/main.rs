//! Tests of the files that the crate reads and writes.

mod broken;
mod folder;
mod geometry;
mod gltf;
mod image_variants;
mod images;
mod obj;
mod output;
mod pairs;
mod ply;
mod probe;
mod references;
mod samples;
mod stl;
