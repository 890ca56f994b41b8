// A weighted sum of each pixel's neighbors. The weights are laid over the image as they are written,
// with their middle on the pixel. Color is weighted by alpha, and alpha is averaged with the
// weights' absolute values.
#pragma alpha(premultiplied)
#pragma bands(separate)

// Example (neighborhood): weights=-2,-1,0,-1,1,1,0,1,2

#pragma optional(weights, width, across, down)
#pragma range(width, 1, 1089)
uniform float weights[1089];  // Row by row, with an odd number of rows and of columns.
uniform int width;            // The columns of `weights`. By default they form a square.
uniform float across[257];    // In place of `weights`, a separable kernel's row, of odd length.
uniform float down[257];      // The separable kernel's column. Either it or the row may be left out.
uniform bool normalized = false;  // Whether the weights are divided by their sum.

uniform int columns, rows;
#pragma derive(columns = width_count > 0 ? width : max(int(sqrt(float(weights_count)) + 0.5), 1))
#pragma derive(rows = weights_count / columns)

// The sum of a list, and that of its absolute values.
#define DEFINE_SUMS(name, list, count)                                       \
    vec2 name() {                                                            \
        vec2 sums = vec2(0);                                                 \
        for (int i = 0; i < count; ++i) sums += vec2(list[i], abs(list[i])); \
        return count > 0 ? sums : vec2(1);                                   \
    }
DEFINE_SUMS(sums_of_weights, weights, weights_count)
DEFINE_SUMS(sums_across, across, across_count)
DEFINE_SUMS(sums_down, down, down_count)

// The factors for the weighted sums of color and of alpha.
vec4 scale_for(vec2 sums) { return 1.0 / vec4(vec3(normalized ? sums.x : 1.0), sums.y); }

uniform vec4 scale, scale_across, scale_down;
#pragma derive(scale = scale_for(sums_of_weights()))
#pragma derive(scale_across = scale_for(sums_across()))
#pragma derive(scale_down = scale_for(sums_down()))

// Weights that cancel can leave a rounding error as their sum, which counts as zero.
#define IS_USABLE(factors) (!any(isinf(factors)) && (!normalized || abs(factors.r) < 1e5 * factors.a))

// give 'weights', or else 'across' and 'down'
#pragma require(weights_count == 0 || across_count + down_count == 0)
// 'weights' must fill an odd number of rows of an odd 'width', which by default is that number too
#pragma require(weights_count == 0 || (weights_count == rows * columns && weights_count % 2 == 1 && \
                                       (width_count > 0 || rows == columns)))
#pragma require(across_count == 0 || across_count % 2 == 1)  // 'across' takes an odd number of weights
#pragma require(down_count == 0 || down_count % 2 == 1)      // 'down' takes an odd number of weights
// 'weights', 'across' or 'down' are all zero, or add up to zero and are 'normalized'
#pragma require(IS_USABLE(scale) && IS_USABLE(scale_across) && IS_USABLE(scale_down))

// A weight of zero leaves its pixel out, even if that is NaN.
void add_weighted(inout vec4 sum, vec4 color, float weight) {
    sum = mix(sum, sum + color * vec4(vec3(weight), abs(weight)), bvec4(weight != 0.0));
}

#pragma stage(general)
#pragma when(weights_count > 0)
#pragma input(src, columns / 2, rows / 2)
vec4 mainPixel(ivec2 p) {
    ivec2 corner = -ivec2(columns, rows) / 2;
    vec4 sum = vec4(0);
    for (int y = 0; y < rows; ++y) {
        for (int x = 0; x < columns; ++x) {
            add_weighted(sum, src(p + (corner + ivec2(x, y))), weights[y * columns + x]);
        }
    }
    return sum * scale;
}

#pragma stage(along_rows)
#pragma when(across_count > 0)
#pragma input(general, across_count / 2, 0)
vec4 mainPixel(ivec2 p) {
    vec4 sum = vec4(0);
    for (int i = 0; i < across_count; ++i) {
        add_weighted(sum, general(p + ivec2(i - across_count / 2, 0)), across[i]);
    }
    return sum * scale_across;
}

#pragma stage(along_columns)
#pragma when(down_count > 0)
#pragma input(along_rows, 0, down_count / 2)
vec4 mainPixel(ivec2 p) {
    vec4 sum = vec4(0);
    for (int i = 0; i < down_count; ++i) {
        add_weighted(sum, along_rows(p + ivec2(0, i - down_count / 2)), down[i]);
    }
    return sum * scale_down;
}
