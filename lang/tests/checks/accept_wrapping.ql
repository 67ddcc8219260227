const ONE: U32 = 1
const BYTE: U8 = 200
const TWO = ONE - 2 + 3
const WRAPPED = BYTE + BYTE

fn main() {
    let pair = [0.0; TWO] //~ type [F32; 2]
    assert(TWO == 2)
    assert(match 144 { WRAPPED => true, _ => false })
}
