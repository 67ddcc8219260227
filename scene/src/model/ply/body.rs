//! Reads the records of a PLY body, in text or in either byte order.

use std::fmt::Display;

use super::header::{Element, Encoding, Header, Scalar};
use crate::error::{Error, Place, Result};
use crate::model::scanner::Scanner;

pub(super) struct Body<'a> {
    encoding: Encoding,
    bytes: &'a [u8],
    /// Reads a text body, and places errors in the header.
    words: Scanner<'a>,
    /// The next byte of a binary body.
    at: usize,
}

/// The values of one vertex, face or other record.
#[derive(Default)]
pub(super) struct Record {
    values: Vec<f64>,
    /// Where each property starts in `values`, and then the end.
    starts: Vec<usize>,
}

impl Record {
    pub(super) fn list(&self, property: usize) -> &[f64] {
        &self.values[self.starts[property]..self.starts[property + 1]]
    }

    pub(super) fn scalar(&self, property: usize) -> f64 {
        self.list(property).first().copied().unwrap_or(0.0)
    }
}

impl<'a> Body<'a> {
    /// `words` stands just after `end_header`.
    pub(super) fn new(bytes: &'a [u8], words: Scanner<'a>, header: &Header) -> Self {
        let (text, rest) = bytes.split_at(words.offset());
        let blanks = rest.iter().take_while(|&&byte| byte == b' ' || byte == b'\t').count();
        let after = |line_end: usize| {
            let at = bytes.len().min(text.len() + blanks + line_end);
            Self { encoding: header.encoding, bytes, words: words.clone(), at }
        };
        // The first is what a second conversion to CRLF leaves.
        let ends = [&b"\r\r\n"[..], b"\r\n"].into_iter().find(|end| rest[blanks..].starts_with(end));
        let Some(long) = ends.map(<[u8]>::len).filter(|_| header.encoding != Encoding::Ascii) else { return after(1) };
        // The line may also end at its first CR, before data that looks like the rest. The length of the file tells.
        let (likely, other) = if text.contains(&b'\n') { (long, 1) } else { (1, long) };
        let is_other = after(other).ends_with_file(header) && !after(likely).ends_with_file(header);
        after(if is_other { other } else { likely })
    }

    /// Whether the elements take up exactly the rest of a binary file.
    fn ends_with_file(mut self, header: &Header) -> bool {
        header.elements.iter().all(|element| self.read(element, |_| Ok(())).is_ok()) && self.at == self.bytes.len()
    }

    /// The element's count, once the rest of the file is known to have room for that many.
    pub(super) fn checked_count(&self, element: &Element) -> Result<usize> {
        let (least, remaining) = match self.encoding {
            Encoding::Ascii => (2 * element.properties.len(), self.words.remaining()),
            _ => {
                let sizes =
                    element.properties.iter().map(|property| property.length.unwrap_or(property.scalar).bytes());
                (sizes.sum(), self.bytes.len() - self.at)
            }
        };
        match remaining.checked_div(least) {
            None => Ok(0),
            Some(room) if element.count <= room as u64 => Ok(element.count as usize),
            Some(room) => {
                let (count, name) = (element.count, element.plural());
                let cause = format_args!("the header says {count} {name}, but the file has room for at most {room}");
                Err(self.words.error_at(element.offset, cause))
            }
        }
    }

    /// Gives each record of `element` to `take`, whose error is placed at that record.
    pub(super) fn read(
        &mut self,
        element: &Element,
        mut take: impl FnMut(&Record) -> Result<(), String>,
    ) -> Result<()> {
        let mut record = Record::default();
        for index in 0..self.checked_count(element)? {
            let start = self.start_record();
            if !self.fill(element, &mut record)? {
                let (count, name, number) = (element.count, element.plural(), index + 1);
                let cause = format_args!("the header says {count} {name}, but the file ends inside number {number}");
                return Err(self.error_at(start, cause));
            }
            take(&record).map_err(|cause| self.error_at(start, cause))?;
        }
        Ok(())
    }

    fn start_record(&mut self) -> usize {
        if self.encoding != Encoding::Ascii {
            return self.at;
        }
        self.words.skip_line();
        self.words.seek_word();
        self.words.offset()
    }

    /// Returns false if the file ends first.
    fn fill(&mut self, element: &Element, record: &mut Record) -> Result<bool> {
        record.values.clear();
        record.starts.clear();
        for property in &element.properties {
            record.starts.push(record.values.len());
            let length = match property.length {
                None => 1,
                Some(scalar) => match self.value(scalar)? {
                    None => return Ok(false),
                    Some(length) if length == f64::from(length as u32) => length as u32,
                    Some(length) => {
                        let offset =
                            if self.encoding == Encoding::Ascii { self.words.mark() } else { self.at - scalar.bytes() };
                        return Err(self.error_at(offset, format_args!("a list cannot have {length} items")));
                    }
                },
            };
            for _ in 0..length {
                let Some(value) = self.value(property.scalar)? else { return Ok(false) };
                record.values.push(value);
            }
        }
        record.starts.push(record.values.len());
        Ok(true)
    }

    #[inline(always)]
    fn value(&mut self, scalar: Scalar) -> Result<Option<f64>> {
        match self.encoding {
            Encoding::Ascii => self.words.seek_word().then(|| self.words.number()).transpose(),
            _ => Ok(self.binary(scalar)),
        }
    }

    #[inline(always)]
    fn binary(&mut self, scalar: Scalar) -> Option<f64> {
        Some(match scalar {
            Scalar::I8 => i8::from_le_bytes(self.little_endian()?).into(),
            Scalar::U8 => u8::from_le_bytes(self.little_endian()?).into(),
            Scalar::I16 => i16::from_le_bytes(self.little_endian()?).into(),
            Scalar::U16 => u16::from_le_bytes(self.little_endian()?).into(),
            Scalar::I32 => i32::from_le_bytes(self.little_endian()?).into(),
            Scalar::U32 => u32::from_le_bytes(self.little_endian()?).into(),
            Scalar::I64 => i64::from_le_bytes(self.little_endian()?) as f64,
            Scalar::U64 => u64::from_le_bytes(self.little_endian()?) as f64,
            Scalar::F32 => f32::from_le_bytes(self.little_endian()?).into(),
            Scalar::F64 => f64::from_le_bytes(self.little_endian()?),
        })
    }

    #[inline]
    fn little_endian<const N: usize>(&mut self) -> Option<[u8; N]> {
        let mut bytes = *self.bytes[self.at..].first_chunk()?;
        self.at += N;
        if self.encoding == Encoding::BigEndian {
            bytes.reverse();
        }
        Some(bytes)
    }

    fn error_at(&self, offset: usize, cause: impl Display) -> Error {
        match self.encoding {
            Encoding::Ascii => self.words.error_at(offset, cause),
            _ => Error::at(Place::Byte(offset as u64), cause),
        }
    }
}
