extern "c" fn host_scale(n: Int, by: I8, wrap: Bool) -> Int

extern "c" pub fn triple(n: Int) -> Int {
    host_scale(n, -3, true)
}
