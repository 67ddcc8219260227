//! Turns the nodes of a document, in one pose, into instances of meshes and cameras.

use std::collections::HashMap;
use std::rc::Rc;

use glam::{DMat4, DVec3};
use gltf_json::{Index, Node};
use serde::Deserialize;

use super::accessor::Buffers;
use super::document::{Item, Transform};
use super::primitive::{self, Deformation, Geometry};
use super::{PrimitiveKey, RigidMeshes, light};
use crate::error::Result;
use crate::model::raw::{RawInstance, RawModel};
use crate::model::{Camera, MaterialId, Mesh, MeshId, Object, ObjectId, Projection};

pub(super) const MAX_INSTANCES: usize = 1 << 20;

/// Each instance is a draw of its own, which takes about this much.
const DRAW_BYTES: u64 = 3 << 10;

pub(super) struct Builder<'a> {
    buffers: &'a Buffers<'a>,
    materials: &'a HashMap<PrimitiveKey, MaterialId>,
    rigid: Option<&'a mut RigidMeshes>,
    world: Vec<DMat4>,
    /// Nodes with the same mesh, skin and morph weights share its primitives.
    primitives: HashMap<MeshKey, Rc<[LoadedPrimitive]>>,
    raw: RawModel,
}

/// All that decides the geometry of a node.
#[derive(PartialEq, Eq, Hash)]
struct MeshKey {
    mesh: usize,
    skin: Option<usize>,
    weight_bits: Vec<u64>,
}

/// A primitive that has been read.
struct LoadedPrimitive {
    mesh: MeshId,
    origin: DVec3,
    is_skinned: bool,
}

/// `EXT_mesh_gpu_instancing`.
#[derive(Deserialize)]
struct Instancing {
    attributes: HashMap<String, Index<gltf_json::Accessor>>,
}

impl<'a> Builder<'a> {
    /// `world` goes from each node's space to the scene's.
    pub(super) fn new(
        buffers: &'a Buffers<'a>,
        materials: &'a HashMap<PrimitiveKey, MaterialId>,
        rigid: Option<&'a mut RigidMeshes>,
        world: Vec<DMat4>,
    ) -> Self {
        Self { buffers, materials, rigid, world, primitives: HashMap::new(), raw: RawModel::default() }
    }

    pub(super) fn into_raw(mut self) -> RawModel {
        self.raw.cameras.sort_by_key(|(_, camera)| camera.index);
        self.raw
    }

    /// Places the mesh of a node, with the morph weights that an animation gives it, if any does.
    pub(super) fn add_mesh(&mut self, index: usize, animated: Option<&[f64]>) -> Result<()> {
        let root = self.buffers.root;
        let (item, node) = (Item("nodes", index), &root.nodes[index]);
        let Some(mesh_index) = node.mesh else { return Ok(()) };
        let mesh = item.follow(root, "mesh", mesh_index)?;
        let resting = node.weights.as_ref().or(mesh.weights.as_ref()).into_iter().flatten();
        let weights = animated.map_or_else(|| resting.map(|&weight| weight.into()).collect(), <[f64]>::to_vec);
        self.buffers.charge::<f64>(item, weights.len())?;
        let weight_bits = weights.iter().map(|weight| weight.to_bits()).collect();
        let key = MeshKey { mesh: mesh_index.value(), skin: node.skin.map(|skin| skin.value()), weight_bits };
        let primitives = match self.primitives.get(&key) {
            Some(known) => Rc::clone(known),
            None => {
                let joints = node.skin.map(|skin| self.joint_matrices(item, skin)).transpose()?.unwrap_or_default();
                let primitives = self.read_primitives(key.mesh, &Deformation { weights: &weights, joints: &joints })?;
                Rc::clone(self.primitives.entry(key).or_insert(primitives))
            }
        };

        let name = node.name.as_ref().or(mesh.name.as_ref()).cloned().unwrap_or_default();
        self.buffers.charge::<u8>(item, name.len())?;
        let object = ObjectId::push(&mut self.raw.objects, Object { name });
        let room = (MAX_INSTANCES - self.raw.instances.len()) / primitives.len().max(1);
        for instance in instances(self.buffers, item, node, room)? {
            self.buffers.charge::<RawInstance>(item, primitives.len())?;
            self.raw.instances.extend(primitives.iter().map(|primitive| {
                let place = if primitive.is_skinned { DMat4::IDENTITY } else { self.world[index] * instance };
                RawInstance { mesh: primitive.mesh, matrix: place * DMat4::from_translation(primitive.origin), object }
            }));
        }
        match self.buffers.storage.max_decoded_bytes {
            Some(limit) if self.raw.instances.len() as u64 * DRAW_BYTES > limit => {
                Err(item.error(format_args!("it takes the model's draws over the limit of {limit} bytes")))
            }
            _ => Ok(()),
        }
    }

    fn read_primitives(&mut self, mesh: usize, deformation: &Deformation<'_>) -> Result<Rc<[LoadedPrimitive]>> {
        let item = Item("meshes", mesh);
        let mut primitives = Vec::new();
        let is_rigid = deformation.weights.is_empty() && deformation.joints.is_empty();
        let mut kept = self.rigid.as_mut().filter(|_| is_rigid);
        for (position, json) in self.buffers.root.meshes[mesh].primitives.iter().enumerate() {
            self.buffers.charge::<Mesh>(item, 1)?;
            let key = (mesh, position);
            let geometry = match kept.as_ref().and_then(|kept| kept.get(&key)) {
                Some(known) => Some(known.clone()),
                None => primitive::read(self.buffers, item, json, deformation)?,
            };
            let Some(geometry) = geometry else { continue };
            if let Some(kept) = &mut kept {
                kept.entry(key).or_insert_with(|| geometry.clone());
            }
            let Geometry { mut mesh, origin, is_skinned } = geometry;
            mesh.material = self.materials[&key];
            primitives.push(LoadedPrimitive { mesh: MeshId::push(&mut self.raw.meshes, mesh), origin, is_skinned });
        }
        Ok(primitives.into())
    }

