//! Arithmetic, bits, conversions and GLSL.std.450.

use qlpipe_mir::Literal;
use qlpipe_mir::interpret::{Interpreter, Isolated};
use qlpipe_spirv::Bindings;

use crate::control::{check_text, kernel_text};
use crate::rig::{assemble, both_forms, check_function, glsl, kernel, options, run, translated, try_translate};

#[test]
fn integers_take_their_sign_from_the_instruction() {
    check_function("int f(int x) { return x / 3 + int(uint(x) / 5u) + (x >> 1) + int(uint(x) >> 28); }", |x| {
        x / 3 + (x as u32 / 5) as i32 + (x >> 1) + (x as u32 >> 28) as i32
    });
    check_text("%result = OpSMod %int %five %x", &[(3, 2), (-3, -1), (-5, 0), (0, 0)]);
    check_text("%result = OpSRem %int %x %five", &[(-7, -2), (7, 2)]);
    check_text("%result = OpSDiv %int %five %x", &[(-2, -2), (0, 0)]);
    check_text("%less = OpULessThan %bool %x %five\n%result = OpSelect %int %less %one %zero", &[(-1, 0), (4, 1)]);
}

#[test]
fn bits() {
    let source = "int f(int x) {
        uint high, low, carry;
        umulExtended(uint(x), 0x80000003u, high, low);
        uint sum = uaddCarry(uint(x), 5u, carry);
        return bitfieldExtract(x, 1, 3) ^ bitfieldInsert(-1, x, 8, 4) ^ bitfieldReverse(x) ^ bitCount(x) << 12
            ^ findMSB(x) << 18 ^ findLSB(x) << 24 ^ int(high + low + sum + carry);
    }";
    check_function(source, |x| {
        let (product, (sum, carry)) = (u64::from(x as u32) * 0x8000_0003, (x as u32).overflowing_add(5));
        let mixed = ((product >> 32) + (product & 0xffff_ffff) + u64::from(sum) + u64::from(carry)) as i32;
        let highest = 31 - if x < 0 { x.leading_ones() } else { x.leading_zeros() } as i32;
        let lowest = if x == 0 { -1 } else { x.trailing_zeros() as i32 };
        let fields = x << 28 >> 29 ^ (!0xf00 | (x & 15) << 8);
        fields ^ x.reverse_bits() ^ (x.count_ones() as i32) << 12 ^ highest << 18 ^ lowest << 24 ^ mixed
    });
}

#[test]
fn other_widths() {
    let source = "#extension GL_EXT_shader_explicit_arithmetic_types : require
        int f(int x) {
            int64_t wide = int64_t(x) * 0x100000001L;
            i8vec4 bytes = unpack8(x * 0x01020304);
            float16_t rounded = float16_t(x) + float16_t(2048);
            return unpack32(wide).y + int(bytes.z) + int(pack16(bytes.xy)) + int(rounded) + int(double(x) * 0.5lf);
        }";
    check_function(source, |x| {
        let packed = x.wrapping_mul(0x0102_0304);
        let rounded = if x < 0 { 2048 + x } else { 2048 + 2 * (f64::from(x) / 2.0).round_ties_even() as i32 };
        ((i64::from(x) * 0x1_0000_0001) >> 32) as i32
            + i32::from((packed >> 16) as i8)
            + i32::from(packed as i16)
            + rounded
            + x / 2
    });
}

#[test]
fn matrices_that_are_not_square() {
    let source = "int f(int x) {
        mat2x3 m = mat2x3(x, 2, 3, 4, 5, 6);
        vec3 column = m * vec2(1, 10);
        vec2 row = vec3(1, 10, 100) * m;
        mat2 gram = transpose(m) * m;
        return int(column.x + 2 * column.z + 3 * row.x + 5 * row.y + 7 * gram[1][0] + outerProduct(column, row)[1][0]);
    }";
    check_function(source, |x| (x + 40) + 2 * 63 + 3 * (x + 320) + 5 * 654 + 7 * (4 * x + 28) + (x + 40) * 654);
}

#[test]
fn results_through_pointers() {
    let source = "int f(int x) {
        float whole; int exponent;
        float part = modf(x * 0.25, whole), significand = frexp(float(x), exponent);
        return int(4 * part) + 10 * int(whole) + 1000 * exponent + 10000 * int(ldexp(significand, exponent));
    }";
    check_function(source, |x| x % 4 + 10 * (x / 4) + 1000 * (32 - x.abs().leading_zeros() as i32) + 10000 * x);
}

/// Expressions of the `vec3`s `a` and `b` that are the same in both languages, but for their names.
const FORMULAS: &[(&str, &str)] = &[
    ("sin(a) + cos(b) * tan(a) - atan(a, b)", "sin(a) + cos(b) * tan(a) - atan2(a, b)"),
    ("pow(abs(a), b) + exp(a) * log2(abs(b)) + tanh(a)", ""),
    ("normalize(cross(a, b)) * length(a) + reflect(a, b) * distance(a, b)", ""),
    (
        "refract(normalize(a), normalize(b), 0.7) + faceforward(a, b, a)",
        "refract(normalize(a), normalize(b), 0.7) + face_forward(a, b, a)",
    ),
    ("mix(a, b, fract(a)) + smoothstep(a, a + 3.0, b) + step(a, b) + clamp(a, -1.0, 1.0) * sign(b)", ""),
    ("mod(a, b) + inversesqrt(abs(a)) + radians(b)", "mod(a, b) + inverse_sqrt(abs(a)) + radians(b)"),
    ("inverse(mat3(a, b, a * b)) * a + b * mat3(b, a, a) * determinant(mat3(a, b, a * a))", ""),
];

