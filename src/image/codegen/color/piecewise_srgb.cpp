#include "image/codegen/color/piecewise_srgb.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <ranges>

#include "image/pixels/color/transform.hpp"

namespace polyglaze::image::codegen {
namespace {

/// The coefficients of a polynomial, from that of the lowest power up.
using Coefficients = std::vector<double>;

/// Adding this rounds a float to a whole number, and leaves that in its low bits.
constexpr double rounding_addend = 3 << 22;

/// Interpolates at Chebyshev nodes, which are stretched to include both ends so that pieces join.
Coefficients interpolating_polynomial(const std::function<double(double)>& function, double first,
                                      double last, int degree) {
    const double angle = std::numbers::pi / (2 * degree + 2);
    std::vector<double> nodes;
    std::vector<double> differences;
    for (int index = 0; index <= degree; ++index) {
        const double share = (1 - std::cos((2 * index + 1) * angle) / std::cos(angle)) / 2;
        nodes.push_back(std::lerp(first, last, share));
        differences.push_back(function(nodes.back()));
    }
    for (int order = 1; order <= degree; ++order) {
        for (int index = degree; index >= order; --index) {
            differences[index] = (differences[index] - differences[index - 1]) /
                                 (nodes[index] - nodes[index - order]);
        }
    }
    // Multiplies out Newton's form.
    for (int node = degree - 1; node >= 0; --node) {
        for (int power = node; power < degree; ++power) {
            differences[power] -= nodes[node] * differences[power + 1];
        }
    }
    return differences;
}

/// Moves the polynomial by the rounding errors that keep it from giving 1 for 1 in floats.
void make_exact_at_one(Coefficients& coefficients) {
    float sum = 0;
    for (const double coefficient : coefficients | std::views::drop(1) | std::views::reverse) {
        sum += static_cast<float>(coefficient);
    }
    coefficients[0] = 1 - static_cast<double>(sum);
}

/// Rounds once whatever the program says about contraction, which the stated errors rely on.
Number fused(Number a, auto b, auto c) {
    return a.apply(ir::Op::multiply_add, b, c);
}

/// The program's constant array with the pieces' coefficients of one power.
std::uint32_t table_of(ir::Builder& builder, const std::vector<Coefficients>& pieces,
                       std::size_t power) {
    std::vector<ir::Bits> contents;
    contents.reserve(pieces.size());
    for (const Coefficients& piece : pieces) {
        contents.push_back(ir::bits_of(static_cast<float>(piece[power])));
    }
    const std::vector<ir::Array>& arrays = builder.program().arrays;
    const auto found = std::ranges::find(arrays, contents, &ir::Array::contents);
    if (found != arrays.end()) {
        return found - arrays.begin();
    }
    return builder.add_array(
        {ir::Space::constant, "srgb", ir::Scalar::f32, pieces.size(), contents});
}

/// The low bits of `selector` choose the piece. The number of pieces is a power of two.
Number piecewise(const std::vector<Coefficients>& pieces, Number selector, Number x) {
    ir::Builder& builder = x.builder();
    const Number index = selector & (pieces.size() - 1);
    const auto coefficient = [&](std::size_t power) {
        return Number(builder, builder.load(table_of(builder, pieces, power), index.value(), 1)[0]);
    };
    std::size_t power = pieces[0].size() - 1;
    Number sum = coefficient(power);
    while (power-- > 0) {
        sum = fused(sum, x, coefficient(power));
    }
    return sum;
}

}  // namespace

/// Piece i lies around i times the pieces' width, and the first ends where the straight part does.
Number piecewise_srgb_to_linear(Number x) {
    const double width = 2 * color::srgb_curve.d;
    constexpr int degree = 4;
    std::vector<Coefficients> pieces;
    for (int piece = 0; (piece - 0.5) * width < 1; ++piece) {
        pieces.push_back(interpolating_polynomial(color::srgb_curve,
                                                  std::max((piece - 0.5) * width, 0.0),
                                                  std::min((piece + 0.5) * width, 1.0), degree));
    }
    pieces.front() = Coefficients(degree + 1);
    pieces.front()[1] = color::srgb_curve.c;
    make_exact_at_one(pieces.back());
    pieces.resize(16, pieces.back());
    return piecewise(pieces, float_bits(fused(x, 1 / width, rounding_addend)), x);
}

/// The curve bends most near 0. So the light is mapped linearly into the eight octaves below 1, and
/// each quarter of an octave is a piece: its number is in the bits of the float.
Number piecewise_linear_to_srgb(Number x, int bits) {
    constexpr int piece_count = 32;
    constexpr int ignored_bits = 21;
    constexpr double mapped_knee = 0x1p-7;
    constexpr double mapped_white = 1 - 0x1p-10;
    const color::PowerCurve curve = color::srgb_curve.inverse();
    const double slope = (mapped_white - mapped_knee) / (1 - curve.d);
    const double offset = mapped_white - slope;

    const auto in_levels = [&](double light) { return curve(light) * ((1 << bits) - 1); };
    const auto start_of = [&](ir::Bits selector) {
        const double mapped = ir::real_of(ir::Scalar::f32, selector << ignored_bits);
        return std::clamp((mapped - offset) / slope, 0.0, 1.0);
    };
    std::vector<Coefficients> pieces(piece_count);
    const ir::Bits end = ir::bits_of(1.0F) >> ignored_bits;
    for (ir::Bits selector = end - piece_count; selector < end; ++selector) {
        pieces[selector % piece_count] = interpolating_polynomial(
            in_levels, start_of(selector), start_of(selector + 1), bits == 8 ? 2 : 3);
    }

    const Number light = clamp(x, 0, 1);
    const Number selector = float_bits(fused(light, slope, offset)) >> ignored_bits;
    const Number rounded = float_bits(piecewise(pieces, selector, light) + rounding_addend);
    // The compiler cancels this decoding against the encoding of the store, with its clamps.
    const Number code =
        rounded.to(bits == 8 ? ir::Scalar::i8 : ir::Scalar::i16, ir::Op::convert_unsigned);
    return from_unorm_code(code.to(ir::Scalar::i32, ir::Op::convert_unsigned), bits);
}

}  // namespace polyglaze::image::codegen
