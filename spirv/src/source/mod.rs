//! Shader files: GLSL through glslang, WGSL through naga, and `.spv` as it is. Each becomes a [`Source`], whose
//! translation points into the user's own text.

mod binary;
#[cfg(any(feature = "glsl", feature = "wgsl"))]
mod files;
#[cfg(feature = "glsl")]
mod glsl;
mod names;
#[cfg(any(feature = "glsl", feature = "wgsl"))]
mod text;
#[cfg(feature = "wgsl")]
mod wgsl;

use std::collections::HashMap;
use std::io;
use std::path::Path;

use qlpipe_mir::diagnostic::{Code, Diagnostic};
use qlpipe_mir::source::{SourceFile, Sources, Span};
use qlpipe_mir::{Library, Shader};
use spirv::ExecutionMode;

use crate::conventions::adapt_from_opengl;
use crate::{Bindings, Conventions, Line, Module, Options, Stage, StageKind, Translation};
pub use names::standard_attribute;

/// Gives the contents of a file that a shader names.
pub type Read<'a> = &'a dyn Fn(&Path) -> io::Result<Vec<u8>>;

/// Gives the place of an instruction from its `OpLine`.
type Locate = Box<dyn Fn(Option<Line<'_>>) -> Span + Send + Sync>;

/// A language that reaches MIR through SPIR-V.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    /// `.glsl`, `.frag`, `.vert` and `.comp`.
    Glsl,
    /// `.wgsl`.
    Wgsl,
    /// `.spv`.
    Spirv,
}

impl Language {
    /// Goes by the extension, in any letter case.
    pub fn of(path: &Path) -> Option<Self> {
        match extension(path).as_str() {
            "glsl" | "frag" | "vert" | "comp" => Some(Self::Glsl),
            "wgsl" => Some(Self::Wgsl),
            "spv" => Some(Self::Spirv),
            _ => None,
        }
    }

    /// Calls `read` for every file that the one at `path` names, used or not. Nothing is compiled.
    pub fn visit_files(self, path: &Path, read: Read) {
        match self {
            #[cfg(feature = "glsl")]
            Self::Glsl => {
                let mut files = files::Files::new(read);
                files.open(path).into_iter().for_each(|root| glsl::open_all(&mut files, root));
            }
            Self::Spirv => binary::sibling(path).into_iter().for_each(|(_, other)| drop(read(&other))),
            _ => {}
        }
    }
}

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// An error, and the files that it points into.
#[derive(Debug)]
pub struct Error {
    /// The files.
    pub sources: Sources,
    /// The error.
    pub diagnostic: Box<Diagnostic>,
}

impl Error {
    /// An error about a file that has no text to show.
    fn about(path: &Path, code: Code, message: String) -> Self {
        let sources = Sources::new([SourceFile::new(path.to_owned(), "", false)].into_iter().collect());
        Self { diagnostic: Box::new(Diagnostic::error(code, start(&sources), message)), sources }
    }
}

fn start(sources: &Sources) -> Span {
    let (file, _) = sources.files().next().expect("a shader has a file");
    Span { file, start: 0, end: 0 }
}

/// The modules of one shader.
pub struct Source {
    modules: Vec<(Module, Option<Locate>)>,
    /// Where each global variable is declared, for which a module has no `OpLine`.
    declarations: HashMap<String, Span>,
    /// The files that spans point into, starting with the one that was compiled.
    pub sources: Sources,
    /// What the compiler warned of.
    pub warnings: Vec<Diagnostic>,
    /// What the code was written for. Its translation always follows qlpipe's.
    pub conventions: Conventions,
}

impl std::fmt::Debug for Source {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Source").field("sources", &self.sources).finish_non_exhaustive()
    }
}

impl Source {
    /// Compiles the contents of the file at `path`, and asks `read` for its includes and its other stage.
    ///
    /// # Errors
    /// The first error in the source, or that this build lacks the language's feature.
    pub fn compile(language: Language, path: &Path, contents: &[u8], read: Read) -> Result<Self, Error> {
        let mut source = match language {
            #[cfg(feature = "glsl")]
            Language::Glsl => text::compile(path, contents, read, glsl::compile),
            #[cfg(feature = "wgsl")]
            Language::Wgsl => text::compile(path, contents, read, wgsl::compile),
            Language::Spirv => Self::from_binary(path, contents, read),
            #[cfg(not(all(feature = "glsl", feature = "wgsl")))]
            _ => {
                let message = format!("qlpipe was built without the feature `{language:?}`").to_lowercase();
                Err(Error::about(path, Code::Unsupported, message))
            }
        }?;
        source.check_entry_points()?;
        Ok(source)
    }

