// The edges of a model's triangles, which the pipeline draws as lines.
use transform.{clip_position, view_position}

@uniform @linear_color static wire_color: Vec3 = vec3(0.02)

@vertex
fn transform_vertex(position: Vec3) -> Vec4 {
    clip_position(view_position(position))
}

@fragment
fn shade() -> Vec4 {
    vec4(wire_color, 1.0)
}
