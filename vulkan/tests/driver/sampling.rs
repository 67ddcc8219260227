//! Samplers, storage images and texel buffers.

use crate::rig::Binding::{Buffers, Images, Texels};
use crate::rig::{COVER, Gpu, Graphics, ImageShape, layered};
use ash::vk::{self, DescriptorType as Type, SamplerAddressMode as Address};

fn sampler(gpu: &Gpu, info: vk::SamplerCreateInfo<'_>, address: Address) -> vk::Sampler {
    gpu.own(unsafe { gpu.create_sampler(&info.address_mode_u(address), None) }, ash::Device::destroy_sampler)
}

fn linear() -> vk::SamplerCreateInfo<'static> {
    vk::SamplerCreateInfo::default().mag_filter(vk::Filter::LINEAR).min_filter(vk::Filter::LINEAR)
}

/// Samples half a texel before the start of a row of two, and at the end of it.
const SAMPLE: &str = "layout(binding = 0) uniform texture2D image;
    layout(binding = 1) uniform sampler state;
    layout(binding = 2) buffer Out { vec2 result; };
    float at(float u) { return textureLod(sampler2D(image, state), vec2(u, 0.5), 0).r; }
    void main() { result = vec2(at(-0.25), at(1.0)); }";

#[test]
fn a_border_colour_is_swizzled_as_the_view_is() {
    let gpu = Gpu::new();
    let mut image = gpu.target([2, 1]);
    gpu.upload(&image, &[[1f32, 2.0, 3.0, 4.0]; 2]);
    let range = vk::ImageSubresourceRange::default().aspect_mask(vk::ImageAspectFlags::COLOR);
    let view = vk::ImageViewCreateInfo::default().image(image.whole.image).format(image.shape.format);
    let view = view.view_type(vk::ImageViewType::TYPE_2D).subresource_range(range.level_count(1).layer_count(1));
    let view = view.components(vk::ComponentMapping::default().r(vk::ComponentSwizzle::B));
    image.view = gpu.own(unsafe { gpu.create_image_view(&view, None) }, ash::Device::destroy_image_view);
    let color = vk::ClearColorValue { float32: [11.0, 12.0, 13.0, 14.0] };
    let mut custom = vk::SamplerCustomBorderColorCreateInfoEXT::default().custom_border_color(color);
    let bordered = linear().border_color(vk::BorderColor::FLOAT_CUSTOM_EXT).push_next(&mut custom);
    let (image, result) =
        ([image.descriptor(sampler(&gpu, bordered, Address::CLAMP_TO_BORDER))], gpu.buffer(&[0f32; 2]));
    let output = [result.whole()];
    let bindings =
        [Images(Type::SAMPLED_IMAGE, &image), Images(Type::SAMPLER, &image), Buffers(Type::STORAGE_BUFFER, &output)];
    let pipeline = gpu.compute(SAMPLE, &bindings);
    gpu.run(|commands| unsafe {
        gpu.bind(commands, pipeline);
        gpu.cmd_dispatch(commands, 1, 1, 1);
    });
    assert_eq!(result.read::<f32>(), [13.0, 8.0]);
}

#[test]
fn one_pipeline_samples_with_whatever_format_and_sampler_are_bound() {
    let gpu = Gpu::new();
    let [floats, bytes] =
        [vk::Format::R32_SFLOAT, vk::Format::R8_UNORM].map(|it| gpu.image(ImageShape::new(it, [2, 1])));
    gpu.upload(&floats, &[2f32, 6.0]);
    gpu.upload(&bytes, &[255u8, 0]);
    let color = vk::ClearColorValue { float32: [20.0; 4] };
    let mut custom = vk::SamplerCustomBorderColorCreateInfoEXT::default().custom_border_color(color);
    let bordered = linear().border_color(vk::BorderColor::FLOAT_CUSTOM_EXT).push_next(&mut custom);
    let cases = [
        (&floats, sampler(&gpu, linear(), Address::REPEAT), [6.0, 4.0]),
        (&floats, sampler(&gpu, Default::default(), Address::REPEAT), [6.0, 2.0]),
        (&floats, sampler(&gpu, linear(), Address::MIRROR_CLAMP_TO_EDGE), [2.0, 6.0]),
        (&floats, sampler(&gpu, bordered, Address::CLAMP_TO_BORDER), [20.0, 13.0]),
        (&bytes, sampler(&gpu, linear(), Address::CLAMP_TO_EDGE), [1.0, 0.0]),
        (&floats, sampler(&gpu, linear(), Address::REPEAT), [6.0, 4.0]),
    ];
    let outputs = cases.each_ref().map(|_| gpu.buffer(&[0f32; 2]));
    let infos: Vec<_> = cases
        .iter()
        .zip(&outputs)
        .map(|((image, sampler, _), it)| ([image.descriptor(*sampler)], [it.whole()]))
        .collect();
    let bindings: Vec<_> = infos
        .iter()
        .map(|(image, output)| {
            [Images(Type::SAMPLED_IMAGE, image), Images(Type::SAMPLER, image), Buffers(Type::STORAGE_BUFFER, output)]
        })
        .collect();
    let pipeline = gpu.compute(SAMPLE, &bindings[0]);
    gpu.run(|commands| unsafe {
        gpu.bind(commands, pipeline);
        for set in bindings.iter().map(|bindings| gpu.set(pipeline.layout.set_layout, bindings)) {
            gpu.cmd_bind_descriptor_sets(commands, pipeline.point, pipeline.layout.handle, 0, &[set], &[]);
            gpu.cmd_dispatch(commands, 1, 1, 1);
        }
    });
    assert_eq!(outputs.map(|output| output.read::<[f32; 2]>()[0]), cases.map(|(.., expected)| expected));
}

