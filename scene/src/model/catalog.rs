//! What a model's file offers besides the pose that was loaded: its animations, material variants and extensions.

use qlpipe_api::did_you_mean;

use crate::error::{Error, Result};

/// The lists of a glTF file. They are empty for other formats.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Catalog {
    /// In the file's order.
    pub animations: Vec<Clip>,
    /// The names that [`Options::variant`](super::Options::variant) takes, in the file's order.
    pub variants: Vec<String>,
    /// Those that the file declares or uses, by name.
    pub extensions: Vec<Extension>,
}

/// One of a file's animations.
#[derive(Clone, Debug, PartialEq)]
pub struct Clip {
    /// Empty if the file gives none.
    pub name: String,
    /// The time of its last key, in seconds.
    pub duration: f32,
}

/// A glTF extension.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Extension {
    /// Such as `KHR_texture_transform`.
    pub name: String,
    /// Whether the file says that it cannot be shown without it.
    pub is_required: bool,
    /// What is done with it.
    pub support: Support,
}

/// What is done with an extension.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Support {
    /// It is read and honoured.
    Read,
    /// It is skipped, and is known not to change a picture.
    Ignored,
    /// It is skipped, and the picture may lack something.
    Unsupported,
}

impl Catalog {
    /// The position of the variant with this name.
    pub(super) fn variant(&self, name: &str) -> Result<usize> {
        self.variants.iter().position(|own| own == name).ok_or_else(|| {
            let hint = match self.variants.len() {
                0 => ", nor any other".to_owned(),
                1..=8 => format!(", only `{}`", self.variants.join("`, `")),
                _ => did_you_mean(name, self.variants.iter().map(String::as_str)),
            };
            Error::msg(format_args!("it has no material variant `{name}`{hint}"))
        })
    }
}
