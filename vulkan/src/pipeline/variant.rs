//! A program's machine code for one state of the fixed functions and of the images that it reads.

use super::linked_shader::LinkedShader;
use crate::compiler::{Job, JobState};
use crate::settings::Settings;
use crate::status::report;
use crate::{exit, ffi, heap};
use parking_lot::Mutex;
use qlpipe_jit::state::PipelineState;
use qlpipe_jit::{Artifact, Error, Imports, Specification};
use qlpipe_raster as engine;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

pub(crate) struct Variant {
    pub linked: Arc<LinkedShader>,
    pub state: PipelineState,
    code: OnceLock<engine::Pipeline>,
    /// Held while it is compiled, so that others who want the code wait for it.
    compiling: Mutex<()>,
    job_state: JobState,
}

impl Variant {
    pub(super) fn new(linked: Arc<LinkedShader>, state: PipelineState) -> Self {
        Self { linked, state, code: OnceLock::new(), compiling: Mutex::new(()), job_state: JobState::default() }
    }

    pub fn compiled(&self) -> Option<&engine::Pipeline> {
        self.code.get()
    }

    /// The code, which is compiled if need be. An error says why there is none.
    pub fn code(&self, settings: &Settings) -> Result<&engine::Pipeline, String> {
        let code = self.code.get().map_or_else(|| self.compile_once(settings), Ok);
        code.map_err(|error| self.linked.explain_error(&error))
    }

    /// Compiles it, or gives Vulkan's error if there is no memory for that. The queue reports any other failure.
    pub fn compile_or_refuse(&self, settings: &Settings) -> ffi::Result {
        match self.compile_once(settings) {
            Err(Error::Memory(cause)) => Err(heap::exhausted(cause)),
            _ => Ok(()),
        }
    }

    /// A failure is not kept, since there may be memory for the next attempt.
    fn compile_once(&self, settings: &Settings) -> Result<&engine::Pipeline, Error> {
        let _compiling = self.compiling.lock();
        self.code.get().map_or_else(|| self.compile(settings).map(|code| self.code.get_or_init(|| code)), Ok)
    }

    fn compile(&self, settings: &Settings) -> Result<engine::Pipeline, Error> {
        let LinkedShader { name, shader, .. } = &*self.linked;
        if let Some(folder) = &settings.dump
            && let Err(error) = self.dump(settings, folder)
        {
            report(format_args!("cannot dump {name} into {}: {error}", folder.display()));
        }
        let (machine, cache) = (settings.machine, settings.cache.as_ref());
        engine::Pipeline::compile(Arc::clone(shader), self.state.clone(), Default::default(), machine, cache, name)
            .inspect(|_| exit::after_compiling())
    }

    /// Writes `pipeline-P.V.mir`, `.ll` and `.s`, where V counts the variants that the process has compiled.
    fn dump(&self, settings: &Settings, folder: &Path) -> Result<(), Box<dyn std::error::Error>> {
        static COUNT: AtomicUsize = AtomicUsize::new(1);
        let (LinkedShader { name, shader, .. }, number) = (&*self.linked, COUNT.fetch_add(1, Ordering::Relaxed));
        let write = |extension, contents| std::fs::write(folder.join(format!("{name}.{number}.{extension}")), contents);
        let code = Specification { shader, state: &self.state, imports: &Imports::new(), machine: settings.machine };
        std::fs::create_dir_all(folder)?;
        write("mir", shader.to_string().into_bytes())?;
        write("ll", code.emit(Artifact::Ir)?)?;
        Ok(write("s", code.emit(Artifact::Assembly)?)?)
    }
}

impl Job for Variant {
    fn job_state(&self) -> &JobState {
        &self.job_state
    }

    fn prepare(&self, settings: &Settings) {
        if !self.compiling.is_locked() {
            _ = self.compile_once(settings);
        }
    }
}
