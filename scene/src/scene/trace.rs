//! Follows one pixel, or one compute invocation, through the passes of a frame.

use std::collections::{HashMap, HashSet};

use glam::{UVec2, UVec3};
use qlpipe_api::{Fragment, InvocationTrace, Renderer, Shader, Texel};

use super::context::RunContext;
use super::{Frame, OUTPUT, PassId, Run, Scene, ScenePass, SceneTarget, TargetId, TargetSize};
use crate::error::{Error, Result};

/// What happened at one pixel of a frame, or in one invocation of its dispatches.
pub struct Trace {
    /// The passes that draw the pixel, in order. One of a fixed size of its own, such as a shadow map, is there only
    /// if a [`PassFilter`] names it.
    pub passes: Vec<PassTrace>,
    /// The dispatches that have the invocation, in order.
    pub dispatches: Vec<DispatchTrace>,
    /// What stopped the frame, in the last of those passes or after it.
    pub failure: Option<Error>,
}

/// What happened at the pixel in one pass.
pub struct PassTrace {
    /// The position of the pass in the scene.
    pub index: usize,
    /// Which of its iterations this is, if it repeats.
    pub iteration: Option<u32>,
    /// The pixel, in the pass's own size.
    pub pixel: UVec2,
    /// The shader of each draw. A model's translucent surfaces come last, cut into draws from back to front.
    pub shaders: Vec<Shader>,
    /// What touched the pixel, in drawing order.
    pub fragments: Vec<Fragment>,
    /// The name of each target, and what the traced fragments left in it.
    pub results: Vec<(String, Texel)>,
}

/// What the invocation did in one dispatch.
pub struct DispatchTrace {
    /// The position of the pass in the scene.
    pub pass: usize,
    /// Which of its iterations this is, if it repeats.
    pub iteration: Option<u32>,
    /// The position of the dispatch in its pass.
    pub index: usize,
    /// Its shader.
    pub shader: Shader,
    /// Its steps.
    pub invocation: InvocationTrace,
}

/// Which passes to trace. By default they are all those that draw the picture's pixel, each in its last iteration.
#[derive(Clone, Debug, Default)]
pub struct PassFilter {
    /// Only the pass at this position. The pixel is then one of that pass's own.
    pub pass: Option<usize>,
    /// Only the passes that draw this target. The pixel is then one of its own.
    pub target: Option<String>,
    /// This iteration of the passes that repeat.
    pub iteration: Option<u32>,
}

/// Traces some runs of a frame, each just before it is drawn.
#[derive(Default)]
pub(super) struct Tracer {
    /// The pixel for each of those runs, by its position in the frame.
    pixels: HashMap<usize, UVec2>,
    /// The global id to trace, and the positions of the runs to trace it in.
    invocation: Option<(UVec3, HashSet<usize>)>,
    steps: usize,
    passes: Vec<PassTrace>,
    dispatches: Vec<DispatchTrace>,
}

impl Scene {
    /// Renders a frame, and follows one of its pixels step by step. Each fragment keeps up to `steps` steps.
    pub fn trace(&mut self, frame: &Frame, pixel: UVec2, steps: usize) -> Result<Trace> {
        self.trace_passes(frame, &PassFilter::default(), pixel, steps)
    }

    /// The same in some of the passes.
    pub fn trace_passes(&mut self, frame: &Frame, filter: &PassFilter, pixel: UVec2, steps: usize) -> Result<Trace> {
        let pixels = self.passes_to_trace(frame.size, filter, pixel)?;
        let runs = self.runs_to_trace(filter.iteration, |pass| pixels.contains_key(&pass))?;
        let pixels = runs.into_iter().map(|(pass, position)| (position, pixels[&pass])).collect();
        self.render_traced(frame, Tracer { pixels, steps, ..Tracer::default() })
    }

    /// Renders a frame, and follows the invocation with this global id through each dispatch that has it, in every pass
    /// or in one, and in the last iteration unless one is given.
    pub fn trace_dispatches(
        &mut self,
        frame: &Frame,
        pass: Option<usize>,
        iteration: Option<u32>,
        id: UVec3,
        steps: usize,
    ) -> Result<Trace> {
        let runs = self.runs_to_trace(iteration, |index| pass.is_none_or(|only| only == index))?;
        let invocation = Some((id, runs.into_values().collect()));
        let trace = self.render_traced(frame, Tracer { invocation, steps, ..Tracer::default() })?;
        if trace.dispatches.is_empty() && trace.failure.is_none() {
            let place = pass.map(|index| format!(" of pass {index}")).unwrap_or_default();
            return Err(Error::msg(format!("no dispatch{place} has an invocation {},{},{}", id.x, id.y, id.z)));
        }
        Ok(trace)
    }

    fn render_traced(&mut self, frame: &Frame, tracer: Tracer) -> Result<Trace> {
        self.check_work(frame.size, 0)?;
        if let Some(number) = frame.number.checked_sub(1).filter(|_| self.has_feedback()) {
            self.render(&Frame { number, time: frame.time_of(number), ..frame.clone() })?;
        }
        self.tracer = Some(tracer);
        let failure = self.render(frame).err();
        let Tracer { passes, dispatches, .. } = self.tracer.take().unwrap_or_default();
        Ok(Trace { passes, dispatches, failure })
    }

