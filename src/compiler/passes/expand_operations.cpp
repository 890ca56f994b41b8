#include "compiler/passes/expand_operations.hpp"

#include <algorithm>
#include <limits>
#include <numbers>
#include <utility>

#include "base/fail.hpp"
#include "compiler/dsl/math.hpp"

namespace polyglaze::ir {
namespace formulas {
namespace {

using std::numbers::pi;

constexpr double infinity = std::numeric_limits<double>::infinity();

/// The word that holds the sign and the exponent.
Number top_word(Number x) {
    return words_of(x).back();
}

Number has_sign_bit(Number x) {
    return top_word(x) < 0;
}

/// Gives a magnitude the sign of `x`.
Number signed_like(Number x, Number magnitude) {
    return select(has_sign_bit(x), -magnitude, magnitude);
}

/// The coefficients start with that of the highest power.
Number polynomial(Number x, std::initializer_list<double> coefficients) {
    Number sum = x.literal(*coefficients.begin());
    for (const double coefficient : std::span(coefficients).subspan(1)) {
        sum = sum.apply(Op::multiply_add, x, coefficient);
    }
    return sum;
}

/// x + x^3 * polynomial(x^2).
Number odd_series(Number x, std::initializer_list<double> coefficients) {
    return (x * x * polynomial(x * x, coefficients)).apply(Op::multiply_add, x, x);
}

/// x - quarters * pi / 2, with pi / 2 as the sum of three floats. This is Cody and Waite's method.
Number without_quarter_turns(Number x, Number quarters) {
    for (const double part : {0x1.921fb6p0, -0x1.777a5cp-25, -0x1.ee59dap-50}) {
        x = quarters.apply(Op::fma, -part, x);
    }
    return x;
}

/// An angle as whole quarter turns, and the sine and cosine of the rest. The rest must be precise
/// also for a large angle, since hash functions take the sines of those.
struct Angle {
    Number quarters;
    Number sine;
    Number cosine;

    static Angle of(Number quarters, Number rest) {
        return {quarters, odd_series(rest, {1.0 / 362880, -1.0 / 5040, 1.0 / 120, -1.0 / 6}),
                polynomial(rest * rest, {1.0 / 40320, -1.0 / 720, 1.0 / 24, -1.0 / 2, 1})};
    }

    static Angle reduced_in_doubles(Number x) {
        const Number turns = resized(x, Scalar::f64) * (2 / pi);
        const Number whole = round_even(turns);
        return of(words_of(whole + 0x1.8p52)[0], resized((turns - whole) * (pi / 2), Scalar::f32));
    }

    /// A float cannot count the quarter turns of a large angle, so that first loses whole turns.
    /// Beyond 2^40 or so the result is only sure to lie between -1 and 1.
    static Angle reduced_in_floats(Number x) {
        constexpr double shifter = 0x1.8p23;  // Adding it moves a whole number to the low bits.
        const Number turns = select(abs(x) > 0x1p16, round_even(x * (0.5 / pi)), 0);
        const Number small = without_quarter_turns(x, 4 * turns);
        const Number quarters = round_even(small * (2 / pi));
        const Number rest = without_quarter_turns(small, quarters);
        return of(float_bits(quarters + shifter), select(abs(rest) > 1, 0, rest));
    }

