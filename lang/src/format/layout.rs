//! Puts tokens and comments on lines, and chooses each line's indent.
//!
//! A bracket holds *entries*: statements, arms, fields or arguments. An entry that starts a line is one level deeper
//! than its bracket's line, and a line that continues an entry is one level deeper than the line where that began.

use qlpipe_mir::source::Span;

use super::outline::Outline;
use super::output::Output;
use super::spacing::{has_space, is_closer, is_opener};
use crate::hir::File;
use crate::token::{Token, TokenKind as T};

/// An open bracket, or the file.
#[derive(Default)]
struct Group {
    /// The level of its closer. Only the file has none.
    level: Option<usize>,
    /// The level of the line where the current entry began.
    entry: usize,
    is_import: bool,
    /// Whether its braces must end and start lines.
    is_multiline: bool,
}

impl Group {
    fn inner_level(&self) -> usize {
        self.level.map_or(0, |level| level + 1)
    }
}

/// Where a token went.
#[derive(Clone, Copy, Default)]
struct Placed {
    line: usize,
    level: usize,
    starts_line: bool,
}

/// The comments between two tokens.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Comments {
    None,
    /// None of them starts a line.
    AfterCode,
    OnNewLine,
}

/// A token's part in its bracket.
#[derive(Clone, Copy, Default)]
struct Role {
    starts_entry: bool,
    /// For a `{`: whether some entry or the closing brace starts a line.
    is_multiline: bool,
    /// For a `{`: whether it ends a `where` clause.
    ends_clause: bool,
}

/// Whether a line that ends with this token cannot be all of its entry.
fn is_unfinished(kind: T) -> bool {
    use T::*;
    matches!(kind, Equal | Colon | Arrow | Dot | As | Plus | Let | Var | Defer | For | Use | Fn | Const | Static)
}

fn find_roles(tokens: &[Token], outline: &Outline) -> Vec<Role> {
    /// An open bracket, with the last token of the nodes that have begun directly within it.
    #[derive(Default)]
    struct Open {
        opener: Option<usize>,
        reach: Option<usize>,
        in_clause: bool,
    }
    let (mut roles, mut outer, mut open) = (vec![Role::default(); tokens.len()], Vec::new(), Open::default());
    for (at, token) in tokens.iter().enumerate() {
        let before = at.checked_sub(1).map_or(T::Semicolon, |before| tokens[before].kind);
        let brace = open.opener.filter(|&opener| tokens[opener].kind == T::OpenBrace);
        open.in_clause = token.kind == T::Where || open.in_clause && token.kind != T::Fn;
        let carries_on = open.reach.is_some_and(|reach| reach >= at)
            || open.in_clause
            || is_unfinished(before)
            || outline.owners.contains_key(&at)
            || matches!(token.kind, T::Equal | T::Colon | T::Arrow | T::Dot | T::As | T::Plus | T::Comma);
        let is_separated = is_opener(before) || matches!(before, T::Comma | T::Semicolon);
        let lines_count = brace.is_some() || open.opener.is_none();
        let may_start = is_separated || token.starts_line || before == T::CloseBrace;
        roles[at].starts_entry = if lines_count { may_start && !carries_on } else { is_separated };
        if let Some(brace) = brace {
            roles[brace].is_multiline |= token.starts_line && (roles[at].starts_entry || is_closer(token.kind));
        }
        open.reach = open.reach.max(outline.ends[at].iter().copied().max());
        if is_opener(token.kind) {
            roles[at].ends_clause = token.kind == T::OpenBrace && std::mem::take(&mut open.in_clause);
            outer.push(std::mem::replace(&mut open, Open { opener: Some(at), ..Open::default() }));
        } else if is_closer(token.kind) {
            open = outer.pop().unwrap_or_default();
        }
    }
    roles
}

struct Writer<'a> {
    text: &'a str,
    tokens: &'a [Token],
    /// Those that are yet to be written.
    comments: &'a [Span],
    outline: &'a Outline,
    roles: Vec<Role>,
    placed: Vec<Placed>,
    outer: Vec<Group>,
    group: Group,
    /// The end of what has been written.
    offset: usize,
    output: Output,
}

/// `file` has no syntax errors.
pub(super) fn lay_out(text: &str, file: &File, outline: &Outline) -> Output {
    let tokens = &file.tokens[..];
    let mut writer = Writer {
        text,
        tokens,
        comments: &file.comments,
        outline,
        roles: find_roles(tokens, outline),
        placed: vec![Placed::default(); tokens.len()],
        outer: Vec::new(),
        group: Group::default(),
        offset: 0,
        output: Output::default(),
    };
    let mut at = 0;
    while tokens[at].kind != T::End {
        at = writer.token(at) + 1;
    }
    writer.comments_before(at, u32::MAX, 0, 0);
    writer.output
}

