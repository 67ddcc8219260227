//! One load of one input: reads each file once, and records its dependencies and warnings.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use qlpipe_api::{Pipeline, Shader, did_you_mean};
use qlpipe_lang::mir::Uniform;
use qlpipe_lang::{Code, Diagnostic};

use super::input::{is_built_in, read_shader_with, read_text};
use super::{Loader, Settings, State, material_shader};
use crate::error::{Error, Result};
use crate::scene::{AutoUniforms, Scene, in_shader};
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
        if !is_built_in(path) && self.settings.held(path).is_none() {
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
        read_text(path, self.settings)
    }

    pub fn shader(&mut self, path: &Path) -> Result<Shader> {
        if let Some(shader) = self.shaders.get(path) {
            return Ok(shader.clone());
        }
        let read = |path: &Path| {
            self.note(path);
            read_shader_with(path, self.settings)
        };
        // Shaders in memory may share a name, so their text tells them apart.
        let text = String::from_utf8_lossy(self.settings.held(path).unwrap_or_default());
        let shader = self.loader.0.shader(path, &text, &read)?;
        self.warn_of_source(&shader);
        self.shaders.insert(path.to_owned(), shader.clone());
        Ok(shader)
    }

    /// A material shader, for which `variant.ql` has this text.
    pub fn specialised_shader(&self, path: &Path, variant: &str) -> Result<Shader> {
        let read = |file: &Path| {
            self.note(file);
            material_shader::read(path, file, variant, self.settings)
        };
        Ok(self.loader.0.shader(path, variant, &read)?)
    }

    /// Checks a user's material shader with a sample of `variant.ql`, so that its warnings are given once.
    pub fn material_shader(&mut self, path: &Path) -> Result<Shader> {
        let shader = self.specialised_shader(path, material_shader::sample_variant())?;
        self.warn_of_source(&shader);
        Ok(shader)
    }

    fn warn_of_source(&mut self, shader: &Shader) {
        if !shader.warnings().diagnostics.is_empty() {
            self.warnings.push(Warning::Shader(shader.warnings().clone()));
        }
    }

    pub fn pipeline(&self, shader: &Shader, state: &State) -> Result<Pipeline> {
        Ok(self.loader.0.pipeline(shader, state)?)
    }

    /// Warns of each uniform with no default that a user's shader reads, unless one of its draws or dispatches sets it.
    pub fn warn_of_unset<'s>(&mut self, uses: impl Iterator<Item = (&'s Shader, &'s AutoUniforms)>) {
        let mut found = BTreeMap::new();
        for (shader, uniforms) in uses.filter(|(shader, _)| !is_built_in(shader.path())) {
            for position in 0..shader.mir().uniforms.len() {
                let Some(is_set) = uniforms.is_set(shader, position) else { continue };
                found.entry((shader.path(), position)).or_insert((shader, false)).1 |= is_set;
            }
        }
        for ((_, position), (shader, _)) in found.into_iter().filter(|&(_, (_, is_set))| !is_set) {
            let Uniform { name, span, .. } = &shader.mir().uniforms[position];
            let warning = Diagnostic::warning(Code::Stage, *span, format!("nothing sets `{name}`, so it is zero"));
            let help = format!("give it a default, `uniforms.{name}` in a scene file, or `--set {name}=VALUE`");
            self.warnings.push(Warning::Shader(in_shader(shader, warning.with_help(help))));
        }
    }

    pub fn take_warnings(&mut self) -> Vec<Warning> {
        std::mem::take(&mut self.warnings)
    }

    /// Checks that every uniform in the settings was used, and gives the scene its files and warnings.
    pub fn finish(&mut self, mut scene: Scene) -> Result<Scene> {
        let declared = scene.uniforms().chain(scene.shaders().flat_map(Shader::buffers)).map(|(name, _)| name);
        let declared: BTreeSet<&str> = declared.chain(scene.buffer_names()).collect();
        if let Some(unused) = self.settings.uniforms.iter().find(|given| !declared.contains(given.name.as_str())) {
            // Most uniforms of the built-in shaders are the renderer's to set, and so are not suggested.
            let own = scene.shaders().filter(|shader| !is_built_in(shader.path()));
            let own = own.flat_map(|shader| shader.uniforms().chain(shader.buffers())).map(|(name, _)| name);
            let adjustable = scene.adjustable_uniforms().map(|(_, name, ..)| name);
            let hint =
                did_you_mean(&unused.name, BTreeSet::from_iter(own.chain(adjustable).chain(scene.buffer_names())));
            return Err(unused.value.key_error(format_args!("no shader has a uniform `{}`{hint}", unused.name)));
        }
        self.warn_of_unset(scene.commands().map(|(command, uniforms)| (command.shader(), uniforms)));
        (scene.files, scene.warnings) = (self.files(), self.take_warnings());
        Ok(scene)
    }
}
