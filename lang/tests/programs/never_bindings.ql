// exit: 9
// A binding of type `Never` fits anywhere, however its type was found.
enum Either[A, B] { First(A), Second(B) }
enum Odd { Fine(Int), Impossible(Never), Paired { parts: (Never, Int) } }

fn first(either: Either[Int, Never]) -> Int {
    match either { Either.Second(none) => none, Either.First(n) => n }
}

fn fine(odd: Odd) -> Int {
    let n = match odd { Odd.Impossible(none) => none, Odd.Paired { parts: (none, _) } => none, Odd.Fine(n) => n }
    n
}

fn main() -> Int { first(Either.First(4)) + fine(Odd.Fine(5)) }
