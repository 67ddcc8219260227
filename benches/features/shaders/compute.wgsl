// Compute kernels. No invocation reads what another writes, except across a barrier, so results do not depend on order.

const SIDE = 2048u;

@group(0) @binding(0) var<storage, read_write> values: array<f32>;
@group(0) @binding(1) var<storage, read_write> operands: array<f32>;
@group(0) @binding(1) var<storage, read_write> indices: array<u32>;

@compute @workgroup_size(256)
fn saxpy(@builtin(global_invocation_id) id: vec3u) {
    values[id.x] = values[id.x] * 0.5 + operands[id.x];
}

// A matrix times the vector in the first half of `values`. Neighbouring invocations read a whole row apart.
@compute @workgroup_size(64)
fn row_products(@builtin(global_invocation_id) id: vec3u) {
    var sum = 0.0;
    for (var i = 0u; i < SIDE; i++) {
        sum += operands[id.x * SIDE + i] * values[i];
    }
    values[SIDE + id.x] = sum;
}

@compute @workgroup_size(16, 16)
fn transpose_matrix(@builtin(global_invocation_id) id: vec3u) {
    values[id.x * SIDE + id.y] = operands[id.y * SIDE + id.x];
}

// Fills the second half of `values` from the first.
@compute @workgroup_size(64)
fn gather(@builtin(global_invocation_id) id: vec3u) {
    values[id.x + (1u << 21u)] = values[indices[id.x]];
}

@compute @workgroup_size(64)
fn increment(@builtin(global_invocation_id) id: vec3u) {
    values[id.x] += 1.0;
}

@group(0) @binding(0) var<storage, read_write> found: array<u32>;
@group(0) @binding(1) var<storage> sorted: array<u32>;
@group(0) @binding(2) var<storage> keys: array<u32>;

@compute @workgroup_size(64)
fn binary_search(@builtin(global_invocation_id) id: vec3u) {
    let key = keys[id.x];
    var low = 0u;
    var high = arrayLength(&sorted);
    while low < high {
        let middle = (low + high) / 2u;
        if sorted[middle] < key {
            low = middle + 1u;
        } else {
            high = middle;
        }
    }
    found[id.x] = low;
}

@group(0) @binding(0) var<storage, read_write> counts: array<u32>;
var<workgroup> sums: array<u32, 256>;

// A Hillis-Steele scan within each workgroup.
@compute @workgroup_size(256)
fn prefix_sums(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) local: u32) {
    sums[local] = counts[id.x];
    for (var stride = 1u; stride < 256u; stride *= 2u) {
        workgroupBarrier();
        var earlier = 0u;
        if local >= stride {
            earlier = sums[local - stride];
        }
        workgroupBarrier();
        sums[local] += earlier;
    }
    counts[id.x] = sums[local];
}

@group(0) @binding(0) var<storage, read_write> forces: array<vec4f>;
@group(0) @binding(1) var<storage, read_write> bodies: array<vec4f>;

@compute @workgroup_size(64)
fn gravity(@builtin(global_invocation_id) id: vec3u) {
    let position = bodies[id.x].xyz;
    var force = vec3f(0.0);
    for (var i = 0u; i < 4096u; i++) {
        let offset = bodies[i].xyz - position;
        let inverse_distance = inverseSqrt(dot(offset, offset) + 0.01);
        force += offset * inverse_distance * inverse_distance * inverse_distance;
    }
    forces[id.x] = vec4f(force, 0.0);
}

@group(0) @binding(0) var sharp: texture_2d<f32>;
@group(0) @binding(1) var blurred: texture_storage_2d<rgba8unorm, write>;

@compute @workgroup_size(8, 8)
fn box_blur(@builtin(global_invocation_id) id: vec3u) {
    var sum = vec4f(0.0);
    for (var i = 0u; i < 9u; i++) {
        sum += textureLoad(sharp, id.xy + vec2u(i % 3u, i / 3u), 0);
    }
    textureStore(blurred, id.xy, sum / 9.0);
}
