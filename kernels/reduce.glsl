// Reduces the image to one pixel, which other filters can take as a further input. The mean is of
// linear light, and weights color by alpha.

// Example (geometry): method=mean pad margin=40

#pragma choices(method, mean, minimum, maximum)
uniform int method = method_mean;
#pragma alpha(premultiplied = method == method_mean)

// Each level reduces squares with this side to one pixel. Five levels suffice for the largest image.
#define BLOCK 32
#define BLOCKS(edge) ((edge + BLOCK - 1) / BLOCK)

// Each stage divides by its own part of the count, so that what it stores stays near the mean.
// `edge` is the side of the square of the image that one pixel of the stage's input stands for.
vec2 shares_for(float edge) {
    vec2 shares = min(vec2(src_size), edge) / min(vec2(src_size), edge * BLOCK);
    return method == method_mean ? shares : vec2(1);
}

vec4 joined(vec4 a, vec4 b) {
    return method == method_mean ? a + b : method == method_minimum ? min(a, b) : max(a, b);
}

#define RETURN_REDUCED(image, size, edge)                                       \
    ivec2 first = BLOCK * p, count = min(size - first, BLOCK);                  \
    vec4 start = method == method_mean ? vec4(0) : image(first), found = start; \
    for (int y = 0; y < count.y; ++y) {                                         \
        vec4 row = start;                                                       \
        for (int x = 0; x < count.x; ++x) {                                     \
            row = joined(row, image(first + ivec2(x, y)));                      \
        }                                                                       \
        found = joined(found, row);                                             \
    }                                                                           \
    return shares_for(edge).x * shares_for(edge).y * found

#define RETURN_REDUCED_ALONG(image, axis)                                             \
    ivec2 q = p;                                                                      \
    q[axis] *= BLOCK;                                                                 \
    vec4 found = image(q);                                                            \
    for (int i = 1; i < BLOCK; ++i) {                                                 \
        ++q[axis];                                                                    \
        found = mix(found, joined(found, image(q)), bvec4(q[axis] < src_size[axis])); \
    }                                                                                 \
    return shares_for(1.0)[axis] * found

// Only the first level goes through the image in tiles. Its result is small, and is read as a whole.
// It starts down the columns, so that neighboring pixels read neighboring samples.
#pragma stage(columns)
#pragma input(src, 0, BLOCK / 2)
#pragma map(src, mat3x2(1, 0, 0, BLOCK, 0, 0))
#pragma size(src_size.x, BLOCKS(src_size.y))
vec4 mainPixel(ivec2 p) { RETURN_REDUCED_ALONG(src, 1); }

#pragma stage(level1)
#pragma input(columns, BLOCK / 2, 0)
#pragma map(columns, mat3x2(BLOCK, 0, 0, 1, 0, 0))
#pragma size(BLOCKS(src_size.x), BLOCKS(src_size.y))
vec4 mainPixel(ivec2 p) { RETURN_REDUCED_ALONG(columns, 0); }

#pragma stage(level2)
#pragma when(level1_size != ivec2(1))
#pragma input(level1)
#pragma size(BLOCKS(level1_size.x), BLOCKS(level1_size.y))
vec4 mainPixel(ivec2 p) { RETURN_REDUCED(level1, level1_size, 32.0); }

#pragma stage(level3)
#pragma when(level2_size != ivec2(1))
#pragma input(level2)
#pragma size(BLOCKS(level2_size.x), BLOCKS(level2_size.y))
vec4 mainPixel(ivec2 p) { RETURN_REDUCED(level2, level2_size, 1024.0); }

#pragma stage(level4)
#pragma when(level3_size != ivec2(1))
#pragma input(level3)
#pragma size(BLOCKS(level3_size.x), BLOCKS(level3_size.y))
vec4 mainPixel(ivec2 p) { RETURN_REDUCED(level3, level3_size, 32768.0); }

#pragma stage(level5)
#pragma when(level4_size != ivec2(1))
#pragma input(level4)
#pragma size(BLOCKS(level4_size.x), BLOCKS(level4_size.y))
vec4 mainPixel(ivec2 p) { RETURN_REDUCED(level4, level4_size, 1048576.0); }