    fn from_binary(path: &Path, contents: &[u8], read: Read) -> Result<Self, Error> {
        let modules =
            binary::modules(path, contents, read).map_err(|(at, why)| Error::about(&at, Code::Syntax, why))?;
        let modules = modules.into_iter().map(|module| (module, None)).collect();
        let (declarations, sources, warnings, conventions) = Default::default();
        let mut source = Self { modules, declarations, sources, warnings, conventions };
        let stages = source.stages();
        if stages.is_empty() {
            return Err(Error::about(path, Code::EntryPoint, NO_ENTRY_POINT.to_owned()));
        }
        let counts_upwards =
            |stage: &Stage| stage.module.execution_mode(stage.entry_point, ExecutionMode::OriginLowerLeft).is_some();
        let is_opengl = stages.iter().any(counts_upwards);
        source.sources = crate::sources(path, &stages);
        source.conventions = if is_opengl { Conventions::OpenGl } else { Conventions::Native };
        Ok(source)
    }

    /// One entry point of each kind: the one called `main`, or else the first.
    fn stages(&self) -> Vec<Stage<'_>> {
        let stage = |kind| {
            let stages = self.modules.iter().flat_map(|(module, locate)| {
                let locate = locate.as_ref().map(|locate| &**locate as crate::Locate);
                module.entry_points().iter().map(move |entry| Stage { locate, ..Stage::new(module, entry) })
            });
            stages.filter(|stage| stage.entry_point.kind == kind).min_by_key(|stage| stage.entry_point.name != "main")
        };
        StageKind::ALL.into_iter().filter_map(stage).collect()
    }

    fn check_entry_points(&mut self) -> Result<(), Error> {
        let (stages, start) = (self.stages(), start(&self.sources));
        if stages.is_empty() {
            let diagnostic = Box::new(Diagnostic::error(Code::EntryPoint, start, NO_ENTRY_POINT));
            return Err(Error { sources: self.sources.clone(), diagnostic });
        }
        let warning = |Stage { module, entry_point: chosen, .. }: &Stage| {
            let other = module.entry_points().iter().find(|it| it.kind == chosen.kind && it.name != chosen.name)?;
            let message = format!("`{}` is used, and `{}` is not", chosen.name, other.name);
            let help = "a shader has one entry point for each stage: the one called `main`, or else the first";
            Some(Diagnostic::warning(Code::EntryPoint, start, message).with_help(help))
        };
        let warnings: Vec<_> = stages.iter().filter_map(warning).collect();
        self.warnings.extend(warnings);
        Ok(())
    }

    /// The shader as MIR, whose bindings go by name. If it is traced, it prints each of its steps.
    ///
    /// # Errors
    /// If a module is malformed or uses something that is not supported, or the stages do not fit each other.
    pub fn translate(&self, library: &'static dyn Library, is_traced: bool) -> Result<Translation, Error> {
        let options = Options { trace: is_traced.then_some(&self.sources), ..Options::new(library, Bindings::ByName) };
        let mut translation = crate::translate(&self.stages(), &options)
            .map_err(|diagnostic| Error { sources: self.sources.clone(), diagnostic: diagnostic.into() })?;
        if self.conventions == Conventions::OpenGl {
            adapt_from_opengl(&mut translation.shader);
        }
        self.locate_declarations(&mut translation.shader);
        Ok(translation)
    }

    fn locate_declarations(&self, shader: &mut Shader) {
        let locate = |name: &str, span: &mut Span| *span = self.declarations.get(name).copied().unwrap_or(*span);
        shader.uniforms.iter_mut().for_each(|it| locate(&it.name, &mut it.span));
        shader.resources.values_mut().for_each(|it| locate(&it.name, &mut it.span));
        shader.buffers.values_mut().for_each(|it| locate(&it.name, &mut it.span));
        shader.attributes.values_mut().for_each(|it| locate(&it.name, &mut it.span));
        shader.outputs.values_mut().for_each(|it| locate(&it.name, &mut it.span));
    }
}

const NO_ENTRY_POINT: &str = "this file has no vertex, fragment or compute entry point";
