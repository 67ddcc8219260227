//! Lists every file that an input or its settings name, used or not, so that no output replaces one.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use qlpipe_api::Shader;

use super::input::{is_built_in, read_text};
use super::{Input, Settings, material_shader};
use crate::model::{Model, Options};
use crate::node::Node;

/// The input itself, and the files that it names directly or through others, even if it cannot be loaded. Nothing is
/// compiled or decoded. Some of the files may not exist.
pub fn named_files(input: &Path, settings: &Settings) -> Vec<PathBuf> {
    let mut search = Search { options: settings.model_options(), files: BTreeSet::new(), shaders: BTreeSet::new() };
    match Input::of(input) {
        Ok(Input::SceneFile(path)) => {
            let document = read_text(&path, settings).ok().and_then(|text| Node::parse(&path, text).ok());
            document.iter().for_each(|document| search.strings(document));
            search.files.insert(path);
        }
        Ok(Input::Shader(path)) => search.shader(&path),
        _ => search.model(input),
    }
    settings.shader.iter().chain(&settings.look.material_shader).for_each(|path| search.shader(path));
    search.files.extend(settings.look.environment.clone());
    settings.mesh.iter().for_each(|path| search.model(path));
    search.files.extend(settings.views.iter().filter_map(|views| Some(views.file()?.path().to_owned())));
    settings.uniforms.iter().for_each(|assignment| search.strings(&assignment.value));
    search.files.into_iter().filter(|path| !is_built_in(path)).collect()
}

struct Search {
    options: Options,
    files: BTreeSet<PathBuf>,
    /// Those that have been searched as shaders.
    shaders: BTreeSet<PathBuf>,
}

impl Search {
    /// Treats every string as a path, so that a key which is overridden or mistyped counts too.
    fn strings(&mut self, node: &Node) {
        node.for_each_path(&mut |key, path| match key {
            "shader" => self.shader(&path),
            "mesh" => self.model(&path),
            _ => drop(self.files.insert(path)),
        });
    }

    fn shader(&mut self, path: &Path) {
        if self.shaders.insert(path.to_owned()) {
            self.files.insert(path.to_owned());
            let files = RefCell::new(&mut self.files);
            let read = |used: &Path| {
                files.borrow_mut().insert(used.to_owned());
                material_shader::read(path, used, material_shader::sample_variant(), &Settings::default())
            };
            Shader::visit_files(path, &read);
        }
    }

    fn model(&mut self, path: &Path) {
        if self.files.insert(path.to_owned()) {
            self.files.extend(Model::files_of(path, &self.options));
        }
    }
}
