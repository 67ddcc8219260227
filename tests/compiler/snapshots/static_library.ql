extern "c" {
    fn host_weight(index: I32) -> F64
    fn host_note(total: F64)
}

extern "c" pub fn weigh(count: I32) -> F64 {
    var total: F64 = 0.0
    for index in 0..count {
        total += host_weight(index)
    }
    host_note(total)
    print(f"Qlang returns {total}")
    total
}

fn main() {}
