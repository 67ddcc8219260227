// Habits from WGSL get a hint each, and nothing follows from them.
@group(0) @binding(0) var<uniform> time: f32; //~ error[syntax] write `@uniform static name: Type`
@group(0) @binding(1) var picture: texture_2d<f32>; //~ error[syntax] write `@uniform static name: Type`
@group(0) @binding(2) var<storage, read_write> items: array<u32>; //~ error[syntax] Buffer[Type]
var<workgroup> tile: array<f32, 64>; //~ error[syntax] @workgroup static
alias Color = vec4f; //~ error[syntax] type Name = Type

struct Out {
    @builtin(position) clip: Vec4, //~ error[attribute] write `@position`
    @location(0) uv: Vec2, //~ error[attribute] matched by name
    @interpolate(flat) id: I32, //~ error[attribute] write `@flat`
    @builtin(global_invocation_id) at: UVec3, //~ error[attribute] write `@global_id`
}

fn color() -> @location(0) Vec4 { vec4(time) } //~ error[attribute] a lone `Vec4` is
fn a(v: vec4<f32>) {} //~ error[syntax] write `Vec4`
fn b(v: vec2<u32>) {} //~ error[syntax] write `UVec2`
fn c(m: mat4x4<f32>) {} //~ error[syntax] write `Mat4`
fn d(m: array<vec3f, 4>) {} //~ error[syntax] write `[Vec3; length]`
fn e(t: texture_2d<u32>) {} //~ error[syntax] write `UTexture2D`
fn f(s: Slice<F32>) {} //~ error[syntax] `Slice[F32]`
fn g(v: vec3i) {} //~ error[unknown-name] write `IVec3`
fn h(x: f32) {} //~ error[unknown-name] write `F32`
fn i(s: sampler) {} //~ error[unknown-name] gets its sampler from

fn body(i: I32, uv: Vec2) {
    let a = f32(i) //~ error[unknown-name] convert with `value as F32`
    let m = F32(i) //~ error[wrong-kind] convert with `value as F32`
    let b = u32(a) //~ error[unknown-name] convert with `value as U32`
    let c = vec4<f32>(uv, 0.0, 1.0) //~ error[syntax] write `vec4(...)`
    let d = vec2<i32>(uv) //~ error[syntax] write `ivec2(...)`
    let e = vec3f(1.0) //~ error[unknown-name] write `vec3(...)`
    let f = array<f32, 2>(1.0, 2.0) //~ error[syntax] write `[a, b, c]`
    let g = bitcast<u32>(1.0) //~ error[syntax] float_bits_to_uint
    let h = textureSample(picture, uv) //~ error[unknown-name] write `picture.sample(uv)`
    let j = textureLoad(picture, uv) //~ error[unknown-name] write `picture.fetch(texel)`
    let k = dpdx(uv) //~ error[unknown-name] write `dfdx`
    let l = arrayLength(items) //~ error[unknown-name] buffer.len()
}
