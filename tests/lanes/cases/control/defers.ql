use probe.Trace

impl Trace {
    fn walk(var self, x: U32, y: U32) -> U32 {
        defer self.add(1)
        if x == 5 { return self.hash }
        for i in 0..4 {
            defer if (i + y) % 2 == 0 { self.add(i) }
            if (x + i) % 3 == 0 { continue }
            defer { for j in 0..x % 3 { defer self.add(j); if j == y { break } } }
            if (x * i) % 7 == 3 { break }
            if x + i == y + 6 { return self.hash }
        }
        defer self.add(2)
        self.hash
    }
}

fn run(x: U32, y: U32) -> UVec4 {
    var trace = Trace {}
    let fixed = trace.walk(x, y)
    uvec4(fixed, trace.hash, 0, 0)
}
