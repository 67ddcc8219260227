// exit: 33
// Values with nothing in them, values that cannot exist, and types that mention themselves behind a function.
enum Maybe[T] { None, Some(T) }
struct Wrapper[T] { inner: T }
struct Stream { head: Int, rest: () -> Stream }

const FACTORIAL: (Int) -> Int = (n) => factorial(n)

fn factorial(n: Int) -> Int { if n == 0 { 1 } else { n * FACTORIAL(n - 1) } }
fn from(head: Int) -> Stream { Stream { head, rest: () => from(head + 1) } }
fn same[T](value: T) -> T { value }
fn stuck() -> Never { loop {} }
fn cut_short() -> (Int, Int) { (1, return (2, 3)) }

fn absent(maybe: Maybe[Never]) -> Int {
    match maybe {
        Maybe.Some(_) => 0,
        _ => 1,
    }
}

fn main() -> Int {
    let wrapped = Wrapper { inner: same(()) }
    var nothings = [(); 3]
    nothings[1] = wrapped.inner

    var stream = from(0)
    for nothing in nothings {
        stream = (stream.rest)()
    }
    let steps: [(Int) -> Int; 0] = []
    for step in steps {
        step(1)
    }
    if stream.head > 100 {
        steps[0](1)
        let hang = () => stuck()
        hang()
    }
    absent(Maybe.None) + cut_short()[1] + stream.head + FACTORIAL(4) + 2
}
