// The lowest and the highest point of a model over each texel of the ground, with its glass and then without.
// Blending keeps the least of each channel.

@uniform static model: Mat4
/// To the ground's space, where it is the square from -1 to 1 in x and y, and z is the height above it.
@uniform static to_ground: Mat4
@uniform static transmission: F32 = 0.0

/// Above any model.
const SKY: F32 = 1e6

struct Varyings {
    @position clip: Vec4,
    @point_size size: F32,
    height: F32,
}

@vertex
fn transform_vertex(position: Vec3) -> Varyings {
    let point = to_ground * (model * vec4(position, 1.0))
    Varyings { clip: vec4(point.xy, 0.5, 1.0), size: 1.0, height: point.z }
}

@fragment
fn write_heights(height: F32) -> Vec4 {
    let span = vec2(height, -height)
    vec4(span, if transmission < 0.5 { span } else { vec2(SKY) })
}
