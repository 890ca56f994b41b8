// Samples each pixel at the position that a matrix gives for it. Positions count from the top left
// corner, so the first pixel's center is 0.5,0.5. It does not antialias: to shrink much, resize first.
#pragma alpha(premultiplied)

// Example (geometry): matrix=1,0,0,0.3,1,0.002,-10,0,0.9

uniform mat3 matrix = mat3(1);  // By columns. It takes x,y,1 in the result to x w,y w,w in the image.

#pragma optional(width, height)
#pragma range(width, 1, 16777216)
#pragma range(height, 1, 16777216)
uniform int width;   // The result's width. By default, the image's.
uniform int height;  // The result's height. By default, the image's.

#pragma choices(method, nearest, linear, cubic)
uniform int method = method_linear;  // How pixels are interpolated.

#pragma choices(outside, background, edge)
uniform int outside = outside_background;  // What lies beyond the image.
uniform vec4 background = vec4(0);         // In linear light. Unless it is opaque, the result has alpha.

uniform bool antiring = true;  // Whether `cubic` keeps color within the four pixels around it.

#pragma require(matrix != mat3(0))  // 'matrix' is all zeros

#pragma adds(alpha = outside == outside_background && background.a < 1.0 && pgz_allows_alpha)
#pragma adds(color = outside == outside_background && background.rg != background.gb)

uniform vec4 fill;
uniform bool limits_ringing;
#pragma derive(fill = pgz_has_band ? background : vec4(background.rgb, 1) * background.a)
#pragma derive(limits_ringing = antiring && !pgz_is_data)

#define WIDTH (width_count > 0 ? width : src_size.x)
#define HEIGHT (height_count > 0 ? height : src_size.y)

// The position in the image for a pixel of the result. One that is far outside the image is moved to
// just outside it, and one behind the horizon to just outside its top left corner.
vec2 source_of(ivec2 p) {
    vec3 mapped = matrix * vec3(vec2(p) + 0.5, 1);
    vec2 position = mix(vec2(-4), mapped.xy * (1.0 / mapped.z), bvec2(mapped.z > 0.0));
    return clamp(position, vec2(-4), vec2(src_size) + 4.0);
}

// The weights of a pixel's column and row, or 0 where the background takes their place.
vec2 if_inside(ivec2 q, vec2 weights) {
    bvec2 is_inside = equal(q, clamp(q, ivec2(0), src_size - 1));
    return mix(weights * float(outside == outside_edge), weights, is_inside);
}

vec4 with_background(vec4 sum, vec2 weights) {
    return sum + fill * (1.0 - weights.x * weights.y);
}

// A weight of zero leaves a pixel out, even if it is NaN.
vec4 weighted(float weight, vec4 value) { return weight * mix(vec4(0), value, bvec4(weight != 0.0)); }

#pragma stage(nearest)
#pragma when(method == method_nearest)
#pragma input(src, 0)
#pragma map(src, matrix)
#pragma size(WIDTH, HEIGHT)
vec4 mainPixel(ivec2 p) {
    ivec2 q = ivec2(floor(source_of(p)));
    vec2 w = if_inside(q, vec2(1));
    return with_background(weighted(w.x * w.y, src(q)), w);
}

// A bilinear sample fades into the background between these positions and the nearest pixels.
// With `outside=edge` they are out of reach.
uniform vec2 fade_start, fade_end;
#pragma derive(fade_start = vec2(outside == outside_edge ? -1e9 : -1.0))
#pragma derive(fade_end = outside == outside_edge ? vec2(1e9) : vec2(src_size))

#pragma stage(linear)
#pragma when(method == method_linear)
#pragma input(nearest, 1)
#pragma map(nearest, matrix)
#pragma size(WIDTH, HEIGHT)
vec4 mainPixel(ivec2 p) {
    vec2 position = source_of(p) - 0.5;
    // The sample repeats the edge pixels outside the image. The background takes their weight.
    vec2 coverage = clamp(min(position - fade_start, fade_end - position), 0.0, 1.0);
    float covered = coverage.x * coverage.y;
    if (covered == 0.0) return fill;
    return with_background(covered * pgz_sample(nearest, ivec2(0), position), coverage);
}

// Each selection takes a sum or leaves it, which costs a GPU nothing.
vec4 plus_weighted(vec4 sum, float weight, vec4 value) {
    return mix(sum, sum + weight * value, bvec4(weight != 0.0));
}

vec4 spline(vec4 weights, vec4 a, vec4 b, vec4 c, vec4 d) {
    vec4 sum = plus_weighted(weighted(weights[0], a), weights[1], b);
    return plus_weighted(plus_weighted(sum, weights[2], c), weights[3], d);
}

#define CUBIC_ROW(q, y)                                               \
    spline(across, linear(q + ivec2(-1, y)), linear(q + ivec2(0, y)), \
           linear(q + ivec2(1, y)), linear(q + ivec2(2, y)))

vec4 or_background(ivec2 q, vec4 value) {
    return mix(fill, value, bvec4(if_inside(q, vec2(1)) == vec2(1)));
}
#define CORNER(q, x, y) or_background(q + ivec2(x, y), linear(q + ivec2(x, y)))

// A Catmull-Rom spline.
#pragma stage(cubic)
#pragma when(method == method_cubic)
#pragma input(linear, 2)
#pragma map(linear, matrix)
#pragma size(WIDTH, HEIGHT)
vec4 mainPixel(ivec2 p) {
    vec2 position = source_of(p) - 0.5, t = position - floor(position);
    ivec2 q = ivec2(floor(position));
    vec2 w0 = if_inside(q - 1, ((-0.5 * t + 1.0) * t - 0.5) * t);
    vec2 w1 = if_inside(q, (1.5 * t - 2.5) * t * t + 1.0);
    vec2 w2 = if_inside(q + 1, ((-1.5 * t + 2.0) * t + 0.5) * t);
    vec2 w3 = if_inside(q + 2, (0.5 * t - 0.5) * t * t);
    vec4 across = vec4(w0.x, w1.x, w2.x, w3.x), down = vec4(w0.y, w1.y, w2.y, w3.y);
    vec4 sum = spline(down, CUBIC_ROW(q, -1), CUBIC_ROW(q, 0), CUBIC_ROW(q, 1), CUBIC_ROW(q, 2));
    sum = with_background(sum, w0 + w1 + w2 + w3);

    vec4 a = CORNER(q, 0, 0), b = CORNER(q, 1, 0), c = CORNER(q, 0, 1), d = CORNER(q, 1, 1);
    vec4 low = min(min(a, b), min(c, d)), high = max(max(a, b), max(c, d));
    vec4 limited = mix(mix(sum, low, lessThan(sum, low)), high, greaterThan(sum, high));
    return mix(sum, limited, bvec4(limits_ringing));
}

// Negative weights overshoot. Color may, but alpha stays within 0..1.
#pragma stage(bounded)
#pragma when(method == method_cubic && !pgz_has_band)
vec4 mainColor(vec4 cubic) {
    return cubic * (step(0.0, cubic.a) / max(cubic.a, 1.0));
}
