//! How large a stage may be once its calls are inlined. Front ends and the code generator apply the same check.

use crate::arena::Arena;
use crate::diagnostic::{Code, Diagnostic};
use crate::source::Span;
use crate::{Array, Block, ComputeStage, FunctionId, Linkage, Routine, Shader, Statement};

/// A stage that exceeds a limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("this stage is too large: it has {found} {what}, and the limit is {limit}")]
pub struct TooLarge {
    /// What there is too much of.
    pub what: &'static str,
    /// How much there is.
    pub found: u64,
    /// How much there may be.
    pub limit: u64,
    /// Whether it is counted with every call inlined.
    pub is_inlined: bool,
    /// The entry point.
    pub span: Span,
}

impl From<TooLarge> for Diagnostic {
    fn from(error: TooLarge) -> Self {
        let diagnostic = Self::error(Code::Limit, error.span, error.to_string());
        let help = "each call is inlined, so a function and its arrays count once for every call";
        if error.is_inlined { diagnostic.with_help(help) } else { diagnostic }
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

fn words<'a>(arrays: impl Iterator<Item = &'a Array>) -> u64 {
    arrays.map(|array| u64::from(array.len) * u64::from(array.element.words())).sum()
}

impl Shader {
    /// The most statements that a stage has once every call is inlined.
    const MAX_STATEMENTS: u64 = 250_000;
    /// The most words that the arrays of one invocation take, counting a function's once for each call of it.
    const MAX_ARRAY_WORDS: u64 = 1 << 15;
    /// The deepest that blocks and calls nest in a stage.
    pub const MAX_DEPTH: u64 = 256;
    /// The most clip distances that a vertex stage returns.
    pub const MAX_CLIP_DISTANCES: u8 = 8;
    /// The most parameters, and the most results, that a stage has.
    pub const MAX_STAGE_SCALARS: usize = 256;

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
            let shared = body.array_references.iter().chain(body.global_arrays.iter().map(|(array, _)| array));
            let own_words = words(body.arrays.values()) - words(shared.map(|&array| &body.arrays[array]));
            size.array_words = size.array_words.saturating_add(own_words);
            sizes[id] = size;
        }
        for stage in self.entry_points() {
            let array_words = sizes[stage].array_words.saturating_add(words(self.module.global_arrays.values()));
            let compute = self.compute.as_ref().filter(|compute| compute.function == stage);
            let [invocations, bytes] =
                compute.map_or([0; 2], |it| [it.invocations(), it.workgroup_bytes]).map(u64::from);
            let measures = [
                (invocations, ComputeStage::MAX_INVOCATIONS, "invocations in a workgroup", false),
                (bytes, ComputeStage::MAX_WORKGROUP_BYTES, "bytes of workgroup memory", false),
                (sizes[stage].statements, Self::MAX_STATEMENTS, "operations", true),
                (array_words, Self::MAX_ARRAY_WORDS, "words of arrays", true),
                (sizes[stage].depth, Self::MAX_DEPTH, "levels of nested blocks and calls", true),
            ];
            if let Some((found, limit, what, is_inlined)) =
                measures.into_iter().find(|(found, limit, ..)| found > limit)
            {
                return Err(TooLarge { what, found, limit, is_inlined, span: functions[stage].span });
            }
        }
        Ok(())
    }
}
