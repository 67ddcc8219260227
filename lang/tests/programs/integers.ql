// exit: 0
// Wrapping, shifts, casts and the bit functions, on values that are not known until the run.
fn hide[T](value: T) -> T { value }

fn main() {
    let lowest: I32 = hide(-2147483648)
    assert(lowest / hide(-1) == lowest && lowest % hide(-1) == 0 && -lowest == lowest && abs(lowest) == lowest)
    assert(hide(200 as U8) + 100 == 44 && hide(-7) / 2 == -3 && hide(-7) % 2 == -1)
    assert(hide(1 as I32) << hide(33 as U8) == 2 && hide(-8 as I64) >> 65 == -4 && !hide(0 as U16) == 65535)
    assert(hide(1e20) as I32 == 2147483647 && hide(-3.9) as U8 == 0 && hide(0.0 / 0.0) as I64 == 0)
    assert(hide(-1 as I8) as U32 == 0xffffffff && hide(true) as F32 == 1.0 && sign(hide(-5)) == -1)

    let word: U32 = hide(0x80f00010)
    assert(bit_count(word) == 6 && find_lsb(word) == 4 && find_msb(word) == 31 && bitfield_reverse(word) == 0x08000f01)
    assert(find_lsb(word & 0) == -1 && find_msb(hide(-1)) == -1 && find_msb(hide(-9)) == 3)
    assert(bitfield_extract(word, 20, 4) == 15 && bitfield_extract(word as I32, 20, 4) == -1)
    assert(bitfield_extract(word, 0, 32) == word && bitfield_extract(word, 4, 0) == 0)
    assert(bitfield_insert(word, 0x1a5, 16, 8) == 0x80a50010 && bitfield_insert(word, 3, 0, 32) == 3)
    assert(bitfield_insert(word, 3, 4, 0) == word && bitfield_insert(hide(-1), 0, 4, 4) == -241)
    let (sum, carry) = uadd_carry(word, word)
    let (_, borrow) = usub_borrow(1, word)
    let (high, low) = umul_extended(word, 16)
    assert(sum == 0x01e00020 && carry == 1 && borrow == 1 && high == 8 && low == 0x0f000100)
    assert(imul_extended(lowest, 4)[0] == -2)
    assert(float_bits_to_uint(-hide(0.0 / 0.0)) == 0x7fc00000 && float_bits_to_int(uint_bits_to_float(word)) == word as I32)
}
