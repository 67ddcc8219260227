//! Creates nodes, with constant folding and value numbering. No rule here changes a result's bits, except a NaN's.

use super::{Definition, Exit, Graph, Inst, Label, Node, Op, Region, Source};
use qlpipe_mir::arena::Handle;
use qlpipe_mir::{BinaryOp, ColumnPart, Comparison, Literal, ResourceId, Scalar, UnaryOp, eval};
use rustc_hash::FxHashMap;

/// A graph under construction.
#[derive(Default)]
pub(super) struct Folder {
    pub graph: Graph,
    /// The instructions of the innermost open region.
    insts: Vec<Inst>,
    /// The nodes that are visible here.
    visible: FxHashMap<Definition, Node>,
}

impl Folder {
    /// Goes on with a graph whose body is to be replaced.
    pub fn resume(graph: Graph) -> Self {
        let leaves = graph.nodes.iter().filter(|(_, definition)| definition.op.is_leaf());
        Self { visible: leaves.map(|(node, &definition)| (definition, node)).collect(), insts: Vec::new(), graph }
    }

    pub fn label(&mut self) -> Label {
        self.graph.labels.push(Vec::new())
    }

    pub fn next_node(&self) -> Node {
        Node::from_index(self.graph.nodes.len())
    }

    /// Whether a node that was made earlier may be used here.
    pub fn is_visible(&self, node: Node) -> bool {
        self.visible.get(&self.graph.nodes[node]) == Some(&node)
    }

    /// Collects the instructions that `fill` adds to the folder inside `owner`.
    pub fn region<T: AsMut<Self>>(owner: &mut T, fill: impl FnOnce(&mut T) -> Exit) -> Region {
        let outer = std::mem::take(&mut owner.as_mut().insts);
        let exit = fill(owner);
        let folder = owner.as_mut();
        let insts = std::mem::replace(&mut folder.insts, outer);
        for inst in &insts {
            if let Inst::Let(node) = inst
                && folder.is_visible(*node)
            {
                folder.visible.remove(&folder.graph.nodes[*node]);
            }
        }
        Region { insts, exit }
    }

    pub fn push(&mut self, inst: Inst) {
        if let Inst::Let(node) = inst
            && self.graph.nodes[node].op.is_pure()
        {
            self.visible.entry(self.graph.nodes[node]).or_insert(node);
        }
        self.insts.push(inst);
    }

    /// Moves the instructions of a closed region into the open one.
    pub fn splice(&mut self, insts: Vec<Inst>) {
        insts.into_iter().for_each(|inst| self.push(inst));
    }

    pub fn ty(&self, node: Node) -> Scalar {
        self.graph.nodes[node].ty
    }

    fn op(&self, node: Node) -> Op {
        self.graph.nodes[node].op
    }

    pub fn node(&mut self, ty: Scalar, op: Op) -> Node {
        let definition = Definition { ty, op };
        if let Some(&node) = self.visible.get(&definition) {
            return node;
        }
        let node = self.graph.nodes.push(definition);
        if op.is_leaf() {
            self.visible.insert(definition, node);
        } else if op != Op::Result {
            self.push(Inst::Let(node));
        }
        node
    }

    /// As [`node`](Self::node), with the folds for that operation.
    pub fn fold(&mut self, ty: Scalar, op: Op) -> Node {
        match op {
            Op::Unary(op, a) => self.unary(op, a),
            Op::Binary(op, a, b) => self.binary(op, a, b),
            Op::Compare(relation, a, b) => self.compare(relation, a, b),
            Op::Select(condition, a, b) => self.select(condition, a, b),
            Op::Convert(a) => self.convert(a, ty),
            Op::Bitcast(a) => self.bitcast(a, ty),
            Op::Bounded(a, _) if self.graph.literal(a).is_some() => a,
            Op::Column { resource, index, offset, pitch, part } => {
                let index = self.plus(index, offset);
                self.column(resource, index, pitch, part)
            }
            _ => self.node(ty, op),
        }
    }

    pub fn constant(&mut self, literal: impl Into<Literal>) -> Node {
        let literal = literal.into();
        self.node(literal.ty(), Op::Constant(literal))
    }

