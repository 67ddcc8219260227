//! What the device says of itself, and how it refuses what it lacks.

use crate::rig::{Gpu, library};
use ash::vk;
use std::process::Command;

#[test]
fn it_is_a_cpu_device_that_is_named_as_the_renderer() {
    let gpu = Gpu::new();
    let properties = unsafe { gpu.instance.get_physical_device_properties(gpu.physical) };
    let name = properties.device_name_as_c_str().unwrap().to_str().unwrap();
    assert!(
        name.starts_with(&format!("qlpipe (LLVM {}, ", qlpipe_jit::llvm_version())) && name.ends_with(" bits)"),
        "{name}"
    );
    assert_eq!(
        (properties.device_type, vk::api_version_minor(properties.api_version)),
        (vk::PhysicalDeviceType::CPU, 1)
    );
}

#[test]
fn the_library_exports_only_the_loaders_interface() {
    let listed =
        Command::new("nm").args(["--dynamic", "--defined-only", "--just-symbols"]).arg(library()).output().unwrap();
    let expected =
        "vk_icdGetInstanceProcAddr\nvk_icdGetPhysicalDeviceProcAddr\nvk_icdNegotiateLoaderICDInterfaceVersion\n";
    assert_eq!(String::from_utf8_lossy(&listed.stdout), expected);
}

#[test]
fn the_library_loads_without_those_of_the_window_systems() {
    let listed = Command::new("readelf").arg("--dynamic").arg(library()).output().unwrap();
    let listed = String::from_utf8_lossy(&listed.stdout);
    let needed: Vec<_> = listed.lines().filter(|line| line.contains("(NEEDED)")).collect();
    let needs = |name| needed.iter().any(|line| line.contains(name));
    assert!(needs("libc.so") && !["libxcb", "libX11", "libwayland"].into_iter().any(needs), "{needed:?}");
}

#[test]
fn a_device_has_only_the_features_and_commands_that_it_may() {
    let gpu = Gpu::with_layers(&[]);
    let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
    let plain = vk::DeviceCreateInfo::default().queue_create_infos(&queues);
    let geometry = vk::PhysicalDeviceFeatures::default().geometry_shader(true);
    let mut protected = vk::PhysicalDeviceProtectedMemoryFeatures::default().protected_memory(true);
    unsafe {
        for info in [plain.enabled_features(&geometry), plain.push_next(&mut protected)] {
            assert_eq!(
                gpu.instance.create_device(gpu.physical, &info, None).err(),
                Some(vk::Result::ERROR_FEATURE_NOT_PRESENT)
            );
        }
        let bare = gpu.instance.create_device(gpu.physical, &plain, None).unwrap();
        let has = |device: &ash::Device, name: &std::ffi::CStr| {
            gpu.instance.get_device_proc_addr(device.handle(), name.as_ptr()).is_some()
        };
        let names = [c"vkTrimCommandPool", c"vkTrimCommandPoolKHR", c"vkCmdBeginRenderingKHR", c"vkCmdBeginRendering"];
        assert_eq!(names.map(|name| has(&gpu, name)), [true, true, true, false]);
        assert_eq!(names.map(|name| has(&bare, name)), [true, false, false, false]);
        bare.destroy_device(None);
        // `vulkaninfo` makes this device.
        let extensions = [ash::khr::device_group::NAME.as_ptr()];
        let group =
            gpu.instance.create_device(gpu.physical, &plain.enabled_extension_names(&extensions), None).unwrap();
        let names = [c"vkCmdDispatchBaseKHR", c"vkGetDeviceGroupPresentCapabilitiesKHR", c"vkQueuePresentKHR"];
        assert_eq!(names.map(|name| has(&group, name)), [true, true, false]);
        group.destroy_device(None);
    }
}

#[test]
fn fresh_memory_is_zero_and_too_much_is_refused() {
    let gpu = Gpu::with_layers(&[]);
    let allocate =
        |size| unsafe { gpu.allocate_memory(&vk::MemoryAllocateInfo::default().allocation_size(size), None) };
    assert_eq!([1 << 60, u64::MAX].map(allocate), [Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY); 2]);
    for _ in 0..2 {
        unsafe {
            let memory = allocate(5000).unwrap();
            let mapped = gpu.map_memory(memory, 0, vk::WHOLE_SIZE, vk::MemoryMapFlags::empty()).unwrap();
            let bytes = std::slice::from_raw_parts_mut(mapped.cast::<u8>(), 5000);
            assert!(mapped.addr().is_multiple_of(64) && bytes.iter().all(|&byte| byte == 0));
            bytes.fill(7);
            gpu.free_memory(memory, None);
        }
    }
}

#[test]
fn a_pool_runs_out_of_sets_until_it_is_reset_or_they_are_freed() {
    let gpu = Gpu::new();
    let sizes = [vk::DescriptorPoolSize { ty: vk::DescriptorType::SAMPLER, descriptor_count: 1 }];
    let info = vk::DescriptorPoolCreateInfo::default().max_sets(2).pool_sizes(&sizes);
    unsafe {
        let made = gpu.create_descriptor_pool(&info.flags(vk::DescriptorPoolCreateFlags::FREE_DESCRIPTOR_SET), None);
        let (pool, layouts) = (gpu.own(made, ash::Device::destroy_descriptor_pool), [gpu.layout(&[]).set_layout; 2]);
        let allocate = || {
            gpu.allocate_descriptor_sets(
                &vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layouts),
            )
        };
        let first = allocate().unwrap();
        assert_eq!(allocate(), Err(vk::Result::ERROR_OUT_OF_POOL_MEMORY));
        gpu.free_descriptor_sets(pool, &first).unwrap();
        allocate().unwrap();
        gpu.reset_descriptor_pool(pool, vk::DescriptorPoolResetFlags::empty()).unwrap();
        allocate().unwrap();
    }
}
