fn a(x: F32) -> F32 { sin(sin(sin(sin(sin(sin(sin(sin(x)))))))) }
fn b(x: F32) -> F32 { a(a(a(a(a(a(a(a(x)))))))) }
fn c(x: F32) -> F32 { b(b(b(b(b(b(b(b(x)))))))) }
fn d(x: F32) -> F32 { c(c(c(c(c(c(c(c(x)))))))) }

@fragment
fn shade(@position pixel: Vec4) -> Vec4 { vec4(d(d(pixel.x))) } // fails: this stage is too large
