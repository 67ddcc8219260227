//! Questions that an editor asks about a place in a file. They are answered even when the file has errors.
//!
//! An offset counts bytes of [`SourceFile::text`](qlpipe_mir::source::SourceFile::text).

mod call;
mod completion;
mod hover;
mod occurrence;
mod reference;
mod repair;
mod scope;

pub use call::{CallHelp, call_help};
pub use completion::{Completion, CompletionKind, complete};
pub use hover::Hover;
pub use occurrence::{Occurrence, Symbol};
pub use reference::Prototype;

use qlpipe_mir::source::{FileId, Span};

use crate::Analysis;

impl Analysis {
    /// The name that a cursor is in, or is just after.
    pub fn occurrence_at(&self, file: FileId, offset: u32) -> Option<Occurrence> {
        let touches = |span: Span| span.file == file && (span.start..=span.end).contains(&offset);
        self.occurrences().into_iter().filter(|it| touches(it.span)).min_by_key(|it| it.span.end == offset)
    }

    /// Where the name at the cursor is declared, in whichever file. A built-in is declared nowhere.
    pub fn definition(&self, file: FileId, offset: u32) -> Option<Span> {
        self.occurrence_at(file, offset)?.symbol.declaration(self.module())
    }

    /// Every place that names what the cursor is on, its declaration included, in order.
    pub fn references(&self, file: FileId, offset: u32) -> Vec<Span> {
        let Some(Occurrence { symbol, .. }) = self.occurrence_at(file, offset) else { return Vec::new() };
        let mut spans: Vec<Span> =
            self.occurrences().into_iter().filter(|it| it.symbol == symbol).map(|it| it.span).collect();
        spans.sort();
        spans.dedup();
        spans
    }
}
