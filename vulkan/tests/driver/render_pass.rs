//! Render passes and their subpasses, multiview, clears within a pass, and secondary command buffers.

use crate::rig::Binding::Images;
use crate::rig::{COVER, Gpu, Graphics, Image, ImageShape, SOLID, column};
use ash::vk::{self, AttachmentLoadOp as Load, AttachmentStoreOp as Store, ImageAspectFlags as Aspect, ImageLayout};

const INLINE: vk::SubpassContents = vk::SubpassContents::INLINE;

fn description(image: &Image, load_op: Load, store_op: Store) -> vk::AttachmentDescription {
    let ImageShape { format, samples, .. } = image.shape;
    let about = vk::AttachmentDescription { format, samples, load_op, store_op, ..Default::default() };
    about.stencil_load_op(Load::DONT_CARE).initial_layout(ImageLayout::GENERAL).final_layout(ImageLayout::GENERAL)
}

fn reference(attachment: u32) -> [vk::AttachmentReference; 1] {
    [vk::AttachmentReference { attachment, layout: ImageLayout::GENERAL }]
}

/// From colour that is written, to input attachments that read it.
fn dependency(from: u32, to: u32) -> vk::SubpassDependency {
    vk::SubpassDependency {
        src_subpass: from,
        dst_subpass: to,
        src_stage_mask: vk::PipelineStageFlags::COLOR_ATTACHMENT_OUTPUT,
        dst_stage_mask: vk::PipelineStageFlags::FRAGMENT_SHADER,
        src_access_mask: vk::AccessFlags::COLOR_ATTACHMENT_WRITE,
        dst_access_mask: vk::AccessFlags::INPUT_ATTACHMENT_READ,
        dependency_flags: vk::DependencyFlags::BY_REGION,
    }
}

fn grey(value: f32) -> vk::ClearValue {
    vk::ClearValue { color: vk::ClearColorValue { float32: [value; 4] } }
}

/// How to begin a render pass over some images.
fn over_images(gpu: &Gpu, pass: vk::RenderPass, images: &[&Image]) -> vk::RenderPassBeginInfo<'static> {
    let (views, [width, height]) = (Vec::from_iter(images.iter().map(|image| image.view)), images[0].shape.size);
    let info = vk::FramebufferCreateInfo::default().render_pass(pass).attachments(&views).width(width).height(height);
    let made = unsafe { gpu.create_framebuffer(&info.layers(1), None) };
    let begin = vk::RenderPassBeginInfo::default().render_pass(pass).render_area(images[0].shape.area());
    begin.framebuffer(gpu.own(made, ash::Device::destroy_framebuffer))
}

