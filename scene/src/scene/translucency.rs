//! Sorts the primitives of a pass's blended surfaces from back to front, and groups them into draws.
//!
//! The order depends only on what the surfaces are and where they lie, never on their order in the file.

use std::sync::Arc;

use glam::{DMat4, DVec2, DVec4, Vec3};
use qlpipe_api::{Draw, Mesh, Scalar, Value};
use rayon::prelude::*;

use super::SceneDraw;
use super::batching::{Batcher, CellRect};
use super::context::View;
use crate::capacity;
use crate::error::{Error, Result};
use crate::model::{self, Topology};

/// Up to this many draws cost less than it would to merge them.
const MERGE_THRESHOLD: usize = 4096;

/// How many primitives have their screen bounds in memory at once.
const BOUNDS_CHUNK: usize = 1 << 16;

/// Roughly the memory of a sorted primitive and of a draw, with what the renderer adds to each.
const PRIMITIVE_BYTES: u64 = 48;
const DRAW_BYTES: u64 = 2048;

/// Hashes of a mesh's material and of its geometry, which order surfaces that are at the same depth.
pub(crate) type Digest = [u32; 2];

/// What is needed to reorder the primitives of a mesh. Its instances share it.
pub(crate) struct SortableMesh {
    topology: Topology,
    positions: Vec<Vec3>,
    indices: Vec<u32>,
    digest: Digest,
}

/// A blended surface: one instance of a mesh.
pub(crate) struct Translucent {
    /// The index of its draw in the pass.
    pub draw: usize,
    pub mesh: Mesh,
    pub matrix: DMat4,
    pub primitives: Arc<SortableMesh>,
}

/// One primitive's place in the sorted order.
struct Entry {
    /// In view space, where the camera looks along -z, so the least is the farthest.
    z: f32,
    surface: u32,
    primitive: u32,
}

/// The primitives of one draw, in order.
struct Batch {
    surface: u32,
    primitives: Vec<u32>,
}

impl SortableMesh {
    pub fn new(mesh: &model::Mesh, digest: Digest) -> Self {
        Self { topology: mesh.topology, positions: mesh.positions.clone(), indices: mesh.indices.clone(), digest }
    }

    fn len(&self) -> u32 {
        (self.indices.len() / self.topology.corners()) as u32
    }

    fn vertices(&self, primitive: u32) -> &[u32] {
        &self.indices[primitive as usize * self.topology.corners()..][..self.topology.corners()]
    }

    fn corners(&self, primitive: u32) -> impl Iterator<Item = DVec4> {
        self.vertices(primitive).iter().map(|&vertex| self.positions[vertex as usize].as_dvec3().extend(1.0))
    }
}

/// The draws that replace those of `surfaces`, in drawing order, each with the index of the one that it is a part of.
pub(super) fn sort(surfaces: &[Translucent], draws: &[SceneDraw], view: &View) -> Result<Vec<(usize, Draw)>> {
    let count: u64 = surfaces.iter().map(|surface| u64::from(surface.primitives.len())).sum();
    let check_room = |bytes: u64| {
        let refusal = || Error::msg(format!("there is not enough memory to sort {count} blended primitives"));
        capacity::has_room(bytes).then_some(()).ok_or_else(refusal)
    };
    check_room(count * PRIMITIVE_BYTES)?;

    let mut surfaces: Vec<&Translucent> = surfaces.iter().collect();
    surfaces.sort_by_key(|surface| (surface.primitives.digest, surface.matrix.to_cols_array().map(f64::to_bits)));
    let order = sort_by_depth(&surfaces, view.view, count as usize);
    let runs = || order.chunk_by(|a, b| a.surface == b.surface);
    let batches = if runs().nth(MERGE_THRESHOLD).is_none() {
        let batch = |run: &[Entry]| Batch {
            surface: run[0].surface,
            primitives: run.iter().map(|entry| entry.primitive).collect(),
        };
        runs().map(batch).collect()
    } else {
        let project = |surface: &&Translucent| Projector::new(surface, &draws[surface.draw].draw, view);
        merge(&order, &surfaces, &surfaces.iter().map(project).collect::<Vec<_>>())
    };
    drop(order);
    check_room(batches.len() as u64 * DRAW_BYTES)?;

    let to_draw = |batch: Batch| {
        let Translucent { draw, mesh, primitives, .. } = surfaces[batch.surface as usize];
        let indices: Vec<u32> = batch.primitives.iter().flat_map(|&at| primitives.vertices(at)).copied().collect();
        (*draw, draws[*draw].draw.clone().mesh(&mesh.clone().indices(&indices)))
    };
    Ok(batches.into_par_iter().map(to_draw).collect())
}

