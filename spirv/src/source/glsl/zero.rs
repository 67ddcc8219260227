//! Makes unset variables zero, as WebGL does.
//!
//! The translation zeroes a function's variables once for each call. That leaves a declaration within a loop, and an
//! `out` parameter, with a value from the iteration before. Each of those is set here from a generated variable of the
//! same type, which nothing writes.

use std::ops::Range;

use qlpipe_mir::source::Span;

use super::dialect::GENERATED;
use super::globals::Globals;
use super::token::{self, Token};

const QUALIFIERS: [&str; 7] = ["out", "const", "lowp", "mediump", "highp", "precise", "precision"];

/// The other words that can come before a name, and are not types.
const KEYWORDS: [&str; 5] = ["return", "else", "do", "case", "struct"];

/// Tokens, and the position that they go before.
type Insertion = (usize, Vec<Token>);

/// The new tokens count as being at `built_in`.
pub(super) fn initialize(tokens: Vec<Token>, built_in: Span) -> Vec<Token> {
    let mut insertions = Vec::new();
    for function in Globals::of(&tokens).functions {
        for parameter in token::separated(&tokens[function.parameters], ",") {
            insertions.extend(reset_output(parameter, built_in).map(|reset| (function.body.start, reset)));
        }
        initialize_in_loops(&tokens, function.body, built_in, &mut insertions);
    }
    insertions.sort_by_key(|(at, _)| *at);
    let (mut output, mut insertions) = (Vec::with_capacity(tokens.len()), insertions.into_iter().peekable());
    for (at, token) in tokens.into_iter().enumerate() {
        while let Some((_, inserted)) = insertions.next_if(|(position, _)| *position == at) {
            output.extend(inserted);
        }
        output.push(token);
    }
    output
}

/// `out float d[2]` gives `float zero[2]; d = zero;`.
fn reset_output(parameter: &[Token], built_in: Span) -> Option<Vec<Token>> {
    parameter.iter().find(|token| token.is("out"))?;
    let mut zero: Vec<_> = parameter.iter().filter(|token| !token.is_any(&QUALIFIERS)).cloned().collect();
    let at = token::top_level(&zero).skip(1).filter(|&at| zero[at].is_word()).last()?;
    let name = zero[at].text.clone();
    zero[at].text = format!("{name}{GENERATED}_zero").into();
    zero.extend(token::generated(&format!("; {name} = {name}{GENERATED}_zero;"), built_in));
    Some(zero)
}

fn initialize_in_loops(tokens: &[Token], body: Range<usize>, built_in: Span, insertions: &mut Vec<Insertion>) {
    // The code that may run more than once. A loop without braces is taken to last to the end of the function.
    let (mut repeated, mut at) = (0..0, body.start);
    while at < body.end {
        let token = &tokens[at];
        if token.is("struct") {
            at = (at..body.end).find(|&at| tokens[at].is("{")).map_or(body.end, |open| token::skip(tokens, open));
            continue;
        }
        if token.is_any(&["for", "while", "do"]) && at >= repeated.end {
            let start = if token.is("do") { at + 1 } else { token::skip(tokens, at + 1) };
            if !token::is_at(tokens, start, &[";"]) {
                repeated =
                    start..if token::is_at(tokens, start, &["{"]) { token::skip(tokens, start) } else { body.end };
            }
        }
        let is_type = token.is_word() && !token.is_any(&QUALIFIERS) && !token.is_any(&KEYWORDS);
        let name = after_indices(tokens, at + 1);
        let is_declaration = is_type
            && tokens.get(name).is_some_and(Token::is_word)
            && token::is_at(tokens, name + 1, &[";", ",", "[", "="]);
        at = match is_declaration && repeated.contains(&at) {
            true => initialize_declarators(tokens, name, built_in, insertions),
            false => at + 1,
        };
    }
}

/// `a, b[2] = c;` becomes `zero, a = zero, b[2] = c;`. Gives the position of the `;`.
fn initialize_declarators(tokens: &[Token], start: usize, built_in: Span, insertions: &mut Vec<Insertion>) -> usize {
    let mut name = start;
    loop {
        let mut end = after_indices(tokens, name + 1);
        if tokens[name].is_word() && token::is_at(tokens, end, &[",", ";"]) {
            let zero = Token::new(&format!("{}{GENERATED}_zero", tokens[name].text), tokens[name].span);
            let declarator = [std::slice::from_ref(&zero), &tokens[name + 1..end], &[Token::new(",", built_in)]];
            insertions.push((name, declarator.concat()));
            insertions.push((end, token::generated(&format!("= {}", zero.text), built_in)));
        }
        while tokens.get(end).is_some_and(|token| !token.is_any(&[",", ";"]) && !token.closes()) {
            end = token::skip(tokens, end);
        }
        if !token::is_at(tokens, end, &[","]) {
            return end;
        }
        name = end + 1;
    }
}

fn after_indices(tokens: &[Token], mut at: usize) -> usize {
    while token::is_at(tokens, at, &["["]) {
        at = token::skip(tokens, at);
    }
    at
}
