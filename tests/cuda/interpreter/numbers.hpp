#pragma once

#include <bit>
#include <cmath>
#include <cstdint>

#include "syntax.hpp"

// How the contents of registers stand for numbers.

namespace polyglaze::test::ptx {

using Bits = std::uint64_t;

template <class Real>
Real real_from(Bits contents) {
    if constexpr (sizeof(Real) == sizeof(Bits)) {
        return std::bit_cast<Real>(contents);
    } else {
        return std::bit_cast<Real>(static_cast<std::uint32_t>(contents));
    }
}

inline Bits bits_from(float number) {
    return std::bit_cast<std::uint32_t>(number);
}

inline Bits bits_from(double number) {
    return std::bit_cast<Bits>(number);
}

/// What `.ftz` makes of the bits of a float: a denormal number keeps only its sign.
inline Bits flushed(Bits contents) {
    return (contents & 0x7f80'0000) == 0 ? contents & 0x8000'0000 : contents;
}

/// What `.sat` makes of a number. NaN becomes 0.
template <class Real>
Real saturated(Real number) {
    return number > 0 ? std::min<Real>(number, 1) : 0;
}

/// Compares two integers that `Type::read` has extended.
inline bool is_less(Type type, Bits a, Bits b) {
    return type.is_signed() ? static_cast<std::int64_t>(a) < static_cast<std::int64_t>(b) : a < b;
}

/// The outcomes of a comparison, one bit for each.
enum Ordering : std::uint8_t { below = 1, equal = 2, above = 4, unordered = 8 };

/// The outcomes for which a `setp` gives true.
unsigned orderings_of(const Syntax& comparison);

}  // namespace polyglaze::test::ptx
