//! The standard library's text, which `use std.NAME` reads.

/// The name and text of each file.
pub(crate) const FILES: &[(&str, &str)] =
    &[("math", include_str!("../std/math.ql")), ("texture", include_str!("../std/texture.ql"))];

/// The files that implement built-ins, and so are part of every compilation if [`FILES`] has them.
pub(crate) const IMPLICIT: &[&str] = &["math", "texture"];
