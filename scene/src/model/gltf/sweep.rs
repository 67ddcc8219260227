//! Bounds what a document's animation moves, over its whole length.
//!
//! Each animated node gets a bounding volume, in its own space, for the vertices that it carries: those of the meshes
//! below it, and those that it influences as a joint. Only these volumes are moved through time, so the cost does not
//! grow with keys times vertices.

use std::collections::{BTreeMap, HashMap};

use glam::{DMat4, DVec3};
use gltf_json::Root;

use super::accessor::Buffers;
use super::animation::Animation;
use super::builder::{self, MAX_INSTANCES};
use super::document::{Item, Transform};
use super::primitive;
use super::storage::Storage;
use super::tree::Tree;
use crate::error::Result;
use crate::framing::{Aabb, Sphere, greatest_scale};

/// About how many local transforms are evaluated in all. Beyond that, times are skipped evenly.
const MAX_EVALUATIONS: usize = 1 << 20;

/// How many shapes of a morphing mesh are measured.
const MAX_SHAPES: usize = 32;

/// A joint with less weight than this hardly moves a vertex.
const LEAST_WEIGHT: f32 = 0.1;

/// A box, and a radius about its centre. Either may be the tighter bound.
#[derive(Clone, Copy)]
struct Volume {
    bounds: Aabb,
    radius: f64,
}

/// A node whose transform is animated. `None` stands for the scene itself.
type Carrier = Option<usize>;

/// The vertices of a mesh that one joint moves. `None` stands for those that are not skinned.
type Part = Option<usize>;

type Parts = BTreeMap<Part, Vec<Volume>>;

struct Sweep<'a> {
    root: &'a Root,
    storage: &'a Storage,
    rest: &'a [Transform],
    animation: &'a Animation,
    tree: Tree,
    /// For each node, the nearest carrier among itself and its ancestors, and the fixed transform to that one's space.
    carriers: Vec<(Carrier, DMat4)>,
    /// If the model has strays: what is framed without them, and the time of that pose.
    subject: Option<(Sphere, f32)>,
}

/// Spheres that together hold all that moves.
pub(super) fn spheres(
    root: &Root,
    storage: &Storage,
    rest: &[Transform],
    animation: &Animation,
    subject: Option<(Sphere, f32)>,
) -> Result<Vec<Sphere>> {
    let (tree, mut times) = (Tree::new(root, rest)?, animation.extreme_times());
    let mut sweep =
        Sweep { root, storage, rest, animation, tree, carriers: vec![(None, DMat4::IDENTITY); rest.len()], subject };
    let mut depths = vec![0; rest.len()];
    for &node in &sweep.tree.order {
        let (above, matrix) = sweep.above(node);
        if times[node].is_empty() {
            sweep.carriers[node] = (above, matrix * rest[node].to_matrix());
        } else {
            sweep.carriers[node].0 = Some(node);
            depths[node] = 1 + above.map_or(0, |above| depths[above]);
        }
    }

    let most_times = (MAX_EVALUATIONS / depths.iter().sum::<usize>().max(1)).max(8);
    for &node in sweep.tree.order.iter().filter(|&&node| depths[node] > 0) {
        let mut all = [&times[node][..], sweep.above(node).0.map_or(&[][..], |above| &times[above])].concat();
        all.sort_by(f64::total_cmp);
        all.dedup();
        times[node] = all.iter().copied().step_by(all.len().div_ceil(most_times)).collect();
    }

    let mut spheres = Vec::new();
    for (carrier, volumes) in sweep.volumes()? {
        let (volume, times) = (Volume::enclosing(&volumes), carrier.map_or(&[0.0][..], |node| &times[node]));
        let placed = times.iter().map(|&time| volume.transformed(sweep.world(carrier, time.max(0.0))).sphere());
        // A scale of zero hides a node.
        spheres.extend(placed.filter(|sphere| sphere.radius.is_normal() && sphere.center.is_finite()));
    }
    Ok(spheres)
}

