// Arms with 64-bit integers, which quick code calls out of line. These differ only in a constant or in the order of operands.
fn run(x: U32, y: U32) -> UVec4 {
    let mixed = (a: U32, b: U32, factor: U64) => {
        let first = (a as U64 * factor + b as U64 ^ 0x5bd1e995) * 0x9e3779b97f4a7c15
        let second = (first ^ first >> 29) * 0xbf58476d1ce4e5b9
        let third = (second ^ second >> 31) * 0x94d049bb133111eb
        let fourth = (third ^ third >> 27) * 0xd6e8feb86659fd93
        return ((fourth ^ fourth >> 30 ^ fourth >> 7 ^ fourth << 11) >> 16) as U32
    }
    uvec4(
        if x & 1 == 0 { mixed(x, y, 3) } else { x },
        if x & 2 == 0 { mixed(x, y, 5) } else { x },
        if x & 4 == 0 { mixed(y, x, 3) } else { x },
        if x & 8 == 0 { mixed(x, y, 3) } else { y },
    )
}
