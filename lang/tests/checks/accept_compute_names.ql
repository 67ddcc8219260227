// A source may use the names of compute's built-ins for its own items.
struct Buffer { barrier: I32 }

fn barrier(buffer: Buffer) -> I32 { buffer.barrier }
fn atomic_add(a: I32, b: I32) -> I32 { a + b }

fn main() {
    let (compute, workgroup) = (barrier(Buffer { barrier: 1 }), 2)
    assert(atomic_add(compute, workgroup) == 3)
}
