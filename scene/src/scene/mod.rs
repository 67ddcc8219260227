//! A list of passes, ready to be drawn at any size and time and through any camera.

mod batching;
mod draw;
mod export;
mod fit;
mod pass;
mod playback;
mod progress;
mod target;
mod trace;
mod translucency;
mod work;

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::sync::Arc;

use glam::{DVec3, UVec2, Vec4};
use qlpipe_api::{CancelToken, Draw, Image, Renderer, Type, Value, did_you_mean};

use crate::camera::{Camera, DepthRange, Viewpoint};
use crate::error::{Error, Result};
use crate::framing::Framing;
use crate::warning::Warning;
pub(crate) use draw::{AutoUniform, SceneDraw};
pub(crate) use export::Meaning;
pub use export::{BitDepth, Export};
pub(crate) use pass::{PassId, ScenePass};
pub(crate) use playback::{Animation, Playback};
pub use progress::Progress;
pub(crate) use target::{Extent, SceneTarget, TargetId};
pub use trace::{PassTrace, Trace};
pub(crate) use translucency::{Digest, SortableMesh, Translucent};
pub(crate) use work::Work;

/// The name of the target that holds the picture.
pub const OUTPUT: &str = "output";

/// What differs from one picture of a scene to the next.
#[derive(Clone, Debug)]
pub struct Frame {
    /// The picture's width and height.
    pub size: UVec2,
    /// The `time` uniform, in seconds.
    pub time: f64,
    /// The `frame` uniform.
    pub number: u32,
    /// The seconds from one frame to the next, which give the times of earlier frames that feedback needs.
    pub interval: f64,
    /// The time of frame 0, from which those times are counted. Without it they are counted back from `time`, and
    /// their rounding depends on which frame was asked for.
    pub start: Option<f64>,
    /// The `mouse` uniform.
    pub mouse: Vec4,
    /// Takes the place of [`Scene::camera`]. Its intrinsics are in pixels of `size`. A pass with its own camera keeps that.
    pub camera: Option<Camera>,
    /// Has the camera go once round its target in this many frames.
    pub turntable: Option<NonZeroU32>,
    /// Stops the frame from another thread.
    pub cancel: CancelToken,
    /// The only pixels whose `print` calls count, if any are named.
    pub print_pixels: Vec<UVec2>,
    /// How many printed lines each pass keeps.
    pub print_limit: usize,
    /// Whether to fill in [`Printout::times`].
    pub is_timed: bool,
    /// Is told how much of the frame has been drawn.
    pub progress: Option<Progress>,
}

impl Frame {
    /// Frame 0 of 60 a second.
    pub fn new(size: UVec2) -> Self {
        let (mouse, cancel) = (Vec4::ZERO, CancelToken::new());
        Self {
            size,
            time: 0.0,
            number: 0,
            interval: 1.0 / 60.0,
            start: None,
            mouse,
            camera: None,
            turntable: None,
            cancel,
            print_pixels: Vec::new(),
            print_limit: 100,
            is_timed: false,
            progress: None,
        }
    }

    /// The time of this frame, or of an earlier one of its sequence.
    fn time_of(&self, number: u32) -> f64 {
        match self.start {
            Some(start) if number < self.number => start + f64::from(number) * self.interval,
            _ => self.time - f64::from(self.number - number) * self.interval,
        }
    }
}

/// What shaders printed in one frame, and what else was noted of it.
#[derive(Clone, Debug, Default)]
pub struct Printout {
    /// The first lines of each pass, as `path:line:column: pixel X,Y: text`.
    pub lines: Vec<String>,
    /// How many more there were.
    pub omitted: u64,
    /// Where the time of all its passes went, if the frame [asked](Frame::is_timed).
    pub times: qlpipe_api::StageTimes,
    /// Whether nothing was drawn in the picture, or none of the scene's geometry was drawn in any pass.
    pub is_blank: bool,
}

/// How the input's coordinates relate to those that shaders see, and what is known of the geometry.
#[derive(Clone, Copy)]
pub(crate) struct Space {
    pub origin: DVec3,
    pub unit: f64,
    /// In the input's coordinates.
    pub framing: Framing,
    pub depth_range: DepthRange,
}

impl Space {
    /// For shaders of the user's own, which see lengths in the input's units.
    pub fn for_user(origin: DVec3, framing: Framing) -> Self {
        Self { origin, unit: 1.0, framing, depth_range: DepthRange::Loose }
    }
}

/// One of a model's own cameras, in the pose that the scene is in.
#[derive(Clone, Copy)]
pub(crate) struct FileCamera {
    pub viewpoint: Viewpoint,
    /// The width over the height of what it must keep in view, if the file says.
    pub aspect: Option<f64>,
}

/// What feedback reads.
#[derive(Default)]
struct History {
    /// The frame that was last begun.
    frame: u32,
    /// Whether it ran to its end, so that the targets hold what the next one reads.
    is_complete: bool,
}

