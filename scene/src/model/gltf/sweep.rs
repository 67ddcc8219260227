//! Bounds what a document's animation moves, over its whole length.
//!
//! Each animated node gets an outline, in its own space, of the vertices that it moves: those of the meshes
//! below it, and those that it influences as a joint. Only these outlines are moved through time, so the cost does not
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
use crate::framing::{Outline, Sphere, greatest_scale};

/// About how many local transforms are evaluated in all. Beyond that, times are skipped evenly.
const MAX_EVALUATIONS: usize = 1 << 20;

/// How many shapes of a morphing mesh are measured.
const MAX_SHAPES: usize = 32;

/// A joint with less weight than this hardly moves a vertex.
const MIN_WEIGHT: f32 = 0.1;

/// About how many points are transformed in each stage. The outlines are made coarser to keep within it.
const MAX_POINTS: usize = 1 << 20;

/// A node whose transform is animated. `None` stands for the scene itself.
type AnimatedNode = Option<usize>;

/// The vertices of a mesh that one joint moves. `None` stands for those that are not skinned.
type Part = Option<usize>;

type Parts = BTreeMap<Part, Outline>;

struct Sweep<'a> {
    root: &'a Root,
    storage: &'a Storage,
    rest: &'a [Transform],
    animation: &'a Animation,
    tree: Tree,
    /// For each node, the nearest animated node among itself and its ancestors, and the fixed transform to that one's space.
    animated_ancestors: Vec<(AnimatedNode, DMat4)>,
    /// If the model has strays: what is framed without them, and the time of that pose.
    subject: Option<(Sphere, f32)>,
}

