//! `qlpipe build`

#![allow(unsafe_code, reason = "loads the libraries that the user names, and binds externs that are never called")]

use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::ptr::NonNull;
use std::time::Instant;

use qlpipe::scene::{AtomicFile, Settings, named_files};
use qlpipe::{Depth, HostFunctions, Language, Machine, Options, Renderer, Shader, Width};
use qlpipe_jit::program::{self, Specification};
use qlpipe_jit::{Artifact, Emitted, Statistics, Tuning};
use qlpipe_lang::mir::{Linkage, Program};

use crate::compilation::{Compilation, show};
use crate::console::{self, Outcome, Stop};
use crate::file_id::{self, FileId};
use crate::interrupt;
use crate::link::LinkArguments;
use crate::tuning::TuningArguments;

/// Compile a program ahead of time, or show the code of a program or a shader
#[derive(clap::Args)]
pub struct Arguments {
    /// A shader, or a program in Qlang
    file: PathBuf,
    /// What to make
    #[arg(long, value_name = "FORM", default_value = "exe")]
    emit: OutputKind,
    /// The file to write, or - for standard output [default: standard output, for text]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Also write a C header for the exported functions; - is standard output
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
    statistics: Statistics,
    started: Instant,
}

pub fn run(arguments: Arguments) -> Outcome {
    let kind = arguments.emit;
    let is_printed = arguments.output.as_deref().is_none_or(is_dash);
    let needs_name = arguments.output.is_none() && kind == OutputKind::Exe;
    if needs_name || (is_printed && !kind.is_text() && std::io::stdout().is_terminal()) {
        return Err(Stop::Usage("this output is not text: name a file for it with `-o`".to_owned()));
    }
    let [header, output] = [&arguments.header, &arguments.output].map(|path| path.as_deref().map(file_id::resolve));
    if (header.is_some() && header == output) || (is_printed && arguments.header.as_deref().is_some_and(is_dash)) {
        return Err(Stop::Usage("`--header` and `-o` name the same file".to_owned()));
    }
    let mut build = Build { arguments: &arguments, statistics: Statistics::default(), started: Instant::now() };
    let (bytes, header) =
        if Language::of(&arguments.file).is_some() { (build.foreign()?, None) } else { build.qlang()? };
    arguments.tuning.report(&build.statistics);
    save(&arguments, &bytes, header)
}

fn is_dash(path: &Path) -> bool {
    path == Path::new("-")
}

/// The header is written first and committed last, so that a failed write leaves neither file.
fn save(arguments: &Arguments, bytes: &[u8], header: Option<Vec<u8>>) -> Outcome {
    interrupt::catch().map_err(Stop::failed)?;
    let _writing = interrupt::defer();
    let header = match arguments.header.as_ref().zip(header) {
        Some((path, text)) if is_dash(path) => console::write(&text).map(|()| None)?,
        header => header.map(|(path, text)| AtomicFile::holding(path, &text)).transpose()?,
    };
    match arguments.output.as_deref().filter(|path| !is_dash(path)) {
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

    /// The output, and the header if one is wanted.
    fn qlang(&mut self) -> Outcome<(Vec<u8>, Option<Vec<u8>>)> {
        let (compilation, kind) = (&Compilation::open(&self.arguments.file)?, self.arguments.emit);
        self.end_phase("checking");
        let sources = compilation.analysis.sources().files();
        self.check_inputs_are_kept(&sources.map(|(_, file)| file.path().to_owned()).collect::<Vec<_>>())?;
        let bytes = match kind {
            OutputKind::Hir => compilation.analysis.hir_text().into_bytes(),
            _ if compilation.is_shader() && kind.supports_shaders() => {
                self.shader(&Shader::from_analysis(&compilation.analysis)?)?
            }
            _ => self.program(compilation)?,
        };
        Ok((bytes, self.arguments.header.as_ref().map(|_| header(compilation, &compilation.program()?)).transpose()?))
    }

    /// A shader in GLSL, WGSL or SPIR-V.
    fn foreign(&mut self) -> Outcome<Vec<u8>> {
        let Arguments { file, emit, header, .. } = self.arguments;
        if *emit == OutputKind::Hir || !emit.supports_shaders() || header.is_some() {
            let forms = "use `--emit` with mir, llvm-ir, bitcode, asm or obj";
            return Err(Stop::Usage(format!("only Qlang has programs, headers and a syntax tree: {forms}")));
        }
        self.check_inputs_are_kept(&named_files(file, &Settings::default()))?;
        let shader = Shader::open(file)?;
        show(&shader.warnings().sources, &shader.warnings().diagnostics);
        self.shader(&shader)
    }

    fn check_inputs_are_kept(&self, sources: &[PathBuf]) -> Outcome {
        let Arguments { output, header, link, .. } = self.arguments;
        let inputs: Vec<_> = sources.iter().chain(&link.libraries).filter_map(|input| FileId::of(input)).collect();
        match output.iter().chain(header).find(|path| FileId::of(path).is_some_and(|old| inputs.contains(&old))) {
            Some(output) => Err(Stop::Usage(format!("the output would replace the input {}", output.display()))),
            None => Ok(()),
        }
    }

    fn generate(&mut self, emit: impl Fn(&Tuning) -> Outcome<Emitted>) -> Outcome<Vec<u8>> {
        let emitted = emit(&self.arguments.tuning.prepare(|tuning| drop(emit(tuning)))?)?;
        self.statistics = std::mem::take(&mut self.statistics).followed_by(&emitted.statistics);
        self.started = Instant::now();
        Ok(emitted.bytes)
    }

    /// The kernels for the state that `render` draws a lone shader with.
    fn shader(&mut self, shader: &Shader) -> Outcome<Vec<u8>> {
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
            let pipeline = renderer.pipeline(shader).depth(depth).host_functions(&declared);
            let machine = bits.map_or(renderer.machine(), Machine::new);
            Ok(pipeline.generate(machine, |specification| specification.emit_tuned(artifact, tuning))?)
        })
    }

    fn program(&mut self, compilation: &Compilation) -> Outcome<Vec<u8>> {
        let (kind, program) = (self.arguments.emit, &self.lower(compilation)?);
        self.end_phase("lowering");
        let artifact = match kind.artifact() {
            Some(artifact) => artifact,
            None if kind == OutputKind::Header => return header(compilation, program),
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

    fn lower(&self, compilation: &Compilation) -> Outcome<Program> {
        let kind = self.arguments.emit;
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
}

fn header(compilation: &Compilation, program: &Program) -> Outcome<Vec<u8>> {
    Ok(program::c_header(&program.module).map_err(|error| compilation.locate(error))?.into_bytes())
}
