//! The parser's cursor: lookahead, the rules for line ends, limits on nesting and recovery from errors.

use qlpipe_mir::arena::Handle;
use qlpipe_mir::source::Span;

use crate::diagnostic::{Code, Diagnostic, Diagnostics};
use crate::hir::{Expr, ExprId, ExprKind, MAX_DEPTH, Module, Name};
use crate::token::{Token, TokenKind};

/// An error has been reported, and the nearest statement, arm or item should be skipped.
pub(super) struct Failed;

pub(super) type Parsed<T> = Result<T, Failed>;

/// A construct that is ambiguous here, and so is allowed only within brackets.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Restriction {
    None,
    /// In the head of `if`, `while`, `for` or `match`, a `{` is likely the body.
    Head,
    /// In a guard, `=>` ends the guard and makes no closure.
    Guard,
}

/// The parsing rules that the innermost bracket and statement set.
#[derive(Clone, Copy)]
pub(super) struct Context {
    pub newlines_matter: bool,
    /// The indent of the line where the statement starts.
    pub indent: u32,
    pub restriction: Restriction,
}

pub(super) struct Parser<'a> {
    text: &'a str,
    tokens: &'a [Token],
    /// For each opening bracket that is closed, the position of its closer.
    closers: Vec<Option<u32>>,
    pub at: usize,
    pub context: Context,
    pub module: &'a mut Module,
    diagnostics: &'a mut Diagnostics,
    /// The token of the last syntax error. A second error at the same token is suppressed.
    last_error_at: Option<usize>,
    /// How many levels are being parsed.
    depth: u32,
    /// The height of each expression tree. A chain of operators grows the tree without recursion in the parser.
    heights: Vec<u32>,
    /// The height of the tallest expression embedded in a type or pattern of this item. It counts towards the height of
    /// the enclosing expression.
    pub embedded_height: u32,
    has_hit_limit: bool,
}

