//! Puts the primitives of blended surfaces in order from back to front, across all the draws of a pass.

use std::sync::Arc;

use glam::{DMat4, Vec3};
use qlpipe_api::Mesh;
use rayon::prelude::*;

use crate::model;

/// Surfaces that interleave more often than this are each drawn whole, since every run costs a draw.
const MAX_RUNS: usize = 4096;

/// More primitives than this, counting each instance's, are not sorted one by one.
const MAX_SORTED: usize = 1 << 24;

/// What is needed to reorder a mesh.
pub(crate) struct Primitives {
    corners: usize,
    indices: Vec<u32>,
    centers: Vec<Vec3>,
    middle: Vec3,
}

/// A draw whose order matters.
pub(crate) struct Translucent {
    /// Its position in the pass.
    pub draw: usize,
    pub mesh: Mesh,
    pub matrix: DMat4,
    pub primitives: Arc<Primitives>,
}

impl Primitives {
    pub fn of(mesh: &model::Mesh) -> Self {
        let corners = mesh.topology.corners();
        let center =
            |indices: &[u32]| indices.iter().map(|&index| mesh.positions[index as usize] / corners as f32).sum();
        let centers: Vec<Vec3> = mesh.indices.chunks(corners).map(center).collect();
        let middle = centers.iter().map(|&center| center / centers.len() as f32).sum();
        Self { corners, indices: mesh.indices.clone(), centers, middle }
    }
}

/// Runs of primitives in the order in which to draw them, each with the position of its draw.
pub(super) fn sort(surfaces: &[Translucent], view: DMat4) -> Vec<(usize, Mesh)> {
    // The camera looks along -z, so the farthest comes first.
    let z_rows: Vec<_> = surfaces.iter().map(|surface| (view * surface.matrix).row(2)).collect();
    let z = |surface: usize, point: Vec3| z_rows[surface].dot(point.as_dvec3().extend(1.0)) as f32;
    let mut whole: Vec<usize> = (0..surfaces.len()).collect();
    whole.sort_by(|&a, &b| z(a, surfaces[a].primitives.middle).total_cmp(&z(b, surfaces[b].primitives.middle)));
    if surfaces.iter().map(|surface| surface.primitives.centers.len()).sum::<usize>() > MAX_SORTED {
        return whole.into_iter().map(|surface| (surfaces[surface].draw, surfaces[surface].mesh.clone())).collect();
    }

    let each = whole.iter().zip(0u32..).flat_map(|(&surface, rank)| {
        surfaces[surface].primitives.centers.iter().zip(0u32..).map(move |(&center, at)| (z(surface, center), rank, at))
    });
    let mut order: Vec<(f32, u32, u32)> = each.collect();
    order.par_sort_by(|a, b| a.0.total_cmp(&b.0));
    if order.chunk_by(|a, b| a.1 == b.1).count() > MAX_RUNS {
        order.par_sort_by_key(|&(_, rank, _)| rank);
    }
    let run = |run: &[(f32, u32, u32)]| {
        let Translucent { draw, mesh, primitives, .. } = &surfaces[whole[run[0].1 as usize]];
        let corners =
            |&(.., at): &(f32, u32, u32)| &primitives.indices[at as usize * primitives.corners..][..primitives.corners];
        (*draw, mesh.clone().indices(&run.iter().flat_map(corners).copied().collect::<Vec<_>>()))
    };
    order.chunk_by(|a, b| a.1 == b.1).map(run).collect()
}
