//! `VkDescriptorSetLayout` and `VkPipelineLayout`.

use crate::device::Device;
use crate::ffi::{Allocator, Object, Result, object, slice};
use crate::physical_device::limits::MAX_SET_DESCRIPTORS;
use crate::sampler::Sampler;
use ash::vk;
use qlpipe_jit::state;

/// A set keeps its descriptors in one array, in the order of their bindings, so an update that runs past the end of one
/// binding goes on with the next.
pub(crate) struct SetLayout {
    /// In ascending order, without the empty ones.
    bindings: Vec<Binding>,
    /// For each descriptor, its immutable sampler.
    pub(super) samplers: Vec<Option<state::Sampler>>,
    /// How many dynamic offsets a set takes.
    pub dynamic_count: usize,
}

object!(SetLayout, vk::DescriptorSetLayout);

struct Binding {
    number: u32,
    count: u32,
    /// The position of its first descriptor.
    first: usize,
    /// The position of its first dynamic offset, if it takes any.
    first_dynamic: Option<usize>,
}

/// Where one descriptor is.
#[derive(Clone, Copy)]
pub(crate) struct Position {
    /// In its set.
    pub descriptor: usize,
    /// Among the set's dynamic offsets.
    pub dynamic_offset: Option<usize>,
}

impl SetLayout {
    /// Where an update that names this binding and element starts.
    pub(super) fn start_of(&self, number: u32, element: u32) -> usize {
        let at = self.bindings.partition_point(|binding| binding.number < number);
        self.bindings.get(at).map_or(self.samplers.len(), |binding| binding.first) + element as usize
    }

    pub fn position(&self, number: u32, element: u32) -> Option<Position> {
        let binding = &self.bindings[self.bindings.binary_search_by_key(&number, |binding| binding.number).ok()?];
        (element < binding.count).then(|| Position {
            descriptor: binding.first + element as usize,
            dynamic_offset: binding.first_dynamic.map(|first| first + element as usize),
        })
    }
}

unsafe fn is_supported(info: &vk::DescriptorSetLayoutCreateInfo<'_>) -> bool {
    let counts = slice(info.p_bindings, info.binding_count).iter().map(|binding| u64::from(binding.descriptor_count));
    counts.sum::<u64>() <= MAX_SET_DESCRIPTORS.into()
}

pub(crate) unsafe fn get_support(
    _: &Device,
    info: &vk::DescriptorSetLayoutCreateInfo<'_>,
    out: &mut vk::DescriptorSetLayoutSupport<'_>,
) {
    out.supported = is_supported(info).into();
}

pub(crate) unsafe fn create(
    _: &Device,
    info: &vk::DescriptorSetLayoutCreateInfo<'_>,
    _: Allocator<'_>,
    out: &mut vk::DescriptorSetLayout,
) -> Result {
    use vk::DescriptorType as Type;
    if !is_supported(info) {
        return Err(vk::Result::ERROR_OUT_OF_HOST_MEMORY);
    }
    let mut given = slice(info.p_bindings, info.binding_count).to_vec();
    given.retain(|binding| binding.descriptor_count > 0);
    given.sort_by_key(|binding| binding.binding);
    let mut layout = SetLayout { bindings: Vec::new(), samplers: Vec::new(), dynamic_count: 0 };
    for binding in given {
        let (first, count, ty) = (layout.samplers.len(), binding.descriptor_count, binding.descriptor_type);
        let is_dynamic = matches!(ty, Type::UNIFORM_BUFFER_DYNAMIC | Type::STORAGE_BUFFER_DYNAMIC);
        let first_dynamic = is_dynamic.then_some(layout.dynamic_count);
        layout.bindings.push(Binding { number: binding.binding, count, first, first_dynamic });
        layout.dynamic_count += if is_dynamic { count as usize } else { 0 };
        if matches!(ty, Type::SAMPLER | Type::COMBINED_IMAGE_SAMPLER) {
            let immutable = slice(binding.p_immutable_samplers, count);
            layout.samplers.extend(immutable.iter().map(|&sampler| Some(Sampler::get(sampler).0)));
        }
        layout.samplers.resize(first + count as usize, None);
    }
    *out = layout.into_handle();
    Ok(())
}

/// A draw finds each descriptor through the layout of the set that is bound, and push constants have one fixed place.
/// So there is nothing to keep.
pub(crate) struct PipelineLayout;

object!(PipelineLayout, vk::PipelineLayout);

pub(crate) fn create_pipeline_layout(
    _: &Device,
    _: &vk::PipelineLayoutCreateInfo<'_>,
    _: Allocator<'_>,
    out: &mut vk::PipelineLayout,
) -> Result {
    *out = PipelineLayout.into_handle();
    Ok(())
}
