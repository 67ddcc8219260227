fn even(n: I32) -> Bool { n == 0 || odd(n - 1) }

fn odd(n: I32) -> Bool {
    n != 0 && even(n - 1) // fails: a shader cannot recurse
}

@fragment
fn shade(@position pixel: Vec4) -> Vec4 { vec4(even(pixel.x as I32) as F32) }
