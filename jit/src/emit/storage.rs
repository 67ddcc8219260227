//! Loads, stores and atomics on storage buffers and workgroup memory. Every access is checked against the size.
//!
//! | Addresses | Load | Store |
//! |---|---|---|
//! | Uniform, or equal within runs of lanes | A scalar load and a broadcast | One scalar store, if the value is uniform too |
//! | Consecutive within runs of lanes | A vector load | A vector store |
//! | Any other | A gather | A lane at a time |
//!
//! A row of adjacent words is transposed instead, unless it is partly out of range or, for a store, a lane is off.

use super::{Emitter, Evaluator};
use crate::abi::{Bindings, BufferView, Row};
use crate::llvm::{Lanes, LanesVar, Ptr, Val, field, load_rows, store_rows};
use crate::opt::{Node, Stride};
use qlpipe_mir::{Address, AtomicOp, BinaryOp, Literal, Scalar, Storage, alignment, eval};
use std::mem::offset_of;

/// A shorter run of lanes than this is not worth an access of its own.
const MIN_RUN: usize = 4;
const WORD_BYTES: u32 = 4;

/// Where a storage is. Its size is below 2^31, so an offset that is in range is not negative as an `I32`.
#[derive(Clone, Copy)]
struct View<'c> {
    start: Ptr<'c>,
    size: Val<'c>,
}

