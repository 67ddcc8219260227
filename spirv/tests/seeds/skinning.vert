// A seed for mutation: attributes, matrices and built-in outputs.
layout(binding = 0) uniform Bones { mat4 bones[4]; } skeletons[2];
layout(location = 0) in vec3 position;
layout(location = 1) in uvec2 joints;
layout(location = 2) in mat3 basis;
layout(location = 0) out vec3 axes[2];

void main() {
    mat4 skin = skeletons[gl_InstanceIndex].bones[joints.x] * 0.5 + transpose(skeletons[0].bones[joints.y]);
    gl_Position = skin * vec4(position, 1);
    axes[gl_VertexIndex & 1] = cross(basis[joints.x], position * basis);
    gl_ClipDistance[0] = determinant(outerProduct(position, axes[0]));
    gl_PointSize = any(lessThan(position, axes[1])) ? 1 : 2;
}
