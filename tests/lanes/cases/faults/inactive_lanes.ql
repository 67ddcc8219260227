// Each operation here would fault in a lane that does not run it.
@uniform static zero: U32

fn run(x: U32, y: U32) -> UVec4 {
    var (items, sum) = ([4, 5, 6], 0 as U32)
    if x < 3 { items[x] = y }
    if x != 0 && 100 / x > 9 { sum += 1 }
    if x > 1000 { sum += 1 / zero; assert(false) }
    for i in 0..9 { if i + x >= 3 { break }; sum += items[i + x] }
    if x == y { return uvec4(sum) }
    uvec4(sum, 1000 % (x - y), items[y % 3], 0)
}
