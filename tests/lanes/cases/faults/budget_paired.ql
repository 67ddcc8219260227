// budget: 301
// faults: this loop exhausted the iteration budget
// A loop whose iterations run in pairs is charged for each of them.
fn run(x: U32, y: U32) -> UVec4 {
    var (sum, step) = (0.0, 0)
    if x > 3 {
        while step < 100000 {
            sum += 1.0 / sqrt((x + y) as F32 + step as F32)
            step += 1
        }
    }
    uvec4(float_bits_to_uint(sum), x, y, 0)
}