/// Spheres that together hold all that moves, and its outline.
pub(super) fn bounds(
    root: &Root,
    storage: &Storage,
    rest: &[Transform],
    animation: &Animation,
    subject: Option<(Sphere, f32)>,
) -> Result<(Vec<Sphere>, Outline)> {
    let (tree, mut times) = (Tree::new(root, rest)?, animation.extreme_times());
    let mut sweep = Sweep {
        root,
        storage,
        rest,
        animation,
        tree,
        animated_ancestors: vec![(None, DMat4::IDENTITY); rest.len()],
        subject,
    };
    let mut depths = vec![0; rest.len()];
    for &node in &sweep.tree.order {
        let (above, matrix) = sweep.above(node);
        if times[node].is_empty() {
            sweep.animated_ancestors[node] = (above, matrix * rest[node].to_matrix());
        } else {
            sweep.animated_ancestors[node].0 = Some(node);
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

    let times_of = |animated: AnimatedNode| animated.map_or(&[0.0][..], |node| &times[node]);
    let (moved, mut spheres, mut swept) = (sweep.moved()?, Vec::new(), Vec::new());
    let share = MAX_POINTS / moved.keys().map(|&animated| times_of(animated).len()).sum::<usize>().max(1);
    for (animated, points) in moved {
        let has_extent = points.iter().any(|&point| point != points[0]);
        let sphere = has_extent.then(|| Sphere::of_points(points.iter().copied()));
        let outline = Outline::of(points, share);
        for &time in times_of(animated) {
            let to_world = sweep.world(animated, time.max(0.0));
            spheres.extend(sphere.and_then(|sphere| sphere.transformed(to_world)));
            add_placed(&mut swept, &outline, to_world);
        }
    }
    Ok((spheres, Outline::of(swept, Outline::MAX_POINTS)))
}

/// Appends the points of `outline` under `matrix`, and thins out the list if it has grown long.
fn add_placed(points: &mut Vec<DVec3>, outline: &Outline, matrix: DMat4) {
    // A scale of zero hides a node.
    if greatest_scale(matrix) > 0.0 {
        points.extend(outline.points().iter().map(|&point| matrix.transform_point3(point)));
    }
    if points.len() > MAX_POINTS {
        *points = Outline::of(std::mem::take(points), Outline::MAX_POINTS).points().to_vec();
    }
}

impl Sweep<'_> {
    /// The nearest animated node above this one, and the transform from the space of this one's parent to that one's.
    fn above(&self, node: usize) -> (AnimatedNode, DMat4) {
        self.tree.parents[node].map_or((None, DMat4::IDENTITY), |parent| self.animated_ancestors[parent])
    }

    /// From an animated node's space to the scene's.
    fn world(&self, mut animated: AnimatedNode, time: f64) -> DMat4 {
        let mut world = DMat4::IDENTITY;
        while let Some(node) = animated {
            let (above, fixed) = self.above(node);
            world = fixed * self.animation.transform(node, &self.rest[node], time).to_matrix() * world;
            animated = above;
        }
        world
    }

    /// What each animated node moves, in its own space. The scene has the meshes that only morph.
    fn moved(&self) -> Result<BTreeMap<AnimatedNode, Vec<DVec3>>> {
        let (mut moved, mut measured) = (BTreeMap::<_, Vec<_>>::new(), HashMap::new());
        let buffers = Buffers::new(self.root, self.storage);
        for &index in &self.tree.shown {
            let (item, node, morphs) = (Item("nodes", index), &self.root.nodes[index], self.animation.weights(index));
            let moves = self.animated_ancestors[index].0.is_some() || node.skin.is_some() || morphs.is_some();
            let Some(mesh) = node.mesh.filter(|_| moves) else { continue };
            let weight_bits = Vec::from_iter(node.weights.iter().flatten().map(|weight| weight.to_bits()));
            let joints = node.skin.map(|skin| builder::joints(&buffers, item, skin)).transpose()?.unwrap_or_default();
            let copies = builder::instances(&buffers, item, node, MAX_INSTANCES)?;
            // Which vertices are strays depends on where the node is.
            let is_shared = self.subject.is_none();
            let shape = (mesh.value(), node.skin.is_some(), weight_bits, morphs.map(std::ptr::from_ref));
            let key = (shape, (!is_shared).then_some(index));
            if !measured.contains_key(&key) {
                let owners = joints.iter().copied().enumerate().map(|(joint, owner)| (Some(joint), owner));
                let owners = owners.chain((copies.len() == 1).then(|| (None, (index, copies[0]))));
                measured.insert(key.clone(), self.measure(index, mesh.value(), &self.subject_matrices(owners))?);
            }
            for (&joint, part) in &measured[&key] {
                let places = match joint {
                    Some(joint) => Vec::from_iter(joints.get(joint).copied()),
                    None => copies.iter().map(|&copy| (index, copy)).collect(),
                };
                let outline = Outline::of(part.points().to_vec(), self.share() / places.len().max(1));
                for (owner, matrix) in places {
                    let (animated, fixed) = self.animated_ancestors[owner];
                    if animated.is_some() || morphs.is_some() {
                        add_placed(moved.entry(animated).or_default(), &outline, fixed * matrix);
                    }
                }
            }
        }
        Ok(moved)
    }

    /// How many points the mesh of one node may have.
    fn share(&self) -> usize {
        MAX_POINTS / self.tree.shown.len().max(1)
    }

    /// From the mesh's space to the scene's at the time of the subject, for each part that is held by a node under a
    /// fixed transform. It is empty if there are no strays to look for.
    fn subject_matrices(&self, owners: impl Iterator<Item = (Part, (usize, DMat4))>) -> BTreeMap<Part, DMat4> {
        let Some((_, time)) = self.subject else { return BTreeMap::new() };
        let matrix = |(node, local): (usize, DMat4)| {
            let (animated, fixed) = self.animated_ancestors[node];
            self.world(animated, time.into()) * fixed * local
        };
        // A node that is hidden by a scale of zero took no part in choosing the subject.
        owners.map(|(part, owner)| (part, matrix(owner))).filter(|(_, it)| greatest_scale(*it) > 0.0).collect()
    }

    /// The parts of a node's mesh, in all of its [shapes](Self::shapes), without what `to_subject` shows to be strays.
    fn measure(&self, node: usize, mesh: usize, to_subject: &BTreeMap<Part, DMat4>) -> Result<Parts> {
        let mut parts = BTreeMap::<Part, Vec<DVec3>>::new();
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
                            for lane in (0..4).filter(|&lane| weights[lane] >= MIN_WEIGHT) {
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
                for (part, points) in groups {
                    let outline = Outline::of(points, Outline::MAX_POINTS);
                    add_placed(parts.entry(part).or_default(), &outline, DMat4::IDENTITY);
                }
            }
        }
        let share = self.share() / parts.len().max(1);
        Ok(parts.into_iter().map(|(part, points)| (part, Outline::of(points, share))).collect())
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
