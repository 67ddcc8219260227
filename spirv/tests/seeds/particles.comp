// A seed for mutation: control flow, memory and integers.
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
layout(local_size_x = 8) in;
layout(constant_id = 0) const int STEPS = 3;
struct Particle { vec2 position; uint flags[2]; };
layout(binding = 0) buffer Particles { uint count; Particle particles[]; };
layout(binding = 1, r32ui) uniform uimage2D density;
layout(push_constant) uniform Push { mat2 turn; int mode; };
shared Particle nearby[8];
int history[STEPS + 1];

void main() {
    uint id = gl_LocalInvocationIndex;
    nearby[id] = particles[gl_GlobalInvocationID.x];
    barrier();
    Particle own = nearby[id ^ 1];
    for (int i = 0; i < STEPS; i++) {
        switch (mode + i) {
        case 0: own.position = turn * own.position;
        case 1: own.flags[i] = bitfieldInsert(own.flags[0], id, i, 3) >> mode; break;
        case 4: continue;
        default: if (atomicAdd(count, 1) > particles.length()) return;
        }
        do history[i] += findMSB(i % mode); while (history[i] < 9 && own.position.x-- > 0);
    }
    imageAtomicMax(density, ivec2(own.position), floatBitsToUint(own.position.y));
    imageStore(density, imageSize(density) / 2, imageLoad(density, ivec2(history[mode])));
    own.position = subgroupInclusiveAdd(own.position) + subgroupBroadcastFirst(subgroupBallot(id > 2).xy);
    particles[id] = own;
}
