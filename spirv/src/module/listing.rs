//! Where an instruction is: in the source that its module embeds, or else in a listing of the module.
//!
//! The listing has a line of fixed width for each instruction, so a span in it is known without making the text.

use std::path::Path;

use qlpipe_mir::arena::Handle;
use qlpipe_mir::source::{FileId, SourceFile, Span};
use spirv::Op;

use super::{Id, InstructionId, Module};

/// The bytes of a line of the listing, with its end.
const LINE_BYTES: usize = 64;

/// The operands of an `OpLine`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Line<'a> {
    /// The name of the file.
    pub file: &'a str,
    /// The line.
    pub line: u32,
    /// The column, or 0 if the compiler gave none.
    pub column: u32,
}

/// The text of an `OpSource`.
#[derive(Debug)]
pub(super) struct Embedded {
    file: Id,
    text: String,
    line_starts: Vec<usize>,
    /// The index in `line_starts` of line 1.
    first_line: usize,
}

impl Embedded {
    pub fn new(file: Id, text: &str) -> Self {
        let mut embedded = Self { file, text: String::new(), line_starts: vec![0], first_line: 0 };
        // glslang puts notes of its options first, and then restarts the numbering.
        let notes = text.lines().take_while(|line| line.starts_with("// OpModuleProcessed")).count();
        embedded.first_line = if text.lines().nth(notes) == Some("#line 1") { notes + 1 } else { 0 };
        embedded.append(text);
        embedded
    }

    pub fn append(&mut self, text: &str) {
        let text = text.replace('\u{feff}', "");
        self.line_starts.extend(text.match_indices('\n').map(|(at, _)| self.text.len() + at + 1));
        self.text += &text;
    }

    /// The offset of the text from line 1 on, which is what is shown.
    fn start(&self) -> usize {
        self.line_starts.get(self.first_line).copied().unwrap_or(self.text.len())
    }

    /// The offsets in the shown text of a line without the space around it.
    fn line(&self, line: u32) -> Option<[usize; 2]> {
        let index = (line as usize).checked_sub(1)? + self.first_line;
        let (start, end) = (*self.line_starts.get(index)?, self.line_starts.get(index + 1).copied());
        let text = self.text[start..end.unwrap_or(self.text.len())].trim_end();
        Some([text.len() - text.trim_start().len(), text.len()].map(|offset| start + offset - self.start()))
    }
}

impl Module {
    /// How an error names an instruction.
    pub(crate) fn describe(&self, id: InstructionId) -> String {
        format!("instruction {} (Op{:?})", id.index() + 1, self.records[id].op)
    }

    fn line_operands(&self, id: InstructionId) -> Option<[u32; 3]> {
        self.instruction(self.records[id].line?).operands.first().ok()
    }

    pub(crate) fn line(&self, id: InstructionId) -> Option<Line<'_>> {
        let [file, line, column] = self.line_operands(id)?;
        Some(Line { file: self.strings.get(&file).map_or("", String::as_str), line, column })
    }

    /// How many files [`source_files`](Self::source_files) gives.
    pub(crate) fn file_count(&self) -> usize {
        1 + self.embedded.len()
    }

    /// The span of an instruction, if the module's files start at `listing`.
    pub(crate) fn span(&self, id: InstructionId, listing: FileId) -> Span {
        let in_source = self.line_operands(id).and_then(|[file, line, _]| {
            let position = self.embedded.iter().position(|embedded| embedded.file == file)?;
            Some((1 + position, self.embedded[position].line(line)?))
        });
        let start = id.index() * LINE_BYTES;
        let (file, [start, end]) = in_source.unwrap_or((0, [start, start + LINE_BYTES - 1]));
        Span { file: FileId::from_index(listing.index() + file), start: start as u32, end: end as u32 }
    }

    pub(crate) fn source_files(&self, name: &Path) -> Vec<SourceFile> {
        let embedded = self.embedded.iter().map(|embedded| {
            let path = self.strings.get(&embedded.file).map_or(name, Path::new);
            SourceFile::new(path.into(), &embedded.text[embedded.start()..], false)
        });
        let listing: String = self.records.handles().map(|id| self.listing_line(id)).collect();
        std::iter::once(SourceFile::new(name.into(), &listing, false)).chain(embedded).collect()
    }

    fn listing_line(&self, id: InstructionId) -> String {
        let (instruction, width) = (self.instruction(id), LINE_BYTES - 1);
        let mut words = vec![format!("Op{:?}", instruction.op)];
        if let (Op::Name | Op::String, [target, ..]) = (instruction.op, instruction.operands.0) {
            words.extend([target.to_string(), instruction.operands.skip(1).string().0.escape_default().collect()]);
        } else {
            words.extend(instruction.operands.0.iter().take(width / 2).map(u32::to_string));
        }
        format!("{:width$.width$}\n", words.join(" "))
    }
}
