// Each fragment shader averages four taps of one texture instruction.

const TAPS = 4;

@group(0) @binding(0) var image: texture_2d<f32>;
@group(0) @binding(0) var cube: texture_cube<f32>;
@group(0) @binding(0) var volume: texture_3d<f32>;
@group(0) @binding(1) var filtering: sampler;

// A plane in perspective that fills the screen, so that the LOD varies from row to row.
@vertex
fn floor_plane(@builtin(vertex_index) vertex: u32) -> Varyings {
    let xy = corner(vertex);
    let w = 1.0 + xy.y * 7.0;
    return Varyings(vec4f((xy * 2.0 - 1.0) * w, 0.5 * w, w), vec2f((xy.x - 0.5) * w, xy.y * 8.0), 0u);
}

fn tap(in: Varyings, index: i32) -> vec2f {
    return in.uv + f32(index) * 0.13;
}

@fragment
fn sample_2d(in: Varyings) -> @location(0) vec4f {
    var sum = vec4f(0.0);
    for (var i = 0; i < TAPS; i++) {
        let uv = tap(in, i);
        sum += textureSample(image, filtering, uv);
    }
    return sum / f32(TAPS);
}

@fragment
fn sample_level(in: Varyings) -> @location(0) vec4f {
    var sum = vec4f(0.0);
    for (var i = 0; i < TAPS; i++) {
        let uv = tap(in, i);
        sum += textureSampleLevel(image, filtering, uv, uv.y * 3.0);
    }
    return sum / f32(TAPS);
}

@fragment
fn sample_cube(in: Varyings) -> @location(0) vec4f {
    var sum = vec4f(0.0);
    for (var i = 0; i < TAPS; i++) {
        let uv = tap(in, i);
        sum += textureSample(cube, filtering, vec3f(uv - vec2f(0.0, 3.0), 1.0));
    }
    return sum / f32(TAPS);
}

@fragment
fn sample_3d(in: Varyings) -> @location(0) vec4f {
    var sum = vec4f(0.0);
    for (var i = 0; i < TAPS; i++) {
        let uv = tap(in, i);
        sum += textureSample(volume, filtering, vec3f(uv, uv.x * 0.3));
    }
    return sum / f32(TAPS);
}

@fragment
fn load(in: Varyings) -> @location(0) vec4f {
    var sum = vec4f(0.0);
    for (var i = 0; i < TAPS; i++) {
        let uv = tap(in, i);
        sum += textureLoad(image, vec2i(uv * 700.0), 0);
    }
    return sum / f32(TAPS);
}

@fragment
fn gather(in: Varyings) -> @location(0) vec4f {
    var sum = vec4f(0.0);
    for (var i = 0; i < TAPS; i++) {
        let uv = tap(in, i);
        sum += textureGather(1, image, filtering, uv);
    }
    return sum / f32(TAPS);
}
