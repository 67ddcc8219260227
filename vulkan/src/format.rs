//! Vulkan's names for the rows of the format table, and the features that follow from each row.

use crate::ffi::Result;
use ash::vk::{self, Format as Vk, FormatFeatureFlags as Features, ImageUsageFlags as ImageUsage};
use qlpipe_jit::abi::Words;
use qlpipe_jit::format::{Format, Usage};
use qlpipe_mir::Scalar;
use qlpipe_raster::{MAX_LAYERS, MAX_SIZE, StorageBuffer};

/// The row of any format but those of depth and stencil. Vulkan names a packed format from its highest bits down, and
/// the table from its lowest up.
pub(crate) fn color_format(format: Vk) -> Option<Format> {
    Some(match format {
        Vk::R8_UNORM => Format::R8Unorm,
        Vk::R8_SNORM => Format::R8Snorm,
        Vk::R8_UINT => Format::R8Uint,
        Vk::R8_SINT => Format::R8Sint,
        Vk::R8G8_UNORM => Format::Rg8Unorm,
        Vk::R8G8_SNORM => Format::Rg8Snorm,
        Vk::R8G8_UINT => Format::Rg8Uint,
        Vk::R8G8_SINT => Format::Rg8Sint,
        Vk::R8G8B8_UNORM => Format::Rgb8Unorm,
        Vk::R8G8B8_SNORM => Format::Rgb8Snorm,
        Vk::R8G8B8_UINT => Format::Rgb8Uint,
        Vk::R8G8B8_SINT => Format::Rgb8Sint,
        Vk::R8G8B8A8_UNORM => Format::Rgba8,
        Vk::R8G8B8A8_SNORM => Format::Rgba8Snorm,
        Vk::R8G8B8A8_UINT => Format::Rgba8Uint,
        Vk::R8G8B8A8_SINT => Format::Rgba8Sint,
        Vk::R16_UNORM => Format::R16Unorm,
        Vk::R16_SNORM => Format::R16Snorm,
        Vk::R16_UINT => Format::R16Uint,
        Vk::R16_SINT => Format::R16Sint,
        Vk::R16_SFLOAT => Format::R16Float,
        Vk::R16G16_UNORM => Format::Rg16Unorm,
        Vk::R16G16_SNORM => Format::Rg16Snorm,
        Vk::R16G16_UINT => Format::Rg16Uint,
        Vk::R16G16_SINT => Format::Rg16Sint,
        Vk::R16G16_SFLOAT => Format::Rg16Float,
        Vk::R16G16B16_UNORM => Format::Rgb16Unorm,
        Vk::R16G16B16_SNORM => Format::Rgb16Snorm,
        Vk::R16G16B16_UINT => Format::Rgb16Uint,
        Vk::R16G16B16_SINT => Format::Rgb16Sint,
        Vk::R16G16B16_SFLOAT => Format::Rgb16Float,
        Vk::R16G16B16A16_UNORM => Format::Rgba16Unorm,
        Vk::R16G16B16A16_SNORM => Format::Rgba16Snorm,
        Vk::R16G16B16A16_UINT => Format::Rgba16Uint,
        Vk::R16G16B16A16_SINT => Format::Rgba16Sint,
        Vk::R16G16B16A16_SFLOAT => Format::Rgba16Float,
        Vk::R32_UINT => Format::R32Uint,
        Vk::R32_SINT => Format::R32Sint,
        Vk::R32_SFLOAT => Format::R32Float,
        Vk::R32G32_UINT => Format::Rg32Uint,
        Vk::R32G32_SINT => Format::Rg32Sint,
        Vk::R32G32_SFLOAT => Format::Rg32Float,
        Vk::R32G32B32_UINT => Format::Rgb32Uint,
        Vk::R32G32B32_SINT => Format::Rgb32Sint,
        Vk::R32G32B32_SFLOAT => Format::Rgb32Float,
        Vk::R32G32B32A32_UINT => Format::Rgba32Uint,
        Vk::R32G32B32A32_SINT => Format::Rgba32Sint,
        Vk::R32G32B32A32_SFLOAT => Format::Rgba32Float,
        Vk::R8G8B8A8_SRGB => Format::Rgba8Srgb,
        Vk::B8G8R8A8_UNORM => Format::Bgra8,
        Vk::B8G8R8A8_SRGB => Format::Bgra8Srgb,
        Vk::A8B8G8R8_UNORM_PACK32 => Format::Rgba8,
        Vk::A8B8G8R8_SNORM_PACK32 => Format::Rgba8Snorm,
        Vk::A8B8G8R8_UINT_PACK32 => Format::Rgba8Uint,
        Vk::A8B8G8R8_SINT_PACK32 => Format::Rgba8Sint,
        Vk::A8B8G8R8_SRGB_PACK32 => Format::Rgba8Srgb,
        Vk::R5G6B5_UNORM_PACK16 => Format::B5G6R5Unorm,
        Vk::B5G6R5_UNORM_PACK16 => Format::R5G6B5Unorm,
        Vk::A1R5G5B5_UNORM_PACK16 => Format::Bgr5A1Unorm,
        Vk::R5G5B5A1_UNORM_PACK16 => Format::A1Bgr5Unorm,
        Vk::B4G4R4A4_UNORM_PACK16 => Format::Argb4Unorm,
        Vk::R4G4B4A4_UNORM_PACK16 => Format::Abgr4Unorm,
        Vk::A2B10G10R10_UNORM_PACK32 => Format::Rgb10A2Unorm,
        Vk::A2B10G10R10_SNORM_PACK32 => Format::Rgb10A2Snorm,
        Vk::A2B10G10R10_UINT_PACK32 => Format::Rgb10A2Uint,
        Vk::A2B10G10R10_SINT_PACK32 => Format::Rgb10A2Sint,
        Vk::A2R10G10B10_UNORM_PACK32 => Format::Bgr10A2Unorm,
        Vk::B10G11R11_UFLOAT_PACK32 => Format::Rg11B10Float,
        Vk::E5B9G9R9_UFLOAT_PACK32 => Format::Rgb9E5Float,
        Vk::BC1_RGB_UNORM_BLOCK => Format::Bc1Rgb,
        Vk::BC1_RGB_SRGB_BLOCK => Format::Bc1RgbSrgb,
        Vk::BC1_RGBA_UNORM_BLOCK => Format::Bc1,
        Vk::BC1_RGBA_SRGB_BLOCK => Format::Bc1Srgb,
        Vk::BC2_UNORM_BLOCK => Format::Bc2,
        Vk::BC2_SRGB_BLOCK => Format::Bc2Srgb,
        Vk::BC3_UNORM_BLOCK => Format::Bc3,
        Vk::BC3_SRGB_BLOCK => Format::Bc3Srgb,
        Vk::BC7_UNORM_BLOCK => Format::Bc7,
        Vk::BC7_SRGB_BLOCK => Format::Bc7Srgb,
        Vk::BC4_UNORM_BLOCK => Format::Bc4Unorm,
        Vk::BC4_SNORM_BLOCK => Format::Bc4Snorm,
        Vk::BC5_UNORM_BLOCK => Format::Bc5Unorm,
        Vk::BC5_SNORM_BLOCK => Format::Bc5Snorm,
        Vk::BC6H_UFLOAT_BLOCK => Format::Bc6hUfloat,
        Vk::BC6H_SFLOAT_BLOCK => Format::Bc6hSfloat,
        _ => return None,
    })
}

