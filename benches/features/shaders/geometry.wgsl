// Vertex shaders for points, lines and meshes.

@vertex
fn points(@builtin(vertex_index) vertex: u32) -> Varyings {
    return sprite(0u, vertex, 0.0);
}

// Steep lines, about 11 pixels long.
@vertex
fn lines(@builtin(vertex_index) vertex: u32) -> Varyings {
    var out = sprite(0u, vertex / 2u, 0.0);
    let end = f32(vertex & 1u);
    out.position.x += end * 0.02 * (hash(vertex) - 0.5);
    out.position.y += end * 0.02;
    return out;
}

@vertex
fn in_place(@location(0) position: vec3f) -> Varyings {
    return Varyings(vec4f(position, 1.0), position.xy * 0.5 + 0.5, 0u);
}

@vertex
fn beside_the_screen(@location(0) position: vec3f) -> Varyings {
    return Varyings(vec4f(position.x + 5.0, position.yz, 1.0), position.xy, 0u);
}

fn random_offset(id: u32) -> vec2f {
    return vec2f(hash(id), hash(id + 999999u)) * 2.0 - 1.0;
}

// Half of the vertices have a negative depth, so most triangles must be clipped.
@vertex
fn across_the_near_plane(@location(0) position: vec3f, @builtin(instance_index) id: u32) -> Varyings {
    let depth = sin(position.x * 99.0 + f32(id)) * cos(position.y * 77.0);
    return Varyings(vec4f(position.xy * 0.1 + random_offset(id), depth, 1.0), position.xy, id);
}

// Each instance is a few pixels across.
@vertex
fn scattered(@location(0) position: vec3f, @builtin(instance_index) id: u32) -> Varyings {
    return Varyings(vec4f(position.xy * 0.004 + random_offset(id), position.z, 1.0), position.xy, id);
}
