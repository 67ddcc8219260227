//! Takes a module from IR to text or machine code.

use super::{Code, Emitted, Ir, Level, Statistics, Tuning};
use crate::Error;
use crate::machine::{self, Machine, Width};
use inkwell::OptimizationLevel;
use inkwell::attributes::AttributeLoc;
use inkwell::context::Context;
use inkwell::passes::PassBuilderOptions;
use inkwell::targets::{CodeModel, FileType, RelocMode, Target, TargetMachine};
use std::mem::ManuallyDrop;
use std::sync::{Mutex, Once, PoisonError};
use std::time::Instant;

/// The IR arrives inlined, folded and pruned, so these are all that is left to gain from.
const PASSES: &str = "function(mem2reg,early-cse,simplifycfg,loop-mssa(licm),adce)";

/// What LLVM may allocate for each basic block: about twice what it takes in a stage of 9,000.
const BYTES_PER_BLOCK: usize = 24 << 10;

/// A form in which generated code can be had.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Artifact {
    /// LLVM IR as text, after optimisation.
    Ir,
    /// The same IR as bitcode.
    Bitcode,
    /// Assembly text.
    Assembly,
    /// An object file.
    Object,
}

/// The version of the LLVM in use, such as `22.1.8`.
pub fn version() -> String {
    // The C API has no call for this before LLVM 16, so the build script asks `llvm-config`.
    #[cfg(feature = "llvm15")]
    return env!("QLPIPE_LLVM_VERSION").to_owned();
    #[cfg(not(feature = "llvm15"))]
    {
        let (major, minor, patch) = inkwell::support::get_llvm_version();
        format!("{major}.{minor}.{patch}")
    }
}

pub(super) fn initialize() {
    static INITIALIZED: Once = Once::new();
    INITIALIZED.call_once(machine::initialize_llvm);
}

fn failure(message: impl ToString) -> Error {
    Error::Llvm(message.to_string())
}

/// A code generator of LLVM's. Making its tables takes as long as compiling a small shader, so it is used again.
struct Generator {
    target: TargetMachine,
    made_for: (Width, OptimizationLevel),
}

// SAFETY: a target machine is tied to no thread, and each is used by one at a time.
#[allow(unsafe_code, reason = "inkwell does not say so")]
unsafe impl Send for Generator {}

/// Those that no thread is using.
static IDLE_GENERATORS: Mutex<Vec<Generator>> = Mutex::new(Vec::new());

impl Generator {
    fn take(machine: Machine, level: Option<Level>) -> Result<Self, Error> {
        let level = level.map_or(OptimizationLevel::Default, Level::for_machine_code);
        let (made_for, mut idle) =
            ((machine.instructions, level), IDLE_GENERATORS.lock().unwrap_or_else(PoisonError::into_inner));
        if let Some(found) = idle.iter().position(|generator| generator.made_for == made_for) {
            return Ok(idle.swap_remove(found));
        }
        drop(idle);
        initialize();
        let (triple, features) = (TargetMachine::get_default_triple(), machine.features());
        let target = Target::from_triple(&triple).map_err(failure)?;
        let made =
            target.create_target_machine(&triple, machine::CPU, features, level, RelocMode::PIC, CodeModel::Small);
        Ok(Self { target: made.ok_or_else(|| failure("it has no code generator for this machine"))?, made_for })
    }

    fn put_back(self) {
        IDLE_GENERATORS.lock().unwrap_or_else(PoisonError::into_inner).push(self);
    }
}

/// How hard LLVM works on the kernels of a module.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Effort {
    /// Code is ready in about half the time, and runs at about a third of the speed.
    Least,
    /// Instructions are selected as quickly, but registers are allocated well, which is what a loop needs most.
    Moderate,
    Full,
}

/// Makes an object file of the kernels that `fill` adds.
pub(crate) fn compile_kernels(
    machine: Machine,
    effort: Effort,
    fill: impl for<'c> FnOnce(Ir<'c>),
) -> Result<Vec<u8>, Error> {
    let tuning = if effort == Effort::Least { Tuning::unoptimized() } else { Tuning::default() };
    Ok(generate_with(machine, Artifact::Object, (&tuning, effort), Instant::now(), fill)?.bytes)
}

/// Makes a module, lets `fill` add its functions, and returns it in the form asked for. Planning began at `started`.
pub(crate) fn generate(
    machine: Machine,
    artifact: Artifact,
    tuning: &Tuning,
    started: Instant,
    fill: impl for<'c> FnOnce(Ir<'c>),
) -> Result<Emitted, Error> {
    generate_with(machine, artifact, (tuning, Effort::Full), started, fill)
}

fn generate_with(
    machine: Machine,
    artifact: Artifact,
    (tuning, effort): (&Tuning, Effort),
    mut started: Instant,
    fill: impl for<'c> FnOnce(Ir<'c>),
) -> Result<Emitted, Error> {
    let mut statistics = Statistics::default();
    statistics.end_phase("planning", &mut started);
    let generator = Generator::take(machine, tuning.level)?;
    let target = &generator.target;
    let context = Context::create();
    let builder = context.create_builder();
    // The context frees its modules. Without a destructor of its own, this one can be lent for the context's lifetime.
    let module = ManuallyDrop::new(context.create_module("qlpipe"));
    module.set_triple(&target.get_triple());
    module.set_data_layout(&target.get_target_data().get_data_layout());
    let code = Code {
        context: &context,
        module: &module,
        builder: &builder,
        machine,
        is_unoptimized: tuning.level == Some(Level::O0),
    };
    fill(&code);
    let blocks: usize = module.get_functions().map(|function| function.count_basic_blocks() as usize).sum();
    crate::headroom::check(crate::headroom::for_small_blocks(blocks * BYTES_PER_BLOCK)).map_err(Error::Memory)?;
    module.verify().map_err(failure)?;
    statistics.end_phase("making IR", &mut started);

    if tuning.counts_instructions {
        statistics.count(&module, |function| &mut function.before);
    }
    let options = PassBuilderOptions::create();
    options.set_verify_each(tuning.verify_each);
    let other_passes = tuning.passes.as_deref().or(tuning.level.map(Level::passes));
    module
        .run_passes(other_passes.unwrap_or(PASSES), target, options)
        .map_err(|cause| Error::Passes(cause.to_string()))?;
    if machine.instructions == Width::Bits512 {
        code.fence_masked_merges();
    }
    if effort == Effort::Full && other_passes.is_none() && !machine.has_mask_registers() {
        code.order_instructions();
    }
    if effort == Effort::Moderate {
        // The back end then skips its optional passes, but keeps its register allocator.
        for function in module.get_functions().filter(|function| function.count_basic_blocks() > 0) {
            function.add_attribute(AttributeLoc::Function, code.attribute("noinline"));
            function.add_attribute(AttributeLoc::Function, code.attribute("optnone"));
        }
    }
    if tuning.counts_instructions {
        statistics.count(&module, |function| &mut function.after);
    }
    statistics.end_phase("optimising", &mut started);

    let machine_code = |file_type| target.write_to_memory_buffer(&module, file_type).map_err(failure);
    let bytes = match artifact {
        Artifact::Ir => module.print_to_string().to_bytes().to_vec(),
        Artifact::Bitcode => module.write_bitcode_to_memory().as_slice().to_vec(),
        Artifact::Assembly => machine_code(FileType::Assembly)?.as_slice().to_vec(),
        Artifact::Object => machine_code(FileType::Object)?.as_slice().to_vec(),
    };
    statistics.end_phase("emitting", &mut started);
    generator.put_back();
    Ok(Emitted { bytes, statistics })
}
