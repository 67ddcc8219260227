//! Loads and stores on storage buffers and workgroup memory. Every access is checked against the size.
//!
//! | Addresses | Load | Store |
//! |---|---|---|
//! | Uniform, or equal within runs of lanes | A scalar load and a broadcast | One scalar store, if the value is uniform too |
//! | Consecutive within runs of lanes | A vector load | A vector store |
//! | At constant distances, in optimised code | Scalar loads from one address | Scalar stores to one address |
//! | Any other | A gather | A lane at a time |
//!
//! A row of adjacent words is transposed instead, unless it is partly out of range or, for a store, a lane is off. Lanes
//! that are known to have one address share a load. Where addresses are only likely to have such a pattern, a test
//! chooses between that way and the general one.

use super::access::{Access, MIN_RUN, ROW_WORDS, View, WORD_BYTES};
use super::{Emitter, Evaluator};
use crate::abi::{Bindings, BufferView};
use crate::llvm::{Lanes, LanesVar, Ptr, Val, field, store_rows};
use crate::opt::{Node, Stride};
use qlpipe_mir::{Address, Scalar, Storage, alignment};
use std::mem::offset_of;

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
    pub(super) fn storage_access(&self, address: Address<Node>, alignment: u32) -> Access<'c> {
        let stride = self.stage.uniformity.strides.get(&address.offset).unwrap_or(&Stride::UNKNOWN);
        Access {
            offsets: self.value(address.offset).map(|offset| offset & !(alignment - 1)),
            buffer: if let Storage::Buffer(index) = address.storage { Some(self.value(index)) } else { None },
            stride: stride.filter(|step| step.is_multiple_of(alignment)),
        }
    }

    /// Emits an access to that many bytes in each lane. If its likely stride allows a faster way, it is emitted for that too.
    fn with_best_stride(
        &self,
        address: Address<Node>,
        [alignment, bytes]: [u32; 2],
        results: &[Scalar],
        emit: impl Fn(Access<'c>) -> Vec<Lanes<'c>>,
    ) -> Vec<Lanes<'c>> {
        let certain = self.storage_access(address, alignment);
        let stride = self.stage.uniformity.likely_strides.get(&address.offset).unwrap_or(&Stride::UNKNOWN);
        let likely = Access { stride: stride.filter(|step| step.is_multiple_of(alignment)), ..certain.clone() };
        let rank = |access: &Access<'c>| {
            // Equal addresses make only loads faster.
            let longest_run = access.run(bytes).max(access.run(0).filter(|_| !results.is_empty()));
            (longest_run, access.has_constant_distances())
        };
        let may_gain = certain.offsets.uniform().is_none() && self.shared_view(&certain).is_some();
        if !may_gain || rank(&likely) <= rank(&certain) {
            return emit(certain);
        }
        let vars: Vec<_> =
            results.iter().map(|&ty| LanesVar::zeroed(self.code, ty, Some(self.stage.registers))).collect();
        self.code.if_else(likely.has_stride(), |holds| {
            let values = emit(if holds { &likely } else { &certain }.clone());
            vars.iter().zip(&values).for_each(|(var, value)| var.set(value));
        });
        vars.iter().map(LanesVar::get).collect()
    }

    /// The storage of an access, if all lanes agree on it.
    pub(super) fn shared_view(&self, access: &Access<'c>) -> Option<View<'c>> {
        Some(self.evaluator.view(access.buffer.as_ref().map_or(Some(None), |index| index.uniform().map(Some))?))
    }

    /// The storage and offset of one lane, from the end of its [`Access::arguments`].
    pub(super) fn lane_view(&self, arguments: &[Val<'c>]) -> (View<'c>, Val<'c>) {
        (self.evaluator.view(arguments.get(1).copied()), arguments[0])
    }

    /// Loads consecutive scalars of these types. If there are several, they are words.
    pub(super) fn load(&self, address: Address<Node>, types: &[Scalar]) -> Vec<Lanes<'c>> {
        let sizes = [alignment(types[0], false), types[0].bytes() * types.len() as u32];
        self.with_best_stride(address, sizes, types, |access| match self.shared_view(&access) {
            Some(view) if types.len() > 1 && access.run(0) != Some(access.lanes()) => {
                self.load_row(view, access, types)
            }
            _ => types.iter().enumerate().map(|(word, &ty)| self.load_scalar(&access.word(word), ty)).collect(),
        })
    }

    fn load_each_lane(&self, access: &Access<'c>, types: &[Scalar]) -> Vec<Lanes<'c>> {
        self.map_lanes_to_many(self.mask.get().bits(), &access.arguments([]), types, |_, arguments| {
            let (view, offset) = self.lane_view(arguments);
            (0..).zip(types).map(|(word, &ty)| view.load(offset + word * WORD_BYTES, ty)).collect()
        })
    }

    fn load_row(&self, view: View<'c>, mut access: Access<'c>, types: &[Scalar]) -> Vec<Lanes<'c>> {
        let (code, words, lanes) = (self.code, types.len(), access.lanes());
        // An inactive lane's offset may be anything, unless it follows a pattern.
        if access.stride == Stride::UNKNOWN {
            access.offsets = self.mask.get().select(&access.offsets, &code.literal(0u32).into());
        }
        let load = |register| -> Vec<_> {
            if !access.is_packed(words) {
                let addresses = access.addresses(view, register);
                return (0..words).step_by(ROW_WORDS).flat_map(|word| access.load_rows(&addresses, word)).collect();
            }
            let all = view.run_at(access.offsets.register(register), 0).load(Scalar::F32, words * lanes);
            (0..words).map(|word| all.shuffle((0..lanes).map(|lane| lane * words + word))).collect()
        };
        let bytes = WORD_BYTES * if access.is_packed(words) { words } else { words.next_multiple_of(ROW_WORDS) } as u32;
        let results: Vec<_> = types.iter().map(|&ty| LanesVar::zeroed(code, ty, Some(self.stage.registers))).collect();
        code.if_else(access.offsets.map(|offsets| !view.contains_bytes(offsets, bytes)).any(), |is_partial| {
            let values = if is_partial {
                self.load_each_lane(&access, types)
            } else {
                let registers: Vec<_> = (0..self.stage.registers).map(load).collect();
                let word = |(word, &ty): (usize, _)| registers.iter().map(|row| row[word].bitcast(ty)).collect();
                types.iter().enumerate().map(word).collect()
            };
            results.iter().zip(&values).for_each(|(result, value)| result.set(value));
        });
        results.iter().map(LanesVar::get).collect()
    }

    fn load_scalar(&self, access: &Access<'c>, ty: Scalar) -> Lanes<'c> {
        let Some(view) = self.shared_view(access) else { return self.load_each_lane(access, &[ty]).remove(0) };
        let (code, offsets) = (self.code, &access.offsets);
        if let Some(offset) = offsets.uniform() {
            return view.load(offset, ty).into();
        }
        if let Some(run) = access.run(0) {
            let broadcast = |offsets: Val<'c>, first| view.load(offsets.extract(first as u32), ty).splat(run);
            return offsets.map(|offsets| access.by_runs(run, |first| broadcast(offsets, first)));
        }
        let (distinct, positions) = access.distinct_lanes();
        let gather = || match distinct.len() {
            count if count < MIN_RUN || count == access.lanes() => offsets.map(|offsets| view.gather(offsets, ty)),
            _ => offsets.map(|all| view.gather(all.shuffle(distinct.clone()), ty).shuffle(positions.clone())),
        };
        let run = access.run(ty.bytes());
        if run.is_none() && !(self.uses_one_address(access) && distinct.len() == access.lanes()) {
            return gather();
        }
        let inside = offsets.map(|offsets| view.contains(offsets, ty));
        if let Some(run) = run.filter(|_| code.machine.has_mask_registers()) {
            return Lanes::combine([offsets, &inside], |[offsets, inside]| {
                access.by_runs(run, |first| {
                    view.run_at(offsets, first).load_masked(ty, inside.shuffle(first..first + run))
                })
            });
        }
        let in_register = |register| match run {
            Some(run) => access.by_runs(run, |first| view.run_at(offsets.register(register), first).load(ty, run)),
            None => Ptr::load_each(ty, &access.addresses(view, register)),
        };
        let whole = || (0..self.stage.registers).map(in_register).collect();
        let result = LanesVar::zeroed(code, ty, Some(self.stage.registers));
        let is_partial = inside.map(|inside| !inside).any();
        code.if_else(is_partial, |is_partial| result.set(&if is_partial { gather() } else { whole() }));
        result.get()
    }

    /// Stores consecutive scalars. If there are several, they are words.
    pub(super) fn write(&self, address: Address<Node>, values: &[Node]) {
        let values: Vec<_> = values.iter().map(|&value| self.value(value).map(Val::canonical)).collect();
        let (ty, writers) = (values[0].part(0).ty, self.mask.get().and(&self.live.get()));
        self.with_best_stride(address, [alignment(ty, false), ty.bytes() * values.len() as u32], &[], |access| {
            match &values[..] {
                [value] => self.write_scalar(&access, &writers, value),
                _ => self.write_row(&access, &writers, &values),
            }
            Vec::new()
        });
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
        let row = |register, first: usize| {
            [0, 1, 2, 3].map(|word| values[(first + word).min(words - 1)].register(register).bitcast(Scalar::F32))
        };
        let store = |register| {
            if access.is_packed(words) {
                let interleaved = (0..words * lanes).map(|at| at % words * lanes + at / words);
                let address = view.run_at(access.offsets.register(register), 0);
                return address.store(Val::concatenate(&row(register, 0)).shuffle(interleaved));
            }
            let addresses = access.addresses(view, register);
            for first in (0..words).step_by(ROW_WORDS) {
                let addresses: Vec<_> = addresses.iter().map(|it| it.at(first * WORD_BYTES as usize)).collect();
                store_rows(&addresses, row(register, first), ROW_WORDS.min(words - first));
            }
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
        let run = access.run(ty.bytes());
        let Some(view) = view.filter(|_| run.is_some() || self.uses_one_address(access)) else { return each_lane() };
        let enabled = writers.and(&access.offsets.map(|offsets| view.contains(offsets, ty)));
        // Lanes that are switched off must not be written back, since another thread may own them.
        let if_all_enabled = |store_all: &dyn Fn()| {
            code.if_else(
                enabled.map(|enabled| !enabled).any(),
                |is_partial| if is_partial { each_lane() } else { store_all() },
            );
        };
        let Some(run) = run else {
            return if_all_enabled(&|| {
                for register in 0..self.stage.registers {
                    let (addresses, value) = (access.addresses(view, register), value.register(register));
                    (0u32..).zip(addresses).for_each(|(lane, address)| address.store(value.extract(lane)));
                }
            });
        };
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
        if_all_enabled(&|| each_run(&|address, value, _| address.store(value)));
    }

    /// Whether scattered lanes are reached at constant distances from one address, which makes for longer code.
    fn uses_one_address(&self, access: &Access<'c>) -> bool {
        self.stage.has_fast_paths && access.offsets.uniform().is_none() && access.has_constant_distances()
    }
}
