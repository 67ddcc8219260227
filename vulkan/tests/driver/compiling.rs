//! When pipelines are refused, and when and how often their code is compiled.

use crate::compute::SPECIALISED;
use crate::rig::Binding::{Buffers, Images};
use crate::rig::{Gpu, ImageShape, in_own_process, layered};
use ash::vk::{self, DescriptorType as Type};
use std::path::Path;
use std::time::Duration;

/// How many files a folder has. An entry of the cache has a hidden name while it is written, and is left out.
fn count_files(folder: &Path) -> usize {
    let is_whole = |entry: &std::fs::DirEntry| !entry.file_name().as_encoded_bytes().starts_with(b".");
    std::fs::read_dir(folder).map_or(0, |all| all.flatten().filter(is_whole).count())
}

/// Runs a test with one thread that compiles ahead, and an empty cache on disk. It gets a function that counts the
/// variants compiled so far. The parent gets their number once the child has ended.
fn counting_variants(test: impl FnOnce(&dyn Fn() -> usize)) -> Option<usize> {
    let folder = tempfile::tempdir().unwrap();
    let ended = in_own_process(&[("QLPIPE_CACHE", folder.path().to_str().unwrap()), ("QLPIPE_THREADS", "2")], || {
        test(&|| count_files(&Path::new(&std::env::var_os("QLPIPE_CACHE").unwrap()).join("code")));
    });
    ended.map(|_| count_files(&folder.path().join("code")))
}

/// Only a failure waits for the whole two minutes.
#[track_caller]
fn wait_until(is_done: impl Fn() -> bool) {
    assert!((0..12_000).any(|_| is_done() || (std::thread::sleep(Duration::from_millis(10)), false).1));
}

#[test]
fn code_is_compiled_before_any_submission_but_for_few_pipelines_that_are_never_used() {
    let compiled = counting_variants(|compiled| {
        let gpu = Gpu::new();
        let output = gpu.buffer(&[0u32]);
        let layout = gpu.layout(&[Buffers(Type::STORAGE_BUFFER, &[output.whole()])]);
        let parts = (gpu.stage(vk::ShaderStageFlags::COMPUTE, SPECIALISED), layout);
        let create = |number| {
            let pipeline = gpu.unowned_compute(parts, &[number], vk::PipelineCache::null()).unwrap();
            gpu.own(Ok(pipeline.handle), ash::Device::destroy_pipeline);
            pipeline
        };
        let pipelines = Vec::from_iter((0..20).map(create));
        wait_until(|| compiled() >= 8);
        let commands = gpu.record(|commands| gpu.dispatch(commands, pipelines[19], 1));
        wait_until(|| compiled() >= 9);
        // Using one of the first eight allows one more guess.
        gpu.record(|commands| gpu.dispatch(commands, pipelines[0], 1));
        (20..30).for_each(|number| _ = create(number));
        wait_until(|| compiled() >= 10);
        gpu.submit(commands, vk::Fence::null()).and_then(|()| unsafe { gpu.device_wait_idle() }).unwrap();
        assert_eq!(output.read::<u32>(), [19]);
    });
    compiled.inspect(|&compiled| assert_eq!(compiled, 10));
}

