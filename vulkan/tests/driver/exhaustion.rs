//! Running out of memory or of threads gives Vulkan's error, and the process lives.

use crate::compute::SPECIALISED;
use crate::guest::{draw_grey, status};
use crate::rig::Binding::Buffers;
use crate::rig::{COVER, Gpu, Graphics, ImageShape, SOLID, in_own_process, layered};
use crate::views::probe;
use ash::prelude::VkResult;
use ash::vk::{self, DescriptorType as Type, Handle};

const NO_MEMORY: vk::Result = vk::Result::ERROR_OUT_OF_HOST_MEMORY;
const MIB: u64 = 1 << 20;

/// Runs `work` with only so many more bytes of address space. A failed assertion would have none to print with.
fn with_room<T>(bytes: u64, work: impl FnOnce() -> T) -> T {
    let limit = |rlim_cur| {
        assert_eq!(
            unsafe { libc::setrlimit(libc::RLIMIT_AS, &libc::rlimit { rlim_cur, rlim_max: libc::RLIM_INFINITY }) },
            0
        )
    };
    limit((status("VmSize").parse::<u64>().unwrap() << 10) + bytes);
    let outcome = work();
    limit(libc::RLIM_INFINITY);
    outcome
}

/// Runs a test with each way in which glibc runs out: in the one heap of the process, and in the heaps of threads. With
/// one thread, the driver compiles nothing in the background while a test lowers the limit.
fn on_each_heap(test: impl Fn()) -> Vec<String> {
    let run = |arenas| {
        in_own_process(&[("MALLOC_ARENA_MAX", arenas), ("QLPIPE_THREADS", "1"), ("QLPIPE_CACHE", "off")], &test)
    };
    // A child runs the test once.
    run("1").map_or_else(Vec::new, |first| [Some(first), run("8")].into_iter().flatten().collect())
}

/// Takes all that `malloc` has in blocks of this size, as a program may, until it is dropped.
struct Hoard(*mut libc::c_void);

impl Hoard {
    fn take(bytes: usize) -> Self {
        let mut last = std::ptr::null_mut();
        while let Some(block) = unsafe { libc::malloc(bytes).cast::<*mut libc::c_void>().as_mut() } {
            (*block, last) = (last, std::ptr::from_mut(block).cast());
        }
        Self(last)
    }
}

impl Drop for Hoard {
    fn drop(&mut self) {
        while !self.0.is_null() {
            let earlier = unsafe { *self.0.cast() };
            unsafe { libc::free(std::mem::replace(&mut self.0, earlier)) };
        }
    }
}

fn another_device(gpu: &Gpu) -> VkResult<()> {
    let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
    let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues);
    unsafe { gpu.instance.create_device(gpu.physical, &info, None).map(|device| device.destroy_device(None)) }
}

#[test]
fn objects_are_refused_until_some_are_destroyed() {
    let printed = on_each_heap(|| unsafe {
        let (gpu, mut layouts) = (Gpu::with_layers(&[]), Vec::with_capacity(1 << 20));
        let bindings = [vk::DescriptorSetLayoutBinding::default().descriptor_count(64)];
        let create = || {
            gpu.create_descriptor_set_layout(&vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings), None)
        };
        // The queue's thread starts in the background, and would allocate within the room that the test leaves.
        gpu.run(|_| {});
        let outcomes = with_room(16 * MIB, || {
            [(); 2].map(|()| {
                let refusal = std::iter::repeat_with(create).find_map(|made| made.map(|it| layouts.push(it)).err());
                let (count, fence) = (layouts.len(), gpu.create_fence(&Default::default(), None));
                layouts.drain(..).for_each(|layout| gpu.destroy_descriptor_set_layout(layout, None));
                (count > 1000, refusal, fence.err())
            })
        });
        assert_eq!(outcomes, [(true, Some(NO_MEMORY), Some(NO_MEMORY)); 2]);
        draw_grey(&gpu);
    });
    assert!(printed.concat().is_empty(), "{printed:?}");
}

