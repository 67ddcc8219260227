fn set(index: Int) {
    var v = vec3(0.0)
    v[index] = 1.0 // fails: index out of range
}

fn main() { set(2); set(4294967296) }
