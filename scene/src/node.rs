//! TOML values that remember where they were written, so that whatever is wrong with one can be shown in its line.

use std::fmt::Display;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use qlpipe_api::did_you_mean;
use toml::Spanned;
use toml::de::{DeTable, DeValue};
use unicode_normalization::UnicodeNormalization;

use crate::error::{Document, Error, Excerpt, Result};

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub kind: Kind,
    pub place: Excerpt,
    /// Where its key is. An element of a list has none, and repeats its place.
    key: Range<usize>,
}

#[derive(Clone, Debug)]
pub(crate) enum Kind {
    Bool(bool),
    Integer(i128),
    Float(f64),
    Text(String),
    List(Vec<Node>),
    Table(Vec<(String, Node)>),
}

/// The names that a key may have as its value, with what each stands for.
pub(crate) type Choices<T> = [(&'static str, T)];

/// A table whose keys are all known.
#[derive(Clone, Copy, Default)]
pub(crate) struct Keys<'a> {
    entries: &'a [(String, Node)],
    pub node: Option<&'a Node>,
}

impl Node {
    pub fn parse(path: &Path, text: String) -> Result<Self> {
        let document = Arc::new(Document { path: path.to_owned(), text, has_matrices_by_row: false });
        let place = |range| Excerpt { document: document.clone(), range };
        let table = DeTable::parse(&document.text);
        let table = table.map_err(|error| place(error.span().unwrap_or_default()).error(error.message()))?;
        Self::convert(&place, 0..0, &Spanned::new(0..0, DeValue::Table(table.into_inner())))
    }

    /// The value in `NAME=VALUE`, which starts at `start`.
    pub fn from_argument(document: Document, start: usize) -> std::result::Result<Self, String> {
        let document = Arc::new(document);
        let argument = &document.text;
        let place = |_| Excerpt { document: document.clone(), range: start..argument.len() };
        let node = |kind| Self { kind, place: place(0..0), key: 0..start - 1 };
        let number =
            |text: &str| text.trim().parse().map(Kind::Integer).or_else(|_| text.trim().parse().map(Kind::Float));
        let text = argument[start..].trim();
        let numbers: std::result::Result<Vec<_>, _> = text.split(',').map(|part| number(part).map(node)).collect();
        match (DeValue::parse(text), numbers) {
            (_, Ok(numbers)) if numbers.len() > 1 => Ok(node(Kind::List(numbers))),
            (_, Ok(mut numbers)) => Ok(numbers.remove(0)),
            (Ok(value), _) => Self::convert(&place, 0..start - 1, &value).map_err(|_| "it is no number".to_owned()),
            (Err(error), _) if text.starts_with(['[', '{', '"', '\'']) => Err(error.message().to_owned()),
            (Err(_), _) => Ok(node(Kind::Text(text.to_owned()))),
        }
    }

    fn convert(locate: &dyn Fn(Range<usize>) -> Excerpt, key: Range<usize>, value: &Spanned<DeValue>) -> Result<Self> {
        let place = locate(value.span());
        let kind = match value.get_ref() {
            DeValue::Boolean(value) => Kind::Bool(*value),
            DeValue::Integer(digits) => Kind::Integer(
                i128::from_str_radix(digits.as_str(), digits.radix()).map_err(|cause| place.error(cause))?,
            ),
            DeValue::Float(digits) => Kind::Float(digits.as_str().parse().map_err(|cause| place.error(cause))?),
            DeValue::String(text) => Kind::Text(text.to_string()),
            DeValue::Datetime(_) => return Err(place.error("a scene has no use for a date or a time of day")),
            DeValue::Array(items) => {
                Kind::List(items.iter().map(|item| Self::convert(locate, item.span(), item)).collect::<Result<_>>()?)
            }
            DeValue::Table(table) => {
                let entry = |(key, value): (&Spanned<std::borrow::Cow<str>>, _)| {
                    Ok((key.get_ref().to_string(), Self::convert(locate, key.span(), value)?))
                };
                let mut entries = table.iter().map(entry).collect::<Result<Vec<_>>>()?;
                entries.sort_by_key(|(_, value)| value.key.start);
                Kind::Table(entries)
            }
        };
        Ok(Self { kind, place, key })
    }

    /// Another value in the same place.
    pub fn with_kind(&self, kind: Kind) -> Self {
        Self { kind, place: self.place.clone(), key: self.key.clone() }
    }

    pub fn error(&self, message: impl Display) -> Error {
        self.place.error(message)
    }

    pub fn key_error(&self, message: impl Display) -> Error {
        Excerpt { range: self.key.clone(), ..self.place.clone() }.error(message)
    }

    pub fn expected(&self, wanted: impl Display) -> Error {
        let found = match &self.kind {
            Kind::Bool(value) => format!("`{value}`"),
            Kind::Integer(value) => value.to_string(),
            Kind::Float(value) => format!("{value:?}"),
            Kind::Text(_) => "a string".to_owned(),
            Kind::List(items) => format!("a list of {}", items.len()),
            Kind::Table(_) => "a table".to_owned(),
        };
        self.error(format_args!("expected {wanted}, found {found}"))
    }

    pub fn bool(&self) -> Result<bool> {
        if let Kind::Bool(value) = self.kind { Ok(value) } else { Err(self.expected("`true` or `false`")) }
    }

    pub fn integer(&self, min: i128, max: i128) -> Result<i128> {
        match self.kind {
            Kind::Integer(value) if (min..=max).contains(&value) => Ok(value),
            _ => Err(self.expected(format_args!("a whole number from {min} to {max}"))),
        }
    }

    pub fn count(&self) -> Result<u32> {
        Ok(self.integer(0, u32::MAX.into())? as u32)
    }

    pub fn byte(&self) -> Result<u8> {
        Ok(self.integer(0, u8::MAX.into())? as u8)
    }

    /// Any number, `inf` and `nan` included.
    pub fn float(&self) -> Result<f64> {
        match self.kind {
            Kind::Integer(value) => Ok(value as f64),
            Kind::Float(value) => Ok(value),
            _ => Err(self.expected("a number")),
        }
    }

    /// A number that is finite even as an `f32`.
    pub fn number(&self) -> Result<f64> {
        Some(self.float()?).filter(|&value| (value as f32).is_finite()).ok_or_else(|| self.expected("a finite number"))
    }

    pub fn numbers<const N: usize>(&self) -> Result<[f64; N]> {
        self.each(Self::number)
    }

    pub fn text(&self) -> Result<&str> {
        if let Kind::Text(text) = &self.kind { Ok(text) } else { Err(self.expected("a string")) }
    }

    pub fn is_text(&self, wanted: &str) -> bool {
        matches!(&self.kind, Kind::Text(text) if text == wanted)
    }

    /// The value of a key, if it is a table that has it.
    pub fn get(&self, key: &str) -> Option<&Self> {
        let Kind::Table(entries) = &self.kind else { return None };
        Keys { entries, node: Some(self) }.get(key)
    }

    pub fn is_table(&self) -> bool {
        matches!(self.kind, Kind::Table(_))
    }

    /// A path from the folder of the file that it is written in. A backslash separates folders on every system.
    /// If there is no such file, one whose name differs only in having its accents composed or not will do.
    pub fn path(&self) -> Result<PathBuf> {
        let (folder, name) =
            (self.place.document.path.parent().unwrap_or(Path::new("")), self.text()?.replace('\\', "/"));
        let written = folder.join(&name);
        if name.is_ascii() || written.exists() {
            return Ok(written);
        }
        let spellings: [String; 2] = [name.nfc().collect(), name.nfd().collect()];
        Ok(spellings.into_iter().map(|name| folder.join(name)).find(|path| path.exists()).unwrap_or(written))
    }

    /// Calls `visit` with every string within this value, as a [`path`](Self::path), and the key that it is under.
    pub fn for_each_path(&self, visit: &mut dyn FnMut(&str, PathBuf)) {
        match &self.kind {
            Kind::List(items) => items.iter().for_each(|item| item.for_each_path(visit)),
            Kind::Table(entries) => entries.iter().for_each(|(key, value)| match value.kind {
                Kind::Text(_) => value.for_each_path(&mut |_, path| visit(key, path)),
                _ => value.for_each_path(visit),
            }),
            Kind::Text(_) => self.path().into_iter().for_each(|path| visit("", path)),
            _ => {}
        }
    }

    pub(crate) fn choice<T: Copy>(&self, choices: &Choices<T>) -> Result<T> {
        let text = self.text()?;
        choices.iter().find(|(name, _)| *name == text).map(|&(_, value)| value).ok_or_else(|| {
            let hint = did_you_mean(text, choices.iter().map(|&(name, _)| name));
            self.error(format_args!("unknown value `{text}`{hint}"))
        })
    }

    pub fn list(&self) -> Result<&[Self]> {
        if let Kind::List(items) = &self.kind { Ok(items) } else { Err(self.expected("a list")) }
    }

    pub fn list_of(&self, len: usize) -> Result<&[Self]> {
        self.list()
            .ok()
            .filter(|items| items.len() == len)
            .ok_or_else(|| self.expected(format_args!("a list of {len}")))
    }

    /// The items of a list, or else the value alone.
    pub fn one_or_more(&self) -> &[Self] {
        if let Kind::List(items) = &self.kind { items } else { std::slice::from_ref(self) }
    }

    pub fn each<T: Copy + Default, const N: usize>(&self, read: impl Fn(&Self) -> Result<T>) -> Result<[T; N]> {
        let mut values = [T::default(); N];
        for (value, item) in values.iter_mut().zip(self.list_of(N)?) {
            *value = read(item)?;
        }
        Ok(values)
    }

    pub fn entries(&self) -> Result<&[(String, Self)]> {
        if let Kind::Table(entries) = &self.kind { Ok(entries) } else { Err(self.expected("a table")) }
    }

    /// A table with no keys but these.
    pub(crate) fn keys(&self, known: &[&str]) -> Result<Keys<'_>> {
        let entries = self.entries()?;
        match entries.iter().find(|(key, _)| !known.contains(&key.as_str())) {
            Some((key, value)) => {
                Err(value.key_error(format_args!("unknown key `{key}`{}", did_you_mean(key, known.iter().copied()))))
            }
            None => Ok(Keys { entries, node: Some(self) }),
        }
    }
}

