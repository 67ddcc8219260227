// Inputs and outputs that a stage cannot have.
struct Surface {
    @position clip: Vec3, //~ error[stage] must be a `Vec4`
    id: U32, //~ error[stage] mark it `@flat`
    @depth depth: F32, //~ error[stage] cannot be an output of the vertex stage
    @flat step: () -> F32, //~ error[stage] a varying cannot hold
}

@vertex
fn place(
    flag: Bool, //~ error[stage] an input of the vertex stage
    @instance_index instance: F32, //~ error[stage] an `I32` or `U32`
    @front_facing outside: Bool, //~ error[stage] cannot be an input of the vertex stage
) -> Surface { loop {} }

@fragment
fn shade(uv: Vec2) -> Mat2 { mat2(1.0) } //~ error[stage] an output of the fragment stage

@fragment //~ error[stage] only one `@fragment`
fn other() -> Vec4 { vec4(1.0) }
