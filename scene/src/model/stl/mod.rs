//! STL, binary or text, with any number of solids.
//!
//! The stored facet normals are ignored: they are often zero or stale, and add nothing to the positions.

mod binary;
mod color;
pub(super) mod layout;
mod text;

use std::io::{BufReader, Read};

use glam::{DVec3, Vec3};

use super::normals::{self, Shading};
use super::raw::{RawModel, Run, Submesh};
use super::source::{Purpose, Source};
use super::weld::Welder;
use super::{Material, Mesh, Object, ObjectId, twins};
use crate::error::Result;
use crate::framing::Aabb;
use color::FacetColors;
use layout::{HEADER_BYTES, TRIANGLE_BYTES, is_binary};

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
        return text::read(source);
    }
    let (solids, warning) = binary::read(BufReader::with_capacity(1 << 16, reader), length)?;
    warning.into_iter().for_each(|warning| source.warn(warning));
    Ok(solids.finish(DVec3::ZERO, source.purpose))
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
