// The edges of a model's triangles, found from barycentric coordinates, after Bærentzen and others' "Single-Pass Wireframe
// Rendering" (2006). Each triangle has three vertices of its own.
use transform.{clip_position, view_position}

@uniform @linear_color static wire_color: Vec3 = vec3(0.02)

/// The greatest share of a triangle that its lines may hide. Those of a small triangle are fainter, to keep within it.
const MAX_COVERAGE: F32 = 0.5

struct Varyings {
    @position clip: Vec4,
    barycentric: Vec3,
}

@vertex
fn transform_vertex(position: Vec3, @vertex_index index: U32) -> Varyings {
    let barycentric = select(vec3(0.0), vec3(1.0), equal(uvec3(index % 3), uvec3(0, 1, 2)))
    Varyings { clip: clip_position(view_position(position)), barycentric }
}

@fragment
fn shade(barycentric: Vec3) -> Vec4 {
    // The reciprocals of the triangle's three heights in pixels. Their sum is the share of it that its lines cover.
    let (along_x, along_y) = (dfdx(barycentric), dfdy(barycentric))
    let slopes = sqrt(along_x * along_x + along_y * along_y)
    let distances = abs(barycentric) / slopes
    let line = 1.0 - min(min(distances.x, distances.y), distances.z)
    // `max` also takes the NaN of a triangle that is seen edge-on to zero.
    let alpha = max(line * min(MAX_COVERAGE / (slopes.x + slopes.y + slopes.z), 1.0), 0.0)
    vec4(wire_color * alpha, alpha)
}
