//! How large a stage may be once its calls are inlined. Front ends and the code generator apply the same check.

use crate::arena::Arena;
use crate::diagnostic::{Code, Diagnostic};
use crate::source::Span;
use crate::{Block, FunctionId, Linkage, Routine, Shader, Statement};

/// A stage that exceeds a limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TooLarge {
    /// What there is too much of.
    pub what: &'static str,
    /// How much there is.
    pub found: u64,
    /// How much there may be.
    pub limit: u64,
    /// The entry point.
    pub span: Span,
}

impl std::fmt::Display for TooLarge {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            formatter,
            "this stage is too large: it has {} {}, and the limit is {}",
            self.found, self.what, self.limit
        )
    }
}

impl std::error::Error for TooLarge {}

impl From<TooLarge> for Diagnostic {
    fn from(error: TooLarge) -> Self {
        Self::error(Code::Limit, error.span, error.to_string())
            .with_help("each call is inlined, so a function and its arrays count once for every call")
    }
}

/// The size of a function with every call in it inlined.
#[derive(Clone, Copy, Default)]
struct InlinedSize {
    statements: u64,
    array_words: u64,
    depth: u64,
}

impl InlinedSize {
    fn add_nested(&mut self, inner: Self) {
        self.statements = self.statements.saturating_add(inner.statements);
        self.array_words = self.array_words.saturating_add(inner.array_words);
        self.depth = self.depth.max(inner.depth + 1);
    }

    fn of_block(block: &Block, functions: &Arena<FunctionId, Self>) -> Self {
        let mut total = Self { statements: block.len() as u64, ..Self::default() };
        for statement in block {
            if let Statement::Call { callee, .. } = statement {
                total.add_nested(functions[*callee]);
            }
            statement.blocks().for_each(|inner| total.add_nested(Self::of_block(inner, functions)));
        }
        total
    }
}

impl Shader {
    /// The most statements that a stage has once every call is inlined.
    pub const MAX_STATEMENTS: u64 = 250_000;
    /// The most words that the arrays of one invocation take, counting a function's once for each call of it.
    pub const MAX_ARRAY_WORDS: u64 = 1 << 15;
    /// The deepest that blocks and calls nest in a stage.
    pub const MAX_DEPTH: u64 = 256;
    /// The most clip distances that a vertex stage returns.
    pub const MAX_CLIP_DISTANCES: u8 = 8;
    /// The most parameters, and the most results, that a stage has.
    pub const MAX_STAGE_SCALARS: usize = 256;

    /// The function of each stage.
    pub fn entry_points(&self) -> impl Iterator<Item = FunctionId> {
        let (vertex, fragment) = (self.vertex.as_ref(), self.fragment.as_ref());
        vertex.map(|stage| stage.function).into_iter().chain(fragment.map(|stage| stage.function))
    }

    /// Checks the size of each stage. A maths routine counts in full once it is linked. A texture routine counts as its
    /// call alone, because a stage that has many calls them out of line.
    ///
    /// # Panics
    /// If the shader recurses, which [`verify`](Self::verify) rejects.
    pub fn check_limits(&self) -> Result<(), TooLarge> {
        let functions = &self.module.functions;
        let mut sizes: Arena<FunctionId, InlinedSize> = functions.map(|_| InlinedSize::default());
        for id in self.module.callees_first().expect("a shader does not recurse") {
            let is_inlined = !matches!(functions[id].linkage, Linkage::Library(Routine::Texture(..)));
            let Some(body) = functions[id].body.as_ref().filter(|_| is_inlined) else { continue };
            let mut size = InlinedSize::of_block(&body.block, &sizes);
            let own_words = body.arrays.values().map(|array| u64::from(array.len * array.element.words())).sum();
            size.array_words = size.array_words.saturating_add(own_words);
            sizes[id] = size;
        }
        for stage in self.entry_points() {
            let measures = [
                (sizes[stage].statements, Self::MAX_STATEMENTS, "operations"),
                (sizes[stage].array_words, Self::MAX_ARRAY_WORDS, "words of arrays"),
                (sizes[stage].depth, Self::MAX_DEPTH, "levels of nested blocks and calls"),
            ];
            if let Some((found, limit, what)) = measures.into_iter().find(|(found, limit, _)| found > limit) {
                return Err(TooLarge { what, found, limit, span: functions[stage].span });
            }
        }
        Ok(())
    }
}
