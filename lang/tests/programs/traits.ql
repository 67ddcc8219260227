// exit: 0
// Dispatch through bounds, default methods, default arguments and `var self` on parts of a value.
trait Area {
    fn area(self) -> Int
    fn doubled(self) -> Int { 2 * self.area() }
}

trait Grow {
    fn grow(var self, by: Int)
}

struct Square { side: Int }
struct Stack[T] { items: [T; 2] }

impl Area for Square {
    fn area(self) -> Int { self.side * self.side }
}

impl Grow for Square {
    fn grow(var self, by: Int) { self.side += by }
}

impl[T: Area] Area for Stack[T] {
    fn area(self) -> Int { self.items[0].area() + self.items[1].area() }
    fn doubled(self) -> Int { -1 }
}

impl Square {
    fn new(side: Int = 2) -> Self { Square { side } }
    fn bump(var self) -> Int { self.side += 1 }
}

fn grown[T](shape: T) -> Int where T: Area + Grow {
    var copy = shape
    copy.grow(by: 1)
    copy.doubled()
}

fn scaled[N](values: [Int; N], by: Int = N) -> Int { values[N - 1] * by }

fn main() {
    var stack = Stack { items: [Square.new(), Square.new(3)] }
    assert(stack.area() == 13 && stack.doubled() == -1 && Stack { items: [stack, stack] }.area() == 26)
    assert(grown(stack.items[0]) == 18 && stack.items[0].side == 2)
    var i = 0
    stack.items[i += 1].grow(10)
    assert(i == 1 && stack.items[1].side == 13)
    stack.items[0].grow(stack.items[0].bump())
    assert(stack.items[0].side == 6 && Square.new().bump() == 3)
    assert(scaled([1, 2, 5]) == 15 && scaled([4], by: 7) == 28)

    var order = 0
    assert(scaled(by: order = order * 10 + 1, values: [order = order * 10 + 2]) == 12)
}
