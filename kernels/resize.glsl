// Scales the image. Give a scale, a width, a height, or both of those. All methods but `nearest`
// are antialiased when they shrink.

// Example (geometry): scale=0.5

#pragma optional(scale, width, height)
#pragma range(scale, 1e-7, 65536)
#pragma range(width, 1, 16777216)
#pragma range(height, 1, 16777216)
uniform float scale = 1.0;
uniform int width;   // Without `height`, the proportions are kept.
uniform int height;  // Without `width`, the proportions are kept.

#pragma choices(method, nearest, linear, cubic, lanczos, area)
uniform int method = method_lanczos;  // `cubic` is Catmull-Rom, and `lanczos` has three lobes.
#pragma alpha(premultiplied = method != method_nearest)
#pragma space(any = method == method_nearest)

#pragma choices(fit, stretch, inside, cover)
// For a width and a height with other proportions than the image: whether to distort the image, to
// fit it inside them, or to fill them and crop the excess equally on both sides.
uniform int fit = fit_stretch;

// Whether `cubic` and `lanczos` keep color within the values under their main lobe, so that edges
// get no outlines. Plain data is never limited in this way.
uniform bool antiring = true;

#pragma range(reduction, 1, 64)
// For an image that has already been reduced by averaging squares of pixels, as a JPEG decoder
// does: the side of the squares. The result is then that of resizing the `original`.
uniform int reduction = 1;

#pragma optional(original)
#pragma range(original, 0, 16777216)
// Where the original lies in the area that those squares cover, in its own pixels: x, y, width and
// height.
uniform ivec4 original;

#define ORIGINAL (original_count > 0 ? original : ivec4(0, 0, src_size * reduction))
#define IS_FITTED (fit != fit_stretch && width_count > 0 && height_count > 0)

ivec2 wanted_size() {
    dvec2 given = dvec2(width, height), size = dvec2(ORIGINAL.zw);
    bvec2 is_binding = bvec2(width_count, height_count);
    if (IS_FITTED) {
        bool is_wider = size.x * given.y > size.y * given.x;
        is_binding = is_wider == (fit == fit_inside) ? bvec2(true, false) : bvec2(false, true);
    }
    dvec2 scaled = size * scale;
    if (is_binding.x) scaled = size * given.x / size.x;
    if (is_binding.y) scaled = size * given.y / size.y;
    return max(ivec2(mix(scaled + 0.5, given, is_binding)), 1);
}

// Half the kernel's width, in the image's pixels.
vec2 support_for(vec2 ratio) {
    float lobes = method == method_lanczos ? 3.0 : method == method_cubic ? 2.0 : 1.0;
    return method == method_area ? 0.5 * (ratio + 1.0) : lobes * max(ratio, 1.0);
}

uniform ivec2 target, taps, divisor, center_step, first_center;
uniform vec2 ratio, corner, half_step, support, lead, narrowing, to_unit_sum;
#pragma derive(target = wanted_size())
#pragma derive(ratio = vec2(ORIGINAL.zw) / vec2(target * reduction))
#pragma derive(corner = vec2(ORIGINAL.xy) / float(reduction))

// The center of the result's pixel p lies at (first_center + p center_step) / divisor in the image.
#pragma derive(divisor = 2 * target * reduction)
#pragma derive(center_step = 2 * ORIGINAL.zw)
#pragma derive(first_center = ORIGINAL.zw + 2 * target * ORIGINAL.xy)
#pragma derive(half_step = 1.0 / vec2(divisor))
#pragma derive(support = support_for(ratio))
#pragma derive(narrowing = min(1.0 / ratio, 1.0))
#pragma derive(to_unit_sum = method == method_area ? 1.0 / ratio : vec2(1))

// If each area consists of whole pixels, the taps at the kernel's two ends have no weight.
#define FITS_AREAS (float(method == method_area) * vec2(equal(src_size % target, ivec2(0))))
#pragma derive(taps = ceil(2.0 * support) - FITS_AREAS)
#pragma derive(lead = 0.5 - support + 0.25 * FITS_AREAS)

// The taps that may lie under the main lobe, from the first to the one after the last.
#define LIMITS_RINGING (antiring && !pgz_is_data && (method == method_cubic || method == method_lanczos))
uniform ivec2 first_inner, end_of_inner;
#pragma derive(first_inner = floor(support - 1.0 / narrowing))
#pragma derive(end_of_inner = LIMITS_RINGING ? ceil(support + 1.0 / narrowing) : vec2(0))

// give 'scale' or a size, not both
#pragma require(scale_count == 0 || width_count + height_count == 0)
// 'scale', 'width' or 'height' makes an edge longer than the limit of 16777216
#pragma require(max(target.x, target.y) <= 16777216)
// 'scale', 'width' or 'height' shrinks an edge by more than the limit of 10000 times; resize twice
#pragma require(method == method_nearest || max(ratio.x, ratio.y) <= 10000.0)
// 'original' must start in the image's first pixel, and end in its last
#pragma require(max(corner.x, corner.y) < 1.0 && (ORIGINAL.xy + ORIGINAL.zw + reduction - 1) / reduction == src_size)
// 'reduction' needs the method linear, cubic or lanczos, and a result of at most half the image's size
#pragma require(reduction == 1 || (method != method_nearest && method != method_area && min(ratio.x, ratio.y) >= 2.0))

