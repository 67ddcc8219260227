//! The stipple counter, which runs on along a line strip.
//!
//! A long strip is cut into chunks that are set up side by side, so each counts from zero. Once they are all done,
//! what the chunks before it counted is added to a chunk's lines.

use super::Chunk;
use qlpipe_jit::abi::Line;

#[derive(Default)]
pub(super) struct StippleCounter {
    /// In the units of [`Line::counter`].
    count: u64,
    /// Whether a strip has started in this chunk, so that the count owes nothing to earlier ones.
    has_reset: bool,
    /// The rows of the [`Line`]s that were added before that.
    continued: Vec<usize>,
}

impl StippleCounter {
    pub fn clear(&mut self) {
        (self.count, self.has_reset) = (0, false);
        self.continued.clear();
    }

    pub fn reset(&mut self) {
        (self.count, self.has_reset) = (0, true);
    }

    /// Gives a line the count at its start, and moves on to its end.
    pub fn advance(&mut self, line: &mut Line) {
        line.add_to_counter(self.count);
        self.count += (line.length * Line::COUNTS_IN_PIXEL as f32).round() as u64;
    }

    /// Notes where a copy of the last line lies.
    pub fn stored_at(&mut self, row: usize) {
        if !self.has_reset {
            self.continued.push(row);
        }
    }
}

impl Chunk {
    /// Takes the stipple counter at the end of the chunk before, and returns it at the end of this one.
    pub fn continue_stipple(&mut self, before: u64) -> u64 {
        self.stipple.continued.iter().for_each(|&row| self.arena.styled_line_mut(row).add_to_counter(before));
        self.stipple.count + if self.stipple.has_reset { 0 } else { before }
    }
}
