//! Dispatches, and the buffers, push constants and specialisation that they take.

use crate::rig::Binding::Buffers;
use crate::rig::Gpu;
use ash::vk::{self, DescriptorType as Type};

#[test]
fn dynamic_offsets_and_push_constants_are_those_at_each_dispatch() {
    let gpu = Gpu::new();
    let (input, output) = (gpu.buffer(&Vec::from_iter(0..64u32)), gpu.buffer(&[0u32; 12]));
    let source = "layout(binding = 0) uniform In { uvec4 given; } inputs[2];
        layout(binding = 1) buffer Out { uint result[]; };
        layout(push_constant) uniform Push { uint which; uint scale; };
        layout(local_size_x = 4) in;
        void main() {
            uint i = gl_LocalInvocationIndex;
            result[i] = scale * inputs[which].given[i] + result.length();
        }";
    let uniforms = [input.part(16, 16), input.part(128, 16)];
    let pipeline = gpu.compute(
        source,
        &[
            Buffers(Type::UNIFORM_BUFFER_DYNAMIC, &uniforms),
            Buffers(Type::STORAGE_BUFFER_DYNAMIC, &[output.part(0, 16)]),
        ],
    );
    gpu.run(|commands| {
        gpu.push(commands, pipeline, 4, &[100u32]);
        for (which, offsets) in [(0u32, [0, 0, 0]), (0, [32, 0, 16]), (1, [0, 64, 32])] {
            gpu.bind_set(commands, pipeline, pipeline.layout.set, &offsets);
            gpu.push(commands, pipeline, 0, &[which]);
            unsafe { gpu.cmd_dispatch(commands, 1, 1, 1) };
        }
    });
    assert_eq!(output.read::<u32>(), [4, 5, 6, 7, 12, 13, 14, 15, 48, 49, 50, 51].map(|given| 100 * given + 4));
}

#[test]
fn accesses_beyond_a_binding_read_zero_and_write_nothing() {
    let gpu = Gpu::new();
    let (input, output) = (gpu.buffer(&[9u32; 32]), gpu.buffer(&[1u32; 16]));
    let source = "layout(binding = 0) uniform Small { uvec4 table[8]; };
        layout(binding = 1) buffer In { uint given[]; };
        layout(binding = 2) buffer Out { uint result[]; };
        layout(local_size_x = 64) in;
        void main() { uint i = gl_LocalInvocationIndex; result[i] = 10 * table[i].x + given[i]; }";
    let bindings = [
        Buffers(Type::UNIFORM_BUFFER, &[input.part(16, 32)]),
        Buffers(Type::STORAGE_BUFFER, &[input.part(16, 20)]),
        Buffers(Type::STORAGE_BUFFER, &[output.part(16, 32)]),
    ];
    let pipeline = gpu.compute(source, &bindings);
    gpu.run(|commands| gpu.dispatch(commands, pipeline, 1));
    assert_eq!(output.read::<u32>(), [1, 1, 1, 1, 99, 99, 9, 9, 9, 0, 0, 0, 1, 1, 1, 1]);
}

