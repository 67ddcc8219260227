//! What the type checker found: all that lowering needs beside the HIR.
//!
//! These invariants hold when there are no errors.
//!
//! - Types within a generic function mention its parameters. Substitute an [`Instance`]'s arguments to make them concrete.
//! - The only implicit conversion is from `Never`: any operand, argument or branch may have that type.
//! - A block, `if` or `match` of type `Void` drops the values of its branches, whatever their types. So does a
//!   function or closure whose result is `Void` with the value of its body, and so does every loop.

use foldhash::HashMap;
use qlpipe_mir::arena::Arena;

use super::Interface;
use crate::builtin::Builtin;
use crate::hir::{ExprId, ExprKind, FunctionRef, GenericId, ItemId, LocalId, Module, PatternId};
use crate::ty::{Substitution, Ty};

/// The types and meanings of a whole compilation.
#[derive(Debug, Default)]
pub struct Typing {
    /// The type of each expression.
    pub exprs: Arena<ExprId, Ty>,
    /// What each expression does, where its syntax leaves that open.
    pub meanings: Arena<ExprId, Option<Meaning>>,
    /// The type of the value that each pattern is tried on.
    pub patterns: Arena<PatternId, Ty>,
    /// What each pattern for a struct or a variant takes apart.
    pub destructurings: HashMap<PatternId, Destructuring>,
    /// The type of each parameter and binding.
    pub locals: Arena<LocalId, Ty>,
    /// The signature of each function.
    pub signatures: HashMap<FunctionRef, Signature>,
    /// The type of each `const` and `static`.
    pub globals: HashMap<ItemId, Ty>,
    /// The contents of each struct, enum and opaque type.
    pub definitions: HashMap<ItemId, Definition>,
    /// What each alias, and the `Self` of each `impl` and `extend`, stands for.
    pub expansions: HashMap<ItemId, Ty>,
    /// Every `impl` and `extend`, in the order of their items.
    pub implementations: Vec<Implementation>,
    /// The entry points and uniforms.
    pub interface: Interface,
}

/// What an expression does.
#[derive(Clone, Debug, PartialEq)]
pub enum Meaning {
    /// Gives this value, which has the expression's type.
    Literal(qlpipe_mir::Literal),
    /// Reads a local, or a closure's copy of one.
    Local(LocalId),
    /// Reads a `const`, `static` or uniform.
    Global(ItemId),
    /// Gives a length parameter as a number of the expression's type, which may be any integer or float.
    Length(GenericId),
    /// Gives a function as a value. It never takes `var self`.
    Function(Instance),
    /// Gives a method as a value that holds a copy of the receiver, which is the expression before the `.`.
    Bound(Instance, ExprId),
    /// Gives the function that makes the tuple variant at this position.
    Constructor(u32),
    /// Takes the field of a struct, or the element of a tuple, at this position.
    Field(u32),
    /// Takes these components of a vector. One gives a scalar. In an assignment's target none repeats.
    Swizzle(Vec<u8>),
    /// Calls something, after evaluating these in order. A method's receiver is first, and is parameter 0.
    Call(Callee, Vec<Input>),
    /// Makes the variant at this position, 0 for a struct, after evaluating its fields in this order.
    Construct(u32, Vec<Input>),
}

/// What a call runs.
#[derive(Clone, Debug, PartialEq)]
pub enum Callee {
    /// A function or method. With `var self`, its first input changes if it is part of a `var`.
    Function(Instance),
    /// Something that the language provides.
    Builtin(Builtin),
    /// The value of this expression, which is evaluated before the inputs.
    Value(ExprId),
}

/// The value for one parameter or field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Input {
    /// The position of the parameter or field.
    pub position: u32,
    /// Its value.
    pub value: ExprId,
    /// Whether `value` is the declaration's default. Its types then mention the declaration's generic parameters:
    /// those of the [`Instance`] before [`Typing::dispatch`], or those of the constructed type.
    pub is_default: bool,
}

/// A function with an argument for each of [`Signature::generics`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Instance {
    /// The function, which may be a trait's method until [`Typing::dispatch`] has chosen an implementation.
    pub function: FunctionRef,
    /// The arguments.
    pub arguments: Substitution,
}

impl Instance {
    /// This instance with the generic arguments of the enclosing function substituted.
    pub fn substitute(&self, outer: &Substitution) -> Self {
        Self { function: self.function, arguments: self.arguments.substitute(outer) }
    }
}

