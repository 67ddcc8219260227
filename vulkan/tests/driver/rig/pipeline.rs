//! Pipelines from GLSL, and the descriptor sets that they take.

use super::{Gpu, Image};
use ash::vk::{self, DescriptorType, ImageAspectFlags as Aspect, ShaderStageFlags as Stages};
use bytemuck::Pod;
use std::collections::BTreeMap;
use std::process::Command;
use std::sync::Mutex;

/// A vertex stage whose three vertices cover the viewport, at the depth in the fifth word of the push constants.
pub const COVER: &str = "layout(push_constant) uniform Push { vec4 color; float depth; };
    void main() { gl_Position = vec4(gl_VertexIndex == 2 ? 3 : -1, gl_VertexIndex == 1 ? 3 : -1, depth, 1); }";

/// A fragment stage that gives the colour in the push constants.
pub const SOLID: &str = "layout(push_constant) uniform Push { vec4 color; };
    layout(location = 0) out vec4 result;
    void main() { result = color; }";

/// Compiles GLSL, whose first line is line 2. `stage` is `vert`, `frag` or `comp`.
fn spirv(stage: &str, source: &str) -> Vec<u32> {
    static COMPILED: Mutex<BTreeMap<String, Vec<u32>>> = Mutex::new(BTreeMap::new());
    if let Some(words) = COMPILED.lock().unwrap().get(source) {
        return words.clone();
    }
    let (folder, name) = (tempfile::tempdir().unwrap(), format!("test.{stage}"));
    std::fs::write(folder.path().join(&name), format!("#version 460\n{source}")).unwrap();
    let arguments = ["-g", "--target-env", "vulkan1.1", "-o", "test.spv", &name];
    let output = Command::new("glslangValidator").args(arguments).current_dir(&folder).output();
    let output = output.expect("scripts/setup --test installs glslangValidator");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
    let words = ash::util::read_spv(&mut std::fs::File::open(folder.path().join("test.spv")).unwrap()).unwrap();
    COMPILED.lock().unwrap().insert(source.to_owned(), words.clone());
    words
}

/// The descriptors of one binding.
#[derive(Clone, Copy)]
pub enum Binding<'a> {
    Buffers(DescriptorType, &'a [vk::DescriptorBufferInfo]),
    Images(DescriptorType, &'a [vk::DescriptorImageInfo]),
    Texels(DescriptorType, &'a [vk::BufferView]),
}

impl<'a> Binding<'a> {
    fn write(self) -> vk::WriteDescriptorSet<'a> {
        let write = vk::WriteDescriptorSet::default();
        match self {
            Self::Buffers(ty, infos) => write.descriptor_type(ty).buffer_info(infos),
            Self::Images(ty, infos) => write.descriptor_type(ty).image_info(infos),
            Self::Texels(ty, views) => write.descriptor_type(ty).texel_buffer_view(views),
        }
    }
}

/// A pipeline layout with 128 bytes of push constants and one set, and a set for it.
#[derive(Clone, Copy)]
pub struct Layout {
    pub handle: vk::PipelineLayout,
    pub set_layout: vk::DescriptorSetLayout,
    pub set: vk::DescriptorSet,
}

#[derive(Clone, Copy)]
pub struct Pipeline {
    pub handle: vk::Pipeline,
    pub layout: Layout,
    pub point: vk::PipelineBindPoint,
}

/// A graphics pipeline to make. Its viewport and scissor are always dynamic.
#[derive(Clone)]
pub struct Graphics<'a> {
    pub flags: vk::PipelineCreateFlags,
    pub vertex: &'a str,
    pub fragment: &'a str,
    pub bindings: &'a [Binding<'a>],
    pub input: vk::PipelineVertexInputStateCreateInfo<'a>,
    pub assembly: vk::PipelineInputAssemblyStateCreateInfo<'a>,
    pub rasterization: vk::PipelineRasterizationStateCreateInfo<'a>,
    pub multisample: vk::PipelineMultisampleStateCreateInfo<'a>,
    pub depth_stencil: vk::PipelineDepthStencilStateCreateInfo<'a>,
    /// For every colour attachment.
    pub blend: vk::PipelineColorBlendAttachmentState,
    pub logic_op: Option<vk::LogicOp>,
    pub dynamic: &'a [vk::DynamicState],
    pub colors: Vec<vk::Format>,
    /// The formats of depth and of stencil.
    pub tests: [vk::Format; 2],
    pub view_mask: u32,
    pub subpass: (vk::RenderPass, u32),
}

