//! What the generated instructions are. Most tests only read them, so any x86-64 CPU can check every width.

#![cfg(target_arch = "x86_64")]

use crate::rig::*;
use qlpipe::*;
use qlpipe_jit::Artifact;

fn text_of(artifact: Artifact, source: &str, width: Width) -> String {
    let renderer = any_renderer();
    let builder = renderer.pipeline(&shader(&[source]));
    let text = builder.generate(Machine::new(width), |specification| specification.emit(artifact));
    String::from_utf8(text.unwrap()).unwrap()
}

fn assembly(source: &str, width: Width) -> String {
    text_of(Artifact::Assembly, source, width)
}

/// The mnemonic, without AVX's `v`, and the operands.
fn instruction(line: &str) -> (&str, &str) {
    let (mnemonic, operands) = line.trim().split_once(char::is_whitespace).unwrap_or((line.trim(), ""));
    (mnemonic.trim_start_matches('v'), operands.trim())
}

/// The lines from each label to a later jump back to it.
fn loops<'a>(lines: &'a [&'a str]) -> impl Iterator<Item = &'a [&'a str]> {
    lines.iter().enumerate().filter_map(|(end, line)| {
        let (mnemonic, label) = instruction(line);
        let start = lines[..end].iter().position(|line| line.split_once(':').is_some_and(|(own, _)| own == label))?;
        mnemonic.starts_with('j').then(|| &lines[start..end])
    })
}

#[test]
fn a_loop_is_packed_arithmetic_on_the_widest_registers() {
    let source = "@fragment fn shade(@position pixel: Vec4) -> Vec4 {
        var x = pixel.x
        while x > 2.0 { x = sqrt(x * pixel.y + 1.0) - 3.0 * x }
        vec4(x)
    }";
    for (width, own, wider) in
        [(Width::Bits128, "xmm", "ymm"), (Width::Bits256, "ymm", "zmm"), (Width::Bits512, "zmm", "tmm")]
    {
        let text = assembly(source, width);
        let lines: Vec<_> = text.lines().collect();
        let body =
            loops(&lines).filter(|body| body.iter().any(|line| line.contains("sqrt"))).min_by_key(|body| body.len());
        let body: Vec<_> = body.expect("the square root is in a loop").iter().map(|line| instruction(line)).collect();
        for operation in ["mul", "add", "sqrt"] {
            let packed: Vec<_> = body.iter().filter(|(mnemonic, _)| *mnemonic == format!("{operation}ps")).collect();
            assert!(
                !packed.is_empty() && packed.iter().all(|(_, operands)| operands.contains(own)),
                "{operation} in {body:#?}"
            );
            assert!(body.iter().all(|(mnemonic, _)| *mnemonic != format!("{operation}ss")), "{operation} in {body:#?}");
        }
        assert!(!text.contains(wider));
    }
}

#[test]
fn a_short_loop_is_unrolled_and_what_its_iterations_share_is_computed_once() {
    let count = |body: &str, wanted: &str| {
        let source =
            format!("@fragment fn shade(@position pixel: Vec4) -> Vec4 {{ var x = pixel.x\n{body}\nvec4(x) }}");
        assembly(&source, Width::Bits256).lines().filter(|line| instruction(line).0 == wanted).count()
    };
    // A division by a counter that halves is then a multiplication.
    let halving = |end| format!("var by = 2.0\nwhile by > {end} {{ x += sqrt(x) / by\nby *= 0.5 }}");
    assert_eq!(count(&halving("0.3"), "divps"), 0);
    assert!(count(&halving("1e-9"), "divps") > 0);
    let once = count("x += sin(pixel.y)", "pslld");
    assert!(once > 0);
    assert_eq!(count("for step in 0..3 { x += sin(pixel.y) + sin(pixel.y) }", "pslld"), once);
}

#[test]
fn nested_loops_with_branches_are_not_all_unrolled() {
    let level = "for _ in 0..8 { if x > 0.5 { x -= y\nif x > 1.5 { x -= y\nif x > 2.5 { x -= y\nif x > 3.5 { x -= y\n";
    let source = format!(
        "@fragment fn shade(@position pixel: Vec4) -> Vec4 {{ var x = pixel.x\nlet y = pixel.y\n{}{}{}\nvec4(x) }}",
        level.repeat(3),
        "x = x * 0.37 + y\n".repeat(14),
        "}".repeat(15)
    );
    // All 512 copies would have 28,672 multiplications in four registers.
    let code = assembly(&source, Width::Bits256);
    assert!(code.lines().filter(|line| instruction(line).0 == "mulps").count() < 2000);
}

