//! The fixed-function state of a graphics pipeline.
//!
//! A pointer in the create info may dangle where Vulkan says that its state is ignored, so each is followed only if the
//! state matters.

use super::blend;
use super::dynamic::{DynamicMask, DynamicState, stencil_face};
use super::linked_shader::LinkedShader;
use super::stage::Multisampling;
use crate::ffi::{Object, find, slice};
use crate::format;
use crate::render_pass::RenderPass;
use crate::rendering::AttachmentSlot;
use crate::sampler::compare;
use ash::vk;
use qlpipe_jit::state::{Compare, Depth, LineStyle, LogicOp, OutputMap, PipelineState, Samples, Stencil, StencilFace};
use qlpipe_mir::{OutputId, Scalar};
use qlpipe_raster::{DepthBias, InputAssembly, LineMode, PolygonMode, ProvokingVertex, Rasterization, Rate, Topology};
use qlpipe_spirv::OutputSlot;

type Info<'a> = vk::GraphicsPipelineCreateInfo<'a>;

/// Where one of the shader's attributes is.
#[derive(Clone, Copy)]
pub(crate) struct VertexAttribute {
    pub binding: usize,
    pub offset: u32,
    pub rate: Rate,
}

pub(crate) struct GraphicsState {
    /// One for each of the shader's attributes. One that the pipeline does not describe reads zeros.
    pub attributes: Vec<Option<VertexAttribute>>,
    pub discards_primitives: bool,
    /// Whether shaders see the device's index, which is 0, in place of the view's.
    pub view_index_is_device_index: bool,
    /// What is compiled in, without the tests and the textures.
    compiled: PipelineState,
    assembly: InputAssembly,
    rasterization: Rasterization,
    has_depth_bias: bool,
    has_depth: bool,
    has_stencil: bool,
    fixed: DynamicState,
    dynamic: DynamicMask,
}

pub(super) unsafe fn discards_primitives(info: &Info<'_>) -> bool {
    (*info.p_rasterization_state).rasterizer_discard_enable != vk::FALSE
}

pub(super) unsafe fn multisampling(info: &Info<'_>) -> Multisampling {
    if discards_primitives(info) {
        return Multisampling::default();
    }
    let state = &*info.p_multisample_state;
    let samples = Samples::from_count(state.rasterization_samples.as_raw()).unwrap_or_default();
    let shades_samples =
        state.sample_shading_enable != vk::FALSE && state.min_sample_shading * samples.count() as f32 > 1.0;
    Multisampling { samples, shades_samples }
}

/// Topologies with adjacency, and patch lists, need stages that the device lacks.
pub(crate) fn topology(topology: vk::PrimitiveTopology) -> Topology {
    match topology {
        vk::PrimitiveTopology::POINT_LIST => Topology::Points,
        vk::PrimitiveTopology::LINE_LIST => Topology::Lines,
        vk::PrimitiveTopology::LINE_STRIP => Topology::LineStrip,
        vk::PrimitiveTopology::TRIANGLE_STRIP => Topology::TriangleStrip,
        vk::PrimitiveTopology::TRIANGLE_FAN => Topology::TriangleFan,
        _ => Topology::Triangles,
    }
}

/// What the pipeline draws into. A format may be undefined, or lack the aspect of its slot.
unsafe fn attachment_formats(info: &Info<'_>) -> Vec<(AttachmentSlot, vk::Format)> {
    if let Some(pass) = RenderPass::try_get(info.render_pass) {
        return pass.formats(info.subpass);
    }
    let given = find::<vk::PipelineRenderingCreateInfo<'_>>(info.p_next).copied().unwrap_or_default();
    let colors = (0..)
        .map(AttachmentSlot::Color)
        .zip(slice(given.p_color_attachment_formats, given.color_attachment_count).iter().copied());
    colors
        .chain([
            (AttachmentSlot::Depth, given.depth_attachment_format),
            (AttachmentSlot::Stencil, given.stencil_attachment_format),
        ])
        .collect()
}

impl GraphicsState {
    pub(super) unsafe fn new(info: &Info<'_>, linked: &LinkedShader) -> Self {
        let dynamic = info.p_dynamic_state.as_ref().map(|it| slice(it.p_dynamic_states, it.dynamic_state_count));
        let assembly = &*info.p_input_assembly_state;
        let mut state = Self {
            attributes: Vec::new(),
            discards_primitives: discards_primitives(info),
            view_index_is_device_index: info.flags.contains(vk::PipelineCreateFlags::VIEW_INDEX_FROM_DEVICE_INDEX),
            compiled: PipelineState::default(),
            assembly: InputAssembly {
                restarts: assembly.primitive_restart_enable != vk::FALSE,
                ..Topology::default().into()
            },
            rasterization: Rasterization::default(),
            has_depth_bias: false,
            has_depth: false,
            has_stencil: false,
            fixed: DynamicState { topology: topology(assembly.topology), ..Default::default() },
            dynamic: DynamicMask::new(dynamic.unwrap_or_default()),
        };
        state.read_vertex_input(&*info.p_vertex_input_state, linked);
        state.read_rasterization(&*info.p_rasterization_state);
        if !state.discards_primitives {
            let formats = attachment_formats(info);
            state.read_viewport(info.p_viewport_state);
            state.read_depth_stencil(info, &formats);
            state.read_output(info, &formats, linked);
        }
        state
    }

