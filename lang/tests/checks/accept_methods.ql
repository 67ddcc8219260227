// A method on an integer literal picks the literal's type, and a method wins over a field or a built-in of its name.
struct Tool { size: () -> I32, spare: () -> I32 }

impl Tool {
    fn size(self) -> I32 { 2 }
}

extend U8 { fn only(self) -> U8 { self } }
extend I32 { fn width(self) -> I32 { 32 } }
extend Int { fn width(self) -> I32 { 64 } }
extend[T] (T, T) { fn len(self) -> I32 { 2 } }

fn main() {
    let byte = 1.only() //~ type U8
    assert(1.width() == 32 && (1 as Int).width() == 64)
    let tool = Tool { size: () => 1, spare: () => 3 }
    let field = tool.size
    assert(tool.size() == 2 && field() == 1 && tool.spare() == 3 && (1, 2).len() == 2)
}