#[test]
fn a_stored_image_is_filtered_across_its_edges() {
    let gpu = Gpu::new();
    let (image, output) = (gpu.image(ImageShape::new(vk::Format::R16_SFLOAT, [2, 1])), gpu.buffer(&[0f32; 2]));
    let store = "layout(binding = 0) writeonly uniform image2D image;
        void main() { imageStore(image, ivec2(gl_WorkGroupID.xy), vec4(3 + 4 * gl_WorkGroupID.x)); }";
    let info = [image.descriptor(sampler(&gpu, linear(), Address::REPEAT))];
    let store = gpu.compute(store, &[Images(Type::STORAGE_IMAGE, &info)]);
    let bindings = [
        Images(Type::SAMPLED_IMAGE, &info),
        Images(Type::SAMPLER, &info),
        Buffers(Type::STORAGE_BUFFER, &[output.whole()]),
    ];
    let sample = gpu.compute(SAMPLE, &bindings);
    gpu.run(|commands| {
        gpu.dispatch(commands, store, 5);
        gpu.barrier(commands);
        gpu.dispatch(commands, sample, 1);
    });
    assert_eq!(output.read::<f32>(), [7.0, 5.0]);
}

#[test]
fn an_immutable_sampler_wins_over_the_one_that_is_written() {
    let gpu = Gpu::new();
    let (image, output) = (gpu.image(ImageShape::new(vk::Format::R32_SFLOAT, [2, 1])), gpu.buffer(&[0f32]));
    gpu.upload(&image, &[2f32, 6.0]);
    let immutable = [sampler(&gpu, linear(), Address::REPEAT)];
    let binding = |number, ty| {
        let binding = vk::DescriptorSetLayoutBinding::default().binding(number).descriptor_type(ty);
        binding.descriptor_count(1).stage_flags(vk::ShaderStageFlags::COMPUTE)
    };
    let declared =
        [binding(0, Type::COMBINED_IMAGE_SAMPLER).immutable_samplers(&immutable), binding(1, Type::STORAGE_BUFFER)];
    let source = "layout(set = 1, binding = 0) uniform sampler2D image;
        layout(set = 1, binding = 1) buffer Out { float result; };
        void main() { result = textureLod(image, vec2(0.5), 0).r; }";
    let mut layout = gpu.layout(&[]);
    unsafe {
        let made =
            gpu.create_descriptor_set_layout(&vk::DescriptorSetLayoutCreateInfo::default().bindings(&declared), None);
        let set_layouts = [layout.set_layout, gpu.own(made, ash::Device::destroy_descriptor_set_layout)];
        let made = gpu.create_pipeline_layout(&vk::PipelineLayoutCreateInfo::default().set_layouts(&set_layouts), None);
        layout.handle = gpu.own(made, ash::Device::destroy_pipeline_layout);
        let nearest = [image.descriptor(sampler(&gpu, Default::default(), Address::REPEAT))];
        let set = gpu.set(
            set_layouts[1],
            &[Images(Type::COMBINED_IMAGE_SAMPLER, &nearest), Buffers(Type::STORAGE_BUFFER, &[output.whole()])],
        );
        let pipeline = gpu.unowned_compute(
            (gpu.stage(vk::ShaderStageFlags::COMPUTE, source), layout),
            &[],
            vk::PipelineCache::null(),
        );
        let pipeline = gpu.own(pipeline.map(|it| it.handle), ash::Device::destroy_pipeline);
        gpu.run(|commands| {
            gpu.cmd_bind_pipeline(commands, vk::PipelineBindPoint::COMPUTE, pipeline);
            gpu.cmd_bind_descriptor_sets(commands, vk::PipelineBindPoint::COMPUTE, layout.handle, 1, &[set], &[]);
            gpu.cmd_dispatch(commands, 1, 1, 1);
        });
    }
    assert_eq!(output.read::<f32>(), [4.0]);
}

