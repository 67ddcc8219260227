//! Traces one pixel of one pass: which primitives touched it, what became of each, and what its shader did.

use super::fragment::{Fate, Fragment, Sample};
use super::recording::{Recording, StepKinds, split_fault, traced_pipeline};
use crate::copies::Copies;
use crate::report::locate_fault;
use crate::{Cull, Draw, Mesh, Pass, Rasterization, Rect, Renderer, Result, Texel, Topology};
use glam::UVec2;
use qlpipe_raster::{Hit, PixelTracer};
use std::collections::HashMap;
use std::collections::hash_map::Entry;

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
        let (mut compiled, mut traced, mut copies) = (HashMap::new(), Vec::new(), Copies::default());
        for draw in draws {
            let (pipeline, kinds) = match compiled.entry(std::ptr::from_ref(draw.pipeline().code())) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(entry) => entry.insert(traced_pipeline(draw.pipeline(), self.machine())?),
            }
            .clone();
            // Culling is left to the trace.
            let rasterization = Rasterization { cull: Cull::None, ..draw.pipeline().rasterization() };
            let mut bindings = draw.bindings.for_pipeline(pipeline.with_rasterization(rasterization)?);
            bindings.detach(&mut copies)?;
            let narrowed = Draw { bindings, scissor: Some(narrow(draw, pixel)), counts_samples: true, ..draw.clone() };
            traced.push(TracedDraw { draw: narrowed, cull: draw.pipeline().rasterization().cull, kinds });
        }
        let calls: Vec<_> = traced.iter().map(|traced| (&traced.draw).into()).collect();
        self.with_records(pass, &calls, |pass, records| {
            let (step_limit, has_color) = (pass.observers.print_limit, pass.attachments[0].format.is_color());
            let locate = |error| locate_fault(error, |draw| traced[draw].draw.pipeline().shader());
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
}

/// A draw whose pipeline prints its steps and culls nothing.
struct TracedDraw {
    draw: Draw,
    /// What the plain pipeline culls.
    cull: Cull,
    kinds: StepKinds,
}

impl TracedDraw {
    /// Draws one primitive, and says what became of each of its samples.
    fn replay(&self, tracer: &mut PixelTracer<'_, '_>, hit: &Hit, step_limit: usize) -> Result<Fragment> {
        let (shader, state) = (self.draw.pipeline().shader(), self.draw.pipeline().code().state());
        let topology = self.draw.mesh.as_ref().map(Mesh::topology);
        let is_culled = topology.is_some_and(Topology::has_faces) && self.cull.culls(hit.is_back_facing);
        let stored =
            |&sample| (state.depth.map(|_| tracer.depth(sample)), state.stencil.map(|_| tracer.stencil(sample)));
        let before: Vec<_> = hit.depths.keys().map(stored).collect();

        let (recording, on_print) = Recording::start(shader, &self.kinds, step_limit);
        let outcome = if is_culled { Ok(None) } else { tracer.draw(hit, on_print) };
        let (passed, fault) = split_fault(outcome, shader)?;
        let recording = std::mem::take(&mut *recording.lock());

        // Where the whole quad ran, the counts include the pixel's neighbours.
        let is_alone = self.draw.scissor.is_some_and(|scissor| scissor.width * scissor.height == 1);
        let sample = |((&index, &depth), before)| {
            let depth = recording.depth.unwrap_or(depth);
            let has_passed = passed.flatten().is_some_and(|passed| passed[index] > 0);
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
        let state = self.draw.pipeline().code().state();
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
        let state = self.draw.pipeline().code().state();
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
    let side = if draw.pipeline().code().host_bindings().is_empty() { 1 } else { 2 };
    let (mut min, mut max) = (pixel / side * side, (pixel / side * side).saturating_add(UVec2::splat(side)));
    if let Some(Rect { x, y, width, height }) = draw.scissor {
        min = min.max(UVec2::new(x, y));
        max = max.min(UVec2::new(x, y).saturating_add(UVec2::new(width, height)));
    }
    let size = max.saturating_sub(min);
    Rect { x: min.x, y: min.y, width: size.x, height: size.y }
}