#[test]
fn a_pool_that_runs_out_of_memory_gives_no_object_at_all() {
    on_each_heap(|| unsafe {
        const COUNT: usize = 100_000;
        let gpu = Gpu::with_layers(&[]);
        let layout = gpu.layout(&[Buffers(Type::UNIFORM_BUFFER, &[gpu.buffer(&[0u32]).whole(); 16])]).set_layout;
        let made = gpu.create_descriptor_pool(&vk::DescriptorPoolCreateInfo::default().max_sets(COUNT as u32), None);
        let (pool, layouts) = (gpu.own(made, ash::Device::destroy_descriptor_pool), vec![layout; COUNT]);
        let set_info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layouts);
        let buffer_info =
            vk::CommandBufferAllocateInfo::default().command_pool(gpu.pool).command_buffer_count(COUNT as u32);
        let (mut sets, mut buffers) = (vec![Handle::from_raw(1); COUNT], vec![Handle::from_raw(1); COUNT]);
        let (calls, device) = (gpu.fp_v1_0(), gpu.handle());
        let outcomes = with_room(8 * MIB, || {
            [
                (calls.allocate_descriptor_sets)(device, &set_info, sets.as_mut_ptr()),
                (calls.allocate_command_buffers)(device, &buffer_info, buffers.as_mut_ptr()),
            ]
        });
        assert_eq!(outcomes, [NO_MEMORY; 2]);
        assert!(sets.iter().all(|it| it.is_null()) && buffers.iter().all(|it| it.is_null()));
        gpu.allocate_descriptor_sets(&set_info.set_layouts(&layouts[..COUNT / 10])).unwrap();
    });
}

#[test]
fn a_recording_that_runs_out_of_memory_fails_when_it_ends() {
    on_each_heap(|| unsafe {
        let gpu = Gpu::with_layers(&[]);
        let (buffer, commands, bytes) = (gpu.buffer(&[0u32; 4096]), gpu.record(|_| ()), [7; 4 * 4096]);
        let record = |count, command: &dyn Fn()| {
            gpu.begin_command_buffer(commands, &Default::default())?;
            (0..count).for_each(|_| command());
            gpu.end_command_buffer(commands)
        };
        let update = || gpu.cmd_update_buffer(commands, buffer.handle, 0, &bytes);
        let fill = || gpu.cmd_fill_buffer(commands, buffer.handle, 0, 4, 0);
        let outcomes = with_room(16 * MIB, || [record(20_000, &update), record(2_000_000, &fill), record(10, &update)]);
        assert_eq!(outcomes, [Err(NO_MEMORY), Err(NO_MEMORY), Ok(())]);
        gpu.submit(commands, vk::Fence::null()).and_then(|()| gpu.device_wait_idle()).unwrap();
        assert_eq!(buffer.read::<u8>(), bytes);
    });
}

#[test]
fn a_pipeline_is_refused_or_runs_whatever_room_there_is() {
    let printed = on_each_heap(|| unsafe {
        let gpu = Gpu::with_layers(&[]);
        let output = gpu.buffer(&[0u32]);
        let layout = gpu.layout(&[Buffers(Type::STORAGE_BUFFER, &[output.whole()])]);
        let parts = (gpu.stage(vk::ShaderStageFlags::COMPUTE, SPECIALISED), layout);
        let outcomes = [1, 20, 100, 260, 300, 400, 500, 560, 700, 1200].map(|room: u32| {
            let create = || gpu.unowned_compute(parts, &[room], vk::PipelineCache::null());
            let created = with_room(u64::from(room) * MIB, create);
            let pipeline = created.or_else(|_| create()).unwrap();
            let commands = gpu.record(|commands| gpu.dispatch(commands, pipeline, 1));
            let run = || gpu.submit(commands, vk::Fence::null()).and_then(|()| gpu.device_wait_idle());
            let submitted = with_room(u64::from(room) * MIB, run);
            // A refused submission has changed nothing, and can be made again.
            submitted.or_else(|_| run()).unwrap();
            assert_eq!(output.read::<u32>(), [room]);
            gpu.destroy_pipeline(pipeline.handle, None);
            [created.err(), submitted.err()]
        });
        assert_eq!([outcomes[0], outcomes[9]], [[Some(NO_MEMORY); 2], [None; 2]]);
        assert!(outcomes.as_flattened().iter().flatten().all(|&error| error == NO_MEMORY), "{outcomes:?}");
    });
    assert!(printed.concat().is_empty(), "{printed:?}");
}

