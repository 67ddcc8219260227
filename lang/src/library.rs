//! The standard library's text, and which parts of it a compilation needs.
//!
//! A file that `use std.NAME` names is compiled whole. Otherwise it is there only to implement built-ins, and the
//! items that no name in the source can lead to are not even lexed.

use std::ops::Range;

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

fn words(code: &str) -> impl Iterator<Item = &str> {
    code.split(|character: char| !character.is_ascii_alphanumeric() && character != '_').filter(|word| !word.is_empty())
}

/// The name of a function, const or struct, given its text.
fn name_of(item: &str) -> Option<&str> {
    let mut words = words(item.strip_prefix("pub ").unwrap_or(item));
    words.next().filter(|keyword| matches!(*keyword, "fn" | "const" | "struct")).and(words.next())
}

/// Where the items are in a file of the library. It is formatted, so each starts with a letter at the start of a line.
fn items(text: &str) -> Vec<Range<usize>> {
    let lines = std::iter::once(0).chain(text.match_indices('\n').map(|(end, _)| end + 1));
    let starts: Vec<_> =
        lines.filter(|&start| text[start..].starts_with(char::is_alphabetic)).chain([text.len()]).collect();
    starts.windows(2).map(|pair| pair[0]..pair[1]).collect()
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

    /// The items that these names lead to in a file of the library, in order.
    pub fn select(&self, text: &str) -> Vec<Range<usize>> {
        let (mut dropped, mut reached) = (HashMap::default(), Vec::new());
        for item in items(text) {
            match name_of(&text[item.clone()]) {
                Some(name) if !self.may_call(name) => _ = dropped.insert(name, item),
                _ => reached.push(item),
            }
        }
        let mut kept = Vec::new();
        while let Some(item) = reached.pop() {
            let code = text[item.clone()].lines().map(|line| line.split_once("//").map_or(line, |(code, _)| code));
            reached.extend(code.flat_map(words).filter_map(|word| dropped.remove(word)));
            kept.push(item);
        }
        kept.sort_unstable_by_key(|item| item.start);
        kept
    }
}
