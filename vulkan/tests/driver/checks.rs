//! What `QLPIPE_CHECK` reports.

use crate::rig::Binding::{Buffers, Images};
use crate::rig::{COVER, Gpu, Graphics, ImageShape, in_own_process};
use ash::vk::{self, BlendFactor, DescriptorType as Type};

/// Checks that there is one report for each row, which has all the parts of that row.
fn assert_reports(printed: &str, expected: &[[&str; 4]]) {
    let reports: Vec<_> = printed.split("qlpipe: ").skip(1).collect();
    assert_eq!(reports.len(), expected.len(), "{printed}");
    for (report, parts) in reports.iter().zip(expected) {
        assert!(parts.iter().all(|part| report.contains(part)), "{printed}");
    }
}

#[test]
fn checks_name_the_pipeline_the_line_and_the_pixel_or_invocation_once() {
    let printed = in_own_process(&[("QLPIPE_CHECK", "1")], || {
        let gpu = Gpu::new();
        let (data, target) = (gpu.buffer(&[1f32; 5]), gpu.target([4, 2]));
        let compute = "layout(binding = 0) buffer Data { float data[]; };
            layout(binding = 1) writeonly uniform image2D image;
            layout(local_size_x = 4) in;
            void main() {
                uint i = gl_GlobalInvocationID.x;
                float table[7] = float[](1, 2, 3, 4, 5, 6, 7);
                float value = table[i];
                data[i] = value;
                imageStore(image, ivec2(i, 1), vec4(sqrt(3.5 - i)));
            }";
        let bindings = [
            Buffers(Type::STORAGE_BUFFER, &[data.whole()]),
            Images(Type::STORAGE_IMAGE, &[target.descriptor(vk::Sampler::null())]),
        ];
        let compute = gpu.compute(compute, &bindings);
        gpu.run(|commands| [1, 2, 2].into_iter().for_each(|workgroups| gpu.dispatch(commands, compute, workgroups)));
        assert_eq!(data.read::<f32>(), [1.0, 2.0, 3.0, 4.0, 5.0]);
        let fragment = "layout(location = 0) out vec4 shade;
            void main() {
                shade = vec4(sqrt(-gl_FragCoord.x));
                shade = vec4(0, sqrt(3.75 - gl_FragCoord.x - 2 * (gl_FragCoord.y - 0.5)), 0, 0);
                if (gl_FragCoord.x > 9) shade.g = 0;
                shade.a = 1;
            }";
        let graphics = Graphics::new(COVER, fragment, &[&target]).build(&gpu);
        let name = vk::DebugUtilsObjectNameInfoEXT::default().object_handle(graphics.handle).object_name(c"sky\npass");
        unsafe { ash::ext::debug_utils::Device::new(&gpu.instance, &gpu).set_debug_utils_object_name(&name) }.unwrap();
        gpu.render(&[&target], |commands| {
            gpu.bind(commands, graphics);
            gpu.fill(commands, graphics, 0.0, 0.0);
        });
    });
    let Some(printed) = printed else { return };
    let expected = [
        ["pipeline-1", "a store is outside its image, at texel 4,1", "test.comp:10", "invocation 0 of workgroup 1,0,0"],
        [
            "pipeline-1",
            "a store passes the end of its buffer, at byte 20",
            "test.comp:9",
            "invocation 1 of workgroup 1,0,0",
        ],
        ["pipeline-1", "a load has an index out of range", "test.comp:8", "invocation 3 of workgroup 1,0,0"],
        [r#"pipeline-2 "sky\npass""#, "the output `shade` has a NaN: 0.0,NaN,0.0,1.0", "test.frag:5", "pixel 2,1"],
    ];
    assert_reports(&printed, &expected);
}

#[test]
fn a_check_that_fails_in_every_invocation_hides_no_other() {
    let printed = in_own_process(&[("QLPIPE_CHECK", "1")], || {
        let gpu = Gpu::new();
        let source = "layout(binding = 0) buffer Data { float data[]; };
            layout(local_size_x = 64) in;
            void main() {
                uint i = gl_GlobalInvocationID.x;
                data[i] = data[i + 20000];
            }";
        let pipeline = gpu.compute(source, &[Buffers(Type::STORAGE_BUFFER, &[gpu.buffer(&[1f32; 12_799]).whole()])]);
        gpu.run(|commands| gpu.dispatch(commands, pipeline, 200));
    });
    for part in ["a load passes the end", "a store passes the end", "invocation 63 of workgroup 199,0,0"] {
        printed.as_ref().inspect(|printed| assert_eq!(printed.matches(part).count(), 1, "{printed}"));
    }
}

#[test]
fn a_nan_in_a_storage_image_or_a_depth_is_reported() {
    let printed = in_own_process(&[("QLPIPE_CHECK", "1")], || {
        let gpu = Gpu::new();
        let (target, depth) = (gpu.target([4, 2]), gpu.image(ImageShape::new(vk::Format::D32_SFLOAT, [4, 2])));
        let compute = "layout(binding = 0) writeonly uniform image2D image;
            layout(local_size_x = 4) in;
            void main() { imageStore(image, ivec2(gl_LocalInvocationIndex, 1), vec4(sqrt(1.5 - gl_LocalInvocationIndex))); }";
        let compute = gpu.compute(compute, &[Images(Type::STORAGE_IMAGE, &[target.descriptor(vk::Sampler::null())])]);
        gpu.run(|commands| gpu.dispatch(commands, compute, 1));
        let mut graphics = Graphics::new(COVER, "void main() { gl_FragDepth = sqrt(3 - gl_FragCoord.x); }", &[&depth]);
        graphics.depth_stencil = graphics.depth_stencil.depth_test_enable(true).depth_write_enable(true);
        graphics.depth_stencil.depth_compare_op = vk::CompareOp::ALWAYS;
        let graphics = graphics.build(&gpu);
        gpu.render(&[&depth], |commands| {
            gpu.bind(commands, graphics);
            gpu.fill(commands, graphics, 0.0, 0.0);
        });
    });
    let expected = [
        ["pipeline-1", "a store gives a NaN to its image, at texel 2,1", "test.comp:4", "invocation 2 of"],
        ["pipeline-2", "the depth has a NaN", "test.frag:2", "pixel 3,0"],
    ];
    printed.inspect(|printed| assert_reports(printed, &expected));
}

#[test]
fn a_nan_that_blending_makes_is_reported_and_one_that_it_passes_on_is_not() {
    let printed = in_own_process(&[("QLPIPE_CHECK", "1")], || {
        let gpu = Gpu::new();
        let draw = |red: &str, [source, destination]: [BlendFactor; 2], draws| {
            let fragment = format!(
                "layout(location = 0) out vec4 shade;
                void main() {{ shade = vec4(ivec2(gl_FragCoord) == ivec2(69, 6) ? {red} : 1, 2, 3, 0); }}"
            );
            let target = gpu.target([80, 9]);
            let mut graphics = Graphics::new(COVER, &fragment, &[&target]).adding();
            graphics.blend = graphics.blend.src_color_blend_factor(source).dst_color_blend_factor(destination);
            let graphics = graphics.build(&gpu);
            gpu.render(&[&target], |commands| {
                gpu.bind(commands, graphics);
                (0..draws).for_each(|_| gpu.fill(commands, graphics, 0.0, 0.0));
            });
            let reds = gpu.reds(&target);
            Vec::from_iter((0..reds.len()).filter(|&at| reds[at].is_nan()))
        };
        let (infinity, pixel) = ("1 / (gl_FragCoord.y - 6.5)", [6 * 80 + 69]);
        assert_eq!(draw(infinity, [BlendFactor::ONE; 2], 2), []);
        assert_eq!(draw(infinity, [BlendFactor::SRC_ALPHA, BlendFactor::ZERO], 1), pixel);
        assert_eq!(draw(infinity, [BlendFactor::ONE, BlendFactor::SRC_ALPHA], 3), pixel);
        assert_eq!(draw("sqrt(-gl_FragCoord.x)", [BlendFactor::ONE; 2], 2), pixel);
    });
    let expected = [
        ["pipeline-2", "blending the output `shade` makes a NaN: NaN,0.0,0.0,", "test.frag:3", "pixel 69,6"],
        ["pipeline-3", "blending the output `shade` makes a NaN: NaN,2.0,3.0,", "test.frag:3", "pixel 69,6"],
        ["pipeline-4", "the output `shade` has a NaN", "test.frag:3", "pixel 69,6"],
    ];
    printed.inspect(|printed| assert_reports(printed, &expected));
}
