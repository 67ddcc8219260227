//! What the readers of scene files and models share: the settings, the files of one load, and compiled code.

mod cache;
mod input;
mod look;
mod material_shader;
mod named;
mod session;
mod settings;
mod stamp;

use std::path::Path;
use std::sync::{Arc, PoisonError};
use std::time::Duration;

use qlpipe_api::{Draw, HostFunctions, Pipeline, Renderer, Shader, Texture};
use rayon::prelude::*;

use crate::error::Result;
use cache::Cache;
pub(crate) use cache::State;
pub(crate) use input::built_in;
pub use input::{Input, gallery};
pub use look::Look;
pub use material_shader::built_in_module;
pub(crate) use material_shader::is_material_shader;
pub use named::named_files;
pub(crate) use session::Session;
pub use settings::{Assignment, Pose, Settings};
pub(crate) use stamp::FileStamp;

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

    /// The environment map for the image at `path`. It is made unless the last one was for that file, as it is now.
    pub(crate) fn environment(
        &self,
        (path, held): (&Path, Option<&Arc<Vec<u8>>>),
        make: impl FnOnce() -> Result<Texture>,
    ) -> Result<Texture> {
        let stamp = FileStamp::of(path);
        // The lock is not held while `make` runs: a thread that waits for rayon may start another load.
        let last = || self.0.environment.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((.., texture)) = last().as_ref().filter(|(own, bytes, _)| *own == stamp && bytes.as_ref() == held) {
            return Ok(texture.clone());
        }
        let texture = make()?;
        *last() = Some((stamp, held.cloned(), texture.clone()));
        Ok(texture)
    }

    /// A draw for each of these built-in shaders, which are compiled in parallel.
    pub(crate) fn built_in_draws<const N: usize>(&self, wanted: [(&str, State); N]) -> Result<[Draw; N]> {
        let shaders = wanted.iter().map(|(file, _)| self.0.shader(&built_in(Path::new(file)), "", &input::read_shader));
        let shaders = shaders.collect::<qlpipe_api::Result<Vec<_>>>()?;
        let pipelines = self.pipelines(&Vec::from_iter(shaders.iter().zip(wanted.iter().map(|(_, state)| state))))?;
        Ok(std::array::from_fn(|at| Draw::new(&pipelines[at])))
    }

    /// A pipeline for each pair. The distinct ones are compiled in parallel.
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
