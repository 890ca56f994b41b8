#include "compiler/ir/operations.hpp"

#include <algorithm>

namespace polyglaze::ir {
namespace operation_table {
namespace {

using enum OpInfo::Property;

constexpr TypeSet only_boolean{Scalar::boolean};
constexpr TypeSet only_i32{Scalar::i32};
constexpr TypeSet only_f32{Scalar::f32};
constexpr TypeSet only_f64{Scalar::f64};
constexpr TypeSet logic_types = integer_types | only_boolean;
constexpr TypeSet number_types = integer_types | real_types;

constexpr TypeRule tied(TypeSet types) {
    return {types, true};
}

constexpr OpTypes unary(TypeSet types) {
    return {tied(types), 1, {tied(types)}};
}

constexpr OpTypes binary(TypeSet types) {
    return {tied(types), 2, {tied(types), tied(types)}};
}

constexpr OpTypes comparison(TypeSet types) {
    return {{only_boolean}, 2, {tied(types), tied(types)}};
}

constexpr OpTypes conversion(TypeSet from, TypeSet to) {
    return {{to}, 1, {{{from}}}};
}

constexpr OpTypes integer_binary = binary(integer_types);
constexpr OpTypes real_unary = unary(real_types);
constexpr OpTypes real_binary = binary(real_types);
constexpr OpTypes real_ternary{
    tied(real_types), 3, {tied(real_types), tied(real_types), tied(real_types)}};
constexpr OpTypes word_ternary{tied(only_i32), 3, {tied(only_i32), tied(only_i32), tied(only_i32)}};
constexpr OpTypes scaling{tied(real_types), 2, {tied(real_types), {only_i32}}};
constexpr OpTypes selection{
    tied(all_types), 3, {{{only_boolean}, tied(all_types), tied(all_types)}}};
constexpr OpTypes lane_reading{tied(all_types), 2, {tied(all_types), {only_i32}}};
constexpr OpTypes lane_shifting{tied(all_types), 3, {tied(all_types), tied(all_types), {only_i32}}};

// `min` and `max` are not commutative: a device may give either operand for zeros of unlike signs.
constexpr auto rows = std::to_array<OpInfo>({
    {Op::copy, "copy", unary(all_types), atomic},
    {Op::select, "select", selection, atomic},
    {Op::bitcast, "bitcast", conversion(number_types, number_types), keeps_size},
    {Op::iadd, "iadd", integer_binary, commutative | rounds | atomic | scans, 0},
    {Op::isub, "isub", integer_binary, rounds, 0},
    {Op::imul, "imul", integer_binary, commutative | rounds | scans, 1},
    {Op::sdiv, "sdiv", integer_binary, reads_signed | rounds | expensive},
    {Op::udiv, "udiv", integer_binary, expensive},
    {Op::srem, "srem", integer_binary, reads_signed | expensive},
    {Op::urem, "urem", integer_binary, expensive},
    {Op::smul_high, "smul_high", integer_binary, commutative | reads_signed},
    {Op::umul_high, "umul_high", integer_binary, commutative},
    {Op::smin, "smin", integer_binary, commutative | reads_signed | atomic | scans},
    {Op::smax, "smax", integer_binary, commutative | reads_signed | atomic | scans},
    {Op::umin, "umin", integer_binary, commutative | atomic | scans},
    {Op::umax, "umax", integer_binary, commutative | atomic | scans},
    {Op::shift_left, "shift_left", integer_binary, shifts | rounds},
    {Op::shift_right_logical, "shift_right_logical", integer_binary, shifts},
    {Op::shift_right_arithmetic, "shift_right_arithmetic", integer_binary, shifts | reads_signed},
    {Op::leading_zeros, "leading_zeros", unary(integer_types)},
    {Op::bit_count, "bit_count", unary(integer_types)},
    {Op::sless, "sless", comparison(integer_types), reads_signed},
    {Op::uless, "uless", comparison(integer_types)},
    {Op::bit_and, "bit_and", binary(logic_types), commutative | atomic | scans},
    {Op::bit_or, "bit_or", binary(logic_types), commutative | atomic | scans},
    {Op::bit_xor, "bit_xor", binary(logic_types), commutative | atomic | scans},
    {Op::iequal, "iequal", comparison(logic_types), commutative},
    {Op::add, "add", real_binary, commutative | rounds | atomic | scans},
    {Op::sub, "sub", real_binary, rounds},
    {Op::mul, "mul", real_binary, commutative | rounds | scans, 1},
    {Op::div, "div", real_binary, rounds},
    {Op::reciprocal, "reciprocal", real_unary, rounds},
    {Op::negate, "negate", real_unary},
    {Op::abs, "abs", real_unary},
    {Op::min, "min", real_binary, atomic | scans},
    {Op::max, "max", real_binary, atomic | scans},
    {Op::fma, "fma", real_ternary, rounds},
    {Op::floor, "floor", real_unary},
    {Op::ceil, "ceil", real_unary},
    {Op::trunc, "trunc", real_unary},
    {Op::round_even, "round_even", real_unary},
    {Op::sqrt, "sqrt", real_unary, rounds},
    {Op::inverse_sqrt, "inverse_sqrt", real_unary, rounds},
    {Op::exp2, "exp2", real_unary, rounds},
    {Op::log2, "log2", real_unary, rounds},
    {Op::sin, "sin", real_unary, rounds},
    {Op::cos, "cos", real_unary, rounds},
    {Op::tan, "tan", real_unary, rounds},
    {Op::asin, "asin", real_unary, rounds},
    {Op::acos, "acos", real_unary, rounds},
    {Op::atan, "atan", real_unary, rounds},
    {Op::atan2, "atan2", real_binary, rounds},
    {Op::sinh, "sinh", real_unary, rounds},
    {Op::cosh, "cosh", real_unary, rounds},
    {Op::tanh, "tanh", real_unary, rounds},
    {Op::asinh, "asinh", real_unary, rounds},
    {Op::acosh, "acosh", real_unary, rounds},
    {Op::atanh, "atanh", real_unary, rounds},
    {Op::ldexp, "ldexp", scaling, rounds},
    {Op::exponent, "exponent", conversion(real_types, only_i32)},
    {Op::equal, "equal", comparison(real_types), commutative},
    {Op::less, "less", comparison(real_types)},
    {Op::less_equal, "less_equal", comparison(real_types)},
    {Op::from_signed, "from_signed", conversion(integer_types, real_types), reads_signed | rounds},
    {Op::from_unsigned, "from_unsigned", conversion(integer_types, real_types), rounds},
    {Op::to_signed, "to_signed", conversion(real_types, integer_types)},
    {Op::to_unsigned, "to_unsigned", conversion(real_types, integer_types)},
    {Op::convert_float, "convert_float", conversion(real_types, real_types), rounds},
    {Op::convert_unsigned, "convert_unsigned", conversion(integer_types, integer_types), rounds},
    {Op::convert_signed, "convert_signed", conversion(integer_types, integer_types),
     reads_signed | rounds},
    {Op::to_half_bits, "to_half_bits", conversion(only_f32, only_i32)},
    {Op::from_half_bits, "from_half_bits", conversion(only_i32, only_f32)},
    {Op::double_from_words, "double_from_words", {{only_f64}, 2, {{{only_i32}, {only_i32}}}}},
    {Op::low_word, "low_word", conversion(only_f64, only_i32)},
    {Op::high_word, "high_word", conversion(only_f64, only_i32)},
    {Op::permute_bytes, "permute_bytes", word_ternary, optional},
    {Op::pair_umin, "pair_umin", binary(only_i32), optional},
    {Op::pair_umax, "pair_umax", binary(only_i32), optional},
    {Op::any_lane, "any_lane", unary(only_boolean), cpu_only | reduces},
    {Op::first_lane, "first_lane", unary(all_types), cpu_only | reduces},
    {Op::lane_numbers, "lane_numbers", {{only_i32}}, cpu_only},
    {Op::reverse_lanes, "reverse_lanes", unary(all_types), cpu_only},
    {Op::lane_bits, "lane_bits", conversion(only_boolean, only_i32), cpu_only | reduces},
    {Op::read_lane, "read_lane", lane_reading, cpu_only | reduces},
    {Op::shift_lanes, "shift_lanes", lane_shifting, cpu_only},
    {Op::arithmetic_fence, "arithmetic_fence", unary(all_types), cpu_only},
    {Op::multiply_add, "multiply_add", real_ternary, cpu_only | rounds},
    {Op::finite_min, "finite_min", real_binary, cpu_only},
    {Op::finite_max, "finite_max", real_binary, cpu_only},
});

static_assert(std::ranges::adjacent_find(rows, std::ranges::greater_equal(), &OpInfo::op) ==
                      rows.end() &&
                  rows.size() == static_cast<std::size_t>(Op::finite_max) + 1,
              "the table must have one row for each `Op`, in order");

}  // namespace
}  // namespace operation_table

std::span<const OpInfo> operations() {
    return operation_table::rows;
}

}  // namespace polyglaze::ir
