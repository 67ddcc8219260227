//! Name resolution: what each name and path refers to, as far as that does not depend on types.

use std::collections::HashMap;

use crate::arena::Arena;
use crate::builtin::Builtin;
use crate::hir::{ExprId, FunctionRef, GenericId, ImportId, ItemId, LocalId};
use crate::source::FileId;
use crate::typeck::Ty;

/// What a name refers to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Resolution {
    /// Something that an expression can use.
    Value(ValueResolution),
    /// A type.
    Type(TypeResolution),
    /// A type or length parameter, or a trait's `Self`.
    Generic(GenericId),
    /// A trait.
    Trait(ItemId),
    /// Another file.
    File(FileId),
    /// Something that has been reported already.
    Error,
}

/// A name that stands for a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueResolution {
    /// A parameter or binding.
    Local(LocalId),
    /// A function of either declaration form.
    Function(FunctionRef),
    /// A `const` or `static`.
    Global(ItemId),
    /// An enum and the position of one of its variants.
    Variant(ItemId, u32),
    /// A function that the language provides.
    Builtin(Builtin),
}

/// A name that stands for a type.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TypeResolution {
    /// A struct, enum or alias.
    Item(ItemId),
    /// `Self` within this `impl` or `extend`.
    This(ItemId),
    /// A built-in type that takes no arguments.
    Builtin(Ty),
    /// `Slice`.
    Slice,
}

/// What name resolution found.
#[derive(Debug, Default)]
pub struct Resolutions {
    /// For each name, and each member of a file or variant of an enum. Other members need types, and have none.
    pub paths: Arena<ExprId, Option<Resolution>>,
    /// For each segment of each import, except those that name folders.
    pub imports: Arena<ImportId, Vec<Option<Resolution>>>,
    /// For each closure, the outer locals that it or a closure within it reads, in order of first use. It copies
    /// them when it is made and never assigns to them.
    pub captures: HashMap<ExprId, Vec<LocalId>>,
}
