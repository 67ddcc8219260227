//! Reads of textures, slices, uniforms and constants, and a shader's own arrays. Every index is clamped.

use super::{Emitter, Evaluator, Runner, stored_type};
use crate::abi::{Bindings, Words, WordsView, Worker};
use crate::flow::{Array, Graph, Node, Op, Region, Source, Step, Uniformity};
use crate::llvm::{Lanes, Ptr, Val, field, gather_pairs, load_rows};
use qlpipe_lang::arena::{Arena, Handle};
use qlpipe_lang::mir::Scalar;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

const WORD: usize = size_of::<u32>();

/// Where a stage's arrays are in the worker's scratch memory, which unlike the stack has room for large ones.
///
/// A varying array has all lanes of one element together, so that a uniform index loads whole registers.
pub(crate) struct ArrayLayout {
    offsets: Arena<Array, usize>,
    pub bytes: usize,
}

pub(crate) fn bytes_of(element: Scalar) -> usize {
    stored_type(element).bits() as usize / 8
}

impl ArrayLayout {
    pub fn new(graph: &Graph, uniformity: &Uniformity, lanes: usize) -> Self {
        let mut used = graph.arrays.map(|_| false);
        graph.body.for_each_step(|step| match *step {
            Step::Store { array, .. } => used[array] = true,
            Step::Let(node) => {
                if let Op::Element(array, _) = graph.nodes[node].op {
                    used[array] = true;
                }
            }
            _ => {}
        });
        let mut bytes = 0;
        let offsets = graph.arrays.iter().map(|(array, shape)| {
            let copies = if uniformity.array_varies[array] { lanes } else { 1 };
            let size = if used[array] { shape.len as usize * copies * bytes_of(shape.element) } else { 0 };
            bytes += size.next_multiple_of(64);
            bytes - size.next_multiple_of(64)
        });
        Self { offsets: offsets.collect(), bytes }
    }
}

/// The offsets that one region reads from each index, with their values once they are loaded.
pub(super) type Reads<'c> = FxHashMap<(Source, Node), BTreeMap<u32, Option<Lanes<'c>>>>;

impl<'c> Evaluator<'_, 'c> {
    /// The padded start of a source, and the greatest index from there that a row may be loaded at.
    fn locate(&self, source: Source) -> (Ptr<'c>, Val<'c>) {
        let bindings = self.around.bindings;
        let view = match source {
            Source::Uniforms => bindings.at(std::mem::offset_of!(Bindings, uniforms)),
            Source::Resource(id) => {
                field!(bindings, Bindings.resources).index(id.index() as u32, size_of::<WordsView>())
            }
            Source::Constants => {
                let words = Words::from(&self.around.module.constants[..]);
                return (self.code.table("qlpipe.constants", words.padded()), self.code.literal(words.view().last_row));
            }
        };
        (field!(view, WordsView.start), field!(view, WordsView.last_row))
    }

    /// At least `count` words, which is at most four, from `index + offset` on.
    pub(super) fn read(&self, source: Source, index: &Lanes<'c>, offset: u32, count: usize) -> Vec<Lanes<'c>> {
        let (start, last_row) = self.locate(source);
        // Counting from the start of the padding keeps a word right even when the row's first lies just before word 0.
        let index = index.map(|index| (index + offset.wrapping_add(Words::PADDING as u32)).min(last_row));
        if let Some(index) = index.uniform() {
            return (0..count)
                .map(|word| start.index(index, WORD).at(word * WORD).load_invariant(Scalar::U32).into())
                .collect();
        }
        let registers: Vec<Vec<Val<'c>>> = (0..self.stage.registers)
            .map(|register| match (index.part(register), count) {
                (indices, 1) => vec![start.gather(Scalar::U32, indices, WORD)],
                (indices, 2) => gather_pairs(start, indices).to_vec(),
                (indices, _) => load_rows(&start.addresses(indices, WORD)).to_vec(),
            })
            .collect();
        (0..count).map(|word| registers.iter().map(|words| words[word].bitcast(Scalar::U32)).collect()).collect()
    }
}

/// One element of an array, for all lanes.
struct Element<'c> {
    ty: Scalar,
    array: Ptr<'c>,
    index: Lanes<'c>,
    varies: bool,
}