    pub fn zero(&mut self, ty: Scalar) -> Node {
        self.constant(Literal::from_bits(ty, 0))
    }

    /// Fresh results with the types of `models`.
    pub fn results_like(&mut self, models: &[Node]) -> Vec<Node> {
        models.iter().map(|&model| self.node(self.ty(model), Op::Result)).collect()
    }

    pub fn unary(&mut self, op: UnaryOp, a: Node) -> Node {
        match (op, self.op(a)) {
            (_, Op::Constant(a)) => self.constant(eval::unary(op, a)),
            _ if self.ty(a) == Scalar::F16 => {
                let wide = self.convert(a, Scalar::F32);
                let result = self.unary(op, wide);
                self.convert(result, Scalar::F16)
            }
            (UnaryOp::Not | UnaryOp::Negate, Op::Unary(inner, original)) if inner == op => original,
            (UnaryOp::Abs, Op::Unary(UnaryOp::Abs, _)) => a,
            // Adding zero changes only the sign of a zero, as in the cosine of `x + vec3(0, 2, 4)`.
            (UnaryOp::Abs, Op::Binary(BinaryOp::Add, number, zero))
                if self.graph.literal(zero).is_some_and(|it| it.bits() == 0) =>
            {
                self.unary(op, number)
            }
            _ => self.node(self.ty(a), Op::Unary(op, a)),
        }
    }

    pub fn binary(&mut self, op: BinaryOp, a: Node, b: Node) -> Node {
        use BinaryOp::{Add, And, Multiply, Or, Xor};
        if self.ty(a) == Scalar::F16 {
            let [a, b] = [a, b].map(|half| self.convert(half, Scalar::F32));
            let result = self.binary(op, a, b);
            return self.convert(result, Scalar::F16);
        }
        let rank = |node| (self.graph.literal(node).is_some(), node);
        let (a, b) = if matches!(op, Add | Multiply | And | Or | Xor) && rank(a) > rank(b) { (b, a) } else { (a, b) };
        let simpler = match (self.graph.literal(a), self.graph.literal(b)) {
            (Some(a), Some(b)) => Some(self.constant(eval::binary(op, a, b))),
            (None, Some(literal)) => self.with_constant(op, a, literal),
            _ => None,
        };
        simpler.unwrap_or_else(|| self.node(self.ty(a), Op::Binary(op, a, b)))
    }

    fn with_constant(&mut self, op: BinaryOp, a: Node, b: Literal) -> Option<Node> {
        use BinaryOp::{Add, And, Divide, Multiply, Or, ShiftLeft, ShiftRight, Subtract, Xor};
        let ty = b.ty();
        let (zero, ones) = (b.bits() == 0, b == Literal::from_bits(ty, u64::MAX));
        match op {
            Multiply | Divide if b == eval::convert(Literal::from(1), ty) => Some(a),
            Subtract if zero => Some(a),
            // Adding 0.0 changes -0.0, and multiplying by it keeps a NaN.
            _ if ty.is_float() => None,
            Add | Or | Xor | ShiftLeft | ShiftRight if zero => Some(a),
            And if ones => Some(a),
            And | Multiply if zero => Some(self.constant(b)),
            Or if ones => Some(self.constant(b)),
            Add => {
                let (base, first) = self.as_sum(a)?;
                let total = self.constant(eval::binary(Add, first, b));
                Some(self.binary(Add, base, total))
            }
            // Neighbouring cells of a hash, or elements of an array, then share one multiplication.
            Multiply => {
                let (base, addend) = self.as_sum(a)?;
                let [factor, product] = [b, eval::binary(Multiply, addend, b)].map(|literal| self.constant(literal));
                let scaled = self.binary(Multiply, base, factor);
                Some(self.binary(Add, scaled, product))
            }
            _ if ty == Scalar::U32 => self.with_known_bits(op, a, b.bits() as u32),
            _ => None,
        }
    }

    fn as_sum(&self, node: Node) -> Option<(Node, Literal)> {
        let Op::Binary(BinaryOp::Add, base, addend) = self.op(node) else { return None };
        Some((base, self.graph.literal(addend)?))
    }

