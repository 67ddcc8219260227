//! Refuses a frame that would take days, before any of it is drawn.

use super::{Scene, SceneDraw};
use crate::error::{Error, Result};

/// The most that the draws and dispatches of one frame may ask for.
const MAX_FRAME: Work = Work {
    instances: 1 << 28,
    vertices: 1 << 32,
    pixels: 1 << 38,
    invocations: 1 << 38,
    passes: Work::MAX_PASSES as u64,
};

/// The most frames that feedback may draw just to reach the one that was asked for.
const MAX_EARLIER_FRAMES: u32 = 100_000;

/// The most that those may ask for together.
const MAX_EARLIER: Work =
    Work { instances: 1 << 34, vertices: 1 << 38, pixels: 1 << 38, invocations: 1 << 38, passes: 1 << 28 };

/// What is known of the cost of some draws and dispatches before their shaders run.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Work {
    pub instances: u64,
    /// Vertices or indices, counting each instance's.
    pub vertices: u64,
    /// Those that are cleared or covered whatever the geometry is.
    pub pixels: u64,
    /// Of compute stages.
    pub invocations: u64,
    /// Counting each iteration.
    pub passes: u64,
}

impl Work {
    /// The most passes that a frame runs, counting each iteration.
    pub const MAX_PASSES: u32 = 1 << 20;

    pub fn of_draw(instances: u32, vertices: usize) -> Self {
        Self {
            instances: instances.into(),
            vertices: u64::from(instances).saturating_mul(vertices as u64),
            ..Self::default()
        }
    }

    /// Adds `count` times `other` to the work of a frame. The error names the limit that this takes it over.
    pub fn add_to_frame(&mut self, other: Self, count: u32) -> std::result::Result<(), String> {
        let add = |sum: &mut u64, each: u64| *sum = sum.saturating_add(each.saturating_mul(count.into()));
        add(&mut self.instances, other.instances);
        add(&mut self.vertices, other.vertices);
        add(&mut self.pixels, other.pixels);
        add(&mut self.invocations, other.invocations);
        add(&mut self.passes, other.passes);
        self.check(1, MAX_FRAME).map_err(|excess| format!("a frame would take {excess}"))
    }

    fn check(self, frames: u32, limit: Self) -> std::result::Result<(), String> {
        let counts = [
            (self.instances, limit.instances, "instances"),
            (self.vertices, limit.vertices, "vertices"),
            (self.pixels, limit.pixels, "pixels"),
            (self.invocations, limit.invocations, "invocations"),
            (self.passes, limit.passes, "passes"),
        ];
        counts.into_iter().try_for_each(|(each, limit, what)| match each.saturating_mul(frames.into()) {
            count if count > limit => Err(format!("{count} {what}, over the limit of {limit}")),
            _ => Ok(()),
        })
    }
}

impl Scene {
    /// Checks a frame of this size, for which feedback must first draw `earlier` others.
    pub(super) fn check_work(&self, size: glam::UVec2, earlier: u32) -> Result<()> {
        let mut frame = Work::default();
        for pass in &self.passes {
            let pixels =
                pass.target(&self.targets).map_or(0, |it| it.size_for(size).as_dvec2().element_product() as u64);
            let is_full_screen = |draw: &&SceneDraw| !draw.draw.pipeline().shader().has_vertex_stage();
            let layers: u64 = pass.draws.iter().filter(is_full_screen).map(|draw| draw.work.instances).sum();
            let cover = Work { pixels: pixels.saturating_mul(layers.max(1)), passes: 1, ..Work::default() };
            let dispatches =
                pass.dispatches.iter().map(|it| it.grid.work(it.dispatch.pipeline().shader(), &self.targets, size));
            let mut parts = pass.draws.iter().map(|draw| draw.work).chain(dispatches).chain([cover]);
            parts.try_for_each(|work| frame.add_to_frame(work, pass.run_count)).map_err(Error::msg)?;
        }
        let checked = match earlier {
            ..=MAX_EARLIER_FRAMES => frame.check(earlier, MAX_EARLIER),
            _ => Err(format!("over the limit of {MAX_EARLIER_FRAMES} frames")),
        };
        checked.map_err(|excess| {
            Error::msg(format!("the scene has feedback, so it must first draw every earlier frame: that is {excess}"))
        })
    }
}
