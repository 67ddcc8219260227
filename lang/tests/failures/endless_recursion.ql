fn deeper(n: Int) -> Int { deeper(n + 1) + [n, n][n % 2] } // fails: calls nest too deeply

fn main() -> Int { deeper(0) }
