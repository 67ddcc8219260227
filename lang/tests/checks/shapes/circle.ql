pub fn area(radius: Int) -> Int { 3 * radius * radius }
