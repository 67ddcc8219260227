// fragment only
// Helpers, past the image's edge or after `discard`, read buffers but never change them. An atomic gives them 0.
@uniform static cells: Buffer[UVec4]

fn run(x: U32, y: U32) -> UVec4 {
    let own = y * 32 + x
    cells[own].x = x
    if (x + 2 * y) % 5 == 0 { discard() }
    let slope = dfdx(cells[own].y as F32)
    cells[own] = cells[own].wzyx + 1
    if x % 3 == 0 { cells[own].yz = uvec2(x, y) }
    atomic_add(cells[1023].x, 1)
    if x == 19 || y == 9 { cells[1022].x = 7 }
    uvec4(slope, fwidth(atomic_add(cells[own].w, 5) as F32), 0, 0)
}
