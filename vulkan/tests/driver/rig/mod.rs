//! A device with every feature and extension enabled, which destroys what a test made on it.

mod pipeline;
mod process;
mod resource;
mod texture;

pub use pipeline::{Binding, COVER, Graphics, SOLID, column};
pub use process::in_own_process;
pub use resource::{Image, ImageShape};
pub use texture::{Part, layered, volume};

use ash::{ext, khr, vk};
use std::cell::RefCell;
use std::ffi::{CStr, c_void};
use std::path::PathBuf;
use std::sync::{LazyLock, Mutex};

/// The driver, which Cargo builds beside this test.
pub fn library() -> PathBuf {
    std::env::current_exe().unwrap().with_file_name("libqlpipe_vulkan.so")
}

/// The loader, which knows only this driver.
pub static LOADER: LazyLock<ash::Entry> = LazyLock::new(|| {
    let manifest = library().with_file_name("qlpipe_icd.json");
    // It appears by a rename, since other processes may be reading it.
    let written = tempfile::NamedTempFile::new_in(manifest.parent().unwrap()).unwrap();
    std::fs::write(&written, include_str!("../../../qlpipe_icd.json")).unwrap();
    written.persist(&manifest).unwrap();
    // Every test waits for this before it calls any C.
    unsafe {
        std::env::set_var("VK_DRIVER_FILES", &manifest);
        std::env::set_var("VK_ICD_FILENAMES", &manifest);
        std::env::set_var("NODEVICE_SELECT", "1");
        ash::Entry::load().expect("Vulkan's loader is missing; scripts/setup --test installs it")
    }
});

type Messages = Mutex<Vec<String>>;

unsafe extern "system" fn collect(
    _: vk::DebugUtilsMessageSeverityFlagsEXT,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT<'_>,
    messages: *mut c_void,
) -> vk::Bool32 {
    let (message, messages) = unsafe { (CStr::from_ptr((*data).p_message), &*messages.cast::<Messages>()) };
    eprintln!("{}", message.to_string_lossy());
    messages.lock().unwrap().push(message.to_string_lossy().into_owned());
    vk::FALSE
}

pub struct Gpu {
    pub instance: ash::Instance,
    pub physical: vk::PhysicalDevice,
    pub device: ash::Device,
    pub queue: vk::Queue,
    pub pool: vk::CommandPool,
    pub rendering: khr::dynamic_rendering::Device,
    pub dynamic: ext::extended_dynamic_state::Device,
    messenger: vk::DebugUtilsMessengerEXT,
    messages: Box<Messages>,
    cleanup: RefCell<Vec<Cleanup>>,
}

