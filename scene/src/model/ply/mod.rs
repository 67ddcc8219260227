//! Stanford PLY: meshes, edges and point clouds, with colours and texture coordinates on vertices or faces.

mod body;
mod header;

use glam::{DVec3, Vec2, Vec4};

use super::bounds::localize;
use super::draft::Draft;
use super::normals::{self, Shading};
use super::polygon::{Triangulator, check_corners};
use super::scanner::{Scanner, text_of};
use super::source::{Purpose, Source, contents};
use super::{Material, Mesh, Texture, Topology};
use crate::error::Parsed;
use body::{Body, Record};
use header::{Element, Scalar};

/// What the body holds, in whichever order its elements come.
#[derive(Default)]
struct Geometry {
    /// What the header claims. Reading the vertices proves it.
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
    edges: Vec<u32>,
}

pub(super) fn read(source: &mut Source<'_>) -> Parsed<Draft> {
    let mut bytes = contents(source.path)?;
    // A header is ASCII whatever the body is, so only a file that is text throughout can be UTF-16.
    if encoding_rs::Encoding::for_bom(&bytes).is_some_and(|(encoding, _)| encoding != encoding_rs::UTF_8) {
        bytes = text_of(&bytes).into_owned().into_bytes();
    }
    let mut words = Scanner::new(&bytes);
    let header = header::parse(&mut words)?;
    let mut body = Body::new(&bytes, words.clone(), &header);
    let vertices = header.elements.iter().find(|element| element.name == "vertex");
    let mut geometry = Geometry { vertex_count: vertices.map_or(0, |element| element.count), ..Geometry::default() };
    for element in header.elements.iter().filter(|element| element.count > 0) {
        let lacks =
            |what: &str| words.fault_at(element.offset, format_args!("the {} have no {what}", element.plural()));
        let indices = || element.find(&["vertex_indices", "vertex_index"]).ok_or_else(|| lacks("`vertex_indices`"));
        match element.name.as_str() {
            "vertex" if geometry.points.is_empty() => {
                let position = find_all(element, [&["x"], &["y"], &["z"]]).ok_or_else(|| lacks("`x`, `y` and `z`"))?;
                geometry.read_vertices(&mut body, element, position)?;
            }
            "face" => geometry.read_faces(&mut body, element, indices()?)?,
            "tristrips" => geometry.read_strips(&mut body, element, indices()?)?,
            "edge" if let Some(ends) = find_all(element, [&["vertex1"], &["vertex2"]]) => {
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
    let has_uvs = !geometry.mesh.uvs.is_empty() || !geometry.corner_uvs.is_empty();
    let mut material = Material::fallback(!geometry.mesh.colors.is_empty() || !geometry.corner_colors.is_empty());
    if let Some((name, offset)) = header.texture.filter(|_| has_uvs && source.purpose == Purpose::Picture) {
        match source.find(&name).and_then(|path| source.image_file(path, &name)) {
            Ok(image) => material = Material { base_color_texture: Some(Texture::new(image)), ..Material::white() },
            Err(cause) => source.warn(words.fault_at(offset, format_args!("{cause}; leaving the texture out"))),
        }
    }
    drop(bytes);
    let (mesh, origin) = geometry.into_mesh();
    Ok(Draft::single(mesh, origin, material))
}

/// The positions of several properties, each of which goes by several names.
fn find_all<const N: usize>(element: &Element, names: [&[&str]; N]) -> Option<[usize; N]> {
    let found: Vec<usize> = names.iter().filter_map(|names| element.find(names)).collect();
    found.try_into().ok()
}

/// The properties that hold a colour.
struct ColorProperties {
    rgb: [usize; 3],
    alpha: Option<usize>,
}

impl ColorProperties {
    fn of(element: &Element) -> Option<Self> {
        let names: [&[&str]; 3] =
            [&["red", "r", "diffuse_red"], &["green", "g", "diffuse_green"], &["blue", "b", "diffuse_blue"]];
        Some(Self { rgb: find_all(element, names)?, alpha: element.find(&["alpha", "a", "diffuse_alpha"]) })
    }

    /// In the file's own range.
    fn get(&self, record: &Record) -> Vec4 {
        let [red, green, blue] = self.rgb.map(|property| record.scalar(property) as f32);
        Vec4::new(red, green, blue, self.alpha.map_or(0.0, |property| record.scalar(property) as f32))
    }

    /// Scales to 0..1. Wide types often hold bytes all the same, which only the values show.
    fn normalize(&self, element: &Element, colors: &mut [Vec4]) {
        let highest = colors.iter().fold(Vec4::ZERO, |highest, &color| highest.max(color));
        let full = |property: usize, highest: f32| match element.properties[property].scalar {
            Scalar::F32 | Scalar::F64 if highest <= 2.0 => 1.0,
            _ if highest <= 255.0 => 255.0,
            _ => 65535.0,
        };
        let color_full = full(self.rgb[0], highest.truncate().max_element());
        let alpha_full = self.alpha.map(|alpha| full(alpha, highest.w));
        for color in colors {
            *color = (*color / color_full).with_w(alpha_full.map_or(1.0, |full| color.w / full));
        }
    }
}

/// The file's v points up.
fn uv(u: f64, v: f64) -> Vec2 {
    Vec2::new(u as f32, (1.0 - v) as f32)
}

impl Geometry {
    fn read_vertices(&mut self, body: &mut Body<'_>, element: &Element, position: [usize; 3]) -> Parsed<()> {
        let normal = find_all(element, [&["nx", "normal_x"], &["ny", "normal_y"], &["nz", "normal_z"]]);
        let uv_names: [&[&str]; 2] = [&["s", "u", "texture_u", "texture_s"], &["t", "v", "texture_v", "texture_t"]];
        let (coordinates, color) = (find_all(element, uv_names), ColorProperties::of(element));
        let mut uvs = Vec::new();
        self.points.reserve(body.checked_count(element)?);
        body.read(element, |record| {
            let vector = |properties: [usize; 3]| DVec3::from(properties.map(|property| record.scalar(property)));
            self.points.push(vector(position));
            self.mesh.normals.extend(normal.map(|normal| vector(normal).as_vec3()));
            self.mesh.colors.extend(color.as_ref().map(|color| color.get(record)));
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

    fn read_faces(&mut self, body: &mut Body<'_>, element: &Element, indices: usize) -> Parsed<()> {
        let (coordinates, color) = (element.find(&["texcoord"]), ColorProperties::of(element));
        let first_color = self.corner_colors.len();
        body.read(element, |record| {
            let (face, start) = (record.list(indices), self.corners.len());
            check_corners(face.len())?;
            for &index in face {
                self.corners.push(self.vertex(index)?);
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
    fn read_strips(&mut self, body: &mut Body<'_>, element: &Element, indices: usize) -> Parsed<()> {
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

    /// Gives every corner its own vertex, to hold what the faces say about it.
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

    fn into_mesh(mut self) -> (Mesh, DVec3) {
        let has_faces = self.sizes.iter().any(|&size| size >= 3);
        if has_faces && !(self.corner_uvs.is_empty() && self.corner_colors.is_empty()) {
            self.separate_corners();
        }
        let Self { points, mut mesh, corners, sizes, edges, .. } = self;
        if has_faces {
            let (mut triangulator, mut start) = (Triangulator::default(), 0);
            mesh.indices.reserve(corners.len());
            for size in sizes {
                triangulator.cut(&corners[start..][..size as usize], &points, &mut mesh.indices);
                start += size as usize;
            }
        } else if edges.is_empty() {
            (mesh.topology, mesh.indices) = (Topology::Points, (0..points.len() as u32).collect());
        } else {
            (mesh.topology, mesh.indices) = (Topology::Lines, edges);
        }
        let origin;
        (origin, mesh.positions) = localize(&points, &mesh.indices);
        drop((points, corners));
        normals::complete(&mut mesh, Shading::Smooth);
        (mesh, origin)
    }
}
