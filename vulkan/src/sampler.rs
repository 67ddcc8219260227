//! `VkSampler`: state that a pipeline's variants are compiled for, and numbers that they read as they run.

use crate::device::Device;
use crate::ffi::{Allocator, Object, Result, find, object};
use crate::physical_device::limits::{MAX_ANISOTROPY, MAX_LOD_BIAS};
use ash::vk;
use qlpipe_jit::state::{self, Compare, Filter, Filters, MipmapFilter, TexelFilter, Wrap};

/// No image has a level beyond this one, so a greater bound on the level of detail is no bound.
const LAST_LEVEL: f32 = qlpipe_raster::MAX_SIZE.ilog2() as f32;

pub(crate) struct Sampler(pub state::Sampler);

object!(Sampler, vk::Sampler);

pub(crate) fn compare(op: vk::CompareOp) -> Compare {
    match op {
        vk::CompareOp::NEVER => Compare::Never,
        vk::CompareOp::LESS => Compare::Less,
        vk::CompareOp::EQUAL => Compare::Equal,
        vk::CompareOp::LESS_OR_EQUAL => Compare::LessEqual,
        vk::CompareOp::GREATER => Compare::Greater,
        vk::CompareOp::NOT_EQUAL => Compare::NotEqual,
        vk::CompareOp::GREATER_OR_EQUAL => Compare::GreaterEqual,
        _ => Compare::Always,
    }
}

fn wrap(mode: vk::SamplerAddressMode) -> Wrap {
    match mode {
        vk::SamplerAddressMode::REPEAT => Wrap::Repeat,
        vk::SamplerAddressMode::MIRRORED_REPEAT => Wrap::Mirror,
        vk::SamplerAddressMode::CLAMP_TO_BORDER => Wrap::Border,
        vk::SamplerAddressMode::MIRROR_CLAMP_TO_EDGE => Wrap::MirrorOnce,
        _ => Wrap::Clamp,
    }
}

fn filters(info: &vk::SamplerCreateInfo<'_>) -> Filters {
    let texels = |filter| if filter == vk::Filter::NEAREST { TexelFilter::Nearest } else { TexelFilter::Linear };
    let is_linear = info.mipmap_mode == vk::SamplerMipmapMode::LINEAR;
    let anisotropy = if info.anisotropy_enable == vk::FALSE { 1 } else { info.max_anisotropy as u8 };
    Filters {
        magnify: texels(info.mag_filter),
        minify: texels(info.min_filter),
        mipmap: if is_linear { MipmapFilter::Linear } else { MipmapFilter::Nearest },
        anisotropy: anisotropy.clamp(1, MAX_ANISOTROPY),
    }
}

/// A sampler does not say whether its integers are signed. They are kept as signed, and an unsigned view converts them.
unsafe fn border_color(info: &vk::SamplerCreateInfo<'_>) -> [f64; 4] {
    let custom = find::<vk::SamplerCustomBorderColorCreateInfoEXT<'_>>(info.p_next).map(|it| it.custom_border_color);
    match (info.border_color, custom) {
        (vk::BorderColor::FLOAT_OPAQUE_BLACK | vk::BorderColor::INT_OPAQUE_BLACK, _) => [0.0, 0.0, 0.0, 1.0],
        (vk::BorderColor::FLOAT_OPAQUE_WHITE | vk::BorderColor::INT_OPAQUE_WHITE, _) => [1.0; 4],
        (vk::BorderColor::FLOAT_CUSTOM_EXT, Some(color)) => color.float32.map(f64::from),
        (vk::BorderColor::INT_CUSTOM_EXT, Some(color)) => color.int32.map(f64::from),
        _ => [0.0; 4],
    }
}

/// State that has no effect is given one value, so that samplers which differ only there share their code.
pub(crate) unsafe fn create(
    _: &Device,
    info: &vk::SamplerCreateInfo<'_>,
    _: Allocator<'_>,
    out: &mut vk::Sampler,
) -> Result {
    let wraps @ [u, v, w] = [info.address_mode_u, info.address_mode_v, info.address_mode_w].map(wrap);
    let max_lod = if info.max_lod >= LAST_LEVEL { f32::INFINITY } else { info.max_lod };
    let sampler = state::Sampler {
        filter: Filter::Separate(filters(info)),
        wrap: [u, v],
        wrap_depth: w,
        compare: if info.compare_enable == vk::FALSE { Compare::LessEqual } else { compare(info.compare_op) },
        border: if wraps.contains(&Wrap::Border) { border_color(info) } else { [0.0; 4] },
        lod_bias: info.mip_lod_bias.clamp(-MAX_LOD_BIAS, MAX_LOD_BIAS),
        lod_range: [info.min_lod.clamp(0.0, LAST_LEVEL), max_lod.max(0.0)],
        unnormalized: info.unnormalized_coordinates != vk::FALSE,
        seamless: !info.flags.contains(vk::SamplerCreateFlags::NON_SEAMLESS_CUBE_MAP_EXT),
    };
    *out = Sampler(sampler).into_handle();
    Ok(())
}

/// Vulkan 1.1 has the command, but the device lacks the feature that it needs.
pub(crate) fn create_ycbcr_conversion(
    _: &Device,
    _: &vk::SamplerYcbcrConversionCreateInfo<'_>,
    _: Allocator<'_>,
    _: *mut vk::SamplerYcbcrConversion,
) -> Result {
    Err(vk::Result::ERROR_FEATURE_NOT_PRESENT)
}

/// The handle can only be null.
pub(crate) fn destroy_ycbcr_conversion(_: &Device, _: vk::SamplerYcbcrConversion, _: Allocator<'_>) {}
