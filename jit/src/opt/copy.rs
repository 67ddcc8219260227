//! Copies code within a graph. The copy is folded as it is made, so it is simpler wherever an operand became a constant.

use super::fold::Folder;
use super::frame::{Flow, yielded};
use super::{BuildOptions, Exit, Inst, Label, Node, Op, Region};
use qlpipe_mir::arena::Arena;
use rustc_hash::FxHashMap;

/// How a loop is copied, if not as it is.
pub(super) enum Unrolling {
    /// As straight code. Its body starts this many times.
    Whole(usize),
    /// With two iterations in its body, and the varying work of both after the tests of both.
    Paired(SplitBody),
}

/// The body of a loop that all lanes leave together, in two parts that can run apart.
pub(super) struct SplitBody {
    /// The uniform instructions, among which is the one exit. They use no result of the others.
    pub control: Vec<Inst>,
    /// The others. They are pure, and all their results vary.
    pub work: Vec<Inst>,
}

/// Adds copies of instructions to a folder's open region.
pub(super) struct Copier<'a> {
    pub folder: Folder,
    options: BuildOptions<'a>,
    /// The latest copy of each original. A node from outside the copied code stands for itself.
    nodes: Arena<Node, Node>,
    labels: Arena<Label, Label>,
    unrolled: &'a FxHashMap<Label, Unrolling>,
}

impl AsMut<Folder> for Copier<'_> {
    fn as_mut(&mut self) -> &mut Folder {
        &mut self.folder
    }
}

impl<'a> Copier<'a> {
    pub fn new(folder: Folder, options: BuildOptions<'a>, unrolled: &'a FxHashMap<Label, Unrolling>) -> Self {
        let (nodes, labels) = (folder.graph.nodes.handles().collect(), folder.graph.labels.handles().collect());
        Self { folder, options, nodes, labels, unrolled }
    }

    pub fn region(&mut self, region: &Region) -> Region {
        Folder::region(self, |copier| copier.splice(region))
    }

    fn splice(&mut self, region: &Region) -> Exit {
        region.insts.iter().try_for_each(|inst| self.inst(inst)).err().unwrap_or_else(|| match &region.exit {
            Exit::Yield(arguments) => Exit::Yield(self.copies(arguments)),
            Exit::Jump(label, arguments) => Exit::Jump(self.labels[*label], self.copies(arguments)),
            Exit::Unreachable => Exit::Unreachable,
        })
    }

    fn copies(&self, originals: &[Node]) -> Vec<Node> {
        originals.iter().map(|&node| self.nodes[node]).collect()
    }

    fn bind(&mut self, originals: &[Node], copies: &[Node]) {
        originals.iter().zip(copies).for_each(|(&original, &copy)| self.nodes[original] = copy);
    }

    fn fresh_results(&mut self, originals: &[Node]) -> Vec<Node> {
        let copies = self.folder.results_like(originals);
        self.bind(originals, &copies);
        copies
    }

    /// Copies a construct that is left by jumping to `label`. `copy` gets the new label, and yields its results.
    fn labelled(&mut self, label: Label, copy: impl FnOnce(&mut Self, Label, Node) -> Exit) -> Flow {
        let (own, first) = (self.folder.label(), self.folder.next_node());
        self.labels[label] = own;
        let results = yielded(copy(self, own, first))?;
        self.bind(&self.folder.graph.labels[label].clone(), &results);
        Ok(())
    }

