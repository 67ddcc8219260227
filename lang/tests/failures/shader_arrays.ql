@fragment
fn shade(@position pixel: Vec4) -> Vec4 { // fails: words of arrays
    var history = [pixel; 10000]
    history[pixel.x as I32]
}
