// Fragment shaders that each repeat one kind of operation. Each step feeds the next, so that none can be left out.

@fragment
fn powers(in: Varyings) -> @location(0) vec4f {
    var x = gradient(in) + 0.1;
    for (var i = 0; i < 4; i++) {
        x = pow(x, 1.1 + x.yzwx * 0.1);
    }
    return x;
}

@fragment
fn exponentials(in: Varyings) -> @location(0) vec4f {
    var x = gradient(in) + 0.1;
    for (var i = 0; i < 4; i++) {
        x = exp(-x) + log(x + 1.0) * 0.3;
    }
    return x;
}

@fragment
fn trigonometry(in: Varyings) -> @location(0) vec4f {
    var x = gradient(in) * 0.9;
    for (var i = 0; i < 2; i++) {
        x = (asin(x) + acos(x.yzwx) + tan(x) + atan2(x, x.wxyz) + tanh(x)) * 0.15;
    }
    return x;
}

// Every dividend is an integer plus a half, as a pixel's centre is, and every divisor is an integer. So each remainder
// is exact, and no quotient is near enough to an integer for a driver's rounding to matter.
@fragment
fn remainders(in: Varyings) -> @location(0) vec4f {
    var x = in.position.xyxy + vec4f(0.0, 0.0, 17.0, 29.0);
    for (var i = 0; i < 6; i++) {
        x = (x * 7.0 + 3.0) % (x.yzwx + 4.5);
    }
    return x / 256.0;
}

// The values decay through the denormal range. A driver may flush them to zero, so they do not show in the picture.
@fragment
fn denormals(in: Varyings) -> @location(0) vec4f {
    var x = gradient(in) * 1e-36;
    for (var i = 0; i < 16; i++) {
        x = x * 0.7 + x.yzwx * 0.01;
    }
    return x + gradient(in);
}

@fragment
fn integers(in: Varyings) -> @location(0) vec4f {
    var x = u32(in.position.x) * u32(in.position.y) + 1u;
    for (var i = 0; i < 8; i++) {
        x = reverseBits(x) + countOneBits(x) * firstLeadingBit(x) + x % 1237u + countTrailingZeros(x);
    }
    return unpack4x8unorm(x);
}

@fragment
fn derivatives(in: Varyings) -> @location(0) vec4f {
    var x = gradient(in);
    for (var i = 0; i < 8; i++) {
        x = x * 0.9 + 20.0 * fwidth(x) + 10.0 * dpdx(x);
    }
    return x;
}

// Neighbouring pixels index the array differently.
@fragment
fn local_array(in: Varyings) -> @location(0) vec4f {
    let pixel = vec2u(in.position.xy);
    var items: array<f32, 16>;
    for (var i = 0u; i < 16u; i++) {
        items[i] = in.uv.x * f32(i);
    }
    for (var i = 0u; i < 8u; i++) {
        items[(pixel.x + i * 5u) & 15u] += items[(pixel.y + i) & 15u];
    }
    return vec4f(items[3], items[7], items[9], 9.0) / 20.0;
}

@group(0) @binding(0) var<storage> lights: array<vec4f>;
// Eight words for each tile of 32 by 32 pixels: one that gives the number of its lights, and then their indices.
@group(0) @binding(1) var<storage> light_lists: array<u32>;

@fragment
fn clustered_lights(in: Varyings) -> @location(0) vec4f {
    let tile = vec2u(in.position.xy) / 32u;
    let list = (tile.x + tile.y * 60u) * 8u;
    var color = vec3f(0.0);
    for (var i = 0u; i <= light_lists[list] % 7u; i++) {
        let light = lights[light_lists[list + i + 1u]];
        let offset = light.xy - in.uv;
        color += light.zwx / (1.0 + 9.0 * dot(offset, offset));
    }
    return vec4f(color / 4.0, 1.0);
}
