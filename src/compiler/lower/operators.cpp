#include "compiler/lower/operators.hpp"

#include <limits>

#include "base/fail.hpp"

namespace polyglaze::compiler {
namespace {

using ir::Op;
using ir::Scalar;

std::optional<Op> primitive_for(spv::Op op) {
    switch (op) {
        case spv::OpIAdd: return Op::iadd;
        case spv::OpISub: return Op::isub;
        case spv::OpIMul: return Op::imul;
        case spv::OpSDiv: return Op::sdiv;
        case spv::OpUDiv: return Op::udiv;
        // GLSL leaves % of a negative number undefined, and GPUs give C's result.
        case spv::OpSMod:
        case spv::OpSRem: return Op::srem;
        case spv::OpUMod: return Op::urem;
        case spv::OpFAdd: return Op::add;
        case spv::OpFSub: return Op::sub;
        case spv::OpFMul:
        case spv::OpVectorTimesScalar:
        case spv::OpMatrixTimesScalar: return Op::mul;
        case spv::OpFDiv: return Op::div;
        case spv::OpFNegate: return Op::negate;
        case spv::OpShiftLeftLogical: return Op::shift_left;
        case spv::OpShiftRightLogical: return Op::shift_right_logical;
        case spv::OpShiftRightArithmetic: return Op::shift_right_arithmetic;
        case spv::OpBitwiseAnd:
        case spv::OpLogicalAnd: return Op::bit_and;
        case spv::OpBitwiseOr:
        case spv::OpLogicalOr: return Op::bit_or;
        case spv::OpBitwiseXor:
        case spv::OpLogicalNotEqual: return Op::bit_xor;
        case spv::OpIEqual:
        case spv::OpLogicalEqual: return Op::iequal;
        case spv::OpSLessThan: return Op::sless;
        case spv::OpULessThan: return Op::uless;
        case spv::OpFOrdEqual: return Op::equal;
        case spv::OpFOrdLessThan: return Op::less;
        case spv::OpFOrdLessThanEqual: return Op::less_equal;
        case spv::OpConvertSToF: return Op::from_signed;
        case spv::OpConvertUToF: return Op::from_unsigned;
        case spv::OpConvertFToS: return Op::to_signed;
        case spv::OpConvertFToU: return Op::to_unsigned;
        case spv::OpFConvert: return Op::convert_float;
        case spv::OpSConvert: return Op::convert_signed;
        case spv::OpUConvert: return Op::convert_unsigned;
        default: return std::nullopt;
    }
}

Number insert_bits(Number base, Number insert, Number offset, Number count) {
    const Number mask = low_bits(count) << offset;
    return (base & (mask ^ -1)) | ((insert << offset) & mask);
}

Number extract_signed_bits(Number base, Number offset, Number count) {
    const Number spare = ir::bit_width(base.type()) - count;
    const Number extended = (base << (spare - offset)).apply(Op::shift_right_arithmetic, spare);
    return select(count.equals(0), 0, extended);
}

/// Swaps neighboring bits, then pairs, nibbles, bytes and so on.
Number reverse_bits(Number x) {
    for (unsigned width = 1; width < ir::bit_width(x.type()); width *= 2) {
        const ir::Bits pattern = ~ir::Bits{0} / ((ir::Bits{1} << width) + 1);  // 0x55..., 0x33...
        const Number mask(x.builder(), x.builder().constant(x.type(), pattern));
        x = ((x >> width) & mask) | ((x & mask) << width);
    }
    return x;
}

}  // namespace

bool is_operator(spv::Op op) {
    // SPIR-V numbers conversions, arithmetic, comparisons and bit operations consecutively.
    return op >= spv::OpConvertFToU && op <= spv::OpBitCount;
}

Number lower_operator(spv::Op op, Scalar result_type, const Numbers& operands) {
    const Number a = operands.front();
    const Number b = operands.back();
    // A number of bits may have another type than the integer that it refers to.
    const auto bits = [&](std::size_t index) { return resized(operands[index], a.type()); };
    if (const auto primitive = primitive_for(op)) {
        if (ir::info(*primitive).has(ir::OpInfo::shifts)) {
            return a.apply(*primitive, bits(1));
        }
        return operands.size() == 1 ? a.to(result_type, *primitive)
                                    : a.to(result_type, *primitive, b);
    }
    switch (op) {
        case spv::OpBitcast: return a.type() == result_type ? a : a.to(result_type, Op::bitcast);
        case spv::OpSelect: return select(a, operands[1], operands[2]);
        case spv::OpSNegate: return -a;
        case spv::OpNot: return a ^ -1;
        case spv::OpLogicalNot: return !a;
        case spv::OpFMod: return a - b * floor(a / b);
        case spv::OpFRem: return a - b * (a / b).apply(Op::trunc);
        case spv::OpQuantizeToF16: return from_half_code(half_code(a));
        case spv::OpFOrdNotEqual: return (a < b) | (a > b);
        case spv::OpFUnordEqual: return !((a < b) | (a > b));
        case spv::OpFUnordLessThan: return !(a >= b);
        case spv::OpFUnordGreaterThan: return !(a <= b);
        case spv::OpIsNan: return is_nan(a);
        case spv::OpIsInf: return abs(a).equals(std::numeric_limits<double>::infinity());
        case spv::OpINotEqual:
        case spv::OpFUnordNotEqual: return !a.equals(b);
        case spv::OpSGreaterThan:
        case spv::OpFOrdGreaterThan: return a > b;
        case spv::OpFOrdGreaterThanEqual: return a >= b;
        case spv::OpFUnordGreaterThanEqual:
        case spv::OpSGreaterThanEqual: return !(a < b);
        case spv::OpFUnordLessThanEqual:
        case spv::OpSLessThanEqual: return !(a > b);
        case spv::OpUGreaterThan: return b.is_below_unsigned(a);
        case spv::OpUGreaterThanEqual: return !a.is_below_unsigned(b);
        case spv::OpULessThanEqual: return !b.is_below_unsigned(a);
        case spv::OpBitFieldInsert: return insert_bits(a, operands[1], bits(2), bits(3));
        case spv::OpBitFieldSExtract: return extract_signed_bits(a, bits(1), bits(2));
        case spv::OpBitFieldUExtract: return (a >> bits(1)) & low_bits(bits(2));
        case spv::OpBitCount: return resized(a.apply(Op::bit_count), result_type);
        case spv::OpBitReverse: return reverse_bits(a);
        default: base::fail(ErrorCode::unsupported, "{} is not supported", spirv::op_name(op));
    }
}

Numbers lower_extended(spv::Op op, const Numbers& a, const Numbers& b) {
    Numbers lows;
    Numbers highs;
    for (std::size_t i = 0; i < a.size(); ++i) {
        const auto as_bit = [&](Number set) { return select(set, a[i].literal(1), 0); };
        if (op == spv::OpIAddCarry) {
            lows.push_back(a[i] + b[i]);
            highs.push_back(as_bit(lows.back().is_below_unsigned(a[i])));
        } else if (op == spv::OpISubBorrow) {
            lows.push_back(a[i] - b[i]);
            highs.push_back(as_bit(a[i].is_below_unsigned(b[i])));
        } else {
            lows.push_back(a[i] * b[i]);
            highs.push_back(
                a[i].apply(op == spv::OpSMulExtended ? Op::smul_high : Op::umul_high, b[i]));
        }
    }
    lows.insert(lows.end(), highs.begin(), highs.end());
    return lows;
}

}  // namespace polyglaze::compiler
