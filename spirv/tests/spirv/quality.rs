//! The shape of the MIR, on which the speed of generated code depends.

use qlpipe_mir::{Body, Statement, statements};
use qlpipe_spirv::Bindings;

use crate::rig::{both_forms, check_function, glsl, kernel, translated};

fn bodies(source: &str) -> [Body; 2] {
    let source =
        format!("layout(binding = 0) uniform U {{ int n; vec4 v; }}; layout(location = 0) out vec4 color; {source}");
    both_forms("frag", &source).map(|module| {
        let shader = translated(&[&module], Bindings::ByName).shader;
        shader.module.functions[shader.fragment.unwrap().function].body.clone().unwrap()
    })
}

#[test]
fn straight_code_keeps_no_variables() {
    let source = "struct Ray { vec3 origin; float lengths[3]; };
        float at(Ray ray, int i) { return ray.lengths[i] + ray.origin.y; }
        void main() { Ray ray = Ray(v.xyz, float[](v.w, 2 * v.w, 3 * v.w)); color = vec4(at(ray, 0), at(ray, 2), 0, 1); }";
    for body in bodies(source) {
        assert_eq!((body.locals.len(), body.arrays.len()), (0, 0));
    }
}

#[test]
fn a_float_that_comes_straight_back_from_an_integer_costs_nothing() {
    let sizes = |product| {
        let source = format!("void main() {{ color = {product} + v; }}");
        bodies(&source).map(|body| statements(&body.block).count())
    };
    assert_eq!(sizes("uintBitsToFloat(floatBitsToUint(v * v))"), sizes("v * v"));
}

#[test]
fn a_constant_table_is_not_copied() {
    let source = "const vec2 TAPS[3] = vec2[](vec2(1, 2), vec2(3, 4), vec2(5, 6));
        float weights[3] = float[](0.25, 0.5, 0.25);
        void main() { color = vec4(TAPS[n], weights[n], 1); }";
    for body in bodies(source) {
        assert!(body.arrays.is_empty());
    }
}

#[test]
fn counted_loops_have_bounds() {
    let source = "float sum(int count) { float s = 0; for (int i = 0; i < count; i++) s += sin(s + v.x); return s; }
        void main() {
            color = vec4(sum(7));
            for (int i = -2; i <= 2; i++) { if (color.x > v.y) continue; color *= v; if (color.y > 9) break; }
            for (float t = 1; t < 100; t *= 2) color += t;
            int k = 3;
            do color *= color; while (--k > 0);
            for (int i = 0; i < 8; i++) if (color.x-- > 0) i--;
            color += sum(n);
        }";
    for body in bodies(source) {
        let bound = |it: &Statement| if let Statement::Loop { bound, .. } = *it { Some(bound) } else { None };
        let bounds: Vec<_> = statements(&body.block).filter_map(bound).collect();
        assert_eq!(bounds, [Some(7), Some(5), Some(7), Some(2), None, None]);
    }
}

#[test]
fn a_loop_that_counts_towards_a_limit_is_not_priced_as_an_endless_one() {
    for (header, is_endless) in [
        ("for (int i = 0; i < n; i++)", false),
        ("for (int i = n; i >= 0; i -= 3)", false),
        ("for (uint i = uint(n); 7 < i; i--)", false),
        ("for (int i = n; i <= 5000 && i != 7; i += 2)", false),
        ("for (int i = 0; i < n; i--)", true),
        ("for (uint i = uint(n); i >= uint(v.x); i--)", true),
        ("for (int i = 0; i < 9; i += n)", false),
        ("for (int i = 0; i < 9; i -= n)", true),
        ("for (int i = 0; i != n; i++)", false),
        ("for (int i = 2; i <= n; i <<= 1)", false),
        ("for (int i = 2; i <= n; i *= 3)", false),
        ("for (int i = n; i > 0; i >>= 1)", false),
        ("for (int i = n; i < 9; i /= 2)", true),
        ("for (int i = 0; i != n; i += 2)", true),
        ("for (int i = 0; i < n || i != 7; i++)", true),
        ("for (float t = 0; t < v.x; t++)", true),
    ] {
        for body in bodies(&format!("void main() {{ color = v; {header} color = sin(color); }}")) {
            let budget = |it: &Statement| if let Statement::Loop { budget, .. } = *it { budget } else { None };
            assert_eq!(statements(&body.block).find_map(budget).unwrap().may_be_endless, is_endless, "{header}");
        }
    }
}

#[test]
fn a_long_array_is_copied_in_a_loop() {
    let source = "void add(inout int all[500], int at) { all[at] += at; }
        int f(int x) { int all[500]; all[499] = x; all[7] = 1; add(all, 7); add(all, x & 7 | 8); return all[7] + all[499]; }";
    check_function(source, |x| 8 + x);
    let module = glsl("comp", &kernel(1, &format!("{source} void main() {{ data[0] = f(data[0]); }}")));
    let shader = translated(&[&module], Bindings::BySlot).shader;
    let body = shader.module.functions[shader.compute.unwrap().function].body.as_ref().unwrap();
    assert!(statements(&body.block).count() < 200);
}
