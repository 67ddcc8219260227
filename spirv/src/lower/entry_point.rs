//! Makes an entry point a stage of the shader, with its signature and its execution modes.

use qlpipe_mir::build::Term;
use qlpipe_mir::{
    ComputeStage, FragmentInput, FragmentStage, Function, FunctionId, Linkage, Scalar, Signature, StageKind, Statement,
    VertexStage,
};
use spirv::ExecutionMode;

use super::Lowerer;
use crate::error::{Result, invalid};

impl Lowerer<'_> {
    /// Adds the stage to the shader. Its function's body is still in the builder.
    pub(super) fn entry_point(&mut self) -> Result<FunctionId> {
        let (code, entry) = (self.code, self.stage.entry_point);
        self.declare_all()?;
        self.current = entry.declaration;
        self.run(entry.function)?;
        self.current = entry.declaration;
        let span = self.span_of(self.module.functions[&entry.function].declaration);
        let (name, signature) = (entry.name.clone(), Signature::default());
        let declaration = Function { name, span, linkage: Linkage::Internal, signature, body: None };
        let function = self.shared.result.shader.module.functions.push(declaration);
        let (results, is_repeated): (Vec<_>, _) = match entry.kind {
            StageKind::Vertex => {
                let (outputs, results) = self.vertex_outputs()?.into_iter().unzip();
                let stage = VertexStage { function, inputs: self.state.inputs.vertex.meanings(), outputs };
                (results, self.shared.result.shader.vertex.replace(stage).is_some())
            }
            StageKind::Fragment => {
                if self.options.shades_samples {
                    self.fragment_input(FragmentInput::SampleIndex, Scalar::U32)?;
                }
                let (outputs, results) = self.fragment_outputs()?.into_iter().unzip();
                let stage = FragmentStage {
                    function,
                    inputs: self.state.inputs.fragment.meanings(),
                    outputs,
                    has_early_tests: self.has_early_tests(),
                };
                (results, self.shared.result.shader.fragment.replace(stage).is_some())
            }
            StageKind::Compute => {
                let (inputs, workgroup_bytes) = (self.state.inputs.compute.meanings(), self.state.workgroup_bytes);
                let stage = ComputeStage { function, inputs, workgroup_size: self.workgroup_size()?, workgroup_bytes };
                (Vec::new(), self.shared.result.shader.compute.replace(stage).is_some())
            }
        };
        if is_repeated {
            return Err(invalid("the shader has another stage of this kind"));
        }
        code.push(Statement::Return(results.iter().map(|it: &Term<'_>| it.operand).collect()));
        let (results, body) = (results.iter().map(|it| it.scalar()).collect(), code.body());
        let parameters = body.parameters.iter().map(|&value| body.values[value]).collect();
        self.shared.result.shader.module.functions[function].signature = Signature { parameters, results };
        Ok(function)
    }

    pub(super) fn workgroup_size(&mut self) -> Result<[u32; 3]> {
        let mode =
            |mode| self.module.execution_mode(self.stage.entry_point, mode).map(|it| it.first::<3>()).transpose();
        let size = match (self.state.workgroup_size, mode(ExecutionMode::LocalSizeId)?, mode(ExecutionMode::LocalSize)?)
        {
            (Some(constant), ..) => self.literals(constant)?.iter().map(|it| it.bits() as u32).collect(),
            (_, Some(ids), _) => ids.iter().map(|&id| self.known_index(id)).collect::<Result<_>>()?,
            (.., size) => size.map_or(Vec::new(), Vec::from),
        };
        let size = <[u32; 3]>::try_from(size).ok().filter(|size| !size.contains(&0));
        size.ok_or_else(|| invalid("the workgroup's size is missing or zero"))
    }

    pub(super) fn has_early_tests(&self) -> bool {
        self.module.execution_mode(self.stage.entry_point, ExecutionMode::EarlyFragmentTests).is_some()
    }
}
