#include "compiler/backends/llvm/arithmetic.hpp"

#include <cmath>

#include "base/fail.hpp"
#include "compiler/backends/llvm/exponentials.hpp"
#include "compiler/backends/llvm/shuffles.hpp"

namespace polyglaze::compiler::llvm {
namespace {

using hal::InstructionSet;
using ir::Op;

/// The instruction for an operation that is exactly one binary instruction of LLVM.
std::string_view binary_instruction(Op op) {
    switch (op) {
        case Op::iadd: return "add";
        case Op::isub: return "sub";
        case Op::imul: return "mul";
        case Op::bit_and: return "and";
        case Op::bit_or: return "or";
        case Op::bit_xor: return "xor";
        case Op::add: return "fadd";
        case Op::sub: return "fsub";
        case Op::mul: return "fmul";
        case Op::div: return "fdiv";
        default: return {};
    }
}

std::string_view predicate_of(Op op) {
    switch (op) {
        case Op::sless: return "slt";
        case Op::uless: return "ult";
        case Op::iequal: return "eq";
        case Op::equal: return "oeq";
        case Op::less: return "olt";
        case Op::less_equal: return "ole";
        default: return {};
    }
}

std::string_view unary_intrinsic(Op op) {
    switch (op) {
        case Op::bit_count: return "ctpop";
        case Op::abs: return "fabs";
        case Op::floor: return "floor";
        case Op::ceil: return "ceil";
        case Op::trunc: return "trunc";
        case Op::round_even: return "rint";
        case Op::sqrt: return "sqrt";
        default: return {};
    }
}

Operand sign_bit(Type type) {
    return constant_bits(type, ir::Bits{1} << (bit_width(type.scalar) - 1));
}

/// Replaces the divisor by 1 where a CPU would trap: for 0, and for the least integer over -1.
Operand safe_divisor(Function& out, const Operand& a, const Operand& b, bool is_signed) {
    Operand traps = out.compare("eq", b, 0);
    if (is_signed) {
        const Operand is_least = out.compare("eq", a, sign_bit(a.type));
        traps = out.binary("or", traps, out.binary("and", is_least, out.compare("eq", b, -1)));
    }
    return out.select(traps, constant(b.type, 1), b);
}

Operand divide_integers(Function& out, Op op, const Operand& a, const Operand& b) {
    const bool is_signed = ir::info(op).has(ir::OpInfo::reads_signed);
    if (b.constant && ir::signed_of(b.scalar(), *b.constant) > 0) {
        return out.binary(ir::info(op).name, a, b);
    }
    const Operand divisor = safe_divisor(out, a, b, is_signed);
    if (std::max(a.lanes(), b.lanes()) == 1 || a.scalar() == Scalar::i64) {
        return out.binary(ir::info(op).name, a, divisor);
    }
    // No target divides vectors of integers, but the quotient of doubles is near enough.
    const std::string_view widen = is_signed ? "sitofp" : "uitofp";
    const Operand dividend = out.cast(widen, a, Scalar::f64);
    const Operand ratio = out.binary("fdiv", dividend, out.cast(widen, divisor, Scalar::f64));
    Operand quotient = out.cast(is_signed ? "fptosi" : "fptoui", ratio, a.scalar());
    if (op == Op::sdiv || op == Op::udiv) {
        return quotient;
    }
    return out.binary("sub", a, out.binary("mul", quotient, divisor));
}

/// The wider type may be `i128`, which `Type` lacks.
Operand high_product(Function& out, std::string_view extend, Type type, const Operands& factors) {
    const unsigned bits = bit_width(type.scalar);
    const std::string wide = type.lanes == 1 ? fmt::format("i{}", 2 * bits)
                                             : fmt::format("<{} x i{}>", type.lanes, 2 * bits);
    const auto widen = [&](const Operand& narrow) {
        return out.name("{} {} to {}", extend, out.broadcast(narrow, type.lanes), wide);
    };
    const std::string a = widen(factors[0]);
    const std::string b = widen(factors[1]);
    const std::string count = widen(constant(type, bits));
    const std::string product = out.name("mul {} {}, {}", wide, a, b);
    const std::string high = out.name("lshr {} {}, {}", wide, product, count);
    return out.emit(type, "trunc {} {} to {}", wide, high, type);
}

Operand shift(Function& out, std::string_view instruction, const Operand& a, const Operand& count) {
    const unsigned bits = bit_width(a.scalar());
    return out.binary(instruction, a,
                      count.constant ? constant_bits(count.type, *count.constant % bits)
                                     : out.binary("and", count, bits - 1));
}

/// AVX-512's instruction for ranges ignores a quiet NaN on either side, and puts -0 before 0.
Operand min_or_max_by_range(Function& out, bool is_min, const Operand& a, const Operand& b) {
    const std::uint32_t lanes = std::max(a.lanes(), b.lanes());
    const Type type{Scalar::f32, lanes <= 4 ? 4U : 16U};
    const Operand mode = int32(is_min ? 4 : 5);
    Operands parts = split(out, out.broadcast(a, lanes), type.lanes);
    const Operands others = split(out, out.broadcast(b, lanes), type.lanes);
    for (std::size_t i = 0; i < parts.size(); ++i) {
        parts[i] = type.lanes == 4
                       ? out.call(type, "llvm.x86.avx512.mask.range.ps.128", parts[i], others[i],
                                  mode, constant(type, 0), constant({Scalar::i8}, -1))
                       : out.call(type, "llvm.x86.avx512.mask.range.ps.512", parts[i], others[i],
                                  mode, constant(type, 0), constant({Scalar::i16}, -1), int32(4));
    }
    return concatenate(out, std::move(parts), lanes);
}

/// x86's minimum and maximum give their second operand if the two are equal or either is NaN.
Operand min_or_max(Function& out, Op op, const Operand& a, const Operand& b) {
    const bool is_min = op == Op::min || op == Op::finite_min;
    if (out.is_neon()) {
        return out.intrinsic(is_min ? "minnum" : "maxnum", a, b);
    }
    const auto choose = [&](const Operand& first, const Operand& second) {
        return out.select(out.compare(is_min ? "olt" : "ogt", first, second), first, second);
    };
    const auto magnitude = [](const Operand& x) {
        return x.constant ? std::abs(ir::real_of(x.scalar(), *x.constant)) : std::nan("");
    };
    // The usual instructions give the same if the second operand is such a constant.
    const bool is_plain_bound = magnitude(b) > 0 || (!is_min && b.constant == 0);
    if (out.has(InstructionSet::avx512) && a.scalar() == Scalar::f32 && !is_plain_bound) {
        return min_or_max_by_range(out, is_min, a, b);
    }
    if (op == Op::finite_min || op == Op::finite_max || magnitude(b) >= 0) {
        return choose(a, b);
    }
    if (magnitude(a) > 0) {  // The order decides only between zeros of unlike signs.
        return choose(b, a);
    }
    const Operand chosen = choose(a, b);
    return out.select(out.compare("ord", b, b), chosen, a);
}

/// x86 gives the least integer for NaN and for any number that is out of range.
Operand x86_float_to_int(Function& out, const Operand& x) {
    const Type type{Scalar::i32, out.register_lanes(Scalar::i32)};
    return for_each_register(out, x, type.lanes, [&](const Operand& part) {
        if (out.has(InstructionSet::avx512)) {
            return out.call(type, "llvm.x86.avx512.mask.cvttps2dq.512", part, constant(type, 0),
                            constant({Scalar::i16}, -1), int32(4));
        }
        const bool has_avx = out.has(InstructionSet::avx2);
        return out.call(type, has_avx ? "llvm.x86.avx.cvtt.ps2dq.256" : "llvm.x86.sse2.cvttps2dq",
                        part);
    });
}

/// LLVM's saturating conversion would handle one lane at a time on x86.
Operand saturate_to_integer(Function& out, const Operand& x, Scalar to, bool is_signed) {
    const Type type{to, x.lanes()};
    const std::string_view convert = is_signed ? "fptosi" : "fptoui";
    if (out.is_neon()) {
        return out.call(
            type, fmt::format("llvm.{}.sat.{}.{}", convert, type.suffix(), x.type.suffix()), x);
    }
    const double end = std::exp2(bit_width(to) - (is_signed ? 1 : 0));
    const bool is_one_instruction =
        is_signed && x.lanes() > 1 && x.scalar() == Scalar::f32 && to == Scalar::i32;
    const Operand least = constant(x.type, is_signed ? -end : 0);
    Operand whole = is_one_instruction ? x86_float_to_int(out, x)
                                       : out.cast(convert, min_or_max(out, Op::max, x, least), to);
    if (is_signed) {
        whole = out.select(out.compare("ord", x, x), whole, constant(type, 0));
    }
    const Operand greatest = constant_bits(type, is_signed ? ~*sign_bit(type).constant : ~0ULL);
    return out.select(out.compare("oge", x, end), greatest, whole);
}

Operand convert(Function& out, Op op, Scalar to, const Operand& x) {
    const bool narrows = bit_width(to) < bit_width(x.scalar());
    switch (op) {
        case Op::bitcast: return out.bitcast(x, to);
        case Op::from_signed: return out.cast("sitofp", x, to);
        case Op::from_unsigned: return out.cast("uitofp", x, to);
        case Op::to_signed: return saturate_to_integer(out, x, to, true);
        case Op::to_unsigned: return saturate_to_integer(out, x, to, false);
        case Op::convert_float: return out.cast(narrows ? "fptrunc" : "fpext", x, to);
        case Op::convert_unsigned: return out.resize(x, to);
        case Op::convert_signed: return out.cast(narrows ? "trunc" : "sext", x, to);
        case Op::to_half_bits:
            return out.resize(out.bitcast(out.cast("fptrunc", x, Scalar::f16), Scalar::i16), to);
        case Op::from_half_bits:
            return out.cast("fpext", out.bitcast(out.resize(x, Scalar::i16), Scalar::f16), to);
        case Op::low_word: return out.resize(out.bitcast(x, Scalar::i64), to);
        case Op::high_word:
            return out.resize(out.binary("lshr", out.bitcast(x, Scalar::i64), 32), to);
        default:
            base::fail(ErrorCode::internal, "'{}' should have been expanded", ir::info(op).name);
    }
}

Operand compute_unary(Function& out, Op op, Type result, const Operand& x) {
    if (const std::string_view name = unary_intrinsic(op); !name.empty()) {
        return out.intrinsic(name, x);
    }
    switch (op) {
        case Op::copy:
        case Op::arithmetic_fence: return x;
        case Op::leading_zeros:
            return out.call(x.type, fmt::format("llvm.ctlz.{}", x.type.suffix()), x,
                            constant({Scalar::boolean}, 0));
        case Op::negate: return out.emit(x.type, "fneg {}", x);
        case Op::reciprocal: return out.binary("fdiv", constant(x.type, 1), x);
        case Op::inverse_sqrt:
            return out.binary("fdiv", constant(x.type, 1), out.intrinsic("sqrt", x));
        case Op::exp2:
        case Op::log2: {
            const Operand single = convert(out, Op::convert_float, Scalar::f32, x);
            return convert(out, Op::convert_float, x.scalar(),
                           op == Op::exp2 ? write_exp2(out, single) : write_log2(out, single));
        }
        case Op::any_lane: return any_lane(out, x);
        case Op::lane_bits: return lane_bits(out, x);
        case Op::first_lane: return out.lane(x, 0);
        case Op::reverse_lanes:
            return shuffle(out, x, x.lanes(), [&](auto lane) { return x.lanes() - 1 - lane; });
        default: return convert(out, op, result.scalar, x);
    }
}

Operand compute_binary(Function& out, Op op, Type result, const Operands& operands) {
    const Operand& a = operands[0];
    const Operand& b = operands[1];
    if (const std::string_view instruction = binary_instruction(op); !instruction.empty()) {
        return out.binary(instruction, a, b);
    }
    if (const std::string_view predicate = predicate_of(op); !predicate.empty()) {
        return out.compare(predicate, a, b);
    }
    switch (op) {
        case Op::sdiv:
        case Op::udiv:
        case Op::srem:
        case Op::urem: return divide_integers(out, op, a, b);
        case Op::smul_high: return high_product(out, "sext", result, operands);
        case Op::umul_high: return high_product(out, "zext", result, operands);
        case Op::smin:
        case Op::smax:
        case Op::umin:
        case Op::umax: return out.intrinsic(ir::info(op).name, a, b);
        case Op::shift_left: return shift(out, "shl", a, b);
        case Op::shift_right_logical: return shift(out, "lshr", a, b);
        case Op::shift_right_arithmetic: return shift(out, "ashr", a, b);
        case Op::min:
        case Op::max:
        case Op::finite_min:
        case Op::finite_max: return min_or_max(out, op, a, b);
        case Op::double_from_words: {
            const Operand high = out.binary("shl", out.resize(b, Scalar::i64), 32);
            return out.bitcast(out.binary("or", out.resize(a, Scalar::i64), high), Scalar::f64);
        }
        default:
            base::fail(ErrorCode::internal, "'{}' should have been expanded", ir::info(op).name);
    }
}

}  // namespace

std::vector<Op> missing_operations(InstructionSet instructions) {
    using enum Op;
    std::vector<Op> missing{sin,  cos,  tan,   asin,  acos,  atan,  atan2,   sinh,
                            cosh, tanh, asinh, acosh, atanh, ldexp, exponent};
    if (instructions == InstructionSet::sse2) {
        for (const Op op : {floor, ceil, trunc, round_even, fma, to_half_bits, from_half_bits}) {
            missing.push_back(op);
        }
    }
    return missing;
}

Operand compute(Function& out, Op op, Type result, const Operands& operands) {
    switch (op) {
        case Op::lane_numbers: return ramp(result.lanes, 1);
        case Op::read_lane:
            return out.emit(result, "extractelement {}, {}", operands[0], operands[1]);
        case Op::shift_lanes:
            return shift_lanes(out, operands[0], operands[1], operands[2].constant.value());
        case Op::select: return out.select(operands[0], operands[1], operands[2]);
        case Op::fma:
        case Op::multiply_add: return multiply_add(out, operands[0], operands[1], operands[2]);
        default:
            return operands.size() == 1 ? compute_unary(out, op, result, operands[0])
                                        : compute_binary(out, op, result, operands);
    }
}

Operand multiply_add(Function& out, const Operand& a, const Operand& b, const Operand& c) {
    if (out.instructions() == InstructionSet::sse2) {
        return out.binary("fadd", out.binary("fmul", a, b), c);
    }
    return out.intrinsic("fma", a, b, c);
}

}  // namespace polyglaze::compiler::llvm
