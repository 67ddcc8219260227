//! A shader's stages, and the functions that connect them to the pipeline.
//!
//! Only scalars cross the interface of a stage, so each port is flattened.

use foldhash::HashMap;
use qlpipe_mir::build::{Term, constant};
use qlpipe_mir::{
    Attribute, ComputeInput, ComputeStage, FragmentInput, FragmentOutput, FragmentStage, FunctionId, Output, Scalar,
    Shader, StageKind, Varying, VaryingId, VertexInput, VertexOutput, VertexStage,
};

use super::divergence::check_barriers;
use super::function::{Flow, Lowerer};
use super::session::Session;
use super::specialization::{Callable, PassMode, Specialization};
use super::storage::{Datum, Slot};
use super::tree::{Layout, Tree};
use super::unit::Purpose;
use super::{Lowered, limits};
use crate::diagnostic::Diagnostic;
use crate::typeck::{Port, Role, Stage};

/// The varyings of each port of the vertex stage, by its name.
type Varyings<'a> = HashMap<&'a str, Vec<VaryingId>>;

/// The type in which a scalar of a port crosses the interface, unless it has to be widened or split into words.
fn interface_type(role: Role, scalar: Scalar) -> Option<Scalar> {
    match role {
        Role::GlobalId | Role::LocalId | Role::LocalIndex | Role::WorkgroupId | Role::WorkgroupCount => {
            Some(Scalar::U32)
        }
        Role::VertexIndex | Role::InstanceIndex | Role::PrimitiveIndex | Role::SampleIndex => Some(Scalar::U32),
        Role::Varying(..) if scalar.bits() != 32 => None,
        _ => Some(scalar),
    }
}

