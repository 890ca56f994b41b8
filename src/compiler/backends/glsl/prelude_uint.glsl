// Helpers for the dialects in which integers are 32-bit `uint`.

#define pgz_trunc trunc
#define pgz_round_even roundEven

#if __VERSION__ >= 400 || __VERSION__ == 320
#define pgz_fma fma
#else
#define pgz_fma(a, b, c) ((a) * (b) + (c))
#endif

uint pgz_bitcast(float x) { return floatBitsToUint(x); }
float pgz_bitcast(uint x) { return uintBitsToFloat(x); }

bool pgz_is_nan(float x) { return (floatBitsToUint(x) & 0x7fffffffu) > 0x7f800000u; }

uint pgz_to_unsigned(float x) {
    return pgz_is_nan(x) ? 0u : x >= 4294967296.0 ? 0xffffffffu : uint(max(x, 0.0));
}

// Signed division. It divides the magnitudes, since a CPU traps on the least integer over -1.
uint pgz_quotient(uint dividend, uint divisor) {
    uint quotient = uint(abs(int(dividend))) / max(uint(abs(int(divisor))), 1u);
    return int(dividend ^ divisor) < 0 ? 0u - quotient : quotient;
}

#if __VERSION__ >= 310 && __VERSION__ != 330
uint pgz_bit_count(uint x) { return uint(bitCount(x)); }
uint pgz_leading_zeros(uint x) { return uint(31 - findMSB(x)); }

uint pgz_high_product(uint a, uint b) {
    uint high, low;
    umulExtended(a, b, high, low);
    return high;
}
#else
uint pgz_bit_count(uint x) {
    x -= (x >> 1) & 0x55555555u;
    x = (x & 0x33333333u) + ((x >> 2) & 0x33333333u);
    return ((x + (x >> 4)) & 0x0f0f0f0fu) * 0x01010101u >> 24;
}

uint pgz_leading_zeros(uint x) {
    for (int shift = 1; shift < 32; shift *= 2) x |= x >> shift;
    return pgz_bit_count(~x);
}

uint pgz_high_product(uint a, uint b) {
    uvec2 x = uvec2(a & 0xffffu, a >> 16), y = uvec2(b & 0xffffu, b >> 16);
    uint first = x.y * y.x + (x.x * y.x >> 16);
    uint second = x.x * y.y + (first & 0xffffu);
    return x.y * y.y + (first >> 16) + (second >> 16);
}
#endif

uint pgz_signed_high_product(uint a, uint b) {
    return pgz_high_product(a, b) - (int(a) < 0 ? b : 0u) - (int(b) < 0 ? a : 0u);
}

// Rounds to the nearest half. `packHalf2x16` may round in any way, and may flush small numbers.
uint pgz_to_half_bits(float x) {
    uint bits = floatBitsToUint(x) & 0x7fffffffu;
    uint normal = (bits - 0x38000000u + 0xfffu + ((bits >> 13) & 1u)) >> 13;
    uint code = bits < 0x38800000u ? uint(roundEven(abs(x) * 16777216.0)) : min(normal, 0x7c00u);
    return ((floatBitsToUint(x) >> 16) & 0x8000u) | (bits > 0x7f800000u ? 0x7e00u : code);
}

float pgz_from_half_bits(uint word) {
    uint code = word & 0x7fffu;
    uint normal = (code << 13) + (code < 0x7c00u ? 0x38000000u : 0x70000000u);
    uint bits = code < 0x400u ? floatBitsToUint(float(code) / 16777216.0) : normal;
    return uintBitsToFloat(bits | (word & 0x8000u) << 16);
}
