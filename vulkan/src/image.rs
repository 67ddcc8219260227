//! `VkImage`: one or more of the engine's images, side by side in the memory that it is bound to.
//!
//! Depth and stencil are a plane each. A compressed image keeps its blocks, for copies, and a decompressed plane that
//! shaders read and that is brought up to date whenever blocks are written.

use crate::device::Device;
use crate::ffi::{Allocator, Object, Result, object};
use crate::format;
use crate::memory::{self, DeviceMemory, MemoryRange};
use ash::vk::{self, ImageAspectFlags as Aspect};
use glam::{UVec2, UVec3};
use qlpipe_jit::abi::Words;
use qlpipe_jit::format::{BLOCK_SIZE, Format};
use qlpipe_jit::state::Samples;
use qlpipe_mir::{Dimension, Scalar};
use qlpipe_raster::{
    self as engine, Destination, ImageBox, ImageDescription, ImageLayout, Source, StorageBuffer, transfer,
};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

/// Chromium allocates no more than this for one image, and the texels of its largest canvas take exactly this.
const GIBIBYTE: u64 = 1 << 30;

pub(crate) struct Image {
    pub format: vk::Format,
    pub is_volume: bool,
    /// Whether the host may write its texels through a mapping, which leaves its borders out of date.
    pub is_linear: bool,
    pub levels: u32,
    /// A volume has one.
    pub layers: u32,
    pub samples: Samples,
    planes: Vec<Plane>,
    /// What its planes take.
    pub bytes: u64,
    memory: OnceLock<MemoryRange>,
    /// Counts the writes to it. `None` if it may have aliases, which all use their memory's counter.
    version: Option<AtomicU64>,
}

object!(Image, vk::Image);

/// Which of an image's planes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum PlaneId {
    /// The texels of an aspect.
    Texels(Aspect),
    /// The blocks of one level, each as a texel of integers. Rounding up to whole blocks breaks the halving of sizes
    /// from level to level, so each level is an image of its own.
    Blocks(u32),
}

struct Plane {
    id: PlaneId,
    layout: ImageLayout,
    /// Its first byte in the image's memory.
    offset: u64,
}

fn dimension(info: &vk::ImageCreateInfo<'_>) -> Dimension {
    let can_be_cube = info.flags.contains(vk::ImageCreateFlags::CUBE_COMPATIBLE) && info.array_layers.is_multiple_of(6);
    match info.image_type {
        vk::ImageType::TYPE_1D => Dimension::D1Array,
        vk::ImageType::TYPE_3D => Dimension::D3,
        _ if info.samples != vk::SampleCountFlags::TYPE_1 => Dimension::D2MultisampledArray,
        _ if can_be_cube => Dimension::CubeArray,
        _ => Dimension::D2Array,
    }
}

/// The size of the largest image. Shaders address a storage image as a storage buffer, which leaves out its outer border rows.
pub(crate) fn max_image_bytes(usage: vk::ImageUsageFlags) -> u64 {
    let is_stored_to = usage.contains(vk::ImageUsageFlags::STORAGE);
    (if is_stored_to { StorageBuffer::MAX_BYTES + 1 } else { Words::LIMIT * size_of::<u32>() }) as u64
}

