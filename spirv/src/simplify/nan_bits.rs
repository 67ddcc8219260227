//! Decides which NaNs keep their bits where a store or an `OpBitcast` lets them be seen.
//!
//! The bits of a NaN that arithmetic made depend on the machine, so it is made canonical. A float that was only moved,
//! from memory, a constant or an integer, keeps its own: programs carry integers in floats, as ANGLE does for transform
//! feedback. A value that may be either, such as a variable that is given both, counts as computed.

use foldhash::{HashMap, HashSet};
use qlpipe_mir::build::Builder;
use qlpipe_mir::{ArrayId, Block, Body, Expression, Local, Operand, Scalar, Statement, Value, statements};

/// The result and the operand of each `Bitcast` that the module itself asks for. Formulas make others, whose bits
/// nobody sees.
pub(crate) type Bitcasts = HashMap<Value, Operand>;

/// A node of the data-flow graph.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Node {
    Value(Value),
    Local(Local),
    Array(ArrayId),
}

pub(super) fn canonicalize(code: &Builder, bitcasts: &Bitcasts) {
    let computed = computed(&code.body(), bitcasts);
    let block = std::mem::take(&mut code.body().block);
    let block = rewrite(code, block, &|it| node(it).is_some_and(|it| computed.contains(&it)), bitcasts);
    code.body().block = block;
}

fn node(operand: Operand) -> Option<Node> {
    if let Operand::Value(value) = operand { Some(Node::Value(value)) } else { None }
}

/// Everything that may hold bits of a NaN that arithmetic made.
fn computed(body: &Body, bitcasts: &Bitcasts) -> HashSet<Node> {
    let is_float = |value: &Value| body.values[*value].is_float();
    // Inputs are interpolated or decoded, and some machines widen a 16-bit float even to move it.
    let mut sources: Vec<Value> = body.parameters.iter().copied().filter(is_float).collect();
    sources.extend(body.values.iter().filter(|(_, ty)| **ty == Scalar::F16).map(|(value, _)| value));
    let mut flows = HashMap::<Node, Vec<Node>>::default();
    let mut flow = |from: Option<Node>, to| from.into_iter().for_each(|from| flows.entry(from).or_default().push(to));
    for statement in statements(&body.block) {
        match *statement {
            Statement::Let(value, expression) => {
                let to = Node::Value(value);
                match expression {
                    _ if bitcasts.contains_key(&value) => {}
                    Expression::Load(local) => flow(Some(Node::Local(local)), to),
                    Expression::Element(array, _) => flow(Some(Node::Array(array)), to),
                    Expression::Bitcast(a, _) | Expression::Broadcast(_, a) => flow(node(a), to),
                    Expression::Select(_, a, b) => [a, b].into_iter().for_each(|it| flow(node(it), to)),
                    _ if is_float(&value) => sources.push(value),
                    Expression::Unary(_, a) => flow(node(a), to),
                    Expression::Binary(_, a, b) => [a, b].into_iter().for_each(|it| flow(node(it), to)),
                    _ => {}
                }
            }
            Statement::Store(local, value) => flow(node(value), Node::Local(local)),
            Statement::StoreElement { array, value, .. } => flow(node(value), Node::Array(array)),
            Statement::Call { ref results, .. } => sources.extend(results.iter().copied().filter(is_float)),
            _ => {}
        }
    }
    let (mut computed, mut pending) = (HashSet::default(), Vec::from_iter(sources.into_iter().map(Node::Value)));
    while let Some(node) = pending.pop() {
        if computed.insert(node) {
            pending.extend(flows.remove(&node).unwrap_or_default());
        }
    }
    computed
}

fn rewrite(code: &Builder, block: Block, is_computed: &dyn Fn(Operand) -> bool, bitcasts: &Bitcasts) -> Block {
    let rewrite_one = |mut statement: Statement| {
        match &mut statement {
            Statement::Let(value, Expression::Bitcast(float, to))
                if bitcasts.contains_key(value) && code.scalar_of(*float).is_float() && is_computed(*float) =>
            {
                code.term(*float).canonical_bits(*to);
                let Some(Statement::Let(_, canonical)) = code.body().block.pop() else {
                    unreachable!("a formula of a value ends with its result")
                };
                statement = Statement::Let(*value, canonical);
            }
            // MIR makes a float canonical as it writes it, and leaves an integer alone.
            Statement::Write(_, value) if code.scalar_of(*value) == Scalar::F32 && !is_computed(*value) => {
                *value = code.term(*value).bitcast(Scalar::U32).operand;
            }
            other => {
                other.blocks_mut().for_each(|it| *it = rewrite(code, std::mem::take(it), is_computed, bitcasts));
            }
        }
        code.push(statement);
    };
    code.block(|| block.into_iter().for_each(rewrite_one)).0
}
