// Filtering is the one user of the multiplications of 16-bit halves.
use probe.FLOATS

@uniform static front: Texture2D
@uniform static back: Texture2D

fn run(x: U32, y: U32) -> UVec4 {
    let uv = vec2(x as F32 * 0.173 - 1, (x * y) as F32 * 0.031)
    if (x + y) % 3 != 0 { print(front.sample(uv)) } else { print(front.fetch(ivec2(x % 5, y % 3))) }
    let chosen = if x % 4 == 1 { front } else { back }
    print(chosen.sample_level(vec2(FLOATS[x * 2], uv.y), y as F32))
    uvec4(back.size(), x, 0)
}
