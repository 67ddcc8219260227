//! The features of formats, and what shaders see through views of images that transfers wrote.

use crate::rig::Binding::{Buffers, Images};
use crate::rig::{Gpu, layered};
use ash::vk::{self, DescriptorType as Type, Filter, Format, ImageCreateFlags as Flags, ImageViewType as ViewType};

/// Makes a function that gives the red of a view at some point, filtered and repeated. `sampler` is GLSL's type.
fn probe<'a>(gpu: &'a Gpu, image_view: vk::ImageView, sampler: &str, point: &str) -> impl Fn() -> f32 + 'a {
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

/// From the tables of "Required Format Support" in Vulkan's specification, with `textureCompressionBC`.
#[test]
fn formats_have_the_features_that_vulkan_requires() {
    use vk::FormatFeatureFlags as Features;
    let sampled = Features::SAMPLED_IMAGE | Features::BLIT_SRC | Features::TRANSFER_SRC | Features::TRANSFER_DST;
    let (filtered, drawn) =
        (sampled | Features::SAMPLED_IMAGE_FILTER_LINEAR, sampled | Features::COLOR_ATTACHMENT | Features::BLIT_DST);
    let (blended, stored) = (filtered | drawn | Features::COLOR_ATTACHMENT_BLEND, Features::STORAGE_IMAGE);
    let read = Features::VERTEX_BUFFER | Features::UNIFORM_TEXEL_BUFFER;
    let (written, none) = (read | Features::STORAGE_TEXEL_BUFFER, Features::empty());
    let names = |list: &'static str| {
        let all = (0..=Format::BC7_SRGB_BLOCK.as_raw()).map(Format::from_raw);
        list.split_whitespace().map(move |name| all.clone().find(|format| format!("{format:?}") == name).expect(name))
    };
    let required = [
        ("B4G4R4A4_UNORM_PACK16 E5B9G9R9_UFLOAT_PACK32", filtered, none),
        ("R5G6B5_UNORM_PACK16 A1R5G5B5_UNORM_PACK16 R8G8B8A8_SRGB B8G8R8A8_SRGB A8B8G8R8_SRGB_PACK32", blended, none),
        ("R8_UNORM R8G8_UNORM B8G8R8A8_UNORM A2B10G10R10_UNORM_PACK32 R16_SFLOAT R16G16_SFLOAT", blended, read),
        ("R8G8B8A8_UNORM A8B8G8R8_UNORM_PACK32 R16G16B16A16_SFLOAT", blended | stored, written),
        (
            "R8_SNORM R8G8_SNORM R8G8B8A8_SNORM A8B8G8R8_SNORM_PACK32 B10G11R11_UFLOAT_PACK32",
            filtered | stored,
            written,
        ),
        (
            "R8_UINT R8_SINT R8G8_UINT R8G8_SINT R8G8B8A8_UINT R8G8B8A8_SINT A8B8G8R8_UINT_PACK32 A8B8G8R8_SINT_PACK32
            A2B10G10R10_UINT_PACK32 R16_UINT R16_SINT R16G16_UINT R16G16_SINT R16G16B16A16_UINT R16G16B16A16_SINT
            R32_SFLOAT R32G32_UINT R32G32_SINT R32G32_SFLOAT R32G32B32A32_UINT R32G32B32A32_SINT R32G32B32A32_SFLOAT",
            drawn | stored,
            written,
        ),
        (
            "R32_UINT R32_SINT",
            drawn | stored | Features::STORAGE_IMAGE_ATOMIC,
            written | Features::STORAGE_TEXEL_BUFFER_ATOMIC,
        ),
        (
            "R16_UNORM R16_SNORM R16G16_UNORM R16G16_SNORM R16G16B16A16_UNORM R16G16B16A16_SNORM",
            stored,
            Features::VERTEX_BUFFER,
        ),
        ("R32G32B32_UINT R32G32B32_SINT R32G32B32_SFLOAT", none, Features::VERTEX_BUFFER),
        ("D16_UNORM D32_SFLOAT D24_UNORM_S8_UINT", sampled | Features::DEPTH_STENCIL_ATTACHMENT, none),
    ];
    let compressed = (Format::BC1_RGB_UNORM_BLOCK.as_raw()..=Format::BC7_SRGB_BLOCK.as_raw()).map(Format::from_raw);
    let rows = required.into_iter().flat_map(|(list, image, buffer)| names(list).map(move |it| (it, image, buffer)));
    let gpu = Gpu::new();
    for (format, image, buffer) in rows.chain(compressed.map(|format| (format, filtered, none))) {
        let has = unsafe { gpu.instance.get_physical_device_format_properties(gpu.physical, format) };
        assert!(
            has.optimal_tiling_features.contains(image) && has.buffer_features.contains(buffer),
            "{format:?}: {has:?}"
        );
    }
}
