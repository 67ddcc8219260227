//! Vulkan's blend state in the code generator's terms.

use ash::vk;
use qlpipe_jit::format::Format;
use qlpipe_jit::state::{Blend, BlendComponent, BlendFactor, BlendOperation, ColorTarget, ColorWrites};
use qlpipe_mir::Scalar;

/// In the order of `VkBlendFactor`.
const FACTORS: [BlendFactor; 19] = {
    use BlendFactor::*;
    [
        Zero,
        One,
        Source,
        OneMinusSource,
        Destination,
        OneMinusDestination,
        SourceAlpha,
        OneMinusSourceAlpha,
        DestinationAlpha,
        OneMinusDestinationAlpha,
        Constant,
        OneMinusConstant,
        ConstantAlpha,
        OneMinusConstantAlpha,
        SourceAlphaSaturated,
        Source1,
        OneMinusSource1,
        Source1Alpha,
        OneMinusSource1Alpha,
    ]
};

/// In the order of `VkBlendOp`.
const OPERATIONS: [BlendOperation; 5] = {
    use BlendOperation::*;
    [Add, Subtract, ReverseSubtract, Min, Max]
};

fn component(source: vk::BlendFactor, destination: vk::BlendFactor, operation: vk::BlendOp) -> BlendComponent {
    let [source, destination] = [source, destination].map(|factor| FACTORS[factor.as_raw() as usize]);
    BlendComponent { source, destination, operation: OPERATIONS[operation.as_raw() as usize] }
}

/// A logic operation turns blending off for every target.
pub(super) fn target(format: Format, state: &vk::PipelineColorBlendAttachmentState, has_logic_op: bool) -> ColorTarget {
    let blend = if state.blend_enable != vk::FALSE && format.scalar() == Scalar::F32 && !has_logic_op {
        Blend {
            color: component(state.src_color_blend_factor, state.dst_color_blend_factor, state.color_blend_op),
            alpha: component(state.src_alpha_blend_factor, state.dst_alpha_blend_factor, state.alpha_blend_op),
        }
    } else {
        Blend::REPLACE
    };
    ColorTarget { format, blend, writes: ColorWrites::from_bits_truncate(state.color_write_mask.as_raw() as u8) }
}