#[test]
fn after_the_program_has_taken_all_memory_it_can_still_wait_update_and_destroy() {
    on_each_heap(|| unsafe {
        let gpu = Gpu::with_layers(&[]);
        let info = [gpu.buffer(&[0u32]).whole()];
        let (layout, uniform) =
            (gpu.layout(&[Buffers(Type::STORAGE_BUFFER, &info)]), gpu.layout(&[Buffers(Type::UNIFORM_BUFFER, &info)]));
        let parts = (gpu.stage(vk::ShaderStageFlags::COMPUTE, SPECIALISED), layout);
        let pipeline = gpu.unowned_compute(parts, &[1], vk::PipelineCache::null()).unwrap();
        gpu.run(|commands| gpu.dispatch(commands, pipeline, 1));
        let write = vk::WriteDescriptorSet::default().dst_set(uniform.set).descriptor_type(Type::UNIFORM_BUFFER);
        let outcomes = with_room(0, || {
            let _hoards = [4096, 256, 8].map(Hoard::take);
            gpu.update_descriptor_sets(&[write.buffer_info(&info)], &[]);
            gpu.destroy_pipeline(pipeline.handle, None);
            let waited = gpu.device_wait_idle();
            let _more = [4096, 256, 8].map(Hoard::take);
            let events = std::iter::repeat_with(|| gpu.create_event(&Default::default(), None));
            (waited, events.take(1000).find_map(Result::err))
        });
        assert_eq!(outcomes, (Ok(()), Some(NO_MEMORY)));
        draw_grey(&gpu);
    });
}

#[test]
fn many_draws_run_in_parts_where_their_records_have_no_room() {
    on_each_heap(|| {
        const DRAWS: u16 = 60_000;
        let gpu = Gpu::with_layers(&[]);
        let target = gpu.target([1, 1]);
        let (pipeline, attachments) =
            (Graphics::new(COVER, SOLID, &[&target]).adding().build(&gpu), [target.attachment()]);
        let info = vk::RenderingInfo::default().render_area(target.shape.area()).color_attachments(&attachments);
        for (count, room) in [(1, 4096 * MIB), (DRAWS, 8 * MIB)] {
            let commands = gpu.record(|commands| {
                gpu.within(commands, info, || {
                    gpu.bind(commands, pipeline);
                    (0..count).for_each(|_| gpu.fill(commands, pipeline, 1.0, 0.0));
                });
            });
            with_room(room, || {
                gpu.submit(commands, vk::Fence::null()).and_then(|()| unsafe { gpu.device_wait_idle() })
            })
            .unwrap();
            assert_eq!(gpu.reds(&target), [f32::from(count)]);
        }
    });
}

#[test]
fn a_views_copy_is_brought_up_to_date_with_no_more_memory() {
    let printed = on_each_heap(|| {
        // A layer is larger than any block that the driver's reserve serves.
        const SIDE: u32 = 2100;
        let (gpu, format) = (Gpu::with_layers(&[]), vk::Format::R32_SFLOAT);
        let image = gpu.texture(layered(format, [SIDE, SIDE, 7]).flags(vk::ImageCreateFlags::CUBE_COMPATIBLE));
        let cube = gpu.view(image.at([0, 0, 1], [SIDE, SIDE, 6]), vk::ImageViewType::CUBE, format);
        let face = probe(&gpu, cube, "samplerCube", "vec3(1, 0, 0)");
        assert_eq!(face(), 0.0);
        gpu.clear(image.at([0, 0, 1], [SIDE, SIDE, 1]), vk::ClearColorValue { float32: [3.0; 4] });
        assert_eq!(with_room(8 * MIB, face), 3.0);
    });
    assert!(printed.concat().is_empty(), "{printed:?}");
}

