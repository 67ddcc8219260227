//! A stage's inputs: attributes, varyings and built-ins. Each becomes a parameter when its variable is first used.

use qlpipe_mir::arena::Handle;
use qlpipe_mir::build::{Builder, Term};
use qlpipe_mir::{
    Attribute, AttributeId, ComputeInput, FragmentInput, Interpolation, Local, Operand, Sampling, Scalar, Shader,
    StageKind, Varying, VaryingId, VertexInput,
};
use spirv::BuiltIn;

use super::Lowerer;
use super::pointer::Pointer;
use super::port::{Location, Port, interface_type, ports};
use super::variable::Variable;
use crate::error::{Result, check_types, invalid, too_large, unsupported};
use crate::{Bindings, DrawParameter};

/// The parameters of the stage, with their meanings. Only those of its kind are used.
#[derive(Default)]
pub(super) struct Inputs<'a> {
    pub vertex: Parameters<'a, VertexInput>,
    pub fragment: Parameters<'a, FragmentInput>,
    pub compute: Parameters<'a, ComputeInput>,
    discarded: std::cell::OnceCell<Local>,
}

pub(super) struct Parameters<'a, T>(Vec<(T, Term<'a>)>);

impl<T> Default for Parameters<'_, T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<'a, T: Copy + PartialEq> Parameters<'a, T> {
    pub fn meanings(&self) -> Vec<T> {
        self.0.iter().map(|&(meaning, _)| meaning).collect()
    }

    fn get(&mut self, code: &'a Builder, meaning: T, ty: Scalar) -> Result<Term<'a>> {
        if let Some(&(_, term)) = self.0.iter().find(|(own, _)| *own == meaning) {
            return Ok(term);
        }
        if self.0.len() == Shader::MAX_STAGE_SCALARS {
            return Err(too_large(format!("a stage takes more than {} scalars", Shader::MAX_STAGE_SCALARS)));
        }
        let value = code.value(ty);
        code.body().parameters.push(value);
        self.0.push((meaning, code.term(Operand::Value(value))));
        Ok(code.term(Operand::Value(value)))
    }
}

