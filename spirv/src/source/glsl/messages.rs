//! Turns glslang's messages about a [`Listing`] into diagnostics.

use qlpipe_mir::diagnostic::{Code, Diagnostic};
use qlpipe_mir::source::Span;

use super::dialect::GENERATED;
use super::listing::Listing;
use super::token::{self, Token};

/// Part of a message of glslang's, and the kind of error that it is.
const CODES: [(&str, Code); 12] = [
    ("syntax error", Code::Syntax),
    ("redefinition", Code::Duplicate),
    ("already has a body", Code::Duplicate),
    ("constructor", Code::Arguments),
    ("no such field", Code::UnknownMember),
    ("swizzle", Code::UnknownMember),
    ("l-value", Code::Immutable),
    ("constant", Code::NotConstant),
    ("Recursion", Code::Recursion),
    ("not supported", Code::Unsupported),
    ("extension", Code::Unsupported),
    ("wrong operand", Code::Operator),
];

/// The qualifiers in glslang's spelling of a type that tell the user nothing.
const OMITTED_QUALIFIERS: [&str; 6] = ["temp", "global", "highp", "mediump", "lowp", "smooth"];

impl Listing {
    /// The messages of a log, each with the position in `lines` that it is about.
    pub fn diagnostics(&self, log: &str) -> Vec<(usize, Diagnostic)> {
        let (mut diagnostics, mut has_error) = (Vec::new(), false);
        for line in log.lines().filter(|line| !line.contains("consecutive underscores")) {
            if let Some(message) = line.strip_prefix("WARNING: ") {
                let (at, diagnostic) = self.diagnostic(message);
                diagnostics.push((at, Diagnostic::warning(diagnostic.code, diagnostic.span(), diagnostic.message)));
            } else if let Some(message) = line.strip_prefix("ERROR: ").filter(|_| !has_error) {
                // glslang stops at an error, and what it says after that is about having stopped.
                has_error = true;
                diagnostics.push(self.link_error(message, log).unwrap_or_else(|| self.diagnostic(message)));
            }
        }
        diagnostics
    }

    /// These come with no line, and name a function on the next line of the log.
    fn link_error(&self, message: &str, log: &str) -> Option<(usize, Diagnostic)> {
        let (_, reason) = message.strip_prefix("Linking ")?.split_once(": ")?;
        let detail = log.split_once(message)?.1.trim_start().lines().next().unwrap_or("");
        let name = detail.rsplit(' ').next()?.split('(').next()?;
        let at = self.lines.iter().rposition(|token| token.is(name)).unwrap_or(0);
        let (span, name) = (self.lines[at].span, name.replace(GENERATED, ""));
        let diagnostic = if reason.starts_with("Recursion") {
            Diagnostic::error(Code::Recursion, span, format!("`{name}` calls itself, which GLSL does not allow"))
        } else if reason.starts_with("No function definition") {
            Diagnostic::error(Code::Declaration, span, format!("`{name}` is declared and called, but has no body"))
        } else {
            Diagnostic::error(Code::Stage, self.lines[0].span, in_source_terms(reason))
        };
        Some((at, diagnostic))
    }

    /// Takes `0:LINE: 'SUBJECT' : REASON`.
    fn diagnostic(&self, message: &str) -> (usize, Diagnostic) {
        let parts = message.strip_prefix("0:").and_then(|rest| {
            let (line, rest) = rest.split_once(": '")?;
            Some((line.parse::<usize>().ok()?, rest.split_once("' : ")?))
        });
        let (line, (subject, reason)) = parts.unwrap_or((1, ("", message)));
        let at = self.subject_near(line.clamp(1, self.lines.len()) - 1, subject);
        let (Token { text, span, .. }, subject, reason) =
            (&self.lines[at], subject.replace(GENERATED, ""), in_source_terms(reason));
        let diagnostic = if reason.starts_with("undeclared identifier") {
            Diagnostic::error(Code::UnknownName, *span, format!("`{subject}` is not declared"))
                .with_suggestion(&subject, self.words_before(at))
        } else if reason.starts_with("no matching overloaded function") {
            let error =
                Diagnostic::error(Code::Arguments, *span, format!("no function `{subject}` takes these arguments"));
            match self.words_before(at).any(|word| word == &**text) {
                true => error,
                false => error.with_suggestion(&subject, self.words_before(at).filter(|word| word.len() > 2)),
            }
        } else if reason.starts_with("syntax error") {
            self.syntax_error(at, &reason)
        } else {
            let code = CODES.iter().find(|(part, _)| message.contains(part)).map_or(Code::TypeMismatch, |it| it.1);
            Diagnostic::error(code, *span, if subject.is_empty() { reason } else { format!("`{subject}`: {reason}") })
        };
        (at, diagnostic)
    }

    fn syntax_error(&self, at: usize, reason: &str) -> Diagnostic {
        let Token { text, span, starts_line, .. } = &self.lines[at];
        let found = if reason.contains("end of file") { "end of file".to_owned() } else { format!("`{text}`") };
        let error = Diagnostic::error(Code::Syntax, *span, format!("unexpected {}", found.replace(GENERATED, "")));
        match at.checked_sub(1).map(|previous| &self.lines[previous]) {
            Some(previous) if reason.contains("SEMICOLON") && (*starts_line || **text == *"}") => {
                error.with_related(Span { start: previous.span.end, ..previous.span }, "a `;` may be missing here")
            }
            _ => error,
        }
    }

    /// glslang places an error in a call at its `)`, and some others a token or two after their subject.
    fn subject_near(&self, at: usize, subject: &str) -> usize {
        let mut depth = 0;
        let opens_call = |token: &Token| {
            depth += i32::from(token.closes()) - i32::from(token.opens());
            depth <= 0
        };
        let start = self.lines[..=at].iter().rposition(opens_call).unwrap_or(at);
        let is_subject = |&at: &usize| token::is_at(&self.lines, at, &[subject]);
        [at, start.saturating_sub(1), at.saturating_sub(1), at + 1].into_iter().find(is_subject).unwrap_or(at)
    }

    fn words_before(&self, at: usize) -> impl Iterator<Item = &str> {
        let words = self.lines[..at].iter().filter(|token| token.is_word() && !token.text.contains(GENERATED));
        words.map(|token| &*token.text).collect::<std::collections::BTreeSet<_>>().into_iter()
    }
}

/// Spells types as the source does: `' temp highp 3-component vector of float'` becomes `` `vec3` ``.
fn in_source_terms(reason: &str) -> String {
    let spaced = reason.replace(GENERATED, "").replace('\'', " ' ");
    let words: Vec<_> = spaced.split_whitespace().filter(|word| !OMITTED_QUALIFIERS.contains(word)).collect();
    let (mut rest, mut text, mut is_quoted) = (&words[..], String::new(), false);
    while let Some((&first, after)) = rest.split_first() {
        let word;
        (word, rest) = match (first.strip_suffix("-component"), after) {
            (Some(size), ["vector", "of", scalar, rest @ ..]) => {
                (format!("{}vec{size}", if *scalar == "float" { "" } else { &scalar[..1] }), rest)
            }
            (_, ["matrix", "of", "float", rest @ ..]) => (format!("mat{}", first.replace('X', "x")), rest),
            _ => (first.replace('\'', "`"), after),
        };
        let is_joined = text.is_empty() || is_quoted && (first == "'" || text.ends_with('`'));
        is_quoted ^= first == "'";
        text.extend([if is_joined { "" } else { " " }, &word]);
    }
    text.replace("`in ", "`").replace("`const ", "`").replace("`uniform ", "`")
}