#[test]
fn threads_that_create_the_same_pipeline_at_once_translate_it_once() {
    let printed = in_own_process(&[("QLPIPE_LOOP_BUDGET", "1000")], || {
        let gpu = Gpu::with_layers(&[]);
        let output = gpu.buffer(&[0u32]);
        let bindings = [Buffers(Type::STORAGE_BUFFER, &[output.whole()])];
        let module = gpu.stage(vk::ShaderStageFlags::COMPUTE, SPECIALISED).module;
        let (device, layout, start) = (&gpu.device, gpu.layout(&bindings).handle, std::sync::Barrier::new(8));
        let create = || {
            let stage = vk::PipelineShaderStageCreateInfo::default().module(module).name(c"main");
            let info = vk::ComputePipelineCreateInfo::default().stage(stage.stage(vk::ShaderStageFlags::COMPUTE));
            start.wait();
            unsafe { device.create_compute_pipelines(vk::PipelineCache::null(), &[info.layout(layout)], None) }.unwrap()
                [0]
        };
        let made = std::thread::scope(|scope| [(); 8].map(|()| scope.spawn(create)).map(|it| it.join().unwrap()));
        made.into_iter().for_each(|pipeline| _ = gpu.own(Ok(pipeline), ash::Device::destroy_pipeline));
        // Its message gives the number of the next program.
        let endless = "layout(binding = 0) buffer Out { uint count; }; void main() { while (count != 1) count += 2; }";
        let endless = gpu.compute(endless, &bindings);
        _ = gpu.submit(gpu.record(|commands| gpu.dispatch(commands, endless, 1)), vk::Fence::null());
        assert_eq!(unsafe { gpu.device_wait_idle() }, Err(vk::Result::ERROR_DEVICE_LOST));
    });
    printed.inspect(|printed| assert!(printed.contains("in pipeline-2:"), "{printed}"));
}

/// How many threads are compiling, by their stacks of 256 MiB.
fn compiler_stacks() -> usize {
    let is_stack = |line: &&str| {
        let mut ends = line.split(['-', ' ']).map(|end| u64::from_str_radix(end, 16).unwrap());
        let (start, end) = (ends.next().unwrap(), ends.next().unwrap());
        line.contains(" rw-p ") && (256..258).contains(&((end - start) >> 20))
    };
    std::fs::read_to_string("/proc/self/maps").unwrap().lines().filter(is_stack).count()
}

/// Exits while a pipeline is being compiled, ahead or by the queue. Returns whether this is the parent.
fn exit_while_compiling(threads: &str) -> bool {
    extern "C" fn count_stacks() {
        eprintln!("{} compiling", compiler_stacks());
    }
    let printed = in_own_process(&[("QLPIPE_CACHE", "off"), ("QLPIPE_THREADS", threads)], || {
        let gpu = Gpu::with_layers(&[]);
        // It runs after any handler that the driver adds later, and before LLVM's destructors.
        unsafe { libc::atexit(count_stacks) };
        let source =
            format!("layout(binding = 0) buffer Data {{ float x; }}; void main() {{ {} }}", "x = sin(x);".repeat(30));
        let pipeline = gpu.compute(&source, &[Buffers(Type::STORAGE_BUFFER, &[gpu.buffer(&[0f32]).whole()])]);
        let fence = unsafe { gpu.create_fence(&Default::default(), None) }.unwrap();
        gpu.submit(gpu.record(|commands| gpu.dispatch(commands, pipeline, 1)), fence).unwrap();
        wait_until(|| compiler_stacks() > 0 || unsafe { gpu.get_fence_status(fence) }.unwrap());
        std::mem::forget(gpu);
    });
    printed.inspect(|printed| assert_eq!(printed, "0 compiling\n")).is_some()
}

#[test]
fn a_program_that_exits_with_its_device_open_waits_until_nothing_is_being_compiled() {
    if exit_while_compiling("1") {
        exit_while_compiling("2");
    }
}