    /// For each pass that is chosen, the position in the frame of its run in this iteration, or else of its last.
    fn runs_to_trace(
        &self,
        iteration: Option<u32>,
        is_chosen: impl Fn(usize) -> bool,
    ) -> Result<HashMap<usize, usize>> {
        let runs = || self.runs.iter().enumerate().filter(|(_, run)| is_chosen(run.pass.0));
        if let Some(wanted) = iteration {
            match runs().filter_map(|(_, run)| run.iteration).max() {
                Some(last) if wanted <= last => {}
                Some(last) => return Err(Error::msg(format!("there is no iteration {wanted}: the last is {last}"))),
                None => return Err(Error::msg(format!("there is no iteration {wanted}: no traced pass repeats"))),
            }
        }
        let is_wanted = |run: &Run| run.iteration.zip(iteration).is_none_or(|(own, wanted)| own == wanted);
        Ok(runs().filter(|(_, run)| is_wanted(run)).map(|(at, run)| (run.pass.0, at)).collect())
    }

    /// The pixel in each pass that is traced, by the position of the pass.
    fn passes_to_trace(&self, picture: UVec2, filter: &PassFilter, pixel: UVec2) -> Result<HashMap<usize, UVec2>> {
        let refuse = |cause: String| Err(Error::msg(cause));
        let target = filter.target.as_deref().map(|name| self.target(name)).transpose()?;
        let (place, size) = match (filter.pass.map(|index| (index, self.passes.get(index))), target) {
            (Some((index, None)), _) => {
                return refuse(format!("there is no pass {index}: the last is {}", self.passes.len() - 1));
            }
            (Some((index, Some(pass))), _) => match pass.target(&self.targets) {
                Some(own) => (format!("pass {index}, which is"), own.size_for(picture)),
                None => return refuse(format!("pass {index} only dispatches, so it has no pixels")),
            },
            (None, Some(target)) => (format!("`{}`, which is", target.name), target.size_for(picture)),
            (None, None) => self.target(OUTPUT).map(|_| ("a picture of".to_owned(), picture))?,
        };
        if !pixel.cmplt(size).all() {
            return refuse(format!("there is no pixel {},{} in {place} {}x{}", pixel.x, pixel.y, size.x, size.y));
        }
        let pixel_in = |(index, pass): (usize, &ScenePass)| {
            let own = pass.target(&self.targets)?;
            let draws_target = |name: &str| pass.targets().any(|TargetId(at)| self.targets[at].name == name);
            let is_chosen =
                filter.pass.is_none_or(|only| only == index) && filter.target.as_deref().is_none_or(draws_target);
            let is_apart = matches!(own.extent, TargetSize::Fixed(fixed) if fixed != size);
            let scaled = (pixel.as_dvec2() + 0.5) * own.size_for(picture).as_dvec2() / size.as_dvec2();
            (is_chosen && !is_apart).then_some((index, scaled.as_uvec2()))
        };
        let pixels: HashMap<_, _> = self.passes.iter().enumerate().filter_map(pixel_in).collect();
        match filter.pass.zip(target) {
            Some((index, target)) if pixels.is_empty() => {
                refuse(format!("pass {index} does not draw `{}`", target.name))
            }
            _ => Ok(pixels),
        }
    }
}

impl Tracer {
    /// If the run at this position is traced, follows the invocation in the dispatch at `index`, which is about to run.
    pub fn trace_dispatch(
        &mut self,
        position: usize,
        pass: &ScenePass,
        index: usize,
        renderer: &Renderer,
        run: Run,
    ) -> Result<()> {
        let Some(&(id, _)) = self.invocation.as_ref().filter(|(_, runs)| runs.contains(&position)) else {
            return Ok(());
        };
        let dispatch = &pass.dispatches[index].dispatch;
        if let Some(invocation) = renderer.trace_dispatch(dispatch, id, self.steps)? {
            let (pass, iteration, shader) = (run.pass.0, run.iteration, dispatch.pipeline().shader().clone());
            self.dispatches.push(DispatchTrace { pass, iteration, index, shader, invocation });
        }
        Ok(())
    }

    /// If the run at this position is traced, draws its pixel into copies of its targets.
    pub fn trace_draws(
        &mut self,
        position: usize,
        pass: &ScenePass,
        renderer: &Renderer,
        context: &RunContext<'_>,
        targets: &[SceneTarget],
    ) -> Result<()> {
        let Some(&pixel) = self.pixels.get(&position).filter(|&&pixel| pass.covers(pixel)) else { return Ok(()) };
        let copy = |(at, target): (usize, &SceneTarget)| match pass.draws_to(TargetId(at)) {
            true => target.duplicate(pass.layer.in_run(context.run)),
            false => Ok(target.placeholder()),
        };
        let mut copies = targets.iter().enumerate().map(copy).collect::<Result<Vec<_>>>()?;
        let sequence: Vec<_> = pass.sequence(context.view())?.collect();
        let draws = || sequence.iter().map(|(_, draw)| draw.as_ref());
        let mut surfaces = pass.begin(context.run, &mut copies)?;
        let Some(attached) = pass.attach(context, &mut surfaces) else { return Ok(()) };
        let fragments = renderer.trace(attached.print_limit(self.steps), draws(), pixel)?;
        pass.end(&mut copies, surfaces);
        let mut results = Vec::new();
        for target in pass.targets().map(|TargetId(at)| &copies[at]) {
            results.extend(target.image()?.texel(pixel).map(|texel| (target.name.clone(), texel)));
        }
        let shaders = draws().map(|draw| draw.pipeline().shader().clone()).collect();
        let Run { pass: PassId(index), iteration, .. } = context.run;
        self.passes.push(PassTrace { index, iteration, pixel, shaders, fragments, results });
        Ok(())
    }
}
