//! The uniforms that Shadertoy, glslViewer and three.js fill in, for shaders that are not in Qlang.

use glam::{DMat3, DMat4, DVec3, Mat4, UVec2, Vec2, Vec3, Vec4};
use qlpipe_api::{Conventions, Dimension, Shader, Texture, Type, Value};
use qlpipe_lang::mir::Uniform;

use super::{AutoUniform, Command, Frame};

/// The uniform that makes a Shadertoy shader's alpha 1.
pub(crate) const OPAQUE: &str = "iOpaque";

/// A per-frame value that has no counterpart among the standard uniforms.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum FrameUniform {
    /// With the pixels' aspect ratio, 1, as z.
    Resolution,
    FrameRate,
    /// The year, the month from 0, the day and the seconds.
    Date,
    ChannelTimes,
    /// Shadertoy's mouse.
    Drag,
    /// The cursor in pixels, with y upwards.
    Cursor,
}

/// The size of bound textures, which is zero for one that is not bound.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum SizeUniform {
    /// The width, height and depth of each of Shadertoy's channels.
    Channels,
    /// The width and height of the texture that it is named after, as `u_tex0Resolution` is after `u_tex0`.
    Named,
}

/// A matrix made from the camera's and this `model`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum DerivedMatrix {
    ModelView(Mat4),
    ModelViewProjection(Mat4),
    /// Takes normals to view space.
    Normal(Mat4),
}

/// What fills in a uniform of this name and type.
pub(super) fn known(shader: &Shader, uniform: &Uniform, model: Mat4) -> Option<AutoUniform> {
    use qlpipe_api::Scalar::{F32, I32};
    use {AutoUniform as Auto, Type::*};
    let is_texture = |name| shader.uniforms().any(|(own, ty)| own == name && matches!(ty, Type::Texture(_)));
    Some(match (uniform.name.as_str(), &uniform.ty) {
        ("u_resolution" | "iResolution", Vector(F32, 2)) => Auto::Resolution,
        ("iResolution", Vector(F32, 3)) => Auto::OfFrame(FrameUniform::Resolution),
        ("u_time" | "iTime", Scalar(F32)) => Auto::Time,
        ("u_delta" | "iTimeDelta", Scalar(F32)) => Auto::TimeStep,
        ("u_frame" | "iFrame", Scalar(I32)) => Auto::Frame,
        ("iFrameRate", Scalar(F32)) => Auto::OfFrame(FrameUniform::FrameRate),
        ("u_date" | "iDate", Vector(F32, 4)) => Auto::OfFrame(FrameUniform::Date),
        ("iChannelTime", Array(element, 4)) if **element == Scalar(F32) => Auto::OfFrame(FrameUniform::ChannelTimes),
        ("iMouse", Vector(F32, 4)) => Auto::OfFrame(FrameUniform::Drag),
        ("u_mouse", Vector(F32, 2)) => Auto::OfFrame(FrameUniform::Cursor),
        ("u_camera" | "cameraPosition", Vector(F32, 3)) => Auto::Eye,
        ("u_modelMatrix" | "modelMatrix", Matrix(4)) => Auto::Model(model),
        ("u_viewMatrix" | "viewMatrix", Matrix(4)) => Auto::View,
        ("u_projectionMatrix" | "projectionMatrix", Matrix(4)) => Auto::Projection,
        ("modelViewMatrix", Matrix(4)) => Auto::DerivedMatrix(DerivedMatrix::ModelView(model)),
        ("u_modelViewProjectionMatrix", Matrix(4)) => Auto::DerivedMatrix(DerivedMatrix::ModelViewProjection(model)),
        ("u_normalMatrix" | "normalMatrix", Matrix(3)) => Auto::DerivedMatrix(DerivedMatrix::Normal(model)),
        ("iChannelResolution", Array(element, 4)) if **element == Vector(F32, 3) => Auto::Size(SizeUniform::Channels),
        (name, Vector(F32, 2)) if sized_texture(name).is_some_and(is_texture) => Auto::Size(SizeUniform::Named),
        _ => return None,
    })
}

