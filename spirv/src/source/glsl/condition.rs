//! The integer expressions of `#if` and `#elif`.

use qlpipe_mir::diagnostic::{Code, Diagnostic};
use qlpipe_mir::source::Span;

use super::macros::Macros;
use super::token::Token;
use crate::source::files::Files;
use crate::source::text::Result;

/// The binary operators, from the loosest to the tightest.
const PRECEDENCE: [&[&str]; 10] = [
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", ">", "<=", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

/// Bounds the recursion of the parser.
const MAX_TOKENS: usize = 4096;

/// Whether the tokens after the directive at `directive` give anything but zero. A name that is no macro is zero.
pub(super) fn holds(files: &Files, macros: &mut Macros, directive: Span, mut tokens: &[Token]) -> Result<bool> {
    let mut replaced = Vec::new();
    while let Some((first, rest)) = tokens.split_first() {
        let is_defined = |name: &Token| Token::new(if macros.is_defined(&name.text) { "1" } else { "0" }, name.span);
        let token;
        (token, tokens) = match rest {
            [open, name, close, rest @ ..] if first.is("defined") && open.is("(") && close.is(")") => {
                (is_defined(name), rest)
            }
            [name, rest @ ..] if first.is("defined") && name.is_word() => (is_defined(name), rest),
            _ => (first.clone(), rest),
        };
        replaced.push(token);
    }
    let tokens = macros.expand(files, replaced)?;
    if tokens.len() > MAX_TOKENS {
        let message = format!("the condition is longer than {MAX_TOKENS} tokens");
        return Err(Diagnostic::error(Code::Limit, directive, message).into());
    }
    let mut parser = Parser { tokens: &tokens, directive };
    let value = parser.binary(0)?;
    if !parser.tokens.is_empty() {
        return Err(parser.expected("an operator"));
    }
    Ok(value.ok_or_else(|| Diagnostic::error(Code::Operator, directive, "the condition divides by zero"))? != 0)
}

struct Parser<'a> {
    tokens: &'a [Token],
    directive: Span,
}

/// `None` after a division by zero, which `&&` and `||` may yet discard.
type Value = Option<i64>;

impl<'a> Parser<'a> {
    fn take(&mut self, texts: &[&str]) -> Option<&'a str> {
        let (first, rest) = self.tokens.split_first().filter(|(first, _)| first.is_any(texts))?;
        self.tokens = rest;
        Some(&first.text)
    }

    fn expected(&self, what: &str) -> Box<Diagnostic> {
        let span = self.tokens.first().map_or(self.directive, |token| token.span);
        Diagnostic::error(Code::Syntax, span, format!("expected {what} in this condition")).into()
    }

    fn binary(&mut self, level: usize) -> Result<Value> {
        let Some(operators) = PRECEDENCE.get(level) else { return self.operand() };
        let mut left = self.binary(level + 1)?;
        while let Some(operator) = self.take(operators) {
            let right = self.binary(level + 1)?;
            left = left.and_then(|left| apply(operator, left, right));
        }
        Ok(left)
    }

    fn operand(&mut self) -> Result<Value> {
        match self.take(&["(", "+", "-", "~", "!"]) {
            Some("(") => {
                let value = self.binary(0)?;
                self.take(&[")"]).map(|_| value).ok_or_else(|| self.expected("`)`"))
            }
            Some("-") => Ok(self.operand()?.map(i64::wrapping_neg)),
            Some("~") => Ok(self.operand()?.map(|value| !value)),
            Some("!") => Ok(self.operand()?.map(|value| (value == 0).into())),
            Some(_) => self.operand(),
            None => {
                let value = self.tokens.first().and_then(|it| if it.is_word() { Some(0) } else { integer(&it.text) });
                let value = value.ok_or_else(|| self.expected("an integer"))?;
                self.tokens = &self.tokens[1..];
                Ok(Some(value))
            }
        }
    }
}

fn integer(text: &str) -> Option<i64> {
    let text = text.to_ascii_lowercase();
    let digits = text.strip_suffix('u').unwrap_or(&text);
    match digits.strip_prefix("0x") {
        Some(digits) => i64::from_str_radix(digits, 16).ok(),
        None => i64::from_str_radix(digits, if digits.starts_with('0') { 8 } else { 10 }).ok(),
    }
}

fn apply(operator: &str, left: i64, right: Value) -> Value {
    Some(match operator {
        "||" => (left != 0 || right? != 0).into(),
        "&&" => (left != 0 && right? != 0).into(),
        "|" => left | right?,
        "^" => left ^ right?,
        "&" => left & right?,
        "==" => (left == right?).into(),
        "!=" => (left != right?).into(),
        "<" => (left < right?).into(),
        ">" => (left > right?).into(),
        "<=" => (left <= right?).into(),
        ">=" => (left >= right?).into(),
        "<<" => left.wrapping_shl(right? as u32),
        ">>" => left.wrapping_shr(right? as u32),
        "+" => left.wrapping_add(right?),
        "-" => left.wrapping_sub(right?),
        "*" => left.wrapping_mul(right?),
        "/" => left.checked_div(right?)?,
        _ => left.checked_rem(right?)?,
    })
}
