// Declarations that cannot stand, whatever uses them.
struct List { next: (Int, List) } //~ error[cycle] `List` contains itself
struct Lazy { next: () -> Lazy }
type Ping = [Pong; 2]
type Pong = (Ping, Int) //~ error[cycle] in terms of itself
const FIRST: Int = SECOND + 1
const SECOND: Int = FIRST //~ error[cycle] needed to compute itself
const NOTHING: Int //~ error[declaration] has no value
@uniform static time: F32
const LATE: F32 = time * 2.0 //~ error[not-constant] cannot read the uniform

struct Row[T, N] { cells: [T; N] }
type Few = Row[Int] //~ error[arguments] takes 2 generic arguments, not 1
type Swapped = Row[2, Int] //~ error[wrong-kind] expected a type, found a number //~ error[wrong-kind] expected a length
type Extra = Int[Bool] //~ error[arguments] takes 0 generic arguments
fn confused[N](a: [Int; N], b: N) {} //~ error[wrong-kind] it is a length here
fn grown[N](a: [Int; N + 1]) {} //~ error[not-constant] a length parameter alone
fn again(n: Int = again()) -> Int { n } //~ error[cycle] needed to compute itself
fn earlier(a: Int, b: Int = a) {} //~ error[unknown-name] cannot find `a`
fn empty() //~ error[declaration] has no body
fn free(self) {} //~ error[declaration] only a method
fn main(count: Int) {} //~ error[entry-point] takes nothing

extern "rust" fn foreign() //~ error[unsupported-abi] unsupported ABI "rust"
extern "C" { //~ error[unsupported-abi] in lower case
    fn one()
    fn two() {} //~ error[extern] cannot have a body
}
extern "c" fn vector(v: Vec3) //~ error[extern] `Vec3` cannot cross
extern "c" pub fn pair() -> (Int, Int) { (1, 2) } //~ error[extern] cannot cross
extern "c" fn generic[T](value: T) //~ error[extern] cannot be generic
pub unsafe extern "c" fn fine(flag: Bool, x: F64) -> U8;
