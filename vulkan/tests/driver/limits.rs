//! Programs that go right up to the limits which the device states.

use crate::rig::Binding::{Buffers, Images};
use crate::rig::{COVER, Gpu, Graphics, ImageShape, Part, SOLID, layered};
use ash::vk::{self, DescriptorType as Type};

#[test]
fn a_draw_takes_the_most_attributes_varyings_and_targets() {
    let gpu = Gpu::new();
    let limits = gpu.limits();
    // The built-ins take two of the vertex stage's locations.
    let (inputs, varyings) = (limits.max_vertex_input_attributes, limits.max_vertex_output_components / 4 - 2);
    let outputs = limits.max_color_attachments;
    let vertex = format!(
        "layout(location = 0) in vec4 given[{inputs}];
        layout(location = 0) out vec4 passed[{varyings}];
        {}",
        COVER.replace("1); }", &format!("1); for (int i = 0; i < {inputs}; i++) passed[max(i - 2, 0)] = given[i]; }}"))
    );
    let fragment = format!(
        "layout(location = 0) in vec4 passed[{varyings}];
        layout(location = 0) out float results[{outputs}];
        void main() {{
            float sum = 0;
            for (int i = 0; i < {varyings}; i++) sum += dot(passed[i], vec4(1));
            for (int i = 0; i < {outputs}; i++) results[i] = sum + i;
        }}"
    );
    let targets = Vec::from_iter((0..outputs).map(|_| gpu.image(ImageShape::new(vk::Format::R32_SFLOAT, [1, 1]))));
    let targets = Vec::from_iter(&targets);
    let binding = |binding| vk::VertexInputBindingDescription { binding, ..Default::default() };
    let format = vk::Format::R32G32B32A32_SFLOAT;
    let attribute = |at| vk::VertexInputAttributeDescription { location: at, binding: at, format, offset: 16 * at };
    let (bindings, attributes): (Vec<_>, Vec<_>) = (0..inputs).map(|at| (binding(at), attribute(at))).unzip();
    let mut graphics = Graphics::new(&vertex, &fragment, &targets);
    graphics.input = graphics.input.vertex_binding_descriptions(&bindings).vertex_attribute_descriptions(&attributes);
    let (pipeline, values) = (graphics.build(&gpu), gpu.buffer(&Vec::from_iter((0..4 * inputs).map(|at| at as f32))));
    gpu.render(&targets, |commands| unsafe {
        gpu.bind(commands, pipeline);
        gpu.cmd_bind_vertex_buffers(commands, 0, &vec![values.handle; bindings.len()], &vec![0; bindings.len()]);
        gpu.fill(commands, pipeline, 0.0, 0.0);
    });
    for (index, target) in (0..).zip(targets) {
        assert_eq!(gpu.read::<f32>(target.whole), [((8..4 * inputs).sum::<u32>() + index) as f32]);
    }
}

#[test]
fn a_workgroup_has_the_most_invocations_and_memory() {
    let gpu = Gpu::new();
    let (size, words) =
        (gpu.limits().max_compute_work_group_invocations, gpu.limits().max_compute_shared_memory_size / 4);
    let source = format!(
        "layout(local_size_x = {size}) in;
        layout(binding = 0) buffer Out {{ uint sum; }};
        shared uint words[{words}];
        void main() {{
            for (uint i = gl_LocalInvocationIndex; i < {words}; i += {size}) words[i] = i;
            barrier();
            for (uint i = gl_LocalInvocationIndex; i < {words}; i += {size}) atomicAdd(sum, words[{words} - 1 - i]);
        }}"
    );
    let sum = gpu.buffer(&[0u32]);
    let pipeline = gpu.compute(&source, &[Buffers(Type::STORAGE_BUFFER, &[sum.whole()])]);
    gpu.run(|commands| gpu.dispatch(commands, pipeline, 1));
    assert_eq!(sum.read::<u32>(), [(0..words).sum::<u32>()]);
}

