//! A pipeline's stages as one MIR shader, and the messages that point into their source.

use super::stage::StageSource;
use parking_lot::Mutex;
use qlpipe_jit::Error;
use qlpipe_mir::diagnostic::{Diagnostic, Style};
use qlpipe_mir::{FormatId, Shader};
use qlpipe_spirv::Slots;
use std::collections::HashSet;
use std::sync::Arc;

/// A message about a pipeline, with the line of source or of SPIR-V that it is about.
pub(super) fn explain(name: &str, title: &str, stages: &[StageSource], diagnostic: &Diagnostic) -> String {
    let sources = qlpipe_spirv::sources(name.as_ref(), &stages.iter().map(StageSource::stage).collect::<Vec<_>>());
    format!("in {title}:\n{}", sources.render(diagnostic, Style::Plain).trim_end())
}

/// The part of a program that its variants need.
pub(crate) struct LinkedShader {
    /// What messages and dumps call it, such as `pipeline-3`. Pipelines are counted from 1 in each process.
    pub name: String,
    /// Its name from `VK_EXT_debug_utils`.
    pub label: Mutex<Option<String>>,
    pub shader: Arc<Shader>,
    pub slots: Slots,
    /// The checks that have been reported already.
    pub reported: Mutex<HashSet<FormatId>>,
    pub(super) stages: Vec<StageSource>,
}

impl LinkedShader {
    fn title(&self) -> String {
        self.label.lock().as_ref().map_or_else(|| self.name.clone(), |label| format!("{} {label:?}", self.name))
    }

    pub fn explain(&self, diagnostic: &Diagnostic) -> String {
        explain(&self.name, &self.title(), &self.stages, diagnostic)
    }

    pub fn explain_error(&self, error: &Error) -> String {
        error
            .diagnostic()
            .map_or_else(|| format!("in {}: {error}", self.title()), |diagnostic| self.explain(&diagnostic))
    }
}
