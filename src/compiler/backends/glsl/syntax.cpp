#include "compiler/backends/glsl/syntax.hpp"

#include <cmath>

#include "base/fail.hpp"
#include "compiler/backends/writing.hpp"
#include "compiler/ir/subgroups.hpp"

// An operation's pattern is a format string, in which {0} to {2} are the operands and {3} is the
// result's type. The `pgz_` functions are defined in the .glsl files of this folder.

namespace polyglaze::compiler {
namespace {

using ir::Op;
using ir::Scalar;

std::string_view boolean_pattern(Op op) {
    switch (op) {
        case Op::bit_and: return "{0} && {1}";
        case Op::bit_or: return "{0} || {1}";
        case Op::bit_xor: return "{0} != {1}";
        default: return {};
    }
}

/// For the dialects in which integers are `uint`.
std::string_view uint_pattern(Op op) {
    switch (op) {
        case Op::sdiv: return "pgz_quotient({0}, {1})";
        case Op::srem: return "{0} - pgz_quotient({0}, {1}) * max({1}, 1u)";
        case Op::udiv: return "{0} / max({1}, 1u)";
        case Op::urem: return "{0} % max({1}, 1u)";
        case Op::smul_high: return "pgz_signed_high_product({0}, {1})";
        case Op::umul_high: return "pgz_high_product({0}, {1})";
        case Op::smin: return "uint(min(int({0}), int({1})))";
        case Op::smax: return "uint(max(int({0}), int({1})))";
        case Op::umin: return "min({0}, {1})";
        case Op::umax: return "max({0}, {1})";
        case Op::pair_umin:
            return "packFloat2x16(f16vec2(min(unpackFloat2x16({0}), unpackFloat2x16({1}))))";
        case Op::pair_umax:
            return "packFloat2x16(f16vec2(max(unpackFloat2x16({0}), unpackFloat2x16({1}))))";
        case Op::shift_left: return "{0} << ({1} & 31u)";
        case Op::shift_right_logical: return "{0} >> ({1} & 31u)";
        case Op::shift_right_arithmetic: return "uint(int({0}) >> ({1} & 31u))";
        case Op::leading_zeros: return "pgz_leading_zeros({0})";
        case Op::bit_count: return "pgz_bit_count({0})";
        case Op::sless: return "int({0}) < int({1})";
        case Op::uless: return "{0} < {1}";
        case Op::bit_and: return "{0} & {1}";
        case Op::bit_or: return "{0} | {1}";
        case Op::bit_xor: return "{0} ^ {1}";
        case Op::bitcast: return "pgz_bitcast({0})";
        case Op::from_unsigned: return "{3}({0})";
        case Op::to_unsigned: return "pgz_to_unsigned({0})";
        // A narrow integer only comes from a load or goes to a store, and those mask it.
        case Op::convert_signed:
        case Op::convert_unsigned: return "{0}";
        case Op::to_half_bits: return "pgz_to_half_bits({0})";
        case Op::from_half_bits: return "pgz_from_half_bits({0})";
        case Op::double_from_words: return "packDouble2x32(uvec2({0}, {1}))";
        case Op::low_word: return "unpackDouble2x32({0}).x";
        case Op::high_word: return "unpackDouble2x32({0}).y";
        default: return {};
    }
}

/// Where an operation on 64-bit integers differs from one on `uint`.
std::string_view long_pattern(Op op) {
    switch (op) {
        case Op::srem: return "{0} - pgz_quotient({0}, {1}) * max({1}, 1ul)";
        case Op::udiv: return "{0} / max({1}, 1ul)";
        case Op::urem: return "{0} % max({1}, 1ul)";
        case Op::smin: return "uint64_t(min(int64_t({0}), int64_t({1})))";
        case Op::smax: return "uint64_t(max(int64_t({0}), int64_t({1})))";
        case Op::shift_left: return "{0} << (uint({1}) & 63u)";
        case Op::shift_right_logical: return "{0} >> (uint({1}) & 63u)";
        case Op::shift_right_arithmetic: return "uint64_t(int64_t({0}) >> (uint({1}) & 63u))";
        case Op::sless: return "int64_t({0}) < int64_t({1})";
        case Op::from_signed: return "{3}(int64_t({0}))";
        case Op::to_signed: return "pgz_to_signed_long(double({0}))";
        case Op::to_unsigned: return "pgz_to_unsigned_long(double({0}))";
        case Op::convert_signed: return "{3}(pgz_signed_long({0}))";
        case Op::convert_unsigned: return "{3}({0})";
        default: return {};
    }
}

/// For the dialects in which integers are `int`, and have no bit operations.
std::string_view int_pattern(Op op) {
    switch (op) {
        case Op::sdiv: return "pgz_quotient({0}, {1})";
        case Op::srem: return "{1} == 0 ? 0 : {0} - pgz_quotient({0}, {1}) * {1}";
        case Op::smin: return "{0} < {1} ? {0} : {1}";
        case Op::smax: return "{0} < {1} ? {1} : {0}";
        case Op::umin: return "pgz_below({0}, {1}) ? {0} : {1}";
        case Op::umax: return "pgz_below({0}, {1}) ? {1} : {0}";
        case Op::sless: return "{0} < {1}";
        case Op::uless: return "pgz_below({0}, {1})";
        default: return {};
    }
}

std::string_view common_pattern(Op op) {
    switch (op) {
        case Op::copy: return "{0}";
        case Op::select: return "{0} ? {1} : {2}";
        case Op::iadd:
        case Op::add: return "{0} + {1}";
        case Op::isub:
        case Op::sub: return "{0} - {1}";
        case Op::imul:
        case Op::mul: return "{0} * {1}";
        case Op::less: return "{0} < {1}";
        case Op::less_equal: return "{0} <= {1}";
        case Op::iequal:
        case Op::equal: return "{0} == {1}";
        case Op::div: return "{0} / {1}";
        case Op::reciprocal: return "1.0 / {0}";
        case Op::negate: return "-{0}";
        case Op::abs: return "abs({0})";
        case Op::min: return "min({0}, {1})";
        case Op::max: return "max({0}, {1})";
        case Op::multiply_add:
        case Op::fma: return "pgz_fma({0}, {1}, {2})";
        case Op::floor: return "floor({0})";
        case Op::ceil: return "ceil({0})";
        case Op::trunc: return "pgz_trunc({0})";
        case Op::round_even: return "pgz_round_even({0})";
        case Op::sqrt: return "sqrt({0})";
        case Op::inverse_sqrt: return "inversesqrt({0})";
        case Op::exp2: return "exp2({0})";
        case Op::log2: return "log2({0})";
        case Op::sin: return "sin({0})";
        case Op::cos: return "cos({0})";
        case Op::tan: return "tan({0})";
        // Drivers' own asin and acos are good to only four digits.
        case Op::asin: return "atan({0}, sqrt((1.0 - {0}) * (1.0 + {0})))";
        case Op::acos: return "atan(sqrt((1.0 - {0}) * (1.0 + {0})), {0})";
        case Op::atan: return "atan({0})";
        case Op::atan2: return "{0} == 0.0 && {1} == 0.0 ? 0.0 : atan({0}, {1})";
        case Op::sinh: return "pgz_odd({0}, 1.0 / 6.0, 0.5 * (exp({0}) - exp(-{0})))";
        case Op::cosh: return "0.5 * (exp({0}) + exp(-{0}))";
        case Op::tanh: return "pgz_odd({0}, -1.0 / 3.0, 1.0 - 2.0 / (exp(2.0 * {0}) + 1.0))";
        case Op::asinh:
            return "pgz_odd({0}, -1.0 / 6.0, sign({0}) * log(abs({0}) + sqrt({0} * {0} + 1.0)))";
        case Op::acosh: return "log({0} + sqrt({0} * {0} - 1.0))";
        case Op::atanh: return "pgz_odd({0}, 1.0 / 3.0, 0.5 * log((1.0 + {0}) / (1.0 - {0})))";
        case Op::ldexp: return "pgz_ldexp({0}, int({1}))";
        case Op::exponent: return "{3}(pgz_exponent({0}))";
        case Op::from_signed: return "{3}(int({0}))";
        case Op::to_signed: return "{3}(pgz_to_signed({0}))";
        case Op::convert_float: return "{3}({0})";
        default: return {};
    }
}

/// As in `subgroupAdd`.
std::string_view combination_name(Op op) {
    switch (op) {
        case Op::iadd:
        case Op::add: return "Add";
        case Op::imul:
        case Op::mul: return "Mul";
        case Op::smin:
        case Op::umin:
        case Op::min: return "Min";
        case Op::bit_and: return "And";
        case Op::bit_or: return "Or";
        case Op::bit_xor: return "Xor";
        default: return "Max";
    }
}

}  // namespace

std::string GlslSyntax::type(Scalar scalar, std::size_t count) const {
    std::string_view name = dialect_.has_bit_operations() ? "uint" : "int";
    if (scalar == Scalar::f32) {
        return count == 1 ? "float" : fmt::format("vec{}", count);
    }
    if (scalar == Scalar::i64) {
        return count == 1 ? "uint64_t" : fmt::format("u64vec{}", count);
    }
    if (scalar == Scalar::boolean || scalar == Scalar::f64) {
        name = scalar == Scalar::f64 ? "double" : "bool";
    }
    return count == 1 ? std::string(name) : fmt::format("{}vec{}", name.front(), count);
}

std::string GlslSyntax::literal(Scalar scalar, ir::Bits bits) const {
    if (scalar == Scalar::boolean) {
        return bits != 0 ? "true" : "false";
    }
    if (!ir::is_real(scalar)) {
        const auto number = static_cast<std::int32_t>(bits);
        if (dialect_.has_bit_operations()) {
            return fmt::format("{}{}", bits, scalar == Scalar::i64 ? "ul" : "u");
        }
        // The least integer has no literal.
        return number < 0 ? fmt::format("(-{} - 1)", ~number) : fmt::format("{}", number);
    }
    const double number = ir::real_of(scalar, bits);
    if (std::isfinite(number)) {
        return real_literal(scalar, bits, scalar == Scalar::f64 ? "lf" : "");
    }
    if (dialect_.has_bit_operations()) {
        const ir::Bits single = ir::real_bits(Scalar::f32, number);
        return fmt::format("{}(uintBitsToFloat({}u))", type(scalar), single);
    }
    return std::isnan(number) ? "(0.0 / 0.0)" : fmt::format("({}1.0 / 0.0)", number < 0 ? "-" : "");
}

std::string GlslSyntax::name(ir::Value value) const {
    const ir::ValueInfo& info = program_.values[value];
    return info.constant ? literal(info.type, *info.constant) : variable_name(value);
}

std::string_view GlslSyntax::pattern(const ir::Statement& statement) const {
    const ir::Values& operands = statement.operands;
    if (statement.op == Op::equal && operands[0] == operands[1]) {
        return "!pgz_is_nan({0})";  // Drivers fold `x == x` to true, even for NaN.
    }
    if (statement.op == Op::convert_float && program_.values[operands[0]].type == Scalar::f64) {
        return "pgz_to_float({0})";
    }
    const Scalar from = program_.values[operands[0]].type;
    const Scalar to = program_.values[statement.results[0]].type;
    if (statement.op == Op::bitcast && from == to) {
        return "{0}";
    }
    if ((from == Scalar::i64 || to == Scalar::i64) && !long_pattern(statement.op).empty()) {
        return long_pattern(statement.op);
    }
    std::string_view found = common_pattern(statement.op);
    if (found.empty() && program_.values[operands[0]].type == Scalar::boolean) {
        found = boolean_pattern(statement.op);
    } else if (found.empty()) {
        found =
            dialect_.has_bit_operations() ? uint_pattern(statement.op) : int_pattern(statement.op);
    }
    if (found.empty()) {
        refuse("bit operations, 'uint' or packing functions");
    }
    return found;
}

std::string GlslSyntax::expression(const ir::Statement& statement) const {
    std::array<std::string, 3> operands;
    for (std::size_t i = 0; i < statement.operands.size(); ++i) {
        operands.at(i) = name(statement.operands[i]);
    }
    return fmt::format(fmt::runtime(pattern(statement)), operands[0], operands[1], operands[2],
                       type(program_.values[statement.results[0]].type));
}

std::string GlslSyntax::subgroup_operation(const ir::Statement& statement) const {
    using ir::SubgroupOp;
    const ir::Values& results = statement.results;
    const auto operand = [&](std::size_t index) { return name(statement.operands[index]); };
    const auto assign = [&](std::string_view value) {
        return fmt::format("{} = {};", name(results[0]), value);
    };
    const auto combine = [&](std::string_view how) {
        const bool is_signed = ir::info(statement.op).has(ir::OpInfo::reads_signed);
        return assign(fmt::format("{}(subgroup{}{}({}))", type(program_.values[results[0]].type),
                                  how, combination_name(statement.op),
                                  is_signed ? "int(" + operand(0) + ")" : operand(0)));
    };
    switch (ir::subgroup_op(statement)) {
        case SubgroupOp::lane: return assign("gl_SubgroupInvocationID");
        case SubgroupOp::id: return assign("gl_SubgroupID");
        case SubgroupOp::count: return assign("gl_NumSubgroups");
        case SubgroupOp::shuffle:
            return assign(fmt::format("subgroupShuffle({}, {})", operand(0), operand(1)));
        case SubgroupOp::reduce: return combine("");
        case SubgroupOp::inclusive_scan: return combine("Inclusive");
        case SubgroupOp::exclusive_scan: return combine("Exclusive");
        case SubgroupOp::barrier: return "subgroupBarrier();";
        case SubgroupOp::ballot: break;
    }
    std::string line = fmt::format("{{ uvec4 mask = subgroupBallot({});", operand(0));
    for (std::size_t i = 0; i < results.size(); ++i) {
        line += fmt::format(" {} = mask[{}];", name(results[i]), i);
    }
    return line + " }";
}

void GlslSyntax::refuse(std::string_view what) const {
    base::fail(ErrorCode::unsupported, "the device's language, GLSL {}{}.{:02}, has no {}",
               dialect_.es ? "ES " : "", dialect_.version / 100, dialect_.version % 100, what);
}

}  // namespace polyglaze::compiler
