//! Images of any type with levels and layers, for transfers and for sampling.

use super::Gpu;
use ash::vk::{self, ImageAspectFlags as Aspect, ImageLayout as Layout, ImageUsageFlags as Usage};
use bytemuck::Pod;

/// A box of texels in one aspect of one level. Along z are layers, or the planes of a volume.
#[derive(Clone, Copy)]
pub struct Part {
    pub image: vk::Image,
    pub is_volume: bool,
    pub aspect: Aspect,
    pub level: u32,
    pub origin: [u32; 3],
    pub size: [u32; 3],
}

impl Part {
    pub fn at(self, origin: [u32; 3], size: [u32; 3]) -> Self {
        Self { origin, size, ..self }
    }

    /// All of a later level, given all of the first.
    pub fn level(self, level: u32) -> Self {
        let [width, height, depth] = self.size.map(|side| (side >> level).max(1));
        Self { level, size: [width, height, if self.is_volume { depth } else { self.size[2] }], ..self }
    }

    pub fn aspect(self, aspect: Aspect) -> Self {
        Self { aspect, ..self }
    }

    pub fn layers(self) -> vk::ImageSubresourceLayers {
        let (base_array_layer, layer_count) = if self.is_volume { (0, 1) } else { (self.origin[2], self.size[2]) };
        vk::ImageSubresourceLayers { aspect_mask: self.aspect, mip_level: self.level, base_array_layer, layer_count }
    }

    pub fn range(self) -> vk::ImageSubresourceRange {
        let layers = self.layers();
        let range = vk::ImageSubresourceRange::default().aspect_mask(self.aspect).base_mip_level(self.level);
        range.level_count(1).base_array_layer(layers.base_array_layer).layer_count(layers.layer_count)
    }

    pub fn offset(self) -> vk::Offset3D {
        let [x, y, z] = self.origin.map(|at| at as i32);
        vk::Offset3D { x, y, z: if self.is_volume { z } else { 0 } }
    }

    pub fn extent(self) -> vk::Extent3D {
        let [width, height, depth] = self.size;
        vk::Extent3D { width, height, depth: if self.is_volume { depth } else { 1 } }
    }

    pub fn corners(self) -> [vk::Offset3D; 2] {
        let (first, vk::Extent3D { width, height, depth }) = (self.offset(), self.extent());
        [first, vk::Offset3D { x: first.x + width as i32, y: first.y + height as i32, z: first.z + depth as i32 }]
    }

    /// A copy to or from texels that have no gaps between them.
    pub fn buffer_copy(self) -> vk::BufferImageCopy {
        let copy = vk::BufferImageCopy::default().image_subresource(self.layers());
        copy.image_offset(self.offset()).image_extent(self.extent())
    }
}

/// A flat image with one level and `size[2]` layers, which can be copied and sampled.
pub fn layered(format: vk::Format, [width, height, layers]: [u32; 3]) -> vk::ImageCreateInfo<'static> {
    let info = vk::ImageCreateInfo::default().image_type(vk::ImageType::TYPE_2D).format(format).mip_levels(1);
    let info = info.extent(vk::Extent3D { width, height, depth: 1 }).array_layers(layers);
    info.samples(vk::SampleCountFlags::TYPE_1).usage(Usage::TRANSFER_SRC | Usage::TRANSFER_DST | Usage::SAMPLED)
}

pub fn volume(format: vk::Format, [width, height, depth]: [u32; 3]) -> vk::ImageCreateInfo<'static> {
    layered(format, [1; 3]).image_type(vk::ImageType::TYPE_3D).extent(vk::Extent3D { width, height, depth })
}

impl Gpu {
    /// Puts a new image in the general layout.
    pub fn make_general(&self, image: vk::Image, aspect: Aspect) {
        let all = vk::ImageSubresourceRange::default().aspect_mask(aspect);
        let all = all.level_count(vk::REMAINING_MIP_LEVELS).layer_count(vk::REMAINING_ARRAY_LAYERS);
        let barrier =
            [vk::ImageMemoryBarrier::default().image(image).subresource_range(all).new_layout(Layout::GENERAL)];
        let stages = vk::PipelineStageFlags::ALL_COMMANDS;
        self.run(|it| unsafe { self.cmd_pipeline_barrier(it, stages, stages, Default::default(), &[], &[], &barrier) });
    }

