//! The depth and stencil tests, blending, and multisampling.

use crate::rig::Binding::Buffers;
use crate::rig::{COVER, Gpu, Graphics, ImageShape, SOLID, column};
use ash::vk::{self, BlendFactor as Factor, CompareOp, DynamicState as Dynamic, ImageAspectFlags as Aspect};

#[test]
fn the_depth_test_follows_dynamic_state_and_a_pipeline_with_fixed_state_replaces_it() {
    let gpu = Gpu::new();
    let (color, depth) = (gpu.target([5, 1]), gpu.image(ImageShape::new(vk::Format::D32_SFLOAT, [5, 1])));
    let mut graphics = Graphics::new(COVER, SOLID, &[&color, &depth]);
    graphics.depth_stencil =
        graphics.depth_stencil.depth_test_enable(true).depth_write_enable(true).depth_compare_op(CompareOp::LESS);
    let fixed = graphics.build(&gpu);
    let dynamic = &[Dynamic::DEPTH_TEST_ENABLE, Dynamic::DEPTH_WRITE_ENABLE, Dynamic::DEPTH_COMPARE_OP];
    let changing = Graphics { dynamic, ..graphics }.build(&gpu);
    gpu.render(&[&color, &depth], |commands| unsafe {
        gpu.bind(commands, fixed);
        gpu.fill(commands, fixed, 1.0, 0.5);
        gpu.bind(commands, changing);
        let states = [
            (true, true, CompareOp::LESS),
            (true, true, CompareOp::GREATER),
            (true, false, CompareOp::GREATER),
            (false, true, CompareOp::LESS),
        ];
        for (x, (tests, writes, compare)) in (0..).zip(states) {
            gpu.dynamic.cmd_set_depth_test_enable(commands, tests);
            gpu.dynamic.cmd_set_depth_write_enable(commands, writes);
            gpu.dynamic.cmd_set_depth_compare_op(commands, compare);
            gpu.cover(commands, column(x));
            gpu.fill(commands, changing, 2.0, 0.75);
        }
        gpu.bind(commands, fixed);
        gpu.cover(commands, column(4));
        gpu.fill(commands, fixed, 3.0, 0.75);
    });
    assert_eq!(gpu.reds(&color), [1.0, 2.0, 2.0, 2.0, 1.0]);
    assert_eq!(gpu.download::<f32>(&depth, Aspect::DEPTH), [0.5, 0.75, 0.5, 0.5, 0.5]);
}

#[test]
fn depth_is_biased_and_clamped() {
    let gpu = Gpu::new();
    let depth = gpu.image(ImageShape::new(vk::Format::D16_UNORM, [3, 1]));
    let mut graphics =
        Graphics { dynamic: &[Dynamic::DEPTH_BIAS], ..Graphics::new(COVER, "void main() {}", &[&depth]) };
    graphics.depth_stencil =
        graphics.depth_stencil.depth_test_enable(true).depth_write_enable(true).depth_compare_op(CompareOp::ALWAYS);
    graphics.rasterization = graphics.rasterization.depth_bias_enable(true).depth_clamp_enable(true);
    let pipeline = graphics.build(&gpu);
    gpu.render(&[&depth], |commands| unsafe {
        gpu.bind(commands, pipeline);
        for (x, (z, constant, clamp)) in (0..).zip([(0.0, 100.0, 0.0), (0.0, 30000.0, 0.2), (-3.0, 0.0, 0.0)]) {
            gpu.cover(commands, column(x));
            gpu.cmd_set_depth_bias(commands, constant, clamp, 0.0);
            gpu.fill(commands, pipeline, 0.0, z);
        }
    });
    assert_eq!(gpu.download::<u16>(&depth, Aspect::DEPTH), [200, 65535 / 5, 0]);
}

#[test]
fn depth_is_clipped_and_clamped_independently() {
    let gpu = Gpu::new();
    let depth = gpu.image(ImageShape::new(vk::Format::D32_SFLOAT, [1, 1]));
    // The viewport takes a z of 1.25 to 0.875. The image is cleared to 1.
    let viewport = vk::Viewport::default().width(1.0).height(1.0).min_depth(0.25).max_depth(0.75);
    for (clips, clamps, expected) in [(true, true, 1.0), (true, false, 1.0), (false, true, 0.75), (false, false, 0.875)]
    {
        let mut clip = vk::PipelineRasterizationDepthClipStateCreateInfoEXT::default().depth_clip_enable(clips);
        let mut graphics = Graphics::new(COVER, "void main() {}", &[&depth]);
        graphics.depth_stencil =
            graphics.depth_stencil.depth_test_enable(true).depth_write_enable(true).depth_compare_op(CompareOp::ALWAYS);
        graphics.rasterization = graphics.rasterization.depth_clamp_enable(clamps).push_next(&mut clip);
        let pipeline = graphics.build(&gpu);
        gpu.render(&[&depth], |commands| {
            gpu.bind(commands, pipeline);
            unsafe { gpu.cmd_set_viewport(commands, 0, &[viewport]) };
            gpu.fill(commands, pipeline, 0.0, 1.25);
        });
        assert_eq!(gpu.download::<f32>(&depth, Aspect::DEPTH), [expected], "clips: {clips}, clamps: {clamps}");
    }
}

