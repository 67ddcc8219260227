//! A function's control-flow graph, and where each block that paths meet at belongs in it.

use foldhash::HashMap;
use qlpipe_mir::arena::{Arena, Handle};
use spirv::Op;

use crate::error::{Result, invalid, too_large};
use crate::module::{BasicBlock, BlockId, Function, Id, InstructionId, Module, literal_bits};

/// Finding dominators takes quadratic time at worst.
const MAX_BLOCKS: usize = 1 << 15;

#[derive(Debug)]
pub(super) enum Terminator {
    Branch(BlockId),
    Conditional(Id, [BlockId; 2]),
    Switch(Id, Vec<SwitchEdge>),
    Return,
    Kill,
    Unreachable,
}

/// All the values of a selector that lead to one block.
#[derive(Debug)]
pub(super) struct SwitchEdge {
    pub values: Vec<u64>,
    pub is_default: bool,
    pub target: BlockId,
}

impl Terminator {
    /// Each is listed once.
    pub fn successors(&self) -> Vec<BlockId> {
        match self {
            Self::Branch(target) => vec![*target],
            Self::Conditional(_, targets) => targets.to_vec(),
            Self::Switch(_, edges) => edges.iter().map(|edge| edge.target).collect(),
            Self::Return | Self::Kill | Self::Unreachable => Vec::new(),
        }
    }
}

#[derive(Debug)]
pub(super) struct Vertex {
    pub terminator: Terminator,
    /// The merge block that it declares.
    pub merge: Option<BlockId>,
    /// Only a loop's header has one.
    pub continue_target: Option<BlockId>,
    /// Its position in reverse postorder, in which only a loop's back edge goes backwards.
    pub rank: usize,
    /// Whether it is a merge block or a continue target, or several forward edges lead to it.
    pub is_join: bool,
    /// The joins that it immediately dominates, by rank.
    pub joins: Vec<BlockId>,
}

pub(super) type Graph = Arena<BlockId, Vertex>;

/// On an error, `current` is the instruction at fault.
pub(super) fn build(module: &Module, function: &Function, current: &mut InstructionId) -> Result<Graph> {
    *current = function.declaration;
    match function.blocks.len() {
        0 => return Err(invalid("the function has no body")),
        1..=MAX_BLOCKS => {}
        _ => return Err(too_large(format!("a function has more than {MAX_BLOCKS} blocks"))),
    }
    let labels: HashMap<_, _> = function.blocks.iter().map(|(id, block)| (block.label, id)).collect();
    let vertices = function.blocks.values().map(|&block| vertex(module, block, &labels, current));
    let mut graph: Graph = vertices.collect::<Result<_>>()?;

    let mut is_reached = graph.map(|_| false);
    let reached = reverse_postorder(&graph.map(|vertex| vertex.terminator.successors()));
    reached.into_iter().for_each(|block| is_reached[block] = true);
    // With an edge from each header to the blocks that it declares, it is their immediate dominator. They are visited
    // first, which ranks them after the rest of the construct.
    let declared = graph.map(|vertex| {
        [vertex.merge, vertex.continue_target].into_iter().flatten().filter(|&it| is_reached[it]).collect::<Vec<_>>()
    });
    let edges =
        graph.iter().map(|(id, vertex)| [declared[id].clone(), vertex.terminator.successors()].concat()).collect();
    let order = reverse_postorder(&edges);
    order.iter().enumerate().for_each(|(rank, &block)| graph[block].rank = rank);

    let mut dominators: Arena<BlockId, Option<BlockId>> = graph.map(|_| None);
    for block in order {
        if let Some(dominator) = dominators[block].filter(|_| graph[block].is_join) {
            graph[dominator].joins.push(block);
        }
        for &target in &edges[block] {
            if graph[target].rank > graph[block].rank {
                graph[target].is_join |= dominators[target].is_some() || declared[block].contains(&target);
                let (mut a, mut b) = (block, dominators[target].unwrap_or(block));
                while a != b {
                    let later = if graph[a].rank > graph[b].rank { &mut a } else { &mut b };
                    *later = dominators[*later].expect("only the entry block has no dominator");
                }
                dominators[target] = Some(a);
            }
        }
    }
    Ok(graph)
}

fn vertex(
    module: &Module,
    block: BasicBlock,
    labels: &HashMap<Id, BlockId>,
    current: &mut InstructionId,
) -> Result<Vertex> {
    let label = |id: Id| labels.get(&id).copied().ok_or_else(|| invalid(format!("%{id} is no block of this function")));
    let (mut merge, mut continue_target) = (None, None);
    if let Some(declaration) = module.body(block).rfind(|it| matches!(it.op, Op::SelectionMerge | Op::LoopMerge)) {
        *current = declaration.id;
        merge = Some(label(declaration.operands.word(0)?)?);
        if declaration.op == Op::LoopMerge {
            continue_target = Some(label(declaration.operands.word(1)?)?);
        }
    }
    *current = block.terminator;
    let instruction = module.instruction(block.terminator);
    let operands = instruction.operands;
    let terminator = match instruction.op {
        Op::Branch => Terminator::Branch(label(operands.word(0)?)?),
        Op::BranchConditional => match operands.first()? {
            [_, then, otherwise] if then == otherwise => Terminator::Branch(label(then)?),
            [condition, then, otherwise] => Terminator::Conditional(condition, [label(then)?, label(otherwise)?]),
        },
        Op::Switch => {
            let [selector, default] = operands.first()?;
            let width = if module.wide_integers.contains(&selector) { 2 } else { 1 };
            let mut edges = vec![SwitchEdge { values: Vec::new(), is_default: true, target: label(default)? }];
            let mut positions = HashMap::default();
            for case in operands.skip(2).0.chunks(width + 1) {
                let &target = case.get(width).ok_or_else(|| invalid("a case has no label"))?;
                if target != default {
                    let position = *positions.entry(target).or_insert(edges.len());
                    if position == edges.len() {
                        edges.push(SwitchEdge { values: Vec::new(), is_default: false, target: label(target)? });
                    }
                    edges[position].values.push(literal_bits(&case[..width]));
                }
            }
            // The default is cheapest last, where it needs no test.
            edges.rotate_left(1);
            if edges.len() == 1 { Terminator::Branch(edges[0].target) } else { Terminator::Switch(selector, edges) }
        }
        Op::Return | Op::ReturnValue => Terminator::Return,
        Op::Kill | Op::TerminateInvocation => Terminator::Kill,
        _ => Terminator::Unreachable,
    };
    Ok(Vertex { terminator, merge, continue_target, rank: 0, is_join: false, joins: Vec::new() })
}

fn reverse_postorder(edges: &Arena<BlockId, Vec<BlockId>>) -> Vec<BlockId> {
    let (entry, mut is_seen, mut order) = (BlockId::from_index(0), edges.map(|_| false), Vec::new());
    is_seen[entry] = true;
    let mut path = vec![(entry, edges[entry].iter())];
    while let Some((block, targets)) = path.last_mut() {
        match targets.find(|&&target| !std::mem::replace(&mut is_seen[target], true)) {
            Some(&target) => path.push((target, edges[target].iter())),
            None => {
                order.push(*block);
                path.pop();
            }
        }
    }
    order.reverse();
    order
}