/// Every primitive by the depth of its centroid. Ties go by the order of `surfaces`, and then by that of the mesh.
fn sort_by_depth(surfaces: &[&Translucent], view: DMat4, count: usize) -> Vec<Entry> {
    let mut order = Vec::with_capacity(count);
    for (surface, Translucent { matrix, primitives: mesh, .. }) in (0..).zip(surfaces) {
        let z_row = (view * *matrix).row(2) / mesh.topology.corners() as f64;
        let entry = |primitive| Entry { z: z_row.dot(mesh.corners(primitive).sum()) as f32, surface, primitive };
        order.par_extend((0..mesh.len()).into_par_iter().with_min_len(1 << 14).map(entry));
    }
    order
        .par_sort_unstable_by(|a, b| a.z.total_cmp(&b.z).then((a.surface, a.primitive).cmp(&(b.surface, b.primitive))));
    order
}

/// Fewer draws that give the same picture as `order`: only primitives that overlap on the screen keep their order.
fn merge(order: &[Entry], surfaces: &[&Translucent], projectors: &[Projector]) -> Vec<Batch> {
    let (mut batcher, mut batches, mut bounds) = (Batcher::new(surfaces.len()), Vec::new(), Vec::new());
    for entries in order.chunks(BOUNDS_CHUNK) {
        let project = |&Entry { surface, primitive, .. }: &Entry| {
            projectors[surface as usize].bounds(surfaces[surface as usize].primitives.corners(primitive))
        };
        entries.par_iter().map(project).collect_into_vec(&mut bounds);
        for (&Entry { surface, primitive, .. }, &bounds) in entries.iter().zip(&bounds) {
            let batch = batcher.push(surface as usize, bounds);
            if batch == batches.len() {
                batches.push(Batch { surface, primitives: Vec::new() });
            }
            batches[batch].primitives.push(primitive);
        }
    }
    batches
}

/// Finds where on the screen the primitives of one surface can draw.
struct Projector {
    to_clip: DMat4,
    /// How far a primitive reaches beyond its vertices, in normalized device coordinates.
    margin: DVec2,
}

impl Projector {
    fn new(surface: &Translucent, draw: &Draw, view: &View) -> Self {
        /// In pixels. It covers the snapping of vertices and the rounding of the vertex stage.
        const ROUNDING: f64 = 1.0 / 16.0;
        let uniform = |name: &str| match draw.get(name)? {
            Value::Scalar(value) if value.ty() == Scalar::F32 => Some(f64::from(f32::from_bits(value.bits() as u32))),
            _ => None,
        };
        let width = match (surface.primitives.topology, uniform("point_size"), uniform("point_share")) {
            (Topology::Triangles, ..) => 0.0,
            (Topology::Lines, ..) => 2.0,
            // The greater of the two sizes that `model/transform.ql` chooses between.
            (Topology::Points, Some(size), Some(share)) => size.max(share * f64::from(view.size.y)).max(1.0),
            // A user's shader may make its points any size.
            (Topology::Points, ..) => f64::INFINITY,
        };
        let to_clip = view.projection * view.view * surface.matrix;
        Self { to_clip, margin: (width + 2.0 * ROUNDING) / view.size.as_dvec2() }
    }

    /// `None` if the primitive is off the screen.
    fn bounds(&self, corners: impl Iterator<Item = DVec4>) -> Option<CellRect> {
        let (mut min, mut max, mut crosses_eye_plane) = (DVec2::INFINITY, DVec2::NEG_INFINITY, false);
        for clip in corners.map(|corner| self.to_clip * corner) {
            if clip.w > 0.0 {
                let point = DVec2::new(clip.x, clip.y) / clip.w;
                (min, max) = (min.min(point), max.max(point));
            } else {
                crosses_eye_plane = true;
            }
        }
        match (min.x <= max.x, crosses_eye_plane) {
            (false, _) => None,
            (true, true) => CellRect::covering(DVec2::NEG_ONE, DVec2::ONE),
            (true, false) => CellRect::covering(min - self.margin, max + self.margin),
        }
    }
}