pub(crate) fn vertex_format(format: Vk) -> Option<Format> {
    color_format(format).filter(|format| format.supports(Usage::VERTEX))
}

/// The row of a format's depth aspect.
pub(crate) fn depth_format(format: Vk) -> Option<Format> {
    match format {
        Vk::D16_UNORM | Vk::D16_UNORM_S8_UINT => Some(Format::Depth16Unorm),
        Vk::X8_D24_UNORM_PACK32 | Vk::D24_UNORM_S8_UINT => Some(Format::Depth24Unorm),
        Vk::D32_SFLOAT | Vk::D32_SFLOAT_S8_UINT => Some(Format::Depth32Float),
        _ => None,
    }
}

pub(crate) fn has_stencil(format: Vk) -> bool {
    matches!(format, Vk::S8_UINT | Vk::D16_UNORM_S8_UINT | Vk::D24_UNORM_S8_UINT | Vk::D32_SFLOAT_S8_UINT)
}

/// The row of one aspect of a format, if it has that aspect.
pub(crate) fn aspect_format(format: Vk, aspect: vk::ImageAspectFlags) -> Option<Format> {
    match aspect {
        vk::ImageAspectFlags::DEPTH => depth_format(format),
        vk::ImageAspectFlags::STENCIL => has_stencil(format).then_some(Format::Stencil8),
        _ => color_format(format),
    }
}

/// The pixel of a clear colour. The member of the union that the format calls for holds just the bits that it encodes.
pub(crate) fn clear_color(format: Format, color: vk::ClearColorValue) -> [u32; 4] {
    // SAFETY: every member is four plain words.
    format.encode(unsafe { color.uint32 })
}

