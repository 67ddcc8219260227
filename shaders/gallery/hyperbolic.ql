// A tiling of the hyperbolic plane, stretched from a disc to a band. Each point is mirrored into one triangle.
use lib.camera.{antialiased, rotation}

@uniform static time: F32
@uniform @range(5, 12) static sides: I32 = 7
@uniform @range(4, 8) static meeting: I32 = 4
@uniform @linear_color static inner: Vec3 = vec3(0.9, 0.16, 0.04)
@uniform @linear_color static outer: Vec3 = vec3(0.01, 0.2, 0.36)

// Vectors as complex numbers.
extend Vec2 {
    fn times(self, other: Vec2) -> Vec2 { mat2(self.x, self.y, -self.y, self.x) * other }
    fn conjugate(self) -> Vec2 { vec2(self.x, -self.y) }
    fn over(self, other: Vec2) -> Vec2 { self.times(other.conjugate()) / dot(other, other) }
}

// A straight line of the hyperbolic plane, as the disc shows it.
enum Mirror {
    Diameter { normal: Vec2 },
    Arc { centre: Vec2, radius: F32 },
}

impl Mirror {
    // The hyperbolic sine of the distance to a point, which is negative behind the mirror.
    fn gap(self, point: Vec2) -> F32 {
        let plain = match self {
            Mirror.Diameter { normal } => 2.0 * dot(point, normal),
            Mirror.Arc { centre, radius } => (dot(point - centre, point - centre) - radius * radius) / radius,
        }
        plain / (1.0 - dot(point, point))
    }

    fn image(self, point: Vec2) -> Vec2 {
        match self {
            Mirror.Diameter { normal } => reflect(point, normal),
            Mirror.Arc { centre, radius } => centre + vec2(radius * radius, 0.0).over((point - centre).conjugate()),
        }
    }
}

// From a tile's middle to the middle of a side, from there to a corner, and along that side.
fn triangle() -> [Mirror; 3] {
    let (middle, corner) = (PI / sides as F32, PI / meeting as F32)
    let scale = inverse_sqrt(cos(corner) * cos(corner) - sin(middle) * sin(middle))
    [
        Mirror.Diameter { normal: vec2(0, 1) },
        Mirror.Diameter { normal: vec2(sin(middle), -cos(middle)) },
        Mirror.Arc { centre: vec2(scale * cos(corner), 0.0), radius: scale * sin(middle) },
    ]
}

// Mirrors a point until it is in front of every mirror, and counts the uses of each.
fn fold[N](start: Vec2, mirrors: [Mirror; N]) -> (Vec2, [I32; N]) {
    var (point, uses) = (start, [0; N])
    for _ in 0..60 {
        let before = point
        for index in 0..N {
            if mirrors[index].gap(point) < 0.0 {
                point = mirrors[index].image(point)
                uses[index] += 1
            }
        }
        if point == before {
            break
        }
    }
    (point, uses)
}

fn scene(screen: Vec2) -> Vec3 {
    let grown = exp(0.5 * PI * screen.x) * vec2(cos(0.5 * PI * screen.y), sin(0.5 * PI * screen.y))
    let disc = rotation(0.2 + 0.05 * time) * (grown - vec2(1, 0)).over(grown + vec2(1, 0))
    let drift = 0.45 * vec2(sin(0.21 * time), sin(0.13 * time))
    let mirrors = triangle()
    let (point, uses) = fold((disc + drift).over(vec2(1, 0) + drift.conjugate().times(disc)), mirrors)

    let (spoke, diagonal, side) = (mirrors[0].gap(point), mirrors[1].gap(point), mirrors[2].gap(point))
    let star = side - 1.5 * spoke - 0.08
    let paint = match (star > 0.0, uses[2] % 2) {
        (true, 0) => mix(inner, vec3(2.2, 1.1, 0.15), smoothstep(0.1, 1.0, star)),
        (true, _) => mix(vec3(1.1, 0.9, 0.6), vec3(2.4, 2.2, 1.8), smoothstep(0.0, 1.0, star)),
        (false, 0) => outer * (0.5 + 2.5 * diagonal),
        (false, _) => outer * vec3(1.0, 1.7, 1.0) * (0.7 + 3.0 * diagonal),
    }
    let facet = if (uses[0] + uses[1] + uses[2]) % 2 == 0 { 1.0 } else { 0.62 }
    let wire = min(side, 0.6 * abs(star))
    let color = mix(vec3(1.6, 1.0, 0.3), paint * facet * smoothstep(0.0, 0.06, wire), smoothstep(0.012, 0.018, wire))
    color * smoothstep(1.0, 0.8, abs(screen.y))
}

@fragment
fn shade(@position pixel: Vec4) -> Vec4 {
    antialiased(pixel.xy, scene)
}
