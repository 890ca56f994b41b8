#pragma once

#include "image/codegen/pass_builder.hpp"

// The keys by which floats are ranked.

namespace polyglaze::image::codegen {

inline constexpr std::int64_t key_sign = std::int64_t{1} << 31;

/// The key of every NaN, which is above those of all numbers.
inline constexpr std::int64_t nan_key = 0xFFFF'FFFF;

/// An unsigned integer that has the float's place in the order. It is made from the float's bits.
inline Number key_of_bits(Number bits) {
    constexpr std::int64_t infinity = 0x7F80'0000;
    const Number flipped = bits ^ (bits.apply(ir::Op::shift_right_arithmetic, 31) | key_sign);
    return select((bits & (key_sign - 1)) > infinity, nan_key, flipped);
}

inline Number bits_of_key(Number key) {
    return key ^ select(key < 0, key.literal(key_sign), nan_key);
}

}  // namespace polyglaze::image::codegen
