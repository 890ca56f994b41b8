#include "compiler/ir/evaluate.hpp"

#include <algorithm>
#include <cmath>

#include "base/fail.hpp"

namespace polyglaze::ir {
namespace {

[[noreturn]] void cannot_evaluate(Op op) {
    base::fail(ErrorCode::internal, "'{}' has no meaning for such operands", info(op).name);
}

Bits unsigned_high_product(Scalar type, Bits a, Bits b) {
    if (type != Scalar::i64) {
        return (a * b) >> bit_width(type);
    }
    constexpr Bits low = 0xffffffff;
    const Bits first = (a >> 32) * (b & low) + (((a & low) * (b & low)) >> 32);
    const Bits second = (a & low) * (b >> 32) + (first & low);
    return (a >> 32) * (b >> 32) + (first >> 32) + (second >> 32);
}

Bits signed_high_product(Scalar type, Bits a, Bits b) {
    const Bits correction = (signed_of(type, a) < 0 ? b : 0) + (signed_of(type, b) < 0 ? a : 0);
    return unsigned_high_product(type, a, b) - correction;
}

/// Avoids the two divisions on which a CPU traps: by 0, and of the least integer by -1.
Bits signed_quotient(std::int64_t dividend, std::int64_t divisor) {
    if (divisor == -1) {
        return 0 - static_cast<Bits>(dividend);
    }
    return divisor == 0 ? dividend : dividend / divisor;
}

Bits permuted_bytes(Bits bytes, Bits selector) {
    Bits word = 0;
    for (unsigned place = 0; place < 4; ++place) {
        const Bits choice = (selector >> (4 * place)) % 8;
        word |= truncate(Scalar::i8, bytes >> (8 * choice)) << (8 * place);
    }
    return word;
}

/// For operations from integers to integers or booleans. The caller truncates the result.
Bits integer_result(Op op, Scalar type, Bits a, Bits b) {
    const std::int64_t signed_a = signed_of(type, a);
    const std::int64_t signed_b = signed_of(type, b);
    const Bits shift = b % bit_width(type);
    switch (op) {
        case Op::iadd: return a + b;
        case Op::isub: return a - b;
        case Op::imul: return a * b;
        case Op::sdiv: return signed_quotient(signed_a, signed_b);
        case Op::udiv: return a / std::max<Bits>(b, 1);
        case Op::srem: return b == 0 ? 0 : a - signed_quotient(signed_a, signed_b) * b;
        case Op::urem: return a % std::max<Bits>(b, 1);
        case Op::smul_high: return signed_high_product(type, a, b);
        case Op::umul_high: return unsigned_high_product(type, a, b);
        case Op::smin: return std::min(signed_a, signed_b);
        case Op::smax: return std::max(signed_a, signed_b);
        case Op::umin: return std::min(a, b);
        case Op::umax: return std::max(a, b);
        case Op::pair_umin:
            return std::min(a >> 16, b >> 16) << 16 | std::min(a & 0xffff, b & 0xffff);
        case Op::pair_umax:
            return std::max(a >> 16, b >> 16) << 16 | std::max(a & 0xffff, b & 0xffff);
        case Op::shift_left: return a << shift;
        case Op::shift_right_logical: return a >> shift;
        case Op::shift_right_arithmetic: return signed_a >> shift;
        case Op::leading_zeros: return bit_width(type) - std::bit_width(a);
        case Op::bit_count: return std::popcount(a);
        case Op::sless: return static_cast<Bits>(signed_a < signed_b);
        case Op::uless: return static_cast<Bits>(a < b);
        case Op::bit_and: return a & b;
        case Op::bit_or: return a | b;
        case Op::bit_xor: return a ^ b;
        case Op::iequal: return static_cast<Bits>(a == b);
        case Op::convert_unsigned: return a;
        case Op::convert_signed: return signed_a;
        default: cannot_evaluate(op);
    }
}

/// Computes in doubles. Rounded to a float afterward, the basic operations give exactly what float
/// arithmetic gives.
double real_result(Op op, double a, double b, double c) {
    switch (op) {
        case Op::add: return a + b;
        case Op::sub: return a - b;
        case Op::mul: return a * b;
        case Op::div: return a / b;
        case Op::reciprocal: return 1 / a;
        case Op::negate: return -a;
        case Op::abs: return std::abs(a);
        case Op::finite_min:
        case Op::min: return std::fmin(a, b);
        case Op::finite_max:
        case Op::max: return std::fmax(a, b);
        case Op::multiply_add:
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
        default: cannot_evaluate(op);
    }
}

/// A 64-bit integer must not be rounded twice, to a double and then to a float.
template <class Integer>
Bits integer_to_real(Scalar type, Integer number) {
    return real_bits(type, type == Scalar::f64 ? static_cast<double>(number)
                                               : static_cast<double>(static_cast<float>(number)));
}

Bits saturate_to_unsigned(Scalar type, double number) {
    if (number >= std::exp2(bit_width(type))) {
        return truncate(type, ~Bits{0});
    }
    return number > 0 ? static_cast<Bits>(number) : 0;
}

Bits saturate_to_signed(Scalar type, double number) {
    const Bits sign_bit = Bits{1} << (bit_width(type) - 1);
    if (std::abs(number) >= static_cast<double>(sign_bit)) {
        return number < 0 ? sign_bit : sign_bit - 1;
    }
    return std::isnan(number) ? 0 : truncate(type, static_cast<std::int64_t>(number));
}

Bits exponent_of(double number) {
    int exponent = 0;
    std::frexp(number, &exponent);
    return static_cast<std::uint32_t>(exponent);
}

Bits evaluate_on_reals(Op op, Scalar result_type, Scalar type,
                       const std::array<Bits, 3>& operands) {
    const double x = real_of(type, operands[0]);
    const double y = real_of(type, operands[1]);
    switch (op) {
        case Op::equal: return static_cast<Bits>(x == y);
        case Op::less: return static_cast<Bits>(x < y);
        case Op::less_equal: return static_cast<Bits>(x <= y);
        case Op::ldexp:
            return real_bits(result_type, std::ldexp(x, static_cast<std::int32_t>(operands[1])));
        case Op::exponent: return exponent_of(x);
        case Op::to_signed: return saturate_to_signed(result_type, x);
        case Op::to_unsigned: return saturate_to_unsigned(result_type, x);
        case Op::to_half_bits: return real_bits(Scalar::f16, x);
        case Op::low_word: return truncate(Scalar::i32, operands[0]);
        case Op::high_word: return operands[0] >> 32;
        default: return real_bits(result_type, real_result(op, x, y, real_of(type, operands[2])));
    }
}

}  // namespace

Bits evaluate(Op op, Scalar result_type, Scalar operand_type, const std::array<Bits, 3>& operands) {
    const auto [a, b, c] = operands;
    switch (op) {
        case Op::copy:
        case Op::arithmetic_fence:
        case Op::bitcast: return a;
        case Op::select: return a != 0 ? b : c;
        case Op::from_signed: return integer_to_real(result_type, signed_of(operand_type, a));
        case Op::from_unsigned: return integer_to_real(result_type, a);
        case Op::from_half_bits: return real_bits(result_type, real_of(Scalar::f16, a));
        case Op::double_from_words: return a | b << 32;
        case Op::permute_bytes: return permuted_bytes(a | b << 32, c);
        default:
            return is_real(operand_type)
                       ? evaluate_on_reals(op, result_type, operand_type, operands)
                       : truncate(result_type, integer_result(op, operand_type, a, b));
    }
}

}  // namespace polyglaze::ir
