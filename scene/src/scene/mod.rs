//! A list of passes, ready to be drawn at any size and time and through any camera.

mod batching;
mod buffer;
mod command;
mod context;
mod dispatch;
mod draw;
mod export;
mod fit;
mod frame;
mod given;
mod glsl_uniforms;
mod handover;
mod history;
mod layers;
mod pass;
mod playback;
mod progress;
mod recycled;
mod run;
mod shared_camera;
mod store;
mod target;
mod trace;
mod translucency;
mod uniforms;
mod work;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use glam::{DMat4, DVec3, UVec2};
use qlpipe_api::{Buffer, Draw, Image, Renderer, Shader, Type, Value, did_you_mean};

use crate::camera::DepthRange;
use crate::error::{Error, Result};
use crate::framing::Framing;
use crate::warning::Warning;
pub(crate) use buffer::{BufferId, SceneBuffer};
pub(crate) use command::Command;
pub(crate) use context::{PassId, Run};
pub(crate) use dispatch::{Grid, GridSize, GridUnit, SceneDispatch};
pub(crate) use draw::{DrawGroup, EntryId, SceneDraw};
pub(crate) use export::Semantic;
pub use export::{BitDepth, Export};
pub(crate) use fit::Silhouette;
pub use frame::{Drag, Frame, Printout};
pub(crate) use given::{BufferBinding, GivenUniforms, GivenValue, is_used};
pub(crate) use glsl_uniforms::{OPAQUE, derived_from};
pub use handover::Pixels;
use history::History;
pub(crate) use layers::Layer;
pub(crate) use pass::ScenePass;
pub(crate) use playback::{Animation, Playback};
pub use progress::Progress;

pub(crate) use shared_camera::{FileCamera, SharedCamera};
pub(crate) use store::{Phase, Store};
pub(crate) use target::{SceneTarget, TargetId, TargetSize};
use trace::Tracer;
pub use trace::{DispatchTrace, PassFilter, PassTrace, Trace};
pub(crate) use translucency::{Digest, SortableMesh, Translucent};
pub(crate) use uniforms::{AutoUniform, AutoUniforms, in_shader, shader_error};
pub(crate) use work::Work;

/// The name of the target that holds the picture.
pub const OUTPUT: &str = "output";

/// How the world's coordinates relate to those that shaders see, and what is known of the geometry.
#[derive(Clone, Copy)]
pub(crate) struct ShaderSpace {
    pub origin: DVec3,
    pub unit: f64,
    /// In the world's coordinates.
    pub framing: Framing,
    pub depth_range: DepthRange,
}

impl ShaderSpace {
    /// For shaders of the user's own, which see lengths in the input's units.
    pub fn for_user(origin: DVec3, framing: Framing) -> Self {
        Self { origin, unit: 1.0, framing, depth_range: DepthRange::Loose }
    }

    /// From the world's coordinates to those that shaders see.
    pub fn matrix(self) -> DMat4 {
        DMat4::from_scale(DVec3::splat(1.0 / self.unit)) * DMat4::from_translation(-self.origin)
    }
}

/// Something that has been loaded and compiled. It keeps the images of the frame that it last rendered.
pub struct Scene {
    renderer: Arc<Renderer>,
    pub(crate) size: UVec2,
    pub(crate) camera: SharedCamera,
    pub(crate) model_matrix: DMat4,
    pub(crate) space: ShaderSpace,
    targets: Vec<SceneTarget>,
    pub(crate) passes: Vec<ScenePass>,
    /// The order in which a frame runs the passes.
    runs: Vec<Run>,
    buffers: Vec<SceneBuffer>,
    /// Present if a frame depends on the one before it.
    history: Option<History>,
    /// Present while a frame is being traced.
    tracer: Option<Tracer>,
    pub(crate) duration: Option<f64>,
    /// Present if models follow their animations.
    pub(crate) playback: Option<Playback>,
    /// What has been [set](Self::set), for the draws of a new pose.
    changes: BTreeMap<String, Value>,
    /// Counts the changes to `changes`.
    revision: u64,
    pub(crate) files: Vec<PathBuf>,
    pub(crate) warnings: Vec<Warning>,
    pub(crate) object_names: Vec<String>,
}

impl Scene {
    pub(crate) fn new(
        renderer: &Arc<Renderer>,
        size: UVec2,
        (camera, space): (SharedCamera, ShaderSpace),
        (targets, buffers): (Vec<SceneTarget>, Vec<SceneBuffer>),
        passes: Vec<ScenePass>,
    ) -> Self {
        Self {
            renderer: renderer.clone(),
            size,
            camera,
            model_matrix: DMat4::IDENTITY,
            space,
            targets,
            history: History::if_needed(&Vec::from_iter(&passes), &buffers),
            runs: (0..passes.len()).map(|pass| Run::once(PassId(pass))).collect(),
            passes,
            buffers,
            tracer: None,
            duration: None,
            playback: None,
            changes: BTreeMap::new(),
            revision: 0,
            files: Vec::new(),
            warnings: Vec::new(),
            object_names: Vec::new(),
        }
    }

    pub(crate) fn set_runs(&mut self, runs: Vec<Run>) {
        let passes = runs.iter().filter(|run| run.is_first).map(|run| &self.passes[run.pass.0]);
        self.history = History::if_needed(&Vec::from_iter(passes), &self.buffers);
        self.runs = runs;
    }

    /// The size that the input or the settings ask for.
    pub fn size(&self) -> UVec2 {
        self.size
    }

