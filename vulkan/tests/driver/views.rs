//! What shaders see through views of images that transfers wrote.

use crate::rig::Binding::{Buffers, Images};
use crate::rig::{Gpu, Part, layered};
use ash::vk::{self, DescriptorType as Type, Filter, Format, ImageCreateFlags as Flags, ImageViewType as ViewType};

/// Makes a function that gives the red of a view at some point, filtered and repeated. `sampler` is GLSL's type.
pub fn probe<'a>(gpu: &'a Gpu, image_view: vk::ImageView, sampler: &str, point: &str) -> impl Fn() -> f32 + 'a {
    let source = format!(
        "layout(binding = 0) uniform {sampler} image;
        layout(binding = 1) buffer Out {{ float result; }};
        void main() {{ result = textureLod(image, {point}, 0).r; }}"
    );
    let linear = vk::SamplerCreateInfo::default().mag_filter(Filter::LINEAR).min_filter(Filter::LINEAR);
    let sampler = gpu.own(unsafe { gpu.create_sampler(&linear, None) }, ash::Device::destroy_sampler);
    let image = [vk::DescriptorImageInfo { sampler, image_view, image_layout: vk::ImageLayout::GENERAL }];
    let output = gpu.buffer(&[0f32]);
    let bindings = [Images(Type::COMBINED_IMAGE_SAMPLER, &image), Buffers(Type::STORAGE_BUFFER, &[output.whole()])];
    let pipeline = gpu.compute(&source, &bindings);
    move || {
        gpu.run(|commands| gpu.dispatch(commands, pipeline, 1));
        output.read::<f32>()[0]
    }
}

#[test]
fn filtering_across_the_edges_sees_what_each_transfer_wrote() {
    let gpu = Gpu::new();
    let info = |size| layered(Format::R32_SFLOAT, size);
    let (image, other) = (gpu.texture(info([4, 4, 2])), gpu.texture(info([1; 3])));
    let samples = gpu.texture(info([1; 3]).samples(vk::SampleCountFlags::TYPE_4));
    let corner = |x, y| image.at([x, y, 1], [1; 3]);
    let mean_of_corners =
        probe(&gpu, gpu.view(corner(0, 0), ViewType::TYPE_2D, Format::R32_SFLOAT), "sampler2D", "vec2(0)");
    gpu.clear(image, vk::ClearColorValue { float32: [4.0; 4] });
    assert_eq!(mean_of_corners(), 4.0);
    gpu.write(corner(3, 3), &[8f32]);
    assert_eq!(mean_of_corners(), 5.0);
    gpu.write(other, &[12f32]);
    gpu.copy(other, corner(3, 0));
    assert_eq!(mean_of_corners(), 7.0);
    gpu.blit(other, corner(0, 3), Filter::NEAREST);
    assert_eq!(mean_of_corners(), 9.0);
    gpu.clear(samples, vk::ClearColorValue { float32: [24.0; 4] });
    gpu.resolve(samples, corner(3, 3));
    assert_eq!(mean_of_corners(), 13.0);
}

#[test]
fn a_cube_is_seamless_at_whatever_layer_it_starts() {
    let gpu = Gpu::new();
    for (layers, first) in [(12, 6), (12, 1), (8, 2)] {
        let image = gpu.texture(layered(Format::R32_SFLOAT, [2, 2, layers]).flags(Flags::CUBE_COMPATIBLE));
        gpu.write(image, &Vec::from_iter((0..layers).map(|layer| [layer as f32; 4])));
        let view = gpu.view(image.at([0, 0, first], [2, 2, 6]), ViewType::CUBE, Format::R32_SFLOAT);
        // The edge between the first face, +X, and the last, -Z.
        let edge = probe(&gpu, view, "samplerCube", "vec3(1, 0, -1)");
        assert_eq!(edge(), first as f32 + 2.5);
        gpu.write(image.at([0, 0, first], [2, 2, 1]), &[95.0 - first as f32; 4]);
        assert_eq!(edge(), 50.0);
    }
}

