#pragma once

#include <array>
#include <optional>
#include <span>
#include <string_view>

#include "compiler/ir/types.hpp"

// The operations of the IR, and the table that describes them. The builder, the printer, the
// verifier, the passes and the back ends all take their facts from that table. To add an operation,
// give it a row in operations.cpp, a meaning in evaluate.cpp, and a spelling in each back end.
//
// Every operation is defined for all operands, so any of them may be executed speculatively. An
// operation on halves gives what the same operation on floats gives, rounded to a half.

namespace polyglaze::ir {

// clang-format off
enum class Op : std::uint8_t {
    // Any type.
    copy, select, bitcast,
    // Integers. Arithmetic wraps, a divisor of 0 counts as 1, and shifts take their count modulo
    // the number of bits.
    iadd, isub, imul, sdiv, udiv, srem, urem, smul_high, umul_high, smin, smax, umin, umax,
    shift_left, shift_right_logical, shift_right_arithmetic, leading_zeros, bit_count,
    sless, uless,
    // Integers and booleans.
    bit_and, bit_or, bit_xor, iequal,
    // Floating point. `min` and `max` prefer a number to NaN. Comparisons with NaN are false.
    add, sub, mul, div, reciprocal, negate, abs, min, max, fma, floor, ceil, trunc, round_even,
    sqrt, inverse_sqrt, exp2, log2, sin, cos, tan, asin, acos, atan, atan2,
    sinh, cosh, tanh, asinh, acosh, atanh, ldexp, exponent,
    equal, less, less_equal,
    // From integers to floating point, and back. The latter saturate, and give 0 for NaN.
    from_signed, from_unsigned, to_signed, to_unsigned,
    // To another size. Integers are truncated, or extended with zeros or with their sign.
    convert_float, convert_unsigned, convert_signed,
    // Between a float and a half in the low bits of a word, and between a double and two words.
    to_half_bits, from_half_bits, double_from_words, low_word, high_word,
    // Only for a GPU whose `Features` offer them. Each of the four hexadecimal digits of the
    // constant operands[2] chooses a byte: 0 to 3 of operands[0], or 4 to 7 of operands[1].
    permute_bytes,
    // Likewise. `umin` and `umax` of each half of a word.
    pair_umin, pair_umax,
    // The rest occur only in programs for a CPU.
    // Whether any lane is true; the first lane; the vector 0, 1, 2 and so on; and the lanes in
    // reverse order.
    any_lane, first_lane, lane_numbers, reverse_lanes,
    // A mask's first 32 lanes as the bits of a word; the lane operands[1], which must exist; and
    // the lanes moved up by the constant operands[2], with operands[1] in the places they leave.
    lane_bits, read_lane, shift_lanes,
    // The identity, across which nothing is folded or contracted. Contraction removes it.
    arithmetic_fence,
    // a * b + c, in one instruction if the device has one. Programs for an assembler have it too.
    multiply_add,
    // `min` and `max` of operands that cannot be NaN, which take a CPU one instruction.
    finite_min, finite_max,
};
// clang-format on

/// The types that an operand or a result may have.
struct TypeRule {
    TypeSet allowed;
    bool is_tied = false;  ///< All tied operands of an operation, and a tied result, have one type.
};

/// The type rules of an operation.
struct OpTypes {
    TypeRule result;
    std::size_t operand_count = 0;
    std::array<TypeRule, 3> operands{};
};

/// A row of the table of operations.
struct OpInfo {
    enum Property : unsigned {
        commutative = 1U << 0,
        reads_signed = 1U << 1,  ///< It reads integer operands as signed.
        rounds = 1U << 2,        ///< The exact result may not fit the type: it is rounded or wraps.
        shifts = 1U << 3,        ///< The second operand counts bits.
        keeps_size = 1U << 4,    ///< The result has as many bits as the operand.
        atomic = 1U << 5,        ///< An atomic statement may apply it.
        expensive = 1U << 6,     ///< No GPU has an instruction for it, so its compiler emits many.
        cpu_only = 1U << 7,      ///< It occurs only in programs for a CPU.
        reduces = 1U << 8,       ///< It makes a scalar from a vector.
        scans = 1U << 9,         ///< A subgroup may reduce and scan with it.
        optional = 1U << 10,     ///< It occurs only for a back end that offers it.
    };

    Op op;
    std::string_view name;
    OpTypes types;
    unsigned properties = 0;

    /// A number that, as the second operand, makes the result equal to the first operand.
    std::optional<int> identity;

    constexpr bool has(Property property) const { return (properties & property) != 0; }
};

/// The table, in the order of `Op`.
std::span<const OpInfo> operations();

inline const OpInfo& info(Op op) {
    return operations()[static_cast<std::size_t>(op)];
}

}  // namespace polyglaze::ir
