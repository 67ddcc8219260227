//! `VkDescriptorUpdateTemplate`.

use super::set::{DescriptorSet, Write};
use crate::device::Device;
use crate::ffi::{Allocator, Object, Result, object, slice};
use ash::vk;
use std::ffi::c_void;

/// Writes, each with the offset of its entries in the program's data.
pub(crate) struct UpdateTemplate(Vec<(Write, usize)>);

object!(UpdateTemplate, vk::DescriptorUpdateTemplate);

pub(crate) unsafe fn create(
    _: &Device,
    info: &vk::DescriptorUpdateTemplateCreateInfo<'_>,
    _: Allocator<'_>,
    out: &mut vk::DescriptorUpdateTemplate,
) -> Result {
    let writes = slice(info.p_descriptor_update_entries, info.descriptor_update_entry_count).iter().map(|entry| {
        let write = Write {
            binding: entry.dst_binding,
            element: entry.dst_array_element,
            count: entry.descriptor_count,
            ty: entry.descriptor_type,
            stride: entry.stride,
        };
        (write, entry.offset)
    });
    *out = UpdateTemplate(writes.collect()).into_handle();
    Ok(())
}

pub(crate) unsafe fn update(_: &Device, set: &DescriptorSet, template: &UpdateTemplate, data: *const c_void) {
    template.0.iter().for_each(|&(write, offset)| set.write(write, data.cast::<u8>().add(offset)));
}
