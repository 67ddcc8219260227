// The GLSL twin of patches.ql.
uniform float time;

#ifdef VERTEX
void main() { gl_Position = vec4((gl_VertexID & 1) * 4 - 1, (gl_VertexID & 2) * 2 - 1, 0, 1); }
#else
out vec4 out_color;

uint hash(uvec2 cell) {
    uint bits = cell.x * 0x27d4eb2du ^ cell.y * 0x165667b1u;
    return ((bits ^ (bits >> 15)) * 0x2c1b3c6du) >> 16;
}

vec4 shade(vec4 pixel) {
    uint kind = hash(uvec2(pixel.xy) / 6u);
    vec2 p = 0.01 * pixel.xy;
    vec3 color = vec3(0.1);
    if ((kind & 1u) == 0u) {
        if ((kind & 2u) == 0u) {
            for (int i = 0; i < int((kind >> 4) & 7u); i++) {
                color = 0.7 * color + 0.15 + 0.15 * sin(p.xyx + color.zxy + time);
            }
        } else {
            color = abs(normalize(vec3(p - 5.0, 2.0)));
        }
    } else if ((kind & 4u) == 0u) {
        float radius = length(p);
        while (radius > 1.0) {
            radius *= 0.8;
            color.x += (kind & 8u) == 0u ? 0.05 : 0.02 * sqrt(radius);
        }
        color.y = 0.5;
    } else {
        color = vec3(exp(-0.1 * p.x), 0.3, 1.0 / (1.0 + p.y));
    }
    return vec4(color, 1.0);
}

void main() { out_color = shade(gl_FragCoord); }
#endif