    /// From the bind pose to the scene, for each joint of a skin.
    fn joint_matrices(&self, user: Item, skin: Index<gltf_json::Skin>) -> Result<Vec<DMat4>> {
        Ok(joints(self.buffers, user, skin)?.into_iter().map(|(node, inverse)| self.world[node] * inverse).collect())
    }

    pub(super) fn add_light(&mut self, node: usize) -> Result<()> {
        self.raw.lights.extend(light::of_node(self.buffers.root, node, self.world[node])?);
        Ok(())
    }

    pub(super) fn add_camera(&mut self, node: usize) -> Result<()> {
        let root = self.buffers.root;
        let Some(index) = root.nodes[node].camera else { return Ok(()) };
        let (json, item) = (Item("nodes", node).follow(root, "camera", index)?, Item("cameras", index.value()));
        let (projection, near, far) = match (&json.perspective, &json.orthographic) {
            (Some(lens), _) if lens.yfov > 0.0 && lens.yfov < std::f32::consts::PI && lens.znear > 0.0 => {
                let aspect = lens.aspect_ratio.filter(|&aspect| aspect > 0.0);
                (Projection::Perspective { vertical_fov: lens.yfov, aspect }, lens.znear, lens.zfar)
            }
            (_, Some(lens)) if lens.xmag.is_normal() && lens.ymag.is_normal() => (
                Projection::Orthographic { half_width: lens.xmag.abs(), half_height: lens.ymag.abs() },
                lens.znear,
                Some(lens.zfar),
            ),
            _ => return Err(item.error("it has no usable projection")),
        };
        // A camera ignores its node's scale.
        let world = self.world[node];
        let back = world.z_axis.truncate().normalize_or_zero();
        let right = world.y_axis.truncate().cross(back).try_normalize();
        let right = right.ok_or_else(|| Item("nodes", node).error("its camera has no direction"))?;
        let matrix = DMat4::from_cols(right.extend(0.0), back.cross(right).extend(0.0), back.extend(0.0), world.w_axis);
        let name = json.name.as_ref().or(root.nodes[node].name.as_ref()).cloned().unwrap_or_default();
        let node_name = root.nodes[node].name.clone().unwrap_or_default();
        self.buffers.charge::<u8>(item, name.len() + node_name.len())?;
        let (index, far) = (index.value(), far.filter(|&far| far > near));
        let camera = Camera { index, name, node_name, matrix: matrix.as_mat4(), projection, near, far };
        self.raw.cameras.push((matrix, camera));
        Ok(())
    }
}

/// The node and the inverse bind matrix of each joint of a skin.
pub(super) fn joints(buffers: &Buffers<'_>, user: Item, index: Index<gltf_json::Skin>) -> Result<Vec<(usize, DMat4)>> {
    let (skin, item) = (user.follow(buffers.root, "skin", index)?, Item("skins", index.value()));
    buffers.charge::<DMat4>(item, skin.joints.len())?;
    let inverses = match skin.inverse_bind_matrices {
        Some(inverses) => (buffers.accessor(item, "inverseBindMatrices", inverses, 16..=16)?)
            .pick(&Vec::from_iter(0..skin.joints.len() as u32), |columns| DMat4::from_cols_array(&columns))?,
        None => vec![DMat4::IDENTITY; skin.joints.len()],
    };
    let checked = |(&joint, inverse): (&Index<Node>, _)| {
        item.follow(buffers.root, "joint", joint).map(|_: &Node| (joint.value(), inverse))
    };
    skin.joints.iter().zip(inverses).map(checked).collect()
}

/// The transform of each instance of a node's mesh, in the node's space. More than `room` of them are an error.
pub(super) fn instances(buffers: &Buffers<'_>, item: Item, node: &Node, room: usize) -> Result<Vec<DMat4>> {
    let extensions = node.extensions.as_ref().map(|extensions| &extensions.others);
    let instancing = item.extension::<Instancing>(extensions, "EXT_mesh_gpu_instancing")?;
    let attribute = |name: &str, width: usize| {
        let index = instancing.as_ref().and_then(|instancing| instancing.attributes.get(name));
        index.map(|&index| buffers.accessor(item, name, index, width..=width)).transpose()
    };
    let accessors = [attribute("TRANSLATION", 3)?, attribute("ROTATION", 4)?, attribute("SCALE", 3)?];
    let count = accessors.iter().flatten().map(|accessor| accessor.count).fold(1, usize::max);
    if count > room {
        return Err(item.error(format_args!("it takes the model over the limit of {MAX_INSTANCES} instances")));
    }
    let [translations, rotations, scales] =
        accessors.map(|accessor| accessor.map_or(Ok(Vec::new()), |accessor| accessor.all(|value: [f64; 4]| value)));
    let (translations, rotations, scales) = (translations?, rotations?, scales?);
    buffers.charge::<DMat4>(item, count)?;
    let xyz = |&[x, y, z, _]: &[f64; 4]| [x, y, z];
    let copy = |at: usize| Transform {
        matrix: None,
        translation: translations.get(at).map(xyz),
        rotation: rotations.get(at).copied(),
        scale: scales.get(at).map(xyz),
    };
    Ok((0..count).map(|at| copy(at).to_matrix()).collect())
}