    pub fn compare(&mut self, relation: Comparison, a: Node, b: Node) -> Node {
        let [a, b] = [a, b].map(|it| if self.ty(it) == Scalar::F16 { self.convert(it, Scalar::F32) } else { it });
        match (self.graph.literal(a), self.graph.literal(b)) {
            (Some(a), Some(b)) => self.constant(eval::compare(relation, a, b)),
            _ if self.always_holds(relation, a, b) => self.constant(true),
            _ => self.node(Scalar::Bool, Op::Compare(relation, a, b)),
        }
    }

    pub fn select(&mut self, condition: Node, a: Node, b: Node) -> Node {
        let (yes, no) = (Op::Constant(true.into()), Op::Constant(false.into()));
        match self.op(condition) {
            _ if a == b => a,
            Op::Constant(literal) => [b, a][literal.bits() as usize],
            _ if self.op(b) == no || b == condition => self.binary(BinaryOp::And, condition, a),
            _ if self.op(a) == yes || a == condition => self.binary(BinaryOp::Or, condition, b),
            Op::Unary(UnaryOp::Not, opposite) => self.select(opposite, b, a),
            _ if let Some(modulo) = self.floored_modulo(condition, a, b) => modulo,
            _ => self.node(self.ty(a), Op::Select(condition, a, b)),
        }
    }

    pub fn convert(&mut self, a: Node, to: Scalar) -> Node {
        let from = self.ty(a);
        match self.op(a) {
            Op::Constant(a) => self.constant(eval::convert(a, to)),
            _ if from == to || (from.is_integer() && to.is_integer() && from.bits() == to.bits()) => {
                self.bitcast(a, to)
            }
            _ => self.node(to, Op::Convert(a)),
        }
    }

    pub fn bitcast(&mut self, a: Node, to: Scalar) -> Node {
        match self.op(a) {
            _ if self.ty(a) == to => a,
            Op::Constant(a) => self.constant(Literal::from_bits(to, a.bits())),
            Op::Bitcast(original) => self.bitcast(original, to),
            // A constant addend stays outermost, where the rules above and `read` can see it.
            Op::Binary(BinaryOp::Add, base, addend)
                if to.is_integer() && self.ty(a).is_integer() && self.graph.literal(addend).is_some() =>
            {
                let [base, addend] = [base, addend].map(|operand| self.bitcast(operand, to));
                self.binary(BinaryOp::Add, base, addend)
            }
            _ => self.node(to, Op::Bitcast(a)),
        }
    }

    /// The `U32` that `value_of` gives for the value of `index`, or zero unless that is below `count`.
    pub fn pick(&mut self, index: Node, count: usize, value_of: impl Fn(&mut Self, usize) -> Node) -> Node {
        let known = self.graph.literal(index).map(|literal| literal.bits() as usize);
        let candidates = known.map_or(0..count, |known| known..count.min(known + 1));
        candidates.fold(self.zero(Scalar::U32), |otherwise, candidate| {
            let number = self.constant(candidate as u32);
            let (matches, value) = (self.compare(Comparison::Equal, index, number), value_of(self, candidate));
            self.select(matches, value, otherwise)
        })
    }

    /// An index as a node and a constant that is added to it.
    pub fn as_offset(&self, index: Node) -> (Node, u32) {
        self.as_sum(index).map_or((index, 0), |(base, offset)| (base, offset.bits() as u32))
    }

    /// The opposite of [`as_offset`](Self::as_offset).
    pub fn plus(&mut self, index: Node, offset: u32) -> Node {
        let offset = self.constant(offset);
        self.binary(BinaryOp::Add, index, offset)
    }

    pub fn read(&mut self, source: Source, index: Node) -> Node {
        let (base, offset) = self.as_offset(index);
        self.node(Scalar::U32, Op::Read(source, base, offset))
    }

    pub fn column(&mut self, resource: ResourceId, index: Node, pitch: Node, part: ColumnPart) -> Node {
        let (index, offset) = self.as_offset(index);
        self.node(Scalar::U32, Op::Column { resource, index, offset, pitch, part })
    }
}

impl AsMut<Self> for Folder {
    fn as_mut(&mut self) -> &mut Self {
        self
    }
}
