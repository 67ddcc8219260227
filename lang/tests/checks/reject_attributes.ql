// Attributes out of place, and uniforms that a host could not set.
use parts.tools

@unifrom static a: F32 //~ error[attribute] did you mean `uniform`?
@uniform const B: F32 = 1.0 //~ error[attribute] it goes on a `static`
@range(0, 1) static c: F32 = 0.0 //~ error[attribute] `@uniform static`
@uniform @range(1, 0) static d: F32 //~ error[attribute] must be less
@uniform @range(0) static e: F32 //~ error[attribute] takes 2 arguments
@uniform @range(0, d) static f: F32 //~ error[attribute] constant numbers
@uniform @range(0, 1) static g: Bool //~ error[attribute] goes on a number
@uniform @color static h: F32 //~ error[attribute] `Vec3` or `Vec4`
@uniform static i: (F32) -> F32 //~ error[stage] cannot hold
@uniform static j: [Texture2D; 2] //~ error[stage] cannot hold `Texture2D`
@uniform static time: F32 = 1.0
@flat struct Tagged {} //~ error[attribute] cannot be used on this item
@pure fn plain() {} //~ error[attribute] without a body
@test fn valued() -> Int { 1 } //~ error[entry-point] takes and returns nothing
@test @test fn repeated() {} //~ error[attribute] given twice
@fragment fn generic[T]() {} //~ error[attribute] neither generic nor a method
fn helper(@position pixel: Vec4) {} //~ error[attribute] cannot be used here

struct Sampled {
    @linear @centroid fine: F32,
    @centroid @sample both: F32, //~ error[attribute] `@sample` cannot be used together with `@centroid`
    @flat @linear neither: F32, //~ error[attribute] `@linear` cannot be used together with `@flat`
}