#[test]
fn an_animated_sampler_is_compiled_for_once() {
    let dump = tempfile::tempdir().unwrap();
    let ended = in_own_process(&[("QLPIPE_DUMP", dump.path().to_str().unwrap())], || unsafe {
        let (gpu, format) = (Gpu::new(), vk::Format::R32_SFLOAT);
        let (image, output) = (gpu.texture(layered(format, [2, 2, 1]).mip_levels(2)), gpu.buffer(&[0f32; 4]));
        // Each level holds its own number.
        gpu.write(image.level(1), &[1f32]);
        let view = vk::ImageViewCreateInfo::default().image(image.image).view_type(vk::ImageViewType::TYPE_2D);
        let view = view.format(format).subresource_range(image.range().level_count(2));
        let image_view = gpu.own(gpu.create_image_view(&view, None), ash::Device::destroy_image_view);
        let source = "layout(binding = 0) uniform sampler2D image;
            layout(binding = 1) buffer Out { vec4 result; };
            float at(float u, float level) { return textureLod(image, vec2(u, 0.5), level).r; }
            void main() { result = vec4(at(0.5, 0), at(0.5, 0.5), at(0.5, 1), at(9, 0)); }";
        let mut pipeline = None;
        for step in 1..8u8 {
            let (nudge, color) = (f32::from(step) / 64.0, vk::ClearColorValue { float32: [(step + 1).into(); 4] });
            let mut custom = vk::SamplerCustomBorderColorCreateInfoEXT::default().custom_border_color(color);
            let info = vk::SamplerCreateInfo::default().mipmap_mode(vk::SamplerMipmapMode::LINEAR);
            let info = info.mip_lod_bias(-nudge).min_lod(0.125 + nudge).max_lod(0.75 + nudge);
            let info = info.address_mode_u(vk::SamplerAddressMode::CLAMP_TO_BORDER);
            let info = info.border_color(vk::BorderColor::FLOAT_CUSTOM_EXT).push_next(&mut custom);
            let sampler = gpu.own(gpu.create_sampler(&info, None), ash::Device::destroy_sampler);
            let sampled = [vk::DescriptorImageInfo { sampler, image_view, image_layout: vk::ImageLayout::GENERAL }];
            let bindings =
                [Images(Type::COMBINED_IMAGE_SAMPLER, &sampled), Buffers(Type::STORAGE_BUFFER, &[output.whole()])];
            let pipeline = pipeline.get_or_insert_with(|| gpu.compute(source, &bindings));
            pipeline.layout.set = gpu.set(pipeline.layout.set_layout, &bindings);
            gpu.run(|commands| gpu.dispatch(commands, *pipeline, 1));
            assert_eq!(output.read::<f32>(), [0.125 + nudge, 0.5 - nudge, 0.75 + nudge, (step + 1).into()]);
        }
    });
    // A variant is dumped as three files.
    ended.inspect(|_| assert_eq!(count_files(dump.path()), 3));
}

#[test]
fn a_shader_that_is_too_large_is_refused_when_its_pipeline_is_created() {
    let printed = in_own_process(&[], || {
        let gpu = Gpu::new();
        let (data, image) = (gpu.buffer(&[2f32, 1.0]), gpu.image(ImageShape::new(vk::Format::R32_SFLOAT, [1, 1])));
        let stored = [image.descriptor(vk::Sampler::null())];
        let layout =
            gpu.layout(&[Buffers(Type::STORAGE_BUFFER, &[data.whole()]), Images(Type::STORAGE_IMAGE, &stored)]);
        let source = format!(
            "layout(binding = 0) buffer Data {{ float x, y; }};
            layout(binding = 1) writeonly uniform image2D image;
            layout(constant_id = 0) const uint IS_USED = 0;
            void main() {{ float z = x; {} imageStore(image, ivec2(0), vec4(IS_USED != 0 ? z : x)); }}",
            "z = pow(z, y);".repeat(900)
        );
        let parts = (gpu.stage(vk::ShaderStageFlags::COMPUTE, &source), layout);
        assert_eq!(gpu.unowned_compute(parts, &[1], vk::PipelineCache::null()).err(), Some(vk::Result::ERROR_UNKNOWN));
        // The limit is on what is left once unused code is dropped.
        let pipeline = gpu.unowned_compute(parts, &[0], vk::PipelineCache::null()).unwrap();
        gpu.own(Ok(pipeline.handle), ash::Device::destroy_pipeline);
        gpu.run(|commands| gpu.dispatch(commands, pipeline, 1));
        assert_eq!(gpu.download::<f32>(&image, vk::ImageAspectFlags::COLOR), [2.0]);
    });
    for part in ["qlpipe: cannot create a pipeline: in pipeline-1", "too large"] {
        printed.as_ref().inspect(|printed| assert!(printed.contains(part), "{printed}"));
    }
}