impl Writer<'_> {
    /// How many line ends the source has between what has been written and `start`.
    fn breaks_before(&self, start: u32) -> usize {
        self.text[self.offset..start as usize].matches('\n').count() + usize::from(self.output.line() == 0)
    }

    /// Whether the last thing written is the opener before the token at `at`.
    fn follows_opener(&self, at: usize) -> bool {
        at > 0 && is_opener(self.tokens[at - 1].kind) && self.tokens[at - 1].span.end as usize == self.offset
    }

    /// Writes the comments up to `end`, which come before the token at `at`. One with a line of its own gets `level`,
    /// and one that shares the token's line gets `shared_level`. Returns where they stand.
    fn comments_before(&mut self, at: usize, end: u32, level: usize, shared_level: usize) -> Comments {
        let (comments, rest) = self.comments.split_at(self.comments.partition_point(|comment| comment.start < end));
        self.comments = rest;
        let last_break = self.text.get(self.offset..end as usize).and_then(|gap| gap.rfind('\n'));
        let token_line = last_break.map_or(usize::MAX, |position| self.offset + position);
        let mut found = if comments.is_empty() { Comments::None } else { Comments::AfterCode };
        for comment in comments {
            let (breaks, text) = (self.breaks_before(comment.start), &self.text[comment.range()]);
            if breaks > 0 {
                let level = if comment.end as usize > token_line { shared_level } else { level };
                self.output.start_line(level, breaks > 1 && !self.follows_opener(at));
                self.output.write(text, false);
                found = Comments::OnNewLine;
            } else if text.starts_with("//") {
                self.output.trailing_comment(text);
            } else {
                self.output.write(text, !self.follows_opener(at) || self.tokens[at - 1].kind == T::OpenBrace);
            }
            self.offset = comment.end as usize;
        }
        found
    }

    /// The level that the token at `at` has if it starts a line.
    fn level(&self, at: usize) -> usize {
        let owner = self.outline.owners.get(&at).copied();
        match (self.tokens[at].kind, owner) {
            (kind, _) if is_closer(kind) => self.group.level.unwrap_or(0),
            (T::Else, Some(owner)) => {
                let is_flush = self.placed[owner].starts_line || self.tokens[owner - 1].kind == T::Else;
                self.placed[owner].level + usize::from(!is_flush)
            }
            (_, Some(owner)) => self.placed[owner].level,
            _ if self.roles[at].starts_entry => self.group.inner_level(),
            _ if self.roles[at].ends_clause => self.group.entry,
            _ => self.group.entry + 1,
        }
    }

    /// Whether a token joins the previous line: the `{` after a one-line head, and the `else` after a multi-line block.
    fn is_pulled_up(&self, at: usize) -> bool {
        let Some(&owner) = self.outline.owners.get(&at) else { return false };
        match self.tokens[at].kind {
            T::Else => self.placed[at - 1].starts_line,
            _ => self.placed[owner].line == self.output.line(),
        }
    }

    /// Writes a token, or the whole of the string that it opens, and returns the position of the last one written.
    fn token(&mut self, at: usize) -> usize {
        let (Token { kind, span, .. }, level) = (self.tokens[at], self.level(at));
        let comment_level = if is_closer(kind) { self.group.inner_level() } else { level };
        let line_before = self.output.line();
        let comments = self.comments_before(at, span.start, comment_level, level);
        let has_comment = comments != Comments::None;

        let breaks = self.breaks_before(span.start);
        let is_edge = is_closer(kind) || at > 0 && is_opener(self.tokens[at - 1].kind);
        let is_forced = match self.output.line() == line_before {
            true => is_edge && self.group.is_multiline,
            // The token would take the indent of the comment's last line, which the formatter must not change.
            false => comments == Comments::AfterCode,
        };
        if is_forced || breaks > 0 && (has_comment || !self.is_pulled_up(at)) {
            self.output.start_line(level, breaks > 1 && !is_closer(kind) && !self.follows_opener(at));
        }
        let starts_line = self.output.line() > line_before;
        let has_space = match kind {
            _ if is_forced || breaks > 0 && starts_line => false,
            T::Comma | T::Semicolon | T::CloseParen | T::CloseBracket => false,
            _ => has_comment || has_space(self.text, self.tokens, self.outline, at, self.group.is_import),
        };
        let length = self.tokens[at..].iter().position(|token| kind != T::StringOpen || token.kind == T::StringClose);
        let last = at + length.unwrap_or(0);
        self.offset = self.tokens[last].span.end as usize;
        self.output.write(&self.text[span.start as usize..self.offset], has_space);
        self.placed[at] = Placed { line: self.output.line(), level: self.output.level, starts_line };
        self.enter_or_leave(at);
        last
    }

    fn enter_or_leave(&mut self, at: usize) {
        let (kind, role) = (self.tokens[at].kind, self.roles[at]);
        if is_closer(kind) {
            self.group = self.outer.pop().unwrap_or_default();
            return;
        }
        if role.starts_entry {
            self.group.entry = self.output.level;
        }
        if is_opener(kind) {
            let has_head = self.outline.owners.contains_key(&at) || role.ends_clause;
            let level = if has_head { self.level(at) } else { self.output.level };
            let is_import = kind == T::OpenBrace && at > 0 && self.tokens[at - 1].kind == T::Dot;
            let group = Group { level: Some(level), entry: level, is_import, is_multiline: role.is_multiline };
            self.outer.push(std::mem::replace(&mut self.group, group));
        }
    }
}
