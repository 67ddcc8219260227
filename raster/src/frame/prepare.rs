//! Checks a draw against its pass, and works out what is the same for all its primitives.

use super::call::Bound;
use crate::api::Compiled;
use crate::error::require;
use crate::geometry::Projection;
use crate::resource::Meshlet;
use crate::tile::{Bounds, Planes};
use crate::{Draw, Mesh, Result, Topology, Viewport};
use glam::UVec2;
use qlpipe_jit::Layout;

/// A draw that is known to be right.
pub(crate) struct Prepared<'a> {
    /// Its position in the pass.
    pub index: usize,
    pub pipeline: &'a Compiled,
    pub layout: &'a Layout,
    pub topology: Topology,
    pub projection: Projection,
    /// The pixels within the image, the viewport and the scissor.
    pub bounds: Bounds,
    /// `None` covers the whole image.
    meshlets: Option<&'a [Meshlet]>,
    instances: u32,
    pub(super) bound: Bound<'a>,
}

impl<'a> Prepared<'a> {
    pub(super) fn new(index: usize, draw: &'a Draw, size: UVec2, planes: &Planes, loop_budget: i32) -> Result<Self> {
        let (pipeline, streams) = (&*draw.pipeline.0, draw.check()?);
        let formats = || pipeline.state.targets.iter().map(|target| target.format);
        require!(
            pipeline.state.targets.is_empty() || formats().eq(planes.color_formats()),
            "the pipeline was made for the colour targets {:?}, but the pass has {:?}",
            formats().collect::<Vec<_>>(),
            planes.color_formats().collect::<Vec<_>>()
        );
        let (own, first) = (pipeline.state.samples.count(), planes.samples.count());
        require!(own == first, "the pipeline has {own} samples for each pixel, but that of the first draw has {first}");

        let viewport = draw.viewport.unwrap_or(Viewport::new(0.0, 0.0, size.x as f32, size.y as f32));
        let [min, max] =
            [viewport.origin, viewport.origin + viewport.size].map(|edge| edge.map(|at| (at - 0.5).ceil()).as_ivec2());
        let mut bounds = Bounds::of_size(size).meet(Bounds { min, max });
        if let Some(scissor) = draw.scissor {
            let origin = UVec2::new(scissor.x, scissor.y);
            let [min, max] = [origin, origin.saturating_add(UVec2::new(scissor.width, scissor.height))]
                .map(|at| at.min(size).as_ivec2());
            bounds = bounds.meet(Bounds { min, max });
        }
        let meshlets = draw.mesh.as_ref().map(Mesh::meshlets);
        Ok(Self {
            index,
            pipeline,
            layout: &pipeline.kernels.layout,
            topology: draw.mesh.as_ref().map(Mesh::topology).unwrap_or_default(),
            projection: Projection::new(viewport),
            bounds,
            meshlets,
            instances: if bounds.is_empty() || meshlets.is_some_and(<[_]>::is_empty) { 0 } else { draw.instances },
            bound: Bound::new(draw, streams, loop_budget),
        })
    }

    /// How many instances can show.
    pub fn instances(&self) -> u32 {
        self.instances
    }

    /// What one instance is made of: meshlets, or `None` for the whole image.
    pub fn parts(&self) -> impl Iterator<Item = Option<&'a Meshlet>> + use<'a> {
        let whole_image = self.meshlets.is_none().then_some(None);
        self.meshlets.unwrap_or_default().iter().map(Some).chain(whole_image)
    }
}
