//! Reads the texels of a register's samples from a small window of the texture, where they all lie in one.
//!
//! That is so when an image is drawn upright and no smaller than it is, as in post-processing, sprites and interfaces. A
//! register holds 4x4 or 4x2 pixels, and a few short rows and permutes then replace a load for each lane.

use crate::Machine;
use crate::llvm::{Ptr, Val};
use qlpipe_mir::Scalar;

const WORD: usize = size_of::<u32>();

/// The texels in a row of the window.
const COLUMNS: usize = 8;

/// The pixels in a row of a register.
const PIXELS_ACROSS: usize = 4;

/// The rows of a texture that a register's bilinear samples may lie in.
#[derive(Clone, Copy)]
pub(super) struct Window<'c> {
    /// The index of its first word.
    first: Val<'c>,
    pitch: Val<'c>,
    /// The words in one of its rows.
    width: usize,
    /// The rows in which a sample's upper texels may lie: one for each row of pixels. The window has one more.
    rows: u32,
    /// Where each lane's index is, counted through the window's rows.
    positions: Val<'c>,
    /// For each lane, how many words its index is from the start of its row.
    columns: Val<'c>,
}

impl<'c> Window<'c> {
    /// Whether a machine has the permutes to read windows of texels of that many words faster than each lane's own.
    pub fn suits(machine: Machine, texel_words: usize) -> bool {
        machine.permute(Scalar::U32).is_some() || (texel_words == 1 && machine.permute_register().is_some())
    }

    /// The window for the upper left texels at `indices`, where a texel has that many words.
    pub fn at(indices: Val<'c>, pitch: Val<'c>, texel_words: usize) -> Self {
        let (lanes, width) = (indices.lanes(), COLUMNS * texel_words);
        let rows = lanes / PIXELS_ACROSS;
        // The bottom left pixel has the window's first texel if the image is upside down.
        let firsts =
            indices.min(indices.shuffle((0..lanes).map(|_| ROW_STARTS[rows - 1]))).shuffle((0..lanes).map(|_| 0));
        // Takes away as many rows as leave an offset that is not negative, each shortened to `kept` words.
        let wrapped = |kept: usize| {
            let step = pitch - kept as u32;
            (0..rows.ilog2()).rev().fold(indices - firsts, |offsets, bit| offsets.min(offsets - (step << bit)))
        };
        Self {
            first: firsts.extract(0u32),
            pitch,
            width,
            rows: rows as u32,
            positions: wrapped(width),
            columns: wrapped(0),
        }
    }

    /// Whether all of the windows lie before the word `end`, and hold both texels of every lane.
    pub fn all_fit(windows: &[Self], end: Val<'c>) -> Val<'c> {
        let Self { pitch, width, rows, .. } = windows[0];
        let greatest = |of: fn(&Self) -> Val<'c>| windows.iter().map(of).reduce(Val::max).expect("there is a window");
        let [first, pitch, end] = [greatest(|it| it.first), pitch, end].map(|it| it.convert(Scalar::U64));
        let is_within = (first + pitch * u64::from(rows) + width as u64).less(end);
        // With a shorter pitch, `positions` could take away a row too many.
        let is_wide = !pitch.less(u64::from(rows) * width as u64);
        let is_beside = !greatest(|it| it.columns).less((width - 2 * width / COLUMNS + 1) as u32);
        is_within & is_wide & !is_beside.any()
    }

    /// For each word of the two texels: the upper one's, and the lower one's.
    pub fn load(self, start: Ptr<'c>) -> Vec<[Val<'c>; 2]> {
        let row = |row: u32| start.index(self.first, WORD).index(self.pitch * row, WORD).load(Scalar::U32, self.width);
        let rows: Vec<_> = (0..=self.rows).map(row).collect();
        let tables = [&rows[..self.rows as usize], &rows[1..]]
            .map(|rows| rows.chunks(self.positions.lanes() / self.width).map(Val::concatenate).collect::<Vec<_>>());
        let word = |word: usize| tables.each_ref().map(|table| (self.positions + word as u32).look_up_in(table));
        (0..2 * self.width / COLUMNS).map(word).collect()
    }
}

/// The leftmost lane in each row of a register's pixels, and the row of each lane.
const ROW_STARTS: [usize; 4] = [0, 2, 8, 10];
const LANE_ROWS: [usize; 16] = [0, 0, 1, 1, 0, 0, 1, 1, 2, 2, 3, 3, 2, 2, 3, 3];

/// For samples of single texels: a short span of words for each row of a register's pixels. They may lie anywhere.
#[derive(Clone, Copy)]
pub(super) struct Spans<'c> {
    /// For each lane, the index of its span's first word.
    firsts: Val<'c>,
    /// From there to the lane's own index.
    offsets: Val<'c>,
}

impl<'c> Spans<'c> {
    pub const WORDS: usize = 8;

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