impl<'c> Emitter<'_, '_, 'c> {
    pub(super) fn plan_reads(&self, region: &Region) -> Reads<'c> {
        let mut reads = Reads::default();
        for step in &region.steps {
            if let Step::Let(node) = step
                && let Op::Read(source, index, offset) = self.stage.graph.nodes[*node].op
            {
                reads.entry((source, index)).or_default().insert(offset, None);
            }
        }
        reads
    }

    /// Reads a word, and with it the following ones that the region will want.
    pub(super) fn shared_read(&self, reads: &mut Reads<'c>, source: Source, index: Node, offset: u32) -> Lanes<'c> {
        let wanted = reads.get_mut(&(source, index)).expect("the region's reads were planned");
        if let Some(value) = &wanted[&offset] {
            return value.clone();
        }
        let missing = |row| wanted.range(row).filter(|(_, value)| value.is_none()).map(|(&own, _)| own);
        // Rows are taken from the lowest word that is still wanted nearby, in whatever order they are asked for.
        let first = missing(offset.saturating_sub(3)..=offset).next().unwrap_or(offset);
        let last = missing(first..=first.saturating_add(3)).next_back().unwrap_or(offset);
        let words = self.evaluator.read(source, &self.value(index), first, (last - first) as usize + 1);
        for (&own, value) in wanted.range_mut(first..=last) {
            value.get_or_insert_with(|| words[(own - first) as usize].clone());
        }
        words[(offset - first) as usize].clone()
    }

    fn element(&self, array: Array, index: Node) -> Element<'c> {
        let shape = self.stage.graph.arrays[array];
        Element {
            ty: stored_type(shape.element),
            array: match self.runner {
                Runner::Vector(vector) => field!(vector.worker, Worker.scratch).at(self.stage.arrays.offsets[array]),
                Runner::Program(runtime) => runtime.array(array),
            },
            index: self.value(index).map(|index| index.min(shape.len - 1)),
            varies: self.stage.uniformity.array_varies[array],
        }
    }

    /// The position of each of a register's lanes in a varying array, or of its first if the index is uniform.
    fn positions(&self, element: &Element<'c>, register: usize) -> Val<'c> {
        let lanes = self.code.machine.register_lanes() as u32;
        let first = element.index.part(register) * (lanes * self.stage.registers as u32) + lanes * register as u32;
        if element.index.uniform().is_some() { first } else { first + self.code.vector(0..lanes) }
    }

    fn load_register(&self, element: &Element<'c>, register: usize) -> Val<'c> {
        let (positions, bytes) = (self.positions(element, register), bytes_of(element.ty));
        match positions.lanes() {
            1 => element.array.index(positions, bytes).load(element.ty, self.code.machine.register_lanes()),
            _ => element.array.gather(element.ty, positions, bytes),
        }
    }

    pub(super) fn load_element(&self, array: Array, index: Node) -> Lanes<'c> {
        let element = self.element(array, index);
        let stored: Lanes<'c> = match element.varies {
            true => (0..self.stage.registers).map(|register| self.load_register(&element, register)).collect(),
            false => element.index.map(|index| element.array.gather(element.ty, index, bytes_of(element.ty))),
        };
        stored.map(|value| value.convert(self.stage.graph.arrays[array].element))
    }

    pub(super) fn store_element(&self, array: Array, index: Node, value: Node) {
        let element = self.element(array, index);
        let value = self.value(value).map(|value| value.convert(element.ty));
        let store = |position, value| element.array.index(position, bytes_of(element.ty)).store(value);
        if !element.varies {
            return store(element.index.part(0), value.part(0));
        }
        let mask = self.mask.get();
        for register in 0..self.stage.registers {
            let mut value = value.register(register);
            if self.has_waiting_lanes {
                value = mask.part(register).select(value, self.load_register(&element, register));
            }
            match self.positions(&element, register) {
                first if first.lanes() == 1 => element.array.index(first, bytes_of(element.ty)).store_merged(value),
                each => (0..each.lanes() as u32).for_each(|lane| store(each.extract(lane), value.extract(lane))),
            }
        }
    }
}
