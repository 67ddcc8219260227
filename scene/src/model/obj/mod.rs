//! Wavefront OBJ: turns the parsed statements into meshes, one for each object and material.

mod definition;
mod mtl;
mod parse;

use foldhash::HashMap;
use glam::{DVec3, Vec2, Vec3, Vec4};

use super::normals::{self, Shading, SmoothingGroups};
use super::origin::localize;
use super::polygon::{Triangulator, faces};
use super::raw::{RawModel, Run, Submesh};
use super::scanner::{Scanner, display_name, text_of};
use super::source::{Purpose, Source};
use super::{Material, Mesh, Object, Topology, twins};
use crate::error::Result;
pub(super) use definition::map_name;
use parse::{ABSENT, Corner, Elements, Statements};

pub(super) fn read(source: &mut Source<'_>) -> Result<RawModel> {
    let (mut file, materials) = {
        let bytes = source.contents()?;
        let text = text_of(&bytes);
        let file = parse::parse(&text, source)?;
        let materials = materials(&file, &Scanner::new(&text), source);
        (file, materials)
    };
    let objects = file.objects.iter().map(|name| Object { name: display_name(name) }).collect();
    let mut raw = RawModel { materials, objects, ..RawModel::default() };
    // Twins that have neither materials nor colours look the same, whichever is drawn.
    let has_materials = file.materials.iter().any(|(name, _)| !name.is_empty());
    let finds_twins = source.purpose == Purpose::Picture && (has_materials || !file.colors.is_empty());
    let elements = std::mem::take(&mut file.elements);
    for (elements, topology) in elements.into_iter().zip([Topology::Points, Topology::Lines, Topology::Triangles]).rev()
    {
        if !elements.corners.is_empty() {
            let (mesh, origin, runs) = build(&file, elements, topology, finds_twins);
            raw.add_submeshes(mesh, origin, &runs);
        }
    }
    Ok(raw)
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
        for mut why in library.read(names, source) {
            // A library that no face needs cannot change the picture.
            why.is_blocked &= file.materials.iter().any(|(name, _)| !name.is_empty());
            source.report(source.path, why, "using a default material", |cause| text.error_at(*offset, cause));
            is_complete = false;
        }
    }
    library.decode_textures(file.materials.iter().map(|(name, _)| &name[..]), source);
    let material = |(name, offset): &(Vec<u8>, usize)| {
        library.material(name, &fallback, source).unwrap_or_else(|| {
            if is_complete && !name.is_empty() {
                let cause = format!("the material `{}` is not defined; using a default", display_name(name));
                source.warn_in(source.path, || text.error_at(*offset, cause));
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

fn build(file: &Statements, elements: Elements, topology: Topology, finds_twins: bool) -> (Mesh, DVec3, Vec<Run>) {
    fn gather<T: Copy>(values: &[T], vertices: &[Corner], slot: usize, absent: T) -> Vec<T> {
        let value = |corner: &Corner| values.get(corner[slot] as usize).copied().unwrap_or(absent);
        if values.is_empty() { Vec::new() } else { vertices.iter().map(value).collect() }
    }
    let Elements { corners, sizes, submeshes } = elements;
    let (vertices, corner_vertices) = share_vertices(file.positions.len(), corners);
    let points = gather(&file.positions, &vertices, 0, DVec3::ZERO);

    let has_faces = topology == Topology::Triangles;
    let has_twin = match has_faces && finds_twins {
        true => twins::find(faces(&corner_vertices, &sizes), |vertex| points[vertex as usize]),
        false => vec![false; sizes.len()],
    };

    let mut triangulator = Triangulator::default();
    let mut indices = Vec::with_capacity(corner_vertices.len());
    let (mut runs, mut groups) = (Vec::new(), Vec::new());
    let (mut submeshes, mut smoothing) = (submeshes.into_iter().peekable(), file.smoothing.iter().peekable());
    let (mut submesh, mut group) = (Submesh::default(), None);
    for (index, (element, has_twins)) in faces(&corner_vertices, &sizes).zip(has_twin).enumerate() {
        submesh = submeshes.next_if(|&(first, _)| first == index).map_or(submesh, |(_, next)| next);
        Run::extend(&mut runs, indices.len(), Submesh { has_twins, ..submesh });
        match topology {
            Topology::Points => indices.extend(element),
            Topology::Lines => indices.extend(element.windows(2).flatten()),
            Topology::Triangles => triangulator.triangulate(element, &points, &mut indices),
        }
        if has_faces && !file.smoothing.is_empty() {
            while let Some(&(_, next)) = smoothing.next_if(|&&(first, _)| first == index) {
                group = next;
            }
            groups.resize(indices.len() / 3, group);
        }
    }

    let (origin, positions) = localize(&points, &indices);
    drop((points, corner_vertices, sizes));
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
    let file_vertices: Vec<u32> = vertices.into_iter().map(|[position, ..]| position).collect();
    let shading = match &groups[..] {
        [] => Shading::Smooth,
        groups if groups.iter().all(Option::is_none) => Shading::Flat,
        groups => Shading::Grouped(SmoothingGroups { groups, file_vertices: &file_vertices }),
    };
    normals::complete(&mut mesh, shading);
    (mesh, origin, runs)
}