    /// All of a new image's first level, and the memory and offset that the image is bound to.
    pub fn bound_texture(&self, info: vk::ImageCreateInfo<'_>) -> (Part, vk::DeviceMemory, u64) {
        let (is_volume, aspect) = (info.image_type == vk::ImageType::TYPE_3D, super::resource::aspects(info.format));
        unsafe {
            let image = self.own(self.create_image(&info, None), ash::Device::destroy_image);
            let (memory, offset) = self.memory(self.get_image_memory_requirements(image));
            let binding = vk::BindImageMemoryInfo::default().image(image).memory(memory).memory_offset(offset);
            self.bind_image_memory2(&[binding]).unwrap();
            self.make_general(image, aspect);
            let size = [info.extent.width, info.extent.height, info.extent.depth * info.array_layers];
            (Part { image, is_volume, aspect, level: 0, origin: [0; 3], size }, memory, offset)
        }
    }

    pub fn texture(&self, info: vk::ImageCreateInfo<'_>) -> Part {
        self.bound_texture(info).0
    }

    pub fn view(&self, part: Part, ty: vk::ImageViewType, format: vk::Format) -> vk::ImageView {
        let info = vk::ImageViewCreateInfo::default().image(part.image).view_type(ty).format(format);
        let made = unsafe { self.create_image_view(&info.subresource_range(part.range()), None) };
        self.own(made, ash::Device::destroy_image_view)
    }

    pub fn write<T: Pod>(&self, part: Part, texels: &[T]) {
        let (buffer, copy) = (self.buffer(texels).handle, [part.buffer_copy()]);
        self.run(|it| unsafe { self.cmd_copy_buffer_to_image(it, buffer, part.image, Layout::GENERAL, &copy) });
    }

    /// Its `count` texels or blocks.
    pub fn read_some<T: Pod>(&self, part: Part, count: u32) -> Vec<T> {
        let (buffer, copy) = (self.buffer(&vec![T::zeroed(); count as usize]), [part.buffer_copy()]);
        self.run(|it| unsafe { self.cmd_copy_image_to_buffer(it, part.image, Layout::GENERAL, buffer.handle, &copy) });
        buffer.read()
    }

    pub fn read<T: Pod>(&self, part: Part) -> Vec<T> {
        self.read_some(part, part.size.iter().product())
    }

    /// Copies all of `from` to the origin of `to`.
    pub fn copy(&self, from: Part, to: Part) {
        let extent = vk::Extent3D { depth: from.extent().depth.max(to.extent().depth), ..from.extent() };
        let region = vk::ImageCopy::default().src_subresource(from.layers()).src_offset(from.offset());
        let region = [region.dst_subresource(to.layers()).dst_offset(to.offset()).extent(extent)];
        self.run(|it| unsafe {
            self.cmd_copy_image(it, from.image, Layout::GENERAL, to.image, Layout::GENERAL, &region)
        });
    }

    pub fn blit_corners(&self, [from, to]: [Part; 2], corners: [[vk::Offset3D; 2]; 2], filter: vk::Filter) {
        let region = vk::ImageBlit::default().src_subresource(from.layers()).src_offsets(corners[0]);
        let region = [region.dst_subresource(to.layers()).dst_offsets(corners[1])];
        self.run(|it| unsafe {
            self.cmd_blit_image(it, from.image, Layout::GENERAL, to.image, Layout::GENERAL, &region, filter);
        });
    }

    pub fn blit(&self, from: Part, to: Part, filter: vk::Filter) {
        self.blit_corners([from, to], [from.corners(), to.corners()], filter);
    }

    pub fn clear(&self, part: Part, color: vk::ClearColorValue) {
        self.run(|it| unsafe { self.cmd_clear_color_image(it, part.image, Layout::GENERAL, &color, &[part.range()]) });
    }

    pub fn resolve(&self, from: Part, to: Part) {
        let region = vk::ImageResolve::default().src_subresource(from.layers()).src_offset(from.offset());
        let region = [region.dst_subresource(to.layers()).dst_offset(to.offset()).extent(from.extent())];
        self.run(|it| unsafe {
            self.cmd_resolve_image(it, from.image, Layout::GENERAL, to.image, Layout::GENERAL, &region)
        });
    }
}
