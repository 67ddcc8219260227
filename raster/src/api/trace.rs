//! The story of one pixel in one pass: which primitives touched it, what became of each, and what its shader did.

use super::Compiled;
use crate::frame::{self, Traced};
use crate::{
    Cull, Draw, Error, Format, Image, Literal, Pass, Pipeline, Rect, Renderer, Result, SourceErrors, Topology,
};
use glam::UVec2;
use qlpipe_jit::Specification;
use qlpipe_lang::{Span, StepKind};
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::fmt;
use std::sync::Arc;

/// What one primitive brought to the traced pixel.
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
    /// What stopped its shader.
    pub fault: Option<SourceErrors>,
}

impl Fragment {
    /// Whether it has a part in what the pass leaves in the pixel.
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
    /// The shader faulted.
    Faulted,
    /// It failed the stencil test against this stored value.
    FailedStencil(u8),
    /// It failed the depth test against this stored depth.
    FailedDepth(f32),
}

/// One thing that a fragment shader did.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    /// What kind of thing.
    pub kind: StepKind,
    /// Where, in the sources of the draw's shader.
    pub span: Span,
    /// What happened, as in `radius = 0.5` or `if radius < 1.0: true`.
    pub text: String,
}

/// One pixel as a target stores it. It displays as its channels, which run from 0 to 255 in the 8-bit formats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Texel {
    pub(crate) format: Format,
    /// Those that the format does not use are zero.
    pub(crate) words: [u32; 4],
}

impl Image {
    /// The pixel in this column and row, if it is within the image.
    pub fn texel(&self, pixel: UVec2) -> Option<Texel> {
        let (format, mut words) = (self.format(), [0; 4]);
        let first = (pixel.y as usize * self.size().x as usize + pixel.x as usize) * format.words();
        let stored = pixel.cmplt(self.size()).all().then(|| &self.words()[first..][..format.words()])?;
        words[..stored.len()].copy_from_slice(stored);
        Some(Texel { format, words })
    }
}

impl fmt::Display for Texel {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { format, words } = *self;
        let channel = |channel: usize| match format.is_packed() {
            true => words[0].to_le_bytes()[format.byte_of(channel)].to_string(),
            false => Literal::from_bits(format.scalar(), words[channel].into()).to_string(),
        };
        write!(formatter, "({})", (0..format.channels()).map(channel).collect::<Vec<_>>().join(", "))
    }
}

impl Renderer {
    /// Runs a pass for one pixel, a primitive at a time, and lists the fragments in drawing order.
    ///
    /// The pixel is left in the targets just as [`render`](Self::render) leaves it, and the others are unspecified.
    /// [`Pass::print_limit`] bounds the steps that each fragment keeps. A fragment's fault is part of the result.
    pub fn trace<'d>(
        &self,
        pass: Pass<'_>,
        draws: impl IntoIterator<Item = &'d Draw>,
        pixel: UVec2,
    ) -> Result<Vec<Fragment>> {
        let (mut compiled, mut traced) = (HashMap::new(), Vec::new());
        for draw in draws {
            let (pipeline, steps) = match compiled.entry(Arc::as_ptr(&draw.pipeline.0)) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(entry) => entry.insert(self.traced_pipeline(&draw.pipeline.0)?),
            }
            .clone();
            let narrowed = Draw { pipeline, scissor: Some(narrow(draw, pixel)), ..draw.clone() };
            traced.push(Traced { draw: narrowed, cull: draw.pipeline.0.cull, steps });
        }
        self.install(|| frame::trace(self.settings(), pass, &traced, pixel))
    }

    /// The same pipeline, but one that prints its steps and leaves culling to the trace.
    fn traced_pipeline(&self, plain: &Compiled) -> Result<(Pipeline, frame::StepKinds)> {
        let (shader, steps) = plain.shader.traced()?;
        let (state, host_functions) = (plain.state.clone(), plain.host_functions.clone());
        let imports = &host_functions.iter().map(|(&id, binding)| (id, binding.import())).collect();
        let kernels = Specification { shader: shader.mir(), state: &state, imports, machine: self.machine() }
            .compile(None, &shader.path().to_string_lossy())
            .map_err(|error| error.diagnostic().map_or_else(|| Error::from(error), |it| shader.error(it)))?;
        let compiled =
            Compiled { shader, state, cull: Cull::None, depth_bias: plain.depth_bias, host_functions, kernels };
        Ok((Pipeline(Arc::new(compiled)), Arc::new(steps)))
    }
}

/// The pixels of a draw that must run. Helper lanes give the rest of a quad, except that they make no extern calls.
fn narrow(draw: &Draw, pixel: UVec2) -> Rect {
    let side = if draw.pipeline.0.host_functions.is_empty() { 1 } else { 2 };
    let (mut min, mut max) = (pixel / side * side, (pixel / side * side).saturating_add(UVec2::splat(side)));
    if let Some(Rect { x, y, width, height }) = draw.scissor {
        min = min.max(UVec2::new(x, y));
        max = max.min(UVec2::new(x, y).saturating_add(UVec2::new(width, height)));
    }
    let size = max.saturating_sub(min);
    Rect { x: min.x, y: min.y, width: size.x, height: size.y }
}
