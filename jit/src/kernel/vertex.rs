//! The vertex kernel: fetches attributes, shades, and stores positions and varyings.

use super::plan::LinkedStage;
use super::{PipelinePlan, VERTEX, WORD, for_each_vector, pixel};
use crate::abi::{Row, Stream, VertexJob};
use crate::emit::Evaluator;
use crate::llvm::{Ir, Lanes, Ptr, Val, field, load_rows, store_rows};
use qlpipe_mir::arena::Handle;
use qlpipe_mir::{Attribute, Scalar, Shader, VertexInput, VertexOutput};
use rustc_hash::FxHashMap;

pub(super) fn emit<'c>(code: Ir<'c>, plan: &PipelinePlan<'_>, vertex: &LinkedStage<VertexInput, VertexOutput>) {
    let [bindings, worker, job] = code.kernel(VERTEX, ["bindings", "worker", "job"], true);
    let (count, instance) = (field!(job, VertexJob.count), field!(job, VertexJob.instance));
    let (registers, lanes) = (vertex.stage.registers, code.machine.register_lanes());
    let mut evaluator = Evaluator::new(&vertex.stage, plan.emit_context(bindings));
    for &(position, _) in vertex.inputs.iter().filter(|(_, input)| *input == VertexInput::InstanceIndex) {
        evaluator.set_input(position, instance);
    }
    evaluator.run_per_call();
    vertex.stage.clear_memos(worker);

    for_each_vector(worker, count, registers * lanes, |iteration| {
        let entries = |list: Ptr<'c>, register: usize| list.index(iteration.first, WORD).at(register * lanes * WORD);
        let mut rows = FxHashMap::default();
        for &(position, input) in &vertex.inputs {
            let fetch = |register| match input {
                VertexInput::Attribute(id, component) => {
                    let stream = field!(job, VertexJob.streams).index(id.index() as u32, size_of::<Stream>());
                    let (row, word) = (usize::from(component / 4), usize::from(component % 4));
                    let words = rows.entry((id, row, register)).or_insert_with(|| {
                        fetch_row(stream, instance, entries(field!(job, VertexJob.elements), register), row)
                    });
                    match plan.state.attributes.get(&id) {
                        Some(&format) => {
                            let decoded = pixel::decode(format, &words.map(|word| word.bitcast(Scalar::U32)));
                            decoded[word].bitcast(plan.shader.attributes[id].scalar)
                        }
                        None => with_default(words[word], stream, &plan.shader.attributes[id], component),
                    }
                }
                _ => entries(field!(job, VertexJob.indices), register).load(Scalar::U32, lanes),
            };
            if input != VertexInput::InstanceIndex {
                evaluator.set_input(position, (0..registers).map(fetch).collect::<Lanes<'_>>());
            }
        }

        let live = iteration.lanes_below(count, registers);
        let results = iteration.shade(&mut evaluator, 1, live.clone(), live, None).results;
        let result = |output| Some(vertex.outputs.iter().zip(&results).find(|(own, _)| **own == output)?.1.clone());

        let positions = [0, 1, 2, 3].map(VertexOutput::Position).into_iter().chain([VertexOutput::PointSize]);
        for (array, value) in field!(job, VertexJob.clip_positions).into_iter().zip(positions.map(result)) {
            let value = value.unwrap_or_else(|| code.literal(1.0f32).into());
            (0..registers).for_each(|register| {
                array.index(iteration.first, WORD).at(register * lanes * WORD).store(value.register(register))
            });
        }
        let clip_distances = (0..Shader::MAX_CLIP_DISTANCES).map(VertexOutput::ClipDistance);
        let stored = plan.varyings.iter().map(|&id| VertexOutput::Varying(id)).chain(clip_distances);
        let varyings: Vec<_> = stored.filter_map(result).collect();
        let stride = plan.layout.varying_rows * size_of::<Row>();
        store_varyings(field!(job, VertexJob.varyings).index(iteration.first, stride), stride, &varyings, registers);
    });
}

/// Four components of an attribute, for the vertices whose element numbers are at `elements`.
fn fetch_row<'c>(stream: Ptr<'c>, instance: Val<'c>, elements: Ptr<'c>, row: usize) -> [Val<'c>; 4] {
    let wide = |value: Val<'c>| value.convert(Scalar::U64);
    let start = field!(stream, Stream.start).index(wide(instance) * wide(field!(stream, Stream.instance_stride)), 1);
    let stride = wide(field!(stream, Stream.vertex_stride));
    let address =
        |lane| start.index(wide(elements.at(lane * WORD).load(Scalar::U32, 1)) * stride, 1).at(row * size_of::<Row>());
    load_rows(&(0..stream.code.machine.register_lanes()).map(address).collect::<Vec<_>>())
}

/// A fetched word as its attribute's type, or 1 for a fourth component that the mesh lacks.
fn with_default<'c>(word: Val<'c>, stream: Ptr<'c>, attribute: &Attribute, component: u8) -> Val<'c> {
    let value = word.bitcast(attribute.scalar);
    if (attribute.components, component) != (4, 3) {
        return value;
    }
    field!(stream, Stream.components).less(4u32).select(value.number(1), value)
}

fn store_varyings<'c>(first_vertex: Ptr<'c>, stride: usize, varyings: &[Lanes<'c>], registers: usize) {
    let (code, lanes) = (first_vertex.code, first_vertex.code.machine.register_lanes());
    for register in 0..registers {
        for (row, words) in varyings.chunks(4).enumerate() {
            let address = |lane| first_vertex.at((register * lanes + lane) * stride + row * size_of::<Row>());
            let words =
                [0, 1, 2, 3].map(|word| words.get(word).map_or(code.literal(0.0f32), |value| value.part(register)));
            store_rows(&(0..lanes).map(address).collect::<Vec<_>>(), words, 4);
        }
    }
}
