// The GLSL twin of bark.ql.
uniform mat4 view;
uniform mat4 projection;
uniform float time;
uniform sampler2D grain;

#ifdef VERTEX
in vec3 in_position;
in vec3 in_normal;
out vec3 world;
out vec3 normal;

void main() {
    float height = textureLod(grain, 0.1 * in_position.xy + 0.01 * time, 0.0).x;
    world = in_position + 0.04 * height * in_normal + vec3(float(gl_InstanceID), 0.0, -0.5 * float(gl_InstanceID));
    normal = in_normal;
    gl_Position = projection * (view * vec4(world, 1.0));
}
#else
in vec3 world;
in vec3 normal;
out vec4 out_color;

void main() {
    out_color = vec4(vec3(0.8, 0.6, 0.4) * (0.6 + 0.4 * normalize(normal).y) + 0.05 * world, 1.0);
}
#endif
