// Helpers for every dialect.

int pgz_to_signed(float x) {
    return pgz_is_nan(x) ? 0 : x >= 2147483648.0 ? 2147483647 : int(max(x, -2147483648.0));
}

// For sinh and the like. Near 0 their formulas lose digits to cancellation, so there this uses the
// first two terms of the series, x + cubic * x^3.
float pgz_odd(float x, float cubic, float formula) {
    return abs(x) < 0.05 ? x + cubic * x * x * x : formula;
}

float pgz_ldexp(float x, int exponent) {
    float part = floor(0.5 * float(exponent));
    return x * exp2(part) * exp2(float(exponent) - part);
}

int pgz_exponent(float x) {
    float guess = clamp(floor(log2(abs(x))), -126.0, 126.0);
    float rest = abs(x) * exp2(-guess);
    return x == 0.0 ? 0 : int(guess) + int(rest >= 1.0) + int(rest >= 2.0);
}