impl<'a> Graphics<'a> {
    /// One that draws triangles into these images, with no tests or blending.
    pub fn new(vertex: &'a str, fragment: &'a str, images: &[&Image]) -> Self {
        let having =
            |aspect| images.iter().filter(move |it| it.shape.aspects().contains(aspect)).map(|it| it.shape.format);
        let samples = images.first().map_or(vk::SampleCountFlags::TYPE_1, |image| image.shape.samples);
        Self {
            flags: Default::default(),
            vertex,
            fragment,
            bindings: &[],
            input: Default::default(),
            assembly: vk::PipelineInputAssemblyStateCreateInfo::default()
                .topology(vk::PrimitiveTopology::TRIANGLE_LIST),
            rasterization: vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0),
            multisample: vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(samples),
            depth_stencil: Default::default(),
            blend: vk::PipelineColorBlendAttachmentState::default().color_write_mask(vk::ColorComponentFlags::RGBA),
            logic_op: None,
            dynamic: &[],
            colors: having(Aspect::COLOR).collect(),
            tests: [Aspect::DEPTH, Aspect::STENCIL].map(|aspect| having(aspect).next().unwrap_or_default()),
            view_mask: 0,
            subpass: Default::default(),
        }
    }

    /// Makes each fragment add its colour to the target's.
    pub fn adding(self) -> Self {
        let one = vk::BlendFactor::ONE;
        let blend = self.blend.blend_enable(true).src_color_blend_factor(one).dst_color_blend_factor(one);
        Self { blend: blend.src_alpha_blend_factor(one).dst_alpha_blend_factor(one), ..self }
    }

    pub fn build(&self, gpu: &Gpu) -> Pipeline {
        let stages = [gpu.stage(Stages::VERTEX, self.vertex), gpu.stage(Stages::FRAGMENT, self.fragment)];
        let target = |&format| if format == vk::Format::UNDEFINED { Default::default() } else { self.blend };
        let (layout, targets) = (gpu.layout(self.bindings), Vec::from_iter(self.colors.iter().map(target)));
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&targets);
        let blend = blend.logic_op_enable(self.logic_op.is_some()).logic_op(self.logic_op.unwrap_or_default());
        let dynamic = [self.dynamic, &[vk::DynamicState::VIEWPORT, vk::DynamicState::SCISSOR]].concat();
        let dynamic = vk::PipelineDynamicStateCreateInfo::default().dynamic_states(&dynamic);
        let viewport = vk::PipelineViewportStateCreateInfo::default().viewport_count(1).scissor_count(1);
        let formats =
            vk::PipelineRenderingCreateInfo::default().view_mask(self.view_mask).color_attachment_formats(&self.colors);
        let mut formats = formats.depth_attachment_format(self.tests[0]).stencil_attachment_format(self.tests[1]);
        let info = vk::GraphicsPipelineCreateInfo::default()
            .flags(self.flags)
            .stages(&stages)
            .layout(layout.handle)
            .vertex_input_state(&self.input)
            .input_assembly_state(&self.assembly)
            .viewport_state(&viewport)
            .rasterization_state(&self.rasterization)
            .multisample_state(&self.multisample)
            .depth_stencil_state(&self.depth_stencil)
            .color_blend_state(&blend)
            .dynamic_state(&dynamic)
            .render_pass(self.subpass.0)
            .subpass(self.subpass.1)
            .push_next(&mut formats);
        let made = unsafe { gpu.create_graphics_pipelines(vk::PipelineCache::null(), &[info], None) };
        let handle = gpu.own(made.map(|all| all[0]).map_err(|(_, error)| error), ash::Device::destroy_pipeline);
        Pipeline { handle, layout, point: vk::PipelineBindPoint::GRAPHICS }
    }
}

