//! Blocks, statements and control flow.

use super::parser::{Context, Failed, Parsed, Parser, Restriction};
use super::pattern::Binder;
use crate::diagnostic::{Code, Diagnostic, unsupported};
use crate::hir::{Arm, Block, ExprId, ExprKind, Iterable, Name, PatternKind, Statement};
use crate::token::TokenKind as T;

impl Parser<'_> {
    pub(super) fn block(&mut self) -> Parsed<ExprId> {
        let start = self.token().span;
        self.eat(T::Unsafe);
        let is_closed = self.after_group().is_some();
        let opener = self.expect(T::OpenBrace)?;
        let mut block = Block { statements: Vec::new(), tail: None };
        while !self.eat(T::CloseBrace) {
            block.statements.extend(block.tail.take().map(Statement::Expr));
            if self.eat(T::Semicolon) {
                continue;
            }
            if self.has_left_block(is_closed) {
                self.unclosed(opener, "`}`");
                block.tail = Some(self.leaf(ExprKind::Error, self.token().span));
                break;
            }
            self.with_context(self.line_context(), |this| this.statement(&mut block));
        }
        self.node(ExprKind::Block(block), start)
    }

    /// For a block that is never closed: whether the missing `}` most likely belongs before this token.
    pub(super) fn has_left_block(&self, is_closed: bool) -> bool {
        let token = self.token();
        let is_outdented = token.starts_line && token.indent <= self.context.indent;
        token.kind == T::End || !is_closed && is_outdented && (self.starts_item() || self.is(T::Const))
    }

    fn starts_item(&self) -> bool {
        matches!(
            self.kind(),
            T::Fn
                | T::Struct
                | T::Enum
                | T::Trait
                | T::Impl
                | T::Extern
                | T::Pub
                | T::At
                | T::Static
                | T::Use
                | T::Type
        )
    }

    /// Adds a statement to `block`. One with an error leaves an `Error` expression, and keeps what it binds.
    fn statement(&mut self, block: &mut Block) {
        let start = self.at;
        let parsed = match self.kind() {
            T::Let | T::Var => self.binding(block),
            T::Defer => {
                self.bump();
                self.expr().map(|deferred| block.statements.push(Statement::Defer(deferred)))
            }
            // A loop takes no postfix operator, so the statement after it may start with a bracket.
            T::While | T::Loop | T::For => self.nested(Self::loop_expr).map(|expr| block.tail = Some(expr)),
            T::Name if self.starts_c_control() => Err(self.reject_c_control()),
            _ if self.starts_invalid_statement() => Err(self.reject_statement(block)),
            _ => self.expr().map(|expr| block.tail = Some(expr)),
        };
        if parsed.and_then(|()| self.end_of_statement()).is_err() {
            let first = self.token_at(start).span;
            if let Some(Statement::Let { value, .. }) = block.statements.last_mut()
                && self.module.exprs[*value].span.start >= first.start
            {
                *value = self.leaf(ExprKind::Error, first);
            }
            block.tail = Some(self.leaf(ExprKind::Error, first));
            self.recover(start, T::Semicolon);
        }
    }

    pub(super) fn end_of_statement(&mut self) -> Parsed<()> {
        let is_ended = matches!(self.kind(), T::Semicolon | T::CloseBrace) || self.token().starts_line;
        if is_ended || self.previous().kind == T::CloseBrace {
            return Ok(());
        }
        let error = self.expected_error("`;` or the end of the line");
        Err(self.fail(match self.kind() {
            T::DotDot | T::DotDotEqual => error.with_help("a range can only be what a `for` goes over"),
            T::Name if self.is_word("and") || self.is_word("or") => error.with_help("write `&&` or `||`"),
            _ => error,
        }))
    }

    fn binding(&mut self, block: &mut Block) -> Parsed<()> {
        let mut binder = if self.is(T::Var) { Binder::Var } else { Binder::Let };
        let keyword = self.bump();
        if self.is_word("mut") && self.ahead(1) == T::Name {
            let span = keyword.to(self.bump());
            self.report(Diagnostic::error(Code::Syntax, span, "there is no `let mut`").with_help("write `var`"));
            binder = Binder::Var;
        }
        let pattern = self.pattern(binder)?;
        let ty = self.annotation();
        let value = ty.as_ref().map_err(|_| Failed).and_then(|_| self.initialiser());
        let stored = value.as_ref().copied().unwrap_or_else(|_| self.leaf(ExprKind::Error, keyword));
        block.statements.push(Statement::Let { pattern, ty: ty.unwrap_or(None), value: stored });
        value.map(drop)
    }

    fn initialiser(&mut self) -> Parsed<ExprId> {
        if self.eat(T::Equal) {
            return self.expr();
        }
        if !self.token().starts_line && !matches!(self.kind(), T::Semicolon | T::CloseBrace) {
            return Err(self.expected("`=`"));
        }
        let error = Diagnostic::error(Code::Syntax, self.previous().span, "this binding has no initial value");
        Err(self.fail(error.with_help("give it one with `= value`")))
    }

    /// `switch` and `do` are ordinary names, unless C syntax follows them.
    fn starts_c_control(&self) -> bool {
        let Some(after) = self.after_group_at(self.at + 1) else { return false };
        let (next, is_cased) = (self.token_at(after), self.text(self.token_at(after + 1).span) == "case");
        match self.ahead(1) {
            T::OpenParen => self.is_word("switch") && next.kind == T::OpenBrace && is_cased,
            T::OpenBrace => self.is_word("do") && next.kind == T::While && !next.starts_line,
            _ => false,
        }
    }

    fn reject_c_control(&mut self) -> Failed {
        let (message, help) = match self.is_word("do") {
            true => ("there is no `do` loop", "write `loop { ... }`, and end its body with `if !condition { break }`"),
            false => ("there is no `switch`", "write `match value { 0 => ..., _ => ... }`"),
        };
        self.fail(Diagnostic::error(Code::Syntax, self.token().span, message).with_help(help))
    }

    fn starts_invalid_statement(&self) -> bool {
        let next = self.token_at(self.at + 1);
        let is_declaration = self.is(T::Name) && next.kind == T::Name && !next.starts_line;
        self.starts_item() || self.is(T::Const) || is_declaration && !matches!(self.text(next.span), "and" | "or")
    }

    /// Reports a nested item or a C-style declaration. The names of the latter are bound, to avoid further errors.
    fn reject_statement(&mut self, block: &mut Block) -> Failed {
        let start = self.token().span;
        if self.starts_item() {
            let error = Diagnostic::error(Code::Syntax, start, "an item cannot be declared within a block");
            return self.fail(error.with_help("move it to the top level of the file, or make a function a closure"));
        }
        let is_const = self.is(T::Const);
        while self.ahead(1) == T::Name && !self.token_at(self.at + 1).starts_line {
            self.bump();
        }
        let Ok(name) = self.name() else { return Failed };
        let error = if is_const {
            Diagnostic::error(Code::Syntax, start, "a `const` cannot be declared within a block")
                .with_help(format!("write `let {name} = ...`, or move it to the top level of the file"))
        } else {
            Diagnostic::error(Code::Syntax, start, format!("expected `let` or `var`, found `{}`", self.text(start)))
                .with_help(format!(
                    "write `let {name} = ...`, or `var {name} = ...` if it changes; a type follows the name"
                ))
        };
        let failed = self.fail(error);
        self.bind_unknown(name, block);
        // One declaration can have several names, as in `float a = f(x, y), b`.
        while !self.token().starts_line && !matches!(self.kind(), T::Semicolon | T::CloseBrace) {
            if !self.eat(T::Comma) {
                self.at = self.after_group().unwrap_or(self.at + 1);
            } else if self.is(T::Name)
                && let Ok(name) = self.name()
            {
                self.bind_unknown(name, block);
            }
        }
        failed
    }

    fn bind_unknown(&mut self, name: Name, block: &mut Block) {
        let (span, value) = (name.span, self.leaf(ExprKind::Error, name.span));
        let kind = PatternKind::Binding(self.local(name, true));
        block.statements.push(Statement::Let { pattern: self.pattern_node(kind, span), ty: None, value });
    }

    fn restricted(&mut self, restriction: Restriction) -> Parsed<ExprId> {
        self.with_context(Context { restriction, ..self.context }, Self::expr)
    }

    fn body(&mut self) -> Parsed<ExprId> {
        if self.is(T::OpenBrace) {
            return self.nested(Self::block);
        }
        let error = self.expected_error("`{`").with_help("a body needs braces, even around one statement");
        Err(self.fail(error))
    }

    /// The condition or scrutinee before a body.
    fn head(&mut self) -> Parsed<ExprId> {
        let head = self.restricted(Restriction::Head)?;
        if self.is(T::OpenBrace) && self.ahead(1) == T::Name && self.ahead(2) == T::Colon && self.ahead(3) != T::Colon {
            let error =
                Diagnostic::error(Code::Syntax, self.token().span, "a struct literal here would be read as the body");
            return Err(self.fail(error.with_help("put the literal in parentheses")));
        }
        Ok(head)
    }

    pub(super) fn if_expr(&mut self) -> Parsed<ExprId> {
        let start = self.bump();
        let (condition, then) = (self.head()?, self.body()?);
        let otherwise = match self.eat(T::Else) {
            false => None,
            true if self.is(T::If) => Some(self.nested(Self::if_expr)?),
            true => Some(self.body()?),
        };
        self.node(ExprKind::If { condition, then, otherwise }, start)
    }

    pub(super) fn match_expr(&mut self) -> Parsed<ExprId> {
        let start = self.bump();
        let scrutinee = self.head()?;
        let is_closed = self.after_group().is_some();
        let opener = self.expect(T::OpenBrace)?;
        let mut arms = Vec::new();
        while !self.eat(T::CloseBrace) {
            if self.has_left_block(is_closed) {
                return Err(self.unclosed(opener, "`}`"));
            }
            let first = self.at;
            let arm = self.with_context(self.line_context(), |this| this.nested(Self::arm));
            arms.push(arm.unwrap_or_else(|Failed| self.broken_arm(first)));
        }
        self.node(ExprKind::Match { scrutinee, arms }, start)
    }

    fn broken_arm(&mut self, first: usize) -> Arm {
        let span = self.token_at(first).span;
        self.recover(first, T::Comma);
        Arm {
            pattern: self.pattern_node(PatternKind::Error, span),
            guard: None,
            body: self.leaf(ExprKind::Error, span),
        }
    }

    fn arm(&mut self) -> Parsed<Arm> {
        let pattern = self.pattern(Binder::Arm)?;
        if matches!(self.kind(), T::Pipe | T::DotDot | T::DotDotEqual) {
            let error = self
                .expected_error("`=>`")
                .with_help("a pattern has no alternatives or ranges; use a guard, as in `n if n < 3`");
            return Err(self.fail(error));
        }
        let guard = if self.eat(T::If) { Some(self.restricted(Restriction::Guard)?) } else { None };
        self.expect(T::FatArrow)?;
        let body = self.expr()?;
        let is_ended = self.token().starts_line || self.is(T::CloseBrace) || self.previous().kind == T::CloseBrace;
        if self.eat(T::Comma) || is_ended { Ok(Arm { pattern, guard, body }) } else { Err(self.expected("`,` or `}`")) }
    }

    pub(super) fn loop_expr(&mut self) -> Parsed<ExprId> {
        let (keyword, start) = (self.kind(), self.bump());
        let kind = match keyword {
            T::While => ExprKind::While { condition: self.head()?, body: self.body()? },
            T::Loop => ExprKind::Loop { body: self.body()? },
            _ => {
                self.reject_c_for()?;
                let pattern = self.pattern(Binder::Let)?;
                self.expect(T::In)?;
                ExprKind::For { pattern, iterable: self.iterable()?, body: self.body()? }
            }
        };
        self.node(kind, start)
    }

    fn reject_c_for(&mut self) -> Parsed<()> {
        let span = self.token().span;
        let after = self.after_group().map(|after| self.token_at(after).kind);
        match self.kind() {
            T::Await => Err(self.fail(unsupported(span, "`for await` is"))),
            T::OpenParen if after.is_some_and(|after| after != T::In) => {
                let error = Diagnostic::error(Code::Syntax, span, "a `for` goes over a range or an array");
                Err(self.fail(error.with_help("write `for i in 0..count { ... }`, or use `while`")))
            }
            _ => Ok(()),
        }
    }

    fn iterable(&mut self) -> Parsed<Iterable> {
        let start = self.head()?;
        let inclusive = self.eat(T::DotDotEqual);
        if inclusive || self.eat(T::DotDot) {
            return Ok(Iterable::Range { start, end: self.head()?, inclusive });
        }
        Ok(Iterable::Elements(start))
    }

    pub(super) fn jump(&mut self) -> Parsed<ExprId> {
        let (keyword, start) = (self.kind(), self.bump());
        let next = self.token();
        let is_ended =
            matches!(next.kind, T::Semicolon | T::Comma | T::CloseBrace | T::CloseParen | T::CloseBracket | T::End)
                || self.context.newlines_matter && next.starts_line && next.indent <= self.context.indent;
        let kind = match keyword {
            T::Break => ExprKind::Break,
            T::Continue => ExprKind::Continue,
            _ => ExprKind::Return(if is_ended { None } else { Some(self.expr()?) }),
        };
        self.node(kind, start)
    }
}
