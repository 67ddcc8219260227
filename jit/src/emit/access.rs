//! A storage and its bounds, and the offsets at which the lanes of a vector reach it.

use crate::abi::Row;
use crate::llvm::{Lanes, Ptr, Val, load_rows};
use crate::opt::Stride;
use qlpipe_mir::Scalar;

/// A shorter run of lanes than this is not worth an access of its own.
pub(super) const MIN_RUN: usize = 4;
pub(super) const WORD_BYTES: u32 = 4;
pub(super) const ROW_WORDS: usize = size_of::<Row>() / WORD_BYTES as usize;

/// Where a storage is. Its size is below 2^31, so an offset that is in range is not negative as an `I32`.
#[derive(Clone, Copy)]
pub(super) struct View<'c> {
    pub start: Ptr<'c>,
    pub size: Val<'c>,
}

impl<'c> View<'c> {
    /// What a load that is out of range reads.
    pub fn zeros(size: Val<'c>) -> Ptr<'c> {
        size.code.table("qlpipe.zeros", &[0; 2])
    }

    /// Whether a `ty` at each offset lies within it.
    pub fn contains(self, offsets: Val<'c>, ty: Scalar) -> Val<'c> {
        self.contains_bytes(offsets, ty.bytes())
    }

    pub fn contains_bytes(self, offsets: Val<'c>, bytes: u32) -> Val<'c> {
        offsets.less(self.size - self.size.min(bytes - 1))
    }

    pub fn load(self, offset: Val<'c>, ty: Scalar) -> Val<'c> {
        self.start.index(offset, 1).or_unless(self.contains(offset, ty), Self::zeros(self.size)).load(ty, 1)
    }

    pub fn gather(self, offsets: Val<'c>, ty: Scalar) -> Val<'c> {
        let (inside, zero) = (self.contains(offsets, ty), offsets.code.literal(0u32));
        let start = self.start.or_unless(self.contains(zero, ty), Self::zeros(self.size));
        inside.select(start.gather(ty, inside.select(offsets, zero), 1), offsets.code.zero(ty, 1))
    }

    pub fn store(self, offset: Val<'c>, value: Val<'c>) {
        offset.code.if_then(self.contains(offset, value.ty), "store", || self.start.index(offset, 1).store(value));
    }

    /// Gives what `access` does with the address of a `ty`, or zero if that is out of range.
    pub fn update(self, offset: Val<'c>, ty: Scalar, access: impl FnOnce(Ptr<'c>) -> Val<'c>) -> Val<'c> {
        let (code, old) = (offset.code, offset.code.var(offset.code.zero(ty, 1)));
        code.if_then(self.contains(offset, ty), "atomic", || old.set(access(self.start.index(offset, 1))));
        old.get()
    }

    /// The address of a run of consecutive lanes. Its first lanes may lie before the start, and so be masked off.
    pub fn run_at(self, offsets: Val<'c>, first: usize) -> Ptr<'c> {
        self.start.index(offsets.extract(first as u32).bitcast(Scalar::I32), 1)
    }
}

/// An address whose operands have been evaluated.
#[derive(Clone)]
pub(super) struct Access<'c> {
    /// Aligned.
    pub offsets: Lanes<'c>,
    /// The index of the buffer, or `None` for workgroup memory.
    pub buffer: Option<Lanes<'c>>,
    pub stride: Stride,
}

impl<'c> Access<'c> {
    /// What a lane needs to make the access on its own: these, then the offset, then any buffer.
    pub fn arguments(&self, others: impl IntoIterator<Item = Lanes<'c>>) -> Vec<Lanes<'c>> {
        others.into_iter().chain([self.offsets.clone()]).chain(self.buffer.clone()).collect()
    }

    /// The access to the word that many after this one.
    pub fn word(&self, position: usize) -> Self {
        let offsets = self.offsets.map(|offset| offset + position as u32 * WORD_BYTES);
        Self { offsets, buffer: self.buffer.clone(), stride: self.stride }
    }

    /// Whether the offsets of all registers have its stride.
    pub fn has_stride(&self) -> Val<'c> {
        let (bases, distances): (Vec<_>, Vec<_>) = (0..self.lanes()).map(|lane| self.stride.base_of(lane)).unzip();
        let differs = |offsets: Val<'c>| {
            (offsets - offsets.shuffle(bases.clone())).not_equals(offsets.code.vector(distances.clone()))
        };
        !self.offsets.map(differs).any()
    }

    /// The length of the runs in which the offset grows by this much, if there are any.
    pub fn run(&self, step: u32) -> Option<usize> {
        Some(self.stride.run(step).min(self.lanes())).filter(|&run| run >= MIN_RUN)
    }

    /// Whether each lane's offset is a constant distance from the first lane's, so that one address serves a register.
    pub fn has_constant_distances(&self) -> bool {
        self.stride.base_of(self.lanes() - 1).0 == 0
    }

    /// How many lanes a register has.
    pub fn lanes(&self) -> usize {
        self.offsets.part(0).code.machine.register_lanes()
    }

    /// Whether a register's rows of that many words follow each other, and are short enough to be moved as one vector.
    pub fn is_packed(&self, words: usize) -> bool {
        words <= ROW_WORDS && self.run(words as u32 * WORD_BYTES) == Some(self.lanes())
    }

    /// The lanes of a register whose offset no earlier lane is known to have, and each lane's position among those.
    pub fn distinct_lanes(&self) -> (Vec<usize>, Vec<usize>) {
        let distinct: Vec<_> = (0..self.lanes()).filter(|&lane| self.stride.first_equal(lane) == lane).collect();
        let position = |lane| distinct.partition_point(|&own| own < self.stride.first_equal(lane));
        let positions = (0..self.lanes()).map(position).collect();
        (distinct, positions)
    }

    /// Makes a register from what `part` gives for the run that starts at each lane. Equal runs share a part.
    pub fn by_runs(&self, run: usize, mut part: impl FnMut(usize) -> Val<'c>) -> Val<'c> {
        let mut parts = Vec::new();
        for first in (0..self.lanes()).step_by(run) {
            let equal = parts.get(self.stride.first_equal(first) / run).copied();
            parts.push(equal.unwrap_or_else(|| part(first)));
        }
        Val::concatenate(&parts)
    }

    /// The address of each lane of a register. All must be in range, so that no sum of steps wraps.
    pub fn addresses(&self, view: View<'c>, register: usize) -> Vec<Ptr<'c>> {
        let bases = view.start.addresses(self.offsets.register(register), 1);
        let address = |(base, distance): (usize, u32)| bases[base].index(distance.cast_signed(), 1);
        (0..self.lanes()).map(|lane| address(self.stride.base_of(lane))).collect()
    }

    /// The four words that lie `skipped` words after each lane's address, as a register for each word.
    pub fn load_rows(&self, addresses: &[Ptr<'c>], skipped: usize) -> [Val<'c>; 4] {
        let (distinct, positions) = self.distinct_lanes();
        let addresses: Vec<_> =
            distinct.iter().map(|&lane| addresses[lane].at(skipped * WORD_BYTES as usize)).collect();
        if distinct.len() == self.lanes() {
            return load_rows(&addresses);
        }
        let rows: Vec<_> = addresses.iter().map(|address| address.load(Scalar::F32, ROW_WORDS)).collect();
        let rows = Val::concatenate(&rows);
        std::array::from_fn(|word| rows.shuffle(positions.iter().map(|row| row * ROW_WORDS + word)))
    }
}
