//! Parses the statements of an OBJ file, and checks every index.

use std::collections::HashMap;
use std::num::NonZeroU32;

use glam::{DVec3, Vec2, Vec3, Vec4};

use crate::error::Result;
use crate::model::normals::SmoothingGroup;
use crate::model::polygon::check_corners;
use crate::model::raw::Submesh;
use crate::model::scanner::{Scanner, quoted};
use crate::model::source::Source;
use crate::model::{MaterialId, ObjectId, Topology};

/// The indices of a position, a texture coordinate and a normal, from 0.
pub(super) type Corner = [u32; 3];

pub(super) const ABSENT: u32 = u32::MAX;

const CORNER_PARTS: [&str; 3] = ["vertex", "texture coordinate", "normal"];

/// Statements that do not affect the picture, or that apply only to free-form geometry.
const IGNORED: &str = "vp mg lod bevel c_interp d_interp shadow_obj trace_obj ctech stech maplib usemap \
                       cstype deg bmat step parm trim hole scrv sp end con";

#[derive(Default)]
pub(super) struct Statements {
    pub(super) positions: Vec<DVec3>,
    /// May stop short of `positions`.
    pub(super) colors: Vec<Vec4>,
    pub(super) uvs: Vec<Vec2>,
    pub(super) normals: Vec<Vec3>,
    /// Points, polylines and faces.
    pub(super) elements: [Elements; 3],
    pub(super) objects: Vec<Vec<u8>>,
    /// The names in use, each with its offset in the text. The empty name is no material.
    pub(super) materials: Vec<(Vec<u8>, usize)>,
    /// The argument and offset of each `mtllib`.
    pub(super) libraries: Vec<(Vec<u8>, usize)>,
    /// For each `s`, the number of faces before it and its group.
    pub(super) smoothing: Vec<(usize, SmoothingGroup)>,
}

#[derive(Default)]
pub(super) struct Elements {
    pub(super) corners: Vec<Corner>,
    /// The number of corners in each element.
    pub(super) sizes: Vec<u32>,
    /// The elements at which the submesh changes.
    pub(super) submeshes: Vec<(usize, Submesh)>,
}

struct Parser<'a> {
    words: Scanner<'a>,
    file: Statements,
    object: Vec<u8>,
    /// Groups stand in for objects only in a file that has no `o`.
    has_objects: bool,
    material: (Vec<u8>, usize),
    /// `object` and `material` as ids, which they get when an element first uses them.
    submesh: Option<Submesh>,
    object_ids: HashMap<Vec<u8>, ObjectId>,
    material_ids: HashMap<Vec<u8>, MaterialId>,
    smoothing_groups: HashMap<Vec<u8>, SmoothingGroup>,
    /// For each part of a corner, the forward references that set a new maximum, and their offsets.
    forward_references: [Vec<(i64, usize)>; 3],
    /// The first statement that was skipped, and its offset.
    unknown: Option<(String, usize)>,
}

pub(super) fn parse(text: &[u8], source: &mut Source<'_>) -> Result<Statements> {
    let mut parser = Parser {
        words: Scanner::new(text),
        file: Statements::default(),
        object: Vec::new(),
        has_objects: false,
        material: (Vec::new(), 0),
        submesh: None,
        object_ids: HashMap::new(),
        material_ids: HashMap::new(),
        smoothing_groups: HashMap::new(),
        forward_references: Default::default(),
        unknown: None,
    };
    while let Some(keyword) = parser.words.any_word() {
        match keyword {
            b"v" | b"V" => parser.vertex()?,
            b"f" | b"F" => parser.element(Topology::Triangles)?,
            [b'v' | b'V', b't' | b'T'] => parser.uv()?,
            [b'v' | b'V', b'n' | b'N'] => {
                let normal = parser.vector()?;
                parser.file.normals.push(normal.normalize_or_zero().as_vec3());
            }
            _ => parser.other(keyword)?,
        }
        parser.words.skip_line();
    }
    parser.finish(source)
}

