// A sea at sunset: a height field of sharp-crested waves, which mirrors a sky with clouds.
use lib.camera.{Ray, antialiased, look, rotation}
use lib.noise.fractal

@uniform static time: F32
@uniform @range(0, 0.35) static swell: F32 = 0.26
@uniform @range(0, 0.5) static sun_height: F32 = 0.07
@uniform @linear_color static water: Vec3 = vec3(0.01, 0.16, 0.17)

fn sun() -> Vec3 {
    normalize(vec3(0.3, sun_height, -1.0))
}

fn sky(direction: Vec3) -> Vec3 {
    let (height, from_sun) = (abs(direction.y), distance(direction, sun()))
    let horizon = mix(vec3(0.5, 0.2, 0.25), vec3(2.2, 0.6, 0.12), exp(-1.6 * from_sun))
    let clear = mix(vec3(0.03, 0.1, 0.24), horizon, exp(-8.0 * height)) + vec3(2.5, 1.1, 0.3) * exp(-12.0 * from_sun)
    let density = fractal(vec2(0.7, 1.3) * direction.xz / (height + 0.08) + vec2(0.03 * time + 4.0, 2.0), octaves: 5)
    let lit = mix(vec3(2.4, 0.8, 0.35) * exp(-1.8 * from_sun), vec3(0.07, 0.05, 0.09), smoothstep(0.5, 0.75, density))
    let disc = vec3(30, 17, 6) * smoothstep(0.026, 0.022, from_sun)
    mix(clear + disc, lit, smoothstep(0.46, 0.62, density) * smoothstep(0.03, 0.16, height))
}

struct Surface { height: F32, slope: Vec2 }

// Each wave pulls the smaller ones toward its crests. In deep water, speed goes with the root of the wavelength.
fn sea(start: Vec2, waves: I32) -> Surface {
    var surface = Surface { height: -swell, slope: vec2(0.0) }
    var (point, heading, frequency, size) = (start, vec2(0.3, 0.95), 0.8, swell)
    for _ in 0..waves {
        let phase = frequency * dot(point, heading) - 1.5 * sqrt(frequency) * time + 7.0 * frequency
        let crest = size * exp(sin(phase) - 1.0)
        surface.height += crest
        surface.slope += crest * cos(phase) * frequency * heading
        point += 0.8 * crest * cos(phase) * heading
        heading = rotation(2.4) * heading
        frequency *= 1.25
        size *= 0.77
    }
    surface
}

fn distance_to_sea(ray: Ray) -> F32 {
    var distance = max((3.0 * swell - ray.origin.y) / ray.direction.y, 0.0)
    for _ in 0..40 {
        let point = ray.at(distance)
        let gap = point.y - sea(point.xz, waves: 7).height
        if gap < 0.002 * distance {
            break
        }
        distance += gap / (0.25 - ray.direction.y)
    }
    distance
}

fn scene(screen: Vec2) -> Vec3 {
    let ray = look(screen, from: vec3(0.0, 2.2, 0.0), toward: vec3(0.0, 1.4, -10.0))
    if ray.direction.y > -0.001 {
        return sky(ray.direction)
    }
    let distance = distance_to_sea(ray)
    let surface = sea(ray.at(distance).xz, waves: 22)
    let normal = normalize(vec3(-surface.slope.x, 1.0 + 0.015 * distance, -surface.slope.y))
    let mirror = 0.02 + 0.98 * pow(1.0 - max(-dot(normal, ray.direction), 0.0), 5.0)
    let glow = water * (0.06 + 1.1 * pow(max(surface.height + 0.1, 0.0), 2.0))
    let color = mix(glow, sky(reflect(ray.direction, normal)), mirror)
    mix(color, 0.6 * sky(normalize(ray.direction * vec3(1, 0, 1))), 1.0 - exp(-0.003 * distance))
}

@fragment
fn shade(@position pixel: Vec4) -> Vec4 {
    antialiased(pixel.xy, scene)
}
