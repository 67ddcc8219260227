//! Reads the texels of a register's samples from a small window of the texture, where they all lie in one.
//!
//! That is so when an image is drawn upright and no smaller than it is, as in post-processing, sprites and interfaces. A
//! register holds 4x4 or 4x2 pixels, and a few short rows and permutes then replace a load for each lane. A [`Window`]
//! needs a permute that reads two registers. [`Spans`] serve single texels, and bilinear samples without such a permute.

use crate::abi::WORD;
use crate::llvm::{Pairing, Ptr, Val, interleave, interleave_halves};
use qlpipe_mir::Scalar;

/// The texels in a row of the window.
const COLUMNS: usize = 8;

/// The lanes of a register that has windows.
const LANES: usize = 16;

/// The rows in which a sample's upper texels may lie: one for each row of pixels. The window has one more.
const ROWS: u32 = 4;

/// The rows of a texture that a register's bilinear samples may lie in.
#[derive(Clone, Copy)]
pub(super) struct Window<'c> {
    /// The index of its first word.
    first: Val<'c>,
    pitch: Val<'c>,
    /// The words in one of its rows.
    width: usize,
    /// Where each lane's index is, counted through the window's rows.
    positions: Val<'c>,
    /// For each lane, how many words its index is from the start of its row.
    columns: Val<'c>,
}

impl<'c> Window<'c> {
    /// The window for the upper left texels at `indices`, where a texel has that many words.
    pub fn at(indices: Val<'c>, pitch: Val<'c>, texel_words: usize) -> Self {
        let width = COLUMNS * texel_words;
        // The bottom left pixel has the window's first texel if the image is upside down.
        let firsts = indices.min(indices.shuffle([ROW_STARTS[3]; LANES])).shuffle([0; LANES]);
        // Takes away as many rows as leave an offset that is not negative, each shortened to `kept` words.
        let wrapped = |kept: usize| {
            let step = pitch - kept as u32;
            (0..ROWS.ilog2()).rev().fold(indices - firsts, |offsets, bit| offsets.min(offsets - (step << bit)))
        };
        Self { first: firsts.extract(0u32), pitch, width, positions: wrapped(width), columns: wrapped(0) }
    }

    /// Whether all of the windows lie before the word `end`, and hold both texels of every lane.
    pub fn all_fit(windows: &[Self], end: Val<'c>) -> Val<'c> {
        let Self { pitch, width, .. } = windows[0];
        let greatest = |of: fn(&Self) -> Val<'c>| windows.iter().map(of).reduce(Val::max).expect("there is a window");
        let [first, pitch, end] = [greatest(|it| it.first), pitch, end].map(|it| it.convert(Scalar::U64));
        let is_within = (first + pitch * u64::from(ROWS) + width as u64).less(end);
        // With a shorter pitch, `positions` could take away a row too many.
        let is_wide = !pitch.less(u64::from(ROWS) * width as u64);
        let is_beside = !greatest(|it| it.columns).less((width - 2 * width / COLUMNS + 1) as u32);
        is_within & is_wide & !is_beside.any()
    }

    /// For each word of the two texels: the upper one's, and the lower one's.
    pub fn load(self, start: Ptr<'c>) -> Vec<[Val<'c>; 2]> {
        let row = |row: u32| start.index(self.first, WORD).index(self.pitch * row, WORD).load(Scalar::U32, self.width);
        let rows: Vec<_> = (0..=ROWS).map(row).collect();
        let tables = [&rows[..ROWS as usize], &rows[1..]]
            .map(|rows| rows.chunks(LANES / self.width).map(Val::concatenate).collect::<Vec<_>>());
        let word = |word: usize| tables.each_ref().map(|table| (self.positions + word as u32).look_up_in(table));
        (0..2 * self.width / COLUMNS).map(word).collect()
    }
}

/// The leftmost lane in each row of a register's pixels, and the row of each lane.
const ROW_STARTS: [usize; 4] = [0, 2, 8, 10];
const LANE_ROWS: [usize; LANES] = [0, 0, 1, 1, 0, 0, 1, 1, 2, 2, 3, 3, 2, 2, 3, 3];

/// A short span of words for each row of a register's pixels. They may lie anywhere.
#[derive(Clone, Copy)]
pub(super) struct Spans<'c> {
    /// For each lane, the index of its span's first word.
    firsts: Val<'c>,
    /// From there to the lane's own index.
    offsets: Val<'c>,
}