/// Something that has been loaded and compiled. It keeps the images of the frame that it last rendered.
pub struct Scene {
    renderer: Arc<Renderer>,
    size: UVec2,
    viewpoint: Viewpoint,
    /// Supplies what `viewpoint` leaves open.
    pub(crate) file_camera: Option<FileCamera>,
    pub(crate) space: Space,
    targets: Vec<SceneTarget>,
    pub(crate) passes: Vec<ScenePass>,
    /// Present if a pass reads a target that no earlier pass has drawn.
    history: Option<History>,
    /// How many passes the last frame began, which is all unless it failed.
    passes_begun: usize,
    /// Whether the frame that is being drawn will be traced.
    is_traced: bool,
    pub(crate) duration: Option<f64>,
    /// Present if models follow their animations.
    pub(crate) playback: Option<Playback>,
    /// What has been [set](Self::set), for the draws of a new pose.
    changes: BTreeMap<String, Value>,
    pub(crate) files: Vec<PathBuf>,
    pub(crate) warnings: Vec<Warning>,
}

impl Scene {
    pub(crate) fn new(
        renderer: &Arc<Renderer>,
        size: UVec2,
        (viewpoint, space): (Viewpoint, Space),
        targets: Vec<SceneTarget>,
        passes: Vec<ScenePass>,
    ) -> Self {
        let is_drawn = |before: usize, target| passes[..before].iter().any(|pass| pass.draws_to(target));
        let has_feedback =
            passes.iter().enumerate().any(|(index, pass)| pass.sampled().any(|target| !is_drawn(index, target)));
        Self {
            renderer: renderer.clone(),
            size,
            viewpoint,
            file_camera: None,
            space,
            targets,
            passes,
            history: has_feedback.then(History::default),
            passes_begun: 0,
            is_traced: false,
            duration: None,
            playback: None,
            changes: BTreeMap::new(),
            files: Vec::new(),
            warnings: Vec::new(),
        }
    }

    /// The size that the input or the settings ask for.
    pub fn size(&self) -> UVec2 {
        self.size
    }

    /// The camera that a frame of this size is seen through, unless it brings its own. One that an animation moves is
    /// where the last frame left it.
    pub fn camera(&self, size: UVec2) -> Camera {
        self.viewpoint_for(size).resolve(self.space.framing.subject, size.as_dvec2())
    }

    /// The same for a frame at `time`.
    pub fn camera_at(&mut self, size: UVec2, time: f64) -> Result<Camera> {
        self.renderer.clone().install(|| self.seek(time))?;
        Ok(self.camera(size))
    }

    fn viewpoint_for(&self, size: UVec2) -> Viewpoint {
        let Some(FileCamera { viewpoint, aspect }) = self.file_camera else { return self.viewpoint };
        let lens = viewpoint.lens.map(|lens| aspect.map_or(lens, |aspect| lens.covering(aspect, size.as_dvec2())));
        self.viewpoint.or(Viewpoint { lens, ..viewpoint })
    }

    /// The camera of the passes that have none of their own.
    fn camera_of(&self, frame: &Frame) -> Camera {
        let camera = frame.camera.unwrap_or_else(|| self.camera(frame.size));
        let turn = |steps: NonZeroU32| 360.0 * f64::from(frame.number % steps) / f64::from(steps.get());
        frame.turntable.map_or(camera, |steps| camera.orbit(turn(steps), 0.0))
    }

    /// Every file that the scene was made from.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// What was amiss in those files.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// Whether a frame reads the one before it.
    pub fn has_feedback(&self) -> bool {
        self.history.is_some()
    }

    /// Whether frames that differ only in their time and number can look different.
    pub fn is_animated(&self) -> bool {
        self.playback.is_some() || self.has_timed_shaders()
    }

    /// Whether they can even while its models stand still.
    pub fn has_timed_shaders(&self) -> bool {
        self.has_feedback() || self.passes.iter().flat_map(|pass| &pass.draws).any(SceneDraw::follows_time)
    }

    /// How many seconds the animation of its model or meshes lasts, if there is one.
    pub fn duration(&self) -> Option<f64> {
        self.duration
    }

    /// The draws of each pass, in order, with the uniforms of the last frame.
    pub fn draws(&self) -> impl Iterator<Item = impl Iterator<Item = &Draw>> {
        self.passes.iter().map(|pass| pass.draws.iter().map(|draw| &draw.draw))
    }

    /// The name and type of each uniform of each draw.
    pub fn uniforms(&self) -> impl Iterator<Item = (&str, &Type)> {
        self.draws().flatten().flat_map(|draw| draw.pipeline().shader().uniforms())
    }

