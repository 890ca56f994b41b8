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

Walk walk_from_center(int step) {
    float first = gaussian(float(step));
    return Walk(1.0, first, first * first);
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

#define RETURN_MEAN(image, p, axis)      \
    vec4 sum = image(p);                 \
    float total = 1.0;                   \
    Walk walk = walk_from_center(1);     \
    for (int i = 1; i <= RADIUS; ++i) {  \
        float w = next_weight(walk);     \
        ADD_PAIR(image, p, i * axis, w); \
    }                                    \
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

// A wide Gaussian is nearly straight over `spacing` pixels, so it is a sum of tents that stand so far
// apart. Two stages take the mean under a tent around every pixel, also `PAD` beyond the edges. Two
// more add up the tents, with the Gaussian's weights.
uniform int spacing;
#define PAD (spacing - 1)

// The spacing is short enough for the stated error. Up to 5, a GPU takes both means in one pass, so
// it grows further only for a radius at which that saves many taps.
#pragma derive(spacing = max(clamp(RADIUS / 11, 1, 5), int(sqrt(0.2 * float(RADIUS)))))

#define RETURN_TENT(image, p, axis)                                 \
    vec4 sum = image(p);                                            \
    for (int i = 1; i <= 2 * PAD; ++i) {                            \
        sum += float(spacing - abs(i - PAD)) * image(p - i * axis); \
    }                                                               \
    return sum * (1.0 / float(spacing * spacing))

#pragma stage(tents_across)
#pragma when(IS_WIDE)
#pragma input(down, max(2 * PAD, 5), 0)
#pragma size(src_size.x + 2 * PAD, src_size.y)
vec4 mainPixel(ivec2 p) { RETURN_TENT(down, p, X); }

#pragma stage(tents)
#pragma when(IS_WIDE)
#pragma input(tents_across, 0, max(2 * PAD, 5))
#pragma size(src_size.x + 2 * PAD, src_size.y + 2 * PAD)
vec4 mainPixel(ivec2 p) { RETURN_TENT(tents_across, p, Y); }

// Where the outermost tent stands, which ends exactly at RADIUS.
#define END (RADIUS - PAD)

// Makes up for the widening that the tents bring.
float sharpening(int offset) {
    float distance = float(offset) / sigma;
    return 1.0 - float(spacing * spacing - 1) / (12.0 * sigma * sigma) * (distance * distance - 1.0);
}

// The evenly spaced tents stop short of RADIUS. Two more, at END and next to it, stand for the rest
// of the Gaussian. These weights give them its sum and its center of mass.
vec2 weights_of_rest() {
    int last = END / spacing * spacing;
    float last_weight = gaussian(float(last)) * sharpening(last);
    float sum = 0.0, moment = 0.0;
    for (int i = last + 1; i <= RADIUS; ++i) {
        float in_tent = max(1.0 - float(i - last) / float(spacing), 0.0);
        float rest = gaussian(float(i)) - last_weight * in_tent;
        sum += rest;
        moment += rest * float(i - END);
    }
    return vec2(sum + moment, -moment) / float(spacing);
}

uniform vec2 end_weights;
#pragma derive(end_weights = IS_WIDE ? weights_of_rest() : vec2(0))

#define RETURN_SUM_OF_TENTS(image, p, axis)                   \
    ivec2 center = p + PAD * axis;                            \
    float total = sharpening(0);                              \
    vec4 sum = total * image(center);                         \
    Walk walk = walk_from_center(spacing);                    \
    for (int i = spacing; i <= END; i += spacing) {           \
        float w = next_weight(walk) * sharpening(i);          \
        ADD_PAIR(image, center, i * axis, w);                 \
    }                                                         \
    ADD_PAIR(image, center, END * axis, end_weights.x);       \
    ADD_PAIR(image, center, (END - 1) * axis, end_weights.y); \
    return sum * (1.0 / total)

#pragma stage(wide_across)
#pragma when(IS_WIDE)
#pragma input(tents, RADIUS, 0)
#pragma size(src_size.x, src_size.y + 2 * PAD)
vec4 mainPixel(ivec2 p) { RETURN_SUM_OF_TENTS(tents, p, X); }

#pragma stage(wide_down)
#pragma when(IS_WIDE)
#pragma input(wide_across, 0, RADIUS)
#pragma size(src_size.x, src_size.y)
vec4 mainPixel(ivec2 p) { RETURN_SUM_OF_TENTS(wide_across, p, Y); }