/// The parts of a struct or variant that a pattern looks at.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Destructuring {
    /// The position of the variant, 0 for a struct.
    pub variant: u32,
    /// The position of each field that is mentioned, and its pattern.
    pub fields: Vec<(u32, PatternId)>,
}

/// The type of a function.
#[derive(Clone, Debug)]
pub struct Signature {
    /// The parameters of its `impl`, or the `Self` and parameters of its trait, and then its own.
    pub generics: Vec<GenericId>,
    /// With the receiver first, if there is one.
    pub parameters: Vec<Ty>,
    /// `Void` if none is written.
    pub result: Ty,
}

/// What a [`Ty::Named`] holds. None contains itself, except behind a function type.
#[derive(Clone, Debug)]
pub struct Definition {
    /// What declared it.
    pub kind: DefinitionKind,
    /// The parameters that the fields mention.
    pub generics: Vec<GenericId>,
    /// The type of each field of each variant. A struct has one variant, and an opaque type one with one field.
    pub variants: Vec<Vec<Ty>>,
}

/// The three ways to declare a new type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DefinitionKind {
    /// `struct`.
    Struct,
    /// `enum`.
    Enum,
    /// `opaque type`.
    Opaque,
}

impl Definition {
    /// The types of one variant's fields, given the type's arguments.
    pub fn fields(&self, variant: u32, arguments: &[Ty]) -> Vec<Ty> {
        let substitution = Substitution::new(&self.generics, arguments);
        self.variants[variant as usize].iter().map(|field| field.substitute(&substitution)).collect()
    }
}

/// The head of an `impl` or `extend`. No two of one trait fit the same types.
#[derive(Clone, Debug)]
pub struct Implementation {
    /// The declaration.
    pub item: ItemId,
    /// The trait, if any.
    pub implemented: Option<ItemId>,
    /// The type that gets the methods, and then the trait's arguments.
    pub head: Vec<Ty>,
}

impl Typing {
    /// The expression that a field, swizzle or element is taken from.
    pub fn base_of(&self, module: &Module, expr: ExprId) -> Option<ExprId> {
        match (&module.exprs[expr].kind, &self.meanings[expr]) {
            (ExprKind::Index { base, .. }, _)
            | (ExprKind::Member { base, .. }, Some(Meaning::Field(_) | Meaning::Swizzle(_))) => Some(*base),
            _ => None,
        }
    }

    /// The code that a concrete instance runs: for a trait's method that of the fitting `impl`, or else the trait's
    /// default. Any other instance is returned unchanged.
    pub fn dispatch(&self, module: &Module, instance: Instance) -> Instance {
        self.overriding(module, &instance).unwrap_or(instance)
    }

    fn overriding(&self, module: &Module, instance: &Instance) -> Option<Instance> {
        let owner = module.items[module.function_owner_item(instance.function)].parent?;
        let declared = module.function(instance.function);
        let arguments: Vec<Ty> = instance.arguments.0.iter().map(|(_, ty)| ty.clone()).collect();
        let (head, own) = arguments.split_at(arguments.len() - declared.generics.parameters.len());
        let mut candidates = self.implementations.iter().filter(|candidate| candidate.implemented == Some(owner));
        let (item, mut found) = candidates.find_map(|candidate| {
            let mut found = Substitution::default();
            let fits = candidate.head.iter().zip(head).all(|(pattern, ty)| bind(pattern, ty, &mut found));
            fits.then_some((candidate.item, found))
        })?;
        let mut methods = module.items[item].methods().iter().map(|&method| FunctionRef::Item(method));
        let function = methods.find(|&method| module.function(method).name.text == declared.name.text)?;
        found.0.extend(Substitution::new(&module.function(function).generics.parameters, own).0);
        found.0.sort_by_key(|(generic, _)| self.signatures[&function].generics.iter().position(|it| it == generic));
        Some(Instance { function, arguments: found })
    }
}

/// Whether `ty` is `pattern` for some choice of the pattern's parameters, which is added to `found`.
fn bind(pattern: &Ty, ty: &Ty, found: &mut Substitution) -> bool {
    match pattern {
        Ty::Generic(generic) => match found.get(*generic) {
            Some(earlier) => earlier == ty,
            None => {
                found.0.push((*generic, ty.clone()));
                true
            }
        },
        _ => pattern.has_shape_of(ty) && pattern.children().zip(ty.children()).all(|(a, b)| bind(a, b, found)),
    }
}
