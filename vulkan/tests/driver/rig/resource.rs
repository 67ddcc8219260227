//! Buffers and images, and the renderings that draw into those. Every image stays in the general layout.

use super::{Gpu, Part};
use ash::vk::{self, ImageAspectFlags as Aspect};
use bytemuck::Pod;

pub struct Buffer {
    pub handle: vk::Buffer,
    mapped: *const u8,
    len: usize,
}

impl Buffer {
    pub fn read<T: Pod>(&self) -> Vec<T> {
        bytemuck::cast_slice(unsafe { std::slice::from_raw_parts(self.mapped, self.len) }).to_vec()
    }

    pub fn part(&self, offset: u64, range: u64) -> vk::DescriptorBufferInfo {
        vk::DescriptorBufferInfo { buffer: self.handle, offset, range }
    }

    pub fn whole(&self) -> vk::DescriptorBufferInfo {
        self.part(0, vk::WHOLE_SIZE)
    }
}

pub(super) fn aspects(format: vk::Format) -> Aspect {
    match format {
        vk::Format::D32_SFLOAT | vk::Format::D16_UNORM => Aspect::DEPTH,
        vk::Format::D32_SFLOAT_S8_UINT | vk::Format::D24_UNORM_S8_UINT => Aspect::DEPTH | Aspect::STENCIL,
        _ => Aspect::COLOR,
    }
}

#[derive(Clone, Copy)]
pub struct ImageShape {
    pub format: vk::Format,
    pub size: [u32; 2],
    pub layers: u32,
    pub samples: vk::SampleCountFlags,
}

impl ImageShape {
    pub fn new(format: vk::Format, size: [u32; 2]) -> Self {
        Self { format, size, layers: 1, samples: vk::SampleCountFlags::TYPE_1 }
    }

    pub fn multisampled(self) -> Self {
        Self { samples: vk::SampleCountFlags::TYPE_4, ..self }
    }

    pub fn aspects(self) -> Aspect {
        aspects(self.format)
    }

    pub fn usage(self) -> vk::ImageUsageFlags {
        use vk::ImageUsageFlags as Usage;
        let own = match (self.aspects(), self.samples) {
            (Aspect::COLOR, vk::SampleCountFlags::TYPE_1) => Usage::COLOR_ATTACHMENT | Usage::STORAGE,
            (Aspect::COLOR, _) => Usage::COLOR_ATTACHMENT,
            _ => Usage::DEPTH_STENCIL_ATTACHMENT,
        };
        own | Usage::SAMPLED | Usage::INPUT_ATTACHMENT | Usage::TRANSFER_SRC | Usage::TRANSFER_DST
    }

    pub fn area(self) -> vk::Rect2D {
        vk::Extent2D { width: self.size[0], height: self.size[1] }.into()
    }
}

pub struct Image {
    pub view: vk::ImageView,
    pub whole: Part,
    pub shape: ImageShape,
}

impl Image {
    pub fn descriptor(&self, sampler: vk::Sampler) -> vk::DescriptorImageInfo {
        vk::DescriptorImageInfo { sampler, image_view: self.view, image_layout: vk::ImageLayout::GENERAL }
    }

    /// As an attachment that is stored, and that starts as zeros, or with a depth of 1.
    pub fn attachment(&self) -> vk::RenderingAttachmentInfo<'static> {
        let mut clear = vk::ClearValue::default();
        if self.shape.aspects() != Aspect::COLOR {
            clear.depth_stencil = vk::ClearDepthStencilValue { depth: 1.0, stencil: 0 };
        }
        let info = vk::RenderingAttachmentInfo::default().image_view(self.view).image_layout(vk::ImageLayout::GENERAL);
        info.load_op(vk::AttachmentLoadOp::CLEAR).clear_value(clear)
    }
}

impl Gpu {
    /// The memory, and an offset in it that is not zero.
    pub(super) fn memory(&self, needed: vk::MemoryRequirements) -> (vk::DeviceMemory, u64) {
        let info = vk::MemoryAllocateInfo::default().allocation_size(needed.alignment + needed.size);
        (self.own(unsafe { self.allocate_memory(&info, None) }, ash::Device::free_memory), needed.alignment)
    }

