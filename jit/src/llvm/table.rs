//! Look-ups in small tables. Where the machine can permute across registers, that takes a fraction of a gather's time.

use super::{Code, Val};
use qlpipe_mir::Scalar;

/// The most registers that are faster to permute than to gather from, where a permute reads two of them, and one.
const MAX_PAIRED_REGISTERS: usize = 16;
const MAX_SINGLE_REGISTERS: usize = 4;

/// The halves of a word that may be other than zero.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Halves {
    Low,
    Both,
}

impl<'c> Code<'c> {
    /// Constant words as the registers that [`Val::look_up_in`] takes, if that is faster than a gather.
    pub fn table_in_registers(&'c self, words: &[u32]) -> Option<Vec<Val<'c>>> {
        let (machine, lanes) = (self.machine, self.machine.register_lanes());
        let registers = words.len().div_ceil(lanes).next_power_of_two();
        let most = if machine.permute(Scalar::U32).is_some() { MAX_PAIRED_REGISTERS } else { MAX_SINGLE_REGISTERS };
        machine.permute_register().filter(|_| registers <= most && !self.is_unoptimized)?;
        let word = |at: usize| words.get(at).copied().unwrap_or(0);
        Some((0..registers).map(|register| self.vector((register * lanes..(register + 1) * lanes).map(word))).collect())
    }
}

impl Val<'_> {
    /// For each lane, the entry at that position in a power of two of registers. Higher bits of a position are ignored.
    /// The machine must have a [`permute`](crate::Machine::permute) for the type, or for words a
    /// [`permute_register`](crate::Machine::permute_register).
    pub fn look_up_in(self, registers: &[Self]) -> Self {
        let code = self.code;
        let call = |name, arguments: &[_]| registers[0].with(code.call(code.declare_intrinsic(name, &[]), arguments));
        match (registers, code.machine.permute(self.ty)) {
            ([only], _) => call(code.machine.permute_register().expect("the machine has one"), &[only.raw, self.raw]),
            ([low, high], Some(permute)) => call(permute, &[low.raw, self.raw, high.raw]),
            _ => {
                let (low, high) = registers.split_at(registers.len() / 2);
                let is_low = (self & self.number((low.len() * self.lanes()) as u32)).equals(self.number(0));
                is_low.select(self.look_up_in(low), self.look_up_in(high))
            }
        }
    }

    /// Whether these positions fill a register that can be permuted.
    fn can_permute(self) -> bool {
        let machine = self.code.machine;
        machine.permute(self.ty).is_some() && self.lanes() * self.ty.bits() as usize == 32 * machine.register_lanes()
    }

    /// For each lane, the word at that position in a constant table. Each name stands for one table.
    pub fn look_up_words(self, name: &str, table: &[u32]) -> Self {
        match self.can_permute().then(|| self.code.table_in_registers(table)).flatten() {
            Some(registers) => self.look_up_in(&registers),
            None => self.code.table(name, table).gather(Scalar::U32, self, size_of::<u32>()),
        }
    }

    /// Replaces each half of a `U32` by the linear value of its low byte.
    pub fn decode_srgb(self, used: Halves) -> Self {
        let (halves, table) = (self.bitcast(Scalar::U16), qlpipe_mir::srgb::fixed_point_table());
        if !halves.can_permute() {
            let half = |shift: u32| {
                ((self >> shift) & 0xffu32).look_up_words("qlpipe.srgb.fixed", &table.map(u32::from)) << shift
            };
            return if used == Halves::Low { half(0) } else { half(0) | half(16) };
        }
        let registers = table.chunks(halves.lanes()).map(|entries| self.code.vector(entries.to_vec()));
        halves.look_up_in(&registers.collect::<Vec<_>>()).bitcast(Scalar::U32)
    }
}
