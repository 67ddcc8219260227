@fragment
fn shade() -> Vec4 {
    barrier() // fails: only the compute stage has barriers
    vec4(1)
}