impl<'a> Session<'a> {
    fn declared_stage(&self, kind: StageKind) -> Option<&'a Stage> {
        match kind {
            StageKind::Vertex => self.typing.interface.vertex.as_ref(),
            StageKind::Fragment => self.typing.interface.fragment.as_ref(),
            StageKind::Compute => self.typing.interface.compute.as_ref(),
        }
    }

    pub(super) fn stage(&self, kind: StageKind) -> &'a Stage {
        self.declared_stage(kind).expect("only a stage that is declared is lowered")
    }

    fn port_scalars(&self, port: &Port) -> Lowered<Vec<Scalar>> {
        let layout = self.layout(&port.ty, port.span)?;
        let scalars = layout.leaves().into_iter().flat_map(|(&scalar, count)| {
            let count = scalar.words() * count.unwrap_or(1);
            std::iter::repeat_n(interface_type(port.role, scalar).unwrap_or(Scalar::U32), count as usize)
        });
        Ok(scalars.collect())
    }

    /// The scalars of all these ports, as one group.
    pub(super) fn interface_scalars(&self, ports: &[Port]) -> Lowered<Layout> {
        let mut scalars = Vec::new();
        for port in ports {
            scalars.extend(self.port_scalars(port)?.into_iter().map(Tree::Leaf));
            if scalars.len() > Shader::MAX_STAGE_SCALARS {
                let message = format!("a stage can take or return {} numbers at most", Shader::MAX_STAGE_SCALARS);
                return Err(limits::exceeded(port.span, message));
            }
        }
        Ok(Tree::Group(scalars))
    }

    pub(super) fn shader(&mut self) -> Lowered<Shader> {
        let mut shader = Shader::default();
        self.bind_uniforms(&mut shader)?;

        let kinds = StageKind::ALL;
        let mut roots = Vec::new();
        for kind in kinds {
            let Some(stage) = self.declared_stage(kind) else { continue };
            let parameters = self.interface_scalars(&stage.inputs)?.map(|&scalar, _| PassMode::Copied(scalar));
            roots.push(Specialization { callable: Callable::Stage(kind), parameters });
        }
        // Declare every import, so that the host must bind it whether or not it is called.
        for function in self.hir.functions() {
            let declared = self.hir.function(function);
            if declared.abi.is_some() && declared.body.is_none() {
                roots.push(self.entry(function)?);
            }
        }
        let (mut unit, entries) = self.lower(Purpose::Shader, &roots)?;
        let mut entries = entries.into_iter();
        let functions = kinds.map(|kind| self.declared_stage(kind).and_then(|_| entries.next()));
        let stages = kinds.into_iter().zip(functions).filter_map(|(kind, function)| Some((kind, function?)));
        unit.check_stages(&stages.collect::<Vec<_>>())?;
        shader.module = std::mem::take(&mut unit.module);
        shader.module.price_loops(qlpipe_mir::Execution::Vector);

        let [vertex, fragment, compute] = functions;
        shader.compute = compute.map(|function| self.compute_stage(function, unit.workgroup_bytes)).transpose()?;
        let mut varyings = Varyings::default();
        shader.vertex = vertex.map(|function| self.vertex_stage(function, &mut shader, &mut varyings)).transpose()?;
        shader.fragment = fragment.map(|function| self.fragment_stage(function, &mut shader, &varyings)).transpose()?;
        shader.check_limits().map_err(Diagnostic::from)?;
        check_barriers(&shader, &unit)?;
        self.mark_used_uniforms(&mut shader, &unit);
        Ok(shader)
    }

    fn compute_stage(&self, function: FunctionId, workgroup_bytes: u32) -> Lowered<ComputeStage> {
        let mut inputs = Vec::new();
        for port in &self.stage(StageKind::Compute).inputs {
            inputs.extend((0..self.port_scalars(port)?.len() as u8).map(|axis| match port.role {
                Role::GlobalId => ComputeInput::GlobalId(axis),
                Role::LocalId => ComputeInput::LocalId(axis),
                Role::WorkgroupId => ComputeInput::WorkgroupId(axis),
                Role::WorkgroupCount => ComputeInput::WorkgroupCount(axis),
                _ => ComputeInput::LocalIndex,
            }));
        }
        Ok(ComputeStage { function, inputs, workgroup_size: self.typing.interface.workgroup_size, workgroup_bytes })
    }

    fn vertex_stage(
        &self,
        function: FunctionId,
        shader: &mut Shader,
        varyings: &mut Varyings<'a>,
    ) -> Lowered<VertexStage> {
        let stage = self.stage(StageKind::Vertex);
        let (mut inputs, mut outputs) = (Vec::new(), Vec::new());
        for port in &stage.inputs {
            match port.role {
                Role::VertexIndex => inputs.push(VertexInput::VertexIndex),
                Role::InstanceIndex => inputs.push(VertexInput::InstanceIndex),
                _ => {
                    let scalars = self.port_scalars(port)?;
                    let (name, scalar, components) = (port.name.clone(), scalars[0], scalars.len() as u8);
                    let attribute = shader.attributes.push(Attribute { name, scalar, components, span: port.span });
                    inputs.extend((0..components).map(|component| VertexInput::Attribute(attribute, component)));
                }
            }
        }
        for port in &stage.outputs {
            match port.role {
                Role::Position => outputs.extend((0..4).map(VertexOutput::Position)),
                Role::PointSize => outputs.push(VertexOutput::PointSize),
                Role::ClipDistance => {
                    outputs.extend((0..self.port_scalars(port)?.len() as u8).map(VertexOutput::ClipDistance))
                }
                role => {
                    let Role::Varying(interpolation, sampling) = role else {
                        unreachable!("a vertex stage returns no {role:?}")
                    };
                    let add = |scalar| shader.varyings.push(Varying { scalar, interpolation, sampling });
                    let added: Vec<_> = self.port_scalars(port)?.into_iter().map(add).collect();
                    outputs.extend(added.iter().copied().map(VertexOutput::Varying));
                    varyings.insert(&port.name, added);
                }
            }
        }
        Ok(VertexStage { function, inputs, outputs })
    }

    fn fragment_stage(
        &self,
        function: FunctionId,
        shader: &mut Shader,
        varyings: &Varyings<'_>,
    ) -> Lowered<FragmentStage> {
        let stage = self.stage(StageKind::Fragment);
        let (mut inputs, mut outputs) = (Vec::new(), Vec::new());
        for port in &stage.inputs {
            match port.role {
                Role::Position => inputs.extend((0..4).map(FragmentInput::Position)),
                Role::FrontFacing => inputs.push(FragmentInput::FrontFacing),
                Role::PrimitiveIndex => inputs.push(FragmentInput::PrimitiveIndex),
                Role::SampleIndex => inputs.push(FragmentInput::SampleIndex),
                Role::SampleMask => inputs.push(FragmentInput::SampleMask),
                Role::PointCoord => inputs.extend((0..2).map(FragmentInput::PointCoord)),
                Role::Barycentric => inputs.extend((0..3).map(FragmentInput::Barycentric)),
                _ => inputs.extend(varyings[port.name.as_str()].iter().copied().map(FragmentInput::Varying)),
            }
        }
        for port in &stage.outputs {
            if let Role::Depth | Role::SampleMask = port.role {
                outputs.push(if port.role == Role::Depth { FragmentOutput::Depth } else { FragmentOutput::SampleMask });
                continue;
            }
            let scalars = self.port_scalars(port)?;
            let (name, scalar, components) = (port.name.clone(), scalars[0], scalars.len() as u8);
            let output = shader.outputs.push(Output { name, scalar, components, blend_check: None, span: port.span });
            outputs.extend((0..components).map(|component| FragmentOutput::Color(output, component)));
        }
        Ok(FragmentStage { function, inputs, outputs, has_early_tests: false })
    }
}

