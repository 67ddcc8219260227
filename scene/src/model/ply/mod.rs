//! Stanford PLY: meshes, edges, point clouds and splats, with colours and texture coordinates on vertices or faces.

mod body;
mod color;
mod header;

use std::collections::BTreeMap;

use glam::{DVec3, Vec2, Vec4};

use super::normals::{self, Shading};
use super::origin::localize;
use super::polygon::{Triangulator, check_corners, faces};
use super::raw::{RawModel, Run, Submesh};
use super::scanner::{Scanner, text_of};
use super::source::{Purpose, Source};
use super::{AlphaMode, Material, MaterialId, Mesh, Object, Texture, Topology, twins};
use crate::error::Result;
use body::Body;
use color::{ColorProperties, SplatProperties};
use header::Element;

/// What the body holds, in whichever order its elements come.
#[derive(Default)]
struct Geometry {
    /// From the header, since faces may come first. It is checked when the vertices are read.
    vertex_count: u64,
    points: Vec<DVec3>,
    /// The attributes of the vertices.
    mesh: Mesh,
    corners: Vec<u32>,
    /// The number of corners in each face.
    sizes: Vec<u32>,
    /// Empty, or one for each corner.
    corner_uvs: Vec<Vec2>,
    corner_colors: Vec<Vec4>,
    /// Empty, or each face's `texnumber`. A negative one is no texture.
    texture_numbers: Vec<i32>,
    edges: Vec<u32>,
    has_splats: bool,
}

pub(super) fn read(source: &mut Source<'_>) -> Result<RawModel> {
    let mut bytes = source.contents()?;
    // A header is ASCII whatever the body is, so only a file that is text throughout can be UTF-16.
    if encoding_rs::Encoding::for_bom(&bytes).is_some_and(|(encoding, _)| encoding != encoding_rs::UTF_8) {
        bytes = text_of(&bytes).into_owned();
    }
    let mut words = Scanner::new(&bytes);
    let header = header::parse(&mut words)?;
    let mut body = Body::new(&bytes, words.clone(), &header);
    let vertices = header.elements.iter().find(|element| element.name == "vertex");
    let mut geometry = Geometry { vertex_count: vertices.map_or(0, |element| element.count), ..Geometry::default() };
    for element in header.elements.iter().filter(|element| element.count > 0) {
        let lacks =
            |what: &str| words.error_at(element.offset, format_args!("the {} have no {what}", element.plural()));
        let indices = || element.find(&["vertex_indices", "vertex_index"]).ok_or_else(|| lacks("`vertex_indices`"));
        match element.name.as_str() {
            "vertex" if geometry.points.is_empty() => {
                let position = element.find_all([&["x"], &["y"], &["z"]]).ok_or_else(|| lacks("`x`, `y` and `z`"))?;
                geometry.read_vertices(&mut body, element, position)?;
            }
            "face" => geometry.read_faces(&mut body, element, indices()?)?,
            "tristrips" => geometry.read_strips(&mut body, element, indices()?)?,
            "edge" if let Some(ends) = element.find_all([&["vertex1"], &["vertex2"]]) => {
                body.read(element, |record| {
                    for end in ends {
                        geometry.edges.push(geometry.vertex(record.scalar(end))?);
                    }
                    Ok(())
                })?
            }
            _ => body.read(element, |_| Ok(()))?,
        }
    }
    let mut raw = RawModel { objects: vec![Object { name: String::new() }], ..RawModel::default() };
    let mut materials = BTreeMap::new();
    let has_textures = geometry.has_uvs() && !header.textures.is_empty() && source.purpose == Purpose::Picture;
    if !has_textures || !geometry.has_faces() {
        geometry.texture_numbers.clear();
    }
    let numbers = (0..geometry.sizes.len().max(1)).map(|face| geometry.texture_number(face));
    let mut untextured = None;
    for number in numbers {
        materials.entry(number).or_insert_with(|| {
            let texture = usize::try_from(number).ok().filter(|_| has_textures);
            match texture.and_then(|number| load_texture(&header.textures, number, &words, source)) {
                Some(texture) => MaterialId::push(
                    &mut raw.materials,
                    Material { base_color_texture: Some(texture), ..Material::white() },
                ),
                None => *untextured
                    .get_or_insert_with(|| MaterialId::push(&mut raw.materials, geometry.untextured_material())),
            }
        });
    }
    drop(bytes);
    // Twins that have neither textures nor colours look the same, whichever is drawn.
    let finds_twins = source.purpose == Purpose::Picture && (has_textures || geometry.has_colors());
    let (mesh, origin, runs) = geometry.into_mesh(&materials, finds_twins);
    raw.add_submeshes(mesh, origin, &runs);
    Ok(raw)
}

