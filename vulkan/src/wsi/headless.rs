//! `VK_EXT_headless_surface`: a surface with no window, for which presenting is defined to do nothing.

use super::surface::Surface;
use super::{Frame, Presenter, Window, WindowProperties};
use crate::ffi::{Allocator, Result};
use crate::instance::Instance;
use ash::vk;
use std::sync::Arc;

struct Headless;

impl Window for Headless {
    fn properties(&self) -> Result<WindowProperties> {
        Ok(WindowProperties {
            is_supported: true,
            composite_alpha: vk::CompositeAlphaFlagsKHR::OPAQUE | vk::CompositeAlphaFlagsKHR::PRE_MULTIPLIED,
            present_modes: &[vk::PresentModeKHR::FIFO, vk::PresentModeKHR::MAILBOX, vk::PresentModeKHR::IMMEDIATE],
            is_synchronous: false,
        })
    }

    fn size(&self) -> Result<Option<vk::Extent2D>> {
        Ok(None)
    }

    fn presenter(self: Arc<Self>, _: &vk::SwapchainCreateInfoKHR<'_>) -> Result<Box<dyn Presenter>> {
        Ok(Box::new(Self))
    }
}

impl Presenter for Headless {
    fn show(&mut self, _: &Frame<'_>) -> Result {
        Ok(())
    }
}

pub(crate) fn create_surface(
    _: &Instance,
    _: &vk::HeadlessSurfaceCreateInfoEXT<'_>,
    _: Allocator<'_>,
    out: &mut vk::SurfaceKHR,
) -> Result {
    *out = Surface::create(Headless);
    Ok(())
}
