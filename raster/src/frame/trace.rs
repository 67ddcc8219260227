//! Runs a pass for one pixel. It first finds the primitives that cover the pixel, and then draws each on its own, with
//! the stages that [`render`](super::render) uses, and looks at the tile in between.

use super::workspace::Scratch;
use super::{Frame, Log, Piece, Prepared, Settings};
use crate::error::require;
use crate::geometry::Chunk;
use crate::resource::Meshlet;
use crate::tile::{Planes, Probe, Window};
use crate::{
    CancelToken, ColorTarget, Cull, Draw, Error, Fate, Fragment, Literal, Mesh, Pass, Result, Sample, Shader, Step,
    StepKind, Topology,
};
use glam::UVec2;
use qlpipe_jit::StandardFloats;
use qlpipe_jit::abi::{Primitive, TILE_SIZE};
use qlpipe_lang::mir::FormatId;
use rayon::prelude::*;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

/// What each format of a traced shader tells.
pub(crate) type StepKinds = Arc<HashMap<FormatId, StepKind>>;

/// A draw whose pipeline prints its steps and culls nothing.
pub(crate) struct Traced {
    pub draw: Draw,
    /// What the plain pipeline culls.
    pub cull: Cull,
    pub steps: StepKinds,
}

/// Takes what one fragment prints. It notes what decides the fragment's fate even after it has stopped keeping steps.
pub(super) struct Recorder {
    shader: Shader,
    kinds: StepKinds,
    limit: usize,
    steps: Vec<Step>,
    omitted: u64,
    is_discarded: bool,
    depth: Option<f32>,
}

impl Recorder {
    pub fn record(&mut self, id: FormatId, arguments: impl FnOnce() -> Vec<Literal>) {
        let (kind, is_kept) = (self.kinds.get(&id).copied().unwrap_or(StepKind::Print), self.steps.len() < self.limit);
        self.is_discarded |= kind == StepKind::Discard;
        self.omitted += u64::from(!is_kept);
        if !is_kept && kind != StepKind::Depth {
            return;
        }
        let (format, arguments) = (&self.shader.mir().module.formats[id], arguments());
        if kind == StepKind::Depth {
            let depth = f32::from_bits(arguments[0].bits() as u32);
            self.depth = Some(if depth > 0.0 { depth.min(1.0) } else { 0.0 });
        }
        self.steps.extend(is_kept.then(|| Step { kind, span: format.span, text: format.line(&arguments) }));
    }
}

/// A primitive that covers the pixel.
struct Hit {
    draw: usize,
    instance: u32,
    primitive: u32,
    /// The primitive alone, unless it is the whole image.
    meshlet: Option<Meshlet>,
    is_back_facing: bool,
    /// Its depth at each sample that it covers.
    depths: BTreeMap<usize, f32>,
}

struct Tracer<'a> {
    frame: Frame<'a>,
    draws: &'a [Traced],
    pixel: UVec2,
    cancel: CancelToken,
    step_limit: usize,
    chunk: Chunk,
    scratch: Box<Scratch>,
}

pub(crate) fn trace(settings: Settings, pass: Pass<'_>, draws: &[Traced], pixel: UVec2) -> Result<Vec<Fragment>> {
    let _floats = StandardFloats::enter();
    let (size, mut attachments, observers) = pass.check()?;
    require!(pixel.cmplt(size).all(), "there is no pixel {},{} in {}x{}", pixel.x, pixel.y, size.x, size.y);
    let planes = Planes::new(&attachments, &draws.iter().map(|traced| &traced.draw).collect::<Vec<_>>());
    let prepared = draws.iter().enumerate().map(|(index, traced)| {
        Prepared::new(index, &traced.draw, size, &planes, settings.loop_budget)
            .map_err(|cause| Error::Draw { draw: index, cause: Box::new(cause) })
    });
    let (prepared, tiles) = (prepared.collect::<Result<_>>()?, size.map(|side| side.div_ceil(TILE_SIZE as u32)));
    let (cancel, step_limit) = (observers.cancel, observers.print_limit);
    let log = Log::new(cancel.clone(), None, 0, Some(Vec::new()));
    let frame = Frame { width: settings.width, size, tiles, planes, draws: prepared, log };
    let (chunk, scratch) = Default::default();
    let mut tracer = Tracer { frame, draws, pixel, cancel, step_limit, chunk, scratch };
    let hits = tracer.survey()?;

    let tile = pixel / TILE_SIZE as u32;
    let mut segments = Window::bands(&mut attachments, size.y).swap_remove(tile.y as usize).segments(size.x);
    let mut window = Window::each(&mut segments, tiles.x as usize).collect::<Vec<_>>().swap_remove(tile.x as usize);
    let mut probe = Probe::load(&tracer.frame, pixel, &mut window);
    let mut fragments = Vec::new();
    for hit in &hits {
        let fragment = tracer.replay(hit, &mut probe)?;
        tracer.note_replaced(&mut fragments, &fragment);
        fragments.push(fragment);
    }
    probe.store(&tracer.frame, window);
    Ok(fragments)
}

