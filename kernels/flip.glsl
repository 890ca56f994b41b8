// Mirrors the image.
#pragma space(any)

// Example (geometry): direction=horizontal

#pragma choices(direction, horizontal, vertical, both, diagonal)
uniform int direction = direction_horizontal;  // `diagonal` exchanges rows and columns.

uniform ivec2 stride, start;
#define IS_MIRRORED ivec2(direction != direction_vertical, direction != direction_horizontal)
#pragma derive(stride = 1 - 2 * IS_MIRRORED)
#pragma derive(start = IS_MIRRORED * src_size)

#pragma stage(mirrored)
#pragma when(direction != direction_diagonal)
#pragma input(src, 0)
#pragma map(src, mat3x2(stride.x, 0, 0, stride.y, start))
vec4 mainPixel(ivec2 p) { return src(start + stride * p + min(stride, 0)); }

#pragma stage(transposed)
#pragma when(direction == direction_diagonal)
#pragma input(mirrored, 0)
#pragma map(mirrored, mat3x2(0, 1, 1, 0, 0, 0))
#pragma size(src_size.y, src_size.x)
vec4 mainPixel(ivec2 p) { return mirrored(p.yx); }
