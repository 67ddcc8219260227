// Stained glass: Voronoi cells in a kaleidoscope, between stone tracery made of distance functions.
use lib.camera.{antialiased, rotation}
use lib.noise.{Random, fractal, hash}

@uniform static time: F32
@uniform @range(8, 16) static petals: I32 = 12
@uniform @range(5, 40) static shards: F32 = 17
@uniform @linear_color static daylight: Vec3 = vec3(1.0, 0.95, 0.85)

const RUBY: Vec3 = vec3(0.9, 0.015, 0.03)
const AMBER: Vec3 = vec3(1.3, 0.55, 0.03)
const COBALT: Vec3 = vec3(0.015, 0.07, 0.85)
const AZURE: Vec3 = vec3(0.03, 0.45, 0.9)
const MOSS: Vec3 = vec3(0.03, 0.5, 0.12)

struct Shard { middle: Vec2, edge: F32 }

// The nearest of some scattered points, and roughly how far it is to where another is nearer.
fn shard_at(point: Vec2) -> Shard {
    var (middle, nearest, second) = (point, 9.0, 9.0)
    for y in -1..=1 {
        for x in -1..=1 {
            let cell = floor(point) + vec2(x, y)
            var random = Random.at(cell)
            let seed = cell + random.pair()
            let gap = distance(seed, point)
            second = min(second, max(gap, nearest))
            if gap < nearest {
                nearest = gap
                middle = seed
            }
        }
    }
    Shard { middle, edge: second - nearest }
}

// An opening in the stone: how far a point is inside it, and the colours of its rim and its heart.
struct Opening { inside: F32, rim: Vec3, heart: Vec3 }

// The opening that a point of the first half petal is furthest inside.
fn opening_at(point: Vec2, wedge: F32) -> Opening {
    let (radius, between) = (length(point), vec2(cos(wedge), sin(wedge)))
    let disc = (centre: Vec2, size: F32) => size - distance(point, centre)
    let to_spoke = dot(point, vec2(between.y, -between.x))
    let tip = if point.x > 0.56 { disc(vec2(0.56, -0.1), 0.1 + 0.56 * between.y) } else { 1.0 }
    let roundel = disc(0.8 * between, 0.115)
    let petal = min(min(to_spoke, tip), radius - 0.22)
    var best = Opening { inside: min(0.93 - radius, min(radius - 0.22, -max(petal, roundel))), rim: MOSS, heart: AMBER }
    for opening in [
        Opening { inside: 0.22 - radius, rim: RUBY, heart: 2.0 * AMBER },
        Opening { inside: petal, rim: COBALT, heart: AZURE },
        Opening { inside: roundel, rim: RUBY, heart: AMBER },
    ] {
        if opening.inside > best.inside {
            best = opening
        }
    }
    best
}

fn wall(screen: Vec2) -> Vec3 {
    let radius = length(screen)
    let course = 6.0 * radius + 0.3
    let block = vec2(atan2(screen.y, screen.x) * floor(course) * 5.0 / TAU + 0.5 * floor(course), course)
    let joint = min(fract(block), 1.0 - fract(block))
    let stone = (0.5 + 0.5 * hash(block)) * fractal(22.0 * screen, 4) * smoothstep(-0.02, 0.07, min(joint.x, joint.y))
    stone * mix(vec3(0.02, 0.018, 0.035), vec3(0.3, 0.19, 0.2), exp(-3.5 * (radius - 0.95)))
}

fn scene(screen: Vec2) -> Vec3 {
    if length(screen) > 0.95 {
        return wall(screen)
    }
    let wedge = PI / petals as F32
    let angle = abs(mod(atan2(screen.x, screen.y) + wedge, 2.0 * wedge) - wedge)
    let point = length(screen) * vec2(cos(angle), sin(angle))
    let (opening, shard) = (opening_at(point, wedge), shard_at(shards * point))

    let chance = hash(64.0 * shard.middle)
    let is_heart = opening_at(shard.middle / shards, wedge).inside > 0.045 + 0.05 * chance
    let glass = if chance > 0.9 { vec3(1.2, 1.1, 0.8) } else if is_heart { opening.heart } else { opening.rim }
    let sun = rotation(0.3 * time) * vec2(-0.3, 0.35)
    let light = daylight * (0.6 + 3.5 * exp(-3.0 * dot(screen - sun, screen - sun)))
    let streaks = (0.4 + hash(91.0 * shard.middle)) * (0.3 + 1.2 * fractal(45.0 * screen, 2)) * (0.55 + shard.edge)
    let leaded = glass * light * streaks * smoothstep(0.05, 0.12, shard.edge)
    let stone = 0.012 * light * (vec3(1.0, 0.8, 0.7) + 5.0 * opening.rim * smoothstep(0.002, 0.016, opening.inside))
    mix(stone, leaded, smoothstep(0.013, 0.017, opening.inside))
}

@fragment
fn shade(@position pixel: Vec4) -> Vec4 {
    antialiased(pixel.xy, scene)
}