    unsafe fn read_vertex_input(&mut self, input: &vk::PipelineVertexInputStateCreateInfo<'_>, linked: &LinkedShader) {
        let bindings = slice(input.p_vertex_binding_descriptions, input.vertex_binding_description_count);
        let attributes = slice(input.p_vertex_attribute_descriptions, input.vertex_attribute_description_count);
        let divisors = find::<vk::PipelineVertexInputDivisorStateCreateInfoEXT<'_>>(input.p_next)
            .map_or(&[][..], |it| slice(it.p_vertex_binding_divisors, it.vertex_binding_divisor_count));
        bindings.iter().for_each(|binding| self.fixed.strides[binding.binding as usize] = binding.stride as u16);
        for (id, &location) in linked.slots.attributes.iter() {
            let described = attributes.iter().find(|attribute| attribute.location == location).and_then(|attribute| {
                let binding = bindings.iter().find(|binding| binding.binding == attribute.binding)?;
                let rate = match divisors.iter().find(|it| it.binding == binding.binding).map_or(1, |it| it.divisor) {
                    _ if binding.input_rate == vk::VertexInputRate::VERTEX => Rate::Vertex,
                    1 => Rate::Instance,
                    divisor => Rate::Instances(divisor),
                };
                self.compiled.attributes.insert(id, format::vertex_format(attribute.format)?);
                Some(VertexAttribute { binding: attribute.binding as usize, offset: attribute.offset, rate })
            });
            self.attributes.push(described);
        }
    }

    unsafe fn read_rasterization(&mut self, given: &vk::PipelineRasterizationStateCreateInfo<'_>) {
        self.rasterization.polygon_mode = match given.polygon_mode {
            vk::PolygonMode::LINE => PolygonMode::Line,
            vk::PolygonMode::POINT => PolygonMode::Point,
            _ => PolygonMode::Fill,
        };
        self.rasterization.depth_clamp = given.depth_clamp_enable != vk::FALSE;
        self.rasterization.depth_clip = find::<vk::PipelineRasterizationDepthClipStateCreateInfoEXT<'_>>(given.p_next)
            .map_or(!self.rasterization.depth_clamp, |it| it.depth_clip_enable != vk::FALSE);
        let lines = find::<vk::PipelineRasterizationLineStateCreateInfoKHR<'_>>(given.p_next);
        self.rasterization.line_mode = match lines.map(|it| it.line_rasterization_mode) {
            Some(vk::LineRasterizationModeKHR::BRESENHAM) => LineMode::Bresenham,
            _ => LineMode::Rectangular,
        };
        // Dynamic state can change the topology only within its class.
        if let Some(lines) = lines.filter(|_| self.rasterization.makes_lines(self.fixed.topology)) {
            self.compiled.line_style = LineStyle {
                is_stippled: lines.stippled_line_enable != vk::FALSE,
                is_smooth: lines.line_rasterization_mode == vk::LineRasterizationModeKHR::RECTANGULAR_SMOOTH,
            };
            self.fixed.set_line_stipple(lines.line_stipple_factor, lines.line_stipple_pattern);
        }
        let provoking = find::<vk::PipelineRasterizationProvokingVertexStateCreateInfoEXT<'_>>(given.p_next);
        if provoking.is_some_and(|it| it.provoking_vertex_mode == vk::ProvokingVertexModeEXT::LAST_VERTEX) {
            self.assembly.provoking_vertex = ProvokingVertex::Last;
        }
        self.has_depth_bias = given.depth_bias_enable != vk::FALSE;
        self.fixed.set_depth_bias(
            given.depth_bias_constant_factor,
            given.depth_bias_clamp,
            given.depth_bias_slope_factor,
        );
        self.fixed.set_cull_mode(given.cull_mode);
        self.fixed.set_front_face(given.front_face);
        self.fixed.line_width = given.line_width;
    }

    unsafe fn read_viewport(&mut self, given: *const vk::PipelineViewportStateCreateInfo<'_>) {
        if !self.dynamic.viewport {
            self.fixed.set_viewport(&*(*given).p_viewports);
        }
        if !self.dynamic.scissor {
            self.fixed.set_scissor(&*(*given).p_scissors);
        }
    }

