use probe.Trace

fn run(x: U32, y: U32) -> UVec4 {
    var (trace, v, m) = (Trace {}, vec4(x, y, 1, 2), mat3(x as F32))
    if x % 2 == 0 { v.zx = v.xy } else { v[y % 4] = -v[x % 4] }
    m[x % 3] = v.wzy
    m[y % 3][x % 3] += 0.25
    var whole = ivec3(m * v.xyz) - 9
    if x > y { whole.yz <<= ivec2(x, y) } else { whole = whole / ivec3(3, -2, x + 1) % 5 }
    trace.note(whole)
    trace.note(v % 1.5)
    uvec4(trace.hash, uvec3(whole) >> x & 0xff)
}
