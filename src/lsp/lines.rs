//! Byte offsets, and positions as the protocol counts them: lines end at `\n`, `\r\n` or `\r`, and columns count
//! code units of the encoding that was agreed with the editor.

use lsp_types::{Position, Range};
use qlpipe_lang::Span;

/// The unit of a column.
#[derive(Clone, Copy, Default)]
pub enum Encoding {
    Utf8,
    /// Every editor takes this one.
    #[default]
    Utf16,
    Utf32,
}

impl Encoding {
    pub fn named(name: &str) -> Option<Self> {
        [Self::Utf8, Self::Utf16, Self::Utf32].into_iter().find(|encoding| encoding.name() == name)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Utf8 => "utf-8",
            Self::Utf16 => "utf-16",
            Self::Utf32 => "utf-32",
        }
    }

    pub fn length(self, text: &str) -> u32 {
        text.chars().map(|character| self.units(character)).sum::<usize>() as u32
    }

    fn units(self, character: char) -> usize {
        match self {
            Self::Utf8 => character.len_utf8(),
            Self::Utf16 => character.len_utf16(),
            Self::Utf32 => 1,
        }
    }
}

/// A text as the editor has it. Offsets count from after its byte order mark, as the compiler's do.
pub struct Lines<'a> {
    text: &'a str,
    encoding: Encoding,
    bom_bytes: usize,
    starts: Vec<usize>,
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a str, encoding: Encoding) -> Self {
        let ends = text.match_indices(['\n', '\r']).filter(|&(at, _)| !text[at..].starts_with("\r\n"));
        let starts = std::iter::once(0).chain(ends.map(|(at, _)| at + 1)).collect();
        Self { text, encoding, bom_bytes: text.len() - text.strip_prefix('\u{feff}').unwrap_or(text).len(), starts }
    }

    fn position(&self, byte: usize) -> Position {
        let byte = self.text.floor_char_boundary(byte);
        let line = self.starts.partition_point(|&start| start <= byte) - 1;
        Position::new(line as u32, self.encoding.length(&self.text[self.starts[line]..byte]))
    }

    pub fn range(&self, span: Span) -> Range {
        let [start, end] = [span.start, span.end].map(|offset| self.position(offset as usize + self.bom_bytes));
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
            units += self.encoding.units(character);
            units > position.character as usize || matches!(character, '\n' | '\r')
        };
        let byte = self.text[start..].find(is_there).map_or(self.text.len(), |within| start + within);
        byte.saturating_sub(self.bom_bytes) as u32
    }
}
