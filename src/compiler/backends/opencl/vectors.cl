// Helpers for vectorized code. PGZ_VECTOR(float) is the vector of PGZ_WIDTH floats. A CPU driver's
// library often handles a vector one lane at a time, so common operations are written with operators.

#ifdef __clang__
#define PGZ_CONVERT(x, type) __builtin_convertvector(x, type)
#else
#define PGZ_PASTE(a, b) a##b
#define PGZ_CONVERT(x, type) PGZ_PASTE(convert_, type)(x)
#endif

// Vector types for loads and stores, which may start at any scalar.
typedef PGZ_VECTOR(uchar) PGZ_VECTOR(pgz_uchar) __attribute__((aligned(1)));
typedef PGZ_VECTOR(ushort) PGZ_VECTOR(pgz_ushort) __attribute__((aligned(2)));
typedef PGZ_VECTOR(uint) PGZ_VECTOR(pgz_uint) __attribute__((aligned(4)));
typedef PGZ_VECTOR(int) PGZ_VECTOR(pgz_int) __attribute__((aligned(4)));
typedef PGZ_VECTOR(ulong) PGZ_VECTOR(pgz_ulong) __attribute__((aligned(8)));
typedef PGZ_VECTOR(float) PGZ_VECTOR(pgz_float) __attribute__((aligned(4)));

#define intN PGZ_VECTOR(int)
#define uintN PGZ_VECTOR(uint)
#define ushortN PGZ_VECTOR(ushort)
#define floatN PGZ_VECTOR(float)

#define PGZ_MIN(a, b) ((a) < (b) ? (a) : (b))
#define PGZ_MAX(a, b) ((a) > (b) ? (a) : (b))

#define PGZ_SCATTER(a, indices, mask, vector)                 \
    _Pragma("nounroll") for (int k = 0; k < PGZ_WIDTH; ++k) { \
        if (mask[k]) (a)[indices[k]] = vector[k];             \
    }

PGZ_INLINE bool pgz_any(intN mask) {
    PGZ_VECTOR(char) bytes = PGZ_CONVERT(mask, PGZ_VECTOR(char));
#if PGZ_WIDTH == 16
    return (as_ulong2(bytes).x | as_ulong2(bytes).y) != 0;
#elif PGZ_WIDTH == 8
    return as_ulong(bytes) != 0;
#else
    return as_uint(bytes) != 0;
#endif
}

// As fmin and fmax.
PGZ_INLINE floatN pgz_vector_min(floatN a, floatN b) { return (a < b) | (b != b) ? a : b; }
PGZ_INLINE floatN pgz_vector_max(floatN a, floatN b) { return (a > b) | (b != b) ? a : b; }

// Saturates, and gives 0 for NaN.
PGZ_INLINE uintN pgz_vector_to_int(floatN x) {
    floatN bounded = PGZ_MAX(x, (floatN)-2147483648.0f);
    intN whole = PGZ_CONVERT(PGZ_MIN(bounded, (floatN)2147483520.0f), intN);
    return PGZ_VECTOR(as_uint)((x >= 2147483648.0f ? (intN)INT_MAX : whole) & (x == x));
}

PGZ_INLINE uintN pgz_vector_to_half_bits(floatN numbers) {
    ushortN bits;
    PGZ_STORE_HALVES(numbers, 0, (private half*)&bits);
    return PGZ_CONVERT(bits, uintN);
}

PGZ_INLINE floatN pgz_vector_from_half_bits(uintN words) {
    ushortN bits = PGZ_CONVERT(words, ushortN);
    return PGZ_VECTOR(vload_half)(0, (private const half*)&bits);
}

#ifdef PGZ_DOUBLES
typedef PGZ_VECTOR(double) PGZ_VECTOR(pgz_double) __attribute__((aligned(8)));
#endif
