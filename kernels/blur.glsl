// Gaussian blur, out to 3 sigma. Color is weighted by alpha, so transparent pixels lend none.
// Above a sigma of 10.6 it is an approximation, which is off by less than 0.5% of the range of the
// values under it, and by less than 0.03% at a straight edge. It then reaches up to 3.5 sigma.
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

// `first` is the weight one step from the center.
Walk walk_from_center(float first) { return Walk(1.0, first, first * first); }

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
    float total = 1.0;                           \
    Walk walk = walk_from_center(gaussian(1.0)); \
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

// A wide blur has no fine detail, so it is computed on a coarse grid, whose points are `spacing`
// pixels apart. Two stages take the mean under a tent around each point, two blur those means, and
// two interpolate between them. No weight is negative, so the result stays within the input's range.
//
// The grid cannot follow the step with which the Gaussian ends, and that limits the spacing to a
// fifth of sigma. A spacing beyond 32 would save nothing more.
uniform int spacing;
#pragma derive(spacing = clamp(RADIUS / 15, 1, 32))

// The grid has a point at the image's center, so that a symmetric image stays symmetric. Its
// outermost tents lie wholly in the repeated edge pixels, so its own edges can be repeated too.
#define POINTS_TO_EDGE ((src_size + 2 * spacing - 2) / (2 * spacing) + 1)
#define GRID_SIZE (2 * POINTS_TO_EDGE + 1)

// The points lie on pixels, or midway between them along an axis of even length. `start` is the
// pixel at or before the first point, and GAP leads from there to the pixel at or after it.
uniform ivec2 start;
#pragma derive(start = (src_size - 1) / 2 - POINTS_TO_EDGE * spacing)
#define GAP (1 - src_size % 2)

// Where the grid's top left corner lies in the image.
#define CORNER (vec2(start) + 0.5 * vec2(GAP + 1 - spacing))

// The weight of the two pixels that lie `i` beyond the nearest ones, on either side of a point.
float tent(int i, int axis) {
    float height = float(spacing - i) - 0.5 * float(GAP[axis]);
    return i + GAP[axis] == 0 ? 0.5 * height : height;  // Halved where the two are the same pixel.
}

#define RETURN_MEAN_UNDER_TENT(image, p, axis)                 \
    int point = start[axis] + p[axis] * spacing;               \
    ivec2 before = p, after = p;                               \
    vec4 sum = vec4(0);                                        \
    for (int i = 0; i < spacing; ++i) {                        \
        before[axis] = point - i;                              \
        after[axis] = point + GAP[axis] + i;                   \
        sum += tent(i, axis) * (image(before) + image(after)); \
    }                                                          \
    return sum * (1.0 / float(spacing * spacing))

// Horizontal taps cost more than vertical ones, so they are taken while the image has fewer rows.
#pragma stage(shortened)
#pragma when(IS_WIDE)
#pragma input(down, 0, spacing - 1 + GAP.y)
#pragma map(down, mat3x2(1, 0, 0, spacing, 0, CORNER.y))
#pragma size(src_size.x, GRID_SIZE.y)
vec4 mainPixel(ivec2 p) { RETURN_MEAN_UNDER_TENT(down, p, 1); }

#pragma stage(coarse)
#pragma when(IS_WIDE)
#pragma input(shortened, spacing - 1 + GAP.x, 0)
#pragma map(shortened, mat3x2(spacing, 0, 0, 1, CORNER.x, 0))
#pragma size(GRID_SIZE.x, GRID_SIZE.y)
vec4 mainPixel(ivec2 p) { RETURN_MEAN_UNDER_TENT(shortened, p, 0); }

// The tents and the interpolation blur too, so their variances are taken off that of the grid's
// Gaussian. `first_weight` is its weight one point from its center, along each axis.
#define TENT_VARIANCE (float(spacing * spacing - 1) / 6.0 + 0.25 * vec2(GAP))
#define SPLINE_VARIANCE (0.25 * float(spacing * spacing))
#define GRID_VARIANCE ((sigma * sigma - TENT_VARIANCE - SPLINE_VARIANCE) / float(spacing * spacing))
uniform vec2 first_weight;
#pragma derive(first_weight = exp(-0.5 / GRID_VARIANCE))

// How many points from its center the Gaussian ends.
uniform float grid_end;
#pragma derive(grid_end = (float(RADIUS) + 0.5) / float(spacing))
#define GRID_RADIUS int(grid_end)

// The last two weights make up for an end between two points. The constants are fitted to an edge
// between black and white, whose error after sRGB encoding is then at most 0.56 levels of 255.
float end_factor(int i) {
    float beyond = fract(grid_end), last = 1.17 * beyond, next_to_last = 1.3 - 0.2 * beyond;
    return i == GRID_RADIUS ? last : i == GRID_RADIUS - 1 ? next_to_last : 1.0;
}

#define RETURN_MEAN_ON_GRID(image, p, axis, first)   \
    vec4 sum = image(p);                             \
    float total = 1.0;                               \
    Walk walk = walk_from_center(first);             \
    for (int i = 1; i <= GRID_RADIUS; ++i) {         \
        float w = next_weight(walk) * end_factor(i); \
        ADD_PAIR(image, p, i * axis, w);             \
    }                                                \
    return sum * (1.0 / total)

#pragma stage(coarse_across)
#pragma when(IS_WIDE)
#pragma input(coarse, GRID_RADIUS, 0)
vec4 mainPixel(ivec2 p) { RETURN_MEAN_ON_GRID(coarse, p, X, first_weight.x); }

#pragma stage(coarse_down)
#pragma when(IS_WIDE)
#pragma input(coarse_across, 0, GRID_RADIUS)
vec4 mainPixel(ivec2 p) { RETURN_MEAN_ON_GRID(coarse_across, p, Y, first_weight.y); }

// Finds the point that is nearest to a pixel, and returns how far the pixel lies from midway before
// that point (0) to midway after it (1). Integers keep this exact in a large image.
float locate(int pixel, int axis, out int nearest) {
    int half_pixels = 2 * (pixel - start[axis]) - GAP[axis] + spacing;
    nearest = half_pixels / (2 * spacing);
    return float(half_pixels - nearest * 2 * spacing) * (0.5 / float(spacing));
}

// A quadratic B-spline. A point that has no weight is left out, since it may be infinite.
#define RETURN_INTERPOLATED(image, p, axis)                              \
    ivec2 q = p, next = axis == 0 ? X : Y;                               \
    float t = locate(p[axis], axis, q[axis]), u = 1.0 - t;               \
    vec4 sum = 0.5 * u * u * image(q - next) + (0.5 + t * u) * image(q); \
    return mix(sum, sum + 0.5 * t * t * image(q + next), bvec4(t > 0.0))

#define TO_GRID (1.0 / float(spacing))

#pragma stage(widened)
#pragma when(IS_WIDE)
#pragma input(coarse_down, 1, 0)
#pragma map(coarse_down, mat3x2(TO_GRID, 0, 0, 1, -CORNER.x * TO_GRID, 0))
#pragma size(src_size.x, GRID_SIZE.y)
vec4 mainPixel(ivec2 p) { RETURN_INTERPOLATED(coarse_down, p, 0); }

#pragma stage(lengthened)
#pragma when(IS_WIDE)
#pragma input(widened, 0, 1)
#pragma map(widened, mat3x2(1, 0, 0, TO_GRID, 0, -CORNER.y * TO_GRID))
#pragma size(src_size.x, src_size.y)
vec4 mainPixel(ivec2 p) { RETURN_INTERPOLATED(widened, p, 1); }
