// Blurs a cube map with the GGX lobe of one roughness, as seen head on. Each sample reads the mipmap that covers its
// share of the lobe, after Křivánek and Colbert's "Real-time Shading with Filtered Importance Sampling" (2008).
use face.direction_at

@uniform static source: TextureCube
@uniform static sample_count: I32
/// The level that is drawn, from 0 for the first to 1 for the last.
@uniform static depth: F32

const GOLDEN_ANGLE: F32 = 2.3999632

/// Wider footprints overlap, so that a small bright source leaves no pattern of copies.
const LEVEL_BIAS: F32 = 1.0

@fragment
fn convolve(@position pixel: Vec4) -> Vec4 {
    let normal = direction_at(pixel.xy)
    let tangent = normalize(cross(if abs(normal.y) < 0.999 { vec3(0.0, 1.0, 0.0) } else { vec3(1.0, 0.0, 0.0) }, normal))
    let frame = mat3(tangent, cross(normal, tangent), normal)

    // The inverse of how `lighting.ql` picks a level. It about doubles the lobe's width as the texels double theirs.
    let roughness = 1.0 - sqrt(1.0 - depth)
    let square = max(roughness * roughness * (roughness * roughness), 1e-12)
    // The share of the distribution that each sample stands for. The rest reflects below the horizon.
    let share = 1.0 / ((1.0 + square) * sample_count as F32)
    let texel_angle = 2.0 * TAU / (6 * source.size().x * source.size().x) as F32
    var sum = vec4(0.0)
    for index in 0..sample_count {
        let quantile = (index as F32 + 0.5) * share
        // The square of the sine of the halfway vector's angle.
        let tilt = square * quantile / (1.0 - quantile + square * quantile)
        let (sine, cosine, turn) = (2.0 * sqrt(tilt * (1.0 - tilt)), 1.0 - 2.0 * tilt, GOLDEN_ANGLE * index as F32)
        let spread = tilt + square * (1.0 - tilt)
        let solid_angle = share * 2.0 * TAU * spread * spread / square
        let level = max(0.5 * log2(solid_angle / texel_angle) + LEVEL_BIAS, 0.0)
        let color = source.sample_level(frame * vec3(sine * cos(turn), sine * sin(turn), cosine), level)
        sum += cosine * vec4(color.rgb, 1.0)
    }
    sum / sum.a
}
