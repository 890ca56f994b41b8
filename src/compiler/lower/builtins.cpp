#include "compiler/lower/builtins.hpp"

#include <spirv/unified1/GLSL.std.450.h>

#include <cstdint>
#include <numbers>
#include <optional>

#include "base/fail.hpp"
#include "compiler/lower/linear_algebra.hpp"

namespace polyglaze::compiler {
namespace {

using ir::Op;
using ir::Scalar;

/// The IR operation for a function that needs no formula.
std::optional<Op> primitive_for(std::uint32_t function) {
    static constexpr std::array<std::pair<GLSLstd450, Op>, 30> primitives{{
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
    }};
    for (const auto& [name, op] : primitives) {
        if (name == function) {
            return op;
        }
    }
    return std::nullopt;
}

Number sign(Number x) {
    const Number unless_positive = select(x < 0, x.literal(-1), 0);
    return select(x > 0, 1, unless_positive);
}

/// The exponent of `ldexp` may be an integer of any size.
Number exponent_as_word(Number exponent) {
    if (exponent.type() == Scalar::i64) {
        return resized(clamp(exponent, INT32_MIN, INT32_MAX), Scalar::i32);
    }
    return exponent.type() == Scalar::i32 ? exponent : exponent.to(Scalar::i32, Op::convert_signed);
}

Number smoothstep(Number low, Number high, Number x) {
    const Number t = clamp((x - low) / (high - low), 0, 1);
    return t * t * (3 - t * 2);
}

/// Lowers one component of a function that works component by component.
Number lower_component(std::uint32_t function, const Numbers& arguments) {
    const Number x = arguments[0];
    if (const auto op = primitive_for(function)) {
        if (arguments.size() == 3) {
            return x.apply(*op, arguments[1], arguments[2]);
        }
        return arguments.size() == 2 ? x.apply(*op, arguments[1]) : x.apply(*op);
    }
    switch (function) {
        case GLSLstd450Ldexp: return x.apply(Op::ldexp, exponent_as_word(arguments[1]));
        case GLSLstd450SAbs: return abs(x);
        case GLSLstd450FSign:
        case GLSLstd450SSign: return sign(x);
        case GLSLstd450Fract: return x - floor(x);
        case GLSLstd450Radians: return x * (std::numbers::pi / 180);
        case GLSLstd450Degrees: return x * (180 / std::numbers::pi);
        case GLSLstd450Pow: return pow(x, arguments[1]);
        case GLSLstd450Exp: return exp(x);
        case GLSLstd450Log: return log(x);
        case GLSLstd450NMin: return min(x, arguments[1]);
        case GLSLstd450NMax: return max(x, arguments[1]);
        case GLSLstd450NClamp:
        case GLSLstd450SClamp:
        case GLSLstd450FClamp: return clamp(x, arguments[1], arguments[2]);
        case GLSLstd450UClamp: return x.apply(Op::umax, arguments[1]).apply(Op::umin, arguments[2]);
        case GLSLstd450FMix: return mix(x, arguments[1], arguments[2]);
        case GLSLstd450Step: return select(arguments[1] < x, x.literal(0), 1);
        case GLSLstd450SmoothStep: return smoothstep(x, arguments[1], arguments[2]);
        case GLSLstd450FindILsb: return highest_bit(x & -x);
        case GLSLstd450FindUMsb: return highest_bit(x);
        case GLSLstd450FindSMsb:
            return highest_bit(x ^
                               x.apply(Op::shift_right_arithmetic, ir::bit_width(x.type()) - 1));
        default:
            base::fail(ErrorCode::unsupported, "the GLSL.std.450 function {} is not supported",
                       function);
    }
}

Number length(const Numbers& vector) {
    return vector.size() == 1 ? abs(vector[0]) : sqrt(dot(vector, vector));
}

Numbers refract(const Numbers& incident, const Numbers& normal, Number given_ratio) {
    const Number cosine = dot(normal, incident);
    const Number ratio = given_ratio.to(cosine.type(), Op::convert_float);
    const Number k = 1 - ratio * ratio * (1 - cosine * cosine);
    const Numbers bent =
        difference(scaled(incident, ratio), scaled(normal, ratio * cosine + sqrt(k)));
    return ir::map_components({bent}, [&](const Numbers& x) { return select(k < 0, 0, x[0]); });
}

Numbers face_forward(const Numbers& normal, const Numbers& incident, const Numbers& reference) {
    const Number facing = dot(reference, incident) < 0;
    return ir::map_components({normal},
                              [&](const Numbers& x) { return select(facing, x[0], -x[0]); });
}

/// `frexp` if `into_exponent`, else `modf`. Gives the first results of all components, then the
/// second results.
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

enum class CodeKind { unorm, snorm, half };

Number encode_component(Number x, int bits, CodeKind kind) {
    if (kind == CodeKind::half) {
        return half_code(x);
    }
    return kind == CodeKind::unorm ? unorm_code(x, bits) : snorm_code(x, bits);
}

Number decode_component(Number code, int bits, CodeKind kind) {
    if (kind == CodeKind::half) {
        return from_half_code(code);
    }
    if (kind == CodeKind::unorm) {
        return from_unorm_code(code, bits);
    }
    const Number extended = (code << (32 - bits)).apply(Op::shift_right_arithmetic, 32 - bits);
    return clamp(to_float(extended) / ((1 << (bits - 1)) - 1), -1, 1);
}

Numbers pack_vector(const Numbers& vector, CodeKind kind) {
    const int bits = 32 / static_cast<int>(vector.size());
    const auto code_of = [&](const Numbers& x) { return encode_component(x[0], bits, kind); };
    return pack_codes(ir::map_components({vector}, code_of), bits);
}

Numbers unpack_vector(Number word, int bits, CodeKind kind) {
    const auto value_of = [&](const Numbers& code) {
        return decode_component(code[0], bits, kind);
    };
    return ir::map_components({ir::unpack_codes({word}, bits)}, value_of);
}

Numbers lower_function(std::uint32_t function, const std::vector<Numbers>& arguments) {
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
        case GLSLstd450PackUnorm2x16: return pack_vector(x, CodeKind::unorm);
        case GLSLstd450PackSnorm4x8:
        case GLSLstd450PackSnorm2x16: return pack_vector(x, CodeKind::snorm);
        case GLSLstd450PackHalf2x16: return pack_vector(x, CodeKind::half);
        case GLSLstd450PackDouble2x32: return {x[0].to(Scalar::f64, Op::double_from_words, x[1])};
        case GLSLstd450UnpackUnorm4x8: return unpack_vector(x[0], 8, CodeKind::unorm);
        case GLSLstd450UnpackUnorm2x16: return unpack_vector(x[0], 16, CodeKind::unorm);
        case GLSLstd450UnpackSnorm4x8: return unpack_vector(x[0], 8, CodeKind::snorm);
        case GLSLstd450UnpackSnorm2x16: return unpack_vector(x[0], 16, CodeKind::snorm);
        case GLSLstd450UnpackHalf2x16: return unpack_vector(x[0], 16, CodeKind::half);
        case GLSLstd450UnpackDouble2x32: return words_of(x[0]);
        default:
            return map_components(arguments, [&](const Numbers& scalars) {
                return lower_component(function, scalars);
            });
    }
}

}  // namespace

Numbers lower_builtin(std::uint32_t function, std::vector<Numbers> arguments,
                      const std::vector<Scalar>& result_types) {
    // A formula on halves would round, and might overflow, at each step.
    for (Numbers& argument : arguments) {
        for (Number& x : argument) {
            x = x.type() == Scalar::f16 && !primitive_for(function) ? resized(x, Scalar::f32) : x;
        }
    }
    Numbers results = lower_function(function, arguments);
    for (std::size_t i = 0; i < results.size(); ++i) {
        const Scalar type = result_types.at(i);
        if (results[i].type() != type) {
            results[i] =
                results[i].to(type, is_real(type) ? Op::convert_float : Op::convert_signed);
        }
    }
    return results;
}

}  // namespace polyglaze::compiler
