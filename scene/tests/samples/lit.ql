// Takes an attribute and a uniform of each kind that a scene file can write.

struct Lamp { direction: Vec3, is_on: Bool }
enum Mark { Dot, Ring(F32), Pair(I32, U32), Box { width: F32 } }

@uniform static view: Mat4
@uniform static projection: Mat4
@uniform static model: Mat4
@uniform static sun: Mat4
@uniform static turn: Mat2
@uniform static lamps: [Lamp; 2]
@uniform static marks: Slice[Mark]
@uniform static range: (U8, I64, F64)
@uniform static albedo: Texture2D
@uniform static shadow: Texture2D
@uniform static sky: TextureCube

struct Corner { @position clip: Vec4, tint: Vec4 }

@vertex
fn place(position: Vec3, shift: Vec2, layer: I32) -> Corner {
    let world = model * vec4(position + vec3(shift, layer as F32), 1.0)
    Corner { clip: projection * view * world, tint: vec4(lamps[0].direction, 1.0) }
}

@fragment
fn shade(corner: Corner) -> Vec4 { corner.tint }
