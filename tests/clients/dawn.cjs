// A dispatch for Dawn, against values worked out here. `make test-clients` runs it under `qlpipe vulkan`.
// Tint's SPIR-V differs from naga's and glslang's, and Dawn hides a feature unless the driver has all that goes with it.

const assert = require('node:assert/strict');

const ROWS = 8;

const SUMS = `
enable f16;
enable subgroups;
struct Row { scale: f32, pair: vec2f, @size(16) count: u32 }
@group(0) @binding(0) var<uniform> rows: array<Row, ${ROWS}>;
@group(0) @binding(1) var<storage, read_write> sums: array<vec2f>;
const HALVES = array(-2.5h, 0.25h);

@compute @workgroup_size(${ROWS})
fn main(@builtin(local_invocation_index) own: u32) {
    let row = rows[own];
    var steps = 0u;
    for (var i = 0u; i < row.count; i++) {
        for (var j = 0u; j < row.count; j++) { steps += (i ^ j) & 1u; }
    }
    sums[own] = vec2f(subgroupAdd(row.scale * row.pair.y + f32(HALVES[own & 1u])), f32(steps));
}`;

async function main() {
  const { create, globals } = await import(require.resolve('webgpu'));
  const { GPUBufferUsage: Usage, GPUMapMode } = globals;
  // Dawn's instance must outlive its devices.
  globalThis.gpu = create(['backend=vulkan']);
  const adapter = await globalThis.gpu.requestAdapter();
  assert.match(adapter.info.device, /^qlpipe-/);
  assert.deepEqual([adapter.info.subgroupMinSize, adapter.info.subgroupMaxSize], [4, 4]);
  const device = await adapter.requestDevice({ requiredFeatures: ['shader-f16', 'subgroups'] });
  device.pushErrorScope('validation');

  // The last row's loops take 9 million steps, which the default budget allows only if they are priced as counted.
  const rows = Array.from({ length: ROWS }, (_, row) => ({ scale: row + 1, y: 10 * row, count: row < 7 ? 2 * row : 3000 }));
  const words = new Float32Array(rows.flatMap(({ scale, y }) => [scale, 0, -1, y, 0, 0, 0, 0]));
  rows.forEach(({ count }, row) => new Uint32Array(words.buffer).set([count], 8 * row + 4));
  const given = device.createBuffer({ size: words.byteLength, usage: Usage.UNIFORM | Usage.COPY_DST });
  const sums = device.createBuffer({ size: 8 * ROWS, usage: Usage.STORAGE | Usage.COPY_SRC });
  const read = device.createBuffer({ size: sums.size, usage: Usage.MAP_READ | Usage.COPY_DST });
  device.queue.writeBuffer(given, 0, words);

  const module = device.createShaderModule({ code: SUMS });
  const pipeline = device.createComputePipeline({ layout: 'auto', compute: { module } });
  const entries = [given, sums].map((buffer, binding) => ({ binding, resource: { buffer } }));
  const encoder = device.createCommandEncoder();
  const pass = encoder.beginComputePass();
  pass.setPipeline(pipeline);
  pass.setBindGroup(0, device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries }));
  pass.dispatchWorkgroups(1);
  pass.end();
  encoder.copyBufferToBuffer(sums, 0, read, 0, sums.size);
  device.queue.submit([encoder.finish()]);
  assert.equal((await device.popErrorScope())?.message, undefined);
  await read.mapAsync(GPUMapMode.READ);

  const terms = rows.map(({ scale, y }, row) => scale * y + [-2.5, 0.25][row & 1]);
  const subgroupSum = (row) => terms.slice(row & ~3, (row | 3) + 1).reduce((sum, term) => sum + term);
  const expected = rows.flatMap(({ count }, row) => [subgroupSum(row), count ** 2 / 2]);
  assert.deepEqual([...new Float32Array(read.getMappedRange())], expected);
  device.destroy();
  delete globalThis.gpu;
  console.log('Dawn: OK');
}

main();