#[test]
fn texel_buffers_convert_and_keep_to_their_range() {
    let gpu = Gpu::new();
    let (input, output) = (gpu.buffer(&Vec::from_iter(-20..20i8)), gpu.buffer(&[7i16; 16]));
    let view = |buffer, format, range| {
        let info = vk::BufferViewCreateInfo::default().buffer(buffer).format(format).offset(16).range(range);
        [gpu.own(unsafe { gpu.create_buffer_view(&info, None) }, ash::Device::destroy_buffer_view)]
    };
    let source = "layout(binding = 0) uniform isamplerBuffer given;
        layout(binding = 1, r16i) uniform iimageBuffer result;
        layout(local_size_x = 8) in;
        void main() {
            int i = int(gl_LocalInvocationIndex);
            imageStore(result, i, ivec4(100 * texelFetch(given, i).g + textureSize(given)));
        }";
    let (given, result) = (view(input.handle, vk::Format::R8G8_SINT, 8), view(output.handle, vk::Format::R16_SINT, 10));
    let pipeline =
        gpu.compute(source, &[Texels(Type::UNIFORM_TEXEL_BUFFER, &given), Texels(Type::STORAGE_TEXEL_BUFFER, &result)]);
    gpu.run(|commands| gpu.dispatch(commands, pipeline, 1));
    assert_eq!(output.read::<i16>()[7..], [7, -296, -96, 104, 304, 4, 7, 7, 7]);
}

#[test]
fn arrays_of_images_are_indexed_as_the_shader_runs_and_gathered_and_compared() {
    let gpu = Gpu::new();
    let images = [0.0, 10.0].map(|first: f32| {
        let image = gpu.image(ImageShape::new(vk::Format::R32_SFLOAT, [4, 1]));
        gpu.upload(&image, &[0.0, 1.0, 2.0, 3.0].map(|texel| first + texel));
        image
    });
    let depth = gpu.image(ImageShape::new(vk::Format::D32_SFLOAT, [1, 1]));
    gpu.render(&[&depth], |_| ());
    let source = "#extension GL_EXT_shader_image_load_formatted : require
        layout(binding = 0) uniform sampler2D sampled[2];
        layout(binding = 1) uniform image2D stored[2];
        layout(binding = 2) uniform sampler2DShadow shadow;
        layout(binding = 3) buffer Out { vec4 gathered; vec2 others; } results[2];
        void main() {
            uint i = gl_WorkGroupID.x;
            const ivec2 offsets[4] = ivec2[](ivec2(3, 0), ivec2(0), ivec2(2, 0), ivec2(1, 0));
            results[i].gathered = textureGatherOffsets(sampled[i], vec2(0.25, 0.5), offsets);
            results[i].others.x = imageLoad(stored[1 - i], ivec2(2, 0)).r;
            results[i].others.y = textureLod(shadow, vec3(0, 0, 0.5 + i), 0);
        }";
    let plain = images.each_ref().map(|image| image.descriptor(sampler(&gpu, Default::default(), Address::REPEAT)));
    let greater = vk::SamplerCreateInfo::default().compare_enable(true).compare_op(vk::CompareOp::GREATER);
    let outputs = [(); 2].map(|()| gpu.buffer(&[0f32; 6]));
    let bindings = [
        Images(Type::COMBINED_IMAGE_SAMPLER, &plain),
        Images(Type::STORAGE_IMAGE, &plain),
        Images(Type::COMBINED_IMAGE_SAMPLER, &[depth.descriptor(sampler(&gpu, greater, Address::REPEAT))]),
        Buffers(Type::STORAGE_BUFFER, &outputs.each_ref().map(|output| output.whole())),
    ];
    let pipeline = gpu.compute(source, &bindings);
    gpu.run(|commands| gpu.dispatch(commands, pipeline, 2));
    let expected = [[3.0, 0.0, 2.0, 1.0, 12.0, 0.0], [13.0, 10.0, 12.0, 11.0, 2.0, 1.0]];
    assert_eq!(outputs.map(|output| output.read::<f32>()), expected);
}

