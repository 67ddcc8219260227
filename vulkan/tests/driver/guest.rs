//! How the driver behaves in another's process: what it prints, what it leaves behind, and how it fails.

use crate::compute::SPECIALISED;
use crate::rig::Binding::Buffers;
use crate::rig::{COVER, Gpu, Graphics, ImageShape, LOADER, SOLID, in_own_process};
use ash::vk::{self, DescriptorType as Type};

/// A field of `/proc/self/status`.
pub fn status(name: &str) -> String {
    let all = std::fs::read_to_string("/proc/self/status").unwrap();
    all.lines().find_map(|line| line.strip_prefix(name)).unwrap().trim_matches([':', ' ', '\t', 'k', 'B']).to_owned()
}

/// The driver's threads. One that has been joined may be listed for a moment longer, so this waits for none to be left.
fn has_threads_left() -> bool {
    let is_ours = |task: std::fs::DirEntry| {
        std::fs::read_to_string(task.path().join("comm")).is_ok_and(|it| it.starts_with("qlpipe"))
    };
    (0..500).all(|_| {
        let has_any = std::fs::read_dir("/proc/self/task").unwrap().flatten().any(is_ours);
        has_any.then(|| std::thread::sleep(std::time::Duration::from_millis(10))).is_some()
    })
}

pub fn draw_grey(gpu: &Gpu) {
    let target = gpu.target([1, 1]);
    let pipeline = Graphics::new(COVER, SOLID, &[&target]).build(gpu);
    gpu.render(&[&target], |commands| {
        gpu.bind(commands, pipeline);
        gpu.fill(commands, pipeline, 0.5, 0.0);
    });
    assert_eq!(gpu.reds(&target), [0.5]);
}

#[test]
fn it_prints_nothing_and_leaves_no_thread_or_signal_handler_and_loads_again() {
    let printed = in_own_process(&[], || {
        // glibc handles a signal of its own once there is a thread.
        std::thread::spawn(|| ()).join().unwrap();
        let handled = status("SigCgt");
        for _ in 0..2 {
            let gpu = Gpu::with_layers(&[]);
            draw_grey(&gpu);
            assert_eq!(status("SigCgt"), handled);
            drop(gpu);
            assert!(!has_threads_left());
        }
    });
    assert_eq!(printed.unwrap_or_default(), "");
}

#[test]
fn its_threads_leave_the_programs_signals_to_the_program() {
    let gpu = Gpu::new();
    draw_grey(&gpu);
    let tasks = std::fs::read_dir("/proc/self/task").unwrap().flatten();
    let statuses = tasks.filter_map(|task| std::fs::read_to_string(task.path().join("status")).ok());
    let blocks = |status: &str, signal: libc::c_int| {
        let mask = status.lines().find_map(|line| line.strip_prefix("SigBlk:\t")).unwrap();
        u64::from_str_radix(mask, 16).unwrap() >> (signal - 1) & 1 != 0
    };
    let ours: Vec<_> = statuses.filter(|status| status.starts_with("Name:\tqlpipe")).collect();
    assert!(ours.len() >= 2 && ours.iter().all(|status| blocks(status, libc::SIGTERM)));
    assert!(!blocks(&std::fs::read_to_string("/proc/thread-self/status").unwrap(), libc::SIGTERM));
}

#[test]
#[cfg(target_arch = "x86_64")]
fn the_programs_floating_point_mode_is_kept_and_changes_no_result() {
    const ROUND_UP_AND_FLUSH: u32 = 0xdfc0;
    let swap_mode = |mode: u32| unsafe {
        let mut previous = 0u32;
        std::arch::asm!("stmxcsr [{}]", "ldmxcsr [{}]", in(reg) &raw mut previous, in(reg) &mode);
        previous & !0x3f
    };
    let standard = swap_mode(ROUND_UP_AND_FLUSH);
    let gpu = Gpu::with_layers(&[]);
    let target = gpu.image(ImageShape::new(vk::Format::R8_UNORM, [1, 1]));
    let color = vk::ClearColorValue { float32: [0.001; 4] };
    let attachments = [target.attachment().clear_value(vk::ClearValue { color })];
    let info = vk::RenderingInfo::default().render_area(target.shape.area()).color_attachments(&attachments);
    let data = gpu.buffer(&[1u32, 1f32.to_bits()]);
    let source = "layout(binding = 0) buffer Data { vec2 data; };
        void main() { data = vec2(2 * data.x, data.y + 1e-20); }";
    let pipeline = gpu.compute(source, &[Buffers(Type::STORAGE_BUFFER, &[data.whole()])]);
    gpu.run(|commands| {
        gpu.within(commands, info, || ());
        gpu.dispatch(commands, pipeline, 1);
    });
    assert_eq!(swap_mode(standard), ROUND_UP_AND_FLUSH);
    assert_eq!(gpu.download::<u8>(&target, vk::ImageAspectFlags::COLOR), [0]);
    assert_eq!(data.read::<u32>(), [2, 1f32.to_bits()]);
}

