//! Text that is being typed seldom parses, so queries run on repaired copies of it.

use std::path::Path;

use crate::hir::{ExprId, ExprKind, Name};
use crate::token::{Token, TokenKind};
use crate::{Analysis, Loader, analyze};

/// Stands where a name is yet to be typed.
pub(super) const PLACEHOLDER: &str = "__cursor";

/// Runs `query` on progressively larger repairs of the line at `offset`, until it gives an answer. No repair changes
/// the text before the offset.
pub(super) fn query_with_repairs<T>(
    path: &Path,
    text: &str,
    offset: u32,
    loader: &dyn Loader,
    query: impl Fn(&Analysis) -> Option<T>,
) -> Option<T> {
    let (before, after) = text.strip_prefix('\u{feff}').unwrap_or(text).split_at_checked(offset as usize)?;
    let is_word = |character: char| unicode_ident::is_xid_continue(character) || character == '`';
    let lacks_name =
        !before.ends_with(|last| is_word(last) || matches!(last, ')' | ']')) && !after.starts_with(is_word);
    let before = format!("{before}{}", if lacks_name { PLACEHOLDER } else { "" });
    let first = analyze(path, &format!("{before}{after}"), loader);
    query(&first).or_else(|| {
        let closer = |opener: &Token| if opener.kind == TokenKind::OpenParen { ')' } else { ']' };
        let closers: String = first.open_brackets(offset).map(|at| closer(&first.tokens()[at])).collect();
        let word = &after[..after.find(|character| !is_word(character)).unwrap_or(after.len())];
        let later_lines = after.find('\n').map_or("", |end| &after[end..]);
        let repair = |body| analyze(path, &format!("{before}{word}{closers}{body}{later_lines}"), loader);
        ["", " {}", " {"].into_iter().find_map(|body| query(&repair(body)))
    })
}

impl Analysis {
    /// The tokens of the analysed file.
    pub(super) fn tokens(&self) -> &[Token] {
        &self.module().files[self.root()].tokens
    }

    /// The position of each `(` and `[` that is open at an offset, innermost first, up to the brace around them.
    pub(super) fn open_brackets(&self, offset: u32) -> impl Iterator<Item = usize> {
        use TokenKind::*;
        let tokens = self.tokens();
        let (mut depth, mut found) = (0_u32, Vec::new());
        for at in (0..tokens.partition_point(|token| token.span.start < offset)).rev() {
            match tokens[at].kind {
                CloseParen | CloseBracket | CloseBrace => depth += 1,
                OpenParen | OpenBracket | OpenBrace if depth > 0 => depth -= 1,
                OpenParen | OpenBracket => found.push(at),
                OpenBrace => break,
                _ => {}
            }
        }
        found.into_iter()
    }

    /// The name or member expression that ends in this token, with its base if it is a member.
    pub(super) fn path_ending_in(&self, token: Token) -> Option<(ExprId, &Name, Option<ExprId>)> {
        self.module().exprs.iter().find_map(|(id, expr)| match &expr.kind {
            ExprKind::Name(name) if name.span == token.span => Some((id, name, None)),
            ExprKind::Member { base, name } if name.span == token.span => Some((id, name, Some(*base))),
            _ => None,
        })
    }
}
