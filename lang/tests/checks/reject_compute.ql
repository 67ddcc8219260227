@uniform static counts: Buffer[U32]
@uniform static floats: Buffer[F32] = floats //~ error[stage] cannot have a default //~ error[not-constant] cannot read the uniform
@uniform static nested: Buffer[Slice[F32]] //~ error[stage] a buffer cannot hold
@uniform static inner: (Buffer[F32], F32) //~ error[stage] a part of a uniform cannot hold
@uniform static fixed: Slice[U32]
@workgroup static started: U32 = 1 //~ error[stage] starts as zero
@workgroup static handle: Buffer[U32] //~ error[stage] workgroup memory cannot hold
@workgroup @uniform static both: U32 //~ error[attribute] cannot be used together
@workgroup const LONE: U32 = 1 //~ error[attribute] it goes on a `static`
@workgroup static size: I32

@workgroup_size(4) //~ error[attribute] a `@compute` function
fn plain(lengths: [F32; size]) {} //~ error[not-constant] not a constant

@compute @workgroup_size(64, 0, 32) //~ error[attribute] from 1 to 1024 //~ error[limit] 2048 invocations
fn run(
    id: U32, //~ error[stage] nothing supplies `id`
    @global_id at: Vec3, //~ error[stage] a vector of two or three
    @local_index lane: UVec2, //~ error[stage] an `I32` or `U32`
    @position pixel: Vec4, //~ error[stage] cannot be an input of the compute stage
) -> U32 { //~ error[stage] returns nothing
    var copy = counts[0]
    atomic_add(copy, 1) //~ error[type-mismatch] needs a place in a `Buffer`
    atomic_add(fixed[0], 1) //~ error[type-mismatch] needs a place in a `Buffer`
    atomic_max(floats[0], 1) //~ error[type-mismatch] an integer of 32 or 64 bits
    atomic_add(counts[0], size) //~ error[type-mismatch] `U32`
    fixed[0] = 1 //~ error[immutable] a `Buffer` can be written
    counts = counts //~ error[immutable] never changes
    print(counts) //~ error[type-mismatch] a whole buffer cannot be printed
    let old = atomic_exchange(counts[1], 5) //~ type U32
    gl_LocalInvocationIndex //~ error[unknown-name] `@local_index
}
