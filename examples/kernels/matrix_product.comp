#version 450
// c = a b, for matrices that are stored row by row. Each work group makes a tile of c, from tiles
// of a and b that it loads into shared memory.

const uint edge = 16u;
layout(local_size_x = edge, local_size_y = edge) in;
layout(std430) readonly buffer A { float a[]; };
layout(std430) readonly buffer B { float b[]; };
layout(std430) writeonly buffer C { float c[]; };
layout(push_constant) uniform Sizes { uint rows, inner, columns; };

shared float a_tile[edge][edge];
shared float b_tile[edge][edge];

void main() {
    uint x = gl_LocalInvocationID.x, y = gl_LocalInvocationID.y;
    uint column = gl_GlobalInvocationID.x, row = gl_GlobalInvocationID.y;
    float sum = 0.0;
    for (uint start = 0u; start < inner; start += edge) {
        a_tile[y][x] = row < rows && start + x < inner ? a[row * inner + start + x] : 0.0;
        b_tile[y][x] = start + y < inner && column < columns ? b[(start + y) * columns + column] : 0.0;
        barrier();
        for (uint k = 0u; k < edge; ++k) {
            sum += a_tile[y][k] * b_tile[k][x];
        }
        barrier();
    }
    if (row < rows && column < columns) {
        c[row * columns + column] = sum;
    }
}