#[test]
fn maths_uses_no_fused_or_estimated_instruction_and_no_library() {
    let source = "@uniform static image: Texture2D
    @uniform static time: F32
    @fragment fn shade(@position pixel: Vec4) -> Vec4 {
        let (x, y) = (pixel.x, pixel.y)
        let rounded = floor(x) + ceil(y) + trunc(x * y) + round(x / y) + round_even(y / x) + x % y + mod(y, x) + floor(time)
        let curved = sin(x) * cos(time) + tan(y) + atan2(y, x) + pow(x, y) + exp(x) + log(y) + tanh(x) + asin(y)
        let wide = (floor(x as F64 * 0.3) + (x as F64) % (y as F64)) as F32
        vec4(normalize(pixel.xyz).x, fma(x, y, rounded), curved / x + inverse_sqrt(y), wide) + image.sample(pixel.xy)
    }";
    for width in Width::ALL {
        for line in assembly(source, width).lines() {
            let (mnemonic, operands) = instruction(line);
            let is_inexact =
                ["fmadd", "fmsub", "fnmadd", "fnmsub", "rcp", "rsqrt"].iter().any(|start| mnemonic.starts_with(start));
            let leaves = mnemonic.starts_with("call") || (mnemonic.starts_with("jmp") && !operands.starts_with(".L"));
            assert!(!is_inexact && !leaves, "{width}: {line}");
        }
    }
}

#[test]
fn bits_that_are_merged_in_some_lanes_keep_their_places() {
    let shader = shader(&["@fragment fn shade(@position pixel: Vec4) -> Vec4 {
        let (x, y) = (pixel.x as U32 * 37, pixel.x as U32 * 101)
        let (wide, other) = (x as U64 * 3, y as U64 * 5)
        let first = if y & 4 == 0 { (x & 51) | (y & !51) } else { x }
        let second = if y & 8 == 0 { (x & 60) + (y & !60) } else { y }
        let third = if y & 2 == 0 { (wide & 51) | (other & !51) } else { wide }
        vec4(first as F32, second as F32, third as F32, 0)
    }"]);
    on_every_shape(|renderer| {
        let image = render(renderer, [64, 1], &[Draw::new(&float_pipeline(renderer, &shader).build().unwrap())]);
        assert_pixels(&image, 0.0, |column, _| {
            let (x, y) = (column * 37, column * 101);
            let merge = |bit: u32, a: u32, b: u32, mask: u32, kept: u32| {
                (if y & bit == 0 { a & mask | b & !mask } else { kept }) as f32
            };
            glam::vec4(merge(4, x, y, 51, x), merge(8, x, y, 60, y), merge(2, 3 * x, 5 * y, 51, 3 * x), 0.0)
        });
    });
}

#[test]
fn uniform_work_in_a_loop_is_looked_up() {
    let source = "@uniform static lights: I32
    @fragment fn shade(@position pixel: Vec4) -> Vec4 {
        var sum = 0.0
        for light in 0..lights { sum += sqrt(pixel.x * sin(light as F32) * exp(-light as F32)) }
        vec4(sum)
    }";
    let text = assembly(source, Width::Bits256);
    let lines: Vec<_> = text.lines().collect();
    let body = loops(&lines).filter(|body| body.iter().any(|line| line.contains("sqrt"))).min_by_key(|body| body.len());
    let body = body.expect("the square root is in a loop");
    assert!(body.iter().all(|line| instruction(line).0 != "mulss"), "{body:#?}");
}

#[test]
fn long_work_on_a_cell_has_a_scalar_version_and_short_work_has_none() {
    let has_scalar_root = |of_cell: &str| {
        let source = format!(
            "@fragment fn shade(@position pixel: Vec4) -> Vec4 {{
                let (cell, index) = (floor(pixel.x / 40.0), (pixel.y / 40.0) as U32)
                vec4(sqrt({of_cell}) * pixel.y)
            }}"
        );
        let text = assembly(&source, Width::Bits256);
        assert!(text.contains("sqrtps"));
        text.contains("sqrtss")
    };
    assert!(has_scalar_root("sin(cell) * cos(3.0 * cell)"));
    assert!(has_scalar_root("exp(cell) * log(cell) + (cell as U64 * 0x9e3779b97f4a7c15 >> 40) as F32"));
    assert!(has_scalar_root("[[0.1, 0.2, 0.3], [0.4, 0.5, 0.6]][index % 2][index % 3] + exp(index as F32)"));
    assert!(!has_scalar_root("3.0 * cell + 1.0"));
}

