use probe.Trace

fn search(x: U32, y: U32) -> U32 {
    var trace = Trace {}
    for i in 0..6 {
        if (x + i) % 5 == 0 { continue }
        var j: U32 = 0
        while j < x % 7 {
            j += 1
            if (j + y) % 4 == 0 { continue }
            loop {
                trace.add(i * 10 + j)
                if trace.hash % 23 == 0 { return trace.hash }
                if trace.hash % 3 != 0 { break }
            }
            if i * j > x + y { break }
        }
        if i + j > 8 { break }
        trace.add(j)
    }
    trace.hash
}

fn run(x: U32, y: U32) -> UVec4 {
    var last: U32 = 99
    for turn in 0..y % 3 + x % 2 {
        last = search(x + turn, y)
        if last % 4 == 0 { return uvec4(last, turn, 1, 0) }
    }
    uvec4(last, if x > 4 && search(y, x) % 2 == 0 || y == 3 { 1 } else { 2 }, 0, 0)
}
