//! Declarations.

#![allow(missing_docs, reason = "a part that is named as in the grammar needs no comment")]

use qlpipe_mir::source::Span;

use super::{ExprId, GenericId, ImportId, ItemId, LocalId, Name, TypeId};
use crate::token::Token;

/// What one source file holds.
#[derive(Debug, Default)]
pub struct File {
    pub imports: Vec<ImportId>,
    /// The items at the top of the file, in order. Methods are listed by their `impl` or trait.
    pub items: Vec<ItemId>,
    /// With `comments`, everything in the text but white space.
    pub tokens: Vec<Token>,
    pub comments: Vec<Span>,
    /// Whether the parser understood all of the text.
    pub is_well_formed: bool,
}

/// `use path as alias`. A group in braces gives one of these for each member.
#[derive(Debug)]
pub struct Import {
    /// Never empty.
    pub path: Vec<Name>,
    pub alias: Option<Name>,
    pub is_public: bool,
}

impl Import {
    /// The name that comes into scope.
    pub fn name(&self) -> &Name {
        self.alias.as_ref().unwrap_or(&self.path[self.path.len() - 1])
    }
}

/// A declaration.
#[derive(Debug)]
pub struct Item {
    pub kind: ItemKind,
    pub span: Span,
    pub is_public: bool,
    /// The `impl`, `extend` or trait that a method belongs to.
    pub parent: Option<ItemId>,
}

#[derive(Debug)]
pub enum ItemKind {
    Function(Function),
    ExternBlock(ExternBlock),
    Global(Global),
    Struct(Data),
    Enum(Data),
    Alias(Alias),
    Trait(Trait),
    /// `impl` or `extend`.
    Impl(Impl),
    /// A declaration that did not parse. Its name stays in scope, so that its uses raise no more errors.
    Error(Option<Name>),
}

impl Item {
    pub fn name(&self) -> Option<&Name> {
        match &self.kind {
            ItemKind::Function(Function { name, .. })
            | ItemKind::Global(Global { name, .. })
            | ItemKind::Struct(Data { name, .. })
            | ItemKind::Enum(Data { name, .. })
            | ItemKind::Alias(Alias { name, .. })
            | ItemKind::Trait(Trait { name, .. }) => Some(name),
            ItemKind::Error(name) => name.as_ref(),
            ItemKind::ExternBlock(_) | ItemKind::Impl(_) => None,
        }
    }

    /// The parameters and bounds that the item itself declares.
    pub fn generics(&self) -> &Generics {
        static NONE: Generics = Generics { parameters: Vec::new(), bounds: Vec::new() };
        match &self.kind {
            ItemKind::Function(Function { generics, .. })
            | ItemKind::Struct(Data { generics, .. })
            | ItemKind::Enum(Data { generics, .. })
            | ItemKind::Alias(Alias { generics, .. })
            | ItemKind::Trait(Trait { generics, .. })
            | ItemKind::Impl(Impl { generics, .. }) => generics,
            ItemKind::ExternBlock(_) | ItemKind::Global(_) | ItemKind::Error(_) => &NONE,
        }
    }

    /// The methods of an `impl`, `extend` or trait.
    pub fn methods(&self) -> &[ItemId] {
        match &self.kind {
            ItemKind::Trait(Trait { methods, .. }) | ItemKind::Impl(Impl { methods, .. }) => methods,
            _ => &[],
        }
    }
}

/// `@name` or `@name(arguments)`.
#[derive(Clone, Debug)]
pub struct Attribute {
    pub name: Name,
    pub arguments: Vec<ExprId>,
    pub span: Span,
}

/// The string after `extern`.
#[derive(Clone, Debug)]
pub struct Abi {
    pub name: String,
    pub span: Span,
}

#[derive(Debug)]
pub struct Function {
    pub name: Name,
    pub attributes: Vec<Attribute>,
    /// With a body the function is exported, and without one imported. A member of an extern block has the block's.
    pub abi: Option<Abi>,
    pub generics: Generics,
    /// If there is one, `self` is the first of the parameters.
    pub receiver: Option<Receiver>,
    pub parameters: Vec<Parameter>,
    pub result: Option<TypeId>,
    /// A block. Absent for an import, and for a trait's method that has no default.
    pub body: Option<ExprId>,
    /// From `fn` to the end of the result type.
    pub header: Span,
}

