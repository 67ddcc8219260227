//! How the loader finds the driver's commands.

mod checks;
mod table;

use crate::device::Device;
use crate::ffi::Object;
use crate::instance::Instance;
use ash::vk;
use std::collections::HashMap;
use std::ffi::{CStr, c_char};
use std::sync::LazyLock;

/// The newest and the oldest supported versions of the loader's interface. From 5 on, it checks the API version itself.
const LOADER_INTERFACE: u32 = 5;
const OLDEST_LOADER_INTERFACE: u32 = 3;

/// The type of a command's first parameter.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Level {
    Global,
    Instance,
    PhysicalDevice,
    Device,
}

struct EntryPoint {
    function: unsafe extern "system" fn(),
    level: Level,
    /// The extension that gives it this name, unless it is Vulkan 1.1's.
    extension: Option<&'static CStr>,
}

#[derive(Default)]
struct Table(HashMap<String, Vec<EntryPoint>>);

impl Table {
    /// Adds a command under its core name, or under the name that an extension has for it.
    fn add(&mut self, type_name: &str, entry: EntryPoint) {
        let name = type_name.trim_start_matches("PFN_");
        let vendor = entry.extension.and_then(|name| name.to_str().ok()?.split('_').nth(1));
        let name = vendor
            .map_or(name.to_owned(), |vendor| name.trim_end_matches("KHR").trim_end_matches("EXT").to_owned() + vendor);
        self.0.entry(name).or_default().push(entry);
    }
}

unsafe fn find(name: *const c_char, is_offered: impl Fn(&EntryPoint) -> bool) -> vk::PFN_vkVoidFunction {
    static TABLE: LazyLock<Table> = LazyLock::new(table::build);
    let entries = TABLE.0.get(CStr::from_ptr(name).to_str().ok()?)?;
    entries.iter().find(|entry| is_offered(entry)).map(|entry| entry.function)
}

impl EntryPoint {
    fn is_enabled(&self, extensions: &[&CStr]) -> bool {
        self.extension.is_none_or(|extension| extensions.contains(&extension))
    }

    /// An instance offers the commands of every device extension, since no device has been chosen yet.
    fn is_offered_by(&self, instance: &Instance) -> bool {
        !self.extension.is_some_and(crate::extension::is_for_instances) || self.is_enabled(&instance.extensions)
    }
}

unsafe fn get_instance_proc_addr(instance: Option<&Instance>, name: *const c_char) -> vk::PFN_vkVoidFunction {
    find(name, |entry| instance.map_or(entry.level == Level::Global, |instance| entry.is_offered_by(instance)))
}

unsafe fn get_device_proc_addr(device: &Device, name: *const c_char) -> vk::PFN_vkVoidFunction {
    find(name, |entry| entry.level == Level::Device && entry.is_enabled(&device.extensions))
}

#[unsafe(no_mangle)]
unsafe extern "system" fn vk_icdNegotiateLoaderICDInterfaceVersion(version: *mut u32) -> vk::Result {
    if *version < OLDEST_LOADER_INTERFACE {
        return vk::Result::ERROR_INCOMPATIBLE_DRIVER;
    }
    *version = LOADER_INTERFACE.min(*version);
    // This takes the reserve, before anything is allocated.
    crate::heap::check().err().unwrap_or(vk::Result::SUCCESS)
}

#[unsafe(no_mangle)]
unsafe extern "system" fn vk_icdGetInstanceProcAddr(
    instance: vk::Instance,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    get_instance_proc_addr(Instance::try_get(instance), name)
}

#[unsafe(no_mangle)]
unsafe extern "system" fn vk_icdGetPhysicalDeviceProcAddr(
    instance: vk::Instance,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    let instance = Instance::try_get(instance)?;
    find(name, |entry| entry.level == Level::PhysicalDevice && entry.is_offered_by(instance))
}
