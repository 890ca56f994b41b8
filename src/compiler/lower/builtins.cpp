#include "compiler/lower/builtins.hpp"

#include <spirv/unified1/GLSL.std.450.h>

#include <numbers>
#include <optional>

#include "base/fail.hpp"
#include "compiler/lower/linear_algebra.hpp"

namespace polyglaze::compiler {
namespace {

using ir::Op;
using ir::Scalar;

/// The functions that are primitives.
std::optional<Op> primitive_for(std::uint32_t function) {
    static constexpr std::array<std::pair<GLSLstd450, Op>, 31> primitives{{
        {GLSLstd450Round, Op::round_even},
        {GLSLstd450RoundEven, Op::round_even},
        {GLSLstd450Trunc, Op::trunc},
        {GLSLstd450FAbs, Op::abs},
        {GLSLstd450Floor, Op::floor},
        {GLSLstd450Ceil, Op::ceil},
        {GLSLstd450Sin, Op::sin},
        {GLSLstd450Cos, Op::cos},
        {GLSLstd450Tan, Op::tan},
        {GLSLstd450Asin, Op::asin},
        {GLSLstd450Acos, Op::acos},
        {GLSLstd450Atan, Op::atan},
        {GLSLstd450Sinh, Op::sinh},
        {GLSLstd450Cosh, Op::cosh},
        {GLSLstd450Tanh, Op::tanh},
        {GLSLstd450Asinh, Op::asinh},
        {GLSLstd450Acosh, Op::acosh},
        {GLSLstd450Atanh, Op::atanh},
        {GLSLstd450Atan2, Op::atan2},
        {GLSLstd450Exp2, Op::exp2},
        {GLSLstd450Log2, Op::log2},
        {GLSLstd450Sqrt, Op::sqrt},
        {GLSLstd450InverseSqrt, Op::inverse_sqrt},
        {GLSLstd450FMin, Op::min},
        {GLSLstd450UMin, Op::umin},
        {GLSLstd450SMin, Op::smin},
        {GLSLstd450FMax, Op::max},
        {GLSLstd450UMax, Op::umax},
        {GLSLstd450SMax, Op::smax},
        {GLSLstd450Fma, Op::fma},
        {GLSLstd450Ldexp, Op::ldexp},
    }};
    for (const auto& [name, op] : primitives) {
        if (name == function) {
            return op;
        }
    }
    return std::nullopt;
}

Number clamp(Number x, auto low, auto high) {
    return x.apply(Op::max, low).apply(Op::min, high);
}

Number sign(Number x) {
    const Number unless_positive = (x < 0).choose(x.literal(-1), x.literal(0));
    return (x > 0).choose(x.literal(1), unless_positive);
}

Number highest_bit(Number x) {
    return x.literal(31) - x.apply(Op::leading_zeros);
}

Number smoothstep(Number low, Number high, Number x) {
    const Number t = clamp((x - low) / (high - low), 0, 1);
    return t * t * (t.literal(3) - t * 2);
}

/// The functions that treat each component alike.
Number lower_component(std::uint32_t function, const Numbers& arguments) {
    const Number x = arguments[0];
    if (const auto op = primitive_for(function)) {
        if (arguments.size() == 3) {
            return x.apply(*op, arguments[1], arguments[2]);
        }
        return arguments.size() == 2 ? x.apply(*op, arguments[1]) : x.apply(*op);
    }
    switch (function) {
        case GLSLstd450SAbs: return x.apply(Op::smax, -x);
        case GLSLstd450FSign:
        case GLSLstd450SSign: return sign(x);
        case GLSLstd450Fract: return x - x.apply(Op::floor);
        case GLSLstd450Radians: return x * (std::numbers::pi / 180);
        case GLSLstd450Degrees: return x * (180 / std::numbers::pi);
        case GLSLstd450Pow: return (x.apply(Op::log2) * arguments[1]).apply(Op::exp2);
        case GLSLstd450Exp: return (x * std::numbers::log2e).apply(Op::exp2);
        case GLSLstd450Log: return x.apply(Op::log2) * std::numbers::ln2;
        case GLSLstd450NMin: return x.apply(Op::min, arguments[1]);
        case GLSLstd450NMax: return x.apply(Op::max, arguments[1]);
        case GLSLstd450NClamp:
        case GLSLstd450FClamp: return clamp(x, arguments[1], arguments[2]);
        case GLSLstd450UClamp: return x.apply(Op::umax, arguments[1]).apply(Op::umin, arguments[2]);
        case GLSLstd450SClamp: return x.apply(Op::smax, arguments[1]).apply(Op::smin, arguments[2]);
        case GLSLstd450FMix: return x * (x.literal(1) - arguments[2]) + arguments[1] * arguments[2];
        case GLSLstd450Step: return (arguments[1] < x).choose(x.literal(0), x.literal(1));
        case GLSLstd450SmoothStep: return smoothstep(x, arguments[1], arguments[2]);
        case GLSLstd450FindILsb: return highest_bit(x & -x);
        case GLSLstd450FindUMsb: return highest_bit(x);
        case GLSLstd450FindSMsb: return highest_bit(x ^ x.apply(Op::shift_right_arithmetic, 31));
        default:
            base::fail(ErrorCode::unsupported, "the GLSL.std.450 function {} is not supported",
                       function);
    }
}

Number length(const Numbers& vector) {
    return vector.size() == 1 ? vector[0].apply(Op::abs) : dot(vector, vector).apply(Op::sqrt);
}

Numbers refract(const Numbers& incident, const Numbers& normal, Number given_ratio) {
    const Number cosine = dot(normal, incident);
    const Number ratio = given_ratio.to(cosine.type(), Op::convert_float);
    const Number one = cosine.literal(1);
    const Number k = one - ratio * ratio * (one - cosine * cosine);
    const Numbers bent =
        difference(scaled(incident, ratio), scaled(normal, ratio * cosine + k.apply(Op::sqrt)));
    return map_components({bent},
                          [&](const Numbers& x) { return (k < 0).choose(k.literal(0), x[0]); });
}

Numbers face_forward(const Numbers& normal, const Numbers& incident, const Numbers& reference) {
    const Number facing = dot(reference, incident) < 0;
    return map_components({normal}, [&](const Numbers& x) { return facing.choose(x[0], -x[0]); });
}

/// The first results of all components, then the second.
Numbers split(const Numbers& vector, bool into_exponent) {
    Numbers firsts;
    Numbers seconds;
    for (const Number x : vector) {
        const Number second = into_exponent ? x.to(Scalar::i32, Op::exponent) : x.apply(Op::trunc);
        firsts.push_back(into_exponent ? x.apply(Op::ldexp, -second) : x - second);
        seconds.push_back(second);
    }
    firsts.insert(firsts.end(), seconds.begin(), seconds.end());
    return firsts;
}

enum class Packing { unsigned_normalized, signed_normalized, half };

double largest_code(Packing packing, int bits) {
    return (1 << (packing == Packing::signed_normalized ? bits - 1 : bits)) - 1;
}

Numbers pack(const Numbers& vector, Packing packing) {
    const int bits = 32 / static_cast<int>(vector.size());
    const auto code_of = [&](Number x) {
        if (packing == Packing::half) {
            return x.to(Scalar::i32, Op::to_half_bits);
        }
        const Number unit = clamp(x, packing == Packing::signed_normalized ? -1 : 0, 1);
        // Adding 1.5 * 2^23 rounds to a whole number and leaves it in the low bits, with none of
        // the conversions that a GPU is slow at.
        const Number shifted = unit * largest_code(packing, bits) + (3 << 22);
        return shifted.to(Scalar::i32, Op::bitcast) & ((1 << bits) - 1);
    };
    Number word = code_of(vector[0]);
    for (int i = 1; i * bits < 32; ++i) {
        word = word | (code_of(vector[i]) << (i * bits));
    }
    return {word};
}

Numbers unpack(Number word, int bits, Packing packing) {
    Numbers vector;
    for (int shift = 0; shift < 32; shift += bits) {
        const Number code = (word >> shift) & ((1 << bits) - 1);
        if (packing == Packing::half) {
            vector.push_back(code.to(Scalar::f32, Op::from_half_bits));
        } else if (packing == Packing::unsigned_normalized) {
            vector.push_back(code.to(Scalar::f32, Op::from_unsigned) *
                             (1 / largest_code(packing, bits)));
        } else {
            const Number extended =
                (code << (32 - bits)).apply(Op::shift_right_arithmetic, 32 - bits);
            const Number real = extended.to(Scalar::f32, Op::from_signed);
            vector.push_back(clamp(real / largest_code(packing, bits), -1, 1));
        }
    }
    return vector;
}

}  // namespace

Numbers lower_builtin(std::uint32_t function, const std::vector<Numbers>& arguments) {
    const Numbers& x = arguments[0];
    switch (function) {
        case GLSLstd450Length: return {length(x)};
        case GLSLstd450Distance: return {length(difference(x, arguments[1]))};
        case GLSLstd450Cross: return cross(x, arguments[1]);
        case GLSLstd450Normalize: return scaled(x, dot(x, x).apply(Op::inverse_sqrt));
        case GLSLstd450FaceForward: return face_forward(x, arguments[1], arguments[2]);
        case GLSLstd450Reflect:
            return difference(x, scaled(arguments[1], dot(arguments[1], x) * 2));
        case GLSLstd450Refract: return refract(x, arguments[1], arguments[2][0]);
        case GLSLstd450Determinant: return {determinant(x)};
        case GLSLstd450MatrixInverse: return inverse(x);
        case GLSLstd450Modf:
        case GLSLstd450ModfStruct: return split(x, false);
        case GLSLstd450Frexp:
        case GLSLstd450FrexpStruct: return split(x, true);
        case GLSLstd450PackUnorm4x8:
        case GLSLstd450PackUnorm2x16: return pack(x, Packing::unsigned_normalized);
        case GLSLstd450PackSnorm4x8:
        case GLSLstd450PackSnorm2x16: return pack(x, Packing::signed_normalized);
        case GLSLstd450PackHalf2x16: return pack(x, Packing::half);
        case GLSLstd450PackDouble2x32: return {x[0].to(Scalar::f64, Op::double_from_words, x[1])};
        case GLSLstd450UnpackUnorm4x8: return unpack(x[0], 8, Packing::unsigned_normalized);
        case GLSLstd450UnpackUnorm2x16: return unpack(x[0], 16, Packing::unsigned_normalized);
        case GLSLstd450UnpackSnorm4x8: return unpack(x[0], 8, Packing::signed_normalized);
        case GLSLstd450UnpackSnorm2x16: return unpack(x[0], 16, Packing::signed_normalized);
        case GLSLstd450UnpackHalf2x16: return unpack(x[0], 16, Packing::half);
        case GLSLstd450UnpackDouble2x32: return words_of(x[0]);
        default:
            return map_components(arguments, [&](const Numbers& scalars) {
                return lower_component(function, scalars);
            });
    }
}

}  // namespace polyglaze::compiler