impl Function {
    /// The attribute of that name, such as `pure` or `test`.
    pub fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes.iter().find(|attribute| attribute.name.text == name)
    }
}

/// How a method takes `self`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Receiver {
    /// `self` or `move self`: a copy.
    Value,
    /// `var self`: the caller's receiver takes the value that `self` has when the method returns.
    Var,
}

#[derive(Debug)]
pub struct Parameter {
    pub local: LocalId,
    pub attributes: Vec<Attribute>,
    /// Absent exactly for `self`.
    pub ty: Option<TypeId>,
    /// It sees the function's generic parameters, but no local.
    pub default: Option<ExprId>,
}

#[derive(Debug)]
pub struct ExternBlock {
    pub abi: Abi,
    pub functions: Vec<Function>,
    /// Whether each function has a `pub` of its own.
    pub public: Vec<bool>,
}

/// A `const` or `static`.
#[derive(Debug)]
pub struct Global {
    pub name: Name,
    pub attributes: Vec<Attribute>,
    pub is_static: bool,
    /// Absent if it is inferred from the value.
    pub ty: Option<TypeId>,
    /// Absent only for a uniform or a workgroup variable.
    pub value: Option<ExprId>,
}

impl Global {
    pub fn is_uniform(&self) -> bool {
        self.attributes.iter().any(|attribute| attribute.name.text == "uniform")
    }

    /// Whether it is a variable that the invocations of a workgroup share.
    pub fn is_workgroup(&self) -> bool {
        self.is_static && self.attributes.iter().any(|attribute| attribute.name.text == "workgroup")
    }

    /// Its written type, or else its name.
    pub fn type_span(&self, module: &super::Module) -> Span {
        self.ty.map_or(self.name.span, |ty| module.types[ty].span)
    }

    /// Whether its value is always its initialiser's.
    pub fn is_constant(&self) -> bool {
        !self.is_uniform() && !self.is_workgroup()
    }
}

/// A struct or an enum. A struct has exactly one variant, of its own name.
#[derive(Debug)]
pub struct Data {
    pub name: Name,
    pub generics: Generics,
    pub variants: Vec<Variant>,
}

#[derive(Debug)]
pub struct Variant {
    pub name: Name,
    pub form: VariantForm,
    pub fields: Vec<Field>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VariantForm {
    Unit,
    Tuple,
    Record,
}

#[derive(Debug)]
pub struct Field {
    /// In a tuple variant, the position in decimal.
    pub name: Name,
    pub attributes: Vec<Attribute>,
    pub ty: TypeId,
    pub default: Option<ExprId>,
}

/// `type` or `opaque type`.
#[derive(Debug)]
pub struct Alias {
    pub name: Name,
    pub generics: Generics,
    pub is_opaque: bool,
    pub ty: TypeId,
}

#[derive(Debug)]
pub struct Trait {
    pub name: Name,
    /// The parameter that `Self` stands for within the trait.
    pub this: GenericId,
    pub generics: Generics,
    pub methods: Vec<ItemId>,
}

#[derive(Debug)]
pub struct Impl {
    pub generics: Generics,
    pub implemented: Option<TypeId>,
    pub target: TypeId,
    pub methods: Vec<ItemId>,
    /// Whether it is written `extend`.
    pub is_extend: bool,
}

#[derive(Debug, Default)]
pub struct Generics {
    pub parameters: Vec<GenericId>,
    /// The bounds, both inline and in `where` clauses.
    pub bounds: Vec<Bound>,
}

/// A parameter in brackets. Its uses decide whether it is a type or a length.
#[derive(Debug)]
pub struct Generic {
    pub name: Name,
}

/// `subject: A + B`.
#[derive(Debug)]
pub struct Bound {
    pub subject: TypeId,
    pub traits: Vec<TypeId>,
}
