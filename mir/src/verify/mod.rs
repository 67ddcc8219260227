//! Checks that MIR keeps its contract: types, the scopes of values, and structure.
//!
//! An error here is a bug in a front end, never in a user's source.

use crate::arena::{Arena, Handle};
use crate::{
    Body, ComputeInput, Expression, FragmentInput, FragmentOutput, Function, FunctionId, Interpolation, Module,
    Program, Scalar, Shader, Statement, Storage, VertexInput, VertexOutput,
};
use body::verify_function;

/// The first violation of MIR's contract that was found.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("invalid MIR: {0}")]
pub struct VerifyError(String);

type Verified<T = ()> = Result<T, VerifyError>;

macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err($crate::verify::VerifyError(format!($($message)+)));
        }
    };
}

mod body;

fn lookup<H: Handle + std::fmt::Debug, T>(arena: &Arena<H, T>, handle: H) -> Verified<&T> {
    require!(handle.index() < arena.len(), "{handle:?} does not exist");
    Ok(&arena[handle])
}

impl Module {
    /// Checks every function.
    pub fn verify(&self) -> Verified {
        require!(self.global_arrays.values().all(|array| array.len > 0), "a global array is empty");
        self.functions.values().try_for_each(|function| {
            verify_function(self, function).map_err(|error| VerifyError(format!("in `{}`: {}", function.name, error.0)))
        })
    }
}

impl Program {
    /// Checks the module and the signature of `main`.
    pub fn verify(&self) -> Verified {
        self.module.verify()?;
        let module = &self.module;
        let uses_storage = module.functions.handles().flat_map(|id| module.statements_in(id)).any(|statement| {
            needs_workgroup(statement)
                || statement.address().is_some()
                || matches!(statement, Statement::Let(_, Expression::BufferSize(_)))
        });
        require!(!uses_storage, "a program uses storage or barriers");
        require!(module.globals.is_empty() && module.global_arrays.is_empty(), "a program has globals");
        let Some(main) = self.main else { return Ok(()) };
        let results = &lookup(&self.module.functions, main)?.signature.results;
        require!(results.len() <= 1 && results.iter().all(|ty| ty.is_integer()), "`main` returns {results:?}");
        verify_entry(&self.module, main, &[], results)
    }
}

impl Shader {
    /// Checks the module, that nothing recurses, and that the stages are as the interface describes them.
    pub fn verify(&self) -> Verified {
        self.module.verify()?;
        require!(self.module.callees_first().is_ok(), "a shader recurses");
        for uniform in &self.uniforms {
            let end = uniform.offset + uniform.ty.words();
            require!(end as usize <= self.uniform_defaults.len(), "uniform `{}` has no room", uniform.name);
        }
        for varying in self.varyings.values() {
            let flat_integer =
                varying.interpolation == Interpolation::Flat && matches!(varying.scalar, Scalar::I32 | Scalar::U32);
            require!(varying.scalar == Scalar::F32 || flat_integer, "{varying:?} cannot be interpolated");
        }
        self.verify_vertex()?;
        self.verify_fragment()?;
        self.verify_compute()
    }

    fn verify_compute(&self) -> Verified {
        let (module, compute) = (&self.module, self.compute.as_ref());
        for entry in self.entry_points().filter(|&entry| compute.is_none_or(|stage| stage.function != entry)) {
            let misplaced = module.reachable_statements(entry).any(needs_workgroup);
            require!(!misplaced, "a barrier or workgroup memory is outside a compute stage");
        }
        let Some(stage) = compute else { return Ok(()) };
        require!(stage.invocations() > 0, "a workgroup is empty");
        for input in &stage.inputs {
            use ComputeInput::*;
            let exists = !matches!(input, GlobalId(3..) | LocalId(3..) | WorkgroupId(3..) | WorkgroupCount(3..));
            require!(exists, "{input:?} does not exist");
        }
        verify_entry(module, stage.function, &vec![Scalar::U32; stage.inputs.len()], &[])
    }

