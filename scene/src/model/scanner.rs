//! Splits the text of OBJ, MTL, PLY and STL files into words and numbers.
//!
//! Lines end in LF, CRLF or CR, and go on after a trailing backslash. `#` starts a comment. Control characters are
//! blanks, which covers tabs, and padding with NUL or Ctrl-Z.

use std::borrow::Cow;
use std::fmt::Display;

use unicode_normalization::UnicodeNormalization;

use crate::error::{Error, Place, Result};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// The longest piece of a file that a message quotes, in bytes.
const MAX_QUOTE: usize = 40;

/// A file's text, without its byte-order mark. UTF-16 becomes UTF-8. Any other bytes stay as they are, because these
/// formats do not say what encoding their names are in.
pub(super) fn text_of(bytes: &[u8]) -> Cow<'_, [u8]> {
    match encoding_rs::Encoding::for_bom(bytes) {
        Some((encoding, mark)) if encoding == encoding_rs::UTF_8 => bytes[mark..].into(),
        Some((encoding, _)) => encoding.decode(bytes).0.into_owned().into_bytes().into(),
        None => bytes.into(),
    }
}

/// A name as the user sees it. Different names may look alike, so compare their bytes instead.
pub(super) fn display_name(name: &[u8]) -> String {
    String::from_utf8_lossy(name).into_owned()
}

/// A key that is equal for names that differ only in letter case, or in whether their accents are composed.
pub(super) fn folded(name: &[u8]) -> Vec<u8> {
    match str::from_utf8(name) {
        Ok(text) => text.to_lowercase().nfc().collect::<String>().into_bytes(),
        Err(_) => name.to_ascii_lowercase(),
    }
}

/// A word as a message shows it.
pub(super) fn quoted(word: &[u8]) -> String {
    format!("`{}`", String::from_utf8_lossy(&word[..word.len().min(MAX_QUOTE)]))
}

#[derive(Clone)]
pub(super) struct Scanner<'a> {
    text: &'a [u8],
    at: usize,
    /// Where the last word began, or where one was missing.
    start: usize,
}

fn is_line_end(byte: u8) -> bool {
    byte == b'\n' || byte == b'\r'
}

/// Whether the next byte may be the second of a character. In Shift JIS, GBK and Big5 that byte can be a backslash.
fn ends_in_lead_byte(name: &[u8]) -> bool {
    name[name.len().saturating_sub(4)..].utf8_chunks().last().is_some_and(|chunk| !chunk.invalid().is_empty())
}

impl<'a> Scanner<'a> {
    pub(super) fn new(text: &'a [u8]) -> Self {
        Self { text, at: 0, start: 0 }
    }

    /// The offset of the first byte that has not been read.
    pub(super) fn offset(&self) -> usize {
        self.at
    }

    /// The offset of the last word.
    pub(super) fn mark(&self) -> usize {
        self.start
    }

    pub(super) fn remaining(&self) -> usize {
        self.text.len() - self.at
    }