#[test]
#[ignore = "compiles for seconds; `make test-soak` runs it"]
fn a_stage_chooses_among_the_most_images_and_buffers() {
    let gpu = Gpu::new();
    let limits = gpu.limits();
    let count = limits.max_per_stage_descriptor_sampled_images.min(limits.max_per_stage_descriptor_uniform_buffers);
    let source = format!(
        "layout(binding = 0) uniform sampler2D images[{count}];
        layout(binding = 1) uniform In {{ float value; }} blocks[{count}];
        layout(binding = 2) buffer Out {{ float results[]; }};
        void main() {{
            uint i = gl_WorkGroupID.x;
            results[i] = textureLod(images[i], vec2(0), 0).r + blocks[i].value;
        }}"
    );
    let image = gpu.texture(layered(vk::Format::R32_SFLOAT, [1, 1, count]));
    gpu.write(image, &Vec::from_iter((0..count).map(|layer| layer as f32)));
    let sampler = gpu.own(unsafe { gpu.create_sampler(&Default::default(), None) }, ash::Device::destroy_sampler);
    let views =
        (0..count).map(|at| gpu.view(image.at([0, 0, at], [1; 3]), vk::ImageViewType::TYPE_2D, vk::Format::R32_SFLOAT));
    let images = Vec::from_iter(views.map(|image_view| vk::DescriptorImageInfo {
        sampler,
        image_view,
        image_layout: vk::ImageLayout::GENERAL,
    }));
    let values = gpu.buffer(&Vec::from_iter((0..count).map(|at| [1000.0 * at as f32; 4])));
    let blocks = Vec::from_iter((0..count).map(|at| values.part(16 * u64::from(at), 4)));
    let results = gpu.buffer(&vec![0f32; count as usize]);
    let bindings = [
        Images(Type::COMBINED_IMAGE_SAMPLER, &images),
        Buffers(Type::UNIFORM_BUFFER, &blocks),
        Buffers(Type::STORAGE_BUFFER, &[results.whole()]),
    ];
    let pipeline = gpu.compute(&source, &bindings);
    gpu.run(|commands| gpu.dispatch(commands, pipeline, count));
    assert_eq!(results.read::<f32>(), Vec::from_iter((0..count).map(|at| 1001.0 * at as f32)));
}

#[test]
fn a_point_is_clamped_to_the_greatest_size() {
    let gpu = Gpu::new();
    let (side, target) =
        (gpu.limits().point_size_range[1] as usize, gpu.target([gpu.limits().max_framebuffer_width, 1]));
    let mut graphics =
        Graphics::new("void main() { gl_Position = vec4(0, 0, 0, 1); gl_PointSize = 1e6; }", SOLID, &[&target]);
    graphics.assembly.topology = vk::PrimitiveTopology::POINT_LIST;
    let pipeline = graphics.build(&gpu);
    gpu.render(&[&target], |commands| {
        gpu.bind(commands, pipeline);
        gpu.fill(commands, pipeline, 1.0, 0.0);
    });
    assert_eq!(gpu.reds(&target).iter().filter(|&&red| red == 1.0).count(), side);
}

#[test]
fn an_image_that_stores_could_not_reach_all_of_is_refused() {
    let gpu = Gpu::with_layers(&[]);
    let large = layered(vk::Format::R32G32B32A32_SFLOAT, [16384, 8192, 1]);
    gpu.own(unsafe { gpu.create_image(&large, None) }, ash::Device::destroy_image);
    let refused = unsafe { gpu.create_image(&large.usage(vk::ImageUsageFlags::STORAGE), None) };
    assert_eq!(refused, Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY));
}

#[test]
fn the_largest_canvas_asks_for_one_gibibyte_and_stays_out_of_what_follows_it() {
    let gpu = Gpu::new();
    let side = gpu.limits().max_image_dimension2_d;
    let info = layered(vk::Format::R8G8B8A8_UNORM, [side, side, 1]);
    let (image, after) = unsafe {
        let depth = info.format(vk::Format::D24_UNORM_S8_UINT).usage(vk::ImageUsageFlags::DEPTH_STENCIL_ATTACHMENT);
        let depth = gpu.own(gpu.create_image(&depth, None), ash::Device::destroy_image);
        assert_eq!(gpu.get_image_memory_requirements(depth).size, 1 << 30);
        let image = gpu.own(gpu.create_image(&info, None), ash::Device::destroy_image);
        assert_eq!(gpu.get_image_memory_requirements(image).size, 1 << 30);
        let allocation = vk::MemoryAllocateInfo::default().allocation_size((1 << 30) + (1 << 20));
        let memory = gpu.own(gpu.allocate_memory(&allocation, None), ash::Device::free_memory);
        gpu.bind_image_memory(image, memory, 0).unwrap();
        let after = gpu.map_memory(memory, 1 << 30, 1 << 20, Default::default()).unwrap();
        (image, after.cast::<u8>())
    };
    let aspect = vk::ImageAspectFlags::COLOR;
    gpu.make_general(image, aspect);
    let corner = Part { image, is_volume: false, aspect, level: 0, origin: [side - 2, side - 1, 0], size: [2, 1, 1] };
    gpu.write(corner, &[7u32, 8]);
    assert_eq!(gpu.read::<u32>(corner), [7, 8]);
    assert!(unsafe { std::slice::from_raw_parts(after, 1 << 20) }.iter().all(|&byte| byte == 0));
}
