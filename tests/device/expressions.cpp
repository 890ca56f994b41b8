#include "expressions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <random>

namespace polyglaze::test {
namespace {

/// One pixel for each pair of `m` and `n`, and a few more, so that a vectorized loop has a
/// remainder.
constexpr int columns = 16 * 16 + 3;

// A float holds 16 bits exactly, so an integer travels as two rows: its low half, then its high
// one. The template itself uses no bit operation.
constexpr std::string_view filter_template = R"(
    #pragma input(src)
    #pragma size(src_size.x, 2 * {count})
    {declarations}
    ivec4 joined(ivec2 p) {{
        vec4 high = src(p + ivec2(0, 1));
        return ivec4(src(p)) + 65536 * ivec4(high - 65536.0 * step(32768.0, high));
    }}
    vec4 low_or_high(vec4 value, int row) {{ return value; }}
    vec4 low_or_high(ivec4 value, int row) {{
        ivec4 low = (value % 65536 + 65536) % 65536;
        return vec4(row % 2 == 0 ? low : ((value - low) / 65536 + 65536) % 65536);
    }}
    vec4 mainPixel(ivec2 p) {{
        vec4 a = src(ivec2(p.x, 0)), b = src(ivec2(p.x, 1)), c = src(ivec2(p.x, 2));
        ivec4 i = joined(ivec2(p.x, 3)), j = joined(ivec2(p.x, 5));
        uvec4 u = uvec4(i), v = uvec4(j);
        int m = int(src(ivec2(p.x, 7)).x), n = int(src(ivec2(p.x, 8)).x);
        {type} result = {type}(0);
        switch (p.y / 2) {{
            {cases}
        }}
        return low_or_high(result, p.y);
    }})";

/// Whether an expression uses anything that docs/devices.md lets a device without bit operations
/// decline.
bool needs_bits(std::string_view glsl) {
    static const testing::Matcher<const std::string&> pattern = testing::ContainsRegex(
        R"(\b[uv]\b|uvec|[^&]&[^&]|[^|]\|[^|]|[^^]\^[^^]|~|<<|>>|[pP]ack|Bits|bit|[LM]SB|product)");
    return pattern.Matches(std::string(glsl));
}

Components random_components(std::mt19937& random) {
    const auto sixteenths = [&](int low, int high) {
        return (low + static_cast<int>(random() % (high - low + 1))) / 16.0;
    };
    const auto bits = [&]() -> std::uint32_t {
        constexpr std::array extremes{0U, 1U, 0x7FFF'FFFFU, 0x8000'0000U, 0xFFFF'FFFFU};
        return random() % 3 == 0 ? extremes.at(random() % extremes.size()) : random();
    };
    Components x{.a = sixteenths(-32, 32), .b = sixteenths(1, 32), .c = sixteenths(1, 15)};
    x.b *= random() % 2 == 0 ? 1 : -1;
    x.u = bits();
    x.v = bits();
    x.i = static_cast<std::int32_t>(x.u);
    x.j = static_cast<std::int32_t>(x.v);
    return x;
}

/// The four components of the first column, then those of the second, and so on.
std::vector<Operands> make_operands() {
    std::mt19937 random(1);
    std::vector<Operands> operands;
    for (int column = 0; column < columns; ++column) {
        std::array<Components, 4> components;
        std::ranges::generate(components, [&] { return random_components(random); });
        for (int component = 0; component < 4; ++component) {
            operands.push_back(
                {components[component], component, components, column % 16, column / 16 % 16});
        }
    }
    return operands;
}

Bitmap to_bitmap(const std::vector<Operands>& operands) {
    constexpr int rows = 9;
    Bitmap bitmap({columns, rows}, data32f);
    for (int index = 0; index < 4 * columns; ++index) {
        const Operands& x = operands[index];
        const auto low = [](std::uint32_t bits) -> double { return bits & 0xFFFFU; };
        const std::array<double, rows> values{
            x.a,       x.b,      x.c, low(x.u), low(x.u >> 16), low(x.v), low(x.v >> 16),
            1.0 * x.m, 1.0 * x.n};
        for (int row = 0; row < rows; ++row) {
            bitmap.set(index / 4, row, x.component, values[row]);
        }
    }
    return bitmap;
}

bool agrees(double found, double expected) {
    if (!std::isfinite(expected)) {
        return std::isnan(expected) ? std::isnan(found) : found == expected;
    }
    return std::abs(found - expected) <= 1e-4 * std::max(1.0, std::abs(expected));
}

bool agrees(std::uint32_t found, std::uint32_t expected) {
    return found == expected;
}

template <class Number>
void expect_row(const Expression<Number>& expression, const std::vector<Operands>& operands,
                const Bitmap& results, int row) {
    for (int index = 0; index < 4 * columns; ++index) {
        const Operands& x = operands[index];
        auto found = static_cast<Number>(results.get(index / 4, row, x.component));
        if constexpr (std::is_integral_v<Number>) {
            found |= static_cast<Number>(results.get(index / 4, row + 1, x.component)) << 16;
        }
        ASSERT_TRUE(agrees(found, expression.expected(x))) << fmt::format(
            "{} is {}, not {}, in component {} with a={} b={} c={} i={} j={} m={} n={}",
            expression.glsl, found, expression.expected(x), x.component, x.a, x.b, x.c, x.i, x.j,
            x.m, x.n);
    }
}

}  // namespace

template <class Number>
void ExpressionTest::expect_table(std::vector<Expression<Number>> table,
                                  std::string_view declarations) {
    const auto is_beyond = [](const Expression<Number>& row) { return needs_bits(row.glsl); };
    const bool uses_doubles = declarations.find("dvec") != std::string_view::npos;
    if (!GetParam().info().limits.bit_operations && !uses_doubles &&
        std::ranges::any_of(table, is_beyond)) {
        EXPECT_TRUE(raises([&] { expect_all(table, declarations); }, {ErrorCode::unsupported},
                           {"bit operations"}));
        std::erase_if(table, is_beyond);
    }
    expect_all(table, declarations);
}

template <class Number>
void ExpressionTest::expect_all(const std::vector<Expression<Number>>& table,
                                std::string_view declarations) {
    const std::string_view type = std::is_integral_v<Number> ? "ivec4" : "vec4";
    const int count = static_cast<int>(table.size());
    std::string cases;
    for (int index = 0; index < count; ++index) {
        cases += fmt::format("case {}: result = {}({}); break;\n", index, type, table[index].glsl);
    }
    const Filter filter = Filter::from_source(
        fmt::format(filter_template, fmt::arg("count", count), fmt::arg("type", type),
                    fmt::arg("declarations", declarations), fmt::arg("cases", cases)));

    const std::vector<Operands> operands = make_operands();
    const Bitmap source = to_bitmap(operands);
    const Bitmap results = render(source.image().apply(filter), data32f);
    for (int index = 0; index < count; ++index) {
        expect_row(table[index], operands, results, 2 * index);
    }
}

void ExpressionTest::expect_reals(const std::vector<Expression<double>>& table,
                                  std::string_view declarations) {
    expect_table(table, declarations);
}

void ExpressionTest::expect_integers(const std::vector<Expression<std::uint32_t>>& table,
                                     std::string_view declarations) {
    expect_table(table, declarations);
}

}  // namespace polyglaze::test
