// The GLSL twin of waves.ql.
uniform vec2 resolution;
uniform float time;

#ifdef VERTEX
void main() { gl_Position = vec4((gl_VertexID & 1) * 4 - 1, (gl_VertexID & 2) * 2 - 1, 0, 1); }
#else
out vec4 out_color;

vec4 shade(vec4 pixel) {
    vec2 p = (2.0 * pixel.xy - resolution) / resolution.y;
    float height = 0.0;
    float weight = 0.5;
    for (int i = 0; i < 8; i++) {
        float heading = 2.4 * float(i);
        vec2 along = vec2(cos(heading), sin(heading));
        float phase = dot(along, p) * (3.0 + float(i)) + time;
        float crest = exp(sin(phase) - 1.0);
        p -= 0.1 * weight * crest * cos(phase) * along;
        height += weight * crest;
        weight *= 0.7;
    }
    float swirl = 0.5 + 0.5 * sin(3.0 * atan(p.y, p.x) + 4.0 * log(1.0 + length(p)));
    return vec4(pow(vec3(0.2, 0.5, 0.8) * height + 0.1 * swirl, vec3(0.8)), 1.0);
}

void main() { out_color = shade(gl_FragCoord); }
#endif