    /// Every file that the scene was made from.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// The warnings about those files.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// The name of each object of its models, in the order of their ids, which count from 1.
    pub fn object_names(&self) -> &[String] {
        &self.object_names
    }

    /// Whether a frame reads the one before it.
    pub fn has_feedback(&self) -> bool {
        self.history.is_some()
    }

    /// Whether frames that differ only in their time and number can look different.
    pub fn is_animated(&self) -> bool {
        self.playback.is_some() || self.has_timed_shaders()
    }

    /// Whether its shaders alone make frames differ, even while its models stand still.
    pub fn has_timed_shaders(&self) -> bool {
        self.has_feedback() || self.commands().any(|(_, uniforms)| uniforms.follow_time())
    }

    /// How many seconds the animation of its model or meshes lasts, if there is one.
    pub fn duration(&self) -> Option<f64> {
        self.duration
    }

    /// The draws of each pass, in order, with the uniforms of the last frame.
    pub fn draws(&self) -> impl Iterator<Item = impl Iterator<Item = &Draw>> {
        self.passes.iter().map(|pass| pass.draws.iter().map(|draw| &draw.draw))
    }

    /// Each draw and dispatch, with what the scene fills in of it.
    pub(crate) fn commands(&self) -> impl Iterator<Item = (&dyn Command, &AutoUniforms)> {
        self.passes.iter().flat_map(ScenePass::commands)
    }

    /// The shader of each draw and dispatch.
    pub fn shaders(&self) -> impl Iterator<Item = &Shader> {
        self.commands().map(|(command, _)| command.shader())
    }

    /// The name and type of each uniform of each draw and dispatch.
    pub fn uniforms(&self) -> impl Iterator<Item = (&str, &Type)> {
        self.shaders().flat_map(Shader::uniforms)
    }

    /// Whether a shader has this standard uniform, or one that is made from it as `iMouse` is from `mouse`.
    pub fn reads(&self, standard: &str) -> bool {
        self.commands().any(|(command, _)| derived_from(command.shader(), standard).next().is_some())
    }

    /// The shader, name, type and value of each uniform that a user might adjust. This leaves out resources, what the scene
    /// fills in for each frame or object, and what a model's built-in shaders keep to themselves or make no use of.
    pub fn adjustable_uniforms(&self) -> impl Iterator<Item = (&Shader, &str, &Type, Value)> {
        self.commands().flat_map(|(command, automatic)| {
            let own = command.shader().uniforms().filter(|(name, _)| automatic.is_adjustable(name));
            own.filter_map(move |(name, ty)| Some((command.shader(), name, ty, command.get(name)?)))
        })
    }

    /// Sets a uniform in every draw and dispatch that declares it. From then on the scene no longer fills it in.
    pub fn set(&mut self, name: &str, value: impl Into<Value>) -> Result<()> {
        if self.uniforms().all(|(own, _)| own != name) {
            let hint = did_you_mean(name, self.uniforms().map(|(own, _)| own));
            return Err(Error::msg(format!("no shader has a uniform `{name}`{hint}")));
        }
        let value = value.into();
        self.passes.iter_mut().try_for_each(|pass| pass.set(name, &value))?;
        self.revision += u64::from(self.changes.get(name) != Some(&value));
        self.changes.insert(name.to_owned(), value);
        Ok(())
    }

    /// The names of the targets.
    pub fn target_names(&self) -> impl Iterator<Item = &str> {
        self.targets.iter().map(|target| target.name.as_str())
    }

    /// A target as the last frame left it, with any layers one below another. [`export`](Self::export) makes it fit to
    /// be shown or saved.
    pub fn image(&self, name: &str) -> Result<&Image> {
        self.target(name)?.image()
    }

    /// Fails unless the scene draws a target of this name.
    pub fn check_target(&self, name: &str) -> Result<()> {
        self.target(name).map(drop)
    }

    fn target(&self, name: &str) -> Result<&SceneTarget> {
        if name == OUTPUT && !self.has_picture() {
            return Err(Error::msg(
                "the scene draws no picture; `render --save NAME=FILE` writes its buffers and targets",
            ));
        }
        self.targets.iter().find(|target| target.name == name).ok_or_else(|| {
            let hint = did_you_mean(name, self.target_names().chain(self.buffer_names()));
            Error::msg(format!("the scene has no target `{name}`{hint}"))
        })
    }

    /// Whether it draws the target [`OUTPUT`]. A scene whose other targets or buffers are saved need not.
    pub fn has_picture(&self) -> bool {
        self.passes.iter().any(|pass| pass.writes(TargetId::PICTURE))
    }

    /// The names of the buffers.
    pub fn buffer_names(&self) -> impl Iterator<Item = &str> {
        self.buffers.iter().filter_map(|buffer| buffer.name.as_deref())
    }

    /// The names of those that shaders may change.
    pub fn written_buffer_names(&self) -> impl Iterator<Item = &str> {
        self.buffers.iter().filter(|buffer| buffer.is_written).filter_map(|buffer| buffer.name.as_deref())
    }

    /// A buffer as the last frame left it.
    pub fn buffer(&self, name: &str) -> Result<&Buffer> {
        Ok(&self.named_buffer(name)?.memory)
    }

    fn named_buffer(&self, name: &str) -> Result<&SceneBuffer> {
        self.buffers.iter().find(|buffer| buffer.name.as_deref() == Some(name)).ok_or_else(|| {
            Error::msg(format!("the scene has no buffer `{name}`{}", did_you_mean(name, self.buffer_names())))
        })
    }
}
