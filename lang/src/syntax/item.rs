//! Files and declarations.

use super::parser::{Failed, Parsed, Parser};
use crate::diagnostic::{Code, Diagnostic, unsupported};
use crate::foreign;
use crate::hir::{
    Abi, Alias, Attribute, Data, ExternBlock, Field, File, Function, Generic, Generics, Global, Impl, Import, Item,
    ItemId, ItemKind, MAX_MEMBERS, Name, Parameter, Receiver, Trait, TypeId, Variant, VariantForm,
};
use crate::token::TokenKind as T;

/// The attributes and modifiers before an item's keyword, in any order.
#[derive(Default)]
struct Prefix {
    attributes: Vec<Attribute>,
    is_public: bool,
    abi: Option<Abi>,
}

impl Parser<'_> {
    pub(super) fn file(mut self) -> File {
        let mut file = File::default();
        while !self.is(T::End) {
            if self.eat(T::Semicolon) {
                continue;
            }
            let start = self.at;
            (self.context, self.embedded_height) = (self.line_context(), 0);
            if self.top_level(&mut file).and_then(|()| self.end_of_statement()).is_err() {
                let broken = self.broken_item(start, file.items.last().copied());
                file.items.extend(broken);
                // A stray brace here is most likely the end of what was just skipped.
                self.eat(T::CloseBrace);
            }
        }
        file
    }

    /// Skips an item that failed to parse, and adds an error item with its name, unless the item was already added.
    fn broken_item(&mut self, start: usize, before: Option<ItemId>) -> Option<ItemId> {
        let first = self.token_at(start).span;
        let name = self.name_of_broken_item(start).filter(|_| self.text(first) != "precision");
        self.recover(start, T::Semicolon);
        let is_kept = before.is_some_and(|item| self.module.items[item].span.start >= first.start);
        let item = Item { kind: ItemKind::Error(name), span: self.span_from(first), is_public: true, parent: None };
        (!is_kept).then(|| self.module.items.push(item))
    }

    fn name_of_broken_item(&self, start: usize) -> Option<Name> {
        let declares = |&at: &usize| {
            matches!(self.token_at(at).kind, T::Fn | T::Struct | T::Enum | T::Trait | T::Type | T::Const | T::Static)
        };
        let mut at = (start..self.at).find(declares).map_or(self.at, |keyword| keyword + 1);
        if self.token_at(at).kind == T::Var {
            at += 1;
            if self.token_at(at).kind == T::Less {
                let is_past = |&at: &usize| self.token_at(at - 1).kind == T::Greater;
                at = (at..at + 6).find(is_past).unwrap_or(at);
            }
        }
        // In a C-style declaration, the name is the last word.
        while self.token_at(at + 1).kind == T::Name && !self.token_at(at + 1).starts_line {
            at += 1;
        }
        let token = self.token_at(at);
        let text = self.text(token.span).trim_matches('`').to_owned();
        (token.kind == T::Name).then_some(Name { text, span: token.span })
    }

    fn top_level(&mut self, file: &mut File) -> Parsed<()> {
        let start = self.token().span;
        if self.is_word("package") && self.at == 0 {
            self.bump();
            return self.dotted_names().map(drop);
        }
        let prefix = self.prefix_of_item()?;
        let is_public = prefix.is_public;
        let kind = match self.kind() {
            T::Fn => ItemKind::Function(self.function(prefix)?),
            T::Const | T::Static if prefix.abi.is_none() => ItemKind::Global(self.global(prefix.attributes)?),
            T::Var => return Err(self.no_item()),
            _ => {
                self.reject_attributes(&prefix.attributes);
                match prefix.abi {
                    Some(abi) if self.is(T::OpenBrace) => self.extern_block(abi, file)?,
                    Some(_) => return Err(self.expected("`fn` or `{`")),
                    None if self.is(T::Use) => return self.imports(is_public, file),
                    None => self.type_item()?,
                }
            }
        };
        let item = self.module.items.push(Item { kind, span: self.span_from(start), is_public, parent: None });
        for method in self.module.items[item].methods().to_vec() {
            self.module.items[method].parent = Some(item);
        }
        file.items.push(item);
        Ok(())
    }

    fn type_item(&mut self) -> Parsed<ItemKind> {
        let is_opaque = self.is_word("opaque") && self.ahead(1) == T::Type;
        if is_opaque || self.is_word("data") && self.ahead(1) == T::Struct {
            self.bump();
        }
        match self.kind() {
            T::Struct | T::Enum => self.data(),
            T::Trait => self.trait_item(),
            T::Impl => self.implementation(),
            T::Name if self.is_word("extend") => self.implementation(),
            T::Type => {
                self.bump();
                let (name, generics) = (self.name()?, self.generics()?);
                self.expect(T::Equal)?;
                Ok(ItemKind::Alias(Alias { name, generics, is_opaque, ty: self.ty()? }))
            }
            _ => Err(self.no_item()),
        }
    }

    fn no_item(&mut self) -> Failed {
        let error = self.expected_error("an item");
        // What `layout(...)`, `var<...>` and `[...]` declare depends on a later word.
        let decisive = match self.ahead(1) {
            T::OpenParen if self.is_word("layout") => self.after_group_at(self.at + 1).unwrap_or(self.at),
            T::Less if self.is(T::Var) => self.at + 2,
            T::Name if self.is(T::OpenBracket) => self.at + 1,
            _ => self.at,
        };
        let help = match (self.kind(), self.text(self.token_at(decisive).span)) {
            (_, word) if let Some(hint) = foreign::declaration_hint(word) => hint,
            (T::Var, _) if self.previous().kind == T::CloseParen => "write `@uniform static name: Type`",
            (T::Let | T::Var, _) => "outside a function, write `const NAME = value`",
            (_, "package") => "`package` must come first in the file",
            (T::Name, _) if self.ahead(1) == T::Name && self.ahead(2) == T::OpenParen => {
                "a function is written `fn name(parameter: Type) -> Type`"
            }
            _ => {
                "items start with `fn`, `struct`, `enum`, `const`, `static`, `type`, `trait`, `impl`, `extend` or `use`"
            }
        };
        self.fail(error.with_help(help))
    }

    fn attributes(&mut self) -> Parsed<Vec<Attribute>> {
        let mut attributes = Vec::new();
        while self.is(T::At) {
            let (start, name) = (self.bump(), self.name()?);
            let arguments = if self.is(T::OpenParen) { self.list(T::OpenParen, Self::expr)? } else { Vec::new() };
            attributes.push(Attribute { name, arguments, span: self.span_from(start) });
        }
        Ok(attributes)
    }

    fn reject_attributes(&mut self, attributes: &[Attribute]) {
        if let Some(Attribute { name, span, .. }) = attributes.first() {
            self.report(Diagnostic::error(Code::Attribute, *span, format!("`@{name}` cannot be used on this item")));
        }
    }

    fn prefix_of_item(&mut self) -> Parsed<Prefix> {
        let mut prefix = Prefix::default();
        loop {
            match self.kind() {
                T::At => prefix.attributes.extend(self.attributes()?),
                T::Async => return Err(self.fail(unsupported(self.token().span, "`async` is"))),
                T::Extern if prefix.abi.is_none() => {
                    self.bump();
                    if !self.is(T::StringOpen) {
                        return Err(self.expected("`\"c\"`"));
                    }
                    let start = self.token().span;
                    self.string()?;
                    let span = self.span_from(start);
                    prefix.abi = Some(Abi { name: self.text(span).trim_matches('"').to_owned(), span });
                }
                T::Pub if !prefix.is_public => prefix.is_public = self.eat(T::Pub),
                _ if self.eat(T::Unsafe) => {}
                _ => return Ok(prefix),
            }
        }
    }

    fn dotted_names(&mut self) -> Parsed<Vec<Name>> {
        let mut names = vec![self.name()?];
        while self.is(T::Dot) && self.ahead(1) != T::OpenBrace {
            self.bump();
            names.push(self.name()?);
        }
        Ok(names)
    }

    fn imports(&mut self, is_public: bool, file: &mut File) -> Parsed<()> {
        /// Each segment of a path may be a folder to look in.
        const MAX_PATH_SEGMENTS: usize = 32;
        let start = self.bump();
        let path = self.dotted_names()?;
        if path.len() > MAX_PATH_SEGMENTS {
            return Err(self.fail(Diagnostic::error(
                Code::Limit,
                self.span_from(start),
                "this path has too many parts",
            )));
        }
        let mut finish = |this: &mut Self, path| {
            let alias = if this.eat(T::As) { Some(this.name()?) } else { None };
            file.imports.push(this.module.imports.push(Import { path, alias, is_public }));
            Ok(())
        };
        if !self.eat(T::Dot) {
            return finish(self, path);
        }
        let member = |this: &mut Self| {
            let name = this.name()?;
            finish(this, path.iter().cloned().chain([name]).collect())
        };
        self.list(T::OpenBrace, member).map(drop)
    }

    fn global(&mut self, attributes: Vec<Attribute>) -> Parsed<Global> {
        let is_static = self.is(T::Static);
        self.bump();
        let name = self.name()?;
        let ty = self.annotation()?;
        if ty.is_none() && !(attributes.is_empty() && self.is(T::Equal)) {
            let error = match attributes.first() {
                Some(Attribute { name: attribute, .. }) => {
                    self.expected_error("`:`").with_help(format!("write its type: `@{attribute} static {name}: Type`"))
                }
                None => (self.expected_error("`:` or `=`"))
                    .with_help("a `const` or `static` is written `NAME = value` or `NAME: Type = value`"),
            };
            return Err(self.fail(error));
        }
        let value = if self.eat(T::Equal) { Some(self.expr()?) } else { None };
        Ok(Global { name, attributes, is_static, ty, value })
    }

    fn function(&mut self, Prefix { attributes, abi, .. }: Prefix) -> Parsed<Function> {
        let start = self.expect(T::Fn)?;
        let (name, mut generics) = (self.name()?, self.generics()?);
        let receiver = match (self.ahead(1), self.ahead(2)) {
            (T::This, _) | (T::Move, T::This) => Some(Receiver::Value),
            (T::Var, T::This) => Some(Receiver::Var),
            _ => None,
        };
        let mut pending = receiver;
        let parameters = self.list(T::OpenParen, |this| match pending.take() {
            Some(receiver) => Ok(this.receiver(receiver)),
            None => this.parameter(),
        })?;
        let parameters = self.at_most(MAX_MEMBERS, "parameters", parameters)?;
        let result = if self.eat(T::Arrow) { Some(self.result_type()?) } else { None };
        let header = self.span_from(start);
        self.where_clause(&mut generics)?;
        let body = if self.is(T::OpenBrace) { Some(self.block()?) } else { None };
        if body.is_none() && !self.token().starts_line && !matches!(self.kind(), T::Semicolon | T::CloseBrace) {
            return Err(self.expected(if result.is_some() { "`{`" } else { "`->` or `{`" }));
        }
        Ok(Function { name, attributes, abi, generics, receiver, parameters, result, body, header })
    }

    fn result_type(&mut self) -> Parsed<TypeId> {
        if let Some(Attribute { span, .. }) = self.attributes()?.first() {
            let error = Diagnostic::error(Code::Attribute, *span, "a result cannot have an attribute");
            self.report(
                error.with_help("leave it out: a lone `Vec4` is the position or the colour. Return more in a struct"),
            );
        }
        self.ty()
    }

    fn receiver(&mut self, receiver: Receiver) -> Parameter {
        if !self.is(T::This) {
            self.bump();
        }
        let name = Name { text: "self".to_owned(), span: self.bump() };
        Parameter {
            local: self.local(name, receiver == Receiver::Var),
            attributes: Vec::new(),
            ty: None,
            default: None,
        }
    }

    fn parameter(&mut self) -> Parsed<Parameter> {
        let error = match (self.kind(), self.ahead(1)) {
            (T::This, _) | (T::Var | T::Move, T::This) => Some("`self` must be the first parameter"),
            (T::Ampersand, _) => Some("a receiver is `self`, `var self` or `move self`"),
            (T::Var, _) => Some("a parameter cannot be `var`: copy it with `var name = name`"),
            (T::In | T::Name, T::Name) if matches!(self.text(self.token().span), "in" | "out" | "inout") => {
                Some("a parameter is always a copy: return what should change, several values as a tuple")
            }
            _ => None,
        };
        if let Some(message) = error {
            return Err(self.fail(Diagnostic::error(Code::Syntax, self.token().span, message)));
        }
        let Field { name, attributes, ty, default } = self.field()?;
        Ok(Parameter { local: self.local(name, false), attributes, ty: Some(ty), default })
    }

    fn field(&mut self) -> Parsed<Field> {
        let attributes = self.attributes()?;
        if self.is(T::Pub) && self.ahead(1) == T::Name {
            let error = Diagnostic::error(Code::Syntax, self.bump(), "only an item can be `pub`");
            self.report(error.with_help("leave it out: fields are visible wherever their type is"));
        }
        let name = self.name()?;
        let Some(ty) = self.annotation()? else {
            let error =
                self.expected_error("`:`").with_help("the name comes first and then its type, as in `radius: F32`");
            return Err(self.fail(error));
        };
        let default = if self.eat(T::Equal) { Some(self.expr()?) } else { None };
        Ok(Field { name, attributes, ty, default })
    }

    fn data(&mut self) -> Parsed<ItemKind> {
        let is_enum = self.is(T::Enum);
        self.bump();
        let (name, mut generics) = (self.name()?, self.generics()?);
        self.where_clause(&mut generics)?;
        if is_enum {
            let variants = self.list(T::OpenBrace, Self::variant)?;
            let variants = self.at_most(MAX_MEMBERS, "variants", variants)?;
            return Ok(ItemKind::Enum(Data { name, generics, variants }));
        }
        let fields = self.list(T::OpenBrace, Self::field)?;
        let fields = self.at_most(MAX_MEMBERS, "fields", fields)?;
        let variants = vec![Variant { name: name.clone(), form: VariantForm::Record, fields }];
        Ok(ItemKind::Struct(Data { name, generics, variants }))
    }

    fn variant(&mut self) -> Parsed<Variant> {
        let name = self.name()?;
        let (form, fields) = match self.kind() {
            T::OpenBrace => (VariantForm::Record, self.list(T::OpenBrace, Self::field)?),
            T::OpenParen => {
                let types = self.list(T::OpenParen, Self::ty)?;
                let fields = types.into_iter().enumerate().map(|(position, ty)| {
                    let name = Name { text: position.to_string(), span: self.module.types[ty].span };
                    Field { name, attributes: Vec::new(), ty, default: None }
                });
                (VariantForm::Tuple, fields.collect())
            }
            _ => (VariantForm::Unit, Vec::new()),
        };
        Ok(Variant { name, form, fields: self.at_most(MAX_MEMBERS, "fields", fields)? })
    }

    /// Functions in braces, each as an item.
    fn members(&mut self, abi: Option<&Abi>) -> Parsed<Vec<Item>> {
        let is_closed = self.after_group().is_some();
        let opener = self.expect(T::OpenBrace)?;
        let mut members = Vec::new();
        while !self.eat(T::CloseBrace) {
            if self.eat(T::Semicolon) {
                continue;
            }
            if self.has_left_block(is_closed) {
                self.unclosed(opener, "`}`");
                break;
            }
            let (first, start) = (self.at, self.token().span);
            let parsed = self.with_context(self.line_context(), |this| {
                let prefix = this.prefix_of_item()?;
                let is_public = prefix.is_public;
                Ok((this.function(Prefix { abi: prefix.abi.clone().or(abi.cloned()), ..prefix })?, is_public))
            });
            let (kind, is_public) = match parsed {
                Ok((function, is_public)) => (ItemKind::Function(function), is_public),
                Err(Failed) => {
                    let name = self.name_of_broken_item(first);
                    self.recover(first, T::Semicolon);
                    (ItemKind::Error(name), true)
                }
            };
            members.push(Item { kind, span: self.span_from(start), is_public, parent: None });
        }
        Ok(members)
    }

    fn methods(&mut self, generics: &mut Generics) -> Parsed<Vec<ItemId>> {
        self.where_clause(generics)?;
        let methods = self.members(None)?;
        Ok(self
            .at_most(MAX_MEMBERS, "methods", methods)?
            .into_iter()
            .map(|method| self.module.items.push(method))
            .collect())
    }

    fn extern_block(&mut self, abi: Abi, file: &mut File) -> Parsed<ItemKind> {
        let mut functions = Vec::new();
        let mut public = Vec::new();
        for member in self.members(Some(&abi))? {
            match member.kind {
                ItemKind::Function(function) => {
                    functions.push(function);
                    public.push(member.is_public);
                }
                _ => file.items.push(self.module.items.push(member)),
            }
        }
        Ok(ItemKind::ExternBlock(ExternBlock { abi, functions, public }))
    }

    fn trait_item(&mut self) -> Parsed<ItemKind> {
        self.bump();
        let (name, mut generics) = (self.name()?, self.generics()?);
        let this = self.module.generics.push(Generic { name: Name { text: "Self".to_owned(), span: name.span } });
        let methods = self.methods(&mut generics)?;
        Ok(ItemKind::Trait(Trait { name, this, generics, methods }))
    }

    fn implementation(&mut self) -> Parsed<ItemKind> {
        let is_extend = !self.is(T::Impl);
        self.bump();
        let starts_array = self.ahead(1) != T::Name || matches!(self.ahead(2), T::Semicolon | T::OpenBracket | T::Dot);
        let mut generics = if self.is(T::OpenBracket) && starts_array { Generics::default() } else { self.generics()? };
        let (mut implemented, mut target) = (None, self.ty()?);
        if !is_extend && self.eat(T::For) {
            (implemented, target) = (Some(target), self.ty()?);
        }
        let methods = self.methods(&mut generics)?;
        Ok(ItemKind::Impl(Impl { generics, implemented, target, methods, is_extend }))
    }
}
