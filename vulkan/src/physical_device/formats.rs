//! What each format can be used for, which follows from its row in the format table.

use crate::ffi::Result;
use crate::format::{color_format, depth_format, has_stencil};
use crate::image::max_image_bytes;
use ash::vk::{self, Format as Vk, FormatFeatureFlags as Features, ImageUsageFlags as ImageUsage};
use qlpipe_jit::format::{Format, Usage};
use qlpipe_mir::Scalar;
use qlpipe_raster::{MAX_LAYERS, MAX_SIZE};

pub(super) fn properties(format: Vk) -> vk::FormatProperties {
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

pub(super) fn image_properties(info: &vk::PhysicalDeviceImageFormatInfo2<'_>) -> Result<vk::ImageFormatProperties> {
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
    let supported_flags = Flags::MUTABLE_FORMAT
        | Flags::CUBE_COMPATIBLE
        | Flags::ALIAS
        | Flags::TYPE_2D_ARRAY_COMPATIBLE
        | Flags::BLOCK_TEXEL_VIEW_COMPATIBLE
        | Flags::EXTENDED_USAGE;
    let is_2d = info.ty == vk::ImageType::TYPE_2D;
    let must_be_2d = info.tiling == vk::ImageTiling::LINEAR || features.contains(Features::DEPTH_STENCIL_ATTACHMENT);
    // A cube is filtered across its edges through its borders, which a host that writes to a mapping does not refresh.
    let supported_flags = if info.tiling == vk::ImageTiling::LINEAR {
        supported_flags & !Flags::CUBE_COMPATIBLE
    } else {
        supported_flags
    };
    if features.is_empty() || !is_usable || !supported_flags.contains(info.flags) || (must_be_2d && !is_2d) {
        return Err(vk::Result::ERROR_FORMAT_NOT_SUPPORTED);
    }
    let ([width, height, depth], max_array_layers) = match info.ty {
        vk::ImageType::TYPE_1D => ([MAX_SIZE, 1, 1], MAX_LAYERS),
        vk::ImageType::TYPE_2D => ([MAX_SIZE, MAX_SIZE, 1], MAX_LAYERS),
        _ => ([MAX_LAYERS; 3], 1),
    };
    let has_samples = is_2d
        && info.tiling == vk::ImageTiling::OPTIMAL
        && features.intersects(attachment)
        && !info.flags.contains(Flags::CUBE_COMPATIBLE)
        && !info.usage.contains(ImageUsage::STORAGE);
    let multisampled = vk::SampleCountFlags::TYPE_4 | vk::SampleCountFlags::TYPE_8;
    Ok(vk::ImageFormatProperties {
        max_extent: vk::Extent3D { width, height, depth },
        max_mip_levels: width.ilog2() + 1,
        max_array_layers,
        sample_counts: vk::SampleCountFlags::TYPE_1
            | if has_samples { multisampled } else { vk::SampleCountFlags::empty() },
        max_resource_size: max_image_bytes(info.usage),
    })
}
