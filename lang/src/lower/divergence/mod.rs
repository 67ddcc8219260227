//! Rejects a barrier that only some invocations of a workgroup might reach.
//!
//! With every call inlined, each value and each point of control becomes a node of a dependence graph. A node diverges
//! if it depends on an invocation's own id, an atomic's result or the host. A load diverges only if its address does:
//! without a race, all invocations read the same there.

mod variables;

use foldhash::HashMap;
use qlpipe_mir::arena::{Arena, Handle};
use qlpipe_mir::source::Span;
use qlpipe_mir::{
    ArrayId, Block, Body, ComputeInput, Expression, FunctionId, Linkage, Module, Operand, Shader, Statement, Value,
    handle, statements,
};

use self::variables::Variables;
use super::Lowered;
use super::unit::Unit;
use crate::diagnostic::{Code, Diagnostic};

handle! {
    /// A value, or the set of invocations that reach some point. The default is the first node, which is uniform.
    #[derive(Default)]
    struct Node
}

pub(super) fn check_barriers(shader: &Shader, unit: &Unit) -> Lowered<()> {
    let Some(stage) = shader.compute.as_ref().filter(|_| !unit.barriers.is_empty()) else { return Ok(()) };
    let mut dependents = Arena::default();
    let [uniform, source] = [(); 2].map(|()| dependents.push(Vec::new()));
    let (branches, barriers) = Default::default();
    let mut graph = Graph { module: &shader.module, unit, dependents, uniform, source, branches, barriers };
    let arguments = stage.inputs.iter().map(|input| match input {
        ComputeInput::WorkgroupId(_) | ComputeInput::WorkgroupCount(_) => uniform,
        _ => source,
    });
    graph.call(stage.function, arguments.collect(), &[], uniform);

    let causes = graph.causes();
    let Some(barrier) = graph.barriers.iter().find(|barrier| causes[barrier.control].is_some()) else { return Ok(()) };
    let body = shader.module.functions[barrier.function].body.iter().flat_map(|body| statements(&body.block));
    let earlier = body.take_while(|&it| !std::ptr::eq(it, barrier.statement)).filter(|it| **it == Statement::Barrier);
    let span = unit.barriers[&barrier.function][earlier.count()];
    let mut error =
        Diagnostic::error(Code::Stage, span, "only some invocations of a workgroup might reach this barrier")
            .with_help(
                "all must reach it together: put only the work in the branch, and do not leave before the barrier",
            );
    let mut chain = std::iter::successors(Some(barrier.control), |&node| causes[node].filter(|&cause| cause != source));
    if let Some(&condition) = chain.find_map(|node| graph.branches.get(&node)) {
        error = error.with_related(condition, "this can differ between the invocations");
    }
    Err(error.into())
}

/// One inlined copy of a barrier.
struct Barrier<'a> {
    control: Node,
    function: FunctionId,
    statement: &'a Statement,
}

struct Graph<'a> {
    module: &'a Module,
    unit: &'a Unit,
    /// The nodes that diverge if each node does.
    dependents: Arena<Node, Vec<Node>>,
    uniform: Node,
    /// The root of all divergence.
    source: Node,
    /// Where the nodes that are conditions of branches are written.
    branches: HashMap<Node, Span>,
    barriers: Vec<Barrier<'a>>,
}

/// What holds on one path through a function.
#[derive(Clone)]
struct State {
    /// Each local, and then each array.
    variables: Variables<Node>,
    control: Node,
}

/// One inlined call.
struct Frame<'a> {
    id: FunctionId,
    body: &'a Body,
    values: Arena<Value, Node>,
    /// The scalar results, and then the array results and the arrays that are passed by reference.
    results: Vec<Node>,
    /// The control at each `Return`, `Break` and `Continue` so far whose target is still open.
    returns: Vec<Node>,
    breaks: Vec<State>,
    continues: Vec<State>,
}

impl Frame<'_> {
    fn array(&self, array: ArrayId) -> usize {
        self.body.locals.len() + array.index()
    }

    fn exits(&self) -> usize {
        self.returns.len() + self.breaks.len() + self.continues.len()
    }
}

impl<'a> Graph<'a> {
    /// A new node that depends on these, and can be made to depend on more.
    fn node(&mut self, causes: impl IntoIterator<Item = Node>) -> Node {
        let node = self.dependents.push(Vec::new());
        causes.into_iter().for_each(|cause| self.dependents[cause].push(node));
        node
    }

    /// A node that diverges if any of these does.
    fn join(&mut self, causes: impl IntoIterator<Item = Node>) -> Node {
        causes.into_iter().fold(self.uniform, |all, cause| match (all, cause) {
            _ if cause == self.uniform || cause == all => all,
            _ if all == self.uniform => cause,
            _ => self.node([all, cause]),
        })
    }

