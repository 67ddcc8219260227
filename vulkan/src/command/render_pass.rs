//! The commands that begin and end renderings, render passes and subpasses, and that clear within them.

use super::{Command, Recorder};
use crate::ffi::{Object, find, slice};
use crate::framebuffer::Framebuffer;
use crate::image_view::ImageView;
use crate::render_pass::{RenderPass, RenderPassInstance};
use crate::rendering::{Attachment, AttachmentSlot, Rendering, ViewMask};
use ash::vk;
use std::ffi::c_void;
use std::sync::Arc;

/// The render pass that is being recorded.
pub(super) struct RenderPassState {
    pass: Arc<RenderPass>,
    instance: RenderPassInstance,
    subpass: usize,
}

/// A program may give an area for each device of the group, in which case `given` is ignored.
unsafe fn render_area(given: vk::Rect2D, chain: *const c_void) -> vk::Rect2D {
    let group = find::<vk::DeviceGroupRenderPassBeginInfo<'_>>(chain).copied().unwrap_or_default();
    slice(group.p_device_render_areas, group.device_render_area_count).first().copied().unwrap_or(given)
}

/// A rendering that is suspended stores everything, and the one that resumes it loads everything.
pub(crate) unsafe fn begin_rendering(recorder: &mut Recorder, info: &vk::RenderingInfo<'_>) {
    let (resumes, suspends) =
        (info.flags.contains(vk::RenderingFlags::RESUMING), info.flags.contains(vk::RenderingFlags::SUSPENDING));
    let attachment = |(slot, given): (AttachmentSlot, Option<&vk::RenderingAttachmentInfo<'_>>)| {
        let given = given?;
        // Without a view the other members may hold anything.
        let mut attachment = Attachment::new(slot, ImageView::try_share(given.image_view)?)?;
        if !given.resolve_mode.is_empty() && !suspends {
            attachment.resolve_to(ImageView::try_share(given.resolve_image_view));
        }
        if given.load_op == vk::AttachmentLoadOp::CLEAR && !resumes {
            attachment.clear(given.clear_value, ViewMask::ALL);
        }
        if given.store_op == vk::AttachmentStoreOp::DONT_CARE && !suspends {
            attachment.discarded = ViewMask::ALL;
        }
        Some(attachment)
    };
    let colors = (0..)
        .map(AttachmentSlot::Color)
        .zip(slice(info.p_color_attachments, info.color_attachment_count).iter().map(Some));
    let others = [
        (AttachmentSlot::Depth, info.p_depth_attachment.as_ref()),
        (AttachmentSlot::Stencil, info.p_stencil_attachment.as_ref()),
    ];
    let attachments = colors.chain(others).filter_map(attachment).collect();
    recorder.push(Command::BeginRendering(Rendering::new(
        render_area(info.render_area, info.p_next),
        info.layer_count,
        info.view_mask,
        attachments,
    )));
}

pub(crate) fn end_rendering(recorder: &mut Recorder) {
    recorder.push(Command::EndRendering);
}

impl Recorder {
    unsafe fn begin_subpass(&mut self, state: RenderPassState) {
        for clear in state.pass.preceding_clears(state.subpass, &state.instance) {
            self.push(Command::BeginRendering(clear));
            self.push(Command::EndRendering);
        }
        self.push(Command::BeginRendering(state.pass.rendering(state.subpass, &state.instance)));
        self.render_pass = Some(state);
    }
}

pub(crate) unsafe fn begin(recorder: &mut Recorder, info: &vk::RenderPassBeginInfo<'_>, _: vk::SubpassContents) {
    let framebuffer = Framebuffer::get(info.framebuffer);
    let views = match find::<vk::RenderPassAttachmentBeginInfo<'_>>(info.p_next) {
        Some(given) if given.attachment_count > 0 => slice(given.p_attachments, given.attachment_count),
        _ => &framebuffer.views,
    };
    let clear_values = slice(info.p_clear_values, info.clear_value_count).to_vec();
    let area = render_area(info.render_area, info.p_next);
    let instance = RenderPassInstance { views: views.to_vec(), clear_values, area, layers: framebuffer.layers };
    recorder.begin_subpass(RenderPassState { pass: RenderPass::share(info.render_pass), instance, subpass: 0 });
}

pub(crate) unsafe fn next_subpass(recorder: &mut Recorder, _: vk::SubpassContents) {
    let state = recorder.render_pass.take().expect("no render pass has begun");
    end_rendering(recorder);
    recorder.begin_subpass(RenderPassState { subpass: state.subpass + 1, ..state });
}

pub(crate) fn end(recorder: &mut Recorder) {
    recorder.render_pass = None;
    end_rendering(recorder);
}

pub(crate) unsafe fn begin2(
    recorder: &mut Recorder,
    info: &vk::RenderPassBeginInfo<'_>,
    first: &vk::SubpassBeginInfo<'_>,
) {
    begin(recorder, info, first.contents);
}

pub(crate) unsafe fn next_subpass2(
    recorder: &mut Recorder,
    next: &vk::SubpassBeginInfo<'_>,
    _: &vk::SubpassEndInfo<'_>,
) {
    next_subpass(recorder, next.contents);
}

pub(crate) fn end2(recorder: &mut Recorder, _: &vk::SubpassEndInfo<'_>) {
    end(recorder);
}

pub(crate) unsafe fn clear_attachments(
    recorder: &mut Recorder,
    count: u32,
    attachments: *const vk::ClearAttachment,
    rect_count: u32,
    rects: *const vk::ClearRect,
) {
    let values = slice(attachments, count).iter().flat_map(|given| {
        let slots =
            [AttachmentSlot::Color(given.color_attachment), AttachmentSlot::Depth, AttachmentSlot::Stencil].into_iter();
        slots.filter(|slot| given.aspect_mask.contains(slot.aspect())).map(|slot| (slot, given.clear_value))
    });
    for &rect in slice(rects, rect_count) {
        recorder.push(Command::ClearAttachments(values.clone().collect(), rect));
    }
}
