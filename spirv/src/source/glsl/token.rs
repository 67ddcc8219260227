//! GLSL's tokens, each with its place in the user's file.

use std::rc::Rc;

use qlpipe_mir::source::{FileId, Span};

/// The operators of more than one character, longest first.
const OPERATORS: [&str; 22] = [
    "<<=", ">>=", "++", "--", "<=", ">=", "==", "!=", "&&", "||", "^^", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=",
    "<<", ">>", "##",
];

#[derive(Clone, Debug)]
pub(super) struct Token {
    pub text: Rc<str>,
    /// For a token from a macro's body, the place where the macro is used.
    pub span: Span,
    pub starts_line: bool,
    /// Whether it follows the token before it with nothing between them.
    pub is_adjacent: bool,
    /// Whether it named a macro within that macro's own expansion, and so is never expanded.
    pub is_final: bool,
}

impl Token {
    pub fn new(text: &str, span: Span) -> Self {
        Self { text: text.into(), span, starts_line: false, is_adjacent: false, is_final: false }
    }

    pub fn is(&self, text: &str) -> bool {
        *self.text == *text
    }

    pub fn is_any(&self, texts: &[&str]) -> bool {
        texts.contains(&&*self.text)
    }

    /// Whether it is an identifier or a keyword.
    pub fn is_word(&self) -> bool {
        self.text.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
    }

    pub fn opens(&self) -> bool {
        self.is_any(&["(", "[", "{"])
    }

    pub fn closes(&self) -> bool {
        self.is_any(&[")", "]", "}"])
    }
}

/// The tokens of a file. A backslash at the end of a line joins it to the next, even within a token or a comment.
pub(super) fn tokenize(file: FileId, text: &str) -> Vec<Token> {
    // Where each part of the joined text starts, in it and in the file.
    let (mut joined, mut parts, mut start) = (String::with_capacity(text.len()), vec![(0, 0)], 0);
    for (at, _) in text.match_indices('\\') {
        if let Some(ending) = ["\r\n", "\n", "\r"].into_iter().find(|ending| text[at + 1..].starts_with(ending)) {
            joined.push_str(&text[start..at]);
            start = at + 1 + ending.len();
            parts.push((joined.len(), start));
        }
    }
    joined.push_str(&text[start..]);
    let in_file = |at: usize| {
        let (in_joined, in_file) = parts[parts.partition_point(|part| part.0 <= at) - 1];
        (at - in_joined + in_file) as u32
    };
    split(&joined, |start, end| Span { file, start: in_file(start), end: in_file(end - 1) + 1 })
}

/// The tokens of generated code, which all count as being at `span`.
pub(super) fn generated(text: &str, span: Span) -> Vec<Token> {
    split(text, |_, _| span)
}

fn split(text: &str, span: impl Fn(usize, usize) -> Span) -> Vec<Token> {
    let (mut tokens, mut at, mut starts_line, mut previous_end) = (Vec::new(), 0, true, None);
    while let Some(first) = text[at..].chars().next() {
        let rest = &text[at..];
        let to_end_of_line = || rest.find(['\n', '\r']).unwrap_or(rest.len());
        at += if first.is_whitespace() || first == '\u{feff}' {
            starts_line |= matches!(first, '\n' | '\r');
            first.len_utf8()
        } else if rest.starts_with("//") {
            to_end_of_line()
        } else if let Some(comment) = rest.strip_prefix("/*") {
            comment.find("*/").map_or(rest.len(), |end| end + "/**/".len())
        } else {
            let len = token_length(rest, first);
            let (starts_line, is_adjacent) = (std::mem::take(&mut starts_line), previous_end == Some(at));
            tokens.push(Token { starts_line, is_adjacent, ..Token::new(&rest[..len], span(at, at + len)) });
            previous_end = Some(at + len);
            len
        };
    }
    tokens
}

fn token_length(rest: &str, first: char) -> usize {
    let bytes = rest.as_bytes();
    let is_in_word = |at: usize| bytes[at].is_ascii_alphanumeric() || bytes[at] == b'_';
    let run = |belongs: &dyn Fn(usize) -> bool| (1..bytes.len()).find(|&at| !belongs(at)).unwrap_or(bytes.len());
    match bytes {
        [b'0', b'x' | b'X', ..] => run(&is_in_word),
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => {
            run(&|at| is_in_word(at) || matches!(bytes[at - 1..=at], [_, b'.'] | [b'e' | b'E', b'+' | b'-']))
        }
        [b'"', ..] => {
            let end = run(&|at| !matches!(bytes[at], b'"' | b'\n' | b'\r'));
            end + usize::from(bytes.get(end) == Some(&b'"'))
        }
        _ if is_in_word(0) => run(&is_in_word),
        _ => OPERATORS.iter().find(|operator| rest.starts_with(**operator)).map_or(first.len_utf8(), |it| it.len()),
    }
}

/// Whether the token at `at` exists and is one of these.
pub(super) fn is_at(tokens: &[Token], at: usize, texts: &[&str]) -> bool {
    tokens.get(at).is_some_and(|token| token.is_any(texts))
}

/// The position after the token at `at`, or after the bracket that closes it.
pub(super) fn skip(tokens: &[Token], at: usize) -> usize {
    let mut depth = 0;
    let end = tokens[at..].iter().position(|token| {
        depth += i32::from(token.opens()) - i32::from(token.closes());
        depth <= 0
    });
    end.map_or(tokens.len(), |end| at + end + 1)
}

/// The positions of the tokens that are within no brackets, including each opening bracket.
pub(super) fn top_level(tokens: &[Token]) -> impl Iterator<Item = usize> {
    let next = |&at: &usize| Some(skip(tokens, at)).filter(|&next| next < tokens.len());
    std::iter::successors((!tokens.is_empty()).then_some(0), next)
}

/// The runs of tokens between the separators that are within no brackets.
pub(super) fn separated<'a>(tokens: &'a [Token], separator: &str) -> Vec<&'a [Token]> {
    let ends = top_level(tokens).filter(|&at| tokens[at].is(separator)).chain([tokens.len()]);
    ends.scan(0, |start, end| Some(&tokens[std::mem::replace(start, end + 1)..end])).collect()
}
