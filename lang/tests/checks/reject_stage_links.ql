// The fragment stage reads varyings by name.
struct Out { @position clip: Vec4, normal: Vec3, uv: Vec2, shade: F32, @flat id: U32 }

@vertex
fn place() -> Out { loop {} }

@fragment
fn shade(
    normals: Vec3, //~ error[stage] did you mean `normal`?
    uv: Vec3, //~ error[stage] `Vec2` in the vertex stage
    @flat shade: F32, //~ error[stage] not in the vertex stage
    @flat id: U32,
) -> Vec4 { vec4(1.0) }
