//! Chooses when a pipeline's fragments are shaded and tested: as late and as seldom as the shader's meaning allows.

use super::plan::LinkedStage;
use crate::state::{Compare, PipelineState, Samples, Stencil};
use qlpipe_mir::{FragmentInput, FragmentOutput, Sampling, Shader};
use serde::{Deserialize, Serialize};

/// When a draw's fragments are shaded, and who tests them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Schedule {
    /// The rasterizer tests and writes depth and stencil, and notes which primitive it sees. Only what stays visible is shaded.
    Deferred,
    /// The rasterizer tests and writes depth and stencil. What passes is shaded and merged in order.
    EarlyTests,
    /// The kernel shades in order, and tests and writes depth and stencil: afterwards, unless the shader asks for it first.
    LateTests {
        /// Whether the rasterizer may drop samples that fail its own tests, which write nothing. That needs such a sample
        /// to fail in the kernel too, and to have no effect there.
        drops_hidden: bool,
    },
}

/// What an item of a [`FragmentJob`](crate::abi::FragmentJob) is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Granularity {
    /// One pixel, so that tiny triangles still fill every lane. The kernel writes the results side by side.
    Pixel,
    /// A 2x2 quad. The kernel merges the results into the tile.
    Quad,
}

impl Granularity {
    /// How many lanes an item takes.
    pub fn lanes(self) -> usize {
        match self {
            Self::Pixel => 1,
            Self::Quad => 4,
        }
    }
}

/// How a pipeline's fragments are run.
pub(super) struct FragmentFlow {
    pub schedule: Schedule,
    pub granularity: Granularity,
    /// Whether fragments need any code.
    pub has_kernel: bool,
    /// Whether the kernel can drop a sample that the rasterizer gave it.
    pub kernel_drops_samples: bool,
    /// Whether the shader runs once for each sample.
    pub shades_samples: bool,
    /// Whether shading a fragment again, and out of order, cannot be seen.
    pub can_rerun: bool,
}

impl FragmentFlow {
    pub fn new(
        shader: &Shader,
        state: &PipelineState,
        fragment: Option<&LinkedStage<FragmentInput, FragmentOutput>>,
        checks_blending: bool,
    ) -> Self {
        let effects = fragment.map(|fragment| fragment.effects);
        let writes = |output| fragment.is_some_and(|fragment| fragment.outputs.contains(&output));
        let reads = |input| fragment.is_some_and(|fragment| fragment.inputs.iter().any(|(_, own)| *own == input));
        let is_multisampled = state.samples != Samples::One;
        // It goes by the declaration, since even a shader that ignores its sample may count its own runs.
        let shades_samples = is_multisampled
            && shader.fragment.iter().flat_map(|stage| &stage.inputs).any(|input| match *input {
                FragmentInput::Varying(id) => shader.varyings[id].sampling == Sampling::Sample,
                input => input == FragmentInput::SampleIndex,
            });
        // The kernel removes coverage in both of these ways, and the rasterizer knows of neither.
        let masks_before_shading = !state.line_style.is_plain() || state.disabled_samples & state.samples.mask() != 0;
        let masks_in_shading =
            effects.is_some_and(|it| it.discards) || writes(FragmentOutput::SampleMask) || state.alpha_to_coverage;
        let masks = masks_before_shading || masks_in_shading;
        let (stores, sees_coverage) =
            (effects.is_some_and(|it| it.writes_buffers), is_multisampled && reads(FragmentInput::SampleMask));
        let asks_for_early_tests = shader.fragment.as_ref().is_some_and(|stage| stage.has_early_tests);
        let masks_before_tests = masks_before_shading || (masks_in_shading && !asks_for_early_tests);
        // The coverage that a shader reads includes hidden samples. Its stores run for them too, unless it asks for early tests.
        let sees_hidden = sees_coverage || (stores && !asks_for_early_tests);
        let has_tests = state.depth.is_some() || state.stencil.is_some();
        let tests_write = state.depth.is_some_and(|it| it.write) || state.stencil.is_some_and(Stencil::writes);
        let is_opaque = fragment.is_some() && !state.targets.is_empty() && state.is_opaque() && !checks_blending;
        let schedule = if writes(FragmentOutput::Depth) || (has_tests && sees_hidden) {
            Schedule::LateTests { drops_hidden: false }
        } else if tests_write && masks_before_tests {
            let may_pass_later = state.depth.is_some_and(|it| it.write && it.compare == Compare::NotEqual);
            Schedule::LateTests {
                drops_hidden: !may_pass_later && !state.stencil.is_some_and(Stencil::writes_on_failure),
            }
        } else if is_opaque && !masks && !stores && !sees_coverage {
            Schedule::Deferred
        } else {
            Schedule::EarlyTests
        };
        // With multisampling, a stage with no mesh is faster in quads, because the kernel stores the samples itself.
        let takes_pixels = schedule == Schedule::Deferred
            && (shader.vertex.is_some() || !is_multisampled)
            && !shades_samples
            && !reads(FragmentInput::SampleMask)
            && effects.is_some_and(|it| !it.reads_neighbours);
        let kernel_drops_samples = masks || matches!(schedule, Schedule::LateTests { .. });
        let has_work = fragment.is_some_and(|it| !it.outputs.is_empty() || it.effects.has_code);
        Self {
            schedule,
            granularity: if takes_pixels { Granularity::Pixel } else { Granularity::Quad },
            has_kernel: kernel_drops_samples || has_work,
            kernel_drops_samples,
            shades_samples,
            can_rerun: schedule == Schedule::Deferred && !shades_samples && effects.is_some_and(|it| !it.calls_host),
        }
    }
}
