// The parser reports each mistake once and goes on.
fn (a: Int) {} //~ error[syntax] expected a name

fn statements() -> Int {
    let a = 1 + ; //~ error[syntax] expected an expression
    let b = a 2 //~ error[syntax] expected `;` or the end of the line
    let c: Int //~ error[syntax] no initial value
    let mut d = 1 //~ error[syntax] write `var`
    d = b + c
    let type = 3 //~ error[syntax] backquotes
    let e = (1, 2).0 //~ error[syntax] pair[0]
    let f = 0b12 //~ error[syntax] base 2
    let g = 1 $ 2 //~ error[syntax] unexpected character '$'
    let h = 0..3 //~ error[syntax] a range can only be
    fn inner() {} //~ error[syntax] cannot be declared within a block
    print("\q") //~ error[syntax] unknown escape
    print(f"{a +}") //~ error[syntax] expected an expression
    print("open) //~ error[syntax] never closed
    print(f"{a:.2} {max(a, b)}") //~ error[syntax] cannot have a format
    let k = 'k' //~ error[syntax] no character literals
    print(“a b”) //~ error[syntax] between plain
    let l = a − 1 //~ error[syntax] only looks like `-`
    let i = a ** 2 //~ error[syntax] pow(x, y)
    let j = fn(x) { x } //~ error[syntax] a closure is written
    a and b //~ error[syntax] write `&&`
    missing //~ error[unknown-name] cannot find `missing`
}

fn arms(n: Int) -> Int {
    match n {
        0 -> 1, //~ error[syntax] expected `=>`
        2 | 3 => 1, //~ error[syntax] use a guard
        1 => true, //~ error[type-mismatch] expected `Int`, found `Bool`
    }
}

struct Broken { a Int } //~ error[syntax] expected `:`
struct Open { pub a: Int } //~ error[syntax] only an item can be `pub`
struct Point { x: Int }

impl Point {
    fn bad(self, self) {} //~ error[syntax] must be the first parameter
    fn good(self) {}
}

fn uses(broken: Broken, point: Point) {
    point.bad()
    point.good()
    if point == Point { x: 1 } { } //~ error[syntax] put the literal in parentheses
    Point::new() //~ error[syntax] joined by `.`
}

fn generic<T>(a: T) {} //~ error[syntax] square brackets
let global = 1 //~ error[syntax] outside a function

fn unclosed() -> Int {
    if true {
        return 1
}

fn after() -> Int { //~ error[syntax] expected `}`, found `fn`
    unclosed() + true //~ error[operator] `Int` and `Bool`
}
