//! Traces one pixel of one pass: which primitives touched it, what became of each, and what its shader did.

mod invocation;

pub use invocation::InvocationTrace;

use crate::pipeline::Compiled;
use crate::{
    Cull, Draw, Error, Literal, Mesh, Pass, Pipeline, Rasterization, Rect, Renderer, Result, Shader, SourceErrors,
    Texel, Topology,
};
use glam::UVec2;
use parking_lot::Mutex;
use qlpipe_lang::{Span, StepKind};
use qlpipe_mir::FormatId;
use qlpipe_raster::{Hit, PixelTracer, PrintHandler};
use std::collections::HashMap;
use std::collections::hash_map::Entry;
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
    /// The first step that shows a NaN, and its position among all the steps, omitted ones included. Only the first
    /// [`NAN_SEARCH_STEPS`](Self::NAN_SEARCH_STEPS) and those that are kept are searched.
    pub first_nan: Option<(u64, Step)>,
    /// What stopped its shader.
    pub fault: Option<SourceErrors>,
}

impl Fragment {
    /// How many steps are searched for a NaN. Each costs a call to the host, and an endless loop must still end soon.
    pub const NAN_SEARCH_STEPS: u64 = 2_000_000;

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

impl Renderer {
    /// Runs a pass for one pixel, a primitive at a time, and lists the fragments in drawing order.
    ///
    /// The pixel is left in the targets just as [`render`](Self::render) leaves it, and the others are unspecified.
    /// [`Pass::print_limit`] bounds the steps that each fragment keeps. A fragment's fault is part of the result.
    /// Shaders that store get copies of their buffers and images, and see there only what ran for this pixel.
    pub fn trace<'d>(
        &self,
        pass: Pass<'_>,
        draws: impl IntoIterator<Item = &'d Draw>,
        pixel: UVec2,
    ) -> Result<Vec<Fragment>> {
        let (mut compiled, mut traced, mut copies) = (HashMap::new(), Vec::new(), Vec::new());
        let mut image_copies = Vec::new();
        for draw in draws {
            let (pipeline, kinds) = match compiled.entry(Arc::as_ptr(&draw.pipeline().0)) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(entry) => entry.insert(self.traced_pipeline(&draw.pipeline().0)?),
            }
            .clone();
            // Culling is left to the trace.
            let rasterization = Rasterization { cull: Cull::None, ..draw.pipeline().rasterization() };
            let mut bindings = draw.bindings.for_pipeline(pipeline.with_rasterization(rasterization)?);
            bindings.detach_buffers(&mut copies)?;
            bindings.detach_images(&mut image_copies)?;
            let narrowed = Draw { bindings, scissor: Some(narrow(draw, pixel)), counts_samples: true, ..draw.clone() };
            traced.push(TracedDraw { draw: narrowed, cull: draw.pipeline().rasterization().cull, kinds });
        }
        let calls: Vec<_> = traced.iter().map(|traced| (&traced.draw).into()).collect();
        self.with_records(pass, &calls, |pass, records| {
            let (step_limit, has_color) = (pass.observers.print_limit, pass.attachments[0].format.is_color());
            let locate = |error| Error::from_pass(error, |draw| traced[draw].draw.pipeline().shader());
            let (mut tracer, mut fragments) = (self.engine.trace(pass, records, pixel)?, Vec::new());
            for hit in tracer.hits().map_err(locate)? {
                let fragment = traced[hit.draw].replay(&mut tracer, &hit, step_limit)?;
                if traced[hit.draw].replaces(has_color) {
                    mark_replaced(&mut fragments, &fragment);
                }
                fragments.push(fragment);
            }
            tracer.finish();
            Ok(fragments)
        })
    }

    /// The same code, but printing its steps, under the default state of the rasterizer.
    fn traced_pipeline(&self, plain: &Compiled) -> Result<(Pipeline, StepKinds)> {
        let (shader, kinds) = plain.shader.traced()?;
        let (state, host_bindings) = (plain.code.state().clone(), plain.code.host_bindings().clone());
        let code = shader.compile_pipeline(state, host_bindings, self.machine(), None)?;
        let compiled = Compiled { shader, code, variants: Default::default() };
        Ok((Pipeline(Arc::new(compiled), Rasterization::default()), Arc::new(kinds)))
    }
}

