// Any expression can stand anywhere, and an unused value needs no one type.
struct State { ready: Bool, values: [Int; 2] }

fn make() -> State { State { ready: true, values: [1, 2] } }
fn stop() -> Never { loop {} }
fn forever() -> Int { while true { return 3 } }
fn both(flag: Bool) -> Int { if flag { return 1; } else { return 2; }; }
fn ends_in_a_value(flag: Bool) { if flag { 1 } else { false } }
unsafe fn risky(a: Int, b: Int = 10) -> Int { a - b }

fn main() {
    var total = 0
    if State { ready: true, values: [0; 2] }.ready { total += 1 }
    for value in State { ready: true, values: [3, 4] }.values { total += value }
    for value in if total > 0 { [1] } else { [2] } { total += value }
    for value in match total { _ => (1, 1) } { total += value }
    assert(total == 11)
    assert((make().values[0] = 7) == 7)
    State { ready: false, values: [0, 0] }.values[1] = 2
    match total {
        n if (total = n + 1) < 0 => 1.5,
        _ if if make().ready { State { ready: true, values: [5, 6] }.values[1] == 6 } else { false } => total = 20,
        _ => {}
    }
    defer if total == 20 { 1 } else { assert(false) }
    defer match total { 20 => risky, _ => risky }(1, 2)
    let never_mind = if total > 0 { 1 } else { stop() } //~ type Int
    let either = total > 0 || return
    assert(never_mind + forever() + both(true) + unsafe { risky(a: 5) } == 0)
    let single = (1,) //~ type (I32,)
    let length = length(vec2(3.0, 4.0))
    print(f"{{{total}}} {(length, [single[0]])} \"quoted\"")
}
