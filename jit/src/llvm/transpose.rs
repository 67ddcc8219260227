//! Moves words between memory, where one lane's words lie together, and registers, where one word's lanes do.
//!
//! Loading four neighbouring words for each lane and transposing costs about as much as one gather. Every shuffle
//! here stays within its 128 bits, which is the cheap kind.

use super::{Ptr, Val};
use qlpipe_mir::Scalar;

/// Which two [parts](qlpipe_mir::ColumnPart) of a column of two words are loaded together.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Pairing {
    Words,
    Halves,
}

impl Pairing {
    /// The two parts of a column's upper and lower word.
    pub fn of(self, [upper, lower]: [Val<'_>; 2]) -> [Val<'_>; 2] {
        match self {
            Self::Words => [upper, lower],
            Self::Halves => [(upper & 0xffffu32) | (lower << 16u32), (upper >> 16u32) | (lower & !0xffffu32)],
        }
    }
}

/// Two lanes of `a` and two of `b` from each group of four, where 4 to 7 stand for those of `b`.
pub(crate) fn interleave<'c>(a: Val<'c>, b: Val<'c>, choice: [usize; 4]) -> Val<'c> {
    let lanes = a.lanes();
    a.shuffle_with(b, (0..lanes).map(|lane| lane / 4 * 4 + choice[lane % 4] % 4 + choice[lane % 4] / 4 * lanes))
}

/// The 16-bit halves of `a` and `b` in turn, from the first or the second pair of words in each group of four.
pub(crate) fn interleave_halves([a, b]: [Val<'_>; 2], pair: usize) -> Val<'_> {
    let (halves, [a, b]) = (2 * a.lanes(), [a, b].map(|words| words.bitcast(Scalar::U16)));
    let choice = (0..halves).map(|half| half / 8 * 8 + 4 * pair + half % 8 / 2 + half % 2 * halves);
    a.shuffle_with(b, choice).bitcast(Scalar::F32)
}

/// Transposes each 4x4 block of four registers.
fn transpose([a, b, c, d]: [Val<'_>; 4]) -> [Val<'_>; 4] {
    let [low, high] = [[0, 4, 1, 5], [2, 6, 3, 7]].map(|choice| (interleave(a, b, choice), interleave(c, d, choice)));
    let ([x, y], [z, w]) = (halves(low), halves(high));
    [x, y, z, w]
}

fn halves<'c>((ab, cd): (Val<'c>, Val<'c>)) -> [Val<'c>; 2] {
    [[0, 1, 4, 5], [2, 3, 6, 7]].map(|choice| interleave(ab, cd, choice))
}

/// The four words at each lane's address, as a register for each word.
pub(crate) fn load_rows<'c>(addresses: &[Ptr<'c>]) -> [Val<'c>; 4] {
    transpose(std::array::from_fn(|lane| rows_of_lane(addresses, lane)))
}

/// The same for two rows that follow each other, with half as many loads. There are at least eight lanes.
pub(crate) fn load_row_pairs<'c>(addresses: &[Ptr<'c>]) -> [[Val<'c>; 4]; 2] {
    let pairs: [_; 4] = std::array::from_fn(|lane| {
        let own: Vec<_> = addresses.iter().skip(lane).step_by(4).map(|address| address.load(Scalar::F32, 8)).collect();
        let (low, high) = own.split_at(own.len() / 2);
        (Val::concatenate(low), Val::concatenate(high))
    });
    let words = |row: usize| (0..addresses.len()).map(move |lane| lane / 4 * 8 + 4 * row + lane % 4);
    [0, 1].map(|row| transpose(pairs.map(|(low, high)| low.shuffle_with(high, words(row)))))
}

/// The rows of the lanes that have this position in their group of four, side by side.
fn rows_of_lane<'c>(addresses: &[Ptr<'c>], lane: usize) -> Val<'c> {
    let rows: Vec<_> = addresses.iter().skip(lane).step_by(4).map(|address| address.load(Scalar::F32, 4)).collect();
    Val::concatenate(&rows)
}

/// For each of the eight 16-bit halves in a row: a register whose lanes have the one from their first address below
/// the one from their second.
pub(crate) fn load_halves<'c>([first, second]: [Vec<Ptr<'c>>; 2]) -> [Val<'c>; 8] {
    let rows: [_; 4] = std::array::from_fn(|lane| [&first, &second].map(|own| rows_of_lane(own, lane)));
    let [low, high] = [0, 1].map(|pair| transpose(rows.map(|rows| interleave_halves(rows, pair))));
    std::array::from_fn(|half| [low, high][half / 4][half % 4])
}

/// The inverse of [`load_rows`], but it stores only the first `count` words of each row.
pub(crate) fn store_rows<'c>(addresses: &[Ptr<'c>], words: [Val<'c>; 4], count: usize) {
    let rows = transpose(words.map(|word| word.bitcast(Scalar::F32).splat(addresses.len())));
    addresses
        .iter()
        .enumerate()
        .for_each(|(lane, address)| address.store(rows[lane % 4].shuffle(lane / 4 * 4..lane / 4 * 4 + count)));
}

/// The word at each lane's index, and the one after it.
pub(crate) fn gather_pairs<'c>(words: Ptr<'c>, indices: Val<'c>) -> [Val<'c>; 2] {
    let (code, pairs) = (words.code, indices.lanes() / 2);
    let addresses = (!code.machine.has_fast_gather()).then(|| words.addresses(indices, size_of::<u32>()));
    let [first, second] = [0, 2].map(|start| {
        let lanes = (0..pairs).map(|pair| pair / 2 * 4 + start + pair % 2);
        let loaded = match &addresses {
            Some(addresses) => lanes.enumerate().fold(code.zero(Scalar::F64, pairs), |loaded, (pair, lane)| {
                loaded.insert(pair, addresses[lane].load(Scalar::F64, 1))
            }),
            None => words.gather(Scalar::F64, indices.shuffle(lanes), size_of::<u32>()),
        };
        loaded.bitcast(Scalar::F32)
    });
    [[0, 2, 4, 6], [1, 3, 5, 7]].map(|choice| interleave(first, second, choice))
}
