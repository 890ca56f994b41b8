// Overloads of the helpers for 64-bit integers. A dialect that has those has doubles too.

uint64_t pgz_bitcast(double x) { return packUint2x32(unpackDouble2x32(x)); }
double pgz_bitcast(uint64_t x) { return packDouble2x32(unpackUint2x32(x)); }

// Mesa 22 compares a plain `int64_t(int(x))` with a constant as if it had no sign.
int64_t pgz_signed_long(uint x) { return packInt2x32(ivec2(x, int(x) >> 31)); }
int64_t pgz_signed_long(uint64_t x) { return int64_t(x); }

uint64_t pgz_to_unsigned_long(double x) {
    return isnan(x) ? 0ul : x >= 18446744073709551616.0lf ? ~0ul : uint64_t(max(x, 0.0lf));
}

uint64_t pgz_to_signed_long(double x) {
    const double end = 9223372036854775808.0lf;
    return isnan(x) ? 0ul : x >= end ? ~0ul >> 1 : uint64_t(int64_t(max(x, -end)));
}

uint64_t pgz_quotient(uint64_t dividend, uint64_t divisor) {
    uint64_t quotient = uint64_t(abs(int64_t(dividend))) / max(uint64_t(abs(int64_t(divisor))), 1ul);
    return int64_t(dividend ^ divisor) < 0l ? 0ul - quotient : quotient;
}

uint64_t pgz_bit_count(uint64_t x) {
    uvec2 words = unpackUint2x32(x);
    return uint64_t(pgz_bit_count(words.x) + pgz_bit_count(words.y));
}

uint64_t pgz_leading_zeros(uint64_t x) {
    uvec2 words = unpackUint2x32(x);
    return uint64_t(words.y != 0u ? pgz_leading_zeros(words.y) : 32u + pgz_leading_zeros(words.x));
}

uint64_t pgz_high_product(uint64_t a, uint64_t b) {
    u64vec2 x = u64vec2(unpackUint2x32(a)), y = u64vec2(unpackUint2x32(b));
    uint64_t first = x.y * y.x + (x.x * y.x >> 32);
    uint64_t second = x.x * y.y + (first & 0xfffffffful);
    return x.y * y.y + (first >> 32) + (second >> 32);
}

uint64_t pgz_signed_high_product(uint64_t a, uint64_t b) {
    return pgz_high_product(a, b) - (int64_t(a) < 0l ? b : 0ul) - (int64_t(b) < 0l ? a : 0ul);
}
