// exit: 0
// A match with many arms still tries them in order, and runs each guard at most once.
fn pick(n: Int) -> Int {
    var guards = 0
    let value = match (n, n * 2) {
        (0, _) => 10,
        (1, _) => 11,
        (2, _) => 12,
        (k, twice) if (guards += 1) > 0 && k == 3 => twice,
        (3, _) => -1,
        (4, _) => 14,
        (5, _) => return 500,
        (6, _) => 16,
        (7, _) => 17,
        (8, _) => 18,
        (9, _) => 19,
        (_, 20) => 20,
        (k, _) if (guards += 1) > 0 && k == 11 => 21,
        (12, _) => 22,
        (k, _) => -k,
    }
    value * 10 + guards
}

fn main() {
    let expected = [100, 110, 120, 61, 141, 500, 161, 171, 181, 191, 201, 212, 222, -128]
    for n in 0..14 {
        assert(pick(n) == expected[n])
    }
}
