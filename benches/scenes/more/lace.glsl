// The GLSL twin of lace.ql.
uniform mat4 view;
uniform mat4 projection;
uniform float time;

#ifdef VERTEX
in vec3 in_position;
in vec3 in_normal;
out vec3 world;
out vec3 normal;

void main() {
    world = in_position + vec3(float(gl_InstanceID), 0.0, -0.5 * float(gl_InstanceID));
    normal = in_normal;
    gl_Position = projection * (view * vec4(world, 1.0));
}
#else
in vec3 world;
in vec3 normal;
out vec4 out_color;

void main() {
    if (length(fract(6.0 * world + 0.1 * time) - 0.5) < 0.45) {
        discard;
    }
    out_color = vec4(0.5 + 0.5 * normalize(normal), 1.0);
}
#endif
