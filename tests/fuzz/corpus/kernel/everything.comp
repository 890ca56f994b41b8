#version 450
layout(local_size_x = 4, local_size_y = 2) in;
layout(constant_id = 0) const int count = 3;
struct Item { mat2x3 m; ivec2 i[2]; };
layout(std140, binding = 0) uniform Settings { Item item; float gain; };
layout(std430, binding = 1) buffer Data { uint total; double d; vec4 values[]; };
layout(binding = 2) uniform sampler2D picture;
layout(rgba8, binding = 3) uniform image2D target;
shared float cells[8];

float twice(inout float x) {
    if (x > 1.0) return x;
    x *= 2.0;
    return -x;
}

void main() {
    uint i = gl_LocalInvocationIndex;
    float local[4] = float[4](1.0, gain, item.m[1][i % 3u], float(d));
    cells[i] = twice(local[i & 3u]);
    barrier();
    for (int k = 0; k < count; ++k) {
        switch (item.i[k & 1].y) {
            case 0: continue;
            case 1: values[k] += texture(picture, vec2(cells[k]));
            default: atomicAdd(total, bitfieldExtract(i, k, 2) + uint(values.length()));
        }
    }
    imageStore(target, ivec2(gl_GlobalInvocationID), unpackUnorm4x8(total).wzyx);
}
