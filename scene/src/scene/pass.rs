//! One pass of a scene: its targets, its camera, its dispatches and its draws.

use std::borrow::Cow;
use std::ops::Range;

use glam::UVec2;
use qlpipe_api::{Clear, Draw, Load, Pass, Rect, Renderer, Samples, Value};

use super::context::{RunContext, RunLog, View};
use super::target::{Access, Surface};
use super::{
    AutoUniforms, BufferId, Command, DrawGroup, EntryId, Layer, Phase, Run, SceneBuffer, SceneDispatch, SceneDraw,
    SceneTarget, ShaderSpace, Store, TargetId, TargetSize, Translucent, layers, translucency,
};
use crate::camera::{Camera, Lens, Sphere, Viewpoint};
use crate::error::Result;

/// Its targets are all different, and of one size.
pub(crate) struct ScenePass {
    pub colors: Vec<(TargetId, Load<Clear>)>,
    pub depth: (Option<TargetId>, Load<f32>),
    pub stencil: (Option<TargetId>, Load<u8>),
    /// The targets that it clears only because it is the first to draw them, and so keeps when it repeats.
    pub cleared_once: Vec<TargetId>,
    /// Which layer it draws of the targets that have layers.
    pub layer: Layer,
    /// The targets with layers that no earlier pass writes. Its first run clears all their layers.
    pub new_layered: Vec<TargetId>,
    /// Whether its first draw is known to replace every pixel of its colour targets.
    pub replaces_colors: bool,
    pub stores: Vec<Store>,
    /// How often a frame runs it.
    pub run_count: u32,
    /// The sample count of its draws.
    pub samples: Samples,
    /// The only pixels that it clears and draws, if not all.
    pub area: Option<Rect>,
    /// Its own camera, if it does not use the scene's.
    pub viewpoint: Option<Viewpoint>,
    /// Whether automatic cameras are fitted to its draws.
    pub is_framed: bool,
    /// They run before the draws.
    pub dispatches: Vec<SceneDispatch>,
    pub draws: Vec<SceneDraw>,
    /// The blended draws, by rising position in `draws`. They are drawn from back to front, after the solid ones.
    pub translucent: Vec<Translucent>,
    /// How many of the last draws are drawn after the blended ones: those with no depth test, and a wireframe.
    pub overlays: usize,
}

impl ScenePass {
    pub fn new(colors: Vec<(TargetId, Load<Clear>)>) -> Self {
        let (depth, stencil) = ((None, Load::Clear(1.0)), (None, Load::Clear(0)));
        Self {
            colors,
            depth,
            stencil,
            cleared_once: Vec::new(),
            layer: Layer::Fixed(0),
            new_layered: Vec::new(),
            replaces_colors: false,
            stores: Vec::new(),
            run_count: 1,
            dispatches: Vec::new(),
            samples: Samples::One,
            area: None,
            viewpoint: None,
            is_framed: true,
            draws: Vec::new(),
            translucent: Vec::new(),
            overlays: 0,
        }
    }

    /// Where in `draws` those of one entry are.
    pub fn entry(&self, entry: EntryId) -> Range<usize> {
        self.draws.partition_point(|draw| draw.entry < entry)..self.draws.partition_point(|draw| draw.entry <= entry)
    }

    pub fn append(&mut self, DrawGroup { draws, translucent }: DrawGroup) {
        let first = self.draws.len();
        self.translucent.extend(translucent.into_iter().map(|it| Translucent { draw: first + it.draw, ..it }));
        self.draws.extend(draws);
    }

    /// Adds the draws of an entry, in place of any that it had.
    pub fn set_entry(&mut self, entry: EntryId, DrawGroup { draws, translucent }: DrawGroup) {
        let old = self.entry(entry);
        let [first, end] = [old.start, old.end].map(|at| self.translucent.partition_point(|surface| surface.draw < at));
        self.translucent[end..].iter_mut().for_each(|surface| surface.draw = surface.draw - old.len() + draws.len());
        self.translucent
            .splice(first..end, translucent.into_iter().map(|it| Translucent { draw: old.start + it.draw, ..it }));
        self.draws.splice(old, draws.into_iter().map(|draw| SceneDraw { entry, ..draw }));
    }

    /// The colour targets, then depth, then stencil.
    pub fn targets(&self) -> impl Iterator<Item = TargetId> {
        self.colors.iter().map(|&(target, _)| target).chain(self.depth.0).chain(self.stencil.0)
    }

    pub fn draws_to(&self, target: TargetId) -> bool {
        self.targets().any(|own| own == target)
    }

    /// Whether it changes a target.
    pub fn writes(&self, target: TargetId) -> bool {
        self.draws_to(target) || self.stores_to(target)
    }

    /// A pass that only dispatches has none.
    pub fn has_targets(&self) -> bool {
        self.targets().next().is_some()
    }

