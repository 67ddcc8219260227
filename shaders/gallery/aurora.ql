// Northern lights over a lake: glowing curtains summed through slices of the sky, behind ridges of fractal noise.
use lib.camera.{develop, on_screen}
use lib.noise.{fractal, hash, noise, stars}

@uniform static time: F32
@uniform @range(0, 3) static brightness: F32 = 1.0
@uniform @linear_color static hem: Vec3 = vec3(0.08, 1.0, 0.35)
@uniform @linear_color static crown: Vec3 = vec3(0.55, 0.08, 0.7)

const SLICES: I32 = 56
const SHORE: F32 = -0.45

// How much a column of the sky glows. Seen from above, the curtains are winding lines.
fn curtains(point: Vec2) -> F32 {
    let fold = noise(0.55 * point + vec2(0.05 * time, 3.0)) + 0.3 * noise(1.7 * point - 0.12 * time)
    let across = 0.3 * point.y + 0.28 * point.x + 1.15 * fold
    let gap = fract(across) - 0.5
    let rays = noise(vec2(16.0 * point.x + 0.6 * time, floor(across)))
    exp(-420.0 * gap * gap) * (0.35 + rays * rays) * smoothstep(0.1, 0.8, noise(0.5 * point + 9.0))
}

fn aurora(screen: Vec2, jitter: F32) -> Vec3 {
    let reach = vec2(screen.x, 1.5) / (0.22 + 0.6 * screen.y)
    var light = vec3(0.0)
    for slice in 0..SLICES {
        let share = pow((slice as F32 + jitter) / SLICES as F32, 1.5)
        let color = mix(hem, crown, smoothstep(0.1, 0.75, share)) * smoothstep(0.0, 0.03, share) * (1.0 - share)
        light += color * curtains((1.0 + 0.9 * share) * reach)
    }
    16.0 * brightness * light * smoothstep(0.0, 0.55, screen.y) / SLICES as F32
}

struct Ridge { height: F32, scale: F32, seed: F32, color: Vec3 }

const RIDGES: [Ridge; 3] = [
    Ridge { height: 0.5, scale: 1.3, seed: 3.0, color: vec3(0.012, 0.04, 0.05) },
    Ridge { height: 0.27, scale: 1.1, seed: 21.0, color: vec3(0.004, 0.014, 0.022) },
    Ridge { height: 0.08, scale: 3.0, seed: 40.0, color: vec3(0.001, 0.003, 0.006) },
]

// What stands above the shore, where y is 0.
fn view(screen: Vec2, jitter: F32, pixel_size: F32) -> Vec3 {
    let night = vec3(0.002, 0.005, 0.018) + (0.05 * hem + vec3(0.01, 0.03, 0.08)) * exp(-2.5 * screen.y)
    var color = night + 1.5 * stars(38.0 * screen) + aurora(screen, jitter)
    let crags = (point: Vec2) => 1.0 - abs(2.0 * noise(point) - 1.0)
    for ridge in RIDGES {
        let top = ridge.height * pow(fractal(vec2(ridge.scale * screen.x, ridge.seed), 7, crags), 2.0)
        let patches = fractal(vec2(26, 15) * screen + ridge.seed, 4)
        let snow = smoothstep(0.4, 0.6, patches + 1.5 * (screen.y - 0.45 * ridge.height))
        color = mix(color, ridge.color * (0.6 + 2.0 * snow), smoothstep(-pixel_size, pixel_size, top - screen.y))
    }
    color
}

@fragment
fn shade(@position pixel: Vec4) -> Vec4 {
    let screen = on_screen(pixel.xy) - vec2(0.0, SHORE)
    let depth = max(-screen.y, 0.0)
    let ripple = noise(vec2(2.0 * screen.x, 9.0) / (depth + 0.12) + vec2(0.0, 0.7 * time)) - 0.5
    let seen = vec2(screen.x + 0.05 * depth * ripple, abs(screen.y) + depth * (0.5 + 0.12 * ripple))
    let reflected = if depth > 0.0 { vec3(0.35, 0.45, 0.55) } else { vec3(1.0) }
    develop(reflected * view(seen, jitter: hash(pixel.xy), pixel_size: dfdx(screen.x)))
}
