//! The output of a format's reader, and the post-processing that turns it into a [`Model`].

use std::collections::BTreeMap;

use glam::{DMat3, DMat4, DVec3, Vec2, Vec3};

use super::bounds::{Bounds, used};
use super::source::Purpose;
use super::{Camera, Catalog, Instance, Light, Material, MaterialId, Mesh, MeshId, Model, Object, ObjectId, winding};
use crate::error::{Error, Result};
use crate::framing::Aabb;

/// Past this many transformed vertices, the bounds come from the corners of each mesh's box instead.
const MAX_EXACT_BOUNDS_VERTICES: usize = 1 << 25;

/// Over all instances. Without a limit, a small file could ask for days of drawing.
const MAX_DRAWN_PRIMITIVES: u64 = 1 << 31;

/// A model whose instances are still in the file's coordinates, in full precision.
#[derive(Default)]
pub(super) struct RawModel {
    pub(super) meshes: Vec<Mesh>,
    pub(super) materials: Vec<Material>,
    /// The single-sided copy of each material that twin faces use.
    pub(super) single_sided: BTreeMap<MaterialId, MaterialId>,
    pub(super) objects: Vec<Object>,
    pub(super) instances: Vec<RawInstance>,
    pub(super) cameras: Vec<(DMat4, Camera)>,
    /// Their positions are in the file's coordinates.
    pub(super) lights: Vec<Light>,
    pub(super) duration: f32,
}

pub(super) struct RawInstance {
    pub(super) mesh: MeshId,
    pub(super) matrix: DMat4,
    pub(super) object: ObjectId,
}

/// The primitives of one object that have one material.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Submesh {
    pub(super) object: ObjectId,
    pub(super) material: MaterialId,
    /// Whether its faces have [twins](super::twins), and so are drawn from the front only.
    pub(super) has_twins: bool,
}

/// The indices from `start` to the next run's start belong to `submesh`.
pub(super) struct Run {
    pub(super) start: usize,
    pub(super) submesh: Submesh,
}

impl Run {
    /// Assigns the indices from `start` on to `submesh`.
    pub(super) fn extend(runs: &mut Vec<Self>, start: usize, submesh: Submesh) {
        if runs.last().is_none_or(|last| last.submesh != submesh) {
            runs.push(Self { start, submesh });
        }
    }
}

impl RawModel {
    fn add(&mut self, mut mesh: Mesh, origin: DVec3, Submesh { object, mut material, has_twins }: Submesh) {
        if has_twins {
            winding::flip_to_match(&mut mesh);
            material = *self.single_sided.entry(material).or_insert_with(|| {
                let copy = Material { double_sided: false, ..self.materials[material.index()].clone() };
                MaterialId::push(&mut self.materials, copy)
            });
        }
        let mesh = MeshId::push(&mut self.meshes, Mesh { material, ..mesh });
        self.instances.push(RawInstance { mesh, matrix: DMat4::from_translation(origin), object });
    }

    /// Adds a mesh for each submesh. Splitting after the normals are generated leaves no seam between them.
    pub(super) fn add_submeshes(&mut self, whole: Mesh, origin: DVec3, runs: &[Run]) {
        let mut submeshes = BTreeMap::<Submesh, Vec<&[u32]>>::new();
        for (index, run) in runs.iter().enumerate() {
            let end = runs.get(index + 1).map_or(whole.indices.len(), |next| next.start);
            submeshes.entry(run.submesh).or_default().push(&whole.indices[run.start..end]);
        }
        if submeshes.len() == 1 {
            return self.add(whole, origin, runs[0].submesh);
        }
        let mut renumbered = vec![None; whole.positions.len()];
        for (submesh, slices) in submeshes {
            let mut vertices = Vec::new();
            let renumber = |&old: &u32| {
                *renumbered[old as usize].get_or_insert_with(|| {
                    vertices.push(old);
                    vertices.len() as u32 - 1
                })
            };
            let indices = slices.into_iter().flatten().map(renumber).collect();
            vertices.iter().for_each(|&old| renumbered[old as usize] = None);
            self.add(Mesh { indices, ..whole.select(&vertices) }, origin, submesh);
        }
    }

