//! `qlpipe build`

#![allow(unsafe_code, reason = "loads the libraries that the user names, and binds externs that are never called")]

use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::ptr::NonNull;
use std::time::Instant;

use qlpipe::scene::AtomicFile;
use qlpipe::{Depth, HostFunctions, Machine, Options, Renderer, Shader, Width};
use qlpipe_jit::program::{self, Specification};
use qlpipe_jit::{Artifact, Emitted, Statistics, Tuning};
use qlpipe_lang::mir::{Linkage, Program};

use crate::compilation::Compilation;
use crate::console::{self, Outcome, Stop};
use crate::file_id::{self, FileId};
use crate::interrupt;
use crate::link::LinkArguments;
use crate::tuning::TuningArguments;

/// Compile a program ahead of time, or show the code of a program or a shader
#[derive(clap::Args)]
pub struct Arguments {
    /// A Qlang file
    file: PathBuf,
    /// What to make
    #[arg(long, value_name = "FORM", default_value = "exe")]
    emit: OutputKind,
    /// The file to write [default: standard output, for text]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Also write a C header for the exported functions
    #[arg(long, value_name = "FILE")]
    header: Option<PathBuf>,
    /// The widest registers to use, whatever this CPU has [default: as `render` for a shader, 128 for a program]
    #[arg(long, value_name = "128|256|512")]
    bits: Option<Width>,
    #[command(flatten)]
    link: LinkArguments,
    #[command(flatten)]
    tuning: TuningArguments,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum OutputKind {
    /// The syntax tree with its names and types
    Hir,
    /// The typed, monomorphic, structured IR
    Mir,
    /// LLVM IR after optimisation
    LlvmIr,
    /// The same as bitcode
    Bitcode,
    /// Assembly
    Asm,
    /// An object file
    Obj,
    /// A static library of the exported functions
    Staticlib,
    /// An executable
    Exe,
    /// C declarations of the exported functions
    Header,
}

impl OutputKind {
    fn artifact(self) -> Option<Artifact> {
        match self {
            Self::Hir | Self::Mir | Self::Header => None,
            Self::LlvmIr => Some(Artifact::Ir),
            Self::Bitcode => Some(Artifact::Bitcode),
            Self::Asm => Some(Artifact::Assembly),
            Self::Obj | Self::Staticlib | Self::Exe => Some(Artifact::Object),
        }
    }

    fn is_text(self) -> bool {
        !matches!(self.artifact(), Some(Artifact::Bitcode | Artifact::Object))
    }

    fn supports_shaders(self) -> bool {
        !matches!(self, Self::Staticlib | Self::Exe | Self::Header)
    }
}

/// One run of the command, and its measurements so far.
struct Build<'a> {
    arguments: &'a Arguments,
    compilation: &'a Compilation,
    statistics: Statistics,
    started: Instant,
}

pub fn run(arguments: Arguments) -> Outcome {
    let kind = arguments.emit;
    if arguments.output.is_none() && !kind.is_text() && (kind == OutputKind::Exe || std::io::stdout().is_terminal()) {
        return Err(Stop::Usage("this output is not text: name a file for it with `-o`".to_owned()));
    }
    let [header, output] = [&arguments.header, &arguments.output].map(|path| path.as_deref().map(file_id::resolve));
    if header.is_some() && header == output {
        return Err(Stop::Usage("`--header` and `-o` name the same file".to_owned()));
    }
    let started = Instant::now();
    let compilation = &Compilation::open(&arguments.file)?;
    let mut build = Build { arguments: &arguments, compilation, statistics: Statistics::default(), started };
    build.end_phase("checking");
    arguments.output.iter().chain(&arguments.header).try_for_each(|path| build.check_not_an_input(path))?;

    let bytes = match kind {
        OutputKind::Hir => compilation.analysis.hir_text().into_bytes(),
        _ if compilation.is_shader() && kind.supports_shaders() => build.shader()?,
        _ => build.program()?,
    };
    let header = arguments.header.as_ref().map(|_| build.header(&compilation.program()?)).transpose()?;
    arguments.tuning.report(&build.statistics);
    save(&arguments, &bytes, header)
}

/// The header is written first and committed last, so that a failed write leaves neither file.
fn save(arguments: &Arguments, bytes: &[u8], header: Option<Vec<u8>>) -> Outcome {
    interrupt::catch().map_err(Stop::failed)?;
    let _writing = interrupt::defer();
    let header = arguments.header.as_ref().zip(header).map(|(path, text)| AtomicFile::holding(path, &text));
    let header = header.transpose()?;
    match &arguments.output {
        None => console::write(bytes)?,
        Some(path) if arguments.emit == OutputKind::Exe => AtomicFile::save_executable(path, bytes)?,
        Some(path) => AtomicFile::save(path, bytes)?,
    }
    Ok(header.map_or(Ok(()), AtomicFile::commit)?)
}