    /// For each node that diverges, the one before it on a shortest path from the source.
    fn causes(&self) -> Arena<Node, Option<Node>> {
        let (mut causes, mut pending) =
            (self.dependents.map(|_| None), std::collections::VecDeque::from([self.source]));
        while let Some(cause) = pending.pop_front() {
            for &node in &self.dependents[cause] {
                if causes[node].is_none() {
                    causes[node] = Some(cause);
                    pending.push_back(node);
                }
            }
        }
        causes
    }

    /// The state where paths meet, if any gets there.
    fn merge(&mut self, paths: impl IntoIterator<Item = State>) -> Option<State> {
        let mut paths = paths.into_iter();
        let mut previous = paths.next()?;
        let mut merged = previous.clone();
        for path in paths {
            for (variable, node) in path.variables.changes_since(&previous.variables) {
                merged.variables.set(variable, self.join([merged.variables.get(variable), node]));
            }
            merged.control = self.join([merged.control, path.control]);
            previous = path;
        }
        Some(merged)
    }

    fn call(&mut self, id: FunctionId, arguments: Vec<Node>, arrays: &[Node], control: Node) -> Vec<Node> {
        let function = &self.module.functions[id];
        let Some(body) = &function.body else {
            let is_pure = function.linkage != Linkage::Import { pure: false };
            return vec![if is_pure { self.join(arguments) } else { self.source }; function.signature.results.len()];
        };
        let (values, (returns, breaks, continues)) = (body.values.map(|_| self.uniform), Default::default());
        let results = vec![
            self.uniform;
            function.signature.results.len() + body.array_results.len() + body.array_references.len()
        ];
        let mut frame = Frame { id, body, values, results, returns, breaks, continues };
        let mut state = State { variables: Variables::default(), control };
        body.parameters.iter().zip(arguments).for_each(|(&parameter, node)| frame.values[parameter] = node);
        body.array_parameters
            .iter()
            .chain(&body.array_references)
            .zip(arrays)
            .for_each(|(&array, &node)| state.variables.set(frame.array(array), node));
        if let Some(end) = self.block(&mut frame, &body.block, state) {
            self.leave(&mut frame, vec![self.uniform; function.signature.results.len()], &end);
        }
        frame.results
    }

    fn leave(&mut self, frame: &mut Frame<'_>, mut nodes: Vec<Node>, state: &State) {
        let arrays = frame.body.array_results.iter().chain(&frame.body.array_references);
        nodes.extend(arrays.map(|&array| state.variables.get(frame.array(array))));
        frame
            .results
            .iter_mut()
            .zip(nodes)
            .for_each(|(result, node)| *result = self.join([*result, node, state.control]));
        frame.returns.push(state.control);
    }

    /// Gives the state at the end of a block, if that can be reached.
    fn block(&mut self, frame: &mut Frame<'a>, block: &'a [Statement], state: State) -> Option<State> {
        block.iter().try_fold(state, |state, statement| self.statement(frame, statement, state))
    }

    fn operands(&mut self, frame: &Frame<'_>, operands: impl IntoIterator<Item = Operand>) -> Node {
        self.join(operands.into_iter().filter_map(|operand| match operand {
            Operand::Value(value) => Some(frame.values[value]),
            Operand::Constant(_) => None,
        }))
    }

    /// The control within the arms of a branch.
    fn branch(&mut self, frame: &Frame<'_>, control: Node, condition: Operand) -> Node {
        let tested = self.operands(frame, [condition]);
        let tested = self.node([tested]);
        if let Operand::Value(value) = condition {
            self.branches.extend(self.unit.conditions.get(&(frame.id, value)).map(|&span| (tested, span)));
        }
        self.join([control, tested])
    }