    fn verify_vertex(&self) -> Verified {
        let Some(stage) = &self.vertex else {
            require!(self.varyings.is_empty(), "there are varyings but no vertex stage");
            return Ok(());
        };
        require!(!self.module.broadcasts(stage.function), "a vertex stage broadcasts");
        let inputs = stage.inputs.iter().map(|input| match *input {
            VertexInput::Attribute(attribute, component) => {
                let attribute = lookup(&self.attributes, attribute)?;
                require!(component < attribute.components, "`{}` has no component {component}", attribute.name);
                Ok(attribute.scalar)
            }
            VertexInput::VertexIndex | VertexInput::InstanceIndex => Ok(Scalar::U32),
        });
        let outputs = stage.outputs.iter().map(|output| match *output {
            VertexOutput::Position(_) | VertexOutput::PointSize | VertexOutput::ClipDistance(_) => Ok(Scalar::F32),
            VertexOutput::Varying(varying) => Ok(lookup(&self.varyings, varying)?.scalar),
        });
        let required = (0..4).map(VertexOutput::Position).chain(self.varyings.handles().map(VertexOutput::Varying));
        let optional = (0..Self::MAX_CLIP_DISTANCES).map(VertexOutput::ClipDistance).chain([VertexOutput::PointSize]);
        verify_outputs(&stage.outputs, required.collect(), optional)?;
        let (inputs, outputs) = (inputs.collect::<Verified<Vec<_>>>()?, outputs.collect::<Verified<Vec<_>>>()?);
        verify_entry(&self.module, stage.function, &inputs, &outputs)
    }

    fn verify_fragment(&self) -> Verified {
        let Some(stage) = &self.fragment else { return Ok(()) };
        require!(
            !(stage.has_early_tests && stage.outputs.contains(&FragmentOutput::Depth)),
            "its depth comes too late"
        );
        let inputs = stage.inputs.iter().map(|input| match *input {
            FragmentInput::Position(0..4)
            | FragmentInput::PointCoord(0..2)
            | FragmentInput::Barycentric(0..3)
            | FragmentInput::TargetHeight => Ok(Scalar::F32),
            FragmentInput::FrontFacing => Ok(Scalar::Bool),
            FragmentInput::PrimitiveIndex | FragmentInput::SampleIndex | FragmentInput::SampleMask => Ok(Scalar::U32),
            FragmentInput::Varying(varying) => Ok(lookup(&self.varyings, varying)?.scalar),
            FragmentInput::Position(_) | FragmentInput::PointCoord(_) | FragmentInput::Barycentric(_) => {
                Err(VerifyError(format!("{input:?} does not exist")))
            }
        });
        let outputs = stage.outputs.iter().map(|output| match *output {
            FragmentOutput::Color(output, _) => Ok(lookup(&self.outputs, output)?.scalar),
            FragmentOutput::Depth => Ok(Scalar::F32),
            FragmentOutput::SampleMask => Ok(Scalar::U32),
        });
        for format in self.outputs.values().filter_map(|output| output.blend_check) {
            let arguments = lookup(&self.module.formats, format)?.argument_types();
            require!(arguments == [Scalar::F32; 4], "a check of blending prints {arguments:?}");
        }
        let required = self
            .outputs
            .iter()
            .flat_map(|(id, output)| (0..output.components).map(move |component| FragmentOutput::Color(id, component)));
        verify_outputs(&stage.outputs, required.collect(), [FragmentOutput::Depth, FragmentOutput::SampleMask])?;
        let (inputs, outputs) = (inputs.collect::<Verified<Vec<_>>>()?, outputs.collect::<Verified<Vec<_>>>()?);
        verify_entry(&self.module, stage.function, &inputs, &outputs)
    }
}

fn needs_workgroup(statement: &Statement) -> bool {
    *statement == Statement::Barrier || statement.address().is_some_and(|it| it.storage == Storage::Workgroup)
}

fn verify_outputs<T: PartialEq + std::fmt::Debug>(
    found: &[T],
    mut required: Vec<T>,
    optional: impl IntoIterator<Item = T>,
) -> Verified {
    required.extend(optional.into_iter().filter(|output| found.contains(output)));
    let complete = found.len() == required.len() && required.iter().all(|output| found.contains(output));
    require!(complete, "a stage returns {found:?}, not {required:?}");
    Ok(())
}

fn verify_entry(module: &Module, entry: FunctionId, parameters: &[Scalar], results: &[Scalar]) -> Verified {
    let Function { name, signature, body, .. } = lookup(&module.functions, entry)?;
    require!(body.as_ref().is_some_and(passes_no_arrays), "entry point `{name}` has no body, or passes arrays");
    let fits = signature.parameters == parameters && signature.results == results;
    require!(fits, "entry point `{name}` has {signature:?}, not {parameters:?} to {results:?}");
    Ok(())
}

fn passes_no_arrays(body: &Body) -> bool {
    body.array_parameters.is_empty() && body.array_references.is_empty() && body.array_results.is_empty()
}
