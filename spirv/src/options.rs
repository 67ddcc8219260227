//! What a caller gives to [`translate`](crate::translate), and what it gets back.

use std::collections::HashMap;
use std::path::Path;

use qlpipe_mir::source::{Sources, Span};
use qlpipe_mir::{FormatId, Library, Shader, StepKind};

use crate::{EntryPoint, Line, Module, Slots};

/// Gives the span for an `OpLine`, or for an instruction that has none.
pub type Locate<'a> = &'a dyn Fn(Option<Line<'_>>) -> Span;

/// One entry point to translate.
#[derive(Clone, Copy)]
pub struct Stage<'a> {
    /// The module.
    pub module: &'a Module,
    /// One of its [entry points](Module::entry_points).
    pub entry_point: &'a EntryPoint,
    /// The bits of specialisation constants, by `SpecId`. The others keep their defaults.
    pub specialization: &'a [(u32, u64)],
    /// For a caller that has the source. Without it, spans refer to [`sources`].
    pub locate: Option<Locate<'a>>,
}

impl<'a> Stage<'a> {
    /// The entry point with nothing specialised.
    pub fn new(module: &'a Module, entry_point: &'a EntryPoint) -> Self {
        Self { module, entry_point, specialization: &[], locate: None }
    }
}

/// How the host supplies what a shader reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bindings {
    /// As for Qlang. Each member of a uniform block or of the push constants is a named uniform. Textures, buffers and
    /// attributes go by their names too, and a texture brings its own sampler.
    ByName,
    /// As in Vulkan: by descriptor and location, with explicit layouts. [`Slots`] tells what to bind.
    BySlot,
}

/// What applies to all the stages.
#[derive(Clone, Copy)]
pub struct Options<'a> {
    /// What defines the maths and sampling routines.
    pub library: &'static dyn Library,
    /// How inputs are bound.
    pub bindings: Bindings,
    /// Where each sample lies within its pixel, from 0 to 1, for `InterpolateAtSample`. Any other is at the centre.
    pub sample_positions: &'a [[f32; 2]],
    /// Makes the fragment stage run once for each sample, and interpolate every input there.
    pub shades_samples: bool,
    /// Makes every stage print a line for each access out of range, and for each colour output that has a NaN.
    pub checks: bool,
    /// Makes a fragment or compute stage print its steps, except those in files of these sources that are built in.
    /// The shader's interface and results stay the same.
    pub trace: Option<&'a Sources>,
}

impl Options<'_> {
    /// For one sample, with no checks and no trace.
    pub fn new(library: &'static dyn Library, bindings: Bindings) -> Self {
        Self { library, bindings, sample_positions: &[], shades_samples: false, checks: false, trace: None }
    }
}

/// The result of [`translate`](crate::translate).
#[derive(Debug, Default)]
pub struct Translation {
    /// The code, verified and within MIR's limits, but not yet [linked](Shader::linked).
    pub shader: Shader,
    /// What its resources, buffers, attributes and outputs are in Vulkan's terms.
    pub slots: Slots,
    /// In a trace, the kind of step that each format prints.
    pub steps: HashMap<FormatId, StepKind>,
}

/// The files that the spans of a translation of these stages refer to: for each stage a listing of its module, called
/// `name`, and then any source that the module embeds.
pub fn sources(name: &Path, stages: &[Stage<'_>]) -> Sources {
    Sources::new(stages.iter().flat_map(|stage| stage.module.source_files(name)).collect())
}
