// The value of a given rank in a window. Bisects the range that holds it, and narrows each half to
// the values that occur in it.
#pragma alpha(premultiplied)

#pragma range(x, 0, 1000)
uniform int x = 0;
#pragma range(y, 0, 1000)
uniform int y = 0;
uniform int rank = 0;

#define COUNT ((2 * x + 1) * (2 * y + 1))
#pragma require(rank >= 0 && rank < COUNT)  // a window's rank must be from 0 to (2 X + 1) (2 Y + 1) - 1

// Halving a range of many powers of 2 would take a round for each. Other ranges keep `usual`.
vec4 halfway_in_exponent(vec4 low, vec4 high, vec4 usual) {
    vec4 a = sqrt(clamp(abs(low), 1e-37, 3.4e38)), b = sqrt(clamp(abs(high), 1e-37, 3.4e38));
    vec4 side = sign(sign(low) + sign(high));  // A range around 0 is always cut there.
    bvec4 is_wide = greaterThan(max(a, b), 32.0 * abs(side) * min(a, b));
    return mix(usual, side * a * b, is_wide);
}

#pragma stage(ranked)
#pragma input(src, x, y)
vec4 mainPixel(ivec2 p) {
    vec4 low = src(p), high = low;
    for (int j = -y; j <= y; ++j) {
        for (int i = -x; i <= x; ++i) {
            low = min(low, src(p + ivec2(i, j)));
            high = max(high, src(p + ivec2(i, j)));
        }
    }
    // Each round rules out at least one value, even if the range is too narrow to halve in floats.
    for (int rounds = 1; rounds < COUNT && any(lessThan(low, high)); ++rounds) {
        // Halfway to infinity would be infinity again.
        vec4 pivot = 0.5 * low + 0.5 * min(high, 3.4e38);
        if (rounds > 8) {
            pivot = halfway_in_exponent(low, high, pivot);
        }
        pivot = max(pivot, low);
        pivot = mix(low, pivot, lessThan(pivot, high));
        vec4 count = vec4(0), below = low, above = high;
        for (int j = -y; j <= y; ++j) {
            for (int i = -x; i <= x; ++i) {
                vec4 value = src(p + ivec2(i, j));
                bvec4 is_below = lessThanEqual(value, pivot);
                count += vec4(is_below);
                below = mix(below, max(below, value), is_below);
                above = mix(min(above, value), above, is_below);
            }
        }
        bvec4 is_lower_half = greaterThan(count, vec4(rank));
        low = mix(above, low, is_lower_half);
        high = mix(high, below, is_lower_half);
    }
    return low;
}