    fn statement(&mut self, frame: &mut Frame<'a>, statement: &'a Statement, mut state: State) -> Option<State> {
        match statement {
            Statement::Let(value, expression) => {
                let variable = match *expression {
                    Expression::Load(local) => state.variables.get(local.index()),
                    Expression::Element(array, _) => state.variables.get(frame.array(array)),
                    _ => self.uniform,
                };
                let operands = self.operands(frame, expression.operands());
                frame.values[*value] = self.join([variable, operands]);
            }
            Statement::Store(local, value) => {
                let value = self.operands(frame, [*value]);
                state.variables.set(local.index(), self.join([value, state.control]));
            }
            Statement::StoreElement { array, index, value } => {
                let (array, operands) = (frame.array(*array), self.operands(frame, [*index, *value]));
                state.variables.set(array, self.join([state.variables.get(array), operands, state.control]));
            }
            Statement::Load(value, address) => frame.values[*value] = self.operands(frame, address.operands()),
            Statement::Atomic { result, .. } => frame.values[*result] = self.source,
            Statement::Call { callee, arguments, array_arguments, array_references, results, array_results } => {
                let arguments = arguments.iter().map(|&argument| self.operands(frame, [argument])).collect();
                let arrays: Vec<_> = array_arguments
                    .iter()
                    .chain(array_references)
                    .map(|&array| state.variables.get(frame.array(array)))
                    .collect();
                let mut nodes = self.call(*callee, arguments, &arrays, state.control).into_iter();
                results.iter().zip(&mut nodes).for_each(|(&result, node)| frame.values[result] = node);
                array_results
                    .iter()
                    .chain(array_references)
                    .zip(nodes)
                    .for_each(|(&array, node)| state.variables.set(frame.array(array), node));
            }
            Statement::If { condition, then, otherwise } => {
                let (before, exits) = (state.control, frame.exits());
                state.control = self.branch(frame, before, *condition);
                let arms = [self.block(frame, then, state.clone()), self.block(frame, otherwise, state)];
                state = self.merge(arms.into_iter().flatten())?;
                // The invocations reconverge, unless some may have jumped past this point.
                if frame.exits() == exits {
                    state.control = before;
                }
            }
            Statement::Switch { selector, cases } => {
                let (before, exits, breaks) = (state.control, frame.exits(), frame.breaks.len());
                state.control = self.branch(frame, before, *selector);
                let end = cases.iter().fold(None, |fallen: Option<State>, case| {
                    let start = self.merge(fallen.into_iter().chain([state.clone()]))?;
                    self.block(frame, &case.body, start)
                });
                let unmatched = cases.iter().all(|case| !case.is_default).then_some(state);
                state = self.merge(frame.breaks.split_off(breaks).into_iter().chain(end).chain(unmatched))?;
                if frame.exits() == exits {
                    state.control = before;
                }
            }
            Statement::Loop { body, step, .. } => return self.loop_statement(frame, body, step, state),
            Statement::Break | Statement::Continue => {
                if *statement == Statement::Break { &mut frame.breaks } else { &mut frame.continues }.push(state);
                return None;
            }
            Statement::BreakOuter(_) => unreachable!("Qlang leaves one loop at a time"),
            Statement::Return(results) => {
                let scalars = results.iter().map(|&result| self.operands(frame, [result])).collect();
                self.leave(frame, scalars, &state);
                return None;
            }
            Statement::Barrier => self.barriers.push(Barrier { control: state.control, function: frame.id, statement }),
            Statement::SetGlobal(..) => unreachable!("Qlang has no mutable globals"),
            Statement::Write(..)
            | Statement::Check(..)
            | Statement::Charge(_)
            | Statement::Discard
            | Statement::Print(..) => {}
        }
        Some(state)
    }

    fn loop_statement(
        &mut self,
        frame: &mut Frame<'a>,
        body: &'a Block,
        step: &'a Block,
        entry: State,
    ) -> Option<State> {
        let mut head = State { control: self.node([entry.control]), ..entry.clone() };
        for statement in statements(body).chain(statements(step)) {
            let changed = match statement {
                Statement::Store(local, _) => vec![local.index()],
                Statement::StoreElement { array, .. } => vec![frame.array(*array)],
                Statement::Call { array_results, array_references, .. } => {
                    array_results.iter().chain(array_references).map(|&it| frame.array(it)).collect()
                }
                _ => continue,
            };
            for variable in changed {
                if head.variables.get(variable) == entry.variables.get(variable) {
                    head.variables.set(variable, self.node([entry.variables.get(variable)]));
                }
            }
        }
        let (returns, breaks, continues) = (frame.returns.len(), frame.breaks.len(), frame.continues.len());
        let end = self.block(frame, body, head.clone());
        let (broken, continued) = (frame.breaks.split_off(breaks), frame.continues.split_off(continues));
        // Invocations that continue reconverge at the step. Those that leave are missing from later iterations.
        let at_step =
            self.merge(continued.into_iter().chain(end)).map(|state| State { control: head.control, ..state });
        if let Some(next) = at_step.and_then(|state| self.block(frame, step, state)) {
            for left in broken.iter().map(|state| &state.control).chain(&frame.returns[returns..]) {
                self.dependents[*left].push(head.control);
            }
            for (variable, node) in next.variables.changes_since(&head.variables) {
                self.dependents[node].push(head.variables.get(variable));
            }
        }
        let control = self.join(frame.returns[returns..].iter().copied().chain([entry.control]));
        self.merge(broken).map(|state| State { control, ..state })
    }
}
