//! The standard library's text, which `use std.NAME` reads.

/// The name and text of each file.
pub(crate) const FILES: &[(&str, &str)] =
    &[("math", include_str!("../std/math.ql")), ("texture", include_str!("../std/texture.ql"))];

/// The files that implement built-ins, and so need no `use`. Each is part of a compilation in which some file mentions
/// one of the words beside it, and of every compilation if there are none.
pub(crate) const IMPLICIT: &[(&str, &[&str])] = &[("math", &[]), ("texture", &["Texture2D", "TextureCube"])];
