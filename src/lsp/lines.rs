//! Byte offsets, and positions as the protocol counts them: lines end at `\n`, `\r\n` or `\r`, and columns count
//! UTF-16 code units.

use lsp_types::{Position, Range};
use qlpipe_lang::Span;

/// A text as the editor has it. Offsets count from after its byte order mark, as the compiler's do.
pub struct Lines<'a> {
    text: &'a str,
    mark_bytes: usize,
    starts: Vec<usize>,
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a str) -> Self {
        let ends = text.match_indices(['\n', '\r']).filter(|&(at, _)| !text[at..].starts_with("\r\n"));
        let starts = std::iter::once(0).chain(ends.map(|(at, _)| at + 1)).collect();
        Self { text, mark_bytes: text.len() - text.strip_prefix('\u{feff}').unwrap_or(text).len(), starts }
    }

    fn position(&self, byte: usize) -> Position {
        let byte = self.text.floor_char_boundary(byte);
        let line = self.starts.partition_point(|&start| start <= byte) - 1;
        Position::new(line as u32, self.text[self.starts[line]..byte].encode_utf16().count() as u32)
    }

    pub fn range(&self, span: Span) -> Range {
        let [start, end] = [span.start, span.end].map(|offset| self.position(offset as usize + self.mark_bytes));
        Range::new(start, end)
    }

    pub fn whole(&self) -> Range {
        Range::new(Position::new(0, 0), self.position(self.text.len()))
    }

    /// A position past the end of its line means that end, and one past the last line means the end of the text.
    pub fn offset(&self, position: Position) -> u32 {
        let start = self.starts.get(position.line as usize).copied().unwrap_or(self.text.len());
        let mut units = 0;
        let is_there = |character: char| {
            units += character.len_utf16();
            units > position.character as usize || matches!(character, '\n' | '\r')
        };
        let byte = self.text[start..].find(is_there).map_or(self.text.len(), |within| start + within);
        byte.saturating_sub(self.mark_bytes) as u32
    }
}
