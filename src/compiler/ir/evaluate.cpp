#include "compiler/ir/evaluate.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace polyglaze::ir {
namespace {

std::optional<std::uint32_t> integer_result(Op op, std::uint32_t a, std::uint32_t b) {
    // With 64 bits, no signed operation on 32-bit numbers overflows.
    const std::int64_t signed_a = static_cast<std::int32_t>(a);
    const std::int64_t signed_b = static_cast<std::int32_t>(b);
    switch (op) {
        case Op::iadd: return a + b;
        case Op::isub: return a - b;
        case Op::imul: return a * b;
        case Op::sdiv: return b == 0 ? a : signed_a / signed_b;
        case Op::udiv: return b == 0 ? a : a / b;
        case Op::srem: return b == 0 ? 0 : signed_a % signed_b;
        case Op::urem: return b == 0 ? 0 : a % b;
        case Op::smul_high: return (signed_a * signed_b) >> 32;
        case Op::umul_high: return (std::uint64_t{a} * b) >> 32;
        case Op::smin: return std::min(signed_a, signed_b);
        case Op::smax: return std::max(signed_a, signed_b);
        case Op::umin: return std::min(a, b);
        case Op::umax: return std::max(a, b);
        case Op::shift_left: return a << (b % 32);
        case Op::shift_right_logical: return a >> (b % 32);
        case Op::shift_right_arithmetic: return signed_a >> (b % 32);
        case Op::leading_zeros: return std::countl_zero(a);
        case Op::bit_count: return std::popcount(a);
        case Op::sless: return signed_a < signed_b;
        case Op::uless: return a < b;
        case Op::bit_and: return a & b;
        case Op::bit_or: return a | b;
        case Op::bit_xor: return a ^ b;
        case Op::iequal: return a == b;
        default: return std::nullopt;
    }
}

/// Rounded to float afterwards, the basic operations give just what float arithmetic does.
std::optional<double> real_result(Op op, double a, double b, double c) {
    switch (op) {
        case Op::add: return a + b;
        case Op::sub: return a - b;
        case Op::mul: return a * b;
        case Op::div: return a / b;
        case Op::reciprocal: return 1 / a;
        case Op::negate: return -a;
        case Op::abs: return std::abs(a);
        case Op::min: return std::fmin(a, b);
        case Op::max: return std::fmax(a, b);
        case Op::fma: return std::fma(a, b, c);
        case Op::floor: return std::floor(a);
        case Op::ceil: return std::ceil(a);
        case Op::trunc: return std::trunc(a);
        case Op::round_even: return std::nearbyint(a);
        case Op::sqrt: return std::sqrt(a);
        case Op::inverse_sqrt: return 1 / std::sqrt(a);
        case Op::exp2: return std::exp2(a);
        case Op::log2: return std::log2(a);
        case Op::sin: return std::sin(a);
        case Op::cos: return std::cos(a);
        case Op::tan: return std::tan(a);
        case Op::asin: return std::asin(a);
        case Op::acos: return std::acos(a);
        case Op::atan: return std::atan(a);
        case Op::atan2: return std::atan2(a, b);
        case Op::sinh: return std::sinh(a);
        case Op::cosh: return std::cosh(a);
        case Op::tanh: return std::tanh(a);
        case Op::asinh: return std::asinh(a);
        case Op::acosh: return std::acosh(a);
        case Op::atanh: return std::atanh(a);
        case Op::convert_float: return a;
        default: return std::nullopt;
    }
}

template <class Integer>
Bits saturate(double number) {
    using Limits = std::numeric_limits<Integer>;
    const double clamped = std::clamp<double>(number, Limits::min(), Limits::max());
    return std::isnan(number) ? 0 : static_cast<std::uint32_t>(static_cast<Integer>(clamped));
}

Bits exponent_of(double number) {
    int exponent = 0;
    std::frexp(number, &exponent);
    return static_cast<std::uint32_t>(exponent);
}

}  // namespace

std::optional<Bits> evaluate(Op op, Scalar result_type, Scalar operand_type,
                             const std::array<Bits, 3>& operands) {
    const auto [a, b, c] = operands;
    const double x = real_of(operand_type, a);
    const double y = real_of(operand_type, b);
    switch (op) {
        case Op::copy:
        case Op::bitcast: return a;
        case Op::select: return a != 0 ? b : c;
        case Op::equal: return x == y;
        case Op::less: return x < y;
        case Op::less_equal: return x <= y;
        case Op::ldexp: return real_bits(result_type, std::ldexp(x, static_cast<std::int32_t>(b)));
        case Op::exponent: return exponent_of(x);
        case Op::from_signed: return real_bits(result_type, static_cast<std::int32_t>(a));
        case Op::from_unsigned: return real_bits(result_type, static_cast<std::uint32_t>(a));
        case Op::to_signed: return saturate<std::int32_t>(x);
        case Op::to_unsigned: return saturate<std::uint32_t>(x);
        case Op::convert_unsigned: return a & ((Bits{1} << (8 * size_of(result_type))) - 1);
        case Op::double_from_words: return a | b << 32;
        case Op::low_word: return static_cast<std::uint32_t>(a);
        case Op::high_word: return a >> 32;
        default: break;
    }
    if (const auto real = real_result(op, x, y, real_of(operand_type, c))) {
        return real_bits(result_type, *real);
    }
    return integer_result(op, static_cast<std::uint32_t>(a), static_cast<std::uint32_t>(b));
}

}  // namespace polyglaze::ir
