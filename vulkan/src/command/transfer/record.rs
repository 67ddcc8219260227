//! Records each region of a transfer command as one [`Transfer`]. Images have one layout, so the layouts that a command
//! names are ignored.

use super::{BufferTexels, ImagePart, Transfer};
use crate::buffer::Buffer;
use crate::command::{Command, Recorder};
use crate::ffi::slice;
use crate::format;
use crate::image::{Image, PlaneId, resolve_range};
use ash::vk::{self, ImageAspectFlags as Aspect};
use glam::{BVec3, IVec3, UVec3};
use qlpipe_jit::format::{BLOCK_SIZE, Format};
use qlpipe_jit::state::TexelFilter;
use qlpipe_raster::ImageBox;
use std::ffi::c_void;
use std::sync::Arc;

fn push(recorder: &mut Recorder, transfer: Transfer) {
    recorder.push(Command::Transfer(transfer));
}

/// The width and height of the units in which an image is copied.
fn block_side(image: &Image) -> u32 {
    image.compression().map_or(1, |_| BLOCK_SIZE as u32)
}

/// How many of those units an extent has, and how many slices.
fn copied_size(image: &Image, layers: &vk::ImageSubresourceLayers, extent: vk::Extent3D) -> UVec3 {
    let slices = if image.is_volume { extent.depth } else { layers.layer_count };
    UVec3::new(extent.width.div_ceil(block_side(image)), extent.height.div_ceil(block_side(image)), slices)
}

/// The part of one aspect that a copy touches: its blocks, if it is compressed.
fn copied_part(
    image: &Arc<Image>,
    (layers, aspect): (&vk::ImageSubresourceLayers, Aspect),
    vk::Offset3D { x, y, z }: vk::Offset3D,
    size: UVec3,
) -> ImagePart {
    let slice = if image.is_volume { z as u32 } else { layers.base_array_layer };
    let origin = UVec3::new(x as u32 / block_side(image), y as u32 / block_side(image), slice);
    let (plane, level) = match image.compression() {
        Some(_) => (PlaneId::Blocks(layers.mip_level), 0),
        None => (PlaneId::Texels(aspect), layers.mip_level),
    };
    ImagePart { image: Arc::clone(image), plane, texels: ImageBox { level, origin, size } }
}

/// Both sides of a copy between a buffer and an image.
fn buffer_and_image(buffer: &Buffer, image: &Arc<Image>, region: &vk::BufferImageCopy) -> (BufferTexels, ImagePart) {
    let (layers, extent) = (&region.image_subresource, region.image_extent);
    let part =
        copied_part(image, (layers, layers.aspect_mask), region.image_offset, copied_size(image, layers, extent));
    // A buffer holds a stencil value in one byte, and an image in a word.
    let stored = image.layout(part.plane).description().format;
    let format = if stored == Format::Stencil8 { Format::R8Uint } else { stored };
    let [columns, rows] = [(region.buffer_row_length, extent.width), (region.buffer_image_height, extent.height)]
        .map(|(given, copied)| given.max(copied).div_ceil(block_side(image)) as usize);
    let memory = buffer.memory().part(region.buffer_offset, vk::WHOLE_SIZE);
    (BufferTexels { memory, format, pitches: [columns * format.bytes(), rows * columns * format.bytes()] }, part)
}

pub(crate) unsafe fn copy_buffer(
    recorder: &mut Recorder,
    from: &Buffer,
    to: &Buffer,
    count: u32,
    regions: *const vk::BufferCopy,
) {
    for &vk::BufferCopy { src_offset, dst_offset, size } in slice(regions, count) {
        let (from, to) = (from.memory().part(src_offset, size), to.memory().part(dst_offset, size));
        push(recorder, Transfer::CopyBuffer { from, to });
    }
}

pub(crate) unsafe fn update_buffer(recorder: &mut Recorder, to: &Buffer, offset: u64, size: u64, data: *const c_void) {
    let bytes = slice(data.cast::<u8>(), size as u32).into();
    push(recorder, Transfer::UpdateBuffer { bytes, to: to.memory().part(offset, size) });
}

pub(crate) fn fill_buffer(recorder: &mut Recorder, to: &Buffer, offset: u64, size: u64, word: u32) {
    push(recorder, Transfer::FillBuffer { word, to: to.memory().part(offset, size) });
}

pub(crate) unsafe fn copy_buffer_to_image(
    recorder: &mut Recorder,
    buffer: &Buffer,
    image: Arc<Image>,
    _: vk::ImageLayout,
    count: u32,
    regions: *const vk::BufferImageCopy,
) {
    for (from, to) in slice(regions, count).iter().map(|region| buffer_and_image(buffer, &image, region)) {
        push(recorder, Transfer::Upload { from, to });
    }
}

pub(crate) unsafe fn copy_image_to_buffer(
    recorder: &mut Recorder,
    image: Arc<Image>,
    _: vk::ImageLayout,
    buffer: &Buffer,
    count: u32,
    regions: *const vk::BufferImageCopy,
) {
    for (to, from) in slice(regions, count).iter().map(|region| buffer_and_image(buffer, &image, region)) {
        push(recorder, Transfer::Download { from, to });
    }
}

