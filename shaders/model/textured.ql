// A model's surface, where its material has textures but no extension.
use mapping.{Varyings, Vertex}
use material.shade_material

@vertex
fn transform_vertex(vertex: Vertex) -> Varyings {
    vertex.transformed()
}

@fragment
fn shade(input: Varyings, @front_facing is_front: Bool) -> Vec4 {
    shade_material(input.material(), input.surface(is_front))
}
