//! What a trace gives for each primitive that covers its pixel.

use crate::{SourceErrors, Texel, Topology};
use qlpipe_lang::{Span, StepKind};

/// One primitive's fragment at the traced pixel.
#[derive(Debug)]
pub struct Fragment {
    /// The position of the draw in its pass.
    pub draw: usize,
    /// What the draw's mesh is made of. A shader that covers the whole image has none.
    pub topology: Option<Topology>,
    /// Which copy of the mesh.
    pub instance: u32,
    /// The primitive's index in the mesh.
    pub primitive: u32,
    /// Whether it faces away.
    pub is_back_facing: bool,
    /// The samples that it covers, of which there is at least one.
    pub samples: Vec<Sample>,
    /// The first steps of its fragment shader, if that ran.
    pub steps: Vec<Step>,
    /// How many more there were.
    pub omitted_steps: u64,
    /// The first step that shows a NaN, and its position among all the steps, omitted ones included. Only the first
    /// [`NAN_SEARCH_STEPS`](Self::NAN_SEARCH_STEPS) and those that are kept are searched.
    pub first_nan: Option<(u64, Step)>,
    /// What stopped its shader.
    pub fault: Option<SourceErrors>,
}

impl Fragment {
    /// How many steps are searched for a NaN. Each costs a call to the host, and an endless loop must still end soon.
    pub const NAN_SEARCH_STEPS: u64 = 2_000_000;

    /// Whether it contributes to the pixel's final value.
    pub fn is_visible(&self) -> bool {
        self.samples.iter().any(|sample| sample.fate == Fate::Visible)
    }
}

/// One sample of a [`Fragment`].
#[derive(Clone, Debug, PartialEq)]
pub struct Sample {
    /// Which of the pixel's samples.
    pub index: usize,
    /// The fragment's depth there.
    pub depth: f32,
    /// What became of it.
    pub fate: Fate,
    /// What each colour target held there afterwards.
    pub colors: Vec<Texel>,
}

/// What became of a [`Sample`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fate {
    /// It was written, and nothing replaced it. Later fragments may have been blended over it.
    Visible,
    /// It was written, and the fragment at this position of the trace replaced it.
    Replaced(usize),
    /// The primitive faces the way that the pipeline culls.
    Culled,
    /// The shader called `discard`.
    Discarded,
    /// A sample mask, or alpha to coverage, left it out.
    Masked,
    /// The shader faulted.
    Faulted,
    /// It failed the stencil test against this stored value.
    FailedStencil(u8),
    /// It failed the depth test against this stored depth.
    FailedDepth(f32),
}

/// One thing that a shader did.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    /// What kind of thing.
    pub kind: StepKind,
    /// Where, in the sources of the draw's shader.
    pub span: Span,
    /// What happened, as in `radius = 0.5` or `if radius < 1.0: true`.
    pub text: String,
}
