//! Splits text into tokens and comments.

use qlpipe_mir::source::{FileId, Span};

use crate::diagnostic::{Code, Diagnostic, Diagnostics};
use crate::token::{Token, TokenKind};

/// The columns that a tab counts for in an indent.
const TAB_WIDTH: u32 = 4;
/// Limited because a name is copied into many messages and symbols.
const MAX_NAME_BYTES: usize = 1024;

pub(super) struct Tokenized {
    /// The last is `End`.
    pub tokens: Vec<Token>,
    pub comments: Vec<Span>,
    /// The names in `#define` lines. Those lines are errors, but uses of the names should not raise more.
    pub macros: Vec<Span>,
}

pub(super) fn tokenize(file: FileId, text: &str, diagnostics: &mut Diagnostics) -> Tokenized {
    let (tokens, comments, macros) = (Vec::with_capacity(text.len() / 4), Vec::new(), Vec::new());
    let mut lexer = Lexer { file, text, at: 0, starts_line: true, indent: 0, tokens, comments, macros, diagnostics };
    lexer.reject_lone_returns();
    lexer.begin_line();
    while let Some(first) = lexer.peek() {
        lexer.token(first, false);
    }
    // An error at the end of the file is best shown just after the last thing in it.
    lexer.at = lexer.tokens.last().map_or(0, |last| last.span.end as usize);
    (lexer.starts_line, lexer.indent) = (true, 0);
    lexer.push(TokenKind::End, lexer.at);
    Tokenized { tokens: lexer.tokens, comments: lexer.comments, macros: lexer.macros }
}

fn starts_name(character: char) -> bool {
    character == '_' || unicode_ident::is_xid_start(character)
}

fn indent_of(line: &str) -> u32 {
    let blanks = line.bytes().take_while(|byte| matches!(byte, b' ' | b'\t'));
    blanks.map(|blank| if blank == b'\t' { TAB_WIDTH } else { 1 }).sum()
}

struct Lexer<'a> {
    file: FileId,
    text: &'a str,
    at: usize,
    starts_line: bool,
    indent: u32,
    tokens: Vec<Token>,
    comments: Vec<Span>,
    macros: Vec<Span>,
    diagnostics: &'a mut Diagnostics,
}

