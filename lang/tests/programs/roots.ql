// exit: 0
// Assignments, blocks and branches as the heads of loops and matches, as callees, and as roots of projections.
use HOME as START
use swap as exchange

struct Cell { at: (Int, Int), row: [Int; 2], open: Bool }
struct Grid { cell: Cell }
static HOME: Cell = Cell { at: (1, 0), row: [6, 7], open: true }
const AWAY: Cell = match START.at[0] { 1 if HOME.open => Cell { at: (0, 1), row: [8, 9], open: false }, _ => START }
static AXIS: Int = if AWAY.open || !START.open { 0 } else { AWAY.at[START.at[START.at[1]]] }
const TRIPLE: (Int) -> Int = (n: Int) => n * 3
static CHOSEN: (Int) -> Int = if AXIS == 1 { TRIPLE } else { negate }

fn negate(n: Int) -> Int { return -n }
fn swap(first: Int, none: [Int; 0], second: Int) -> (Int, Int) { return (second, first) }
fn grid(open: Bool) -> Grid { return Grid { cell: Cell { at: (2, 3), row: [4, 5], open } } }

fn heads(flag: Bool) -> Int {
    var sum = 0
    var cell = AWAY
    var seen = false
    for n in (cell = START).row { sum = sum + n }
    for n in ({ let near = grid(flag); near }).cell.at { sum = sum + n }
    for n in (match flag { true => grid, false => (open) => Grid { cell: AWAY } })(flag).cell.row { sum = sum + n }
    for (a, [b, c]) in ((1, [2, 3]), (4, [5, 6])) { sum = sum + a * b * c }
    for Cell { at: (x, _), .. } in [HOME, AWAY] { sum = sum + x }
    for n in Grid { cell }.cell.row { sum = sum + n }
    for n in if flag { [1] } else { [2] } { sum = sum + n }
    if seen = flag { sum = sum + 1000 }
    while Cell { at: (0, 0), row: [0, 0], open: seen }.open { seen = false }
    match cell = AWAY { Cell { open: false, row: [low, high], .. } if low < high => sum = sum + high, _ => {} }
    match (if flag { exchange } else { swap })(1, [], 2) { pair if pair[AXIS] == 1 => { sum = sum + 1; }, _ => {} };
    return sum
}

fn guards(n: Int) -> Int {
    var test = (m: Int) => m == n
    var count = 0
    let other = move (m: Int) => m > n
    return match n + 1 {
        m if test(count = count + m) => 1,
        m if (m, [m, n])[1][m - n] != n => 2,
        m if exchange(second: m, none: [], first: 0)[0] < 0 => 3,
        m if !{ let same = test; test = other; same }(m) && (test = test)(if m > 0 { m } else { 0 }) => 40 + count,
        _ => 5,
    }
}

fn cleanups(flag: Bool) -> Int {
    var cell = HOME
    var armed = false
    {
        defer (if flag { TRIPLE } else { negate })(cell.row[0] = cell.row[0] + 1)
        defer if armed = flag { CHOSEN(1) } else { armed }
        defer match cell.row { [a, b] if a < b => cell.at[AXIS] = a + b, _ => negate(0) }
        defer for n in cell.at { if n == 0 { continue }; cell.row[1] = cell.row[1] + n }
        defer {
            let Cell { at: (x, y), row: [_, z], .. } = cell
            loop { while true { break }; cell.at = (x + z, y); break }
        }
    }
    return cell.row[0] * 1000 + cell.at[1] * 10 + if armed { 1 } else { 0 }
}

fn main() -> Int {
    assert(heads(true) == 1178 && heads(false) == 187)
    assert(guards(4) == 45 && cleanups(true) == 7211)
    var pair = (0, false)
    let slot = AWAY.at[0] * 1
    let kept = pair[slot] = grid(true).cell.at[AXIS] = (Grid { cell: HOME }).cell.row[slot] = CHOSEN(2)
    pair[match AXIS { 1 if slot == 0 => 1, _ => 0 }] = kept == 6
    return if pair[1] { pair[0] - 6 } else { 1 }
}
