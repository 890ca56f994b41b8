// For code that works on 16 pixels at once. A CPU driver's library often takes a vector apart, so
// what is common is written with operators.

#ifdef __clang__
#define PGZ_CONVERT(x, type) __builtin_convertvector(x, type)
#else
#define PGZ_CONVERT(x, type) convert_##type(x)
#endif

// Vectors that may start at any scalar.
typedef uchar16 pgz_uchar16 __attribute__((aligned(1)));
typedef ushort16 pgz_ushort16 __attribute__((aligned(2)));
typedef uint16 pgz_uint16 __attribute__((aligned(4)));
typedef int16 pgz_int16 __attribute__((aligned(4)));
typedef float16 pgz_float16 __attribute__((aligned(4)));

#define PGZ_LANES ((uint16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15))
#define PGZ_MIN(a, b) ((a) < (b) ? (a) : (b))
#define PGZ_MAX(a, b) ((a) > (b) ? (a) : (b))

#define PGZ_GATHER(type, a, i)                                                           \
    (type)(a[i.s0], a[i.s1], a[i.s2], a[i.s3], a[i.s4], a[i.s5], a[i.s6], a[i.s7], a[i.s8], \
           a[i.s9], a[i.sa], a[i.sb], a[i.sc], a[i.sd], a[i.se], a[i.sf])

#define PGZ_SCATTER(a, indices, mask, vector)                \
    _Pragma("nounroll") for (int k = 0; k < 16; ++k) {       \
        if (mask[k]) (a)[indices[k]] = vector[k];            \
    }

PGZ_INLINE bool pgz_any(int16 mask) {
    ulong2 bytes = as_ulong2(PGZ_CONVERT(mask, char16));
    return (bytes.x | bytes.y) != 0;
}

PGZ_INLINE float16 pgz_min_float16(float16 a, float16 b) { return (a < b) | (b != b) ? a : b; }
PGZ_INLINE float16 pgz_max_float16(float16 a, float16 b) { return (a > b) | (b != b) ? a : b; }

PGZ_INLINE int16 pgz_signed_divisor16(uint16 dividend, uint16 divisor) {
    int16 traps = (divisor == 0u) | ((dividend == 0x80000000u) & (divisor == 0xffffffffu));
    return traps ? (int16)1 : as_int16(divisor);
}

PGZ_INLINE uint16 pgz_to_int_float16(float16 x) {
    float16 bounded = PGZ_MAX(x, (float16)-2147483648.0f);
    int16 whole = PGZ_CONVERT(PGZ_MIN(bounded, (float16)2147483520.0f), int16);
    return as_uint16((x >= 2147483648.0f ? (int16)INT_MAX : whole) & (x == x));
}

PGZ_INLINE uint16 pgz_to_half_bits16(float16 numbers) {
    ushort16 bits;
    vstore_half16_rte(numbers, 0, (private half*)&bits);
    return PGZ_CONVERT(bits, uint16);
}

PGZ_INLINE float16 pgz_from_half_bits16(uint16 words) {
    ushort16 bits = PGZ_CONVERT(words, ushort16);
    return vload_half16(0, (private const half*)&bits);
}

#ifdef PGZ_DOUBLES
typedef double16 pgz_double16 __attribute__((aligned(8)));
#define pgz_min_double16 fmin
#define pgz_max_double16 fmax
#define pgz_to_int_double16(x) as_uint16(convert_int16_sat(x) & PGZ_CONVERT((x) == (x), int16))
#endif
