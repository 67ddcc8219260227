//! What swapchains do on any surface.

use super::{Layout, Pixel, Surface, Swapchain, pattern, transition};
use crate::rig::{Gpu, LOADER};
use ash::{ext, khr, vk};

const SIZE: [u32; 2] = [37, 21];

fn surface(gpu: &Gpu) -> Surface<'_> {
    let headless = ext::headless_surface::Instance::new(&LOADER, &gpu.instance);
    Surface::new(gpu, unsafe { headless.create_headless_surface(&Default::default(), None) })
}

#[test]
fn a_surface_describes_itself_alike_in_both_forms() {
    let gpu = Gpu::new();
    let surface = surface(&gpu);
    let capabilities = surface.capabilities().unwrap();
    assert_eq!(capabilities.current_extent, vk::Extent2D { width: u32::MAX, height: u32::MAX });
    let newer = khr::get_surface_capabilities2::Instance::new(&LOADER, &gpu.instance);
    let info = vk::PhysicalDeviceSurfaceInfo2KHR::default().surface(surface.handle);
    let (mut capabilities2, mut formats2) = Default::default();
    unsafe {
        newer.get_physical_device_surface_capabilities2(gpu.physical, &info, &mut capabilities2).unwrap();
        assert_eq!(format!("{:?}", capabilities2.surface_capabilities), format!("{capabilities:?}"));
        assert_eq!(newer.get_physical_device_surface_formats2_len(gpu.physical, &info), Ok(2));
        let formats2: &mut [vk::SurfaceFormat2KHR<'_>; 2] = &mut formats2;
        newer.get_physical_device_surface_formats2(gpu.physical, &info, formats2).unwrap();
        let formats = surface.queries.get_physical_device_surface_formats(gpu.physical, surface.handle).unwrap();
        assert_eq!(formats, formats2.map(|it| it.surface_format));
        assert_eq!([formats[0].format, formats[1].format], [vk::Format::B8G8R8A8_UNORM, vk::Format::B8G8R8A8_SRGB]);
    }
}

#[test]
fn a_device_is_a_group_that_presents_its_own_images() {
    let gpu = Gpu::new();
    let (surface, commands) = (surface(&gpu), khr::swapchain::Device::new(&gpu.instance, &gpu));
    let (mut group, local) = (Default::default(), vk::DeviceGroupPresentModeFlagsKHR::LOCAL);
    unsafe {
        commands.get_device_group_present_capabilities(&mut group).unwrap();
        assert_eq!((group.present_mask.iter().sum::<u32>(), group.present_mask[0], group.modes), (1, 1, local));
        assert_eq!(commands.get_device_group_surface_present_modes(surface.handle), Ok(local));
        let queries = khr::swapchain::Instance::new(&LOADER, &gpu.instance);
        let whole = surface.capabilities().unwrap().max_image_extent.into();
        assert_eq!(queries.get_physical_device_present_rectangles(gpu.physical, surface.handle), Ok(vec![whole]));
    }
}

#[test]
fn images_come_back_in_the_order_of_their_presentation() {
    let gpu = Gpu::new();
    let surface = surface(&gpu);
    let swapchain = Swapchain::new(&gpu, &surface.describe(SIZE));
    let images = [(); 3].map(|()| swapchain.acquire(0).unwrap());
    assert_eq!(images.map(|(index, _)| index), [0, 1, 2]);
    assert_eq!(swapchain.acquire(0), Err(vk::Result::NOT_READY));
    assert_eq!(swapchain.acquire(1000), Err(vk::Result::TIMEOUT));
    [2, 0, 1].into_iter().for_each(|index| swapchain.present(images[index], &pattern(SIZE, 0)).unwrap());
    for expected in [2, 0, 1, 2] {
        let image = swapchain.acquire(u64::MAX).unwrap();
        assert_eq!(image.0, expected);
        swapchain.present(image, &pattern(SIZE, 0)).unwrap();
    }
}

#[test]
fn a_presentation_waits_its_turn_in_the_queue() {
    let gpu = Gpu::new();
    let surface = surface(&gpu);
    let swapchain = Swapchain::new(&gpu, &surface.describe(SIZE).min_image_count(2));
    let gate = gpu.own(unsafe { gpu.create_event(&Default::default(), None) }, ash::Device::destroy_event);
    let (host, all) = (vk::PipelineStageFlags::HOST, vk::PipelineStageFlags::ALL_COMMANDS);
    let wait = gpu.record(|it| unsafe { gpu.cmd_wait_events(it, &[gate], host, all, &[], &[], &[]) });
    gpu.submit(wait, vk::Fence::null()).unwrap();
    (0..2).for_each(|frame| swapchain.show(&pattern(SIZE, frame)));
    assert_eq!(swapchain.acquire(10_000_000), Err(vk::Result::TIMEOUT));
    unsafe { gpu.set_event(gate) }.unwrap();
    assert_eq!(swapchain.acquire(u64::MAX).unwrap().0, 0);
}

#[test]
fn a_retired_swapchain_still_presents_what_was_acquired() {
    let gpu = Gpu::new();
    let surface = surface(&gpu);
    let old = Swapchain::new(&gpu, &surface.describe(SIZE));
    let image = old.acquire(0).unwrap();
    let new = Swapchain::new(&gpu, &surface.describe([8, 8]).old_swapchain(old.handle));
    assert_eq!(old.present(image, &pattern(SIZE, 0)), Ok(()));
    drop(old);
    (0..4).for_each(|frame| new.show(&pattern([8, 8], frame)));
}

#[test]
fn an_alias_holds_what_was_presented() {
    let gpu = Gpu::new();
    let surface = surface(&gpu);
    let mut formats =
        vk::ImageFormatListCreateInfo::default().view_formats(&[vk::Format::B8G8R8A8_UNORM, vk::Format::B8G8R8A8_SRGB]);
    let info = surface.describe(SIZE).min_image_count(2).flags(vk::SwapchainCreateFlagsKHR::MUTABLE_FORMAT);
    let swapchain = Swapchain::new(&gpu, &info.push_next(&mut formats));
    (0..3).for_each(|frame| swapchain.show(&pattern(SIZE, frame)));
    let mut source = vk::ImageSwapchainCreateInfoKHR::default().swapchain(swapchain.handle);
    let shape = vk::ImageCreateInfo::default().image_type(vk::ImageType::TYPE_2D).format(info.image_format);
    let shape = shape.extent(swapchain.size.into()).mip_levels(1).array_layers(1).usage(info.image_usage);
    let shape = shape.flags(vk::ImageCreateFlags::MUTABLE_FORMAT | vk::ImageCreateFlags::EXTENDED_USAGE);
    let shape = shape.samples(vk::SampleCountFlags::TYPE_1).push_next(&mut source);
    let buffer = gpu.buffer(&pattern(SIZE, 9));
    unsafe {
        let fence = gpu.own(gpu.create_fence(&Default::default(), None), ash::Device::destroy_fence);
        let next = vk::AcquireNextImageInfoKHR::default().swapchain(swapchain.handle).fence(fence).device_mask(1);
        assert_eq!(swapchain.commands.acquire_next_image2(&next.timeout(u64::MAX)), Ok((1, false)));
        gpu.wait_for_fences(&[fence], true, u64::MAX).unwrap();
        let alias = gpu.create_image(&shape, None).unwrap();
        let mut memory = vk::BindImageMemorySwapchainInfoKHR::default().swapchain(swapchain.handle).image_index(1);
        gpu.bind_image_memory2(&[vk::BindImageMemoryInfo::default().image(alias).push_next(&mut memory)]).unwrap();
        gpu.run(|it| {
            transition(&gpu, it, alias, Layout::PRESENT_SRC_KHR, Layout::GENERAL);
            gpu.cmd_copy_image_to_buffer(it, alias, Layout::GENERAL, buffer.handle, &swapchain.region());
        });
        gpu.destroy_image(alias, None);
    }
    assert_eq!(buffer.read::<Pixel>(), pattern(SIZE, 1));
}