impl<'a> Lexer<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn peek(&self) -> Option<char> {
        self.rest().chars().next()
    }

    fn second(&self) -> Option<char> {
        self.rest().chars().nth(1)
    }

    fn skip_while(&mut self, test: impl Fn(char) -> bool) {
        self.at += self.rest().find(|character| !test(character)).unwrap_or(self.rest().len());
    }

    fn span(&self, start: usize) -> Span {
        Span { file: self.file, start: start as u32, end: self.at as u32 }
    }

    fn push(&mut self, mut kind: TokenKind, start: usize) {
        if kind == TokenKind::Name && self.at - start > MAX_NAME_BYTES {
            let message = format!("this name is longer than {MAX_NAME_BYTES} bytes");
            self.diagnostics.push(Diagnostic::error(Code::Limit, self.span(start), message));
            kind = TokenKind::Invalid;
        }
        let starts_line = std::mem::take(&mut self.starts_line);
        self.tokens.push(Token { kind, span: self.span(start), starts_line, indent: self.indent });
    }

    fn error(&mut self, start: usize, message: impl Into<String>, help: Option<String>) {
        self.diagnostics.push(Diagnostic { help, ..Diagnostic::error(Code::Syntax, self.span(start), message) });
    }

    /// Rejects a lone carriage return. An editor may show it as a line end, so that part of a comment would look like
    /// code.
    fn reject_lone_returns(&mut self) {
        let mut returns = self.text.match_indices('\r').map(|(at, _)| at);
        if let Some(at) = returns.find(|&at| self.text[at + 1..].starts_with(|next| !matches!(next, '\r' | '\n'))) {
            let span = Span { file: self.file, start: at as u32, end: at as u32 + 1 };
            let error = Diagnostic::error(Code::Syntax, span, "this line ends in a carriage return alone");
            self.diagnostics.push(error.with_help("save the file with LF or CRLF line ends"));
        }
    }

    fn begin_line(&mut self) {
        let start = self.at;
        self.skip_while(|character| matches!(character, ' ' | '\t'));
        (self.starts_line, self.indent) = (true, indent_of(&self.text[start..self.at]));
    }

    fn skip_line(&mut self) {
        self.at += self.rest().lines().next().map_or(0, str::len);
    }

    /// Reads whatever starts with `first`, which is a token, a comment or white space.
    fn token(&mut self, first: char, in_string: bool) {
        let start = self.at;
        match first {
            '\n' => {
                self.at += 1;
                self.begin_line();
            }
            _ if first.is_whitespace() => self.at += first.len_utf8(),
            '/' if !in_string && self.second() == Some('/') => {
                self.skip_line();
                self.comments.push(self.span(start));
            }
            '/' if !in_string && self.second() == Some('*') => self.block_comment(),
            '#' if self.starts_line => self.directive(),
            '\'' | '‘' | '“' if !in_string => self.reject_quotation(first),
            '"' if !in_string => self.string(false),
            'f' if !in_string && self.second() == Some('"') => self.string(true),
            '`' => self.quoted_name(),
            '0'..='9' => self.number(),
            '.' if self.second().is_some_and(|next| next.is_ascii_digit()) && !self.touches_operand() => self.number(),
            _ if starts_name(first) => {
                self.skip_while(unicode_ident::is_xid_continue);
                self.push(TokenKind::keyword(&self.text[start..self.at]).unwrap_or(TokenKind::Name), start);
            }
            _ => self.punctuation(first),
        }
    }

    /// Skips a line that is meant for a preprocessor, and keeps the name that it defines.
    fn directive(&mut self) {
        let start = self.at;
        self.skip_line();
        let help = "write `const` for a `#define` and `use` for an `#include`; comments start with `//`";
        self.error(start, "Qlang has no preprocessor", Some(help.into()));
        if let Some(definition) = self.text[start + 1..self.at].trim_start().strip_prefix("define ") {
            let rest = definition.trim_start();
            let (first, after) = (self.at - rest.len(), rest.trim_start_matches(unicode_ident::is_xid_continue));
            self.macros.push(Span { end: (self.at - after.len()) as u32, ..self.span(first) });
        }
    }

    /// Reports text in unsupported quotation marks as one error.
    fn reject_quotation(&mut self, opener: char) {
        /// In characters. Without a limit, a line of unclosed marks would take quadratic time.
        const MAX_LOOKAHEAD: usize = 200;
        let (closer, help) = match opener {
            '\'' => ('\'', "Qlang has no character literals, and a string stands between `\"` marks"),
            _ => (if opener == '‘' { '’' } else { '”' }, "a string stands between plain `\"` marks"),
        };
        let start = self.at;
        self.at += opener.len_utf8();
        let mut line = self.rest().char_indices().take(MAX_LOOKAHEAD).take_while(|&(_, character)| character != '\n');
        self.at += line.find(|&(_, character)| character == closer).map_or(0, |(at, _)| at + closer.len_utf8());
        self.error(start, format!("unexpected character `{opener}`"), Some(help.into()));
        self.push(TokenKind::Invalid, start);
    }

    /// Whether a `.` here is straight after something that can have members.
    fn touches_operand(&self) -> bool {
        use TokenKind::{CloseBracket, CloseParen, Name, This};
        self.tokens.last().is_some_and(|last| {
            last.span.end as usize == self.at && matches!(last.kind, Name | This | CloseParen | CloseBracket)
        })
    }

    fn punctuation(&mut self, first: char) {
        let start = self.at;
        let longest = (1..=3).rev().find_map(|len| Some((TokenKind::punctuation(self.rest().get(..len)?)?, len)));
        let (kind, len) = longest.unwrap_or((TokenKind::Invalid, first.len_utf8()));
        self.at += len;
        let follows_invalid = self.tokens.last().is_some_and(|last| last.kind == TokenKind::Invalid);
        if kind == TokenKind::Invalid && !follows_invalid {
            let help = match first {
                '~' => Some("`!` inverts the bits of an integer".into()),
                '−' | '–' | '—' => Some("this dash only looks like `-`".into()),
                _ => None,
            };
            self.error(start, format!("unexpected character {first:?}"), help);
        }
        self.push(kind, start);
    }

    fn block_comment(&mut self) {
        let start = self.at;
        self.at += 2;
        match self.rest().find("*/") {
            Some(len) => self.at += len + 2,
            None => {
                self.error(start, "this comment is never closed", Some("end it with `*/`".into()));
                self.at = self.text.len();
                return self.push(TokenKind::Invalid, start);
            }
        }
        // What follows a comment that began its line is indented as that comment is.
        if let Some((_, last_line)) = self.text[start..self.at].rsplit_once('\n')
            && !self.starts_line
        {
            (self.starts_line, self.indent) = (true, indent_of(last_line));
        }
        self.comments.push(self.span(start));
    }

    fn quoted_name(&mut self) {
        let start = self.at;
        self.at += 1;
        let has_name = self.peek().is_some_and(starts_name);
        self.skip_while(unicode_ident::is_xid_continue);
        let is_closed = self.peek() == Some('`');
        self.at += usize::from(is_closed);
        if has_name && is_closed {
            return self.push(TokenKind::Name, start);
        }
        self.error(start, "backquotes must enclose one name", None);
        self.push(TokenKind::Invalid, start);
    }

    fn number(&mut self) {
        let start = self.at;
        if self.peek() == Some('0') && matches!(self.second(), Some('x' | 'X' | 'b' | 'B' | 'o' | 'O')) {
            self.skip_while(unicode_ident::is_xid_continue);
            return self.push(TokenKind::Integer, start);
        }
        let is_digit = |character: char| character.is_ascii_digit() || character == '_';
        let mut kind = TokenKind::Integer;
        self.skip_while(is_digit);
        if self.peek() == Some('.')
            && !self.second().is_some_and(|next| next == '.' || next == '`' || starts_name(next))
        {
            kind = TokenKind::Float;
            self.at += 1;
            self.skip_while(is_digit);
        }
        if let Some(exponent) = self.rest().strip_prefix(['e', 'E']) {
            let digits = exponent.strip_prefix(['+', '-']).unwrap_or(exponent);
            if digits.starts_with(|character: char| character.is_ascii_digit()) {
                kind = TokenKind::Float;
                self.at = self.text.len() - digits.len();
                self.skip_while(is_digit);
            }
        }
        self.push(kind, start);
        let (digits, suffix) = (&self.text[start..self.at], self.at);
        self.skip_while(unicode_ident::is_xid_continue);
        if self.at > suffix {
            let help = format!("write `{digits}`: a literal takes the type that its uses demand");
            self.error(suffix, "a number cannot have a suffix", Some(help));
        }
    }

    /// A string never spans lines, and always gets its `StringClose`.
    fn string(&mut self, is_interpolated: bool) {
        let start = self.at;
        self.at += 1 + usize::from(is_interpolated);
        self.push(TokenKind::StringOpen, start);
        loop {
            self.string_text(is_interpolated);
            match self.peek() {
                Some('{') => self.interpolation(),
                Some('"') => {
                    self.at += 1;
                    return self.push(TokenKind::StringClose, self.at - 1);
                }
                _ => {
                    self.error(start, "this string is never closed", Some("end it with `\"` on the same line".into()));
                    self.push(TokenKind::Invalid, self.at);
                    return self.push(TokenKind::StringClose, self.at);
                }
            }
        }
    }

    fn string_text(&mut self, is_interpolated: bool) {
        let start = self.at;
        while let Some(character) = self.peek() {
            match (character, self.second()) {
                ('\\', Some('\\' | '"')) => self.at += 2,
                ('{', Some('{')) if is_interpolated => self.at += 2,
                ('{', _) if is_interpolated => break,
                ('"' | '\n' | '\r', _) => break,
                _ => self.at += character.len_utf8(),
            }
        }
        if self.at > start {
            self.push(TokenKind::StringText, start);
        }
    }

    fn format_specifier(&mut self) {
        let start = self.at;
        self.skip_while(|character| !matches!(character, '}' | '"' | '\n' | '\r'));
        let help = "leave it out: a number prints with as many digits as tell it from its neighbours";
        self.error(start, "a printed value cannot have a format", Some(help.into()));
    }

    fn interpolation(&mut self) {
        let (mut open, mut brackets) = (0u32, 0u32);
        while let Some(first) = self.peek().filter(|first| !matches!(first, '"' | '\n' | '\r')) {
            if first == ':'
                && open == 1
                && brackets == 0
                && !self.rest().starts_with("::")
                && !self.text[..self.at].ends_with(':')
            {
                self.format_specifier();
                continue;
            }
            self.token(first, true);
            match first {
                '(' | '[' => brackets += 1,
                ')' | ']' => brackets = brackets.saturating_sub(1),
                '{' => open += 1,
                '}' if open == 1 => break,
                '}' => open -= 1,
                _ => {}
            }
        }
    }
}
