// A sum of waves, and little but transcendental functions.
@uniform static resolution: Vec2
@uniform static time: F32

@fragment
fn shade(@position pixel: Vec4) -> Vec4 {
    var p = (2.0 * pixel.xy - resolution) / resolution.y
    var height = 0.0
    var weight = 0.5
    for i in 0..8 {
        let heading = 2.4 * i as F32
        let along = vec2(cos(heading), sin(heading))
        let phase = dot(along, p) * (3.0 + i as F32) + time
        let crest = exp(sin(phase) - 1.0)
        p -= 0.1 * weight * crest * cos(phase) * along
        height += weight * crest
        weight *= 0.7
    }
    let swirl = 0.5 + 0.5 * sin(3.0 * atan2(p.y, p.x) + 4.0 * log(1.0 + length(p)))
    vec4(pow(vec3(0.2, 0.5, 0.8) * height + 0.1 * swirl, vec3(0.8)), 1.0)
}