    /// Each uniform that a user might adjust, with its draw. This leaves out those that the scene fills in for each
    /// frame or object, and those of a model's built-in shaders that are internal or have no effect on its materials.
    pub fn adjustable_uniforms(&self) -> impl Iterator<Item = (&Draw, &str, &Type)> {
        self.passes.iter().flat_map(|pass| &pass.draws).flat_map(|own| {
            let uniforms = own.draw.pipeline().shader().uniforms();
            uniforms.filter(|(name, _)| own.is_adjustable(name)).map(|(name, ty)| (&own.draw, name, ty))
        })
    }

    /// Sets a uniform in every draw that declares it. From then on the scene no longer fills it in.
    pub fn set(&mut self, name: &str, value: impl Into<Value>) -> Result<()> {
        if self.uniforms().all(|(own, _)| own != name) {
            let hint = did_you_mean(name, self.uniforms().map(|(own, _)| own));
            return Err(Error::msg(format!("no shader has a uniform `{name}`{hint}")));
        }
        let value = value.into();
        self.passes.iter_mut().try_for_each(|pass| pass.set(name, &value))?;
        self.changes.insert(name.to_owned(), value);
        Ok(())
    }

    /// The names of the targets.
    pub fn target_names(&self) -> impl Iterator<Item = &str> {
        self.targets.iter().map(|target| target.name.as_str())
    }

    /// A target as the last frame left it. [`export`](Self::export) makes it fit to be shown or saved.
    pub fn image(&self, name: &str) -> Result<&Image> {
        self.target(name)?.image()
    }

    fn target(&self, name: &str) -> Result<&SceneTarget> {
        self.targets.iter().find(|target| target.name == name).ok_or_else(|| {
            Error::msg(format!("the scene has no target `{name}`{}", did_you_mean(name, self.target_names())))
        })
    }

    /// Draws a frame. With feedback, it first draws those before it that have not been drawn; going back starts from 0.
    pub fn render(&mut self, frame: &Frame) -> Result<Printout> {
        // The first frame that has not been drawn yet.
        let next = match &self.history {
            Some(history) if history.frame <= frame.number => history.frame + u32::from(history.is_complete),
            Some(_) => 0,
            None => frame.number,
        };
        self.check_work(frame.size, frame.number.saturating_sub(next))?;
        let renderer = self.renderer.clone();
        renderer.install(|| match self.history.take() {
            None => self.run_passes(frame),
            Some(history) => {
                let mut history = if frame.number < history.frame { History::default() } else { history };
                let printout = self.catch_up(&mut history, frame);
                self.history = Some(history);
                printout
            }
        })
    }

    fn catch_up(&mut self, history: &mut History, frame: &Frame) -> Result<Printout> {
        let first = history.frame + u32::from(history.is_complete && history.frame < frame.number);
        let count = (frame.number - first) as usize + 1;
        loop {
            if history.is_complete && history.frame < frame.number {
                self.targets.iter_mut().for_each(SceneTarget::save);
                history.frame += 1;
            }
            let rewind = if history.frame == 0 { SceneTarget::forget_textures } else { SceneTarget::restore };
            self.targets.iter_mut().for_each(rewind);
            history.is_complete = false;
            let time = frame.time_of(history.frame);
            let progress = frame.progress.as_ref().map(|all| all.part((history.frame - first) as usize, count));
            let printout = self.run_passes(&Frame { number: history.frame, time, progress, ..frame.clone() })?;
            history.is_complete = true;
            if history.frame == frame.number {
                return Ok(printout);
            }
        }
    }

    fn run_passes(&mut self, frame: &Frame) -> Result<Printout> {
        self.seek(frame.time)?;
        target::allocate(&mut self.targets, frame.size)?;
        let camera = self.camera_of(frame);
        let view = |pass: &ScenePass| pass.view(camera, self.space, &self.targets, frame.size);
        let views: Vec<_> = self.passes.iter().map(view).collect();
        let (mut printout, mut covered) = (Printout::default(), Vec::new());
        for (index, (pass, view)) in self.passes.iter_mut().zip(&views).enumerate() {
            self.passes_begun = index + 1;
            pass.draws.iter_mut().try_for_each(|draw| draw.update_uniforms(frame, view, &views, &mut self.targets))?;
            let progress = frame.progress.as_ref().map(|all| all.part(index, views.len()));
            let mut surfaces = pass.begin(&mut self.targets, self.is_traced)?;
            covered.push(pass.run(&self.renderer, (frame, view), progress, &mut surfaces, &mut printout)?);
            pass.end(&mut self.targets, surfaces)?;
        }
        let covers = |is_among: fn(&ScenePass) -> bool| {
            let among = self.passes.iter().zip(&covered).filter(|(pass, _)| is_among(pass));
            among.map(|(_, &covered)| covered).reduce(|earlier, covered| earlier || covered)
        };
        let (picture, geometry) = (covers(|pass| pass.draws_to(TargetId::PICTURE)), covers(ScenePass::has_geometry));
        printout.is_blank = picture == Some(false) || geometry == Some(false);
        Ok(printout)
    }
}
