//! What people who study the LLVM side can change and measure. No choice here changes a result's bits.

use inkwell::OptimizationLevel;
use inkwell::llvm_sys::support::LLVMParseCommandLineOptions;
use inkwell::module::Module;
use std::collections::BTreeMap;
use std::sync::Once;
use std::time::{Duration, Instant};

/// One of LLVM's own optimisation levels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum Level {
    O0,
    O1,
    O2,
    O3,
}

impl Level {
    pub(super) fn passes(self) -> &'static str {
        match self {
            Self::O0 => "default<O0>",
            Self::O1 => "default<O1>",
            Self::O2 => "default<O2>",
            Self::O3 => "default<O3>",
        }
    }

    pub(super) fn for_machine_code(self) -> OptimizationLevel {
        match self {
            Self::O0 => OptimizationLevel::None,
            Self::O1 => OptimizationLevel::Less,
            Self::O2 => OptimizationLevel::Default,
            Self::O3 => OptimizationLevel::Aggressive,
        }
    }
}

/// How LLVM treats a module.
#[derive(Clone, Debug, Default)]
pub struct Tuning {
    /// If `None`, a shader gets the few passes that rendering uses, and a program gets [`Level::O2`].
    pub level: Option<Level>,
    /// A pipeline as `opt -passes` takes it, instead of the level's. LLVM aborts the process on some that it can parse,
    /// such as `function(licm)`, so one that a user gave belongs in a child process.
    pub passes: Option<String>,
    /// Whether to verify the IR after each pass.
    pub verify_each: bool,
    /// Whether to fill in [`Statistics::functions`].
    pub counts_instructions: bool,
}

impl Tuning {
    /// The least work. Each of these passes saves more time in instruction selection than it takes.
    pub(crate) fn unoptimized() -> Self {
        let passes = Some("function(mem2reg,early-cse,simplifycfg,adce)".to_owned());
        Self { level: Some(Level::O0), passes, ..Self::default() }
    }
}

/// Generated code, and what it took to make.
#[derive(Clone, Debug)]
pub struct Emitted {
    /// The contents of the file.
    pub bytes: Vec<u8>,
    /// The measurements.
    pub statistics: Statistics,
}

/// Measurements of one compilation.
#[derive(Clone, Debug, Default)]
pub struct Statistics {
    /// The name and time of each phase, in order.
    pub phases: Vec<(&'static str, Duration)>,
    /// The size of each definition, by its name in the IR.
    pub functions: BTreeMap<String, FunctionSize>,
}

/// How many IR instructions a function has. Zero means that it is not there.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FunctionSize {
    /// Before optimisation.
    pub before: usize,
    /// After it.
    pub after: usize,
}

impl Statistics {
    /// Records the time since `started`, and starts the next phase.
    pub fn end_phase(&mut self, name: &'static str, started: &mut Instant) {
        self.phases.push((name, std::mem::replace(started, Instant::now()).elapsed()));
    }

    /// These phases, and then all that was measured of a later part of the same compilation.
    #[must_use]
    pub fn followed_by(self, later: &Self) -> Self {
        Self { phases: [&self.phases[..], &later.phases].concat(), functions: later.functions.clone() }
    }

    pub(super) fn count(&mut self, module: &Module<'_>, column: impl Fn(&mut FunctionSize) -> &mut usize) {
        for function in module.get_functions().filter(|function| function.count_basic_blocks() > 0) {
            let size = self.functions.entry(function.get_name().to_string_lossy().into_owned()).or_default();
            *column(size) = function.get_basic_block_iter().map(|block| block.get_instructions().count()).sum();
        }
    }
}

/// Makes LLVM write the code to standard error after every pass, for the rest of this process.
///
/// # Safety
/// No other thread is using LLVM: this sets its global options.
#[allow(unsafe_code, reason = "the option can be reached only through LLVM's command line")]
pub unsafe fn print_after_all_passes() {
    static SET: Once = Once::new();
    let words = [c"qlpipe".as_ptr(), c"-print-after-all".as_ptr()];
    // SAFETY: these are that many C strings, and the caller vouches for the other threads.
    SET.call_once(|| unsafe { LLVMParseCommandLineOptions(words.len() as i32, words.as_ptr(), c"".as_ptr()) });
}
