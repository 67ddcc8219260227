//! Refuses source on which glslang would overflow its stack or run for too long.

use std::collections::HashMap;

use qlpipe_mir::diagnostic::{Code, Diagnostic};

use super::macros::{MAX_TOKEN_BYTES, too_long};
use super::token::{self, Token};
use crate::source::text::Result;

/// How deep brackets may nest. The passes here scan a token once for each bracket round it.
const MAX_NESTING: usize = 256;

/// How many operators may stand between an operand and the root of its statement. glslang recurses over that tree.
const MAX_OPERATORS: usize = 1 << 14;

/// How many fields a struct may have, with those of the structs in it. glslang visits each of them many times.
const MAX_FIELDS: usize = 1 << 14;

pub(super) fn check(tokens: &[Token]) -> Result<()> {
    for token in tokens {
        if token.text.len() > MAX_TOKEN_BYTES {
            return Err(too_long(token.span).into());
        }
        let is_foreign = |first: char| !first.is_ascii_graphic() || "#$@`'\"\\".contains(first);
        if let Some(first) = token.text.chars().next().filter(|&first| is_foreign(first)) {
            return Err(Diagnostic::error(Code::Syntax, token.span, format!("unexpected character {first:?}")).into());
        }
    }
    check_expressions(tokens)?;
    check_structs(tokens)
}

struct Bracket<'a> {
    open: &'a Token,
    /// The operators so far in the brackets round it.
    outer_operators: usize,
    /// Whether its commas separate arguments, and so are not operators.
    is_list: bool,
    /// The greatest count that one of its arguments reached.
    deepest: usize,
}

/// Also checks that the brackets match, which the other passes rely on.
fn check_expressions(tokens: &[Token]) -> Result<()> {
    let (mut brackets, mut operators) = (Vec::<Bracket>::new(), 0);
    for (at, token) in tokens.iter().enumerate() {
        let error = |code, message: String| Err(Diagnostic::error(code, token.span, message).into());
        if token.opens() {
            let follows = |test: fn(&Token) -> bool| at > 0 && test(&tokens[at - 1]);
            let is_list = match &*token.text {
                "(" => {
                    follows(|it| it.is("]") || it.is_word() && !it.is_any(&["return", "if", "while", "for", "else"]))
                }
                "{" => follows(|it| it.is_any(&["=", ","])),
                _ => false,
            };
            operators += 1;
            brackets.push(Bracket { open: token, outer_operators: operators, is_list, deepest: 0 });
        } else if token.closes() {
            match brackets.pop() {
                Some(bracket) if ["()", "[]", "{}"].contains(&&*format!("{}{}", bracket.open.text, token.text)) => {
                    let is_block = token.is("}") && !bracket.is_list;
                    operators = if is_block { bracket.outer_operators - 1 } else { operators.max(bracket.deepest) };
                }
                Some(Bracket { open, .. }) => {
                    let error = Diagnostic::error(Code::Syntax, token.span, format!("unexpected `{}`", token.text));
                    return Err(error.with_related(open.span, "this is still open").into());
                }
                None => return error(Code::Syntax, format!("this `{}` closes nothing", token.text)),
            }
        } else if let Some(list) = brackets.last_mut().filter(|bracket| bracket.is_list && token.is(",")) {
            list.deepest = list.deepest.max(std::mem::replace(&mut operators, list.outer_operators));
        } else if token.is(";") {
            operators = brackets.last().map_or(0, |bracket| bracket.outer_operators);
        } else if !token.text.ends_with(|last: char| last.is_ascii_alphanumeric() || last == '_') {
            operators += 1;
        }
        if brackets.len() > MAX_NESTING {
            return error(Code::Limit, format!("brackets are nested more than {MAX_NESTING} deep"));
        }
        if operators > MAX_OPERATORS {
            return error(Code::Limit, format!("this expression has more than {MAX_OPERATORS} operators"));
        }
    }
    match brackets.last() {
        Some(Bracket { open, .. }) => {
            Err(Diagnostic::error(Code::Syntax, open.span, format!("this `{}` is never closed", open.text)).into())
        }
        None => Ok(()),
    }
}

fn check_structs(tokens: &[Token]) -> Result<()> {
    let mut fields_of = HashMap::<&str, usize>::new();
    for at in (0..tokens.len()).filter(|&at| tokens[at].is("struct") && token::is_at(tokens, at + 2, &["{"])) {
        let (name, body) = (&tokens[at + 1], &tokens[at + 3..token::skip(tokens, at + 2) - 1]);
        let fields = token::separated(body, ";").into_iter().filter(|it| !it.is_empty()).map(|declaration| {
            let inner = declaration.iter().filter_map(|token| fields_of.get(&*token.text)).max();
            token::separated(declaration, ",").len() * inner.unwrap_or(&1)
        });
        let fields: usize = fields.sum();
        if fields > MAX_FIELDS {
            let message = format!("`{}` has more than {MAX_FIELDS} fields, with those of its structs", name.text);
            return Err(Diagnostic::error(Code::Limit, name.span, message).into());
        }
        let known = fields_of.entry(&name.text).or_default();
        *known = fields.max(*known);
    }
    Ok(())
}
