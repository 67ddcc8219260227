//! `VkImageView`, as a shader reads it and as a pass draws into it.

use crate::device::Device;
use crate::ffi::{Allocator, Object, Result, object};
use crate::format;
use crate::image::{Image, PlaneId, resolve_range};
use crate::memory::MemoryRange;
use crate::view_copy::ViewCopy;
use ash::vk::{self, ImageAspectFlags as Aspect};
use glam::UVec3;
use qlpipe_jit::abi::Words;
use qlpipe_jit::format::Format;
use qlpipe_jit::state::{Filter, Filters, MipmapFilter, Sampler, Samples, Swizzle, TextureState};
use qlpipe_mir::{Dimension, Scalar};
use qlpipe_raster::{self as engine, ImageBox, ImageLayout, Resource, StorageBuffer, Target, ViewBinding};
use std::ops::Range;
use std::sync::Arc;

pub(crate) struct ImageView {
    image: Arc<Image>,
    /// One for each of the image's aspects, since an attachment has them all. Shaders see the first.
    aspects: Vec<AspectView>,
}

object!(ImageView, vk::ImageView);

struct AspectView {
    aspect: Aspect,
    plane: PlaneId,
    view: engine::ImageView,
    /// What shaders read, if not the plane itself. Stores and passes always go to the plane.
    copy: Option<ViewCopy>,
    /// Where the view is in that copy, or else in the plane.
    binding: ViewBinding,
    /// The whole plane's.
    memory: MemoryRange,
    /// The part of that which a shader stores to.
    stored: MemoryRange,
}

fn dimension(ty: vk::ImageViewType, samples: Samples) -> Dimension {
    match (ty, samples) {
        (vk::ImageViewType::TYPE_1D, _) => Dimension::D1,
        (vk::ImageViewType::TYPE_1D_ARRAY, _) => Dimension::D1Array,
        (vk::ImageViewType::TYPE_2D, Samples::One) => Dimension::D2,
        (vk::ImageViewType::TYPE_2D, _) => Dimension::D2Multisampled,
        (vk::ImageViewType::TYPE_2D_ARRAY, Samples::One) => Dimension::D2Array,
        (vk::ImageViewType::TYPE_2D_ARRAY, _) => Dimension::D2MultisampledArray,
        (vk::ImageViewType::CUBE, _) => Dimension::Cube,
        (vk::ImageViewType::CUBE_ARRAY, _) => Dimension::CubeArray,
        _ => Dimension::D3,
    }
}

fn swizzle(vk::ComponentMapping { r, g, b, a }: vk::ComponentMapping) -> [Swizzle; 4] {
    std::array::from_fn(|channel| match [r, g, b, a][channel] {
        vk::ComponentSwizzle::ZERO => Swizzle::Zero,
        vk::ComponentSwizzle::ONE => Swizzle::One,
        vk::ComponentSwizzle::R => Swizzle::Red,
        vk::ComponentSwizzle::G => Swizzle::Green,
        vk::ComponentSwizzle::B => Swizzle::Blue,
        vk::ComponentSwizzle::A => Swizzle::Alpha,
        _ => Swizzle::IDENTITY[channel],
    })
}

fn in_bytes(memory: &MemoryRange, words: Range<usize>) -> MemoryRange {
    memory.part((words.start * size_of::<u32>()) as u64, (words.len() * size_of::<u32>()) as u64)
}

impl AspectView {
    fn new(image: &Image, info: &vk::ImageViewCreateInfo<'_>, aspect: Aspect) -> Result<Self> {
        let unsupported = vk::Result::ERROR_FORMAT_NOT_SUPPORTED;
        let (range, dimension) = (&info.subresource_range, dimension(info.view_type, image.samples));
        let format = format::aspect_format(info.format, aspect).ok_or(unsupported)?;
        let planes = image.layout(PlaneId::Texels(aspect)).description().layers_of(range.base_mip_level);
        let [levels, layers] = resolve_range(range, image.levels, planes);
        let layers = if dimension == Dimension::D3 { 0..planes } else { layers };
        let (plane, levels) = match (image.compression(), format.decompressed()) {
            (Some(_), None) => (PlaneId::Blocks(levels.start), 0..1),
            _ => (PlaneId::Texels(aspect), levels),
        };
        let texels = format.decompressed().unwrap_or(format);
        let view = engine::ImageView { dimension, format: texels, levels, layers, swizzle: swizzle(info.components) };
        let (layout, memory) = (image.layout(plane), image.memory(plane));
        let copy = if plane == PlaneId::Texels(aspect) { ViewCopy::new(image, aspect, &view, format)? } else { None };
        let binding = copy.as_ref().map_or_else(|| layout.bind(&view), |copy| copy.layout.bind(&copy.view));
        let binding = binding.map_err(|_| unsupported)?;
        let stored = in_bytes(&memory, layout.written_words(&view));
        Ok(Self { aspect, plane, view, copy, binding, memory, stored })
    }