#[test]
fn a_shader_reads_an_unclipped_depth_before_it_is_clamped() {
    let gpu = Gpu::new();
    let (color, depth) = (gpu.target([1, 1]), gpu.image(ImageShape::new(vk::Format::D32_SFLOAT, [1, 1])));
    let shown = "layout(location = 0) out vec4 result; void main() { result = gl_FragCoord; }";
    let mut graphics = Graphics::new(COVER, shown, &[&color, &depth]);
    graphics.depth_stencil =
        graphics.depth_stencil.depth_test_enable(true).depth_write_enable(true).depth_compare_op(CompareOp::ALWAYS);
    graphics.rasterization = graphics.rasterization.depth_clamp_enable(true);
    let pipeline = graphics.build(&gpu);
    for (z, stored) in [(-0.5, 0.0), (1.5, 1.0)] {
        gpu.render(&[&color, &depth], |commands| {
            gpu.bind(commands, pipeline);
            gpu.fill(commands, pipeline, 0.0, z);
        });
        assert_eq!((gpu.pixels(&color)[0][2], gpu.download::<f32>(&depth, Aspect::DEPTH)[0]), (z, stored));
    }
}

#[test]
fn each_face_has_its_own_stencil_values() {
    use vk::{StencilFaceFlags as Face, StencilOp as Op};
    let gpu = Gpu::new();
    let (color, stencil) = (gpu.target([2, 1]), gpu.image(ImageShape::new(vk::Format::D24_UNORM_S8_UINT, [2, 1])));
    let dynamic = &[
        Dynamic::FRONT_FACE,
        Dynamic::STENCIL_TEST_ENABLE,
        Dynamic::STENCIL_OP,
        Dynamic::STENCIL_COMPARE_MASK,
        Dynamic::STENCIL_WRITE_MASK,
        Dynamic::STENCIL_REFERENCE,
    ];
    let pipeline = Graphics { dynamic, ..Graphics::new(COVER, SOLID, &[&color, &stencil]) }.build(&gpu);
    gpu.render(&[&color, &stencil], |commands| unsafe {
        let both_ways = |grey| {
            for (x, front) in (0..).zip([vk::FrontFace::COUNTER_CLOCKWISE, vk::FrontFace::CLOCKWISE]) {
                gpu.cover(commands, column(x));
                gpu.dynamic.cmd_set_front_face(commands, front);
                gpu.fill(commands, pipeline, grey, 0.0);
            }
        };
        gpu.bind(commands, pipeline);
        gpu.dynamic.cmd_set_stencil_test_enable(commands, true);
        gpu.dynamic.cmd_set_stencil_op(
            commands,
            Face::FRONT_AND_BACK,
            Op::KEEP,
            Op::REPLACE,
            Op::KEEP,
            CompareOp::ALWAYS,
        );
        for (face, reference, compared, written) in [(Face::FRONT, 0x35, 0x0f, 0x0f), (Face::BACK, 0x96, 0xff, 0xf0)] {
            gpu.cmd_set_stencil_reference(commands, face, reference);
            gpu.cmd_set_stencil_compare_mask(commands, face, compared);
            gpu.cmd_set_stencil_write_mask(commands, face, written);
        }
        both_ways(1.0);
        gpu.dynamic.cmd_set_stencil_op(
            commands,
            Face::FRONT_AND_BACK,
            Op::INVERT,
            Op::INCREMENT_AND_WRAP,
            Op::KEEP,
            CompareOp::EQUAL,
        );
        both_ways(2.0);
    });
    assert_eq!(gpu.reds(&color), [2.0, 1.0]);
    assert_eq!(gpu.download::<u8>(&stencil, Aspect::STENCIL), [0x06, 0x60]);
}

