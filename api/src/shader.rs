//! A shader in Qlang, GLSL, WGSL or SPIR-V, checked and lowered.

use crate::{Conventions, Error, Language, Result, SourceErrors, Type};
use qlpipe_jit::StandardFloats;
use qlpipe_lang::{Analysis, Diagnostic, Loader, NoFiles, StandardLibrary, StepKind, TracedShader, mir, source};
use qlpipe_spirv::source as foreign;
use std::collections::HashMap;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// A shader that is free of errors. It has no machine code until it is in a pipeline. Cloning is cheap.
#[derive(Clone, Debug)]
pub struct Shader(Arc<Lowered>);

#[derive(Clone, Debug)]
struct Lowered {
    path: PathBuf,
    mir: Arc<mir::Shader>,
    warnings: SourceErrors,
    hints: HashMap<String, Hint>,
    /// The modules of a shader that is not in Qlang, which a trace translates again.
    foreign: Option<(Language, Arc<foreign::Source>)>,
}

/// What a uniform's attributes say of the control that suits it. Nothing enforces them.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Hint {
    /// The bounds in `@range(low, high)`.
    pub range: Option<(f64, f64)>,
    /// Whether it has `@color`.
    pub is_color: bool,
    /// Whether that colour is linear light, which the shader itself encodes for display.
    pub is_linear: bool,
}

impl Shader {
    /// Compiles text that uses no other files, `std` aside. Diagnostics call it `name`, whose extension tells its
    /// [`Language`]. Any other name is Qlang.
    pub fn compile(name: &str, source: &str) -> Result<Self> {
        Self::with_loader(Path::new(name), source, &NoFiles)
    }

    /// Translates a module of SPIR-V. Diagnostics call it `name`.
    pub fn from_spirv(name: &str, words: &[u32]) -> Result<Self> {
        let no_files = |_: &Path| Err(io::ErrorKind::NotFound.into());
        Self::from_foreign(Language::Spirv, Path::new(name), bytemuck::cast_slice(words), &no_files)
    }