#[test]
fn blocks_are_decoded_by_the_format_of_the_view() {
    let gpu = Gpu::new();
    let flags = Flags::MUTABLE_FORMAT | Flags::BLOCK_TEXEL_VIEW_COMPATIBLE;
    let image = gpu.texture(layered(Format::BC4_UNORM_BLOCK, [4, 4, 1]).flags(flags));
    let [unsigned, signed, words] = [Format::BC4_UNORM_BLOCK, Format::BC4_SNORM_BLOCK, Format::R16G16B16A16_UNORM]
        .map(|format| probe(&gpu, gpu.view(image, ViewType::TYPE_2D, format), "sampler2D", "vec2(0.5)"));
    // Every texel chooses the block's first byte.
    for (byte, expected) in
        [(0x81, [129.0 / 255.0, -1.0, 129.0 / 65535.0]), (0x7f, [127.0 / 255.0, 1.0, 127.0 / 65535.0])]
    {
        gpu.write::<u64>(image, &[byte]);
        let seen = [unsigned(), signed(), words()];
        assert!(std::iter::zip(seen, expected).all(|(seen, expected)| (seen - expected).abs() < 1e-5), "{seen:?}");
    }
}

#[test]
fn a_cube_sees_what_was_written_through_an_alias_of_its_image() {
    let gpu = Gpu::new();
    let info = layered(Format::R32_SFLOAT, [1, 1, 7]).flags(Flags::CUBE_COMPATIBLE | Flags::ALIAS);
    let (image, memory, offset) = gpu.bound_texture(info);
    let alias = gpu.own(unsafe { gpu.create_image(&info, None) }, ash::Device::destroy_image);
    unsafe { gpu.bind_image_memory(alias, memory, offset) }.unwrap();
    let alias = Part { image: alias, ..image };
    gpu.make_general(alias.image, alias.aspect);
    let face = probe(
        &gpu,
        gpu.view(image.at([0, 0, 1], [1, 1, 6]), ViewType::CUBE, info.format),
        "samplerCube",
        "vec3(1, 0, 0)",
    );
    for value in [3f32, 4.0] {
        gpu.write(alias, &[value; 7]);
        assert_eq!(face(), value);
    }
}

#[test]
fn the_blocks_of_a_1d_image_are_seen_as_texels() {
    let gpu = Gpu::new();
    let info = layered(Format::BC1_RGB_UNORM_BLOCK, [8, 1, 1]).image_type(vk::ImageType::TYPE_1D);
    let image = gpu.texture(info.flags(Flags::MUTABLE_FORMAT | Flags::BLOCK_TEXEL_VIEW_COMPATIBLE));
    gpu.write(image, &[1f32, 2.0, 3.0, 4.0]);
    assert_eq!(probe(&gpu, gpu.view(image, ViewType::TYPE_1D, Format::R32G32_SFLOAT), "sampler1D", "0.75")(), 3.0);
}

/// The validation layer would object, but ANGLE does this.
#[test]
fn a_view_of_an_image_without_memory_is_refused_and_the_device_goes_on() {
    let (gpu, format) = (Gpu::with_layers(&[]), Format::R32_SFLOAT);
    let bound = gpu.texture(layered(format, [1, 1, 1]));
    let image = gpu.own(unsafe { gpu.create_image(&layered(format, [1, 1, 1]), None) }, ash::Device::destroy_image);
    let info = vk::ImageViewCreateInfo::default().image(image).view_type(ViewType::TYPE_2D).format(format);
    let made = unsafe { gpu.create_image_view(&info.subresource_range(bound.range()), None) };
    assert_eq!(made, Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY));
    gpu.write(bound, &[3.0f32]);
    assert_eq!(gpu.read::<f32>(bound), [3.0]);
}