type Cleanup = Box<dyn FnOnce(&ash::Device)>;
type Destroy<T> = unsafe fn(&ash::Device, T, Option<&vk::AllocationCallbacks<'_>>);

impl std::ops::Deref for Gpu {
    type Target = ash::Device;

    fn deref(&self) -> &ash::Device {
        &self.device
    }
}

unsafe fn open(instance: &ash::Instance, physical: vk::PhysicalDevice) -> ash::Device {
    let all: [&mut dyn vk::ExtendsPhysicalDeviceFeatures2; _] = [
        &mut vk::PhysicalDevice16BitStorageFeatures::default(),
        &mut vk::PhysicalDevice8BitStorageFeatures::default(),
        &mut vk::PhysicalDeviceBorderColorSwizzleFeaturesEXT::default(),
        &mut vk::PhysicalDeviceCustomBorderColorFeaturesEXT::default(),
        &mut vk::PhysicalDeviceDepthClipEnableFeaturesEXT::default(),
        &mut vk::PhysicalDeviceDynamicRenderingFeatures::default(),
        &mut vk::PhysicalDeviceExtendedDynamicStateFeaturesEXT::default(),
        &mut vk::PhysicalDeviceHostQueryResetFeatures::default(),
        &mut vk::PhysicalDeviceImagelessFramebufferFeatures::default(),
        &mut vk::PhysicalDeviceLineRasterizationFeaturesKHR::default(),
        &mut vk::PhysicalDeviceMultiviewFeatures::default(),
        &mut vk::PhysicalDeviceNonSeamlessCubeMapFeaturesEXT::default(),
        &mut vk::PhysicalDevicePrimitiveTopologyListRestartFeaturesEXT::default(),
        &mut vk::PhysicalDeviceProvokingVertexFeaturesEXT::default(),
        &mut vk::PhysicalDeviceScalarBlockLayoutFeatures::default(),
        &mut vk::PhysicalDeviceShaderDrawParametersFeatures::default(),
        &mut vk::PhysicalDeviceShaderFloat16Int8Features::default(),
        &mut vk::PhysicalDeviceShaderSubgroupExtendedTypesFeatures::default(),
        &mut vk::PhysicalDeviceSubgroupSizeControlFeatures::default(),
        &mut vk::PhysicalDeviceSynchronization2Features::default(),
        &mut vk::PhysicalDeviceTimelineSemaphoreFeatures::default(),
        &mut vk::PhysicalDeviceVertexAttributeDivisorFeaturesKHR::default(),
    ];
    let mut features = all.into_iter().fold(vk::PhysicalDeviceFeatures2::default(), |all, next| all.push_next(next));
    unsafe {
        instance.get_physical_device_features2(physical, &mut features);
        let offered = instance.enumerate_device_extension_properties(physical).unwrap();
        let names: Vec<_> = offered.iter().map(|extension| extension.extension_name.as_ptr()).collect();
        let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
        let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues).enabled_extension_names(&names);
        instance.create_device(physical, &info.push_next(&mut features), None).unwrap()
    }
}

impl Gpu {
    pub fn new() -> Self {
        Self::with_layers(&[c"VK_LAYER_KHRONOS_validation"])
    }

