// From a pixel to a ray, and from light back to a pixel.
@uniform static resolution: Vec2
@uniform static antialias: Bool = true

pub struct Ray { origin: Vec3, direction: Vec3 }

impl Ray {
    pub fn at(self, distance: F32) -> Vec3 {
        self.origin + distance * self.direction
    }

    /// How far away a sphere is entered and left, or -1 for both if it is missed.
    pub fn through_sphere(self, centre: Vec3, radius: F32) -> (F32, F32) {
        let middle = dot(centre - self.origin, self.direction)
        let nearest = self.at(middle) - centre
        let square = radius * radius - dot(nearest, nearest)
        if square < 0.0 { (-1.0, -1.0) } else { (middle - sqrt(square), middle + sqrt(square)) }
    }
}

/// A pixel's place, with 0 in the middle and y running from -1 at the bottom to 1 at the top.
pub fn on_screen(pixel: Vec2) -> Vec2 {
    vec2(1, -1) * (2.0 * pixel - resolution) / resolution.y
}

/// The ray through a place on the screen.
pub fn look(screen: Vec2, from: Vec3, toward: Vec3, zoom: F32 = 2.0) -> Ray {
    let forward = normalize(toward - from)
    let right = normalize(cross(forward, vec3(0, 1, 0)))
    Ray { origin: from, direction: normalize(screen.x * right + screen.y * cross(right, forward) + zoom * forward) }
}

pub fn rotation(angle: F32) -> Mat2 {
    mat2(cos(angle), sin(angle), -sin(angle), cos(angle))
}

/// Rolls bright light off toward white, and encodes it for a display.
pub fn develop(light: Vec3) -> Vec4 {
    let exposed = 1.0 - exp(-max(light, 0.0))
    vec4(pow(mix(exposed, smoothstep(0.0, 1.0, exposed), 0.35), 1.0 / 2.2), 1.0)
}

/// The mean of four developed samples of `scene` within a pixel, or one if `antialias` is off.
pub fn antialiased(pixel: Vec2, scene: (Vec2) -> Vec3) -> Vec4 {
    let offsets = [vec2(-1, -3), vec2(3, -1), vec2(-3, 1), vec2(1, 3)]
    let count = if antialias { 4 } else { 1 }
    var sum = vec4(0.0)
    for index in 0..count {
        sum += develop(scene(on_screen(pixel + offsets[index] / 8.0)))
    }
    sum / count as F32
}
