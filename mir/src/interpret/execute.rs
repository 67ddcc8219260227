//! The effect of each statement that is not control flow, and the value of each expression.

use super::Error;
use super::machine::{Environment, Machine};
use super::mask::{Mask, lanes};
use crate::arena::Handle;
use crate::{
    Address, ArrayId, Axis, BinaryOp, BufferId, ColumnPart, Expression, Function, Linkage, Literal, Memory, Operand,
    ResourceId, Scalar, Statement, Storage, Value, alignment, eval,
};

impl Environment<'_> {
    fn bytes(&mut self, storage: Storage<Literal>) -> &mut [u8] {
        match storage {
            Storage::Buffer(index) => self.host.buffer(BufferId::from_index(index.bits() as usize)),
            Storage::Workgroup => self.workgroup_memory,
        }
    }

    /// Replaces a scalar by the result of `change`, and returns the old bits. Out of range it returns zero.
    fn update(
        &mut self,
        address: Address<Literal>,
        ty: Scalar,
        is_atomic: bool,
        change: impl FnOnce(Literal) -> Literal,
    ) -> u64 {
        let (start, size) =
            ((address.offset.bits() as u32 & !(alignment(ty, is_atomic) - 1)) as usize, ty.bytes() as usize);
        let Some(bytes) = self.bytes(address.storage).get_mut(start..start + size) else { return 0 };
        let mut old = [0; 8];
        old[..size].copy_from_slice(bytes);
        let old = u64::from_le_bytes(old);
        bytes.copy_from_slice(&change(Literal::from_bits(ty, old)).bits().to_le_bytes()[..size]);
        old
    }
}

