//! Reads a text STL.

use glam::DVec3;

use super::Solids;
use crate::error::Result;
use crate::framing::Aabb;
use crate::model::polygon::{Triangulator, check_corners};
use crate::model::raw::RawModel;
use crate::model::scanner::{Scanner, display_name, quoted, text_of};
use crate::model::source::Source;

pub(super) fn read(source: &mut Source<'_>) -> Result<RawModel> {
    let mut solids = Solids::with_capacity(0);
    let corners = parse(&text_of(&source.contents()?), &mut solids, source)?;
    let origin = Aabb::of(corners.iter().copied()).origin();
    corners.into_iter().for_each(|corner| solids.push((corner - origin).as_vec3()));
    Ok(solids.finish(origin, source.purpose))
}

/// Starts the solids, and returns three corners for each triangle.
fn parse(text: &[u8], solids: &mut Solids, source: &mut Source<'_>) -> Result<Vec<DVec3>> {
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