    Number sine_after(int more_quarters) const {
        const Number all = quarters + more_quarters;
        const Number folded = select((all & 1).equals(0), sine, cosine);
        return select((all & 2).equals(0), folded, -folded);
    }
};

Number arc_tangent(Number y, Number x) {
    const Number is_steep = abs(y) > abs(x);
    const Number ratio = select(is_steep, abs(x), abs(y)) / select(is_steep, abs(y), abs(x));
    // The quotient of two zeros or of two infinities would be NaN.
    const Number slope = select(abs(x).equals(abs(y)), select(x.equals(0), 0, x.literal(1)), ratio);
    const Number octant = odd_series(  // A minimax fit from 0 to 1.
        slope, {2.920686038e-3, -1.636790503e-2, 4.321182648e-2, -7.552211644e-2, 1.066600353e-1,
                -1.421105506e-1, 1.999377281e-1, -3.333315274e-1});
    const Number quadrant = select(is_steep, pi / 2 - octant, octant);
    return signed_like(y, select(has_sign_bit(x), pi - quadrant, quadrant));
}

/// sqrt(1 - x^2).
Number other_leg(Number x) {
    return sqrt((1 - x) * (1 + x));
}

/// e^|x| / 2, which overflows no earlier than `sinh` and `cosh` do.
Number half_exponential(Number x) {
    return exp2(abs(x) * std::numbers::log2e - 1);
}

Number hyperbolic_sine(Number x) {
    const Number half = half_exponential(x);
    return select(abs(x) < 0.5, odd_series(x, {1.0 / 5040, 1.0 / 120, 1.0 / 6}),
                  signed_like(x, half - 0.25 / half));
}

Number hyperbolic_cosine(Number x) {
    const Number half = half_exponential(x);
    return half + 0.25 / half;
}

/// log(1 + x). For small x it is the series of 2 * atanh(x / (2 + x)), since the sum would lose
/// digits, and a GPU's logarithm has few near 1.
Number log_of_successor(Number x) {
    const Number series =
        2 * odd_series(x / (x + 2), {1.0 / 13, 1.0 / 11, 1.0 / 9, 1.0 / 7, 1.0 / 5, 1.0 / 3});
    return select(abs(x) < 0.5, series, log(x + 1));
}

Number area_sine(Number x) {
    const Number a = abs(x);
    const Number excess = select(a > 1e8, a, a * a / (1 + sqrt(a * a + 1)));
    return signed_like(x, log_of_successor(a + excess));
}

/// For operands that are floats. `y` is the second operand of `atan2`.
Number transcendental(Op op, Number x, Number y, bool has_fast_doubles) {
    const auto angle = has_fast_doubles ? Angle::reduced_in_doubles : Angle::reduced_in_floats;
    switch (op) {
        case Op::sin: return angle(x).sine_after(0);
        case Op::cos: return angle(x).sine_after(1);
        case Op::tan: return angle(x).sine_after(0) / angle(x).sine_after(1);
        case Op::asin: return arc_tangent(x, other_leg(x));
        case Op::acos: return arc_tangent(other_leg(x), x);
        case Op::atan: return arc_tangent(x, x.literal(1));
        case Op::atan2: return arc_tangent(x, y);
        case Op::sinh: return hyperbolic_sine(x);
        case Op::cosh: return hyperbolic_cosine(x);
        case Op::tanh:
            return select(abs(x) > 10, signed_like(x, x.literal(1)),
                          hyperbolic_sine(x) / hyperbolic_cosine(x));
        case Op::asinh: return area_sine(x);
        case Op::acosh: return log_of_successor((x - 1) + sqrt(x - 1) * sqrt(x + 1));
        case Op::atanh: return signed_like(x, 0.5 * log_of_successor(2 * abs(x) / (1 - abs(x))));
        default: base::fail(ErrorCode::internal, "'{}' has no formula", info(op).name);
    }
}

/// From the shifter on, all numbers are whole, so adding it rounds.
Number rounded(Op op, Number x) {
    const double shifter = x.type() == Scalar::f64 ? 0x1p52 : 0x1p23;
    const Number nearest = select(abs(x) < shifter, abs(x) + shifter - shifter, abs(x));
    const Number down = select(nearest > abs(x), nearest - 1, nearest);
    const Number up = select(nearest < abs(x), nearest + 1, nearest);
    switch (op) {
        case Op::floor: return select(has_sign_bit(x), -up, down);
        case Op::ceil: return select(has_sign_bit(x), -down, up);
        case Op::trunc: return signed_like(x, down);
        default: return signed_like(x, nearest);
    }
}

/// Where a type has its exponent in its top word.
struct ExponentField {
    int shift = 23;
    int bias = 127;

