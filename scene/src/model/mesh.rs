//! Indexed geometry with one material.

use std::borrow::Cow;

use glam::{Vec2, Vec3, Vec4};

use super::MaterialId;
use crate::srgb::srgb_to_linear;

/// Indexed points, lines or triangles. Each attribute is either empty or as long as `positions`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mesh {
    /// What `indices` describes.
    pub topology: Topology,
    /// All finite.
    pub positions: Vec<Vec3>,
    /// Unit vectors on the counter-clockwise side. Triangles always have them. Points and lines have them only if
    /// the file does, with zero for a vertex that has none.
    pub normals: Vec<Vec3>,
    /// Only if the file has them. The bitangent is `w * cross(normal, xyz)`.
    pub tangents: Vec<Vec4>,
    /// Sets of texture coordinates, with (0, 0) at an image's top left.
    pub uvs: Vec<Vec<Vec2>>,
    /// RGBA as the file has it. For lighting, use [`linear_colors`](Self::linear_colors).
    pub colors: Vec<Vec4>,
    /// What `colors` means.
    pub color_encoding: ColorEncoding,
    /// One, two or three for each primitive, all in range.
    pub indices: Vec<u32>,
    /// What the surface is made of. The mesh has every uv set that the material's textures name.
    pub material: MaterialId,
}

/// A kind of primitive. Strips, fans, loops and polygons are turned into these lists.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Topology {
    /// One index each.
    Points = 1,
    /// Two indices each.
    Lines,
    /// Three indices each.
    #[default]
    Triangles,
}

/// How vertex colours relate to light.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ColorEncoding {
    /// Proportional to light, as in glTF.
    Linear,
    /// As on a screen, as in OBJ and PLY.
    #[default]
    Srgb,
}

impl Topology {
    /// The number of indices in one primitive.
    pub fn corners(self) -> usize {
        self as usize
    }
}

impl Mesh {
    /// The vertex colours as factors of the material's base colour.
    pub fn linear_colors(&self) -> Cow<'_, [Vec4]> {
        match self.color_encoding {
            ColorEncoding::Linear => Cow::Borrowed(&self.colors),
            ColorEncoding::Srgb => {
                self.colors.iter().map(|color| color.truncate().map(srgb_to_linear).extend(color.w)).collect()
            }
        }
    }

    /// Appends a copy of a vertex, and returns the copy's index.
    pub(super) fn duplicate(&mut self, vertex: u32) -> u32 {
        fn repeat<T: Copy>(values: &mut Vec<T>, vertex: u32) {
            if let Some(&value) = values.get(vertex as usize) {
                values.push(value);
            }
        }
        repeat(&mut self.positions, vertex);
        repeat(&mut self.normals, vertex);
        repeat(&mut self.tangents, vertex);
        repeat(&mut self.colors, vertex);
        self.uvs.iter_mut().for_each(|set| repeat(set, vertex));
        self.positions.len() as u32 - 1
    }

    /// A mesh of the given vertices, in that order, with no primitives.
    pub(super) fn select(&self, vertices: &[u32]) -> Self {
        fn pick<T: Copy>(values: &[T], vertices: &[u32]) -> Vec<T> {
            if values.is_empty() { Vec::new() } else { vertices.iter().map(|&index| values[index as usize]).collect() }
        }
        Self {
            positions: pick(&self.positions, vertices),
            normals: pick(&self.normals, vertices),
            tangents: pick(&self.tangents, vertices),
            uvs: self.uvs.iter().map(|set| pick(set, vertices)).collect(),
            colors: pick(&self.colors, vertices),
            indices: Vec::new(),
            ..*self
        }
    }

    /// Turns every triangle over, keeping its first vertex.
    pub(super) fn reverse_winding(&mut self) {
        if self.topology == Topology::Triangles {
            self.indices.as_chunks_mut::<3>().0.iter_mut().for_each(|triangle| triangle.swap(1, 2));
        }
    }

    /// The mirror image in x, with the same side in front.
    pub(crate) fn mirrored(&self) -> Self {
        let mut mesh = self.clone();
        mesh.positions.iter_mut().chain(&mut mesh.normals).for_each(|vector| vector.x = -vector.x);
        mesh.tangents.iter_mut().for_each(|tangent| *tangent *= Vec4::new(-1.0, 1.0, 1.0, -1.0));
        mesh.reverse_winding();
        mesh
    }

    /// Removes the primitives that touch a NaN or infinite position, and returns how many there were.
    pub(super) fn drop_non_finite(&mut self) -> usize {
        if self.positions.iter().all(|position| position.is_finite()) {
            return 0;
        }
        let (corners, before) = (self.topology.corners(), self.indices.len());
        let is_finite = |primitive: &&[u32]| primitive.iter().all(|&index| self.positions[index as usize].is_finite());
        self.indices = self.indices.chunks_exact(corners).filter(is_finite).flatten().copied().collect();
        self.positions.iter_mut().filter(|position| !position.is_finite()).for_each(|position| *position = Vec3::ZERO);
        (before - self.indices.len()) / corners
    }
}
