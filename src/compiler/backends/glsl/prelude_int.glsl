// Helpers for the dialects in which integers are `int`, and have no bit operations.

#define pgz_fma(a, b, c) ((a) * (b) + (c))

bool pgz_is_nan(float x) { return !(x < 1.0 || x > 0.0); }

float pgz_trunc(float x) { return x < 0.0 ? ceil(x) : floor(x); }

float pgz_round_even(float x) {
    float low = floor(x);
    bool odd = 2.0 * floor(0.5 * low) != low;
    return x - low > 0.5 || (x - low == 0.5 && odd) ? low + 1.0 : low;
}

// Compares as unsigned.
bool pgz_below(int a, int b) { return (a < 0) == (b < 0) ? a < b : b < 0; }

// Signed division, rounded toward zero. These dialects leave the rounding open, even for positive
// numbers if the hardware holds them in floats.
int pgz_quotient(int dividend, int divisor) {
    int bottom = divisor < 0 ? -divisor : divisor == 0 ? 1 : divisor;
    // The least integer cannot be negated, so one divisor is first added to a negative dividend.
    if (bottom < 0) return int(dividend == divisor);
    int first = int(dividend <= -bottom);
    int top = dividend < 0 ? -(dividend + first * bottom) : dividend;
    int quotient = top / bottom;
    int rest = top - quotient * bottom;
    quotient += first + int(rest >= bottom) - int(rest < 0);
    return (dividend < 0) == (divisor < 0) ? quotient : -quotient;
}
