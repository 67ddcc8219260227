//! The memory of a chunk's primitives and their varyings.

use bytemuck::Zeroable;
use qlpipe_jit::abi::{Line, Primitive, Row};

pub(crate) const ROWS_IN_LINE: usize = size_of::<Primitive>() / size_of::<Row>();

/// Cache lines that each hold a primitive or rows of varyings. A primitive finds its varyings by their distance from
/// itself, so a kernel needs one pointer for both, and the lines may move as they grow.
#[derive(Default)]
pub(super) struct PrimitiveArena {
    /// Beyond `len` it holds what earlier chunks left, which saves clearing it.
    pub lines: Vec<Primitive>,
    pub len: usize,
}

impl PrimitiveArena {
    /// Adds `count` lines with any contents, and returns the position of the first.
    #[inline(always)]
    pub fn add(&mut self, count: usize) -> usize {
        self.len += count;
        if self.len > self.lines.len() {
            self.lines.resize(self.len + self.len / 4, Primitive::zeroed());
        }
        self.len - count
    }

    #[inline(always)]
    pub fn push(&mut self, primitive: Primitive) {
        let line = self.add(1);
        self.lines[line] = primitive;
    }

    /// Adds at least `rows` rows, and returns the position of the first.
    pub fn add_rows(&mut self, rows: usize) -> usize {
        self.add(rows.div_ceil(ROWS_IN_LINE)) * ROWS_IN_LINE
    }

    /// Keeps only the lines that hold the first `rows` rows.
    pub fn keep_rows(&mut self, rows: usize) {
        self.len = rows.div_ceil(ROWS_IN_LINE);
    }

    /// A word of the varyings that start at `row`.
    pub fn float(&self, row: usize, word: usize) -> f32 {
        bytemuck::cast_slice(&self.lines)[4 * row + word]
    }

    /// The description of a styled line that starts at `row`.
    pub fn styled_line_mut(&mut self, row: usize) -> &mut Line {
        bytemuck::from_bytes_mut(bytemuck::cast_slice_mut(&mut self.rows_mut()[row..row + Line::ROWS]))
    }

    pub fn rows_mut(&mut self) -> &mut [Row] {
        bytemuck::cast_slice_mut(&mut self.lines)
    }
}
