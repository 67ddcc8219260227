//! Makes a model from lists of vertices and indices. It is lit as a PLY file with the same contents is.

use glam::{DVec3, Vec2, Vec3, Vec4};

use super::normals::{self, Shading};
use super::origin::localize;
use super::polygon::{Triangulator, check_corners};
use super::raw::{RawModel, Run, Submesh};
use super::source::Purpose;
use super::{ImageId, Material, MaterialId, Mesh, Model, Object, Texture, Topology, twins};
use crate::error::{Error, Result};
use crate::image::Image;

/// One mesh. Each attribute is either empty or as long as `positions`.
#[derive(Clone, Debug, Default)]
pub struct Arrays {
    /// Where the vertices are.
    pub positions: Vec<DVec3>,
    /// How many indices a primitive has: 1 for a point, 2 for a line, and more for a polygon.
    pub corners: usize,
    /// The vertices of each primitive in turn.
    pub indices: Vec<u32>,
    /// Those of triangles are computed if there are none.
    pub normals: Vec<Vec3>,
    /// sRGB and alpha, from 0 to 1.
    pub colors: Vec<Vec4>,
    /// (0, 0) is the texture's top left.
    pub uvs: Vec<Vec2>,
    /// The base colour, as RGBA. It needs `uvs`.
    pub texture: Option<Image<'static>>,
}

impl Arrays {
    fn check(&self) -> Result<(), String> {
        let count = self.positions.len();
        let lengths = [("normals", self.normals.len()), ("colors", self.colors.len()), ("uvs", self.uvs.len())];
        if let Some((name, length)) = lengths.into_iter().find(|&(_, length)| length != 0 && length != count) {
            return Err(format!("there are {length} {name} for {count} positions"));
        }
        let corners = self.corners;
        if self.indices.is_empty() || !self.indices.len().is_multiple_of(corners) {
            return Err(format!("{} indices do not make primitives of {corners}", self.indices.len()));
        }
        check_corners(corners)?;
        match self.indices.iter().position(|&index| index as usize >= count) {
            Some(at) => {
                Err(format!("primitive {} has vertex {}, but there are {count}", at / corners, self.indices[at]))
            }
            None if self.texture.is_some() && self.uvs.is_empty() => Err("a texture needs uvs".to_owned()),
            None => self.texture.iter().try_for_each(Image::check_shape),
        }
    }
}

impl Model {
    /// A model of one object.
    pub fn from_arrays(arrays: Arrays) -> Result<Self> {
        arrays.check().map_err(Error::msg)?;
        let Arrays { positions: points, corners, indices, normals, colors, uvs, texture } = arrays;
        let (mut images, mut raw, mut warnings) = (Vec::new(), RawModel::default(), Vec::new());
        let material = match texture.map(|image| Texture::new(ImageId::push(&mut images, image))) {
            Some(texture) => Material { base_color_texture: Some(texture), ..Material::white() },
            None => Material::fallback(!colors.is_empty()),
        };
        let (material, mut runs) = (MaterialId::push(&mut raw.materials, material), Vec::new());
        raw.objects.push(Object { name: String::new() });
        let (topology, indices) = match corners {
            1 => (Topology::Points, indices),
            2 => (Topology::Lines, indices),
            _ => {
                // Twins that have neither a texture nor colours look the same, whichever is drawn.
                let has_twin = match images.is_empty() && colors.is_empty() {
                    true => vec![false; indices.len() / corners],
                    false => twins::find(indices.chunks(corners), |vertex| points[vertex as usize]),
                };
                let (mut triangulator, mut triangles) = (Triangulator::default(), Vec::with_capacity(indices.len()));
                for (face, has_twins) in indices.chunks(corners).zip(has_twin) {
                    Run::extend(&mut runs, triangles.len(), Submesh { material, has_twins, ..Submesh::default() });
                    triangulator.triangulate(face, &points, &mut triangles);
                }
                (Topology::Triangles, triangles)
            }
        };
        if runs.is_empty() {
            Run::extend(&mut runs, 0, Submesh::default());
        }
        let ((origin, positions), uvs) =
            (localize(&points, &indices), Vec::from_iter((!uvs.is_empty()).then_some(uvs)));
        let mut mesh = Mesh { topology, positions, normals, uvs, colors, indices, ..Mesh::default() };
        normals::complete(&mut mesh, Shading::Smooth);
        raw.add_submeshes(mesh, origin, &runs);
        let model = raw.finish(Purpose::Picture, &mut |warning| warnings.push(warning))?;
        Ok(Self { images, warnings, ..model })
    }
}