impl Build<'_> {
    fn end_phase(&mut self, name: &'static str) {
        self.statistics.end_phase(name, &mut self.started);
    }

    fn check_not_an_input(&self, output: &Path) -> Outcome {
        let Some(old) = FileId::of(output) else { return Ok(()) };
        let sources = self.compilation.analysis.sources().files().map(|(_, file)| file.path());
        let mut inputs = sources.chain(self.arguments.link.libraries.iter().map(PathBuf::as_path));
        match inputs.any(|input| FileId::of(input) == Some(old)) {
            true => Err(Stop::Usage(format!("the output would replace the input {}", output.display()))),
            false => Ok(()),
        }
    }

    fn generate(&mut self, emit: impl Fn(&Tuning) -> Outcome<Emitted>) -> Outcome<Vec<u8>> {
        let emitted = emit(&self.arguments.tuning.prepare(|tuning| drop(emit(tuning)))?)?;
        self.statistics = std::mem::take(&mut self.statistics).followed_by(&emitted.statistics);
        self.started = Instant::now();
        Ok(emitted.bytes)
    }

    /// The kernels for the state that `render` draws a lone shader with.
    fn shader(&mut self) -> Outcome<Vec<u8>> {
        let shader = Shader::from_analysis(&self.compilation.analysis)?;
        self.end_phase("lowering");
        let Some(artifact) = self.arguments.emit.artifact() else { return Ok(shader.mir().to_string().into_bytes()) };
        let imports = shader
            .mir()
            .module
            .functions
            .values()
            .filter(|function| matches!(function.linkage, Linkage::Import { .. }));
        let declared = imports.fold(HostFunctions::new(), |bound, import| {
            // SAFETY: no pipeline is made, so the address is never called.
            unsafe { bound.register_native(&import.name, NonNull::dangling()) }
        });
        let bits = self.arguments.bits;
        self.generate(|tuning| {
            // The renderer only supplies default state, so this CPU need not support the requested width.
            let renderer =
                Renderer::with_options(Options { width: bits.and(Some(Width::Bits128)), ..Options::default() })?;
            let depth = shader.has_vertex_stage().then_some(Depth::LESS);
            let pipeline = renderer.pipeline(&shader).depth(depth).host_functions(&declared);
            let machine = bits.map_or(renderer.machine(), Machine::new);
            Ok(pipeline.generate(machine, |specification| specification.emit_tuned(artifact, tuning))?)
        })
    }

    fn program(&mut self) -> Outcome<Vec<u8>> {
        let (compilation, kind) = (self.compilation, self.arguments.emit);
        let program = &self.lower()?;
        self.end_phase("lowering");
        let artifact = match kind.artifact() {
            Some(artifact) => artifact,
            None if kind == OutputKind::Header => return self.header(program),
            None => return Ok(program.to_string().into_bytes()),
        };
        let (sources, locate) = (compilation.analysis.sources(), |error| compilation.locate(error));
        let machine = Machine::new(self.arguments.bits.unwrap_or(Width::Bits128));
        let code =
            self.generate(|tuning| Specification { program, sources, machine, tuning }.emit(artifact).map_err(locate))?;
        let linked = match kind {
            OutputKind::Staticlib => program::archive(&code),
            // SAFETY: the user vouches for the libraries.
            OutputKind::Exe => unsafe { program::executable(&code, &program.module, &self.arguments.link.libraries) },
            _ => return Ok(code),
        };
        self.end_phase("linking");
        linked.map_err(locate)
    }

    fn lower(&self) -> Outcome<Program> {
        let (compilation, kind) = (self.compilation, self.arguments.emit);
        if kind == OutputKind::Exe {
            return compilation.program_with_main();
        }
        let mut program = compilation.program()?;
        if kind.supports_shaders() {
            return Ok(program);
        }
        // The C program that links a library has a `main` of its own.
        program.main = None;
        match program.module.functions.values().any(|function| function.linkage == Linkage::Export) {
            true => Ok(program),
            false => Err(compilation
                .missing_entry_point("exported function", "export one as `extern \"c\" pub fn name() { ... }`")),
        }
    }

    fn header(&self, program: &Program) -> Outcome<Vec<u8>> {
        Ok(program::c_header(&program.module).map_err(|error| self.compilation.locate(error))?.into_bytes())
    }
}