    pub fn with_layers(layers: &[&CStr]) -> Self {
        use vk::DebugUtilsMessageSeverityFlagsEXT as Severity;
        let messages = Box::<Messages>::default();
        let listener = vk::DebugUtilsMessengerCreateInfoEXT::default()
            .message_severity(Severity::WARNING | Severity::ERROR)
            .message_type(vk::DebugUtilsMessageTypeFlagsEXT::VALIDATION)
            .pfn_user_callback(Some(collect))
            .user_data((&raw const *messages).cast_mut().cast());
        let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_1);
        let layers: Vec<_> = layers.iter().map(|name| name.as_ptr()).collect();
        unsafe {
            let offered = LOADER.enumerate_instance_extension_properties(None).unwrap();
            let extensions: Vec<_> = offered.iter().map(|extension| extension.extension_name.as_ptr()).collect();
            let info = vk::InstanceCreateInfo::default().application_info(&application);
            let info = info.enabled_layer_names(&layers).enabled_extension_names(&extensions);
            let instance =
                LOADER.create_instance(&info, None).expect("scripts/setup --test installs the validation layer");
            let debug = ext::debug_utils::Instance::new(&LOADER, &instance);
            let messenger = debug.create_debug_utils_messenger(&listener, None).unwrap();
            let [physical] = instance.enumerate_physical_devices().unwrap()[..] else { panic!("there is one device") };
            let name = instance.get_physical_device_properties(physical).device_name;
            assert!(CStr::from_ptr(name.as_ptr()).to_bytes().starts_with(b"qlpipe"));
            let device = open(&instance, physical);
            let resettable =
                vk::CommandPoolCreateInfo::default().flags(vk::CommandPoolCreateFlags::RESET_COMMAND_BUFFER);
            Self {
                queue: device.get_device_queue(0, 0),
                pool: device.create_command_pool(&resettable, None).unwrap(),
                rendering: khr::dynamic_rendering::Device::new(&instance, &device),
                dynamic: ext::extended_dynamic_state::Device::new(&instance, &device),
                cleanup: RefCell::default(),
                instance,
                physical,
                device,
                messenger,
                messages,
            }
        }
    }

    pub fn limits(&self) -> vk::PhysicalDeviceLimits {
        unsafe { self.instance.get_physical_device_properties(self.physical) }.limits
    }

    /// Unwraps a new object, and destroys it before the device.
    pub fn own<T: Copy + 'static>(&self, made: ash::prelude::VkResult<T>, destroy: Destroy<T>) -> T {
        let handle = made.unwrap();
        self.cleanup.borrow_mut().push(Box::new(move |device| unsafe { destroy(device, handle, None) }));
        handle
    }

    /// A primary command buffer, or with `inherited` a secondary one that goes on with a render pass.
    pub fn record_inheriting(
        &self,
        inherited: Option<&vk::CommandBufferInheritanceInfo<'_>>,
        record: impl FnOnce(vk::CommandBuffer),
    ) -> vk::CommandBuffer {
        let mut info = vk::CommandBufferAllocateInfo::default().command_pool(self.pool).command_buffer_count(1);
        let mut begin = vk::CommandBufferBeginInfo::default().flags(vk::CommandBufferUsageFlags::SIMULTANEOUS_USE);
        if let Some(inherited) = inherited {
            info.level = vk::CommandBufferLevel::SECONDARY;
            begin = begin
                .inheritance_info(inherited)
                .flags(begin.flags | vk::CommandBufferUsageFlags::RENDER_PASS_CONTINUE);
        }
        unsafe {
            let commands = self.allocate_command_buffers(&info).unwrap()[0];
            self.begin_command_buffer(commands, &begin).unwrap();
            record(commands);
            self.end_command_buffer(commands).unwrap();
            commands
        }
    }

    pub fn record(&self, record: impl FnOnce(vk::CommandBuffer)) -> vk::CommandBuffer {
        self.record_inheriting(None, |commands| {
            self.barrier(commands);
            record(commands);
            self.barrier(commands);
        })
    }

    pub fn submit(&self, commands: vk::CommandBuffer, fence: vk::Fence) -> ash::prelude::VkResult<()> {
        unsafe { self.queue_submit(self.queue, &[vk::SubmitInfo::default().command_buffers(&[commands])], fence) }
    }

    /// Records commands, and waits until they have run.
    pub fn run(&self, record: impl FnOnce(vk::CommandBuffer)) {
        let commands = self.record(record);
        self.submit(commands, vk::Fence::null()).unwrap();
        unsafe {
            self.queue_wait_idle(self.queue).unwrap();
            self.free_command_buffers(self.pool, &[commands]);
        }
    }

    /// Orders everything before it with everything after.
    pub fn barrier(&self, commands: vk::CommandBuffer) {
        let (stages, access) =
            (vk::PipelineStageFlags::ALL_COMMANDS, vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE);
        let barrier = [vk::MemoryBarrier::default().src_access_mask(access).dst_access_mask(access)];
        let (later, flags) = (stages | vk::PipelineStageFlags::HOST, vk::DependencyFlags::empty());
        unsafe { self.cmd_pipeline_barrier(commands, stages, later, flags, &barrier, &[], &[]) };
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        if std::thread::panicking() {
            return;
        }
        unsafe {
            _ = self.device_wait_idle();
            self.destroy_command_pool(self.pool, None);
            self.cleanup.take().into_iter().rev().for_each(|destroy| destroy(&self.device));
            self.destroy_device(None);
            ext::debug_utils::Instance::new(&LOADER, &self.instance)
                .destroy_debug_utils_messenger(self.messenger, None);
            self.instance.destroy_instance(None);
        }
        assert_eq!(self.messages.lock().unwrap().len(), 0, "the validation layer objects, as printed above");
    }
}
