//! `VkRenderPass`. Each subpass becomes what `vkCmdBeginRendering` would give, and both versions of the command
//! that creates it give the same object. Dependencies need no record, since subpasses run one after another.

use crate::device::Device;
use crate::ffi::{Allocator, Object, Result, find, object, slice};
use crate::image_view::ImageView;
use crate::rendering::{Attachment, AttachmentSlot, Rendering, ViewMask};
use ash::vk;
use std::sync::Arc;

pub(crate) struct RenderPass {
    attachments: Vec<vk::AttachmentDescription>,
    subpasses: Vec<Subpass>,
}

object!(RenderPass, vk::RenderPass);

struct Subpass {
    view_mask: u32,
    targets: Vec<Target>,
    inputs: Vec<u32>,
}

/// An attachment that a subpass draws into, and the one that it is resolved to.
struct Target {
    slot: AttachmentSlot,
    attachment: u32,
    resolve: Option<u32>,
}

fn used(attachment: u32) -> Option<u32> {
    (attachment != vk::ATTACHMENT_UNUSED).then_some(attachment)
}

impl Subpass {
    /// Takes attachments' numbers. `depth_stencil` has the attachment, and those that its two aspects resolve to.
    fn new(view_mask: u32, [inputs, colors, resolves]: [Vec<u32>; 3], depth_stencil: [Option<u32>; 3]) -> Self {
        let resolves = resolves.into_iter().map(used).chain(std::iter::repeat(None));
        let colors = (0..).map(AttachmentSlot::Color).zip(colors.into_iter().map(used)).zip(resolves);
        let [attachment, depth, stencil] = depth_stencil.map(|attachment| attachment.and_then(used));
        let all = colors
            .chain([((AttachmentSlot::Depth, attachment), depth), ((AttachmentSlot::Stencil, attachment), stencil)]);
        let targets =
            all.filter_map(|((slot, attachment), resolve)| Some(Target { slot, attachment: attachment?, resolve }));
        Self { view_mask, targets: targets.collect(), inputs: inputs.into_iter().filter_map(used).collect() }
    }

    /// Whether a resolve overwrites the aspect of an attachment that a slot takes.
    fn resolves_to(&self, attachment: u32, slot: AttachmentSlot) -> bool {
        self.targets.iter().any(|target| target.resolve == Some(attachment) && target.slot.aspect() == slot.aspect())
    }

    /// The views in which it uses an attachment in any way.
    fn views_of(&self, attachment: u32) -> ViewMask {
        let is_used = self.inputs.contains(&attachment)
            || self.targets.iter().any(|target| target.attachment == attachment || target.resolve == Some(attachment));
        if is_used { ViewMask::of_mask(self.view_mask) } else { ViewMask::NONE }
    }
}

impl RenderPass {
    /// What a pipeline for a subpass draws into.
    pub fn formats(&self, subpass: u32) -> Vec<(AttachmentSlot, vk::Format)> {
        let targets = self.subpasses[subpass as usize].targets.iter();
        targets.map(|target| (target.slot, self.attachments[target.attachment as usize].format)).collect()
    }

    /// The load and the store operation of the aspect that a slot takes.
    fn operations(&self, attachment: u32, slot: AttachmentSlot) -> (vk::AttachmentLoadOp, vk::AttachmentStoreOp) {
        let description = &self.attachments[attachment as usize];
        match slot {
            AttachmentSlot::Stencil => (description.stencil_load_op, description.stencil_store_op),
            _ => (description.load_op, description.store_op),
        }
    }

    /// An aspect of an attachment, to be cleared in the views that no earlier subpass has used, if it asks for that.
    unsafe fn loaded(
        &self,
        subpass: usize,
        instance: &RenderPassInstance,
        attachment: u32,
        slot: AttachmentSlot,
    ) -> Option<Attachment> {
        let mut result = Attachment::new(slot, instance.view(attachment))?;
        if self.operations(attachment, slot).0 == vk::AttachmentLoadOp::CLEAR {
            result.clear(instance.clear_values[attachment as usize], unused_in(&self.subpasses[..subpass], attachment));
        }
        Some(result)
    }

    /// The clears that a subpass's own rendering cannot do, each as a rendering with no draws. Shaders read an input
    /// attachment from memory, and a resolve may leave one aspect of its attachment alone.
    pub unsafe fn preceding_clears(&self, subpass: usize, instance: &RenderPassInstance) -> Vec<Rendering> {
        let own = &self.subpasses[subpass];
        let mut attachments = own.inputs.clone();
        attachments.extend(own.targets.iter().filter_map(|target| target.resolve));
        attachments.sort_unstable();
        attachments.dedup();
        let aspects = attachments.iter().flat_map(|&it| {
            [AttachmentSlot::Color(0), AttachmentSlot::Depth, AttachmentSlot::Stencil].map(|at| (it, at))
        });
        aspects
            .filter(|&(attachment, slot)| own.inputs.contains(&attachment) || !own.resolves_to(attachment, slot))
            .filter_map(|(attachment, slot)| self.loaded(subpass, instance, attachment, slot))
            .filter(|loaded| loaded.cleared != ViewMask::NONE)
            .map(|loaded| Rendering::new(instance.area, instance.layers, own.view_mask, vec![loaded]))
            .collect()
    }