impl Image {
    pub fn new(info: &vk::ImageCreateInfo<'_>) -> Result<Self> {
        let unsupported = vk::Result::ERROR_FORMAT_NOT_SUPPORTED;
        let (samples, is_volume) =
            (Samples::from_count(info.samples.as_raw()).ok_or(unsupported)?, info.image_type == vk::ImageType::TYPE_3D);
        let shape = ImageDescription {
            dimension: dimension(info),
            format: Format::default(),
            size: UVec2::new(info.extent.width, info.extent.height),
            layers: if is_volume { info.extent.depth } else { info.array_layers },
            levels: info.mip_levels,
            samples,
        };
        let mut descriptions = Vec::new();
        for aspect in [Aspect::COLOR, Aspect::DEPTH, Aspect::STENCIL] {
            let Some(format) = format::aspect_format(info.format, aspect) else { continue };
            descriptions.push((
                PlaneId::Texels(aspect),
                ImageDescription { format: format.decompressed().unwrap_or(format), ..shape },
            ));
            for level in (0..shape.levels).filter(|_| format.decompressed().is_some()) {
                let blocks = ImageDescription {
                    dimension: if shape.dimension.is_cube() { Dimension::D2Array } else { shape.dimension },
                    format: Format::of_words(Scalar::U32, format.words()),
                    size: shape.size_of(level).map(|side| side.div_ceil(BLOCK_SIZE as u32)),
                    layers: shape.layers_of(level),
                    levels: 1,
                    samples,
                };
                descriptions.push((PlaneId::Blocks(level), blocks));
            }
        }
        let (mut planes, mut bytes) = (Vec::new(), 0);
        for (id, description) in descriptions {
            let layout = ImageLayout::new(description).map_err(|_| vk::Result::ERROR_OUT_OF_DEVICE_MEMORY)?;
            let size = memory::requirements((layout.words() * size_of::<u32>()) as u64).size;
            planes.push(Plane { id, layout, offset: bytes });
            bytes += size;
        }
        if planes.is_empty() {
            return Err(unsupported);
        }
        if bytes > max_image_bytes(info.usage) {
            return Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY);
        }
        let (format, levels, layers) = (info.format, info.mip_levels, info.array_layers);
        Ok(Self {
            format,
            is_volume,
            is_linear: info.tiling == vk::ImageTiling::LINEAR,
            levels,
            layers,
            samples,
            planes,
            bytes,
            memory: OnceLock::new(),
            version: (!info.flags.contains(vk::ImageCreateFlags::ALIAS)).then(AtomicU64::default),
        })
    }

    /// An image that is just over a gibibyte asks for no more, if nothing else may see its bytes. Its stencil does not
    /// count, since programs expect that in the spare byte of a 24-bit depth.
    pub fn requirements(&self) -> vk::MemoryRequirements {
        let is_private = !self.is_linear && self.version.is_some();
        let stencil = self.planes.iter().find(|plane| plane.id == PlaneId::Texels(Aspect::STENCIL));
        let is_just_over = (GIBIBYTE..GIBIBYTE + GIBIBYTE / 64).contains(&stencil.map_or(self.bytes, |it| it.offset));
        memory::requirements(if is_private && is_just_over { GIBIBYTE } else { self.bytes })
    }

    /// If it asked for less than it takes, it gets memory of its own. The pages that it leaves untouched cost nothing.
    pub fn bind(&self, mut memory: MemoryRange) -> Result {
        if (memory.len() as u64) < self.bytes {
            memory = MemoryRange::whole(Arc::new(DeviceMemory::new(self.bytes)?));
        }
        self.memory.get_or_init(|| memory);
        Ok(())
    }

    pub fn is_bound(&self) -> bool {
        self.memory.get().is_some()
    }

    fn bound_memory(&self) -> &MemoryRange {
        self.memory.get().expect("an image is used before it is bound to memory")
    }

    fn version_counter(&self) -> &AtomicU64 {
        self.version.as_ref().unwrap_or_else(|| self.bound_memory().alias_version())
    }

    /// A number that changes whenever a command has written to it, or to an alias of it.
    pub fn version(&self) -> u64 {
        self.version_counter().load(Ordering::Relaxed)
    }

    /// Its format, if that is compressed.
    pub fn compression(&self) -> Option<Format> {
        format::color_format(self.format).filter(|format| format.decompressed().is_some())
    }

    /// Those of these aspects that it has, one at a time.
    pub fn aspects(&self, among: Aspect) -> impl Iterator<Item = Aspect> {
        let aspect = |plane: &Plane| if let PlaneId::Texels(aspect) = plane.id { Some(aspect) } else { None };
        self.planes.iter().filter_map(aspect).filter(move |&aspect| among.contains(aspect))
    }

    fn plane(&self, id: PlaneId) -> &Plane {
        self.planes.iter().find(|plane| plane.id == id).expect("an aspect or a level that the image lacks is used")
    }

    pub fn layout(&self, plane: PlaneId) -> &ImageLayout {
        &self.plane(plane).layout
    }

    /// The memory of a plane.
    pub fn memory(&self, plane: PlaneId) -> MemoryRange {
        let plane = self.plane(plane);
        self.bound_memory().part(plane.offset, (plane.layout.words() * size_of::<u32>()) as u64)
    }

    /// Gives `read` some texels of a plane.
    pub unsafe fn read<T>(
        &self,
        plane: PlaneId,
        texels: ImageBox,
        read: impl FnOnce(Source<'_>) -> engine::Result<T>,
    ) -> engine::Result<T> {
        read(self.layout(plane).source(self.memory(plane).words(), texels)?)
    }

    /// Lets `write` change some texels of a plane, and then brings up to date what depends on them.
    pub unsafe fn write(
        &self,
        plane: PlaneId,
        texels: ImageBox,
        write: impl FnOnce(Destination<'_>) -> engine::Result<()>,
    ) -> engine::Result<()> {
        write(self.layout(plane).destination(self.memory(plane).words_mut(), texels)?)?;
        self.finish_writing(plane, texels)
    }

    /// Refreshes the borders around texels that have changed, or decompresses blocks that have.
    pub unsafe fn finish_writing(&self, plane: PlaneId, changed: ImageBox) -> engine::Result<()> {
        let (layout, ImageBox { level, origin, size }) = (self.layout(plane), changed);
        self.version_counter().fetch_add(1, Ordering::Relaxed);
        let whole = layout.level_box(level).size;
        if origin.truncate().min_element() == 0 || (origin + size).truncate().cmpeq(whole.truncate()).any() {
            let (layers, rows) = (origin.z..origin.z + size.z, origin.y..origin.y + size.y);
            layout.refresh_borders_of_rows(self.memory(plane).words_mut(), level, layers, rows);
        }
        let (PlaneId::Blocks(level), Some(format)) = (plane, self.compression()) else { return Ok(()) };
        let (decoded, block) = (PlaneId::Texels(Aspect::COLOR), UVec3::new(BLOCK_SIZE as u32, BLOCK_SIZE as u32, 1));
        let (origin, end) = (origin * block, ((origin + size) * block).min(self.layout(decoded).level_box(level).size));
        self.read(plane, changed, |blocks| {
            let blocks = blocks.reinterpreted(format)?;
            self.write(decoded, ImageBox { level, origin, size: end - origin }, |texels| {
                transfer::decompress(&blocks, texels)
            })
        })
    }
}

pub(crate) fn create(_: &Device, info: &vk::ImageCreateInfo<'_>, _: Allocator<'_>, out: &mut vk::Image) -> Result {
    *out = Image::new(info)?.into_handle();
    Ok(())
}

/// A linear image has the layout of any other: its borders are just padding between the rows.
pub(crate) fn get_subresource_layout(
    _: &Device,
    image: &Image,
    wanted: &vk::ImageSubresource,
    out: &mut vk::SubresourceLayout,
) {
    let plane = image.plane(PlaneId::Texels(wanted.aspect_mask));
    let whole = plane.layout.level_box(wanted.mip_level);
    let size = if image.is_volume { whole.size } else { whole.size.with_z(1) };
    let located = plane.layout.locate(ImageBox { origin: UVec3::Z * wanted.array_layer, size, ..whole });
    let (start, [row_pitch, slice_pitch]) =
        located.expect("the layout of a subresource that the image lacks is asked for");
    *out = vk::SubresourceLayout {
        offset: plane.offset + start as u64,
        size: ((size.z as usize - 1) * slice_pitch + size.y as usize * row_pitch) as u64,
        row_pitch: row_pitch as u64,
        array_pitch: slice_pitch as u64,
        depth_pitch: slice_pitch as u64,
    };
}

/// The levels and the layers of a range, with `VK_REMAINING_*` worked out. `layers` is how many there are.
pub(crate) fn resolve_range(range: &vk::ImageSubresourceRange, levels: u32, layers: u32) -> [std::ops::Range<u32>; 2] {
    [(range.base_mip_level, range.level_count, levels), (range.base_array_layer, range.layer_count, layers)]
        .map(|(first, count, all)| first..first.saturating_add(count).min(all))
}
