//! The standard library's text, and which parts of it a compilation needs.
//!
//! A file that `use std.NAME` names is compiled whole. Otherwise it is there only to implement built-ins, and the
//! items that no name in the source can lead to are dropped before they are parsed.

use foldhash::{HashMap, HashSet};

use crate::syntax::{Token, TokenKind};

/// The name and text of each file. One may call the built-ins that a later one implements.
pub(crate) const FILES: &[(&str, &str)] =
    &[("texture", include_str!("../std/texture.ql")), ("math", include_str!("../std/math.ql"))];

/// The names of the files, in alphabetical order.
pub(crate) fn names() -> Vec<&'static str> {
    let mut names: Vec<_> = FILES.iter().map(|(name, _)| *name).collect();
    names.sort_unstable();
    names
}

/// The names that some source mentions, with `%` for either operator that takes a remainder.
#[derive(Default)]
pub(crate) struct Mentions(HashSet<String>);

fn word(token: Token, text: &str) -> Option<&str> {
    match token.kind {
        TokenKind::Name => Some(text[token.span.range()].trim_matches('`')),
        TokenKind::Percent | TokenKind::PercentEqual => Some("%"),
        _ => None,
    }
}

/// The name of a function, const or struct, given its tokens.
fn name_of<'a>(item: &[Token], text: &'a str) -> Option<&'a str> {
    match item.get(usize::from(item[0].kind == TokenKind::Pub)..)? {
        [Token { kind: TokenKind::Fn | TokenKind::Const | TokenKind::Struct, .. }, name, ..] => word(*name, text),
        _ => None,
    }
}

impl Mentions {
    pub fn add(&mut self, tokens: &[Token], text: &str) {
        for word in tokens.iter().filter_map(|&token| word(token, text)) {
            if !self.0.contains(word) {
                self.0.insert(word.to_owned());
            }
        }
    }

    /// Whether a file of the library can be of any use.
    pub fn may_need(&self, file: &str) -> bool {
        file != "texture" || self.0.contains("Texture2D") || self.0.contains("TextureCube")
    }

    /// Whether lowering may call this function of the library.
    fn may_call(&self, function: &str) -> bool {
        match function.rsplit_once('_') {
            Some((method, "2d")) => self.0.contains(method) && self.0.contains("Texture2D"),
            Some((method, "cube")) => self.0.contains(method) && self.0.contains("TextureCube"),
            _ => self.0.contains(if matches!(function, "remainder" | "remainder64") { "%" } else { function }),
        }
    }

    /// The tokens of the items that these names lead to in a file of the library, which is formatted.
    pub fn select(&self, tokens: &[Token], text: &str) -> Vec<Token> {
        use TokenKind::{CloseBrace, CloseBracket, CloseParen, OpenBrace};
        let starts_item = |token: &Token| {
            let goes_on = matches!(token.kind, OpenBrace | CloseBrace | CloseBracket | CloseParen);
            token.starts_line && token.indent == 0 && !goes_on
        };
        let items: Vec<&[Token]> = tokens.chunk_by(|_, next| !starts_item(next)).collect();
        let (mut dropped, mut reached) = (HashMap::default(), Vec::new());
        for &item in &items {
            match name_of(item, text) {
                Some(name) if !self.may_call(name) => _ = dropped.insert(name, item),
                _ => reached.push(item),
            }
        }
        while let Some(item) = reached.pop() {
            reached.extend(item.iter().filter_map(|&token| dropped.remove(word(token, text)?)));
        }
        let is_kept = |item: &&[Token]| name_of(item, text).is_none_or(|name| !dropped.contains_key(name));
        items.into_iter().filter(is_kept).flatten().copied().collect()
    }
}