    /// The view of one of its layers.
    fn layer(&self, layer: u32) -> engine::ImageView {
        let first = self.view.layers.start + layer;
        assert!(first < self.view.layers.end, "a pass draws into a layer that its attachment lacks");
        engine::ImageView { layers: first..first + 1, ..self.view.clone() }
    }
}

impl ImageView {
    fn aspect(&self, aspect: Aspect) -> Option<&AspectView> {
        self.aspects.iter().find(|own| own.aspect == aspect)
    }

    fn layout(&self, aspect: &AspectView) -> &ImageLayout {
        self.image.layout(aspect.plane)
    }

    pub fn texture_state(&self, mut sampler: Sampler) -> TextureState {
        let own = &self.aspects[0];
        if own.view.format.scalar() == Scalar::U32 {
            sampler.border = sampler.border.map(|signed| (signed as i32).cast_unsigned().into());
        }
        // These have no alpha for the border to replace, though their decompressed texels have.
        if matches!(
            self.image.compression(),
            Some(Format::Bc1Rgb | Format::Bc1RgbSrgb | Format::Bc6hUfloat | Format::Bc6hSfloat)
        ) && own.plane == PlaneId::Texels(Aspect::COLOR)
        {
            sampler.border[3] = 1.0;
        }
        // With one level the mipmap filter changes nothing, and without it most samples need no level of detail.
        if own.view.levels.len() == 1 {
            sampler.filter = Filter::Separate(Filters { mipmap: MipmapFilter::None, ..sampler.filter.into() });
        }
        let state = own.copy.as_ref().map_or(self.layout(own), |copy| &copy.layout).state(&own.view, sampler);
        TextureState { has_foreign_borders: state.has_foreign_borders || self.image.is_linear, ..state }
    }

    /// What to bind in place of its own descriptor, if anything, for one of its [states](Self::texture_state).
    pub fn descriptor_for(&self, state: TextureState) -> Option<Words> {
        self.aspects[0].binding.descriptor_for(state)
    }

    /// Whether shaders read a [`ViewCopy`] in place of its image.
    pub fn has_copy(&self) -> bool {
        self.aspects[0].copy.is_some()
    }

    /// Brings that copy up to date, if there is one.
    pub unsafe fn update_copy(&self) {
        let AspectView { aspect, copy, .. } = &self.aspects[0];
        if let Some(copy) = copy {
            copy.update(&self.image, *aspect).expect("a view lies within its image");
        }
    }

    pub unsafe fn resource<'a>(&'a self, descriptor: Option<&'a Words>) -> Resource<'a> {
        let AspectView { copy, binding, memory, .. } = &self.aspects[0];
        let memory = copy.as_ref().map_or(memory, |copy| &copy.memory);
        let descriptor = descriptor.unwrap_or(&binding.descriptor).padded();
        Resource { words: &memory.words()[binding.words.clone()], descriptor: Some(descriptor) }
    }

    pub unsafe fn storage(&self) -> StorageBuffer<'_> {
        self.aspects[0].stored.storage()
    }

    pub unsafe fn finish_stores(&self) {
        self.finish_writing(&self.aspects[0], &self.aspects[0].view);
    }

    pub fn attachment_format(&self, aspect: Aspect) -> Option<Format> {
        self.aspect(aspect).map(|own| own.view.format)
    }

    pub unsafe fn target(&self, aspect: Aspect, layer: u32) -> engine::Result<Target<'_>> {
        let own = self.aspect(aspect).expect("an attachment has the aspect that is drawn into");
        let (layout, view) = (self.layout(own), own.layer(layer));
        layout.target(&view, &mut own.memory.words_mut()[layout.written_words(&view)])
    }

    pub unsafe fn finish_drawing(&self, aspect: Aspect, layer: u32) {
        self.aspect(aspect).into_iter().for_each(|own| self.finish_writing(own, &own.layer(layer)));
    }

    unsafe fn finish_writing(&self, aspect: &AspectView, view: &engine::ImageView) {
        let whole = self.layout(aspect).level_box(view.levels.start);
        let (origin, size) = (UVec3::Z * view.layers.start, whole.size.with_z(view.layers.end - view.layers.start));
        self.image
            .finish_writing(aspect.plane, ImageBox { origin, size, ..whole })
            .expect("a view lies within its image");
    }
}

pub(crate) unsafe fn create(
    _: &Device,
    info: &vk::ImageViewCreateInfo<'_>,
    _: Allocator<'_>,
    out: &mut vk::ImageView,
) -> Result {
    let (image, named) = (Image::share(info.image), info.subresource_range.aspect_mask);
    // Vulkan does not allow this, but ANGLE goes on to it when it has found no memory for the image.
    if !image.is_bound() {
        return Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY);
    }
    let aspects = image.aspects(named).chain(image.aspects(!named)).map(|aspect| AspectView::new(&image, info, aspect));
    *out = ImageView { aspects: aspects.collect::<Result<_>>()?, image }.into_handle();
    Ok(())
}
