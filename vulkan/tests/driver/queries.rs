//! Occlusion queries and timestamps.

use crate::rig::{COVER, Gpu, Graphics, ImageShape, SOLID, column};
use ash::vk::{self, QueryResultFlags as Flags};

fn pool(gpu: &Gpu, ty: vk::QueryType, count: u32) -> vk::QueryPool {
    let info = vk::QueryPoolCreateInfo::default().query_type(ty).query_count(count);
    let pool = gpu.own(unsafe { gpu.create_query_pool(&info, None) }, ash::Device::destroy_query_pool);
    gpu.run(|commands| unsafe { gpu.cmd_reset_query_pool(commands, pool, 0, count) });
    pool
}

#[test]
fn a_query_counts_the_samples_that_passed_even_if_a_later_draw_hides_them() {
    let gpu = Gpu::new();
    let images = [vk::Format::R8G8B8A8_UNORM, vk::Format::D32_SFLOAT]
        .map(|it| gpu.image(ImageShape::new(it, [70, 3]).multisampled()));
    let mut graphics = Graphics::new(COVER, SOLID, &images.each_ref());
    graphics.depth_stencil =
        graphics.depth_stencil.depth_test_enable(true).depth_write_enable(true).depth_compare_op(vk::CompareOp::LESS);
    let (pipeline, pool, copied) =
        (graphics.build(&gpu), pool(&gpu, vk::QueryType::OCCLUSION, 4), gpu.buffer(&[7u64; 9]));
    gpu.render(&images.each_ref(), |commands| unsafe {
        gpu.bind(commands, pipeline);
        gpu.cover(commands, column(0));
        gpu.fill(commands, pipeline, 0.0, 0.1);
        gpu.cover(commands, images[0].shape.area());
        for (query, depths) in (0..).zip([&[0.5][..], &[0.75], &[0.25, 0.0]]) {
            gpu.cmd_begin_query(commands, pool, query, vk::QueryControlFlags::PRECISE);
            depths.iter().for_each(|&depth| gpu.fill(commands, pipeline, 0.0, depth));
            gpu.cmd_end_query(commands, pool, query);
        }
    });
    let all = Flags::TYPE_64 | Flags::WAIT | Flags::WITH_AVAILABILITY;
    gpu.run(|commands| unsafe { gpu.cmd_copy_query_pool_results(commands, pool, 0, 3, copied.handle, 0, 24, all) });
    assert_eq!(copied.read::<u64>(), [836, 1, 7, 0, 1, 7, 836 + 840, 1, 7]);

    let host = ash::ext::host_query_reset::Device::new(&gpu.instance, &gpu);
    let mut read = [[7u32; 2]; 2];
    unsafe {
        (host.fp().reset_query_pool_ext)(gpu.handle(), pool, 1, 1);
        assert_eq!(
            gpu.get_query_pool_results(pool, 0, &mut read, Flags::WITH_AVAILABILITY),
            Err(vk::Result::NOT_READY)
        );
    }
    assert_eq!(read, [[836, 1], [7, 0]]);
}

#[test]
fn under_multiview_a_query_takes_one_entry_for_each_view_and_their_sum_is_the_count() {
    let gpu = Gpu::new();
    let target = gpu.image(ImageShape { layers: 3, ..ImageShape::new(vk::Format::R8G8B8A8_UNORM, [5, 1]) });
    let pipeline = Graphics { view_mask: 0b110, ..Graphics::new(COVER, SOLID, &[&target]) }.build(&gpu);
    let (pool, attachments) = (pool(&gpu, vk::QueryType::OCCLUSION, 2), [target.attachment()]);
    let info =
        vk::RenderingInfo::default().render_area(target.shape.area()).view_mask(0b110).color_attachments(&attachments);
    gpu.run(|commands| {
        gpu.within(commands, info, || unsafe {
            gpu.bind(commands, pipeline);
            gpu.cmd_begin_query(commands, pool, 0, vk::QueryControlFlags::PRECISE);
            gpu.fill(commands, pipeline, 0.0, 0.0);
            gpu.cmd_end_query(commands, pool, 0);
        });
    });
    let mut read = [0u32; 2];
    unsafe { gpu.get_query_pool_results(pool, 0, &mut read, Flags::empty()) }.unwrap();
    assert_eq!(read[0] + read[1], 10);
}

#[test]
fn timestamps_are_in_order() {
    let gpu = Gpu::new();
    let (pool, target) = (pool(&gpu, vk::QueryType::TIMESTAMP, 3), gpu.target([64, 64]));
    let second_form = ash::khr::synchronization2::Device::new(&gpu.instance, &gpu);
    let stamp = |commands, query| unsafe {
        gpu.cmd_write_timestamp(commands, vk::PipelineStageFlags::BOTTOM_OF_PIPE, pool, query)
    };
    gpu.run(|commands| stamp(commands, 0));
    gpu.render(&[&target], |commands| stamp(commands, 1));
    gpu.run(|commands| unsafe {
        second_form.cmd_write_timestamp2(commands, vk::PipelineStageFlags2::ALL_COMMANDS, pool, 2)
    });
    let mut read = [0u64; 3];
    unsafe { gpu.get_query_pool_results(pool, 0, &mut read, Flags::TYPE_64 | Flags::WAIT) }.unwrap();
    assert!(read[0] < read[1] && read[1] < read[2], "{read:?}");
}

#[test]
fn a_secondary_command_buffer_inherits_a_query() {
    let gpu = Gpu::new();
    let (pool, precise) = (pool(&gpu, vk::QueryType::OCCLUSION, 1), vk::QueryControlFlags::PRECISE);
    let mut graphics = Graphics::new(COVER, "void main() {}", &[]);
    graphics.multisample.rasterization_samples = vk::SampleCountFlags::TYPE_8;
    let pipeline = graphics.build(&gpu);
    let mut rendering =
        vk::CommandBufferInheritanceRenderingInfo::default().rasterization_samples(vk::SampleCountFlags::TYPE_8);
    let inherited = vk::CommandBufferInheritanceInfo::default().occlusion_query_enable(true).query_flags(precise);
    let secondary = gpu.record_inheriting(Some(&inherited.push_next(&mut rendering)), |commands| {
        gpu.bind(commands, pipeline);
        gpu.cover(commands, column(0));
        gpu.fill(commands, pipeline, 0.0, 0.0);
    });
    let info = vk::RenderingInfo::default().render_area(column(0)).layer_count(1);
    let mut read = [0u32];
    unsafe {
        gpu.run(|commands| {
            gpu.cmd_begin_query(commands, pool, 0, precise);
            gpu.rendering
                .cmd_begin_rendering(commands, &info.flags(vk::RenderingFlags::CONTENTS_SECONDARY_COMMAND_BUFFERS));
            gpu.cmd_execute_commands(commands, &[secondary; 3]);
            gpu.rendering.cmd_end_rendering(commands);
            gpu.cmd_end_query(commands, pool, 0);
        });
        gpu.get_query_pool_results(pool, 0, &mut read, Flags::empty()).unwrap();
    }
    assert_eq!(read, [3 * 8]);
}