#[test]
fn a_clamped_index_has_a_vector_access_and_a_scrambled_one_has_none() {
    let loads_vector = |index: &str| {
        let source = format!(
            "@uniform static items: Buffer[F32]
            @uniform static last: U32
            @compute @workgroup_size(64) fn sum(@global_id id: U32) {{ items[id * id] = items[{index}] }}"
        );
        text_of(Artifact::Ir, &source, Width::Bits256).contains("load <8 x float>")
    };
    assert!(loads_vector("min(id, last)") && loads_vector("id % last"));
    assert!(!loads_vector("min(id ^ last, last)"));
}

#[test]
fn a_short_run_of_early_returns_has_no_branches_and_a_long_one_keeps_them() {
    let jumps = |body: &str| {
        let source = format!(
            "fn f(x: F32, y: F32) -> F32 {{ {body} }}
            @fragment fn shade(@position pixel: Vec4) -> Vec4 {{ vec4(f(pixel.x, pixel.y)) }}"
        );
        assembly(&source, Width::Bits256).lines().filter(|line| instruction(line).0.starts_with('j')).count()
    };
    let returns = |of: &str| {
        let arms = (1..5).map(|n| format!("if x < {n}.5 {{ if y > {n}.0 {{ return {of}(y + {n}.0) * x }} }}\n"));
        jumps(&format!("{}x", arms.collect::<String>()))
    };
    assert_eq!(returns("sqrt"), jumps("x * y"));
    assert!(returns("asinh") > jumps("x * y"));
}

#[test]
fn work_that_only_one_arm_uses_follows_the_branch() {
    let source = "@fragment fn shade(@position pixel: Vec4) -> Vec4 {
        let far = normalize(sqrt(pixel.xyz + 1.0))
        if pixel.x < 9.0 { return vec4(1.0) }
        vec4(exp(far), 1.0)
    }";
    let text = assembly(source, Width::Bits256);
    let mnemonics: Vec<_> = text.lines().map(|line| instruction(line).0).collect();
    let test = mnemonics.iter().position(|&it| it == "cmpltps" || it == "cmpnltps").unwrap();
    let root = mnemonics.iter().position(|&it| it == "sqrtps").unwrap();
    assert!(test < root && mnemonics[test..root].iter().any(|it| it.starts_with('j')), "{text}");
}

#[test]
fn a_sample_with_a_shortcut_is_still_shared_and_hoisted_out_of_loops() {
    let conversions = |body: &str| {
        let source = format!(
            "@uniform static image: Texture2D
            @uniform static lights: I32
            @fragment fn shade(@position pixel: Vec4) -> Vec4 {{ let uv = pixel.xy / 99.0\n{body} }}"
        );
        let (renderer, sampler) = (any_renderer(), Sampler::new(Filter::Bilinear, Wrap::Clamp));
        let builder = renderer.pipeline(&shader(&[&source])).texture("image", Format::Rgba16Float, sampler);
        let text = builder.generate(Machine::new(Width::Bits256), |it| it.emit(Artifact::Assembly)).unwrap();
        let text = String::from_utf8(text).unwrap();
        let is_conversion = |line: &&str| instruction(line).0 == "cvtph2ps";
        let before_root = text.lines().take_while(|line| !line.contains("sqrtps"));
        (text.lines().filter(is_conversion).count(), before_root.filter(is_conversion).count())
    };
    let (once, _) = conversions("image.sample(uv)");
    assert!(once > 0);
    assert_eq!(conversions("vec4(image.sample(uv).xy, image.sample(uv).zw)").0, once);
    let in_loop =
        "var sum = pixel\nfor light in 0..lights { sum = sqrt(sum)\nsum += image.sample_level(uv, 0.0) }\nsum";
    assert_eq!(conversions(in_loop), (once, once));
}

#[test]
fn a_bounded_angle_has_no_code_for_huge_ones() {
    // Only their reduction multiplies integers.
    let reduces_huge_angles = |angle: &str| {
        let source = format!("@fragment fn shade(@position pixel: Vec4) -> Vec4 {{ vec4(sin({angle})) }}");
        assembly(&source, Width::Bits256).contains("pmuludq")
    };
    let angles = ["pixel.x", "12.0 * atan2(pixel.y, pixel.x)", "6.3 * fract(pixel.x)", "4e4 * fract(pixel.x)"];
    assert_eq!(angles.map(reduces_huge_angles), [true, false, false, true]);
}

