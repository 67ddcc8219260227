//! Tests of the files that the crate reads and writes.

mod broken;
mod compressed;
mod extensions;
mod folder;
mod formats;
mod geometry;
mod gltf;
mod image_variants;
mod images;
mod ktx2;
mod names;
mod obj;
mod output;
mod pairs;
mod ply;
mod probe;
mod references;
mod samples;
mod smoothing;
mod stl;
mod twins;