/// The same for a new render pass.
fn render_pass(gpu: &Gpu, info: vk::RenderPassCreateInfo<'_>, images: &[&Image]) -> vk::RenderPassBeginInfo<'static> {
    over_images(gpu, gpu.own(unsafe { gpu.create_render_pass(&info, None) }, ash::Device::destroy_render_pass), images)
}

const TEN_TIMES_INPUT: &str = "layout(input_attachment_index = 0, binding = 0) uniform subpassInput given;
    layout(location = 0) out vec4 result;
    void main() { result = 10 * subpassLoad(given); }";

#[test]
fn subpasses_clear_once_and_hand_on_what_is_not_stored_in_each_view() {
    let gpu = Gpu::new();
    let [scratch, result] = [(); 2]
        .map(|()| gpu.image(ImageShape { layers: 3, ..ImageShape::new(vk::Format::R32G32B32A32_SFLOAT, [2, 1]) }));
    let attachments =
        [description(&scratch, Load::CLEAR, Store::DONT_CARE), description(&result, Load::CLEAR, Store::STORE)];
    let (first, second) = (reference(0), reference(1));
    let draws = vk::SubpassDescription::default().color_attachments(&first);
    let subpasses =
        [draws, draws, vk::SubpassDescription::default().input_attachments(&first).color_attachments(&second)];
    let dependencies = [dependency(0, 1), dependency(1, 2)];
    // View 2 is first used, and so cleared, by the second subpass.
    let mut multiview = vk::RenderPassMultiviewCreateInfo::default().view_masks(&[0b001, 0b101, 0b101]);
    let info =
        vk::RenderPassCreateInfo::default().attachments(&attachments).subpasses(&subpasses).dependencies(&dependencies);
    let begin = render_pass(&gpu, info.push_next(&mut multiview), &[&scratch, &result]);
    let by_view =
        format!("#extension GL_EXT_multiview : require\n{}", SOLID.replace("= color", "= color * (gl_ViewIndex + 1)"));
    let bindings = &[Images(vk::DescriptorType::INPUT_ATTACHMENT, &[scratch.descriptor(vk::Sampler::null())])];
    let pipelines = [(0, &*by_view), (1, &by_view), (2, TEN_TIMES_INPUT)].map(|(subpass, fragment)| {
        Graphics {
            subpass: (begin.render_pass, subpass),
            bindings,
            ..Graphics::new(COVER, fragment, &[&result]).adding()
        }
        .build(&gpu)
    });
    gpu.run(|commands| unsafe {
        gpu.cmd_begin_render_pass(commands, &begin.clear_values(&[grey(0.5), grey(1000.0)]), INLINE);
        for (subpass, (pipeline, area)) in
            pipelines.into_iter().zip([column(0), column(1), begin.render_area]).enumerate()
        {
            if subpass > 0 {
                gpu.cmd_next_subpass(commands, INLINE);
            }
            gpu.bind(commands, pipeline);
            gpu.cover(commands, area);
            gpu.fill(commands, pipeline, 1.0 + subpass as f32, 0.0);
        }
        gpu.cmd_end_render_pass(commands);
    });
    assert_eq!(gpu.reds(&result), [1015.0, 1025.0, 0.0, 0.0, 1005.0, 1065.0]);
}

#[test]
fn a_barrier_within_a_subpass_lets_it_read_its_own_target() {
    let gpu = Gpu::new();
    let target = gpu.target([2, 1]);
    gpu.upload(&target, &[[1f32; 4], [2.0; 4]]);
    let (attachments, own, dependencies) =
        ([description(&target, Load::LOAD, Store::STORE)], reference(0), [dependency(0, 0)]);
    let subpasses = [vk::SubpassDescription::default().input_attachments(&own).color_attachments(&own)];
    let info =
        vk::RenderPassCreateInfo::default().attachments(&attachments).subpasses(&subpasses).dependencies(&dependencies);
    let begin = render_pass(&gpu, info, &[&target]);
    let bindings = &[Images(vk::DescriptorType::INPUT_ATTACHMENT, &[target.descriptor(vk::Sampler::null())])];
    let pipeline =
        Graphics { subpass: (begin.render_pass, 0), bindings, ..Graphics::new(COVER, TEN_TIMES_INPUT, &[&target]) }
            .build(&gpu);
    let [it] = dependencies;
    let barrier =
        [vk::MemoryBarrier::default().src_access_mask(it.src_access_mask).dst_access_mask(it.dst_access_mask)];
    gpu.run(|commands| unsafe {
        gpu.cmd_begin_render_pass(commands, &begin, INLINE);
        gpu.bind(commands, pipeline);
        gpu.cover(commands, begin.render_area);
        for _ in 0..3 {
            gpu.fill(commands, pipeline, 0.0, 0.0);
            gpu.cmd_pipeline_barrier(
                commands,
                it.src_stage_mask,
                it.dst_stage_mask,
                it.dependency_flags,
                &barrier,
                &[],
                &[],
            );
        }
        gpu.cmd_end_render_pass(commands);
    });
    assert_eq!(gpu.reds(&target), [1000.0, 2000.0]);
}

#[test]
fn an_imageless_framebuffer_resolves_colour_and_depth() {
    let gpu = Gpu::new();
    let (color, depth) = (gpu.target([1, 1]), gpu.image(ImageShape::new(vk::Format::D32_SFLOAT, [1, 1])));
    let images = [&gpu.image(color.shape.multisampled()), &gpu.image(depth.shape.multisampled()), &color, &depth];
    let attachments = images.map(|image| {
        let about = vk::AttachmentDescription2::default().format(image.shape.format).samples(image.shape.samples);
        about.load_op(Load::CLEAR).stencil_load_op(Load::DONT_CARE).final_layout(ImageLayout::GENERAL)
    });
    let references =
        [0, 1, 2, 3].map(|number| vk::AttachmentReference2::default().attachment(number).layout(ImageLayout::GENERAL));
    let resolve = vk::SubpassDescriptionDepthStencilResolve::default().depth_stencil_resolve_attachment(&references[3]);
    let mut resolve = resolve.depth_resolve_mode(vk::ResolveModeFlags::SAMPLE_ZERO);
    let subpass =
        vk::SubpassDescription2::default().color_attachments(&references[..1]).resolve_attachments(&references[2..3]);
    let subpasses = [subpass.depth_stencil_attachment(&references[1]).push_next(&mut resolve)];
    let second_form = ash::khr::create_renderpass2::Device::new(&gpu.instance, &gpu);
    let shapes = images.map(|image| {
        let shape =
            vk::FramebufferAttachmentImageInfo::default().usage(image.shape.usage()).width(1).height(1).layer_count(1);
        shape.view_formats(std::slice::from_ref(&image.shape.format))
    });
    let mut shapes = vk::FramebufferAttachmentsCreateInfo::default().attachment_image_infos(&shapes);
    unsafe {
        let info = vk::RenderPassCreateInfo2::default().attachments(&attachments).subpasses(&subpasses);
        let pass = gpu.own(second_form.create_render_pass2(&info, None), ash::Device::destroy_render_pass);
        let info = vk::FramebufferCreateInfo::default().flags(vk::FramebufferCreateFlags::IMAGELESS).render_pass(pass);
        let info = info.attachment_count(4).width(1).height(1).layers(1).push_next(&mut shapes);
        let framebuffer = gpu.own(gpu.create_framebuffer(&info, None), ash::Device::destroy_framebuffer);
        let mut graphics = Graphics { subpass: (pass, 0), ..Graphics::new(COVER, SOLID, &images[..2]) };
        graphics.depth_stencil = graphics
            .depth_stencil
            .depth_test_enable(true)
            .depth_write_enable(true)
            .depth_compare_op(vk::CompareOp::LESS);
        graphics.multisample = graphics.multisample.sample_mask(&[0b0001]);
        let (pipeline, views, clears) = (graphics.build(&gpu), images.map(|image| image.view), [grey(1.0); 4]);
        let mut views = vk::RenderPassAttachmentBeginInfo::default().attachments(&views);
        let begin =
            vk::RenderPassBeginInfo::default().render_pass(pass).framebuffer(framebuffer).render_area(column(0));
        gpu.run(|commands| {
            second_form.cmd_begin_render_pass2(
                commands,
                &begin.clear_values(&clears).push_next(&mut views),
                &Default::default(),
            );
            gpu.bind(commands, pipeline);
            gpu.cover(commands, column(0));
            gpu.fill(commands, pipeline, 9.0, 0.25);
            second_form.cmd_end_render_pass2(commands, &Default::default());
        });
    }
    assert_eq!((gpu.reds(&color), gpu.download::<f32>(&depth, Aspect::DEPTH)), (vec![3.0], vec![0.25]));
}

#[test]
fn clears_keep_their_order_among_draws_and_stay_within_their_area_and_layers() {
    let gpu = Gpu::new();
    let target = gpu.image(ImageShape { layers: 2, ..ImageShape::new(vk::Format::R32G32B32A32_SFLOAT, [4, 1]) });
    gpu.upload(&target, &[[-1f32; 4]; 8]);
    let pipeline = Graphics::new(COVER, SOLID, &[&target]).adding().build(&gpu);
    let area = vk::Rect2D { extent: vk::Extent2D { width: 3, height: 1 }, ..column(1) };
    let attachments = [target.attachment()];
    gpu.run(|commands| {
        let clear = |value, rect, base_array_layer, layer_count| unsafe {
            let attachment =
                vk::ClearAttachment { aspect_mask: Aspect::COLOR, color_attachment: 0, clear_value: grey(value) };
            gpu.cmd_clear_attachments(
                commands,
                &[attachment],
                &[vk::ClearRect { rect, base_array_layer, layer_count }],
            );
        };
        gpu.within(
            commands,
            vk::RenderingInfo::default().render_area(area).layer_count(2).color_attachments(&attachments),
            || {
                gpu.bind(commands, pipeline);
                gpu.fill(commands, pipeline, 5000.0, 0.0);
                clear(100.0, area, 0, 2);
                gpu.fill(commands, pipeline, 1.0, 0.0);
                clear(200.0, column(2), 0, 1);
                clear(300.0, column(3), 1, 1);
                gpu.fill(commands, pipeline, 2.0, 0.0);
            },
        );
    });
    assert_eq!(gpu.reds(&target), [-1.0, 103.0, 202.0, 103.0, -1.0, 100.0, 100.0, 300.0]);
}

#[test]
fn a_rendering_goes_on_through_secondaries_and_after_it_is_suspended() {
    use vk::RenderingFlags as Flags;
    let gpu = Gpu::new();
    let target = gpu.target([1, 1]);
    let (pipeline, formats) = (Graphics::new(COVER, SOLID, &[&target]).adding().build(&gpu), [target.shape.format]);
    let record = |flags: Flags, value| {
        let inherited =
            vk::CommandBufferInheritanceRenderingInfo::default().flags(flags).color_attachment_formats(&formats);
        let mut inherited = inherited.rasterization_samples(vk::SampleCountFlags::TYPE_1);
        let secondary = gpu.record_inheriting(
            Some(&vk::CommandBufferInheritanceInfo::default().push_next(&mut inherited)),
            |commands| {
                gpu.bind(commands, pipeline);
                gpu.cover(commands, column(0));
                gpu.fill(commands, pipeline, value, 0.0);
            },
        );
        let attachments = [target.attachment().clear_value(grey(0.5))];
        let info = vk::RenderingInfo::default().render_area(column(0)).layer_count(1).color_attachments(&attachments);
        gpu.record_inheriting(None, |commands| unsafe {
            gpu.rendering.cmd_begin_rendering(commands, &info.flags(flags | Flags::CONTENTS_SECONDARY_COMMAND_BUFFERS));
            gpu.cmd_execute_commands(commands, &[secondary, secondary]);
            gpu.rendering.cmd_end_rendering(commands);
        })
    };
    let buffers = [record(Flags::SUSPENDING, 1.0), record(Flags::RESUMING, 10.0)];
    // Running them again starts from the clear.
    for _ in 0..2 {
        unsafe {
            gpu.queue_submit(gpu.queue, &[vk::SubmitInfo::default().command_buffers(&buffers)], vk::Fence::null())
        }
        .unwrap();
        assert_eq!(gpu.reds(&target), [22.5]);
    }
}

#[test]
fn a_subpass_reads_the_clear_value_from_its_own_target() {
    let gpu = Gpu::new();
    let target = gpu.target([1, 1]);
    let (attachments, own) = ([description(&target, Load::CLEAR, Store::STORE)], reference(0));
    let subpasses = [vk::SubpassDescription::default().input_attachments(&own).color_attachments(&own)];
    let info = vk::RenderPassCreateInfo::default().attachments(&attachments).subpasses(&subpasses);
    let begin = render_pass(&gpu, info, &[&target]);
    let bindings = &[Images(vk::DescriptorType::INPUT_ATTACHMENT, &[target.descriptor(vk::Sampler::null())])];
    let graphics = Graphics::new(COVER, TEN_TIMES_INPUT, &[&target]).adding();
    let pipeline = Graphics { subpass: (begin.render_pass, 0), bindings, ..graphics }.build(&gpu);
    gpu.run(|commands| unsafe {
        gpu.cmd_begin_render_pass(commands, &begin.clear_values(&[grey(3.0)]), INLINE);
        gpu.bind(commands, pipeline);
        gpu.cover(commands, begin.render_area);
        gpu.fill(commands, pipeline, 0.0, 0.0);
        gpu.cmd_end_render_pass(commands);
    });
    assert_eq!(gpu.reds(&target), [33.0]);
}

#[test]
fn the_aspect_that_a_resolve_leaves_alone_is_still_cleared() {
    let gpu = Gpu::new();
    let resolved = gpu.image(ImageShape::new(vk::Format::D32_SFLOAT_S8_UINT, [1, 1]));
    let images = [&gpu.image(resolved.shape.multisampled()), &resolved];
    let attachments = images.map(|image| {
        let about = vk::AttachmentDescription2::default().format(image.shape.format).samples(image.shape.samples);
        about.load_op(Load::CLEAR).stencil_load_op(Load::CLEAR).final_layout(ImageLayout::GENERAL)
    });
    let [drawn, target] =
        [0, 1].map(|at| vk::AttachmentReference2::default().attachment(at).layout(ImageLayout::GENERAL));
    let resolve = vk::SubpassDescriptionDepthStencilResolve::default().depth_stencil_resolve_attachment(&target);
    let mut resolve = resolve.depth_resolve_mode(vk::ResolveModeFlags::SAMPLE_ZERO);
    let subpasses = [vk::SubpassDescription2::default().depth_stencil_attachment(&drawn).push_next(&mut resolve)];
    let info = vk::RenderPassCreateInfo2::default().attachments(&attachments).subpasses(&subpasses);
    let second_form = ash::khr::create_renderpass2::Device::new(&gpu.instance, &gpu);
    let pass = gpu.own(unsafe { second_form.create_render_pass2(&info, None) }, ash::Device::destroy_render_pass);
    let clears = [(0.25, 1), (0.5, 2)]
        .map(|(depth, stencil)| vk::ClearValue { depth_stencil: vk::ClearDepthStencilValue { depth, stencil } });
    gpu.run(|commands| unsafe {
        gpu.cmd_begin_render_pass(commands, &over_images(&gpu, pass, &images).clear_values(&clears), INLINE);
        gpu.cmd_end_render_pass(commands);
    });
    assert_eq!(gpu.download::<f32>(&resolved, Aspect::DEPTH), [0.25]);
    assert_eq!(gpu.download::<u8>(&resolved, Aspect::STENCIL), [2]);
}

#[test]
fn a_device_groups_render_area_replaces_the_usual_one() {
    let gpu = Gpu::new();
    let target = gpu.target([3, 1]);
    let (attachments, own) = ([description(&target, Load::CLEAR, Store::STORE)], reference(0));
    let subpasses = [vk::SubpassDescription::default().color_attachments(&own)];
    let info = vk::RenderPassCreateInfo::default().attachments(&attachments).subpasses(&subpasses);
    let (begin, areas, clears) = (render_pass(&gpu, info, &[&target]), [column(0), column(2)], [grey(1.0)]);
    let group =
        |at: usize| vk::DeviceGroupRenderPassBeginInfo::default().device_mask(1).device_render_areas(&areas[at..=at]);
    let colors = [target.attachment().clear_value(grey(2.0))];
    let rendering = vk::RenderingInfo::default().render_area(begin.render_area).color_attachments(&colors);
    gpu.run(|commands| unsafe {
        gpu.cmd_begin_render_pass(commands, &begin.clear_values(&clears).push_next(&mut group(0)), INLINE);
        gpu.cmd_end_render_pass(commands);
        gpu.barrier(commands);
        gpu.within(commands, rendering.push_next(&mut group(1)), || {});
    });
    assert_eq!(gpu.reds(&target), [1.0, 0.0, 2.0]);
}

#[test]
fn a_pipeline_can_take_its_view_index_from_the_device() {
    let gpu = Gpu::new();
    let target = gpu.image(ImageShape { layers: 2, ..ImageShape::new(vk::Format::R32G32B32A32_SFLOAT, [1, 1]) });
    let fragment =
        format!("#extension GL_EXT_multiview : require\n{}", SOLID.replace("= color", "= color + gl_ViewIndex"));
    let flags = vk::PipelineCreateFlags::VIEW_INDEX_FROM_DEVICE_INDEX;
    let pipeline = Graphics { flags, view_mask: 0b11, ..Graphics::new(COVER, &fragment, &[&target]) }.build(&gpu);
    let colors = [target.attachment()];
    let info = vk::RenderingInfo::default().render_area(column(0)).view_mask(0b11).color_attachments(&colors);
    gpu.run(|commands| {
        gpu.within(commands, info, || {
            gpu.bind(commands, pipeline);
            gpu.fill(commands, pipeline, 5.0, 0.0);
        });
    });
    assert_eq!(gpu.reds(&target), [5.0, 5.0]);
}

#[test]
fn an_attachment_without_a_view_may_hold_anything() {
    // The validation layer would look the handle up.
    let gpu = Gpu::with_layers(&[]);
    let target = gpu.target([1, 1]);
    let absent = vk::RenderingAttachmentInfo::default().resolve_mode(vk::ResolveModeFlags::AVERAGE);
    let colors = [absent.resolve_image_view(vk::Handle::from_raw(64)), target.attachment().clear_value(grey(2.0))];
    let info = vk::RenderingInfo::default().render_area(column(0)).color_attachments(&colors);
    gpu.run(|commands| gpu.within(commands, info, || {}));
    assert_eq!(gpu.reds(&target), [2.0]);
}
