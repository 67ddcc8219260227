//! Type checking.

mod interface;
mod ty;
mod typing;

pub use interface::{Interface, Port, Role, Stage, Uniform};
pub use ty::{Primitive, Substitution, Ty, Variable};
pub use typing::{
    Callee, Definition, DefinitionKind, Destructuring, Implementation, Input, Instance, Meaning, Signature, Typing,
};
