//! Variables, explicit layouts, accesses out of range, workgroup memory and atomics.

use qlpipe_spirv::Bindings;

use crate::rig::{both_forms, check_function, glsl, kernel, run, translated};

#[test]
fn aggregates_with_variable_indices() {
    let source = "struct Item { ivec2 pair; int list[3]; mat2 m; };
        const int PRIMES[5] = int[](2, 3, 5, 7, 11);
        void bump(inout Item item, int at) { item.list[at]++; }
        int f(int x) {
            Item items[4];
            for (int i = 0; i < 4; i++) items[i] = Item(ivec2(i, 10 * i), int[](i, 2 * i, 3 * i), mat2(1, 2, 3, 4));
            int a = x & 3, b = (x + 8) % 3, c = x >> 2 & 1;
            items[a].pair[c] += 100;
            items[a].m[c][a & 1] = 9;
            bump(items[a], b);
            Item copy = items[1];
            return copy.pair.y + 1000 * copy.list[2] + 10000 * int(items[3].m[1][c]) + 100000 * PRIMES[a + c];
        }";
    check_function(source, |x| {
        let (a, b, c) = (x & 3, (x + 8) % 3, x >> 2 & 1);
        let entry = if a == 3 && c == 1 { 9 } else { 3 + c };
        let copied = 10 + 100 * i32::from(a == 1 && c == 1) + 1000 * (3 + i32::from(a == 1 && b == 2));
        copied + 10000 * entry + 100_000 * [2, 3, 5, 7, 11][(a + c) as usize]
    });
}

#[test]
fn explicit_layouts() {
    let source = "struct Light { vec3 color; float power; vec2 uv; };
        layout(binding = 1, std140) uniform U {
            float first; float scalars[3]; Light lights[2]; mat3 by_column; layout(row_major) mat2x3 by_row;
        };
        layout(binding = 2, std430) buffer B { float header; vec3 points[]; };
        layout(push_constant) uniform P { layout(offset = 8) int one; };
        void main() {
            vec3 column = by_row[one];
            float found[] = { scalars[one], lights[one].power, lights[one].uv[one], by_column[one][2], column.x, column.z,
                by_row[0][one], points[one].y, points.length() };
            for (int i = 0; i < found.length(); i++) data[i] = int(found[i]);
        }";
    // Each float is its own offset in bytes.
    let offsets: Vec<_> = (0..64).map(|word| (4.0 * word as f32).to_bits()).collect();
    for module in both_forms("comp", &kernel(1, source)) {
        let found = run(&translated(&[&module], Bindings::BySlot), &[&[0; 9], &offsets, &offsets[..19]], &[0, 0, 1]);
        assert_eq!(found, [32, 108, 116, 152, 180, 212, 192, 36, 3]);
    }
}

#[test]
fn constant_tables_of_small_types_keep_their_values() {
    let source = "#extension GL_EXT_shader_explicit_arithmetic_types : require
        const float16_t HALVES[2] = float16_t[](-2.5hf, 0.25hf);
        const int16_t SHORTS[2] = int16_t[](-300s, 7s);
        int f(int x) { return int(4 * float(HALVES[x & 1])) + int(SHORTS[x >> 1 & 1]); }";
    check_function(source, |x| [-10, 1][(x & 1) as usize] + [-300, 7][(x >> 1 & 1) as usize]);
}

#[test]
fn small_types_and_arrays_of_buffers() {
    let source = "#extension GL_EXT_shader_explicit_arithmetic_types : require
        layout(binding = 1) uniform U { u16vec4 shorts; i8vec4 bytes; } u[2];
        layout(binding = 3) buffer B { float16_t halves[]; } b[2];
        void main() {
            int i = data[0];
            data[0] = int(u[i].shorts[3]);
            data[1] = int(u[1 - i].bytes[i]);
            data[2] = int(b[i].halves[i]);
        }";
    let bindings: [&[u32]; 5] = [&[1, 0, 0], &[0, 0, 0xfe00], &[0, 0x1234_0000, 0], &[0], &[0x4500_0000]];
    for module in both_forms("comp", &kernel(1, source)) {
        assert_eq!(
            run(&translated(&[&module], Bindings::BySlot), &bindings, &[]),
            [0x1234, (-2_i32).cast_unsigned(), 5]
        );
    }
}

#[test]
fn out_of_range_reads_give_zero_and_writes_are_dropped() {
    let source = "layout(binding = 1) uniform U { ivec4 vectors[2]; ivec4 unbound; };
        layout(binding = 2) buffer B { int header; int list[]; };
        shared int group[2], neighbour;
        void main() {
            int i = data[0], own[2][2] = { { 1, 2 }, { 3, 4 } }, large[100];
            ivec2 pair = ivec2(5, 6);
            neighbour = 7;
            own[0][i] = pair[i] = group[i] = list[i] = large[50 * i] = 99;
            data[0] = own[0][i] | pair[i] | group[i] | list[i] | vectors[i].x | unbound.x | large[50 * i] | large[3];
            data[1] = own[0][0] + own[0][1] + own[1][0] + own[1][1] + pair.x + pair.y + neighbour + header + list[0];
        }";
    let translation = translated(&[&glsl("comp", &kernel(1, source))], Bindings::BySlot);
    for index in [2, -1, 1 << 30 | 2, i32::MIN + 4] {
        assert_eq!(run(&translation, &[&[index.cast_unsigned(), 0], &[9; 8], &[100, 1000]], &[]), [0, 1128], "{index}");
    }
}

#[test]
fn barriers_and_atomics() {
    let source = "struct Cell { bool is_odd; int value; };
        shared Cell cells[8];
        shared uint largest;
        void main() {
            int i = int(gl_LocalInvocationIndex);
            cells[i] = Cell((i & 1) == 1, data[i]);
            if (i == 0) largest = 0;
            barrier();
            atomicMax(largest, uint(i - 1));
            atomicMin(data[8], i - 1);
            atomicAdd(data[9], i);
            atomicCompSwap(data[10], 3, 4);
            data[i] = cells[7 - i].is_odd ? cells[7 - i].value : 0;
            barrier();
            data[11] = int(largest);
        }";
    for module in both_forms("comp", &kernel(8, source)) {
        let found = run(&translated(&[&module], Bindings::BySlot), &[&[1, 2, 3, 4, 5, 6, 7, 8, 0, 0, 3, 0]], &[]);
        assert_eq!(found, [8, 0, 6, 0, 4, 0, 2, 0, u32::MAX, 28, 4, u32::MAX]);
    }
}

#[test]
fn an_array_is_zero_until_its_one_store() {
    let source = "int global[2];
        int peek(int i) { return global[i]; }
        void main() {
            int i = data[0], early[2], maybe[2];
            data[0] = early[i] + peek(i);
            early = int[](1, 2);
            global = int[](3, 4);
            if (i == 0) maybe = int[](5, 6);
            data[1] = early[i] + 10 * peek(i) + 100 * maybe[i];
        }";
    let translation = translated(&[&glsl("comp", &kernel(1, source))], Bindings::BySlot);
    assert_eq!(run(&translation, &[&[1, 0]], &[]), [0, 42]);
    assert_eq!(run(&translation, &[&[0, 0]], &[]), [0, 531]);
}
