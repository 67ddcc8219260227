//! The node tree: checks that it is one, places every node, and lists those of the default scene.

use glam::DMat4;
use gltf_json::{Node, Root};

use super::document::{Item, Transform};
use crate::error::{Error, Place, Result};

const MAX_DEPTH: usize = 1024;

pub(super) struct Tree {
    /// From each node's space to the scene's.
    pub(super) world: Vec<DMat4>,
    /// The visible nodes of the default scene, each before its children.
    pub(super) shown: Vec<usize>,
    /// The other nodes of the default scene.
    pub(super) hidden: Vec<usize>,
    /// All the nodes, each before its children.
    pub(super) order: Vec<usize>,
    pub(super) parents: Vec<Option<usize>>,
}

impl Tree {
    pub(super) fn new(root: &Root, transforms: &[Transform]) -> Result<Self> {
        let parents = parents(root)?;
        let tops: Vec<usize> = (0..parents.len()).filter(|&node| parents[node].is_none()).collect();
        let mut world = vec![DMat4::IDENTITY; parents.len()];
        let mut depths = vec![0; parents.len()];
        let order = descend(root, &tops);
        for &node in &order {
            let (above, depth) = parents[node].map_or((DMat4::IDENTITY, 0), |parent| (world[parent], depths[parent]));
            if depth == MAX_DEPTH {
                return Err(
                    Item("nodes", node).error(format_args!("nodes are nested over the limit of {MAX_DEPTH} deep"))
                );
            }
            (world[node], depths[node]) = (above * transforms[node].to_matrix(), depth + 1);
        }
        if let Some(node) = depths.iter().position(|&depth| depth == 0) {
            return Err(Item("nodes", node).error("its ancestors form a cycle"));
        }
        let mut is_hidden = vec![false; parents.len()];
        for &node in &order {
            is_hidden[node] = parents[node].is_some_and(|parent| is_hidden[parent]) || is_invisible(&root.nodes[node]);
        }
        let in_scene = descend(root, &scene_nodes(root)?.unwrap_or(tops));
        let (hidden, shown) = in_scene.into_iter().partition(|&node| is_hidden[node]);
        Ok(Self { world, shown, hidden, order, parents })
    }
}

/// `KHR_node_visibility`.
fn is_invisible(node: &Node) -> bool {
    let extension = node.extensions.as_ref().and_then(|all| all.others.get("KHR_node_visibility"));
    extension.is_some_and(|extension| extension["visible"] == false)
}

fn parents(root: &Root) -> Result<Vec<Option<usize>>> {
    let mut parents = vec![None; root.nodes.len()];
    for (parent, node) in root.nodes.iter().enumerate() {
        for &child in node.children.iter().flatten() {
            Item("nodes", parent).follow(root, "child", child)?;
            if let Some(other) = parents[child.value()].replace(parent).filter(|&other| other != parent) {
                let cause = format_args!(
                    "it is a child of both node {other} and node {parent}, but a node can have only one parent, and no cycle"
                );
                return Err(Item("nodes", child.value()).error(cause));
            }
        }
    }
    Ok(parents)
}

/// The top nodes of the scene that the file names, else of its first; `None` if it has no scenes.
fn scene_nodes(root: &Root) -> Result<Option<Vec<usize>>> {
    let index = root.scene.map_or(0, |scene| scene.value());
    let scene = match root.scenes.get(index) {
        Some(scene) => scene,
        None if root.scenes.is_empty() => return Ok(None),
        None => return Err(Error::at(Place::Item("scene".into()), format_args!("scene {index} does not exist"))),
    };
    let checked =
        scene.nodes.iter().map(|&node| Item("scenes", index).follow(root, "node", node).map(|_| node.value()));
    checked.collect::<Result<_>>().map(Some)
}

/// The given nodes and all below them, depth first and each once.
fn descend(root: &Root, tops: &[usize]) -> Vec<usize> {
    let mut is_listed = vec![false; root.nodes.len()];
    let mut pending: Vec<usize> = tops.iter().rev().copied().collect();
    let mut order = Vec::new();
    while let Some(node) = pending.pop() {
        if !std::mem::replace(&mut is_listed[node], true) {
            order.push(node);
            pending.extend(root.nodes[node].children.iter().flatten().rev().map(|child| child.value()));
        }
    }
    order
}