    /// The next word of this line.
    #[inline]
    pub(super) fn word(&mut self) -> Option<&'a [u8]> {
        if !self.has_word() {
            return None;
        }
        while !self.at_word_end() {
            let rest = &self.text[self.at + 1..];
            self.at += 1 + rest.iter().take_while(|&&byte| byte > b'#' && byte != b'\\').count();
        }
        Some(&self.text[self.start..self.at])
    }

    /// The next word, on this line or a later one.
    #[inline]
    pub(super) fn any_word(&mut self) -> Option<&'a [u8]> {
        if self.seek_word() { self.word() } else { None }
    }

    /// Moves to the next word, on this line or a later one, if there is any.
    #[inline]
    pub(super) fn seek_word(&mut self) -> bool {
        while !self.has_word() {
            if self.at == self.text.len() {
                return false;
            }
            self.skip_comment();
            self.at = self.text.len().min(self.at + 1);
        }
        true
    }

    /// Moves to the next word of this line, if there is one.
    #[inline(always)]
    pub(super) fn has_word(&mut self) -> bool {
        // Nearly every word comes after one space or none, and starts like a number.
        let at = self.at + usize::from(self.text.get(self.at) == Some(&b' '));
        if matches!(self.text.get(at), Some(b'+'..=b'9')) {
            (self.at, self.start) = (at, at);
            return true;
        }
        self.skip_blanks()
    }

    /// Returns whether a word follows on this line.
    fn skip_blanks(&mut self) -> bool {
        let found = loop {
            match self.text.get(self.at) {
                None | Some(b'\n' | b'\r' | b'#') => break false,
                Some(..=b' ') => self.at += 1,
                Some(b'\\') if let Some(next_line) = self.continuation() => self.at = next_line,
                // Files that were joined end to end have marks in the middle.
                Some(0xef) if self.text[self.at..].starts_with(BYTE_ORDER_MARK) => self.at += BYTE_ORDER_MARK.len(),
                Some(_) => break true,
            }
        };
        self.start = self.at;
        found
    }

    #[inline]
    pub(super) fn skip_line(&mut self) {
        while self.word().is_some() {}
    }

    /// The whole number that starts here, if one does. It need not end a word.
    #[inline]
    pub(super) fn integer(&mut self) -> Option<i64> {
        /// This many digits cannot overflow.
        const MAX_DIGITS: usize = 18;
        let (sign, digits) = match &self.text[self.at..] {
            [b'-', digits @ ..] => (-1, digits),
            [b'+', digits @ ..] | digits => (1, digits),
        };
        let (mut rest, mut value) = (digits, 0_i64);
        while let [digit @ b'0'..=b'9', more @ ..] = rest {
            (rest, value) = (more, value.wrapping_mul(10).wrapping_add(i64::from(digit - b'0')));
        }
        (1..=MAX_DIGITS).contains(&(digits.len() - rest.len())).then(|| {
            self.at = self.text.len() - rest.len();
            sign * value
        })
    }

    /// Steps over `byte` if it comes next.
    #[inline]
    pub(super) fn eat(&mut self, byte: u8) -> bool {
        let is_next = self.text.get(self.at) == Some(&byte);
        self.at += usize::from(is_next);
        is_next
    }

    /// An error that quotes the word that is being read.
    #[cold]
    pub(super) fn expected(&mut self, what: &str) -> Error {
        self.at = self.start;
        let word = self.word().unwrap_or_default();
        self.error(format_args!("expected {what}, found {}", quoted(word)))
    }

    /// The next word of this line, as a number.
    #[inline]
    pub(super) fn number(&mut self) -> Result<f64> {
        if self.has_word()
            && let Ok((value, length)) = fast_float2::parse_partial(&self.text[self.at..])
        {
            self.at += length;
            if self.at_word_end() {
                return Ok(value);
            }
            self.at = self.start;
        }
        self.unusual_number()
    }

    #[cold]
    fn unusual_number(&mut self) -> Result<f64> {
        let word = self.word().ok_or_else(|| self.error("expected a number, but the line ends"))?;
        // How Microsoft's C libraries print NaN and infinity: `1.#QNAN`, `-1.#IND00`, `-nan(ind)`.
        let unsigned = word.strip_prefix(b"-").unwrap_or(word);
        if unsigned.starts_with(b"1.#") || unsigned.starts_with(b"nan(") {
            return Ok(f64::NAN);
        }
        Err(self.expected("a number"))
    }

    /// The rest of this line, as a name that may hold blanks. `Material #25` is a name; `red # note` has a comment.
    pub(super) fn rest(&mut self) -> Vec<u8> {
        self.has_word();
        let mut name = Vec::new();
        while let Some(&byte) = self.text.get(self.at).filter(|&&byte| !is_line_end(byte)) {
            let is_alone = || name.last().is_none_or(|&last| last <= b' ') && self.is_blank(self.at + 1);
            match byte {
                b'#' if is_alone() => break,
                b'\\' if let Some(next_line) = self.continuation().filter(|_| !ends_in_lead_byte(&name)) => {
                    self.at = next_line;
                }
                _ => {
                    name.push(byte);
                    self.at += 1;
                }
            }
        }
        let end = name.iter().rposition(|&byte| byte > b' ').map_or(0, |last| last + 1);
        name[..end].iter().copied().skip_while(|&byte| byte <= b' ').collect()
    }

    /// An error at the last word.
    pub(super) fn error(&self, cause: impl Display) -> Error {
        self.error_at(self.start, cause)
    }

    /// Lines are counted only here, so that reading a valid file does not pay for it.
    #[cold]
    pub(super) fn error_at(&self, offset: usize, cause: impl Display) -> Error {
        let ends_line = |&at: &usize| is_line_end(self.text[at]) && !self.text[at..].starts_with(b"\r\n");
        let (line, line_start) = (0..offset).filter(ends_line).fold((1, 0), |(line, _), at| (line + 1, at + 1));
        let column = String::from_utf8_lossy(&self.text[line_start..offset]).chars().count() + 1;
        Error::at(Place::Text { line, column }, cause)
    }

    fn is_blank(&self, at: usize) -> bool {
        self.text.get(at).is_none_or(|&byte| byte <= b' ')
    }

    #[inline(always)]
    pub(super) fn at_word_end(&self) -> bool {
        match self.text.get(self.at) {
            None | Some(..=b' ') => true,
            Some(b'#') => !self.text[..self.at].ends_with(b"1."),
            Some(b'\\') => self.continuation().is_some(),
            Some(_) => false,
        }
    }

    /// Where the next line starts, if the backslash here is the last thing on its line.
    #[cold]
    fn continuation(&self) -> Option<usize> {
        let end = (self.at + 1..self.text.len()).find(|&at| !matches!(self.text[at], b' ' | b'\t'))?;
        is_line_end(self.text[end]).then(|| end + if self.text[end..].starts_with(b"\r\n") { 2 } else { 1 })
    }

    /// Skips free text to the end of the line, where a backslash means nothing.
    pub(super) fn skip_comment(&mut self) {
        self.at += self.text[self.at..].iter().take_while(|&&byte| !is_line_end(byte)).count();
    }
}
