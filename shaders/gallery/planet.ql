// A ringed planet and its moon, traced exactly. Each body shades the others through one trait.
use lib.camera.{Ray, antialiased, look, rotation}
use lib.noise.{fractal, noise, stars}

@uniform static time: F32
@uniform @range(0, 1) static turbulence: F32 = 0.35
@uniform @linear_color static zones: Vec3 = vec3(0.95, 0.74, 0.45)
@uniform @linear_color static belts: Vec3 = vec3(0.45, 0.15, 0.06)

const SUN: Vec3 = normalize(vec3(-0.85, 0.36, 0.38))

// Where a ray meets a body. With an opacity of 0 it does not.
struct Layer { distance: F32 = 0.0, color: Vec3 = vec3(0.0), opacity: F32 = 0.0 }

trait Body {
    fn meet(self, ray: Ray) -> Layer

    fn transmittance(self, point: Vec3) -> F32 {
        1.0 - self.meet(Ray { origin: point + 0.002 * SUN, direction: SUN }).opacity
    }
}

struct Globe { centre: Vec3, radius: F32, haze: Vec3, paint: (Vec3) -> Vec3 }

impl Body for Globe {
    fn meet(self, ray: Ray) -> Layer {
        let (distance, _) = ray.through_sphere(self.centre, self.radius)
        if distance <= 0.0 {
            return Layer {}
        }
        let (normal, paint) = ((ray.at(distance) - self.centre) / self.radius, self.paint)
        let day = max(dot(normal, SUN), 0.0)
        let limb = pow(1.0 + dot(normal, ray.direction), 3.0)
        Layer { distance, color: mix(paint(normal), self.haze, limb) * day * smoothstep(0.0, 0.25, day), opacity: 1.0 }
    }
}

struct Rings { inner: F32, outer: F32 }

impl Body for Rings {
    fn meet(self, ray: Ray) -> Layer {
        let distance = -ray.origin.y / ray.direction.y
        let across = (length(ray.at(distance)) - self.inner) / (self.outer - self.inner)
        if !(distance > 0.0 && across > 0.0 && across < 1.0) {
            return Layer {}
        }
        let grooves = 0.6 * fractal(vec2(11.0 * across, 2.0), 4) + 0.4 * noise(vec2(130.0 * across, 0.0))
        let gaps = smoothstep(0.015, 0.035, abs(across - 0.66)) * smoothstep(0.002, 0.008, abs(across - 0.91))
        let edges = smoothstep(-0.05, 0.3, across) * smoothstep(1.0, 0.98, across)
        let opacity = smoothstep(0.1, 0.65, grooves) * gaps * edges
        Layer { distance, color: mix(vec3(0.08, 0.035, 0.02), vec3(0.5, 0.39, 0.26), grooves), opacity }
    }
}

fn cloud_bands(normal: Vec3) -> Vec3 {
    let chart = vec2(atan2(normal.x, normal.z) - 0.04 * time, normal.y)
    let eddies = fractal(vec2(5, 14) * chart + 2.5 * fractal(vec2(9, 13) * chart, 3), 4)
    let band = fractal(vec2(7.0 * normal.y + 2.0 * turbulence * eddies, 5.0), 4)
    mix(mix(belts, zones, smoothstep(0.35, 0.8, band)), vec3(0.2, 0.3, 0.38), smoothstep(0.7, 1.0, abs(normal.y)))
}

fn scene(screen: Vec2) -> Vec3 {
    let ray = look(rotation(-0.32) * screen, from: vec3(0.0, 2.1, 7.0), toward: vec3(0.0), zoom: 4.9)
    let orbit = rotation(0.1 * time) * vec2(-1.7, -0.6)
    let planet = Globe { centre: vec3(0.0), radius: 1.0, haze: vec3(0.45, 0.65, 1.0), paint: cloud_bands }
    let ice = (normal: Vec3) => vec3(0.8, 0.85, 0.9) * (0.2 + fractal(5.0 * normal.xy, 4))
    let moon = Globe { centre: vec3(orbit.x, 1.0, orbit.y), radius: 0.085, haze: vec3(0.6), paint: ice }
    let rings = Rings { inner: 1.22, outer: 2.3 }

    let dust = pow(fractal(1.1 * screen + fractal(2.0 * screen, 3), 5), 4.0)
    var (color, nearest) = (1.6 * stars(33.0 * screen) + dust * vec3(0.025, 0.03, 0.1), 1000.0)
    // The rings come last, since only they let anything through.
    for layer in [planet.meet(ray), moon.meet(ray), rings.meet(ray)] {
        if layer.opacity > 0.0 && layer.distance < nearest {
            let point = ray.at(layer.distance)
            let sunlight = planet.transmittance(point) * moon.transmittance(point) * rings.transmittance(point)
            color = mix(color, layer.color * (0.02 + 2.0 * sunlight) + 0.002, layer.opacity)
            nearest = layer.distance
        }
    }
    color
}

@fragment
fn shade(@position pixel: Vec4) -> Vec4 {
    antialiased(pixel.xy, scene)
}
