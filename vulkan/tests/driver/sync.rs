//! Fences, semaphores and events.

use crate::rig::Gpu;
use ash::vk;

fn fence(gpu: &Gpu, flags: vk::FenceCreateFlags) -> vk::Fence {
    gpu.own(unsafe { gpu.create_fence(&vk::FenceCreateInfo::default().flags(flags), None) }, ash::Device::destroy_fence)
}

fn semaphore(gpu: &Gpu, ty: vk::SemaphoreType, initial_value: u64) -> vk::Semaphore {
    let mut kind = vk::SemaphoreTypeCreateInfo::default().semaphore_type(ty).initial_value(initial_value);
    let made = unsafe { gpu.create_semaphore(&vk::SemaphoreCreateInfo::default().push_next(&mut kind), None) };
    gpu.own(made, ash::Device::destroy_semaphore)
}

#[test]
fn a_submission_returns_while_its_work_waits_for_the_host() {
    let gpu = Gpu::new();
    let timelines = ash::khr::timeline_semaphore::Device::new(&gpu.instance, &gpu);
    let ([gate, done], buffer) =
        ([3, 0].map(|value| semaphore(&gpu, vk::SemaphoreType::TIMELINE, value)), gpu.buffer(&[0u32]));
    let commands = [gpu.record(|commands| unsafe { gpu.cmd_fill_buffer(commands, buffer.handle, 0, 4, 7) })];
    let mut values =
        vk::TimelineSemaphoreSubmitInfo::default().wait_semaphore_values(&[5]).signal_semaphore_values(&[1 << 40]);
    let (both, targets) = ([gate, done], [4, 1 << 40]);
    let batch = vk::SubmitInfo::default()
        .wait_semaphores(&both[..1])
        .wait_dst_stage_mask(&[vk::PipelineStageFlags::ALL_COMMANDS]);
    let wait = vk::SemaphoreWaitInfo::default().semaphores(&both).values(&targets);
    unsafe {
        let batch = batch.command_buffers(&commands).signal_semaphores(&both[1..]).push_next(&mut values);
        gpu.queue_submit(gpu.queue, &[batch], vk::Fence::null()).unwrap();
        timelines.signal_semaphore(&vk::SemaphoreSignalInfo::default().semaphore(gate).value(4)).unwrap();
        assert_eq!(timelines.wait_semaphores(&wait.flags(vk::SemaphoreWaitFlags::ANY), 0), Ok(()));
        assert_eq!(timelines.wait_semaphores(&wait, 10_000_000), Err(vk::Result::TIMEOUT));
        assert_eq!((buffer.read::<u32>(), timelines.get_semaphore_counter_value(done)), (vec![0], Ok(0)));
        timelines.signal_semaphore(&vk::SemaphoreSignalInfo::default().semaphore(gate).value(6)).unwrap();
        timelines.wait_semaphores(&wait, u64::MAX).unwrap();
        assert_eq!((buffer.read::<u32>(), timelines.get_semaphore_counter_value(done)), (vec![7], Ok(1 << 40)));
    }
}

#[test]
fn a_binary_semaphore_chains_batches_again_and_again() {
    let gpu = Gpu::new();
    let second_form = ash::khr::synchronization2::Device::new(&gpu.instance, &gpu);
    let link = vk::SemaphoreSubmitInfo::default().semaphore(semaphore(&gpu, vk::SemaphoreType::BINARY, 0));
    let (link, done) = ([link.stage_mask(vk::PipelineStageFlags2::ALL_COMMANDS)], fence(&gpu, Default::default()));
    let (first, second) = (gpu.buffer(&[0u32]), gpu.buffer(&[0u32]));
    for value in 1..4 {
        let buffers = [
            gpu.record(|commands| unsafe { gpu.cmd_fill_buffer(commands, first.handle, 0, 4, value) }),
            gpu.record(|it| unsafe {
                gpu.cmd_copy_buffer(it, first.handle, second.handle, &[vk::BufferCopy::default().size(4)])
            }),
        ];
        let buffers = buffers.map(|commands| vk::CommandBufferSubmitInfo::default().command_buffer(commands));
        let batches = [
            vk::SubmitInfo2::default().command_buffer_infos(&buffers[..1]).signal_semaphore_infos(&link),
            vk::SubmitInfo2::default().wait_semaphore_infos(&link).command_buffer_infos(&buffers[1..]),
        ];
        unsafe {
            second_form.queue_submit2(gpu.queue, &batches, done).unwrap();
            gpu.wait_for_fences(&[done], true, u64::MAX).unwrap();
            gpu.reset_fences(&[done]).unwrap();
            gpu.reset_command_pool(gpu.pool, vk::CommandPoolResetFlags::empty()).unwrap();
        }
        assert_eq!(second.read::<u32>(), [value]);
    }
}

#[test]
fn a_wait_takes_any_fence_or_all() {
    let gpu = Gpu::new();
    let fences @ [signalled, plain] =
        [vk::FenceCreateFlags::SIGNALED, Default::default()].map(|flags| fence(&gpu, flags));
    unsafe {
        assert_eq!(fences.map(|fence| gpu.get_fence_status(fence)), [Ok(true), Ok(false)]);
        assert_eq!(
            [false, true].map(|all| gpu.wait_for_fences(&fences, all, 1000)),
            [Ok(()), Err(vk::Result::TIMEOUT)]
        );
        gpu.queue_submit(gpu.queue, &[], plain).unwrap();
        gpu.wait_for_fences(&fences, true, u64::MAX - 1).unwrap();
        gpu.reset_fences(&[signalled]).unwrap();
        assert_eq!(fences.map(|fence| gpu.get_fence_status(fence)), [Ok(false), Ok(true)]);
    }
}

#[test]
fn events_pass_between_the_host_and_the_queue() {
    use vk::PipelineStageFlags as Stage;
    let gpu = Gpu::new();
    let event = || gpu.own(unsafe { gpu.create_event(&Default::default(), None) }, ash::Device::destroy_event);
    let events @ [from_host, first, second] = [(); 3].map(|()| event());
    let second_form = ash::khr::synchronization2::Device::new(&gpu.instance, &gpu);
    unsafe {
        gpu.set_event(from_host).unwrap();
        assert_eq!(events.map(|event| gpu.get_event_status(event)), [Ok(true), Ok(false), Ok(false)]);
        gpu.run(|commands| {
            gpu.cmd_wait_events(commands, &[from_host], Stage::HOST, Stage::TRANSFER, &[], &[], &[]);
            gpu.cmd_set_event(commands, first, Stage::TRANSFER);
            second_form.cmd_set_event2(commands, second, &Default::default());
            second_form.cmd_wait_events2(commands, &[second], &[Default::default()]);
            second_form.cmd_pipeline_barrier2(commands, &Default::default());
        });
        gpu.reset_event(from_host).unwrap();
        assert_eq!(events.map(|event| gpu.get_event_status(event)), [Ok(false), Ok(true), Ok(true)]);
        gpu.run(|commands| {
            gpu.cmd_reset_event(commands, first, Stage::TRANSFER);
            second_form.cmd_reset_event2(commands, second, vk::PipelineStageFlags2::ALL_COMMANDS);
        });
        assert_eq!(events.map(|event| gpu.get_event_status(event)), [Ok(false); 3]);
    }
}