impl Gpu {
    pub fn stage(&self, stage: Stages, source: &str) -> vk::PipelineShaderStageCreateInfo<'static> {
        let kind = [(Stages::VERTEX, "vert"), (Stages::FRAGMENT, "frag")].into_iter().find(|(own, _)| *own == stage);
        let words = spirv(kind.map_or("comp", |(_, name)| name), source);
        let made = unsafe { self.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&words), None) };
        let module = self.own(made, ash::Device::destroy_shader_module);
        vk::PipelineShaderStageCreateInfo::default().stage(stage).module(module).name(c"main")
    }

    /// Numbers the bindings from 0.
    pub fn layout(&self, bindings: &[Binding<'_>]) -> Layout {
        let declare = |(number, write): (u32, vk::WriteDescriptorSet<'_>)| {
            let is_input = write.descriptor_type == DescriptorType::INPUT_ATTACHMENT;
            let binding =
                vk::DescriptorSetLayoutBinding::default().binding(number).descriptor_type(write.descriptor_type);
            binding.descriptor_count(write.descriptor_count).stage_flags(if is_input {
                Stages::FRAGMENT
            } else {
                Stages::ALL
            })
        };
        // Backwards, since Vulkan allows any order.
        let mut declared: Vec<_> = (0..).zip(bindings.iter().map(|binding| binding.write())).map(declare).collect();
        declared.reverse();
        unsafe {
            let made = self
                .create_descriptor_set_layout(&vk::DescriptorSetLayoutCreateInfo::default().bindings(&declared), None);
            let set_layouts = [self.own(made, ash::Device::destroy_descriptor_set_layout)];
            let constants = [vk::PushConstantRange { stage_flags: Stages::ALL, offset: 0, size: 128 }];
            let info =
                vk::PipelineLayoutCreateInfo::default().set_layouts(&set_layouts).push_constant_ranges(&constants);
            let handle = self.own(self.create_pipeline_layout(&info, None), ash::Device::destroy_pipeline_layout);
            Layout { handle, set_layout: set_layouts[0], set: self.set(set_layouts[0], bindings) }
        }
    }

    /// A set whose first bindings are written.
    pub fn set(&self, layout: vk::DescriptorSetLayout, bindings: &[Binding<'_>]) -> vk::DescriptorSet {
        let types = (0..=DescriptorType::INPUT_ATTACHMENT.as_raw()).map(DescriptorType::from_raw);
        let sizes: Vec<_> = types.map(|ty| vk::DescriptorPoolSize { ty, descriptor_count: 1024 }).collect();
        unsafe {
            let made = self
                .create_descriptor_pool(&vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes), None);
            let info = vk::DescriptorSetAllocateInfo::default()
                .descriptor_pool(self.own(made, ash::Device::destroy_descriptor_pool));
            let set = self.allocate_descriptor_sets(&info.set_layouts(&[layout])).unwrap()[0];
            let writes: Vec<_> =
                (0..).zip(bindings).map(|(number, it)| it.write().dst_set(set).dst_binding(number)).collect();
            self.update_descriptor_sets(&writes, &[]);
            set
        }
    }

    /// A compute pipeline that the caller destroys. `constants` specialise it, from id 0.
    pub fn unowned_compute(
        &self,
        (stage, layout): (vk::PipelineShaderStageCreateInfo<'_>, Layout),
        constants: &[u32],
        cache: vk::PipelineCache,
    ) -> ash::prelude::VkResult<Pipeline> {
        let entry = |id| vk::SpecializationMapEntry { constant_id: id, offset: 4 * id, size: 4 };
        let entries: Vec<_> = (0..constants.len() as u32).map(entry).collect();
        let specialization =
            vk::SpecializationInfo::default().map_entries(&entries).data(bytemuck::cast_slice(constants));
        let info = vk::ComputePipelineCreateInfo::default()
            .stage(stage.specialization_info(&specialization))
            .layout(layout.handle);
        let info = info.flags(vk::PipelineCreateFlags::DISPATCH_BASE);
        let handle = unsafe { self.create_compute_pipelines(cache, &[info], None) }.map_err(|(_, error)| error)?[0];
        Ok(Pipeline { handle, layout, point: vk::PipelineBindPoint::COMPUTE })
    }

    pub fn compute(&self, source: &str, bindings: &[Binding<'_>]) -> Pipeline {
        let parts = (self.stage(Stages::COMPUTE, source), self.layout(bindings));
        let pipeline = self.unowned_compute(parts, &[], vk::PipelineCache::null()).unwrap();
        self.own(Ok(pipeline.handle), ash::Device::destroy_pipeline);
        pipeline
    }

    /// Binds a pipeline, and a set with these dynamic offsets.
    pub fn bind_set(&self, commands: vk::CommandBuffer, pipeline: Pipeline, set: vk::DescriptorSet, offsets: &[u32]) {
        unsafe {
            self.cmd_bind_pipeline(commands, pipeline.point, pipeline.handle);
            self.cmd_bind_descriptor_sets(commands, pipeline.point, pipeline.layout.handle, 0, &[set], offsets);
        }
    }

    /// Binds a pipeline and its own set, with zeros for push constants.
    pub fn bind(&self, commands: vk::CommandBuffer, pipeline: Pipeline) {
        self.bind_set(commands, pipeline, pipeline.layout.set, &[]);
        self.push(commands, pipeline, 0, &[0u32; 32]);
    }

    pub fn push<T: Pod>(&self, commands: vk::CommandBuffer, pipeline: Pipeline, offset: u32, values: &[T]) {
        unsafe {
            self.cmd_push_constants(commands, pipeline.layout.handle, Stages::ALL, offset, bytemuck::cast_slice(values))
        };
    }

    /// Runs some workgroups in a row.
    pub fn dispatch(&self, commands: vk::CommandBuffer, pipeline: Pipeline, workgroups: u32) {
        self.bind(commands, pipeline);
        unsafe { self.cmd_dispatch(commands, workgroups, 1, 1) };
    }

    /// Draws [`COVER`] with a pipeline that is bound, in one shade of grey and at a depth.
    pub fn fill(&self, commands: vk::CommandBuffer, pipeline: Pipeline, grey: f32, depth: f32) {
        self.push(commands, pipeline, 0, &[grey, grey, grey, grey, depth]);
        unsafe { self.cmd_draw(commands, 3, 1, 0, 0) };
    }
}

/// One column of a target that is one pixel high.
pub fn column(x: i32) -> vk::Rect2D {
    vk::Rect2D { offset: vk::Offset2D { x, y: 0 }, extent: vk::Extent2D { width: 1, height: 1 } }
}