#[test]
fn every_blend_factor_weighs_as_its_name_says() {
    let gpu = Gpu::new();
    let target = gpu.target([1, 1]);
    let fragment = "layout(location = 0, index = 0) out vec4 first;
        layout(location = 0, index = 1) out vec4 second;
        void main() { first = vec4(0.5, 0.5, 0.5, 0.875); second = vec4(0.0625, 0, 0, 0.1875); }";
    let (source, destination, constant, second) = ([0.5, 0.875], [0.125, 0.25], [0.3125, 0.4375], [0.0625, 0.1875]);
    // Two factors are tried at once, one on each side, since each pair is compiled.
    let cases = [
        (Factor::SRC_COLOR, source[0], Factor::ONE_MINUS_SRC_ALPHA, 1.0 - source[1]),
        (Factor::SRC_ALPHA, source[1], Factor::ONE_MINUS_SRC_COLOR, 1.0 - source[0]),
        (Factor::DST_COLOR, destination[0], Factor::ONE_MINUS_DST_ALPHA, 1.0 - destination[1]),
        (Factor::DST_ALPHA, destination[1], Factor::ONE_MINUS_DST_COLOR, 1.0 - destination[0]),
        (Factor::CONSTANT_COLOR, constant[0], Factor::ONE_MINUS_CONSTANT_ALPHA, 1.0 - constant[1]),
        (Factor::CONSTANT_ALPHA, constant[1], Factor::ONE_MINUS_CONSTANT_COLOR, 1.0 - constant[0]),
        (Factor::SRC1_COLOR, second[0], Factor::ONE_MINUS_SRC1_ALPHA, 1.0 - second[1]),
        (Factor::SRC1_ALPHA, second[1], Factor::ONE_MINUS_SRC1_COLOR, 1.0 - second[0]),
        (Factor::SRC_ALPHA_SATURATE, 0.75, Factor::ZERO, 0.0),
    ];
    for (left, left_weight, right, right_weight) in cases {
        let mut graphics =
            Graphics { dynamic: &[Dynamic::BLEND_CONSTANTS], ..Graphics::new(COVER, fragment, &[&target]) };
        let blend = graphics.blend.blend_enable(true).src_color_blend_factor(left).dst_color_blend_factor(right);
        graphics.blend =
            blend.color_blend_op(vk::BlendOp::REVERSE_SUBTRACT).color_write_mask(vk::ColorComponentFlags::R);
        let pipeline = graphics.build(&gpu);
        let color = vk::ClearColorValue { float32: [destination[0], 5.0, 6.0, destination[1]] };
        let attachments = [target.attachment().clear_value(vk::ClearValue { color })];
        gpu.run(|commands| {
            gpu.within(
                commands,
                vk::RenderingInfo::default().render_area(column(0)).color_attachments(&attachments),
                || {
                    gpu.bind(commands, pipeline);
                    unsafe { gpu.cmd_set_blend_constants(commands, &[constant[0], 0.0, 0.0, constant[1]]) };
                    gpu.fill(commands, pipeline, 0.0, 0.0);
                },
            );
        });
        let red = destination[0] * right_weight - source[0] * left_weight;
        assert_eq!(gpu.pixels(&target), [[red, 5.0, 6.0, destination[1]]], "{left:?} {right:?}");
    }
}

#[test]
fn a_logic_operation_replaces_blending() {
    let gpu = Gpu::new();
    let target = gpu.image(ImageShape::new(vk::Format::R8_UNORM, [1, 1]));
    let pipeline =
        Graphics { logic_op: Some(vk::LogicOp::XOR), ..Graphics::new(COVER, SOLID, &[&target]).adding() }.build(&gpu);
    gpu.render(&[&target], |commands| {
        gpu.bind(commands, pipeline);
        [0b1100u8, 0b1010].into_iter().for_each(|bits| gpu.fill(commands, pipeline, f32::from(bits) / 255.0, 0.0));
    });
    assert_eq!(gpu.download::<u8>(&target, Aspect::COLOR), [0b0110]);
}

#[test]
fn samples_are_shaded_masked_and_covered_by_alpha() {
    let gpu = Gpu::new();
    let resolved = gpu.target([1, 1]);
    let samples = gpu.image(resolved.shape.multisampled());
    let fragment = "layout(location = 0) out vec4 result;
        void main() { result = vec4(1, gl_FragCoord.x * gl_FragCoord.x, 0, 0.5); }";
    let plain = Graphics::new(COVER, fragment, &[&samples]);
    let draw = |multisample| {
        let pipeline = Graphics { multisample, ..plain.clone() }.build(&gpu);
        let attachment =
            samples.attachment().resolve_mode(vk::ResolveModeFlags::AVERAGE).resolve_image_view(resolved.view);
        let attachments =
            [attachment.resolve_image_layout(vk::ImageLayout::GENERAL).store_op(vk::AttachmentStoreOp::DONT_CARE)];
        gpu.run(|commands| {
            gpu.within(
                commands,
                vk::RenderingInfo::default().render_area(column(0)).color_attachments(&attachments),
                || {
                    gpu.bind(commands, pipeline);
                    gpu.fill(commands, pipeline, 0.0, 0.0);
                },
            );
        });
        gpu.pixels(&resolved)[0]
    };
    let state = plain.multisample;
    let mean_square = [0.375, 0.875, 0.125, 0.625].map(|x: f32| x * x / 4.0).iter().sum();
    assert_eq!(draw(state), [1.0, 0.25, 0.0, 0.5]);
    assert_eq!(draw(state.sample_shading_enable(true).min_sample_shading(1.0)), [1.0, mean_square, 0.0, 0.5]);
    assert_eq!(draw(state.sample_mask(&[0b0100])), [0.25, 0.0625, 0.0, 0.125]);
    assert_eq!(draw(state.alpha_to_coverage_enable(true).alpha_to_one_enable(true)), [0.5, 0.125, 0.0, 0.5]);
}