/// The `TextureFile` that a `texnumber` names. There is at least one.
fn load_texture(
    names: &[(Vec<u8>, usize)],
    number: usize,
    header: &Scanner<'_>,
    source: &mut Source<'_>,
) -> Option<Texture> {
    let (image, offset) = match names.get(number) {
        Some((name, offset)) => (source.find(name).and_then(|path| Ok(source.image_file(path, name)?)), *offset),
        None => {
            let cause = format!("`texnumber` {number} of {} does not exist; they count from 0", names.len());
            (Err(cause.into()), names[0].1)
        }
    };
    let report =
        |why| source.report(source.path, why, "leaving the texture out", |cause| header.error_at(offset, cause));
    image.map(Texture::new).map_err(report).ok()
}

/// The file's v points up.
fn uv(u: f64, v: f64) -> Vec2 {
    Vec2::new(u as f32, (1.0 - v) as f32)
}

impl Geometry {
    fn has_faces(&self) -> bool {
        self.sizes.iter().any(|&size| size >= 3)
    }

    fn has_uvs(&self) -> bool {
        !self.mesh.uvs.is_empty() || !self.corner_uvs.is_empty()
    }

    fn has_colors(&self) -> bool {
        !self.mesh.colors.is_empty() || !self.corner_colors.is_empty()
    }

    fn texture_number(&self, face: usize) -> i32 {
        self.texture_numbers.get(face).copied().unwrap_or(0)
    }

    fn untextured_material(&self) -> Material {
        match self.has_splats {
            // A splat's colour already holds the light of the scene that was captured.
            true => Material { unlit: true, alpha_mode: AlphaMode::Blend, ..Material::white() },
            false => Material::fallback(self.has_colors()),
        }
    }

    fn read_vertices(&mut self, body: &mut Body<'_>, element: &Element, position: [usize; 3]) -> Result<()> {
        let normal = element.find_all([&["nx", "normal_x"], &["ny", "normal_y"], &["nz", "normal_z"]]);
        let uv_names: [&[&str]; 2] = [&["s", "u", "texture_u", "texture_s"], &["t", "v", "texture_v", "texture_t"]];
        let (coordinates, color) = (element.find_all(uv_names), ColorProperties::of(element));
        let splat = SplatProperties::of(element).filter(|_| color.is_none());
        self.has_splats = splat.is_some();
        let mut uvs = Vec::new();
        self.points.reserve(body.checked_count(element)?);
        body.read(element, |record| {
            let vector = |properties: [usize; 3]| DVec3::from(properties.map(|property| record.scalar(property)));
            self.points.push(vector(position));
            self.mesh.normals.extend(normal.map(|normal| vector(normal).as_vec3()));
            self.mesh.colors.extend(color.as_ref().map(|color| color.get(record)));
            self.mesh.colors.extend(splat.as_ref().map(|splat| splat.get(record)));
            uvs.extend(coordinates.map(|[u, v]| uv(record.scalar(u), record.scalar(v))));
            Ok(())
        })?;
        if let Some(color) = color {
            color.normalize(element, &mut self.mesh.colors);
        }
        self.mesh.uvs.extend(coordinates.map(|_| uvs));
        Ok(())
    }

    fn vertex(&self, index: f64) -> Result<u32, String> {
        let whole = index as u32;
        if f64::from(whole) == index && u64::from(whole) < self.vertex_count {
            return Ok(whole);
        }
        Err(format!("vertex {index} of {} does not exist; they count from 0", self.vertex_count))
    }

