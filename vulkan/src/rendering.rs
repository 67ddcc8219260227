//! The attachments that draws go into: what `vkCmdBeginRendering` gives, and what each subpass is translated to.

use crate::format;
use crate::image_view::ImageView;
use ash::vk;
use qlpipe_jit::format::Format;
use qlpipe_raster::Rect;
use std::ops::Range;
use std::sync::Arc;

/// Where an attachment is bound. They sort as the engine lists them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum AttachmentSlot {
    Color(u32),
    Depth,
    Stencil,
}

impl AttachmentSlot {
    pub fn aspect(self) -> vk::ImageAspectFlags {
        match self {
            Self::Color(_) => vk::ImageAspectFlags::COLOR,
            Self::Depth => vk::ImageAspectFlags::DEPTH,
            Self::Stencil => vk::ImageAspectFlags::STENCIL,
        }
    }
}

/// A set of views. Without multiview it is `ALL` or `NONE`, and applies to every layer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct ViewMask(u32);

impl ViewMask {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(u32::MAX);

    pub fn of_mask(view_mask: u32) -> Self {
        if view_mask == 0 { Self::ALL } else { Self(view_mask) }
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub fn has(self, layer: u32) -> bool {
        self.0 >> (layer % u32::BITS) & 1 != 0
    }
}

#[derive(Clone)]
pub(crate) struct Attachment {
    pub slot: AttachmentSlot,
    pub format: Format,
    pub view: Arc<ImageView>,
    pub resolve: Option<Arc<ImageView>>,
    /// The views that start as `clear_pixel`. The others are loaded, even under `LOAD_OP_DONT_CARE`.
    pub cleared: ViewMask,
    pub clear_pixel: [u32; 4],
    /// The views that need not be stored.
    pub discarded: ViewMask,
}

impl Attachment {
    /// One that is loaded and stored, if the view has the aspect for this slot.
    pub fn new(slot: AttachmentSlot, view: Arc<ImageView>) -> Option<Self> {
        let format = view.attachment_format(slot.aspect())?;
        Some(Self {
            slot,
            format,
            view,
            resolve: None,
            cleared: ViewMask::NONE,
            clear_pixel: [0; 4],
            discarded: ViewMask::NONE,
        })
    }

    /// A view that lacks the aspect is left alone.
    pub fn resolve_to(&mut self, view: Option<Arc<ImageView>>) {
        self.resolve = view.filter(|view| view.attachment_format(self.slot.aspect()).is_some());
    }

    pub fn clear(&mut self, value: vk::ClearValue, views: ViewMask) {
        self.cleared = views;
        self.clear_pixel = format::clear_pixel(self.format, self.slot.aspect(), value);
    }
}

#[derive(Clone)]
pub(crate) struct Rendering {
    pub area: Rect,
    /// Without multiview, the layers that are cleared and resolved. Draws go to layer 0.
    pub layers: Range<u32>,
    pub view_mask: u32,
    /// In the order of their slots.
    pub attachments: Vec<Attachment>,
}

/// Vulkan allows no negative offset in any rectangle of pixels.
pub(crate) fn rect(vk::Rect2D { offset, extent }: vk::Rect2D) -> Rect {
    Rect { x: offset.x.max(0) as u32, y: offset.y.max(0) as u32, width: extent.width, height: extent.height }
}

impl Rendering {
    pub fn new(area: vk::Rect2D, layers: u32, view_mask: u32, attachments: Vec<Attachment>) -> Self {
        Self { area: rect(area), layers: 0..layers, view_mask, attachments }
    }

    /// Each layer that it covers, and whether draws go there.
    pub fn layers(&self) -> impl Iterator<Item = (u32, bool)> + use<> {
        let (mask, is_multiview) = (self.view_mask, self.view_mask != 0);
        let layers = if is_multiview { 0..u32::BITS } else { self.layers.clone() };
        layers
            .filter(move |&layer| ViewMask::of_mask(mask).has(layer))
            .map(move |layer| (layer, is_multiview || layer == 0))
    }

    /// How many consecutive queries each query within it takes.
    pub fn view_count(&self) -> usize {
        self.view_mask.count_ones().max(1) as usize
    }
}
