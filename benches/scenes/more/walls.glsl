// The GLSL twin of walls.ql.
uniform mat4 view;
uniform mat4 projection;
uniform float time;

#ifdef VERTEX
in vec3 in_position;
in vec3 in_normal;
out vec3 world;
out vec3 normal;

void main() {
    world = vec3(1.5 * in_position.xy, 0.4 * in_position.x) + vec3(2.0 * float(gl_InstanceID) - 1.0, 0.1 * time, 0.0);
    normal = in_normal;
    gl_Position = projection * (view * vec4(world, 1.0));
}
#else
in vec3 world;
in vec3 normal;
out vec4 out_color;

void main() {
    out_color = vec4(0.4 + 0.15 * world + 0.1 * normal, 1.0);
}
#endif