    unsafe fn read_depth_stencil(&mut self, info: &Info<'_>, formats: &[(AttachmentSlot, vk::Format)]) {
        self.has_depth =
            formats.iter().any(|&(slot, own)| slot == AttachmentSlot::Depth && format::depth_format(own).is_some());
        self.has_stencil =
            formats.iter().any(|&(slot, own)| slot == AttachmentSlot::Stencil && format::has_stencil(own));
        if !self.has_depth && !self.has_stencil {
            return;
        }
        let Some(given) = info.p_depth_stencil_state.as_ref() else { return };
        let faces = [given.front, given.back];
        self.fixed = DynamicState {
            tests_depth: given.depth_test_enable != vk::FALSE,
            writes_depth: given.depth_write_enable != vk::FALSE,
            depth_compare: compare(given.depth_compare_op),
            tests_stencil: given.stencil_test_enable != vk::FALSE,
            stencil_faces: faces.map(|it| stencil_face([it.fail_op, it.pass_op, it.depth_fail_op], it.compare_op)),
            stencil_compare_masks: faces.map(|face| face.compare_mask as u8),
            stencil_write_masks: faces.map(|face| face.write_mask as u8),
            stencil_references: faces.map(|face| face.reference as u8),
            ..self.fixed
        };
    }

    unsafe fn read_output(&mut self, info: &Info<'_>, formats: &[(AttachmentSlot, vk::Format)], linked: &LinkedShader) {
        // An output of another type than its target's is undefined, so it is left out.
        let output = |location, index, scalar| -> Option<OutputId> {
            let (id, _) = linked.slots.outputs.iter().find(|(_, own)| **own == OutputSlot { index, location })?;
            let is_float = |scalar| scalar == Scalar::F32;
            (is_float(linked.shader.outputs[id].scalar) == is_float(scalar)).then_some(id)
        };
        let mut map = OutputMap {
            targets: Vec::new(),
            first: output(0, 0, Scalar::F32),
            second_source: output(0, 1, Scalar::F32),
        };
        let compiled = &mut self.compiled;
        for &(slot, own) in formats {
            let (AttachmentSlot::Color(location), Some(format)) = (slot, format::color_format(own)) else { continue };
            let given = &*info.p_color_blend_state;
            let has_logic_op = given.logic_op_enable != vk::FALSE;
            let state = &slice(given.p_attachments, given.attachment_count)[location as usize];
            compiled.targets.push(blend::target(format, state, has_logic_op));
            compiled.logic_op = has_logic_op.then(|| LogicOp::ALL[given.logic_op.as_raw() as usize]);
            map.targets.push(output(location, 0, format.scalar()));
            self.fixed.blend_constant = given.blend_constants.into();
        }
        let given = &*info.p_multisample_state;
        compiled.samples = multisampling(info).samples;
        compiled.disabled_samples = given.p_sample_mask.as_ref().map_or(0, |mask| !mask & compiled.samples.mask());
        compiled.alpha_to_coverage = given.alpha_to_coverage_enable != vk::FALSE && map.first.is_some();
        compiled.alpha_to_one = given.alpha_to_one_enable != vk::FALSE;
        compiled.output_map = Some(map);
    }

    /// Copies the pipeline's static state into a command buffer's.
    pub fn bind(&self, state: &mut DynamicState) {
        self.dynamic.copy_static(&self.fixed, state);
    }

    /// The depth and stencil tests. One that can have no effect is left out, since that allows a faster schedule.
    pub fn tests(&self, state: &DynamicState) -> (Option<Depth>, Option<Stencil>) {
        let depth = Depth { compare: state.depth_compare, write: state.writes_depth };
        let tests_depth = self.has_depth && state.tests_depth && (depth.write || depth.compare != Compare::Always);
        let [front, back] = state.stencil_faces;
        let tests_stencil = self.has_stencil && state.tests_stencil && [front, back] != [StencilFace::default(); 2];
        (tests_depth.then_some(depth), tests_stencil.then(|| Stencil { back, ..front.into() }))
    }

    /// The state that a variant is compiled for, without its textures.
    pub fn compiled(&self, state: &DynamicState) -> PipelineState {
        let (depth, stencil) = self.tests(state);
        PipelineState { depth, stencil, ..self.compiled.clone() }
    }

    /// The same, or `None` if it depends on dynamic state.
    pub(super) fn compiled_if_fixed(&self) -> Option<PipelineState> {
        let DynamicMask { tests_depth, writes_depth, depth_compare, tests_stencil, stencil_faces, .. } = self.dynamic;
        let is_dynamic = (self.has_depth && (tests_depth || writes_depth || depth_compare))
            || (self.has_stencil && (tests_stencil || stencil_faces));
        (!is_dynamic).then(|| self.compiled(&self.fixed))
    }

    pub fn assembly(&self, state: &DynamicState) -> InputAssembly {
        InputAssembly { topology: state.topology, ..self.assembly }
    }

    pub fn rasterization(&self, state: &DynamicState) -> Rasterization {
        let depth_bias = if self.has_depth_bias { state.depth_bias } else { DepthBias::default() };
        // A program that draws no lines need not set their width.
        let line_width =
            if state.line_width >= 1.0 { state.line_width.min(Rasterization::MAX_LINE_WIDTH) } else { 1.0 };
        Rasterization { cull: state.cull, front_face: state.front_face, line_width, depth_bias, ..self.rasterization }
    }
}
