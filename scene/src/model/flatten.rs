//! Merges a model's instances into one mesh, for a user's own shader.

use std::path::Path;

use glam::{DMat3, DMat4, DVec3, Mat4, Vec2, Vec3, Vec4};

use super::source::Purpose;
use super::{Bounds, Mesh, Model, Options, Topology};
use crate::error::Error;

/// The most memory that copies of instanced meshes may take.
const MAX_COPIED_BYTES: usize = 1 << 30;

/// A whole model as one mesh, in the file's own coordinates. An attribute that no part has is empty.
#[derive(Clone, Debug)]
pub struct FlatMesh {
    /// Triangles if the model has any, else lines, else points. The other primitives are left out.
    pub topology: Topology,
    /// In the file's order, followed by the copies that creases and seams need.
    pub positions: Vec<Vec3>,
    /// As in [`Mesh::normals`].
    pub normals: Vec<Vec3>,
    /// The first set of texture coordinates; zero for a part without them.
    pub uvs: Vec<Vec2>,
    /// As the file has them, with no sRGB conversion; white for a part without them.
    pub colors: Vec<Vec4>,
    /// As in [`Mesh::tangents`]; zero for a part without them.
    pub tangents: Vec<Vec4>,
    /// One, two or three for each primitive.
    pub indices: Vec<u32>,
    /// A box around the model.
    pub bounds: Bounds,
    /// What was missing or skipped.
    pub warnings: Vec<Error>,
}

impl FlatMesh {
    /// Reads a model's geometry alone: no material or texture is opened, and triangles keep the file's winding.
    pub fn load(path: &Path, options: &Options) -> Result<Self, Error> {
        Self::relative_to(Model::load_for(Purpose::Geometry, path, options)?, path, DVec3::ZERO)
    }

    /// Merges the model that was read from `path`, with positions counted from `origin`.
    pub(crate) fn relative_to(mut model: Model, path: &Path, origin: DVec3) -> Result<Self, Error> {
        let topology = model.keep_one_topology(path);
        model.check_copies().map_err(|cause| Error::new(path, cause))?;
        model.offset -= origin;
        Ok(Self::from_model(model, topology))
    }

    fn from_model(mut model: Model, topology: Topology) -> Self {
        let restore = |point: Vec3| (point.as_dvec3() + model.offset).as_vec3();
        let mut flat = Self {
            topology,
            positions: Vec::new(),
            normals: Vec::new(),
            uvs: Vec::new(),
            colors: Vec::new(),
            tangents: Vec::new(),
            indices: Vec::new(),
            bounds: Bounds { min: restore(model.bounds.min), max: restore(model.bounds.max) },
            warnings: model.warnings,
        };
        let mut uses = vec![0; model.meshes.len()];
        model.instances.iter().for_each(|instance| uses[instance.mesh.index()] += 1);
        for instance in &model.instances {
            let index = instance.mesh.index();
            uses[index] -= 1;
            let stored = &mut model.meshes[index];
            let mut mesh = if uses[index] == 0 { std::mem::take(stored) } else { stored.clone() };
            place(&mut mesh, instance.matrix, model.offset);
            flat.append(mesh);
        }
        flat
    }

    fn append(&mut self, mut mesh: Mesh) {
        fn join<T: Copy>(all: &mut Vec<T>, mut more: Vec<T>, (before, after): (usize, usize), absent: T) {
            if before == 0 {
                *all = more;
            } else if !all.is_empty() || !more.is_empty() {
                all.resize(before, absent);
                all.append(&mut more);
                all.resize(after, absent);
            }
        }
        let vertices = (self.positions.len(), self.positions.len() + mesh.positions.len());
        let indices = (self.indices.len(), self.indices.len() + mesh.indices.len());
        mesh.indices.iter_mut().for_each(|index| *index += vertices.0 as u32);
        join(&mut self.indices, mesh.indices, indices, 0);
        join(&mut self.positions, mesh.positions, vertices, Vec3::ZERO);
        join(&mut self.normals, mesh.normals, vertices, Vec3::ZERO);
        join(&mut self.uvs, mesh.uvs.into_iter().next().unwrap_or_default(), vertices, Vec2::ZERO);
        join(&mut self.colors, mesh.colors, vertices, Vec4::ONE);
        join(&mut self.tangents, mesh.tangents, vertices, Vec4::ZERO);
    }
}

impl Model {
    /// Drops the instances of all but the highest topology, with a warning about `path`.
    pub(crate) fn keep_one_topology(&mut self, path: &Path) -> Topology {
        let topology = self.instances.iter().map(|instance| self[instance.mesh].topology).max().unwrap_or_default();
        let all = self.instances.len();
        self.instances.retain(|instance| self.meshes[instance.mesh.index()].topology == topology);
        if self.instances.len() < all {
            let kept = if topology == Topology::Triangles { "triangles" } else { "lines" };
            self.warnings.push(Error::new(path, format_args!("a mesh has one kind of primitive; using the {kept}")));
        }
        topology
    }

    /// Fails if a copy of its mesh for each instance would take too much memory.
    pub(crate) fn check_copies(&self) -> Result<(), String> {
        let size = |mesh: &Mesh| 64 * mesh.positions.len() + 4 * mesh.indices.len();
        let stored: usize = self.meshes.iter().map(size).sum();
        if self.instances.iter().map(|instance| size(&self[instance.mesh])).sum::<usize>() > stored + MAX_COPIED_BYTES {
            return Err(format!("as one mesh, its instances are over the limit of {} MiB", MAX_COPIED_BYTES >> 20));
        }
        Ok(())
    }
}

impl Mesh {
    /// A copy that `matrix` has moved.
    pub(crate) fn placed(&self, matrix: Mat4) -> Self {
        let mut mesh = self.clone();
        place(&mut mesh, matrix, DVec3::ZERO);
        mesh
    }
}

/// Skips identity transforms, so that values keep the exact bits that the file has.
fn place(mesh: &mut Mesh, matrix: Mat4, offset: DVec3) {
    let matrix = DMat4::from_translation(offset) * matrix.as_dmat4();
    if matrix != DMat4::IDENTITY {
        mesh.positions.iter_mut().for_each(|point| *point = matrix.transform_point3(point.as_dvec3()).as_vec3());
    }
    let linear = DMat3::from_mat4(matrix);
    if linear != DMat3::IDENTITY {
        mesh.normals.iter_mut().for_each(|normal| *normal = super::normals::transform(&linear, *normal));
        for tangent in &mut mesh.tangents {
            *tangent = (linear * tangent.truncate().as_dvec3()).normalize_or_zero().as_vec3().extend(tangent.w);
        }
    }
}