    fn read_faces(&mut self, body: &mut Body<'_>, element: &Element, indices: usize) -> Result<()> {
        let (coordinates, color) = (element.find(&["texcoord"]), ColorProperties::of(element));
        let (texture_number, first_color) = (element.find(&["texnumber"]), self.corner_colors.len());
        body.read(element, |record| {
            let (face, start) = (record.list(indices), self.corners.len());
            check_corners(face.len())?;
            for &index in face {
                self.corners.push(self.vertex(index)?);
            }
            if let Some(number) = texture_number {
                self.texture_numbers.resize(self.sizes.len(), 0);
                self.texture_numbers.push(record.scalar(number) as i32);
            }
            self.sizes.push(face.len() as u32);
            if let Some(list) = coordinates.map(|list| record.list(list)).filter(|list| list.len() == 2 * face.len()) {
                self.corner_uvs.resize(start, Vec2::ZERO);
                self.corner_uvs.extend(list.as_chunks().0.iter().map(|&[u, v]| uv(u, v)));
            }
            if let Some(color) = &color {
                self.corner_colors.resize(self.corners.len(), color.get(record));
            }
            Ok(())
        })?;
        if let Some(color) = color {
            color.normalize(element, &mut self.corner_colors[first_color..]);
        }
        Ok(())
    }

    /// Strips are separated by -1.
    fn read_strips(&mut self, body: &mut Body<'_>, element: &Element, indices: usize) -> Result<()> {
        body.read(element, |record| {
            for strip in record.list(indices).split(|&index| index == -1.0) {
                for (step, triangle) in strip.windows(3).enumerate() {
                    for corner in [0, 1 + step % 2, 2 - step % 2] {
                        self.corners.push(self.vertex(triangle[corner])?);
                    }
                    self.sizes.push(3);
                }
            }
            Ok(())
        })
    }

    /// Gives every corner its own vertex, to hold per-face colours and texture coordinates.
    fn separate_corners(&mut self) {
        let count = self.corners.len();
        self.points = self.corners.iter().map(|&vertex| self.points[vertex as usize]).collect();
        self.mesh = self.mesh.select(&self.corners);
        self.corners = (0..count as u32).collect();
        if !self.corner_uvs.is_empty() {
            self.corner_uvs.resize(count, Vec2::ZERO);
            self.mesh.uvs = vec![std::mem::take(&mut self.corner_uvs)];
        }
        if !self.corner_colors.is_empty() && self.mesh.colors.is_empty() {
            self.corner_colors.resize(count, Vec4::ONE);
            self.mesh.colors = std::mem::take(&mut self.corner_colors);
        }
    }

    /// `materials` has an entry for each texture number in use.
    fn into_mesh(mut self, materials: &BTreeMap<i32, MaterialId>, finds_twins: bool) -> (Mesh, DVec3, Vec<Run>) {
        let has_faces = self.has_faces();
        if has_faces && !(self.corner_uvs.is_empty() && self.corner_colors.is_empty()) {
            self.separate_corners();
        }
        let (mut mesh, mut runs) = (std::mem::take(&mut self.mesh), Vec::new());
        if has_faces {
            let faces = || faces(&self.corners, &self.sizes);
            let has_twin = match finds_twins {
                true => twins::find(faces(), |vertex| self.points[vertex as usize]),
                false => vec![false; self.sizes.len()],
            };
            let mut triangulator = Triangulator::default();
            mesh.indices.reserve(self.corners.len());
            for (index, (face, has_twins)) in faces().zip(has_twin).enumerate() {
                let submesh =
                    Submesh { material: materials[&self.texture_number(index)], has_twins, ..Submesh::default() };
                Run::extend(&mut runs, mesh.indices.len(), submesh);
                triangulator.triangulate(face, &self.points, &mut mesh.indices);
            }
        } else if self.edges.is_empty() {
            (mesh.topology, mesh.indices) = (Topology::Points, (0..self.points.len() as u32).collect());
        } else {
            (mesh.topology, mesh.indices) = (Topology::Lines, std::mem::take(&mut self.edges));
        }
        if !has_faces {
            Run::extend(&mut runs, 0, Submesh::default());
        }
        let origin;
        (origin, mesh.positions) = localize(&self.points, &mesh.indices);
        drop(self);
        normals::complete(&mut mesh, Shading::Smooth);
        (mesh, origin, runs)
    }
}
