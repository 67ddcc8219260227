// Random numbers and smooth noise, from integer hashes.

fn scramble(seed: U32) -> U32 {
    var bits = seed * 0x9e3779b1
    bits = (bits ^ (bits >> 15)) * 0x2c1b3c6d
    bits = (bits ^ (bits >> 13)) * 0x27d4eb2d
    bits ^ (bits >> 16)
}

/// A stream of numbers from 0 to 1.
pub struct Random { state: U32 }

impl Random {
    /// The stream that belongs to a cell of the unit grid.
    pub fn at(point: Vec2) -> Self {
        let cell = uvec2(ivec2(floor(point)))
        Self { state: cell.x * 0x165667b1 + cell.y * 0x3d4d51cb }
    }

    pub fn next(var self) -> F32 {
        self.state += 1
        (scramble(self.state) >> 8) as I32 as F32 / 16777216.0
    }

    pub fn pair(var self) -> Vec2 {
        vec2(self.next(), self.next())
    }
}

/// One number from 0 to 1 for each cell of the unit grid.
pub fn hash(point: Vec2) -> F32 {
    var random = Random.at(point)
    random.next()
}

/// Smooth hills from 0 to 1, about one unit apart.
pub fn noise(point: Vec2) -> F32 {
    let (cell, blend) = (floor(point), smoothstep(0.0, 1.0, fract(point)))
    let row = (y: F32) => mix(hash(cell + vec2(0, y)), hash(cell + vec2(1, y)), blend.x)
    mix(row(0), row(1), blend.y)
}

/// The weighted mean of ever finer and fainter copies of `layer`.
pub fn fractal(start: Vec2, octaves: I32, layer: (Vec2) -> F32 = noise) -> F32 {
    var (point, weight, sum, total) = (start, 1.0, 0.0, 0.0)
    for _ in 0..octaves {
        sum += weight * layer(point)
        total += weight
        point = mat2(1.7, 1.1, -1.1, 1.7) * point + 3.1
        weight *= 0.5
    }
    sum / total
}

/// The light of the stars at a point, with one star in each cell of the unit grid. Most are faint.
pub fn stars(point: Vec2) -> Vec3 {
    var random = Random.at(point)
    let offset = fract(point) - mix(vec2(0.2), vec2(0.8), random.pair())
    let tint = mix(vec3(1.0, 0.75, 0.55), vec3(0.6, 0.75, 1.0), random.next())
    tint * pow(random.next(), 14.0) * exp(-160.0 * dot(offset, offset))
}
