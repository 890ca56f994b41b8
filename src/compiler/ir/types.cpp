#include "compiler/ir/types.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace polyglaze::ir {
namespace {

struct TypeInfo {
    std::string_view name;
    unsigned bits;
};

constexpr std::array<TypeInfo, all_types.size()> type_table{{{"bool", 1},
                                                             {"i8", 8},
                                                             {"i16", 16},
                                                             {"i32", 32},
                                                             {"i64", 64},
                                                             {"f16", 16},
                                                             {"f32", 32},
                                                             {"f64", 64}}};

// A half has a sign, 5 bits of exponent with a bias of 15, and 10 bits of fraction.
constexpr Bits half_sign = 0x8000;
constexpr Bits half_infinity = 0x7c00;
constexpr Bits half_nan = 0x7e00;

double half_to_real(Bits bits) {
    const auto exponent = static_cast<int>((bits >> 10) & 0x1f);
    const auto fraction = static_cast<double>(bits & 0x3ff);
    double magnitude = std::ldexp(fraction + (exponent > 0 ? 1024 : 0), std::max(exponent, 1) - 25);
    if (exponent == 0x1f) {
        using Limits = std::numeric_limits<double>;
        magnitude = fraction == 0 ? Limits::infinity() : Limits::quiet_NaN();
    }
    return (bits & half_sign) != 0 ? -magnitude : magnitude;
}

Bits real_to_half(float number) {
    const Bits sign = std::signbit(number) ? half_sign : 0;
    if (!std::isfinite(number)) {
        return sign | (std::isnan(number) ? half_nan : half_infinity);
    }
    const int exponent = std::max(std::ilogb(number), -14);
    const auto steps =
        static_cast<Bits>(std::nearbyint(std::ldexp(std::abs(number), 10 - exponent)));
    // The leading 1 of a normal number carries into the exponent field, as does rounding up.
    return sign | std::min((static_cast<Bits>(exponent + 14) << 10) + steps, half_infinity);
}

}  // namespace

unsigned bit_width(Scalar type) {
    return type_table.at(static_cast<std::size_t>(type)).bits;
}

std::uint64_t size_of(Scalar type) {
    return (bit_width(type) + 7) / 8;
}

Scalar integer_of_size(std::uint64_t bytes) {
    constexpr std::array types{Scalar::i8, Scalar::i16, Scalar::i32, Scalar::i64};
    return types.at(std::countr_zero(bytes));
}

std::string_view name_of(Scalar type) {
    return type_table.at(static_cast<std::size_t>(type)).name;
}

Bits truncate(Scalar type, Bits bits) {
    return bits & (~Bits{0} >> (64 - bit_width(type)));
}

std::int64_t signed_of(Scalar type, Bits bits) {
    const unsigned unused = 64 - bit_width(type);
    return static_cast<std::int64_t>(bits << unused) >> unused;
}

double real_of(Scalar type, Bits bits) {
    switch (type) {
        case Scalar::f16: return half_to_real(bits);
        case Scalar::f64: return std::bit_cast<double>(bits);
        default: return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
    }
}

Bits real_bits(Scalar type, double number) {
    switch (type) {
        case Scalar::f16: return real_to_half(static_cast<float>(number));
        case Scalar::f64: return bits_of(number);
        default: return bits_of(static_cast<float>(number));
    }
}

}  // namespace polyglaze::ir
