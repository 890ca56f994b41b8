// A long window's mean, minimum or maximum along one axis, with few taps. Most of each window is a
// row of whole blocks of pixels, which many windows share. The loader defines JOIN, which combines
// two values, and IS_MEAN.
#pragma alpha(premultiplied)

uniform ivec2 axis = ivec2(1, 0);
#pragma range(radius, 8, 1000)
uniform int radius = 8;

uniform int block;  // The pixels in a block.
#pragma derive(block = radius > 256 ? 16 : 8)

// Every window has at least this many whole blocks.
uniform int whole_blocks;
#pragma derive(whole_blocks = (2 * radius + 2) / block - 1)

#define STEP (1 + (block - 1) * axis)
#define BLOCKS ((src_size + STEP - 1) / STEP)
#define FINISH(joined, count) (IS_MEAN ? joined / float(count) : joined)

// There is one more block beyond each edge of the image, which stands for all that lie farther out.
#pragma stage(blocks)
#pragma input(src, axis.x * block / 2, axis.y * block / 2)
#pragma map(src, mat3x2(STEP.x, 0, 0, STEP.y, -block * axis.x, -block * axis.y))
#pragma size(BLOCKS.x + 2 * axis.x, BLOCKS.y + 2 * axis.y)
vec4 mainPixel(ivec2 p) {
    ivec2 first = (p - axis) * STEP;
    vec4 found = src(first);
    for (int i = 1; i < block; ++i) {
        found = JOIN(found, src(first + i * axis));
    }
    return FINISH(found, block);
}

// The whole blocks of a window, from the one that is radius / block before p.
#pragma stage(middles)
#pragma input(blocks, axis.x * (radius / block), axis.y * (radius / block))
#pragma map(blocks, mat3x2(1, 0, 0, 1, axis.x, axis.y))
#pragma size(BLOCKS.x + axis.x, BLOCKS.y + axis.y)
vec4 mainPixel(ivec2 p) {
    ivec2 first = p + (1 - radius / block) * axis;
    vec4 found = blocks(first);
    for (int i = 1; i < whole_blocks; ++i) {
        found = JOIN(found, blocks(first + i * axis));
    }
    return FINISH(found, whole_blocks);
}

// Adds the pixels before and after the whole blocks.
#pragma stage(window)
#pragma input(src, axis.x * radius, axis.y * radius)
#pragma input(middles, axis.x, axis.y)
#pragma map(middles, mat2(1.0 / float(STEP.x), 0, 0, 1.0 / float(STEP.y)))
vec4 mainPixel(ivec2 p) {
    ivec2 middle = (p + (block - 1 - radius % block) * axis) / STEP;
    ivec2 first = p - radius * axis;
    ivec2 to_middle = (middle - radius / block * axis) * STEP - first;
    int skipped = whole_blocks * block;
    vec4 found = IS_MEAN ? middles(middle) * float(skipped) : middles(middle);
    for (int i = 0; i < 2 * radius + 1 - skipped; ++i) {
        int offset = i < to_middle.x + to_middle.y ? i : i + skipped;
        found = JOIN(found, src(first + offset * axis));
    }
    return FINISH(found, 2 * radius + 1);
}
