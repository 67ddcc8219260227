const BYTE: U8 = 200
const HALF = (BYTE + BYTE) / 2 //~ error[not-constant] this is 400, which does not fit in `U8`
fn lengths(a: [F32; HALF]) {}