    /// Its dispatches and then its draws, each with what the scene fills in of it.
    pub(super) fn commands(&self) -> impl Iterator<Item = (&dyn Command, &AutoUniforms)> {
        let dispatches = self.dispatches.iter().map(|it| (&it.dispatch as &dyn Command, &it.uniforms));
        dispatches.chain(self.draws.iter().map(|it| (&it.draw as &dyn Command, &it.uniforms)))
    }

    pub(super) fn set(&mut self, name: &str, value: &Value) -> Result<()> {
        self.dispatches.iter_mut().try_for_each(|it| it.uniforms.set_if_declared(&mut it.dispatch, name, value))?;
        self.draws.iter_mut().try_for_each(|it| it.uniforms.set_if_declared(&mut it.draw, name, value))
    }

    /// What a target, or an attachment that has none, starts with in one run.
    fn load<T>(&self, run: Run, (target, load): (Option<TargetId>, Load<T>)) -> Load<T> {
        if !run.is_first && target.is_some_and(|target| self.cleared_once.contains(&target)) {
            Load::Keep
        } else {
            load
        }
    }

    fn clears_layers(&self, run: Run, target: TargetId) -> bool {
        run.is_first && self.new_layered.contains(&target)
    }

    /// Whether a pixel is within its area.
    pub(super) fn covers(&self, pixel: UVec2) -> bool {
        let is_within = |at: u32, start: u32, length: u32| at.checked_sub(start).is_some_and(|along| along < length);
        self.area.is_none_or(|area| is_within(pixel.x, area.x, area.width) && is_within(pixel.y, area.y, area.height))
    }

    pub(super) fn has_geometry(&self) -> bool {
        self.draws.iter().any(|draw| draw.topology.is_some())
    }