    /// The model, so far with no images, files or warnings.
    pub(super) fn finish(mut self, purpose: Purpose, warn: &mut dyn FnMut(Error)) -> Result<Model> {
        let dropped: usize = self.meshes.iter_mut().map(Mesh::drop_non_finite).sum();
        self.instances.retain(|instance| !self.meshes[instance.mesh.index()].indices.is_empty());
        match (self.instances.is_empty(), dropped) {
            (true, 0) => return Err(Error::msg("the file has no geometry")),
            (true, _) => return Err(Error::msg("the file has no geometry with finite coordinates")),
            (false, 0) => {}
            (false, _) => warn(Error::msg(format!("skipped {dropped} primitives with NaN or infinite positions"))),
        }
        if purpose == Purpose::Picture {
            self.meshes.iter_mut().for_each(|mesh| prepare_for_material(mesh, &self.materials));
        }
        self.drop_hidden();
        self.check_work()?;
        self.undo_mirroring();

        let extent = self.extent();
        let offset = extent.origin();
        let bounds = Bounds { min: (extent.min - offset).as_vec3(), max: (extent.max - offset).as_vec3() };
        let narrow = |matrix: DMat4| (DMat4::from_translation(-offset) * matrix).as_mat4();
        let instances: Vec<Instance> = (self.instances.into_iter())
            .map(|RawInstance { mesh, matrix, object }| Instance { mesh, matrix: narrow(matrix), object })
            .collect();
        if !(bounds.max - bounds.min).is_finite() || instances.iter().any(|instance| !instance.matrix.is_finite()) {
            return Err(Error::msg("the model's size or transforms are beyond the range of 32-bit floats"));
        }
        let cameras = self.cameras.into_iter().map(|(matrix, camera)| Camera { matrix: narrow(matrix), ..camera });
        Ok(Model {
            instances,
            meshes: self.meshes,
            materials: self.materials,
            images: Vec::new(),
            objects: self.objects,
            cameras: cameras.collect(),
            lights: self.lights.into_iter().map(|light| Light { position: light.position - offset, ..light }).collect(),
            bounds,
            offset,
            duration: self.duration,
            catalog: Catalog::default(),
            files: Vec::new(),
            warnings: Vec::new(),
        })
    }

    /// Drops instances with a scale of zero, which is how glTF hides a node, unless that would leave none.
    fn drop_hidden(&mut self) {
        let is_shown = |instance: &RawInstance| DMat3::from_mat4(instance.matrix) != DMat3::ZERO;
        if self.instances.iter().any(is_shown) {
            self.instances.retain(is_shown);
        }
    }

    fn check_work(&self) -> Result<()> {
        let meshes = self.instances.iter().map(|instance| &self.meshes[instance.mesh.index()]);
        match meshes.map(|mesh| (mesh.indices.len() / mesh.topology.corners()) as u64).sum() {
            ..=MAX_DRAWN_PRIMITIVES => Ok(()),
            drawn => Err(Error::msg(format_args!(
                "its instances have {drawn} primitives in all, over the limit of {MAX_DRAWN_PRIMITIVES}"
            ))),
        }
    }

    /// Gives each mirrored instance a mirrored mesh, so that no renderer has to change its front face.
    fn undo_mirroring(&mut self) {
        let mut copies = BTreeMap::new();
        for instance in self.instances.iter_mut().filter(|instance| instance.matrix.determinant() < 0.0) {
            instance.matrix.x_axis = -instance.matrix.x_axis;
            instance.mesh = *copies.entry(instance.mesh).or_insert_with(|| {
                let copy = self.meshes[instance.mesh.index()].mirrored();
                MeshId::push(&mut self.meshes, copy)
            });
        }
    }

    fn extent(&self) -> Aabb {
        fn points(mesh: &Mesh) -> impl Iterator<Item = DVec3> {
            used(&mesh.positions, &mesh.indices).map(Vec3::as_dvec3)
        }
        let boxes: Vec<Aabb> = self.meshes.iter().map(|mesh| Aabb::of(points(mesh))).collect();
        let mut budget = MAX_EXACT_BOUNDS_VERTICES;
        let extents = self.instances.iter().map(|RawInstance { mesh: id, matrix, .. }| {
            let mesh = &self.meshes[id.index()];
            match budget.checked_sub(mesh.positions.len().max(mesh.indices.len() / 4)) {
                Some(left) if DMat3::from_mat4(*matrix) != DMat3::IDENTITY => {
                    budget = left;
                    Aabb::of(points(mesh).map(|point| matrix.transform_point3(point)))
                }
                _ => boxes[id.index()].transformed(matrix),
            }
        });
        extents.fold(Aabb::EMPTY, Aabb::union)
    }
}

/// Adds the uv sets that the material's textures name, and for two-sided lighting makes the winding match the normals.
fn prepare_for_material(mesh: &mut Mesh, materials: &[Material]) {
    let material = &materials[mesh.material.index()];
    let sets = material.textures().map(|texture| texture.uv_set + 1).max().unwrap_or(0);
    if mesh.uvs.len() < sets {
        mesh.uvs.resize(sets, mesh.uvs.first().cloned().unwrap_or_else(|| vec![Vec2::ZERO; mesh.positions.len()]));
    }
    if material.double_sided {
        winding::wind_to_match(mesh);
    }
}
