// fragment only
// size: 9 3
// A helper that loops alone stops after 4096 turns. Some here take a few fewer and some a few more.
fn run(x: U32, y: U32) -> UVec4 {
    var turns: U32 = 0
    let is_dropped = x % 2 == 1 && y != 1
    if is_dropped { discard() }
    while turns < if is_dropped { 4095 + x / 2 + y } else { 1 + y % 2 } { turns += 1 }
    uvec4(dfdx(turns as F32), dfdy(turns as F32), x, 0)
}
