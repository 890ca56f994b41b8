// exp2 and log2 for a CPU, whose driver would make library calls. These are inline, free of branches,
// and as precise as GLSL requires. Denormal numbers count as zero. The file is included once for
// scalars and once for vectors: PGZ_T(float) is the type, and PGZ_F(name) the function's name.

PGZ_INLINE PGZ_T(float) PGZ_F(exp2)(PGZ_T(float) x) {
    PGZ_T(float) bounded = x < -127.0f ? -127.0f : x;
    bounded = bounded > 128.5f ? 128.5f : bounded;
    // Adding 1.5 * 2^23 rounds, and leaves the integer in the low bits.
    PGZ_T(float) shifted = bounded + 12582912.0f;
    PGZ_T(float) f = bounded - (shifted - 12582912.0f);
    PGZ_T(float) power = 1.535336188e-4f;
    power = power * f + 1.339887440e-3f;
    power = power * f + 9.618437357e-3f;
    power = power * f + 5.550332471e-2f;
    power = power * f + 2.402264791e-1f;
    power = power * f + 6.931472029e-1f;
    power = power * f + 1.0f;
    // 2^exponent is applied as two factors, since 2^128 is not a float.
    PGZ_T(int) exponent = PGZ_T(as_int)(shifted) - 0x4b400000;
    PGZ_T(int) part = exponent >> 1;
    return power * PGZ_T(as_float)((part + 127) << 23) *
           PGZ_T(as_float)((exponent - part + 127) << 23);
}

PGZ_INLINE PGZ_T(float) PGZ_F(log2)(PGZ_T(float) x) {
    // x = m * 2^exponent, with m between sqrt(1/2) and sqrt(2).
    PGZ_T(uint) bits = PGZ_T(as_uint)(x);
    PGZ_T(int) exponent = PGZ_T(as_int)(bits - 0x3f3504f3u) >> 23;
    PGZ_T(float) m = PGZ_T(as_float)(bits - (PGZ_T(as_uint)(exponent) << 23));
    // The series of 2 atanh(s) / ln 2.
    PGZ_T(float) s = (m - 1.0f) / (m + 1.0f);
    PGZ_T(float) z = s * s;
    PGZ_T(float) series = 0.3205988980f;
    series = series * z + 0.4121985831f;
    series = series * z + 0.5770780164f;
    series = series * z + 0.9617966939f;
    series = series * z + 2.8853900818f;
    PGZ_T(float) whole = PGZ_T(as_float)(exponent + 0x4b400000) - 12582912.0f;
    // The special cases are selected as integers, which needs no branch.
    PGZ_T(uint) special = bits == 0x7f800000u ? bits : 0x7fc00000u;
    special = (bits & 0x7f800000u) == 0u ? 0xff800000u : special;
    return PGZ_T(as_float)(bits - 0x00800000u < 0x7f000000u ? PGZ_T(as_uint)(series * s + whole)
                                                            : special);
}

#undef PGZ_T
#undef PGZ_F
