//! The options for people who study or tune the LLVM side.

#![allow(unsafe_code, reason = "forks, and sets LLVM's global options")]

use qlpipe_jit::{Level, Statistics, Tuning};

use crate::console::{self, Outcome, Stop};

#[derive(clap::Args)]
#[command(next_help_heading = "LLVM")]
pub struct TuningArguments {
    /// LLVM's optimisation level [default: 2 for a program, and for a shader the passes that `render` uses]
    #[arg(short = 'O', value_name = "0|1|2|3", value_parser = level, overrides_with = "level")]
    level: Option<Level>,
    /// Run this pipeline instead of the level's, written as for `opt -passes`
    #[arg(long, value_name = "PIPELINE")]
    passes: Option<String>,
    /// Verify the IR after each pass
    #[arg(long)]
    verify_each: bool,
    /// Write the code to standard error after each pass
    #[arg(long)]
    print_after_all: bool,
    /// Show each phase's time, and each function's instructions before and after optimisation
    #[arg(long)]
    stats: bool,
}

fn level(text: &str) -> Result<Level, &'static str> {
    let levels = [Level::O0, Level::O1, Level::O2, Level::O3];
    text.parse().ok().and_then(|number: usize| levels.get(number).copied()).ok_or("the levels are -O0 to -O3")
}

impl TuningArguments {
    /// The tuning to compile with. A user's pipeline is first given to `dry_run` in a child process, because LLVM
    /// aborts on some. No other thread may be running.
    pub fn prepare(&self, dry_run: impl FnOnce(&Tuning)) -> Outcome<Tuning> {
        let (passes, verify_each) = (self.passes.clone(), self.verify_each);
        let tuning = Tuning { level: self.level, passes, verify_each, counts_instructions: self.stats };
        if let Some(passes) = &self.passes {
            // A fork inherits the parsed source. A new process would have to read it again, which a pipe does not allow.
            // SAFETY: this is the only thread.
            let ended = unsafe { crate::system::in_child_process(|| dry_run(&tuning)) }
                .map_err(|cause| Stop::failed(format_args!("cannot try out the pass pipeline: {cause}")))?;
            if !ended.success() {
                return Err(Stop::failed(format_args!("LLVM cannot run the pass pipeline `{passes}` ({ended})")));
            }
        }
        if self.print_after_all {
            // SAFETY: this is the only thread.
            unsafe { qlpipe_jit::print_after_all_passes() };
        }
        Ok(tuning)
    }

    /// Shows the measurements, if they were asked for.
    pub fn report(&self, statistics: &Statistics) {
        if !self.stats {
            return;
        }
        console::eprint(format_args!("{:>9}  phase", "ms"));
        for (phase, time) in &statistics.phases {
            console::eprint(format_args!("{:9.2}  {phase}", time.as_secs_f64() * 1000.0));
        }
        if !statistics.functions.is_empty() {
            console::eprint(format_args!("\n{:>9} {:>9}  instructions in", "before", "after"));
        }
        for (name, size) in &statistics.functions {
            console::eprint(format_args!("{:9} {:9}  {name}", size.before, size.after));
        }
    }
}
