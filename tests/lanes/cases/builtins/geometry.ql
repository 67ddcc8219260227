use probe.FLOATS

fn run(x: U32, y: U32) -> UVec4 {
    let a = vec3(x as F32 - 7, FLOATS[(x + y * 19) % 41], 0.3 * y as F32)
    let b = vec3(0.1 * y as F32, -1, x * x % 5)
    print((length(a), distance(a, b), dot(a, b), cross(a, b), normalize(a)))
    print((face_forward(a, b, b.zxy), reflect(a, b), refract(normalize(b), normalize(a), 1.3)))
    let m = outer_product(a, b) + mat3(2)
    print((m * a, a * m, m * transpose(m), matrix_comp_mult(m, m), determinant(m), inverse(m)))
    print((inverse(mat2(m)), determinant(mat4(m)), m[x % 3][y % 3], a == b))
    let below = less_than(a, b)
    print((below, less_than_equal(a, b), greater_than(a, b), greater_than_equal(a, b), equal(a, b), not_equal(a, b)))
    uvec4(any(below), all(below), all(not(below)), x)
}