fn sized_texture(uniform: &str) -> Option<&str> {
    uniform.strip_suffix("Resolution")
}

/// The shader's uniforms that are filled in from the standard one called `standard`, unless they are given values.
pub(crate) fn derived_from<'a>(shader: &'a Shader, standard: &'a str) -> impl Iterator<Item = &'a str> {
    let is_derived = move |uniform: &&Uniform| {
        let sources: &[&str] = match shader.language().and_then(|_| known(shader, uniform, Mat4::IDENTITY)) {
            Some(AutoUniform::OfFrame(FrameUniform::Drag | FrameUniform::Cursor)) => &["mouse"],
            Some(AutoUniform::Eye) => &["eye"],
            Some(AutoUniform::Model(_)) => &["model"],
            Some(AutoUniform::View) => &["view"],
            Some(AutoUniform::DerivedMatrix(_)) => &["model", "view"],
            _ => &[],
        };
        uniform.name == standard || sources.contains(&standard)
    };
    shader.mir().uniforms.iter().filter(is_derived).map(|uniform| uniform.name.as_str())
}

/// A projection as the shader expects it: under OpenGL's conventions, with depths from -w to w.
pub(super) fn projection_for(shader: &Shader, projection: DMat4) -> DMat4 {
    match shader.conventions() {
        Conventions::Native => projection,
        Conventions::OpenGl => {
            DMat4::from_translation(-DVec3::Z) * DMat4::from_scale(DVec3::ONE + DVec3::Z) * projection
        }
    }
}

impl FrameUniform {
    pub(super) fn follows_time(self) -> bool {
        matches!(self, Self::Date | Self::ChannelTimes)
    }

    pub(super) fn value(self, frame: &Frame, resolution: UVec2) -> Value {
        let (time, upwards) = (frame.time as f32, |point: Vec2| Vec2::new(point.x, frame.size.y as f32 - point.y));
        match self {
            Self::Resolution => resolution.as_vec2().extend(1.0).into(),
            Self::FrameRate => (frame.interval.recip() as f32).into(),
            Self::Date => Vec4::new(2000.0, 0.0, 1.0, time).into(),
            Self::ChannelTimes => [time; 4].into(),
            // A frame that has no cursor has zeros.
            Self::Cursor if frame.mouse == Vec4::ZERO => Vec2::ZERO.into(),
            Self::Cursor => upwards(frame.mouse.truncate().truncate()).into(),
            Self::Drag => {
                let Some(drag) = frame.drag else { return Vec4::ZERO.into() };
                // The signs of the start tell whether the button is down, and whether it has just been pressed.
                let (start, sign) = (upwards(drag.start), |holds| if holds { 1.0 } else { -1.0 });
                let is_new = drag.is_held && drag.start == drag.end;
                upwards(drag.end).extend(sign(drag.is_held) * start.x).extend(sign(is_new) * start.y).into()
            }
        }
    }
}

impl SizeUniform {
    pub(super) fn value(self, name: &str, command: &dyn Command) -> Value {
        let size = |name: &str| {
            let Some(texture) = command.texture(name).map(Texture::description) else { return Vec3::ZERO };
            texture.size.extend(if texture.dimension == Dimension::D3 { texture.layers } else { 1 }).as_vec3()
        };
        match self {
            Self::Channels => ["iChannel0", "iChannel1", "iChannel2", "iChannel3"].map(size).into(),
            Self::Named => sized_texture(name).map_or(Vec3::ZERO, size).truncate().into(),
        }
    }
}

impl DerivedMatrix {
    pub(super) fn value(self, view: DMat4, projection: DMat4) -> Value {
        match self {
            Self::ModelView(model) => (view * model.as_dmat4()).as_mat4().into(),
            Self::ModelViewProjection(model) => (projection * view * model.as_dmat4()).as_mat4().into(),
            Self::Normal(model) => {
                let linear = DMat3::from_mat4(view * model.as_dmat4());
                linear.try_inverse().map_or(linear, |inverse| inverse.transpose()).as_mat3().into()
            }
        }
    }
}
