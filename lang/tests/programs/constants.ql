// exit: 0
// An initialiser can be any code.
struct Range { low: Int = -1, high: Int = square(3) }
enum Mode { Off, Level(Int) }

fn square(n: Int) -> Int { n * n }
fn factorial(n: Int) -> Int { if n < 2 { 1 } else { n * factorial(n - 1) } }

fn primes() -> [Int; 20] {
    var found = [0; 20]
    var count = 0
    var candidate = 1
    while count < 20 {
        candidate += 1
        var prime = true
        for i in 0..count {
            prime = prime && candidate % found[i] != 0
        }
        if prime {
            found[count] = candidate
            count += 1
        }
    }
    found
}

extern "c" fn labs(n: Int) -> Int

const LAST: Int = PRIMES[19] + Range { low: 0 }.high
const PRIMES: [Int; 20] = primes()
const MODE: Mode = match factorial(4) { 24 if LAST > 0 => Mode.Level({ var n = 1; n += LAST; n }), _ => Mode.Off }
static PAIR: (Range, Bool) = (Range {}, [true, false][factorial(1)])
const WHICH: Int = if 2 > 1 { 1 } else { 0 }
const FROM_C: Int = labs(-6)
const TWICE_FROM_C: Int = 2 * FROM_C
const ROOT: F32 = exp2(3.0) + sqrt(16.0)

fn main() {
    assert(LAST == 80 && PAIR[0].low == -1 && !PAIR[WHICH] && TWICE_FROM_C == 12 && ROOT == 12.0)
    assert(match MODE { Mode.Level(n) => n, Mode.Off => 0 } == 81)
    var sum = 0
    for prime in PRIMES {
        sum += prime
    }
    assert(sum == 639 && match sum - 559 { LAST => true, _ => false })
}