#[test]
fn a_sampler_biases_and_bounds_the_level_and_anisotropy_sharpens_it() {
    let gpu = Gpu::new();
    let image = gpu.texture(layered(vk::Format::R32_SFLOAT, [8, 8, 1]).mip_levels(4));
    (0..4).for_each(|level| gpu.clear(image.level(level), vk::ClearColorValue { float32: [level as f32; 4] }));
    let info = vk::ImageViewCreateInfo::default().image(image.image).view_type(vk::ImageViewType::TYPE_2D);
    let info = info.format(vk::Format::R32_SFLOAT).subresource_range(image.range().level_count(4));
    let image_view = gpu.own(unsafe { gpu.create_image_view(&info, None) }, ash::Device::destroy_image_view);
    // The footprint is four texels by one, and each level holds its own number.
    let source = "layout(binding = 0) uniform sampler2D image;
        layout(binding = 1) buffer Out { float result; };
        void main() { result = textureGrad(image, vec2(0.5), vec2(0.5, 0), vec2(0, 0.125)).r; }";
    let (nearest, output) = (linear().max_lod(vk::LOD_CLAMP_NONE), gpu.buffer(&[0f32]));
    let trilinear = nearest.mipmap_mode(vk::SamplerMipmapMode::LINEAR);
    let cases = [
        (nearest.mip_lod_bias(0.75), 3.0),
        (trilinear.mip_lod_bias(-0.5), 1.5),
        (trilinear.max_lod(0.25), 0.25),
        (trilinear.min_lod(2.5), 2.5),
        (trilinear.anisotropy_enable(true).max_anisotropy(2.0), 1.0),
    ];
    for (info, expected) in cases {
        let sampler = sampler(&gpu, info, Address::REPEAT);
        let image = [vk::DescriptorImageInfo { sampler, image_view, image_layout: vk::ImageLayout::GENERAL }];
        let bindings = [Images(Type::COMBINED_IMAGE_SAMPLER, &image), Buffers(Type::STORAGE_BUFFER, &[output.whole()])];
        let pipeline = gpu.compute(source, &bindings);
        gpu.run(|commands| gpu.dispatch(commands, pipeline, 1));
        let level = output.read::<f32>()[0];
        // The device promises four bits of precision.
        assert!((level - expected).abs() <= 1.0 / 16.0, "{level} is not {expected}");
    }
}

#[test]
fn a_cube_array_is_sampled_by_cube_and_face() {
    let gpu = Gpu::new();
    let format = vk::Format::R32_SFLOAT;
    let cubes = gpu.texture(layered(format, [1, 1, 12]).flags(vk::ImageCreateFlags::CUBE_COMPATIBLE));
    gpu.write(cubes, &Vec::from_iter((0..12).map(|layer| layer as f32)));
    let image_view = gpu.view(cubes, vk::ImageViewType::CUBE_ARRAY, format);
    let sampler = sampler(&gpu, Default::default(), Address::REPEAT);
    let image = [vk::DescriptorImageInfo { sampler, image_view, image_layout: vk::ImageLayout::GENERAL }];
    let source = "layout(binding = 0) uniform samplerCubeArray cubes;
        layout(binding = 1) buffer Out { vec3 result; };
        float at(vec4 point) { return textureLod(cubes, point, 0).r; }
        void main() { result = vec3(at(vec4(0, -1, 0, 0)), at(vec4(0, 0, 1, 1)), textureSize(cubes, 0).z); }";
    let output = gpu.buffer(&[0f32; 3]);
    let bindings = [Images(Type::COMBINED_IMAGE_SAMPLER, &image), Buffers(Type::STORAGE_BUFFER, &[output.whole()])];
    let pipeline = gpu.compute(source, &bindings);
    gpu.run(|commands| gpu.dispatch(commands, pipeline, 1));
    assert_eq!(output.read::<f32>(), [3.0, 10.0, 2.0]);
}