impl<'c> Spans<'c> {
    pub const WORDS: usize = 8;

    /// The last index at which a span can be loaded. `last_row` is the last at which four words can.
    pub fn last_start(last_row: Val<'c>) -> Val<'c> {
        last_row - (Self::WORDS - 4) as u32
    }

    /// Each starts at the index of its leftmost lane, or at `last_start` if that is less.
    pub fn at(indices: Val<'c>, last_start: Val<'c>) -> Self {
        let firsts = indices.shuffle(LANE_ROWS[..indices.lanes()].iter().map(|&row| ROW_STARTS[row])).min(last_start);
        Self { firsts, offsets: indices - firsts }
    }

    /// Whether all of them hold that many words from each lane's index on.
    pub fn all_fit(spans: &[Self], words: usize) -> Val<'c> {
        let greatest = spans.iter().map(|it| it.offsets).reduce(Val::max).expect("there is a register");
        !(!greatest.less((Self::WORDS - words + 1) as u32)).any()
    }

    /// Loads the 2x2 words at each of eight lanes' indices, and pairs each column as `pairing` says.
    /// A row of four pixels has eight such words, so one permute of a span gives them all.
    pub fn load_columns(self, start: Ptr<'c>, pitch: Val<'c>, pairing: Pairing) -> Vec<Val<'c>> {
        let [first, second] = [0, 1].map(|row| {
            // In each quad: the left words of this row's two pixels, and then their right words.
            let lanes = 0..Self::WORDS;
            let own = self.offsets.shuffle(lanes.clone().map(|lane| lane / 4 * 4 + 2 * row + lane % 2));
            let positions = own + start.code.vector(lanes.map(|lane| (lane % 4 / 2) as u32));
            let upper = start.index(self.firsts.extract(ROW_STARTS[row] as u32), WORD);
            [upper, upper.index(pitch, WORD)].map(|span| positions.look_up_in(&[span.load(Scalar::U32, Self::WORDS)]))
        });
        let part = |(column, side): (usize, usize)| match pairing {
            Pairing::Words => interleave(first[side], second[side], [0, 1, 4, 5].map(|lane| lane + 2 * column)),
            Pairing::Halves => {
                let [first, second] = [first, second].map(|rows| interleave_halves(rows, column));
                interleave(first, second, [0, 2, 4, 6].map(|lane| lane + side))
            }
        };
        [(0, 0), (0, 1), (1, 0), (1, 1)].map(part).to_vec()
    }

    /// Each of those words.
    pub fn load(self, start: Ptr<'c>, words: usize) -> Vec<Val<'c>> {
        let span = |lane: usize| start.index(self.firsts.extract(lane as u32), WORD).load(Scalar::U32, Self::WORDS);
        if self.offsets.lanes() == Self::WORDS {
            // Each span fills a register, and a constant blend is cheaper than a look-up in both.
            let spans = [0, 1].map(|row| span(ROW_STARTS[row]));
            let word = |word: usize| {
                let [upper, lower] = spans.map(|span| (self.offsets + word as u32).look_up_in(&[span]));
                upper.shuffle_with(lower, (0..Self::WORDS).map(|lane| LANE_ROWS[lane] * Self::WORDS + lane))
            };
            return (0..words).map(word).collect();
        }
        let table: Vec<_> = ROW_STARTS.map(span).chunks(2).map(Val::concatenate).collect();
        let positions = |word| self.offsets + start.code.vector(LANE_ROWS.map(|row| (row * Self::WORDS + word) as u32));
        (0..words).map(|word| positions(word).look_up_in(&table)).collect()
    }
}
