//! The state that can be dynamic. A pipeline holds a copy, and binding the pipeline sets the fields that are static in it.

use crate::physical_device::limits::MAX_VERTEX_BINDINGS;
use crate::rendering::rect;
use crate::sampler::compare;
use ash::vk;
use glam::{Vec2, Vec4};
use qlpipe_jit::state::{Compare, StencilFace, StencilOperation};
use qlpipe_raster::{Cull, DepthBias, FrontFace, LineStipple, Rect, StencilValues, Topology, Viewport};

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct DynamicState {
    /// `None` if it has no area.
    pub viewport: Option<Viewport>,
    pub scissor: Option<Rect>,
    pub line_width: f32,
    pub line_stipple: LineStipple,
    pub depth_bias: DepthBias,
    pub blend_constant: Vec4,
    pub cull: Cull,
    pub front_face: FrontFace,
    pub topology: Topology,
    pub strides: [u16; MAX_VERTEX_BINDINGS],
    pub tests_depth: bool,
    pub writes_depth: bool,
    pub depth_compare: Compare,
    pub tests_stencil: bool,
    /// Each of these is for front faces and then back faces.
    pub stencil_faces: [StencilFace; 2],
    pub stencil_compare_masks: [u8; 2],
    pub stencil_write_masks: [u8; 2],
    pub stencil_references: [u8; 2],
}

/// Defines [`DynamicMask`], with a flag for each `VkDynamicState` that names a field.
macro_rules! parts {
    ($($state:ident => $field:ident,)*) => {
        /// Which fields are dynamic in a pipeline.
        #[derive(Clone, Copy)]
        pub(super) struct DynamicMask {
            $(pub $field: bool,)*
        }

        impl DynamicMask {
            pub fn new(states: &[vk::DynamicState]) -> Self {
                Self { $($field: states.iter().any(|&state| without_count(state) == vk::DynamicState::$state),)* }
            }

            /// Copies the static fields.
            pub fn copy_static(self, from: &DynamicState, to: &mut DynamicState) {
                $(if !self.$field {
                    to.$field = from.$field;
                })*
            }
        }
    };
}

parts! {
    VIEWPORT => viewport,
    SCISSOR => scissor,
    LINE_WIDTH => line_width,
    LINE_STIPPLE_KHR => line_stipple,
    DEPTH_BIAS => depth_bias,
    BLEND_CONSTANTS => blend_constant,
    CULL_MODE => cull,
    FRONT_FACE => front_face,
    PRIMITIVE_TOPOLOGY => topology,
    VERTEX_INPUT_BINDING_STRIDE => strides,
    DEPTH_TEST_ENABLE => tests_depth,
    DEPTH_WRITE_ENABLE => writes_depth,
    DEPTH_COMPARE_OP => depth_compare,
    STENCIL_TEST_ENABLE => tests_stencil,
    STENCIL_OP => stencil_faces,
    STENCIL_COMPARE_MASK => stencil_compare_masks,
    STENCIL_WRITE_MASK => stencil_write_masks,
    STENCIL_REFERENCE => stencil_references,
}

/// There is one viewport and one scissor, so a dynamic count changes nothing.
fn without_count(state: vk::DynamicState) -> vk::DynamicState {
    match state {
        vk::DynamicState::VIEWPORT_WITH_COUNT => vk::DynamicState::VIEWPORT,
        vk::DynamicState::SCISSOR_WITH_COUNT => vk::DynamicState::SCISSOR,
        _ => state,
    }
}

impl DynamicState {
    /// As `==`, and zeros that can reach an attachment also have the same sign.
    pub fn is_identical(&self, other: &Self) -> bool {
        let bits = |state: &Self| {
            (state.blend_constant.to_array().map(f32::to_bits), state.viewport.map(|it| it.depth.map(f32::to_bits)))
        };
        self == other && bits(self) == bits(other)
    }

    pub fn set_viewport(&mut self, &vk::Viewport { x, y, width, height, min_depth, max_depth }: &vk::Viewport) {
        // In the engine's clip space y points up, and in Vulkan's down.
        let (origin, size) = (Vec2::new(x, y + height), Vec2::new(width, -height));
        let depth = [min_depth, max_depth].map(|end| end.clamp(0.0, 1.0));
        self.viewport = (width > 0.0 && height != 0.0).then_some(Viewport { origin, size, depth });
    }

    pub fn set_scissor(&mut self, scissor: &vk::Rect2D) {
        self.scissor = Some(rect(*scissor));
    }

    pub fn set_line_stipple(&mut self, factor: u32, pattern: u16) {
        self.line_stipple = LineStipple { pattern, factor_less_one: (factor.clamp(1, 256) - 1) as u8 };
    }

    pub fn set_depth_bias(&mut self, constant: f32, clamp: f32, slope: f32) {
        // The engine takes only finite numbers. A clamp that is not finite bounds nothing.
        let clamp = if clamp.is_finite() { clamp } else { 0.0 };
        let slope = if slope.is_nan() { 0.0 } else { slope.clamp(f32::MIN, f32::MAX) };
        self.depth_bias = DepthBias { constant: constant.round() as i32, slope, clamp };
    }

    pub fn set_cull_mode(&mut self, mode: vk::CullModeFlags) {
        self.cull = match mode {
            vk::CullModeFlags::NONE => Cull::None,
            vk::CullModeFlags::FRONT => Cull::Front,
            vk::CullModeFlags::BACK => Cull::Back,
            _ => Cull::All,
        };
    }

    pub fn set_front_face(&mut self, face: vk::FrontFace) {
        self.front_face =
            if face == vk::FrontFace::CLOCKWISE { FrontFace::Clockwise } else { FrontFace::CounterClockwise };
    }

    pub fn stencil_values(&self) -> [StencilValues; 2] {
        std::array::from_fn(|face| StencilValues {
            reference: self.stencil_references[face],
            read_mask: self.stencil_compare_masks[face],
            write_mask: self.stencil_write_masks[face],
        })
    }
}

/// Takes what happens on failing, on passing, and on failing the depth test.
pub(crate) fn stencil_face(operations: [vk::StencilOp; 3], op: vk::CompareOp) -> StencilFace {
    let [fail, pass, depth_fail] = operations.map(|operation| match operation {
        vk::StencilOp::ZERO => StencilOperation::Zero,
        vk::StencilOp::REPLACE => StencilOperation::Replace,
        vk::StencilOp::INCREMENT_AND_CLAMP => StencilOperation::IncrementClamp,
        vk::StencilOp::DECREMENT_AND_CLAMP => StencilOperation::DecrementClamp,
        vk::StencilOp::INVERT => StencilOperation::Invert,
        vk::StencilOp::INCREMENT_AND_WRAP => StencilOperation::IncrementWrap,
        vk::StencilOp::DECREMENT_AND_WRAP => StencilOperation::DecrementWrap,
        _ => StencilOperation::Keep,
    });
    StencilFace { compare: compare(op), fail, depth_fail, pass }
}
