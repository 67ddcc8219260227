// fragment only
// Derivatives, in a branch, of values whose ranges drop a clamp or a test. Inactive lanes supply half of each difference.
fn run(x: U32, y: U32) -> UVec4 {
    let wave = sin(x as F32 * 9000.0)
    let (bounded, cell) = (clamp(wave, -3.0, 3.0), (fract(x as F32 * 0.37) * 8.0) as I32)
    var slopes = vec3(0.0)
    if (x + y) % 3 != 0 {
        slopes = vec3(dfdx(bounded), dfdx(cos(wave * 5.0)), dfdy(min(fract(y as F32 * 0.3), 2.0) + cell as F32))
    }
    uvec4(float_bits_to_uint(slopes.x), float_bits_to_uint(slopes.y), float_bits_to_uint(slopes.z), cell as U32)
}
