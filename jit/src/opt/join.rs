//! Control-flow simplification: converts short branches to selects, and early returns to branches.

use super::fold::Folder;
use super::{Exit, Inst, Label, Node, Op, Region};
use qlpipe_mir::UnaryOp;
use qlpipe_mir::arena::Handle;

/// Arms that cost no more than this, together, run unconditionally: testing the mask and branching would cost as much.
const FLATTEN_COST: usize = 20;

/// More early exits than this stay in a row. As nested branches, each would keep its masks alive across all the rest,
/// and LLVM would take quadratic time.
const MAX_NESTED_JUMPS: usize = 24;

impl Folder {
    /// Adds a branch between two arms, and returns how the code goes on after it.
    pub fn branch(&mut self, condition: Node, then: Region, otherwise: Region) -> Exit {
        match (&then.exit, &otherwise.exit) {
            (Exit::Yield(_), Exit::Yield(_)) => Exit::Yield(self.merge(condition, [then, otherwise])),
            (Exit::Yield(_), _) => {
                let opposite = self.unary(UnaryOp::Not, condition);
                self.branch(opposite, otherwise, then)
            }
            // The first arm never falls through, so the second can follow the branch.
            _ => {
                let nothing = Region { insts: Vec::new(), exit: Exit::Yield(Vec::new()) };
                self.push(Inst::If { condition, arms: Box::new([then, nothing]), results: Vec::new() });
                self.splice(otherwise.insts);
                otherwise.exit
            }
        }
    }

    fn merge(&mut self, condition: Node, mut arms: [Region; 2]) -> Vec<Node> {
        let [Exit::Yield(first), Exit::Yield(second)] = arms.each_mut().map(|arm| std::mem::take(&mut arm.exit)) else {
            unreachable!("both arms yield")
        };
        let pairs = first.into_iter().zip(second);
        let cost: Option<usize> = arms.iter().flat_map(|arm| &arm.insts).map(|inst| self.cost(inst)).sum();
        if cost.is_some_and(|cost| cost <= FLATTEN_COST) {
            arms.into_iter().for_each(|arm| self.splice(arm.insts));
            return pairs.map(|(a, b)| self.select(condition, a, b)).collect();
        }
        let (mut results, mut yields) = (Vec::new(), [Vec::new(), Vec::new()]);
        let mut merged = Vec::new();
        for (a, b) in pairs {
            merged.push(if a == b { a } else { self.node(self.ty(a), Op::Result) });
            if a != b {
                results.extend(merged.last());
                yields[0].push(a);
                yields[1].push(b);
            }
        }
        arms.iter_mut().zip(yields).for_each(|(arm, values)| arm.exit = Exit::Yield(values));
        self.push(Inst::If { condition, arms: Box::new(arms), results });
        merged
    }

    /// Roughly how many instructions an instruction takes, if it is safe to speculate.
    fn cost(&self, inst: &Inst) -> Option<usize> {
        let Inst::Let(node) = inst else { return None };
        let op = self.graph.nodes[*node].op;
        (!op.reads_neighbours()).then(|| op.cost())
    }

    /// Adds a region that is left by jumping to `label`, and yields the arguments if any jump does.
    /// Nodes from `first` on were made inside it.
    pub fn scope(&mut self, label: Label, body: Region, first: Node) -> Exit {
        let jumps = body.insts.iter().flat_map(Inst::regions).filter(|arm| matches!(arm.exit, Exit::Jump(..))).count();
        if jumps <= MAX_NESTED_JUMPS && can_eliminate_jumps(&body, label) {
            return self.eliminate_jumps(label, body);
        }
        let exit = self.bind_label(label, &body, first);
        self.push(Inst::Scope { label, body });
        exit
    }

    /// Gives a label its results, and yields what the code after it should use for each argument.
    pub fn bind_label(&mut self, label: Label, body: &Region, first: Node) -> Exit {
        let mut jumps = Vec::new();
        body.any_region(&mut |region| {
            if let Exit::Jump(target, arguments) = &region.exit
                && *target == label
            {
                jumps.push(arguments.clone());
            }
            false
        });
        let Some(model) = jumps.first() else { return Exit::Unreachable };
        let results = self.results_like(model);
        let values = (0..model.len()).map(|position| {
            let node = model[position];
            let is_outside = node.index() < first.index() || self.graph.nodes[node].op.is_leaf();
            if is_outside && jumps.iter().all(|jump| jump[position] == node) { node } else { results[position] }
        });
        let exit = Exit::Yield(values.collect());
        self.graph.labels[label] = results;
        exit
    }

    /// Turns `if c { jump a }; rest; jump b` into `if c { yield a } else { rest; yield b }`.
    fn eliminate_jumps(&mut self, label: Label, region: Region) -> Exit {
        let mut insts = region.insts.into_iter();
        while let Some(inst) = insts.next() {
            match inst {
                Inst::If { condition, arms, .. } if arms[0].jumps_to(|target| target == label) => {
                    let [leaving, _] = *arms;
                    let rest = Region { insts: insts.collect(), exit: region.exit };
                    let [then, otherwise] =
                        [leaving, rest].map(|arm| Folder::region(self, |folder| folder.eliminate_jumps(label, arm)));
                    return self.branch(condition, then, otherwise);
                }
                _ => self.push(inst),
            }
        }
        match region.exit {
            Exit::Jump(target, arguments) if target == label => Exit::Yield(arguments),
            exit => exit,
        }
    }
}

/// Whether every jump to `label` ends the region, or an arm that never falls through.
fn can_eliminate_jumps(region: &Region, label: Label) -> bool {
    region.insts.iter().all(|inst| match inst {
        Inst::If { arms, .. } if !matches!(arms[0].exit, Exit::Yield(_)) => can_eliminate_jumps(&arms[0], label),
        _ => !inst.regions().iter().any(|inner| inner.jumps_to(|target| target == label)),
    })
}
