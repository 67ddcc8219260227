// Nested branches and loops that part ways every six pixels, in an image of an odd size.
@uniform static time: F32

fn hash(cell: UVec2) -> U32 {
    let bits = cell.x * 0x27d4eb2d ^ cell.y * 0x165667b1
    return ((bits ^ (bits >> 15)) * 0x2c1b3c6d) >> 16
}

@fragment
fn shade(@position pixel: Vec4) -> Vec4 {
    let kind = hash(uvec2(pixel.xy) / 6)
    let p = 0.01 * pixel.xy
    var color = vec3(0.1)
    if (kind & 1) == 0 {
        if (kind & 2) == 0 {
            for i in 0..((kind >> 4) & 7) as I32 {
                color = 0.7 * color + 0.15 + 0.15 * sin(p.xyx + color.zxy + time)
            }
        } else {
            color = abs(normalize(vec3(p - 5.0, 2.0)))
        }
    } else if (kind & 4) == 0 {
        var radius = length(p)
        while radius > 1.0 {
            radius *= 0.8
            color.x += if (kind & 8) == 0 { 0.05 } else { 0.02 * sqrt(radius) }
        }
        color.y = 0.5
    } else {
        color = vec3(exp(-0.1 * p.x), 0.3, 1.0 / (1.0 + p.y))
    }
    vec4(color, 1.0)
}
