// The GLSL twin of placed.ql.
uniform mat4 view;
uniform mat4 projection;
uniform float time;
uniform vec3 offset;

#ifdef VERTEX
in vec3 in_position;
in vec3 in_normal;
out vec3 v_normal;

void main() {
    gl_Position = projection * (view * vec4(in_position + offset + vec3(time, 0.0, 0.0), 1.0));
    v_normal = in_normal;
}
#else
in vec3 v_normal;
out vec4 out_color;

void main() {
    vec3 paint = 0.6 + 0.4 * cos(vec3(0.0, 2.0, 4.0) + 0.05 * offset.x + offset.z);
    out_color = vec4(paint * (0.2 + 0.8 * max(dot(normalize(v_normal), vec3(0.36, 0.48, 0.8)), 0.0)), 1.0);
}
#endif