#[test]
fn work_that_has_no_room_to_run_loses_its_device_and_no_other() {
    /// Runs `work` at a small size, so that its code is compiled, and then at one that takes hundreds of MiB.
    fn starve(gpu: &Gpu, work: impl Fn(vk::CommandBuffer, bool)) {
        gpu.run(|commands| work(commands, false));
        let commands = gpu.record(|commands| work(commands, true));
        let run = || gpu.submit(commands, vk::Fence::null()).and_then(|()| unsafe { gpu.device_wait_idle() });
        assert_eq!(with_room(8 * MIB, run), Err(vk::Result::ERROR_DEVICE_LOST));
    }
    let printed = on_each_heap(|| unsafe {
        let [drawing, computing, other] = [(); 3].map(|()| Gpu::with_layers(&[]));

        // Tiles stay in memory from one batch of primitives to the next.
        let gpu = &drawing;
        let target = gpu.image(ImageShape::new(vk::Format::R32G32B32A32_SFLOAT, [4096; 2]));
        let vertex = "void main() {
            gl_Position = vec4((vec2(gl_VertexIndex & 63, gl_VertexIndex >> 6 & 63) + 0.5) / 32 - 1, 0, 1);
            gl_PointSize = 1;
        }";
        let mut graphics = Graphics::new(vertex, SOLID, &[&target]);
        graphics.assembly.topology = vk::PrimitiveTopology::POINT_LIST;
        let (pipeline, attachments) = (graphics.build(gpu), [target.attachment()]);
        starve(gpu, |commands, is_large| {
            let area = if is_large { target.shape.area() } else { vk::Extent2D { width: 1, height: 1 }.into() };
            gpu.within(
                commands,
                vk::RenderingInfo::default().render_area(area).color_attachments(&attachments),
                || {
                    gpu.bind(commands, pipeline);
                    gpu.cmd_draw(commands, if is_large { 300_000 } else { 1 }, 1, 0, 0);
                },
            );
        });

        // The arrays of all the invocations of a workgroup are live at a barrier.
        let gpu = &computing;
        let source = "layout(local_size_x = 1024) in;
            layout(binding = 0) buffer Data { uint at; };
            void main() { uint own[32000]; own[at] = gl_LocalInvocationIndex; barrier(); at = own[at + 1]; }";
        let pipeline = gpu.compute(source, &[Buffers(Type::STORAGE_BUFFER, &[gpu.buffer(&[0u32]).whole()])]);
        starve(gpu, |commands, is_large| gpu.dispatch(commands, pipeline, is_large.into()));
        draw_grey(&other);
    });
    let expected = ["to run its commands", "for a shader's arrays"]
        .map(|end| format!("qlpipe: the device is lost: not enough memory {end}\n"));
    printed.iter().for_each(|printed| assert_eq!(*printed, expected.concat()));
}

#[test]
fn with_no_room_for_device_memory_or_a_queue_it_gives_vulkans_errors() {
    on_each_heap(|| {
        let gpu = Gpu::with_layers(&[]);
        let info = vk::MemoryAllocateInfo::default().allocation_size(64 * MIB);
        let outcomes =
            with_room(4 * MIB, || [another_device(&gpu), unsafe { gpu.allocate_memory(&info, None) }.map(drop)]);
        assert_eq!(outcomes, [Err(NO_MEMORY), Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY)]);
        draw_grey(&gpu);
    });
}

#[test]
fn with_no_more_threads_a_device_is_refused_and_one_that_is_open_still_works() {
    in_own_process(&[("QLPIPE_THREADS", "4"), ("QLPIPE_CACHE", "off")], || unsafe {
        let gpu = Gpu::with_layers(&[]);
        let output = gpu.buffer(&[0u32]);
        let layout = gpu.layout(&[Buffers(Type::STORAGE_BUFFER, &[output.whole()])]);
        let parts = (gpu.stage(vk::ShaderStageFlags::COMPUTE, SPECIALISED), layout);
        // The limit does not bind root.
        if libc::getuid() == 0 && libc::setuid(65534) != 0 {
            return println!("skipped: this process cannot give up being root");
        }
        assert_eq!(libc::setrlimit(libc::RLIMIT_NPROC, &libc::rlimit { rlim_cur: 0, rlim_max: 0 }), 0);
        assert_eq!(another_device(&gpu), Err(NO_MEMORY));
        let pipeline = gpu.unowned_compute(parts, &[5], vk::PipelineCache::null()).unwrap();
        gpu.run(|commands| gpu.dispatch(commands, pipeline, 1));
        assert_eq!(output.read::<u32>(), [5]);
        gpu.destroy_pipeline(pipeline.handle, None);
    });
}
