// The types of vector, matrix and texture operations.
@uniform static picture: Texture2D
@uniform static sky: TextureCube
@uniform static lights: Slice[(Vec3, F32)]

fn types(v: Vec3, m: Mat3, n: IVec2, wide: F64) {
    let a = m * v //~ type Vec3
    let a = v * m //~ type Vec3
    let a = 2 * m * m - 1 //~ type Mat3
    let a = m[1].zy //~ type Vec2
    let a = v.rrgb //~ type Vec4
    let a = mat2(m) //~ type Mat2
    let a = vec4(n, 1, true) //~ type Vec4
    let a = n as Vec2 //~ type Vec2
    let a = (1 << n) & !n >> 1 //~ type IVec2
    let a = v == 0 //~ type Bool
    let a = step(0.5, v) //~ type Vec3
    let a = clamp(n, low: 0, high: 3) //~ type IVec2
    let a = less_than(v, 0) //~ type BVec3
    let a = mix(0, n, equal(n, n)) //~ type IVec2
    let a = sqrt(wide) //~ type F64
    let a = sin(1) //~ type F32
    let a = frexp(v) //~ type (Vec3, IVec3)
    let a = bit_count(0xffffffff) //~ type I32
    let a = outer_product(v, v) //~ type Mat3
    let a = determinant(inverse(m)) //~ type F32
    let a = picture.sample(v.xy) //~ type Vec4
    let a = picture.fetch(n, level: 1) //~ type Vec4
    let a = sky.sample_compare(v, 0.5) //~ type F32
    let a = sky.size() //~ type IVec2
    let a = lights[lights.len() - 1][0] //~ type Vec3
    var w = v
    w.zx *= 2
    w *= m
}
