//! Refuses a shader that the code generator would, while the pipeline is created. Later, a refusal could only lose the
//! device, so variants are compiled whatever their size.

use qlpipe_jit::format::Format;
use qlpipe_jit::state::{Compare, Depth, PipelineState, Sampler, TextureState};
use qlpipe_jit::{Error, Imports, Machine, Specification};
use qlpipe_mir::{Shader, Statement, Type};

/// A stage that weighs less than this is far from the limits, and is not worth optimising just to measure it.
const LEAST_MEASURED: usize = 20_000;

/// Roughly how many of the 50,000 operations that a stage may have a statement stands for.
fn weight(statement: &Statement) -> usize {
    if matches!(statement, Statement::Call { .. }) { 100 } else { 1 + 4 * statement.blocks().count() }
}

/// A state in which every output is used, and every image holds single words.
fn measured_state(shader: &Shader) -> PipelineState {
    let textures = shader.resources.iter().filter_map(|(id, resource)| {
        let Type::Texture(ty) = resource.ty else { return None };
        Some((id, TextureState::new(ty.dimension, Format::of_words(ty.scalar, 1), Sampler::default())))
    });
    PipelineState {
        targets: shader.outputs.values().map(|output| Format::of_words(output.scalar, 4).into()).collect(),
        depth: Some(Depth { compare: Compare::Less, write: true }),
        textures: textures.collect(),
        ..PipelineState::default()
    }
}

pub(super) fn check(shader: &Shader, machine: Machine) -> Result<(), Error> {
    qlpipe_jit::require_executable_memory()?;
    // Translation has inlined every call but those of the library's routines.
    let mut stages = shader.entry_points().filter_map(|stage| shader.module.functions[stage].body.as_ref());
    if stages.all(|body| qlpipe_mir::statements(&body.block).map(weight).sum::<usize>() < LEAST_MEASURED) {
        return Ok(());
    }
    Specification { shader, state: &measured_state(shader), imports: &Imports::new(), machine }.check()
}