#[test]
fn templates_and_copies_run_on_into_the_next_binding() {
    let gpu = Gpu::new();
    let (data, output) = (gpu.buffer(&Vec::from_iter(0..16u32)), gpu.buffer(&[0u32; 3]));
    let source = "layout(binding = 0) buffer A { uint value; } pair[2];
        layout(binding = 1) buffer B { uint single; };
        layout(binding = 2) buffer Out { uint result[3]; };
        void main() { result = uint[](pair[0].value, pair[1].value, single); }";
    let (stale, written) = ([data.whole(); 2], [output.whole()]);
    let pipeline =
        gpu.compute(source, &[&stale[..], &stale[..1], &written].map(|infos| Buffers(Type::STORAGE_BUFFER, infos)));
    let layout = pipeline.layout;
    let entries = [16, 32, 48].map(|offset| (u64::MAX, data.part(offset, 4)));
    let entry = [vk::DescriptorUpdateTemplateEntry::default()
        .descriptor_count(3)
        .descriptor_type(Type::STORAGE_BUFFER)
        .offset(std::mem::offset_of!((u64, vk::DescriptorBufferInfo), 1))
        .stride(size_of_val(&entries[0]))];
    let info = vk::DescriptorUpdateTemplateCreateInfo::default()
        .descriptor_update_entries(&entry)
        .descriptor_set_layout(layout.set_layout);
    unsafe {
        let template = gpu
            .own(gpu.create_descriptor_update_template(&info, None), ash::Device::destroy_descriptor_update_template);
        let other = gpu.set(layout.set_layout, &[]);
        gpu.update_descriptor_set_with_template(other, template, entries.as_ptr().cast());
        let copy = vk::CopyDescriptorSet::default()
            .src_set(other)
            .src_array_element(1)
            .dst_set(layout.set)
            .dst_array_element(1);
        gpu.update_descriptor_sets(&[], &[copy.descriptor_count(2)]);
    }
    gpu.run(|commands| gpu.dispatch(commands, pipeline, 1));
    assert_eq!(output.read::<u32>(), [0, 8, 12]);
}

#[test]
fn an_indirect_dispatch_and_a_uniform_buffer_see_what_an_earlier_dispatch_wrote() {
    let gpu = Gpu::new();
    let (plan, output) = (gpu.buffer(&[0u32; 4]), gpu.buffer(&[0u32; 8]));
    let planner = "layout(binding = 0) buffer Plan { uvec4 plan; }; void main() { plan = uvec4(3, 2, 1, 50); }";
    let worker = "layout(binding = 0) uniform Plan { uvec4 plan; };
        layout(binding = 1) buffer Out { uint result[]; };
        void main() { result[gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x] = plan.w + gl_WorkGroupID.x; }";
    let planner = gpu.compute(planner, &[Buffers(Type::STORAGE_BUFFER, &[plan.whole()])]);
    let worker = gpu.compute(
        worker,
        &[Buffers(Type::UNIFORM_BUFFER, &[plan.whole()]), Buffers(Type::STORAGE_BUFFER, &[output.whole()])],
    );
    gpu.run(|commands| unsafe {
        gpu.dispatch(commands, planner, 1);
        gpu.barrier(commands);
        gpu.bind(commands, worker);
        gpu.cmd_dispatch_indirect(commands, plan.handle, 0);
        gpu.cmd_dispatch(commands, 0, 1, 1);
        gpu.cmd_dispatch_base(commands, 7, 0, 0, 1, 1, 1);
    });
    assert_eq!(output.read::<u32>(), [50, 51, 52, 50, 51, 52, 0, 57]);
}

#[test]
fn workgroup_memory_subgroups_and_atomics_add_up() {
    let gpu = Gpu::new();
    let mut subgroups = vk::PhysicalDeviceSubgroupProperties::default();
    let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut subgroups);
    unsafe { gpu.instance.get_physical_device_properties2(gpu.physical, &mut properties) };
    let output = gpu.buffer(&[0u32; 2]);
    let source = "#extension GL_KHR_shader_subgroup_arithmetic : require
        layout(binding = 0) buffer Out { uint total; uint size; };
        layout(local_size_x = 64) in;
        shared uint partial[64];
        void main() {
            uint sum = subgroupAdd(gl_GlobalInvocationID.x);
            if (subgroupElect()) partial[gl_SubgroupID] = sum;
            barrier();
            if (gl_LocalInvocationIndex < gl_NumSubgroups) atomicAdd(total, partial[gl_LocalInvocationIndex]);
            size = gl_SubgroupSize;
        }";
    let pipeline = gpu.compute(source, &[Buffers(Type::STORAGE_BUFFER, &[output.whole()])]);
    gpu.run(|commands| gpu.dispatch(commands, pipeline, 100));
    assert_eq!(output.read::<u32>(), [(0..6400).sum(), subgroups.subgroup_size]);
}

