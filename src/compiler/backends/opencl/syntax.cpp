#include "compiler/backends/opencl/syntax.hpp"

#include <fmt/format.h>

#include <cmath>

#include "base/fail.hpp"
#include "compiler/backends/writing.hpp"

// An operation's pattern is a format string with these fields:
//   {0} to {2}   The operands. They are cast to a signed type if the operation reads them so.
//   {operand}    The type of {0}.
//   {least}      The least value of that type, if it is signed.
//   {result}     The result's type.
//   {signed}     The signed integer type with the result's size.
// Names that start with `pgz_` or `PGZ_` are defined in prelude.cl.

namespace polyglaze::compiler {
namespace {

using ir::Op;
using ir::OpInfo;
using ir::Scalar;

/// The signed integer type with as many bytes as `type`.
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
        case Op::permute_bytes: return "pgz_permute_bytes({0}, {1}, {2})";
        case Op::pair_umin: return "pgz_pair_min({0}, {1})";
        case Op::pair_umax: return "pgz_pair_max({0}, {1})";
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
        case Op::multiply_add: return "pgz_multiply_add({0}, {1}, {2})";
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
        default: base::fail(ErrorCode::internal, "OpenCL C has no '{}'", ir::info(op).name);
    }
}

std::string_view opencl_scalar_pattern(Op op, Scalar result) {
    // C would promote both factors to `int`, whose overflow is undefined.
    return op == Op::imul && result == Scalar::i16 ? "(uint){0} * {1}" : opencl_pattern(op);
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

std::string OpenClSyntax::name(ir::Value value) const {
    const ir::ValueInfo& info = program_.values[value];
    return info.constant ? opencl_literal(info.type, *info.constant) : variable_name(value);
}

std::string OpenClSyntax::operand(const ir::Statement& statement, std::size_t index) const {
    if (index >= statement.operands.size()) {
        return {};
    }
    const OpInfo& operation = ir::info(statement.op);
    const ir::Value value = statement.operands[index];
    const Scalar element = program_.values[value].type;
    const bool is_signed = operation.has(OpInfo::reads_signed);
    // C promotes a narrow scalar to `int`, and would take a shift's count modulo 32.
    if (index == 1 && operation.has(OpInfo::shifts) && ir::narrow_types.contains(element)) {
        return fmt::format("({} & {})", name(value), ir::bit_width(element) - 1);
    }
    return is_signed ? fmt::format("({}){}", signed_type_like(element), name(value)) : name(value);
}

std::string OpenClSyntax::expression(const ir::Statement& statement) const {
    const Scalar result = program_.values[statement.results[0]].type;
    const Scalar first = program_.values[statement.operands[0]].type;
    const bool is_signed = ir::info(statement.op).has(OpInfo::reads_signed);
    return fmt::format(
        fmt::runtime(opencl_scalar_pattern(statement.op, result)), operand(statement, 0),
        operand(statement, 1), operand(statement, 2),
        fmt::arg("operand", is_signed ? signed_type_like(first) : opencl_type(first)),
        fmt::arg("least", least_signed_value(first)), fmt::arg("result", opencl_type(result)),
        fmt::arg("signed", signed_type_like(result)));
}

}  // namespace polyglaze::compiler