    fn inst(&mut self, inst: &Inst) -> Flow {
        match inst {
            Inst::Let(node) => {
                let ty = self.folder.ty(*node);
                self.nodes[*node] = match self.folder.graph.nodes[*node].op.map(|operand| self.nodes[operand]) {
                    Op::Read(source, index, offset) => {
                        let index = self.folder.plus(index, offset);
                        self.options.read(&mut self.folder, source, index)
                    }
                    op => self.folder.fold(ty, op),
                }
            }
            Inst::If { condition, arms, results } => {
                let condition = self.nodes[*condition];
                let exit = match self.folder.graph.literal(condition) {
                    Some(literal) => self.splice(&arms[usize::from(literal.bits() == 0)]),
                    None => {
                        let [then, otherwise] = arms.each_ref().map(|arm| self.region(arm));
                        self.folder.branch(condition, then, otherwise)
                    }
                };
                self.bind(results, &yielded(exit)?);
            }
            Inst::Scope { label, body } => self.labelled(*label, |copier, own, first| {
                let body = copier.region(body);
                copier.folder.scope(own, body, first)
            })?,
            Inst::Loop { label, carried, initial, body } => self.labelled(*label, |copier, own, first| {
                let initial = copier.copies(initial);
                let unrolling = copier.unrolled.get(label);
                if let Some(&Unrolling::Whole(starts)) = unrolling {
                    let body = Folder::region(copier, |copier| copier.iterations(starts, carried, initial, body));
                    return copier.folder.scope(own, body, first);
                }
                let (originals, carried) = (carried, copier.fresh_results(carried));
                let body = match unrolling {
                    Some(Unrolling::Paired(parts)) => Folder::region(copier, |copier| {
                        copier.pair(parts, originals, body.exit.arguments()).map_or_else(|exit| exit, Exit::Yield)
                    }),
                    _ => copier.region(body),
                };
                let exit = copier.folder.bind_label(own, &body, first);
                copier.folder.push(Inst::Loop { label: own, carried, initial, body });
                exit
            })?,
            _ => {
                let copy = self.effect(inst);
                self.folder.push(copy);
            }
        }
        Ok(())
    }

    fn iterations(&mut self, starts: usize, carried: &[Node], initial: Vec<Node>, body: &Region) -> Exit {
        let flow = (0..starts).try_fold(initial, |values, _| {
            self.bind(carried, &values);
            yielded(self.splice(body))
        });
        flow.expect_err("the last iteration leaves the loop")
    }

    /// Copies two iterations, and gives what the second carries on. Its exit first does the work of the one before.
    fn pair(&mut self, SplitBody { control, work }: &SplitBody, carried: &[Node], next: &[Node]) -> Flow<Vec<Node>> {
        control.iter().try_for_each(|inst| self.inst(inst))?;
        let first = self.nodes.clone();
        // The varying ones are stale until the work has been copied, but the control does not use them.
        self.bind(carried, &self.copies(next));
        let finish_first = |copier: &mut Self| {
            let second = std::mem::replace(&mut copier.nodes, first.clone());
            work.iter().try_for_each(|inst| copier.inst(inst))?;
            let values = copier.copies(next);
            copier.nodes = second;
            copier.bind(carried, &values);
            Flow::Ok(())
        };
        for inst in control {
            let Some((condition, arms)) = inst.as_exit() else {
                self.inst(inst)?;
                continue;
            };
            let leaving =
                Folder::region(self, |copier| finish_first(copier).err().unwrap_or_else(|| copier.splice(&arms[0])));
            let staying = self.region(&arms[1]);
            yielded(self.folder.branch(self.nodes[condition], leaving, staying))?;
        }
        finish_first(self)?;
        work.iter().try_for_each(|inst| self.inst(inst))?;
        Ok(self.copies(next))
    }

    /// The copy of an instruction that has no regions and is not folded.
    fn effect(&mut self, inst: &Inst) -> Inst {
        let originals = self.folder.graph.results_of(inst).to_vec();
        let results = self.fresh_results(&originals);
        let copy = |node: Node| self.nodes[node];
        match *inst {
            Inst::Store { array, index, value } => Inst::Store { array, index: copy(index), value: copy(value) },
            Inst::Check(condition, fault) => Inst::Check(copy(condition), fault),
            Inst::CheckBudget(left, fault) => Inst::CheckBudget(copy(left), fault),
            Inst::Load { address, .. } => Inst::Load { results, address: address.map(copy) },
            Inst::Write { address, ref values } => {
                Inst::Write { address: address.map(copy), values: self.copies(values) }
            }
            Inst::Atomic { op, address, value, .. } => Inst::Atomic {
                result: results.first().copied(),
                op: op.map(copy),
                address: address.map(copy),
                value: copy(value),
            },
            Inst::Print(format, ref arguments) => Inst::Print(format, self.copies(arguments)),
            Inst::Call { function, ref arguments, ref arrays, .. } => {
                Inst::Call { function, arguments: self.copies(arguments), arrays: arrays.clone(), results }
            }
            Inst::CallSubroutine { callee, ref arguments, .. } => {
                Inst::CallSubroutine { callee, arguments: self.copies(arguments), results }
            }
            Inst::Charge(_) | Inst::Barrier(_) | Inst::Discard => inst.clone(),
            Inst::Memo { .. } => unreachable!("memos are made later"),
            Inst::Let(_) | Inst::If { .. } | Inst::Scope { .. } | Inst::Loop { .. } => unreachable!("these are folded"),
        }
    }
}