pub(crate) fn properties(format: Vk) -> vk::FormatProperties {
    let row = color_format(format).or(depth_format(format)).or(has_stencil(format).then_some(Format::Stencil8));
    let Some(row) = row else { return vk::FormatProperties::default() };
    let (is_float, is_compressed) = (row.scalar() == Scalar::F32, row.decompressed().is_some());
    let is_depth_stencil = row.supports(Usage::DEPTH) || row.supports(Usage::STENCIL);
    let features = |pairs: &[(bool, Features)]| {
        pairs.iter().filter(|(holds, _)| *holds).fold(Features::empty(), |all, &(_, feature)| all | feature)
    };
    let is_image = row.supports(Usage::SAMPLED);
    let image = features(&[
        (is_image, Features::TRANSFER_SRC | Features::TRANSFER_DST | Features::BLIT_SRC),
        (row.is_color() || is_depth_stencil, Features::BLIT_DST),
        (row.is_color(), Features::COLOR_ATTACHMENT),
        (row.is_color() && is_float, Features::COLOR_ATTACHMENT_BLEND),
        (is_image, Features::SAMPLED_IMAGE),
        (is_image && is_float, Features::SAMPLED_IMAGE_FILTER_LINEAR),
        (is_depth_stencil, Features::DEPTH_STENCIL_ATTACHMENT),
        (row.supports(Usage::STORAGE), Features::STORAGE_IMAGE),
        (row.supports(Usage::ATOMIC), Features::STORAGE_IMAGE_ATOMIC),
    ]);
    vk::FormatProperties {
        linear_tiling_features: if is_depth_stencil || is_compressed { Features::empty() } else { image },
        optimal_tiling_features: image,
        buffer_features: features(&[
            (row.supports(Usage::VERTEX), Features::VERTEX_BUFFER),
            (row.supports(Usage::STORAGE), Features::UNIFORM_TEXEL_BUFFER | Features::STORAGE_TEXEL_BUFFER),
            (row.supports(Usage::ATOMIC), Features::STORAGE_TEXEL_BUFFER_ATOMIC),
        ]),
    }
}

/// The size of the largest image. Shaders store to an image as to a buffer, and a border's row need not be in reach.
pub(crate) fn max_image_bytes(usage: ImageUsage) -> u64 {
    let is_stored_to = usage.contains(ImageUsage::STORAGE);
    (if is_stored_to { StorageBuffer::MAX_BYTES + 1 } else { Words::LIMIT * size_of::<u32>() }) as u64
}

pub(crate) fn image_properties(info: &vk::PhysicalDeviceImageFormatInfo2<'_>) -> Result<vk::ImageFormatProperties> {
    use vk::ImageCreateFlags as Flags;
    let all = properties(info.format);
    let features = match info.tiling {
        vk::ImageTiling::OPTIMAL => all.optimal_tiling_features,
        vk::ImageTiling::LINEAR => all.linear_tiling_features,
        _ => Features::empty(),
    };
    let attachment = Features::COLOR_ATTACHMENT | Features::DEPTH_STENCIL_ATTACHMENT;
    let needs = [
        (ImageUsage::SAMPLED, Features::SAMPLED_IMAGE),
        (ImageUsage::STORAGE, Features::STORAGE_IMAGE),
        (ImageUsage::COLOR_ATTACHMENT, Features::COLOR_ATTACHMENT),
        (ImageUsage::DEPTH_STENCIL_ATTACHMENT, Features::DEPTH_STENCIL_ATTACHMENT),
        (ImageUsage::INPUT_ATTACHMENT, attachment),
    ];
    // With extended usage, it is the formats of the views that must have the features.
    let is_usable = (info.flags.contains(Flags::EXTENDED_USAGE) && info.tiling == vk::ImageTiling::OPTIMAL)
        || needs.iter().all(|&(usage, needed)| !info.usage.contains(usage) || features.intersects(needed));
    let known = Flags::MUTABLE_FORMAT
        | Flags::CUBE_COMPATIBLE
        | Flags::ALIAS
        | Flags::TYPE_2D_ARRAY_COMPATIBLE
        | Flags::BLOCK_TEXEL_VIEW_COMPATIBLE
        | Flags::EXTENDED_USAGE;
    let is_flat = info.ty == vk::ImageType::TYPE_2D;
    let must_be_flat = info.tiling == vk::ImageTiling::LINEAR || features.contains(Features::DEPTH_STENCIL_ATTACHMENT);
    // A cube is filtered across its edges through its borders, which a host that writes to a mapping does not refresh.
    let known = if info.tiling == vk::ImageTiling::LINEAR { known & !Flags::CUBE_COMPATIBLE } else { known };
    if features.is_empty() || !is_usable || !known.contains(info.flags) || (must_be_flat && !is_flat) {
        return Err(vk::Result::ERROR_FORMAT_NOT_SUPPORTED);
    }
    let ([width, height, depth], max_array_layers) = match info.ty {
        vk::ImageType::TYPE_1D => ([MAX_SIZE, 1, 1], MAX_LAYERS),
        vk::ImageType::TYPE_2D => ([MAX_SIZE, MAX_SIZE, 1], MAX_LAYERS),
        _ => ([MAX_LAYERS; 3], 1),
    };
    let has_samples = is_flat
        && info.tiling == vk::ImageTiling::OPTIMAL
        && features.intersects(attachment)
        && !info.flags.contains(Flags::CUBE_COMPATIBLE)
        && !info.usage.contains(ImageUsage::STORAGE);
    let several = vk::SampleCountFlags::TYPE_4 | vk::SampleCountFlags::TYPE_8;
    Ok(vk::ImageFormatProperties {
        max_extent: vk::Extent3D { width, height, depth },
        max_mip_levels: width.ilog2() + 1,
        max_array_layers,
        sample_counts: vk::SampleCountFlags::TYPE_1 | if has_samples { several } else { vk::SampleCountFlags::empty() },
        max_resource_size: max_image_bytes(info.usage),
    })
}
