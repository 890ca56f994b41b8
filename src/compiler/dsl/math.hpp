#pragma once

#include <numbers>

#include "compiler/dsl/number.hpp"

// Functions of `Number`s. Those with a name from GLSL mean the same as there.

namespace polyglaze::ir {

// Minimum and maximum prefer a number to NaN, so `clamp` turns NaN into its lower bound.

Number min(Number a, auto b) {
    return a.apply(a.is_real() ? Op::min : Op::smin, b);
}
Number max(Number a, auto b) {
    return a.apply(a.is_real() ? Op::max : Op::smax, b);
}
Number clamp(Number x, auto low, auto high) {
    return min(max(x, low), high);
}
inline Vec2 clamp(const Vec2& p, const Vec2& low, const Vec2& high) {
    return {clamp(p.x, low.x, high.x), clamp(p.y, low.y, high.y)};
}

inline Number abs(Number x) {
    return x.is_real() ? x.apply(Op::abs) : max(x, -x);
}
inline Number floor(Number x) {
    return x.apply(Op::floor);
}
inline Number round_even(Number x) {
    return x.apply(Op::round_even);
}
inline Number sqrt(Number x) {
    return x.apply(Op::sqrt);
}
inline Number exp2(Number x) {
    return x.apply(Op::exp2);
}
inline Number log2(Number x) {
    return x.apply(Op::log2);
}
inline Number exp(Number x) {
    return exp2(x * std::numbers::log2e);
}
inline Number log(Number x) {
    return log2(x) * std::numbers::ln2;
}
Number pow(Number x, auto exponent) {
    return exp2(log2(x) * exponent);
}
inline Number is_nan(Number x) {
    return !x.equals(x);
}

/// The same number, but nothing is folded or contracted across it.
inline Number arithmetic_fence(Number x) {
    return x.apply(Op::arithmetic_fence);
}

/// Linear interpolation, from `a` where `t` is 0 to `b` where it is 1.
Number mix(Number a, Number b, Number t);
Numbers mix(const Numbers& a, const Numbers& b, Number t);

Number dot(const Numbers& a, const Numbers& b);

/// From a signed integer.
inline Number to_float(Number x) {
    return x.to(Scalar::f32, Op::from_signed);
}

/// To a signed integer. It rounds toward zero, and saturates.
inline Number to_int(Number x) {
    return x.to(Scalar::i32, Op::to_signed);
}

inline Number float_from_bits(Number word) {
    return word.to(Scalar::f32, Op::bitcast);
}
inline Number float_bits(Number x) {
    return x.to(Scalar::i32, Op::bitcast);
}

/// Converts an integer or a floating-point number to another size. Integers are truncated, or
/// extended with zeros.
Number resized(Number x, Scalar type);

/// The bits of a scalar of 32 or 64 bits: one word, or two with the low one first.
Numbers words_of(Number x);

/// The same bits as scalars of another type, of which there may be more or fewer. Earlier scalars
/// hold lower bits.
Numbers reinterpreted(const Numbers& scalars, Scalar type);

/// An integer of the type of `count` with its lowest `count` bits set, from none to all.
Number low_bits(Number count);

/// The position of the highest bit that is set, or -1.
Number highest_bit(Number x);

// A *code* is a stored sample's bits, in the low bits of a word.

/// Clamps to 0..1, and rounds to the nearest of the codes with that many bits, at most 16.
Number unorm_code(Number x, int bits);
Number from_unorm_code(Number code, int bits);

/// The same for -1..1, with codes in two's complement.
Number snorm_code(Number x, int bits);

inline Number half_code(Number x) {
    return x.to(Scalar::i32, Op::to_half_bits);
}
inline Number from_half_code(Number code) {
    return code.to(Scalar::f32, Op::from_half_bits);
}

/// Joins codes of that many bits into words, the first code in the lowest bits.
Numbers pack_codes(const Numbers& codes, int bits);

/// Splits words into codes, which are extended with zeros.
Numbers unpack_codes(const Numbers& words, int bits);

}  // namespace polyglaze::ir
