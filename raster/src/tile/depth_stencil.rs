//! The part of a draw's depth and stencil tests that the rasterizer runs. The fragment kernel has the rest.

use super::depth::DepthTest;
use super::planes::{Plane, plane_at};
use super::stencil::StencilTest;
use crate::context::{DrawContext, TileLayout};
use crate::simd::Vector;
use qlpipe_jit::Schedule;
use qlpipe_jit::abi::Primitive;
use qlpipe_jit::state::Depth;

#[derive(Clone, Copy)]
pub(super) struct DepthStencil {
    pub depth: Option<DepthTest>,
    /// For front and back faces.
    pub stencil: Option<[StencilTest; 2]>,
}

/// The planes of one sample.
pub(super) struct TestedPlanes<'a> {
    /// Without a depth test it is any plane, so that loops need not check for one.
    pub depths: &'a mut Plane,
    pub stencils: Option<&'a mut Plane>,
}

/// One sample of each pixel of a block, as a primitive gives it.
#[derive(Clone, Copy)]
pub(super) struct TestedBlock<V> {
    /// The block's first word in a plane.
    pub word: usize,
    /// The primitive's [`info`](Primitive::info).
    pub info: u32,
    pub depths: V,
    pub covered: V,
    /// The lanes whose stored depth is that of a primitive that comes later in drawing order.
    pub drawn_later: V,
}

#[inline(always)]
fn face_of(info: u32) -> usize {
    usize::from(info & Primitive::BACK_FACING != 0)
}

impl DepthStencil {
    pub fn new(draw: &DrawContext<'_>, planes: &TileLayout) -> Self {
        let state = &draw.pipeline.state;
        let (depth, stencil) = match draw.layout.schedule {
            Schedule::Deferred | Schedule::EarlyTests => (state.depth, state.stencil),
            Schedule::LateTests { drops_hidden: true } => {
                (state.depth.map(|depth| Depth { write: false, ..depth }), state.stencil.filter(|it| !it.writes()))
            }
            Schedule::LateTests { drops_hidden: false } => (None, None),
        };
        Self {
            depth: depth.map(|depth| DepthTest::new(depth).within(draw.bindings.raw.depth_range, planes.depth_scale)),
            stencil: stencil.map(|stencil| StencilTest::of_faces(stencil, draw.record.stencil)),
        }
    }

    /// A loop that is given this has no code for stencil.
    #[inline(always)]
    pub fn depth_only(depth: Option<DepthTest>) -> Self {
        Self { depth, stencil: None }
    }

    /// The same tests for a primitive with this [`info`](Primitive::info), with no choice of face left to a loop.
    #[inline(always)]
    pub fn for_primitive(&self, info: u32) -> Self {
        Self { depth: self.depth, stencil: self.stencil.as_ref().map(|faces| [faces[face_of(info)]; 2]) }
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.depth.is_none() && self.stencil.is_none()
    }

    /// Its planes among those of a sample, which `words` starts with.
    #[inline(always)]
    pub fn planes<'a>(&self, words: &'a mut [u32], layout: &TileLayout) -> TestedPlanes<'a> {
        let (before, stencils) = words.split_at_mut(if self.stencil.is_some() { layout.stencil } else { words.len() });
        TestedPlanes {
            depths: plane_at(before, self.depth.map_or(0, |_| layout.depth)),
            stencils: self.stencil.is_some().then(|| plane_at(stencils, 0)),
        }
    }

    /// Runs the tests, updates the planes, and returns the lanes that passed.
    #[inline(always)]
    pub fn run<V: Vector>(&self, block: TestedBlock<V>, planes: &mut TestedPlanes<'_>) -> V {
        let (Some(faces), Some(stencils)) = (&self.stencil, &mut planes.stencils) else {
            return self.test_depth(block, planes.depths);
        };
        let test = &faces[face_of(block.info)];
        let stored = V::load(&stencils[..], block.word);
        let passed_stencil = block.covered.and(test.passes(stored));
        let passed = self.test_depth(TestedBlock { covered: passed_stencil, ..block }, planes.depths);
        if let Some(updated) = test.updated(stored, [block.covered, passed_stencil, passed]) {
            updated.store(&mut stencils[..], block.word);
        }
        passed
    }

    #[inline(always)]
    fn test_depth<V: Vector>(&self, block: TestedBlock<V>, depths: &mut Plane) -> V {
        match self.depth {
            Some(test) => test.run(block.depths, [block.covered, block.drawn_later], depths, block.word),
            None => block.covered,
        }
    }
}
