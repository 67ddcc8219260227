use probe.Trace

struct Cell { weight: Vec2, seen: [Bool; 3], id: I16 }
enum Slot { Empty, Full([U32; 2]) }

fn cell(n: U32) -> Cell { Cell { weight: vec2(n, 0.5), seen: [n % 2 == 0; 3], id: n as I16 } }
fn flipped[V, N](items: [V; N]) -> [V; N] {
    var result = items
    for i in 0..N { result[N - 1 - i] = items[i] }
    result
}

fn run(x: U32, y: U32) -> UVec4 {
    var trace = Trace {}
    var grid = [[cell(1), cell(x)], [cell(y), cell(4)], [cell(x + y); 2]]
    for turn in 0..x % 4 {
        grid[(x + turn) % 3][y % 2].seen[turn] = turn == y % 3
        grid[turn][x % 2].weight[(y + turn) % 2] += 10
        if (x + y) % 5 == turn { grid[y % 3] = flipped(grid[x % 3]); break }
    }
    if x % 2 == 0 { grid = flipped(grid) }
    var pair = (grid[0], grid[x % 3])
    pair = (pair[1], pair[0])
    for row in [pair[0], pair[1], grid[1], grid[2]] {
        for Cell { weight, seen, id } in row { trace.note(weight); trace.note(seen); trace.note(id) }
    }
    var slots = [Slot.Empty; 3]
    slots[x % 3] = Slot.Full([x, y])
    uvec4(trace.hash, match slots[y % 3] { Slot.Full(both) => both[x % 2], Slot.Empty => 77 }, 0, 0)
}