/// The kind of step that each format of a traced shader prints.
type StepKinds = Arc<HashMap<FormatId, StepKind>>;

/// A draw whose pipeline prints its steps and culls nothing.
struct TracedDraw {
    draw: Draw,
    /// What the plain pipeline culls.
    cull: Cull,
    kinds: StepKinds,
}

/// What one invocation printed. What decides a fragment's fate, and its first NaN, are noted even past the limit on steps.
#[derive(Default)]
struct Recording {
    steps: Vec<Step>,
    omitted: u64,
    first_nan: Option<(u64, Step)>,
    is_discarded: bool,
    depth: Option<f32>,
}

impl Recording {
    /// An empty recording, and the handler that fills it.
    fn start(shader: &Shader, kinds: &StepKinds, step_limit: usize) -> (Arc<Mutex<Self>>, PrintHandler) {
        let recording = Arc::new(Mutex::new(Self::default()));
        let (shader, kinds, shared) = (shader.clone(), kinds.clone(), recording.clone());
        let on_print = Box::new(move |format, arguments: &dyn Fn() -> Vec<Literal>| {
            let kind = kinds.get(&format).copied().unwrap_or(StepKind::Print);
            shared.lock().add(&shader, kind, format, arguments, step_limit)
        });
        (recording, on_print)
    }

    /// Returns whether more steps of this format can be of use.
    fn add(
        &mut self,
        shader: &Shader,
        kind: StepKind,
        format: FormatId,
        arguments: &dyn Fn() -> Vec<Literal>,
        limit: usize,
    ) -> bool {
        let (is_kept, position) = (self.steps.len() < limit, self.steps.len() as u64 + self.omitted);
        let seeks_nan = self.first_nan.is_none() && (is_kept || position < Fragment::NAN_SEARCH_STEPS);
        self.is_discarded |= kind == StepKind::Discard;
        self.omitted += u64::from(!is_kept);
        if !is_kept && !seeks_nan && kind != StepKind::Depth {
            return false;
        }
        let (format, arguments) = (&shader.mir().module.formats[format], arguments());
        if kind == StepKind::Depth {
            let depth = f32::from_bits(arguments[0].bits() as u32);
            self.depth = Some(if depth > 0.0 { depth.min(1.0) } else { 0.0 });
        }
        let step = || Step { kind, span: format.span, text: format.line(&arguments) };
        if seeks_nan && format.shows_nan(&arguments) {
            self.first_nan = Some((position, step()));
        }
        self.steps.extend(is_kept.then(step));
        true
    }
}

