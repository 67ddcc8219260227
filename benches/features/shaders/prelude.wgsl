// What every shader module starts with: quads that need no vertex buffer, and a cheap and a costly material.

struct Varyings {
    @builtin(position) position: vec4f,
    @location(0) uv: vec2f,
    @location(1) @interpolate(flat) id: u32,
}

// The PCG hash, scaled to [0, 1].
fn hash(seed: u32) -> f32 {
    let state = seed * 747796405u + 2891336453u;
    let word = ((state >> ((state >> 28u) + 4u)) ^ state) * 277803737u;
    return f32((word >> 22u) ^ word) / 4294967296.0;
}

// A corner of the unit square, for each of the six vertices of its two triangles.
fn corner(vertex: u32) -> vec2f {
    return vec2f(f32((0x32u >> vertex) & 1u), f32((0x2cu >> vertex) & 1u));
}

// A square at a random position and depth. `size` is its height in clip space.
fn sprite(vertex: u32, id: u32, size: f32) -> Varyings {
    let uv = corner(vertex);
    let centre = vec2f(hash(id * 3u), hash(id * 3u + 1u)) * 2.0 - 1.0;
    let depth = 0.05 + 0.9 * hash(id * 3u + 2u);
    return Varyings(vec4f(centre + (uv - 0.5) * size * vec2f(9.0 / 16.0, 1.0), depth, 1.0), uv, id);
}

// Each instance covers the screen, behind the one before it.
@vertex
fn front_to_back(@builtin(vertex_index) vertex: u32, @builtin(instance_index) id: u32) -> Varyings {
    let uv = corner(vertex);
    return Varyings(vec4f(uv * 2.0 - 1.0, 0.1 + 0.04 * f32(id), 1.0), uv, id);
}

// 216 pixels on a side.
@vertex
fn large_sprites(@builtin(vertex_index) vertex: u32, @builtin(instance_index) id: u32) -> Varyings {
    return sprite(vertex, id, 0.4);
}

// 11 pixels on a side.
@vertex
fn small_sprites(@builtin(vertex_index) vertex: u32, @builtin(instance_index) id: u32) -> Varyings {
    return sprite(vertex, id, 0.02);
}

// 200 triangles from the centre to the segments of a wavy path, which winds three times round it.
@vertex
fn path_fan(@builtin(vertex_index) vertex: u32) -> Varyings {
    let t = f32(vertex / 3u + vertex % 3u) * 0.0314159;
    let radius = select(0.6 + 0.35 * sin(t * 9.0), 0.0, vertex % 3u == 2u);
    return Varyings(vec4f(radius * cos(t * 3.0), radius * sin(t * 3.0), 0.5, 1.0), vec2f(0.0), 0u);
}

fn gradient(in: Varyings) -> vec4f {
    return vec4f(in.uv, f32(in.id % 7u) / 7.0, 0.4);
}

// Four point lights on a dome.
fn blinn_phong(in: Varyings) -> vec4f {
    let normal = normalize(vec3f(in.uv * 2.0 - 1.0, 0.8));
    var color = vec3f(0.05);
    for (var i = 0u; i < 4u; i++) {
        let light = normalize(vec3f(f32(i) - 1.5, 1.0, 1.0) - vec3f(in.uv, 0.0));
        let diffuse = vec3f(0.2, 0.15 + 0.01 * f32(in.id % 9u), 0.1) * max(dot(normal, light), 0.0);
        let halfway = normalize(light + vec3f(0.0, 0.0, 1.0));
        color += diffuse + 0.2 * pow(max(dot(normal, halfway), 0.0), 30.5);
    }
    return vec4f(color, 0.4);
}

@fragment
fn unlit(in: Varyings) -> @location(0) vec4f {
    return gradient(in);
}

@fragment
fn lit(in: Varyings) -> @location(0) vec4f {
    return blinn_phong(in);
}