impl<'a> Keys<'a> {
    pub fn get(self, key: &str) -> Option<&'a Node> {
        self.entries.iter().find(|(own, _)| own == key).map(|(_, value)| value)
    }

    pub fn read<T>(self, key: &str, read: impl FnOnce(&'a Node) -> Result<T>) -> Result<Option<T>> {
        self.get(key).map(read).transpose()
    }

    pub fn choice<T: Copy>(self, key: &str, choices: &Choices<T>) -> Result<Option<T>> {
        self.read(key, |value| value.choice(choices))
    }

    pub fn entries(self, key: &str) -> Result<&'a [(String, Node)]> {
        Ok(self.read(key, Node::entries)?.unwrap_or_default())
    }

    /// The items of a list, or the value alone, or none if the key is missing.
    pub fn items(self, key: &str) -> &'a [Node] {
        self.get(key).map_or(&[], Node::one_or_more)
    }

    pub fn has_any(self, keys: &[&str]) -> bool {
        keys.iter().any(|key| self.get(key).is_some())
    }

    pub fn require(self, key: &str) -> Result<&'a Node> {
        self.get(key).ok_or_else(|| self.locate(Error::msg(format!("the key `{key}` is missing"))))
    }

    /// Fails if more than one of these keys is there.
    pub fn at_most_one(self, keys: &[&str]) -> Result<()> {
        let mut given = self.entries.iter().filter(|(key, _)| keys.contains(&key.as_str()));
        match (given.next(), given.next()) {
            (Some((first, _)), Some((second, value))) => {
                Err(value.key_error(format_args!("`{second}` cannot be used with `{first}`")))
            }
            _ => Ok(()),
        }
    }

    /// Gives the table's place to a failure that has none.
    pub fn locate(self, failure: impl Into<Error>) -> Error {
        match self.node {
            Some(node) => node.place.locate(failure),
            None => failure.into(),
        }
    }
}
