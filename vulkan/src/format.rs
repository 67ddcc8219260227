//! Vulkan's names for the rows of the format table.

use ash::vk::{self, Format as Vk};
use qlpipe_jit::format::{Format, Usage};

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

/// The pixel that a clear value gives in a format of this aspect.
pub(crate) fn clear_pixel(format: Format, aspect: vk::ImageAspectFlags, value: vk::ClearValue) -> [u32; 4] {
    // SAFETY: the aspect says which member the program has set. A colour is four words, whatever their type.
    format.encode(unsafe {
        match aspect {
            vk::ImageAspectFlags::DEPTH => [value.depth_stencil.depth.to_bits(); 4],
            vk::ImageAspectFlags::STENCIL => [value.depth_stencil.stencil & 0xff; 4],
            _ => value.color.uint32,
        }
    })
}
