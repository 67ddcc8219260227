//! A Qlang file as the compiler's subcommands see it: its analysis, and errors that point into it.

use std::cell::Cell;
use std::io;
use std::path::{Path, PathBuf};

use qlpipe::scene::built_in_module;
use qlpipe::{Language, SourceErrors};
use qlpipe_lang::mir::Program;
use qlpipe_lang::{Analysis, Code, Diagnostic, Loader, Sources, Span, Style, source};
use walkdir::DirEntry;

use crate::console::{self, Outcome, Stop};
use crate::folder::visible_entries;

pub struct Compilation {
    pub analysis: Analysis,
}

impl Compilation {
    /// Analyses a file, whatever is wrong in it.
    pub fn read(path: &Path) -> Outcome<Self> {
        let text = read_source(path).map_err(|cause| qlpipe::Error::Read { path: path.to_owned(), cause })?;
        Ok(Self { analysis: analyze(path, &text, &read_source) })
    }

    /// Analyses a file, shows its warnings, and fails if it has errors.
    pub fn open(path: &Path) -> Outcome<Self> {
        let compilation = Self::read(path)?;
        let diagnostics = compilation.analysis.diagnostics();
        if compilation.analysis.has_errors() {
            return Err(compilation.stop(diagnostics.to_vec()));
        }
        compilation.show(diagnostics);
        Ok(compilation)
    }

    pub fn show(&self, diagnostics: &[Diagnostic]) {
        show(self.analysis.sources(), diagnostics);
    }

    pub fn is_shader(&self) -> bool {
        self.analysis.typing().interface.is_shader()
    }

    /// `main` if there is one, and the exports.
    pub fn program(&self) -> Outcome<Program> {
        self.analysis.program().map_err(|diagnostics| self.stop(diagnostics))
    }

    /// The same, for a use that needs `main`.
    pub fn program_with_main(&self) -> Outcome<Program> {
        let help = match self.is_shader() {
            true => "this is a shader, which `qlpipe render` draws",
            false => "a program starts at `fn main()` or `fn main() -> Int`",
        };
        Some(self.program()?)
            .filter(|program| program.main.is_some())
            .ok_or_else(|| self.missing_entry_point("`main`", help))
    }

    /// The error for a file that has no entry point of the kind that is wanted.
    pub fn missing_entry_point(&self, what: &str, help: &str) -> Stop {
        let start = Span { file: self.analysis.root(), start: 0, end: 0 };
        self.stop(vec![Diagnostic::error(Code::EntryPoint, start, format!("this file has no {what}")).with_help(help)])
    }

    pub fn stop(&self, diagnostics: Vec<Diagnostic>) -> Stop {
        qlpipe::Error::Source(SourceErrors { sources: self.analysis.sources().clone(), diagnostics }).into()
    }

    /// An error of the code generator, with its line of source if it has one.
    pub fn locate(&self, error: qlpipe_jit::Error) -> Stop {
        error.diagnostic().map_or_else(|| Stop::failed(&error), |diagnostic| self.stop(vec![diagnostic]))
    }
}

/// Reads the files that `root` uses, and supplies the built-in model shaders' modules as `render --shader` does.
pub struct WithBuiltInModules<'a> {
    root: &'a Path,
    files: &'a dyn Loader,
    has_supplied_any: Cell<bool>,
}

impl<'a> WithBuiltInModules<'a> {
    pub fn new(root: &'a Path, files: &'a dyn Loader) -> Self {
        Self { root, files, has_supplied_any: Cell::new(false) }
    }
}

impl Loader for WithBuiltInModules<'_> {
    fn load(&self, path: &Path) -> io::Result<String> {
        self.files.load(path).or_else(|error| {
            let text =
                built_in_module(self.root, path).filter(|_| error.kind() == io::ErrorKind::NotFound).ok_or(error)?;
            self.has_supplied_any.set(true);
            Ok(text.to_owned())
        })
    }
}

/// Analyses a file. A program is never drawn, so it gets no built-in modules, and its missing files are reported.
pub fn analyze(path: &Path, text: &str, files: &dyn Loader) -> Analysis {
    let loader = WithBuiltInModules::new(path, files);
    let analysis = qlpipe_lang::analyze(path, text, &loader);
    match loader.has_supplied_any.get() && analysis.typing().interface.main.is_some() {
        true => qlpipe_lang::analyze(path, text, files),
        false => analysis,
    }
}

pub fn show(sources: &Sources, diagnostics: &[Diagnostic]) {
    for diagnostic in diagnostics {
        console::eprint(format_args!("{}\n", sources.render(diagnostic, Style::Colored)));
    }
}

/// The text of a file of Qlang.
pub fn read_source(path: &Path) -> io::Result<String> {
    if Language::of(path).is_some() {
        return Err(io::Error::other("this command takes only Qlang"));
    }
    std::fs::File::open(path).and_then(source::read)
}

/// The `.ql` files in a folder and those within it, hidden ones aside, in order of name.
pub fn sources_under(folder: &Path) -> impl Iterator<Item = walkdir::Result<PathBuf>> + use<> {
    let is_source = |entry: &DirEntry| entry.file_type().is_file() && entry.path().extension() == Some("ql".as_ref());
    let entries = visible_entries(folder);
    entries.filter(move |entry| entry.as_ref().map_or(true, is_source)).map(|entry| entry.map(DirEntry::into_path))
}
