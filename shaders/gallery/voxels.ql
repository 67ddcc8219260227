// Islands of cubes. A ray steps from column to column of a grid, to the ground, to the sun and off the water.
use lib.camera.{Ray, antialiased, look}
use lib.noise.{fractal, hash}

@uniform static time: F32
@uniform @range(10, 60) static relief: F32 = 46
@uniform @range(0.2, 0.7) static sea_level: F32 = 0.47
@uniform @linear_color static haze: Vec3 = vec3(0.75, 0.95, 1.3)

const SUN: Vec3 = normalize(vec3(-0.75, 0.55, 0.12))
const FAR: F32 = 1000.0
// No column is taller, so rays need not be followed above it.
const CEILING: F32 = 20.0

enum Block { Sand, Grass, Soil, Rock, Snow, Leaves }

// Water stands at a height of 0.
fn ground(column: Vec2) -> F32 {
    let land = fractal(0.03 * column + vec2(11, 5), octaves: 3) - sea_level
    min(floor(relief * land * (0.6 + 2.0 * max(land, 0.0))), CEILING)
}

fn height(column: Vec2) -> F32 {
    let level = ground(column)
    if level > 1.0 && level < 7.0 && hash(column) < 0.05 { level + 2.0 } else { level }
}

fn block_at(cell: Vec3) -> Block {
    let level = cell.y + 2.0 * hash(cell.xz + 99.0)
    match ground(cell.xz) - cell.y {
        depth if depth < 1.0 => Block.Leaves,
        _ if cell.y < 1.0 => Block.Sand,
        depth if depth < 2.0 && level > 14.0 => Block.Snow,
        _ if level > 9.0 => Block.Rock,
        depth if depth < 2.0 => Block.Grass,
        _ => Block.Soil,
    }
}

fn paint(block: Block, is_top: Bool) -> Vec3 {
    match block {
        Block.Sand => vec3(0.75, 0.6, 0.33),
        Block.Grass if is_top => vec3(0.16, 0.36, 0.04),
        Block.Grass => vec3(0.2, 0.17, 0.05),
        Block.Soil => vec3(0.22, 0.12, 0.05),
        Block.Rock => vec3(0.25, 0.23, 0.22),
        Block.Snow => vec3(0.95),
        Block.Leaves => vec3(0.02, 0.14, 0.04),
    }
}

struct Hit { distance: F32, normal: Vec3 }

fn walk(ray: Ray, steps: I32) -> Hit {
    let (heading, stride) = (2.0 * step(0.0, ray.direction.xz) - 1.0, 1.0 / abs(ray.direction.xz))
    let start = max((CEILING - ray.origin.y) / min(ray.direction.y, -0.001), 0.0)
    var entry = Hit { distance: start, normal: vec3(0, 1, 0) }
    var column = floor(ray.at(start).xz)
    var exits = (0.5 + (column + 0.5 - ray.origin.xz) * heading) * stride
    for _ in 0..steps {
        let (top, exit) = (height(column), min(exits.x, exits.y))
        if ray.at(entry.distance).y < top {
            return entry
        }
        if ray.at(exit).y < top {
            return Hit { distance: (top - ray.origin.y) / ray.direction.y, normal: vec3(0, 1, 0) }
        }
        let axis = if exits.x < exits.y { vec2(1, 0) } else { vec2(0, 1) }
        column += axis * heading
        exits = mix(exits, exits + stride, equal(axis, vec2(1.0)))
        entry = Hit { distance: exit, normal: -vec3(axis.x * heading.x, 0.0, axis.y * heading.y) }
    }
    Hit { distance: FAR, normal: vec3(0.0) }
}

// How open a point is to the sky, going by the column that it faces or the four beside it.
fn openness(point: Vec3, normal: Vec3) -> F32 {
    let column = floor(point.xz + 0.5 * normal.xz)
    if normal.y == 0.0 {
        return 0.4 + 0.5 * smoothstep(0.0, 1.0, point.y - height(column))
    }
    var open = 1.0
    for side in [vec2(1, 0), vec2(-1, 0), vec2(0, 1), vec2(0, -1)] {
        if height(column + side) > point.y + 0.5 {
            open *= 1.0 - 0.5 * smoothstep(-0.1, 0.5, dot(point.xz - column - 0.5, side))
        }
    }
    open
}

fn lit(ray: Ray, hit: Hit) -> Vec3 {
    if hit.distance == FAR {
        return haze
    }
    let point = ray.at(hit.distance)
    let cell = floor(point - 0.01 * hit.normal)
    let is_sunny = walk(Ray { origin: point + 0.01 * hit.normal, direction: SUN }, steps: 20).distance == FAR
    let sun = vec3(2.6, 2.1, 1.4) * max(dot(hit.normal, SUN), 0.0) * is_sunny as F32
    let color = paint(block_at(cell), is_top: hit.normal.y > 0.0) * (0.8 + 0.3 * hash(cell.xz + 17.0 * cell.y))
    color * (sun + 0.28 * haze) * openness(point, hit.normal)
}

fn scene(screen: Vec2) -> Vec3 {
    let eye = vec3(2.0 * time, 36.0, 0.0)
    let ray = look(screen, from: eye, toward: eye + vec3(30, -25, -30), zoom: 2.6)
    let (hit, to_water) = (walk(ray, steps: 220), (-0.2 - eye.y) / ray.direction.y)
    var color = lit(ray, hit)
    if to_water > 0.0 && to_water < hit.distance {
        let clarity = exp(-vec3(0.5, 0.14, 0.1) * (hit.distance - to_water))
        let ripple = fractal(0.8 * ray.at(to_water).xz + time, octaves: 2) - 0.5
        let normal = normalize(vec3(ripple, 18.0, ripple))
        let mirrored = Ray { origin: ray.at(to_water), direction: reflect(ray.direction, normal) }
        let mirror = 0.03 + 0.6 * pow(1.0 + ray.direction.y, 5.0)
        color = mix(mix(vec3(0.0, 0.07, 0.2), color, clarity), lit(mirrored, walk(mirrored, steps: 24)), mirror)
    }
    mix(color, haze, smoothstep(50.0, 240.0, min(hit.distance, abs(to_water))))
}

@fragment
fn shade(@position pixel: Vec4) -> Vec4 {
    antialiased(pixel.xy, scene)
}