#[test]
fn qlang_gives_the_same_bits() {
    let inputs = [0.3_f32, -1.7, 2.9, 1.1, 0.45, -2.2].map(Literal::from);
    let (mut body, mut expected) = (String::new(), Vec::new());
    for (position, &(formula, in_qlang)) in FORMULAS.iter().enumerate() {
        body += &format!("r = floatBitsToInt({formula}); for (int i = 0; i < 3; i++) data[3 * {position} + i] = r[i];");
        let formula = if in_qlang.is_empty() { formula } else { in_qlang };
        let source = format!("@vertex fn main(a: Vec3, b: Vec3) -> Vec4 {{ vec4({formula}, 1.0) }}");
        let shader = qlpipe_lang::analyze("a.ql".as_ref(), &source, &qlpipe_lang::NoFiles).shader().unwrap().linked();
        let returned = Interpreter::new(&shader.module).run(shader.vertex.unwrap().function, &inputs, &mut Isolated);
        expected.extend(returned.unwrap().scalars[..3].iter().map(|it| it.bits() as u32));
    }
    let source = format!("layout(push_constant) uniform P {{ vec3 a; vec3 b; }}; void main() {{ ivec3 r; {body} }}");
    let [a, b, c, d, e, f] = inputs.map(|it| it.bits() as u32);
    let translation = translated(&[&glsl("comp", &kernel(1, &source))], Bindings::BySlot);
    assert_eq!(run(&translation, &[&vec![0; expected.len()]], &[a, b, c, 0, d, e, f]), expected);
}

#[test]
fn specialisation_reaches_sizes_and_branches() {
    let source = "layout(local_size_x_id = 0) in;
        layout(binding = 0) buffer Data { int data[]; };
        layout(constant_id = 1) const int N = 2;
        layout(constant_id = 2) const bool NEGATE = false;
        layout(constant_id = 3) const float SCALE = 1.0;
        void main() {
            int table[N * 2 + 1];
            int value = int(SCALE * table.length()) + int(gl_WorkGroupSize.x);
            data[gl_LocalInvocationIndex] = NEGATE ? -value : value;
        }";
    for module in both_forms("comp", source) {
        let with = |constants| {
            run(&try_translate(&[&module], &options(Bindings::BySlot), constants).unwrap(), &[&[0; 3]], &[])
        };
        assert_eq!(with(&[]), [6, 0, 0]);
        assert_eq!(with(&[(0, 2), (1, 5), (2, 1), (3, 0x4000_0000)]), [-24, -24, 0].map(i32::cast_unsigned));
    }
}

/// The `%result` of some assembly that has the 64-bit constants `%a` and `%b`, of type `%long`.
fn with_longs([a, b]: [u64; 2], body: &str) -> u32 {
    let declarations = format!(
        "%long = OpTypeInt 64 0
        %pair = OpTypeStruct %long %long
        %halves = OpTypeVector %int 2
        %a = OpConstant %long {a}
        %b = OpConstant %long {b}
        %zero ="
    );
    let header = "OpCapability Int64\n%glsl = OpExtInstImport \"GLSL.std.450\"\nOpMemoryModel";
    let text = kernel_text(body).replace("%zero =", &declarations).replace("OpMemoryModel", header);
    run(&translated(&[&assemble(&text)], Bindings::BySlot), &[&[0]], &[])[0]
}

#[test]
fn the_extended_product_of_64_bit_integers() {
    let values = [u64::MAX, 1 << 63, 0x7fff_ffff_ffff_fffd, 0xfedc_ba98_f654_3210];
    for (a, b) in (0..values.len()).flat_map(|first| values[first..].iter().map(move |&b| (values[first], b))) {
        let signed = i128::from(a.cast_signed()) * i128::from(b.cast_signed());
        for (op, product) in [("UMul", u128::from(a) * u128::from(b)), ("SMul", signed.cast_unsigned())] {
            let body = format!(
                "%product = Op{op}Extended %pair %a %b
                %high = OpCompositeExtract %long %product 1
                %both = OpBitcast %halves %high
                %result = OpVectorExtractDynamic %int %both"
            );
            let found = ["%zero", "%one"].map(|half| with_longs([a, b], &format!("{body} {half}")));
            assert_eq!(found, [(product >> 64) as u32, (product >> 96) as u32], "{op} {a:#x} {b:#x}");
        }
    }
}

#[test]
fn ldexp_takes_all_of_a_64_bit_exponent() {
    let body = "%base = OpConvertSToF %float %five
        %scaled = OpExtInst %float %glsl Ldexp %base %a
        %result = OpBitcast %int %scaled";
    let found = [2, 1 << 32, -1 << 32].map(|exponent: i64| with_longs([exponent.cast_unsigned(), 0], body));
    assert_eq!(found, [20.0, f32::INFINITY, 0.0].map(f32::to_bits));
}
