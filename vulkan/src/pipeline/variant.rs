//! A program's machine code for one state of the fixed functions and of the images that it reads.

use super::LinkedShader;
use crate::settings::Settings;
use crate::status::report;
use qlpipe_jit::state::PipelineState;
use qlpipe_jit::{Artifact, Imports, Specification};
use qlpipe_raster as engine;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

pub(crate) struct Variant {
    pub linked: Arc<LinkedShader>,
    pub state: PipelineState,
    /// The code, or why there is none.
    code: OnceLock<Result<engine::Pipeline, String>>,
}

impl Variant {
    pub(super) fn new(linked: Arc<LinkedShader>, state: PipelineState) -> Self {
        Self { linked, state, code: OnceLock::new() }
    }

    pub fn is_compiled(&self) -> bool {
        self.code.get().is_some()
    }

    /// The code, which the first call compiles.
    pub fn code(&self, settings: &Settings) -> Result<&engine::Pipeline, String> {
        self.code.get_or_init(|| self.compile(settings)).as_ref().map_err(String::clone)
    }

    fn compile(&self, settings: &Settings) -> Result<engine::Pipeline, String> {
        let LinkedShader { name, shader, .. } = &*self.linked;
        if let Some(folder) = &settings.dump
            && let Err(error) = self.dump(settings, folder)
        {
            report(format_args!("cannot dump {name} into {}: {error}", folder.display()));
        }
        let (machine, cache) = (settings.machine, settings.cache.as_ref());
        engine::Pipeline::compile(Arc::clone(shader), self.state.clone(), Default::default(), machine, cache, name)
            .map_err(|error| match error.diagnostic() {
                Some(diagnostic) => self.linked.explain(&diagnostic),
                None => format!("cannot compile {name}: {error}"),
            })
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
