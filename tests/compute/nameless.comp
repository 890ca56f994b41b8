#version 450
layout(local_size_x_id = 1) in;
layout(constant_id = 7) const int factor = 1;
layout(set = 1, binding = 2) buffer Data { int data[]; };
layout(push_constant) uniform Push { int offset; };

void main() {
    data[gl_GlobalInvocationID.x] = data[gl_GlobalInvocationID.x] * factor + offset;
}
