// faults: integer division by zero
// What depends only on uniforms is computed once for a draw, but faults only where it is used.
@uniform static zero: U32

fn run(x: U32, y: U32) -> UVec4 {
    if x == 100 { return uvec4([1, 2][zero + 2]) }
    uvec4(if y % 3 == 2 && x > y { 5 / zero } else { x })
}
