#include "compiler/backends/llvm/exponentials.hpp"

#include <array>
#include <limits>
#include <span>

#include "compiler/backends/llvm/arithmetic.hpp"
#include "compiler/backends/llvm/shuffles.hpp"

// AVX-512 has instructions that split a float into exponent and mantissa and that join them, and
// which handle zeros, infinities and NaN. The other targets do that with integers.

namespace polyglaze::compiler::llvm {
namespace {

/// The coefficients start with that of the highest power.
Operand horner(Function& out, const Operand& x, std::span<const double> coefficients) {
    Operand sum = constant(x.type, coefficients[0]);
    for (const double coefficient : coefficients.subspan(1)) {
        sum = multiply_add(out, sum, x, constant(x.type, coefficient));
    }
    return sum;
}

/// For fractions from -1/2 to 1/2.
Operand exp2_of_fraction(Function& out, const Operand& fraction) {
    constexpr std::array coefficients{1.535336188e-4,
                                      1.339887440e-3,
                                      9.618437357e-3,
                                      5.550332471e-2,
                                      2.402264791e-1,
                                      6.931472029e-1,
                                      1.0};
    return horner(out, fraction, coefficients);
}

/// The logarithm of mantissa * 2^exponent, for a mantissa from 0.7 to 1.5. It sums the series of
/// 2 atanh(s) / ln 2.
Operand log2_of_parts(Function& out, const Operand& mantissa, const Operand& exponent) {
    constexpr std::array coefficients{0.3205988980, 0.4121985831, 0.5770780164, 0.9617966939,
                                      2.8853900818};
    const Operand below = out.binary("fsub", mantissa, 1);
    const Operand s = out.binary("fdiv", below, out.binary("fadd", mantissa, 1));
    return multiply_add(out, horner(out, out.binary("fmul", s, s), coefficients), s, exponent);
}

/// Calls an instruction on 16 floats, with all lanes active and the usual rounding.
template <class... Rest>
Operand avx512(Function& out, std::string_view name, const Operand& x, const Rest&... rest) {
    return out.call(x.type, fmt::format("llvm.x86.avx512.mask.{}.ps.512", name), x, rest...,
                    constant(x.type, 0), constant({Scalar::i16}, -1), int32(4));
}

Operand exp2_with_avx512(Function& out, const Operand& x) {
    constexpr int to_nearest_whole = 8;
    const Operand fraction = avx512(out, "reduce", x, int32(to_nearest_whole));
    const Operand power = exp2_of_fraction(out, fraction);
    return avx512(out, "scalef", power, out.binary("fsub", x, fraction));
}

Operand log2_with_avx512(Function& out, const Operand& x) {
    constexpr int from_three_quarters_or_nan_if_negative = 11;
    const Operand mantissa =
        avx512(out, "getmant", x, int32(from_three_quarters_or_nan_if_negative));
    const Operand exponent = avx512(out, "getexp", x);
    return log2_of_parts(out, mantissa,
                         out.binary("fsub", exponent, avx512(out, "getexp", mantissa)));
}

Operand exp2_with_integers(Function& out, const Operand& x) {
    const auto limit = [&](std::string_view beyond, const Operand& number, double bound) {
        return out.select(out.compare(beyond, number, bound), constant(x.type, bound), number);
    };
    const Operand bounded = limit("ogt", limit("olt", x, -127), 128.5);

    // Adding 1.5 * 2^23 rounds, and leaves the integer in the low bits. Two biases go with it.
    constexpr double shifter = (3 << 22) + 2 * 127;
    const Operand shifted = out.binary("fadd", bounded, shifter);
    Operand power =
        exp2_of_fraction(out, out.binary("fsub", bounded, out.binary("fsub", shifted, shifter)));

    // The exponent is applied as two factors, since 2^128 is not a float.
    const Operand both = out.bitcast(shifted, Scalar::i32);
    const Operand half = out.binary("lshr", both, 1);
    for (const Operand& biased : {half, out.binary("sub", both, half)}) {
        power = out.binary("fmul", power, out.bitcast(out.binary("shl", biased, 23), Scalar::f32));
    }
    return power;
}

Operand log2_with_integers(Function& out, const Operand& x) {
    constexpr int root_of_half = 0x3f3504f3;
    const Operand bits = out.bitcast(x, Scalar::i32);
    const Operand exponent = out.binary("ashr", out.binary("sub", bits, root_of_half), 23);
    const Operand mantissa =
        out.bitcast(out.binary("sub", bits, out.binary("shl", exponent, 23)), Scalar::f32);
    Operand result = log2_of_parts(out, mantissa, out.cast("sitofp", exponent, Scalar::f32));

    constexpr double infinity = std::numeric_limits<double>::infinity();
    result = out.select(out.compare("olt", x, infinity), result, x);
    result = out.select(out.compare("oeq", x, 0), constant(x.type, -infinity), result);
    return out.select(out.compare("olt", x, 0), constant_bits(x.type, ~0U), result);
}

}  // namespace

Operand write_exp2(Function& out, const Operand& x) {
    if (!out.has(hal::InstructionSet::avx512)) {
        return exp2_with_integers(out, x);
    }
    return for_each_register(out, x, 16,
                             [&](const Operand& part) { return exp2_with_avx512(out, part); });
}

Operand write_log2(Function& out, const Operand& x) {
    if (!out.has(hal::InstructionSet::avx512)) {
        return log2_with_integers(out, x);
    }
    return for_each_register(out, x, 16,
                             [&](const Operand& part) { return log2_with_avx512(out, part); });
}

}  // namespace polyglaze::compiler::llvm
