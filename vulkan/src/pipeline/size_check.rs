//! Applies the code generator's limits on a shader's size when its pipeline is created. A later failure could only lose
//! the device, so variants are then compiled whatever their size.

use qlpipe_jit::format::Format;
use qlpipe_jit::state::{Compare, Depth, PipelineState, Sampler, TextureState};
use qlpipe_jit::{Error, Imports, Machine, Specification};
use qlpipe_mir::{Shader, Statement, Type};

/// A stage whose estimate is below this is far from the limits, so its exact size, which takes optimising it, is not needed.
const MIN_MEASURED_OPERATIONS: usize = 20_000;

/// Roughly how many operations a statement becomes. A stage may have 50,000.
fn estimated_operations(statement: &Statement) -> usize {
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
    if stages.all(|body| {
        qlpipe_mir::statements(&body.block).map(estimated_operations).sum::<usize>() < MIN_MEASURED_OPERATIONS
    }) {
        return Ok(());
    }
    Specification { shader, state: &measured_state(shader), imports: &Imports::new(), machine }.check()
}
