// exp2 and log2 for AVX-512, with the polynomials of exponentials_polynomial.cl. One instruction
// splits a float into exponent and mantissa, and one joins them. Both handle zeros, infinities and NaN.

#define PGZ_AVX512(name, ...) __builtin_ia32_##name##ps512_mask(__VA_ARGS__, (float16)0, 0xffff, 4)

PGZ_INLINE float16 pgz_vector_exp2(float16 x) {
    float16 f = PGZ_AVX512(reduce, x, 8);
    float16 low = (2.402264791e-1f * f + 6.931472029e-1f) * f + 1.0f;
    float16 high = 1.535336188e-4f * f + 1.339887440e-3f;
    high = (high * f + 9.618437357e-3f) * f + 5.550332471e-2f;
    return PGZ_AVX512(scalef, high * (f * f * f) + low, x - f);
}

PGZ_INLINE float16 pgz_vector_log2(float16 x) {
    float16 m = PGZ_AVX512(getmant, x, 11);  // From 3/4 to 3/2, or NaN if x is negative.
    float16 whole = PGZ_AVX512(getexp, x) - PGZ_AVX512(getexp, m);
    float16 s = (m - 1.0f) / (m + 1.0f);
    float16 z = s * s;
    float16 low = 0.9617966939f * z + 2.8853900818f;
    float16 high = (0.3205988980f * z + 0.4121985831f) * z + 0.5770780164f;
    return (high * (z * z) + low) * s + whole;
}