    static ExponentField of(Number x) {
        return x.type() == Scalar::f64 ? ExponentField{20, 1023} : ExponentField{};
    }
};

/// Three factors can take any normal number to zero or to infinity.
Number scaled(Number x, Number exponent) {
    const auto [shift, bias] = ExponentField::of(x);
    for (int factor = 0; factor < 3; ++factor) {
        const Number part = clamp(exponent, 1 - bias, bias);
        const Number top = (part + bias) << shift;
        x = x * (x.type() == Scalar::f64 ? top.literal(0).to(x.type(), Op::double_from_words, top)
                                         : float_from_bits(top));
        exponent = exponent - part;
    }
    return x;
}

Number exponent_of(Number x) {
    const auto [shift, bias] = ExponentField::of(x);
    const Number exponent = (top_word(abs(x)) >> shift) - (bias - 1);
    return select((abs(x) > 0) & (abs(x) < infinity), exponent, 0);
}

constexpr int half_bias_difference = (127 - 15) << 23;
constexpr int half_infinity = 0x7c00;

Number to_half_bits(Number x) {
    const Number bits = float_bits(abs(x));
    const Number normal = (bits - half_bias_difference + 0xfff + ((bits >> 13) & 1)) >> 13;
    // A float's last place at 1/2 is that of a denormal half, so this sum rounds.
    const Number denormal = float_bits(abs(x) + 0.5) & 0xffff;
    const Number number = select(abs(x) < 0x1p-14, denormal, min(normal, half_infinity));
    return select(is_nan(x), half_infinity | 0x200, number) | ((float_bits(x) >> 16) & 0x8000);
}

Number from_half_bits(Number word) {
    const Number code = word & 0x7fff;
    const Number shifted = code << 13;
    const Number normal =
        select(code < half_infinity, shifted + half_bias_difference, shifted | 0x7f800000);
    const Number magnitude = select(code < 0x400, float_bits(to_float(code) * 0x1p-24), normal);
    return float_from_bits(magnitude | ((word & 0x8000) << 16));
}

/// The product of two floats is exact in a double.
Number fused(const Numbers& operands) {
    const auto wide = [&](std::size_t index) { return resized(operands[index], Scalar::f64); };
    return resized(wide(0) * wide(1) + wide(2), operands[0].type());
}

Number formula(Op op, const Numbers& operands, bool has_fast_doubles) {
    const Number x = operands.front();
    if (x.type() == Scalar::f16) {
        Numbers floats;
        for (const Number operand : operands) {
            floats.push_back(operand.is_real() ? resized(operand, Scalar::f32) : operand);
        }
        const Number result = formula(op, floats, has_fast_doubles);
        return result.is_real() ? resized(result, x.type()) : result;
    }
    switch (op) {
        case Op::floor:
        case Op::ceil:
        case Op::trunc:
        case Op::round_even: return rounded(op, x);
        case Op::ldexp: return scaled(x, operands[1]);
        case Op::exponent: return exponent_of(x);
        case Op::to_half_bits: return to_half_bits(x);
        case Op::from_half_bits: return from_half_bits(x);
        case Op::fma: return fused(operands);
        default:
            return resized(transcendental(op, resized(x, Scalar::f32),
                                          resized(operands.back(), Scalar::f32), has_fast_doubles),
                           x.type());
    }
}

class Expander {
public:
    Expander(Program& program, std::span<const Op> missing, bool has_fast_doubles)
        : program_(program), missing_(missing), has_fast_doubles_(has_fast_doubles) {}

    void expand(Statements& statements) {
        for (Statement& statement : std::exchange(statements, {})) {
            expand(statement.body);
            expand(statement.otherwise);
            append(std::move(statement), statements);
        }
    }

private:
    void append(Statement statement, Statements& to) {
        if (statement.kind == Statement::Kind::compute &&
            std::ranges::count(missing_, statement.op) > 0) {
            append_formula(statement, to);
        } else {
            to.push_back(std::move(statement));
        }
    }

    /// Builds the formula as a scalar program, whose first values are the operands, and copies that
    /// with the statement's number of lanes.
    void append_formula(const Statement& statement, Statements& to) {
        Builder builder;
        Numbers parameters;
        for (const Value operand : statement.operands) {
            parameters.emplace_back(builder, builder.variable(program_.values[operand].type));
        }
        const Value result = formula(statement.op, parameters, has_fast_doubles_).value();

        Values renamed = statement.operands;
        const std::uint32_t lanes = lanes_of(program_, statement);
        for (ValueInfo value : std::span(builder.program().values).subspan(renamed.size())) {
            value.lanes = value.constant ? 1 : lanes;
            renamed.push_back(static_cast<Value>(program_.values.size()));
            program_.values.push_back(value);
        }
        replace_operands(builder.program().body, renamed);
        for (Statement& step : builder.program().body) {
            step.results[0] = renamed[step.results[0]];
            append(std::move(step), to);
        }
        to.push_back({Statement::Kind::compute, Op::copy, 0, statement.results, {renamed[result]}});
    }

    Program& program_;
    std::span<const Op> missing_;
    bool has_fast_doubles_;
};

}  // namespace
}  // namespace formulas

void expand_operations(Program& program, std::span<const Op> missing, bool has_fast_doubles) {
    formulas::Expander(program, missing, has_fast_doubles).expand(program.body);
}

}  // namespace polyglaze::ir
