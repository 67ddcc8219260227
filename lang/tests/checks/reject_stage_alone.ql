// Without a vertex stage there are no varyings.
@fragment
fn shade(pixel: Vec4) -> Vec4 { pixel } //~ error[stage] takes `@position pixel: Vec4`
