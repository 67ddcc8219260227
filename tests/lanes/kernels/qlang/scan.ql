// A prefix sum in each workgroup, with barriers in a loop and in a function.
const SIZE: U32 = 96

@uniform static input: Buffer[U32]
@uniform static output: Buffer[U32]
@workgroup static sums: [U32; SIZE]

fn exchange(lane: U32, distance: U32) {
    let other = if lane >= distance { sums[lane - distance] } else { 0 }
    barrier()
    sums[lane] += other
    barrier()
}

@compute @workgroup_size(SIZE)
fn scan(@global_id id: U32, @local_index lane: U32) {
    sums[lane] = input[id]
    barrier()
    var distance: U32 = 1
    while distance < SIZE {
        exchange(lane, distance)
        distance *= 2
    }
    output[id] = sums[lane]
}