#[test]
fn outputs_go_to_their_locations_across_gaps() {
    let gpu = Gpu::new();
    let (floats, integers) = (gpu.target([1, 1]), gpu.image(ImageShape::new(vk::Format::R16G16_SINT, [1, 1])));
    let fragment = "layout(location = 0) out vec4 first;
        layout(location = 2) out ivec2 last;
        void main() { first = vec4(1); last = ivec2(-3, 4); }";
    let colors = vec![floats.shape.format, vk::Format::UNDEFINED, integers.shape.format];
    let mut graphics = Graphics { colors, ..Graphics::new(COVER, fragment, &[]) };
    graphics.blend.color_write_mask = vk::ColorComponentFlags::G;
    let pipeline = graphics.build(&gpu);
    let color = vk::ClearColorValue { int32: [-7, -8, 0, 0] };
    let attachments =
        [floats.attachment(), Default::default(), integers.attachment().clear_value(vk::ClearValue { color })];
    gpu.run(|commands| {
        gpu.within(
            commands,
            vk::RenderingInfo::default().render_area(column(0)).color_attachments(&attachments),
            || {
                gpu.bind(commands, pipeline);
                gpu.fill(commands, pipeline, 0.0, 0.0);
            },
        );
    });
    assert_eq!(
        (gpu.download::<[i16; 2]>(&integers, Aspect::COLOR), gpu.pixels(&floats)),
        (vec![[-7, 4]], vec![[0.0, 1.0, 0.0, 0.0]])
    );
}

#[test]
fn the_pipelines_sample_mask_applies_before_the_shader_runs() {
    let gpu = Gpu::new();
    let target = gpu.image(ImageShape::new(vk::Format::R8G8B8A8_UNORM, [1, 1]).multisampled());
    let fragment = "layout(binding = 0) buffer Seen { uint runs; uint samples; };
        layout(location = 0) out vec4 result;
        void main() { atomicAdd(runs, 1); atomicOr(samples, gl_SampleMaskIn[0]); result = vec4(1); }";
    for (mask, shades_samples, expected) in
        [(0b0110, false, [1, 0b0110]), (0b1001, true, [2, 0b1001]), (0, false, [0, 0])]
    {
        let (seen, mask) = (gpu.buffer(&[0u32; 2]), [mask]);
        let bindings = &[Buffers(vk::DescriptorType::STORAGE_BUFFER, &[seen.whole()])];
        let mut graphics = Graphics { bindings, ..Graphics::new(COVER, fragment, &[&target]) };
        graphics.multisample =
            graphics.multisample.sample_mask(&mask).sample_shading_enable(shades_samples).min_sample_shading(1.0);
        let pipeline = graphics.build(&gpu);
        gpu.render(&[&target], |commands| {
            gpu.bind(commands, pipeline);
            gpu.fill(commands, pipeline, 0.0, 0.0);
        });
        assert_eq!(seen.read::<u32>(), expected);
    }
}

#[test]
fn a_bias_of_one_step_wins_everywhere_on_a_slope() {
    let gpu = Gpu::new();
    let sloped = COVER.replace("1); }", "1); gl_Position.z += 0.11 * gl_Position.x + 0.013 * gl_Position.y; }");
    for format in [vk::Format::D16_UNORM, vk::Format::D24_UNORM_S8_UINT] {
        let (target, depth) = (gpu.target([64, 64]), gpu.image(ImageShape::new(format, [64, 64])));
        let mut graphics =
            Graphics { dynamic: &[Dynamic::DEPTH_BIAS], ..Graphics::new(&sloped, SOLID, &[&target, &depth]) };
        graphics.rasterization.depth_bias_enable = vk::TRUE;
        graphics.depth_stencil =
            graphics.depth_stencil.depth_test_enable(true).depth_write_enable(true).depth_compare_op(CompareOp::LESS);
        let pipeline = graphics.build(&gpu);
        gpu.render(&[&target, &depth], |commands| {
            gpu.bind(commands, pipeline);
            for steps in [0.0, 1.0] {
                unsafe { gpu.cmd_set_depth_bias(commands, -steps, 0.0, 0.0) };
                gpu.fill(commands, pipeline, steps, 0.5);
            }
        });
        assert_eq!(gpu.reds(&target).iter().filter(|&&red| red != 1.0).count(), 0, "{format:?}");
    }
}
