// Habits from GLSL get a hint each, and nothing follows from them.
#version 330 //~ error[syntax] no preprocessor
#define STEPS 64 //~ error[syntax] no preprocessor
# define twice(x) (x + x) //~ error[syntax] no preprocessor
precision highp float; //~ error[syntax] no precision qualifiers
uniform float time; //~ error[syntax] @uniform static
layout(location = 0) in vec2 uv; //~ error[syntax] a stage's inputs
out vec4 color; //~ error[syntax] a stage's inputs
const float PI = 3.14; //~ error[syntax] NAME: Type = value

float wave(float x) { //~ error[syntax] a function is written
    return sin(x);
}

fn typed(p: vec3) {} //~ error[wrong-kind] the type is written `Vec3`
fn scalar(x: float) {} //~ error[unknown-name] write `F32`
fn ordered(float x) {} //~ error[syntax] the name comes first
fn changed(inout p: Vec3) {} //~ error[syntax] always a copy

fn body(uv: Vec2, n: I32) {
    float x = wave(time) * PI; //~ error[syntax] write `let x = ...`
    x += .5;
    let y = 1.0f; //~ error[syntax] cannot have a suffix
    let z = x > y ? x : y; //~ error[syntax] if condition { a } else { b }
    x++; //~ error[syntax] write `+= 1`
    for (int i = 0; i < 3; i++) { x += z; } //~ error[syntax] for i in 0..count
    if (n > 0) x = 1.0; //~ error[syntax] needs braces
    if (n > STEPS) x = twice(x); //~ error[syntax] needs braces
    else x = 2.0;
    float near = max(x, y), far, mid = 0.5; //~ error[syntax] write `let near = ...`
    far = near + mid;
    switch (n) { //~ error[syntax] write `match value
        case 0: break;
    }
    do { x += 1.0; } while (x < far); //~ error[syntax] write `loop
    let j = 1.e3 + x //~ error[unknown-member] not part of the number
    let k = 1.f //~ error[unknown-member] not part of the number
    let a = float(n) //~ error[unknown-name] as F32
    let b = Vec3(1.0) //~ error[wrong-kind] its constructor is `vec3`
    let c = atan(uv.y, uv.x) //~ error[arguments] atan2
    let d = dFdx(uv) //~ error[unknown-name] did you mean `dfdx`?
    let e = inversesqrt(2.0) //~ error[unknown-name] did you mean `inverse_sqrt`?
    let f = gl_FragCoord.xy //~ error[unknown-name] @position pixel
    let g = uv * n //~ error[operator] convert one side with `as`
    let h = uv < uv //~ error[operator] less_than
    let i = mod(n, 2) //~ error[type-mismatch] `%` gives the remainder
    discard; //~ error[wrong-kind] discard()
}
