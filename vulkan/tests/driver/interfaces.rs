//! What passes from a vertex stage to a fragment stage, and where it is interpolated.

use crate::rig::{COVER, Gpu, Graphics, Image};

fn draw(gpu: &Gpu, vertex: &str, fragment: &str, target: &Image) {
    let pipeline = Graphics::new(vertex, fragment, &[target]).build(gpu);
    gpu.render(&[target], |commands| {
        gpu.bind(commands, pipeline);
        gpu.fill(commands, pipeline, 0.0, 0.0);
    });
}

#[test]
fn integers_of_64_bits_take_two_components_each() {
    let gpu = Gpu::new();
    let declare = |way| {
        format!(
            "#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
            layout(location = 0) flat {way} i64vec3 wide[2];
            layout(location = 4) flat {way} int narrow;
            layout(location = 4, component = 2) flat {way} uint64_t beside;\n"
        )
    };
    let stores = "1); wide[0] = i64vec3(1, -2, 3) << 40; wide[1] = wide[0] + 7; narrow = 5; beside = 0x600000009ul; }";
    let fragment = "layout(location = 0) out vec4 result;
        void main() { result = vec4(wide[0].y >> 40, wide[1].z - (3l << 40), narrow, (beside >> 32) * uint(beside)); }";
    let target = gpu.target([1, 1]);
    draw(&gpu, &(declare("out") + &COVER.replace("1); }", stores)), &(declare("in") + fragment), &target);
    assert_eq!(gpu.pixels(&target), [[-2.0, 7.0, 5.0, 54.0]]);
}

#[test]
fn neighbours_interpolate_different_elements_at_an_offset() {
    let gpu = Gpu::new();
    // Element `i` is `100 * i` more than the position in pixels.
    let stores = "1); for (int i = 0; i < 4; i++) xs[i] = 100 * i + 2 * gl_Position.x + 2; }";
    let vertex = format!("layout(location = 0) out float xs[4]; {}", COVER.replace("1); }", stores));
    let fragment = "layout(location = 0) in float xs[4];
        layout(location = 0) out vec4 result;
        void main() {
            int i = int(gl_FragCoord.x);
            result = vec4(0);
            if (i != 2) result = vec4(interpolateAtOffset(xs[i], vec2(0.25, 0)));
        }";
    let target = gpu.target([4, 1]);
    draw(&gpu, &vertex, fragment, &target);
    let (seen, expected) = (gpu.reds(&target), [0.75, 101.75, 0.0, 303.75]);
    assert!(seen.iter().zip(expected).all(|(seen, expected)| (seen - expected).abs() < 1e-3), "{seen:?}");
}

#[test]
fn in_perspective_a_varying_at_a_sample_is_the_one_that_the_sample_is_shaded_with() {
    let gpu = Gpu::new();
    let stores = "1); gl_Position *= 1 + 3 * gl_VertexIndex; value = gl_VertexIndex; }";
    let vertex = format!("layout(location = 0) out float value; {}", COVER.replace("1); }", stores));
    let fragment = "layout(location = 0) sample in float value;
        layout(location = 0) out vec4 result;
        void main() { result = vec4(abs(interpolateAtSample(value, gl_SampleID) - value), value, 0, 0); }";
    let resolved = gpu.target([2, 2]);
    let target = gpu.image(resolved.shape.multisampled());
    draw(&gpu, &vertex, fragment, &target);
    gpu.resolve(target.whole, resolved.whole);
    let seen = gpu.pixels(&resolved);
    assert!(seen.iter().all(|&[error, value, ..]| error < 1e-5 && value > 0.01), "{seen:?}");
}