#[test]
fn subgroups_have_the_one_size_that_may_be_required_and_take_every_type() {
    let gpu = Gpu::new();
    let mut sizes = vk::PhysicalDeviceSubgroupSizeControlProperties::default();
    let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut sizes);
    unsafe { gpu.instance.get_physical_device_properties2(gpu.physical, &mut properties) };
    assert_eq!([sizes.min_subgroup_size, sizes.max_subgroup_size], [4, 4]);
    let output = gpu.buffer(&[0i32; 8 * 5]);
    let source = "#extension GL_EXT_shader_explicit_arithmetic_types : require
        #extension GL_EXT_shader_subgroup_extended_types_int8 : require
        #extension GL_EXT_shader_subgroup_extended_types_int16 : require
        #extension GL_EXT_shader_subgroup_extended_types_int64 : require
        #extension GL_EXT_shader_subgroup_extended_types_float16 : require
        #extension GL_KHR_shader_subgroup_arithmetic : require
        #extension GL_KHR_shader_subgroup_shuffle : require
        layout(binding = 0) buffer Out { int result[][5]; };
        layout(local_size_x = 8) in;
        void main() {
            int i = int(gl_LocalInvocationIndex);
            result[i] = int[](
                int(subgroupAdd(uint8_t(100 + i))),
                int(subgroupExclusiveMax(int16_t(-i))),
                int(subgroupShuffleXor(int64_t(i) << 40, 1) >> 39),
                int(subgroupInclusiveMul(float16_t(i + 1))),
                int(gl_SubgroupSize));
        }";
    let layout = gpu.layout(&[Buffers(Type::STORAGE_BUFFER, &[output.whole()])]);
    let mut required = vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default().required_subgroup_size(4);
    let stage = gpu.stage(vk::ShaderStageFlags::COMPUTE, source);
    let stage = stage.flags(vk::PipelineShaderStageCreateFlags::REQUIRE_FULL_SUBGROUPS).push_next(&mut required);
    let pipeline = gpu.unowned_compute((stage, layout), &[], vk::PipelineCache::null()).unwrap();
    gpu.run(|commands| gpu.dispatch(commands, pipeline, 1));
    unsafe { gpu.destroy_pipeline(pipeline.handle, None) };
    let expected = (0..8).flat_map(|i: i32| {
        let first = i & !3;
        let earlier_max = if i == first { i16::MIN.into() } else { -first };
        [(406 + 4 * first) % 256, earlier_max, 2 * (i ^ 1), (first + 1..=i + 1).product(), 4]
    });
    assert_eq!(output.read::<i32>(), Vec::from_iter(expected));
}

#[test]
fn small_and_large_types_lie_packed_in_every_kind_of_block() {
    let gpu = Gpu::new();
    // The halves are 1.5, -2 and 0.25, and then come the bytes 200 and -3.
    let (input, output) = (gpu.buffer(&[0x3e00u16, 0xc000, 0x3400, 0xfdc8]), gpu.buffer(&[0x55u8; 16]));
    let source = "#extension GL_EXT_shader_explicit_arithmetic_types : require
        #extension GL_EXT_scalar_block_layout : require
        layout(binding = 0, scalar) uniform In { f16vec3 halves; uint8_t high; int8_t low; };
        layout(binding = 1, scalar) buffer Out { uint64_t wide; float16_t sum; int16_t product; uint8_t bytes[]; };
        layout(push_constant, scalar) uniform Push { uint8_t spare; uint8_t step; int16_t scale; };
        layout(local_size_x = 3) in;
        void main() {
            bytes[gl_LocalInvocationIndex] = high + step * uint8_t(gl_LocalInvocationIndex);
            wide = (uint64_t(high) << 40) + 1;
            sum = halves.x * halves.y + halves.z;
            product = int16_t(low) * scale;
        }";
    let bindings = [Buffers(Type::UNIFORM_BUFFER, &[input.whole()]), Buffers(Type::STORAGE_BUFFER, &[output.whole()])];
    let pipeline = gpu.compute(source, &bindings);
    gpu.run(|commands| {
        gpu.bind(commands, pipeline);
        gpu.push(commands, pipeline, 0, &[40u16 << 8, 1000]);
        unsafe { gpu.cmd_dispatch(commands, 1, 1, 1) };
    });
    let (wide, minus_two_and_three_quarters) = ((200u64 << 40) + 1, 0xc180u16);
    let halves = [minus_two_and_three_quarters.to_le_bytes(), (-3000i16).to_le_bytes()].concat();
    assert_eq!(output.read::<u8>(), [&wide.to_le_bytes()[..], &halves, &[200, 240, 24, 0x55]].concat());
}