#[test]
fn iterations_are_paired_only_if_their_roots_are_independent() {
    let roots = |step: &str| {
        let source = format!(
            "@uniform static count: I32
            @fragment fn shade(@position pixel: Vec4) -> Vec4 {{ var x = 0.0\nfor i in 0..count {{ {step} }}\nvec4(x) }}"
        );
        assembly(&source, Width::Bits256).matches("sqrtps").count()
    };
    // Two iterations, and the last of an odd number.
    assert_eq!(roots("x += sqrt(pixel.x + i as F32)"), 3 * roots("x += sqrt(pixel.x + x)"));
}

#[test]
fn long_straight_code_is_broken_up_by_jumps() {
    let jumps = |steps: usize| {
        let source = format!(
            "@fragment fn shade(@position pixel: Vec4) -> Vec4 {{ var x = pixel.x\n{}vec4(x) }}",
            "x = x * pixel.y + 0.5\n".repeat(steps)
        );
        assembly(&source, Width::Bits256).lines().filter(|line| instruction(line).0 == "jmp").count()
    };
    // A short kernel fits the op cache, and needs none. The long one has 3,200 operations.
    assert_eq!(jumps(50), jumps(1));
    assert!(jumps(400) >= jumps(1) + 32);
}

#[test]
fn a_comparison_is_made_just_before_its_use() {
    let source = "@fragment fn shade(@position pixel: Vec4) -> Vec4 {
        let is_left = pixel.x < pixel.y
        let root = sqrt(sqrt(pixel.x) + 1.0)
        vec4(if is_left { root } else { root * 3.0 })
    }";
    let text = text_of(Artifact::Ir, source, Width::Bits256);
    let last_root = text.rfind("call <8 x float> @llvm.sqrt").unwrap();
    assert!(text.find("fcmp olt <8 x float>").unwrap() > last_root, "{text}");
}

#[test]
fn only_a_growing_power_of_two_is_replaced_by_its_reciprocal() {
    let divides = |(first, step): (&str, &str)| {
        let source = format!(
            "@uniform static count: I32
            @fragment fn shade(@position pixel: Vec4) -> Vec4 {{
                var (x, by) = (pixel.x, {first})
                for _ in 0..count {{ x += sqrt(x) / by\nby {step} }}
                vec4(x)
            }}"
        );
        assembly(&source, Width::Bits256).contains("divps")
    };
    assert_eq!([("1.0", "+= by"), ("0.25", "*= 4.0")].map(divides), [false; 2]);
    assert_eq!([("3.0", "+= by"), ("1.0", "*= 3.0"), ("1.0", "*= 0.5"), ("1.0", "+= 2.0")].map(divides), [true; 4]);
}

#[test]
fn adding_zero_is_dropped_only_where_the_sign_is() {
    let adds_zero = |value: &str| {
        let source = format!(
            "@uniform static scale: F32
            @fragment fn shade(@position pixel: Vec4) -> Vec4 {{ vec4({value}) }}"
        );
        let text = text_of(Artifact::Ir, &source, Width::Bits256);
        text.lines().any(|line| line.contains("fadd <8 x float>") && line.contains("zeroinitializer"))
    };
    assert_eq!(["abs(pixel.x * scale + 0.0)", "1.0 / (pixel.x * scale + 0.0)"].map(adds_zero), [false, true]);
}

#[test]
fn conversions_and_floors_test_all_registers_for_overflow_at_once() {
    let tests = |value: &str, width| {
        let source = format!("@fragment fn shade(@position pixel: Vec4) -> Vec4 {{ vec4({value}) }}");
        text_of(Artifact::Ir, &source, width).lines().filter(|line| line.starts_with("exact")).count()
    };
    assert_eq!(Width::ALL.map(|width| tests("sqrt(pixel.x) as I32 as F32", width)), [1, 1, 0]);
    assert_eq!(Width::ALL.map(|width| tests("floor(sqrt(pixel.x))", width)), [1, 0, 0]);
}

#[test]
fn long_arithmetic_is_cut_into_scheduling_regions() {
    let labels = |steps: usize, width| {
        let source = format!(
            "@fragment fn shade(@position pixel: Vec4) -> Vec4 {{ var x = pixel.x\n{}vec4(x) }}",
            "x = x * pixel.y + 0.5\n".repeat(steps)
        );
        text_of(Artifact::Ir, &source, width).matches("call void @llvm.codeview.annotation").count()
    };
    assert_eq!(Width::ALL.map(|width| labels(5, width)), [0; 3]);
    assert_eq!(Width::ALL.map(|width| labels(125, width)), [12, 8, 2]);
}
