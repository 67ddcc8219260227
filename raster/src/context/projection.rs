//! The viewport transform.

use crate::record::Viewport;
use glam::Vec2;
use qlpipe_jit::abi::SUBPIXEL_BITS;

/// How far from the viewport's centre a vertex may be, in pixels, before it must be clipped. No edge is then longer
/// than 2^23 sub-pixel steps along an axis, so its function changes by less than 2^30 over a tile.
const GUARD_BAND: f32 = 16000.0;

/// How far z/w may go when depth is not clipped. A primitive's plane of depth stays finite within this.
const UNCLIPPED_RANGE: f32 = 1e12;

/// A viewport, as the numbers that projection needs.
pub(crate) struct Projection {
    /// From x/w and y/w to sub-pixel steps.
    pub scale: Vec2,
    pub centre: Vec2,
    /// The greatest x/w and y/w within the guard band.
    pub guard: Vec2,
    /// The least and greatest z/w that is not clipped.
    pub z_range: [f32; 2],
    pub near: f32,
    pub depth_range: f32,
}

impl Projection {
    pub fn new(Viewport { origin, size, depth: [near, far] }: Viewport, clips_depth: bool) -> Self {
        let (half, steps) = (0.5 * size, (1 << SUBPIXEL_BITS) as f32);
        let guard = (GUARD_BAND / half.abs()).min(Vec2::splat(GUARD_BAND));
        Self {
            scale: steps * half * Vec2::new(1.0, -1.0),
            centre: steps * (origin + half),
            guard,
            z_range: if clips_depth { [0.0, 1.0] } else { [-UNCLIPPED_RANGE, UNCLIPPED_RANGE] },
            near,
            depth_range: far - near,
        }
    }
}
