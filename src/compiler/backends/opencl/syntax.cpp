#include "compiler/backends/opencl/syntax.hpp"

#include <fmt/format.h>

#include <cmath>

#include "compiler/backends/writing.hpp"

namespace polyglaze::compiler {

using ir::Op;
using ir::Scalar;

std::string_view opencl_type(Scalar type) {
    constexpr std::array names{"bool",  "uchar", "ushort", "uint",
                               "ulong", "half",  "float",  "double"};
    return names.at(static_cast<std::size_t>(type));
}

std::string opencl_literal(Scalar type, ir::Bits bits) {
    if (type == Scalar::boolean) {
        return bits != 0 ? "true" : "false";
    }
    if (!ir::is_real(type)) {
        return fmt::format("{}u", bits);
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

std::string_view opencl_pattern(Op op) {
    switch (op) {
        case Op::copy: return "{0}";
        case Op::select: return "{0} ? {1} : {2}";
        case Op::bitcast: return "as_{3}({0})";
        case Op::iadd:
        case Op::add: return "{0} + {1}";
        case Op::isub:
        case Op::sub: return "{0} - {1}";
        case Op::imul:
        case Op::mul: return "{0} * {1}";
        case Op::sdiv: return "(int){0} / pgz_signed_divisor({0}, {1})";
        case Op::srem: return "(int){0} % pgz_signed_divisor({0}, {1})";
        case Op::udiv: return "{0} / max({1}, 1u)";
        case Op::urem: return "{0} % max({1}, 1u)";
        case Op::smul_high: return "mul_hi((int){0}, (int){1})";
        case Op::umul_high: return "mul_hi({0}, {1})";
        case Op::smin: return "min((int){0}, (int){1})";
        case Op::smax: return "max((int){0}, (int){1})";
        case Op::umin: return "min({0}, {1})";
        case Op::umax: return "max({0}, {1})";
        case Op::shift_left: return "{0} << {1}";
        case Op::shift_right_logical: return "{0} >> {1}";
        case Op::shift_right_arithmetic: return "(int){0} >> {1}";
        case Op::leading_zeros: return "clz({0})";
        case Op::bit_count: return "popcount({0})";
        case Op::sless: return "(int){0} < (int){1}";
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
        case Op::from_signed: return "({3})(int){0}";
        case Op::from_unsigned:
        case Op::convert_float:
        case Op::convert_unsigned: return "({3}){0}";
        case Op::convert_signed: break;
        case Op::to_signed: return "PGZ_TO_INT({0})";
        case Op::to_unsigned: return "PGZ_TO_UINT({0})";
        case Op::to_half_bits: return "pgz_to_half_bits({0})";
        case Op::from_half_bits: return "pgz_from_half_bits({0})";
        case Op::double_from_words: return "as_double(upsample({1}, {0}))";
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

}  // namespace polyglaze::compiler
