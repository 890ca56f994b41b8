#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "harness.hpp"

// Checks a table of GLSL expressions against C++. A table becomes one filter, because building a
// program is slow, and its operands come from an image, so that no compiler can fold them.

namespace polyglaze::test {

/// One component of each vector that an expression may name.
struct Components {
    double a = 0;         ///< `vec4 a`: a multiple of 1/16 in -2..2, so that ties occur.
    double b = 0;         ///< `vec4 b`: the same, but never 0.
    double c = 0;         ///< `vec4 c`: a multiple of 1/16 between 0 and 1.
    std::int32_t i = 0;   ///< `ivec4 i`: any value, often an extreme.
    std::int32_t j = 0;   ///< `ivec4 j`: the same.
    std::uint32_t u = 0;  ///< `uvec4 u`: the bits of `i`.
    std::uint32_t v = 0;  ///< `uvec4 v`: the bits of `j`.
};

/// What one component of a result is computed from.
struct Operands : Components {
    int component = 0;  ///< Which component it is.
    std::array<Components, 4> components;
    int m = 0;  ///< `int m`: 0..15. It differs between neighboring pixels, so branches diverge.
    int n = 0;  ///< `int n`: 0..15. Every pair of `m` and `n` occurs.
};

using In = const Operands&;

template <class Number>
struct Expression {
    std::string_view glsl;  ///< A scalar stands for four equal components.
    std::function<Number(In)> expected;
};

class ExpressionTest : public DeviceTest {
protected:
    /// Allows for float32's precision. NaN matches NaN.
    void expect_reals(const std::vector<Expression<double>>& table,
                      std::string_view declarations = "");

    /// Compares all 32 bits. A boolean counts as 0 or 1.
    void expect_integers(const std::vector<Expression<std::uint32_t>>& table,
                         std::string_view declarations = "");

private:
    /// Checks a table. If the device declines the rows that it may decline, those are left out.
    template <class Number>
    void expect_table(std::vector<Expression<Number>> table, std::string_view declarations);

    template <class Number>
    void expect_all(const std::vector<Expression<Number>>& table, std::string_view declarations);
};

}  // namespace polyglaze::test