    /// A buffer for any use.
    pub fn buffer<T: Pod>(&self, contents: &[T]) -> Buffer {
        let (len, usage) = (size_of_val(contents), vk::BufferUsageFlags::from_raw(0x1ff));
        let info = vk::BufferCreateInfo::default().size(len as u64).usage(usage);
        unsafe {
            let handle = self.own(self.create_buffer(&info, None), ash::Device::destroy_buffer);
            let (memory, offset) = self.memory(self.get_buffer_memory_requirements(handle));
            self.bind_buffer_memory(handle, memory, offset).unwrap();
            let mapped = self.map_memory(memory, offset, len as u64, vk::MemoryMapFlags::empty()).unwrap().cast::<u8>();
            mapped.copy_from(contents.as_ptr().cast(), len);
            Buffer { handle, mapped, len }
        }
    }

    pub fn image(&self, shape: ImageShape) -> Image {
        let info = super::layered(shape.format, [shape.size[0], shape.size[1], shape.layers]);
        let whole = self.texture(info.samples(shape.samples).usage(shape.usage()));
        let ty = if shape.layers > 1 { vk::ImageViewType::TYPE_2D_ARRAY } else { vk::ImageViewType::TYPE_2D };
        Image { view: self.view(whole, ty, shape.format), whole, shape }
    }

    /// An image of four floats for each pixel.
    pub fn target(&self, size: [u32; 2]) -> Image {
        self.image(ImageShape::new(vk::Format::R32G32B32A32_SFLOAT, size))
    }

    pub fn upload<T: Pod>(&self, image: &Image, texels: &[T]) {
        self.write(image.whole, texels);
    }

    pub fn download<T: Pod>(&self, image: &Image, aspect: Aspect) -> Vec<T> {
        self.read(image.whole.aspect(aspect))
    }

    /// The pixels of a [`target`](Self::target).
    pub fn pixels(&self, image: &Image) -> Vec<[f32; 4]> {
        self.download(image, Aspect::COLOR)
    }

    pub fn reds(&self, image: &Image) -> Vec<f32> {
        self.pixels(image).iter().map(|pixel| pixel[0]).collect()
    }

    /// Sets the viewport and the scissor to an area.
    pub fn cover(&self, commands: vk::CommandBuffer, area: vk::Rect2D) {
        let [x, y] = [area.offset.x, area.offset.y].map(|at| at as f32);
        let [width, height] = [area.extent.width, area.extent.height].map(|side| side as f32);
        unsafe {
            self.cmd_set_viewport(commands, 0, &[vk::Viewport { x, y, width, height, min_depth: 0.0, max_depth: 1.0 }]);
            self.cmd_set_scissor(commands, 0, &[area]);
        }
    }

    /// Records a rendering with the viewport over all its area.
    pub fn within(&self, commands: vk::CommandBuffer, info: vk::RenderingInfo<'_>, draw: impl FnOnce()) {
        unsafe { self.rendering.cmd_begin_rendering(commands, &info.layer_count(info.layer_count.max(1))) };
        self.cover(commands, info.render_area);
        draw();
        unsafe { self.rendering.cmd_end_rendering(commands) };
    }

    /// Clears some images, and draws into them.
    pub fn render(&self, images: &[&Image], draw: impl FnOnce(vk::CommandBuffer)) {
        let having =
            |aspect| images.iter().filter(move |it| it.shape.aspects().contains(aspect)).map(|it| it.attachment());
        let colors: Vec<_> = having(Aspect::COLOR).collect();
        let [depth, stencil] = [Aspect::DEPTH, Aspect::STENCIL].map(|aspect| having(aspect).next().unwrap_or_default());
        let info = vk::RenderingInfo::default().render_area(images[0].shape.area()).color_attachments(&colors);
        self.run(|it| self.within(it, info.depth_attachment(&depth).stencil_attachment(&stencil), || draw(it)));
    }
}
