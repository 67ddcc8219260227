// A `var self` method changes its receiver's arrays where they are, and nothing else that shares their contents.
use probe.Trace

struct Stack { items: [U32; 6], used: U32 }
struct Pair { stacks: [Stack; 2], moves: U32 }

impl Stack {
    fn push(var self, item: U32) { if self.used == 6 { return }; self.items[self.used] = item; self.used += 1 }
    fn pop(var self) -> U32 { if self.used == 0 { return 99 }; self.used -= 1; self.items[self.used] }
    fn reverse(var self, from: [U32; 6]) { for i in 0..6 { self.items[i] = from[5 - i] } }
    fn replace(var self, other: Stack) -> [U32; 6] { let old = self.items; self = other; old }
}

impl Pair {
    fn shift(var self, from: U32) { self.stacks[1 - from].push(self.stacks[from].pop()); self.moves += 1 }
}

fn run(x: U32, y: U32) -> UVec4 {
    var trace = Trace {}
    var stack = Stack { items: [1, 2, 3, 4, 5, 6], used: 0 }
    let before = stack
    stack.reverse(stack.items)
    assert(stack.items[0] == 6 && stack.items[5] == 1 && before.items[0] == 1)
    assert(stack.replace(before)[1] == 5 && stack.items[1] == 2)

    for i in 0..8 { if (x + i * y) % 3 != 0 { stack.push(x + i) } else { trace.add(stack.pop()) } }
    var pair = Pair { stacks: [before, stack], moves: 0 }
    for i in 0..x % 4 { pair.shift((i + y) % 2) }
    pair.stacks[x % 2].reverse(pair.stacks[y % 2].items)
    assert(pair.moves == x % 4 && before.items[5] == 6)
    for each in pair.stacks { trace.note(each.items); trace.add(each.used) }
    trace.note(stack.items)
    trace.color()
}
