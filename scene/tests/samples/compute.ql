// Stores a buffer's old values to a volume, and counts them.

@uniform static old: Buffer[F32]
@uniform static counts: Buffer[U32]
@uniform static volume: Image3D

@compute @workgroup_size(4)
fn fill(@global_id id: IVec3) {
    volume.store(id, vec4(old[id.z]))
    atomic_add(counts[0], 1)
}
