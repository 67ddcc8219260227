//! A dispatch of a scene, whose grid may follow the size of a target.

use glam::{UVec2, UVec3};
use qlpipe_api::{ComputePass, Dispatch, Renderer, Shader};

use super::context::{RunContext, RunLog};
use super::uniforms::UniformSources;
use super::{AutoUniforms, SceneBuffer, SceneTarget, TargetId, Work};
use crate::error::{Excerpt, Result};

/// How large a dispatch is.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Grid {
    pub size: GridSize,
    pub unit: GridUnit,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum GridSize {
    Fixed(UVec3),
    /// One for each pixel of each layer.
    Target(TargetId),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum GridUnit {
    Workgroups,
    /// They are rounded up to whole workgroups.
    Invocations,
}

impl Grid {
    fn workgroups(self, shader: &Shader, targets: &[SceneTarget], picture: UVec2) -> UVec3 {
        let count = match self.size {
            GridSize::Fixed(count) => count,
            GridSize::Target(TargetId(target)) => targets[target].texel_counts(picture),
        };
        let per_workgroup =
            shader.workgroup_size().filter(|_| self.unit == GridUnit::Invocations).unwrap_or(UVec3::ONE);
        [0, 1, 2].map(|axis| count[axis].div_ceil(per_workgroup[axis])).into()
    }

    pub fn work(self, shader: &Shader, targets: &[SceneTarget], picture: UVec2) -> Work {
        let factors = [self.workgroups(shader, targets, picture), shader.workgroup_size().unwrap_or(UVec3::ONE)];
        let invocations = factors.iter().flat_map(UVec3::to_array).map(u64::from).fold(1, u64::saturating_mul);
        Work { invocations, ..Work::default() }
    }
}

pub(crate) struct SceneDispatch {
    pub dispatch: Dispatch,
    pub uniforms: AutoUniforms,
    pub grid: Grid,
    /// Where the scene file describes it.
    pub origin: Option<Excerpt>,
}

impl SceneDispatch {
    /// Brings its uniforms and its grid up to date.
    pub(super) fn prepare(
        &mut self,
        context: &RunContext<'_>,
        targets: &mut [SceneTarget],
        buffers: &[SceneBuffer],
    ) -> Result<()> {
        let workgroups = self.grid.workgroups(self.dispatch.pipeline().shader(), targets, context.frame.size);
        let resolution = match self.grid.size {
            GridSize::Target(TargetId(target)) => targets[target].size_for(context.frame.size),
            GridSize::Fixed(_) => context.view().size,
        };
        self.dispatch = self.dispatch.clone().workgroups(workgroups);
        self.uniforms.update(&mut self.dispatch, context, UniformSources { resolution, shift: None, targets, buffers })
    }

    /// `index` is its position in its pass.
    pub(super) fn run(
        &self,
        index: usize,
        renderer: &Renderer,
        context: &RunContext<'_>,
        log: &mut RunLog<'_>,
    ) -> Result<()> {
        let frame = context.frame;
        let mut pass =
            ComputePass::new().cancel_with(&frame.cancel).print_limit(*log.lines_left).time_stages(frame.is_timed);
        if let Some(progress) = log.progress.take() {
            pass = pass.on_progress(move |share| progress.report(share));
        }
        let report = renderer.compute(pass, [&self.dispatch]);
        let mut report =
            report.map_err(|error| context.locate(error, format_args!("dispatch {index}"), self.origin.as_ref()))?;
        if !frame.print_pixels.is_empty() {
            (report.printed, report.unprinted) = (Vec::new(), 0);
        }
        log.add(&report, |_| self.dispatch.pipeline().shader());
        Ok(())
    }
}
