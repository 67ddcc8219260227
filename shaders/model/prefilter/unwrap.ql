// Resamples an equirectangular image as a cube map. The middle of the image is +x, and its top is +y.
use face.direction_at

@uniform static panorama: Texture2D
@uniform static side: F32

@fragment
fn resample(@position pixel: Vec4) -> Vec4 {
    // Four samples for each texel, from the level whose texels are as far apart as they are at the face's centre.
    let level = max(log2(panorama.size().x as F32 / (TAU * side)), 0.0)
    var sum = vec3(0.0)
    for corner in 0..4 {
        let direction = direction_at(pixel.xy + 0.5 * vec2(corner & 1, corner >> 1) - 0.25)
        let uv = vec2(0.5 + atan2(direction.z, direction.x) / TAU, acos(clamp(direction.y, -1.0, 1.0)) / PI)
        sum += panorama.sample_level(uv, level).rgb
    }
    vec4(0.25 * sum, 1.0)
}