#[test]
fn an_endless_shader_loses_its_device_and_no_other() {
    let printed = in_own_process(&[], || {
        let [gpu, other] = [(); 2].map(|()| Gpu::with_layers(&[]));
        let source = "layout(binding = 0) buffer Data { uint stop; uint count; };
            layout(local_size_x = 64) in;
            void main() { uint i = gl_GlobalInvocationID.x; while (stop == 0) i = 3 * i + 1; count = i; }";
        let pipeline = gpu.compute(source, &[Buffers(Type::STORAGE_BUFFER, &[gpu.buffer(&[0u32; 2]).whole()])]);
        let (commands, lost) =
            (gpu.record(|commands| gpu.dispatch(commands, pipeline, 60000)), Err(vk::Result::ERROR_DEVICE_LOST));
        unsafe {
            let fence = gpu.own(gpu.create_fence(&Default::default(), None), ash::Device::destroy_fence);
            gpu.submit(commands, fence).unwrap();
            assert_eq!(gpu.wait_for_fences(&[fence], true, u64::MAX), lost);
            assert_eq!([gpu.device_wait_idle(), gpu.submit(commands, vk::Fence::null())], [lost; 2]);
        }
        draw_grey(&other);
    });
    for part in
        ["qlpipe: the device is lost: in pipeline-1", "budget", "test.comp:4", "in invocation 0 of workgroup 0,0,0"]
    {
        printed.as_ref().inspect(|printed| assert!(printed.contains(part), "{printed}"));
    }
}

#[test]
fn an_endless_vertex_or_fragment_shader_loses_its_device() {
    let printed = in_own_process(&[], || {
        let vertex = "void main() {
            float x = gl_VertexIndex;
            while (x >= 0) x = abs(x - 1);
            gl_Position = vec4(x);
        }";
        let fragment = "layout(location = 0) out vec4 shade;
            void main() { float x = gl_FragCoord.x; while (x >= 0) x = abs(x - 1); shade = vec4(x); }";
        for (vertex, fragment) in [(vertex, SOLID), (COVER, fragment)] {
            let gpu = Gpu::with_layers(&[]);
            let target = gpu.target([256, 256]);
            let (pipeline, attachments) =
                (Graphics::new(vertex, fragment, &[&target]).build(&gpu), [target.attachment()]);
            let info = vk::RenderingInfo::default().render_area(target.shape.area()).color_attachments(&attachments);
            let commands = gpu.record(|commands| {
                gpu.within(commands, info, || {
                    gpu.bind(commands, pipeline);
                    gpu.fill(commands, pipeline, 0.0, 0.0);
                });
            });
            gpu.submit(commands, vk::Fence::null()).unwrap();
            assert_eq!(unsafe { gpu.device_wait_idle() }, Err(vk::Result::ERROR_DEVICE_LOST));
        }
    });
    for part in ["test.vert:", "in vertex 0", "test.frag:", "in pixel 0,0"] {
        printed.as_ref().inspect(|printed| assert!(printed.contains(part), "{printed}"));
    }
}