fn match_brackets(tokens: &[Token]) -> Vec<Option<u32>> {
    use TokenKind::*;
    let mut closers = vec![None; tokens.len()];
    let mut open: Vec<usize> = Vec::new();
    for (at, token) in tokens.iter().enumerate() {
        let wanted = match token.kind {
            OpenParen | OpenBracket | OpenBrace | StringOpen => {
                open.push(at);
                continue;
            }
            CloseParen => OpenParen,
            CloseBracket => OpenBracket,
            CloseBrace => OpenBrace,
            StringClose => StringOpen,
            _ => continue,
        };
        // The end of a block or string also ends whatever was left open within it.
        let is_abandoned = |kind| match wanted {
            OpenBrace => matches!(kind, OpenParen | OpenBracket),
            StringOpen => kind != StringOpen,
            _ => false,
        };
        while open.pop_if(|opener| is_abandoned(tokens[*opener].kind)).is_some() {}
        if let Some(opener) = open.pop_if(|opener| tokens[*opener].kind == wanted) {
            closers[opener] = Some(at as u32);
        }
    }
    closers
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str, tokens: &'a [Token], module: &'a mut Module, diagnostics: &'a mut Diagnostics) -> Self {
        Self {
            text,
            tokens,
            closers: match_brackets(tokens),
            at: 0,
            context: Context { newlines_matter: true, indent: 0, restriction: Restriction::None },
            heights: Vec::new(),
            module,
            diagnostics,
            last_error_at: None,
            depth: 0,
            embedded_height: 0,
            has_hit_limit: false,
        }
    }

    pub fn token_at(&self, position: usize) -> Token {
        self.tokens[position.min(self.tokens.len() - 1)]
    }

    pub fn token(&self) -> Token {
        self.token_at(self.at)
    }

    pub fn previous(&self) -> Token {
        self.token_at(self.at.saturating_sub(1))
    }

    pub fn kind(&self) -> TokenKind {
        self.token().kind
    }

    pub fn ahead(&self, count: usize) -> TokenKind {
        self.token_at(self.at + count).kind
    }

    /// The position of the token after the group that opens here.
    pub fn after_group(&self) -> Option<usize> {
        self.after_group_at(self.at)
    }

    pub fn after_group_at(&self, position: usize) -> Option<usize> {
        self.closers.get(position).copied().flatten().map(|closer| closer as usize + 1)
    }

    pub fn text(&self, span: Span) -> &'a str {
        &self.text[span.range()]
    }

    pub fn is(&self, kind: TokenKind) -> bool {
        self.kind() == kind
    }

    pub fn is_word(&self, word: &str) -> bool {
        self.is(TokenKind::Name) && self.text(self.token().span) == word
    }

    pub fn bump(&mut self) -> Span {
        let span = self.token().span;
        self.at += usize::from(!self.is(TokenKind::End));
        span
    }

    pub fn eat(&mut self, kind: TokenKind) -> bool {
        let found = self.is(kind);
        if found {
            self.bump();
        }
        found
    }

    pub fn expect(&mut self, kind: TokenKind) -> Parsed<Span> {
        if self.is(kind) { Ok(self.bump()) } else { Err(self.expected(kind.description())) }
    }

    pub fn name(&mut self) -> Parsed<Name> {
        let span = self.token().span;
        let text = self.text(span);
        if self.eat(TokenKind::Name) {
            return Ok(Name { text: text.trim_matches('`').to_owned(), span });
        }
        Err(self.expected_name("a name"))
    }

    /// Like [`Self::expected`], where a name is allowed: a keyword gets a hint about backquotes.
    pub fn expected_name(&mut self, expected: &str) -> Failed {
        let text = self.text(self.token().span);
        let mut error = self.expected_error(expected);
        if TokenKind::keyword(text).is_some() && !self.token().starts_line {
            error = error.with_help(format!("`{text}` is a keyword; put it in backquotes to use it as a name"));
        }
        self.fail(error)
    }

    /// From `start` to the last token that was read.
    pub fn span_from(&self, start: Span) -> Span {
        start.to(self.previous().span)
    }

    /// Whether a token that could extend an expression does so, and is not the start of the next statement.
    pub fn continues(&self, token: Token) -> bool {
        let could_start = matches!(token.kind, TokenKind::Minus | TokenKind::OpenParen | TokenKind::OpenBracket);
        !(could_start && self.context.newlines_matter && token.starts_line) || token.indent > self.context.indent
    }

    pub fn with_context<T>(&mut self, context: Context, parse: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.context, context);
        let result = parse(self);
        self.context = outer;
        result
    }

    /// Parses what stands within `( )` or `[ ]`.
    pub fn in_brackets<T>(&mut self, parse: impl FnOnce(&mut Self) -> T) -> T {
        self.with_context(Context { newlines_matter: false, restriction: Restriction::None, ..self.context }, parse)
    }

    /// The context of a statement, arm, field or item that starts here.
    pub fn line_context(&self) -> Context {
        Context { newlines_matter: true, indent: self.token().indent, restriction: Restriction::None }
    }

    /// A list in brackets. Commas separate its entries, and within braces so do line ends.
    pub fn list<T>(&mut self, open: TokenKind, mut entry: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let close = match open {
            TokenKind::OpenParen => TokenKind::CloseParen,
            TokenKind::OpenBracket => TokenKind::CloseBracket,
            _ => TokenKind::CloseBrace,
        };
        let (opener, newlines_matter) = (self.expect(open)?, open == TokenKind::OpenBrace);
        let mut entries = Vec::new();
        while !self.eat(close) {
            entries.push(self.with_context(Context { newlines_matter, ..self.line_context() }, &mut entry)?);
            if !(self.eat(TokenKind::Comma) || self.is(close) || newlines_matter && self.token().starts_line) {
                return Err(self.unclosed(opener, &format!("`,` or {}", close.description())));
            }
        }
        Ok(entries)
    }

    /// Rejects a list of more than `most` entries. Later passes search such lists linearly.
    pub fn at_most<T>(&mut self, most: usize, what: &str, entries: Vec<T>) -> Parsed<Vec<T>> {
        if entries.len() <= most {
            return Ok(entries);
        }
        let message = format!("this list has {} {what}, and the limit is {most}", entries.len());
        self.report(Diagnostic::error(Code::Limit, self.previous().span, message));
        Err(Failed)
    }

    pub fn unclosed(&mut self, opener: Span, expected: &str) -> Failed {
        let mut error = self.expected_error(expected);
        if self.token().starts_line {
            error = error.with_related(opener, "this is still open");
        }
        self.fail(error)
    }

    /// Reports an error after which parsing can go on.
    pub fn report(&mut self, diagnostic: Diagnostic) {
        self.diagnostics.push(diagnostic);
    }

    pub fn fail(&mut self, diagnostic: Diagnostic) -> Failed {
        let lexer_reported = self.is(TokenKind::Invalid) || self.previous().kind == TokenKind::Invalid;
        if self.last_error_at.replace(self.at) != Some(self.at) && !lexer_reported {
            self.report(diagnostic);
        }
        Failed
    }

    pub fn expected_error(&self, expected: &str) -> Diagnostic {
        let token = self.token();
        let found = match token.kind {
            TokenKind::Name | TokenKind::Integer | TokenKind::Float => format!("`{}`", self.text(token.span)),
            kind => kind.description().to_owned(),
        };
        let message = format!("expected {expected}, found {found}");
        if token.starts_line && token.indent <= self.context.indent && self.previous().indent > token.indent {
            // The next token belongs to an outer construct, so report the error at the end of the previous line.
            let end = self.previous().span;
            return Diagnostic::error(Code::Syntax, Span { start: end.end, ..end }, message)
                .with_label(format!("expected {expected}"));
        }
        Diagnostic::error(Code::Syntax, token.span, message).with_label(format!("expected {expected}"))
    }

    pub fn expected(&mut self, expected: &str) -> Failed {
        self.fail(self.expected_error(expected))
    }

    /// Skips the rest of the statement, arm or item that started at position `start`.
    pub fn recover(&mut self, start: usize, separator: TokenKind) {
        let (failed_at, indent) = (self.at, self.tokens[start].indent);
        self.at = start;
        while !self.is(TokenKind::End) {
            let token = self.token();
            if self.at >= failed_at && self.at > start {
                use TokenKind::*;
                let continues = matches!(token.kind, Else | Dot | OpenBrace | CloseParen | CloseBracket | Where);
                if token.kind == CloseBrace || token.starts_line && token.indent <= indent && !continues {
                    break;
                }
            }
            self.at = self.after_group().unwrap_or(self.at + 1);
            if token.kind == separator && self.at > failed_at && !self.is(TokenKind::Else) {
                break;
            }
        }
    }

    fn too_deep(&mut self, span: Span) -> Failed {
        if !std::mem::replace(&mut self.has_hit_limit, true) {
            let message = format!("this code is more than {MAX_DEPTH} levels deep");
            self.report(
                Diagnostic::error(Code::Limit, span, message).with_help("name some of its parts with `let` or `fn`"),
            );
        }
        Failed
    }

    /// Parses one level deeper, within the depth limit. All recursion in the grammar goes through here.
    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth == MAX_DEPTH {
            return Err(self.too_deep(self.token().span));
        }
        self.depth += 1;
        let result = parse(self);
        self.depth -= 1;
        result
    }

    fn height(&self, expr: ExprId) -> u32 {
        self.heights[self.heights.len() - (self.module.exprs.len() - expr.index())]
    }

    /// Records that an expression is embedded in a type or pattern.
    pub fn embed(&mut self, expr: ExprId) -> ExprId {
        self.embedded_height = self.embedded_height.max(self.height(expr));
        expr
    }

    /// Adds an expression that has no children.
    pub fn leaf(&mut self, kind: ExprKind, span: Span) -> ExprId {
        self.heights.push(1);
        self.module.exprs.push(Expr { kind, span })
    }

    /// Adds an expression that began at `start` and ends with the last token that was read.
    pub fn node(&mut self, kind: ExprKind, start: Span) -> Parsed<ExprId> {
        use ExprKind::{Block, Cast, Closure, For, Match};
        let can_embed = matches!(kind, Block(_) | Cast { .. } | Closure { .. } | For { .. } | Match { .. });
        let mut below = if can_embed { self.embedded_height } else { 0 };
        kind.for_each_child(|child| below = below.max(self.height(child)));
        if below >= MAX_DEPTH {
            return Err(self.too_deep(self.previous().span));
        }
        self.heights.push(below + 1);
        Ok(self.module.exprs.push(Expr { kind, span: self.span_from(start) }))
    }
}
