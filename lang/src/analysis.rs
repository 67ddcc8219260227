//! The entry point: one analysis that serves the compiler, the formatter and the editor.

use std::path::Path;

use qlpipe_mir::arena::Handle;
use qlpipe_mir::source::{FileId, Sources};

use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::hir::Module;
use crate::resolve::{self, Loaded, Loader, Resolutions};
use crate::typeck::{self, Typing};

/// All that is known of a file and those that it uses.
#[derive(Debug)]
pub struct Analysis {
    sources: Sources,
    diagnostics: Vec<Diagnostic>,
    module: Module,
    resolutions: Resolutions,
    typing: Typing,
}

/// Parses, resolves and type-checks `text`, which is the contents of `path`, and every file that it uses.
pub fn analyze(path: &Path, text: &str, loader: &dyn Loader) -> Analysis {
    let mut diagnostics = Diagnostics::default();
    let loaded = resolve::load(path, text, loader, &mut diagnostics);
    let resolutions = resolve::resolve(&loaded, &mut diagnostics);
    let Loaded { files, module, .. } = loaded;
    let typing = typeck::check(&module, &resolutions, &mut diagnostics);
    Analysis { sources: Sources::new(files), diagnostics: diagnostics.into_sorted(), module, resolutions, typing }
}

impl Analysis {
    /// The errors and warnings, in order of file and position.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// Whether any diagnostic is an error.
    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }

    /// The text of every file.
    pub fn sources(&self) -> &Sources {
        &self.sources
    }

    /// The file that was analysed.
    pub fn root(&self) -> FileId {
        FileId::from_index(0)
    }

    /// The code of every file.
    pub fn module(&self) -> &Module {
        &self.module
    }

    /// What the names refer to.
    pub fn resolutions(&self) -> &Resolutions {
        &self.resolutions
    }

    /// The types and meanings.
    pub fn typing(&self) -> &Typing {
        &self.typing
    }
}