#[test]
fn a_cube_that_is_not_seamless_wraps_each_face() {
    let (gpu, format) = (Gpu::new(), vk::Format::R32_SFLOAT);
    let cube = gpu.texture(layered(format, [2, 2, 6]).flags(vk::ImageCreateFlags::CUBE_COMPATIBLE));
    // Both rows of a face are alike. +x holds 0 and 1, and +z holds 40 and 41.
    gpu.write(cube, &Vec::from_iter((0..24).map(|texel| (texel / 4 * 10 + texel % 2) as f32)));
    let image_view = gpu.view(cube, vk::ImageViewType::CUBE, format);
    // On +z, a quarter of a texel past the centre of the last column.
    let source = "layout(binding = 0) uniform samplerCube cube;
        layout(binding = 1) buffer Out { vec3 result; };
        void main() { result = vec3(textureLod(cube, vec3(0.75, 0, 1), 0).r, textureGather(cube, vec3(0.75, 0, 1)).xy); }";
    let apart = linear().flags(vk::SamplerCreateFlags::NON_SEAMLESS_CUBE_MAP_EXT);
    for (info, address, beyond) in [
        (linear(), Address::CLAMP_TO_EDGE, 0.0),
        (apart, Address::CLAMP_TO_EDGE, 41.0),
        (apart, Address::MIRRORED_REPEAT, 41.0),
        (apart, Address::REPEAT, 40.0),
        (apart.border_color(vk::BorderColor::FLOAT_OPAQUE_WHITE), Address::CLAMP_TO_BORDER, 1.0),
    ] {
        let (sampler, output) = (sampler(&gpu, info, address), gpu.buffer(&[0f32; 3]));
        let image = [vk::DescriptorImageInfo { sampler, image_view, image_layout: vk::ImageLayout::GENERAL }];
        let bindings = [Images(Type::COMBINED_IMAGE_SAMPLER, &image), Buffers(Type::STORAGE_BUFFER, &[output.whole()])];
        let pipeline = gpu.compute(source, &bindings);
        gpu.run(|commands| gpu.dispatch(commands, pipeline, 1));
        assert_eq!(output.read::<f32>(), [0.75 * 41.0 + 0.25 * beyond, 41.0, beyond], "{address:?}");
    }
}

#[test]
fn a_linear_image_is_sampled_as_the_host_last_wrote_it() {
    let (gpu, format) = (Gpu::new(), vk::Format::R8G8B8A8_UNORM);
    let (image, memory, start) = gpu.bound_texture(layered(format, [2, 1, 1]).tiling(vk::ImageTiling::LINEAR));
    let color = vk::ImageSubresource::default().aspect_mask(vk::ImageAspectFlags::COLOR);
    let layout = unsafe { gpu.get_image_subresource_layout(image.image, color) };
    let mapped = unsafe { gpu.map_memory(memory, start, vk::WHOLE_SIZE, Default::default()) }.unwrap().cast::<u8>();
    let (image_view, output) = (gpu.view(image, vk::ImageViewType::TYPE_2D, format), gpu.buffer(&[0f32; 2]));
    let cases =
        [(Address::REPEAT, [[250.0, 150.0], [10.0, 20.0]]), (Address::CLAMP_TO_EDGE, [[50.0, 250.0], [30.0, 10.0]])];
    for (address, expected) in cases {
        let sampler = sampler(&gpu, linear(), address);
        let info = [vk::DescriptorImageInfo { sampler, image_view, image_layout: vk::ImageLayout::GENERAL }];
        let output_info = [output.whole()];
        let bindings = [
            Images(Type::SAMPLED_IMAGE, &info),
            Images(Type::SAMPLER, &info),
            Buffers(Type::STORAGE_BUFFER, &output_info),
        ];
        let pipeline = gpu.compute(SAMPLE, &bindings);
        let commands = gpu.record(|commands| gpu.dispatch(commands, pipeline, 1));
        for (reds, expected) in [[50u8, 250], [30, 10]].into_iter().zip(expected) {
            unsafe {
                // What lies around the texels must not show.
                mapped.write_bytes(99, gpu.get_image_memory_requirements(image.image).size as usize);
                mapped.add(layout.offset as usize).cast::<[[u8; 4]; 2]>().write(reds.map(|red| [red; 4]));
                gpu.submit(commands, vk::Fence::null()).and_then(|()| gpu.device_wait_idle()).unwrap();
            }
            assert_eq!(output.read::<[f32; 2]>()[0].map(|red| (255.0 * red).round()), expected);
        }
    }
}

