// How much of the sky a model hides from each texel of the ground. The model counts as solid between its lowest and its
// highest point. A ray keeps a bit for each band of elevation, as in Therrien, Levesque and Gilet's "Screen Space
// Indirect Lighting with Visibility Bitmask" (2023).

/// From `heights.ql`.
@uniform static heights: Texture2D
/// How far the shadow spreads, in the ground's space.
@uniform static reach: F32

const RAYS: I32 = 16
const STEPS: I32 = 12
/// Each band sends a matt ground the same share of light.
const BANDS: F32 = 31.0
/// The share of light that glass takes.
const GLASS_OPACITY: F32 = 0.3

/// A bit for each band below a point. `dither` is between 0 and 1.
fn bands_below(height: F32, distance: F32, dither: F32) -> U32 {
    let square = max(height, 0.0) * height
    (1 << (BANDS * square / (square + distance * distance + 1e-12) + dither) as U32) - 1
}

@fragment
fn occlude(@position pixel: Vec4) -> F32 {
    // The texels of each 4x4 block look different ways, and `shadow.ql` takes their mean.
    let cell = (pixel.x as I32 & 3) + 4 * (pixel.y as I32 & 3)
    let texels_per_unit = 0.5 * heights.size().x as F32
    var hidden = ivec2(0)
    for ray in 0..RAYS {
        let number = (16 * ray + cell) as F32 + 0.5
        let angle = number * (TAU / (16 * RAYS) as F32)
        let direction = texels_per_unit * vec2(cos(angle), sin(angle))
        // Rays of different lengths make the shadow fade out.
        let (length, dither) = (reach * mix(0.2, 1.0, fract(0.618034 * number)), fract(0.414214 * number))
        let distance = (step: F32) => length * step * step / (STEPS * STEPS) as F32
        var bands = uvec2(0)
        for step in 0..STEPS {
            let column = heights.fetch(ivec2(pixel.xy + direction * distance(step as F32 + dither)))
            let (near, far) = (distance(step as F32), distance(step as F32 + 1.0))
            let covered = (span: Vec2) => bands_below(-span.y, near, dither) & !bands_below(span.x, far, dither)
            bands |= uvec2(covered(column.xy), covered(column.zw))
        }
        hidden += bit_count(bands)
    }
    mix(hidden.y as F32, hidden.x as F32, GLASS_OPACITY) / (BANDS * RAYS as F32)
}
