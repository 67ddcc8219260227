// exit: 0
// Closures that wrap other closures, even copies of themselves, as long as the wrapping has an end.
fn compose(f: (Int) -> Int, g: (Int) -> Int) -> (Int) -> Int { (x) => g(f(x)) }
fn increment(n: Int) -> Int { n + 1 }
fn triple(n: Int) -> Int { n * 3 }

struct Machine { next: (Int) -> Int }

impl Machine {
    fn then(var self, step: (Int) -> Int) {
        self.next = compose(self.next, step)
    }
}

fn count_down(n: Int, done: (Int) -> Int) -> Int {
    if n == 0 { done(0) } else { count_down(n - 1, done) + 1 }
}

fn alternate(n: Int) -> (Int) -> Int {
    if n == 0 { increment } else if n == 1 { (x) => x + n * 10 } else { alternate(n - 2) }
}

fn main() {
    assert(compose(compose(increment, triple), compose(triple, increment))(1) == 19)

    var f = increment
    f = compose(f, f)
    f = compose(f, f)
    f = compose(f, triple)
    assert(f(0) == 12)

    var sum = 0
    for i in 0..3 {
        f = (x) => x + i
        f = compose(f, triple)
        sum += f(1)
    }
    assert(sum == 18)

    loop {
        f = compose(f, increment)
        break
    }
    assert(f(1) == 10)

    // Each round reads what the one before stored.
    var current = increment
    var waiting = triple
    var n = 1
    for i in 0..4 {
        n = current(n)
        current = waiting
        waiting = (x) => x - i
    }
    assert(n == 5)

    var machine = Machine { next: increment }
    machine.then(triple)
    machine.then((x) => x - n)
    assert((machine.next)(3) == 7)

    assert(count_down(5, f) == 12 && alternate(6)(1) == 2 && alternate(7)(1) == 11)
    let curried = (a: Int) => (b: Int) => (c: Int) => a * 100 + b * 10 + c + n
    assert(curried(1)(2)(3) == 128)
}
