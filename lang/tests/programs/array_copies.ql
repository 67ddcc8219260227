// exit: 0
// Arrays are values: no assignment reaches an earlier copy, whatever the order of evaluation.
struct Pair { left: [Int; 12], right: [Int; 12] }

fn ramp(from: Int) -> [Int; 12] {
    var out = [0; 12]
    for i in 0..12 {
        out[i] = from + i
    }
    out
}

fn first(values: [Int; 12], extra: Int) -> Int { values[0] + extra }

fn main() {
    var a = ramp(10)
    let before = a
    var other = a
    a[3] = -1
    other[4] = -2
    assert(before[3] == 13 && before[4] == 14 && a[4] == 14 && other[3] == 13)
    assert(first(a, a[0] = 100) == 110)
    assert(a[{ a[1] = 50; 1 }] == 11 && a[1] == 50)

    var pair = Pair { left: ramp(0), right: ramp(20) }
    pair = Pair { left: pair.right, right: pair.left }
    assert(pair.left[11] == 31 && pair.right[11] == 11)

    var (x, y) = { let shared = ramp(5); (shared, shared) }
    x[0] = 0
    assert(y[0] == 5)

    var rows = [ramp(1); 10]
    rows[9][2] = 0
    rows[0] = rows[9]
    rows = [rows[1], rows[0], rows[2], rows[3], rows[4], rows[5], rows[6], rows[7], rows[8], rows[9]]
    assert(rows[0][2] == 3 && rows[1][2] == 0 && first(rows[5], 0) == 1)

    var sum = 0
    var walked = [1, 2, 3]
    for value in walked {
        walked[2] = 100
        sum += value
    }
    assert(sum == 6)

    let captured = () => walked[0]
    walked[0] = 9
    assert(captured() == 1)
    let kept = { defer { walked[1] = 7 }; walked }
    assert(kept[1] == 2 && walked[1] == 7)
}