/// Both sides of a copy between images, for each aspect. The extent counts the source's texels.
fn image_pairs(from: &Arc<Image>, to: &Arc<Image>, region: &vk::ImageCopy) -> Vec<(ImagePart, ImagePart)> {
    let size = copied_size(from, &region.src_subresource, region.extent);
    let pair = |aspect| {
        let source = copied_part(from, (&region.src_subresource, aspect), region.src_offset, size);
        (source, copied_part(to, (&region.dst_subresource, aspect), region.dst_offset, size))
    };
    from.aspects(region.src_subresource.aspect_mask).map(pair).collect()
}

pub(crate) unsafe fn copy_image(
    recorder: &mut Recorder,
    from: Arc<Image>,
    _: vk::ImageLayout,
    to: Arc<Image>,
    _: vk::ImageLayout,
    count: u32,
    regions: *const vk::ImageCopy,
) {
    for (from, to) in slice(regions, count).iter().flat_map(|region| image_pairs(&from, &to, region)) {
        push(recorder, Transfer::CopyImage { from, to });
    }
}

pub(crate) unsafe fn resolve_image(
    recorder: &mut Recorder,
    from: Arc<Image>,
    _: vk::ImageLayout,
    to: Arc<Image>,
    _: vk::ImageLayout,
    count: u32,
    regions: *const vk::ImageResolve,
) {
    for &vk::ImageResolve { src_subresource, src_offset, dst_subresource, dst_offset, extent } in slice(regions, count)
    {
        let region = vk::ImageCopy { src_subresource, src_offset, dst_subresource, dst_offset, extent };
        for (from, to) in image_pairs(&from, &to, &region) {
            push(recorder, Transfer::Resolve { from, to });
        }
    }
}

/// The corners of one side of a blit, with its layers along z unless it is a volume.
fn blit_corners(image: &Image, layers: &vk::ImageSubresourceLayers, offsets: [vk::Offset3D; 2]) -> [IVec3; 2] {
    let ends = [layers.base_array_layer, layers.base_array_layer + layers.layer_count];
    [0, 1].map(|end| {
        IVec3::new(offsets[end].x, offsets[end].y, if image.is_volume { offsets[end].z } else { ends[end] as i32 })
    })
}

#[allow(clippy::too_many_arguments, reason = "they are Vulkan's")]
pub(crate) unsafe fn blit_image(
    recorder: &mut Recorder,
    from: Arc<Image>,
    _: vk::ImageLayout,
    to: Arc<Image>,
    _: vk::ImageLayout,
    count: u32,
    regions: *const vk::ImageBlit,
    filter: vk::Filter,
) {
    let filter = if filter == vk::Filter::NEAREST { TexelFilter::Nearest } else { TexelFilter::Linear };
    for region in slice(regions, count) {
        let [start, end] = blit_corners(&from, &region.src_subresource, region.src_offsets);
        let [first, last] = blit_corners(&to, &region.dst_subresource, region.dst_offsets);
        if first.cmpeq(last).any() {
            continue;
        }
        // Flipping the destination along an axis is the same as flipping the source.
        let flips: BVec3 = first.cmpgt(last);
        let corners = [IVec3::select(flips, end, start), IVec3::select(flips, start, end)];
        let (origin, size) = (first.min(last).as_uvec3(), (last - first).abs().as_uvec3());
        for plane in from.aspects(region.src_subresource.aspect_mask).map(PlaneId::Texels) {
            let whole = from.layout(plane).level_box(region.src_subresource.mip_level);
            let from = ImagePart { image: Arc::clone(&from), plane, texels: whole };
            let texels = ImageBox { level: region.dst_subresource.mip_level, origin, size };
            push(
                recorder,
                Transfer::Blit { from, corners, filter, to: ImagePart { image: Arc::clone(&to), plane, texels } },
            );
        }
    }
}

/// Clears each level of each aspect of the ranges to a value.
fn clear(recorder: &mut Recorder, image: &Arc<Image>, ranges: &[vk::ImageSubresourceRange], value: vk::ClearValue) {
    for range in ranges {
        let [levels, layers] = resolve_range(range, image.levels, image.layers);
        for (aspect, level) in
            image.aspects(range.aspect_mask).flat_map(|it| levels.clone().map(move |level| (it, level)))
        {
            let plane = PlaneId::Texels(aspect);
            let (layout, whole) = (image.layout(plane), image.layout(plane).level_box(level));
            let some =
                ImageBox { level, origin: UVec3::Z * layers.start, size: whole.size.with_z(layers.len() as u32) };
            let to = ImagePart { image: Arc::clone(image), plane, texels: if image.is_volume { whole } else { some } };
            push(
                recorder,
                Transfer::Clear { pixel: format::clear_pixel(layout.description().format, aspect, value), to },
            );
        }
    }
}

pub(crate) unsafe fn clear_color_image(
    recorder: &mut Recorder,
    image: Arc<Image>,
    _: vk::ImageLayout,
    color: &vk::ClearColorValue,
    count: u32,
    ranges: *const vk::ImageSubresourceRange,
) {
    clear(recorder, &image, slice(ranges, count), vk::ClearValue { color: *color });
}

pub(crate) unsafe fn clear_depth_stencil_image(
    recorder: &mut Recorder,
    image: Arc<Image>,
    _: vk::ImageLayout,
    value: &vk::ClearDepthStencilValue,
    count: u32,
    ranges: *const vk::ImageSubresourceRange,
) {
    clear(recorder, &image, slice(ranges, count), vk::ClearValue { depth_stencil: *value });
}
