// So many samples that most are calls of out-of-line routines, from divergent branches and loops.
// size: 7 5

@uniform static large: Texture2D
@uniform static even: Texture2D
@uniform static floats_mirror: Texture2D
@uniform static anisotropic: Texture2D
@uniform static sky: TextureCube

fn twice(image: Texture2D, uv: Vec2) -> Vec4 { image.sample(uv) + image.sample(uv.yx * 0.7) }
fn cluster(image: Texture2D, uv: Vec2) -> Vec4 { twice(image, uv) + twice(image, uv + 0.3) + twice(image, uv * 3) }

fn run(x: U32, y: U32) -> UVec4 {
    let uv = vec2(x as F32 * 0.173 - 1, (x * y) as F32 * 0.031)
    print(cluster(even, uv) + cluster(even, uv + 0.1) + cluster(even, uv + 0.2))
    // These two share a state, and so a routine.
    print((cluster(large, uv), cluster(even, -uv)))
    if (x + y) % 3 != 0 { print(twice(anisotropic, uv * vec2(1, 9))) } else { print(sky.sample(vec3(uv, 0.4))) }
    let images = [large, floats_mirror, even]
    for i in 0..x % 4 { print(images[i].sample_level(uv, y as F32 * 0.7)) }
    print((large.sample_level(vec2(y as F32 / 9, 0), 0), large.sample_level(uv, 1.5), floats_mirror.fetch(ivec2(x, y))))
    uvec4(large.size(), x, 0)
}