impl<'a> Lowerer<'a> {
    pub(super) fn fragment_input(&mut self, input: FragmentInput, ty: Scalar) -> Result<Term<'a>> {
        if self.kind() != StageKind::Fragment {
            return Err(invalid("only a fragment stage can do this"));
        }
        self.state.inputs.fragment.get(self.code, input, ty)
    }

    pub(super) fn compute_input(&mut self, input: ComputeInput) -> Result<Term<'a>> {
        self.state.inputs.compute.get(self.code, input, Scalar::U32)
    }

    /// The local that tells if the fragment has been discarded.
    pub(super) fn discarded(&self) -> Local {
        *self.state.inputs.discarded.get_or_init(|| self.code.local(Scalar::Bool))
    }

    pub(super) fn is_helper(&mut self) -> Result<Term<'a>> {
        let covered = self.fragment_input(FragmentInput::SampleMask, Scalar::U32)?;
        Ok(covered.equals(covered.number(0)) | self.read_local(self.discarded()))
    }

    /// Copies an input into storage of its own.
    pub(super) fn input_variable(&mut self, variable: &Variable) -> Result<Pointer<'a>> {
        let scalars = self.input_scalars(variable, None)?;
        self.stored_input(variable, &scalars)
    }

    /// The value of an input. `sampling` replaces the one that it declares.
    pub(super) fn input_scalars(&mut self, variable: &Variable, sampling: Option<Sampling>) -> Result<Vec<Term<'a>>> {
        let (ports, mut scalars, mut named) = (ports(self.module, variable)?, Vec::new(), None);
        for (position, (port, ty)) in ports.into_iter().zip(variable.ty.scalar_types()).enumerate() {
            let term = match (port, self.kind()) {
                (Port::BuiltIn(built_in, position), _) => self.built_in(built_in, position)?,
                (Port::User(at, ..), StageKind::Fragment) if ty.bits() == 64 => {
                    let word =
                        Varying { scalar: Scalar::U32, interpolation: Interpolation::Flat, sampling: Sampling::Center };
                    let mut words = [self.varying(at, word)?, self.varying(at.after(1), word)?].into_iter();
                    Term::from_words(ty, || words.next().expect("64 bits are two words"))
                }
                (Port::User(at, interpolation, own), StageKind::Fragment) => {
                    let own = if self.options.shades_samples { Sampling::Sample } else { own };
                    self.varying(
                        at,
                        Varying { scalar: interface_type(ty)?, interpolation, sampling: sampling.unwrap_or(own) },
                    )?
                }
                (Port::User(at, ..), StageKind::Vertex) => {
                    let (attribute, component) = match (self.options.bindings, named) {
                        (Bindings::BySlot, _) => {
                            (self.slot_attribute(variable, at, interface_type(ty)?)?, at.component as u8)
                        }
                        (Bindings::ByName, Some(attribute)) => (attribute, position as u8),
                        (Bindings::ByName, None) => {
                            (*named.insert(self.named_attribute(variable, at)?), position as u8)
                        }
                    };
                    self.state.inputs.vertex.get(
                        self.code,
                        VertexInput::Attribute(attribute, component),
                        interface_type(ty)?,
                    )?
                }
                (Port::User(..), StageKind::Compute) => {
                    return Err(invalid("a compute stage has only built-in inputs"));
                }
            };
            scalars.push(term.convert(ty));
        }
        Ok(scalars)
    }

    pub(super) fn stored_input(&mut self, variable: &Variable, scalars: &[Term<'a>]) -> Result<Pointer<'a>> {
        let cells = self.allocate(&variable.ty)?;
        let pointer = self.pointer_to(&variable.ty, self.leaves(variable.id, cells));
        self.store(&pointer, scalars).map(|()| pointer)
    }

    fn attribute(&mut self, variable: &Variable, location: u32, scalar: Scalar, components: u8) -> AttributeId {
        let name = self.module.name(variable.id).map_or_else(|| format!("location{location}"), str::to_owned);
        let span = self.span_of(variable.declaration);
        self.shared.result.shader.attributes.push(Attribute { name, scalar, components, span })
    }

    fn named_attribute(&mut self, variable: &Variable, at: Location) -> Result<AttributeId> {
        match (variable.ty.component(), variable.ty.scalars) {
            (Ok(ty), count @ (1..=4 | 9 | 16)) => {
                Ok(self.attribute(variable, at.location, interface_type(ty)?, count as u8))
            }
            _ => Err(unsupported("an attribute that is no scalar, vector or square matrix")),
        }
    }

    fn slot_attribute(&mut self, variable: &Variable, at: Location, scalar: Scalar) -> Result<AttributeId> {
        let known = self.shared.result.slots.attributes.iter().find(|&(_, &own)| own == at.location).map(|it| it.0);
        let id = known.unwrap_or_else(|| {
            self.shared.result.slots.attributes.push(at.location);
            self.attribute(variable, at.location, scalar, 1)
        });
        let attribute = &mut self.shared.result.shader.attributes[id];
        attribute.components = attribute.components.max(at.component as u8 + 1);
        check_types(attribute.scalar == scalar).map(|()| id)
    }

    fn varying(&mut self, at: Location, varying: Varying) -> Result<Term<'a>> {
        if !self.shared.has_vertex_stage {
            return Ok(self.zero(varying.scalar));
        }
        let (locations, all) = (&mut self.shared.varyings, &mut self.shared.result.shader.varyings);
        let key = |it: &Varying| (it.scalar, it.interpolation, it.sampling);
        let known = locations.iter().zip(all.values()).position(|(own, it)| *own == at && key(it) == key(&varying));
        let id = known.map(VaryingId::from_index).unwrap_or_else(|| {
            locations.push(at);
            all.push(varying)
        });
        self.fragment_input(FragmentInput::Varying(id), varying.scalar)
    }

    fn built_in(&mut self, built_in: BuiltIn, position: u8) -> Result<Term<'a>> {
        use {BuiltIn::*, StageKind::*};
        if let Some(term) = self.subgroup_built_in(built_in, position)? {
            return Ok(term);
        }
        let mut vertex = |input| self.state.inputs.vertex.get(self.code, input, Scalar::U32);
        match (self.stage.entry_point.kind, built_in, position) {
            (Vertex, VertexIndex | VertexId, 0) => vertex(VertexInput::VertexIndex),
            (Vertex, InstanceId | InstanceIndex, 0) => vertex(VertexInput::InstanceIndex),
            (Vertex, BaseVertex, 0) => Ok(self.draw_parameter(DrawParameter::BaseVertex)),
            (Vertex, BaseInstance, 0) => Ok(self.draw_parameter(DrawParameter::BaseInstance)),
            (Vertex, DrawIndex, 0) => Ok(self.draw_parameter(DrawParameter::DrawIndex)),
            (Vertex | Fragment, ViewIndex, 0) => Ok(self.draw_parameter(DrawParameter::ViewIndex)),
            (_, DeviceIndex, 0) | (Fragment, Layer | ViewportIndex, 0) => Ok(self.zero(Scalar::U32)),
            (Fragment, FragCoord, 0..4) => self.fragment_input(FragmentInput::Position(position), Scalar::F32),
            (Fragment, PointCoord, 0..2) => self.fragment_input(FragmentInput::PointCoord(position), Scalar::F32),
            (Fragment, FrontFacing, 0) => self.fragment_input(FragmentInput::FrontFacing, Scalar::Bool),
            (Fragment, PrimitiveId, 0) => self.fragment_input(FragmentInput::PrimitiveIndex, Scalar::U32),
            (Fragment, SampleId, 0) => self.fragment_input(FragmentInput::SampleIndex, Scalar::U32),
            (Fragment, SampleMask, 0) => self.fragment_input(FragmentInput::SampleMask, Scalar::U32),
            (Fragment, SampleMask, _) => Ok(self.zero(Scalar::U32)),
            (Fragment, SamplePosition, 0..2) => {
                self.fragment_input(FragmentInput::SampleIndex, Scalar::U32)?;
                Ok(self.fragment_input(FragmentInput::Position(position), Scalar::F32)?.fract())
            }
            (Fragment, HelperInvocation, 0) => self.is_helper(),
            (Fragment, ClipDistance, _) => {
                let varying = Varying {
                    scalar: Scalar::F32,
                    interpolation: Interpolation::Perspective,
                    sampling: Sampling::Center,
                };
                self.varying(clip_distance(position), varying)
            }
            (Compute, GlobalInvocationId, 0..3) => self.compute_input(ComputeInput::GlobalId(position)),
            (Compute, LocalInvocationId, 0..3) => self.compute_input(ComputeInput::LocalId(position)),
            (Compute, LocalInvocationIndex, 0) => self.compute_input(ComputeInput::LocalIndex),
            (Compute, WorkgroupId, 0..3) => self.compute_input(ComputeInput::WorkgroupId(position)),
            (Compute, NumWorkgroups, 0..3) => self.compute_input(ComputeInput::WorkgroupCount(position)),
            (Compute, WorkgroupSize, 0..3) => {
                self.workgroup_size().map(|size| self.constant(size[usize::from(position)]))
            }
            (kind, ..) => Err(unsupported(format!("the built-in {built_in:?} as an input of a {kind:?} stage"))),
        }
    }
}

/// Where a clip distance is among the varyings, for a fragment stage that reads it.
pub(super) fn clip_distance(position: u8) -> Location {
    Location { location: u32::MAX, component: 4 + u32::from(position) }
}
