#include "compiler/backends/spirv/arithmetic.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>
#include <limits>
#include <variant>

#include "base/fail.hpp"

namespace polyglaze::compiler {
namespace {

using ir::Bits;
using ir::Op;
using ir::Scalar;

using SpirvOpcode = std::variant<spv::Op, GLSLstd450>;

/// The one instruction that does an operation on numbers, given operands for which it is defined.
SpirvOpcode opcode_for(Op op) {
    switch (op) {
        case Op::iadd: return spv::OpIAdd;
        case Op::isub: return spv::OpISub;
        case Op::imul: return spv::OpIMul;
        case Op::smin: return GLSLstd450SMin;
        case Op::smax: return GLSLstd450SMax;
        case Op::umin: return GLSLstd450UMin;
        case Op::umax: return GLSLstd450UMax;
        case Op::shift_left: return spv::OpShiftLeftLogical;
        case Op::shift_right_logical: return spv::OpShiftRightLogical;
        case Op::shift_right_arithmetic: return spv::OpShiftRightArithmetic;
        case Op::sless: return spv::OpSLessThan;
        case Op::uless: return spv::OpULessThan;
        case Op::bit_and: return spv::OpBitwiseAnd;
        case Op::bit_or: return spv::OpBitwiseOr;
        case Op::bit_xor: return spv::OpBitwiseXor;
        case Op::iequal: return spv::OpIEqual;
        case Op::add: return spv::OpFAdd;
        case Op::sub: return spv::OpFSub;
        case Op::mul: return spv::OpFMul;
        case Op::div: return spv::OpFDiv;
        case Op::negate: return spv::OpFNegate;
        case Op::abs: return GLSLstd450FAbs;
        case Op::min: return GLSLstd450NMin;
        case Op::max: return GLSLstd450NMax;
        case Op::multiply_add:
        case Op::fma: return GLSLstd450Fma;
        case Op::floor: return GLSLstd450Floor;
        case Op::ceil: return GLSLstd450Ceil;
        case Op::trunc: return GLSLstd450Trunc;
        case Op::round_even: return GLSLstd450RoundEven;
        case Op::sqrt: return GLSLstd450Sqrt;
        case Op::inverse_sqrt: return GLSLstd450InverseSqrt;
        case Op::exp2: return GLSLstd450Exp2;
        case Op::log2: return GLSLstd450Log2;
        case Op::sin: return GLSLstd450Sin;
        case Op::cos: return GLSLstd450Cos;
        case Op::tan: return GLSLstd450Tan;
        case Op::equal: return spv::OpFOrdEqual;
        case Op::less: return spv::OpFOrdLessThan;
        case Op::less_equal: return spv::OpFOrdLessThanEqual;
        case Op::from_signed: return spv::OpConvertSToF;
        case Op::from_unsigned: return spv::OpConvertUToF;
        case Op::convert_signed: return spv::OpSConvert;
        default: base::fail(ErrorCode::internal, "SPIR-V has no '{}'", ir::info(op).name);
    }
}

SpirvValue apply_opcode(SpirvBuilder& builder, Op op, Scalar type, const SpirvValues& operands) {
    return std::visit([&](auto opcode) { return builder.apply(opcode, type, operands); },
                      opcode_for(op));
}

/// Whether an operation on a half or a double goes through floats. For halves only these few
/// instructions are sure to give what floats would, and for doubles Vulkan lacks the functions.
bool needs_floats(Op op, Scalar type) {
    switch (op) {
        case Op::add:
        case Op::sub:
        case Op::mul:
        case Op::abs:
        case Op::equal:
        case Op::less:
        case Op::less_equal: return false;
        case Op::exp2:
        case Op::log2:
        case Op::sin:
        case Op::cos:
        case Op::tan: return type != Scalar::f32;
        default: return type == Scalar::f16;
    }
}

Bits sign_bit_of(Scalar type) {
    return Bits{1} << (ir::bit_width(type) - 1);
}

/// A GPU has instructions for the elementary functions. A CPU's driver has its own formulas, and
/// may do no more than Vulkan demands: SwiftShader's sine has four digits, and its logarithm of a
/// negative number is a number.
bool has_rough_functions(const hal::Description& device) {
    return device.kind == DeviceKind::cpu;
}

}  // namespace

std::vector<Op> operations_missing_in_spirv(const hal::Description& device) {
    std::vector<Op> missing{Op::asin, Op::acos,  Op::atan,  Op::atan2, Op::sinh,  Op::cosh,
                            Op::tanh, Op::asinh, Op::acosh, Op::atanh, Op::ldexp, Op::exponent};
    // PackHalf2x16 may round in any way, and it and its inverse may flush small numbers.
    if (!device.code.capabilities.halves) {
        missing.push_back(Op::to_half_bits);
        missing.push_back(Op::from_half_bits);
    }
    if (has_rough_functions(device)) {
        std::ranges::copy(std::array{Op::sin, Op::cos, Op::tan}, std::back_inserter(missing));
    }
    return missing;
}

SpirvArithmetic::SpirvArithmetic(SpirvBuilder& builder, const hal::Description& device,
                                 bool is_precise)
    : builder_(builder),
      has_rough_functions_(has_rough_functions(device)),
      is_precise_(is_precise) {}

SpirvValue SpirvArithmetic::compute(Op op, Scalar result_type, const SpirvValues& operands) {
    const SpirvValue& x = operands[0];
    result_type = builder_.register_type(result_type);
    switch (op) {
        case Op::copy: return x;
        case Op::select: return select(x, operands[1], operands[2]);
        case Op::bitcast: return reinterpret(x, result_type);
        case Op::convert_float: return convert_real(x, result_type);
        case Op::to_half_bits: return reinterpret(convert_real(x, Scalar::f16), result_type);
        case Op::from_half_bits: return convert_real(reinterpret(x, Scalar::f16), result_type);
        case Op::double_from_words:
            return {builder_.emit(spv::OpBitcast, builder_.type(result_type),
                                  {builder_.join(operands)}),
                    result_type};
        case Op::low_word: return words_of(x)[0];
        case Op::high_word: return words_of(x)[1];
        default: break;
    }
    if (x.type == Scalar::boolean) {
        return on_booleans(op, operands);
    }
    return ir::is_real(x.type) ? on_reals(op, result_type, operands)
                               : on_integers(op, result_type, operands);
}

SpirvValue SpirvArithmetic::compute(Op op, const SpirvValue& value, Bits constant) {
    return compute(op, value.type, {value, builder_.constant(value.type, constant)});
}

SpirvValue SpirvArithmetic::resize(const SpirvValue& integer, Scalar type) {
    return integer.type == type ? integer : builder_.apply(spv::OpUConvert, type, {integer});
}

SpirvValue SpirvArithmetic::reinterpret(const SpirvValue& value, Scalar type) {
    if (value.type == type) {
        return value;
    }
    if (ir::size_of(value.type) == ir::size_of(type)) {
        return builder_.apply(spv::OpBitcast, type, {value});
    }
    // A pair of halves fills a word, so this needs no 16-bit integers.
    if (type == Scalar::f16) {
        const spirv::Id pair = builder_.emit(spv::OpBitcast, builder_.type(type, 2), {value.id});
        return builder_.split(pair, type, 2)[0];
    }
    const spirv::Id pair = builder_.join({value, builder_.constant(Scalar::f16, 0)});
    return {builder_.emit(spv::OpBitcast, builder_.type(type), {pair}), type};
}

SpirvValue SpirvArithmetic::on_booleans(Op op, const SpirvValues& operands) {
    const auto logical = [&](spv::Op opcode) {
        return builder_.apply(opcode, Scalar::boolean, operands);
    };
    switch (op) {
        case Op::bit_and: return logical(spv::OpLogicalAnd);
        case Op::bit_or: return logical(spv::OpLogicalOr);
        case Op::iequal: return logical(spv::OpLogicalEqual);
        default:
            return operands[1].constant == Bits{1}
                       ? builder_.apply(spv::OpLogicalNot, Scalar::boolean, {operands[0]})
                       : logical(spv::OpLogicalNotEqual);
    }
}

SpirvValue SpirvArithmetic::on_integers(Op op, Scalar result_type, const SpirvValues& operands) {
    const SpirvValue& x = operands[0];
    const ir::OpInfo& operation = ir::info(op);
    if (operation.has(ir::OpInfo::shifts)) {
        const Bits mask = ir::bit_width(x.type) - 1;
        const SpirvValue& count = operands[1];
        const SpirvValue masked = count.constant
                                      ? builder_.integer(*count.constant & mask)
                                      : compute(Op::bit_and, resize(count, Scalar::i32), mask);
        return apply_opcode(builder_, op, result_type, {x, masked});
    }
    if (result_type == Scalar::f16) {
        return convert_real(on_integers(op, Scalar::f32, operands), result_type);
    }
    if (has_rough_functions_ && op == Op::from_unsigned && x.type == Scalar::i32 &&
        result_type == Scalar::f32) {
        return float_from_word(x);
    }
    switch (op) {
        case Op::sdiv:
        case Op::udiv:
        case Op::srem:
        case Op::urem: return divide(op, x, operands[1]);
        case Op::smul_high:
        case Op::umul_high: return high_product(operands, op == Op::smul_high);
        case Op::bit_count: return resize(count_bits(x), result_type);
        case Op::leading_zeros: return resize(count_leading_zeros(x), result_type);
        case Op::pair_umin: return on_pairs(GLSLstd450FMin, operands);
        case Op::pair_umax: return on_pairs(GLSLstd450FMax, operands);
        case Op::convert_unsigned: return resize(x, result_type);
        case Op::convert_signed: return resize_signed(x, result_type);
        default: return apply_opcode(builder_, op, result_type, operands);
    }
}

/// Applies a function to the halves in two words. NVIDIA's driver would split pairs of integers.
SpirvValue SpirvArithmetic::on_pairs(GLSLstd450 function, const SpirvValues& words) {
    const spirv::Id pair = builder_.type(Scalar::f16, 2);
    const spirv::Id first = builder_.emit(spv::OpBitcast, pair, {words[0].id});
    const spirv::Id second = builder_.emit(spv::OpBitcast, pair, {words[1].id});
    const spirv::Id result = builder_.emit(function, pair, {first, second});
    return {builder_.emit(spv::OpBitcast, builder_.type(Scalar::i32), {result}), Scalar::i32};
}

/// Mesa 22 compares the result of an OpSConvert from 32 to 64 bits with a constant as if it had no
/// sign. So the high word is spelled out.
SpirvValue SpirvArithmetic::resize_signed(const SpirvValue& x, Scalar type) {
    if (x.type == type) {
        return x;
    }
    if (x.type != Scalar::i32 || type != Scalar::i64) {
        return apply_opcode(builder_, Op::convert_signed, type, {x});
    }
    const spirv::Id words = builder_.join({x, compute(Op::shift_right_arithmetic, x, 31)});
    return {builder_.emit(spv::OpBitcast, builder_.type(type), {words}), type};
}

SpirvValue SpirvArithmetic::on_reals(Op op, Scalar result_type, const SpirvValues& operands) {
    const SpirvValue& x = operands[0];
    if (needs_floats(op, x.type)) {
        return in_floats(op, result_type, operands);
    }
    if (op == Op::to_signed || op == Op::to_unsigned) {
        return to_integer(x, result_type, op == Op::to_signed);
    }
    if (op == Op::reciprocal) {
        return on_reals(Op::div, result_type, {real(x.type, 1), x});
    }
    if (op == Op::equal && x.id == operands[1].id) {  // Drivers may fold `x == x` to true.
        return builder_.apply(spv::OpLogicalNot, Scalar::boolean,
                              {builder_.apply(spv::OpIsNan, Scalar::boolean, {x})});
    }
    const SpirvValue result = apply_opcode(builder_, op, result_type, operands);
    if (has_rough_functions_ && (op == Op::exp2 || op == Op::log2)) {
        return with_special_cases(op, x, result);
    }
    const bool must_round = is_precise_ || result_type == Scalar::f16;
    return must_round && ir::info(op).has(ir::OpInfo::rounds) ? with_rounding_kept(result) : result;
}

SpirvValue SpirvArithmetic::in_floats(Op op, Scalar result_type, SpirvValues operands) {
    for (SpirvValue& operand : operands) {
        operand = convert_real(operand, Scalar::f32);
    }
    return ir::is_real(result_type) ? convert_real(on_reals(op, Scalar::f32, operands), result_type)
                                    : on_reals(op, result_type, operands);
}

SpirvValue SpirvArithmetic::select(const SpirvValue& condition, const SpirvValue& a,
                                   const SpirvValue& b) {
    return builder_.apply(spv::OpSelect, a.type, {condition, a, b});
}

SpirvValue SpirvArithmetic::equals(const SpirvValue& integer, Bits constant) {
    return compute(Op::iequal, Scalar::boolean,
                   {integer, builder_.constant(integer.type, constant)});
}

SpirvValue SpirvArithmetic::real(Scalar type, double number) {
    return builder_.constant(type, ir::real_bits(type, number));
}

SpirvValue SpirvArithmetic::with_rounding_kept(const SpirvValue& result) {
    builder_.decorate(result.id, spv::DecorationNoContraction);
    return result;
}

SpirvValue SpirvArithmetic::convert_real(const SpirvValue& number, Scalar type) {
    if (number.type == type) {
        return number;
    }
    if (number.type != Scalar::f32 && type != Scalar::f32) {
        return convert_real(convert_real(number, Scalar::f32), type);
    }
    // Mesa would skip the rounding of a number that is later widened again.
    return with_rounding_kept(builder_.apply(spv::OpFConvert, type, {number}));
}

/// Corrects the result of `exp2` for NaN, or of `log2` for all but positive numbers.
SpirvValue SpirvArithmetic::with_special_cases(Op op, const SpirvValue& x,
                                               const SpirvValue& result) {
    if (op == Op::exp2) {
        return select(builder_.apply(spv::OpIsNan, Scalar::boolean, {x}), x, result);
    }
    const SpirvValue zero = real(x.type, 0);
    const SpirvValue special = select(on_reals(Op::equal, Scalar::boolean, {x, zero}),
                                      real(x.type, -std::numeric_limits<double>::infinity()),
                                      real(x.type, std::numeric_limits<double>::quiet_NaN()));
    return select(on_reals(Op::less, Scalar::boolean, {zero, x}), result, special);
}

/// Both halves of the word convert exactly, so only their sum is rounded.
SpirvValue SpirvArithmetic::float_from_word(const SpirvValue& word) {
    const auto convert = [&](const SpirvValue& half) {
        return builder_.apply(spv::OpConvertSToF, Scalar::f32, {half});
    };
    const SpirvValue high = convert(compute(Op::shift_right_logical, word, 16));
    const SpirvValue low = convert(compute(Op::bit_and, word, 0xffff));
    return builder_.apply(GLSLstd450Fma, Scalar::f32, {high, real(Scalar::f32, 0x10000), low});
}

/// The instructions are undefined for NaN, and for numbers that do not fit.
SpirvValue SpirvArithmetic::to_integer(const SpirvValue& number, Scalar type, bool is_signed) {
    const double end = std::exp2(ir::bit_width(type) - (is_signed ? 1 : 0));
    const SpirvValue not_too_low =
        on_reals(Op::max, number.type, {number, real(number.type, is_signed ? -end : 0)});
    const SpirvValue converted =
        builder_.apply(is_signed ? spv::OpConvertFToS : spv::OpConvertFToU, type, {not_too_low});
    const SpirvValue is_too_high =
        on_reals(Op::less_equal, Scalar::boolean, {real(number.type, end), number});
    const SpirvValue highest =
        builder_.constant(type, is_signed ? sign_bit_of(type) - 1 : ~Bits{0});
    const SpirvValue saturated = select(is_too_high, highest, converted);
    if (!is_signed) {
        return saturated;  // The maximum has turned NaN into 0.
    }
    return select(builder_.apply(spv::OpIsNan, Scalar::boolean, {number}),
                  builder_.constant(type, 0), saturated);
}

SpirvValue SpirvArithmetic::divide(Op op, const SpirvValue& dividend, const SpirvValue& divisor) {
    const Scalar type = dividend.type;
    const bool is_signed = ir::info(op).has(ir::OpInfo::reads_signed);
    const SpirvValue safe = safe_divisor(dividend, divisor, is_signed);
    if (!is_signed) {
        return builder_.apply(op == Op::udiv ? spv::OpUDiv : spv::OpUMod, type, {dividend, safe});
    }
    const SpirvValue quotient = builder_.apply(spv::OpSDiv, type, {dividend, safe});
    if (op == Op::sdiv) {
        return quotient;
    }
    // In Vulkan, OpSRem is undefined for negative operands.
    return compute(Op::isub, type, {dividend, compute(Op::imul, type, {quotient, safe})});
}

/// Replaces the divisor by 1 where the quotient is undefined: for 0, and for the least integer over
/// -1.
SpirvValue SpirvArithmetic::safe_divisor(const SpirvValue& dividend, const SpirvValue& divisor,
                                         bool is_signed) {
    const Scalar type = divisor.type;
    if (divisor.constant && ir::signed_of(type, *divisor.constant) > 0) {
        return divisor;
    }
    if (!is_signed) {
        return compute(Op::umax, divisor, 1);
    }
    const SpirvValue overflows =
        on_booleans(Op::bit_and, {equals(dividend, sign_bit_of(type)), equals(divisor, ~Bits{0})});
    return select(on_booleans(Op::bit_or, {equals(divisor, 0), overflows}),
                  builder_.constant(type, 1), divisor);
}

SpirvValue SpirvArithmetic::high_product(const SpirvValues& factors, bool is_signed) {
    const Scalar type = factors[0].type;
    if (ir::narrow_types.contains(type)) {
        const Op extend = is_signed ? Op::convert_signed : Op::convert_unsigned;
        const SpirvValue product = compute(Op::imul, Scalar::i32,
                                           {compute(extend, Scalar::i32, {factors[0]}),
                                            compute(extend, Scalar::i32, {factors[1]})});
        return resize(compute(Op::shift_right_logical, product, ir::bit_width(type)), type);
    }
    const spirv::Id part = builder_.type(type);
    const spirv::Id both = builder_.emit(is_signed ? spv::OpSMulExtended : spv::OpUMulExtended,
                                         builder_.type(spv::OpTypeStruct, {part, part}),
                                         {factors[0].id, factors[1].id});
    return builder_.split(both, type, 2)[1];
}

// Vulkan counts bits only in words, and so these two give a word.

SpirvValue SpirvArithmetic::count_bits(const SpirvValue& integer) {
    if (integer.type != Scalar::i64) {
        return builder_.apply(spv::OpBitCount, Scalar::i32, {resize(integer, Scalar::i32)});
    }
    const SpirvValues words = words_of(integer);
    return compute(Op::iadd, Scalar::i32, {count_bits(words[0]), count_bits(words[1])});
}

SpirvValue SpirvArithmetic::count_leading_zeros(const SpirvValue& integer) {
    if (integer.type != Scalar::i64) {
        const SpirvValue highest =  // It is -1 for 0.
            builder_.apply(GLSLstd450FindUMsb, Scalar::i32, {resize(integer, Scalar::i32)});
        return compute(Op::isub, Scalar::i32,
                       {builder_.integer(ir::bit_width(integer.type) - 1), highest});
    }
    const SpirvValues words = words_of(integer);
    const SpirvValue in_low_word = compute(Op::iadd, count_leading_zeros(words[0]), 32);
    const SpirvValue in_high_word = count_leading_zeros(words[1]);
    return select(equals(words[1], 0), in_low_word, in_high_word);
}

/// The low and the high word of a 64-bit value.
SpirvValues SpirvArithmetic::words_of(const SpirvValue& wide) {
    const spirv::Id pair = builder_.emit(spv::OpBitcast, builder_.type(Scalar::i32, 2), {wide.id});
    return builder_.split(pair, Scalar::i32, 2);
}

}  // namespace polyglaze::compiler
