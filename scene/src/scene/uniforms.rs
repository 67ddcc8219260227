//! The uniforms that a scene fills in each time a draw or a dispatch runs, and those that nothing sets.

use std::sync::Arc;

use glam::{DMat4, DVec3, Mat4, UVec2};
use qlpipe_api::{Scalar, Shader, SourceErrors, Type, Value};
use qlpipe_lang::mir::{Stages, Uniform};
use qlpipe_lang::{Code, Diagnostic};

use super::context::RunContext;
use super::glsl_uniforms::{self, DerivedMatrix, FrameUniform, OPAQUE, SizeUniform, projection_for};
use super::{BufferId, Command, PassId, SceneBuffer, SceneTarget, TargetId};
use crate::error::{Error, Result};

/// A uniform that the scene fills in for each frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum AutoUniform {
    Resolution,
    Time,
    Frame,
    TimeStep,
    StillFrames,
    Iteration,
    Mouse,
    Eye,
    View,
    Projection,
    Model(Mat4),
    OfFrame(FrameUniform),
    DerivedMatrix(DerivedMatrix),
    Size(SizeUniform),
    /// The projection times the view of a pass.
    CameraOf(PassId),
    Target(TargetId),
    /// The samples of a target, which an earlier pass of the frame has drawn.
    Samples(TargetId),
    /// A target as a storage image.
    Storage(TargetId),
    /// A copy of what a buffer holds.
    CopyOf(BufferId),
}

impl AutoUniform {
    fn follows_time(self) -> bool {
        match self {
            Self::OfFrame(uniform) => uniform.follows_time(),
            _ => matches!(self, Self::Time | Self::Frame),
        }
    }

    /// Whether it is a clock, or holds what a pass wrote.
    pub(super) fn changes_with_time(self) -> bool {
        self.follows_time() || matches!(self, Self::Target(_) | Self::Samples(_) | Self::Storage(_) | Self::CopyOf(_))
    }
}

/// What the scene fills in for a uniform that it has been given no value for.
fn standard(shader: &Shader, uniform: &Uniform, model: Mat4) -> Result<Option<AutoUniform>> {
    let is_qlang = shader.language().is_none();
    if let Some(known) = glsl_uniforms::known(shader, uniform, model).filter(|_| !is_qlang) {
        return Ok(Some(known));
    }
    let vector = |size| Type::Vector(Scalar::F32, size);
    let standard = [
        ("resolution", vector(2), AutoUniform::Resolution),
        ("time", Type::Scalar(Scalar::F32), AutoUniform::Time),
        ("frame", Type::Scalar(Scalar::I32), AutoUniform::Frame),
        ("mouse", vector(4), AutoUniform::Mouse),
        ("eye", vector(3), AutoUniform::Eye),
        ("view", Type::Matrix(4), AutoUniform::View),
        ("projection", Type::Matrix(4), AutoUniform::Projection),
        ("model", Type::Matrix(4), AutoUniform::Model(model)),
    ];
    // These names are also free for a shader's own use: it takes one by giving it a default or another type.
    let optional = [
        ("time_step", Type::Scalar(Scalar::F32), AutoUniform::TimeStep),
        ("still_frames", Type::Scalar(Scalar::I32), AutoUniform::StillFrames),
        ("iteration", Type::Scalar(Scalar::I32), AutoUniform::Iteration),
    ];
    let optional = optional.into_iter().filter(|(_, ty, _)| *ty == uniform.ty && !uniform.has_default);
    match standard.into_iter().chain(optional).find(|(name, ..)| *name == uniform.name) {
        // A shader that was written for another program may mean something else by the name.
        Some((_, ty, _)) if ty != uniform.ty && !is_qlang => Ok(None),
        Some((name, ty, _)) if ty != uniform.ty => {
            let message = format!("`{name}` is filled in as {ty}, but is declared as {}", uniform.ty);
            let diagnostic = Diagnostic::error(Code::Stage, uniform.span, message);
            Err(shader_error(shader, diagnostic.with_help("change its type, or give it another name")))
        }
        found => Ok(found.map(|(.., source)| source)),
    }
}

