// exit: 0
// Deferred code runs on every way out, after the result is fixed.
struct Log { digits: Int }

impl Log {
    fn add(var self, digit: Int) { self.digits = self.digits * 10 + digit }

    fn leave(var self, early: Bool) -> Int {
        defer self.add(1)
        if early {
            defer self.add(2)
            return self.digits
        }
        defer self.add(3)
        self.digits + 1
    }
}

fn fixed() -> [Int; 2] {
    var values = [1, 2]
    defer values[0] = 9
    return values
}

fn main() {
    var log = Log { digits: 7 }
    assert(log.leave(true) == 7 && log.digits == 721)
    assert(log.leave(false) == 722 && log.digits == 72131)
    assert(fixed()[0] == 1)

    log.digits = 0
    for i in 1..5 {
        defer log.add(i)
        if i == 1 {
            continue
        }
        defer {
            defer log.add(8)
            for j in 0..5 {
                defer log.add(0)
                if j == 0 { break }
            }
        }
        if i == 3 {
            break
        }
    }
    assert(log.digits == 1082083)

    var n = 1
    let seen = { defer n *= 2; defer n += 1; n }
    assert(seen == 1 && n == 4)
    {
        defer if n == 4 { n = 5 } else { false }
        defer match n { 0 => 1, _ => true }
    }
    assert(n == 5)
}
