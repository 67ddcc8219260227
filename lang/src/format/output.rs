//! The lines of a formatted file, as they are written.

use qlpipe_mir::source::MAX_BYTES;

const INDENT: &str = "    ";

#[derive(Default)]
struct Line {
    level: usize,
    code: String,
    /// A `//` comment that follows code.
    trailing_comment: Option<String>,
}

#[derive(Default)]
pub(super) struct Output {
    lines: Vec<Line>,
    /// The level of the line being written.
    pub level: usize,
}

impl Output {
    pub fn start_line(&mut self, level: usize, after_empty_line: bool) {
        if after_empty_line && !self.lines.is_empty() {
            self.lines.push(Line::default());
        }
        self.lines.push(Line { level, ..Line::default() });
        self.level = level;
    }

    /// Adds to the current line. The further lines of a block comment stay as they are.
    pub fn write(&mut self, text: &str, after_space: bool) {
        let mut parts = text.lines().map(str::trim_end);
        if let Some(line) = self.lines.last_mut() {
            line.code.extend([if after_space { " " } else { "" }].into_iter().chain(parts.next()));
        }
        self.lines.extend(parts.map(|part| Line { code: part.to_owned(), ..Line::default() }));
    }

    pub fn trailing_comment(&mut self, comment: &str) {
        if let Some(line) = self.lines.last_mut() {
            line.trailing_comment = Some(comment.trim_end().to_owned());
        }
    }

    /// The position of the line being written.
    pub fn line(&self) -> usize {
        self.lines.len()
    }

    /// The text, with the trailing comments of adjacent lines aligned, unless it is too large to compile.
    pub fn finish(self, line_end: &str) -> Option<String> {
        let mut text = String::new();
        let width = |line: &Line| line.level * INDENT.len() + line.code.chars().count();
        for run in
            self.lines.chunk_by(|above, below| above.trailing_comment.is_some() && below.trailing_comment.is_some())
        {
            let column = run.iter().map(width).max().unwrap_or(0) + 1;
            for line in run {
                text.extend(std::iter::repeat_n(INDENT, line.level).chain([line.code.as_str()]));
                if let Some(trailing_comment) = &line.trailing_comment {
                    text.extend([&" ".repeat(column - width(line)), trailing_comment.as_str()]);
                }
                text += line_end;
                if text.len() > MAX_BYTES {
                    return None;
                }
            }
        }
        Some(text)
    }
}