/// The four words of a GLSL expression that samples `image`, which has the GLSL type `ty`.
fn sampled_words(gpu: &Gpu, image_view: vk::ImageView, sampler: vk::Sampler, ty: &str, expression: &str) -> Vec<u32> {
    let source = format!(
        "layout(binding = 0) uniform {ty} image;
        layout(binding = 1) buffer Out {{ uvec4 result; }};
        void main() {{ result = uvec4({expression}); }}"
    );
    let image = [vk::DescriptorImageInfo { sampler, image_view, image_layout: vk::ImageLayout::GENERAL }];
    let result = gpu.buffer(&[9u32; 4]);
    let bindings = [Images(Type::COMBINED_IMAGE_SAMPLER, &image), Buffers(Type::STORAGE_BUFFER, &[result.whole()])];
    let pipeline = gpu.compute(&source, &bindings);
    gpu.run(|commands| gpu.dispatch(commands, pipeline, 1));
    result.read()
}

#[test]
fn a_border_of_integers_keeps_all_their_bits() {
    let gpu = Gpu::new();
    let uint32 = [0x0100_0001, 0x8000_0001, u32::MAX, 0x7fff_ffff];
    let mut custom =
        vk::SamplerCustomBorderColorCreateInfoEXT::default().custom_border_color(vk::ClearColorValue { uint32 });
    let info = vk::SamplerCreateInfo::default().border_color(vk::BorderColor::INT_CUSTOM_EXT).push_next(&mut custom);
    let bordered = sampler(&gpu, info, Address::CLAMP_TO_BORDER);
    for (format, ty) in [(vk::Format::R32G32B32A32_UINT, "usampler2D"), (vk::Format::R32G32B32A32_SINT, "isampler2D")] {
        let view = gpu.image(ImageShape::new(format, [1, 1])).view;
        assert_eq!(sampled_words(&gpu, view, bordered, ty, "textureLod(image, vec2(-1), 0)"), uint32, "{format:?}");
    }
}

#[test]
fn a_transparent_border_is_opaque_in_blocks_without_alpha() {
    let gpu = Gpu::new();
    let bordered = sampler(&gpu, Default::default(), Address::CLAMP_TO_BORDER);
    let cases = [
        (vk::Format::BC1_RGB_SRGB_BLOCK, 1),
        (vk::Format::BC6H_SFLOAT_BLOCK, 1),
        (vk::Format::BC1_RGBA_UNORM_BLOCK, 0),
    ];
    for (format, alpha) in cases {
        let view = gpu.view(gpu.texture(layered(format, [4, 4, 1])), vk::ImageViewType::TYPE_2D, format);
        let seen = sampled_words(&gpu, view, bordered, "sampler2D", "textureLod(image, vec2(-1), 0)");
        assert_eq!(seen, [0, 0, 0, alpha], "{format:?}");
    }
}

#[test]
fn the_sum_of_a_shaders_bias_and_a_samplers_is_clamped() {
    let gpu = Gpu::new();
    let (image, target) = (gpu.texture(layered(vk::Format::R32_SFLOAT, [4, 4, 1]).mip_levels(3)), gpu.target([1, 1]));
    (0..3).for_each(|level| gpu.clear(image.level(level), vk::ClearColorValue { float32: [level as f32; 4] }));
    let view = vk::ImageViewCreateInfo::default().image(image.image).view_type(vk::ImageViewType::TYPE_2D);
    let view = view.format(vk::Format::R32_SFLOAT).subresource_range(image.range().level_count(3));
    let image_view = gpu.own(unsafe { gpu.create_image_view(&view, None) }, ash::Device::destroy_image_view);
    let sampler = sampler(&gpu, vk::SamplerCreateInfo::default().mip_lod_bias(2.0).max_lod(9.0), Address::REPEAT);
    // A step of 1/4 is level 0, so the greatest bias takes this one to level 1.
    let step = 0.5 / gpu.limits().max_sampler_lod_bias.exp2();
    let fragment = format!(
        "layout(binding = 0) uniform sampler2D image;
        layout(location = 0) out vec4 result;
        void main() {{ result = texture(image, gl_FragCoord.xy * {step:e}, 1000); }}"
    );
    let image = [vk::DescriptorImageInfo { sampler, image_view, image_layout: vk::ImageLayout::GENERAL }];
    let bindings = &[Images(Type::COMBINED_IMAGE_SAMPLER, &image)];
    let pipeline = Graphics { bindings, ..Graphics::new(COVER, &fragment, &[&target]) }.build(&gpu);
    gpu.render(&[&target], |commands| {
        gpu.bind(commands, pipeline);
        gpu.fill(commands, pipeline, 0.0, 0.0);
    });
    assert_eq!(gpu.reds(&target), [1.0]);
}
