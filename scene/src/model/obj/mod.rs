//! Wavefront OBJ: turns the parsed statements into meshes, one for each object and material.

mod definition;
mod mtl;
mod parse;

use foldhash::HashMap;
use glam::{DVec3, Vec2, Vec3, Vec4};

use super::bounds::localize;
use super::draft::{Draft, Part, Run};
use super::normals::{self, Shading};
use super::polygon::Triangulator;
use super::scanner::{Scanner, text_of};
use super::source::{Purpose, Source, contents};
use super::{Material, Mesh, Object, Topology};
use crate::error::Parsed;
pub(super) use definition::map_name;
use parse::{ABSENT, Corner, Elements, Statements};

pub(super) fn read(source: &mut Source<'_>) -> Parsed<Draft> {
    let (mut file, materials) = {
        let bytes = contents(source.path)?;
        let text = text_of(&bytes);
        let file = parse::parse(text.as_bytes(), source)?;
        let materials = materials(&file, &Scanner::new(text.as_bytes()), source);
        (file, materials)
    };
    let objects = file.objects.iter().map(|name| Object { name: name.clone() }).collect();
    let mut draft = Draft { materials, objects, ..Draft::default() };
    let elements = std::mem::take(&mut file.elements);
    for (elements, topology) in elements.into_iter().zip([Topology::Points, Topology::Lines, Topology::Triangles]).rev()
    {
        if !elements.corners.is_empty() {
            let (mesh, origin, runs) = build(&file, elements, topology);
            draft.add_parts(mesh, origin, &runs);
        }
    }
    Ok(draft)
}

/// The material for each name that is used, in the same order.
fn materials(file: &Statements, text: &Scanner<'_>, source: &mut Source<'_>) -> Vec<Material> {
    let fallback = Material::fallback(!file.colors.is_empty());
    if source.purpose == Purpose::Geometry {
        return vec![fallback; file.materials.len()];
    }
    let mut library = mtl::Library::default();
    let mut is_complete = true;
    for (names, offset) in &file.libraries {
        if let Err(cause) = library.read(names, source) {
            source.warn_in(source.path, || text.fault_at(*offset, format_args!("{cause}; using a default material")));
            is_complete = false;
        }
    }
    let material = |(name, offset): &(String, usize)| {
        library.material(name, &fallback, source).unwrap_or_else(|| {
            if is_complete && !name.is_empty() {
                let cause = format_args!("the material `{name}` is not defined; using a default");
                source.warn_in(source.path, || text.fault_at(*offset, cause));
            }
            fallback.clone()
        })
    };
    file.materials.iter().map(material).collect()
}

/// Gives each distinct corner a vertex. The first corner at a position keeps that position's number.
fn share_vertices(positions: usize, corners: Vec<Corner>) -> (Vec<Corner>, Vec<u32>) {
    let mut vertices: Vec<Corner> = (0..positions as u32).map(|position| [position, ABSENT, ABSENT]).collect();
    let mut is_taken = vec![false; positions];
    let mut others = HashMap::default();
    let vertex_of = |corner: Corner| {
        let position = corner[0] as usize;
        if !std::mem::replace(&mut is_taken[position], true) {
            vertices[position] = corner;
        }
        if vertices[position] == corner {
            return corner[0];
        }
        *others.entry(corner).or_insert_with(|| {
            vertices.push(corner);
            vertices.len() as u32 - 1
        })
    };
    let mut indices: Vec<u32> = corners.into_iter().map(vertex_of).collect();
    indices.shrink_to_fit();
    (vertices, indices)
}

fn build(file: &Statements, elements: Elements, topology: Topology) -> (Mesh, DVec3, Vec<Run>) {
    fn gather<T: Copy>(values: &[T], vertices: &[Corner], slot: usize, absent: T) -> Vec<T> {
        let value = |corner: &Corner| values.get(corner[slot] as usize).copied().unwrap_or(absent);
        if values.is_empty() { Vec::new() } else { vertices.iter().map(value).collect() }
    }
    let Elements { corners, sizes, parts } = elements;
    let (vertices, corner_vertices) = share_vertices(file.positions.len(), corners);
    let points = gather(&file.positions, &vertices, 0, DVec3::ZERO);

    let mut triangulator = Triangulator::default();
    let mut indices = Vec::with_capacity(corner_vertices.len());
    let mut runs = Vec::new();
    let mut parts = parts.into_iter().peekable();
    let mut rest = &corner_vertices[..];
    for (index, size) in sizes.into_iter().enumerate() {
        if let Some((_, part)) = parts.next_if(|&(first, _): &(usize, Part)| first == index) {
            runs.push(Run { start: indices.len(), part });
        }
        let element;
        (element, rest) = rest.split_at(size as usize);
        match topology {
            Topology::Points => indices.extend(element),
            Topology::Lines => indices.extend(element.windows(2).flatten()),
            Topology::Triangles => triangulator.cut(element, &points, &mut indices),
        }
    }

    let (origin, positions) = localize(&points, &indices);
    drop((points, corner_vertices));
    let uvs = gather(&file.uvs, &vertices, 1, Vec2::ZERO);
    let mut mesh = Mesh {
        topology,
        positions,
        normals: gather(&file.normals, &vertices, 2, Vec3::ZERO),
        uvs: if uvs.is_empty() { Vec::new() } else { vec![uvs] },
        colors: gather(&file.colors, &vertices, 0, Vec4::ONE),
        indices,
        ..Mesh::default()
    };
    normals::complete(&mut mesh, Shading::Smooth);
    (mesh, origin, runs)
}
