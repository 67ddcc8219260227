//! Hands a model's vertices to the renderer under the names that shaders know them by.

use glam::{Vec2, Vec3, Vec4};
use qlpipe_api::{Attribute, Conventions, Shader};

use super::{FlatMesh, Topology};

/// Each attribute is empty or as long as `positions`.
#[derive(Clone, Copy)]
pub(crate) struct Vertices<'a> {
    pub positions: &'a [Vec3],
    pub normals: &'a [Vec3],
    pub uvs: &'a [Vec2],
    pub colors: &'a [Vec4],
    pub tangents: &'a [Vec4],
}

impl FlatMesh {
    pub(crate) fn vertices(&self) -> Vertices<'_> {
        let Self { positions, normals, uvs, colors, tangents, .. } = self;
        Vertices { positions, normals, uvs, colors, tangents }
    }
}

impl Vertices<'_> {
    /// A mesh with no indices yet. An attribute that the file lacks gets a default: a uv of zero, white, a normal
    /// along +z, and some tangent at right angles to the normal. One that the shader does not read is left empty.
    pub fn to_mesh(self, topology: qlpipe_api::Topology, shader: &Shader) -> qlpipe_api::Mesh {
        let builder = Builder { shader, count: self.positions.len() };
        let normal = |at: usize| self.normals.get(at).and_then(|normal| normal.try_normalize()).unwrap_or(Vec3::Z);
        let mesh = qlpipe_api::Mesh::new(topology).attribute("position", self.positions);
        let mesh = builder.add(mesh, "normal", self.normals, normal);
        let upwards = |uv: &Vec2| Vec2::new(uv.x, 1.0 - uv.y);
        let flipped =
            (shader.conventions() == Conventions::OpenGl).then(|| self.uvs.iter().map(upwards).collect::<Vec<_>>());
        let mesh = builder.add(mesh, "uv", flipped.as_deref().unwrap_or(self.uvs), |_| Vec2::ZERO);
        let mesh = builder.add(mesh, "color", self.colors, |_| Vec4::ONE);
        builder.add(mesh, "tangent", self.tangents, |at| normal(at).any_orthonormal_vector().extend(1.0))
    }
}

struct Builder<'a> {
    shader: &'a Shader,
    count: usize,
}

impl Builder<'_> {
    fn add<T: Attribute>(
        &self,
        mesh: qlpipe_api::Mesh,
        name: &str,
        values: &[T],
        absent: impl Fn(usize) -> T,
    ) -> qlpipe_api::Mesh {
        match self
            .shader
            .mir()
            .attributes
            .values()
            .any(|attribute| self.shader.standard_attribute(&attribute.name) == name)
        {
            // Keep the name, so that an error can suggest it if the shader has misspelt it.
            false => mesh.attribute(name, &values[..0]),
            true if values.is_empty() => mesh.attribute(name, &(0..self.count).map(absent).collect::<Vec<_>>()),
            true => mesh.attribute(name, values),
        }
    }
}

impl From<Topology> for qlpipe_api::Topology {
    fn from(topology: Topology) -> Self {
        match topology {
            Topology::Points => Self::Points,
            Topology::Lines => Self::Lines,
            Topology::Triangles => Self::Triangles,
        }
    }
}