impl TracedDraw {
    /// Draws one primitive, and says what became of each of its samples.
    fn replay(&self, tracer: &mut PixelTracer<'_, '_>, hit: &Hit, step_limit: usize) -> Result<Fragment> {
        let (shader, state) = (self.draw.pipeline().shader(), self.draw.pipeline().0.code.state());
        let topology = self.draw.mesh.as_ref().map(Mesh::topology);
        let is_culled = topology.is_some_and(Topology::has_faces) && self.cull.culls(hit.is_back_facing);
        let stored =
            |&sample| (state.depth.map(|_| tracer.depth(sample)), state.stencil.map(|_| tracer.stencil(sample)));
        let before: Vec<_> = hit.depths.keys().map(stored).collect();

        let (recording, on_print) = Recording::start(shader, &self.kinds, step_limit);
        let outcome = if is_culled { Ok(None) } else { tracer.draw(hit, on_print) };
        let (passed, fault) = match outcome.map_err(|error| Error::from_pass(error, |_| shader)) {
            Err(Error::Fault { errors, .. }) => (None, Some(errors)),
            other => (other?, None),
        };
        let recording = std::mem::take(&mut *recording.lock());

        // Where the whole quad ran, the counts include the pixel's neighbours.
        let is_alone = self.draw.scissor.is_some_and(|scissor| scissor.width * scissor.height == 1);
        let sample = |((&index, &depth), before)| {
            let depth = recording.depth.unwrap_or(depth);
            let has_passed = passed.is_some_and(|passed| passed[index] > 0);
            let fate = match () {
                () if is_culled => Fate::Culled,
                () if fault.is_some() => Fate::Faulted,
                () if recording.is_discarded && !(has_passed && is_alone) => Fate::Discarded,
                () => match self.test(hit, tracer.round_depth(depth), before) {
                    Fate::Visible if !has_passed => Fate::Masked,
                    fate => fate,
                },
            };
            let colors = tracer.colors(index).into_iter().map(|(format, words)| Texel { format, words });
            Sample { index, depth, fate, colors: colors.collect() }
        };
        Ok(Fragment {
            draw: hit.draw,
            topology,
            instance: hit.instance,
            primitive: hit.primitive,
            is_back_facing: hit.is_back_facing,
            samples: hit.depths.iter().zip(before).map(sample).collect(),
            steps: recording.steps,
            first_nan: recording.first_nan,
            omitted_steps: recording.omitted + if is_culled { 0 } else { tracer.unprinted() },
            fault,
        })
    }

    /// The outcome of the stencil and depth tests against the stored depth and stencil value.
    fn test(&self, hit: &Hit, depth: f32, (stored_depth, stored_stencil): (Option<f32>, Option<u8>)) -> Fate {
        let state = self.draw.pipeline().0.code.state();
        if let Some((stencil, stored)) = state.stencil.zip(stored_stencil) {
            let face = if hit.is_back_facing { stencil.back } else { stencil.front };
            let reference = self.draw.stencil_reference & stencil.read_mask;
            if !face.compare.accepts(reference.cmp(&(stored & stencil.read_mask))) {
                return Fate::FailedStencil(stored);
            }
        }
        match state.depth.zip(stored_depth) {
            Some((test, stored)) if !test.compare.accepts(depth.total_cmp(&stored)) => Fate::FailedDepth(stored),
            _ => Fate::Visible,
        }
    }

    /// Whether a sample that it writes keeps nothing of earlier fragments, in a pass with or without colour targets.
    fn replaces(&self, has_color: bool) -> bool {
        let state = self.draw.pipeline().0.code.state();
        match has_color {
            true => !state.targets.is_empty() && state.is_opaque(),
            false => state.depth.is_some_and(|depth| depth.write),
        }
    }
}

/// Marks the samples of earlier fragments that `latest` wrote over.
fn mark_replaced(earlier: &mut [Fragment], latest: &Fragment) {
    let is_written = |index| latest.samples.iter().any(|own| own.index == index && own.fate == Fate::Visible);
    let position = earlier.len();
    for sample in earlier.iter_mut().flat_map(|fragment| &mut fragment.samples) {
        if sample.fate == Fate::Visible && is_written(sample.index) {
            sample.fate = Fate::Replaced(position);
        }
    }
}

/// The pixels of a draw that must run. Helper lanes give the rest of a quad, except that they make no extern calls.
fn narrow(draw: &Draw, pixel: UVec2) -> Rect {
    let side = if draw.pipeline().0.code.host_bindings().is_empty() { 1 } else { 2 };
    let (mut min, mut max) = (pixel / side * side, (pixel / side * side).saturating_add(UVec2::splat(side)));
    if let Some(Rect { x, y, width, height }) = draw.scissor {
        min = min.max(UVec2::new(x, y));
        max = max.min(UVec2::new(x, y).saturating_add(UVec2::new(width, height)));
    }
    let size = max.saturating_sub(min);
    Rect { x: min.x, y: min.y, width: size.x, height: size.y }
}
