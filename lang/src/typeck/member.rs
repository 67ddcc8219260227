//! The parts of a value: fields, swizzles and elements.

use super::fold::Value;
use super::infer::Kind;
use super::{Checker, DefinitionKind, Meaning};
use crate::diagnostic::{Code, Diagnostic, count};
use crate::hir::{ExprId, ExprKind, ItemKind, Literal, Name};
use crate::ty::{Primitive, Substitution, Ty};

const SWIZZLE_LETTERS: [&str; 3] = ["xyzw", "rgba", "stpq"];

impl Checker<'_> {
    pub(super) fn no_member(&self, ty: &Ty, what: &str, name: &Name, known: &[String]) -> Diagnostic {
        Diagnostic::error(Code::UnknownMember, name.span, format!("{} has no {what} `{name}`", self.show(ty)))
            .with_label(format!("unknown {what}"))
            .with_suggestion(&name.text, known.iter().map(String::as_str))
    }

    /// The type of a field or swizzle of `owner`, if it has one of that name.
    pub(super) fn field(&mut self, expr: ExprId, owner: &Ty, name: &Name) -> Option<Ty> {
        let (meaning, ty) = match owner {
            Ty::Error => return Some(Ty::Error),
            Ty::Vector(component, size) => {
                let parts = SWIZZLE_LETTERS.iter().find_map(|letters| {
                    let position = |letter| letters[..usize::from(*size)].find(letter).map(|at| at as u8);
                    name.text.chars().map(position).collect::<Option<Vec<u8>>>().filter(|parts| parts.len() <= 4)
                })?;
                let ty = Ty::with_width(*component, parts.len() as u8);
                (Meaning::Swizzle(parts), ty)
            }
            Ty::Named(item, arguments) if let ItemKind::Struct(data) = &self.module.items[*item].kind => {
                self.table.scan(data.variants[0].fields.len());
                let position = data.variants[0].fields.iter().position(|field| field.name.text == name.text)?;
                let definition = &self.typing.definitions[item];
                let arguments = Substitution::new(&definition.generics, arguments);
                (Meaning::Field(position as u32), definition.variants[0][position].substitute(&arguments))
            }
            _ => return None,
        };
        self.typing.meanings[expr] = Some(meaning);
        Some(ty)
    }

    pub(super) fn no_field(&mut self, base: ExprId, owner: &Ty, name: &Name) -> Ty {
        if self.table.kind(owner) == Some(Kind::Any) {
            return self.cannot_infer(base);
        }
        let is_method = self.method_names(owner).contains(&name.text);
        let error = |known: &[String]| self.no_member(owner, "field", name, known);
        self.report(match owner {
            _ if is_method => error(&[]).with_help(format!("`{name}` is a method: call it with `{name}()`")),
            _ if matches!(self.module.exprs[base].kind, ExprKind::Literal(Literal::Integer(_))) => {
                error(&[]).with_help("a `.` before a letter is not part of the number: write `1.0` or `1.0e3`")
            }
            Ty::Vector(_, size) => {
                let [xyzw, rgba, _] = SWIZZLE_LETTERS.map(|letters| &letters[..usize::from(*size)]);
                error(&[]).with_help(format!("a swizzle is up to four letters from `{xyzw}`, or from `{rgba}`"))
            }
            Ty::Named(item, _) => match (self.typing.definitions[item].kind, self.module.data(*item)) {
                (DefinitionKind::Struct, Some(data)) => {
                    error(&data.variants[0].fields.iter().map(|field| field.name.text.clone()).collect::<Vec<_>>())
                }
                (DefinitionKind::Enum, _) => error(&[]).with_help("take a variant apart with `match`"),
                _ => error(&[]).with_help("reach what an opaque type is made of with `as`"),
            },
            _ => error(&[]),
        })
    }

    pub(super) fn index(&mut self, expr: ExprId, base: ExprId, index: ExprId) -> Ty {
        if self.is_type_path(index) {
            let error =
                Diagnostic::error(Code::WrongKind, self.span(index), "an expression cannot have generic arguments");
            return self
                .report(error.with_help("they are inferred; write the type of the result if that is not enough"));
        }
        let (owner, position) = (self.operand(base), self.operand(index));
        let mut is_valid = position != Ty::Error;
        if position != Ty::Never && !self.table.narrow(&position, Kind::Integer) && owner != Ty::Error {
            is_valid = false;
            self.error(
                Code::TypeMismatch,
                self.span(index),
                format!("an index must be an integer, but this is {}", self.show(&position)),
            );
        }
        match &owner {
            Ty::Error => Ty::Error,
            Ty::Array(element, _) | Ty::Slice(element) | Ty::Buffer(element) => Ty::clone(element),
            Ty::Vector(component, _) => Ty::Scalar(*component),
            Ty::Matrix(size) => Ty::Vector(Primitive::F32, *size),
            Ty::Tuple(_) if !is_valid => Ty::Error,
            Ty::Tuple(elements) => self.tuple_element(expr, elements, index),
            _ if self.table.kind(&owner) == Some(Kind::Any) => self.cannot_infer(base),
            _ => self.error(Code::Operator, self.span(base), format!("{} cannot be indexed", self.show(&owner))),
        }
    }

    fn tuple_element(&mut self, expr: ExprId, elements: &[Ty], index: ExprId) -> Ty {
        let span = self.span(index);
        match self.fold_exactly(index) {
            Some(Value::Integer(at)) if let Some(ty) = usize::try_from(at).ok().and_then(|at| elements.get(at)) => {
                self.typing.meanings[expr] = Some(Meaning::Field(at as u32));
                ty.clone()
            }
            Some(Value::Integer(at)) => self.error(
                Code::UnknownMember,
                span,
                format!("a tuple of {} has no element {at}", count(elements.len(), "element")),
            ),
            Some(Value::Error) => Ty::Error,
            _ => self.report(
                Diagnostic::error(Code::NotConstant, span, "the index of a tuple must be a constant")
                    .with_help("use an array to choose an element at run time"),
            ),
        }
    }
}
