//! The entry points and uniforms of a file, all validated.

use qlpipe_mir::source::Span;
use qlpipe_mir::{Interpolation, Sampling};

use crate::hir::{FunctionRef, ItemId};
use crate::ty::Ty;

/// The entry points of the analysed file, none of them generic, and the uniforms of every file.
#[derive(Debug, Default)]
pub struct Interface {
    /// `main`, if it takes nothing and returns nothing or an integer.
    pub main: Option<FunctionRef>,
    /// The `@test` functions, which take and return nothing.
    pub tests: Vec<FunctionRef>,
    /// The `extern "c"` functions that have a body, of every file. Their names differ.
    pub exports: Vec<FunctionRef>,
    /// The `@vertex` function.
    pub vertex: Option<Stage>,
    /// The `@fragment` function.
    pub fragment: Option<Stage>,
    /// The `@compute` function, which has no outputs.
    pub compute: Option<Stage>,
    /// Its `@workgroup_size`, with 1 for each axis that is left out.
    pub workgroup_size: [u32; 3],
    /// In order of declaration. Their names differ.
    pub uniforms: Vec<Uniform>,
}

impl Interface {
    /// Whether the file has a stage.
    pub fn is_shader(&self) -> bool {
        self.vertex.is_some() || self.fragment.is_some() || self.compute.is_some()
    }
}

/// A value that the host sets by name.
#[derive(Clone, Debug)]
pub struct Uniform {
    /// Its declarations: several files may share a uniform. If one has a default, it is the first.
    pub items: Vec<ItemId>,
    /// A texture, a slice or buffer of plain data, or plain data: a type with none of those and no function in it.
    pub ty: Ty,
    /// `@range(low, high)`, on a number or a vector of numbers.
    pub range: Option<(f64, f64)>,
    /// `@color`, on a `Vec3` or `Vec4`.
    pub is_color: bool,
    /// Whether that colour is linear light, as `@linear_color` says.
    pub is_linear: bool,
}

/// One stage of a shader.
#[derive(Clone, Debug)]
pub struct Stage {
    /// The function.
    pub function: FunctionRef,
    /// In order, one for each parameter, or for each field of a parameter that is a struct.
    pub inputs: Vec<Port>,
    /// In order, one for the result or for each of its fields. A `@point_size` or a `@clip_distance` that the
    /// fragment stage reads has a second port, at the end, as a varying.
    pub outputs: Vec<Port>,
}

/// A value that goes into or out of a stage.
#[derive(Clone, Debug)]
pub struct Port {
    /// The name of the parameter or field. A plain result is called `position` or `color`.
    pub name: String,
    /// Its declaration.
    pub span: Span,
    /// The position of the parameter, 0 for an output.
    pub parameter: u32,
    /// The position of the field, if the parameter or result is a struct of ports.
    pub field: Option<u32>,
    /// Its type.
    pub ty: Ty,
    /// What it means to the pipeline.
    pub role: Role,
}

/// What a [`Port`] carries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Into the vertex stage: an `F32`, `I32` or `U32`, a vector of them or a matrix. Their names differ.
    Attribute,
    /// Into the vertex stage: an `I32` or `U32`.
    VertexIndex,
    /// Into the vertex stage: an `I32` or `U32`.
    InstanceIndex,
    /// Out of the vertex stage, exactly once, or into the fragment stage: a `Vec4`.
    Position,
    /// Out of the vertex stage: an `F32`.
    PointSize,
    /// Plain data, made only of `F32`s unless it is flat. A fragment's input has the type and interpolation of the vertex
    /// stage's varying of the same name.
    Varying(Interpolation, Sampling),
    /// Out of the vertex stage: an `F32`, or an array of up to eight.
    ClipDistance,
    /// Into the fragment stage: an `I32` or `U32`.
    SampleIndex,
    /// Into or out of the fragment stage: a `U32`.
    SampleMask,
    /// Into the fragment stage: a `Bool`.
    FrontFacing,
    /// Into the fragment stage: an `I32` or `U32`.
    PrimitiveIndex,
    /// Into the fragment stage: a `Vec2`.
    PointCoord,
    /// Into the fragment stage: a `Vec3`.
    Barycentric,
    /// Out of the fragment stage: an `F32`, `I32` or `U32`, or a vector of them.
    Color,
    /// Out of the fragment stage: an `F32`.
    Depth,
    /// Into the compute stage, as are the rest: an `I32` or `U32` with the x alone, or a vector of two or three.
    GlobalId,
    /// The position within the workgroup.
    LocalId,
    /// The position of the workgroup.
    WorkgroupId,
    /// How many workgroups were dispatched.
    WorkgroupCount,
    /// An `I32` or `U32` that numbers the invocations of a workgroup.
    LocalIndex,
}

impl Role {
    /// A varying with no attribute.
    pub const SMOOTH: Self = Self::Varying(Interpolation::Perspective, Sampling::Center);
    /// A `@flat` varying.
    pub const FLAT: Self = Self::Varying(Interpolation::Flat, Sampling::Center);
}