    /// Compiles a file, and those that it uses or that hold its other stage.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(path.as_ref(), &Self::read_file)
    }

    /// The same, but asks `read` for the contents of each file.
    pub fn open_with(path: &Path, read: &dyn Fn(&Path) -> io::Result<Vec<u8>>) -> Result<Self> {
        let unreadable = |cause| Error::Read { path: path.to_owned(), cause };
        let text = |path: &Path| source::read(&read(path)?[..]);
        match Language::of(path) {
            Some(language) => Self::from_foreign(language, path, &read(path).map_err(unreadable)?, read),
            None => Self::with_loader(path, &text(path).map_err(unreadable)?, &text),
        }
    }

    /// How [`open`](Self::open) reads a file. It stops past the limit of size, so an endless input costs nothing.
    pub fn read_file(path: &Path) -> io::Result<Vec<u8>> {
        let limit = if Language::of(path) == Some(Language::Spirv) {
            qlpipe_spirv::Module::MAX_BYTES
        } else {
            source::MAX_BYTES
        };
        let mut bytes = Vec::new();
        if std::fs::File::open(path)?.take(limit as u64 + 1).read_to_end(&mut bytes)? > limit {
            let message = format!("this file is larger than {} MiB", limit >> 20);
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
        }
        Ok(bytes)
    }

    /// Calls `read` for each file that the one at `path` names, even if it has errors. Nothing is compiled.
    pub fn visit_files(path: &Path, read: &dyn Fn(&Path) -> io::Result<Vec<u8>>) {
        let text = |path: &Path| source::read(&read(path)?[..]);
        match Language::of(path) {
            Some(language) => language.visit_files(path, read),
            None => drop(text(path).map(|root| qlpipe_lang::analyze(path, &root, &text))),
        }
    }

    /// Compiles the text of the file at `path`, and asks `loader` for those that it uses.
    pub fn with_loader(path: &Path, source: &str, loader: &dyn Loader) -> Result<Self> {
        if let Some(language) = Language::of(path) {
            let read = |path: &Path| loader.load(path).map(String::into_bytes);
            return Self::from_foreign(language, path, source.as_bytes(), &read);
        }
        let _floats = StandardFloats::enter();
        qlpipe_jit::while_llvm_starts(|| Self::from_analysis(&qlpipe_lang::analyze(path, source, loader)))
    }

    fn from_foreign(language: Language, path: &Path, contents: &[u8], read: foreign::Read) -> Result<Self> {
        let _floats = StandardFloats::enter();
        qlpipe_jit::while_llvm_starts(|| {
            let source = foreign::Source::compile(language, path, contents, read)?;
            Ok(Self(Arc::new(Lowered {
                path: path.to_owned(),
                mir: Arc::new(source.translate(&StandardLibrary, false)?.shader),
                warnings: SourceErrors { sources: source.sources.clone(), diagnostics: source.warnings.clone() },
                hints: HashMap::new(),
                foreign: Some((language, Arc::new(source))),
            })))
        })
    }

    /// Compiles a file that a tool has analysed already.
    pub fn from_analysis(analysis: &Analysis) -> Result<Self> {
        let _floats = StandardFloats::enter();
        let report = |diagnostics| SourceErrors { sources: analysis.sources().clone(), diagnostics };
        if analysis.has_errors() {
            return Err(Error::Source(report(analysis.diagnostics().to_vec())));
        }
        let mir = analysis.shader().map_err(|diagnostics| Error::Source(report(diagnostics)))?;
        let path = analysis.sources().file(analysis.root()).path().to_owned();
        let hints = analysis.typing().interface.uniforms.iter().map(|uniform| {
            let name = analysis.module().global(uniform.items[0]).name.text.clone();
            (name, Hint { range: uniform.range, is_color: uniform.is_color, is_linear: uniform.is_linear })
        });
        Ok(Self(Arc::new(Lowered {
            path,
            mir: Arc::new(mir),
            hints: hints.collect(),
            foreign: None,
            warnings: report(analysis.diagnostics().to_vec()),
        })))
    }

    /// The file that it came from, or the name that it was given.
    pub fn path(&self) -> &Path {
        &self.0.path
    }

    /// Its language, unless that is Qlang.
    pub fn language(&self) -> Option<Language> {
        self.0.foreign.as_ref().map(|(language, _)| *language)
    }

    /// What it was written for. Under OpenGL's, give it OpenGL's projections and texture coordinates.
    pub fn conventions(&self) -> Conventions {
        self.0.foreign.as_ref().map_or(Conventions::Native, |(_, source)| source.conventions)
    }

    /// The attribute that a mesh supplies for one of this shader's, if it has none of the same name. Outside Qlang,
    /// that is `position` for `a_position`, `uv` for `inTexCoord`, and so on.
    pub fn standard_attribute<'a>(&self, name: &'a str) -> &'a str {
        self.language().and_then(|_| foreign::standard_attribute(name)).unwrap_or(name)
    }

    /// The same shader lowered again so that it prints its steps, and the kind of step that each of its formats prints.
    pub(crate) fn traced(&self) -> Result<(Self, HashMap<mir::FormatId, StepKind>)> {
        let _floats = StandardFloats::enter();
        let (mir, steps) = match &self.0.foreign {
            Some((_, source)) => source.translate(&StandardLibrary, true).map(|it| (it.shader, it.steps))?,
            None => self.traced_qlang().map(|it| (it.shader, it.steps))?,
        };
        Ok((Self(Arc::new(Lowered { mir: Arc::new(mir), ..Lowered::clone(&self.0) })), steps))
    }

    fn traced_qlang(&self) -> Result<TracedShader> {
        let sources = &self.0.warnings.sources;
        let read = |path: &Path| {
            let found = sources.files().find(|(_, file)| file.path() == path);
            found.map(|(_, file)| file.text().to_owned()).ok_or(io::ErrorKind::NotFound.into())
        };
        let (_, root) = sources.files().next().expect("a shader has a file");
        let traced = qlpipe_lang::analyze(root.path(), root.text(), &read).traced_shader();
        traced.map_err(|diagnostics| Error::Source(SourceErrors { sources: sources.clone(), diagnostics }))
    }

    /// What the compiler warned of, and the files that it read.
    pub fn warnings(&self) -> &SourceErrors {
        &self.0.warnings
    }

    /// The name and type of each uniform: plain data first, then textures and slices.
    pub fn uniforms(&self) -> impl Iterator<Item = (&str, &Type)> {
        let plain = self.mir().uniforms.iter().map(|uniform| (uniform.name.as_str(), &uniform.ty));
        plain.chain(self.mir().resources.values().map(|resource| (resource.name.as_str(), &resource.ty)))
    }

    /// The type of the uniform called `name`, or an error that suggests another name.
    pub fn uniform_type(&self, name: &str) -> Result<&Type> {
        self.uniforms().find(|(own, _)| *own == name).map(|(_, ty)| ty).ok_or_else(|| self.unknown_uniform(name))
    }

    /// What the attributes of the uniform called `name` say.
    pub fn hint(&self, name: &str) -> Hint {
        self.0.hints.get(name).copied().unwrap_or_default()
    }

    /// Whether it has a vertex stage, and so draws a mesh. Without one it covers the whole image.
    pub fn has_vertex_stage(&self) -> bool {
        self.mir().vertex.is_some()
    }

    /// The name and the element type of each storage buffer.
    pub fn buffers(&self) -> impl Iterator<Item = (&str, &Type)> {
        self.mir().buffers.values().map(|buffer| (buffer.name.as_str(), &buffer.element))
    }

    /// How many invocations a workgroup has along x, y and z, if it has a compute stage.
    pub fn workgroup_size(&self) -> Option<glam::UVec3> {
        self.mir().compute.as_ref().map(|stage| stage.workgroup_size.into())
    }

    /// The lowered code and its whole interface, for tools.
    pub fn mir(&self) -> &mir::Shader {
        &self.0.mir
    }

    pub(crate) fn shared_mir(&self) -> Arc<mir::Shader> {
        Arc::clone(&self.0.mir)
    }

    /// An error of the code generator, with its line of source if it has one.
    pub(crate) fn jit_error(&self, error: qlpipe_jit::Error) -> Error {
        error.diagnostic().map_or_else(|| error.into(), |diagnostic| self.error(diagnostic))
    }

    pub(crate) fn unknown_uniform(&self, name: &str) -> Error {
        Error::UnknownUniform {
            name: name.to_owned(),
            hint: crate::did_you_mean(name, self.uniforms().chain(self.buffers()).map(|(name, _)| name)),
        }
    }

    pub(crate) fn locate(&self, diagnostic: Diagnostic) -> SourceErrors {
        SourceErrors { sources: self.0.warnings.sources.clone(), diagnostics: vec![diagnostic] }
    }

    pub(crate) fn error(&self, diagnostic: Diagnostic) -> Error {
        Error::Source(self.locate(diagnostic))
    }
}