#[test]
fn a_failure_within_the_driver_loses_the_device_and_does_not_end_the_process() {
    let printed = in_own_process(&[], || {
        // Both are against Vulkan's rules: the first fails in an entry point, and the second on the queue.
        let misuses: [fn(&Gpu, vk::CommandBuffer); 2] = [
            |gpu, commands| unsafe { gpu.cmd_dispatch(commands, 1, 1, 1) },
            |gpu, commands| unsafe { gpu.cmd_clear_attachments(commands, &[], &[vk::ClearRect::default()]) },
        ];
        for misuse in misuses {
            let gpu = Gpu::with_layers(&[]);
            _ = gpu.submit(gpu.record(|commands| misuse(&gpu, commands)), vk::Fence::null());
            assert_eq!(unsafe { gpu.device_wait_idle() }, Err(vk::Result::ERROR_DEVICE_LOST));
        }
    });
    printed.inspect(|printed| assert_eq!(printed.matches("qlpipe: the device is lost").count(), 2, "{printed}"));
}

#[test]
fn a_bad_variable_or_an_unsupported_shader_is_an_error_that_says_why() {
    let printed = in_own_process(&[], || {
        let gpu = Gpu::with_layers(&[]);
        let source = "#extension GL_EXT_shader_realtime_clock : require
            layout(binding = 0) buffer Out { uvec2 time; };
            void main() { time = clockRealtime2x32EXT(); }";
        let parts = (gpu.stage(vk::ShaderStageFlags::COMPUTE, source), gpu.layout(&[]));
        assert_eq!(gpu.unowned_compute(parts, &[], vk::PipelineCache::null()).err(), Some(vk::Result::ERROR_UNKNOWN));
        drop(gpu);
        unsafe {
            std::env::set_var("QLPIPE_THREADS", "many");
            assert!(LOADER.create_instance(&Default::default(), None).is_err());
        }
    });
    for part in ["cannot create a pipeline", "test.comp:4", "qlpipe: QLPIPE_THREADS is `many`"] {
        printed.as_ref().inspect(|printed| assert!(printed.contains(part), "{printed}"));
    }
}

#[test]
fn a_dump_has_the_mir_ir_and_assembly_of_each_variant() {
    let parent = tempfile::tempdir().unwrap();
    let folder = parent.path().join("dump");
    if in_own_process(&[("QLPIPE_DUMP", folder.to_str().unwrap())], || draw_grey(&Gpu::with_layers(&[]))).is_some() {
        assert_eq!(std::fs::read_dir(&folder).unwrap().count(), 3);
        for (extension, part) in [("mir", "main"), ("ll", "define "), ("s", "ret")] {
            assert!(std::fs::read_to_string(folder.join(format!("pipeline-1.1.{extension}"))).unwrap().contains(part));
        }
    }
}

#[test]
fn many_threads_make_objects_at_once() {
    let gpu = Gpu::new();
    let output = gpu.buffer(&[0u32]);
    let layout = gpu.layout(&[Buffers(Type::STORAGE_BUFFER, &[output.whole()])]);
    let (device, module) = (&gpu.device, gpu.stage(vk::ShaderStageFlags::COMPUTE, SPECIALISED).module);
    let cache =
        gpu.own(unsafe { gpu.create_pipeline_cache(&Default::default(), None) }, ash::Device::destroy_pipeline_cache);
    let make = |first: u32| {
        let entries = [vk::SpecializationMapEntry { constant_id: 0, offset: 0, size: 4 }];
        let specialization = vk::SpecializationInfo::default().map_entries(&entries).data(bytemuck::bytes_of(&first));
        let stage = vk::PipelineShaderStageCreateInfo::default()
            .stage(vk::ShaderStageFlags::COMPUTE)
            .module(module)
            .name(c"main");
        let info = vk::ComputePipelineCreateInfo::default()
            .stage(stage.specialization_info(&specialization))
            .layout(layout.handle);
        unsafe { device.create_compute_pipelines(cache, &[info], None) }.unwrap()[0]
    };
    let made = std::thread::scope(|scope| {
        [(); 8].map(|()| scope.spawn(|| Vec::from_iter((0..20).map(make)))).map(|it| it.join().unwrap())
    });
    made.iter().flatten().for_each(|&pipeline| _ = gpu.own(Ok(pipeline), ash::Device::destroy_pipeline));
    for pipelines in made {
        gpu.run(|commands| unsafe {
            gpu.cmd_bind_pipeline(commands, vk::PipelineBindPoint::COMPUTE, pipelines[13]);
            gpu.cmd_bind_descriptor_sets(
                commands,
                vk::PipelineBindPoint::COMPUTE,
                layout.handle,
                0,
                &[layout.set],
                &[],
            );
            gpu.cmd_fill_buffer(commands, output.handle, 0, 4, 0);
            gpu.barrier(commands);
            gpu.cmd_dispatch(commands, 1, 1, 1);
        });
        assert_eq!(output.read::<u32>(), [13]);
    }
}