    /// The first of its targets, whose size the others share.
    pub(super) fn target<'a>(&self, targets: &'a [SceneTarget]) -> Option<&'a SceneTarget> {
        self.targets().next().map(|TargetId(first)| &targets[first])
    }

    /// `shared` is the scene's camera, for a picture of the size `picture`.
    pub(super) fn view(&self, shared: Camera, space: ShaderSpace, targets: &[SceneTarget], picture: UVec2) -> View {
        let (target, ShaderSpace { origin, unit, framing, depth_range }) = (self.target(targets), space);
        let size = target.map_or(picture, |target| target.size_for(picture));
        let (camera, image) = match self.viewpoint {
            Some(own) => (own.resolve(framing.subject, size.as_dvec2()), size),
            // A scaled pass shows what the picture does, and intrinsics are in the picture's pixels.
            None if target.is_some_and(|target| matches!(target.extent, TargetSize::Scaled(_))) => (shared, picture),
            None if matches!(shared.lens, Lens::Pinhole { .. }) => (shared, picture),
            None => (shared, size),
        };
        let (camera, Sphere { center, radius }) = (camera.relative_to(origin, unit), framing.contents);
        let contents = Sphere { center: (center - origin) / unit, radius: radius / unit };
        let projection = camera.projection_for(image.as_dvec2(), contents, depth_range);
        View { size, eye: camera.eye, view: camera.view(), projection }
    }

    /// What is drawn, each with its position in `draws`: the solid ones, runs of the blended ones from back to front,
    /// and the overlays.
    pub(super) fn sequence(&self, view: &View) -> Result<impl Iterator<Item = (usize, Cow<'_, Draw>)>> {
        let runs = translucency::sort(&self.translucent, &self.draws, view)?.into_iter();
        let is_solid =
            |&(at, _): &(usize, _)| self.translucent.binary_search_by_key(&at, |surface| surface.draw).is_err();
        let (all, count) = (self.draws.iter().map(|draw| Cow::Borrowed(&draw.draw)).enumerate(), self.draws.len());
        let (solid, overlays) = (all.clone().take(count - self.overlays), all.skip(count - self.overlays));
        Ok(solid.filter(is_solid).chain(runs.map(|(at, draw)| (at, Cow::Owned(draw)))).chain(overlays))
    }

    /// Borrows the memory of each of its [`targets`](Self::targets).
    pub(super) fn begin(&self, run: Run, targets: &mut [SceneTarget]) -> Result<Vec<Surface>> {
        let keeps_color = |target, load| !self.replaces_colors && self.load(run, (Some(target), load)) == Load::Keep;
        let colors = self.colors.iter().map(|&(target, load)| (target, keeps_color(target, load)));
        let depth = self.depth.0.map(|target| (target, self.load(run, self.depth) == Load::Keep));
        let stencil = self.stencil.0.map(|target| (target, self.load(run, self.stencil) == Load::Keep));
        let begin = |(id, keeps): (TargetId, bool)| {
            let target = &mut targets[id.0];
            let is_sampled = target.mipmaps.is_some() && self.samples_in(Phase::Draws, id);
            let keeps = if target.has_layers() { !self.clears_layers(run, id) } else { keeps || self.area.is_some() };
            target.begin_pass(Access { keeps, is_sampled, samples: self.samples }, self.layer.in_run(run))
        };
        colors.chain(depth).chain(stencil).map(begin).collect()
    }

    /// Clears every layer of the targets that this run is the first of its frame to write. `surfaces` are those of
    /// [`begin`](Self::begin).
    pub(super) fn clear_layers(&self, run: Run, renderer: &Renderer, surfaces: &[Surface]) -> Result<()> {
        for (id, surface) in self.targets().zip(surfaces).filter(|&(id, _)| self.clears_layers(run, id)) {
            for layer in surface.layered().into_iter().flat_map(layers::each) {
                let pass = match self.colors.iter().find(|&&(own, _)| own == id) {
                    Some(&(_, load)) => Pass::new().color(layer?, load),
                    None if self.depth.0 == Some(id) => Pass::new().depth(layer?, self.depth.1),
                    None => Pass::new().stencil(layer?, self.stencil.1),
                };
                renderer.render(pass, [])?;
            }
        }
        Ok(())
    }

    /// Gives back what [`begin`](Self::begin) borrowed.
    pub(super) fn end(&self, targets: &mut [SceneTarget], surfaces: Vec<Surface>) {
        self.targets().zip(surfaces).for_each(|(TargetId(at), surface)| targets[at].end_pass(surface));
    }

    /// Runs its draws. Returns whether any primitive covered a sample.
    pub(super) fn draw(
        &self,
        renderer: &Renderer,
        context: &RunContext<'_>,
        surfaces: &mut [Surface],
        buffers: &[SceneBuffer],
        log: &mut RunLog<'_>,
    ) -> Result<bool> {
        let (order, sequence): (Vec<usize>, Vec<_>) = self.sequence(context.view())?.unzip();
        let draws: Vec<&Draw> = sequence.iter().map(Cow::as_ref).collect();
        let render = |mut pass: Pass<'_>| {
            if let Some(progress) = log.progress.take() {
                pass = pass.on_progress(move |share| progress.report(share));
            }
            renderer.render(pass.print_limit(*log.lines_left), draws.iter().copied())
        };
        let report = self.attach(context, surfaces).map(render).transpose().map_err(|error| match error {
            qlpipe_api::Error::Draw { draw, .. } | qlpipe_api::Error::Fault { draw, .. } => {
                context.locate(error, format_args!("draw {draw}"), self.draws[order[draw]].origin.as_ref())
            }
            _ => error.into(),
        });
        let report = report?.unwrap_or_default();
        log.add(&report, |draw| draws[draw].pipeline().shader());
        for (position, &draw) in order.iter().enumerate() {
            if let Some((BufferId(buffer), index)) = self.draws[draw].occlusion {
                buffers[buffer].store_count(index, report.samples_passed.get(&position).copied().unwrap_or(0))?;
            }
        }
        Ok(report.covered)
    }

    /// `surfaces` are those of [`begin`](Self::begin). `None` if its area lies outside them.
    pub(super) fn attach<'a>(&self, context: &RunContext<'_>, surfaces: &'a mut [Surface]) -> Option<Pass<'a>> {
        let (&RunContext { frame, run, .. }, view, mut surfaces) = (context, context.view(), surfaces.iter_mut());
        let mut pass = Pass::new().cancel_with(&frame.cancel).time_stages(frame.is_timed);
        for (&(id, load), surface) in self.colors.iter().zip(&mut surfaces) {
            pass = surface.attach(|target| pass.color(target, self.load(run, (Some(id), load))));
        }
        pass = match (self.depth.0.and_then(|_| surfaces.next()), self.load(run, self.depth)) {
            (Some(surface), load) => surface.attach(|target| pass.depth(target, load)),
            (None, Load::Clear(depth)) => pass.clear_depth(depth),
            (None, Load::Keep) => pass,
        };
        pass = match (self.stencil.0.and_then(|_| surfaces.next()), self.load(run, self.stencil)) {
            (Some(surface), load) => surface.attach(|target| pass.stencil(target, load)),
            (None, Load::Clear(value)) => pass.clear_stencil(value),
            (None, Load::Keep) => pass,
        };
        if let Some(Rect { x, y, width, height }) = self.area {
            let within = UVec2::new(width, height).min(view.size.saturating_sub(UVec2::new(x, y)));
            pass = (within.min_element() > 0).then(|| pass.area(Rect { x, y, width: within.x, height: within.y }))?;
        }
        Some(if frame.print_pixels.is_empty() { pass } else { pass.print_pixels(&frame.print_pixels) })
    }
}
