#include "compiler/backends/opencl/syntax.hpp"

#include <fmt/format.h>

#include <cmath>

#include "compiler/backends/writing.hpp"

// An operation's pattern is a format string with these fields:
//   {0} to {2}   The operands. They are cast to a signed type if the operation reads them so.
//   {operand}    The type of {0}.
//   {least}      The least value of that type, if it is signed.
//   {result}     The result's type.
//   {signed}     The signed integer type with the result's size.
// Names that start with `pgz_` or `PGZ_` are defined in the .cl files of this folder.

namespace polyglaze::compiler {
namespace {

using ir::Op;
using ir::OpInfo;
using ir::Scalar;

/// The signed integer type with as many bytes as `type`, where a boolean counts as a mask's lane.
std::string_view signed_type_like(Scalar type) {
    switch (ir::bit_width(type)) {
        case 8: return "char";
        case 16: return "short";
        case 64: return "long";
        default: return "int";
    }
}

std::string_view least_signed_value(Scalar type) {
    switch (type) {
        case Scalar::i8: return "CHAR_MIN";
        case Scalar::i16: return "SHRT_MIN";
        case Scalar::i64: return "LONG_MIN";
        default: return "INT_MIN";
    }
}

std::string_view opencl_pattern(Op op) {
    switch (op) {
        case Op::copy: return "{0}";
        case Op::select: return "{0} ? {1} : {2}";
        case Op::bitcast: return "as_{result}({0})";
        case Op::iadd:
        case Op::add: return "{0} + {1}";
        case Op::isub:
        case Op::sub: return "{0} - {1}";
        case Op::imul:
        case Op::mul: return "{0} * {1}";
        case Op::sdiv: return "{0} / PGZ_SIGNED_DIVISOR({0}, {1}, {operand}, {least})";
        case Op::srem: return "{0} % PGZ_SIGNED_DIVISOR({0}, {1}, {operand}, {least})";
        case Op::udiv: return "{0} / max({1}, ({operand})1)";
        case Op::urem: return "{0} % max({1}, ({operand})1)";
        case Op::smul_high:
        case Op::umul_high: return "mul_hi({0}, {1})";
        case Op::smin:
        case Op::umin: return "min({0}, {1})";
        case Op::smax:
        case Op::umax: return "max({0}, {1})";
        case Op::shift_left: return "{0} << {1}";
        case Op::shift_right_logical:
        case Op::shift_right_arithmetic: return "{0} >> {1}";
        case Op::leading_zeros: return "clz({0})";
        case Op::bit_count: return "popcount({0})";
        case Op::sless:
        case Op::uless:
        case Op::less: return "{0} < {1}";
        case Op::less_equal: return "{0} <= {1}";
        case Op::iequal:
        case Op::equal: return "{0} == {1}";
        case Op::bit_and: return "{0} & {1}";
        case Op::bit_or: return "{0} | {1}";
        case Op::bit_xor: return "{0} ^ {1}";
        case Op::div: return "{0} / {1}";
        case Op::reciprocal: return "pgz_reciprocal({0})";
        case Op::negate: return "-{0}";
        case Op::abs: return "fabs({0})";
        case Op::min: return "fmin({0}, {1})";
        case Op::max: return "fmax({0}, {1})";
        case Op::fma: return "fma({0}, {1}, {2})";
        case Op::floor: return "floor({0})";
        case Op::ceil: return "ceil({0})";
        case Op::trunc: return "trunc({0})";
        case Op::round_even: return "rint({0})";
        case Op::sqrt: return "sqrt({0})";
        case Op::inverse_sqrt: return "rsqrt({0})";
        case Op::exp2: return "pgz_exp2({0})";
        case Op::log2: return "pgz_log2({0})";
        case Op::sin: return "sin({0})";
        case Op::cos: return "cos({0})";
        case Op::tan: return "tan({0})";
        case Op::asin: return "asin({0})";
        case Op::acos: return "acos({0})";
        case Op::atan: return "atan({0})";
        case Op::atan2: return "atan2({0}, {1})";
        case Op::sinh: return "sinh({0})";
        case Op::cosh: return "cosh({0})";
        case Op::tanh: return "tanh({0})";
        case Op::asinh: return "asinh({0})";
        case Op::acosh: return "acosh({0})";
        case Op::atanh: return "atanh({0})";
        case Op::ldexp: return "ldexp({0}, (int){1})";
        case Op::exponent: return "{0} == 0 ? 0u : (uint)ilogb({0}) + 1u";
        case Op::from_signed:
        case Op::from_unsigned:
        case Op::convert_float:
        case Op::convert_signed:
        case Op::convert_unsigned: return "({result}){0}";
        // OpenCL only recommends that NaN gives 0.
        case Op::to_signed: return "{0} == {0} ? convert_{signed}_sat({0}) : 0";
        case Op::to_unsigned: return "{0} > 0 ? convert_{result}_sat({0}) : 0u";
        case Op::to_half_bits: return "pgz_to_half_bits({0})";
        case Op::from_half_bits: return "pgz_from_half_bits({0})";
        case Op::double_from_words: return "as_{result}(upsample({1}, {0}))";
        case Op::low_word: return "(uint)as_ulong({0})";
        case Op::high_word: return "(uint)(as_ulong({0}) >> 32)";
        case Op::multiply_add: return "{0} * {1} + {2}";
        case Op::finite_min: return "PGZ_MIN({0}, {1})";
        case Op::finite_max: return "PGZ_MAX({0}, {1})";
        case Op::any_lane: return "pgz_any({0})";
        case Op::first_lane: return "{0}.s0";
        case Op::lane_numbers: return "PGZ_LANES";
    }
    return {};
}

std::string_view opencl_scalar_pattern(Op op, Scalar result) {
    // C would promote both factors to `int`, whose overflow is undefined.
    return op == Op::imul && result == Scalar::i16 ? "(uint){0} * {1}" : opencl_pattern(op);
}

std::string_view opencl_vector_pattern(Op op, Scalar operand, Scalar result) {
    switch (op) {
        case Op::udiv: return "{0} / PGZ_MAX({1}, ({operand})1)";
        case Op::urem: return "{0} % PGZ_MAX({1}, ({operand})1)";
        case Op::smin:
        case Op::umin: return "PGZ_MIN({0}, {1})";
        case Op::smax:
        case Op::umax: return "PGZ_MAX({0}, {1})";
        case Op::min: return result == Scalar::f32 ? "pgz_vector_min({0}, {1})" : "fmin({0}, {1})";
        case Op::max: return result == Scalar::f32 ? "pgz_vector_max({0}, {1})" : "fmax({0}, {1})";
        case Op::exp2: return "pgz_vector_exp2({0})";
        case Op::log2: return "pgz_vector_log2({0})";
        case Op::ldexp: return "ldexp({0}, PGZ_VECTOR(as_int)({1}))";
        case Op::exponent: return "as_{result}((ilogb({0}) + 1) & PGZ_CONVERT({0} != 0, {signed}))";
        case Op::from_signed:
        case Op::from_unsigned:
        case Op::convert_float:
        case Op::convert_signed:
        case Op::convert_unsigned: return "PGZ_CONVERT({0}, {result})";
        case Op::to_signed:
            return operand == Scalar::f32 && result == Scalar::i32
                       ? "pgz_vector_to_int({0})"
                       : "as_{result}(convert_{signed}_sat({0}) & PGZ_CONVERT({0} == {0}, "
                         "{signed}))";
        case Op::to_unsigned:
            return "PGZ_CONVERT({0} > 0, {signed}) ? convert_{result}_sat({0}) : ({result})0";
        case Op::to_half_bits: return "pgz_vector_to_half_bits({0})";
        case Op::from_half_bits: return "pgz_vector_from_half_bits({0})";
        case Op::low_word: return "convert_{result}(PGZ_VECTOR(as_ulong)({0}))";
        case Op::high_word: return "convert_{result}(PGZ_VECTOR(as_ulong)({0}) >> 32)";
        default: return opencl_pattern(op);
    }
}

}  // namespace

std::string_view opencl_type(Scalar type) {
    constexpr std::array names{"bool",  "uchar", "ushort", "uint",
                               "ulong", "half",  "float",  "double"};
    return names.at(static_cast<std::size_t>(type));
}

std::string opencl_literal(Scalar type, ir::Bits bits) {
    if (type == Scalar::boolean) {
        return bits != 0 ? "true" : "false";
    }
    if (ir::is_integer(type)) {
        return type == Scalar::i32 ? fmt::format("{}u", bits)
                                   : fmt::format("(({}){}u)", opencl_type(type), bits);
    }
    const double number = ir::real_of(type, bits);
    if (std::isfinite(number)) {
        return real_literal(type, bits, type == Scalar::f32 ? "f" : "");
    }
    return fmt::format("({}({}){})", std::signbit(number) ? "-" : "", opencl_type(type),
                       std::isnan(number) ? "NAN" : "INFINITY");
}

std::string_view opencl_atomic(Op op) {
    switch (op) {
        case Op::iadd: return "add";
        case Op::smin:
        case Op::umin: return "min";
        case Op::smax:
        case Op::umax: return "max";
        case Op::bit_and: return "and";
        case Op::bit_or: return "or";
        case Op::bit_xor: return "xor";
        case Op::select: return "cmpxchg";
        default: return "xchg";
    }
}

std::string OpenClSyntax::type(Scalar element, bool is_vector, bool is_signed) const {
    const bool is_mask = is_vector && element == Scalar::boolean;
    const std::string_view scalar =
        is_signed || is_mask ? signed_type_like(element) : opencl_type(element);
    return is_vector ? fmt::format("{}{}", scalar, program_.vector_width) : std::string(scalar);
}

std::string OpenClSyntax::vector_type(Scalar element) const {
    return type(element, true);
}

std::string OpenClSyntax::name(ir::Value value) const {
    const ir::ValueInfo& info = program_.values[value];
    return info.constant ? opencl_literal(info.type, *info.constant) : variable_name(value);
}

std::string OpenClSyntax::vector(ir::Value value) const {
    const ir::ValueInfo& info = program_.values[value];
    if (info.is_vector) {
        return name(value);
    }
    const std::string cast =
        info.type == Scalar::boolean ? "-(int)" : fmt::format("({})", opencl_type(info.type));
    return fmt::format("(({})({}{}))", vector_type(info.type), cast, name(value));
}

std::string OpenClSyntax::operand(const ir::Statement& statement, std::size_t index) const {
    if (index >= statement.operands.size()) {
        return {};
    }
    const OpInfo& operation = ir::info(statement.op);
    const ir::Value value = statement.operands[index];
    const Scalar element = program_.values[value].type;
    const bool is_signed = operation.has(OpInfo::reads_signed);
    if (program_.values[statement.results[0]].is_vector) {
        return is_signed ? fmt::format("as_{}({})", type(element, true, true), vector(value))
                         : vector(value);
    }
    // C promotes a narrow scalar to `int`, and would take a shift's count modulo 32.
    if (index == 1 && operation.has(OpInfo::shifts) && ir::narrow_types.contains(element)) {
        return fmt::format("({} & {})", name(value), ir::bit_width(element) - 1);
    }
    return is_signed ? fmt::format("({}){}", signed_type_like(element), name(value)) : name(value);
}

/// The lanes of a mask must be as large as those of the vectors between which it selects.
std::string OpenClSyntax::vector_select(const ir::Statement& statement) const {
    const ir::Values& operands = statement.operands;
    const Scalar element = program_.values[statement.results[0]].type;
    const std::string condition =
        program_.values[operands[0]].is_vector
            ? fmt::format("PGZ_CONVERT({}, {})", name(operands[0]), type(element, true, true))
            : name(operands[0]);
    return fmt::format("{} ? {} : {}", condition, vector(operands[1]), vector(operands[2]));
}

std::string OpenClSyntax::expression(const ir::Statement& statement) const {
    const OpInfo& operation = ir::info(statement.op);
    const ir::ValueInfo& result = program_.values[statement.results[0]];
    if (result.is_vector && statement.op == Op::select) {
        return vector_select(statement);
    }
    const Scalar first =
        statement.operands.empty() ? result.type : program_.values[statement.operands[0]].type;
    const bool is_signed = operation.has(OpInfo::reads_signed);
    const std::string_view pattern = result.is_vector
                                         ? opencl_vector_pattern(statement.op, first, result.type)
                                         : opencl_scalar_pattern(statement.op, result.type);
    const std::string result_type = type(result.type, result.is_vector);
    const std::string operand_type = type(first, result.is_vector, is_signed);
    const std::string signed_type = type(result.type, result.is_vector, true);
    const std::string_view least = least_signed_value(first);
    std::string text = fmt::format(
        fmt::runtime(pattern), operand(statement, 0), operand(statement, 1), operand(statement, 2),
        fmt::arg("operand", operand_type), fmt::arg("least", least),
        fmt::arg("result", result_type), fmt::arg("signed", signed_type));

    // Unlike scalars, vectors do not convert implicitly.
    if (result.is_vector && result.type == Scalar::boolean && first != Scalar::boolean) {
        return fmt::format("PGZ_CONVERT({}, {})", text, result_type);
    }
    if (result.is_vector && is_signed && operation.types.result.is_tied) {
        return fmt::format("as_{}({})", result_type, text);
    }
    return text;
}

}  // namespace polyglaze::compiler
