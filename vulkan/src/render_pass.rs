//! `VkRenderPass`. Each subpass becomes what `vkCmdBeginRendering` would give, and the first form of the command that
//! creates it is read as the second. Dependencies need no record, since subpasses run one after another.

use crate::device::Device;
use crate::ffi::{Allocator, Object, Result, find, object, slice};
use crate::image_view::ImageView;
use crate::rendering::{Attachment, Rendering, Slot, Views};
use ash::vk;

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
    slot: Slot,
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
        let colors = (0..).map(Slot::Color).zip(colors.into_iter().map(used)).zip(resolves);
        let [attachment, depth, stencil] = depth_stencil.map(|attachment| attachment.and_then(used));
        let all = colors.chain([((Slot::Depth, attachment), depth), ((Slot::Stencil, attachment), stencil)]);
        let targets =
            all.filter_map(|((slot, attachment), resolve)| Some(Target { slot, attachment: attachment?, resolve }));
        Self { view_mask, targets: targets.collect(), inputs }
    }

    /// The views in which it uses an attachment in any way.
    fn views_of(&self, attachment: u32) -> Views {
        let is_used = self.inputs.contains(&attachment)
            || self.targets.iter().any(|target| target.attachment == attachment || target.resolve == Some(attachment));
        if is_used { Views::of_mask(self.view_mask) } else { Views::NONE }
    }
}

impl RenderPass {
    /// What a pipeline for a subpass draws into.
    pub fn formats(&self, subpass: u32) -> Vec<(Slot, vk::Format)> {
        let targets = self.subpasses[subpass as usize].targets.iter();
        targets.map(|target| (target.slot, self.attachments[target.attachment as usize].format)).collect()
    }

    /// A subpass over these views. An attachment is loaded by the first subpass to use it, and stored by the last.
    pub unsafe fn rendering(&self, subpass: usize, instance: &Instance) -> Rendering {
        let (before, [own, after @ ..]) = self.subpasses.split_at(subpass) else { panic!("there is no such subpass") };
        let attachment = |&Target { slot, attachment, resolve }: &Target| {
            let unused_in =
                |others: &[Subpass]| others.iter().fold(Views::ALL, |rest, it| rest.without(it.views_of(attachment)));
            let about = &self.attachments[attachment as usize];
            let (load, store) = match slot {
                Slot::Stencil => (about.stencil_load_op, about.stencil_store_op),
                _ => (about.load_op, about.store_op),
            };
            let view = |attachment: u32| ImageView::share(instance.views[attachment as usize]);
            let mut made = Attachment::new(slot, view(attachment), resolve.map(view))?;
            if load == vk::AttachmentLoadOp::CLEAR {
                made.clear(instance.clear_values[attachment as usize], unused_in(before));
            }
            if store == vk::AttachmentStoreOp::DONT_CARE {
                made.discarded = unused_in(after);
            }
            Some(made)
        };
        Rendering::new(
            instance.area,
            instance.layers,
            own.view_mask,
            own.targets.iter().filter_map(attachment).collect(),
        )
    }
}

/// What `vkCmdBeginRenderPass` adds to a render pass.
pub(crate) struct Instance {
    pub views: Vec<vk::ImageView>,
    pub clear_values: Vec<vk::ClearValue>,
    pub area: vk::Rect2D,
    pub layers: u32,
}

pub(crate) unsafe fn create(
    _: &Device,
    info: &vk::RenderPassCreateInfo<'_>,
    _: Allocator<'_>,
    out: &mut vk::RenderPass,
) -> Result {
    let multiview = find::<vk::RenderPassMultiviewCreateInfo<'_>>(info.p_next);
    let masks = multiview.map_or(&[][..], |multiview| slice(multiview.p_view_masks, multiview.subpass_count));
    let subpass = |(index, about): (usize, &vk::SubpassDescription<'_>)| {
        let lists = [
            slice(about.p_input_attachments, about.input_attachment_count),
            slice(about.p_color_attachments, about.color_attachment_count),
            slice(about.p_resolve_attachments, about.color_attachment_count),
        ];
        let depth_stencil = [about.p_depth_stencil_attachment.as_ref().map(|it| it.attachment), None, None];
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
    let attachment = |about: &vk::AttachmentDescription2<'_>| {
        let &vk::AttachmentDescription2 { format, load_op, store_op, stencil_load_op, stencil_store_op, .. } = about;
        vk::AttachmentDescription { format, load_op, store_op, stencil_load_op, stencil_store_op, ..Default::default() }
    };
    let subpass = |about: &vk::SubpassDescription2<'_>| {
        let lists = [
            slice(about.p_input_attachments, about.input_attachment_count),
            slice(about.p_color_attachments, about.color_attachment_count),
            slice(about.p_resolve_attachments, about.color_attachment_count),
        ];
        let resolve = find::<vk::SubpassDescriptionDepthStencilResolve<'_>>(about.p_next).copied().unwrap_or_default();
        let resolved = |mode: vk::ResolveModeFlags| {
            resolve.p_depth_stencil_resolve_attachment.as_ref().filter(|_| !mode.is_empty())
        };
        let depth_stencil = [
            about.p_depth_stencil_attachment.as_ref(),
            resolved(resolve.depth_resolve_mode),
            resolved(resolve.stencil_resolve_mode),
        ];
        let lists = lists.map(|list| list.iter().map(|it| it.attachment).collect());
        Subpass::new(about.view_mask, lists, depth_stencil.map(|it| it.map(|it| it.attachment)))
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
