//! A shader's own arrays. Every index is clamped.

use super::{Emitter, Environment, Stage, stored_type};
use crate::abi::PrintReply;
use crate::llvm::{Ir, Lanes, LanesVar, Ptr, Val};
use crate::opt::{Array, Graph, Inst, Node, Op, Region, Uniformity};
use qlpipe_mir::arena::Arena;
use qlpipe_mir::{FormatId, Scalar};
use std::collections::BTreeMap;

/// The longest array that may be split into variables.
const MAX_SPLIT_LEN: u32 = 16;

/// Where a stage's arrays are in the worker's scratch memory, which unlike the stack has room for large ones.
///
/// A varying array has all lanes of one element together, so that a uniform index loads whole registers.
pub(crate) struct ArrayLayout {
    offsets: Arena<Array, usize>,
    /// For each format that is printed in a loop, where the lanes that have had each [`PrintReply`] are.
    pub(super) print_replies: BTreeMap<FormatId, usize>,
    pub bytes: usize,
}

pub(crate) fn bytes_of(element: Scalar) -> usize {
    stored_type(element).bits() as usize / 8
}

fn printed_in_loops(region: &Region, in_loop: bool) -> Vec<FormatId> {
    let of_inst = |inst: &Inst| match inst {
        Inst::Print(format, _) if in_loop => vec![*format],
        _ => {
            let in_loop = in_loop || matches!(inst, Inst::Loop { .. });
            inst.regions().iter().flat_map(|inner| printed_in_loops(inner, in_loop)).collect()
        }
    };
    region.insts.iter().flat_map(of_inst).collect()
}

impl ArrayLayout {
    pub fn new(graph: &Graph, uniformity: &Uniformity, lanes: usize) -> Self {
        let mut used = graph.arrays.map(|_| false);
        graph.body.for_each_inst(|inst| match *inst {
            Inst::Store { array, .. } | Inst::Memo { table: array, .. } => used[array] = true,
            Inst::Let(node) => {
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
        let (offsets, mut print_replies) = (offsets.collect(), BTreeMap::new());
        for format in printed_in_loops(&graph.body, false) {
            print_replies.entry(format).or_insert_with(|| (bytes, bytes += PrintReply::COUNT * size_of::<u64>()).0);
        }
        Self { offsets, print_replies, bytes: bytes.next_multiple_of(64) }
    }

    pub(super) fn offset(&self, array: Array) -> usize {
        self.offsets[array]
    }
}

impl Stage {
    /// A variable for each element of the short arrays whose indices are all constants, as unrolling leaves many.
    pub(super) fn split_arrays<'c>(&self, code: Ir<'c>) -> BTreeMap<Array, Vec<LanesVar<'c>>> {
        let (graph, mut is_split) = (&self.graph, BTreeMap::new());
        let mut note = |array, index| *is_split.entry(array).or_insert(true) &= graph.literal(index).is_some();
        graph.body.for_each_inst(|inst| match *inst {
            Inst::Store { array, index, .. } => note(array, index),
            Inst::Let(node) if let Op::Element(array, index) = graph.nodes[node].op => note(array, index),
            _ => {}
        });
        let variables = |array: Array| {
            let (shape, registers) =
                (graph.arrays[array], self.uniformity.array_varies[array].then_some(self.registers));
            (array, (0..shape.len).map(|_| LanesVar::zeroed(code, shape.element, registers)).collect())
        };
        is_split.retain(|&array, is_split| *is_split && graph.arrays[array].len <= MAX_SPLIT_LEN);
        is_split.into_keys().map(variables).collect()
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
    fn element(&self, array: Array, index: Node) -> Element<'c> {
        let shape = self.stage.graph.arrays[array];
        Element {
            ty: stored_type(shape.element),
            array: match self.environment {
                Environment::Vector(_) => self.scratch().at(self.stage.arrays.offset(array)),
                Environment::Program(runtime) => runtime.array(array),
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

    /// The variable that holds an element, if its array is split into those.
    fn element_variable(&self, array: Array, index: Node) -> Option<&LanesVar<'c>> {
        let elements = self.split_arrays.get(&array)?;
        let index = self.stage.graph.literal(index).expect("a split array has constant indices");
        elements.get(index.bits() as usize).or(elements.last())
    }

    pub(super) fn load_element(&self, array: Array, index: Node) -> Lanes<'c> {
        if let Some(variable) = self.element_variable(array, index) {
            return variable.get();
        }
        let element = self.element(array, index);
        let stored: Lanes<'c> = match element.varies {
            true => (0..self.stage.registers).map(|register| self.load_register(&element, register)).collect(),
            false => element.index.map(|index| element.array.gather(element.ty, index, bytes_of(element.ty))),
        };
        stored.map(|value| value.convert(self.stage.graph.arrays[array].element))
    }

    pub(super) fn store_element(&self, array: Array, index: Node, value: Node) {
        match self.element_variable(array, index) {
            Some(variable) if self.is_divergent => return variable.set_where(&self.mask.get(), &self.value(value)),
            Some(variable) => return variable.set(&self.value(value)),
            None => {}
        }
        let element = self.element(array, index);
        let value = self.value(value).map(|value| value.convert(element.ty));
        let store = |position, value| element.array.index(position, bytes_of(element.ty)).store(value);
        if !element.varies {
            return store(element.index.part(0), value.part(0));
        }
        let mask = self.mask.get();
        for register in 0..self.stage.registers {
            let mut value = value.register(register);
            if self.is_divergent {
                value = mask.part(register).select(value, self.load_register(&element, register));
            }
            match self.positions(&element, register) {
                first if first.lanes() == 1 => element.array.index(first, bytes_of(element.ty)).store_merged(value),
                each => (0..each.lanes() as u32).for_each(|lane| store(each.extract(lane), value.extract(lane))),
            }
        }
    }
}