pub const SPECIALISED: &str = "layout(constant_id = 0) const uint FIRST = 5;
    layout(local_size_x_id = 1) in;
    layout(binding = 0) buffer Out { uint result[]; };
    void main() { result[gl_LocalInvocationIndex] = FIRST + gl_LocalInvocationIndex; }";

#[test]
fn a_cache_tells_specialisations_apart_and_outlives_its_pipelines() {
    let gpu = Gpu::new();
    let output = gpu.buffer(&[0u32; 3]);
    let layout = gpu.layout(&[Buffers(Type::STORAGE_BUFFER, &[output.whole()])]);
    let parts = (gpu.stage(vk::ShaderStageFlags::COMPUTE, SPECIALISED), layout);
    let cache = |data: &[u8]| {
        let made =
            unsafe { gpu.create_pipeline_cache(&vk::PipelineCacheCreateInfo::default().initial_data(data), None) };
        gpu.own(made, ash::Device::destroy_pipeline_cache)
    };
    let run = |constants: &[u32], cache| {
        let pipeline = gpu.unowned_compute(parts, constants, cache).unwrap();
        gpu.run(|commands| gpu.dispatch(commands, pipeline, 1));
        unsafe { gpu.destroy_pipeline(pipeline.handle, None) };
        output.read::<u32>()
    };
    let first = cache(&[]);
    assert_eq!([run(&[], first), run(&[20, 2], first)], [[5, 0, 0], [20, 21, 0]]);
    let data = unsafe { gpu.get_pipeline_cache_data(first) }.unwrap();
    let properties = unsafe { gpu.instance.get_physical_device_properties(gpu.physical) };
    let header = [32, 1, properties.vendor_id, properties.device_id];
    assert_eq!(data, [bytemuck::cast_slice(&header), &properties.pipeline_cache_uuid[..]].concat());
    let second = cache(&data);
    unsafe { gpu.merge_pipeline_caches(second, &[first]) }.unwrap();
    assert_eq!([run(&[30, 3], second), run(&[20, 2], second)], [[30, 31, 32], [20, 21, 32]]);
}

#[test]
fn a_nan_that_is_only_moved_keeps_its_bits_and_one_that_is_computed_is_canonical() {
    const CANONICAL: u32 = 0x7fc0_0000;
    let (gpu, [signalling, negative]) = (Gpu::new(), [0x7f80_0001, (-2i32).cast_unsigned()]);
    let data = gpu.buffer(&[[signalling, negative, 0, 0], [0; 4], [0; 4], [0; 4]]);
    let source = "layout(binding = 0) buffer Data { float given; int number, zero; float moved[5], computed[4]; uint seen[4]; };
        layout(push_constant) uniform Push { float constant; };
        void main() {
            float chosen = given, either = given, nought = zero, list[2];
            if (zero == 0) chosen = intBitsToFloat(number); else either = nought / nought;
            list[zero] = given;
            int minus_one = -1;
            moved = float[](given, chosen, list[zero], constant, intBitsToFloat(minus_one));
            computed = float[](given + 1, -given, either, ldexp(nought / nought, zero));
            seen = uint[](floatBitsToUint(given), floatBitsToUint(chosen), floatBitsToUint(chosen * 2), floatBitsToUint(either));
        }";
    let pipeline = gpu.compute(source, &[Buffers(Type::STORAGE_BUFFER, &[data.whole()])]);
    gpu.run(|commands| {
        gpu.bind(commands, pipeline);
        gpu.push(commands, pipeline, 0, &[negative]);
        unsafe { gpu.cmd_dispatch(commands, 1, 1, 1) };
    });
    let words = data.read::<u32>();
    assert_eq!(words[3..8], [signalling, negative, signalling, negative, u32::MAX]);
    assert_eq!(words[8..12], [CANONICAL; 4]);
    assert_eq!(words[12..], [signalling, negative, CANONICAL, CANONICAL]);
}

