//! STL, binary or text, with any number of solids.
//!
//! The stored facet normals are ignored: they are often zero or stale, and add nothing to the positions.

mod color;

use std::io::{BufReader, Read, SeekFrom};

use glam::{DVec3, Vec3};

use super::file::ReadSeek;
use super::normals::{self, Shading};
use super::polygon::{Triangulator, check_corners};
use super::raw::{RawModel, Run, Submesh};
use super::scanner::{Scanner, display_name, quoted, text_of};
use super::source::{Purpose, Source};
use super::weld::Welder;
use super::{Material, Mesh, Object, ObjectId, twins};
use crate::error::{Error, Place, Result};
use crate::framing::Aabb;
use color::{Convention, FacetColors};

/// Eighty free bytes and the number of triangles.
const HEADER_BYTES: u64 = 84;

/// A normal, three corners and two attribute bytes.
const TRIANGLE_BYTES: u64 = 50;

/// Some writers leave these off the last triangle.
const ATTRIBUTE_BYTES: u64 = 2;

/// The normal and the corners of a triangle.
type Floats = [u8; (TRIANGLE_BYTES - ATTRIBUTE_BYTES) as usize];

/// Welded triangles, and the solids that they belong to.
struct Solids {
    raw: RawModel,
    runs: Vec<Run>,
    welder: Welder,
    indices: Vec<u32>,
    colors: FacetColors,
}

pub(super) fn read(source: &mut Source<'_>) -> Result<RawModel> {
    let (reader, length) = (&mut *source.file.reader, source.file.length);
    let mut head = Vec::new();
    reader.take(HEADER_BYTES + TRIANGLE_BYTES).read_to_end(&mut head)?;
    reader.rewind()?;
    if !is_binary(&head, length) {
        return read_text(source);
    }
    let (solids, warning) = read_binary(BufReader::with_capacity(1 << 16, reader), length)?;
    warning.into_iter().for_each(|warning| source.warn(warning));
    Ok(solids.finish(DVec3::ZERO, source.purpose))
}

/// The triangle count of a binary file that starts with `head`, read as little-endian.
fn stated_count(head: &[u8]) -> Option<u32> {
    head.get(80..)?.first_chunk().copied().map(u32::from_le_bytes)
}

/// Whether the file is exactly as long as a binary STL's header says, in either byte order.
pub(super) fn has_exact_length(head: &[u8], length: u64) -> bool {
    let fits = |count: u32| {
        let expected = HEADER_BYTES + TRIANGLE_BYTES * u64::from(count);
        expected == length || expected == length + ATTRIBUTE_BYTES
    };
    stated_count(head).is_some_and(|count| fits(count) || fits(count.swap_bytes()))
}

/// Many binary headers start with `solid` too, so this looks for control characters in the triangle count.
pub(super) fn is_binary(head: &[u8], length: u64) -> bool {
    let Some(count) = stated_count(head).map(u32::to_le_bytes) else { return false };
    let has_controls = |bytes: &[u8]| bytes.iter().take(TRIANGLE_BYTES as usize).any(|&byte| byte < b'\t');
    // A high byte is a part of a corrupt count, or of a name in a legacy encoding if the rest looks like text.
    let is_text = head.iter().any(u8::is_ascii_whitespace) && !has_controls(&head[HEADER_BYTES as usize..]);
    let is_corrupt = count.iter().any(|&byte| byte >= 0xf8) && !is_text;
    let is_utf16 = encoding_rs::Encoding::for_bom(head).is_some_and(|(encoding, _)| encoding != encoding_rs::UTF_8);
    has_exact_length(head, length) || (!is_utf16 && (has_controls(&count) || is_corrupt))
}

/// Whether a binary file of unknown format is an STL despite its length: one with padding or further solids after
/// the counted triangles, or with a count of zero. The normals must then all be zero, NaN or of unit length.
pub(super) fn has_plausible_facets(head: &[u8], length: u64) -> bool {
    let Some(count) = stated_count(head).map(u64::from) else { return false };
    let room = (length - HEADER_BYTES + ATTRIBUTE_BYTES) / TRIANGLE_BYTES;
    let is_whole = (length - HEADER_BYTES).is_multiple_of(TRIANGLE_BYTES);
    let count = if count == 0 && is_whole { room } else { count };
    let has_normal = |facet: &[u8]| {
        let squares = facet[..12].as_chunks().0.iter().map(|&word| f32::from_le_bytes(word).powi(2)).sum::<f32>();
        squares == 0.0 || squares.is_nan() || (0.9..1.1).contains(&squares)
    };
    let mut facets = head[HEADER_BYTES as usize..].chunks_exact(TRIANGLE_BYTES as usize).take(count as usize);
    (1..=room).contains(&count) && facets.all(has_normal)
}

impl Solids {
    fn with_capacity(triangles: usize) -> Self {
        Self {
            raw: RawModel::default(),
            runs: Vec::new(),
            // A closed surface has half as many vertices as triangles.
            welder: Welder::with_capacity(triangles / 2 + triangles / 16),
            indices: Vec::with_capacity(3 * triangles),
            colors: FacetColors::default(),
        }
    }

    fn start_solid(&mut self, name: String, start: usize) {
        let object = ObjectId::push(&mut self.raw.objects, Object { name });
        self.runs.push(Run { start, submesh: Submesh { object, ..Submesh::default() } });
    }

    fn push(&mut self, position: Vec3) {
        self.indices.push(self.welder.index_of(position));
    }

