//! Reads the files of a material shader: a built-in shader for models, or a user's that is built on the same modules.
//!
//! Its `variant.ql` is generated, and a module that is not beside it is the built-in one of that name.

use std::cell::Cell;
use std::io::{self, ErrorKind};
use std::path::Path;

use qlpipe_api::{Language, Shader};

use super::Settings;
use super::input::read_shader_with;

const VARIANT: &str = "variant.ql";

/// The text of the built-in `variant.ql`, which has most features turned on.
pub(super) fn sample_variant() -> &'static str {
    qlpipe_shaders::source(&Path::new("model").join(VARIANT)).unwrap_or_default()
}

/// The module of the built-in model shaders that the shader at `root` gets if `file`, which it uses, does not exist.
pub fn built_in_module(root: &Path, file: &Path) -> Option<&'static str> {
    let name = file.file_name().filter(|_| file != root && file.parent() == root.parent())?;
    qlpipe_shaders::source(&Path::new("model").join(name))
}

/// The text that stands in for `file` in the shader at `root`, if any does. `own` is what reading the file gave.
fn substitute<'a>(root: &Path, file: &Path, own: &io::Result<Vec<u8>>, variant: &'a str) -> Option<&'a str> {
    let built_in = built_in_module(root, file)?;
    let is_absent = own.as_ref().is_err_and(|error| error.kind() == ErrorKind::NotFound);
    if !file.ends_with(VARIANT) {
        return is_absent.then_some(built_in);
    }
    let marker = built_in.lines().next()?.as_bytes();
    let is_copy = |text: &Vec<u8>| text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text).starts_with(marker);
    (is_absent || own.as_ref().is_ok_and(is_copy)).then_some(variant)
}

pub(super) fn read(root: &Path, file: &Path, variant: &str, settings: &Settings) -> io::Result<Vec<u8>> {
    let own = read_shader_with(file, settings);
    substitute(root, file, &own, variant).map_or(own, |text| Ok(text.into()))
}

/// Whether a user's shader imports the generated `variant.ql` or a built-in module.
pub(crate) fn is_material_shader(root: &Path, settings: &Settings) -> bool {
    let found = Cell::new(false);
    let visit = |file: &Path| {
        let own = read_shader_with(file, settings);
        let text = substitute(root, file, &own, sample_variant());
        found.set(found.get() || text.is_some());
        text.map_or(own, |text| Ok(text.into()))
    };
    // A pipe can be read only once.
    if Language::of(root).is_none() && (settings.held(root).is_some() || root.is_file()) {
        Shader::visit_files(root, &visit);
    }
    found.get()
}
