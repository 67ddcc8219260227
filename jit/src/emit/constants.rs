//! The constants of a stage that has very many, as a `match` of a thousand arms does.
//!
//! LLVM searches its own pool for each, and hoists each out of the kernel's loop, across all the stage's blocks. Both take
//! quadratic time, so such a stage loads them from a table, where they are used.

use crate::llvm::{Ir, Val};
use crate::opt::{Graph, Inst, Node, Op};
use qlpipe_mir::{BinaryOp, Scalar, StageKind};
use std::collections::BTreeMap;

/// Up to this many are left to LLVM.
const MAX_LITERALS: usize = 256;

/// A constant with more uses than this is worth a register.
const MAX_USES: usize = 4;

#[derive(Default)]
pub(crate) struct ConstantTable {
    name: String,
    /// In order, each with its word.
    nodes: Vec<Node>,
    words: Vec<u32>,
}

impl ConstantTable {
    pub fn of(graph: &Graph, kind: StageKind) -> Self {
        use BinaryOp::{Divide, Remainder, ShiftLeft, ShiftRight};
        let mut uses = BTreeMap::<Node, usize>::new();
        let mut add = |nodes: &[Node], count| nodes.iter().for_each(|&node| *uses.entry(node).or_default() += count);
        graph.body.any_region(&mut |region| {
            add(region.exit.arguments(), 1);
            for inst in &region.insts {
                let Inst::Let(node) = *inst else { continue };
                let (op, is_float) = (graph.nodes[node].op, graph.nodes[node].ty.is_float());
                // These have much shorter code when LLVM sees the number.
                let needs_literal = op.reads_memory()
                    || (!is_float && matches!(op, Op::Binary(Divide | Remainder | ShiftLeft | ShiftRight, ..)));
                add(&op.operands(), if needs_literal { MAX_USES + 1 } else { 1 });
            }
            false
        });
        let word = |node| graph.literal(node).filter(|it| it.ty().bits() == 32).map(|it| (node, it.bits() as u32));
        let (nodes, words): (Vec<_>, _) =
            uses.into_iter().filter(|it| it.1 <= MAX_USES).filter_map(|it| word(it.0)).unzip();
        let name = format!("qlpipe.constants.{kind:?}");
        if nodes.len() > MAX_LITERALS { Self { name, nodes, words } } else { Self::default() }
    }

    /// The value of a constant, if it is in the table.
    pub(super) fn load<'c>(&self, code: Ir<'c>, node: Node, ty: Scalar) -> Option<Val<'c>> {
        let position = self.nodes.binary_search(&node).ok()?;
        Some(code.table(&self.name, &self.words).at(position * size_of::<u32>()).load_in_place(ty))
    }
}
