#define pgz_reciprocal(x) (1.0f / (x))

// A CPU driver's exp2 and log2 are library calls. These are inline, free of branches, and as
// precise as GLSL asks. Denormal numbers count as zero.

PGZ_INLINE float pgz_exp2(float x) {
    float bounded = x < -127.0f ? -127.0f : x;
    bounded = bounded > 128.5f ? 128.5f : bounded;
    float whole = rint(bounded);
    float f = bounded - whole;
    float power = 1.535336188e-4f;
    power = power * f + 1.339887440e-3f;
    power = power * f + 9.618437357e-3f;
    power = power * f + 5.550332471e-2f;
    power = power * f + 2.402264791e-1f;
    power = power * f + 6.931472029e-1f;
    power = power * f + 1.0f;
    // Adding 1.5 * 2^23 leaves the integer in the low bits. Two factors reach 2^128.
    int exponent = as_int(whole + 12582912.0f) - 0x4b400000;
    int part = exponent >> 1;
    return power * as_float((part + 127) << 23) * as_float((exponent - part + 127) << 23);
}

PGZ_INLINE float pgz_log2(float x) {
    // x = m * 2^exponent, with m between sqrt(1/2) and sqrt(2).
    int exponent = (int)(as_uint(x) - 0x3f3504f3u) >> 23;
    float m = as_float(as_uint(x) - ((uint)exponent << 23));
    // The series of 2 atanh(s) / ln 2.
    float s = (m - 1.0f) / (m + 1.0f);
    float z = s * s;
    float series = 0.3205988980f;
    series = series * z + 0.4121985831f;
    series = series * z + 0.5770780164f;
    series = series * z + 0.9617966939f;
    series = series * z + 2.8853900818f;
    // Choosing among integers needs no branch.
    uint bits = as_uint(x);
    uint special = bits == 0x7f800000u ? bits : 0x7fc00000u;
    special = (bits & 0x7f800000u) == 0u ? 0xff800000u : special;
    bool ordinary = bits - 0x00800000u < 0x7f000000u;
    return as_float(ordinary ? as_uint(series * s + (float)exponent) : special);
}
