//! One load of one input: reads each file once, and records its dependencies and warnings.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use qlpipe_api::{Pipeline, Shader, did_you_mean};

use super::input::{built_in, is_built_in, read_text};
use super::{Loader, Settings, State};
use crate::error::{Error, Result};
use crate::scene::Scene;
use crate::warning::Warning;

pub(crate) struct Session<'a> {
    pub loader: &'a Loader,
    pub settings: &'a Settings,
    files: RefCell<BTreeSet<PathBuf>>,
    shaders: HashMap<PathBuf, Shader>,
    warnings: Vec<Warning>,
}

impl<'a> Session<'a> {
    pub fn new(loader: &'a Loader, settings: &'a Settings) -> Self {
        Self { loader, settings, files: RefCell::default(), shaders: HashMap::new(), warnings: Vec::new() }
    }

    /// Records that the scene depends on a file, whether or not it is there.
    pub fn note(&self, path: &Path) {
        if !is_built_in(path) {
            self.files.borrow_mut().insert(path.to_owned());
        }
    }

    pub fn files(&self) -> Vec<PathBuf> {
        self.files.borrow().iter().cloned().collect()
    }

    pub fn warn(&mut self, warnings: Vec<Error>) {
        self.warnings.extend(warnings.into_iter().map(Warning::File));
    }

    pub fn text(&self, path: &Path) -> std::io::Result<String> {
        self.note(path);
        read_text(path)
    }

    pub fn shader(&mut self, path: &Path) -> Result<Shader> {
        if let Some(shader) = self.shaders.get(path) {
            return Ok(shader.clone());
        }
        let shader = self.loader.0.shader(path, "", &|path: &Path| self.text(path))?;
        if !shader.warnings().diagnostics.is_empty() {
            self.warnings.push(Warning::Shader(shader.warnings().clone()));
        }
        self.shaders.insert(path.to_owned(), shader.clone());
        Ok(shader)
    }

    /// A built-in shader, for which `variant.ql` has this text.
    pub fn specialised_shader(&self, file: &Path, variant: &str) -> Result<Shader> {
        let read = |path: &Path| if path.ends_with("variant.ql") { Ok(variant.to_owned()) } else { read_text(path) };
        Ok(self.loader.0.shader(&built_in(file), variant, &read)?)
    }

    pub fn pipeline(&self, shader: &Shader, state: &State) -> Result<Pipeline> {
        Ok(self.loader.0.pipeline(shader, state)?)
    }

    /// Checks that every uniform in the settings was used, and gives the scene its files and warnings.
    pub fn finish(&mut self, mut scene: Scene) -> Result<Scene> {
        let declared: BTreeSet<&str> = scene.uniforms().map(|(name, _)| name).collect();
        if let Some(unused) = self.settings.uniforms.iter().find(|given| !declared.contains(given.name.as_str())) {
            let hint = did_you_mean(&unused.name, declared);
            return Err(unused.value.key_error(format_args!("no shader has a uniform `{}`{hint}", unused.name)));
        }
        (scene.files, scene.warnings) = (self.files(), std::mem::take(&mut self.warnings));
        Ok(scene)
    }
}
