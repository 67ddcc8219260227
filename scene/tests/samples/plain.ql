// Draws a mesh in white, through the camera.

@uniform static view: Mat4
@uniform static projection: Mat4

struct Corner { @position clip: Vec4 }

@vertex
fn place(position: Vec3) -> Corner { Corner { clip: projection * view * vec4(position, 1.0) } }

@fragment
fn shade() -> Vec4 { vec4(1.0) }
