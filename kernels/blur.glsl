// Gaussian blur, out to 3 sigma. Color is weighted by alpha, so transparent pixels lend none.
// Above a sigma of 10.6 it is an approximation, which is off by less than 0.5% of the range of the
// values under it, and by less than 0.03% at a straight edge.
#pragma alpha(premultiplied)

// Example (neighborhood): sigma=3

#pragma range(sigma, 0, 1000)
uniform float sigma = 2.0;  // The standard deviation, in pixels.

#define RADIUS int(ceil(3.0 * sigma))
#define IS_WIDE (RADIUS > 32)

#define X ivec2(1, 0)
#define Y ivec2(0, 1)

float gaussian(float offset) {
    return exp2(-0.5 / log(2.0) / (sigma * sigma) * (offset * offset));
}

// Walks along the Gaussian in equal steps, at two products for each.
struct Walk {
    float weight, ratio, change;
};

Walk walk_from(int offset, int step) {
    float a = float(offset), b = float(step);
    return Walk(gaussian(a), gaussian(sqrt(b * (2.0 * a + b))), gaussian(sqrt(2.0) * b));
}

float next_weight(inout Walk walk) {
    walk.weight *= walk.ratio;
    walk.ratio *= walk.change;
    return walk.weight;
}

// The functions along one axis are macros, because GLSL cannot pass a function.
#define ADD_PAIR(image, p, offset, weight)                     \
    sum += (weight) * (image(p - offset) + image(p + offset)); \
    total += 2.0 * (weight)

#define RETURN_MEAN(image, p, axis)              \
    vec4 sum = image(p);                         \
    float total = 1.0, first = gaussian(1.0);    \
    Walk walk = Walk(1.0, first, first * first); \
    for (int i = 1; i <= RADIUS; ++i) {          \
        float w = next_weight(walk);             \
        ADD_PAIR(image, p, i * axis, w);         \
    }                                            \
    return sum * (1.0 / total)

// A reach of at least 1 lets a sigma of 0 use the same program as the others.
#pragma stage(across)
#pragma when(!IS_WIDE)
#pragma input(src, max(RADIUS, 1), 0)
vec4 mainPixel(ivec2 p) { RETURN_MEAN(src, p, X); }

#pragma stage(down)
#pragma when(!IS_WIDE)
#pragma input(across, 0, max(RADIUS, 1))
vec4 mainPixel(ivec2 p) { RETURN_MEAN(across, p, Y); }

// A wide Gaussian is nearly straight over STEP pixels, so it is a sum of tents that stand STEP apart.
// One stage takes the mean under a tent around every pixel, also STEP beyond the edges. The next
// adds those up, and takes the last few pixels one by one, so that the blur ends exactly at RADIUS.
// That makes about 6 sqrt(RADIUS) taps.
#define STEP int(sqrt(0.4 * float(RADIUS)) + 0.55)

#define RETURN_TENT(image, p, axis)                         \
    ivec2 center = p - STEP * axis;                         \
    vec4 sum = float(STEP) * image(center);                 \
    float total = float(STEP);                              \
    for (int i = 1; i < STEP; ++i) {                        \
        ADD_PAIR(image, center, i * axis, float(STEP - i)); \
    }                                                       \
    return sum * (1.0 / total)

// Makes up for the widening that the tents bring.
float sharpening(int offset) {
    float distance = float(offset) / sigma;
    return 1.0 - float(STEP * STEP - 1) / (12.0 * sigma * sigma) * (distance * distance - 1.0);
}

#define RETURN_SUM_OF_TENTS(image, tents, p, axis)                     \
    int last = (RADIUS + 1 - STEP) / STEP * STEP;                      \
    ivec2 center = p + STEP * axis;                                    \
    float w = sharpening(0), total = w * float(STEP);                  \
    vec4 sum = total * tents(center);                                  \
    Walk walk = walk_from(0, STEP);                                    \
    for (int i = STEP; i <= last; i += STEP) {                         \
        w = next_weight(walk) * sharpening(i);                         \
        ADD_PAIR(tents, center, i * axis, w * float(STEP));            \
    }                                                                  \
    walk = walk_from(last, 1);                                         \
    for (int i = last + 1; i <= RADIUS; ++i) {                         \
        float in_tent = max(1.0 - float(i - last) / float(STEP), 0.0); \
        float rest = next_weight(walk) - w * in_tent;                  \
        ADD_PAIR(image, p, i * axis, rest);                            \
    }                                                                  \
    return sum * (1.0 / total)

// A wide blur has five passes, and stages with the same code and like inputs share a program. So
// the first two have one body, and so have the next two: a moving sigma then builds three programs
// for them. A body knows that it is the second of its pair once the first has a size.
#define PIXELS_OR_TENTS_ACROSS(p) \
    if (pixels_size.x == 0) {     \
        return down(p);           \
    }                             \
    RETURN_TENT(down, p, X)

#define SUM_ACROSS_OR_TENTS_DOWN(image, p)              \
    if (wide_across_size.x == 0) {                      \
        RETURN_SUM_OF_TENTS(image, tents_across, p, X); \
    }                                                   \
    RETURN_TENT(image, p, Y)

// Reaches from 9 to 32 share a program on every device.
#define TENT_REACH max(2 * STEP, 9)

#pragma stage(pixels)
#pragma when(IS_WIDE)
#pragma input(down, TENT_REACH, 0)
vec4 mainPixel(ivec2 p) { PIXELS_OR_TENTS_ACROSS(p); }

#pragma stage(tents_across)
#pragma when(IS_WIDE)
#pragma input(down, TENT_REACH, 0)
#pragma size(src_size.x + 2 * STEP, src_size.y)
vec4 mainPixel(ivec2 p) { PIXELS_OR_TENTS_ACROSS(p); }

#pragma stage(wide_across)
#pragma when(IS_WIDE)
#pragma input(pixels, RADIUS, 0)
#pragma input(tents_across, RADIUS + 1, 0)
vec4 mainPixel(ivec2 p) { SUM_ACROSS_OR_TENTS_DOWN(pixels, p); }

// It reads no other column, and not `tents_across`. It declares them to be like the stage above.
#pragma stage(tents_down)
#pragma when(IS_WIDE)
#pragma input(wide_across, 33, 2 * STEP)
#pragma input(tents_across, 33, 0)
#pragma size(src_size.x, src_size.y + 2 * STEP)
vec4 mainPixel(ivec2 p) { SUM_ACROSS_OR_TENTS_DOWN(wide_across, p); }

#pragma stage(wide_down)
#pragma when(IS_WIDE)
#pragma input(wide_across, 0, RADIUS)
#pragma input(tents_down, 0, RADIUS + 1)
vec4 mainPixel(ivec2 p) { RETURN_SUM_OF_TENTS(wide_across, tents_down, p, Y); }
