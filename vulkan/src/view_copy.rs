//! A private copy of some layers of an image, for the rare view that shaders cannot read in place.
//!
//! An image's borders join its layers into cubes by sixes from the first, and its blocks are decompressed by its own
//! format. Vulkan also lets a cube start at any layer, and lets a view take signed blocks as unsigned or the reverse.

use crate::ffi::Result;
use crate::image::{Image, PlaneId};
use crate::memory::{DeviceMemory, MemoryRange};
use ash::vk::{self, ImageAspectFlags as Aspect};
use glam::UVec3;
use parking_lot::Mutex;
use qlpipe_jit::format::Format;
use qlpipe_mir::Dimension;
use qlpipe_raster::{self as engine, ImageBox, ImageDescription, ImageLayout, transfer};
use std::sync::Arc;

pub(crate) struct ViewCopy {
    /// It has the image's size and levels. Those that the view lacks are never touched.
    pub layout: ImageLayout,
    pub memory: MemoryRange,
    /// The same view, of the copy.
    pub view: engine::ImageView,
    /// The image's layer that is the copy's first.
    first_layer: u32,
    /// The view's format, if that is compressed.
    compression: Option<Format>,
    /// The [`Image::version`] that it holds.
    version: Mutex<Option<u64>>,
}

impl ViewCopy {
    /// A copy for a view of an aspect's texels, if it needs one. `format` is the view's before any decompression.
    pub fn new(image: &Image, aspect: Aspect, view: &engine::ImageView, format: Format) -> Result<Option<Self>> {
        let own = *image.layout(PlaneId::Texels(aspect)).description();
        let compression = format.decompressed().and(Some(format));
        let has_other_faces =
            view.dimension.is_cube() && !(own.dimension.is_cube() && view.layers.start.is_multiple_of(6));
        // sRGB is decoded when it is sampled, so it makes no difference here.
        let decodes_alike = |own: Format| own == format || view.format.is_packed();
        if !has_other_faces && (compression.is_none() || image.compression().is_some_and(decodes_alike)) {
            return Ok(None);
        }
        let (dimension, layers) = match view.dimension {
            Dimension::D3 => (Dimension::D3, own.layers),
            other => (other, view.layers.end - view.layers.start),
        };
        let stored = if compression.is_some() { view.format } else { own.format };
        let layout = ImageLayout::new(ImageDescription { dimension, layers, format: stored, ..own });
        let layout = layout.map_err(|_| vk::Result::ERROR_OUT_OF_DEVICE_MEMORY)?;
        Ok(Some(Self {
            memory: MemoryRange::whole(Arc::new(DeviceMemory::new((layout.words() * size_of::<u32>()) as u64)?)),
            layout,
            view: engine::ImageView { layers: 0..view.layers.end - view.layers.start, ..view.clone() },
            first_layer: view.layers.start,
            compression,
            version: Mutex::new(None),
        }))
    }

    /// Copies the layers again if the image has changed. Only the queue calls this, between passes and dispatches.
    pub unsafe fn update(&self, image: &Image, aspect: Aspect) -> engine::Result<()> {
        if self.version.lock().replace(image.version()) == Some(image.version()) {
            return Ok(());
        }
        for level in self.view.levels.clone() {
            let (plane, source_level) =
                if self.compression.is_some() { (PlaneId::Blocks(level), 0) } else { (PlaneId::Texels(aspect), level) };
            let (from, to) = (image.layout(plane).level_box(source_level), self.layout.level_box(level));
            let from = ImageBox { origin: UVec3::Z * self.first_layer, size: from.size.with_z(to.size.z), ..from };
            let destination = self.layout.destination(self.memory.words_mut(), to)?;
            image.read(plane, from, |source| match self.compression {
                Some(format) => transfer::decompress(&source.reinterpreted(format)?, destination),
                None => transfer::copy(&source, destination),
            })?;
            self.layout.refresh_borders(self.memory.words_mut(), level, 0..to.size.z);
        }
        Ok(())
    }
}