impl<const N: usize> Machine<'_, N> {
    /// Runs a statement unless it is control flow, and returns whether it did.
    pub fn execute(&mut self, statement: &Statement, environment: &mut Environment<'_>) -> Result<bool, Error> {
        let live = self.active & !self.helpers;
        match statement {
            Statement::Let(value, expression) => {
                let computing = self.computing(*expression);
                self.define(*value, computing, |machine, lane| machine.expression(*expression, lane, environment));
            }
            Statement::Store(local, value) => self.store_local(*local, *value),
            Statement::SetGlobal(global, value) => self.store(global.index(), *value),
            Statement::StoreElement { array, index, value } => {
                for lane in lanes::<N>(self.active) {
                    if let Some(cell) = self.element(*array, *index, lane) {
                        self.cells[cell][lane] = self.operand(*value, lane).bits();
                    }
                }
            }
            Statement::Load(result, address) => self.define(*result, self.active, |machine, lane| {
                let (address, ty) = (address.map(|it| machine.operand(it, lane)), machine.frame.body.values[*result]);
                environment.update(address, ty, false, |old| old)
            }),
            Statement::Write(address, value) => {
                for lane in lanes::<N>(live) {
                    let (address, value) = (address.map(|it| self.operand(it, lane)), self.operand(*value, lane));
                    environment.update(address, value.ty(), false, |_| value.canonical());
                }
            }
            Statement::Atomic { result, op, address, value } => self.define(*result, self.active, |machine, lane| {
                let get = |operand| machine.operand(operand, lane);
                let change = |old| op.map(get).apply(old, get(*value));
                if live >> lane & 1 == 0 {
                    0
                } else {
                    environment.update(address.map(get), get(*value).ty(), true, change)
                }
            }),
            Statement::Call { callee, arguments, results, .. } => {
                let function = &self.interpreter.module.functions[*callee];
                if function.body.is_some() {
                    return Ok(false);
                }
                self.call_host(function, arguments, results, environment)?;
            }
            Statement::Check(condition, fault) => self.stop(self.active & !self.holds(*condition), *fault),
            Statement::Charge(units) => {
                for lane in lanes::<N>(if self.meter.counts_work() { self.active } else { 0 }) {
                    self.budgets[lane] = self.budgets[lane].saturating_sub((*units).into());
                }
            }
            Statement::Discard => self.helpers |= self.active,
            Statement::Print(format, arguments) => {
                for lane in lanes::<N>(live) {
                    if environment.host.wants_line(lane) {
                        let arguments: Vec<_> = arguments.iter().map(|&it| self.operand(it, lane)).collect();
                        let line = self.interpreter.module.formats[*format].line(&arguments);
                        self.spend((8 * arguments.len() + line.len() / 16) as u64)?;
                        environment.host.print(lane, line);
                    }
                }
            }
            Statement::If { .. }
            | Statement::Switch { .. }
            | Statement::Loop { .. }
            | Statement::Break
            | Statement::BreakOuter(_)
            | Statement::Continue
            | Statement::Return(_)
            | Statement::Barrier => return Ok(false),
        }
        Ok(true)
    }

    fn define(&mut self, value: Value, computing: Mask, mut bits: impl FnMut(&Self, usize) -> u64) {
        let cell = self.frame.value(value);
        for lane in lanes::<N>(computing) {
            self.cells[cell][lane] = bits(self, lane);
        }
        self.set_valid(cell, computing);
    }

    fn call_host(
        &mut self,
        function: &Function,
        arguments: &[Operand],
        results: &[Value],
        environment: &mut Environment<'_>,
    ) -> Result<(), Error> {
        let skipped = if function.linkage == (Linkage::Import { pure: true }) { 0 } else { self.helpers };
        let mut bits = [0; N];
        for lane in lanes::<N>(self.active & !skipped) {
            let failed = |reason| Error::Host(function.span, reason);
            let arguments: Vec<_> = arguments.iter().map(|&it| self.operand(it, lane).canonical()).collect();
            let result = environment.host.call(function, &arguments).map_err(failed)?;
            if result.map(Literal::ty) != function.signature.results.first().copied() {
                return Err(failed(format!("the host's `{}` returned another type than declared", function.name)));
            }
            bits[lane] = result.map_or(0, Literal::bits);
        }
        results.iter().for_each(|&result| self.define(result, self.active, |_, lane| bits[lane]));
        Ok(())
    }

    /// The cell of an element, unless it is out of range.
    fn element(&self, array: ArrayId, index: Operand, lane: usize) -> Option<usize> {
        self.array(self.frame, array).nth(self.operand(index, lane).bits() as usize)
    }

    pub fn store(&mut self, cell: usize, value: Operand) {
        for lane in lanes::<N>(self.active) {
            self.cells[cell][lane] = self.operand(value, lane).bits();
        }
    }

    pub fn operand(&self, operand: Operand, lane: usize) -> Literal {
        match operand {
            Operand::Constant(literal) => literal,
            Operand::Value(value) => {
                Literal::from_bits(self.frame.body.values[value], self.cells[self.frame.value(value)][lane])
            }
        }
    }

    /// The active lanes in which a condition is true.
    pub fn holds(&self, condition: Operand) -> Mask {
        lanes::<N>(self.active).map(|lane| (self.operand(condition, lane).bits() as Mask) << lane).sum()
    }

    fn expression(&self, expression: Expression, lane: usize, environment: &mut Environment<'_>) -> u64 {
        let get = |operand| self.operand(operand, lane);
        let word = |words: &[u32], index| words.get(get(index).bits() as usize).map_or(0, |&word| word.into());
        let resource = |operand| ResourceId::from_index(get(operand).bits() as usize);
        let host = &mut *environment.host;
        match expression {
            Expression::Unary(op, a) => eval::unary(op, get(a)).bits(),
            Expression::Binary(op, a, b) => eval::binary(op, get(a), get(b)).bits(),
            Expression::Compare(comparison, a, b) => eval::compare(comparison, get(a), get(b)).into(),
            Expression::Select(condition, a, b) => get(if get(condition).bits() == 1 { a } else { b }).bits(),
            Expression::Convert(a, to) => eval::convert(get(a), to).bits(),
            Expression::Bitcast(a, _) => get(a).bits(),
            Expression::Load(local) if self.frame.tracks_inactive => self.inactive.local(self.frame.local(local), lane),
            Expression::Load(local) => self.cells[self.frame.local(local)][lane],
            Expression::Global(global) => self.cells[global.index()][lane],
            Expression::Element(array, index) => {
                self.element(array, index, lane).map_or(0, |cell| self.cells[cell][lane])
            }
            Expression::Read(Memory::Constants, index) => word(&self.interpreter.module.constants, index),
            Expression::Read(Memory::Uniforms, index) => word(self.interpreter.uniforms, index),
            Expression::Read(Memory::Resource(which), index) => {
                host.resource_word(resource(which), get(index).bits() as u32).into()
            }
            Expression::Column { resource: which, index, pitch, part } => {
                let (which, [index, pitch]) = (resource(which), [index, pitch].map(|word| get(word).bits() as u32));
                let [upper, lower] = [index, index.wrapping_add(pitch)].map(|index| host.resource_word(which, index));
                u64::from(match part {
                    ColumnPart::Upper => upper,
                    ColumnPart::Lower => lower,
                    ColumnPart::LowHalves => upper & 0xffff | lower << 16,
                    ColumnPart::HighHalves => upper >> 16 | lower & !0xffff,
                })
            }
            Expression::ResourceDescriptor(which, word) => {
                host.resource_descriptor(resource(which), get(word).bits() as u32).into()
            }
            Expression::ResourceState(which, word) => {
                host.resource_state(resource(which), get(word).bits() as u32).into()
            }
            Expression::BufferSize(index) => environment.bytes(Storage::Buffer(get(index))).len() as u64,
            Expression::Broadcast(source, a) if self.active >> source & 1 == 1 => self.operand(a, source.into()).bits(),
            Expression::Broadcast(..) => 0,
            Expression::Derivative(..) if !self.is_quad => 0,
            Expression::Derivative(axis, a) => {
                let stride = if axis == Axis::X { 1 } else { 2 };
                let (near, far) = (lane & !stride, lane | stride);
                if self.valid(a) >> near & self.valid(a) >> far & 1 == 0 {
                    return 0;
                }
                eval::binary(BinaryOp::Subtract, self.operand(a, far), self.operand(a, near)).bits()
            }
        }
    }
}
