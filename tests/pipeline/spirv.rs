//! What only SPIR-V asks of a pipeline: tests before the fragment stage, and subgroups in it.

#[allow(dead_code, reason = "the front end's own tests use the rest")]
#[path = "../../spirv/tests/spirv/tools.rs"]
mod tools;

use crate::rig::*;
use qlpipe::glam::vec4;
use qlpipe::*;

/// As glslang writes it, and optimised. With no vertex stage it covers the image at a depth of 0.
fn fragment_shaders(source: &str) -> [Shader; 2] {
    tools::both_forms("frag", source)
        .map(|bytes| Shader::from_spirv("a.spv", &bytemuck::pod_collect_to_vec(&bytes)).unwrap())
}

#[test]
fn early_tests_hide_side_effects_and_write_depth_despite_a_discard() {
    let shaders = fragment_shaders(
        "layout(early_fragment_tests) in;
        layout(binding = 0) buffer Counts { uint all[]; } counts;
        layout(location = 0) out vec4 color;
        void main() {
            atomicAdd(counts.all[0], 1);
            if (gl_FragCoord.x > 4) discard;
            color = vec4(1);
            gl_FragDepth = 0.75;
        }",
    );
    let stored = [1.0, 0.0, 0.5, 0.0, 0.0, 1.0, 1.0_f32];
    on_every_shape(|renderer| {
        for shader in &shaders {
            let counts = Buffer::zeroed(4).unwrap();
            let pipeline = float_pipeline(renderer, shader).depth(Depth::LESS).build().unwrap();
            let draw = Draw::new(&pipeline).with("counts", &counts).unwrap();
            let mut images =
                [Image::new(7, 1, Format::Rgba32Float), Image::from_pixels(7, 1, Format::Depth32Float, &stored)]
                    .map(Result::unwrap);
            render_over(renderer, &mut images, &[draw.clone(), draw.clone()]);
            assert_eq!(counts.read::<u32>(), [4]);
            assert_pixels(&images[0], 0.0, |x, _| lit(x == 0 || x == 2));
            assert_eq!(images[1].floats(), [0.0; 7]);

            let pipeline = float_pipeline(renderer, shader).depth(Depth::LESS).samples(Samples::Four).build().unwrap();
            let draw = Draw::new(&pipeline).with("counts", &counts).unwrap();
            let image = render(renderer, [7, 3], &[draw.clone(), draw]);
            assert_eq!(counts.read::<u32>(), [4 + 21]);
            assert_pixels(&image, 0.0, |x, _| lit(x < 4));
        }
    });
}

#[test]
fn early_tests_write_nothing_where_the_pipeline_has_removed_coverage() {
    let shaders = fragment_shaders(
        "layout(early_fragment_tests) in;
        layout(location = 0) out vec4 color;
        void main() { color = vec4(1); }",
    );
    on_every_shape(|renderer| {
        for shader in &shaders {
            // The second draw passes only at the samples whose depth the first has left alone.
            let draws = [0b0001, 0b0111].map(|mask| {
                let builder = float_pipeline(renderer, shader).depth(Depth::LESS).samples(Samples::Four);
                Draw::new(&builder.sample_mask(mask).build().unwrap())
            });
            assert_pixels(&render(renderer, [7, 3], &draws), 0.0, |_, _| 0.75 * lit(true) + 0.25 * lit(false));
        }
    });
}

#[test]
fn a_shader_that_sees_its_coverage_before_early_tests_runs_only_where_they_pass() {
    // It counts the samples that it is given. Where the flag is set, it never ends.
    let shaders = fragment_shaders(
        "layout(early_fragment_tests) in;
        layout(binding = 0) buffer Counts { uint samples; uint never_ends; } counts;
        layout(location = 0) out vec4 color;
        void main() {
            atomicAdd(counts.samples, bitCount(gl_SampleMaskIn[0]));
            color = vec4(1);
            while (counts.never_ends != 0) color += dFdx(gl_FragCoord.x);
        }",
    );
    on_every_shape(|renderer| {
        for shader in &shaders {
            let pipeline = float_pipeline(renderer, shader).depth(Depth::LESS).samples(Samples::Four).build().unwrap();
            let [seen, hidden] = [0u32, 1].map(|never_ends| Buffer::new(&[0, never_ends]).unwrap());
            let draws = [&seen, &hidden].map(|counts| Draw::new(&pipeline).with("counts", counts).unwrap());
            assert_pixels(&render(renderer, [301, 99], &draws), 0.0, |_, _| lit(true));
            assert_eq!([seen.read::<u32>()[0], hidden.read::<u32>()[0]], [4 * 301 * 99, 0]);
        }
    });
}

#[test]
fn a_fragments_subgroup_is_its_quad() {
    let shaders = fragment_shaders(
        "#extension GL_KHR_shader_subgroup_arithmetic : require
        #extension GL_KHR_shader_subgroup_quad : require
        layout(location = 0) out vec4 color;
        void main() {
            int number = int(gl_FragCoord.x) + 100 * int(gl_FragCoord.y);
            color = vec4(gl_SubgroupInvocationID, subgroupQuadSwapVertical(number), subgroupAdd(int(gl_HelperInvocation)), 0);
            if (number % 3 != 0) color.w = subgroupAdd(number);
        }",
    );
    on_every_shape(|renderer| {
        for shader in &shaders {
            let image = render(renderer, [37, 6], &[Draw::new(&float_pipeline(renderer, shader).build().unwrap())]);
            assert_pixels(&image, 0.0, |x, y| {
                let quad = [0, 1, 100, 101].map(|offset| (x & !1) + 100 * (y & !1) + offset);
                let sum = if (x + 100 * y) % 3 == 0 { 0 } else { quad.iter().filter(|&it| it % 3 != 0).sum() };
                vec4(
                    (x % 2 + y % 2 * 2) as f32,
                    (x + 100 * (y ^ 1)) as f32,
                    if x == 36 { 2.0 } else { 0.0 },
                    sum as f32,
                )
            });
        }
    });
}
