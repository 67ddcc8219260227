//! A draw, and the uniforms of it that the scene fills in for each frame.

use std::sync::Arc;

use glam::{DMat4, DVec3, Mat4};
use qlpipe_api::{Draw, Mesh, Scalar, Shader, SourceErrors, Topology, Type, Value};
use qlpipe_lang::{Code, Diagnostic};

use super::pass::View;
use super::{Frame, PassId, SceneTarget, TargetId, Work};
use crate::error::{Error, Excerpt, Result};

/// A uniform that the scene fills in for each frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum AutoUniform {
    Resolution,
    Time,
    Frame,
    Mouse,
    Eye,
    View,
    Projection,
    Model(Mat4),
    /// The projection times the view of a pass.
    CameraOf(PassId),
    Target(TargetId),
    /// The samples of a target, which an earlier pass of the frame has drawn.
    Samples(TargetId),
}

#[derive(Clone)]
pub(crate) struct SceneDraw {
    pub draw: Draw,
    /// The topology of its mesh, if it has one.
    pub topology: Option<Topology>,
    /// Zero for a model's draws, which have limits of their own.
    pub work: Work,
    automatic: Vec<(String, AutoUniform)>,
    /// Where a scene file describes it.
    pub origin: Option<Excerpt>,
    /// From the scene's space to this draw's, if the scene was moved to the origin and the draw could not be.
    pub shift: Option<DVec3>,
    /// The uniforms that the user has given values.
    given: Arc<[String]>,
    /// The uniforms of a built-in shader that there is no use in adjusting.
    pub hidden: Arc<[&'static str]>,
}

impl SceneDraw {
    /// Will fill in each of the standard uniforms that the shader declares, unless it is among those `given`.
    pub fn new(draw: Draw, model: Mat4, given: Arc<[String]>) -> Result<Self> {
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
        let (shader, mut automatic) = (draw.pipeline().shader(), Vec::new());
        for uniform in shader.mir().uniforms.iter().filter(|uniform| !given.contains(&uniform.name)) {
            match standard.iter().find(|(name, ..)| *name == uniform.name) {
                Some((_, ty, source)) if *ty == uniform.ty => automatic.push((uniform.name.clone(), *source)),
                Some((name, ty, _)) => {
                    let message = format!("`{name}` is filled in as {ty}, but is declared as {}", uniform.ty);
                    let diagnostic = Diagnostic::error(Code::Stage, uniform.span, message);
                    return Err(in_shader(shader, diagnostic.with_help("change its type, or give it another name")));
                }
                None => {}
            }
        }
        Ok(Self {
            draw,
            topology: None,
            work: Work::default(),
            automatic,
            origin: None,
            shift: None,
            given,
            hidden: Arc::default(),
        })
    }

    pub fn with_mesh(self, mesh: &Mesh) -> Self {
        Self { draw: self.draw.mesh(mesh), topology: Some(mesh.topology()), ..self }
    }

    pub fn add_automatic(&mut self, name: &str, source: AutoUniform) {
        self.automatic.push((name.to_owned(), source));
    }

    /// Sets a uniform if the shader has one of that name and type, and the user has given it no value.
    pub fn set_default(&mut self, name: &str, value: impl Into<Value>) {
        let is_open = self.draw.pipeline().shader().uniforms().any(|(own, _)| own == name)
            && self.given.iter().all(|own| own != name);
        if is_open && self.draw.set(name, value).is_ok() {
            self.automatic.retain(|(own, _)| own != name);
        }
    }

    pub fn set_if_declared(&mut self, name: &str, value: &Value) -> Result<()> {
        if self.draw.pipeline().shader().uniforms().any(|(own, _)| own == name) {
            self.draw.set(name, value.clone())?;
            self.automatic.retain(|(own, _)| own != name);
        }
        Ok(())
    }

    /// Whether a uniform is for the user to adjust: it is neither hidden nor filled in for each frame or object.
    pub(super) fn is_adjustable(&self, name: &str) -> bool {
        const PER_OBJECT: [&str; 4] = ["model", "normal_matrix", "object_id", "unit_length"];
        !PER_OBJECT.contains(&name) && !self.hidden.contains(&name) && self.automatic.iter().all(|(own, _)| own != name)
    }

    pub(super) fn follows_time(&self) -> bool {
        self.automatic.iter().any(|(_, source)| matches!(source, AutoUniform::Time | AutoUniform::Frame))
    }

    pub(super) fn follows_camera(&self) -> bool {
        self.automatic.iter().any(|(_, source)| matches!(source, AutoUniform::View | AutoUniform::CameraOf(_)))
    }

    /// The draw with these matrices in place of those of every camera.
    pub(super) fn with_camera(mut self, view: Mat4, projection: Mat4) -> Result<Draw> {
        for (name, source) in &self.automatic {
            match source {
                AutoUniform::View => self.draw.set(name, view)?,
                AutoUniform::Projection => self.draw.set(name, projection)?,
                AutoUniform::CameraOf(_) => self.draw.set(name, projection * view)?,
                _ => {}
            }
        }
        Ok(self.draw)
    }

    pub(super) fn sampled(&self) -> impl Iterator<Item = TargetId> {
        self.automatic
            .iter()
            .filter_map(|(_, source)| if let AutoUniform::Target(target) = source { Some(*target) } else { None })
    }

    /// Brings the uniforms up to date. `view` is that of this draw's pass, and `views` those of all.
    pub(super) fn update_uniforms(
        &mut self,
        frame: &Frame,
        view: &View,
        views: &[View],
        targets: &mut [SceneTarget],
    ) -> Result<()> {
        let shifted = |matrix: DMat4| self.shift.map_or(matrix, |shift| matrix * DMat4::from_translation(-shift));
        for (name, source) in &self.automatic {
            let value: Value = match *source {
                AutoUniform::Resolution => view.size.as_vec2().into(),
                AutoUniform::Time => (frame.time as f32).into(),
                AutoUniform::Frame => frame.number.cast_signed().into(),
                AutoUniform::Mouse => frame.mouse.into(),
                AutoUniform::Eye => self.shift.map_or(view.eye, |shift| view.eye + shift).as_vec3().into(),
                AutoUniform::View => shifted(view.view).as_mat4().into(),
                AutoUniform::Projection => view.projection.as_mat4().into(),
                AutoUniform::Model(matrix) => matrix.into(),
                AutoUniform::CameraOf(PassId(pass)) => {
                    shifted(views[pass].projection * views[pass].view).as_mat4().into()
                }
                AutoUniform::Target(TargetId(target)) => targets[target].sample()?.into(),
                AutoUniform::Samples(TargetId(target)) => targets[target].samples()?.into(),
            };
            self.draw.set(name, value)?;
        }
        Ok(())
    }
}

fn in_shader(shader: &Shader, diagnostic: Diagnostic) -> Error {
    let errors = SourceErrors { sources: shader.warnings().sources.clone(), diagnostics: vec![diagnostic] };
    qlpipe_api::Error::Source(errors).into()
}
