// language: glsl
// size: 45 5
// The modulo by constants of each kind, as a value and as an index.
const uint TABLE[5] = uint[](11u, 23u, 37u, 41u, 59u);

uvec4 run(uint x, uint y) {
    int ends[5] = int[](0, -22, 0x7fffffff - 44, int(0x80000000u), -1000);
    int i = ends[y % 5u] + int(x), five = 5;
    uint small = uint(i % 1) ^ uint(i % 8) << 4 ^ uint(i % -3) << 8 ^ uint(i % (int(x) - 20)) << 16;
    return uvec4(TABLE[i % five] + TABLE[(i + 1) % 7 % five] * 100u, small, i % 0x7fffffff, i % 0x40000000);
}