    /// The positions so far are relative to `base`.
    fn finish(mut self, base: DVec3, purpose: Purpose) -> RawModel {
        let mut mesh = Mesh { positions: self.welder.into_positions(), indices: self.indices, ..Mesh::default() };
        let origin = Aabb::of(mesh.positions.iter().map(|position| position.as_dvec3())).origin();
        mesh.positions.iter_mut().for_each(|position| *position -= origin.as_vec3());
        normals::complete(&mut mesh, Shading::SmoothWelded);
        self.raw.materials.push(Material::fallback(!self.colors.is_empty()));
        if !self.colors.is_empty() {
            self.colors.apply(&mut mesh);
            if purpose == Purpose::Picture {
                self.runs = split_at_twins(&mesh, &self.runs);
            }
        }
        self.raw.add_submeshes(mesh, base + origin, &self.runs);
        self.raw
    }
}

fn split_at_twins(mesh: &Mesh, solids: &[Run]) -> Vec<Run> {
    let has_twin = twins::find(mesh.indices.chunks(3), |vertex| mesh.positions[vertex as usize].as_dvec3());
    let mut runs = Vec::new();
    for (start, has_twins) in (0..).step_by(3).zip(has_twin) {
        let solid = &solids[solids.partition_point(|solid| solid.start <= start) - 1];
        Run::extend(&mut runs, start, Submesh { has_twins, ..solid.submesh });
    }
    runs
}

/// Streams the triangles, since the file is several times larger than the welded mesh. May give a warning too.
fn read_binary(mut reader: BufReader<&mut dyn ReadSeek>, length: u64) -> Result<(Solids, Option<Error>)> {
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

fn read_text(source: &mut Source<'_>) -> Result<RawModel> {
    let mut solids = Solids::with_capacity(0);
    let corners = parse_text(&text_of(&source.contents()?), &mut solids, source)?;
    let origin = Aabb::of(corners.iter().copied()).origin();
    corners.into_iter().for_each(|corner| solids.push((corner - origin).as_vec3()));
    Ok(solids.finish(origin, source.purpose))
}

/// Starts the solids, and returns three corners for each triangle.
fn parse_text(text: &[u8], solids: &mut Solids, source: &mut Source<'_>) -> Result<Vec<DVec3>> {
    let mut words = Scanner::new(text);
    let mut facets = Facets::default();
    let mut is_open = false;
    while let Some(word) = words.any_word() {
        let is = |keyword: &str| word.eq_ignore_ascii_case(keyword.as_bytes());
        if is("facet") {
            if solids.runs.is_empty() {
                solids.start_solid(String::new(), 0);
            }
            facets.read(&mut words)?;
            is_open = true;
        } else if is("solid") {
            let mut name = Vec::new();
            while let Some(word) = words.clone().word().filter(|_| !starts_facet(words.clone())) {
                name.push(String::from_utf8_lossy(word));
                words.word();
            }
            solids.start_solid(name.join(" "), facets.corners.len());
        } else if is("endsolid") || is("end") || is("color") {
            is_open = is("color");
            // In a file that is all one line, the next solid follows the name.
            let mut ahead = words.clone();
            while !starts_facet(ahead.clone()) && ahead.word().is_some() {}
            if ahead.has_word() {
                while !starts_facet(words.clone()) && !next_is(&mut words.clone(), b"solid") {
                    words.word();
                }
            } else {
                words.skip_comment();
            }
        } else if is("endsolidsolid") {
            // Two files joined end to end, of which the first has no final line break.
            solids.start_solid(display_name(&words.rest()), facets.corners.len());
        } else {
            return Err(words.error(format_args!("expected `solid`, `facet` or `endsolid`, found {}", quoted(word))));
        }
    }
    if is_open {
        source.warn(words.error("the file ends without `endsolid`, so it may be incomplete"));
    }
    Ok(facets.corners)
}

/// Tells the end of a solid's name in a file that is all one line.
fn starts_facet(mut words: Scanner<'_>) -> bool {
    next_is(&mut words, b"facet") && next_is(&mut words, b"normal")
}

fn next_is(words: &mut Scanner<'_>, keyword: &[u8]) -> bool {
    words.word().is_some_and(|word| word.eq_ignore_ascii_case(keyword))
}

#[derive(Default)]
struct Facets {
    corners: Vec<DVec3>,
    triangulator: Triangulator,
    outline: Vec<DVec3>,
    face: Vec<u32>,
    triangles: Vec<u32>,
}

impl Facets {
    /// Reads from after `facet` through `endfacet`.
    fn read(&mut self, words: &mut Scanner<'_>) -> Result<()> {
        let start = words.mark();
        self.outline.clear();
        loop {
            let word = words.any_word().ok_or_else(|| words.error_at(start, "the file ends inside this facet"))?;
            let is = |keyword: &str| word.eq_ignore_ascii_case(keyword.as_bytes());
            if is("vertex") {
                let mut number = || {
                    if words.seek_word() { words.number() } else { Err(words.error("the file ends inside a vertex")) }
                };
                self.outline.push(DVec3::new(number()?, number()?, number()?));
            } else if is("endfacet") || (is("facet") && !self.outline.is_empty()) {
                // The second is the end of `end facet`.
                break;
            } else if !(self.outline.is_empty() || is("endloop") || is("end") || is("loop")) {
                return Err(words.error(format_args!("expected `vertex` or `endloop`, found {}", quoted(word))));
            }
        }
        if self.outline.len() < 3 {
            return Err(words.error_at(start, format_args!("a facet has {} vertices", self.outline.len())));
        }
        check_corners(self.outline.len()).map_err(|cause| words.error_at(start, cause))?;
        self.face.clear();
        self.face.extend(0..self.outline.len() as u32);
        self.triangles.clear();
        self.triangulator.triangulate(&self.face, &self.outline, &mut self.triangles);
        self.corners.extend(self.triangles.iter().map(|&corner| self.outline[corner as usize]));
        Ok(())
    }
}
