//! Reads a binary STL in either byte order, and any further solids that follow it.

use std::io::{BufReader, Read, SeekFrom};

use super::Solids;
use super::color::Convention;
use super::layout::{ATTRIBUTE_BYTES, HEADER_BYTES, TRIANGLE_BYTES};
use crate::error::{Error, Place, Result};
use crate::model::file::ReadSeek;

/// The normal and the corners of a triangle.
type Floats = [u8; (TRIANGLE_BYTES - ATTRIBUTE_BYTES) as usize];

/// Streams the triangles, since the file is several times larger than the welded mesh. May give a warning too.
pub(super) fn read(mut reader: BufReader<&mut dyn ReadSeek>, length: u64) -> Result<(Solids, Option<Error>)> {
    let mut solids = Solids::with_capacity((length / TRIANGLE_BYTES) as usize);
    let mut at = 0;
    while at + HEADER_BYTES <= length {
        let mut header = [0; HEADER_BYTES as usize];
        reader.read_exact(&mut header)?;
        let stated = u32::from_le_bytes([header[80], header[81], header[82], header[83]]);
        let body = length - at - HEADER_BYTES + ATTRIBUTE_BYTES;
        let (room, is_whole) = (body / TRIANGLE_BYTES, matches!(body % TRIANGLE_BYTES, 0 | ATTRIBUTE_BYTES));
        let (count, big_endian) = match u64::from(stated) {
            // A writer that streams cannot go back to fill in the count.
            0 if at == 0 && is_whole => (room, false),
            count if (1..=room).contains(&count) => (count, false),
            _ if room > 0 && u64::from(stated.swap_bytes()) == room => (room, true),
            _ if at == 0 && is_padded_big_endian(&mut reader, stated.swap_bytes().into(), room)? => {
                (stated.swap_bytes().into(), true)
            }
            count if at == 0 && count > 0 => {
                let cause = format!("the header says {count} triangles, but the file ends inside number {}", room + 1);
                return Err(Error::at(Place::Byte(length), cause));
            }
            _ => {
                let skipped = Error::at(Place::Byte(at), "skipped data after the triangles that the header counts");
                return Ok((solids, header.iter().any(|&byte| byte > b' ').then_some(skipped)));
            }
        };
        solids.start_solid(String::new(), solids.indices.len());
        let float = |bytes: [u8; 4]| if big_endian { f32::from_be_bytes(bytes) } else { f32::from_le_bytes(bytes) };
        let (first, mut attributes) = (solids.indices.len() / 3, Vec::with_capacity(count as usize));
        at += HEADER_BYTES;
        for _ in 0..count {
            let (mut triangle, mut attribute): (Floats, _) = ([0; _], [0; ATTRIBUTE_BYTES as usize]);
            reader.read_exact(&mut triangle)?;
            at += TRIANGLE_BYTES;
            if at <= length {
                reader.read_exact(&mut attribute)?;
            }
            attributes.push(if big_endian { u16::from_be_bytes(attribute) } else { u16::from_le_bytes(attribute) });
            for corner in triangle[12..].as_chunks::<4>().0.as_chunks::<3>().0 {
                solids.push(corner.map(float).into());
            }
        }
        solids.colors.add(first, Convention::of(&header[..80]), &attributes);
    }
    Ok((solids, None))
}

/// Whether `count` triangles fit, with only padding in the place of the next. A truncated little-endian file has data there.
fn is_padded_big_endian(reader: &mut impl ReadSeek, count: u64, room: u64) -> Result<bool> {
    if !(1..room).contains(&count) {
        return Ok(false);
    }
    let mut next: Floats = [0; _];
    reader.seek(SeekFrom::Start(HEADER_BYTES + count * TRIANGLE_BYTES))?;
    reader.read_exact(&mut next)?;
    reader.seek(SeekFrom::Start(HEADER_BYTES))?;
    Ok(next.iter().all(|&byte| byte <= b' '))
}