pub(crate) fn in_shader(shader: &Shader, diagnostic: Diagnostic) -> SourceErrors {
    SourceErrors { sources: shader.warnings().sources.clone(), diagnostics: vec![diagnostic] }
}

pub(crate) fn shader_error(shader: &Shader, diagnostic: Diagnostic) -> Error {
    qlpipe_api::Error::Source(in_shader(shader, diagnostic)).into()
}

/// What the values of one draw or dispatch come from, besides its frame and its pass.
pub(super) struct UniformSources<'a> {
    pub resolution: UVec2,
    /// As in [`SceneDraw::shift`](super::SceneDraw::shift).
    pub shift: Option<DVec3>,
    pub targets: &'a mut [SceneTarget],
    pub buffers: &'a [SceneBuffer],
}

/// Which uniforms of one draw or dispatch the scene fills in, which the user gave, and which are unset.
#[derive(Clone)]
pub(crate) struct AutoUniforms {
    automatic: Vec<(String, AutoUniform)>,
    /// The uniforms that the user has given values.
    given: Arc<[String]>,
    /// The stages that run.
    stages: Stages,
    /// The positions in the shader of the uniforms that these stages read but that have no value.
    unset: Vec<usize>,
    /// The uniforms of a built-in shader that are internal, or that have no effect on this material.
    pub hidden: Arc<[String]>,
}

impl AutoUniforms {
    /// Will fill in each of the standard uniforms that the shader declares, unless it is among those `given`.
    pub fn new(shader: &Shader, stages: Stages, model: Mat4, given: Arc<[String]>) -> Result<Self> {
        let (mut automatic, mut unset) = (Vec::new(), Vec::new());
        for (at, uniform) in shader.mir().uniforms.iter().enumerate().filter(|(_, it)| !given.contains(&it.name)) {
            match standard(shader, uniform, model)? {
                Some(source) => automatic.push((uniform.name.clone(), source)),
                None => unset.extend((!uniform.has_default && uniform.stages.intersects(stages)).then_some(at)),
            }
        }
        Ok(Self { automatic, given, stages, unset, hidden: Arc::default() })
    }

    pub fn add(&mut self, name: &str, source: AutoUniform) {
        self.automatic.push((name.to_owned(), source));
    }

    /// Sets a uniform if the shader has one of that name and type, and the user has given it no value.
    pub fn set_default(&mut self, command: &mut dyn Command, name: &str, value: Value) {
        if self.is_open(command.shader(), name) && command.set(name, value).is_ok() {
            self.mark_set(command.shader(), name);
        }
    }

    /// Fills in a uniform if the shader has one of that name, and the user has given it no value.
    pub(super) fn set_automatic(&mut self, shader: &Shader, name: &str, source: AutoUniform) {
        if self.is_open(shader, name) {
            self.mark_set(shader, name);
            self.add(name, source);
        }
    }

    fn is_open(&self, shader: &Shader, name: &str) -> bool {
        shader.uniforms().any(|(own, _)| own == name) && self.given.iter().all(|own| own != name)
    }

    pub(super) fn set_if_declared(&mut self, command: &mut dyn Command, name: &str, value: &Value) -> Result<()> {
        if command.shader().uniforms().any(|(own, _)| own == name) {
            command.set(name, value.clone())?;
            self.mark_set(command.shader(), name);
        }
        Ok(())
    }

    fn mark_set(&mut self, shader: &Shader, name: &str) {
        self.automatic.retain(|(own, _)| own != name);
        self.unset.retain(|&at| shader.mir().uniforms[at].name != name);
    }

    /// Whether the stages that run read the shader's uniform at this position, and if so whether it has a value.
    pub fn is_set(&self, shader: &Shader, position: usize) -> Option<bool> {
        shader.mir().uniforms[position].stages.intersects(self.stages).then(|| !self.unset.contains(&position))
    }

