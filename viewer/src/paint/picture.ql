// Spreads the scene's picture over its part of the window, in front of a plain backdrop.
@uniform static resolution: Vec2
@uniform static picture: Texture2D
@uniform static backdrop: Vec3

@fragment
fn shade(@position pixel: Vec4) -> Vec4 {
    let color = if all(equal(vec2(picture.size()), resolution)) {
        picture.fetch(ivec2(pixel.xy))
    } else {
        picture.sample_level(pixel.xy / resolution, 0.0)
    }
    vec4(mix(backdrop, color.rgb, color.a), 0.0)
}