impl<'a> Lowerer<'a, '_> {
    /// Calls a stage's function with its input scalars, and gives its output scalars.
    pub(super) fn stage(&mut self, kind: StageKind, scalars: &Datum) -> Flow {
        let (code, stage) = (self.code, self.session.stage(kind));
        let Specialization { callable, parameters } = self.session.entry(stage.function)?;
        let mut scalars = code.terms(scalars).into_iter();
        let mut arguments = vec![Datum::VOID; parameters.parts().len()];
        for port in &stage.inputs {
            let value = self.port_value(port, &mut || scalars.next().expect("each port has its scalars"))?;
            match (&mut arguments[port.parameter as usize], port.field) {
                (Tree::Group(fields), Some(_)) => fields.push(value),
                (argument, _) => *argument = value,
            }
        }
        let result = self.invoke(callable, arguments, self.hir.function(stage.function).name.span)?.into_part(0);
        self.trace_outputs(kind, &stage.outputs, &result)?;
        let outputs = stage.outputs.iter().flat_map(|port| {
            let terms = code.terms(port.field.map_or(&result, |field| &result.parts()[field as usize]));
            terms.into_iter().flat_map(|term| {
                interface_type(port.role, term.scalar()).map_or_else(|| term.to_words(), |_| vec![term])
            })
        });
        Ok(Tree::Group(outputs.map(Datum::from).collect()))
    }

    fn port_value(&self, port: &Port, next_scalar: &mut dyn FnMut() -> Term<'a>) -> Flow {
        let code = self.code;
        let mut next = |scalar| match interface_type(port.role, scalar) {
            Some(_) => next_scalar().convert(scalar),
            None => Term::from_words(scalar, &mut *next_scalar),
        };
        Ok(self.session.layout(&port.ty, port.span)?.map(|&scalar, count| {
            let Some(len) = count else { return Slot::Operand(next(scalar).operand) };
            let array = code.allocate(scalar, count);
            for index in 0..len {
                code.write(&code.advance(&array, constant(index), 1), next(scalar));
            }
            array
        }))
    }
}