impl Sweep<'_> {
    /// The carrier of a node's parent, and the transform from the parent's space to the carrier's.
    fn above(&self, node: usize) -> (Carrier, DMat4) {
        self.tree.parents[node].map_or((None, DMat4::IDENTITY), |parent| self.carriers[parent])
    }

    /// From a carrier's space to the scene's.
    fn world(&self, mut carrier: Carrier, time: f64) -> DMat4 {
        let mut world = DMat4::IDENTITY;
        while let Some(node) = carrier {
            let (above, fixed) = self.above(node);
            world = fixed * self.animation.transform(node, &self.rest[node], time).to_matrix() * world;
            carrier = above;
        }
        world
    }

    /// What each carrier moves, in its own space. The scene has the meshes that only morph.
    fn volumes(&self) -> Result<BTreeMap<Carrier, Vec<Volume>>> {
        let (mut volumes, mut measured) = (BTreeMap::<_, Vec<_>>::new(), HashMap::new());
        let buffers = Buffers::new(self.root, self.storage);
        for &index in &self.tree.shown {
            let (item, node, morphs) = (Item("nodes", index), &self.root.nodes[index], self.animation.weights(index));
            let moves = self.carriers[index].0.is_some() || node.skin.is_some() || morphs.is_some();
            let Some(mesh) = node.mesh.filter(|_| moves) else { continue };
            let weight_bits = Vec::from_iter(node.weights.iter().flatten().map(|weight| weight.to_bits()));
            let joints = node.skin.map(|skin| builder::joints(&buffers, item, skin)).transpose()?.unwrap_or_default();
            let copies = builder::instances(&buffers, item, node, MAX_INSTANCES)?;
            // Which vertices are strays depends on where the node is.
            let is_shared = self.subject.is_none();
            let shape = (mesh.value(), node.skin.is_some(), weight_bits, morphs.map(std::ptr::from_ref));
            let key = (shape, (!is_shared).then_some(index));
            if !measured.contains_key(&key) {
                let holders = joints.iter().copied().enumerate().map(|(joint, holder)| (Some(joint), holder));
                let holders = holders.chain((copies.len() == 1).then(|| (None, (index, copies[0]))));
                measured.insert(key.clone(), self.measure(index, mesh.value(), &self.subject_matrices(holders))?);
            }
            for (&joint, parts) in &measured[&key] {
                let places = match joint {
                    Some(joint) => Vec::from_iter(joints.get(joint).copied()),
                    None => copies.iter().map(|&copy| (index, copy)).collect(),
                };
                let volume = Volume::enclosing(parts);
                for (holder, matrix) in places {
                    let (carrier, fixed) = self.carriers[holder];
                    if carrier.is_some() || morphs.is_some() {
                        volumes.entry(carrier).or_default().push(volume.transformed(fixed * matrix));
                    }
                }
            }
        }
        Ok(volumes)
    }

    /// From the mesh's space to the scene's at the time of the subject, for each part that is held by a node under a
    /// fixed transform. It is empty if there are no strays to look for.
    fn subject_matrices(&self, holders: impl Iterator<Item = (Part, (usize, DMat4))>) -> BTreeMap<Part, DMat4> {
        let Some((_, time)) = self.subject else { return BTreeMap::new() };
        let matrix = |(node, local): (usize, DMat4)| {
            let (carrier, fixed) = self.carriers[node];
            self.world(carrier, time.into()) * fixed * local
        };
        // A node that is hidden by a scale of zero took no part in choosing the subject.
        holders.map(|(part, holder)| (part, matrix(holder))).filter(|(_, it)| greatest_scale(*it) > 0.0).collect()
    }

    /// The parts of a node's mesh, in all of its [shapes](Self::shapes), without what `to_subject` shows to be strays.
    fn measure(&self, node: usize, mesh: usize, to_subject: &BTreeMap<Part, DMat4>) -> Result<Parts> {
        let mut parts = Parts::new();
        for weights in self.shapes(node, mesh) {
            // Each shape may decode as much as a pose may.
            let buffers = Buffers::new(self.root, self.storage);
            for primitive in &self.root.meshes[mesh].primitives {
                let (points, influences) = primitive::read_points(&buffers, Item("meshes", mesh), primitive, &weights)?;
                let mut groups = BTreeMap::<Part, Vec<DVec3>>::new();
                if influences.is_empty() || self.root.nodes[node].skin.is_none() {
                    groups.insert(None, points);
                } else {
                    for (joints, weights) in &influences {
                        for ((&point, joints), weights) in points.iter().zip(joints).zip(weights) {
                            for lane in (0..4).filter(|&lane| weights[lane] >= LEAST_WEIGHT) {
                                groups.entry(Some(joints[lane] as usize)).or_default().push(point);
                            }
                        }
                    }
                }
                for (part, points) in &mut groups {
                    if let Some((matrix, (subject, _))) = to_subject.get(part).zip(self.subject) {
                        points
                            .retain(|&it| matrix.transform_point3(it).distance(subject.center) < 2.0 * subject.radius);
                    }
                }
                for (joint, volume) in groups.iter().filter_map(|(&joint, points)| Some((joint, Volume::of(points)?))) {
                    parts.entry(joint).or_default().push(volume);
                }
            }
        }
        Ok(parts)
    }

    /// The morph weights to measure a node's mesh with: its fixed ones, or those at which a target's weight peaks.
    fn shapes(&self, node: usize, mesh: usize) -> Vec<Vec<f64>> {
        let Some(track) = self.animation.weights(node) else {
            let fixed = self.root.nodes[node].weights.as_ref().or(self.root.meshes[mesh].weights.as_ref());
            return vec![fixed.into_iter().flatten().map(|&weight| weight.into()).collect()];
        };
        let mut peaks: Vec<(f64, f64)> = track.extremes().into_iter().flatten().collect();
        peaks.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
        let mut times = Vec::new();
        for (time, _) in peaks {
            if times.len() < MAX_SHAPES && !times.contains(&time) {
                times.push(time);
            }
        }
        times.into_iter().map(|time| track.sample(time)).collect()
    }
}

impl Volume {
    fn of(points: &[DVec3]) -> Option<Self> {
        let bounds = Some(Aabb::of(points.iter().copied())).filter(|bounds| !bounds.is_empty())?;
        let squares = points.iter().filter(|point| point.is_finite()).map(|it| it.distance_squared(bounds.center()));
        Some(Self { bounds, radius: squares.fold(0.0, f64::max).sqrt() })
    }

    fn enclosing(volumes: &[Self]) -> Self {
        let bounds = volumes.iter().fold(Aabb::EMPTY, |all, volume| all.union(volume.bounds));
        let reach = volumes.iter().map(|volume| volume.sphere().reach_from(bounds.center())).fold(0.0, f64::max);
        Self { bounds, radius: reach.min(0.5 * bounds.size().length()) }
    }

    fn transformed(self, matrix: DMat4) -> Self {
        let center = matrix.transform_point3(self.bounds.center());
        let corners = || self.bounds.corners().map(|corner| matrix.transform_point3(corner));
        let by_box = corners().map(|corner| corner.distance_squared(center)).fold(0.0, f64::max).sqrt();
        Self { bounds: Aabb::of(corners()), radius: by_box.min(self.radius * greatest_scale(matrix)) }
    }

    fn sphere(self) -> Sphere {
        Sphere { center: self.bounds.center(), radius: self.radius }
    }
}
