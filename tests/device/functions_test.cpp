// Every built-in function of GLSL 4.50 on numbers, in the order of its specification's chapter 8.

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "expressions.hpp"

namespace polyglaze::test {
namespace {

using Functions = ExpressionTest;
POLYGLAZE_DEVICE_SUITE(Functions);

constexpr auto a = &Components::a;
constexpr auto b = &Components::b;
constexpr auto c = &Components::c;
using Vector = double Components::*;

double dot(In x, Vector first, Vector second, int size = 4) {
    double sum = 0;
    for (int component = 0; component < size; ++component) {
        sum += x.components[component].*first * x.components[component].*second;
    }
    return sum;
}

double length(In x, Vector vector) {
    return std::sqrt(dot(x, vector, vector));
}

double cross(In x) {
    const Components& next = x.components[(x.component + 1) % 3];
    const Components& last = x.components[(x.component + 2) % 3];
    return x.component == 3 ? 0 : next.a * last.b - last.a * next.b;
}

/// The operands have few bits, so the device finds the same sign for `k`.
double refract(In x) {
    const double eta = x.components[0].c;
    const double cosine = dot(x, a, b) / 16;
    const double k = 1 - 4 * eta * eta * (1 - cosine * cosine);
    return k < 0 ? 0 : 2 * eta * x.a / 4 - (2 * eta * cosine + std::sqrt(k)) * x.b / 4;
}

double smoothstep(double low, double high, double value) {
    const double t = std::clamp((value - low) / (high - low), 0.0, 1.0);
    return t * t * (3 - 2 * t);
}

/// The entry of the GLSL matrix `M`.
double entry(In x, int column, int row) {
    const Components& at = x.components[row];
    return std::array{at.a, at.b, at.c, at.a * at.c}.at(column);
}

/// The determinant of the submatrix of `M` that has these rows and as many of the first columns.
double determinant(In x, const std::vector<int>& rows, int column = 0) {
    double sum = rows.empty() ? 1 : 0;
    for (int i = 0; i < std::ssize(rows); ++i) {
        std::vector<int> others = rows;
        others.erase(others.begin() + i);
        sum +=
            (i % 2 == 0 ? 1 : -1) * entry(x, column, rows[i]) * determinant(x, others, column + 1);
    }
    return sum;
}

/// This component of the product of the first `columns` columns of `M` and as many components of a
/// vector.
double matrix_times(In x, Vector vector, int columns = 4) {
    double sum = 0;
    for (int column = 0; column < columns; ++column) {
        sum += entry(x, column, x.component) * x.components[column].*vector;
    }
    return sum;
}

double times_matrix(In x, Vector vector) {
    double sum = 0;
    for (int row = 0; row < 4; ++row) {
        sum += x.components[row].*vector * entry(x, x.component, row);
    }
    return sum;
}

/// Packs the first `count` components of `b`, clamped to `low`..1 and scaled.
std::uint32_t pack(In x, int count, double low, double scale) {
    const int width = 32 / count;
    std::uint32_t packed = 0;
    for (int component = 0; component < count; ++component) {
        // The factor keeps the values off ties, which GLSL may round either way.
        const long value =
            std::lround(std::clamp(x.components[component].b * 0.875, low, 1.0) * scale);
        packed |= (static_cast<std::uint32_t>(value) & ((1U << width) - 1)) << (width * component);
    }
    return packed;
}

/// This component's bit field of `u.x`. Two fields repeat to fill four components.
template <class Field>
Field field(In x) {
    return static_cast<Field>(x.components[0].u >> (8 * sizeof(Field) * x.component % 32));
}

std::uint32_t low_bits(int count) {
    return (std::uint64_t{1} << count) - 1;
}

std::uint32_t signed_field(In x) {
    return x.n == 0 ? 0 : static_cast<std::int32_t>(x.u << (32 - x.m - x.n)) >> (32 - x.n);
}

std::uint32_t inserted_field(In x) {
    const std::uint32_t mask = low_bits(x.n) << x.m;
    return (x.u & ~mask) | ((x.v << x.m) & mask);
}

std::uint32_t reversed_bits(In x) {
    std::uint32_t reversed = 0;
    for (int bit = 0; bit < 32; ++bit) {
        reversed |= ((x.u >> bit) & 1U) << (31 - bit);
    }
    return reversed;
}

int highest_bit(std::uint32_t bits) {
    return 31 - std::countl_zero(bits);
}

std::ptrdiff_t positive_lanes(In x) {
    return std::ranges::count_if(x.components,
                                 [](const Components& component) { return component.a > 0; });
}

TEST_P(Functions, TrigonometricAndExponential) {
    expect_reals({
        {"radians(a)", [](In x) { return x.a * std::numbers::pi / 180; }},
        {"degrees(a)", [](In x) { return x.a * 180 / std::numbers::pi; }},
        {"sin(5.0 * a)", [](In x) { return std::sin(5 * x.a); }},
        {"cos(5.0 * a)", [](In x) { return std::cos(5 * x.a); }},
        {"tan(c)", [](In x) { return std::tan(x.c); }},
        {"asin(a / 2.0)", [](In x) { return std::asin(x.a / 2); }},
        {"acos(a / 2.0)", [](In x) { return std::acos(x.a / 2); }},
        {"atan(a)", [](In x) { return std::atan(x.a); }},
        {"atan(a, b)", [](In x) { return std::atan2(x.a, x.b); }},
        {"sinh(a)", [](In x) { return std::sinh(x.a); }},
        {"cosh(a)", [](In x) { return std::cosh(x.a); }},
        {"tanh(a)", [](In x) { return std::tanh(x.a); }},
        {"1e7 * tanh(1e-7 * a)", [](In x) { return x.a; }},
        {"atan(0.0 * c, 0.0 * c)", [](In) { return 0; }},
        {"asinh(a)", [](In x) { return std::asinh(x.a); }},
        {"acosh(1.0 + c)", [](In x) { return std::acosh(1 + x.c); }},
        {"atanh(c)", [](In x) { return std::atanh(x.c); }},
        {"pow(c, a)", [](In x) { return std::pow(x.c, x.a); }},
        {"pow(abs(a), c)", [](In x) { return std::pow(std::abs(x.a), x.c); }},
        {"exp(10.0 * a)", [](In x) { return std::exp(10 * x.a); }},
        {"exp(-1000.0 * c)", [](In) { return 0; }},
        {"log(c)", [](In x) { return std::log(x.c); }},
        {"exp2(60.0 * a)", [](In x) { return std::exp2(60 * x.a); }},
        {"log2(c * 1e-20)", [](In x) { return std::log2(x.c * 1e-20); }},
        {"sqrt(abs(a))", [](In x) { return std::sqrt(std::abs(x.a)); }},
        {"inversesqrt(c)", [](In x) { return 1 / std::sqrt(x.c); }},
    });
}

TEST_P(Functions, CommonOnFloats) {
    constexpr std::string_view declarations = R"(
        vec4 modf_parts(vec4 x) { vec4 whole; vec4 part = modf(x, whole); return 8 * whole + part; }
        vec4 significand(vec4 x) { ivec4 e; return frexp(x, e); }
        ivec4 exponent(vec4 x) { ivec4 e; frexp(x, e); return e; })";
    const auto exponent = [](In x) { return x.a == 0 ? 0 : std::ilogb(x.a) + 1; };
    expect_reals(
        {
            {"abs(a)", [](In x) { return std::abs(x.a); }},
            {"sign(a)", [](In x) { return x.a == 0 ? 0 : std::copysign(1, x.a); }},
            {"floor(a)", [](In x) { return std::floor(x.a); }},
            {"trunc(a)", [](In x) { return std::trunc(x.a); }},
            {"round(a + 0.01)", [](In x) { return std::round(x.a + 0.01); }},
            {"roundEven(4.0 * a)", [](In x) { return std::nearbyint(4 * x.a); }},
            {"ceil(a)", [](In x) { return std::ceil(x.a); }},
            {"fract(a)", [](In x) { return x.a - std::floor(x.a); }},
            {"mod(a + 0.03125, b)",
             [](In x) { return x.a + 0.03125 - x.b * std::floor((x.a + 0.03125) / x.b); }},
            {"mod(a, 0.5)", [](In x) { return x.a - 0.5 * std::floor(x.a / 0.5); }},
            {"mod(float(m), float(n + 1))", [](In x) { return x.m % (x.n + 1); }},
            {"modf_parts(a)", [](In x) { return 7 * std::trunc(x.a) + x.a; }},
            {"min(a, b)", [](In x) { return std::min(x.a, x.b); }},
            {"max(a, b.x)", [](In x) { return std::max(x.a, x.components[0].b); }},
            {"clamp(a, -c, c)", [](In x) { return std::clamp(x.a, -x.c, x.c); }},
            {"clamp(a, 0.0, 1.0)", [](In x) { return std::clamp(x.a, 0.0, 1.0); }},
            {"mix(c, b, a)", [](In x) { return std::lerp(x.c, x.b, x.a); }},
            {"mix(a, b, c.y)", [](In x) { return std::lerp(x.a, x.b, x.components[1].c); }},
            {"mix(b, 1.0 / a, notEqual(a, vec4(0)))",
             [](In x) { return x.a != 0 ? 1 / x.a : x.b; }},
            {"step(a, b)", [](In x) { return x.b >= x.a; }},
            {"step(0.5, a)", [](In x) { return x.a >= 0.5; }},
            {"smoothstep(-c, c, a)", [](In x) { return smoothstep(-x.c, x.c, x.a); }},
            {"smoothstep(0.0, 1.5, a)", [](In x) { return smoothstep(0, 1.5, x.a); }},
            {"isnan(uintBitsToFloat(u))",
             [](In x) { return std::isnan(std::bit_cast<float>(x.u)); }},
            {"isinf(b / a)", [](In x) { return x.a == 0; }},
            {"intBitsToFloat(i & 0x807FFFFF | 0x3F800000)",
             [](In x) { return std::bit_cast<float>((x.u & 0x807FFFFFU) | 0x3F800000U); }},
            {"fma(a, b, c)", [](In x) { return x.a * x.b + x.c; }},
            {"significand(a)", [=](In x) { return std::ldexp(x.a, -exponent(x)); }},
            {"exponent(a)", exponent},
            {"ldexp(a, ivec4(m - n))", [](In x) { return std::ldexp(x.a, x.m - x.n); }},
        },
        declarations);
}

TEST_P(Functions, CommonOnIntegersAndPacking) {
    expect_integers({
        {"abs(i | 1)", [](In x) { return std::abs(x.i | 1); }},
        {"abs(m - n)", [](In x) { return std::abs(x.m - x.n); }},
        {"sign(i)", [](In x) { return std::clamp(x.i, -1, 1); }},
        {"min(i, j)", [](In x) { return std::min(x.i, x.j); }},
        {"min(u, v)", [](In x) { return std::min(x.u, x.v); }},
        {"max(i, m)", [](In x) { return std::max(x.i, x.m); }},
        {"max(u, v)", [](In x) { return std::max(x.u, x.v); }},
        {"clamp(i, -m, n)", [](In x) { return std::clamp(x.i, -x.m, x.n); }},
        {"clamp(u, v / 2u, v)", [](In x) { return std::clamp(x.u, x.v / 2, x.v); }},
        {"mix(i, j, lessThan(a, b))", [](In x) { return x.a < x.b ? x.j : x.i; }},
        {"mix(bvec4(i), bvec4(j), lessThan(a, b))",
         [](In x) { return (x.a < x.b ? x.j : x.i) != 0; }},
        {"floatBitsToInt(a)", [](In x) { return std::bit_cast<int>(static_cast<float>(x.a)); }},
        {"floatBitsToUint(b)", [](In x) { return std::bit_cast<int>(static_cast<float>(x.b)); }},
        {"packUnorm2x16(b.xy * 0.875)", [](In x) { return pack(x, 2, 0, 65535); }},
        {"packSnorm2x16(b.xy * 0.875)", [](In x) { return pack(x, 2, -1, 32767); }},
        {"packUnorm4x8(b * 0.875)", [](In x) { return pack(x, 4, 0, 255); }},
        {"packSnorm4x8(b * 0.875)", [](In x) { return pack(x, 4, -1, 127); }},
        {"packHalf2x16(a.xy)",
         [](In x) {
             return double_to_half(x.components[0].a) +
                    0x10000U * double_to_half(x.components[1].a);
         }},
    });
}

TEST_P(Functions, UnpackingAndGeometric) {
    expect_reals({
        {"unpackUnorm2x16(u.x).xyxy", [](In x) { return field<std::uint16_t>(x) / 65535.0; }},
        {"unpackSnorm2x16(u.x).xyxy",
         [](In x) { return std::max(field<std::int16_t>(x) / 32767.0, -1.0); }},
        {"unpackUnorm4x8(u.x)", [](In x) { return field<std::uint8_t>(x) / 255.0; }},
        {"unpackSnorm4x8(u.x)", [](In x) { return std::max(field<std::int8_t>(x) / 127.0, -1.0); }},
        {"unpackHalf2x16(u.x).xyxy", [](In x) { return half_to_double(field<std::uint16_t>(x)); }},
        {"length(a)", [](In x) { return length(x, a); }},
        {"length(a.x)", [](In x) { return std::abs(x.components[0].a); }},
        {"distance(a, b)",
         [](In x) { return std::sqrt(dot(x, a, a) - 2 * dot(x, a, b) + dot(x, b, b)); }},
        {"dot(a, b)", [](In x) { return dot(x, a, b); }},
        {"dot(a.xyz, b.xyz)", [](In x) { return dot(x, a, b, 3); }},
        {"dot(a.x, b.x)", [](In x) { return dot(x, a, b, 1); }},
        {"cross(a.xyz, b.xyz), 0", cross},
        {"normalize(b)", [](In x) { return x.b / length(x, b); }},
        {"normalize(b.x)", [](In x) { return std::copysign(1, x.components[0].b); }},
        {"faceforward(c, a, b)", [](In x) { return dot(x, a, b) < 0 ? x.c : -x.c; }},
        {"reflect(a, b)", [](In x) { return x.a - 2 * dot(x, a, b) * x.b; }},
        {"refract(a / 4.0, b / 4.0, 2.0 * c.x)", refract},
    });
}

TEST_P(Functions, Matrix) {
    // D is far from singular, so its inverse is accurate.
    constexpr std::string_view declarations = R"(
        #define M mat4(a, b, c, a * c)
        #define D (M + mat4(10))
    )";
    expect_reals(
        {
            {"M * b", [](In x) { return matrix_times(x, b); }},
            {"b * M", [](In x) { return times_matrix(x, b); }},
            {"mat3x4(M) * b.xyz", [](In x) { return matrix_times(x, b, 3); }},
            {"(M * mat4(c, a, b, b))[1]", [](In x) { return matrix_times(x, a); }},
            {"(mat2x4(M) * mat3x2(b, c.xy))[2]", [](In x) { return matrix_times(x, c, 2); }},
            {"(2.0 * M - M / 4.0 + 1.0)[1]", [](In x) { return 1.75 * x.b + 1; }},
            {"(-M)[2]", [](In x) { return -x.c; }},
            {"mat4(mat2(a))[3] + mat4(b.x)[0]",
             [](In x) {
                 return std::array{x.b, 0.0, 0.0, 1.0}.at(x.component);
             }},
            {"matrixCompMult(M, mat4(c, a, b, b))[1]", [](In x) { return x.a * x.b; }},
            {"outerProduct(a, b.xy)[1]", [](In x) { return x.a * x.components[1].b; }},
            {"transpose(M) * b", [](In x) { return times_matrix(x, b); }},
            {"a.xy * transpose(mat2x4(M))", [](In x) { return matrix_times(x, a, 2); }},
            {"determinant(mat2(M))",
             [](In x) {
                 return determinant(x, {0, 1});
             }},
            {"determinant(mat3(M))",
             [](In x) {
                 return determinant(x, {0, 1, 2});
             }},
            {"determinant(M)",
             [](In x) {
                 return determinant(x, {0, 1, 2, 3});
             }},
            {"inverse(mat2(D)) * (mat2(D) * b.xy), b.zw", [](In x) { return x.b; }},
            {"inverse(mat3(D)) * (mat3(D) * b.xyz), b.w", [](In x) { return x.b; }},
            {"inverse(D) * (D * b)", [](In x) { return x.b; }},
        },
        declarations);
}