    /// A subpass over these views. An attachment is loaded by the first subpass to use it, and stored by the last.
    pub unsafe fn rendering(&self, subpass: usize, instance: &RenderPassInstance) -> Rendering {
        let own = &self.subpasses[subpass];
        let attachment = |&Target { slot, attachment, resolve }: &Target| {
            let mut result = self.loaded(subpass, instance, attachment, slot)?;
            result.resolve_to(resolve.map(|resolve| instance.view(resolve)));
            if own.inputs.contains(&attachment) {
                // One of the preceding clears has done it.
                result.cleared = ViewMask::NONE;
            }
            if self.operations(attachment, slot).1 == vk::AttachmentStoreOp::DONT_CARE {
                result.discarded = unused_in(&self.subpasses[subpass + 1..], attachment);
            }
            Some(result)
        };
        let attachments = own.targets.iter().filter_map(attachment).collect();
        Rendering::new(instance.area, instance.layers, own.view_mask, attachments)
    }
}

/// The views in which none of these subpasses uses an attachment.
fn unused_in(subpasses: &[Subpass], attachment: u32) -> ViewMask {
    subpasses.iter().fold(ViewMask::ALL, |rest, subpass| rest.without(subpass.views_of(attachment)))
}

/// What `vkCmdBeginRenderPass` adds to a render pass.
pub(crate) struct RenderPassInstance {
    pub views: Vec<vk::ImageView>,
    pub clear_values: Vec<vk::ClearValue>,
    pub area: vk::Rect2D,
    pub layers: u32,
}

impl RenderPassInstance {
    unsafe fn view(&self, attachment: u32) -> Arc<ImageView> {
        ImageView::share(self.views[attachment as usize])
    }
}

pub(crate) unsafe fn create(
    _: &Device,
    info: &vk::RenderPassCreateInfo<'_>,
    _: Allocator<'_>,
    out: &mut vk::RenderPass,
) -> Result {
    let multiview = find::<vk::RenderPassMultiviewCreateInfo<'_>>(info.p_next);
    let masks = multiview.map_or(&[][..], |multiview| slice(multiview.p_view_masks, multiview.subpass_count));
    let subpass = |(index, description): (usize, &vk::SubpassDescription<'_>)| {
        let lists = [
            slice(description.p_input_attachments, description.input_attachment_count),
            slice(description.p_color_attachments, description.color_attachment_count),
            slice(description.p_resolve_attachments, description.color_attachment_count),
        ];
        let depth_stencil = [description.p_depth_stencil_attachment.as_ref().map(|it| it.attachment), None, None];
        let lists = lists.map(|list| list.iter().map(|it| it.attachment).collect());
        Subpass::new(masks.get(index).copied().unwrap_or(0), lists, depth_stencil)
    };
    let subpasses = slice(info.p_subpasses, info.subpass_count).iter().enumerate().map(subpass).collect();
    *out =
        RenderPass { attachments: slice(info.p_attachments, info.attachment_count).to_vec(), subpasses }.into_handle();
    Ok(())
}

pub(crate) unsafe fn create2(
    _: &Device,
    info: &vk::RenderPassCreateInfo2<'_>,
    _: Allocator<'_>,
    out: &mut vk::RenderPass,
) -> Result {
    let attachment = |description: &vk::AttachmentDescription2<'_>| {
        let &vk::AttachmentDescription2 { format, load_op, store_op, stencil_load_op, stencil_store_op, .. } =
            description;
        vk::AttachmentDescription { format, load_op, store_op, stencil_load_op, stencil_store_op, ..Default::default() }
    };
    let subpass = |description: &vk::SubpassDescription2<'_>| {
        let lists = [
            slice(description.p_input_attachments, description.input_attachment_count),
            slice(description.p_color_attachments, description.color_attachment_count),
            slice(description.p_resolve_attachments, description.color_attachment_count),
        ];
        let resolve =
            find::<vk::SubpassDescriptionDepthStencilResolve<'_>>(description.p_next).copied().unwrap_or_default();
        let resolved = |mode: vk::ResolveModeFlags| {
            resolve.p_depth_stencil_resolve_attachment.as_ref().filter(|_| !mode.is_empty())
        };
        let depth_stencil = [
            description.p_depth_stencil_attachment.as_ref(),
            resolved(resolve.depth_resolve_mode),
            resolved(resolve.stencil_resolve_mode),
        ];
        let lists = lists.map(|list| list.iter().map(|it| it.attachment).collect());
        Subpass::new(description.view_mask, lists, depth_stencil.map(|it| it.map(|it| it.attachment)))
    };
    let attachments = slice(info.p_attachments, info.attachment_count).iter().map(attachment).collect();
    let subpasses = slice(info.p_subpasses, info.subpass_count).iter().map(subpass).collect();
    *out = RenderPass { attachments, subpasses }.into_handle();
    Ok(())
}

/// Any render area is as good as another.
pub(crate) fn get_granularity(_: &Device, _: &RenderPass, out: &mut vk::Extent2D) {
    *out = vk::Extent2D { width: 1, height: 1 };
}
