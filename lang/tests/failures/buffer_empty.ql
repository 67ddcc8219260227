@uniform static nothing: Buffer[[F32; 0]] // fails: the elements of a buffer cannot be empty

@compute @workgroup_size(1)
fn run() {}
