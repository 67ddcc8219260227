// Habits from HLSL get a hint each.
cbuffer Frame { float time; } //~ error[syntax] @uniform static
SamplerState smooth; //~ error[syntax] gets its sampler from
[numthreads(8, 8, 1)] //~ error[syntax] @workgroup_size(x, y, z)

fn typed(v: float3, m: float4x4) {} //~ error[unknown-name] write `Vec3` //~ error[unknown-name] write `Mat4`

fn body(picture: Texture2D, uv: Vec2) {
    let a = uint2(1, 2) //~ error[unknown-name] write `uvec2(...)`
    let b = picture.Sample(smooth, uv) //~ error[unknown-member] write `.sample(uv)`, with no sampler
    let c = frac(uv) //~ error[unknown-name] write `fract`
    let d = mul(uv, uv) //~ error[unknown-name] write `a * b`
    let e = select(uv.x > 0, uv.x, 1.0) //~ error[type-mismatch] select(if_false, if_true, condition)
}
