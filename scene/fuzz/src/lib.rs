//! What the fuzz targets share: a folder to put inputs in, what must hold of any model, and a mutator for documents.

mod folder;
mod model;
mod mutate;

pub use folder::Input;
pub use model::check_model;
pub use mutate::{mutate_document, mutate_or_fall_back};
