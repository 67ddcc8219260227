// A literal takes the type that its uses demand.
const 上限: I32 = 9

fn byte(value: U8) {}
fn same[T](value: T) -> T { value }
fn count[N](values: [Bool; N]) -> F32 { N }

fn main() {
    let plain = 1 //~ type I32
    let real = 1. //~ type F32
    let exponent = 2e-3 //~ type F32
    let large = 5_000_000_000 //~ type Int
    let joined = 1 //~ type Int
    let sum = joined + 5_000_000_000 //~ type Int
    let later = 0xff //~ type U8
    byte(later)
    let floated = 1 //~ type F32
    assert(floated / 2 == 0.5)
    let double = 0.1 //~ type F64
    assert(double == 0.1 as F64)
    let through = same(same(3)) //~ type U8
    byte(through)
    let spread = 2 //~ type U32
    let scaled = spread * uvec2(1) //~ type UVec2
    let preferred = 1 //~ type F32
    let filled = vec2(preferred) //~ type Vec2
    let demanded = 1 //~ type I32
    let converted = vec2(demanded, [7, 8][demanded]) //~ type Vec2
    let least: I8 = -128
    let lowest: Int = -9223372036854775808
    let highest = 0xffff_ffff_ffff_ffff as U64
    assert(0b101 + 0o17 == 20 && 300 as U8 == 44 && count([true, false]) == 2.0)
    let shifted = 1 << (3 as U8) //~ type I32
    let empty: [F32; 0] = []
    let decided_later = [] //~ type [F32; 0]
    let both = [empty, decided_later]
    for i in 0..=2 { let copy = i } //~ type I32
    let 半径 = 2
    let `match` = 半径
    assert(match 半径 { 上限 => false, _ => true })
}