impl<'c> View<'c> {
    /// What a load that is out of range reads.
    fn zeros(size: Val<'c>) -> Ptr<'c> {
        size.code.table("qlpipe.zeros", &[0; 2])
    }

    /// Whether a `ty` at each offset lies within it.
    fn contains(self, offsets: Val<'c>, ty: Scalar) -> Val<'c> {
        self.contains_bytes(offsets, ty.bytes())
    }

    fn contains_bytes(self, offsets: Val<'c>, bytes: u32) -> Val<'c> {
        offsets.less(self.size - self.size.min(bytes - 1))
    }

    fn load(self, offset: Val<'c>, ty: Scalar) -> Val<'c> {
        self.start.index(offset, 1).or_unless(self.contains(offset, ty), Self::zeros(self.size)).load(ty, 1)
    }

    fn gather(self, offsets: Val<'c>, ty: Scalar) -> Val<'c> {
        let (inside, zero) = (self.contains(offsets, ty), offsets.code.literal(0u32));
        let start = self.start.or_unless(self.contains(zero, ty), Self::zeros(self.size));
        inside.select(start.gather(ty, inside.select(offsets, zero), 1), offsets.code.zero(ty, 1))
    }

    fn store(self, offset: Val<'c>, value: Val<'c>) {
        offset.code.if_then(self.contains(offset, value.ty), "store", || self.start.index(offset, 1).store(value));
    }

    /// Gives what `access` does with the address of a `ty`, or zero if that is out of range.
    fn update(self, offset: Val<'c>, ty: Scalar, access: impl FnOnce(Ptr<'c>) -> Val<'c>) -> Val<'c> {
        let (code, old) = (offset.code, offset.code.var(offset.code.zero(ty, 1)));
        code.if_then(self.contains(offset, ty), "atomic", || old.set(access(self.start.index(offset, 1))));
        old.get()
    }

    /// The address of a run of consecutive lanes. Its first lanes may lie before the start, and so be masked off.
    fn run_at(self, offsets: Val<'c>, first: usize) -> Ptr<'c> {
        self.start.index(offsets.extract(first as u32).bitcast(Scalar::I32), 1)
    }
}

/// An address whose operands have been evaluated.
struct Access<'c> {
    /// Aligned.
    offsets: Lanes<'c>,
    /// The index of the buffer, or `None` for workgroup memory.
    buffer: Option<Lanes<'c>>,
    stride: Option<Stride>,
}

impl<'c> Access<'c> {
    /// What a lane needs to make the access on its own: these, then the offset, then any buffer.
    fn arguments(&self, others: impl IntoIterator<Item = Lanes<'c>>) -> Vec<Lanes<'c>> {
        others.into_iter().chain([self.offsets.clone()]).chain(self.buffer.clone()).collect()
    }

    /// The access to the word that many after this one.
    fn word(&self, position: usize) -> Self {
        let offsets = self.offsets.map(|offset| offset + position as u32 * WORD_BYTES);
        Self { offsets, buffer: self.buffer.clone(), stride: self.stride }
    }

    /// The length of the runs in which the offset grows by this much, if there are any.
    fn run(&self, step: u32) -> Option<usize> {
        self.stride.filter(|stride| stride.step == step && stride.run >= MIN_RUN).map(|stride| stride.run)
    }
}

impl<'c> Evaluator<'_, 'c> {
    /// The size of the buffer that each lane of a `U32` names.
    pub(super) fn buffer_size(&self, index: Val<'c>) -> Val<'c> {
        let Some(last) = self.context.buffers.checked_sub(1) else { return self.code.zero(Scalar::U32, index.lanes()) };
        let sizes = field!(self.context.bindings, Bindings.buffers).at(offset_of!(BufferView, size));
        let size = match index.lanes() {
            1 => sizes.index(index.min(last), size_of::<BufferView>()).load_invariant(Scalar::U32),
            _ => sizes.gather(Scalar::U32, index.min(last), size_of::<BufferView>()),
        };
        index.less(last + 1).select(size, 0u32)
    }

    /// The buffer with a scalar index, or else workgroup memory.
    fn view(&self, buffer: Option<Val<'c>>) -> View<'c> {
        let Some(index) = buffer else {
            let workgroup = self.workgroup.as_ref().expect("only a compute stage has workgroup memory");
            return View { start: workgroup.memory, size: self.code.literal(workgroup.memory_bytes) };
        };
        let size = self.buffer_size(index);
        let start = self.context.buffers.checked_sub(1).map_or_else(
            || View::zeros(size),
            |last| {
                let views = field!(self.context.bindings, Bindings.buffers);
                field!(views.index(index.min(last), size_of::<BufferView>()), BufferView.start)
            },
        );
        View { start, size }
    }
}

impl<'c> Emitter<'_, '_, 'c> {
    fn storage_access(&self, address: Address<Node>, alignment: u32) -> Access<'c> {
        let lanes = self.code.machine.register_lanes();
        let stride = self.stage.uniformity.strides.get(&address.offset);
        Access {
            offsets: self.value(address.offset).map(|offset| offset & !(alignment - 1)),
            buffer: if let Storage::Buffer(index) = address.storage { Some(self.value(index)) } else { None },
            stride: stride.map(|stride| Stride { run: stride.run.min(lanes), ..*stride }),
        }
    }

    /// The storage of an access, if all lanes agree on it.
    fn shared_view(&self, access: &Access<'c>) -> Option<View<'c>> {
        Some(self.evaluator.view(access.buffer.as_ref().map_or(Some(None), |index| index.uniform().map(Some))?))
    }

    /// The storage and offset of one lane, from the end of its [`Access::arguments`].
    fn lane_view(&self, arguments: &[Val<'c>]) -> (View<'c>, Val<'c>) {
        (self.evaluator.view(arguments.get(1).copied()), arguments[0])
    }

    /// Makes a register from what `part` gives for the run that starts at each lane.
    fn by_runs(&self, run: usize, part: impl FnMut(usize) -> Val<'c>) -> Val<'c> {
        Val::concatenate(&(0..self.code.machine.register_lanes()).step_by(run).map(part).collect::<Vec<_>>())
    }

    /// Loads consecutive scalars of these types. If there are several, they are words.
    pub(super) fn load(&self, address: Address<Node>, types: &[Scalar]) -> Vec<Lanes<'c>> {
        let access = self.storage_access(address, alignment(types[0], false));
        match self.shared_view(&access) {
            Some(view) if types.len() > 1 && access.run(0).is_none() => self.load_row(view, &access, types),
            _ => types.iter().enumerate().map(|(word, &ty)| self.load_scalar(&access.word(word), ty)).collect(),
        }
    }

    fn load_each_lane(&self, access: &Access<'c>, ty: Scalar) -> Lanes<'c> {
        self.map_lanes(self.mask.get().bits(), &access.arguments([]), ty, |_, arguments| {
            let (view, offset) = self.lane_view(arguments);
            view.load(offset, ty)
        })
    }

    fn load_row(&self, view: View<'c>, access: &Access<'c>, types: &[Scalar]) -> Vec<Lanes<'c>> {
        let (code, words, lanes) = (self.code, types.len(), self.code.machine.register_lanes());
        let row_bytes = words as u32 * WORD_BYTES;
        let is_packed = access.run(row_bytes) == Some(lanes);
        let (offsets, bytes) = match is_packed {
            true => (access.offsets.clone(), row_bytes),
            false => (self.mask.get().select(&access.offsets, &code.literal(0u32).into()), size_of::<Row>() as u32),
        };
        let load = |register| -> Vec<_> {
            if !is_packed {
                return load_rows(&view.start.addresses(offsets.register(register), 1)).into();
            }
            let all = view.run_at(offsets.register(register), 0).load(Scalar::F32, words * lanes);
            (0..words).map(|word| all.shuffle((0..lanes).map(|lane| lane * words + word))).collect()
        };
        let results: Vec<_> = types.iter().map(|&ty| LanesVar::zeroed(code, ty, Some(self.stage.registers))).collect();
        code.if_else(offsets.map(|offsets| !view.contains_bytes(offsets, bytes)).any(), |is_partial| {
            let registers: Vec<_> = (0..self.stage.registers).filter(|_| !is_partial).map(load).collect();
            for (word, (result, &ty)) in results.iter().zip(types).enumerate() {
                result.set(&match is_partial {
                    true => self.load_each_lane(&access.word(word), ty),
                    false => registers.iter().map(|row| row[word].bitcast(ty)).collect(),
                });
            }
        });
        results.iter().map(LanesVar::get).collect()
    }

    fn load_scalar(&self, access: &Access<'c>, ty: Scalar) -> Lanes<'c> {
        let Some(view) = self.shared_view(access) else { return self.load_each_lane(access, ty) };
        let (code, offsets) = (self.code, &access.offsets);
        if let Some(offset) = offsets.uniform() {
            return view.load(offset, ty).into();
        }
        if let Some(run) = access.run(0) {
            let broadcast = |offsets: Val<'c>, first| view.load(offsets.extract(first as u32), ty).splat(run);
            return offsets.map(|offsets| self.by_runs(run, |first| broadcast(offsets, first)));
        }
        let gather = || offsets.map(|offsets| view.gather(offsets, ty));
        let Some(run) = access.run(ty.bytes()) else { return gather() };
        let inside = offsets.map(|offsets| view.contains(offsets, ty));
        if code.machine.has_mask_registers() {
            return Lanes::combine([offsets, &inside], |[offsets, inside]| {
                self.by_runs(run, |first| {
                    view.run_at(offsets, first).load_masked(ty, inside.shuffle(first..first + run))
                })
            });
        }
        let whole = || offsets.map(|offsets| self.by_runs(run, |first| view.run_at(offsets, first).load(ty, run)));
        let result = LanesVar::zeroed(code, ty, Some(self.stage.registers));
        let is_partial = inside.map(|inside| !inside).any();
        code.if_else(is_partial, |is_partial| result.set(&if is_partial { gather() } else { whole() }));
        result.get()
    }

    /// Stores consecutive scalars. If there are several, they are words.
    pub(super) fn write(&self, address: Address<Node>, values: &[Node]) {
        let values: Vec<_> = values.iter().map(|&value| self.value(value).map(Val::canonical)).collect();
        let access = self.storage_access(address, alignment(values[0].part(0).ty, false));
        let writers = self.mask.get().and(&self.live.get());
        match &values[..] {
            [value] => self.write_scalar(&access, &writers, value),
            _ => self.write_row(&access, &writers, &values),
        }
    }

    fn write_each_lane(&self, access: &Access<'c>, writers: &Lanes<'c>, values: &[Lanes<'c>]) {
        self.for_each_lane(writers.bits(), &access.arguments(values.iter().cloned()), |_, arguments| {
            let (view, offset) = self.lane_view(&arguments[values.len()..]);
            (0..)
                .zip(&arguments[..values.len()])
                .for_each(|(word, &value)| view.store(offset + word * WORD_BYTES, value));
        });
    }

    fn write_row(&self, access: &Access<'c>, writers: &Lanes<'c>, values: &[Lanes<'c>]) {
        let (code, words, lanes) = (self.code, values.len(), self.code.machine.register_lanes());
        let (view, row_bytes) =
            (self.shared_view(access).expect("a row lies in one storage"), words as u32 * WORD_BYTES);
        let is_packed = access.run(row_bytes) == Some(lanes);
        let store = |register| {
            let offsets = access.offsets.register(register);
            let row =
                [0, 1, 2, 3].map(|word: usize| values[word.min(words - 1)].register(register).bitcast(Scalar::F32));
            if !is_packed {
                return store_rows(&view.start.addresses(offsets, 1), row, words);
            }
            let interleaved = (0..words * lanes).map(|at| at % words * lanes + at / words);
            view.run_at(offsets, 0).store(Val::concatenate(&row).shuffle(interleaved));
        };
        let enabled = writers.and(&access.offsets.map(|offsets| view.contains_bytes(offsets, row_bytes)));
        code.if_else(enabled.map(|enabled| !enabled).any(), |is_partial| match is_partial {
            true => self.write_each_lane(access, writers, values),
            false => (0..self.stage.registers).for_each(store),
        });
    }

    fn write_scalar(&self, access: &Access<'c>, writers: &Lanes<'c>, value: &Lanes<'c>) {
        let (code, ty, view) = (self.code, value.part(0).ty, self.shared_view(access));
        let each_lane = || self.write_each_lane(access, writers, std::slice::from_ref(value));
        if let (Some(view), Some(offset), Some(value)) = (view, access.offsets.uniform(), value.uniform()) {
            code.if_then(writers.any(), "write", || view.store(offset, value));
            return;
        }
        let (Some(view), Some(run)) = (view, access.run(ty.bytes())) else { return each_lane() };
        let enabled = writers.and(&access.offsets.map(|offsets| view.contains(offsets, ty)));
        let each_run = |store: &dyn Fn(Ptr<'c>, Val<'c>, Val<'c>)| {
            for register in 0..self.stage.registers {
                for first in (0..code.machine.register_lanes()).step_by(run) {
                    let [value, enabled] =
                        [value, &enabled].map(|it| it.register(register).shuffle(first..first + run));
                    store(view.run_at(access.offsets.register(register), first), value, enabled);
                }
            }
        };
        if code.machine.has_mask_registers() {
            return each_run(&Ptr::store_masked);
        }
        // Lanes that are switched off must not be written back, since another thread may own them.
        code.if_else(enabled.map(|enabled| !enabled).any(), |is_partial| match is_partial {
            true => each_lane(),
            false => each_run(&|address, value, _| address.store(value)),
        });
    }

    pub(super) fn atomic(&self, op: AtomicOp<Node>, address: Address<Node>, value: Node) -> Lanes<'c> {
        let (ty, value) = (self.stage.graph.nodes[value].ty, self.value(value));
        let (access, writers) =
            (self.storage_access(address, alignment(ty, true)), self.mask.get().and(&self.live.get()));
        if access.buffer.is_some()
            && let (Some(view), Some(offset), Some(binary)) =
                (self.shared_view(&access), access.offsets.uniform(), op.binary())
        {
            let locked = |total| view.update(offset, ty, |address| address.atomic(op.map(|_| total), total));
            return self.combined_atomic(binary, &writers, view.contains(offset, ty), &value, locked);
        }
        let expected = op.expected().map_or_else(|| self.code.zero(ty, 1).into(), |expected| self.value(expected));
        self.map_lanes(writers.bits(), &access.arguments([value, expected]), ty, |_, arguments| {
            let (value, op, (view, offset)) = (arguments[0], op.map(|_| arguments[1]), self.lane_view(&arguments[2..]));
            view.update(offset, ty, |address| {
                if access.buffer.is_some() {
                    return address.atomic(op, value);
                }
                // One thread runs the whole workgroup, so its memory needs no locked instruction.
                let old = address.load(ty, 1);
                address.store(match (op.binary(), op.expected()) {
                    (Some(op), _) => old.binary(op, value),
                    (_, Some(expected)) => old.equals(expected).select(value, old),
                    _ => value,
                });
                old
            })
        })
    }

    /// Combines the lanes' values, applies the total with one `locked` operation, and gives each lane what it would have
    /// found had they gone in order.
    fn combined_atomic(
        &self,
        op: BinaryOp,
        writers: &Lanes<'c>,
        is_in_range: Val<'c>,
        value: &Lanes<'c>,
        locked: impl FnOnce(Val<'c>) -> Val<'c>,
    ) -> Lanes<'c> {
        let (code, ty) = (self.code, value.part(0).ty);
        let identity = match op {
            BinaryOp::Min => *eval::range(ty).end(),
            BinaryOp::Max => *eval::range(ty).start(),
            BinaryOp::And => -1,
            _ => 0,
        };
        let total = code.var(code.literal(Literal::from_bits(ty, identity as u64)));
        let earlier = self.map_lanes(writers.bits(), std::slice::from_ref(value), ty, |_, arguments| {
            let earlier = total.get();
            total.set(earlier.binary(if op == BinaryOp::Subtract { BinaryOp::Add } else { op }, arguments[0]));
            earlier
        });
        let (old, zero) = (code.var(code.zero(ty, 1)), code.zero(ty, 1));
        code.if_then(writers.any(), "combined", || old.set(locked(total.get())));
        let old = old.get();
        Lanes::combine([writers, &earlier], |[writes, earlier]| {
            (writes & is_in_range).select(old.binary(op, earlier), zero)
        })
    }
}
