fn main() -> Int {
    let grid = [[0; 100000]; 100000] // fails: too large
    grid[1][1]
}
