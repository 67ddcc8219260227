//! Reads of the columns of a bilinear sample: some words of a texture's row, each with the word below it.

use super::Evaluator;
use super::read::{by_word, padded, prefers_gathers};
use super::window::{Spans, Window};
use crate::abi::WORD;
use crate::llvm::{Lanes, Pairing, Ptr, Val, load_halves, load_rows};
use qlpipe_mir::Scalar;

/// Up to four columns, from the word `index + offset` on.
#[derive(Clone, Copy)]
pub(super) struct Columns<'e, 'a, 'c> {
    pub evaluator: &'e Evaluator<'a, 'c>,
    /// The padded start of the texture, and the greatest index from there that a row may be loaded at.
    pub start: Ptr<'c>,
    pub last_row: Val<'c>,
    pub index: &'e Lanes<'c>,
    pub offset: u32,
    pub count: usize,
    pub pairing: Pairing,
}

impl<'c> Columns<'_, '_, 'c> {
    /// Two parts of each column, whose lower word is `pitch` words on.
    pub fn read(self, pitch: &Lanes<'c>) -> Vec<Lanes<'c>> {
        let evaluator = self.evaluator;
        let has_windows = evaluator.code.machine.permute(Scalar::U32).is_some();
        match pitch.uniform() {
            _ if !evaluator.stage.has_fast_paths || self.index.uniform().is_some() => self.by_lane(pitch),
            Some(pitch) if has_windows => self.by_window(pitch),
            Some(pitch) if self.count <= 2 && evaluator.has_spans() => self.by_spans(pitch),
            // Neighbouring lanes are mostly in one level of a mipmap.
            None if !has_windows => evaluator.either(pitch.lanes_differ(), 2 * self.count, |differs| match differs {
                true => self.by_lane(pitch),
                false => self.by_lane(&pitch.part(0).extract(0u32).into()),
            }),
            _ => self.by_lane(pitch),
        }
    }

    /// The upper row's index in one register, not yet clamped.
    fn upper(self, register: usize) -> Val<'c> {
        padded(self.index.part(register), self.offset)
    }

    fn by_lane(self, pitch: &Lanes<'c>) -> Vec<Lanes<'c>> {
        let Self { evaluator, start, last_row, index, .. } = self;
        let in_register = |register| match pitch.uniform() {
            // Both rows then have the same indices, which need taking out of their register only once.
            Some(pitch) => {
                let pitch = pitch.min(last_row);
                let indices = self.upper(register).min(last_row - pitch);
                self.load([(start, indices), (start.index(pitch, WORD), indices)])
            }
            None => {
                let (upper, pitch) = (self.upper(register), pitch.part(register));
                self.load([upper.splat(pitch.lanes()), upper + pitch].map(|at| (start, at.min(last_row))))
            }
        };
        let registers = if index.uniform().and(pitch.uniform()).is_some() { 1 } else { evaluator.stage.registers };
        by_word(&(0..registers).map(in_register).collect::<Vec<_>>(), 2 * self.count)
    }

    /// Both parts of four columns, given an address and indices for each row.
    fn load(self, rows: [(Ptr<'c>, Val<'c>); 2]) -> [Val<'c>; 8] {
        let addresses = || rows.map(|(row, at)| row.addresses(at, WORD));
        let [upper, lower] = match self.pairing {
            _ if rows[0].1.lanes() == 1 || prefers_gathers(self.start.code) => {
                rows.map(|(row, at)| [0, 1, 2, 3].map(|word| row.at(word * WORD).gather(Scalar::U32, at, WORD)))
            }
            Pairing::Words => addresses().map(|row| load_rows(&row)),
            Pairing::Halves => return load_halves(addresses()),
        };
        let columns = [0, 1, 2, 3].map(|word| self.pairing.of([upper[word], lower[word]]));
        std::array::from_fn(|part| columns[part / 2][part % 2])
    }

    fn by_window(self, pitch: Val<'c>) -> Vec<Lanes<'c>> {
        let (code, registers) = (self.start.code, self.evaluator.stage.registers);
        let windows = code.interleaved(registers, |at| Window::at(self.upper(at), pitch, self.count.div_ceil(2)));
        let load = |register: usize| -> Vec<_> {
            windows[register].load(self.start).into_iter().flat_map(|column| self.pairing.of(column)).collect()
        };
        self.if_fit(Window::all_fit(&windows, self.last_row), pitch, || code.interleaved(registers, load))
    }

    fn by_spans(self, pitch: Val<'c>) -> Vec<Lanes<'c>> {
        // Both clamps keep the spans of the lower row within the texture.
        let clamped = pitch.min(Spans::last_start(self.last_row));
        let last_start = Spans::last_start(self.last_row) - clamped;
        let registers = self.evaluator.stage.registers;
        let spans = self.start.code.interleaved(registers, |register| Spans::at(self.upper(register), last_start));
        self.if_fit(Spans::all_fit(&spans, 2), pitch, || {
            spans.iter().map(|spans| spans.load_columns(self.start, clamped, self.pairing)).collect()
        })
    }

    /// The parts that `load` gives for each register if all lanes fit, and otherwise those of a load for each lane.
    fn if_fit(self, all_fit: Val<'c>, pitch: Val<'c>, load: impl Fn() -> Vec<Vec<Val<'c>>>) -> Vec<Lanes<'c>> {
        let parts = 2 * self.count;
        self.evaluator.either(
            all_fit,
            parts,
            |fit| if fit { by_word(&load(), parts) } else { self.by_lane(&pitch.into()) },
        )
    }
}