/// Checks that after the first fifth of some rounds, the rest leave no more memory, mappings or threads behind.
fn assert_flat(rounds: u32, round: impl Fn(u32)) {
    let measure = || {
        let mappings = std::fs::read_to_string("/proc/self/maps").unwrap().lines().count();
        [status("RssAnon").parse::<usize>().unwrap(), mappings, status("Threads").parse().unwrap()]
    };
    (0..rounds / 5).for_each(&round);
    let before = measure();
    (rounds / 5..rounds).for_each(&round);
    let after = measure();
    eprintln!("KiB, mappings and threads: {before:?} after {} rounds, {after:?} after {rounds}", rounds / 5);
    // The allocator's arenas come and go: by KiB, and by mappings.
    assert!((0..3).all(|at| after[at] <= before[at] + [3072, 24, 2][at]), "{before:?} grew to {after:?}");
}

#[test]
fn a_thousand_devices_leave_memory_and_threads_flat() {
    let figures = in_own_process(&[("QLPIPE_THREADS", "2"), ("MALLOC_ARENA_MAX", "1")], || {
        let gpu = Gpu::with_layers(&[]);
        let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
        assert_flat(1000, |_| unsafe {
            let device = gpu
                .instance
                .create_device(gpu.physical, &vk::DeviceCreateInfo::default().queue_create_infos(&queues), None)
                .unwrap();
            let pool = device.create_command_pool(&Default::default(), None).unwrap();
            let commands = device
                .allocate_command_buffers(
                    &vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1),
                )
                .unwrap();
            device.begin_command_buffer(commands[0], &Default::default()).unwrap();
            // A device starts its worker threads for its first command.
            let stages = vk::PipelineStageFlags::ALL_COMMANDS;
            device.cmd_pipeline_barrier(commands[0], stages, stages, Default::default(), &[], &[], &[]);
            device.end_command_buffer(commands[0]).unwrap();
            device
                .queue_submit(
                    device.get_device_queue(0, 0),
                    &[vk::SubmitInfo::default().command_buffers(&commands)],
                    vk::Fence::null(),
                )
                .unwrap();
            device.device_wait_idle().unwrap();
            device.destroy_command_pool(pool, None);
            device.destroy_device(None);
        });
    });
    figures.inspect(|figures| print!("{figures}"));
}

/// Makes and destroys ten thousand different pipelines, and runs one in `step` of them.
fn churn_pipelines(step: u32) {
    let figures = in_own_process(&[("QLPIPE_CACHE", "off"), ("MALLOC_ARENA_MAX", "1")], || {
        let gpu = Gpu::with_layers(&[]);
        let output = gpu.buffer(&[0u32]);
        let parts = (
            gpu.stage(vk::ShaderStageFlags::COMPUTE, SPECIALISED),
            gpu.layout(&[Buffers(Type::STORAGE_BUFFER, &[output.whole()])]),
        );
        let cache = gpu
            .own(unsafe { gpu.create_pipeline_cache(&Default::default(), None) }, ash::Device::destroy_pipeline_cache);
        assert_flat(10_000, |round| {
            let pipeline = gpu.unowned_compute(parts, &[round], cache).unwrap();
            if round % step == 0 {
                gpu.run(|commands| gpu.dispatch(commands, pipeline, 1));
                assert_eq!(output.read::<u32>(), [round]);
            }
            unsafe { gpu.destroy_pipeline(pipeline.handle, None) };
        });
    });
    figures.inspect(|figures| print!("{figures}"));
}

#[test]
fn ten_thousand_pipelines_leave_memory_and_threads_flat() {
    churn_pipelines(200);
}

#[test]
#[ignore = "compiles for minutes; `make test-soak` runs it"]
fn ten_thousand_pipelines_that_all_run_leave_memory_and_threads_flat() {
    churn_pipelines(1);
}
