#include "compiler/backends/ptx/arithmetic.hpp"

#include <fmt/format.h>

#include "base/fail.hpp"

namespace polyglaze::compiler::ptx {
namespace {

using ir::Op;
using ir::OpInfo;
using ir::Scalar;

[[noreturn]] void has_no_instruction(Op op) {
    base::fail(ErrorCode::internal, "PTX has no '{}'", ir::info(op).name);
}

char integer_kind_of(Op op) {
    return ir::info(op).has(OpInfo::reads_signed) ? 's' : 'u';
}

/// Denormal floats are flushed to zero, which spares several instructions in each approximation.
std::string real_suffix(Scalar type) {
    return type == Scalar::f32 ? "ftz.f32" : "f64";
}

Operand copy_of(Function& out, Scalar type, const Operand& source) {
    const std::string bits = ir::bit_width(type) == 64 ? "b64" : "b32";
    return out.compute(type, type == Scalar::boolean ? "mov.pred" : "mov." + bits, {source});
}

/// Drops the bits of a 32-bit register that do not fit a narrow type.
Operand wrapped(Function& out, Scalar type, const Operand& source) {
    if (!ir::narrow_types.contains(type)) {
        return source;
    }
    return out.compute(type, "and.b32", {source, word(ir::truncate(type, ~ir::Bits{0}))});
}

/// An integer that fills its register, as the operation reads it.
Operand extended(Function& out, Op op, const Operand& source) {
    if (!ir::narrow_types.contains(source.type) || integer_kind_of(op) != 's') {
        return source;
    }
    if (source.constant) {
        return word(ir::signed_of(source.type, *source.constant));
    }
    return out.compute(Scalar::i32, "cvt.s32." + exact_type(source.type, 's'), {source});
}

/// PTX clamps a shift's count, where the IR takes it modulo the width. It is always a word.
Operand shift_count(Function& out, const Operand& count) {
    const unsigned mask = ir::bit_width(count.type) - 1;
    if (count.constant) {
        return word(*count.constant & mask);
    }
    const Operand low =
        count.type == Scalar::i64 ? out.compute(Scalar::i32, "cvt.u32.u64", {count}) : count;
    return out.compute(Scalar::i32, "and.b32", {low, word(mask)});
}

/// Replaces the divisor by 1 where PTX leaves the result open: for 0, and for the least integer
/// over -1.
Operand safe_divisor(Function& out, Op op, const Operand& dividend, const Operand& divisor) {
    const Scalar type = divisor.type;
    const ir::Bits minus_one = ir::truncate(type, ~ir::Bits{0});
    if (divisor.constant && divisor.constant != 0 && divisor.constant != minus_one) {
        return divisor;
    }
    if (integer_kind_of(op) == 'u') {
        return out.compute(type, "max." + register_type(type), {divisor, literal(type, 1)});
    }
    const auto equals = [&](const Operand& number, ir::Bits bits) {
        return out.compute(Scalar::boolean, "setp.eq." + register_type(type),
                           {number, literal(type, bits)});
    };
    const ir::Bits least = minus_one - (minus_one >> 1);
    const Operand overflows = out.compute(Scalar::boolean, "and.pred",
                                          {equals(dividend, least), equals(divisor, minus_one)});
    const Operand is_open =
        out.compute(Scalar::boolean, "or.pred", {overflows, equals(divisor, 0)});
    return out.select(is_open, literal(type, 1), divisor);
}

/// For `clz` and `popc`, which give a word for any type.
Operand count_bits(Function& out, std::string_view name, const Operand& source) {
    const Operand count = out.compute(
        Scalar::i32, fmt::format("{}.{}", name, register_type(source.type, 'b')), {source});
    return source.type == Scalar::i64 ? out.compute(Scalar::i64, "cvt.u64.u32", {count}) : count;
}

/// An operation on two integers of one type. A narrow result is yet to be wrapped.
Operand integer_binary(Function& out, Op op, Scalar result, const Operands& operands) {
    const Scalar type = operands[0].type;
    const Operand a = extended(out, op, operands[0]);
    const Operand b = ir::info(op).has(OpInfo::shifts) ? shift_count(out, operands[1])
                                                       : extended(out, op, operands[1]);
    const auto apply = [&](std::string_view name, const Operand& x, const Operand& y) {
        return out.compute(
            result, fmt::format("{}.{}", name, register_type(type, integer_kind_of(op))), {x, y});
    };
    switch (op) {
        case Op::iadd: return apply("add", a, b);
        case Op::isub: return apply("sub", a, b);
        case Op::imul: return apply("mul.lo", a, b);
        case Op::sdiv:
        case Op::udiv: return apply("div", a, safe_divisor(out, op, a, b));
        case Op::srem:
        case Op::urem: return apply("rem", a, safe_divisor(out, op, a, b));
        case Op::smul_high:
        case Op::umul_high:
            return ir::narrow_types.contains(type)
                       ? apply("shr", apply("mul.lo", a, b), word(ir::bit_width(type)))
                       : apply("mul.hi", a, b);
        case Op::smin:
        case Op::umin: return apply("min", a, b);
        case Op::smax:
        case Op::umax: return apply("max", a, b);
        case Op::shift_left: return out.compute(result, "shl." + register_type(type, 'b'), {a, b});
        case Op::shift_right_logical:
        case Op::shift_right_arithmetic: return apply("shr", a, b);
        case Op::sless:
        case Op::uless: return apply("setp.lt", a, b);
        case Op::iequal: return apply("setp.eq", a, b);
        default: has_no_instruction(op);
    }
}

Operand resize_integer(Function& out, Op op, Scalar result, const Operand& source) {
    const char kind = integer_kind_of(op);
    const std::string to = register_type(result, kind);
    const std::string from = register_type(source.type, kind);
    const Operand whole = extended(out, op, source);
    return to == from ? copy_of(out, result, whole)
                      : out.compute(result, fmt::format("cvt.{}.{}", to, from), {whole});
}

/// An operation on integers or booleans. A narrow result is yet to be wrapped.
Operand on_integers(Function& out, Op op, Scalar result, const Operands& operands) {
    const Operand& first = operands[0];
    const std::string bits = register_type(first.type, 'b');
    switch (op) {
        case Op::bit_and: return out.compute(result, "and." + bits, operands);
        case Op::bit_or: return out.compute(result, "or." + bits, operands);
        case Op::bit_xor:
            return result == Scalar::boolean && operands[1].constant == 1
                       ? out.compute(result, "not.pred", {first})
                       : out.compute(result, "xor." + bits, operands);
        case Op::iequal:
            return first.type == Scalar::boolean
                       ? out.compute(result, "not.pred",
                                     {out.compute(result, "xor.pred", operands)})
                       : integer_binary(out, op, result, operands);
        case Op::bit_count: return count_bits(out, "popc", first);
        case Op::leading_zeros:
            return ir::narrow_types.contains(result)
                       ? out.compute(
                             result, "sub.u32",
                             {count_bits(out, "clz", first), word(32 - ir::bit_width(result))})
                       : count_bits(out, "clz", first);
        case Op::convert_unsigned:
        case Op::convert_signed: return resize_integer(out, op, result, first);
        case Op::from_signed:
        case Op::from_unsigned:
            return out.compute(result,
                               fmt::format("cvt.rn.{}.{}", exact_type(result),
                                           register_type(first.type, integer_kind_of(op))),
                               {extended(out, op, first)});
        default: return integer_binary(out, op, result, operands);
    }
}

Operand resize_real(Function& out, Scalar result, const Operand& source) {
    if (result == source.type) {
        return copy_of(out, result, source);
    }
    return out.compute(result, result == Scalar::f64 ? "cvt.ftz.f64.f32" : "cvt.rn.ftz.f32.f64",
                       {source});
}

/// The conversion saturates by itself, but gives 0 for NaN only if neither type has 64 bits.
Operand to_integer(Function& out, Scalar result, char kind, const Operand& source) {
    const std::string_view flush = source.type == Scalar::f32 ? ".ftz" : "";
    Operand number = out.compute(
        result,
        fmt::format("cvt.rzi{}.{}.{}", flush, exact_type(result, kind), exact_type(source.type)),
        {source});
    if (source.type == Scalar::f64 || result == Scalar::i64) {
        const Operand is_nan =
            out.compute(Scalar::boolean, "setp.nan." + exact_type(source.type), {source, source});
        number = out.select(is_nan, literal(result, 0), number);
    }
    return kind == 's' ? wrapped(out, result, number) : number;
}

/// For `ex2` and `lg2`. GLSL has them only for floats, so a double gets a float's precision.
Operand approximate(Function& out, std::string_view name, const Operand& source) {
    const std::string opcode = fmt::format("{}.approx.ftz.f32", name);
    if (source.type == Scalar::f32) {
        return out.compute(Scalar::f32, opcode, {source});
    }
    const Operand single = resize_real(out, Scalar::f32, source);
    return resize_real(out, Scalar::f64, out.compute(Scalar::f32, opcode, {single}));
}

Operand word_of_double(Function& out, std::size_t index, const Operand& source) {
    const Operands words{out.new_register(Scalar::i32), out.new_register(Scalar::i32)};
    out.emit("mov.b64", {vector_of(words), out.in_register(source)});
    return words.at(index);
}

/// Each instruction that rounds names its rounding, or the assembler would fuse products and sums
/// as it likes. Our own contraction has chosen which to fuse.
Operand on_reals(Function& out, Op op, Scalar result, const Operands& operands) {
    const Operand& first = operands[0];
    const bool is_single = first.type == Scalar::f32;
    const auto apply = [&](std::string_view name) {
        return out.compute(result, fmt::format("{}.{}", name, real_suffix(first.type)), operands);
    };
    const auto round = [&](std::string_view mode) {
        return out.compute(
            result, fmt::format("cvt.{}.{}.{}", mode, real_suffix(result), exact_type(result)),
            operands);
    };
    switch (op) {
        case Op::add: return apply("add.rn");
        case Op::sub: return apply("sub.rn");
        case Op::mul: return apply("mul.rn");
        case Op::div: return apply("div.rn");
        case Op::fma:
        case Op::multiply_add: return apply("fma.rn");
        case Op::sqrt: return apply("sqrt.rn");
        case Op::reciprocal: return apply(is_single ? "rcp.approx" : "rcp.rn");
        case Op::inverse_sqrt:
            return is_single ? apply("rsqrt.approx")
                             : out.compute(result, "rcp.rn.f64", {apply("sqrt.rn")});
        case Op::exp2: return approximate(out, "ex2", first);
        case Op::log2: return approximate(out, "lg2", first);
        case Op::negate: return apply("neg");
        case Op::abs: return apply("abs");
        case Op::min: return apply("min");
        case Op::max: return apply("max");
        case Op::floor: return round("rmi");
        case Op::ceil: return round("rpi");
        case Op::trunc: return round("rzi");
        case Op::round_even: return round("rni");
        case Op::equal: return apply("setp.eq");
        case Op::less: return apply("setp.lt");
        case Op::less_equal: return apply("setp.le");
        case Op::to_signed: return to_integer(out, result, 's', first);
        case Op::to_unsigned: return to_integer(out, result, 'u', first);
        case Op::convert_float: return resize_real(out, result, first);
        case Op::to_half_bits: return out.compute(result, "cvt.rn.f16.f32", operands);
        case Op::low_word: return word_of_double(out, 0, first);
        case Op::high_word: return word_of_double(out, 1, first);
        default: has_no_instruction(op);
    }
}

}  // namespace

std::vector<Op> missing_operations() {
    using enum Op;
    return {sin,  cos,  tan,   asin,  acos,  atan,  atan2,   sinh,
            cosh, tanh, asinh, acosh, atanh, ldexp, exponent};
}

Operand compute(Function& out, Op op, Scalar result, const Operands& operands) {
    const Operand& first = operands[0];
    switch (op) {
        case Op::copy:
        case Op::bitcast: return copy_of(out, result, first);
        case Op::select: return out.select(first, operands[1], operands[2]);
        case Op::from_half_bits:
            return out.compute(result, "cvt.f32.f16", {out.in_register(first)});
        case Op::permute_bytes: return out.compute(result, "prmt.b32", operands);
        case Op::pair_umin:
        case Op::pair_umax:
            out.require(80, first_with_pairs);
            return out.compute(result, op == Op::pair_umin ? "min.u16x2" : "max.u16x2",
                               {out.in_register(first), out.in_register(operands[1])});
        case Op::double_from_words:
            return out.compute(result, "mov.b64",
                               {vector_of({out.in_register(first), out.in_register(operands[1])})});
        default: break;
    }
    if (ir::is_real(first.type)) {
        return on_reals(out, op, result, operands);
    }
    const Operand number = on_integers(out, op, result, operands);
    const bool may_not_fit = ir::info(op).has(OpInfo::rounds) || integer_kind_of(op) == 's';
    return may_not_fit ? wrapped(out, result, number) : number;
}

}  // namespace polyglaze::compiler::ptx