    /// Whether a uniform is for the user to adjust: it is neither hidden nor filled in for each frame or object.
    pub(super) fn is_adjustable(&self, name: &str) -> bool {
        const PER_OBJECT: [&str; 5] = ["model", "normal_matrix", "object_id", "unit_length", OPAQUE];
        !PER_OBJECT.contains(&name)
            && self.hidden.iter().all(|own| own != name)
            && self.iter().all(|(own, _)| own != name)
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (&str, AutoUniform)> {
        self.automatic.iter().map(|(name, source)| (name.as_str(), *source))
    }

    pub(super) fn follow_time(&self) -> bool {
        self.iter().any(|(_, source)| source.follows_time())
    }

    pub(super) fn follow_camera(&self) -> bool {
        self.iter().any(|(_, source)| {
            matches!(source, AutoUniform::View | AutoUniform::CameraOf(_) | AutoUniform::DerivedMatrix(_))
        })
    }

    pub(super) fn count_still_frames(&self) -> bool {
        self.iter().any(|(_, source)| source == AutoUniform::StillFrames)
    }

    pub(super) fn sampled(&self) -> impl Iterator<Item = TargetId> {
        self.iter().filter_map(|(_, source)| if let AutoUniform::Target(target) = source { Some(target) } else { None })
    }

    /// Brings the uniforms up to date.
    pub(super) fn update(
        &self,
        command: &mut dyn Command,
        context: &RunContext<'_>,
        sources: UniformSources<'_>,
    ) -> Result<()> {
        let (&RunContext { frame, run, views, still_frames }, view) = (context, context.view());
        let UniformSources { resolution, shift, targets, buffers } = sources;
        let shifted = |matrix: DMat4| shift.map_or(matrix, |shift| matrix * DMat4::from_translation(-shift));
        let shader = command.shader().clone();
        let projection = |projection| projection_for(&shader, projection);
        // Sizes come last, when the targets have been bound.
        let is_size = |(_, source): &(&str, AutoUniform)| matches!(source, AutoUniform::Size(_));
        for (name, source) in self.iter().filter(|it| !is_size(it)).chain(self.iter().filter(is_size)) {
            let value: Value = match source {
                AutoUniform::Resolution => resolution.as_vec2().into(),
                AutoUniform::Time => (frame.time as f32).into(),
                AutoUniform::Frame => frame.number.cast_signed().into(),
                AutoUniform::TimeStep => (frame.interval as f32).into(),
                AutoUniform::StillFrames => still_frames.cast_signed().into(),
                AutoUniform::Iteration => run.iteration.unwrap_or(0).cast_signed().into(),
                AutoUniform::Mouse => frame.mouse.into(),
                AutoUniform::Eye => shift.map_or(view.eye, |shift| view.eye + shift).as_vec3().into(),
                AutoUniform::View => shifted(view.view).as_mat4().into(),
                AutoUniform::Projection => projection(view.projection).as_mat4().into(),
                AutoUniform::OfFrame(uniform) => uniform.value(frame, resolution),
                AutoUniform::DerivedMatrix(derived) => derived.value(shifted(view.view), projection(view.projection)),
                AutoUniform::Size(uniform) => uniform.value(name, command),
                AutoUniform::Model(matrix) => matrix.into(),
                AutoUniform::CameraOf(PassId(pass)) => {
                    shifted(projection(views[pass].projection) * views[pass].view).as_mat4().into()
                }
                AutoUniform::Target(TargetId(target)) => targets[target].sample()?.into(),
                AutoUniform::Samples(TargetId(target)) => targets[target].samples()?.into(),
                AutoUniform::Storage(TargetId(target)) => targets[target].storage()?.into(),
                AutoUniform::CopyOf(BufferId(buffer)) => buffers[buffer].memory.duplicate()?.into(),
            };
            command.set(name, value)?;
        }
        Ok(())
    }
}
