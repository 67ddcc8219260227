//! Name resolution: what each name and path refers to, as far as that does not depend on types.

mod files;
mod prelude;
mod scope;
mod walk;

pub(crate) use files::{Loaded, load, std_names};
pub use files::{Loader, NoFiles};
pub(crate) use prelude::builtin_types;

use std::collections::BTreeMap;

use foldhash::HashMap;
use qlpipe_mir::arena::Arena;
use qlpipe_mir::source::{FileId, Span};

use crate::builtin::{Builtin, Constant};
use crate::diagnostic::Diagnostics;
use crate::hir::{ExprId, FunctionRef, GenericId, ImportId, ItemId, LocalId};
use crate::ty::{Container, Ty};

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
    /// An enum and the position of a variant that `use` has named.
    Variant(ItemId, u32),
    /// A function that the language provides.
    Builtin(Builtin),
    /// A constant that the language provides.
    Constant(Constant),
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
    /// A built-in type that takes one.
    Container(Container),
}

/// What name resolution found.
#[derive(Debug, Default)]
pub struct Resolutions {
    /// For each name, and each member of a file. Other members need types, and have none.
    pub paths: Arena<ExprId, Option<Resolution>>,
    /// For each segment of each import, except those that name folders.
    pub imports: Arena<ImportId, Vec<Option<Resolution>>>,
    /// For each closure, the outer locals that it or a closure within it reads, in order of first use. It copies
    /// them when it is made and never assigns to them.
    pub captures: HashMap<ExprId, Vec<LocalId>>,
    /// The generic parameters that are used as lengths or numbers, each with one such use.
    pub lengths: HashMap<GenericId, Span>,
    /// For each const or static with no written type, the others of that kind that its initialiser names, and where.
    pub inferred_globals: BTreeMap<ItemId, Vec<(ItemId, Span)>>,
}

/// Resolves every file.
pub(crate) fn resolve(loaded: &Loaded, diagnostics: &mut Diagnostics) -> Resolutions {
    let (scopes, imports) = scope::Scopes::new(loaded, diagnostics);
    Resolutions { imports, ..walk::resolve_items(loaded, &scopes, diagnostics) }
}

impl Resolution {
    /// What a diagnostic calls it.
    pub(crate) fn description(&self) -> &'static str {
        match self {
            Self::Value(ValueResolution::Local(_)) => "a variable",
            Self::Value(ValueResolution::Function(_) | ValueResolution::Builtin(_)) => "a function",
            Self::Value(ValueResolution::Global(_) | ValueResolution::Constant(_)) => "a constant",
            Self::Value(ValueResolution::Variant(..)) => "a variant",
            Self::Type(_) => "a type",
            Self::Generic(_) => "a generic parameter",
            Self::Trait(_) => "a trait",
            Self::File(_) => "a module",
            Self::Error => "an error",
        }
    }
}
