// Atomics in workgroup memory and in a buffer, whose totals do not depend on their order.
struct Bin { count: U32, least: I32, sum: U64 }

@uniform static input: Buffer[[U8; 3]]
@uniform static bins: Buffer[Bin]
@workgroup static local: [Bin; 16]

@compute @workgroup_size(10, 5)
fn count(@global_id id: UVec2, @local_index lane: I32) {
    for byte in input[id.x * 8 + id.y] {
        atomic_add(local[byte % 16].count, 1)
        atomic_min(local[byte % 16].least, byte as I8 as I32)
        atomic_add(local[byte % 16].sum, byte as U64 << 30)
    }
    barrier()
    if lane < local.len() {
        let Bin { count, least, sum } = local[lane]
        atomic_add(bins[lane].count, count)
        atomic_min(bins[lane].least, least)
        atomic_add(bins[lane].sum, sum)
    }
}
