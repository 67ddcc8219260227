//! Turns an input into a [`Scene`], keeping compiled code from one load to the next.

mod cache;
mod input;
mod named;
mod session;
mod settings;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use qlpipe_api::{HostFunctions, Pipeline, Renderer, Shader};
use rayon::prelude::*;

use crate::failure::Result;
use crate::{Error, Scene, description, studio};
use cache::Cache;
pub(crate) use cache::State;
pub use input::{Input, gallery};
pub use named::named_files;
pub(crate) use session::Session;
pub use settings::{Assignment, Pose, Settings};

/// Loads scenes for one renderer. A shader whose text has not changed is compiled once for each state that it is
/// drawn with, however many draws and scenes use it. Cloning is cheap, and clones share their code.
#[derive(Clone)]
pub struct Loader(Arc<Cache>);

impl Loader {
    /// A loader whose shaders can call no host function.
    pub fn new(renderer: impl Into<Arc<Renderer>>) -> Self {
        Self::with_host_functions(renderer, HostFunctions::new())
    }

    /// A loader whose shaders' extern declarations are bound to these.
    pub fn with_host_functions(renderer: impl Into<Arc<Renderer>>, host_functions: HostFunctions) -> Self {
        Self(Arc::new(Cache::new(renderer.into(), host_functions)))
    }

    /// What its scenes are drawn with.
    pub fn renderer(&self) -> &Arc<Renderer> {
        &self.0.renderer
    }

    /// How long it has spent so far on turning source text into callable code.
    pub fn compile_time(&self) -> Duration {
        self.0.compile_time()
    }

    /// Reads and compiles a shader, a scene file, a model or a built-in shader's name.
    pub fn load(&self, input: &Path, settings: &Settings) -> Result<Scene> {
        self.load_noting_files(input, settings).0
    }

    /// [`load`](Self::load), and the files that were read or looked for. After a failure, those are where the fix will be.
    pub fn load_noting_files(&self, input: &Path, settings: &Settings) -> (Result<Scene>, Vec<PathBuf>) {
        let mut session = Session::new(self, settings);
        let scene = self.renderer().install(|| {
            let kind = Input::of(input)?;
            settings.check(&kind).map_err(|cause| Error::new(input, cause))?;
            let scene = match kind {
                Input::Shader(path) => description::of_shader(&mut session, &path),
                Input::SceneFile(path) => description::read(&mut session, &path),
                Input::Model(path) => studio::stage(&mut session, &path),
            }?;
            session.finish(scene)
        });
        (scene, session.files())
    }

    /// Reads a scene file and all that it names, but generates no code. It finds every mistake that
    /// [`load`](Self::load) does, except where a draw's state or standard uniforms do not suit its shader.
    pub fn check_scene_file(&self, path: &Path) -> Result<()> {
        description::check(&mut Session::new(self, &Settings::default()), path)
    }

    /// A pipeline for each pair. Those that differ are compiled side by side.
    pub(crate) fn pipelines(&self, wanted: &[(&Shader, &State)]) -> Result<Vec<Pipeline>> {
        let mut distinct: Vec<(&Shader, &State)> = Vec::new();
        let mut position = |&(shader, state): &(_, _)| {
            let is_same =
                |&(own, own_state): &(&Shader, _)| std::ptr::eq(own.mir(), Shader::mir(shader)) && own_state == state;
            distinct.iter().position(is_same).unwrap_or_else(|| {
                distinct.push((shader, state));
                distinct.len() - 1
            })
        };
        let positions: Vec<usize> = wanted.iter().map(&mut position).collect();
        let built: Vec<_> = distinct.par_iter().map(|(shader, state)| self.0.pipeline(shader, state)).collect();
        let built = built.into_iter().collect::<qlpipe_api::Result<Vec<_>>>()?;
        Ok(positions.into_iter().map(|at| built[at].clone()).collect())
    }
}
