// Overloads of the helpers for doubles.

bool pgz_is_nan(double x) { return isnan(x); }
double pgz_ldexp(double x, int exponent) { return ldexp(x, exponent); }

int pgz_to_signed(double x) { return isnan(x) ? 0 : int(clamp(x, -2147483648.0lf, 2147483647.0lf)); }
uint pgz_to_unsigned(double x) { return isnan(x) ? 0u : uint(clamp(x, 0.0lf, 4294967295.0lf)); }

// Without `precise`, Mesa skips the rounding if the float becomes a double again.
float pgz_to_float(double x) {
    precise float rounded = float(x);
    return rounded;
}

int pgz_exponent(double x) {
    int exponent;
    frexp(x, exponent);
    return exponent;
}
