@compute @workgroup_size(1)
fn run() {
    discard() // fails: only a fragment can be discarded
}