// Finds a pixel of the image near p's center, and returns that center's offset from the pixel's
// corner. The products may wrap, but their difference is exact, so a large image loses no precision.
vec2 locate(ivec2 p, out ivec2 nearby) {
    nearby = ivec2((vec2(p) + 0.5) * ratio);
    return vec2(first_center + p * center_step - divisor * nearby) * half_step;
}

// Finds p's first tap, and returns the offset of the tap's center from p's.
vec2 first_tap(ivec2 p, out ivec2 first) {
    vec2 center = locate(p, first), skipped = floor(center + lead);
    first += ivec2(skipped);
    return skipped + 0.5 - center;
}

// The weight of a tap for `linear` and `area`. Weights are normalized later.
float trapezoid(float offset, int axis) {
    float top = method == method_area ? min(ratio[axis], 1.0) : support[axis];
    return clamp(support[axis] - abs(offset), 0.0, top);
}

float catmull_rom(float x) {
    return x < 1.0 ? (1.5 * x - 2.5) * x * x + 1.0 : ((-0.5 * x + 2.5) * x - 4.0) * x + 2.0;
}

// A polynomial with the same roots as sinc(x) sinc(x / 3), and within 2e-6 of that function.
float lanczos(float x) {
    float u = x * x, roots = (1.0 - u) * (4.0 - u) * (9.0 - u) * (9.0 - u);
    float high = ((1.2993103e-9 * u - 5.8397528e-8) * u + 1.2951253e-6) * u - 1.8645740e-5;
    return roots * (((high * u + 1.8171387e-4) * u - 1.0971099e-3) * u + 3.0864175e-3);
}

float weight(float offset, int axis) {
    float x = min(abs(offset), support[axis]) * narrowing[axis];
    if (method == method_lanczos) return lanczos(x);
    return method == method_cubic ? catmull_rom(x) : trapezoid(offset, axis);
}

// A weight that is zero but for rounding leaves its pixel out, even if that is NaN.
const float negligible = 1e-6;

void add_weighted(inout vec4 sum, float weight, vec4 value) {
    sum = mix(sum, sum + weight * value, bvec4(abs(weight) > negligible));
}

// Mixes two pixels, giving `first` the weight `share`. A negligible weight leaves its pixel out.
vec4 between(vec4 second, vec4 first, float share) {
    vec4 mixed = mix(mix(second, first, share), first, bvec4(share > 1.0 - negligible));
    return mix(mixed, second, bvec4(share < negligible));
}

// Comparisons keep a NaN, which `clamp` would lose.
vec4 limited(vec4 value, vec4 low, vec4 high) {
    return mix(mix(value, low, lessThan(value, low)), high, greaterThan(value, high));
}

#define HAS_FEW_TAPS(most) ((method == method_linear || method == method_area) && max(taps.x, taps.y) <= most)
#define IS_SEPARATED (method != method_nearest && !HAS_FEW_TAPS(6))
#define REACH ceil(support - 0.5)

#pragma stage(picked)
#pragma when(method == method_nearest)
#pragma input(src, 0)
#pragma map(src, mat3x2(ratio.x, 0, 0, ratio.y, 0, 0))
#pragma size(target.x, target.y)
vec4 mainPixel(ivec2 p) {
    ivec2 nearby;
    vec2 center = locate(p, nearby);
    return src(nearby + ivec2(floor(center + 0.5 * half_step)));
}

// With few taps, one pass is faster than one for each axis. With two, `linear` is a bilinear sample.
#pragma stage(bilinear)
#pragma when(HAS_FEW_TAPS(2) && method == method_linear)
#pragma input(picked, 1)
#pragma map(picked, mat3x2(ratio.x, 0, 0, ratio.y, 0, 0))
#pragma size(target.x, target.y)
vec4 mainPixel(ivec2 p) {
    ivec2 nearby;
    vec2 offset = locate(p, nearby) - 0.5;
    // An offset that is 0 but for rounding leaves the other pixel out.
    return pgz_sample(picked, nearby, mix(offset, vec2(0), lessThan(abs(offset), vec2(negligible))));
}

// Halving needs no weights.
#define IS_HALVED (method == method_area && src_size == 2 * target)
#pragma stage(halved)
#pragma when(IS_HALVED)
#pragma input(bilinear, 1)
#pragma map(bilinear, mat3x2(2, 0, 0, 2, 0, 0))
#pragma size(target.x, target.y)
vec4 mainPixel(ivec2 p) {
    ivec2 q = 2 * p;
    return 0.25 * bilinear(q) + 0.25 * bilinear(q + ivec2(1, 0)) + 0.25 * bilinear(q + ivec2(0, 1)) +
           0.25 * bilinear(q + 1);
}