impl Tracer<'_> {
    /// Every primitive that covers a sample of the pixel, in drawing order.
    fn survey(&mut self) -> Result<Vec<Hit>> {
        let (pixel, mut hits) = (self.pixel, Vec::<Hit>::new());
        let Self { frame, chunk, scratch, .. } = self;
        for draw in &frame.draws {
            for (instance, meshlet) in (0..draw.instances()).flat_map(|at| draw.parts().map(move |part| (at, part))) {
                let piece = Piece { draw, meshlet, instances: instance..instance + 1 };
                chunk.fill(frame, &[piece], &mut scratch.vertices, &mut scratch.caller);
                if frame.log.has_ended_before(draw.index + 1) {
                    return frame.log.finish(&frame.draws).map(|_| hits);
                }
                for (info, sample, depth) in Probe::covered_samples(frame, draw, chunk, pixel) {
                    // A line, and a clipped triangle, come in several parts with one index.
                    let primitive = info & Primitive::INDEX;
                    let is_same =
                        |hit: &Hit| (hit.draw, hit.instance, hit.primitive) == (draw.index, instance, primitive);
                    let mut hit = hits.pop_if(|hit| is_same(hit)).unwrap_or_else(|| Hit {
                        draw: draw.index,
                        instance,
                        primitive,
                        meshlet: meshlet.map(|meshlet| meshlet.only(primitive)),
                        is_back_facing: info & Primitive::BACK_FACING != 0,
                        depths: BTreeMap::new(),
                    });
                    hit.depths.insert(sample, depth);
                    hits.push(hit);
                }
            }
        }
        Ok(hits)
    }

    /// Draws one primitive into the probe's tile.
    fn replay(&mut self, hit: &Hit, probe: &mut Probe) -> Result<Fragment> {
        let Traced { draw, cull, steps } = &self.draws[hit.draw];
        let topology = draw.mesh.as_ref().map(Mesh::topology);
        let has_faces = matches!(topology, Some(Topology::Triangles | Topology::TriangleStrip));
        let is_culled = has_faces && *cull == if hit.is_back_facing { Cull::Back } else { Cull::Front };
        let recorder = Recorder {
            shader: draw.pipeline.shader().clone(),
            kinds: steps.clone(),
            limit: self.step_limit,
            steps: Vec::new(),
            omitted: 0,
            is_discarded: false,
            depth: None,
        };
        let (Self { frame, chunk, scratch, cancel, pixel, .. }, before) = (self, probe.clone());
        frame.log = Log::new(cancel.clone(), None, 0, Some(vec![*pixel]));
        frame.log.recorder = Some(recorder.into());
        if !is_culled {
            let instances = hit.instance..hit.instance + 1;
            let piece = Piece { draw: &frame.draws[hit.draw], meshlet: hit.meshlet.as_ref(), instances };
            chunk.fill(frame, &[piece], &mut scratch.vertices, &mut scratch.caller);
            probe.paint(frame, chunk, &mut scratch.tile, &mut scratch.caller);
        }
        let fault = match frame.log.finish(&frame.draws) {
            Err(Error::Fault { errors, .. }) => Some(errors),
            other => other.map(|_| None)?,
        };
        let recorder = frame.log.recorder.take().expect("it was set above").into_inner();

        let sample = |(&index, &depth): (&usize, &f32)| {
            let depth = recorder.depth.unwrap_or(depth);
            let fate = match () {
                () if is_culled => Fate::Culled,
                () if fault.is_some() => Fate::Faulted,
                () if recorder.is_discarded => Fate::Discarded,
                () => tested(draw, hit, depth, &before, &frame.planes, index),
            };
            Sample { index, depth, fate, colors: probe.colors(&frame.planes, index) }
        };
        Ok(Fragment {
            draw: hit.draw,
            topology,
            instance: hit.instance,
            primitive: hit.primitive,
            is_back_facing: hit.is_back_facing,
            samples: hit.depths.iter().map(sample).collect(),
            steps: recorder.steps,
            omitted_steps: recorder.omitted,
            fault,
        })
    }

    /// Marks the samples of earlier fragments of which `latest` leaves nothing.
    fn note_replaced(&self, earlier: &mut [Fragment], latest: &Fragment) {
        let state = &self.draws[latest.draw].draw.pipeline.0.state;
        let replaces = match self.frame.planes.color_formats().count() {
            0 => state.depth.is_some_and(|depth| depth.write),
            _ => !state.targets.is_empty() && state.targets.iter().all(ColorTarget::is_opaque),
        };
        let is_written = |index| latest.samples.iter().any(|own| own.index == index && own.fate == Fate::Visible);
        let position = earlier.len();
        for sample in earlier.iter_mut().flat_map(|fragment| &mut fragment.samples) {
            if replaces && sample.fate == Fate::Visible && is_written(sample.index) {
                sample.fate = Fate::Replaced(position);
            }
        }
    }
}

/// What the stencil and depth tests make of a sample, given the tile before it was drawn.
fn tested(draw: &Draw, hit: &Hit, depth: f32, before: &Probe, planes: &Planes, sample: usize) -> Fate {
    let state = &draw.pipeline.0.state;
    if let Some(stencil) = state.stencil {
        let stored = before.word(planes, planes.stencil, sample) as u8;
        let face = if hit.is_back_facing { stencil.back } else { stencil.front };
        if !face.compare.accepts((draw.stencil_reference & stencil.read_mask).cmp(&(stored & stencil.read_mask))) {
            return Fate::FailedStencil(stored);
        }
    }
    let stored = state.depth.map(|test| (test.compare, f32::from_bits(before.word(planes, planes.depth, sample))));
    match stored {
        Some((compare, stored)) if !compare.accepts(depth.total_cmp(&stored)) => Fate::FailedDepth(stored),
        _ => Fate::Visible,
    }
}
