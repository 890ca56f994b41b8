#version 450
// Each work group adds up its share of the values. A second launch, of one group, adds up the sums.

layout(local_size_x = 256) in;
layout(std430) readonly buffer Values { float values[]; };
layout(std430) writeonly buffer Sums { float sums[]; };

shared float partial[256];

void main() {
    uint id = gl_LocalInvocationID.x;
    uint stride = 256u * gl_NumWorkGroups.x;
    float sum = 0.0;
    for (uint i = gl_GlobalInvocationID.x; i < uint(values.length()); i += stride) {
        sum += values[i];
    }
    partial[id] = sum;
    for (uint width = 128u; width > 0u; width /= 2u) {
        barrier();
        if (id < width) {
            partial[id] += partial[id + width];
        }
    }
    if (id == 0u) {
        sums[gl_WorkGroupID.x] = partial[0];
    }
}