#[test]
fn pushing_constants_to_other_stages_leaves_those_of_a_dispatch() {
    let gpu = Gpu::new();
    let source = "layout(push_constant) uniform Push { uint value; };
        layout(binding = 0) buffer Out { uint result; };
        void main() { result = value; }";
    let result = gpu.buffer(&[0u32]);
    let pipeline = gpu.compute(source, &[Buffers(vk::DescriptorType::STORAGE_BUFFER, &[result.whole()])]);
    let ranges = [vk::PushConstantRange { stage_flags: vk::ShaderStageFlags::VERTEX, offset: 0, size: 4 }];
    let info = vk::PipelineLayoutCreateInfo::default().push_constant_ranges(&ranges);
    let other = gpu.own(unsafe { gpu.create_pipeline_layout(&info, None) }, ash::Device::destroy_pipeline_layout);
    gpu.run(|commands| unsafe {
        gpu.bind(commands, pipeline);
        gpu.push(commands, pipeline, 0, &[5u32]);
        gpu.cmd_push_constants(commands, other, ranges[0].stage_flags, 0, &6u32.to_ne_bytes());
        gpu.cmd_dispatch(commands, 1, 1, 1);
    });
    assert_eq!(result.read::<u32>(), [5]);
}

#[test]
fn matrices_are_moved_whole_in_workgroups_of_every_shape_and_up_to_the_end_of_a_buffer() {
    let gpu = Gpu::new();
    for [columns, rows, layers] in [[4, 4, 4], [8, 2, 2], [2, 16, 1], [1, 4, 8], [12, 3, 1], [4, 3, 3], [3, 4, 2]] {
        let source = format!(
            "layout(binding = 0) buffer In {{ mat4 given[]; }};
            layout(binding = 0) buffer Words {{ float words[]; }};
            layout(binding = 1) buffer Out {{ mat4 result[]; }};
            layout(local_size_x = {columns}, local_size_y = {rows}, local_size_z = {layers}) in;
            void main() {{
                uvec3 at = gl_GlobalInvocationID;
                uint own = (at.z * {rows} + at.y) * 2 * {columns} + at.x;
                result[own] = given[at.x] + 2 * given[at.y + at.z] + 4 * given[30 - 2 * at.x - at.y] + words[7 * at.x];
            }}"
        );
        // The last matrix is cut short, and those after it and before the first read as zeros.
        let words = Vec::from_iter((0..16 * 20 + 6).map(|word| (word * word % 251) as f32));
        let word = |at: i32| usize::try_from(at).ok().and_then(|at| words.get(at)).copied().unwrap_or(0.0);
        let count = 2 * columns * rows * layers;
        let expected = (0..16 * count).map(|at| {
            let (own, part) = (at / 16, at % 16);
            let (x, y, z) = (own % (2 * columns), own / (2 * columns) % rows, own / (2 * columns * rows));
            let given = |matrix: i32| word(16 * matrix + part);
            given(x) + 2.0 * given(y + z) + 4.0 * given(30 - 2 * x - y) + word(7 * x)
        });
        let (input, output) = (gpu.buffer(&words), gpu.buffer(&vec![0f32; 16 * count as usize]));
        let (input, whole) = ([input.whole()], [output.whole()]);
        let pipeline =
            gpu.compute(&source, &[Buffers(Type::STORAGE_BUFFER, &input), Buffers(Type::STORAGE_BUFFER, &whole)]);
        gpu.run(|commands| gpu.dispatch(commands, pipeline, 2));
        assert_eq!(output.read::<f32>(), Vec::from_iter(expected), "{columns}x{rows}x{layers}");
    }
}