TEST_P(Functions, VectorRelationalAndInteger) {
    constexpr std::string_view declarations = R"(
        uvec4 carry(uvec4 x, uvec4 y) { uvec4 bit; uaddCarry(x, y, bit); return bit; }
        uvec4 borrow(uvec4 x, uvec4 y) { uvec4 bit; usubBorrow(x, y, bit); return bit; }
        uvec4 high, low;
        uvec4 product(uvec4 x, uvec4 y, bool top) {
            umulExtended(x, y, high, low);
            return top ? high : low;
        }
        ivec4 product(ivec4 x, ivec4 y, bool top) {
            ivec4 halves[2];
            imulExtended(x, y, halves[1], halves[0]);
            return halves[int(top)];
        })";
    expect_integers(
        {
            {"lessThan(a, b)", [](In x) { return x.a < x.b; }},
            {"lessThan(i, j)", [](In x) { return x.i < x.j; }},
            {"lessThan(u, v)", [](In x) { return x.u < x.v; }},
            {"lessThanEqual(a, b)", [](In x) { return x.a <= x.b; }},
            {"lessThanEqual(i, j)", [](In x) { return x.i <= x.j; }},
            {"lessThanEqual(u, v)", [](In x) { return x.u <= x.v; }},
            {"greaterThan(a, b)", [](In x) { return x.a > x.b; }},
            {"greaterThan(i, j)", [](In x) { return x.i > x.j; }},
            {"greaterThan(u, v)", [](In x) { return x.u > x.v; }},
            {"greaterThanEqual(a, b)", [](In x) { return x.a >= x.b; }},
            {"greaterThanEqual(i, j)", [](In x) { return x.i >= x.j; }},
            {"greaterThanEqual(u, v)", [](In x) { return x.u >= x.v; }},
            {"equal(a, b)", [](In x) { return x.a == x.b; }},
            {"equal(bvec4(i), bvec4(j))", [](In x) { return (x.i == 0) == (x.j == 0); }},
            {"notEqual(i, j)", [](In x) { return x.i != x.j; }},
            {"notEqual(a / a, a / a)", [](In x) { return x.a == 0; }},
            {"any(greaterThan(a, vec4(0)))", [](In x) { return positive_lanes(x) > 0; }},
            {"all(greaterThan(a, vec4(0)))", [](In x) { return positive_lanes(x) == 4; }},
            {"not(bvec4(i))", [](In x) { return x.i == 0; }},
            {"uaddCarry(u, v, high)", [](In x) { return x.u + x.v; }},
            {"carry(u, v)", [](In x) { return (std::uint64_t{x.u} + x.v) >> 32; }},
            {"usubBorrow(u, v, high)", [](In x) { return x.u - x.v; }},
            {"borrow(u, v)", [](In x) { return x.u < x.v; }},
            {"product(u, v, true)", [](In x) { return (std::uint64_t{x.u} * x.v) >> 32; }},
            {"product(u, v, false)", [](In x) { return x.u * x.v; }},
            {"product(i, j, true)", [](In x) { return (std::int64_t{x.i} * x.j) >> 32; }},
            {"product(i, j, false)", [](In x) { return x.u * x.v; }},
            {"bitfieldExtract(u, m, n)", [](In x) { return (x.u >> x.m) & low_bits(x.n); }},
            {"bitfieldExtract(i, m, n)", signed_field},
            {"bitfieldExtract(i, 0, 32 + m / 16)", [](In x) { return x.i; }},
            {"bitfieldExtract(u, m, 32 - m)", [](In x) { return x.u >> x.m; }},
            {"bitfieldInsert(u, v, m, n)", inserted_field},
            {"bitfieldInsert(i, j, 0, 32 + m / 16)", [](In x) { return x.j; }},
            {"bitfieldReverse(u)", reversed_bits},
            {"bitCount(i)", [](In x) { return std::popcount(x.u); }},
            {"findLSB(i)", [](In x) { return x.u == 0 ? -1 : std::countr_zero(x.u); }},
            {"findMSB(u)", [](In x) { return highest_bit(x.u); }},
            {"findMSB(i)", [](In x) { return highest_bit(x.i < 0 ? ~x.u : x.u); }},
        },
        declarations);
}

}  // namespace
}  // namespace polyglaze::test
