// A seed for mutation: scalars of every width, and subgroup operations.
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_clustered : require
#extension GL_KHR_shader_subgroup_shuffle : require

layout(local_size_x = 8) in;
layout(constant_id = 0) const int COUNT = 3;
layout(binding = 0) buffer Data {
    uint64_t wide;
    double exact;
    f16vec2 halves;
    u8vec4 bytes;
    int16_t shorts[];
};

void main() {
    uint lane = gl_SubgroupInvocationID, carry;
    int table[COUNT + 1];
    table[lane] = bitfieldExtract(int(shorts[lane]), 1, findMSB(lane));
    uint sum = uaddCarry(subgroupInclusiveAdd(lane), subgroupClusteredMax(pack32(bytes), 2), carry);
    wide = packUint2x32(uvec2(subgroupShuffleXor(sum, 1), subgroupBallotBitCount(subgroupBallot(carry > 0)))) >> lane;
    float whole;
    exact = mod(exact, double(modf(frexp(float(halves.x), table[0]), whole)));
    halves = sin(halves) * float16_t(ldexp(whole, table[COUNT] % shorts.length()));
    bytes = unpack8(packHalf2x16(vec2(inverse(mat2(halves, halves.yx))[lane])));
}
