"""A histogram of 16 million bytes, with atomics in workgroup memory and in a buffer."""

import numpy as np
from webgpu import computing

SOURCE = """
@group(0) @binding(0) var<storage> words: array<u32>;
@group(0) @binding(1) var<storage, read_write> totals: array<atomic<u32>, 256>;
var<workgroup> counts: array<atomic<u32>, 256>;

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) own: u32) {
    atomicStore(&counts[own], 0u);
    workgroupBarrier();
    for (var step = 0u; step < 16u; step++) {
        let word = words[(group.x * 16u + step) * 256u + own];
        for (var shift = 0u; shift < 32u; shift += 8u) { atomicAdd(&counts[(word >> shift) & 255u], 1u); }
    }
    workgroupBarrier();
    atomicAdd(&totals[own], atomicLoad(&counts[own]));
}
"""


def build():
    words = np.random.default_rng(1).integers(0, 1 << 32, 1 << 22, "u4")
    return computing(SOURCE, [words], np.zeros(256, "u4"), (1024,))
