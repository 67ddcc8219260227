// exit: 0
// Swizzles, indices that vary, spreading, geometry and matrices.
fn hide[T](value: T) -> T { value }

fn main() {
    var v = vec4(vec2(1.0, 2.0), 3, hide(4.0))
    v.xy = v.yx
    v.wz.x += 1.0
    assert(v == vec4(2.0, 1.0, 3.0, 5.0) && v != v.xyzz && v.bgr == vec3(3.0, 1.0, 2.0))
    for i in 0..4 {
        v[i] *= i as F32
    }
    v.wy[hide(1)] = 8.0
    assert(v == vec4(0.0, 8.0, 6.0, 15.0) && 1.0 - v.yz / 2.0 == vec2(-3.0, -2.0))
    assert(ivec3(v) % 4 == ivec3(0, 0, 2) && uvec2(1) << uvec2(1, 2) == uvec2(2, 4) && bvec2(v) == bvec2(false, true))

    assert(length(v.yz) == 10.0 && distance(v.yz, vec2(5.0, 2.0)) == 5.0 && normalize(vec2(0.0, -4.0)) == vec2(0.0, -1.0))
    assert(cross(vec3(1.0, 2.0, 3.0), vec3(4.0, 5.0, 6.0)) == vec3(-3.0, 6.0, -3.0))
    let up = vec2(0.0, 1.0)
    assert(reflect(vec2(1.0, -2.0), up) == vec2(1.0, 2.0) && face_forward(up, up, up) == -up)
    assert(refract(-up, up, 0.5) == -up && refract(vec2(0.8, -0.6), up, 2.0) == vec2(0.0))
    assert(mix(v.xy, v.zw, 0.5) == vec2(3.0, 11.5) && mix(v.xy, v.zw, less_than(v.xy, 1.0)) == vec2(6.0, 8.0))
    assert(clamp(v, 1.0, 7.0) == vec4(1.0, 7.0, 6.0, 7.0) && step(6.0, v.xz) == up && smoothstep(4.0, 12.0, v.y) == 0.5)
    assert(mod(hide(-1.0), 4.0) == 3.0 && hide(-5.5) % 4.0 == -1.5 && fract(hide(-0.25)) == 0.75 && round(hide(2.5)) == 2.0)
    assert(max(hide(0.0 / 0.0), 0.0) == 0.0 && any(is_inf(1.0 / v)) && !all(is_nan(v / v)) && modf(hide(-2.5))[0] == -0.5)
    let (significands, exponents) = frexp(v.yz)
    assert(significands == vec2(0.5, 0.75) && exponents == ivec2(4, 3) && ldexp(significands, exponents) == v.yz)

    var m = mat2(1.0, 2.0, 3.0, hide(4.0))
    assert(m * up == vec2(3.0, 4.0) && up * m == vec2(2.0, 4.0) && m * mat2(up, up.yx) == mat2(3.0, 4.0, 1.0, 2.0))
    assert(transpose(m)[0] == vec2(1.0, 3.0) && determinant(m) == -2.0 && inverse(m) * m == mat2(1.0))
    assert(matrix_comp_mult(m, m)[1].x == 9.0 && outer_product(v.yz, up) == mat2(0.0, 0.0, 8.0, 6.0) && (2.0 * m - m) == m)
    m[hide(1)][hide(0)] = 7.0
    m[hide(0)].y = 0.0
    assert(m == mat2(1.0, 0.0, 7.0, 4.0) && mat3(m)[2] == vec3(0.0, 0.0, 1.0) && mat2(mat4(m)) == m && m[hide(1)].x == 7.0)
    let skew = mat4(1.0, 2.0, 0.0, 1.0, 0.0, 1.0, 3.0, 0.0, 2.0, 4.0, 1.0, 5.0, 1.0, 3.0, 3.0, hide(3.0))
    assert(determinant(skew) == 2.0 && skew * inverse(skew) == mat4(1.0))
}
