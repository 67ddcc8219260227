// A seed for mutation: images, inputs, outputs and maths.
struct Light { vec3 direction; float power; };
layout(binding = 0) uniform Scene { Light lights[2]; layout(row_major) mat3 turn; int count; };
layout(binding = 1) uniform sampler2D maps[2];
layout(binding = 2) uniform textureCubeArray skies;
layout(binding = 3) uniform sampler plain;
layout(binding = 4) uniform sampler2DShadow shadow;
layout(binding = 5, input_attachment_index = 0) uniform subpassInput behind;
layout(binding = 6) uniform usamplerBuffer list;
layout(location = 0) in Block { vec3 normal; centroid vec2 uv; flat ivec2 cell; };
layout(location = 0) out vec4 color;
const float WEIGHTS[3] = float[](0.25, 0.5, 0.25);

float shade(Light light, inout vec3 n) {
    n = normalize(inverse(turn) * n);
    if (n.z < 0) return 0;
    return pow(max(dot(n, light.direction), 0), light.power);
}

void main() {
    vec3 n = normal;
    color = textureOffset(maps[count], interpolateAtOffset(uv, vec2(0.25)), ivec2(1), 0.5) + subpassLoad(behind);
    for (int i = 0; i < count; i++) color[i] *= WEIGHTS[i] * shade(lights[i], n);
    if (color.a < fwidth(uv.x)) discard;
    color += textureLod(samplerCubeArray(skies, plain), color, 1) * textureProj(shadow, gl_FragCoord);
    color += texelFetch(maps[0], cell, 1) + textureGather(maps[1], uv, 2) + unpackUnorm4x8(texelFetch(list, count).x);
    gl_FragDepth = modf(color.x, color.y);
}
