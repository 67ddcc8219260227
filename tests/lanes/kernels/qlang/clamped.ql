// Indices that are consecutive, equal or evenly spaced only in some vectors: clamped, wrapped, divided and chosen.
@uniform static input: Buffer[U32]
@uniform static output: Buffer[UVec2]
@workgroup static shared: [U32; 200]

@compute @workgroup_size(200)
fn copy(@global_id id: U32, @local_index lane: U32) {
    let width = input[0] % 2 + 75
    shared[min(lane, 199)] = input[min(id, 277)] + 3 * input[max(id as I32 - 45, 0)]
    barrier()
    var sum = shared[(lane + 21) % 200] + 5 * shared[lane / 70] + 7 * shared[(lane + 3) & 63] + 11 * shared[(lane + 5) >> 4]
    sum += 13 * input[id / width * 100 + id % width]
    sum += 17 * input[if id % 150 < 101 { id } else { 9 }]
    sum += 19 * input[min(id * 7, 3001)] + 23 * input[min(4100 - 9 * id, 4000)]
    if id < 470 { output[min(1100 + 2 * id, 2047)].x = sum }
    if lane != 77 { output[(id + 59) % 600] = uvec2(sum, output[min(id + 600, 1011)].y) }
}
