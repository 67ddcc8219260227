//! Written types, generic parameters and bounds.

use qlpipe_mir::source::Span;

use super::parser::{Failed, Parsed, Parser};
use crate::diagnostic::{Code, Diagnostic, unsupported};
use crate::foreign;
use crate::hir::{Bound, ExprId, Generic, Generics, TypeExpr, TypeId, TypeKind};
use crate::token::TokenKind as T;

const MAX_GENERICS: usize = 256;

impl Parser<'_> {
    fn type_node(&mut self, kind: TypeKind, start: Span) -> TypeId {
        self.module.types.push(TypeExpr { kind, span: self.span_from(start) })
    }

    /// `: Type`, if it is there.
    pub(super) fn annotation(&mut self) -> Parsed<Option<TypeId>> {
        if self.eat(T::Colon) { self.ty().map(Some) } else { Ok(None) }
    }

    pub(super) fn ty(&mut self) -> Parsed<TypeId> {
        let ty = self.cast_target()?;
        if self.is(T::Less) && self.previous().kind == T::Name {
            return Err(self.reject_angle_brackets(true));
        }
        Ok(ty)
    }

    /// Reports the `<` here, which follows a name and opens generic arguments as in other languages.
    pub(super) fn reject_angle_brackets(&mut self, is_type: bool) -> Failed {
        let (name, argument) = (self.previous().span, self.token_at(self.at + 1).span);
        let error = Diagnostic::error(Code::Syntax, name.to(self.token().span), "Qlang has no arguments in `< >`");
        self.fail(error.with_help(foreign::angle_bracket_hint(self.text(name), self.text(argument), is_type)))
    }

    /// A type that a comparison may follow.
    pub(super) fn cast_target(&mut self) -> Parsed<TypeId> {
        self.nested(|this| {
            let start = this.token().span;
            let kind = match this.kind() {
                T::Name => this.named_type()?,
                T::OpenBracket => this.array_type()?,
                T::OpenParen => match this.list(T::OpenParen, Self::ty)? {
                    parameters if this.eat(T::Arrow) => TypeKind::Function { parameters, result: this.ty()? },
                    elements if elements.len() == 1 && !this.had_trailing_comma() => return Ok(elements[0]),
                    elements => TypeKind::Tuple(elements),
                },
                T::Star | T::Ampersand => {
                    this.bump();
                    this.report(unsupported(start, "pointers are"));
                    this.eat(T::Const);
                    this.ty()?;
                    TypeKind::Error
                }
                _ => return Err(this.expected("a type")),
            };
            Ok(this.type_node(kind, start))
        })
    }

    fn length(&mut self) -> Parsed<ExprId> {
        self.in_brackets(Self::expr).map(|length| self.embed(length))
    }

    fn named_type(&mut self) -> Parsed<TypeKind> {
        let path = self.path()?;
        if !(self.is(T::OpenBracket) && self.continues(self.token())) {
            return Ok(TypeKind::Named { path, arguments: Vec::new() });
        }
        let arguments = self.list(T::OpenBracket, |this| {
            if !this.is(T::Integer) {
                return this.ty();
            }
            let start = this.token().span;
            this.length().map(|length| this.type_node(TypeKind::Length(length), start))
        })?;
        Ok(TypeKind::Named { path, arguments })
    }

    fn array_type(&mut self) -> Parsed<TypeKind> {
        let opener = self.bump();
        let element = self.in_brackets(Self::ty)?;
        if !self.eat(T::Semicolon) {
            let error = self.expected_error("`;`").with_help("an array type has a length, as in `[F32; 4]`");
            return Err(self.fail(error));
        }
        let length = self.length()?;
        self.close(opener, T::CloseBracket)?;
        Ok(TypeKind::Array { element, length })
    }

    /// `[T: Bound, N]`, if it is there.
    pub(super) fn generics(&mut self) -> Parsed<Generics> {
        if self.is(T::Less) {
            let error = self.expected_error("`[`").with_help("generic parameters go in square brackets");
            return Err(self.fail(error));
        }
        let mut generics = Generics::default();
        if self.is(T::OpenBracket) {
            let parameters = self.list(T::OpenBracket, |this| {
                let name = this.name()?;
                if this.is(T::Colon) {
                    let path = this.name_expr(name.clone());
                    let subject = this.type_node(TypeKind::Named { path, arguments: Vec::new() }, name.span);
                    generics.bounds.push(this.bound(subject)?);
                }
                Ok(this.module.generics.push(Generic { name }))
            })?;
            generics.parameters = self.at_most(MAX_GENERICS, "generic parameters", parameters)?;
        }
        Ok(generics)
    }

    fn bound(&mut self, subject: TypeId) -> Parsed<Bound> {
        self.expect(T::Colon)?;
        let mut traits = vec![self.ty()?];
        while self.eat(T::Plus) {
            traits.push(self.ty()?);
        }
        Ok(Bound { subject, traits })
    }

    pub(super) fn where_clause(&mut self, generics: &mut Generics) -> Parsed<()> {
        let mut has_more = self.eat(T::Where);
        while has_more {
            let subject = self.ty()?;
            generics.bounds.push(self.bound(subject)?);
            has_more = self.eat(T::Comma) && matches!(self.kind(), T::Name | T::OpenParen | T::OpenBracket);
        }
        Ok(())
    }
}
