// A path tracer: glass, metal and clay under two lamps, through a lens with depth of field.
use lib.camera.{Ray, develop, look, on_screen}
use lib.noise.Random

@uniform static time: F32
@uniform @range(1, 512) static paths: I32 = 32
@uniform @range(0, 0.3) static aperture: F32 = 0.07
@uniform @range(1, 2.4) static refraction: F32 = 1.5

enum Material {
    Clay(Vec3),
    Metal { tint: Vec3, roughness: F32 },
    Glass(Vec3),
}

struct Ball { place: Vec2, radius: F32, material: Material }

const GOLD: Material = Material.Metal { tint: vec3(1.0, 0.68, 0.26), roughness: 0.06 }
const CHROME: Material = Material.Metal { tint: vec3(0.9), roughness: 0.0 }

const BALLS: [Ball; 8] = [
    Ball { place: vec2(0.0, 0.0), radius: 0.8, material: Material.Glass(vec3(0.97, 0.99, 1.0)) },
    Ball { place: vec2(-1.75, -0.7), radius: 0.8, material: Material.Clay(vec3(0.8, 0.07, 0.03)) },
    Ball { place: vec2(1.7, -0.9), radius: 0.8, material: GOLD },
    Ball { place: vec2(-1.05, 1.0), radius: 0.33, material: CHROME },
    Ball { place: vec2(1.15, 0.95), radius: 0.36, material: Material.Clay(vec3(0.02, 0.3, 0.55)) },
    Ball { place: vec2(0.2, 1.6), radius: 0.22, material: Material.Glass(vec3(0.35, 0.9, 0.55)) },
    Ball { place: vec2(2.2, 0.6), radius: 0.26, material: Material.Glass(vec3(1.0, 0.55, 0.2)) },
    Ball { place: vec2(-0.7, -3.2), radius: 0.6, material: Material.Clay(vec3(0.9, 0.55, 0.05)) },
]

struct Hit { distance: F32, normal: Vec3, material: Material }

const FAR: F32 = 1000.0

fn nearest_hit(ray: Ray) -> Hit {
    let to_floor = if ray.direction.y < 0.0 { -ray.origin.y / ray.direction.y } else { FAR }
    let tile = floor(ray.at(to_floor).xz)
    let paint = mix(vec3(0.62, 0.6, 0.56), vec3(0.07, 0.08, 0.1), mod(tile.x + tile.y, 2.0))
    var hit = Hit { distance: to_floor, normal: vec3(0, 1, 0), material: Material.Clay(paint) }
    for ball in BALLS {
        let centre = vec3(ball.place.x, ball.radius, ball.place.y)
        let (entry, exit) = ray.through_sphere(centre, ball.radius)
        let distance = if entry > 0.0 { entry } else { exit }
        if distance > 0.0 && distance < hit.distance {
            hit = Hit { distance, normal: (ray.at(distance) - centre) / ball.radius, material: ball.material }
        }
    }
    hit
}

// Large lamps are found by chance often enough that they need no rays of their own.
fn surroundings(direction: Vec3) -> Vec3 {
    let lamp = (toward: Vec3, edge: F32) => smoothstep(edge, edge + 0.15, dot(direction, normalize(toward)))
    let (key, rim) = (lamp(vec3(-3, 3.5, 1), 0.72), lamp(vec3(4, 3, -3), 0.75))
    vec3(0.07, 0.09, 0.14) + vec3(4.2, 3.5, 2.7) * key + vec3(0.6, 0.95, 1.6) * rim
}

fn reflectance(cosine: F32) -> F32 {
    0.04 + 0.96 * pow(1.0 - min(cosine, 1.0), 5.0)
}

// The direction in which light goes on, and how much of it does.
fn scatter(incoming: Vec3, hit: Hit, stray: Vec3, chance: F32) -> (Vec3, Vec3) {
    let facing = -dot(incoming, hit.normal)
    let mirrored = reflect(incoming, hit.normal)
    match hit.material {
        Material.Metal { tint, roughness } => (mirrored + roughness * stray, tint),
        _ if chance < reflectance(abs(facing)) => (mirrored, vec3(1.0)),
        Material.Clay(paint) => (1.001 * hit.normal + stray, paint),
        Material.Glass(tint) => {
            let ratio = if facing > 0.0 { 1.0 / refraction } else { refraction }
            let bent = refract(incoming, sign(facing) * hit.normal, ratio)
            (if bent == vec3(0.0) { mirrored } else { bent }, tint)
        }
    }
}

// Maps the unit square to the unit sphere, keeping areas in proportion.
fn on_sphere(square: Vec2) -> Vec3 {
    let (height, angle) = (2.0 * square.x - 1.0, TAU * square.y)
    vec3(sqrt(1.0 - height * height) * vec2(cos(angle), sin(angle)), height).xzy
}

// The first bounce matters most, so its numbers are given: those of a pixel's paths are evenly spread.
fn trace(start: Ray, first: Vec3, seed: Random) -> Vec3 {
    var (ray, numbers, random, carried) = (start, first, seed, vec3(1.0))
    for _ in 0..7 {
        let hit = nearest_hit(ray)
        if hit.distance >= FAR {
            return carried * surroundings(ray.direction)
        }
        let (onward, kept) = scatter(ray.direction, hit, on_sphere(numbers.xy), numbers.z)
        let origin = ray.at(hit.distance) + 0.001 * sign(dot(onward, hit.normal)) * hit.normal
        ray = Ray { origin, direction: normalize(onward) }
        numbers = vec3(random.pair(), random.next())
        carried *= kept
    }
    vec3(0.0)
}

@fragment
fn shade(@position pixel: Vec4) -> Vec4 {
    let (eye, focus) = (vec3(6.5 * sin(0.2 * time), 2.3, 6.5 * cos(0.2 * time)), vec3(0.0, 0.5, 0.2))
    var (random, light) = (Random.at(pixel.xy), vec3(0.0))
    let shift = vec3(random.pair(), random.next())
    for path in 0..paths {
        let spread = fract(shift + path as F32 * vec3(1.0 / paths as F32, 0.618034, 0.414214))
        let sharp = look(on_screen(pixel.xy + random.pair() - 0.5), eye, focus, zoom: 3.7)
        let origin = eye + aperture * on_sphere(random.pair())
        light += trace(Ray { origin, direction: normalize(sharp.at(distance(eye, focus)) - origin) }, spread, random)
        // Past the numbers that the path used.
        random.state += 32
    }
    develop(1.3 * light / paths as F32)
}
