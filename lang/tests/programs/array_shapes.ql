// exit: 0
// Arrays of structs with arrays in them, tables of every width, and empty arrays.
struct Cell { id: U8, weights: [F64; 3], live: Bool }

const WIDE: [I64; 3] = [-1, 5000000000, -9000000000]
const NARROW: [I8; 3] = [-128, -1, 127]
const CELLS: [Cell; 2] = [
    Cell { id: 200, weights: [0.5, 1.5, 2.5], live: true },
    Cell { id: 7, weights: [3.5, 4.5, 5.5], live: false },
]

fn total[N](values: [F64; N]) -> F64 {
    var sum: F64 = 0.0
    for value in values {
        sum += value
    }
    sum
}

fn main() {
    var i = 0
    i += 1
    assert(WIDE[i] == 5000000000 && WIDE[i + 1] == -9000000000 && WIDE[i - 1] == -1)
    assert(NARROW[i] == -1 && NARROW[i - 1] == -128)
    assert(CELLS[i].weights[i] == 4.5 && !CELLS[i].live && CELLS[i - 1].id == 200)
    assert(total(CELLS[i].weights) == 13.5 && total(CELLS[0].weights) == 4.5)

    var cells = CELLS
    cells[i].weights[2] = 0.0
    cells[0] = cells[i]
    assert(total(cells[0].weights) == 8.0 && total(CELLS[1].weights) == 13.5)

    let none: [F64; 0] = []
    var hollow = [none; 4]
    hollow[i] = none
    assert(total(none) == 0.0 && total(hollow[i]) == 0.0 && hollow.len() == 4 && none.len() == 0)

    var cube = [[[0; 2]; 3]; 4]
    for z in 0..4 {
        for y in 0..3 {
            cube[z][y] = [z * 10 + y, -z]
        }
    }
    let [_, [[a, b], _, [c, _]], _, _] = cube
    assert(a == 10 && b == -1 && c == 12 && cube[3 as U8][2 as I64][0 as USize] == 32)
}
