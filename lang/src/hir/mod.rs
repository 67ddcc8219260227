//! The high-level IR: every file of a compilation as it was written, without parentheses and shorthand.
//!
//! All files share one set of arenas, so a handle means the same everywhere and each later pass is a side table.
//! Nothing here is resolved. A dotted path, wherever it stands, is a chain of [`ExprKind::Member`] that ends in an
//! [`ExprKind::Name`]. `Error` nodes appear only beside an error diagnostic, and no tree of expressions, patterns or
//! types is more than [`MAX_DEPTH`] levels deep.

mod expr;
mod item;

pub use expr::{
    Argument, Arm, BinaryOperator, Block, Expr, ExprKind, FieldPattern, FieldValue, Iterable, Literal, Local, Pattern,
    PatternKind, Statement, TextPiece, TypeExpr, TypeKind, UnaryOperator,
};
pub use item::{
    Abi, Alias, Attribute, Bound, Data, ExternBlock, Field, File, Function, Generic, Generics, Global, Impl, Import,
    Item, ItemKind, Parameter, Receiver, Trait, Variant, VariantForm,
};

use qlpipe_mir::arena::Arena;
use qlpipe_mir::handle;
use qlpipe_mir::source::{FileId, Span};

/// How deep a tree can be, so that a recursive pass over it fits the stack of any thread.
pub const MAX_DEPTH: u32 = 200;

/// How many parameters, fields, variants or methods one declaration can have, and how many uniforms a shader can.
pub(crate) const MAX_MEMBERS: usize = 1 << 13;

handle! {
    /// A declaration at the top of a file, or a method.
    pub struct ItemId
}

handle! {
    /// An expression, or a path within a type or pattern.
    pub struct ExprId
}

handle! {
    /// A pattern.
    pub struct PatternId
}

handle! {
    /// A type as it is written.
    pub struct TypeId
}

handle! {
    /// A parameter or a name that a pattern binds.
    pub struct LocalId
}

handle! {
    /// A type or length parameter, or the `Self` of a trait.
    pub struct GenericId
}

handle! {
    /// One name that a `use` brings in.
    pub struct ImportId
}

/// An identifier where it is written. The text has no backquotes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Name {
    /// The identifier.
    pub text: String,
    /// Where it stands.
    pub span: Span,
}

impl std::fmt::Display for Name {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.text)
    }
}

/// The identity of anything that is declared with `fn`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum FunctionRef {
    /// A function or method that is an item of its own.
    Item(ItemId),
    /// A declaration within `extern "c" { }`.
    ExternBlockMember {
        /// The block.
        block: ItemId,
        /// The position in the block.
        index: u32,
    },
}

/// The code of a compilation.
#[derive(Debug, Default)]
#[allow(missing_docs, reason = "each arena is described by its handle")]
pub struct Module {
    pub files: Arena<FileId, File>,
    pub imports: Arena<ImportId, Import>,
    pub items: Arena<ItemId, Item>,
    pub generics: Arena<GenericId, Generic>,
    pub types: Arena<TypeId, TypeExpr>,
    pub exprs: Arena<ExprId, Expr>,
    pub patterns: Arena<PatternId, Pattern>,
    pub locals: Arena<LocalId, Local>,
}

impl Module {
    /// The declaration of a function, in whichever form it was written.
    pub fn function(&self, function: FunctionRef) -> &Function {
        match (function, &self.items[self.function_owner_item(function)].kind) {
            (FunctionRef::Item(_), ItemKind::Function(function)) => function,
            (FunctionRef::ExternBlockMember { index, .. }, ItemKind::ExternBlock(block)) => {
                &block.functions[index as usize]
            }
            _ => unreachable!("a `FunctionRef` is only ever made for a function"),
        }
    }

    /// The item that is the function, or the extern block that holds it.
    pub fn function_owner_item(&self, function: FunctionRef) -> ItemId {
        match function {
            FunctionRef::Item(item) | FunctionRef::ExternBlockMember { block: item, .. } => item,
        }
    }

    /// The functions that an item owns: itself, or the members of an extern block.
    pub fn functions_of(&self, item: ItemId) -> Vec<FunctionRef> {
        match &self.items[item].kind {
            ItemKind::Function(_) => vec![FunctionRef::Item(item)],
            ItemKind::ExternBlock(block) => (0..block.functions.len() as u32)
                .map(|index| FunctionRef::ExternBlockMember { block: item, index })
                .collect(),
            _ => Vec::new(),
        }
    }

    /// Every function, method and extern declaration.
    pub fn functions(&self) -> impl Iterator<Item = FunctionRef> {
        self.items.handles().flat_map(|item| self.functions_of(item))
    }

    /// The declaration of a `const` or `static`.
    pub fn global(&self, item: ItemId) -> &Global {
        match &self.items[item].kind {
            ItemKind::Global(global) => global,
            _ => unreachable!("only a const or static resolves to a global"),
        }
    }

    /// The declaration of a struct or enum.
    pub fn data(&self, item: ItemId) -> Option<&Data> {
        match &self.items[item].kind {
            ItemKind::Struct(data) | ItemKind::Enum(data) => Some(data),
            _ => None,
        }
    }

    /// The function of that name at the top of a file.
    pub fn find_function(&self, file: FileId, name: &str) -> Option<FunctionRef> {
        let mut functions = self.files[file].items.iter().flat_map(|&item| self.functions_of(item));
        functions.find(|&function| self.function(function).name.text == name)
    }
}
