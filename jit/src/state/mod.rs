//! The fixed-function state that kernels are specialised on. Names and meanings follow WebGPU.

mod blend;
mod depth_stencil;
mod sampler;
mod texture;

pub use crate::format::Format;
pub use blend::{Blend, BlendComponent, BlendFactor, BlendOperation, ColorWrites, LogicOp};
pub use depth_stencil::{Compare, Depth, Stencil, StencilFace, StencilOperation};
pub use sampler::{Filter, Filters, MipmapFilter, Sampler, TexelFilter, Wrap};
pub use texture::{Swizzle, TextureState};

use crate::format::Numeric;
use qlpipe_mir::{AttributeId, FormatId, OutputId, ResourceId, Shader};
use std::collections::BTreeMap;

/// Everything besides the shader that shapes a pipeline's code.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct PipelineState {
    /// The colour targets, in the order of the shader's outputs.
    pub targets: Vec<ColorTarget>,
    /// How many samples each pixel has.
    pub samples: Samples,
    /// A bit for each sample that no fragment may write.
    pub disabled_samples: u32,
    /// How lines are drawn. Unless it is plain, the pipeline can draw nothing else.
    pub line_style: LineStyle,
    /// Whether the first output's alpha decides how many of a pixel's samples a fragment covers.
    pub alpha_to_coverage: bool,
    /// Whether every output's alpha is then replaced by 1.
    pub alpha_to_one: bool,
    /// What combines a fragment's bits with those of an integer or normalised target. No target then blends.
    pub logic_op: Option<LogicOp>,
    /// Which output goes where, if they do not simply go to the targets in order.
    pub output_map: Option<OutputMap>,
    /// The depth test, if there is one.
    pub depth: Option<Depth>,
    /// The stencil test, if there is one.
    pub stencil: Option<Stencil>,
    /// The format of each attribute that is not stored as the 32-bit components that the shader takes.
    pub attributes: BTreeMap<AttributeId, Format>,
    /// How each of the shader's textures is stored and sampled.
    pub textures: BTreeMap<ResourceId, TextureState>,
    /// Whether the limits on a stage's size are lifted. It is for a caller that can refuse a shader only before it knows
    /// the state, and has [checked](crate::Specification::check) it under another.
    pub waives_size_limits: bool,
}

impl PipelineState {
    /// Which of a shader's outputs goes where.
    pub(crate) fn outputs(&self, shader: &Shader) -> OutputMap {
        let nth = |index| shader.outputs.handles().nth(index);
        self.output_map.clone().unwrap_or_else(|| OutputMap {
            targets: (0..self.targets.len()).map(nth).collect(),
            first: nth(0),
            second_source: nth(1),
        })
    }

    /// For each target, the check of its output if blending can make a NaN there. Other formats clamp what they blend.
    pub(crate) fn blend_checks(&self, shader: &Shader) -> Vec<Option<FormatId>> {
        let outputs = self.outputs(shader).targets;
        let check = |(index, target): (usize, &ColorTarget)| {
            let can_fail = target.blend != Blend::REPLACE && target.format.numeric() == Numeric::Float;
            shader.outputs[outputs.get(index).copied().flatten().filter(|_| can_fail)?].blend_check
        };
        self.targets.iter().enumerate().map(check).collect()
    }

    /// The logic operation of a target. Floats and sRGB have none.
    pub(crate) fn logic_op_of(&self, target: &ColorTarget) -> Option<LogicOp> {
        let applies =
            matches!(target.format.numeric(), Numeric::Unorm | Numeric::Snorm | Numeric::Uint | Numeric::Sint);
        self.logic_op.filter(|_| applies)
    }

    /// Whether a fragment leaves no trace of what it covers in any target.
    pub fn is_opaque(&self) -> bool {
        let is_written = self.output_map.iter().flat_map(|map| &map.targets).all(Option::is_some);
        is_written && self.logic_op.is_none() && self.targets.iter().all(ColorTarget::is_opaque)
    }
}

/// What the fragment kernel does to lines.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct LineStyle {
    /// Whether it drops the fragments in the gaps of the draw's pattern.
    pub is_stippled: bool,
    /// Whether a line is a rectangle, and the area of a pixel that it covers scales the first output's alpha.
    pub is_smooth: bool,
}

impl LineStyle {
    /// Whether it does neither.
    pub fn is_plain(self) -> bool {
        self == Self::default()
    }
}

/// Where a fragment stage's outputs go. One that is named nowhere is not computed.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct OutputMap {
    /// The output of each colour target. A target with none keeps what it has.
    pub targets: Vec<Option<OutputId>>,
    /// The output whose alpha gives coverage.
    pub first: Option<OutputId>,
    /// The output behind the second-source blend factors.
    pub second_source: Option<OutputId>,
}

/// How fragments are written to one colour image.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ColorTarget {
    /// The format of the image.
    pub format: Format,
    /// How a fragment combines with what is there.
    pub blend: Blend,
    /// The channels that change.
    pub writes: ColorWrites,
}

impl ColorTarget {
    /// Whether a fragment leaves no trace of what it covers.
    pub fn is_opaque(&self) -> bool {
        !self.blend.reads_destination() && (0..self.format.channels()).all(|channel| self.writes.has(channel))
    }
}

impl From<Format> for ColorTarget {
    fn from(format: Format) -> Self {
        Self { format, ..Self::default() }
    }
}

/// The number of coverage samples in a pixel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Samples {
    /// One, at the centre.
    #[default]
    One,
    /// Four, in the standard pattern.
    Four,
    /// Eight, in the standard pattern.
    Eight,
}

impl Samples {
    /// The greatest [`count`](Self::count).
    pub const MAX: usize = 8;

    /// A bit for each sample.
    pub const fn mask(self) -> u32 {
        (1 << self.count()) - 1
    }

    /// The variant with `count` samples, if there is one.
    pub fn from_count(count: u32) -> Option<Self> {
        [Self::One, Self::Four, Self::Eight].into_iter().find(|samples| samples.count() == count as usize)
    }

    /// How many there are.
    pub const fn count(self) -> usize {
        self.positions().len()
    }

    /// Where they are, in 256ths of a pixel from its top left.
    #[inline]
    pub const fn positions(self) -> &'static [[i32; 2]] {
        match self {
            Self::One => &[[128, 128]],
            Self::Four => &[[96, 32], [224, 96], [32, 160], [160, 224]],
            Self::Eight => &[[144, 80], [112, 176], [208, 144], [80, 48], [48, 208], [16, 112], [176, 240], [240, 16]],
        }
    }
}
