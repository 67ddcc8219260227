"""A 512x512 matrix product in tiles, with workgroup memory and barriers."""

import numpy as np
from webgpu import computing

SOURCE = """
@group(0) @binding(0) var<storage> a: array<f32>;
@group(0) @binding(1) var<storage> b: array<f32>;
@group(0) @binding(2) var<storage, read_write> product: array<f32>;
var<workgroup> left: array<array<f32, 16>, 16>;
var<workgroup> right: array<array<f32, 16>, 16>;

@compute @workgroup_size(16, 16)
fn main(@builtin(global_invocation_id) at: vec3u, @builtin(local_invocation_id) own: vec3u) {
    var sum = 0.0;
    for (var tile = 0u; tile < 512u; tile += 16u) {
        left[own.y][own.x] = a[at.y * 512u + tile + own.x];
        right[own.y][own.x] = b[(tile + own.y) * 512u + at.x];
        workgroupBarrier();
        for (var k = 0u; k < 16u; k++) { sum += left[own.y][k] * right[k][own.x]; }
        workgroupBarrier();
    }
    product[at.y * 512u + at.x] = sum;
}
"""


def build():
    a, b = np.random.default_rng(1).random((2, 512 * 512), "f4")
    return computing(SOURCE, [a, b], np.zeros_like(a), (32, 32))
