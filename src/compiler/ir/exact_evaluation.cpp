#include "compiler/ir/exact_evaluation.hpp"

#include <cmath>

#include "compiler/ir/evaluate.hpp"

namespace polyglaze::ir {
namespace {

float float_in(Bits bits) {
    return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
}

/// Whether it is an integer, or a float that is neither denormal nor NaN.
bool is_ordinary(Scalar type, Bits bits) {
    if (type != Scalar::f32) {
        return !is_real(type);
    }
    const Bits magnitude = bits & 0x7fffffff;
    return magnitude == 0 || (magnitude >= 0x00800000 && magnitude <= 0x7f800000);
}

}  // namespace

bool is_exactly_defined(Op op) {
    switch (op) {
        case Op::add:
        case Op::sub:
        case Op::mul:
        case Op::div:
        case Op::multiply_add:
        case Op::negate:
        case Op::abs:
        case Op::min:
        case Op::max:
        case Op::floor:
        case Op::ceil:
        case Op::trunc:
        case Op::round_even:
        case Op::sqrt: return true;
        default: return op <= Op::iequal || (op >= Op::equal && op <= Op::convert_signed);
    }
}

std::optional<Bits> evaluate_exactly(Op op, Scalar result_type, Scalar operand_type,
                                     const std::array<Bits, 3>& operands) {
    const auto [a, b, c] = operands;
    const bool has_unlike_zeros = (op == Op::min || op == Op::max) && (a | b) == bits_of(-0.0F);
    if (!is_exactly_defined(op) || !is_ordinary(operand_type, a) || !is_ordinary(operand_type, b) ||
        !is_ordinary(operand_type, c) || has_unlike_zeros) {
        return std::nullopt;
    }
    // `evaluate` computes in doubles, and so would round a fused multiplication twice.
    const Bits result = op == Op::multiply_add
                            ? bits_of(std::fma(float_in(a), float_in(b), float_in(c)))
                            : evaluate(op, result_type, operand_type, operands);
    return is_ordinary(result_type, result) ? std::optional(result) : std::nullopt;
}

}  // namespace polyglaze::ir
