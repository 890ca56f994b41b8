#pragma once

#include "image/codegen/pass_builder.hpp"

// The keys by which floats are ranked.

namespace polyglaze::image::codegen {

inline constexpr std::int64_t sign_bit = std::int64_t{1} << 31;

/// The key of every NaN, which is above those of all numbers.
inline constexpr std::int64_t nan_key = 0xFFFF'FFFF;

/// An unsigned integer that has the float's place in the order. It is made from the float's bits.
inline Number key_of_bits(Number bits) {
    constexpr std::int64_t infinity = 0x7F80'0000;
    const Number flipped = bits ^ (bits.apply(ir::Op::shift_right_arithmetic, 31) | sign_bit);
    return select((bits & (sign_bit - 1)) > infinity, nan_key, flipped);
}

inline Number bits_of_key(Number key) {
    return key ^ select(key < 0, key.literal(sign_bit), nan_key);
}

}  // namespace polyglaze::image::codegen