impl Parser<'_> {
    fn vector(&mut self) -> Result<DVec3> {
        Ok(DVec3::new(self.words.number()?, self.words.number()?, self.words.number()?))
    }

    /// After x, y and z come nothing, a weight that only curves use, or a colour with or without alpha.
    fn vertex(&mut self) -> Result<()> {
        let position = self.vector()?;
        let (mut color, mut count) = (Vec4::ONE, 0);
        while count < 4 && self.words.has_word() {
            color[count] = self.words.number()? as f32;
            count += 1;
        }
        if count >= 3 {
            self.file.colors.resize(self.file.positions.len(), Vec4::ONE);
            self.file.colors.push(color);
        }
        self.file.positions.push(position);
        Ok(())
    }

    fn uv(&mut self) -> Result<()> {
        let u = self.words.number()?;
        let v = if self.words.has_word() { self.words.number()? } else { 0.0 };
        self.file.uvs.push(Vec2::new(u as f32, (1.0 - v) as f32));
        Ok(())
    }

    fn other(&mut self, keyword: &[u8]) -> Result<()> {
        let offset = self.words.mark();
        match &keyword.to_ascii_lowercase()[..] {
            b"fo" => self.element(Topology::Triangles)?,
            b"l" => self.element(Topology::Lines)?,
            b"p" => self.element(Topology::Points)?,
            b"g" if self.has_objects => drop(self.words.rest()),
            name @ (b"o" | b"g") => {
                (self.object, self.has_objects, self.submesh) = (self.words.rest(), name == b"o", None)
            }
            b"s" => self.smoothing_group(),
            b"usemtl" => (self.material, self.submesh) = ((self.words.rest(), offset), None),
            b"mtllib" => self.file.libraries.push((self.words.rest(), offset)),
            name if IGNORED.split(' ').any(|ignored| ignored.as_bytes() == name) => {}
            b"surf" | b"curv" | b"curv2" => {
                self.unknown.get_or_insert(("free-form curves and surfaces are not supported".into(), offset));
            }
            _ => drop(self.unknown.get_or_insert_with(|| (format!("unknown statement {}", quoted(keyword)), offset))),
        }
        Ok(())
    }

    /// `off`, 0 or nothing turns smoothing off. Any other word names a group, so that `s on` is one too.
    fn smoothing_group(&mut self) {
        let word = self.words.word().unwrap_or_default().to_ascii_lowercase();
        let name: Vec<u8> = word.into_iter().skip_while(|&byte| byte == b'0').collect();
        let next = NonZeroU32::new(self.smoothing_groups.len() as u32 + 1);
        let group = match &name[..] {
            b"" | b"off" | b"null" => None,
            _ => *self.smoothing_groups.entry(name).or_insert(next),
        };
        let [.., faces] = &self.file.elements;
        self.file.smoothing.push((faces.sizes.len(), group));
    }

    fn element(&mut self, topology: Topology) -> Result<()> {
        let (kind, offset) = (topology.corners() - 1, self.words.mark());
        let mut size = 0;
        while self.words.has_word() {
            let corner = self.corner()?;
            self.file.elements[kind].corners.push(corner);
            size += 1;
        }
        if size < topology.corners() {
            let cause = format_args!("expected at least {} vertices, found {size}", topology.corners());
            return Err(self.words.error_at(offset, cause));
        }
        if topology == Topology::Triangles {
            check_corners(size).map_err(|cause| self.words.error_at(offset, cause))?;
        }
        self.close_element(kind, size as u32);
        Ok(())
    }

    fn close_element(&mut self, kind: usize, size: u32) {
        let submesh = self.submesh.unwrap_or_else(|| self.current_submesh());
        let elements = &mut self.file.elements[kind];
        if elements.submeshes.last().is_none_or(|&(_, last)| last != submesh) {
            elements.submeshes.push((elements.sizes.len(), submesh));
        }
        elements.sizes.push(size);
    }

    fn current_submesh(&mut self) -> Submesh {
        let object = *self.object_ids.entry(self.object.clone()).or_insert_with(|| {
            self.file.objects.push(self.object.clone());
            ObjectId(self.file.objects.len() as u32 - 1)
        });
        let material = *self.material_ids.entry(self.material.0.clone()).or_insert_with(|| {
            self.file.materials.push(self.material.clone());
            MaterialId(self.file.materials.len() as u32 - 1)
        });
        *self.submesh.insert(Submesh { object, material, has_twins: false })
    }

    fn counts(&self) -> [usize; 3] {
        [self.file.positions.len(), self.file.uvs.len(), self.file.normals.len()]
    }

    /// `v`, `v/vt`, `v//vn` or `v/vt/vn`.
    fn corner(&mut self) -> Result<Corner> {
        let position = self.words.integer().ok_or_else(|| self.words.expected("a vertex number"))?;
        let mut corner = [self.resolve(0, position)?, ABSENT, ABSENT];
        let mut slot = 1;
        while slot < corner.len() && self.words.eat(b'/') {
            // Some exporters write 0 for a part that they do not have.
            if let Some(index) = self.words.integer().filter(|&index| index != 0) {
                corner[slot] = self.resolve(slot, index)?;
            }
            slot += 1;
        }
        if self.words.at_word_end() { Ok(corner) } else { Err(self.words.expected("a vertex number")) }
    }

    /// Indices count from 1, or back from the last one defined.
    #[inline(always)]
    fn resolve(&mut self, slot: usize, index: i64) -> Result<u32> {
        let is_defined = (1..=self.counts()[slot] as i64).contains(&index);
        if is_defined { Ok(index as u32 - 1) } else { self.resolve_relative_or_forward(slot, index) }
    }

    fn resolve_relative_or_forward(&mut self, slot: usize, index: i64) -> Result<u32> {
        let count = self.counts()[slot] as i64;
        if index == 0 || index < -count {
            let cause = format_args!("{} {index} of {count} does not exist; they count from 1", CORNER_PARTS[slot]);
            return Err(self.words.error(cause));
        }
        if index > count && self.forward_references[slot].last().is_none_or(|&(highest, _)| index > highest) {
            self.forward_references[slot].push((index, self.words.mark()));
        }
        Ok(if index < 0 { count + index } else { index - 1 } as u32)
    }

    fn finish(mut self, source: &mut Source<'_>) -> Result<Statements> {
        for (slot, count) in self.counts().into_iter().enumerate() {
            if let Some(&(index, offset)) =
                self.forward_references[slot].iter().find(|&&(index, _)| index > count as i64)
            {
                let cause = format_args!("{} {index} of {count} does not exist", CORNER_PARTS[slot]);
                let error = self.words.error_at(offset, cause);
                // Exporters that were told to leave out normals or uvs may still number them.
                if slot == 0 || count > 0 {
                    return Err(error);
                }
                source.warn(error);
            }
        }
        let has_elements = self.file.elements.iter().any(|elements| !elements.sizes.is_empty());
        match self.unknown.take() {
            Some((cause, offset)) if has_elements => {
                source.warn(self.words.error_at(offset, format_args!("{cause}; skipped")));
            }
            Some((cause, offset)) => return Err(self.words.error_at(offset, format_args!("no geometry: {cause}"))),
            None if has_elements => {}
            None => self.make_point_cloud(),
        }
        if self.file.colors.iter().any(|color| color.max_element() > 2.0) {
            let from_bytes = |color: Vec4| (color / 255.0).with_w(if color.w > 1.0 { color.w / 255.0 } else { 1.0 });
            self.file.colors.iter_mut().for_each(|color| *color = from_bytes(*color));
        }
        Ok(self.file)
    }

    fn make_point_cloud(&mut self) {
        let [count, _, normals] = self.counts();
        let corner = |index| [index, ABSENT, if normals == count { index } else { ABSENT }];
        self.file.elements[0].corners = (0..count as u32).map(corner).collect();
        self.close_element(0, count as u32);
    }
}
