// This and `tools` use each other.
use tools.triple

pub fn area(radius: Int) -> Int { triple(radius * radius) }