// The mean over an area that touches at most four pixels.
#pragma stage(of_four)
#pragma when(HAS_FEW_TAPS(2) && method == method_area && !IS_HALVED)
#pragma input(halved, 1)
#pragma map(halved, mat3x2(ratio.x, 0, 0, ratio.y, 0, 0))
#pragma size(target.x, target.y)
vec4 mainPixel(ivec2 p) {
    ivec2 q;
    vec2 offset = first_tap(p, q);
    vec2 first = vec2(trapezoid(offset.x, 0), trapezoid(offset.y, 1)) * to_unit_sum;
    vec4 upper = between(halved(q + ivec2(1, 0)), halved(q), first.x);
    return between(between(halved(q + 1), halved(q + ivec2(0, 1)), first.x), upper, first.y);
}

#pragma stage(direct)
#pragma when(HAS_FEW_TAPS(6) && !HAS_FEW_TAPS(2))
#pragma input(of_four, REACH.x, REACH.y)
#pragma map(of_four, mat3x2(ratio.x, 0, 0, ratio.y, corner))
#pragma size(target.x, target.y)
vec4 mainPixel(ivec2 p) {
    ivec2 first;
    vec2 offset = first_tap(p, first);
    vec4 sum = vec4(0);
    float total = 0.0;
    for (int y = 0; y < taps.y; ++y) {
        float row_weight = trapezoid(offset.y + float(y), 1);
        for (int x = 0; x < taps.x; ++x) {
            float w = row_weight * trapezoid(offset.x + float(x), 0);
            add_weighted(sum, w, of_four(first + ivec2(x, y)));
            total += w;
        }
    }
    return sum * (1.0 / total);
}

// This is a macro, because GLSL cannot pass a function.
#define RETURN_RESAMPLED(image, p, axis)                                              \
    ivec2 first, q = p;                                                               \
    float offset = first_tap(p, first)[axis], total = 0.0;                            \
    vec4 sum = vec4(0), low = vec4(3e38), high = -low;                                \
    for (int i = 0; i < taps[axis]; ++i) {                                            \
        float w = weight(offset + float(i), axis);                                    \
        q[axis] = first[axis] + i;                                                    \
        vec4 value = image(q);                                                        \
        add_weighted(sum, w, value);                                                  \
        total += w;                                                                   \
        if (i >= first_inner[axis] && i < end_of_inner[axis]) {                       \
            bvec4 is_inner = bvec4(abs(offset + float(i)) * narrowing[axis] < 0.999); \
            low = mix(low, min(low, value), is_inner);                                \
            high = mix(high, max(high, value), is_inner);                             \
        }                                                                             \
    }                                                                                 \
    sum *= 1.0 / total;                                                               \
    return mix(sum, limited(sum, low, high), bvec4(end_of_inner[axis] > 0))

// Horizontal taps cost more than vertical ones, so they are taken while the image has fewer rows.
// But where one row of the result needs millions of pixels, they come first, so that the image can
// stream through a few rows at a time. A result of very few columns would not fill a vector then.
#define NARROWS_FIRST (float(taps.y) * float(src_size.x) > 8e6 && ratio.x >= 8.0 && target.x >= 8)

#pragma stage(narrowed)
#pragma when(IS_SEPARATED && NARROWS_FIRST)
#pragma input(direct, REACH.x, 0)
#pragma map(direct, mat3x2(ratio.x, 0, 0, 1, corner.x, 0))
#pragma size(target.x, src_size.y)
vec4 mainPixel(ivec2 p) { RETURN_RESAMPLED(direct, p, 0); }

#pragma stage(shortened)
#pragma when(IS_SEPARATED && target.y < src_size.y)
#pragma input(narrowed, 0, REACH.y)
#pragma map(narrowed, mat3x2(1, 0, 0, ratio.y, 0, corner.y))
#pragma size(narrowed_size.x, target.y)
vec4 mainPixel(ivec2 p) { RETURN_RESAMPLED(narrowed, p, 1); }

#pragma stage(across)
#pragma when(IS_SEPARATED && target.x != src_size.x && !NARROWS_FIRST)
#pragma input(shortened, REACH.x, 0)
#pragma map(shortened, mat3x2(ratio.x, 0, 0, 1, corner.x, 0))
#pragma size(target.x, shortened_size.y)
vec4 mainPixel(ivec2 p) { RETURN_RESAMPLED(shortened, p, 0); }

#pragma stage(lengthened)
#pragma when(IS_SEPARATED && target.y > src_size.y)
#pragma input(across, 0, REACH.y)
#pragma map(across, mat3x2(1, 0, 0, ratio.y, 0, 0))
#pragma size(target.x, target.y)
vec4 mainPixel(ivec2 p) { RETURN_RESAMPLED(across, p, 1); }

// Negative weights overshoot. Color may, but alpha stays within 0..1.
#pragma stage(bounded)
#pragma when((method == method_cubic || method == method_lanczos) && target != src_size && \
             !pgz_has_band)
vec4 mainColor(vec4 lengthened) {
    return lengthened * (step(0.0, lengthened.a) / max(lengthened.a, 1.0));
}

#pragma stage(result)
#pragma use(covering = crop(bounded, x = (target.x - width) / 2, y = (target.y - height) / 2, \
                            width = width, height = height), \
            IS_FITTED && fit == fit_cover && target != ivec2(width, height))
